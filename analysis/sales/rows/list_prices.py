"""List prices that a source replaced with the sold price once the home had sold."""

import pandas as pd

from analysis.sales.columns.records import Records
from analysis.sales.reading.dates import DATE_TYPE
from analysis.sales.reading.text import column_or_blank

# In the sample files, at most about two homes in five sell at exactly their list price in any half-year.
OVERWRITTEN_SHARE = 0.65
MIN_SALES = 20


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
