"""Rows that say again what another row says."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.sales.reading.text import is_among, level_key, map_distinct
from analysis.sales.rows.deeds import deed_keys
from analysis.sales.rows.keyless import is_flat
from analysis.stats.geometry import distance_km

MIN_LOOK_ALIKES = 10  # fewer may be mistyped prices
MAIN_BUILDING_SHARE = 0.95  # of the largest area; two downloads may measure one building a little differently
TWIN_KM = 0.05
TWIN_AREA_SHARE = 0.02
BAND_DEGREES = 0.0005  # a little over TWIN_KM of latitude


def content_hash(frame: pd.DataFrame, keys: Sequence[str]) -> pd.Series:
    def comparable(values: pd.Series) -> pd.Series:
        few_levels = values.dtype == "str" and values.nunique() <= 5000
        return map_distinct(values, level_key) if few_levels else values

    columns = {key: comparable(frame[key]) for key in sorted(keys)}
    return pd.util.hash_pandas_object(pd.DataFrame(columns), index=False)


def find_repeats(frame: pd.DataFrame, content_keys: Sequence[str]) -> tuple[pd.Series, pd.Series]:
    """Mark each repeat, and map the home of each undated twin to the home of the sale that it repeats.

    The fullest row is kept. Ties go by content, so the order of rows and files plays no part.
    """
    rows = frame.reindex(columns=["home", "listing", "price", "living_area", "latitude", "longitude", "file", "row"])
    for key in ("sale_date", "list_date"):
        rows[key] = frame[key] if key in frame else pd.Series(pd.NaT, index=frame.index, dtype="datetime64[s]")
    rows["unusable"] = frame[["price", "living_area"]].isna().any(axis=1)
    rows["blanks"] = frame[list(content_keys)].isna().sum(axis=1)
    rows["staleness"] = -frame.get("days_on_market", 0)  # a listing seen later has been on offer longer
    rows["content"] = content_hash(frame, [*content_keys, "listing"])
    rows["deed"], rows["flat"] = deed_keys(frame), _flat_in_building(frame, rows["content"])
    rows["lesser"] = _is_lesser_building(rows)
    rows = rows.sort_values(["unusable", "lesser", "blanks", "staleness", "content", "file", "row"])
    keyed, listing = rows["home"].notna(), rows["listing"]
    repeat = _keyless_repeats(rows[~keyed], frame, content_keys).reindex(rows.index, fill_value=False)
    repeat |= keyed & listing & rows.duplicated(["home", "listing"])
    repeat |= keyed & ~listing & rows.duplicated(["home", "flat", "listing", "sale_date", "price"])
    # One deed is one sale of a home, under however many dates, buildings or plots. With no key, a home goes by size.
    if len(deeded := rows[rows["deed"].notna()]):
        size = deeded["living_area"].where(deeded["home"].isna())
        repeat[deeded.index] |= deeded.assign(size=size).duplicated(["deed", "home", "flat", "size"])

    sales = rows[~repeat & ~listing]
    last_sale = sales.groupby("home")["sale_date"].max()
    relisted = rows["list_date"] > last_sale.reindex(rows["home"]).set_axis(rows.index)
    repeat |= keyed & listing & is_among(rows["home"], last_sale.index) & ~relisted

    twins = _undated_twins(sales)
    repeat[list(twins)] = True
    same_home = pd.Series(
        rows.loc[list(twins.values()), "home"].to_numpy(), index=rows.loc[list(twins), "home"].to_numpy(), dtype="str"
    )
    return repeat.reindex(frame.index), same_home[same_home.index.notna() & ~same_home.index.duplicated()].dropna()


def _flat_in_building(frame: pd.DataFrame, content: pd.Series) -> pd.Series:
    """Numbers the flats that one file sells together under their building's key. Every other row has 0."""
    flats = frame[is_flat(frame) & ~frame["listing"] & ~frame["from_portal"] & frame["home"].notna()]
    if flats.empty:
        return pd.Series(0.0, index=frame.index)
    sale = [flats[key] for key in ("file", "home", "sale_date", "price") if key in flats]
    number = flats["living_area"].groupby(sale, dropna=False).rank(method="dense") - 1
    if "deed" in flats:  # a register repeats a flat for each plot, so rows on one plot that differ are two flats
        on_plot = [*sale, flats["living_area"], *(flats[key] for key in flats.filter(["lot_area"]))]
        number += len(flats) * (content[flats.index].groupby(on_plot, dropna=False).rank(method="dense") - 1)
    return number.reindex(frame.index).fillna(0)


def _is_lesser_building(rows: pd.DataFrame) -> pd.Series:
    sale = [rows["home"], rows["price"], rows["deed"], rows["sale_date"].where(rows["deed"].isna())]
    return rows["living_area"] < MAIN_BUILDING_SHARE * rows["living_area"].groupby(sale, dropna=False).transform("max")


def _keyless_repeats(rows: pd.DataFrame, frame: pd.DataFrame, content_keys: Sequence[str]) -> pd.Series:
    """Equal rows repeat each other, except within one file of homes so alike that equal rows arise by chance.

    The sign of such a market is rows that differ in nothing but price, at least half as many as are equal.
    """
    equal = rows.duplicated("content")
    if not equal.any():
        return equal
    unpriced = content_hash(frame.loc[rows.index[~equal]], [key for key in content_keys if key != "price"])
    look_alikes = unpriced.duplicated().sum()
    if look_alikes >= max(MIN_LOOK_ALIKES, rows.duplicated(["content", "file"]).sum() / 2):
        return rows.assign(copy=rows.groupby(["content", "file"]).cumcount()).duplicated(["content", "copy"])
    return equal


def _undated_twins(sales: pd.DataFrame) -> dict[int, int]:
    """Undated row to the dated row that it repeats, one to one and nearest first."""
    sales = sales[sales["price"].notna()].reset_index(names="label")
    sales["band"] = np.floor(sales["latitude"] / BAND_DEGREES)
    dated, undated = sales[sales["sale_date"].notna()], sales[sales["sale_date"].isna()]
    if dated.empty or undated.empty:
        return {}
    suffixes = ("", "_dated")
    located = undated.dropna(subset="band")
    shifted = pd.concat([located.assign(band=located["band"] + step) for step in (-1, 0, 1)])
    near = shifted.merge(dated, on=["price", "band"], suffixes=suffixes)
    near["km"] = distance_km(near["latitude"], near["longitude"], near["latitude_dated"], near["longitude_dated"])
    gap = (near["living_area"] - near["living_area_dated"]).abs() / near["living_area_dated"]
    near = near[(near["km"] <= TWIN_KM) & (gap <= TWIN_AREA_SHARE)]
    same = undated.dropna(subset="home").merge(dated, on=["price", "home"], suffixes=suffixes).assign(km=-1.0)
    pairs = pd.concat([same, near]).sort_values(["km", "content", "content_dated"])
    twins: dict[int, int] = {}
    taken = set()
    for twin, original in zip(pairs["label"], pairs["label_dated"], strict=True):
        if twin not in twins and original not in taken:
            twins[twin] = original
            taken.add(original)
    return twins
