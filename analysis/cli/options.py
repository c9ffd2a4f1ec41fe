"""The options that commands share, and what they lead to."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.errors import InputError

if TYPE_CHECKING:
    from analysis.progress import Progress
    from analysis.sources import Source

TABLES_HELP = "CSV, Excel or Parquet tables of one study, or its folder."
Tables = Annotated[list[Path], typer.Argument(metavar="TABLE...", help=TABLES_HELP, show_default=False)]
OptionalTables = Annotated[
    list[Path] | None, typer.Argument(metavar="[TABLE...]", help=TABLES_HELP, show_default=False)
]
SettingsFile = Annotated[Path | None, typer.Option("--settings", metavar="FILE", help="A study.toml.")]
HomesFile = Annotated[Path | None, typer.Option("--homes", metavar="FILE", help="A table of homes to value.")]
AsOf = Annotated[
    str | None, typer.Option(metavar="DATE", help="Stand at this date and see nothing later. Default: the latest sale.")
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Read nothing from the cache, and keep nothing in it.")]


def say(text: str) -> None:
    print(text, file=sys.stderr)


def source_of(tables: Sequence[Path] | None, settings: Path | None, as_of: str | None = None) -> "Source":
    from analysis.assets import example_study
    from analysis.pipeline.settings_check import check_names, every_mistake_at_once
    from analysis.settings import read_settings
    from analysis.sources import SETTINGS_NAME, source_from

    files = [settings] if settings else [path / SETTINGS_NAME for path in tables or () if path.is_dir()][:1]
    with every_mistake_at_once((tables or (), file) for file in files if file.is_file()):
        is_downloaded = bool(settings and settings.is_file() and read_settings(settings).downloads)
        source = source_from(tables or ([] if is_downloaded else [example_study()]), settings)
        check_names(source)
    if not source.settings_path and (beside := source.tables[0].with_name(SETTINGS_NAME)).is_file():
        say(f"Note: {beside} is not used. Give its folder as the table, or pass it with --settings.")
    return source.with_settings(as_of=date_of(as_of)) if as_of else source


def date_of(text: str) -> date:
    from analysis.sales.reading.dates import parse_date

    readings = {parse_date(text), parse_date(text, day_first=True)} - {None}
    if len(readings) != 1 or not (when := readings.pop()):
        cause = f'"{text}" could be month-first or day-first.' if readings else f'"{text}" is not a date.'
        raise InputError("--as-of", cause, "Write it as 2024-06-30.")
    return when.date()


@contextmanager
def working_on(source: "Source", no_cache: bool) -> Iterator["Progress"]:
    """Start the workers and show progress. A command imports its slow modules inside this, while they start."""
    from analysis.fitting.workers import workers_warming_up
    from analysis.progress import shown_progress

    with workers_warming_up([source], use_cache=not no_cache), shown_progress() as progress:
        yield progress


def this_project() -> Path:
    if not Path("_quarto.yml").is_file():
        raise InputError(Path.cwd(), "this is not a project.", "Run this in a folder that `housing-report new` wrote.")
    return Path.cwd()
