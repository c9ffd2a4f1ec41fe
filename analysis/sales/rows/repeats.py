"""Rows that say again what another row says."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.sales.columns.records import OTHER
from analysis.sales.reading.dates import DATE_TYPE, ENGLISH, THREE_NUMBERS, YEARS, parse_date
from analysis.sales.reading.text import column_or_blank, is_among, level_key, map_distinct
from analysis.sales.rows.deeds import deed_keys
from analysis.sales.rows.identity import STREET_WORDS
from analysis.sales.rows.keyless import is_flat
from analysis.stats.geometry import distance_km

MIN_LOOK_ALIKES = 10  # Fewer rows may only have mistyped prices.
# Two downloads may measure one building a little differently, so this share of the largest area will do.
MAIN_BUILDING_SHARE = 0.95
TWIN_KM = 0.05
TWIN_AREA_SHARE = 0.02
RECORDED_AGAIN_DAYS, RECORDING_LAG_DAYS = 365, 7
NEARLY_ALL = 0.8
# A row is better identified by a stronger key, and then by a longer one.
WEIGHTS = {"id": 1e6, "url": 1e3, "address": 1}
COORDINATES = ("latitude", "longitude")
TELLING = ("unit", "beds", "year_built", "zip")  # Two rows that differ in one of these are two homes.
BAND_DEGREES = 0.0005  # This is a little over TWIN_KM of latitude.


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
    facts = ["home", "listing", "rental", "price", "living_area", "latitude", "longitude", "file", "row"]
    rows = frame.reindex(columns=facts)
    for key in ("sale_date", "list_date", "seen_date"):
        rows[key] = column_or_blank(frame, key, DATE_TYPE)
    rows["unusable"] = frame[["price", "living_area"]].isna().any(axis=1)
    rows["blanks"] = frame[list(content_keys)].isna().sum(axis=1)
    rows["days"] = frame.get("days_on_market", 0)
    rows["content"] = content_hash(frame, [*content_keys, "listing"])
    rows["deed"], rows["flat"] = deed_keys(frame), _flat_in_building(frame, rows["content"])
    rows["lesser"] = _is_lesser_building(rows)
    rows = rows.sort_values(["unusable", "lesser", "blanks", "days", "content", "file", "row"])
    keyed, listing = rows["home"].notna(), rows["listing"]
    repeat = _keyless_repeats(rows[~keyed], frame, content_keys).reindex(rows.index, fill_value=False)
    repeat |= _earlier_listings(rows[keyed & listing]).reindex(rows.index, fill_value=False)
    repeat |= keyed & ~listing & rows.duplicated(["home", "flat", "listing", "sale_date", "price"])
    # One deed is one sale of a home, under however many dates, buildings or plots. With no key, a home goes by size.
    if len(deeded := rows[rows["deed"].notna()]):
        size = deeded["living_area"].where(deeded["home"].isna())
        repeat[deeded.index] |= deeded.assign(size=size).duplicated(["deed", "home", "flat", "size"])

    sales = rows[~repeat & ~listing]
    last_sale = sales[~sales["rental"]].groupby("home")["sale_date"].max()
    relisted = rows["list_date"] > last_sale.reindex(rows["home"]).set_axis(rows.index)
    repeat |= keyed & listing & is_among(rows["home"], last_sale.index) & ~relisted

    twins = _undated_twins(sales)
    repeat[list(twins)] = True
    undated_homes, dated_homes = (rows.loc[list(labels), "home"].to_numpy() for labels in (twins, twins.values()))
    same_home = pd.Series(dated_homes, index=undated_homes, dtype="str")
    return repeat.reindex(frame.index), same_home[same_home.index.notna() & ~same_home.index.duplicated()].dropna()


def _earlier_listings(listings: pd.DataFrame) -> pd.Series:
    """All but the latest listing of each home, for sale or to let.

    Dates show which that is, then the days on offer, then the files' names. Failing those, prices are mostly cut.
    """
    ranked = listings.assign(download=listings["file"].map(_download_order(listings["file"].unique())))
    order = {"unusable": True, "list_date": False, "seen_date": False, "days": False, "download": False, "price": True}
    return ranked.sort_values(list(order), ascending=list(order.values()), kind="stable").duplicated(["home", "rental"])


def _download_order(files: Sequence[str]) -> dict[str, int]:
    """Each file's rank by the numbers and months in its name, or all equal where those leave the order in doubt."""
    orders = []
    for day_first in (False, True):
        times = {file: _time_in(file, day_first) for file in files}
        if None not in times.values():
            known = sorted(set(filter(None, times.values())) | {()})
            orders.append({file: known.index(time or ()) for file, time in times.items()})
    return orders[0] if orders and orders[0] == orders[-1] else dict.fromkeys(files, 0)


def _time_in(file: str, day_first: bool) -> tuple[int, ...] | None:
    """The year first: `listings_2024_02`, `Feb 2024`, `31.01.2024`, `export (2)`. A month needs its year."""
    stem = file.lower().rpartition(".")[0]
    is_year_first = re.search(r"\d{4}\D\d", stem)
    if not is_year_first and (written := THREE_NUMBERS.search(stem)):
        return day.timetuple()[:3] if (day := parse_date(written[0], day_first)) else None
    numbers = list(map(int, re.findall(r"\d+", stem)))
    years, months = [n for n in numbers if n in YEARS], [ENGLISH[w] for w in re.findall("[a-z]+", stem) if w in ENGLISH]
    return None if months and not years else (*years, *months, *(n for n in numbers if n not in YEARS))


def recorded_again(sales: pd.DataFrame, content_keys: Sequence[str]) -> pd.Series:
    """Among rows that repeat no other: one home at the very same price within a year. The first record stays.

    With no key, it is one home if the rows agree in all else, and some column tells nearly all rows apart.
    """
    if "sale_date" not in sales:
        return pd.Series(False, index=sales.index)
    sales = sales[~sales["listing"] & (sales["living_area"] > 0) & (sales["price"] > 0)]
    home, keyless = sales["home"].where(sales["identified"]), sales[sales["home"].isna()]
    if any(keyless[key].nunique() > NEARLY_ALL * len(keyless) for key in content_keys if key.startswith(OTHER)):
        home = home.fillna(content_hash(keyless, [key for key in content_keys if key != "sale_date"]).astype("str"))
    rows = sales[["price", "sale_date"]].assign(home=home).dropna()
    rows = rows[rows.duplicated(["home", "price"], keep=False)].sort_values("sale_date")
    return rows.groupby(["home", "price"])["sale_date"].diff().dt.days <= RECORDED_AGAIN_DAYS


def from_two_sources(sales: pd.DataFrame, keys: pd.DataFrame) -> pd.Series:
    """Among rows that repeat no other: a sale that a better-known row has too, under a key that cannot be compared.

    The two agree in day, price, size and all else that tells homes apart, and are matched one to one.
    """
    if "sale_date" not in sales:
        return pd.Series(False, index=sales.index)
    rows = sales.filter(["sale_date", "price", "living_area", "latitude", "longitude", *TELLING]).join(keys)
    rows = rows[~sales["listing"]].dropna(subset=["sale_date", "price"])
    # Two sources may differ a little in the size or in the day, but not in both.
    shared = (["sale_date", "price"], ["living_area", "price"])
    if not any(rows.duplicated(on).any() for on in shared):
        return pd.Series(False, index=sales.index)
    rows["known"] = sum(rows[kind].str.len().fillna(0) * weight for kind, weight in WEIGHTS.items())
    pairs = pd.concat([_pairs(rows, on) for on in shared], ignore_index=True)

    def both(key: str) -> tuple[pd.Series, pd.Series]:
        return pairs[key], pairs.get(f"{key}_known", pairs[key]).fillna(pairs[key])

    agree = pairs["known"] < pairs["known_known"]
    agree &= np.subtract(*both("sale_date")).abs().dt.days <= RECORDING_LAG_DAYS
    agree &= (np.divide(*both("living_area")) - 1).abs() <= TWIN_AREA_SHARE
    for key in rows.filter(["id", "url", *TELLING]):
        ours, theirs = (map_distinct(values, level_key) for values in both(key))
        agree &= ours.isna() | (ours == theirs)
    if "latitude" in rows and "longitude" in rows:
        agree &= ~(distance_km(*(pairs[key + side] for side in ("", "_known") for key in COORDINATES)) > TWIN_KM)
    pairs = pairs[agree]
    pairs = pairs.loc[list(map(_one_address, pairs["address"], pairs["address_known"]))]
    return pd.Series(sales.index.isin(list(_one_to_one(pairs["label"], pairs["label_known"]))), index=sales.index)


def _pairs(rows: pd.DataFrame, on: list[str]) -> pd.DataFrame:
    """Each two rows that agree in some columns, and are not both known by a parcel number or both by a link."""
    rows = rows.dropna(subset=on)
    rows = rows[rows.duplicated(on, keep=False)]
    lacks_key = (rows["id"].isna() & rows["url"].isna()) | (rows[["id", "url"]].notna().nunique() > 1).all()
    rows = rows.assign(lacks_key=lacks_key)[rows.groupby(on)["known"].transform("nunique") > 1]
    rows = rows.sort_values(list(rows)).reset_index(names="label")
    return rows[rows["lacks_key"]].merge(rows, on=on, suffixes=("", "_known"))


def _one_address(short: object, full: object) -> bool:
    """Whether one key is the other without its town or its "St". A missing one contradicts none."""
    if not (isinstance(short, str) and isinstance(full, str)):
        return True
    (street, town), (whole_street, whole_town) = (key.rpartition("|")[::2] for key in (short, full))
    lacking = set(whole_street.split()) - set(street.split())
    is_shortened = set(street.split()) <= set(whole_street.split()) and lacking <= set(STREET_WORDS.values())
    return is_shortened and town in ("", whole_town)


def _flat_in_building(frame: pd.DataFrame, content: pd.Series) -> pd.Series:
    """Numbers the flats that one file sells together under their building's key. Every other row has 0."""
    flats = frame[is_flat(frame) & ~frame["listing"] & ~frame["from_portal"] & frame["home"].notna()]
    if flats.empty:
        return pd.Series(0.0, index=frame.index)
    sale = [flats[key] for key in ("file", "home", "sale_date", "price") if key in flats]
    number = flats["living_area"].groupby(sale, dropna=False).rank(method="dense") - 1
    if "deed" in flats:  # A register repeats a flat for each plot, so rows on one plot that differ are two flats.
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
    return _one_to_one(pairs["label"], pairs["label_dated"])


def _one_to_one(copies: pd.Series, originals: pd.Series) -> dict[int, int]:
    """Of some candidate pairs, the best first, those that use no row twice."""
    twins: dict[int, int] = {}
    taken = set()
    for twin, original in zip(copies, originals, strict=True):
        if twin not in twins and original not in taken:
            twins[twin] = original
            taken.add(original)
    return twins
