"""What the additive model says of time, place and features, at the prices of the valuation date."""

from dataclasses import dataclass, field

import pandas as pd

from analysis.results.monthly import Latest
from analysis.sales.calendar import Period
from analysis.stats.intervals import Estimate

ALL_TYPES = "all"  # This is the property type of a study that has none.
MIN_SALES_TO_QUOTE = 30


@dataclass(frozen=True)
class Change:
    """The ratio of two values of an index, less one."""

    name: str  # It is "whole", "peak", "turn", or a number of months such as "12m".
    months: int  # They run from the end of the earlier window to the end of the latest.
    period: Period  # It runs from the start of the earlier window to the end of the latest.
    per_month: Estimate
    total: Estimate
    sales_per_month: float  # This is the mean over `period`.
    window_months: int = 3  # A thin study has a longer window.
    earlier_sales: int = 0
    later_sales: int = 0
    clear: bool = True  # Chance would not explain it. For a place or a type, that allows for how many there are.
    against_market: Estimate | None = None  # A place's or a type's index rose by this share more than the market's.
    differs: bool = False  # That share is clearly not zero, again allowing for how many there are.
    inflation: float | None = None  # Consumer prices rose by this share between the same windows.
    real: Estimate | None = field(init=False)  # This is `total` after inflation.

    def __post_init__(self) -> None:
        rise = self.inflation
        object.__setattr__(
            self, "real", None if rise is None else self.total.map(lambda total: (1 + total) / (1 + rise) - 1)
        )

    @property
    def sign(self) -> int:
        return self.total.sign * self.clear

    @property
    def sign_against_market(self) -> int:
        return self.against_market.sign if self.against_market and self.differs else 0

    @property
    def later(self) -> Period:
        return Period.ending(self.period.last, self.window_months)

    @property
    def earlier(self) -> Period:
        return Period.ending(pd.Period(self.period.last, "M") - self.months, self.window_months)


@dataclass(frozen=True)
class Peak:
    """Named only where the fall since is clear. After a year, the fall is from the same months in the peak's year."""

    window: Period
    since: Change


@dataclass(frozen=True)
class Trend:
    """An index and its changes. The fields after `peak` are filled only for the whole market."""

    # By mid-month, it has the index in money (value, low, high) and that month's median and count.
    # With an inflation series, the whole market's also has the `real` value, in the money of the last month with one.
    months: pd.DataFrame
    count: int
    changes: tuple[Change, ...]  # The whole period is always there, and then from 60 to 3 months as the dates allow.
    peak: Peak | None = None
    latest_month: Change | None = None  # This sets one month against the month before, where both have the sales.
    turn: Change | None = (
        None  # The latest month has clearly moved against the year's direction, from a month before it.
    )
    longer: tuple["Trend", ...] = ()  # These are the same sales on each longer window, to set beside a thinner study.
    segments: tuple["Segment", ...] = ()  # They go by kind, and within each the most sales come first.
    split: tuple["Segment", "Segment"] | None = None  # These two are large, and have clearly moved apart.
    # Given two years of sales, these set January to December against the year's mean.
    seasons: tuple[Estimate, ...] = ()

    @property
    def window_months(self) -> int:
        return self.changes[0].window_months

    @property
    def by_type(self) -> tuple["Segment", ...]:
        return tuple(each for each in self.segments if each.by == "property_type")

    def of(self, key: str, value: object) -> "Segment | None":
        return next((each for each in self.segments if (each.by, each.value) == (key, value)), None)

    def over(self, months: int) -> Change | None:
        return next((change for change in reversed(self.changes) if change.months == months), None)

    def on_window(self, months: int) -> "Trend | None":
        return next((trend for trend in (self, *self.longer) if trend.window_months == months), None)


@dataclass(frozen=True)
class Segment:
    """A property type or a place with its index, which is on the same months as the market's."""

    by: str
    value: str  # It is spelt as in the table.
    label: str
    share: float  # This is its share of the recent sales.
    trend: Trend

    @property
    def yearly(self) -> Change | None:
        return self.trend.over(12)


@dataclass(frozen=True)
class LocalMarket:
    selection: dict[str, tuple[str, ...]]  # Each column has its chosen values, and the whole market has none.
    latest: Latest
    trend: Trend | None
    medians: "Medians | None"
    sales: int  # This counts all its sales, of any date.
    # Each has its place among the markets of its kind, from the highest, and how many of those were ranked.
    rank_by_change: tuple[int, int] | None = None
    rank_by_price: tuple[int, int] | None = None


@dataclass(frozen=True)
class Medians:
    """Over the period that "typical" speaks of or, where that has under five of the sales, over the longer `period`."""

    sales: int
    price: float
    per_area: float
    older_sales: int = 0  # This many of `sales` are not of the typical period.
    period: Period | None = None


@dataclass(frozen=True)
class TypicalHome:
    """The latest twelve months' median numbers and commonest levels for one type, in a place of median value."""

    property_type: str  # It is spelt as in the table, or is ALL_TYPES.
    label: str
    count: int  # This counts the type's sales.
    facts: dict[str, float | str]  # They go by the column's key, and "" is the level of a home that has none.
    price: float  # This is its estimate at the valuation date.


@dataclass(frozen=True)
class Worth:
    """What the step from `start` to `end` adds to the typical home of a property type."""

    key: str
    label: str
    unit: str
    property_type: str
    start: float | str  # A level is as the table spells it, and `Column.level` gives its label.
    end: float | str
    dollars: Estimate
    count: int  # This counts the type's sales on the thinner side of the step.
    clear: bool  # This also takes enough sales, and allows for the number of steps tested.
    weight: float  # Features are ranked by this, which is the spread of their part in log price.
    family: bool = False  # The columns that describe the same thing move with this one, and `label` names the thing.
    is_unexpected: bool = False  # The sales overruled the sign that the column's name led us to expect.


@dataclass(frozen=True)
class Curve:
    key: str
    label: str
    unit: str
    points: pd.DataFrame  # It has x, value, low and high, in money against the typical home of the type.
    property_type: str = ALL_TYPES


@dataclass(frozen=True)
class Location:
    points: pd.DataFrame  # It has latitude, longitude and value.
    low: float  # These are the tenth and ninetieth percentiles, in money against the median place.
    high: float


@dataclass(frozen=True)
class Area:
    """A place. Its count and medians are over the period that "typical" speaks of.

    Where that has too few of its sales, they are over the longer `period`.
    """

    by: str  # This is the key of its column, such as "zip".
    name: str  # This is its label, where the settings give one.
    sales: int
    median_price: float
    median_per_area: float
    premium: Estimate | None  # The same home costs this share more there than in the study's average place.
    change: Change | None  # This is over twelve months, where the market's index has such a change.
    centre: tuple[float, float] | None  # A map's label goes at the median latitude and longitude.
    older_sales: int = 0  # This many of `sales` are from before the typical period.
    period: Period | None = None
    value: str = ""  # This is its name as the table spells it.
    changes: tuple[Change, ...] = ()  # These are over the whole period, and over five years, three and one.


@dataclass(frozen=True)
class Market:
    base_price: float  # `location` is given for the first typical home, which has this price.
    curves: tuple[Curve, ...]  # They go by property type, and within each the largest comes first.
    location: Location | None
    trend: Trend | None
    typical_homes: tuple[TypicalHome, ...] = ()  # The commonest type comes first.
    worth: tuple[Worth, ...] = ()  # They go in that order, and within each type the weightiest feature comes first.
