"""How well homes are valued, and what a listing's remarks and list price add to that."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from analysis.sales.calendar import Period
from analysis.stats.intervals import Estimate

AMPLE_BACK_TEST = 50  # The median error of fewer sales can be out by a third.
FACTS, WITH_REMARKS, WITH_LIST_PRICE = "facts", "remarks", "list_price"


@dataclass(frozen=True)
class Coverage:
    label: str
    count: int
    covered: Estimate
    half_width: float  # This is the median, as a share of the estimate.


@dataclass(frozen=True)
class RatioStudy:
    label: str
    count: int
    median_ratio: Estimate
    cod: Estimate
    prd: Estimate
    prb: Estimate
    within_ten: Estimate
    trimmed: int = 0  # This many extreme ratios were left out, as the standard allows, and `count` is without them.


@dataclass(frozen=True)
class VerticalEquity:
    """The median ratios of the cheapest and the dearest fifth, ranked by our held-out estimate."""

    cheapest: float
    dearest: float
    gap: Estimate  # The first is above the second by this share.


@dataclass(frozen=True)
class Accuracy:
    """The valuation model on sales that it had not seen: the test rows, or every row if cross-validated."""

    cross_validated: bool
    count: int
    median_error: Estimate
    log_rmse: Estimate
    blend: dict[str, float]
    test_coverage: tuple[Coverage, ...]  # All the test rows come first, and then each third.
    coverage: Coverage
    ratios: tuple[RatioStudy, ...]  # The whole study comes first, and then each area.
    vertical: VerticalEquity
    residuals: pd.DataFrame | None  # It has latitude, longitude and ratio.
    morans_i: float | None
    morans_p: float | None
    # Each tenth by estimate has one, the cheapest first, given 30 sales in each.
    ratios_by_price: tuple[RatioStudy, ...] = ()


@dataclass(frozen=True)
class Ahead:
    """The back-test's sales that came in one month after the date at which it stood."""

    months: int
    count: int
    median_error: Estimate
    covered: Estimate


@dataclass(frozen=True)
class NewestTest:
    """The back-test: stand at each of some past dates, learn from what had sold, and value the next quarter."""

    period: Period  # This spans the sales that were valued.
    train_count: int  # The model learnt from this many sales at the last of the dates.
    median_error: Estimate
    median_ratio: Estimate
    coverage: Coverage
    dates: tuple[date, ...] = ()
    by_months_ahead: tuple[Ahead, ...] = ()

    @property
    def is_ample(self) -> bool:
        return self.coverage.count >= AMPLE_BACK_TEST


@dataclass(frozen=True)
class Theme:
    """What the typical home is worth if its remarks speak of something, over one whose remarks do not."""

    name: str
    count: int
    dollars: Estimate | None  # It is None where the sales are too few.
    clear: bool  # This allows for the number of themes that were tested.


@dataclass(frozen=True)
class Evidence:
    """The back-test's error with one more kind of evidence. Every kind is scored on the same sales."""

    name: str
    count: int
    median_error: Estimate
    log_rmse: Estimate
    covered: Estimate
    gain: Estimate | None  # The RMSE is this share below that of the kind before.
