"""Search the forest, and rank the features by it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.fitting.catalogue import Trained
from analysis.fitting.workers import worker_count
from analysis.models import forest
from analysis.models.folds import shuffled
from analysis.models.linear.terms import MOST_FOREST_LEVELS, Filler, dense_design, plain_term
from analysis.results.comparison import ForestResult, ForestSetting, Importance, Predictions
from analysis.sales.table import Column, Sales
from analysis.settings import Forest

MOST_FEATURES = 80


def train(sales: Sales, options: Forest) -> Trained[ForestResult]:
    """The trees themselves would fill gigabytes, so what is kept of them is all that is ever asked."""
    learning = shuffled(sales.learning)
    columns = _columns(sales, learning)
    X, owners = _design(columns, learning, sales.test)
    price = learning["price"].to_numpy()
    setting, trials, grown = forest.search_forest(X, price, options, sales.seed, worker_count() + 1)
    labels = {column.key: column.label for column in columns}

    def ranked(values: Iterable[tuple[str, float]]) -> tuple[Importance, ...]:
        return tuple(Importance(key, labels[key], float(value)) for key, value in sorted(values, key=lambda v: -v[1]))

    result = ForestResult(
        setting=setting,
        trials=tuple(trials),
        searched_rows=min(len(price), forest.SEARCH_ROWS),
        rows_per_tree=min(len(price), forest.ROWS_PER_TREE),
        impurity=ranked(_by_feature(grown.impurity[setting.trees], owners).items()),
        permutation=ranked(forest.permutation_importance(grown, X, price, owners, sales.seed).items()),
    )
    fitted, tested = np.split(grown.predictions[setting.trees], [grown.scored])
    return Trained(result, Predictions(fitted, price[: grown.scored], tested))


def quick_importances(sales: Sales, rows: pd.DataFrame) -> dict[str, float]:
    """From the small forest that the search starts with, grown on these rows alone."""
    rows = shuffled(rows)
    return _importances(_columns(sales, rows), rows, forest.FIRST_SETTING, sales.seed)


def _columns(sales: Sales, rows: pd.DataFrame) -> Sequence[Column]:
    """A forest's time grows with its columns, so a wide table's are first ranked by a cheap one."""
    columns = sales.columns("linear", "flexible")
    if len(columns) <= MOST_FEATURES:
        return columns
    importances = _importances(columns, rows, replace(forest.FIRST_SETTING, features="sqrt"), sales.seed)
    kept = sorted(importances, key=lambda key: -importances[key])[:MOST_FEATURES]
    return [column for column in columns if column.key in kept]


def _importances(columns: Sequence[Column], rows: pd.DataFrame, setting: ForestSetting, seed: int) -> dict[str, float]:
    rows = rows.iloc[: forest.SEARCH_ROWS]
    X, owners = _design(columns, rows, rows.iloc[:0])
    return _by_feature(forest.grow(X, rows["price"].to_numpy(), setting, seed).impurity[setting.trees], owners)


def _design(columns: Sequence[Column], learning: pd.DataFrame, new: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    filled = Filler(columns).fit(learning).transform(pd.concat([learning, new]))
    terms = [plain_term(column, filled.iloc[: len(learning)], MOST_FOREST_LEVELS) for column in columns]
    X, owners = dense_design(terms, filled, np.float32)
    return np.ascontiguousarray(X), owners


def _by_feature(values: np.ndarray, owners: list[str]) -> dict[str, float]:
    return pd.Series(values).groupby(owners).sum().to_dict()
