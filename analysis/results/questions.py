"""Answers that only some studies have: the monthly payment, resales and events."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from analysis.sales.calendar import Period
from analysis.stats.intervals import Estimate

DOWN_PAYMENT, LOAN_YEARS = 0.2, 30
MIN_EVENT_SALES = 10  # Each group needs this many on each side of an event's date.


@dataclass(frozen=True)
class Payment:
    """The payment on the index's home, if it were bought at that month's price and rate."""

    month: str
    payment: float
    share_of_income: float | None
    price: float
    rate: float  # It is in percent a year.


@dataclass(frozen=True)
class Affordability:
    payments: tuple[Payment, ...]
    earlier: Payment  # This is a year before the last, or else the first.
    from_prices: float  # The two amounts add up to the payment's change since then.
    from_rates: float
    real_change: float | None  # This is that change as a share, after inflation.

    @property
    def latest(self) -> Payment:
        return self.payments[-1]


@dataclass(frozen=True)
class Gains:
    """What the owners gained in some resales. Where they are too few to hide a single one, only the count is given."""

    count: int
    median_gain: float | None = None  # This is a share of the earlier price.
    median_real_gain: float | None = None
    median_amount: float | None = None
    median_years: float | None = None
    share_at_a_loss: float | None = None


@dataclass(frozen=True)
class RepeatSalesMonth:
    """The repeat-sales index, on the windows of the report's index and scaled to its average."""

    month: str
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Resales:
    gains: Gains
    by_year_bought: dict[int, Gains]
    index: tuple[RepeatSalesMonth, ...]
    gap: Estimate | None  # The repeat-sales index rose by this share more than ours in an average year.


@dataclass(frozen=True)
class EventPeriod:
    period: Period
    after: bool
    sales: int  # This counts the homes that the event touched.
    gap: Estimate | None  # They stood this share above the others, against the whole time before.


Obstacle = Literal["no index", "no coordinates", "no homes", "none before", "none after", "too few", "parting"]


@dataclass(frozen=True)
class EventEffect:
    name: str
    date: date
    obstacle: Obstacle | None = None  # This is why there is no verdict.
    effect: Estimate | None = None
    detectable: float | None = None  # An effect of this size would be found four times in five.
    drift_before: Estimate | None = (
        None  # The gap moved by this share from the first half of the time before to the second.
    )
    by_period: tuple[EventPeriod, ...] = ()
    period: Period | None = None
    sales_before: int = 0
    sales_after: int = 0
    compared_with: int = 0
    are_nearest: bool = False  # The homes compared with are the nearest others, and not all of them.
    widening: float = 1.0  # Made-up events showed that a textbook interval must be this many times as wide.
