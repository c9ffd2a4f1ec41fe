"""The homes as they are."""

from dataclasses import dataclass

import pandas as pd

from analysis.results.monthly import Band, Latest, Month
from analysis.sales.calendar import Period


@dataclass(frozen=True)
class Tendency:
    key: str
    count: int
    mean: float
    median: float
    sd: float | None


@dataclass(frozen=True)
class Typical:
    label: str
    count: int
    price: float
    lower_quartile: float
    upper_quartile: float
    living_area: float
    price_per_area: float


@dataclass(frozen=True)
class Correlation:
    first: str
    second: str
    r: float


@dataclass(frozen=True)
class Quarter:
    quarter: str  # An example is "2022Q3".
    sales: int
    median_price: float | None  # It is None where there are too few sales to publish it.
    median_per_area: float | None
    complete: bool  # Each of its three months is complete.


@dataclass(frozen=True)
class TimeOnMarket:
    """Days from listing to sale; for listings, the days so far."""

    count: int
    median_days: float


@dataclass(frozen=True)
class SaleToList:
    count: int
    median_ratio: float
    share_above: float  # This share sold for more than was asked.


@dataclass(frozen=True)
class Description:
    period: Period | None  # This spans all the dated sales.
    typical_period: Period | None  # This is the latest twelve months, where the dates span more than eighteen.
    dates_are_years: bool
    dates_are_months: bool
    dated: int
    undated: int
    typical: Typical
    by_type: tuple[Typical, ...]
    tendencies: tuple[Tendency, ...]
    missing: dict[str, int]  # Each label has its count, and the largest comes first.
    parts: dict[str, int]
    correlations: pd.DataFrame
    with_price: tuple[Correlation, ...]  # The strongest comes first.
    between_predictors: tuple[Correlation, ...]
    area_correlations: pd.DataFrame | None
    area_with_price: tuple[Correlation, ...]  # The highest comes first.
    largest_areas: tuple[str, ...]
    area_count: int
    located: int
    quarters: tuple[Quarter, ...] = ()  # Only quarters with a sale are here, and the earliest comes first.
    sales_by_month: tuple[int, ...] = ()  # January to December are each summed over two or more whole years.
    time_on_market: TimeOnMarket | None = None  # Like `sale_to_list`, this is for the typical period.
    sale_to_list: SaleToList | None = None
    months: tuple[Month, ...] = ()  # Every month from the first sale to the last is here.
    bands: tuple[Band, ...] = ()
    latest: Latest | None = None

    @property
    def typical_is_recent(self) -> bool:
        return self.typical_period != self.period
