"""Forward selection by cross-validated R², in its two recipes. A candidate's lift is the rise that it gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.feature_selection import f_regression

from analysis.models.folds import inner_folds, seeded_sample
from analysis.models.linear.lift import FoldScorer, elastic_net_screen
from analysis.models.linear.terms import (
    AreaTerm,
    Filler,
    LevelTerm,
    NumberTerm,
    SteppedTerm,
    Term,
    dense_design,
    informative_columns,
    plain_term,
    sparse_design,
)  # fmt: skip
from analysis.models.linear.transforms import box_cox_exponent, choose_form
from analysis.results.effects import Fate
from analysis.sales.table import FEW_VALUES, Column
from analysis.stats.correlation import conflicts
from analysis.stats.regression import LeastSquares

SEARCH_ROWS = 12_000
MOST_TRIED = 100  # Later candidates are screened out, since each try costs more than the last.
MIN_LIFT = 1e-7  # A smaller rise is rounding error.


@dataclass(eq=False)
class StepwiseModel:
    """Least squares on the features that raise cross-validated R², taken in the recipe's order."""

    columns: Sequence[Column]
    recipe: Literal["f_score", "forest_order"] = "f_score"
    importances: Mapping[str, float] | None = None  # The forest-order recipe ranks the candidates by these.

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        price = np.asarray(y, float)
        self.filler_ = Filler(self.columns).fit(X)
        frame = self.filler_.transform(X).assign(price=price)
        sample = seeded_sample(frame, SEARCH_ROWS)
        self.searched_rows_ = len(sample)
        self.box_cox_ = box_cox_exponent(sample["price"].to_numpy())
        area = next(column for column in self.columns if column.key == "living_area")
        self.area_ = AreaTerm(area, frame, price)
        candidates = [self._term(column, frame) for column in self.columns if column is not area]
        self.terms_ = self._search([self.area_, *candidates], sample)
        self.coef_ = LeastSquares(sparse_design(self.terms_, frame), price).coef
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return sparse_design(self.terms_, self.filler_.transform(X)) @ self.coef_

    def number_term(self, column: Column, frame: pd.DataFrame) -> NumberTerm:
        form = choose_form(frame[column.key].to_numpy(float), frame["price"].to_numpy(float), self.box_cox_)
        return NumberTerm(column, frame, form)

    def _term(self, column: Column, frame: pd.DataFrame) -> Term:
        if column.kind != "number":
            return plain_term(column, frame)
        if self.recipe == "forest_order" and frame[column.key].nunique() < FEW_VALUES:
            return SteppedTerm(column, frame)
        return self.number_term(column, frame)

    def _search(self, terms: list[Term], sample: pd.DataFrame) -> list[Term]:
        design, owners = dense_design(terms, sample)
        price, folds = sample["price"].to_numpy(), inner_folds(sample)
        places = {term.column.key: [i for i, key in enumerate(owners) if key == term.column.key] for term in terms}
        published = self.recipe == "f_score"
        screened = [
            place
            for term in terms
            if published or not isinstance(term, LevelTerm)
            for place in compress(places[term.column.key], informative_columns(term, sample))
        ]
        clashes, self.threshold_ = conflicts(design[:, screened], [owners[i] for i in screened])
        if published:
            with np.errstate(all="ignore"):
                scores = np.nan_to_num(f_regression(design, price)[0])
            rank = {key: scores[columns].max(initial=0) for key, columns in places.items()}
            survives = np.ones(len(owners), bool)
        else:
            rank = {key: (self.importances or {}).get(key, 0.0) for key in places}
            survives = elastic_net_screen(design, price, folds).coef_ != 0

        scorer = FoldScorer(design, price, folds)
        kept, columns, self.fates_ = terms[:1], places["living_area"], []
        r_squared = scorer.mean_r_squared(columns, published)
        for term in sorted(terms[1:], key=lambda term: -rank[term.column.key]):
            key, label = term.column.key, term.column.label
            rivals = {other.column: clashes.get(frozenset((key, other.column.key)), 0) for other in kept}
            rival = max(rivals, key=rivals.__getitem__)
            if rivals[rival]:
                self.fates_.append(Fate(key, label, "conflict", _form_name(term), rival=rival.label, rho=rivals[rival]))
            elif not survives[places[key]].any() or len(self.fates_) >= MOST_TRIED:
                self.fates_.append(Fate(key, label, "screened out" if places[key] else "no lift", _form_name(term)))
            else:
                lift = scorer.mean_r_squared(columns + places[key], published) - r_squared
                self.fates_.append(Fate(key, label, "kept" if lift > MIN_LIFT else "no lift", _form_name(term), lift))
                if lift > MIN_LIFT:
                    kept, columns = [*kept, term], columns + places[key]
                    r_squared += lift
        return kept


def _form_name(term: Term) -> str:
    if not isinstance(term, NumberTerm):
        return "levels" if isinstance(term, LevelTerm) else "as it is"
    names = {"plain": "as it is", "power": f"power {term.form.exponent:.2f}".replace("-", "−"), "box-cox": "Box-Cox"}
    return names[term.form.kind] + (", uneven" if term.form.uneven else "")
