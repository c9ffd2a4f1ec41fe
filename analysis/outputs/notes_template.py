"""The Jinja in a study's notes. Jinja stops at its first mistake, so each is set aside in turn to find the next."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import wraps
from pathlib import Path
from typing import Any

from jinja2 import Undefined

from analysis.errors import InputError, Mistakes
from analysis.outputs.markdown_syntax import line_at
from analysis.present.templating import FAILURES, UnknownName, check_single, diagnosis, environment, nearest

PASSED_OVER = r"\{##.*?##\}|\{%[-+]?\s*raw\s*[-+]?%\}.*?\{%[-+]?\s*endraw\s*[-+]?%\}"
NEVER_CLOSED = r"(?=\{\{|\{%|\n\s*\n|\Z)"
TAG = re.compile(
    rf"{PASSED_OVER}|(?P<tag>\{{\{{.*?(?:\}}\}}|{NEVER_CLOSED})|\{{%.*?(?:%\}}|{NEVER_CLOSED}))", re.DOTALL
)
STATEMENT = re.compile(r"\{%[-+]?\s*(\w*)")
BLOCKS = ("if", "for", "macro", "call", "filter", "with", "block", "autoescape", "set")
KEYWORDS = (*BLOCKS, *(f"end{name}" for name in BLOCKS), "elif", "else", "print", "include", "import", "from")
SET_ASIDE = "_set_aside"  # This undefined name stands for a value that a reported mistake has cost.


@dataclass
class _Tag:
    line: int
    text: str
    after: str = ""
    stand_ins: list[str] = field(default_factory=list)


def rendered(
    template: str, path: Path, data: dict[str, Any], ways: Mapping[str, Callable[..., str]], mistakes: Mistakes
) -> str:
    """If there are mistakes, the text is as much as could be written, so that it can still be proofread."""
    jinja = environment()
    jinja.filters |= {name: _checked(name, way) for name, way in ways.items()}
    try:
        return jinja.from_string(template).render(data)
    except FAILURES as error:
        _, line, cause, cure = diagnosis(error, data, ways)
        first = InputError(path, f"line {line}: " * bool(line) + cause, cure)
    tags, text = _tags_of(template), ""
    found = list(_mend_structure(tags))
    while True:
        # Each tag starts a line of its own, since an error names only the line.
        pieces = [f"{tag.text}{tag.after}{{##\n##}}" for tag in tags]
        try:
            text = jinja.from_string("".join(pieces)).render(data)
            break
        except FAILURES as error:
            _, line, cause, cure = diagnosis(error, data, ways)
            for tag, piece in zip(tags, pieces, strict=True):  # noqa: B007 (the tag is used after the loop)
                if (line := line - piece.count("\n")) <= 0:
                    break
            if tag.text and not (isinstance(error, UnknownName) and error.name == SET_ASIDE):
                found.append((tag.line, *_shortcode_meant(tag.text, cause, cure)))
            if not tag.stand_ins:
                break
            tag.text = tag.stand_ins.pop(0)
    mistakes.found += [InputError(path, f"line {n}: {cause}", cure) for n, cause, cure in sorted(found)] or [first]
    return text


def _checked(name: str, way: Callable[..., str]) -> Callable[..., str]:
    """A format would otherwise fail in Python's own words."""

    @wraps(way)
    def write(value: Any, *arguments: Any, **options: Any) -> str:
        if isinstance(value, Undefined):
            str(value)  # This raises the error that has its name.
        try:
            return way(value, *arguments, **options)
        except (TypeError, ValueError, LookupError, AttributeError):
            check_single(value)
            raise ValueError(f'"{name}" does not suit the value {value}, as it is used here') from None

    return write


def _tags_of(template: str) -> list[_Tag]:
    """The first is empty, and holds the text before any tag."""
    tags, end = [_Tag(1, "")], 0
    for match in (match for match in TAG.finditer(template) if match["tag"]):
        tags[-1].after, end = template[end : match.start()], match.end()
        tags.append(_Tag(line_at(template, match.start()), match[0], stand_ins=_stand_ins(match[0])))
    tags[-1].after = template[end:]
    return tags


def _stand_ins(tag: str) -> list[str]:
    """What takes a faulty tag's place, so that the text around it and within it is still tried."""
    keyword = statement[1] if (statement := STATEMENT.match(tag)) else ""
    names = re.match(r"\W*\w+\s+(\w+(?:\s*,\s*\w+)*)\s*(?:=|\sin\b)", tag)
    if keyword in ("if", "elif"):
        return [f"{{% {keyword} true %}}"]
    if keyword == "for":
        return [*([f"{{% for {names[1]} in [{SET_ASIDE}] %}}"] if names else []), "{% for _ in [] %}"]
    if keyword == "set" and names:
        return [f"{{% set {names[1]} = {SET_ASIDE} %}}", ""]
    return [] if keyword in BLOCKS or keyword.startswith("end") else [""]


def _mend_structure(tags: list[_Tag]) -> Iterator[tuple[int, str, str]]:
    """Jinja would report a tag or a block that is left open only where the text ends."""
    blocks: list[tuple[str, int]] = []
    for tag in tags[1:]:
        keyword, closing = (statement[1], "%}") if (statement := STATEMENT.match(tag.text)) else (None, "}}")
        if not tag.text.endswith(closing):
            cause, cure = f'this "{tag.text[:2]}" is not closed.', f'End it with "{closing}".'
            yield tag.line, *_shortcode_meant(tag.text, cause, cure)
            tag.text = tag.stand_ins.pop(0) if tag.stand_ins else f"{{% {keyword} %}}"
        if keyword is not None and keyword not in KEYWORDS:
            meant = get_close_matches(keyword, KEYWORDS, n=1)
            cure = nearest(keyword, meant, "Correct that line.")
            yield tag.line, *_shortcode_meant(tag.text, f'there is no statement "{keyword}".', cure)
            tag.text, keyword = (tag.text.replace(keyword, meant[0], 1), meant[0]) if meant else ("", None)
            tag.stand_ins = _stand_ins(tag.text)
        if keyword in BLOCKS and not (keyword == "set" and "=" in tag.text):
            blocks.append((keyword, tag.line))
        elif keyword and keyword.startswith("end"):
            opened, endings = keyword.removeprefix("end"), ""
            if opened not in dict(blocks):
                yield tag.line, f'this "{keyword}" ends no "{opened}".', "Correct it or remove it."
                tag.text = ""
                continue
            while (block := blocks.pop())[0] != opened:
                yield _never_ended(*block)
                endings += f"{{% end{block[0]} %}}"
            tag.text = endings + tag.text
    for block in reversed(blocks):
        yield _never_ended(*block)
        tags[-1].after += f"{{% end{block[0]} %}}"


def _never_ended(keyword: str, line: int) -> tuple[int, str, str]:
    return line, f'this "{keyword}" never ends.', f"Add {{% end{keyword} %}}."


def _shortcode_meant(tag: str, cause: str, cure: str) -> tuple[str, str]:
    if shortcode := re.match(r"[{%<\s]+(result|figure|table)\s+[\w\"]", tag):
        return "these braces are mistyped.", f"Write it as {{{{< {shortcode[1]} ... >}}}}."
    return cause, cure
