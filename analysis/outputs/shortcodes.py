"""The `result`, `figure` and `table` shortcodes.

They are expanded before Quarto reads a chapter. So a mistake has its file and line, and Quarto numbers the
figures and tables like any others.
"""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from analysis.errors import InputError, Mistakes
from analysis.outputs.markdown_syntax import COMMENT_OR_CODE
from analysis.outputs.quotes import ESTIMATE_FIELDS, by_name, name_to_use, quotable, ways_to_write
from analysis.present import escape, formats
from analysis.present.page import Page, Study
from analysis.present.templating import LIST_NAMES, nearest

# A shortcode is unclosed if the next one, a new paragraph or the end comes first.
NEVER_CLOSED = r"(?=\{\{<|\n\s*\n|\Z)"
OURS = rf"(?<!\{{)\{{\{{<\s*(?P<kind>result|figure|table)(?![\w-])(?P<arguments>.*?)(?P<end>>\}}\}}|{NEVER_CLOSED})"
SHORTCODE = re.compile(OURS, re.DOTALL)
IN_MARKDOWN = re.compile(f"{COMMENT_OR_CODE}|{OURS}", re.DOTALL | re.MULTILINE)
FORMAT = re.compile(r"(?P<name>\w+)(\((?P<places>\d)\))?")
TAKES_PLACES = ("percent", "decimal")
LABEL_PREFIXES = {"figure": "fig", "table": "tbl"}
OPTIONS = {"figure": ("label", "caption", "alt"), "table": ("label",)}
EXAMPLES = {"result": "median_price money", "figure": "prices", "table": "ledger"}


@dataclass(frozen=True)
class Call:
    """One shortcode, and where it was written."""

    kind: str
    words: list[str]
    options: dict[str, str]
    file: Path
    line: int
    line_breaks: int

    def mistake(self, cause: str, cure: str) -> InputError:
        return InputError(self.file, f"line {self.line}: {cause}", cure)


def replace_calls(text: str, file: Path, replacement: Callable[[Call], str], mistakes: Mistakes) -> str:
    """A shortcode in a comment or in code is shown as it was typed."""

    def replace(match: re.Match[str]) -> str:
        if not match["kind"]:
            return SHORTCODE.sub(lambda inner: f"{{{inner[0]}}}" if inner["end"] else inner[0], match[0])
        with mistakes.noting():
            return replacement(_call(match, file))
        return "\n" * match[0].count("\n")

    return IN_MARKDOWN.sub(replace, text)


def _call(match: re.Match[str], file: Path) -> Call:
    before, after = match.string[: match.start()], match.string[match.end() :]
    call = Call(match["kind"], [], {}, file, before.count("\n") + 1, match[0].count("\n"))
    example = f"Write it as {{{{< {call.kind} STUDY {EXAMPLES[call.kind]} >}}}}."
    try:
        arguments = shlex.split(match["arguments"])
    except ValueError:
        raise call.mistake("a quotation mark in this shortcode is not closed.", "Close it.") from None
    for argument in arguments:
        if len(call.words) >= 2 and "=" in argument:
            key, _, value = argument.partition("=")
            call.options[key] = value
        else:
            call.words.append(argument)
    if not match["end"]:
        raise call.mistake("this shortcode is not closed.", example)
    if not 2 <= len(call.words) <= (3 if call.kind == "result" else 2):
        raise call.mistake(f"this {call.kind} shortcode has too {'many' if call.words[2:] else 'few'} words.", example)
    if call.kind != "result" and (before.rpartition("\n")[2] + after.partition("\n")[0]).strip():
        raise call.mistake(f"a {call.kind} cannot stand inside a sentence.", "Give it a line of its own.")
    return call


class _Quoted:
    def __init__(self, study: Study, slug: str) -> None:
        self.study, self.slug = study, slug

    @cached_property
    def data(self) -> dict[str, Any]:
        return quotable(self.study.results)

    @cached_property
    def values(self) -> dict[str, Any]:
        return {name: value for name, value in by_name(self.data) if value is not None}


class Shortcodes:
    """`files` is the generated folder, which gains the pictures and downloads that are placed."""

    def __init__(self, studies: Mapping[str, Study], files: dict[str, bytes]) -> None:
        self._studies = {study.results.name: _Quoted(study, slug) for slug, study in studies.items()}
        self._files = files
        self._labels: set[str] = set()

    def expand(self, call: Call, folder: str) -> str:
        """`folder` is where the chapter goes, within the generated folder."""
        study = call.words[0]
        if study not in self._studies:
            cure = nearest(study, self._studies, f"The studies are: {', '.join(self._studies)}.")
            raise call.mistake(f'there is no study "{study}".', cure)
        quoted = self._studies[study]
        return _result(call, quoted) if call.kind == "result" else self._place(call, quoted, folder)

    def _place(self, call: Call, quoted: _Quoted, folder: str) -> str:
        page = Page(quoted.study, quoted.slug, self._files, posixpath.relpath(quoted.slug, folder or ".") + "/")
        study, name = call.words
        named = page.named_figures() if call.kind == "figure" else page.named_tables()
        if name not in named:
            raise call.mistake(f'{study} has no {call.kind} "{name}".', nearest(name, named, LIST_NAMES))
        if unknown := call.options.keys() - set(known := OPTIONS[call.kind]):
            raise call.mistake(f'"{min(unknown)}" is not an option of a {call.kind}.', f"It takes: {', '.join(known)}.")
        options = call.options | {"label": self._label(call, LABEL_PREFIXES[call.kind])}
        return f"\n{named[name](**options)}\n"

    def _label(self, call: Call, prefix: str) -> str:
        """Never the label that the same figure has in a generated chapter, since a label must be unique."""
        label = call.options.get("label", f"{prefix}-quoted-{len(self._labels) + 1}")
        if not re.fullmatch(rf"{prefix}-[A-Za-z0-9_-]+", label):
            raise call.mistake(f'"{label}" cannot label a {call.kind}.', f"Write it as label={prefix}-my-name.")
        generated = (content for name, content in self._files.items() if name.endswith("md"))
        if label in self._labels or any(re.search(rf"\{{#{label}[ }}]".encode(), content) for content in generated):
            raise call.mistake(f'the label "{label}" is already in the report.', "Choose another.")
        self._labels.add(label)
        return label


def _result(call: Call, quoted: _Quoted) -> str:
    study, name, *way = call.words
    value = quoted.values.get(name, quoted.values.get(f"{name}.value"))  # An estimate stands for its value.
    if value is None and (lasting := name_to_use(quoted.data, name)) not in (None, name):
        cause = f'"{name}" could mean another row once the data change.'
        raise call.mistake(cause, f"If it means the right one today, write {as_typed(lasting or '')}.")
    if value is None:
        raise call.mistake(f'{study} has no result "{name}".', nearest(name, quoted.values, LIST_NAMES))
    if way in (["about"], ["between"]) and f"{name}.low" in quoted.values:
        value = {field: quoted.values[f"{name}.{field}"] for field in ESTIMATE_FIELDS}
    if call.options:
        return _wording(call, _plainly(value))
    return escape.metadata(_formatted(call, value, way[0], quoted.study) if way else _plainly(value))


def _wording(call: Call, verdict: str) -> str:
    """The author's words for this verdict. There is no default, so a changed verdict never keeps the old words."""
    key = verdict.replace(" ", "_")
    if key not in call.options:
        raise call.mistake(f'{call.words[1]} is now "{verdict}", which has no wording here.', f'Add {key}="...".')
    return call.options[key]


def _plainly(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else formats.quantity(value)


def _formatted(call: Call, value: Any, way: str, study: Study) -> str:
    ways, written = ways_to_write(study.results), FORMAT.fullmatch(way)
    if not written or written["name"] not in ways or (written["places"] and written["name"] not in TAKES_PLACES):
        raise call.mistake(f'"{way}" is not a format.', nearest(way, ways, f"Use one of: {', '.join(ways)}."))
    try:
        return ways[written["name"]](value, *map(int, written["places"] or ""))
    except (TypeError, ValueError, KeyError):
        raise call.mistake(f'"{way}" does not suit the value {_plainly(value)}.', "Change or remove it.") from None


def listing(study: Study) -> Iterator[str]:
    """Every shortcode that the study answers, ready to paste, with a result's present value."""
    name, page = as_typed(study.results.name), Page(study, "study", {}, "")
    for result, value in _Quoted(study, "study").values.items():
        yield f"{{{{< result {name} {as_typed(result)} >}}}}  {_plainly(value)}"
    yield from (f"{{{{< figure {name} {figure} >}}}}" for figure in page.named_figures())
    yield from (f"{{{{< table {name} {table} >}}}}" for table in page.named_tables())


def as_typed(word: str) -> str:
    return word if re.fullmatch(r"[\w.-]+", word) else '"' + re.sub(r'(["\\])', r"\\\1", word) + '"'
