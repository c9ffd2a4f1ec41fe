"""Which rows are homes."""

import numpy as np
import pandas as pd

from analysis.sales.columns.records import Records
from analysis.sales.columns.vocabulary import header_is, is_no_home, values_are
from analysis.sales.reading.text import column_or_blank, level_key, map_distinct
from analysis.sales.rows.expected import Expected
from analysis.sales.rows.marks import MANY, other_uses
from analysis.settings import Settings

BLOCK_UNITS = 5
HOME_PRICE_FACTOR = 1.6
MOST_TOWNHOUSE_LOT = 12  # A lot of more times the living area is the whole complex's, and the home's own is unknown.
# With less area than this for each unit, the row is one flat and the count is its building's.
SMALLEST_UNIT = {"sqft": 400, "sqm": 37}


def apply_type_rules(records: Records, settings: Settings) -> pd.Series:
    """Mark what the table calls no home, and in place give shared lots and kept land their zero areas."""
    frame, types = records.frame, column_or_blank(records.frame, "property_type")
    wanted = [level_key(name) for name in settings.keep_types]
    kept = map_distinct(types, lambda kind: any(name in level_key(kind) for name in wanted), float).eq(1)
    kept |= "not_homes" in settings.keep_rows
    not_a_home = is_no_home(types) | _by_other_columns(records, types)
    frame["bare_land"] = kept & not_a_home & values_are("land", types)
    frame["living_area"] = frame["living_area"].mask(frame["bare_land"], 0.0)
    if "lot_area" in frame:
        frame["lot_area"] = frame["lot_area"].mask(values_are("shared_lot", types), 0.0)
        is_of_complex = values_are("townhouse", types) & (frame["lot_area"] > MOST_TOWNHOUSE_LOT * frame["living_area"])
        frame["lot_area"] = frame["lot_area"].mask(is_of_complex)
    return not_a_home & ~kept


def homes_after_all(records: Records, suspect: pd.Series, expected: Expected) -> pd.Series:
    """Rows of a type that sounds like a block, land or parking, but whose size and price are mostly a home's.

    An "apartment building" may be the building that a flat is in, and "house and land" is a house.
    """
    frame, types = records.frame, column_or_blank(records.frame, "property_type")
    area, smallest = frame["living_area"], SMALLEST_UNIT[records.area_unit or "sqft"]
    at_a_homes_price = expected.gap.reindex(frame.index).abs() < np.log(HOME_PRICE_FACTOR)
    is_block = values_are("block", types)
    checkable = suspect & (is_block | values_are("land_or_parking", types)) & ~values_are("premises", types)
    fits = at_a_homes_price & (area > smallest / 2) & (~is_block | (area < BLOCK_UNITS * smallest))
    names_a_home = is_block | types.str.contains("(?i)apartment|flat|house|home|condo|loft|studio", na=False)
    by_type = fits[checkable].groupby(types[checkable])
    # A lot's row often describes the house that was built later, so a few such rows prove nothing.
    is_misnamed = (by_type.transform("mean") > 0.5) & (names_a_home[checkable] | (by_type.transform("sum") >= MANY))
    return is_misnamed.reindex(frame.index, fill_value=False) & ~_by_other_columns(records, types)


def _by_other_columns(records: Records, types: pd.Series) -> pd.Series:
    """Rows that a second type calls no home, or whose counts of units show a block of flats or only shops."""

    def count(kind: str) -> pd.Series:
        keys = [key for key in records.numbers if header_is(kind, records.header(key))]
        return records.numbers[keys].max(axis=1).astype(float)

    dwellings = count("dwelling_count")
    covers_all = records.frame["living_area"] >= dwellings * SMALLEST_UNIT[records.area_unit or "sqft"]
    is_block = (dwellings >= BLOCK_UNITS) & covers_all & ~values_are("one_flat", types)
    only_shops = (dwellings == 0) & (count("shop_count") > 0)
    return records.frame["not_residential"] | other_uses(records) | is_block | only_shops


def has_area(frame: pd.DataFrame) -> pd.Series:
    return (frame["living_area"] > 0) | frame.get("bare_land", False)
