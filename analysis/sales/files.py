"""From a study's files to one table of records."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from analysis import inputs, notice
from analysis.errors import Answer, InputError
from analysis.own_outputs import kind_by_headers
from analysis.sales import not_sales
from analysis.sales.columns.joins import best_key, join
from analysis.sales.columns.records import Records, to_records
from analysis.sales.columns.required import require_roles
from analysis.sales.columns.stack import Headers, find_column, refuse_columns, stack
from analysis.sales.columns.vocabulary import header_key
from analysis.sales.not_sales import Table
from analysis.sales.reading import limits
from analysis.sales.reading.formats import NoTable, read_grids
from analysis.sales.reading.grid import Grid, check_limits
from analysis.sales.table import JoinReport
from analysis.settings import Join, Settings
from analysis.sources import Source, is_mixed, is_named_as_homes, with_sidecars, without_outputs

Mapper = Callable[..., Iterable]
MOST_NAMED = 8
REDFIN_CAPS = (350, 500, 10_000)  # A download is cut off at one of these numbers of rows.
CAPPED = "which suggests a capped download: homes may be missing."


class Read(NamedTuple):
    records: Records
    rows: dict[Path, int]  # Each file of sales leads to its number of rows.
    rules: tuple[Join, ...]
    joins: tuple[JoinReport, ...]
    notes: list[str]
    unused: list[Table]  # These hold no sales, and are not joined.


def _read_file(path: Path, source: Source) -> list[Table]:
    """A file's tables, without those that the settings join."""
    settings, joined = source.settings, {join.file for join in source.settings.joins}
    try:
        grids = read_grids(path, settings)
    except NoTable as error:
        if not (is_mixed(path) and source.folder and source.tables[1:]):
            raise
        notice(f"A file in the study's folder is not read. {error}")
        return []
    return [_read_table(grid, settings) for grid in grids if grid.path == path or grid.name not in joined]


def _read_table(grid: Grid, settings: Settings) -> Table:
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
        for part in with_sidecars(path):
            inputs.used(part)
    tables: dict[Path, Table] = {}
    for found in each(partial(_read_file, source=source), source.tables):
        tables |= {table.grid.path: table for table in found}
        limits.check_shape(source.where, rows=sum(table.rows for table in tables.values()))
    outputs = not_sales.own_outputs([*tables.values()], source.settings)
    return [tables[path] for path in without_outputs(list(tables), outputs)]


def homes_files_among(source: Source) -> list[Path]:
    homes = not_sales.homes_files(read_tables(source), source.settings)
    return [table.grid.path for table in homes if table.grid.path == table.grid.file]


def _without_homes(tables: list[Table], buildings: Table | None, settings: Settings) -> list[Table]:
    homes = [table.grid.path for table in not_sales.homes_beside(tables, buildings, settings)]
    for path in homes:
        cure = "Name it with --homes, or as homes_file." + " If they are sales, rename it." * is_named_as_homes(path)
        notice(f"{path} looks like homes to value, so it is not read as sales. {cure}")
    return [table for table in tables if table.grid.path not in homes]


def read_records(source: Source, needs_price: bool = True, each: Mapper = map) -> Read:
    """Stack and join the study's tables. Without `needs_price`, any homes files among them are read too."""
    settings = source.settings
    buildings = not_sales.buildings(found := read_tables(source, each))
    found = _without_homes(found, buildings, settings) if needs_price else found
    found = [table for table in found if table is not buildings]
    unused = not_sales.without_sales(found)
    tables, grids, rows, empty, capped = [], [], Counter[Path](), [], {}
    later = notices = 0
    if not (settings.joins or buildings) and (readable := [each.records for each in found if each.records]):
        every_header = {key: names for each in readable for key, names in each.headers.items()}
        _check_named_columns([each.grid for each in found], every_header, source)
    for read in (table for table in found if not any(table is each for each in unused)):
        grid, table = read.grid, read.records
        rows[grid.file] += read.rows
        if table is None:
            empty.append(grid.path.name)
            continue
        if table.frame.empty and table.later:
            later, notices = later + table.later, notices + table.notices
            continue
        if not (settings.joins or buildings):
            require_roles(grid, set(table.headers), settings, needs_price, _offers(table, unused))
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
    rules, said = list(settings.joins), []
    if buildings and buildings.records:
        rules.insert(
            0,
            Join(
                file=_as_a_setting(buildings.grid, rows, source),
                on=records.header("id"),
                key=buildings.records.header("id"),
            ),
        )
        said.append(f"The sales have no living area, so they are joined to {buildings.grid.name} by parcel number.")
    for rule in rules:
        is_read = buildings and buildings.records and rule is rules[0] and not buildings.records.later
        records, report = join(records, rule, source, buildings.records if buildings and is_read else None)
        joins.append(report)
    _check_named_columns(grids, records.headers, source)
    require_roles(grids[0], set(records.headers), settings, needs_price, _offers(records, unused))
    said += [f"{table.grid.name} holds no sales and is not joined, so it is not used." for table in unused]
    notes = [f"{_some(empty)} no rows."] if empty else []
    notes += [*said, *records.notes]
    for cap in sorted(set(capped.values())):
        names = [name for name, count in capped.items() if count == cap]
        notes.append(f"{_some(names)} exactly {cap:,} rows, {CAPPED}")
    return Read(records, dict(rows), tuple(rules), tuple(joins), notes, unused)


def _check_named_columns(grids: list[Grid], headers: Headers, source: Source) -> None:
    seen = {header_key(name) for grid in grids for name in grid.headers}
    unknown = [
        (f"columns.{role}" if role in source.settings.columns else "columns", header)
        for role, header in source.settings.named_columns.items()
        if header and header_key(header) not in seen and not find_column(header, headers)
    ]
    refuse_columns(unknown, headers, source)


def _as_a_setting(grid: Grid, sales: Iterable[Path], source: Source) -> str:
    """Its bare name serves only if that leads from the sales to the same file."""
    is_beside = any(path.parent == grid.file.parent for path in sales)
    return (
        grid.name
        if is_beside and source.beside_settings(grid.file.name) == grid.file
        else grid.path.absolute().as_posix()
    )


def joins_on_offer(sales: Records, unused: Iterable[Table]) -> Iterator[Answer]:
    for table in unused:
        if table.records and (found := best_key(sales, table.records)):
            ours, theirs = (
                [key if each.headers[key][1:] else each.header(key) for key in keys]
                for each, keys in zip((sales, table.records), found[:2], strict=True)
            )
            rule = {"file": table.grid.name, "on": ours if ours[1:] else ours[0]}
            rule |= {"key": theirs if theirs[1:] else theirs[0]} if theirs != ours else {}
            added = [header for key, (header, *_) in table.records.headers.items() if key not in sales.headers]
            remark = f"{table.grid.name} matches {found[2]:.0%} of the rows, and adds {', '.join(added[:MOST_NAMED])}"
            yield Answer("joins", rule, remark + " and others" * bool(added[MOST_NAMED:]))


def _offers(sales: Records, unused: Iterable[Table]) -> Iterator[Answer]:
    """The joins that would bring a living area. They are looked for only if one is asked for."""
    return joins_on_offer(sales, (table for table in unused if table.has("living_area")))


def _some(names: list[str]) -> str:
    return f"{names[0]} has" if len(names) == 1 else f"{len(names)} of the files have"
