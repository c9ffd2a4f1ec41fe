"""Whether a finished site may be published."""

import html
import re
from itertools import chain
from pathlib import Path

from analysis.assets import SITE
from analysis.errors import InputError
from analysis.progress import Progress, silent
from analysis.project.folders import files_in
from analysis.sales.columns.records import homes_to_records
from analysis.sales.columns.words import lexicon
from analysis.sales.files import read_records
from analysis.sales.homes.read import homes_grids
from analysis.sales.places.places import without_unit
from analysis.sources import Source, project_sources

PUBLIC = "and a GitHub Pages site is public even when its repository is private."
ALLOW = "To publish addresses on purpose, set publish_addresses = true"
TEXT_SUFFIXES = (".html", ".csv", ".json", ".svg", ".txt")
SHORTEST_LONE_NAME = 6
Words = tuple[str, ...]


def check_publishable(root: Path, progress: Progress = silent) -> None:
    """The site is searched as well as the settings, since an author's own chapter can print an address."""
    guarded = [source for source in project_sources(root) if not source.settings.publish_addresses]
    for source in guarded:
        if source.settings.show_addresses:
            cause = f"show_addresses puts addresses in the report, {PUBLIC}"
            raise InputError(source.settings_name, cause, f"Remove that line. {ALLOW} too.")
    if not (root / SITE).is_dir():
        raise InputError(root / SITE, "there is no site to check.", "Run `quarto render` first.")
    progress("Site", "reading its pages", 0, 1)
    texts = {path: _visible_text(path) for path in files_in(root / SITE).values() if path.suffix in TEXT_SUFFIXES}
    for source in guarded:
        addresses = _addresses(source, progress)
        for done, (path, text) in enumerate(texts.items()):
            progress(source.name, "searching the site", done, len(texts))
            # The message does not say which address, since a workflow's log can be public too.
            if _holds_any(text, addresses):
                cause = f"this shows an address from {source.where}, {PUBLIC}"
                raise InputError(
                    path, cause, f"Take it out of your chapter or notes. {ALLOW} in {source.settings_name}."
                )


def _words(text: str) -> Words:
    return tuple(re.findall(r"\w+", text.casefold()))


def _visible_text(path: Path) -> str:
    return html.unescape(re.sub(r"<[^>]*>", "\n", path.read_text(encoding="utf-8", errors="replace")))


def _addresses(source: Source, progress: Progress) -> set[Words]:
    """Those of every row that was read, whether it is a sale, a listing, a home to value or left out."""
    progress(source.name, "reading", 0, 1)
    source = source.with_settings(as_of=None)
    records = read_records(source).records
    frames = [records.frame]
    for grid in homes_grids(source, records.headers):
        frames.append(homes_to_records(grid, source.settings, records.habits).frame)
    columns = [frame["address"].dropna().drop_duplicates() for frame in frames if "address" in frame]
    streets = {_words(address.partition(",")[0]) for column in columns for address in without_unit(column)}
    return set(filter(_is_telling, streets))


def _is_telling(street: Words) -> bool:
    """Both "12 Elm St" and "Hauptstraße 12" are addresses, but "12 North" could be anything."""
    names = [word for word in street if not word[0].isdigit()]
    is_a_name = len(names) == 1 and len(names[0]) >= SHORTEST_LONE_NAME and names[0] not in lexicon()
    return len(names) < len(street) and (len(street) > 2 or is_a_name)


def _holds_any(text: str, addresses: set[Words]) -> bool:
    """Two words must stand side by side, since a count may end one cell and a place's name begin the next."""
    words, lengths = _words(text), {len(address) for address in addresses} - {2}
    runs = (words[start : start + length] for length in lengths for start in range(len(words) - length + 1))
    return any(run in addresses for run in chain(re.findall(r"\b(\w+)(?=[ \xa0](\w+))", text.casefold()), runs))
