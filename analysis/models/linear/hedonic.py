"""The refitted stepwise model whose coefficients are read as dollars."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.models.linear.terms import POOLED, FreeAreaTerm, LevelTerm, Term, sparse_design
from analysis.stats.regression import LeastSquares

SAME_ROWS = 0.9  # Two levels become one indicator if they share this much of their rows.
MOST_ROUNDS = 3


@dataclass(frozen=True)
class Level:
    term: LevelTerm
    name: str
    place: int


class HedonicModel:
    def __init__(self, terms: Sequence[Term], unfilled: pd.DataFrame, frame: pd.DataFrame) -> None:
        self.terms, self.unfilled, self.frame = terms, unfilled, frame
        self.area = next(term for term in terms if isinstance(term, FreeAreaTerm))
        ends = np.cumsum([0, *(term(frame.iloc[:1]).shape[1] for term in terms)])
        self.places = {term.column.key: range(*span) for term, span in zip(terms, pairwise(ends), strict=True)}
        design = sparse_design(terms, frame).tocsc()
        self.groups = self._group_levels(design)
        design = _merge(design, self.groups)
        self.fit = LeastSquares(design.tocsr(), frame["price"].to_numpy())

    @cached_property
    def design(self) -> sparse.csc_array:
        """The design matrix, stored by columns.

        A large study's takes tens of megabytes, so it is made only if it is asked for.
        """
        return self.fit.design.tocsc()

    def _group_levels(self, design: sparse.csc_array) -> list[list[Level]]:
        """Levels of different columns that mark nearly the same rows belong together."""
        levels = [
            Level(term, name, place)
            for term in self.terms
            if isinstance(term, LevelTerm)
            for name, place in zip(term.levels, self.places[term.column.key], strict=True)
            if name != POOLED
        ]
        marks = design[:, [level.place for level in levels]]
        shared = (marks.T @ marks).toarray()
        alike = shared >= SAME_ROWS * (np.add.outer(np.diag(shared), np.diag(shared)) - shared)
        groups = {place: [level] for place, level in enumerate(levels)}
        for first, second in combinations(range(len(levels)), 2):
            if alike[first, second] and first in groups and second in groups:
                groups[first] += groups.pop(second)
        # A group is reported under a column that must be shown, and by a level that has a name.
        return [
            sorted(group, key=lambda level: (not level.term.can_quote(level.name), not level.term.column.always))
            for group in groups.values()
        ]

    def change_in(self, key: str, change: np.ndarray | float) -> np.ndarray:
        """A change in one term's columns, as weights on all the coefficients."""
        weights = np.zeros(len(self.fit.coef))
        weights[self.places[key]] = change
        return weights


def fit_without_influential_rows(terms: Sequence[Term], unfilled: pd.DataFrame, frame: pd.DataFrame) -> HedonicModel:
    """One mistyped area among 100,000 sales can halve the worth of a square foot, so such rows are set aside."""
    model = HedonicModel(terms, unfilled, frame)
    for _ in range(MOST_ROUNDS):  # One such row can hide the next.
        fit = model.fit
        ordinary = fit.cooks_distance <= 1
        if ordinary.all() or fit.freedom < len(frame) / 2:
            break
        model = HedonicModel(terms, model.unfilled[ordinary], model.frame[ordinary])
    return model


def _merge(design: sparse.csc_array, groups: list[list[Level]]) -> sparse.csc_array:
    """Each group's first column marks the rows of all its levels, and its other columns are emptied."""
    target = np.arange(design.shape[1])
    for group in groups:
        target[[level.place for level in group]] = group[0].place
    mover = sparse.csc_array((np.ones(len(target)), (np.arange(len(target)), target)), shape=(len(target),) * 2)
    merged = (design @ mover).tocsc()
    for group in groups:
        merged.data[merged.indptr[group[0].place] : merged.indptr[group[0].place + 1]] = 1
    return merged
