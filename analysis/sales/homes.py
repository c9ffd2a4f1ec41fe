"""Homes to value, read as forgivingly as sales and brought to the study's columns."""

from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.sales import identity, ledger, places
from analysis.sales.read import Grid, grid_from, read_grid
from analysis.sales.recognise import require_roles
from analysis.sales.records import Records, to_records
from analysis.sales.stack import find_column, join, require_column
from analysis.sales.table import Sales
from analysis.sales.text import level_key, map_distinct, whole_number
from analysis.sales.vocabulary import role_of
from analysis.settings import ROLES, Settings
from analysis.sources import Source, geocoded_path

FACTS = ("price", "sale_date", "address", "url", "id", "latitude", "longitude", "property_type", "zip")


def homes_files(source: Source, given: Path | None) -> list[Path]:
    """A file on the command line replaces the one in the settings."""
    path = given or source.homes_file
    if path and not path.is_file():
        raise InputError(path, "there is no such file.", "Check the name and the path.")
    return [path] if path else []


def read_homes(source: Source, sales: Sales, given: Path | None = None, *, dated: bool = False) -> pd.DataFrame:
    """One row per home, in the order given. `problem` says why one cannot be valued."""
    settings = source.settings.model_copy(update={"area_unit": None, "price_kind": None})
    grids = [read_grid(path, settings) for path in homes_files(source, given)]
    if settings.homes and not given:
        grids.append(_grid_from_settings(source, sales))
    frames = [_conform(homes_records(grid, source, sales, dated), grid, source, sales) for grid in grids]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def _grid_from_settings(source: Source, sales: Sales) -> Grid:
    for name in {name for home in source.settings.homes for name in home}:
        if name not in ROLES and not role_of(name):
            require_column(name, sales.headers, "[[homes]]", source)
    homes = [{_spelling(name, sales): value for name, value in home.items()} for home in source.settings.homes]
    return grid_from(Path(source.settings_name), pd.DataFrame(homes, dtype=object), first_row=1)


def _spelling(name: str, sales: Sales) -> str:
    key = find_column(name, sales.headers)
    return name if key is None else key if key in ROLES else sales.headers[key][0]


def homes_records(grid: Grid, source: Source, sales: Sales, dated: bool = False) -> Records:
    if not grid.headers or grid.cells.empty:
        cure = "`housing-report check TABLE --homes-template` prints a file to fill in."
        raise InputError(grid.path, "there are no homes below a header.", cure)
    settings = _settings_for_homes(source.settings, grid, sales, dated)
    records = to_records(grid, settings, keep_sparse_rows=True)
    for rule in settings.joins:
        if find_column(rule.on, records.headers):
            records = join(records, rule, source)[0]
    require_roles(grid, set(records.headers), Settings(), needs_price=False)
    return records


def _settings_for_homes(settings: Settings, grid: Grid, sales: Sales, dated: bool) -> Settings:
    columns = dict(settings.columns)
    if not dated:  # unused dates must not stop a valuation by being ambiguous
        columns |= {"sale_date": "", "sale_year": ""}
    as_in_sales = sales.headers.get("lot_area", ("",))[0] in grid.headers
    return settings.model_copy(update={
        "columns": columns,
        "price_kind": None,
        "area_unit": "sqm" if sales.units.metric else "sqft",
        "lot_unit": settings.lot_unit if as_in_sales else None,
    })  # fmt: skip


def _conform(records: Records, grid: Grid, source: Source, sales: Sales) -> pd.DataFrame:
    frame = records.frame
    ledger.set_aside_impossible(frame)
    stored = places.read_stored([*source.geocoded_files, *filter(Path.is_file, [geocoded_path(grid.path)])])
    places.apply_stored(records, stored, source.settings)
    not_a_home = ledger.apply_type_rules(frame, source.settings)
    places.add_distances(records, sales.landmarks, sales.units)
    homes = frame.reindex(columns=["file", "row", *FACTS]).astype({"sale_date": "datetime64[s]"})
    homes["price"] = homes["price"].where(homes["price"] >= source.settings.min_price)
    homes["listing"] = frame["listing"] & ~frame["sold"]
    for column in sales.predictors:
        known = sales.frame[column.key]
        if column.kind == "date":
            continue
        if known.dtype == float:
            readings = records.numbers if column.key in records.numbers else frame
            homes[column.key] = readings[column.key].astype(float) if column.key in readings else np.nan
            continue
        # A level may be typed as the table spells it or as the report labels it.
        spellings = {level_key(level): level for level in known.dropna().unique()}
        by_label = {level_key(label): spellings.get(key, key) for key, label in column.level_labels.items()}
        spell = (by_label | spellings).get
        typed = frame[column.key] if column.key in frame else pd.Series(None, index=frame.index, dtype="str")
        homes[column.key] = map_distinct(typed, lambda level, spell=spell: spell(level_key(level), whole_number(level)))  # type: ignore[misc]
        blank_is_a_level = column.blank_means_none or (column.key not in ROLES and known.isna().mean() >= 0.02)
        is_a_full_export = len(set(records.headers) & set(sales.headers)) >= 0.9 * len(sales.headers)
        if blank_is_a_level and column.key in frame and (typed.notna().any() or (is_a_full_export and "price" in frame)):
            homes[column.key] = homes[column.key].fillna("")
    homes["problem"] = pd.Series(None, index=frame.index, dtype="str").mask(~ledger.has_area(frame), "it has no living area")
    homes["not_a_home"] = not_a_home
    homes["own_sales"] = own_sales(frame, homes, sales)
    return homes


def own_sales(frame: pd.DataFrame, homes: pd.DataFrame, sales: Sales) -> pd.Series:
    """For each home, the identities under which the sales may hold it."""
    keys = identity.home_keys(frame)
    found = pd.Series([frozenset()] * len(frame), index=frame.index, dtype=object)
    undecided = pd.Series(True, index=frame.index)
    for kind in identity.KEY_KINDS:
        aliases = sales.aliases[sales.aliases.index.str.startswith(kind)]
        matches = aliases[aliases.index.isin(keys[kind].dropna())].groupby(level=0).agg(frozenset)
        rows = keys[kind].isin(matches.index) & (found.map(len) == 0)
        found[rows] = keys[kind][rows].map(matches)
        if len(aliases) and kind != "address":  # an address can be spelt in ways that we do not match
            undecided &= keys[kind].isna()
    # With no key to go by, a home is any sale that has the same place and size, or the same description.
    undecided &= found.map(len) == 0
    roles = [key for key in identity.DESCRIBING_ROLES if key in homes and key in sales.frame]
    given = homes.loc[undecided, roles].notna()
    for pattern, rows in given.groupby(roles) if len(given) else ():
        shared = [key for key, present in zip(roles, pattern, strict=True) if present]
        shared = ["latitude", "longitude", "living_area"] if {"latitude", "living_area"} <= set(shared) else shared
        if "living_area" in shared:
            described = identity.description(homes.loc[rows.index], shared)
            theirs = identity.description(sales.frame, shared)
            matches = sales.frame["home"][theirs.isin(described)].groupby(theirs).agg(frozenset)
            matched = described[described.isin(matches.index)]
            found[matched.index] = matched.map(matches)
    return found


def listings_as_homes(sales: Sales) -> pd.DataFrame:
    """The homes on offer that came in the same files as the sales."""
    homes = sales.listings.assign(listing=True, problem=None, not_a_home=False)
    for column in sales.predictors:
        if column.kind == "category" and column.blank_means_none:
            homes[column.key] = homes[column.key].fillna("")
    return homes.assign(own_sales=[frozenset([home]) for home in homes["home"]])
