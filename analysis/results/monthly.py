"""What sold month by month, and the latest month against a year before."""

from dataclasses import dataclass
from typing import Literal

from analysis.sales.calendar import Period

# What the listings support: every month's supply, the homes for sale on one day, or neither.
Supply = Literal["history", "today", "none", "hidden"]


@dataclass(frozen=True)
class Month:
    """Whatever the data cannot support is None, as is a median of too few sales."""

    month: str  # An example is "2022-09".
    sales: int
    median_price: float | None
    median_per_area: float | None
    complete: bool
    median_days_on_market: float | None
    sale_to_list: float | None
    new_listings: int | None
    inventory: int | None
    months_of_supply: float | None


@dataclass(frozen=True)
class Band:
    """Sales at `low` or more, and under `high`."""

    low: float
    high: float | None
    sales: int
    sales_year_before: int | None
    period: Period


@dataclass(frozen=True)
class Measure:
    key: str  # This names a field of `Month`.
    now: float | None
    before: float | None
    compares: bool  # Both figures are steady enough for their difference to be printed.
    clear: bool  # The difference is beyond chance, after allowing for the number of measures.


@dataclass(frozen=True)
class YearOnYear:
    period: Period
    earlier: Period | None  # These are the same months a year before, where the records cover them.
    measures: dict[str, Measure]


@dataclass(frozen=True)
class Latest:
    recent: YearOnYear  # This is the latest complete month, or in a thin market the three that end with it.
    year_to_date: YearOnYear | None  # It is None where it would repeat `recent`, or the records do not cover it.
    unfinished: Period | None  # The records of these later months are not complete.
    counts_the_market: bool
    supply: Supply
    for_sale: int | None  # This counts homes on the day of the download, where that is all that is known.
