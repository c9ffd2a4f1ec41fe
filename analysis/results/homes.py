"""Homes to value, and a roll of every parcel."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from math import log

import pandas as pd

from analysis.sales.table import Column

MARKET, LOCATION, OTHER_FEATURES = "Market change", "Location", "All other features"  # These name lines of a grid.
NONE = "none"  # A grid has this for a blank that means "has none".
PREPARERS = " (preparer's)"  # This ends the name of a line that the preparer added.
HALF_WEIGHT_GROSS = 0.05  # A comparable with this gross adjustment counts half as much as a twin.
# These are a comparable's possible weaknesses.
LARGE_ADJUSTMENTS, OVER_A_YEAR, FAR_AWAY = "large adjustments", "over a year old", "far away"
ANOTHER_TYPE, NOT_MARKET = "another type", "not a market sale"
OWN_SALE_NOTE = "its own earlier sale counts as evidence"


@dataclass(frozen=True)
class Adjustment:
    """One line of a grid, for one comparable."""

    amount: float
    rate: float | None = None  # It is for each unit of `difference`, or without one it is a share of the sale's price.
    difference: float | None = None  # This is the home's number less the sale's.
    is_preparers: bool = False
    replaces: float = 0.0  # This is our own amount, where the preparer's takes its place.
    note: str = ""


@dataclass(frozen=True)
class Candidate:
    """A sale that could stand for a home."""

    sale: pd.Series
    distance: float | None  # It is in the study's unit.
    age_months: float | None
    gross: float  # This is the sum of the sizes of its adjustments, as a share of the price.
    weaknesses: tuple[str, ...]


@dataclass(frozen=True)
class Comparable(Candidate):
    adjustments: dict[str, Adjustment]  # Each goes by its line's name.
    weight: float  # This is its share in the comparables' value, in whole percentages.
    named: bool = False  # The homes file names this sale.

    @property
    def lines(self) -> dict[str, float]:
        return {line: each.amount for line, each in self.adjustments.items()}

    @property
    def concessions(self) -> float | None:
        return float(self.sale["concessions"]) if self.sale.get("concessions", 0) > 0 else None

    @property
    def weighted_price(self) -> int:
        return round(self.weight * self.adjusted_price)

    @property
    def by_preparer(self) -> float:
        """What the preparer's lines and rates add to the adjusted price."""
        return sum(each.amount - each.replaces for each in self.adjustments.values() if each.is_preparers)

    @property
    def weak(self) -> bool:
        return bool(self.weaknesses)

    @property
    def net(self) -> float:
        return self.adjusted_price / self.sale["price"] - 1

    @property
    def adjusted_price(self) -> float:
        return self.sale["price"] + sum(self.lines.values())


@dataclass(frozen=True)
class EarlierSale:
    sold: date
    price: float
    brought_forward: float  # The index brings the price to the valuation date.
    adds: float  # The sale adds this share to the estimate.


@dataclass(frozen=True)
class Remarks:
    """What a home's remarks do to its estimate."""

    amount: float  # This is the estimate with the remarks, less the one without.
    themes: tuple[str, ...]


@dataclass(frozen=True)
class Likely:
    """What a home will fetch if it sells at its present asking price, with the 90% range of that."""

    list_price: float
    price: float
    low: float
    high: float


@dataclass(frozen=True)
class MarketChange:
    """In the price of one home, from `since` to the valuation date, as a share."""

    since: date
    change: float


@dataclass(frozen=True)
class Makeup:
    """Amounts that the estimate holds and the grid does not."""

    own_sale: float
    assumed: float  # The facts that were not given are taken to be worth this over the comparables' own.


@dataclass(frozen=True)
class Home:
    facts: pd.Series  # They are as given, with the home's `file` and `row`.
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    valued_at: date | None = None
    notes: tuple[str, ...] = ()
    lacking: tuple[Column, ...] = ()  # These were not given, so they are taken from similar sales.
    left_out: tuple[str, ...] = ()  # These predictors were given, but the valuation does without them.
    asking: float | None = None
    comparables: tuple[Comparable, ...] = ()
    low_50: float | None = None  # These two bound the 50% interval.
    high_50: float | None = None
    earlier_sale: EarlierSale | None = None
    candidates: tuple[Candidate, ...] = ()  # These are next in line. Only a private valuation has them.
    makeup: Makeup | None = None
    remarks: Remarks | None = None  # Only a home that has comparables has this.
    likely: Likely | None = None
    # By date, this is the price of such a home against the valuation date's, as a share.
    index: pd.Series | None = None
    since: MarketChange | None = None  # This runs from the end of the latest complete month.
    # Each line of its grid leads to the columns that it prices. The first says how much of the thing a home has.
    line_keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    grid_facts: pd.DataFrame | None = None  # A row for the home and for each comparable has the facts as compared.
    opinion: float | None = None  # This is the preparer's, and only a private valuation has it.
    prepared_for: str | None = None

    @property
    def unused(self) -> tuple[str, ...]:
        """The headers of the columns that it was given and that play no part in its value."""
        return (*self.facts["unused"], *self.left_out)

    @property
    def comparables_value(self) -> float | None:
        return sum(sale.weighted_price for sale in self.comparables) if self.comparables else None

    @property
    def asking_position(self) -> float | None:
        """Where the asking price falls in the 90% interval: -1 at its low end, 0 at the estimate, 1 at its high end."""
        if not (self.asking and self.estimate and self.low and self.high):
            return None
        end = self.high if self.asking > self.estimate else self.low
        return log(self.asking / self.estimate) / max(abs(log(end / self.estimate)), 1e-9)

    @property
    def asking_premium(self) -> float | None:
        return self.asking / self.estimate - 1 if self.asking and self.estimate else None


@dataclass(frozen=True)
class Homes:
    given: tuple[Home, ...]  # These come from a homes file or the settings, in their order.
    listings: tuple[Home, ...]  # These were found among the sales. The asking price lowest in its interval comes first.
    from_file: bool
    valued_at: date | None
    columns: tuple[Column, ...]  # The valuation goes by these.

    @property
    def all(self) -> tuple[Home, ...]:
        return self.given + self.listings


@dataclass(frozen=True)
class Roll:
    """A roll can have a million parcels, so it is one table, and not a `Home` for each.

    `parcels` has, in the order given: `row`, `id`, `address`, `assessed_value`, and as in a `Home`, the
    `estimate`, `low`, `high`, `notes` and `lacking`.
    """

    parcels: pd.DataFrame
    valued_at: date | None
    unused: tuple[str, ...]  # These are the headers of the columns that play no part in the values.
