"""What the site's search looks through: each section of the rendered pages, and each local market's page."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from analysis.assets import GENERATED, SEARCH_INDEX, SEARCH_NOTES

HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
INLINE = {"a", "b", "code", "em", "i", "span", "strong", "sub", "sup"}
SKIPPED_TAGS = {"math", "nav", "script", "style", "svg"}
# Controls and numbering are not prose, and the homes' folded grids only repeat the names of the features.
SKIPPED_CLASSES = {"calculator", "chapter-number", "finder", "folded", "header-section-number", "hidden"}
BREAK = "\0"  # This marks the start of a paragraph, since a line may end anywhere in HTML.
Text = list[str]  # The parser gives a text in pieces.


@dataclass
class _Section:
    anchor: str = ""
    heading: Text = field(default_factory=list)
    text: Text = field(default_factory=list)
    tables: list[list[list[Text]]] = field(default_factory=list)


class _Reader(HTMLParser):
    """Divides what is within <main> at its headings."""

    def __init__(self) -> None:
        super().__init__()
        self.sections, self._anchor = [_Section()], ""
        self._into: Text | None = None  # This takes what is being read, and is None outside <main>.
        self._skipped: list[str] = []  # This has the tag that is being passed over, once for each level of it.

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given, section = {name: value or "" for name, value in attrs}, self.sections[-1]
        classes = set(given.get("class", "").split())
        if tag == "main":
            self._into = section.text
        elif self._into is None or self._skipped:
            self._skipped += [tag] * (tag in self._skipped)
        elif "further-rows" in classes:
            self._into = []
        elif tag in SKIPPED_TAGS or (classes & SKIPPED_CLASSES and tag in ("details", "div", "span")):
            self._skipped = [tag]
        elif tag == "section":
            self._anchor = given.get("id", "")
        elif tag in HEADINGS:
            if section.heading:
                self.sections.append(section := _Section(given.get("id") or self._anchor))
            self._into, self._anchor = section.heading, ""
        elif tag == "table":
            section.tables.append([])
        elif tag == "tr" and section.tables:
            section.tables[-1].append([])
        elif tag in ("td", "th") and section.tables and section.tables[-1]:
            self._into = []
            section.tables[-1][-1].append(self._into)
        elif tag not in INLINE:
            self._into.append(BREAK)

    def handle_endtag(self, tag: str) -> None:
        section = self.sections[-1]
        if self._skipped:
            if tag in self._skipped:
                self._skipped.pop()
        elif tag == "main":
            self._into = None
        elif self._into is not None and tag in (*HEADINGS, "td", "th", "script"):
            if tag == "script":
                section.tables[-1] += [[cell[:1] for cell in row] for row in json.loads("".join(self._into))]
            self._into = section.text

    def handle_data(self, data: str) -> None:
        if self._into is not None and not self._skipped:
            self._into.append(data)


def _joined(text: Text) -> str:
    return " ".join(_paragraphs(text))


def _paragraphs(text: Text) -> list[str]:
    return [" ".join(words) for part in "".join(text).split(BREAK) if (words := part.split())]


def _entries(name: str, page: Path, study: str) -> list[dict[str, object]]:
    reader = _Reader()
    reader.feed(page.read_text(encoding="utf-8", errors="replace"))
    return [
        {
            "href": quote(name) + f"#{quote(section.anchor)}" * bool(section.anchor),
            "study": study,
            "page": _joined(reader.sections[0].heading),
            "heading": _joined(section.heading),
            "text": "\n".join(_paragraphs(section.text)),
            "tables": [[list(map(_joined, row)) for row in table if row] for table in section.tables],
        }
        for section in reader.sections
        if section.heading
    ]


def write_search_index(root: Path, site: Mapping[str, Path], folder: Path) -> Path:
    """`site` has the files that Quarto made from the project at `root`. The index is written in `folder`."""
    notes, entries = json.loads((root / GENERATED / SEARCH_NOTES).read_bytes()), []
    for name, path in sorted(site.items()):
        page = PurePosixPath(name)
        # A local page has its entry already, and a kept brief repeats the market's chapter or is out of date.
        is_brief = str(page.parent.parent) in notes["studies"] and page.parent.name in ("local", "briefs")
        if page.suffix == ".html" and not is_brief:
            entries += _entries(name, path, notes["studies"].get(str(page.parent), ""))
    index = json.dumps(entries + notes["local_pages"], separators=(",", ":"))
    (folder / SEARCH_INDEX).write_text(f"housingReport.searchIndex = {index};\n", encoding="utf-8")
    return folder / SEARCH_INDEX
