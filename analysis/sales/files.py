"""From a study's files to one table of records."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from analysis import inputs, notice
from analysis.errors import InputError
from analysis.own_outputs import kind_by_headers
from analysis.sales import not_sales
from analysis.sales.columns.records import Records, to_records
from analysis.sales.columns.required import require_roles
from analysis.sales.columns.stack import join, require_column, stack
from analysis.sales.columns.vocabulary import header_key
from analysis.sales.not_sales import Table
from analysis.sales.reading import limits
from analysis.sales.reading.grid import check_limits, read_grid
from analysis.sales.table import JoinReport
from analysis.settings import Settings
from analysis.sources import Source, is_named_as_homes, without_outputs

Mapper = Callable[..., Iterable]
REDFIN_CAPS = (350, 500, 10_000)  # A download is cut off at one of these numbers of rows.
CAPPED = "which suggests a capped download: homes may be missing."


def _read_table(path: Path, settings: Settings) -> Table:
    grid = read_grid(path, settings)
    if kind := kind_by_headers(grid.headers):
        return Table(grid, None, 0, output=kind)
    records = to_records(grid, settings) if grid.headers else None
    is_blank = records is None or (records.frame.empty and not records.later)
    if records is None or (is_blank and (grid.cells.empty or "price" in records.headers)):
        return Table(grid, None, 0)
    is_whole = {"price", "living_area"} <= records.headers.keys()  # If either is missing, the message needs the cells.
    kept = replace(grid, cells=pd.DataFrame()) if is_whole else grid
    return Table(kept, records, len(grid.cells), as_checked=not_sales.as_checked(grid))


def read_tables(source: Source, each: Mapper = map) -> list[Table]:
    """The study's tables, without any that we wrote ourselves."""
    for path in source.inputs:
        limits.check_bytes(path, inputs.size(path))
    check_limits(source.tables, source.where)
    for path in source.tables:  # The tables may be read in other processes, which keep no record.
        inputs.used(path)
    tables: dict[Path, Table] = {}
    for table in each(partial(_read_table, settings=source.settings), source.tables):
        tables[table.grid.path] = table
        limits.check_shape(source.where, rows=sum(table.rows for table in tables.values()))
    outputs = not_sales.own_outputs([*tables.values()], source.settings)
    return [tables[path] for path in without_outputs(source.tables, outputs)]


def homes_files_among(source: Source) -> list[Path]:
    return [table.grid.path for table in not_sales.homes_files(read_tables(source), source.settings)]


def _tables_of_sales(source: Source, each: Mapper) -> list[Table]:
    tables = read_tables(source, each)
    homes = [table.grid.path for table in not_sales.homes_files(tables, source.settings)]
    for path in homes:
        cure = "Name it with --homes, or as homes_file." + " If they are sales, rename it." * is_named_as_homes(path)
        notice(f"{path} looks like homes to value, so it is not read as sales. {cure}")
    return [table for table in tables if table.grid.path not in homes]


def read_records(
    source: Source, needs_price: bool = True, each: Mapper = map
) -> tuple[Records, dict[Path, int], tuple[JoinReport, ...], list[str]]:
    """Stack and join the study's tables. Also returns the row count of each that was used, and notes for the reader.

    Without `needs_price`, any homes files among them are read too.
    """
    settings = source.settings
    tables, grids, rows, empty, capped = [], [], {}, [], {}
    later = notices = 0
    for read in _tables_of_sales(source, each) if needs_price else read_tables(source, each):
        grid, table = read.grid, read.records
        rows[grid.path] = read.rows
        if table is None:
            empty.append(grid.path.name)
            continue
        if table.frame.empty and table.later:
            later, notices = later + table.later, notices + table.notices
            continue
        if not settings.joins:
            require_roles(grid, set(table.headers), settings, needs_price)
        downloaded = len(table.frame) + table.later
        if downloaded in REDFIN_CAPS and table.frame["from_portal"].any():
            capped[grid.path.name] = downloaded
        tables.append(table)
        grids.append(grid)
    if not tables and later:
        cause = f"every sale is after the valuation date, {settings.as_of}."
        raise InputError(source.where, cause, "Give a later date as as_of, or with --as-of.")
    if not tables:
        cure = "The download or export was empty: make it again."
        raise InputError(source.where, "there are no rows of sales below a header.", cure)
    records, joins = stack(tables, source.where), []
    records.later += later
    records.notices += notices
    for rule in settings.joins:
        records, report = join(records, rule, source)
        joins.append(report)
    require_roles(grids[0], set(records.headers), settings, needs_price)
    seen = {header_key(name) for grid in grids for name in grid.headers}
    for role, header in settings.named_columns.items():
        if header and header_key(header) not in seen:
            require_column(header, records.headers, f"columns.{role}", source)
    notes = [f"{_some(empty)} no rows."] if empty else []
    notes += records.notes
    for cap in sorted(set(capped.values())):
        names = [name for name, count in capped.items() if count == cap]
        notes.append(f"{_some(names)} exactly {cap:,} rows, {CAPPED}")
    return records, rows, tuple(joins), notes


def _some(names: list[str]) -> str:
    return f"{names[0]} has" if len(names) == 1 else f"{len(names)} of the files have"
