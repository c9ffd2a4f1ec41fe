"""Move a finished site or valuation into the user's folder, touching only files that we wrote there."""

import json
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from analysis.assets import DRAFT, SEARCH_INDEX, SITE
from analysis.errors import InputError
from analysis.inputs import checksum
from analysis.own_outputs import MANIFEST, written_in
from analysis.project.configuration import CONFIGURATION
from analysis.project.folders import files_in, move_all, staging, write_files

ALWAYS_WRITTEN = ("index.html", "report.pdf", "results.json", "search.json", SEARCH_INDEX)
VALUATION_FILES = ("valuation.pdf", "estimates.csv", "comparables.csv")
BRIEF = "brief.pdf"
# Each kind of output is known by a file that only it has.
KINDS = {"results.json": "a site", VALUATION_FILES[0]: "a private valuation", BRIEF: "briefs"}


def _ours(out: Path) -> set[str]:
    """The files that an earlier render wrote, and that nobody has changed since."""
    if not (written := written_in(out)):
        return set()
    paths = {name: out / name for name in written}
    inside = {name: path for name, path in paths.items() if path.resolve().is_relative_to(out.resolve())}
    return {MANIFEST, *(name for name, path in inside.items() if path.is_file() and checksum(path) == written[name])}


def _is_site(folder: Path) -> bool:
    """A project's output folders count even before its first render."""
    for name in (SITE, DRAFT):
        if folder.match(name) and (folder.parents[name.count("/")] / CONFIGURATION).is_file():
            return True
    is_listed = "results.json" in (written := written_in(folder)) and any((folder / name).exists() for name in written)
    has_search = any((folder / name).is_file() for name in (SEARCH_INDEX, "search.json"))  # The second is Quarto's.
    return is_listed or (has_search and all((folder / name).is_file() for name in ("index.html", "results.json")))


def _is_valuation(folder: Path) -> bool:
    """A copy may have lost the manifest, and the user may have deleted some of its files."""
    if VALUATION_FILES[0] in (written := written_in(folder)):
        return any((folder / name).exists() for name in written)
    return sum((folder / name).is_file() for name in VALUATION_FILES) > 1


def _holds_briefs(folder: Path) -> bool:
    return BRIEF in (written := written_in(folder)) and any((folder / name).exists() for name in written)


def check_outside_any_site(private: Path) -> None:
    """Whatever lies in the folder of a site or of briefs, at any depth, is published with it."""
    for folder in (private.resolve(), *private.resolve().parents):
        if kind := "a site" if _is_site(folder) else "briefs" if _holds_briefs(folder) else None:
            cause = f"{folder} holds {kind}, and addresses that are written there would be published too."
            raise InputError(private, cause, "Give a place outside that folder.")


def check_holds_no_valuation(out: Path) -> None:
    folders = (Path(folder) for folder, _, names in os.walk(out) if {MANIFEST, *VALUATION_FILES} & set(names))
    if folder := next(filter(_is_valuation, folders), None):
        cause = "this holds a private valuation, which the site would replace or be published with."
        raise InputError(folder, cause, "Move it, or give another folder with --out.")


def first_obstacle(folder: Path, names: Iterable[str]) -> Path | None:
    """A path that already exists where a file must go, or a file where a folder must."""
    for name in names:
        path = folder / name
        if path.exists() or path.is_symlink():
            return path
        if blocking := next((parent for parent in path.parents if parent.is_file()), None):
            return blocking
    return None


def _kind_of(names: Collection[str]) -> str | None:
    return next((kind for name, kind in KINDS.items() if name in names), None)


def check_free(out: Path, names: Iterable[str]) -> None:
    """An output replaces only an earlier one of its own kind, and only the files that nobody has changed."""
    names, ours = set(names), _ours(out)
    held = "a site" if _is_site(out.resolve()) else _kind_of(written_in(out)) if ours - {MANIFEST} else None
    if held not in (None, _kind_of(names)):
        raise InputError(out, f"this holds {held}, which would be replaced.", "Give another folder with --out.")
    if obstacle := first_obstacle(out, sorted({*names, MANIFEST} - ours)):
        cause = "this is in the way, and housing-report did not write it, or it was changed since."
        raise InputError(obstacle, cause, "Move it, or give another folder with --out.")


def is_free(out: Path, name: str) -> bool:
    return name in _ours(out) or not first_obstacle(out, [name])


def install(site: Path, out: Path) -> None:
    files = {name: checksum(path) for name, path in files_in(site).items()}
    (site / MANIFEST).write_text(json.dumps({"files": files}, indent=0), encoding="utf-8")
    check_free(out, files)
    previous = _ours(out)
    out.mkdir(parents=True, exist_ok=True)
    with staging(out) as scratch:
        new, old = scratch / "new", scratch / "old"
        write_files(new, files_in(site))
        move_all(
            [
                *((out / name, old / name) for name in previous),
                *((new / name, out / name) for name in (MANIFEST, *files)),
            ]
        )
    for folder in sorted({parent for name in previous for parent in Path(name).parents[:-1]}, reverse=True):
        with suppress(OSError):  # The folder stays unless it is empty.
            (out / folder).rmdir()
