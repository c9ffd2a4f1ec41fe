"""Refuse an oversized input before it fills memory."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path
from string import digits
from typing import IO
from xml.etree import ElementTree

from analysis.errors import InputError

MAX_BYTES = 1_000_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
CUT_SHORT = "is an incomplete export: it says exceededTransferLimit, so its server left features out."


def check_bytes(where: object, size: int) -> None:
    if size > MAX_BYTES:
        cause = f"{size / 1e9:.2f} GB of data is over the limit of {MAX_BYTES / 1e9:g} GB."
        raise InputError(where, cause, "Keep a smaller area or period, or fewer columns.")


def check_shape(where: object, rows: int = 0, columns: int = 0) -> None:
    if rows > MAX_ROWS:
        cause = f"there are more than {MAX_ROWS:,} rows, which is the limit for a study."
        raise InputError(where, cause, "Keep a smaller area or period.")
    if columns > MAX_COLUMNS:
        cause = f"{columns:,} columns are over the limit of {MAX_COLUMNS:,}."
        raise InputError(where, cause, "Remove the columns that do not describe the homes.")


def count_lines(path: Path) -> int:
    """At least as many as a text table has rows, but the count stops once it is over the limit."""
    feeds = returns = 0
    with path.open("rb") as file:
        while max(feeds, returns) <= MAX_ROWS and (block := file.read(1 << 24)):
            feeds, returns = feeds + block.count(b"\n"), returns + block.count(b"\r")
    return max(feeds, returns)


def check_workbook(path: Path) -> None:
    """A workbook is compressed, so its size on disk says little."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_bytes(path, sum(entry.file_size for entry in archive.infolist()))
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                declared = re.search(rb'<dimension ref="\w+:([A-Z]+)\d+"', sheet.read(4096))
                if declared and _column_number(declared[1].decode()) > MAX_COLUMNS:
                    sheet.seek(0)
                    check_shape(path, columns=_last_filled_column(sheet))


def _last_filled_column(sheet: IO[bytes]) -> int:
    """The size that a sheet declares also counts cells that are formatted but empty."""
    last = 0
    with suppress(ElementTree.ParseError):  # The workbook's reader will say that it is damaged.
        for _, element in ElementTree.iterparse(sheet):
            if element.tag.endswith("}row"):
                filled = (cell.get("r", "") for cell in element if any(cell.itertext()))
                last = max([last, *(_column_number(place.rstrip(digits)) for place in filled)])
                element.clear()
    return last


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def is_cut_short(path: Path) -> bool:
    """ArcGIS stops an export at its server's limit, and says so only in a member of the JSON."""
    return "json" in path.suffix.lower() and bool(re.search(rb'"exceededTransferLimit"\s*:\s*true', path.read_bytes()))


def refuse_if_cut_short(path: Path) -> None:
    if is_cut_short(path):
        raise InputError(path, f"this {CUT_SHORT}", "Download the whole layer, or all its pages.")
