"""The dates and rows of the back-test, which learns from what had sold by a past date and values the next quarter.

No later price reaches a fit. The rows and predictors are those that the whole study kept, though, and a rule such as
the one for quick resales did look at later sales to choose them.
"""

from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np
import pandas as pd

from analysis.models.folds import seeded_sample
from analysis.models.roles import TIME
from analysis.sales.table import MIN_HOMES_TO_MODEL, Sales

QUARTERS = 4
MIN_KNOWN_SHARE = 0.4  # A model of a smaller share of the dated sales says little about the study's own.
MIN_KNOWN_MONTHS = 3
MIN_COMING = 5
MOST_KNOWN, MOST_COMING = 30_000, 4000  # A large study uses its latest sales, and a sample of the next quarter's.
CALIBRATION_SHARE, MOST_CALIBRATION_ROWS = 0.2, 800
MIN_CALIBRATION_ROWS = 9  # Fewer errors make no 90% interval.


@dataclass(frozen=True)
class Forecast:
    """The back-test at one date."""

    date: pd.Timestamp
    known: int
    coming: pd.DataFrame  # The next quarter's sales have sale_date, price, log_estimate, home_error and market_error.
    scores: np.ndarray  # These conformal scores were known at that date.


def past_quarters(sales: Sales) -> list[pd.Interval]:
    """Counted back from the latest sale, the earliest first. Each starts just after the date to stand at."""
    if not sales.has(TIME):
        return []
    frame = sales.frame[[TIME, "draw", "market"]]
    last = frame[TIME].max()

    def serves(quarter: pd.Interval) -> bool:
        known, coming = known_and_coming(frame, quarter)
        enough = max(MIN_HOMES_TO_MODEL, min(MIN_KNOWN_SHARE * frame[TIME].count(), MOST_KNOWN))
        months = known[TIME].dt.to_period("M").nunique()
        if len(known) < enough or months < MIN_KNOWN_MONTHS or len(coming) < MIN_COMING:
            return False
        return MIN_CALIBRATION_ROWS <= is_calibrating(known).sum() < len(known) / 2

    ends = [last - pd.DateOffset(months=3 * back) for back in range(QUARTERS, -1, -1)]
    return list(filter(serves, starmap(pd.Interval, pairwise(ends))))


def known_and_coming(frame: pd.DataFrame, quarter: pd.Interval) -> tuple[pd.DataFrame, pd.DataFrame]:
    known = frame[frame[TIME] <= quarter.left].nlargest(MOST_KNOWN, TIME, keep="all").sort_index()
    coming = frame[frame[TIME].between(quarter.left, quarter.right, "right") & frame["market"]]
    return known, seeded_sample(coming, MOST_COMING)


def is_calibrating(known: pd.DataFrame) -> pd.Series:
    return known["draw"] >= 1 - min(CALIBRATION_SHARE, MOST_CALIBRATION_ROWS / len(known))
