"""Changes in price between two windows of sales, with features and place held fixed.

They do not come from the index, because every smoother carries the old slope through a turn.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.algebra import HUBER_LIMIT, evenly, robust_spread
from analysis.models.valuation.features import Arrays
from analysis.results.description import Period
from analysis.results.market import Change, Peak
from analysis.stats.intervals import Z_95, Estimate
from analysis.stats.periods import DAYS_PER_MONTH

WINDOW_MONTHS = (3, 6, 12)  # the first that has the sales
RECENT_MONTHS = (12, 6, 3)
MIN_WINDOW_SALES = 8
POOLED_SALES = 20  # a window's own scatter is mixed with this many sales' worth of the whole study's
MIX_SALES = 500  # that stand for a window's mix of homes, which only widens the interval
PEAK_Z = 2.8  # the highest of many windows is high by chance too
DAY = pd.Timedelta(days=1)


@dataclass(frozen=True)
class Window:
    """It starts the day after `after`."""

    after: pd.Timestamp
    until: pd.Timestamp

    @classmethod
    def ending(cls, until: pd.Timestamp, months: int) -> "Window":
        return cls(until - pd.DateOffset(months=months), until)


@dataclass(frozen=True)
class Level:
    value: float
    variance: float
    design: np.ndarray  # the window's average home


class Windows:
    def __init__(self, model: AdditiveModel, data: Arrays, dates: pd.Series) -> None:
        """`data` is of the sales that the model was fitted to, and `dates` has those that count, by their place."""
        self.model, self.data, self.dates = model, data, (dates := dates.dropna())
        self.first, self.last = dates.min(), dates.max()
        self.span = round((self.last - self.first).days / DAYS_PER_MONTH)
        residuals = model.residuals_[dates.index]
        self.limit = HUBER_LIMIT * robust_spread(residuals)
        self.pooled_variance = float(np.mean(np.clip(residuals, -self.limit, self.limit) ** 2))
        self.share_within = max(float(np.mean(np.abs(residuals) <= self.limit)), 0.5)
        # Residuals are smaller than errors, since the coefficients were fitted to the same sales.
        self.inflation = len(data) / max(len(data) - model.coefficients_used_, len(data) / 2)

    def changes(self) -> tuple[Change, ...]:
        """The whole period, and then each of the recent ones."""
        if not (whole := next(self._since_the_start(), None)):
            return ()
        recent = (self.over(months) for months in RECENT_MONTHS if months < whole.months)
        return (whole, *filter(None, recent))

    def over(self, months: int, until: pd.Timestamp | None = None) -> Change | None:
        until = self.last if until is None else until
        for length in WINDOW_MONTHS:
            earlier = Window.ending(until - pd.DateOffset(months=months), length)
            if length <= months and (change := self._change(earlier, Window.ending(until, length), length)):
                return change
        return None

    def peak(self, month: pd.Timestamp) -> Peak | None:
        """`month` is the middle of the index's highest. A fall from the first sales on has no peak that we saw."""
        for length in WINDOW_MONTHS:
            around = Window.ending(month + pd.Timedelta(days=round(length * DAYS_PER_MONTH / 2)), length)
            if around.after > self.first and (since := self._change(around, Window.ending(self.last, length), length)):
                fall = since.total.map(np.log1p)
                return Peak(month.date(), since) if fall.value < -PEAK_Z * (fall.high - fall.value) / Z_95 else None
        return None

    def _since_the_start(self) -> Iterator[Change]:
        for length in (min(WINDOW_MONTHS[0], max(self.span // 2, 1)), *WINDOW_MONTHS[1:]):
            start, latest = self.first - DAY, Window.ending(self.last, length)
            earlier = Window(start, min(start + pd.DateOffset(months=length), latest.after))
            if 2 * length <= self.span + 1 and (change := self._change(earlier, latest, length)):
                yield change

    def _change(self, earlier: Window, later: Window, length: int) -> Change | None:
        before, after = self._rows_in(earlier), self._rows_in(later)
        if earlier.until > later.after or min(len(before), len(after)) < MIN_WINDOW_SALES:
            return None
        then, now = self._level(before), self._level(after)
        _, (mix_error,) = self.model.contrast((now.design - then.design)[None])  # the homes sold differ
        rise = Estimate.normal(now.value - then.value, np.sqrt(then.variance + now.variance + mix_error**2))
        months = max(self._months_apart(earlier, later), 1)
        start = max(earlier.after + DAY, self.first)
        return Change(
            months=months,
            period=Period(start.date(), later.until.date()),
            per_month=rise.map(lambda change: np.expm1(change / months)),
            total=rise.map(np.expm1),
            sales_per_month=float(self.dates.between(start, later.until).sum() / (months + length)),
            window_months=length,
            earlier_sales=len(before),
            later_sales=len(after),
        )

    def _rows_in(self, window: Window) -> np.ndarray:
        return self.dates.index[self.dates.between(window.after, window.until, "right")].to_numpy()

    def _months_apart(self, earlier: Window, later: Window) -> int:
        if self.dates.dt.day.eq(1).all():  # the dates are months, so a window ends with its last first
            return (later.until.to_period("M") - earlier.until.to_period("M")).n
        return round((later.until - earlier.until).days / DAYS_PER_MONTH)

    def _level(self, rows: np.ndarray) -> Level:
        """Huber's robust mean of the quality-adjusted log prices, with its sandwich variance."""
        adjusted = self.model.adjusted_[rows]
        value = float(np.median(adjusted))
        for _ in range(10):
            pulls = np.clip(adjusted - value, -self.limit, self.limit)
            value += float(pulls.mean())
        scatter = (pulls @ pulls + POOLED_SALES * self.pooled_variance) / (len(pulls) - 1 + POOLED_SALES)
        variance = self.inflation * scatter / self.share_within**2 / len(pulls)
        return Level(value, variance, self.model.design(self.data[rows[evenly(len(rows), MIX_SALES)]]).mean(axis=0))
