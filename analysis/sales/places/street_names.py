"""The street of each home, which stands in for coordinates where a table has none. No output shows it."""

import pandas as pd

from analysis.sales.columns.predictors import STREET
from analysis.sales.columns.records import Records
from analysis.sales.reading.text import column_or_blank, map_distinct
from analysis.sales.rows.identity import TOWN_ONWARDS, spelt_alike

UNIT = r",?\s*(#|\b(unit|apt|flat|suite)\b).*"
LOCATED_SHARE = 0.5


def buildings(addresses: pd.Series) -> pd.Series:
    return addresses.str.lower().str.replace(f"{UNIT}|{TOWN_ONWARDS}", "", regex=True)


def street_names(whole: pd.Series) -> pd.Series:
    """From what `buildings` gives.

    A number at the end is the house's only where none comes first, since "12 Route 9" is on Route 9.
    """
    streets = whole.str.replace(r"^\d[\d/-]*[a-z]?,? ", "", regex=True)
    streets = streets.mask(streets == whole, whole.str.replace(r" \d[\w/-]*$", "", regex=True))
    return map_distinct(streets, lambda street: spelt_alike(street) or None)


def needs_streets(frame: pd.DataFrame) -> bool:
    return "address" in frame and column_or_blank(frame, "latitude").notna().mean() < LOCATED_SHARE


def add_streets(records: Records) -> None:
    """Add each home's street to the records, as a column."""
    if "address" in records.frame:
        records.frame[STREET] = street_names(buildings(records.frame["address"]))
        records.headers[STREET] = (f"{records.header('address')} (its street)",)
