"""The market's index: the price of one fixed home in windows of calendar months. Every quoted change is read from it.

It is not the valuation's smooth market level, because every smoother carries the old slope through a turn.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.models.roles import TIME
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.algebra import HUBER_LIMIT, chunks, robust_sd
from analysis.models.valuation.features import Arrays
from analysis.results.market import Change, Peak
from analysis.sales.calendar import YEAR, Calendar, Period
from analysis.sales.series import INFLATION
from analysis.sales.table import MIN_SALES_FOR_MEDIAN, Sales, Series
from analysis.stats.intervals import Z_95, Estimate

RECENT_MONTHS = (60, 36, 12, 6, 3)
MIN_WINDOW_SALES = 8  # A window with fewer has no value.
AMPLE_WINDOW_SALES = 15  # A series whose usual window has fewer takes a longer one.
POOLED_SALES = 20  # A window's own scatter is mixed with this many sales' worth of the series' scatter.
COEFFICIENT_DRAWS = 24  # This many draws carry the coefficients' uncertainty into each change.
HUBER_STEPS = 12
LEAST_VARIANCE = 1e-10
PEAK_Z = 2.8  # The highest of many windows is high by chance too.
MIN_MONTH_SALES = 20  # One month is set against another only if each has this many.
TURN_Z, TURN_MONTHS = 2.58, 3  # A turn is looked for every month, and from each of so many months before.


@dataclass(frozen=True)
class AdjustedPrices:
    """Each sale's log price, split by the one fitted model into `home`, `smooth` and `residual`."""

    calendar: Calendar
    month: np.ndarray
    price: np.ndarray
    home: np.ndarray  # This is what each home's features and place are worth.
    smooth: np.ndarray  # The robust mean starts from the model's market level.
    residual: np.ndarray
    against_market: np.ndarray  # This is log price less `home` and the whole market's smooth level.
    home_errors: np.ndarray  # This is how `home` moves under each draw of the coefficients from their covariance.
    optimism: float  # Residuals are smaller than errors, since the coefficients were fitted to the same sales.
    price_level: Series | None

    @classmethod
    def of(cls, sales: Sales, model: AdditiveModel, data: Arrays) -> "AdjustedPrices":
        assert sales.calendar and model.market_
        calendar, price = sales.calendar, sales.frame["price"].to_numpy(float)
        variances, axes = np.linalg.eigh(model.covariance_)
        root = (axes * np.sqrt(variances.clip(0))) @ axes.T
        draws = root @ np.random.default_rng(0).normal(size=(len(root), COEFFICIENT_DRAWS))
        moves = [model.design_times(data[rows], draws) for rows in chunks(len(data))]
        return cls(
            calendar=calendar,
            month=calendar.positions(sales.frame[TIME]),
            price=price,
            home=np.log(price) - model.adjusted_,
            smooth=model.adjusted_ - model.residuals_,
            residual=model.residuals_,
            against_market=model.adjusted_ - model.market_.whole.at(np.nan_to_num(data.time, nan=np.nanmax(data.time))),
            home_errors=np.concatenate(moves, dtype=np.float32),
            price_level=sales.series.get(INFLATION),
            optimism=len(data) / max(len(data) - model.effective_df_, len(data) / 2),
        )


class Index:
    """The whole market's price index. Each value pools the sales of a fixed number of months.

    A window goes by its last month, and `last` is the latest.
    """

    def __init__(self, prices: AdjustedPrices, length: int) -> None:
        calendar = prices.calendar
        assert calendar.latest is not None
        self.prices, self.length, self.last = prices, length, calendar.latest
        self.rows = np.flatnonzero(prices.month <= self.last)
        self.month = prices.month[self.rows].astype(int)
        self.sales = np.bincount(self.month, minlength=self.last + 1)
        self.count = np.convolve(self.sales, np.ones(length, int))[: self.last + 1]
        self.covered = np.convolve(calendar.complete, np.ones(length, int))[: self.last + 1] == length
        self.covered &= (np.arange(self.last + 1) + 1) % calendar.step == 0
        self.known = self.covered & (self.count >= MIN_WINDOW_SALES)
        self.level, self.variance = self._levels()
        months = calendar.months[: self.last + 1]
        self.deflator = prices.price_level.over(months, length) if prices.price_level else np.full(len(months), np.nan)

    @property
    def is_ample(self) -> bool:
        lately = self.count[-2 * YEAR :][self.covered[-2 * YEAR :]]
        return bool(self.known[self.last] and np.median(lately) >= AMPLE_WINDOW_SALES)

    def _levels(self) -> tuple[np.ndarray, np.ndarray]:
        """Huber's robust mean of each window's adjusted log prices, with its sandwich variance."""
        prices, windows = self.prices, self.last + self.length
        like = prices.residual[self.rows]
        limit = HUBER_LIMIT * robust_sd(like)
        share_within = max(float(np.mean(np.abs(like) <= limit)), 0.5)
        pooled = np.mean(np.clip(like, -limit, limit) ** 2) / share_within**2

        # A sale counts in the window that ends in its own month, and in each of the next few.
        window = (self.month[:, None] + np.arange(self.length)).ravel()
        smooth, residual = (np.repeat(values[self.rows], self.length) for values in (prices.smooth, prices.residual))
        count = np.bincount(window, minlength=windows).clip(1)

        def mean(values: np.ndarray) -> np.ndarray:
            return np.bincount(window, values, windows) / count

        shift = np.zeros(windows)
        for _ in range(HUBER_STEPS):
            pulls = np.clip(residual - shift[window], -limit, limit)
            shift += mean(pulls)
        influence = smooth - mean(smooth)[window] + pulls / share_within
        scatter = (count * mean(influence**2) + POOLED_SALES * pooled) / (count - 1 + POOLED_SALES)
        level, variance = mean(smooth) + shift, prices.optimism * scatter / count
        return np.where(self.known, level[: self.last + 1], np.nan), variance[: self.last + 1]

    def in_money(self) -> pd.DataFrame:
        """By mid-month, for the home that is in the middle of the sales."""
        months = by_month(self.prices, self.rows, np.median(self.prices.home[self.rows]) + self.level, self.variance)
        step = self.prices.calendar.step
        deflator = pd.Series(self.deflator[step - 1 :: step], months.index).where(months["value"].notna())
        return (
            months.assign(real=months["value"] * deflator.dropna().iloc[-1] / deflator)
            if deflator.count() > 1
            else months
        )

    def latest_month(self) -> Change | None:
        """For an index of single months: the latest against the one before, where both have the sales."""
        return self._since(self.last - 1, "1m") if self._has_ample(self.last - 1, self.last) else None

    def turn(self, against: int) -> Change | None:
        """For an index of single months: the shortest clear move against the year's direction."""
        for start in range(self.last - 1, self.last - TURN_MONTHS - 1, -1):
            if self._has_ample(start, self.last) and self._clearly_moved(start, -against, TURN_Z):
                return self._since(start, "turn")
        return None

    def _has_ample(self, *months: int) -> bool:
        return all(self._has(month) and self.count[month] >= MIN_MONTH_SALES for month in months)

    def changes(self) -> tuple[Change, ...]:
        """The whole period, and then each of the recent ones. Empty where there is nothing to compare."""
        if (start := next(self._starts(), None)) is None:
            return ()
        recent = [months for months in RECENT_MONTHS if self.length <= months and self._has(self.last - months)]
        return self._since(start, "whole"), *(self._since(self.last - months, f"{months}m") for months in recent)

    def peak(self) -> Peak | None:
        """Named only where the fall since is clear, and is more than the same months saw in earlier years."""
        if not self.known[self.last] or (top := int(np.nanargmax(self.level))) in (self.known.argmax(), self.last):
            return None
        start = top
        if self.last - top > YEAR:  # The same months of the year stand in for it, so that the fall holds no season.
            if not (near := [month for month in self._same_months() if abs(month - top) < YEAR]):
                return None
            start = max(near, key=lambda month: self.level[month])
        return Peak(self._window(top), self._since(start, "peak")) if self._clearly_moved(start, -1, PEAK_Z) else None

    def _clearly_moved(self, start: int, sign: int, z: float) -> bool:
        """Whether the index has moved one way since a window, and by more than the same months saw in earlier years."""
        rise, error = self._rise(start, self.last)
        shifts = range(YEAR, start + 1, YEAR) if self.last - start < YEAR else ()
        earlier = [(start - back, self.last - back) for back in shifts]
        past = np.array([self._rise(*pair) for pair in earlier if all(map(self._has, pair))]).reshape(-1, 2)
        if len(past) and sign * (season := past[:, 0].mean()) > 0:
            season_error = np.linalg.norm(past[:, 1]) / len(past)
            if sign * (rise - season) < z * np.hypot(error, season_error):
                return False
        return sign * rise >= z * error

    def _has(self, month: int) -> bool:
        return month >= 0 and bool(self.known[month])

    def _same_months(self) -> list[int]:
        return [month for month in range(self.last % YEAR, self.last, YEAR) if self.known[month]]

    def _starts(self) -> Iterator[int]:
        """A change over a year or more compares the same months of the year, so that it holds no season."""
        if self.known[self.last]:
            yield from self._same_months()
            yield from filter(self._has, range(self.last - YEAR + 1, self.last - self.length + 1))

    def _window(self, month: int) -> Period:
        return Period.ending(self.prices.calendar.months[month], self.length)

    def _rise(self, earlier: int, later: int) -> tuple[float, float]:
        """The difference of two levels, and its standard error."""
        then, now = ((self.month > end - self.length) & (self.month <= end) for end in (earlier, later))
        variances = self.variance[[earlier, later]]
        covariance = (then & now).sum() * np.sqrt(variances.prod() / (then.sum() * now.sum()))
        # The two windows' homes differ, so the doubt about what features are worth counts too.
        mix_then, mix_now = (self.prices.home_errors[self.rows[rows]].mean(axis=0, dtype=float) for rows in (then, now))
        variance = variances.sum() - 2 * covariance + np.mean((mix_now - mix_then) ** 2)
        # Two windows that hold the very same sales differ only by rounding, which must not pass for a clear change.
        return float(self.level[later] - self.level[earlier]), float(np.sqrt(max(variance, LEAST_VARIANCE)))

    def _since(self, start: int, name: str) -> Change:
        rise, months = Estimate.normal(*self._rise(start, self.last)), self.last - start
        inflation = float(self.deflator[self.last] / self.deflator[start] - 1)
        return Change(
            name=name,
            months=months,
            period=Period(self._window(start).first, self._window(self.last).last),
            per_month=rise.map(lambda change: np.expm1(change / months)),
            total=rise.map(np.expm1),
            sales_per_month=float(self.sales[start + 1 - self.length :].mean()),
            window_months=self.length,
            earlier_sales=int(self.count[start]),
            later_sales=int(self.count[self.last]),
            clear=bool(rise.sign),
            inflation=None if np.isnan(inflation) else inflation,
        )


def by_month(prices: AdjustedPrices, rows: np.ndarray, level: np.ndarray, variance: np.ndarray) -> pd.DataFrame:
    """An index in money, from its log, beside each month's count and median of the sales in `rows`."""
    calendar, month, reach = prices.calendar, prices.month[rows].astype(int), Z_95 * np.sqrt(variance)
    sales, medians = np.bincount(month, minlength=len(level)), pd.Series(prices.price[rows]).groupby(month).median()
    columns = {
        "value": np.exp(level),
        "low": np.exp(level - reach),
        "high": np.exp(level + reach),
        "median": np.where(sales >= MIN_SALES_FOR_MEDIAN, medians.reindex(range(len(level))), np.nan),
        "count": sales,
    }
    middles = calendar.months[: len(level)].to_timestamp() + pd.Timedelta(days=14)
    return pd.DataFrame(columns, middles).iloc[calendar.step - 1 :: calendar.step]
