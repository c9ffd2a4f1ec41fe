"""An author's own scikit-learn regressor, fitted to the rows and columns that our models learn from."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from analysis.errors import InputError
from analysis.fitting.catalogue import predictions_of
from analysis.models.linear.terms import Filler
from analysis.results.comparison import Predictions
from analysis.roles import ROLES
from analysis.sales.calendar import DAYS_PER_YEAR
from analysis.sales.table import MIN_LEVEL_SALES, Column, Sales

MOST_LEVELS = 200  # A category gives a column to at most this many of its commonest levels.
ENCODERS = ("Encoder", "Vectorizer")


def predictions_of_other(name: str, model: Any, sales: Sales, encode: bool | None) -> Predictions:
    if not (hasattr(model, "fit") and hasattr(model, "get_params")):
        raise InputError("compare", f'"{name}" is no scikit-learn regressor.', "Give one such as Ridge().")
    if encode is None:
        encode = not any(type(step).__name__.endswith(ENCODERS) for step in _steps(model))
    columns, learning = sales.columns("linear", "flexible"), sales.learning
    filler = Filler(columns).fit(learning)

    def table(homes: pd.DataFrame) -> pd.DataFrame:
        homes = filler.transform(homes)
        return pd.concat(
            [_as_given(column, homes[column.key], learning[column.key], encode) for column in columns], axis=1
        )

    fitted = clone(model).fit(table(learning), learning["price"])
    found = predictions_of(lambda homes: np.ravel(fitted.predict(table(homes))).astype(float), learning, sales.test)
    if not (np.isfinite(found.train).all() and np.isfinite(found.test).all()):
        raise InputError("compare", f'"{name}" predicts a blank or an infinite price.', "Correct the model.")
    return found


def _steps(model: Any) -> list[Any]:
    return [model, *model.get_params(deep=True).values()]


def _as_given(column: Column, values: pd.Series, learnt: pd.Series, encode: bool) -> pd.DataFrame | pd.Series:
    """One predictor as a regressor gets it, under its role's name or else its header.

    Everything that is filled or chosen comes from the rows `learnt`.
    """
    name = column.key if column.key in ROLES else column.headers[0] if column.headers else column.label
    if column.kind == "date":
        years = (values.fillna(learnt.median()) - pd.Timestamp("1970")).dt.days / DAYS_PER_YEAR
        return (1970 + years).rename(name)
    if column.kind == "number" or not encode:
        return values.rename(name) if column.kind == "number" else values.fillna("").astype(object).rename(name)
    counts = learnt.fillna("").value_counts()
    levels = sorted(counts.index[counts >= MIN_LEVEL_SALES][:MOST_LEVELS])
    return pd.DataFrame(
        {f"{name}={level}": values.fillna("").eq(level).astype(float) for level in levels}, values.index
    )
