"""Features as columns of a linear model or a forest. A term is fitted on training rows as it is made."""

from collections.abc import Sequence
from typing import Protocol, Self

import numpy as np
import pandas as pd
from scipy import sparse, special

from analysis.models.linear.transforms import Form, log_log_slope
from analysis.sales.calendar import years
from analysis.sales.columns.vocabulary import value_is
from analysis.sales.reading.text import level_key, map_distinct, whole_number
from analysis.sales.table import BLANK, MIN_LEVEL_SALES, Column

POOLED = "\0pooled"
LARGE_PERCENTILE = 0.8  # A home is large above this quantile of its neighbourhood's areas.
MIN_SALES_FOR_CUTOFF = 20  # A place with fewer sales takes the cutoff of its ZIP code, or else the study's.
POWER_RANGE = (0.1, 3.0)
MOST_FOREST_LEVELS = 40  # A category's further levels would slow each split, and seldom be chosen.


class Term(Protocol):
    column: Column

    def __call__(self, frame: pd.DataFrame) -> np.ndarray: ...


class NumberTerm:
    def __init__(self, column: Column, training: pd.DataFrame, form: Form | None = None) -> None:
        self.column, self.form = column, form or Form()
        self.mean = self.form(training[column.key].to_numpy(float)).mean()

    def at(self, values: np.ndarray) -> np.ndarray:
        return self.form(values) - self.mean

    def __call__(self, frame: pd.DataFrame) -> np.ndarray:
        return self.at(frame[self.column.key].to_numpy(float))[:, None]


class LevelTerm:
    """Dummies against the most common level. Rare and unseen levels are pooled."""

    def __init__(self, column: Column, training: pd.DataFrame, most_levels: int | None = None) -> None:
        self.column = column
        counts = self.levels_of(training).value_counts().to_dict()
        ranked = sorted(counts, key=lambda level: (-counts[level], level_key(level)))
        common = [level for level in ranked if counts[level] >= MIN_LEVEL_SALES][:most_levels] or ranked[:1]
        self.reference = next(filter(self.can_quote, common), common[0])
        self.levels = [level for level in common if level != self.reference]
        if len(common) < len(ranked):
            self.levels.append(POOLED)

    def levels_of(self, frame: pd.DataFrame) -> pd.Series:
        values = frame[self.column.key]
        return (values if values.dtype == "str" else map_distinct(values, lambda v: whole_number(str(v)))).fillna(BLANK)

    def can_quote(self, level: str) -> bool:
        if level == BLANK:
            return self.column.blank_means_none
        return level != POOLED and not value_is("unknown", level)

    def label(self, level: str) -> str:
        return "all others" if level == POOLED else self.column.level(level)

    def __call__(self, frame: pd.DataFrame) -> np.ndarray:
        return self._codes(frame)[:, None] == np.arange(len(self.levels))

    def as_sparse(self, frame: pd.DataFrame) -> sparse.csr_array:
        codes = self._codes(frame)
        rows = np.flatnonzero(codes >= 0)
        return sparse.csr_array((np.ones(len(rows)), (rows, codes[rows])), shape=(len(frame), len(self.levels)))

    def _codes(self, frame: pd.DataFrame) -> np.ndarray:
        """Each row's column, or -1."""
        columns = {level: place for place, level in enumerate(self.levels)} | {self.reference: -1}
        rows, distinct = self.levels_of(frame).array.factorize()
        return np.array([columns.get(level, columns.get(POOLED, -1)) for level in distinct.tolist()], int)[rows]


class SteppedTerm(LevelTerm):
    """A number with few values, as a category. A rare value joins its nearest common one."""

    def __init__(self, column: Column, training: pd.DataFrame) -> None:
        self.column, values = column, training[column.key]
        counts = values.value_counts()
        self.steps = np.sort(counts.index[counts >= min(MIN_LEVEL_SALES, counts.max())].to_numpy(float))
        self.names = np.array([f"{step:g}" for step in self.steps])
        self.ranges = values.groupby(self.levels_of(training)).agg(["min", "max"])
        super().__init__(column, training)

    def levels_of(self, frame: pd.DataFrame) -> pd.Series:
        nearest = np.searchsorted((self.steps[1:] + self.steps[:-1]) / 2, frame[self.column.key].to_numpy(float))
        return pd.Series(self.names[nearest], index=frame.index, dtype="str")

    def label(self, level: str) -> str:
        low, high = self.ranges.loc[level]
        if low == high and level_key(level) in self.column.level_labels:
            return self.column.level(level)
        text = f"{low:g}" if low == high else f"{low:g} to {high:g}"
        return f"{text} {self.column.unit.removesuffix('s') if text == '1' else self.column.unit}".strip()


class TimeTerm:
    """Sale time as a line, or a bent one. An undated sale has an indicator of its own and no time."""

    def __init__(self, column: Column, training: pd.DataFrame, bends_per_year: float = 0) -> None:
        time = years(training[column.key])
        dated = time[np.isfinite(time)] if np.isfinite(time).any() else np.zeros(1)
        bends = int(min(np.ptp(dated) * bends_per_year, len(dated) / 100, 20))
        self.column, self.mean, self.has_undated = column, dated.mean(), bool(np.isnan(time).any())
        self.bends = np.quantile(dated, np.linspace(0, 1, bends + 2)[1:-1])

    def __call__(self, frame: pd.DataFrame) -> np.ndarray:
        time = years(frame[self.column.key])[:, None]
        columns = np.nan_to_num(np.hstack([time - self.mean, np.maximum(time - self.bends, 0)]))
        return np.hstack([columns, np.isnan(time)]) if self.has_undated else columns


class AreaTerm:
    """Living area as a small-home and a large-home column, each raised to its group's power."""

    def __init__(self, column: Column, training: pd.DataFrame, price: np.ndarray) -> None:
        self.column, area = column, training["living_area"]
        self.overall_cutoff = area.quantile(LARGE_PERCENTILE)
        self.cutoffs = {}
        for key in ("neighborhood", "zip"):
            if key in training:
                groups = area.groupby(training[key])
                self.cutoffs[key] = groups.quantile(LARGE_PERCENTILE)[groups.size() >= MIN_SALES_FOR_CUTOFF].to_dict()
        large = self.is_large(training)
        slopes = [log_log_slope(area.to_numpy()[group], price[group]) for group in (~large, large)]
        self.powers = np.clip(slopes, *POWER_RANGE)

    def is_large(self, frame: pd.DataFrame) -> np.ndarray:
        cutoff = pd.Series(np.nan, index=frame.index)
        for key, cutoffs in self.cutoffs.items():
            cutoff = cutoff.fillna(map_distinct(frame[key], cutoffs.get, float))
        return (frame["living_area"] > cutoff.fillna(self.overall_cutoff)).to_numpy()

    def __call__(self, frame: pd.DataFrame) -> np.ndarray:
        large = self.is_large(frame)
        return frame[["living_area"]].to_numpy(float) ** self.powers * np.column_stack([~large, large])


class FreeAreaTerm:
    """Living area for reading as dollars: each size group has its own intercept, and its power may move.

    Beside a group's column A^p stands its derivative by the power, A^p log A. An interval then allows for
    the power having been fitted.
    """

    def __init__(self, searched: AreaTerm, training: pd.DataFrame) -> None:
        self.column, self.searched = searched.column, searched
        self.pivot = max(float(training["living_area"].median()), 1.0)  # This keeps the columns near 1.

    def at(self, area: np.ndarray, large: np.ndarray) -> np.ndarray:
        size, groups = area[:, None] / self.pivot, np.column_stack([~large, large])
        powered = size**self.searched.powers * groups
        return np.column_stack([powered, special.xlogy(powered, size), large])

    def __call__(self, frame: pd.DataFrame) -> np.ndarray:
        return self.at(frame["living_area"].to_numpy(float), self.searched.is_large(frame))


def plain_term(column: Column, training: pd.DataFrame, most_levels: int | None = None) -> Term:
    if column.kind == "category":
        return LevelTerm(column, training, most_levels)
    return TimeTerm(column, training) if column.kind == "date" else NumberTerm(column, training)


def dense_design(terms: Sequence[Term], frame: pd.DataFrame, dtype: type = float) -> tuple[np.ndarray, list[str]]:
    """The terms' columns side by side, and the feature that owns each."""
    blocks = [term(frame) for term in terms]
    owners = [term.column.key for term, block in zip(terms, blocks, strict=True) for _ in range(block.shape[1])]
    return np.hstack(blocks, dtype=dtype), owners


def sparse_design(terms: Sequence[Term], frame: pd.DataFrame) -> sparse.csr_array:
    """The terms' columns, then an intercept."""
    blocks = [term.as_sparse(frame) if isinstance(term, LevelTerm) else sparse.csr_array(term(frame)) for term in terms]
    return sparse.hstack([*blocks, sparse.csr_array(np.ones((len(frame), 1)))], format="csr", dtype=float)


def informative_columns(term: Term, frame: pd.DataFrame) -> np.ndarray:
    """Which of a term's columns say something of a home, and not merely that a value is unknown.

    Two features that are blank on the same rows do not repeat each other.
    """
    if isinstance(term, LevelTerm):
        return np.array([term.can_quote(level) for level in term.levels], bool)
    width = term(frame.iloc[:1]).shape[1]
    return np.arange(width) < width - (isinstance(term, TimeTerm) and term.has_undated)


class Filler:
    """Fills each number by its column's rule. The median is that of the property type, where it has one."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns

    def fit(self, X: pd.DataFrame) -> Self:
        self.overall_: dict[str, float] = {}
        self.by_type_: dict[str, pd.Series] = {}
        for column in self.columns:
            if column.kind != "number":
                continue
            values = X[column.key].dropna()
            if column.fill == "zero" or values.empty:
                self.overall_[column.key] = 0.0
            elif column.fill == "mode":
                self.overall_[column.key] = values.mode().min()
            else:
                self.overall_[column.key] = values.agg(column.fill)
            if column.fill == "median" and "property_type" in X:
                self.by_type_[column.key] = values.groupby(X["property_type"]).median()
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        filled = {}
        for key, overall in self.overall_.items():
            if (values := X[key]).hasnans:
                if key in self.by_type_:
                    values = values.fillna(map_distinct(X["property_type"], self.by_type_[key].get, float))
                filled[key] = values.fillna(overall)
        return X.assign(**filled)
