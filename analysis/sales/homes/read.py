"""Homes to value, read as forgivingly as sales and brought to the study's columns."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.errors import InputError
from analysis.roles import ROLES, role_named
from analysis.sales.columns.joins import join
from analysis.sales.columns.predictors import STREET
from analysis.sales.columns.records import Records, homes_to_records
from analysis.sales.columns.remarks import with_texts
from analysis.sales.columns.required import require_roles
from analysis.sales.columns.stack import Headers, find_column, named_by_homes, require_column
from analysis.sales.columns.vocabulary import header_key
from analysis.sales.homes import NO_FACTS, SKIP, USE
from analysis.sales.homes.features import as_ordinary_sales, read_features, usual_terms
from analysis.sales.homes.named_sales import named_sales, split_off
from analysis.sales.homes.own_home import own_fold_draws, own_homes
from analysis.sales.homes.preparer import opinions
from analysis.sales.places import places
from analysis.sales.places.areas import add_areas
from analysis.sales.places.street_names import add_streets
from analysis.sales.reading import limits
from analysis.sales.reading.dates import DATE_TYPE
from analysis.sales.reading.formats import read_named_file
from analysis.sales.reading.grid import Grid, grid_from
from analysis.sales.reading.notices import without_notices
from analysis.sales.reading.text import is_among
from analysis.sales.rows import identity, kinds
from analysis.sales.rows.impossible import set_aside_impossible
from analysis.sales.table import BLANK, Sales
from analysis.settings import Settings
from analysis.sources import Source, geocoded_files_of
from analysis.stats.geometry import FAR_FACTOR, FAR_KM, centre, distance_km

TEXT_FACTS = ("address", "url", "id", "property_type", "zip", "status")
NAMING, ON_OFFER = ("address", "unit", "url", "id"), ("price", "days_on_market")
PLACING = ("zip", "city", "latitude", "longitude", "property_type")  # These are checked against the sales' own values.
# Roles whose names end in these help to read a row, and do not describe the home.
READING_AIDS = ("status", "sale_type", "broad_type", "sold_flag", "_unit", "_period")
NUMBER_FACTS = ("latitude", "longitude", "days_on_market", "assessed_value")
FACTS = ("price", "list_price", "original_list_price", "sale_date", *NUMBER_FACTS, *TEXT_FACTS)


def read_homes(
    source: Source, sales: Sales, given: Path | pd.DataFrame | None = None, *, dated: bool = False
) -> pd.DataFrame:
    """One row per home, in the order given, each read without regard to the others.

    `problem` says why one cannot be valued, and `notes` how its doubtful cells were read. `own_home` is the
    `home` that it is among the sales, and `own_fold_draw` the `draw` of the sale that its row was copied from.
    `unused` has the headers of its file's columns that play no part in its value.
    """
    frames = []
    for whole in homes_grids(source, sales.headers, given):
        grid, names = split_off(whole, NO_FACTS)
        records = _read_records(grid, source, sales)
        homes = _with_own_sales(_conform(records, grid, source, sales, dated), records.frame, sales)
        homes = homes.assign(**opinions(names, homes["row"], source.settings, grid.path))
        frames.append(homes.assign(**named_sales(names, homes["row"], sales, grid.path)))
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def read_parcels(source: Source, sales: Sales, given: Path | None = None) -> pd.DataFrame:
    """As `read_homes`, for a roll: no parcel is looked for among the sales, and all sell on the usual terms."""
    frames, terms = [], usual_terms(sales)
    for grid in homes_grids(source, sales.headers, given):
        records = _without(_read_records(grid, source, sales), terms)
        parcels = _conform(records, grid, source, sales, dated=False)
        frames.append(parcels.assign(**terms, own_home=None, own_fold_draw=float("nan")))
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def _without(records: Records, keys: Collection[str]) -> Records:
    return replace(
        records,
        frame=records.frame.drop(columns=list(keys), errors="ignore"),
        numbers=records.numbers.drop(columns=list(keys), errors="ignore"),
        headers={key: headers for key, headers in records.headers.items() if key not in keys},
    )


def homes_grids(source: Source, headers: Headers, given: Path | pd.DataFrame | None = None) -> list[Grid]:
    """`headers` are the sales'. Only a file can have blank lines and footers: a DataFrame keeps every row."""
    if isinstance(given, pd.DataFrame):
        return [grid_from(Path("the homes"), given, first_row=2)]
    grids = []
    if path := given or source.homes_file:  # A file on the command line replaces the one in the settings.
        grids.append(without_notices(read_named_file(path, source.settings)))
        limits.check_shape(path, rows=len(grids[0].cells))
    return [*grids, _grid_from_settings(source, headers)] if source.settings.homes and not given else grids


def _grid_from_settings(source: Source, headers: Headers) -> Grid:
    for name in named_by_homes(source.settings):
        require_column(name, headers, "[[homes]]", source)
    homes = [{_spelling(name, headers): value for name, value in home.items()} for home in source.settings.homes]
    return grid_from(Path(source.settings_name), pd.DataFrame(homes, dtype=object), first_row=1)


def _spelling(name: str, headers: Headers) -> str:
    key = find_column(name, headers)
    return name if key is None else key if key in ROLES else headers[key][0]


def _read_records(grid: Grid, source: Source, sales: Sales) -> Records:
    if not grid.headers or grid.cells.empty:
        cure = "`housing-report check TABLE --homes-template` prints a file to fill in."
        raise InputError(grid.path, "there are no homes below a header.", cure)
    area_unit = "sqm" if sales.units.metric else "sqft"
    settings = source.settings.model_copy(update={"price_kind": None, "area_unit": area_unit})
    records = homes_to_records(grid, settings, sales.habits)
    for rule in sales.join_rules:
        if all(find_column(name, records.headers) for name, _ in rule.pairs):
            records = join(records, rule, source)[0]
    require_roles(grid, set(records.headers), Settings(), needs_price=False)
    return records


def _conform(records: Records, grid: Grid, source: Source, sales: Sales, dated: bool) -> pd.DataFrame:
    frame = records.frame
    doubts = list(records.doubts)
    for key, wrong in set_aside_impossible(frame).items():
        note = f"{role_named(key).label or key}: an impossible value was read as not given"
        doubts.append(pd.Series(note, index=frame.index[wrong]))
    _place_by_address(frame, grid, source, sales)
    not_a_home = kinds.apply_type_rules(records, source.settings)
    places.add_distances(records, sales.landmarks, sales.units)
    add_areas(records, sales.boundaries)
    if sales.column(STREET):
        add_streets(records)
    homes = frame.reindex(columns=["file", "row", *FACTS]).astype(
        {"sale_date": DATE_TYPE, **dict.fromkeys(TEXT_FACTS, "str")}
    )
    homes["price"] = homes["price"].where(homes["price"] >= source.settings.min_price)
    homes["listing"] = frame["listing"] & ~frame["sold"]
    # The price of a home on offer is its list price. One that has sold may give its own beside the price.
    asked = homes["price"].where(homes["listing"]).fillna(homes["list_price"])
    homes["list_price"] = asked.where(asked >= source.settings.min_price)
    is_nominal = frame.reindex(columns=["list_price"])["list_price"].between(1, source.settings.min_price, "left")
    doubts.append(pd.Series("its list price is nominal, and was read as not given", frame.index[is_nominal]))
    features, feature_doubts = read_features(records, sales)
    homes = pd.concat([homes.drop(columns=list(features), errors="ignore"), features], axis=1).copy()
    homes[list(sales.texts)] = with_texts(frame, sales.lists).reindex(columns=list(sales.texts)).astype("str")
    problem = pd.Series(None, index=frame.index, dtype="str")
    if dated and "sale_date_unread" in frame:
        problem = problem.mask(frame["sale_date_unread"], "its sale date is unclear; write it as 2024-06-30")
    return homes.assign(
        problem=problem.mask(~kinds.has_area(frame), "it has no living area"),
        not_a_home=not_a_home,
        notes=_by_row([*doubts, *feature_doubts], frame.index),
        unused=pd.Series([_unused(records, grid, sales, dated)] * len(frame), frame.index, object),
        sale_date=homes["sale_date"].where(pd.Series(dated, index=frame.index)),
    )


def _with_own_sales(homes: pd.DataFrame, frame: pd.DataFrame, sales: Sales) -> pd.DataFrame:
    """`frame` has the homes as they were written, with their keys and any sale dates."""
    own_home, has_key = own_homes(frame, sales), identity.home_keys(frame).notna().any(axis=1)
    as_written = homes.assign(sale_date=frame.reindex(columns=["sale_date"])["sale_date"].astype(DATE_TYPE))
    draws = own_fold_draws(as_written, sales).mask(own_home.notna() & has_key)
    return homes.assign(own_home=own_home, own_fold_draw=draws)


def _unused(records: Records, grid: Grid, sales: Sales, dated: bool) -> tuple[str, ...]:
    """The headers of the filled-in columns that neither describe a home to the model, nor name, place or price it."""
    keys = {column.key for column in sales.predictors if dated or column.kind != "date"}
    keys |= {*NAMING, *filter(sales.has, PLACING), *(ON_OFFER if records.frame["listing"].any() else ())}
    keys.add("assessed_value")  # It is printed beside the estimate.
    keys |= {find_column(name, records.headers) or "" for rule in sales.join_rules for name, _ in rule.pairs}
    keys |= {*sales.texts, *sales.lists.keys, *filter(sales.has, ("list_price", "original_list_price"))}
    used = {header for key in keys for header in records.headers.get(key, ())}
    return tuple(
        header or "(no header)"
        for place, header in enumerate(grid.headers)
        if header not in used
        and grid.cells[place].count()
        and not records.habits.roles.get(header_key(header), "").endswith(READING_AIDS)
    )


def _by_row(doubts: list[pd.Series], index: pd.Index) -> pd.Series:
    notes: dict[int, tuple[str, ...]] = dict.fromkeys(index, ())
    for doubt in doubts:
        for row, note in doubt.items():
            notes[row] += (note,)
    return pd.Series(list(notes.values()), index=index, dtype=object)


def _place_by_address(frame: pd.DataFrame, grid: Grid, source: Source, sales: Sales) -> None:
    """Give homes their stored coordinates, in place. A result is far or near by the sales, not by the other homes."""
    stored = places.read_stored([*source.geocoded_files, *geocoded_files_of(grid.path)])
    points = places.stored_points(frame, stored, source.settings)
    if points.empty:
        return
    if sales.has("latitude", "longitude"):
        known = sales.frame[["latitude", "longitude"]].dropna()
        middle = centre(known["latitude"], known["longitude"])
        reach = pd.Series(distance_km(known["latitude"], known["longitude"], *middle)).quantile(0.75)
        distance = distance_km(points["latitude"], points["longitude"], *middle)
        points = points[distance <= max(FAR_KM, FAR_FACTOR * reach)]
    for key in points:
        frame[key] = frame[key].fillna(points[key]) if key in frame else points[key]


def listings_as_homes(sales: Sales) -> pd.DataFrame:
    """The homes on offer that came in the same files as the sales."""
    homes = as_ordinary_sales(sales.listings, sales)
    for column in sales.predictors:
        if column.kind == "category" and column.blank_means_none:
            homes = homes.assign(**{column.key: homes[column.key].fillna(BLANK)})
    is_known = homes["identified"] & is_among(homes["home"], sales.frame["home"][sales.frame["identified"]])
    return homes.assign(
        listing=True,
        list_price=homes["price"],
        problem=None,
        not_a_home=False,
        **dict.fromkeys(("notes", "unused", USE, SKIP), _by_row([], homes.index)),
        own_home=homes["home"].where(is_known),
        own_fold_draw=float("nan"),
    )
