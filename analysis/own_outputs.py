"""Recognise what housing-report wrote, whatever it is now called and wherever it lies."""

import codecs
import json
import re
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path

from analysis import inputs
from analysis.assets import GENERATED

MANIFEST = ".housing-report.json"  # This file lists what `render` or `value` wrote in its folder.
SITE_DEPTH = 4  # No download lies more folders below the manifest.
WORKBOOK_MARK = "written by housing-report"  # A spreadsheet keeps this keyword of the document when it saves.
START_BYTES = 65_536
HEADERS = {
    "estimates": {"row", "estimate", "low", "high", "valued_at"},
    "file of adjustments": {"comparable", "line", "amount"},  # The preparer writes this one, to our layout.
    "list of candidates": {"rank", "use_comparables", "sale_file", "sale_row"},
    "comparables": {"rank", "sale_file", "sale_row", "adjusted_price"},
}
BEGINNINGS = {
    "results": re.compile(r'\s*\{.*"rows_read":.*"rows_kept":', re.DOTALL),
    "account of a table": re.compile(r"[\d,]+ rows? read, [\d,]+ kept\."),
}


def written_in(folder: Path) -> dict[str, str]:
    """The checksum of each file that `render` or `value` last wrote in a folder, by relative path."""
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def kind_by_headers(headers: Iterable[str]) -> str | None:
    names = {header.strip().casefold() for header in headers}
    return next((kind for kind, ours in HEADERS.items() if ours <= names), None)


def kind_of_output(path: Path) -> str | None:
    """Which of our outputs a file is, in words for a message. None for any other file."""
    start = _start_of(path)
    if start.startswith("PK") and _is_our_workbook(path):
        return "valuation workbook"
    kinds = (kind for kind, beginning in BEGINNINGS.items() if beginning.match(start))
    if kind := kind_by_headers(re.split(r'[,;\t|"\r]', start.partition("\n")[0])) or next(kinds, None):
        return kind
    is_generated = path.resolve().match(f"{GENERATED}/*/*.csv")  # A project's own folder and site have no manifest.
    return "download" if is_generated or _is_in_a_manifest(path) else None


def _start_of(path: Path) -> str:
    if not path.is_file():  # Reading a pipe would use it up.
        return ""
    with path.open("rb") as file:
        start = file.read(START_BYTES)
    is_utf_16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # PowerShell's > writes UTF-16.
    return start.decode("utf-16" if is_utf_16 else "utf-8-sig", errors="replace")


def _is_our_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive, archive.open("docProps/core.xml") as properties:
            return WORKBOOK_MARK.encode() in properties.read(START_BYTES)
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError):
        return False


def _is_in_a_manifest(path: Path) -> bool:
    whole = path.resolve()
    listed = (written_in(folder).get(whole.relative_to(folder).as_posix()) for folder in whole.parents[:SITE_DEPTH])
    return any(checksum == inputs.checksum(path) for checksum in filter(None, listed))
