"""Whether a row's identity is one real home, and an identity for the rows that have no key."""

import pandas as pd

from analysis.sales.columns.records import OTHER
from analysis.sales.columns.vocabulary import values_are
from analysis.sales.columns.words import ideas_in, meaning
from analysis.sales.reading.text import column_or_blank
from analysis.sales.rows import identity

MOST_SIZES = 2  # A home may be measured again or extended once, but more sizes at one spot make a building.
MOST_SALES = 4  # One home seldom sells more often in one table.
# If fewer keys are shared by several sizes, they may be homes that were measured again.
MIN_BUILDINGS, BUILDINGS_SHARE = 3, 0.25
SOONEST_RESALE_DAYS = 45  # This is well over a month, so that dates with no day compare safely.
ANOTHER_FLAT = 1.2  # Two measurements of one home seldom differ by this factor.
UNIT_IN_ADDRESS = r"(?i)#|\b(?:unit|apt|flat|suite|ste|ph|spc)\b|\d\S*\s*[,/]\s*\d|\s\S*\d\S*$"


def is_flat(frame: pd.DataFrame) -> pd.Series:
    return values_are("condo", column_or_blank(frame, "property_type"))


def lacks_unit(frame: pd.DataFrame) -> pd.Series:
    """Flats whose address names only their building."""
    flat = is_flat(frame) & column_or_blank(frame, "unit").isna()
    street = column_or_blank(frame, "address")[flat].str.replace(identity.TOWN_ONWARDS, "", regex=True)
    return flat & ~street.str.contains(UNIT_IN_ADDRESS, na=False).reindex(frame.index, fill_value=False)


def settle_homes(rows: pd.DataFrame) -> pd.DataFrame:
    """`home` and `identified` for rows that repeat no other. `home` stays blank where only a description is left."""
    home, area = rows["home"], rows["living_area"].round()
    by_address = home.str.startswith("address", na=False)
    is_building = (area.groupby(home).transform("nunique") > MOST_SIZES) | home.str.contains(identity.BY_SIZE, na=False)
    identified = home.notna() & ~is_building & ~(by_address & lacks_unit(rows)) & ~_keyed_by_building(rows)
    identified &= ~(by_address & _share_an_address(rows[by_address]).reindex(rows.index, fill_value=False))
    if "latitude" in rows and "longitude" in rows and home.hasnans:
        placed = rows[home.isna() & rows["latitude"].notna() & (area > 0) & ~is_flat(rows)]
        found = _by_place_and_size(placed)
        home = home.fillna(found["home"])
        identified |= found["identified"].reindex(rows.index, fill_value=False)
    return pd.DataFrame({"home": home, "identified": identified})


def _keyed_by_building(rows: pd.DataFrame) -> pd.Series:
    """Flats, in a table where those that share a parcel number often differ in size: the parcel is the building's."""
    flats = is_flat(rows) & rows["home"].str.startswith("id ", na=False)
    sizes = rows["living_area"][flats].groupby(rows["home"]).agg(["min", "max", "count"]).query("count > 1")
    differ = sizes["max"] > identity.SAME_AREA * sizes["min"]
    return flats & (differ.sum() >= max(MIN_BUILDINGS, BUILDINGS_SHARE * len(sizes)))


def _share_an_address(rows: pd.DataFrame) -> pd.Series:
    """Rows whose address is a building's, though no type says so: its sales are on different floors, or most
    addresses that recur in the table do so with homes of quite different sizes."""
    again = rows[rows["home"].duplicated(keep=False)]
    sizes = again["living_area"].where(again["living_area"] > 0).groupby(again["home"]).agg(["min", "max"]).dropna()
    differ = sizes["max"] > ANOTHER_FLAT * sizes["min"]
    found = pd.Series(differ.sum() >= max(MIN_BUILDINGS, len(sizes) / 2), again.index)
    for key in _floor_keys(rows):
        found |= again[key].groupby(again["home"]).transform("nunique") > 1
    return found


def _floor_keys(rows: pd.DataFrame) -> list[str]:
    """The columns that say which floor a flat is on."""
    return [key for key in rows if meaning(ideas_in(key.removeprefix(OTHER))) - {"id"} == {"floor"}]


def _by_place_and_size(rows: pd.DataFrame) -> pd.DataFrame:
    point = identity.description(rows, ("latitude", "longitude"))
    home = identity.description(rows, ("latitude", "longitude", "living_area"))
    sales = home.groupby(home).transform("size")
    shared_point = home.groupby(point).transform("nunique") > MOST_SIZES
    several = (sales > MOST_SALES) | (shared_point & (sales > 1))
    for key in (*rows.filter(["year_built", "unit"]), *_floor_keys(rows)):
        several |= rows[key].groupby(home).transform("nunique") > 1
    if "sale_date" in rows:
        gaps = rows["sale_date"].sort_values().groupby(home).diff().dt.days
        several |= (gaps < SOONEST_RESALE_DAYS).groupby(home).transform("any")
    # With no dates, nothing shows that two rows are one home sold twice. They still share a part.
    undated = (sales > 1) & (rows["sale_date"].isna() if "sale_date" in rows else True)
    doubtful = several | shared_point | undated.groupby(home).transform("any")
    return pd.DataFrame({"home": home.mask(several), "identified": ~doubtful})
