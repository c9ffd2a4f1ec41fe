"""The valuation model on every sale, and without each fold in turn."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.fitting.trained import Trained, predictions_of
from analysis.models.folds import ENOUGH_HELD_OUT, MIN_TEST_ROWS, TEST_FOLD, TRAINING_ERROR_ROWS, fold_of, seeded_sample
from analysis.models.totals import valuation_columns
from analysis.models.valuation.doubts import blank_trials
from analysis.models.valuation.effort import THOROUGH, Effort
from analysis.models.valuation.model import MOST_ROWS, ValuationModel
from analysis.results.first_model import Predictions
from analysis.sales.table import Sales

MANY_SALES = 50_000  # from here, folds are paired, since each fit is long and 60% of the sales are plenty


@dataclass(frozen=True)
class Fold:
    """A model that saw nothing of some homes, and what it made of their sales."""

    model: ValuationModel
    estimates: pd.DataFrame
    blank_trials: pd.DataFrame | None  # if the fold calibrates


def folds_of(draws: pd.Series, sales: Sales) -> np.ndarray:
    folds = fold_of(draws)
    return folds - folds % 2 if sales.rows_kept >= MANY_SALES else folds


def fold_numbers(sales: Sales) -> list[int]:
    return list(map(int, np.unique(folds_of(sales.frame["draw"], sales))))


def calibrating_folds(sales: Sales) -> list[int]:
    """The test fold, and as many before it as give enough errors. Another is fitted only for a home that it holds."""
    sizes = pd.Series(folds_of(sales.frame["draw"], sales)).value_counts().sort_index(ascending=False)
    return list(map(int, sizes.index[sizes.cumsum() - sizes < ENOUGH_HELD_OUT]))


def fit_valuation(sales: Sales, rows: pd.DataFrame, effort: Effort = THOROUGH) -> ValuationModel:
    return ValuationModel(valuation_columns(sales), sales.seed, effort).fit(rows, rows["price"])


def fit_whole(sales: Sales) -> ValuationModel:
    return fit_valuation(sales, sales.frame)


def fit_fold(sales: Sales, number: int) -> Fold:
    in_fold = folds_of(sales.frame["draw"], sales) == number
    model, unseen = fit_valuation(sales, seeded_sample(sales.frame[~in_fold], MOST_ROWS)), sales.frame[in_fold]
    is_reported = number == TEST_FOLD or len(sales.test) < MIN_TEST_ROWS
    estimates = model.estimate(unseen) if is_reported else model.estimate_quickly(unseen)
    calibrating = calibrating_folds(sales)
    return Fold(model, estimates, blank_trials(model, unseen, len(calibrating)) if number in calibrating else None)


def scored_additive(sales: Sales, fold: Fold) -> Trained[None]:
    """The model itself stays with its fold."""
    seen = seeded_sample(sales.learning, TRAINING_ERROR_ROWS)
    return Trained(None, predictions_of(fold.model.additive_.predict, seen, sales.test))


def scored_valuation(sales: Sales, fold: Fold) -> Trained[None]:
    seen = seeded_sample(sales.learning, TRAINING_ERROR_ROWS)
    tested = np.exp(fold.estimates["log_estimate"][sales.test.index].to_numpy())
    return Trained(None, Predictions(fold.model.predict(seen), seen["price"].to_numpy(), tested))
