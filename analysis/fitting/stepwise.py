"""The two stepwise recipes, each with its error on rows that played no part in its search."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.fitting.forest import quick_importances
from analysis.fitting.trained import Trained, predictions_of
from analysis.models.folds import ENOUGH_HELD_OUT, fold_of
from analysis.models.linear.stepwise import StepwiseModel
from analysis.results.comparison import ForestResult
from analysis.sales.table import Sales


@dataclass(frozen=True)
class Searched:
    stepwise: StepwiseModel
    cv_rmse: float


def by_f_score(sales: Sales) -> Trained[Searched]:
    def recipe(rows: pd.DataFrame) -> StepwiseModel:
        return StepwiseModel(sales.columns("linear"), "f_score")

    return _train(sales, recipe(sales.learning), recipe)


def by_forest_order(sales: Sales, forest: Trained[ForestResult]) -> Trained[Searched]:
    def recipe(rows: pd.DataFrame) -> StepwiseModel:
        return StepwiseModel(sales.columns("linear"), "forest_order", quick_importances(sales, rows))

    importances = {entry.key: entry.value for entry in forest.model.impurity}
    return _train(sales, StepwiseModel(sales.columns("linear"), "forest_order", importances), recipe)


def _train(sales: Sales, model: StepwiseModel, recipe: Callable[[pd.DataFrame], StepwiseModel]) -> Trained[Searched]:
    """The whole search, its order too, is run again without each fold."""
    rows = sales.learning
    folds, errors = fold_of(rows["draw"]), list[float]()
    for fold in np.unique(folds)[::-1]:
        if len(errors) < ENOUGH_HELD_OUT:
            known, new = rows[folds != fold], rows[folds == fold]
            errors += list(recipe(known).fit(known, known["price"]).predict(new) - new["price"])
    model.fit(rows, rows["price"])
    searched = Searched(model, float(np.sqrt(np.mean(np.square(errors)))))
    return Trained(searched, predictions_of(model.predict, rows, sales.test))
