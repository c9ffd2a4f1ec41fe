"""Values that cannot be right, such as a list price that was overwritten. They become missing, and their rows stay."""

import pandas as pd

from analysis.roles import ALL_ROLES
from analysis.sales.columns.private import is_feature
from analysis.sales.columns.records import Records
from analysis.sales.columns.vocabulary import values_are
from analysis.sales.columns.words import words_in
from analysis.sales.reading.dates import DATE_TYPE
from analysis.sales.reading.text import column_or_blank
from analysis.stats.geometry import centre, distance_km, far_from_the_rest

FROM_THE_MARKET_KM, FROM_ITS_ZIP_KM, MIN_POINTS = 600, 100, 5
PLAUSIBLE_AGE = (-10, 700)  # An age in years can be negative, since a home may be sold before it is built.
MOST_STRAY = 0.01  # If a larger share of the sales follows a gap, they are a later download.
STRAY_DAYS = 120  # Late recordings trail a download by up to three months.
STRAY_FACTOR = 3
MIN_DATES_TO_JUDGE = 10
STRAY_DAYS_AMONG_FEW = 20 * 365
LIKE_SIZE = 0.85  # Homes that have no land of their own are mostly flats, and smaller than this share of the others.
# In the sample files, at most about two homes in five sell at exactly their list price in any half-year.
OVERWRITTEN_SHARE = 0.65
MIN_SALES = 20


def set_aside_impossible(frame: pd.DataFrame) -> pd.DataFrame:
    """Blank the values that no home can have, in place, and return where they were."""
    ranges = {key: role.possible for key, role in ALL_ROLES.items() if role.possible and key in frame}
    wrong = {key: frame[key].notna() & ~frame[key].between(*possible) for key, possible in ranges.items()}
    for key, rows in _zeros_for_unknown(frame).items():
        wrong[key] |= rows
    if {"latitude", "longitude"} <= wrong.keys():
        nowhere = (frame["latitude"] == 0) & (frame["longitude"] == 0)
        half = frame["latitude"].isna() != frame["longitude"].isna()
        wrong["latitude"] = wrong["longitude"] = wrong["latitude"] | wrong["longitude"] | nowhere | half
    if "sale_date" in frame:
        wrong["sale_date"] = (frame["sale_date"].dt.year <= 1900) | (frame["sale_date"].dt.year > 2100)
    for key, mask in wrong.items():
        frame[key] = frame[key].mask(mask)
    return pd.DataFrame(wrong, index=frame.index)


def _zeros_for_unknown(frame: pd.DataFrame) -> dict[str, pd.Series]:
    """Many tables write 0 where they do not know. A studio has no bedroom, but it has a bathroom."""
    types = column_or_blank(frame, "property_type")
    is_a_house = values_are("house", types) & ~values_are("shared_lot", types) & ~values_are("townhouse", types)
    lacks_baths = ~(frame["baths"] > 0) if "baths" in frame else is_a_house
    where = {"baths": True, "beds": lacks_baths, "lot_area": is_a_house}
    return {key: (frame[key] == 0) & rows for key, rows in where.items() if key in frame}


def _unrecorded_lots(frame: pd.DataFrame) -> pd.Series:
    """Lots of 0 in a type that does not say what it is, where those homes are as large as the ones with real land."""
    types, lots, area = column_or_blank(frame, "property_type"), frame["lot_area"], frame["living_area"]
    may_lack_land = values_are("shared_lot", types) | values_are("townhouse", types) | values_are("one_flat", types)

    def usual(values: pd.Series, rows: pd.Series) -> pd.Series:
        return values.where(rows).groupby(types.fillna("")).transform("median")

    size = usual(area, lots > 0)
    return (lots == 0) & ~may_lack_land & (usual(area, lots == 0) > LIKE_SIZE * size) & (usual(lots, lots > 0) > size)


def set_aside_unlikely(records: Records) -> pd.DataFrame:
    """Blank the sales' values that the rest of the table shows to be wrong, in place, and return where they were."""
    frame = records.frame
    wrong = set_aside_impossible(frame)
    if "sale_date" in frame:
        wrong["sale_date"] |= _stray_dates(frame["sale_date"])
    if "lot_area" in frame:
        wrong["lot_area"] |= _unrecorded_lots(frame)
    if "latitude" in frame and "longitude" in frame and frame["latitude"].count():
        stray = _stray_points(frame)
        wrong["latitude"] |= stray
        wrong["longitude"] |= stray
    for key in records.numbers:
        if "age" in words_in(records.header(key)) and is_feature(records.header(key)):
            wrong[key] = records.numbers[key].notna() & ~records.numbers[key].between(*PLAUSIBLE_AGE)
            records.numbers[key] = records.numbers[key].mask(wrong[key])
    for key in wrong:
        frame[key] = frame[key].mask(wrong[key])
    return wrong


def _stray_points(frame: pd.DataFrame) -> pd.Series:
    """Points that a geocoder put in the wrong town: far from the rest of their ZIP code, or alone in another land."""
    latitude, longitude = frame["latitude"], frame["longitude"]
    cells = latitude // 1 * 1000 + longitude // 1  # A cell of one degree is about 100 km across.
    is_alone = latitude.groupby(cells).transform("nunique") < MIN_POINTS
    stray = distance_km(latitude, longitude, *centre(latitude, longitude)) > FROM_THE_MARKET_KM
    if "zip" in frame:
        by_zip = frame[["latitude", "longitude"]].groupby(frame["zip"])
        middle = by_zip.transform("median").where(by_zip.transform("count") >= MIN_POINTS)
        stray |= distance_km(latitude, longitude, middle["latitude"], middle["longitude"]) > FROM_ITS_ZIP_KM
    return is_alone & stray & far_from_the_rest(latitude, longitude)


def _stray_dates(sold: pd.Series) -> pd.Series:
    """The dates that stand alone, months past all the others.

    One mistyped year would otherwise move "the latest twelve months" past every real sale.
    """
    dates = sold.dropna().sort_values()
    last = dates.iloc[-max(1, int(MOST_STRAY * len(dates))) - 1 :]
    gaps = dates.drop_duplicates().diff().dt.days
    # In a thin market long gaps are usual, so a stray's must be far longer than most.
    too_long = max(STRAY_DAYS, STRAY_FACTOR * gaps.iloc[:-1].quantile(0.9, interpolation="lower"))
    after_gap = last[last.diff().dt.days > (too_long if len(gaps) >= MIN_DATES_TO_JUDGE else STRAY_DAYS_AMONG_FEW)]
    # Many two-digit years may have been put in the wrong century, and no later download comes decades on.
    later_half = dates.iloc[len(dates) // 2 :]
    centuries_off = later_half[later_half.diff().dt.days > STRAY_DAYS_AMONG_FEW]
    return (sold >= after_gap.min()) | (sold >= centuries_off.min())


def set_aside_overwritten(records: Records) -> list[str]:
    """In place, blank the sales' list prices in each file or half-year where most equal the price. Returns a note.

    The others there go too, since the sales that escaped are no fair sample.
    """
    frame = records.frame
    if "list_price" not in frame:
        return []
    sold = frame[["file", "price", "list_price"]][~frame["listing"] & ~frame["rental"]].dropna()
    dates, is_equal = column_or_blank(frame, "sale_date", DATE_TYPE)[sold.index], sold["price"] == sold["list_price"]
    is_overwritten = pd.Series(False, sold.index)
    for keys in ([sold["file"]], [sold["file"], dates.dt.year, dates.dt.month > 6]):
        groups = is_equal.groupby(keys, dropna=False)
        # A small group may pass the limit by chance, so it must do so by a standard error.
        count = groups.transform("size")
        is_overwritten |= (count >= MIN_SALES) & (groups.transform("mean") > OVERWRITTEN_SHARE + 0.5 / count**0.5)
    if not is_overwritten.any():
        return []
    frame.loc[sold.index[is_overwritten], "list_price"] = float("nan")
    return [
        f'"{records.header("list_price")}" equals the price in {is_equal[is_overwritten].mean():.0%} of '
        f"{is_overwritten.sum():,} sales, so it was probably overwritten when they sold. "
        "Those list prices are not used."
    ]
