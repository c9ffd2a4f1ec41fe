"""Sales as arrays, for the additive and valuation models."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd

from analysis.models.roles import AREA, COORDINATES, MIN_LOCATED, TIME, TYPE, counted
from analysis.sales.reading.text import level_key
from analysis.sales.table import BLANK, Column
from analysis.stats.geometry import centre, project_km
from analysis.stats.periods import years

MANY_VALUES = 12  # with more, a number is a measure; with fewer, a count or a grade
SKEWED = 0.7  # a measure with a longer right tail than this is taken in logs
TRIMMED_SHARE = 0.002  # of each tail, so that one typing mistake does not stretch the scale
UNSEEN = -1  # the code of a level that no sale has


@dataclass(frozen=True)
class Scale:
    """Standardises a number: on a log scale if it is skewed, and apart from zeros that mean "has none"."""

    zero_is_none: bool
    logged: bool
    low: float
    high: float
    mean: float
    spread: float

    @classmethod
    def of(cls, values: np.ndarray, is_area: bool) -> "Scale":
        values = values[np.isfinite(values)]
        is_measure = len(np.unique(values)) > MANY_VALUES
        zero_is_none = (is_area or is_measure) and values.min(initial=0) == 0 and bool((values == 0).any())
        values = values[values != 0] if zero_is_none else values
        if len(values) == 0:
            return cls(zero_is_none, logged=False, low=0, high=0, mean=0, spread=1)
        logged = values.min() > 0 and (is_area or (is_measure and np.ptp(values) > 0 and _skew(values) > SKEWED))
        values = np.log(values) if logged else values
        trimmed = np.quantile(values, [TRIMMED_SHARE, 1 - TRIMMED_SHARE], method="nearest")
        low, high = trimmed if is_measure and np.ptp(trimmed) > 0 else (values.min(), values.max())
        kept = np.clip(values, low, high)
        return cls(zero_is_none, bool(logged), low, high, kept.mean(), kept.std() if high > low else 1.0)

    def __call__(self, values: np.ndarray, clip: bool = True) -> np.ndarray:
        """NaN for a blank and for "has none"."""
        values = np.where(values == 0, np.nan, values) if self.zero_is_none else values
        values = np.log(np.maximum(values, 1e-9)) if self.logged else values
        return ((np.clip(values, self.low, self.high) if clip else values) - self.mean) / self.spread


@dataclass(frozen=True)
class Arrays:
    """Each has a row per home."""

    raw: np.ndarray  # the numbers as they are, living area first
    scaled: np.ndarray  # the same, standardised
    codes: np.ndarray  # each category's level, the commonest being 0
    place: np.ndarray  # km east and north
    time: np.ndarray  # years

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: np.ndarray | slice) -> "Arrays":
        return Arrays(*(getattr(self, part.name)[rows] for part in fields(self)))

    @property
    def area(self) -> np.ndarray:
        return self.raw[:, 0]

    @property
    def scaled_area(self) -> np.ndarray:
        return np.nan_to_num(self.scaled[:, 0])

    @property
    def located(self) -> np.ndarray:
        return np.isfinite(self.place[:, 0])

    def thinned(self, rows: int) -> "Arrays":
        """About that many rows, evenly spaced, for a mean or a spread."""
        return self[:: len(self) // rows + 1]


class Features:
    def __init__(self, columns: Sequence[Column] = ()) -> None:
        self.columns = columns

    def fit(self, X: pd.DataFrame) -> Self:
        keys = {column.key for column in self.columns}
        self.has_place_ = set(COORDINATES) <= keys and X["latitude"].count() >= MIN_LOCATED
        self.origin_ = centre(X["latitude"], X["longitude"]) if self.has_place_ else (0.0, 0.0)
        self.has_time_ = TIME in keys and X[TIME].nunique() > 1
        numbers = [column.key for column in self.columns if column.kind == "number" and column.key not in COORDINATES]
        self.numbers_ = sorted(numbers, key=lambda key: key != AREA)
        self.scales_ = [Scale.of(X[key].to_numpy(float), key == AREA) for key in self.numbers_]
        self.categories_ = [column.key for column in self.columns if column.kind == "category"]
        self.levels_ = {key: pd.Series(counted(X[key], _key)) for key in self.categories_}
        self.codes_ = {key: {level: n for n, level in enumerate(counts.index)} for key, counts in self.levels_.items()}
        return self

    def transform(self, X: pd.DataFrame) -> Arrays:
        raw = X[self.numbers_].to_numpy(float)
        codes = [self._codes(key, X[key]) for key in self.categories_]
        return Arrays(
            raw=raw,
            scaled=self._scaled(raw),
            codes=np.column_stack(codes).astype(np.int32) if codes else np.empty((len(X), 0), np.int32),
            place=project_km(X["latitude"], X["longitude"], self.origin_)
            if self.has_place_
            else np.full((len(X), 2), np.nan),
            time=years(X[TIME]) if self.has_time_ else np.full(len(X), np.nan),
        )

    def with_numbers(self, data: Arrays, raw: np.ndarray) -> Arrays:
        return replace(data, raw=raw, scaled=self._scaled(raw))

    def with_number(self, data: Arrays, key: str, values: np.ndarray) -> Arrays:
        index, raw, scaled = self.numbers_.index(key), data.raw.copy(), data.scaled.copy()
        raw[:, index], scaled[:, index] = values, self.scales_[index](values)
        return replace(data, raw=raw, scaled=scaled)

    def codes_of(self, data: Arrays, key: str) -> np.ndarray:
        """All unseen where the column is no predictor."""
        return (
            data.codes[:, self.categories_.index(key)] if key in self.levels_ else np.full(len(data), UNSEEN, np.int32)
        )

    def types_of(self, data: Arrays) -> np.ndarray:
        return self.codes_of(data, TYPE)

    def code(self, key: str, level: object) -> int:
        return self.codes_[key].get(_key(level), UNSEEN)

    def _codes(self, key: str, values: pd.Series) -> np.ndarray:
        rows, distinct = pd.factorize(values.array, use_na_sentinel=False)
        return np.array([self.code(key, level) for level in distinct.tolist()], np.int32)[rows]

    def _scaled(self, raw: np.ndarray) -> np.ndarray:
        return np.column_stack([scale(values) for scale, values in zip(self.scales_, raw.T, strict=True)])


def _skew(values: np.ndarray) -> float:
    return float(np.mean(((values - values.mean()) / values.std()) ** 3))


@lru_cache(maxsize=10_000, typed=True)
def _key(level: object) -> str:
    return BLANK if pd.isna(level) else level_key(level)
