"""As much of Markdown's structure as the checks on an author's text need."""

import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from analysis.errors import InputError
from analysis.sources import NOTES_NAME

COMMENT_OR_CODE = r"<!--.*?-->|^[ \t]*(?P<fence>```+|~~~+).*?^[ \t]*(?P=fence)|(?P<ticks>`+)[^`\n]+(?P=ticks)"
FRONT_MATTER = re.compile(r"\A\s*^---[ \t]*\n(?!\s*\n)(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
ANY_SHORTCODE = re.compile(r"\{\{\{?<(?:(?!\{\{<|\n\s*\n).)*?>\}\}\}?", re.DOTALL)
HEADING = re.compile(r"^(?P<marks>#{1,6})[ \t]+\S|^\S.*\n(?P<underline>=+)[ \t]*$", re.MULTILINE)
DIV_FENCE = re.compile(r"^:::+[ \t]*(\S?)", re.MULTILINE)
OUTPUT_FILE = re.compile(r"""^\s*output-file:\s*["']?([^"'#\n]+?)(?:\.pdf)?["']?\s*(?:#.*)?$""", re.MULTILINE)
NOT_MARKDOWN = (
    r"\\[\\{}\[\]<>!$]"  # These are escaped characters.
    r"|\$\$.*?\$\$|\$(?!\s)(?:(?!\n\n)[^$])+(?<!\s)\$(?!\d)"  # These are maths.
    r"|\\begin\{(?P<tex>[\w*]+)\}.*?\\end\{(?P=tex)\}|\\[A-Za-z]+\{[^\n]*\}"  # These are TeX.
    r"|<(?P<element>script|style|pre|code)\b(?![^<>]*\ssrc).*?</(?P=element)>"
    r"|(?P<span>`+)(?:(?!\n\n)[^`])+(?P=span)"  # This is code that runs over the end of a line.
)
INDENTED = re.compile(r"^(?P<above>\S.*\n(?: {0,3}\S.*\n)*)\s*\n(?P<block>(?:(?: {4}|\t).*\n?|\n)+)", re.MULTILINE)
HOLDS_INDENTED_TEXT = re.compile(r"^ {0,3}(?:[-*+:~]|\(?[\w#@]{1,4}[.)]|\[\^.*\]:)\s|^ {0,3}<", re.MULTILINE)


@dataclass(frozen=True)
class Draft:
    """One of the author's files."""

    path: Path
    typed: str
    text: str  # This is what Quarto will read, with our shortcodes and any Jinja expanded.
    folder: str  # Its links start from this folder of the project.

    @property
    def is_notes(self) -> bool:
        return self.path.name == NOTES_NAME and not self.path.match("report/chapters/*")

    def mistake(self, token: str, cause: str, cure: str, *, last: bool = False) -> InputError:
        """The line is that of `token` in what was typed, if it is there."""
        found = list(re.finditer(rf"{re.escape(token)}(?![\w-])", blanked(self.typed, COMMENT_OR_CODE)))
        if not found:
            return InputError(self.path, cause, cure)
        return self.mistake_at(found[-1 if last else 0].start(), cause, cure)

    def mistake_at(self, position: int, cause: str, cure: str) -> InputError:
        return InputError(self.path, f"line {line_at(self.typed, position)}: {cause}", cure)

    def in_project(self, address: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, address)).lstrip("/")


def blanked(text: str, pattern: str | re.Pattern[str]) -> str:
    """Spaces take the place of each match, so that everything else keeps its position and its line."""
    compiled = re.compile(pattern, re.DOTALL | re.MULTILINE) if isinstance(pattern, str) else pattern
    return compiled.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), text)


def prose(text: str) -> str:
    return blanked(blanked(text, FRONT_MATTER), COMMENT_OR_CODE)


def plain_prose(text: str) -> str:
    """Also without maths and the other kinds of code, where brackets and braces mean something else."""

    def without_code(match: re.Match[str]) -> str:
        is_text = HOLDS_INDENTED_TEXT.search(match["above"])  # What is indented under a list's item belongs to it.
        return match[0] if is_text else match[0].removesuffix(match["block"]) + blanked(match["block"], ".+")

    # Quoted code keeps a mark, so that a line which starts with some is not taken for an indented one.
    marked = re.sub(COMMENT_OR_CODE, lambda code: "." + blanked(code[0][1:], ".+"), text, flags=re.DOTALL | re.M)
    return blanked(INDENTED.sub(without_code, blanked(marked, FRONT_MATTER)), NOT_MARKDOWN)


def pdf_name(options: str) -> str:
    return f"{named[1] if (named := OUTPUT_FILE.search(options)) else 'report'}.pdf"


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def top_headings(text: str) -> list[re.Match[str]]:
    return [heading for heading in HEADING.finditer(prose(text)) if heading["marks"] in ("#", None)]


def as_one_chapter(text: str, has_title: bool) -> str:
    """Further top headings become sections, since Quarto would number their figures from one again."""
    further = [heading for heading in top_headings(text) if not _is_in_a_div(heading)][0 if has_title else 1 :]
    if not further:
        return text
    for heading in reversed(list(HEADING.finditer(prose(text), further[0].start()))):
        if heading["underline"]:
            text = text[: heading.start("underline")] + "---" + text[heading.end("underline") :]
        elif len(heading["marks"]) < 6:
            text = text[: heading.start()] + "#" + text[heading.start() :]
    return text


def _is_in_a_div(heading: re.Match[str]) -> bool:
    """A heading there may be a callout's title."""
    return sum(1 if opens else -1 for opens in DIV_FENCE.findall(heading.string, 0, heading.start())) > 0
