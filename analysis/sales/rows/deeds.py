"""One deed is one sale, and a price that bought several homes is the price of none."""

import re

import numpy as np
import pandas as pd

from analysis.sales.reading.text import map_distinct, whole_number
from analysis.sales.rows.expected import Expected
from analysis.stats.geometry import distance_km

NEIGHBOURS_KM = 0.3
# How far above its expected price each home must be, in robust standard deviations. Unrelated homes often share
# a day and a round price, so scattered ones need more than neighbours do.
NEIGHBOURS_SPREADS, SCATTERED_SPREADS = 2.0, 4.0
LIKE_UNITS_SPREADS, LIKE_AREA = 3.0, 1.05  # A builder sells like units at one price, and new homes are expensive.


def deed_keys(frame: pd.DataFrame) -> pd.Series:
    """The price is part of the key: numbers restart each year, and a deed may give each home its own price."""
    if "deed" not in frame:
        return pd.Series(None, index=frame.index, dtype="str")
    digits = map_distinct(frame["deed"], lambda cell: re.sub(r"\D", "", whole_number(cell)).lstrip("0") or None)
    keys = (digits + "|" + frame["price"].astype("str")).mask(frame["listing"] | frame["price"].isna())
    # A clerk may leave out the letter before a number, but two different letters are two series of deeds.
    letters = map_distinct(frame["deed"], lambda cell: "".join(filter(str.isalpha, cell.lower())) or None)
    return keys.mask(letters.groupby(keys).transform("nunique") > 1, keys + "|" + letters.fillna(""))


def add_up_plots(frame: pd.DataFrame) -> None:
    """Where a register gives a deed's plots a row each, give every row their whole area, in place."""
    if "deed" in frame and "lot_area" in frame:
        plots = frame.filter(["file", "id", "sale_date", "lot_area"]).assign(deed=deed_keys(frame))
        plots = plots.dropna(subset="deed")
        once = plots["lot_area"].mask(plots.duplicated())
        whole = once.groupby([plots[key] for key in ("deed", "file", "sale_date") if key in plots]).transform("sum")
        frame["lot_area"] = whole[whole > 0].reindex(frame.index).fillna(frame["lot_area"])


def share_a_deed(buildings: pd.DataFrame) -> pd.Series:
    """Among rows that repeat no other and have a building on them."""
    keys = deed_keys(buildings)
    return keys.notna() & keys.duplicated(keep=False)


def share_a_price(sales: pd.DataFrame, expected: Expected) -> pd.Series:
    """Homes that share a day and a price which fits their sum better than any one of them."""
    found = pd.Series(False, index=sales.index)
    if "sale_date" not in sales:
        return found
    rows = sales.assign(expected=expected.price)[sales["sale_date"].notna()]
    rows = rows[rows.duplicated(["sale_date", "price"], keep=False)]
    if rows.empty:
        return found
    has_days = (sales["sale_date"].dt.day > 1).any()
    # An unrelated sale at the same price must not hide a deed, so each area is also tried by itself.
    for area in ([], *([key] for key in ("zip", "neighborhood") if key in rows)):
        keys = ["sale_date", "price", *area]
        groups = rows.groupby(keys, dropna=False)
        over_one = np.log(rows["price"] / groups["expected"].transform("max"))
        off_the_sum = np.log(rows["price"] / groups["expected"].transform("sum")).abs()
        near = _are_neighbours(rows, groups, bool(area)) & has_days
        alike = groups["living_area"].transform("max") <= LIKE_AREA * groups["living_area"].transform("min")
        spreads = np.select([~near, alike], [SCATTERED_SPREADS, LIKE_UNITS_SPREADS], NEIGHBOURS_SPREADS)
        found[rows.index[(off_the_sum < over_one) & (over_one > spreads * expected.spread)]] = True
    return found


def _are_neighbours(rows: pd.DataFrame, groups: "pd.api.typing.DataFrameGroupBy", in_one_area: bool) -> pd.Series:
    if "latitude" not in rows or "longitude" not in rows:
        return pd.Series(in_one_area or not {"zip", "neighborhood"} & set(rows), index=rows.index)
    corners = (groups[key].transform(end) for end in ("min", "max") for key in ("latitude", "longitude"))
    return pd.Series(distance_km(*corners) <= NEIGHBOURS_KM, index=rows.index)
