"""Dates as numbers, and the period that "typical" speaks of."""

import numpy as np
import pandas as pd

DAYS_PER_YEAR, DAYS_PER_MONTH = 365.25, 30.44


def years(dates: pd.Series) -> np.ndarray:
    """1 July 2020 is about 2020.5. A blank is NaN."""
    return ((dates - pd.Timestamp("2000-01-01")).dt.days / DAYS_PER_YEAR).to_numpy(float, na_value=np.nan) + 2000


def recent_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Of some rows of `Sales.frame`, those that the calendar counts as recent."""
    return frame[frame["recent"]]
