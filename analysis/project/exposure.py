"""Whether a finished site may be published."""

import html
import re
from pathlib import Path

from analysis.assets import SITE
from analysis.errors import InputError
from analysis.progress import Progress, silent
from analysis.project.folders import files_in
from analysis.sales.homes.read import read_homes
from analysis.sales.load import load_sales
from analysis.sales.places.places import without_unit
from analysis.sources import Source, project_sources

PUBLIC = "and a GitHub Pages site is public even when its repository is private."
ALLOW = "To publish addresses on purpose, set publish_addresses = true"
TEXT_SUFFIXES = (".html", ".csv", ".json", ".svg", ".txt")
FEWEST_WORDS = 3  # "12 Elm St" is an address, but "12 North" could be anything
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
    texts = {path: _visible_words(path) for path in files_in(root / SITE).values() if path.suffix in TEXT_SUFFIXES}
    for source in guarded:
        addresses = _addresses(source, progress)
        for done, (path, words) in enumerate(texts.items()):
            progress(source.name, "searching the site", done, len(texts))
            if _holds_any(words, addresses):  # which one is not said, since a workflow's log can be public too
                cause = f"this shows an address from {source.where}, {PUBLIC}"
                raise InputError(
                    path, cause, f"Take it out of your chapter or notes. {ALLOW} in {source.settings_name}."
                )


def _words(text: str) -> Words:
    return tuple(re.findall(r"\w+", text.casefold()))


def _visible_words(path: Path) -> Words:
    return _words(html.unescape(re.sub(r"<[^>]*>", " ", path.read_text(encoding="utf-8", errors="replace"))))


def _addresses(source: Source, progress: Progress) -> set[Words]:
    sales = load_sales(source, progress=progress)
    columns = [frame["address"].dropna() for frame in (sales.frame, read_homes(source, sales)) if "address" in frame]
    streets = {_words(address.partition(",")[0]) for column in columns for address in without_unit(column.astype(str))}
    return {street for street in streets if len(street) >= FEWEST_WORDS and any(word[0].isdigit() for word in street)}


def _holds_any(words: Words, addresses: set[Words]) -> bool:
    lengths = {len(address) for address in addresses}
    return any(words[start : start + length] in addresses for length in lengths for start in range(len(words)))
