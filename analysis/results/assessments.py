"""How level and how even the assessor's values are."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from analysis.results.valuation import RatioStudy, VerticalEquity
from analysis.sales.calendar import Period
from analysis.stats.intervals import Estimate


@dataclass(frozen=True)
class Stratum:
    """The sales of one property type or area, or all of them."""

    study: RatioStudy
    housing: str  # This is a key of `COD_RANGES`.
    against_the_rest: float = 0.0  # Its median ratio is above that of all the other sales by this share.
    differs: bool = False  # That share is clearly not zero, allowing for the number of strata.


@dataclass(frozen=True)
class ValueGroup:
    """A fifth or a tenth of the sales, ranked by our held-out estimate."""

    rank: int  # The cheapest group is 1.
    count: int
    median_value: float  # This is the median of our estimates.
    median_ratio: Estimate


@dataclass(frozen=True)
class Assessments:
    period: Period | None
    years: int  # The sales are those of this many latest years; 0 means that they were not chosen by date.
    priced_at: date | None  # Every price was brought to this date.
    overall: Stratum
    housing_is_given: bool  # The settings name the kind of housing.
    near_median: Estimate  # This share of the ratios is within 10% of their median.
    vertical: VerticalEquity
    fifths: tuple[ValueGroup, ...]  # The first and the last are those that `vertical` compares.
    deciles: tuple[ValueGroup, ...]
    types: tuple[Stratum, ...]  # Here and in `areas`, the one with the most sales comes first.
    areas: tuple[Stratum, ...]
    ours: RatioStudy  # This tests our held-out estimates on the same sales.
    points: pd.DataFrame | None  # It has latitude, longitude and ratio.
