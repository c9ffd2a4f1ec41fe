"""The program. Each command imports what it needs as it runs, so that --help is instant."""

import errno
import io
import logging
import os
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from analysis import __version__
from analysis.cli import projects, studies
from analysis.cli.options import say
from analysis.errors import InputError, explained
from analysis.garbage import collect_seldom

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
app.add_typer(studies.commands)
app.add_typer(projects.commands)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"housing-report {__version__}")
        raise typer.Exit


@app.callback(epilog="Example: housing-report render redfin.csv --out site")
def program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """A table of home sales goes in; a website and a PDF come out."""


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    collect_seldom()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Each job uses one thread, and idle ones spin as NumPy loads.
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Being terminated must tidy up as Ctrl-C does.
    try:
        try:
            with _each_notice_once():
                app(arguments, prog_name="housing-report")
        finally:
            _flush_output()
    except (InputError, OSError) as error:
        say(f"Error: {explained(error)}")
        sys.exit(2)


@contextmanager
def _each_notice_once() -> Iterator[None]:
    """A command may read a study more than once, but should not repeat itself."""
    notices, said = logging.getLogger("analysis"), Counter[str]()

    def is_new(record: logging.LogRecord) -> bool:
        said[record.getMessage()] += 1
        return said[record.getMessage()] == 1

    notices.addFilter(is_new)
    try:
        yield
    finally:
        notices.removeFilter(is_new)


def _flush_output() -> None:
    """Left until exit, a failure to write would show as Python's own message."""
    try:
        sys.stdout.flush()
    except OSError as error:
        # Otherwise Python tries the closed pipe again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno != errno.EPIPE:
            raise OSError(error.errno, error.strerror, "standard output") from None
