"""Jinja, set up so that every value is escaped and a name that does not exist is an error."""

from collections.abc import Callable
from pathlib import Path
from traceback import extract_tb
from typing import Any

from jinja2 import FileSystemLoader, StrictUndefined, TemplateError, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment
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


def _finalize(value: object) -> Markup:
    if value is None:
        value = StrictUndefined("a value that is printed here does not exist for this study")
    return value if isinstance(value, Markup) else Markup(escape.markdown(str(value)))


def environment(*folders: Path) -> ImmutableSandboxedEnvironment:
    """Markup is finished Markdown; anything else is a value. With no folders, nothing can be included."""
    jinja = ImmutableSandboxedEnvironment(
        loader=FileSystemLoader(folders),
        undefined=StrictUndefined,
        finalize=_finalize,
        autoescape=True,  # makes a macro's output Markup
        trim_blocks=bool(folders),
        lstrip_blocks=bool(folders),
        keep_trailing_newline=True,
        comment_start_string="{##",  # {#fig-name} is Quarto's
        comment_end_string="##}",
    )
    jinja.filters |= {function.__name__: function for function in FILTERS}
    return jinja


def render(load: Callable[[], Any], where: Path, context: dict[str, Any]) -> str:
    """A mistake in a template is reported with its file and line."""
    try:
        return load().render(context)
    except TemplateSyntaxError as error:
        raise InputError(
            error.filename or where, f"line {error.lineno}: {error.message}.", "Correct that line."
        ) from None
    except (TemplateError, ArithmeticError, TypeError, ValueError) as error:
        frames = [frame for frame in extract_tb(error.__traceback__) if not frame.filename.endswith(".py")]
        file = where if not frames or frames[-1].filename == "<template>" else frames[-1].filename
        line = f"line {frames[-1].lineno}: " if frames else ""
        cure = "Correct that line; the manual's page on your own data lists the names that notes can quote."
        raise InputError(file, f"{line}{error}.", cure) from error
