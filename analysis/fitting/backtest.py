"""Stand at a past date, learn from what had sold, and value the next quarter. Nothing later is seen."""

from itertools import pairwise, starmap

import numpy as np
import pandas as pd

from analysis.fitting.folds import fit_valuation
from analysis.models.folds import inner_folds, seeded_sample
from analysis.models.roles import TIME
from analysis.models.valuation.effort import HASTY
from analysis.models.valuation.forward import Stand
from analysis.models.valuation.intervals import Intervals
from analysis.models.valuation.resales import Resales, earlier_sales
from analysis.sales.table import MIN_HOMES_TO_MODEL, Sales

QUARTERS = 4
MIN_KNOWN_SHARE = 0.4  # of the dated sales; a model of fewer says little of the study's
MIN_KNOWN_MONTHS = 3
MIN_COMING = 5
MOST_KNOWN, MOST_COMING = 30_000, 4000  # on a large study: the latest sales, and a sample of the next quarter's
CALIBRATION_SHARE, MOST_CALIBRATION_ROWS = 0.2, 800
MIN_CALIBRATION_ROWS = 9  # the fewest errors that make a 90% interval


def past_quarters(sales: Sales) -> list[pd.Interval]:
    """Counted back from the latest sale, the earliest first. Each starts just after the date to stand at."""
    if not sales.has(TIME):
        return []
    frame = sales.frame[[TIME, "draw", "market"]]
    last = frame[TIME].max()

    def serves(quarter: pd.Interval) -> bool:
        known, coming = _either_side(frame, quarter)
        enough = max(MIN_HOMES_TO_MODEL, min(MIN_KNOWN_SHARE * frame[TIME].count(), MOST_KNOWN))
        months = known[TIME].dt.to_period("M").nunique()
        if len(known) < enough or months < MIN_KNOWN_MONTHS or len(coming) < MIN_COMING:
            return False
        return MIN_CALIBRATION_ROWS <= _calibrating(known).sum() < len(known) / 2

    ends = [last - pd.DateOffset(months=3 * back) for back in range(QUARTERS, -1, -1)]
    return list(filter(serves, starmap(pd.Interval, pairwise(ends))))


def stand_at(sales: Sales, quarter: pd.Interval) -> Stand:
    """One hasty fit stands in for the study's several.

    It is kept from some homes, whose errors calibrate its intervals, and from the homes that are about to
    be valued, whose earlier sales then count as they do in `estimate`.
    """
    known, coming = _either_side(sales.frame, quarter)
    calibrating = _calibrating(known)
    withheld = calibrating | (known["identified"] & known["home"].isin(coming["home"]))
    model = fit_valuation(sales, known[~(withheld if withheld.mean() < 0.5 else calibrating)], HASTY)
    estimates = model.estimate_quickly(known[withheld])
    unseen = known[withheld].assign(premium=np.log(known["price"]) - estimates["log_estimate"])
    intervals = Intervals(known[calibrating], estimates[calibrating[withheld]], inner_folds(known[calibrating]))
    earlier = earlier_sales(coming["home"], coming[TIME], unseen)
    ahead = Resales.learn(unseen).adjust(model.estimate_quickly(coming), earlier)
    return Stand(
        quarter.left, len(known), coming[[TIME, "price"]].join(intervals.spreads(coming, ahead)), intervals.reaches
    )


def _either_side(frame: pd.DataFrame, quarter: pd.Interval) -> tuple[pd.DataFrame, pd.DataFrame]:
    known, coming = frame[frame[TIME] <= quarter.left], frame[frame[TIME].between(quarter.left, quarter.right, "right")]
    return known.nlargest(MOST_KNOWN, TIME, keep="all").sort_index(), seeded_sample(
        coming[coming["market"]], MOST_COMING
    )


def _calibrating(known: pd.DataFrame) -> pd.Series:
    return known["draw"] >= 1 - min(CALIBRATION_SHARE, MOST_CALIBRATION_ROWS / len(known))
