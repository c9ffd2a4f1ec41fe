"""Which columns the models may learn from, and what each is called."""

from dataclasses import replace

import pandas as pd

from analysis.roles import OTHER_PLACE, is_segment, role_named
from analysis.sales.columns.private import PRIVATE, is_known
from analysis.sales.columns.records import DATE_PART, OTHER, Records
from analysis.sales.columns.remarks import REMARKS
from analysis.sales.columns.stack import find_column, require_column
from analysis.sales.columns.vocabulary import header_is, header_key, unit_in
from analysis.sales.reading.text import level_key, unify_levels
from analysis.sales.table import MIN_LEVEL_SALES, Column, Units
from analysis.sources import Source

STREET = OTHER_PLACE + "street"
LANDMARK = "landmark_"  # This starts the key of a distance.
SPARSE_LEVELS = "too few rows in most of its levels"
NUMERIC_SHARE = 0.9
LEAST_SHARED = 0.1  # A place that is not shown helps only if this share of the sales has another in it.


def named_keys(names: list[str], records: Records, setting: str, source: Source) -> set[str]:
    """The columns that a setting lists. A landmark may be named even where it cannot be placed."""
    landmarks = {header_key(landmark.name) for landmark in source.settings.landmarks}
    return {
        require_column(name, records.headers, setting, source)
        for name in names
        if header_key(name) not in landmarks or find_column(name, records.headers)
    }


def settle_types(records: Records, source: Source) -> None:
    """Make each column numbers or levels, in place."""
    frame = records.frame
    codes = named_keys(source.settings.predictors.categories, records, "predictors.categories", source)
    for key, (header, *_) in records.headers.items():
        if key in codes and frame[key].dtype == float:
            if key in ("price", "living_area", "latitude", "longitude", "lot_area", "hoa"):
                cause = f'predictors.categories names "{header}", which must stay a number.'
                raise source.mistake("predictors.categories", cause, "Remove it from that list.")
            continue
        is_number = key in records.numbers and key not in codes and not header_is("codes", header)
        if is_number:
            filled = frame[key].count() - frame[key].str.lower().eq("none").sum()
            is_number = records.numbers[key].count() >= NUMERIC_SHARE * filled
        if is_number:
            frame[key] = records.numbers[key]
        elif role_named(key).kind == "name" or (key.startswith(OTHER) and frame[key].nunique() <= 20_000):
            frame[key] = unify_levels(frame[key])
    records.frame = frame.copy()  # Copying gathers the replaced columns into one block, which is faster to read.


def describe_columns(records: Records, units: Units, source: Source) -> dict[str, Column]:
    settings = source.settings

    def by_key(table: dict, setting: str) -> dict:
        named = ((named_keys([name], records, setting, source), value) for name, value in table.items())
        return {key: value for keys, value in named for key in keys}

    labels, units_set = by_key(settings.labels, "[labels]"), by_key(settings.units, "[units]")
    levels = by_key(settings.levels, "[levels]")
    fills = by_key({name: rule for name, rule in settings.fill.items() if name != "default"}, "[fill]")
    always = named_keys(settings.predictors.always, records, "predictors.always", source)
    codes = named_keys(settings.predictors.categories, records, "predictors.categories", source)
    published = [effect.column for effect in settings.published.effects] if settings.published else []
    named = {*labels, *units_set, *levels, *always, *codes, *(find_column(name, records.headers) for name in published)}
    named |= named_keys(settings.predictors.include, records, "predictors.include", source)
    named |= {area.key for area in settings.areas}
    role_units = {"living_area": units.area, "lot_area": units.area, "hoa": f"{units.currency} a month".strip()}
    columns = {}
    for key, headers in records.headers.items():
        label, unit = role_named(key).label or headers[0], role_units.get(key, "")
        if key.startswith(LANDMARK):
            label, unit = f"Distance to {headers[0]}", units.distances
        elif key == STREET:
            label = "Street"
        elif key == "zip" and units.metric:
            label = "Postal code"
        elif key.startswith(OTHER) and unit_in(headers[0]) == ("sqm" if units.metric else "sqft"):
            unit = units.area
        kind = records.frame[key].dtype.kind
        columns[key] = Column(
            key,
            "date" if kind == "M" else "number" if kind == "f" and key not in codes else "category",
            labels.get(key, label),
            headers,
            units_set.get(key, unit),
            fills.get(key, settings.fill.get("default", "median")),
            key in always,
            level_labels={level_key(level): name for level, name in levels.get(key, {}).items()},
            shown=key in named or not key.startswith((OTHER, OTHER_PLACE)),
        )
    return columns


def choose(
    kept: pd.DataFrame, found: dict[str, str], marking: set[str], records: Records, units: Units, source: Source
) -> tuple[tuple[Column, ...], dict[str, str]]:
    """The predictors, and why each other column is none. `marking` are headers that mark kept non-market sales."""
    found = {key: why for key, why in found.items() if records.header(key) not in marking or why in PRIVATE}
    why_not = _screen(kept, found, records, source)
    described = describe_columns(records, units, source)
    learning = kept[kept["part"] != "test"]
    scoped = {key: scope(described[key], learning) for key in sorted(described) if key not in (*why_not, "price")}
    why_not |= {key: SPARSE_LEVELS for key, column in scoped.items() if column is None}
    columns = (
        replace(column, shown=column.shown or (key.startswith(OTHER) and is_known(column.headers[0], kept[key], kept)))
        for key, column in scoped.items()
        if column
    )
    return tuple(columns), why_not


def _screen(frame: pd.DataFrame, found: dict[str, str], records: Records, source: Source) -> dict[str, str]:
    """Key to why a column is never a predictor: its fault, or the settings. Nothing here depends on the split."""
    rules = source.settings.predictors
    excluded = named_keys(rules.exclude, records, "predictors.exclude", source)
    wanted = named_keys(rules.include, records, "predictors.include", source)
    wanted |= named_keys(rules.always, records, "predictors.always", source)
    codes = named_keys(rules.categories, records, "predictors.categories", source)
    if "living_area" in excluded or "price" in wanted:
        cause = "the living area is always a predictor, and the price never is."
        raise source.mistake("predictors", cause, "Remove it from the lists under [predictors].")
    why = {}
    for key in records.headers:
        if key in ("price", "living_area"):
            continue
        is_overruled = (key in wanted and key != REMARKS) or (found.get(key) == DATE_PART and key in codes)
        if key in excluded:
            why[key] = "excluded in the settings"
        elif key in found and not is_overruled:
            why[key] = found[key]
        elif frame[key].isna().all():
            why[key] = "empty"
        elif frame[key].nunique(dropna=frame[key].dtype != "str") < 2:
            why[key] = "the same for every home"
    return why


def scope(column: Column, training: pd.DataFrame) -> Column | None:
    """Narrow a predictor to the models that it suits, or to none."""
    values = training[column.key]
    if column.key.startswith(OTHER_PLACE) and not column.shown:
        return replace(column, scope="valuation") if values.duplicated().mean() >= LEAST_SHARED else None
    if column.kind == "category":
        counts = values.value_counts()
        if counts[counts < MIN_LEVEL_SALES].sum() > 0.5 * counts.sum() and not column.always:
            return replace(column, scope="valuation") if is_segment(column.key) else None
    blank_is_none = column.blank_means_none if column.kind == "category" else column.fill == "zero"
    if values.isna().mean() > 0.5 and not (blank_is_none or column.always or column.kind == "date"):
        return replace(column, scope="flexible")
    return column
