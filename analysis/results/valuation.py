"""How well homes are valued, and what the additive model says of the market."""

from dataclasses import dataclass

import pandas as pd

from analysis.results.description import Period
from analysis.stats.intervals import Estimate


@dataclass(frozen=True)
class Coverage:
    label: str
    count: int
    covered: Estimate
    half_width: float  # the median, as a share of the estimate


@dataclass(frozen=True)
class RatioStudy:
    label: str
    count: int
    median_ratio: Estimate
    cod: Estimate
    prd: Estimate
    prb: Estimate
    within_ten: Estimate


@dataclass(frozen=True)
class Accuracy:
    """The valuation model on sales that it had not seen: the test rows, or every row if cross-validated."""

    cross_validated: bool
    count: int
    median_error: Estimate
    log_rmse: Estimate
    blend: dict[str, float]
    test_coverage: tuple[Coverage, ...]  # all the test rows, then by third
    coverage: Coverage
    ratios: tuple[RatioStudy, ...]  # overall, then by area
    residuals: pd.DataFrame | None  # latitude, longitude, ratio
    morans_i: float | None
    morans_p: float | None


@dataclass(frozen=True)
class NewestTest:
    period: Period
    train_count: int
    median_error: Estimate
    median_ratio: Estimate
    coverage: Coverage


@dataclass(frozen=True)
class Change:
    months: int
    period: Period
    per_month: Estimate
    total: Estimate
    sales_per_month: float


@dataclass(frozen=True)
class Trend:
    months: pd.DataFrame  # by month: value, low, high, median, count
    count: int
    changes: tuple[Change, ...]  # the whole period first, the shortest last


@dataclass(frozen=True)
class Curve:
    key: str
    label: str
    unit: str
    points: pd.DataFrame  # x, value, low, high: dollars against a home at the median


@dataclass(frozen=True)
class Location:
    points: pd.DataFrame  # latitude, longitude, value
    low: float  # the tenth and ninetieth percentiles, in dollars against the median place
    high: float


@dataclass(frozen=True)
class Market:
    base_price: float
    curves: tuple[Curve, ...]
    location: Location | None
    trend: Trend | None
    assessor: tuple[RatioStudy, ...]  # overall, then by area
