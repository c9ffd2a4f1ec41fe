"""Sales as arrays, for the additive and valuation models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.models.roles import AREA, BATHS, BEDS, COORDINATES, DUES, LOT, MIN_LOCATED, TIME, TYPE, counted
from analysis.models.valuation.meanings import means_none
from analysis.models.valuation.text import TextScore
from analysis.sales.calendar import years
from analysis.sales.reading.text import level_key
from analysis.sales.table import BLANK, Column
from analysis.stats.geometry import centre, project_km

MANY_VALUES = 12  # A number with more values is a measure, and one with fewer is a count or a grade.
SKEWED = 0.7  # A measure with a longer right tail than this is taken in logs.
TRIMMED_SHARE = 0.002  # This much of each tail is clipped, so that one typing mistake does not stretch the scale.
WIDEST_RANGE = 4.0  # A rare feature would otherwise lie very many standard deviations from its mean.
YEARS = (1700, 2100)  # A number whose values all lie between these is taken for a year.
UNSEEN = -1  # This is the code of a level that no sale has.


@dataclass(frozen=True)
class Scale:
    """Standardises a number, on a log scale if it is skewed."""

    zero_is_code: bool  # A living area or a year of zero stands for "has none", and is no point on the scale.
    offset: float | None  # This is added before the log is taken, so that zero is just a small amount.
    low: float = 0.0
    high: float = 0.0
    mean: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, key: str, values: np.ndarray) -> "Scale":
        values = values[np.isfinite(values)]
        others = values[values != 0]
        if len(others) == 0:
            return cls(zero_is_code=False, offset=None)
        is_year = YEARS[0] < others.min() and others.max() < YEARS[1]
        zero_is_code = bool((key == AREA or is_year) and len(others) < len(values))
        values = others if zero_is_code else values
        is_measure = len(np.unique(values)) > MANY_VALUES
        is_skewed = is_measure and key not in (BATHS, BEDS, DUES) and values.min() >= 0 and _skew(values) > SKEWED
        offset = None
        if key == AREA or is_skewed:
            offset = 0.0 if values.min() > 0 else float(np.quantile(others, 0.1 if key == LOT else 0.5))
            values = np.log(values + offset)
        top = 1 if key == LOT else 1 - TRIMMED_SHARE  # Acreage is rare but real, and more of it should count.
        trimmed = np.quantile(values, [TRIMMED_SHARE, top], method="nearest")
        low, high = trimmed if is_measure and np.ptp(trimmed) > 0 else (values.min(), values.max())
        kept = np.clip(values, low, high)
        is_lumpy = np.unique(kept, return_counts=True)[1].max() > len(kept) / 2
        spread = max(kept.std(), is_lumpy * (high - low) / WIDEST_RANGE) if high > low else 1.0
        return cls(zero_is_code, offset, low, high, kept.mean(), spread)

    def __call__(self, values: np.ndarray, clip: bool = True) -> np.ndarray:
        """NaN for a blank, and for a zero that is a code."""
        values = np.where(values == 0, np.nan, values) if self.zero_is_code else values
        values = values if self.offset is None else np.log(np.maximum(values + self.offset, 1e-9))
        return ((np.clip(values, self.low, self.high) if clip else values) - self.mean) / self.spread

    @property
    def ends(self) -> tuple[float, float]:
        return (self.low - self.mean) / self.spread, (self.high - self.mean) / self.spread

    def inverse(self, scaled: np.ndarray) -> np.ndarray:
        values = self.mean + self.spread * scaled
        return values if self.offset is None else np.exp(values) - self.offset


@dataclass(frozen=True)
class Arrays:
    """Each has a row per home."""

    raw: np.ndarray  # These are the numbers as given, with living area first.
    scaled: np.ndarray  # These are the same numbers, standardised.
    codes: np.ndarray  # Each category has its level's code, and the commonest is 0.
    place: np.ndarray  # It is in km east and north.
    time: np.ndarray  # It is in years.

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: np.ndarray | slice) -> "Arrays":
        return Arrays(*(getattr(self, part.name)[rows] for part in fields(self)))

    @staticmethod
    def stacked(*groups: "Arrays") -> "Arrays":
        return Arrays(*(np.concatenate([getattr(group, part.name) for group in groups]) for part in fields(Arrays)))

    @property
    def area(self) -> np.ndarray:
        return self.raw[:, 0]

    @property
    def scaled_area(self) -> np.ndarray:
        return np.nan_to_num(self.scaled[:, 0])

    @property
    def located(self) -> np.ndarray:
        return np.isfinite(self.place[:, 0])

    def repeated(self, times: int) -> "Arrays":
        """Copies of the first home."""
        return self[np.zeros(times, int)]

    def thinned(self, rows: int) -> "Arrays":
        """About that many rows, evenly spaced, for a mean or a spread."""
        return self[:: len(self) // rows + 1]


class Features:
    """Learns from the sales how to scale each number and code each level, and then turns homes into `Arrays`."""

    def __init__(self, columns: Sequence[Column], scores: Mapping[str, TextScore] | None, X: pd.DataFrame) -> None:
        """A text that has one of the `scores` becomes a number, which no output shows."""
        self.scores = scores or {}
        columns = [*columns, *(Column(key, shown=False) for key in self.scores)]
        X = self._scored(X)
        self.by_key_ = {column.key: column for column in columns}
        keys = self.by_key_.keys()
        self.has_place_ = set(COORDINATES) <= keys and X["latitude"].count() >= MIN_LOCATED
        self.origin_ = centre(X["latitude"], X["longitude"]) if self.has_place_ else (0.0, 0.0)
        self.has_time_ = TIME in keys and X[TIME].nunique() > 1
        numbers = [column.key for column in columns if column.kind == "number" and column.key not in COORDINATES]
        self.numbers_ = sorted(numbers, key=lambda key: key != AREA)
        self.scales_ = {key: Scale.of(key, X[key].to_numpy(float)) for key in self.numbers_}
        self.categories_ = [column.key for column in columns if column.kind == "category"]
        self.levels_ = {key: pd.Series(counted(X[key], _key)) for key in self.categories_}
        self.codes_ = {key: {level: n for n, level in enumerate(counts.index)} for key, counts in self.levels_.items()}
        self.none_levels_ = {
            key: {_key(level) for level in X[key].unique() if means_none(level, self.by_key_[key])}
            for key in self.categories_
        }
        self.types_with_land_ = self._types_with_land(X)

    def _scored(self, X: pd.DataFrame) -> pd.DataFrame:
        scores = {key: score.transform(X[key]) if key in X else np.nan for key, score in self.scores.items()}
        return X.assign(**scores) if scores else X

    def _types_with_land(self, X: pd.DataFrame) -> list[int]:
        """The property types for which a lot of zero is a gap in the record, since nearly all have a sizeable one."""
        if LOT not in self.numbers_:
            return []
        types = self._codes(TYPE, X[TYPE]) if TYPE in self.levels_ else np.full(len(X), UNSEEN)
        lower_quartiles = X[LOT].groupby(types).quantile(0.25)
        return list(lower_quartiles.index[lower_quartiles >= X[LOT][X[LOT] > 0].quantile(0.1)])

    def transform(self, X: pd.DataFrame) -> Arrays:
        raw = self._scored(X)[self.numbers_].to_numpy(float, copy=True)
        codes = [self._codes(key, X[key]) for key in self.categories_]
        if self.types_with_land_:
            types = codes[self.categories_.index(TYPE)] if TYPE in self.levels_ else UNSEEN
            lots = raw[:, self.numbers_.index(LOT)]
            lots[(lots == 0) & np.isin(types, self.types_with_land_)] = np.nan
        place = project_km(X["latitude"], X["longitude"], self.origin_) if self.has_place_ else None
        return Arrays(
            raw=np.ascontiguousarray(raw),  # Rows are picked from it far more often than columns.
            scaled=np.column_stack([scale(values) for scale, values in zip(self.scales_.values(), raw.T, strict=True)]),
            codes=np.column_stack(codes).astype(np.int32) if codes else np.empty((len(X), 0), np.int32),
            place=np.full((len(X), 2), np.nan) if place is None else place,
            time=years(X[TIME]) if self.has_time_ else np.full(len(X), np.nan),
        )

    def with_values(self, data: Arrays, key: str, values: Sequence[object] | np.ndarray) -> Arrays:
        """The homes with one column replaced. It may be a number or a category."""
        if key in self.levels_:
            return self.with_codes(data, key, [self.code(key, level) for level in values])
        index, raw, scaled = self.numbers_.index(key), data.raw.copy(), data.scaled.copy()
        raw[:, index] = values
        scaled[:, index] = self.scales_[key](raw[:, index])
        return replace(data, raw=raw, scaled=scaled)

    def with_codes(self, data: Arrays, key: str, codes: ArrayLike) -> Arrays:
        if key not in self.levels_:
            return data
        changed = data.codes.copy()
        changed[:, self.categories_.index(key)] = codes
        return replace(data, codes=changed)

    def values_of(self, data: Arrays, key: str) -> np.ndarray:
        return data.raw[:, self.numbers_.index(key)]

    def codes_of(self, data: Arrays, key: str) -> np.ndarray:
        """All unseen where the column is no predictor."""
        if key not in self.levels_:
            return np.full(len(data), UNSEEN, np.int32)
        return data.codes[:, self.categories_.index(key)]

    def types_of(self, data: Arrays) -> np.ndarray:
        return self.codes_of(data, TYPE)

    def code(self, key: str, level: object) -> int:
        return self.codes_[key].get(_key(level), UNSEEN)

    def _codes(self, key: str, values: pd.Series) -> np.ndarray:
        rows, distinct = pd.factorize(values.array, use_na_sentinel=False)
        return np.array([self.code(key, level) for level in distinct.tolist()], np.int32)[rows]


def standardised(data: Arrays) -> np.ndarray:
    """The standardised numbers with nothing blank. An unknown one is average, and having none is having little."""
    return np.where(np.isnan(data.scaled) & (data.raw == 0), -2.0, np.nan_to_num(data.scaled))


def _skew(values: np.ndarray) -> float:
    return float(np.mean(((values - values.mean()) / values.std()) ** 3))


@lru_cache(maxsize=10_000, typed=True)
def _key(level: object) -> str:
    return BLANK if pd.isna(level) else level_key(level)
