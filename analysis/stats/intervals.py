"""A figure with its 95% interval, and the ways in which we get one."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

Z_95 = 1.959964
RESAMPLES, FEWEST_RESAMPLES = 1000, 199
RESAMPLED_ROWS = 4_000_000  # A large table gets fewer resamples, to stay within this many rows in all.
BATCH_CELLS = 100_000
# Takes arrays whose last axis runs over the sales.
Statistic = Callable[..., np.ndarray]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @classmethod
    def normal(cls, value: float, standard_error: float, z: float = Z_95) -> "Estimate":
        return cls(float(value), float(value - z * standard_error), float(value + z * standard_error))

    @classmethod
    def from_draws(cls, value: float, draws: ArrayLike) -> "Estimate":
        low, high = np.nanquantile(np.asarray(draws), [0.025, 0.975], method="weibull")  # This suits few draws too.
        return cls(float(value), float(low), float(high))

    @property
    def sign(self) -> int:
        """+1 or -1 where the whole interval is on one side of zero, else 0."""
        return (self.low > 0) - (self.high < 0)

    def map(self, monotone: Callable[[float], float]) -> "Estimate":
        low, high = sorted((float(monotone(self.low)), float(monotone(self.high))))
        return Estimate(float(monotone(self.value)), low, high)


def resamples_of(rows: int, most: int = RESAMPLES) -> int:
    return int(np.clip(RESAMPLED_ROWS // rows, FEWEST_RESAMPLES, most))


def resample(statistic: Statistic, *columns: ArrayLike, seed: int = 0, most: int = RESAMPLES) -> np.ndarray:
    """The statistic on bootstrap samples of the rows. The columns stay paired."""
    arrays = [np.asarray(column, float) for column in columns]
    rows, random = len(arrays[0]), np.random.default_rng(seed)
    count = resamples_of(rows, most)
    sizes = np.diff([*range(0, count, max(BATCH_CELLS // rows, 1)), count])
    batches = (random.integers(rows, size=(size, rows)) for size in sizes)
    return np.concatenate([statistic(*(array[picks] for array in arrays)) for picks in batches], axis=-1)


def bootstrap(statistic: Statistic, *columns: ArrayLike, seed: int = 0) -> Estimate:
    value = statistic(*(np.asarray(column, float) for column in columns))
    return Estimate.from_draws(float(value), resample(statistic, *columns, seed=seed))


def share(hits: ArrayLike) -> Estimate:
    """The share of true values, with Wilson's interval."""
    hits = np.asarray(hits, bool)
    observed, pull = hits.mean(), Z_95**2 / hits.size
    half = Z_95 * np.sqrt(observed * (1 - observed) / hits.size + pull / (4 * hits.size)) / (1 + pull)
    middle = (observed + pull / 2) / (1 + pull)
    return Estimate(float(observed), float(max(middle - half, 0)), float(min(middle + half, 1)))


def log_gap(one: Estimate, other: Estimate) -> tuple[float, float]:
    """How far one change exceeds another, in logs, and the standard error of that if they are independent."""
    one, other = one.map(np.log1p), other.map(np.log1p)
    return one.value - other.value, float(np.hypot(one.high - one.value, other.high - other.value) / Z_95)


def holm(values: np.ndarray, errors: np.ndarray, level: float = 0.05) -> np.ndarray:
    """Which values are clearly not zero, with at most `level` chance that any of them is (Holm, 1979)."""
    scores = np.abs(values) / np.where(errors > 0, errors, np.inf)
    strongest_first = np.argsort(-scores, kind="stable")
    needed = [NormalDist().inv_cdf(1 - level / 2 / left) for left in range(len(scores), 0, -1)]
    clear = np.empty(len(scores), bool)
    clear[strongest_first] = np.logical_and.accumulate(scores[strongest_first] > needed)
    return clear
