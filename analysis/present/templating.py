"""Jinja, set up so that every value is escaped and a name that does not exist is an error."""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from pathlib import Path
from traceback import extract_tb
from typing import Any, NoReturn

from jinja2 import BaseLoader, DictLoader, StrictUndefined, TemplateError, TemplateSyntaxError, UndefinedError
from jinja2.bccache import Bucket, BytecodeCache
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import missing
from markupsafe import Markup

from analysis.errors import InputError
from analysis.present import escape, formats

FILTERS: tuple[Callable[..., Any], ...] = (
    formats.capital,
    formats.count,
    formats.count_or_none,
    formats.counted,
    formats.day,
    formats.decimal,
    formats.decimal_range,
    formats.in_sentence,
    formats.listed,
    formats.magnitude,
    formats.model_name,
    formats.model_phrase,
    formats.month,
    formats.number,
    formats.percent,
    formats.percent_range,
    formats.period,
    formats.quantity,
)
FAILURES = (TemplateError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RecursionError)
NEAREST = 3
LIST_NAMES = "`housing-report names` lists all that can be quoted."


def nearest(name: str, known: Iterable[str], otherwise: str) -> str:
    """The cure for a name that does not exist."""
    close = get_close_matches(name, list(known), n=NEAREST, cutoff=0.5)
    quoted = [f'"{candidate}"' for candidate in close]
    return f"Did you mean {formats.listed(quoted, 'or')}?" if close else otherwise


class UnknownName(UndefinedError):
    """`known` is None for a name at the top level."""

    def __init__(self, name: str, known: Iterable[str] | None) -> None:
        super().__init__(f'there is no "{name}"')
        self.name, self.known = name, known


class _Undefined(StrictUndefined):
    """Remembers what else could have been meant."""

    def __init__(self, hint: str | None = None, obj: Any = missing, name: Any = None, **options: Any) -> None:
        if hint is None and isinstance(name, str):
            options["exc"] = lambda message: UnknownName(name, None if obj is missing else _names_in(obj))
        super().__init__(hint, obj, name, **options)

    def _fail(self, *arguments: object) -> NoReturn:
        self._fail_with_undefined_error()

    # Jinja leaves these out, so Python would name this class in place of the mistake.
    __round__ = __abs__ = __index__ = __format__ = _fail


def _names_in(value: object) -> list[str]:
    return list(map(str, value)) if isinstance(value, dict) else [name for name in dir(value) if name[0] != "_"]


def check_single(value: object) -> None:
    if value is None:
        raise UndefinedError("a value that is printed here does not exist for this study")
    if isinstance(value, dict):
        raise ValueError(f"this has several parts, so name one of them, such as .{next(iter(value), 'value')}")
    if isinstance(value, list):
        raise ValueError("this is a list, so name one of its rows, or loop over it")


def _finalize(value: object) -> Markup:
    check_single(value)
    return value if isinstance(value, Markup) else Markup(escape.markdown(str(value)))


class _Compiled(BytecodeCache):
    """Compiling the templates takes longer than filling them, and `preview` fills them at every save."""

    def __init__(self) -> None:
        self._by_key: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        """The bucket turns down code whose source has changed."""
        if bucket.key in self._by_key:
            bucket.bytecode_from_string(self._by_key[bucket.key])

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._by_key[bucket.key] = bucket.bytecode_to_string()


COMPILED = _Compiled()


def environment(templates: BaseLoader | None = None) -> ImmutableSandboxedEnvironment:
    """Markup is finished Markdown; anything else is a value. With no templates, nothing can be included."""
    jinja = ImmutableSandboxedEnvironment(
        loader=templates or DictLoader({}),
        undefined=_Undefined,
        bytecode_cache=COMPILED,
        optimized=False,  # Folding constants takes longer than it saves in a template that is filled once.
        finalize=_finalize,
        autoescape=True,  # This marks a macro's output as safe, so that it is not escaped twice.
        trim_blocks=bool(templates),
        lstrip_blocks=bool(templates),
        keep_trailing_newline=True,
        comment_start_string="{##",  # Jinja's own opening would clash with Quarto's {#fig-name}.
        comment_end_string="##}",
    )
    jinja.filters |= {function.__name__: function for function in FILTERS}
    return jinja


def render(load: Callable[[], Any], where: Path, context: dict[str, Any]) -> str:
    """A mistake in a template is reported with its file and line."""
    try:
        return load().render(context)
    except FAILURES as error:
        file, line, cause, cure = diagnosis(error, context, ())
        raise InputError(file or where, f"line {line}: " * bool(line) + cause, cure) from error


def diagnosis(error: Exception, context: dict[str, Any], filters: Iterable[str]) -> tuple[str | None, int, str, str]:
    """The file and the line, where they are known, and the cause and the cure. `filters` are those to suggest."""
    cure = _cure(error, context, filters)
    if isinstance(error, TemplateSyntaxError):
        return error.filename, error.lineno, f"{(error.message or '').rstrip('.')}.", cure
    frames = [frame for frame in extract_tb(error.__traceback__) if not frame.filename.endswith(".py")]
    file = frames[-1].filename if frames and frames[-1].filename != "<template>" else None
    cause = f"there is no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
    return file, (frames[-1].lineno or 0) if frames else 0, f"{cause}.", cure


def _cure(error: Exception, context: dict[str, Any], filters: Iterable[str]) -> str:
    if isinstance(error, UnknownName):
        return nearest(error.name, context if error.known is None else error.known, LIST_NAMES)
    if unknown := re.search(r"No filter named '(\w+)'", str(error)):
        return nearest(unknown[1], filters, "Correct that line.")
    return "Correct that line."
