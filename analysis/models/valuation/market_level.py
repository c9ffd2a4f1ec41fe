"""The part of an estimate that is due to its date: a Gaussian process on fortnightly means of adjusted log prices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.ndimage import median_filter

from analysis.models.roles import TYPE
from analysis.models.valuation.algebra import Observations, inverse, learn_variances, robust_sd
from analysis.models.valuation.features import Arrays, Features
from analysis.roles import zip_first

FORTNIGHTS_A_YEAR = 26
MOST_PERIODS = 400  # A longer study has longer periods, so that the matrices stay small.
MIN_SEGMENT_SALES = 60  # With fewer, a segment's own level would be all prior.
MOST_SEGMENTS = 150
LEAD_YEARS = 1.0  # The random walk starts this long before the first sale.
LEVEL_VARIANCE = 1.0  # The starting level is as good as unknown.
SEASON_YEARS = 1.95  # A season takes two years of sales, and a download of two years spans a little less.
SPIKE_WINDOW, SPIKE_LIMIT = 7, 4.0  # A Hampel filter finds spikes. Among hundreds of periods, chance often passes 3.
PRIOR_WEIGHT, ROUNDS = 1.0, 12
QUARTER_PERIODS, QUARTER_YEARS = 6, 0.25
PRIOR_QUARTERS = 4  # The measured errors of past forecasts are averaged with this many that were as expected.
SLOPE_MEMORY_YEARS = 1.0  # A slope fades by a factor of e in this time.
SLOPE_ERROR = 0.6  # A forecast may be off by this share of the latest slope.


def random_walk(s: np.ndarray, t: np.ndarray) -> np.ndarray:
    return np.minimum(s, t)


def damped_trend(s: np.ndarray, t: np.ndarray) -> np.ndarray:
    """The integral of a slope that returns to zero: an integrated Ornstein-Uhlenbeck process."""
    s, t = s / SLOPE_MEMORY_YEARS, t / SLOPE_MEMORY_YEARS
    return SLOPE_MEMORY_YEARS**2 * (2 * np.minimum(s, t) - 1 + np.exp(-s) + np.exp(-t) - np.exp(-np.abs(s - t)))


def season(s: np.ndarray, t: np.ndarray) -> np.ndarray:
    """A yearly wave, and a weaker one twice a year."""
    angle = 2 * np.pi * (s - t)
    return np.cos(angle) + 0.25 * np.cos(2 * angle)


@dataclass(frozen=True)
class Component:
    kernel: Callable[[np.ndarray, np.ndarray], np.ndarray]
    expected: float  # This is its size in log price, over a year.


LEVEL, SLOPE, SEASON = Component(random_walk, 0.025), Component(damped_trend, 0.08), Component(season, 0.008)
DEPARTURE = Component(random_walk, 0.012)  # One property type or area departs so from the whole market.


@dataclass(frozen=True)
class Means:
    """Sales pooled by period."""

    time: np.ndarray
    value: np.ndarray
    variance: np.ndarray

    @classmethod
    def of(cls, time: np.ndarray, values: np.ndarray, weights: np.ndarray, noise: float) -> "Means":
        per_year = min(FORTNIGHTS_A_YEAR, MOST_PERIODS / max(np.ptp(time), 1))
        period = np.unique((time * per_year).astype(int), return_inverse=True)[1]
        total = np.bincount(period, weights)
        mean_time, mean_value = (np.bincount(period, weights * each) / total for each in (time, values))
        return cls(mean_time, mean_value, noise / total)

    def with_spikes_discounted(self) -> "Means":
        """A period far from those around it says little of the market, as when one building's presales all close.

        Taken at its word, it would make the market seem volatile, and widen every forecast for years.
        """
        if len(self.value) < SPIKE_WINDOW:
            return self
        departure = self.value - median_filter(self.value, SPIKE_WINDOW, mode="mirror")
        is_spike = np.abs(departure) > SPIKE_LIMIT * np.sqrt(robust_sd(np.diff(self.value)) ** 2 + self.variance)
        return replace(self, variance=self.variance + is_spike * departure**2)


class LevelCurve:
    """Log price against time, for one fixed home."""

    def __init__(self, means: Means, components: Sequence[Component], variances: np.ndarray) -> None:
        self.means, self.components, self.variances = means, components, variances
        self.level = float(np.average(means.value, weights=1 / means.variance))
        covariance = self._covariance(means.time, means.time) + np.diag(means.variance)
        self.precision = inverse(covariance)
        self.solution = self.precision @ (means.value - self.level)
        self.inflation = _measured_inflation(covariance, means.value - self.level)

    def at(self, time: np.ndarray) -> np.ndarray:
        distinct, rows = np.unique(time, return_inverse=True)
        return self.level + (self._covariance(distinct, self.means.time) @ self.solution)[rows]

    def error_at(self, time: np.ndarray) -> np.ndarray:
        """The standard error, which grows past the last sale."""
        distinct, rows = np.unique(time, return_inverse=True)
        cross = self._covariance(distinct, self.means.time)
        age = _age(distinct, self.means)
        before = LEVEL_VARIANCE + self.variances @ [component.kernel(age, age) for component in self.components]
        explained = ((cross @ self.precision) * cross).sum(axis=1)
        smooth = self.inflation * np.sqrt(np.maximum(before - explained, 0))
        return np.hypot(smooth, self._risk_of_a_turn(distinct))[rows]

    def _risk_of_a_turn(self, time: np.ndarray) -> np.ndarray:
        """The faster prices have lately moved, the further off a forecast can be."""
        last = self.means.time[-1]
        then, now = self.at(np.array([last - QUARTER_YEARS, last]))
        years_ahead = -SLOPE_MEMORY_YEARS * np.expm1(-np.maximum(time - last, 0) / SLOPE_MEMORY_YEARS)
        return SLOPE_ERROR * abs(now - then) / QUARTER_YEARS * years_ahead

    def seasons(self, time: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """The season's part at each time, and its standard error."""
        if SEASON not in self.components:
            return None
        variance = self.variances[self.components.index(SEASON)]
        cross = variance * season(time[:, None], self.means.time)
        left = variance * season(time, time) - ((cross @ self.precision) * cross).sum(axis=1)
        return cross @ self.solution, np.sqrt(np.maximum(left, 0))

    def _covariance(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return LEVEL_VARIANCE + np.tensordot(self.variances, _kernels(self.components, first, second, self.means), 1)


class MarketLevel:
    """The whole market's level, and each segment's departure from it: `eq-market` in the Methods appendix."""

    def __init__(
        self, features: Features, data: Arrays, adjusted: np.ndarray, weights: np.ndarray, noise: float
    ) -> None:
        """`adjusted` is log price less what the home's features and place are worth."""
        self.features = features
        dated = np.isfinite(data.time)
        undated = ~dated if not dated.all() else dated
        self.undated_level = float(np.average(adjusted[undated], weights=weights[undated]))
        data, adjusted, weights = data[dated], adjusted[dated], weights[dated]
        self.whole = fit_market_curve(Means.of(data.time, adjusted, weights, noise))
        left = adjusted - self.whole.at(data.time)

        self.segments: dict[tuple[str, int], LevelCurve] = {}
        areas = zip_first(features.levels_)[:1]
        for key in (TYPE, *areas):
            codes = features.codes_of(data, key)
            members = {code: codes == code for code in range(min(codes.max() + 1, MOST_SEGMENTS))}
            members = {code: rows for code, rows in members.items() if rows.sum() >= MIN_SEGMENT_SALES}
            if len(members) < 2:
                continue
            # A segment's usual level is its own effect in the additive model, so only its drift is learnt here.
            series = []
            for rows in members.values():
                drift = left[rows] - np.average(left[rows], weights=weights[rows])
                series.append(Means.of(data.time[rows], drift, weights[rows], noise))
            variances = _learn((DEPARTURE,), series)  # The segments share one, which shrinks them towards the whole.
            for (code, rows), means in zip(members.items(), series, strict=True):
                self.segments[key, code] = curve = LevelCurve(means, (DEPARTURE,), variances)
                left[rows] -= curve.at(data.time[rows])

    def at(self, data: Arrays) -> np.ndarray:
        level, dated = np.full(len(data), self.undated_level), np.isfinite(data.time)
        level[dated] = self.whole.at(data.time[dated])
        for (key, code), curve in self.segments.items():
            if (rows := dated & (self.features.codes_of(data, key) == code)).any():
                level[rows] += curve.at(data.time[rows])
        return level

    def local_drift(self, data: Arrays, today: np.ndarray) -> tuple[float, float]:
        """How far these homes' areas have drifted from the whole market on average, and the standard error of that."""
        drift = variance = 0.0
        for (key, code), curve in self.segments.items():
            if key != TYPE and (share := np.count_nonzero(self.features.codes_of(data, key) == code) / len(data)):
                drift, variance = drift + share * curve.at(today)[0], variance + (share * curve.error_at(today)[0]) ** 2
        return drift, variance**0.5

    def error_at(self, time: np.ndarray) -> np.ndarray:
        """The standard error of the whole market's level. For an undated sale it is part of the home's own."""
        error, dated = np.zeros(len(time)), np.isfinite(time)
        error[dated] = self.whole.error_at(time[dated])
        return error


def fit_market_curve(means: Means) -> LevelCurve:
    means = means.with_spikes_discounted()
    components = (LEVEL, SLOPE, SEASON) if np.ptp(means.time) >= SEASON_YEARS else (LEVEL, SLOPE)
    return LevelCurve(means, components, _learn(components, [means]))


def _age(time: np.ndarray, means: Means) -> np.ndarray:
    return np.maximum(time - means.time[0] + LEAD_YEARS, 0)


def _kernels(components: Sequence[Component], first: np.ndarray, second: np.ndarray, means: Means) -> np.ndarray:
    return np.array([each.kernel(_age(first, means)[:, None], _age(second, means)) for each in components])


def _learn(components: Sequence[Component], series: Sequence[Means]) -> np.ndarray:
    observations = []
    for means in series:
        kernels = _kernels(components, means.time, means.time, means)
        start = np.ones_like(kernels[:1])  # This kernel takes up the starting level, and its variance is not kept.
        observations.append(Observations(means.value - means.value.mean(), np.vstack([kernels, start]), means.variance))
    expected = np.array([*(component.expected**2 for component in components), LEVEL_VARIANCE])
    return learn_variances(observations, expected, PRIOR_WEIGHT, ROUNDS)[:-1]


def _measured_inflation(covariance: np.ndarray, values: np.ndarray) -> float:
    """By how much the band was too narrow, when each quarter's mean was forecast from the periods before it.

    With covariance = LLᵀ, the values are L times independent innovations. So the error of a forecast is the
    part of the value that is made of the innovations still to come.
    """
    lower = cholesky(covariance, lower=True)
    innovations = solve_triangular(lower, values, lower=True)
    squares = []
    for start in range(QUARTER_PERIODS, len(values) - QUARTER_PERIODS + 1):
        coming = slice(start, start + QUARTER_PERIODS)
        loadings = lower[coming, coming].mean(axis=0)
        squares.append((loadings @ innovations[coming]) ** 2 / (loadings @ loadings))
    quarters = len(squares) / QUARTER_PERIODS
    return max(1.0, float((sum(squares) / QUARTER_PERIODS + PRIOR_QUARTERS) / (quarters + PRIOR_QUARTERS)) ** 0.5)
