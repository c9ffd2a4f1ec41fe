"""Links and pictures in an author's text that lead nowhere."""

import html
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from analysis import inputs
from analysis.assets import GENERATED
from analysis.errors import InputError
from analysis.outputs.markdown_syntax import FRONT_MATTER, HEADING, Draft, plain_prose, prose
from analysis.present.templating import nearest

DOWNLOADS = ("report.pdf", "results.json")
AT_THE_TOP = (*DOWNLOADS, "index.qmd", "index.html", "search.json")
WORDS = r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]"
TARGET = r"(?:<(?P<angled>[^<>\n]+)>|(?P<bare>(?:[^()\"\n]|\([^()\n]*\))+?))"
# The words are only looked at, so that a picture within a link is found too.
INLINE = re.compile(rf"""(?P<picture>!)?(?<![\^\]])\[(?={WORDS[2:]}\(\s*{TARGET}(?:\s+(?:"[^"]*"|'[^']*'))?\s*\))""")
DEFINITION = re.compile(
    r"""^ {0,3}\[[^\]^@\n][^\]\n]*\]:[ \t]*(?:<(?P<angled>[^<>\n]+)>|(?P<bare>\S+))(?=[ \t]*$|[ \t]+["'({])""",
    re.MULTILINE,
)
IN_HTML = re.compile(
    r"<(?:(?P<picture>img)|a|source|video|audio|iframe|embed|script|link)\b[^<>]*?\s(?:src|href)\s*=\s*"
    r"""(?:(?P<quote>["'])(?P<angled>.*?)(?P=quote)|(?P<bare>[^\s"'<>]+))""",
    re.IGNORECASE,
)
ELSEWHERE = re.compile(r"[A-Za-z][\w+.-]+:|//|.*\{[{%]")  # It is on the web, or is only known once it is filled in.
IDENTIFIER = re.compile(r"""\{(?:[^{}\n]*\s)?#([^\s{}]+)|\s(?:id|name)\s*=\s*["']?([^\s"'<>{}]+)""")
CODE_CELL = re.compile(r"^[ \t]*```+[ \t]*\{[a-z]", re.MULTILINE)


@dataclass(frozen=True)
class Link:
    address: str
    start: int
    is_picture: bool
    is_html: bool


def links_in(text: str) -> Iterator[Link]:
    text = plain_prose(text)
    for pattern in (INLINE, DEFINITION, IN_HTML):
        for match in pattern.finditer(text):
            group = "bare" if match["angled"] is None else "angled"
            yield Link(match[group], match.start(group), bool(match.groupdict().get("picture")), pattern is IN_HTML)


def with_addresses(text: str, changed: Mapping[str, str]) -> str:
    for link in sorted(links_in(text), key=lambda link: -link.start):
        if link.address in changed:
            text = text[: link.start] + changed[link.address] + text[link.start + len(link.address) :]
    return text


def downloads_from(folder: str, beside: Path | None = None) -> dict[str, str]:
    """The PDF and the results go by their bare names on any page, unless the author has a file of that name."""
    return {
        name: posixpath.relpath(name, folder) for name in DOWNLOADS if not (beside and inputs.is_file(beside / name))
    }


def anchors_in(page: str) -> Iterator[str]:
    """The identifiers that are written out, and those that Pandoc makes from the headings."""
    text = prose(page)
    yield from (in_braces or in_html for in_braces, in_html in IDENTIFIER.findall(text))
    for heading in HEADING.finditer(text):
        words = page[heading.start() :].partition("\n")[0]
        if not re.search(r"\{(?:[^{}]*\s)?#[^{}]*\}\s*$", words):
            yield _identifier(words)
    if (block := FRONT_MATTER.match(page)) and (title := re.search(r"(?m)^title:(.*)", block[1])):
        yield _identifier(title[1])


def _identifier(heading: str) -> str:
    words = re.sub(r"\{[^{}]*\}|(?<=\])\([^)]*\)|\[\^[^\]]*\]|<[^<>]*>|-{2,}|\.{3}|\b_+|_+\b", "", heading)
    identifier = "-".join(re.sub(r"[^\w\s.-]", "", html.unescape(words).lower()).split())
    return re.sub(r"^[\W\d_]+", "", identifier) or "section"


class Site:
    """What a link can lead to. `anchors` is None where some cannot be known before Quarto runs."""

    def __init__(self, root: Path, files: Sequence[str], anchors: Iterable[str] | None) -> None:
        self._root, self._unread_anchors = root, anchors
        pages = [name for name in files if name.endswith(".qmd") and not posixpath.basename(name).startswith("_")]
        others = [name for name in files if not name.endswith(".qmd")]
        self._names = {*AT_THE_TOP, *others, *pages, *(name.removesuffix("qmd") + "html" for name in pages)}

    @cached_property
    def _anchors(self) -> set[str]:
        """Few chapters link to one, and finding them means reading every page."""
        return set(self._unread_anchors or ())

    def broken_links(self, draft: Draft) -> Iterator[InputError]:
        links = [link for link in links_in(draft.typed) if not ELSEWHERE.match(link.address)]
        if draft.is_notes:  # Jinja may have left a link out, and the pictures were checked as they were copied.
            shown = {link.address for link in links_in(draft.text)}
            links = [link for link in links if link.address in shown and not link.is_picture]
        for link in links:
            address, _, anchor = html.unescape(link.address).strip().partition("#")
            path = unquote(address.partition("?")[0])
            if path and not self._leads_somewhere(path, link, draft):
                kind = "image" if link.is_picture else "page or file"
                yield draft.mistake_at(link.start, f'there is no {kind} "{path}".', self._cure(path, draft))
            elif not link.is_html and (not path or path.endswith(".qmd")) and self._lacks(unquote(anchor)):
                cure = nearest(anchor, sorted(self._anchors), f"Give it to a heading, as in {{#{anchor}}}.")
                yield draft.mistake_at(link.start, f'nothing has the label "{anchor}".', cure)

    def _lacks(self, anchor: str) -> bool:
        """Pandoc numbers headings that have the same words."""
        if not anchor or self._unread_anchors is None:
            return False
        return not any(name in self._anchors for name in (anchor, re.sub(r"-\d+$", "", anchor)))

    def _leads_somewhere(self, path: str, link: Link, draft: Draft) -> bool:
        name = draft.in_project(path)
        if draft.path.name.startswith("_"):
            return True  # An included file's links start from the chapter that includes it.
        if link.is_picture and not link.is_html and not posixpath.splitext(name)[1]:
            return True  # Quarto gives it the format's own extension.
        if path in DOWNLOADS or {name, posixpath.normpath(posixpath.join(name, "index.html"))} & self._names:
            return True
        if name.endswith(".qmd"):  # Only a chapter's copy becomes a page.
            return False
        if name.startswith(f"{GENERATED}/"):
            return not link.is_picture and bool(CODE_CELL.search(draft.text))  # A cell may write the file.
        return any(inputs.is_file(self._root / each) for each in (name, posixpath.join(name, "index.html")))

    def _cure(self, path: str, draft: Draft) -> str:
        if re.match(r"www\.|[\w.-]+\.(com|org|net|gov|edu)(/|$)", path):
            return "If it is on the web, start it with https://."
        if re.fullmatch(r"[\w.+-]+@[\w.-]+", path):
            return "If it is an email address, start it with mailto:."
        own = (name for name in self._names if not name.startswith(f"{GENERATED}/") or "/_" not in name)
        known = sorted(posixpath.relpath(name, draft.folder or ".") for name in own)
        if namesakes := [name for name in known if posixpath.basename(name) == posixpath.basename(path)]:
            return nearest(namesakes[0], namesakes, "")
        beside = draft.path.parent
        if draft.is_notes and inputs.is_file(beside / path):
            return f"Only pictures are published from here. Put it in report/chapters/, and link to ../{path}."
        known += [file.name for file in inputs.files_matching(beside, "*")] * (not draft.folder)
        where = "report/chapters/" if draft.folder else "the project"
        stem, suffix = posixpath.splitext(path)
        alike = get_close_matches(stem, [name.removesuffix(suffix) for name in known if name.endswith(suffix)], 1, 0.7)
        return f'Did you mean "{alike[0]}{suffix}"?' if alike else f"Correct its name, or put the file in {where}."
