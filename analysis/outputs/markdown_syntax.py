"""As much of Markdown's structure as the checks on an author's text need."""

import re

COMMENT_OR_CODE = r"<!--.*?-->|^[ \t]*(?P<fence>```+|~~~+).*?^[ \t]*(?P=fence)|(?P<ticks>`+)[^`\n]+(?P=ticks)"
FRONT_MATTER = re.compile(r"\A\s*^---[ \t]*\n(?!\s*\n)(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
ANY_SHORTCODE = re.compile(r"\{\{\{?<(?:(?!\{\{<|\n\s*\n).)*?>\}\}\}?", re.DOTALL)
HEADING = re.compile(r"^(?P<marks>#{1,6})[ \t]+\S|^\S.*\n(?P<underline>=+)[ \t]*$", re.MULTILINE)
IMAGE = re.compile(r"(!\[(?:[^\[\]]|\[[^\]]*\])*\]\()(<[^>]+>|[^)\"]+?)(\s+\"[^\"]*\")?\)")
DIV_FENCE = re.compile(r"^:::+[ \t]*(\S?)", re.MULTILINE)


def blanked(text: str, pattern: str | re.Pattern[str]) -> str:
    """Spaces take the place of each match, so that everything else keeps its position and its line."""
    compiled = re.compile(pattern, re.DOTALL | re.MULTILINE) if isinstance(pattern, str) else pattern
    return compiled.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), text)


def prose(text: str) -> str:
    return blanked(blanked(text, FRONT_MATTER), COMMENT_OR_CODE)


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
