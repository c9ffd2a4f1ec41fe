"""The valuation model on every sale, and without each fold in turn."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.fitting.catalogue import Trained, predictions_of
from analysis.models.folds import ENOUGH_HELD_OUT, MIN_TEST_ROWS, TEST_FOLD, TRAINING_ERROR_ROWS, fold_of, seeded_sample
from analysis.models.roles import AREA, TYPE, is_location
from analysis.models.totals import valuation_columns
from analysis.models.valuation.hyperparameters import FULL, Hyperparameters
from analysis.models.valuation.model import MOST_ROWS, ValuationModel
from analysis.results.comparison import Predictions
from analysis.sales.table import Sales

MANY_SALES = 50_000  # From this many, folds are paired, since each fit is long and 60% of the sales are plenty.
TRIAL_HOMES = 120  # Features are withheld from this many held-out sales, shared among the folds.
WITHOUT_PLACE = "all but the place"
TRIALS = {
    "only the size": lambda key: key != AREA,
    "only the size, type and place": lambda key: key not in (AREA, TYPE) and not is_location(key),
    WITHOUT_PLACE: is_location,
}


@dataclass(frozen=True)
class Fold:
    """A model that saw nothing of some homes, and what it made of their sales."""

    model: ValuationModel
    estimates: pd.DataFrame
    imputation_trials: pd.DataFrame | None = None  # Only a fold that calibrates the intervals has these.


def folds_of(draws: pd.Series, sales: Sales) -> np.ndarray:
    folds = fold_of(draws)
    return folds - folds % 2 if sales.rows_kept >= MANY_SALES else folds


def fold_numbers(sales: Sales) -> list[int]:
    return list(map(int, np.unique(folds_of(sales.frame["draw"], sales))))


def calibrating_folds(sales: Sales) -> list[int]:
    """The test fold, and as many before it as give enough errors. Another is fitted only for a home that it holds."""
    sizes = pd.Series(folds_of(sales.frame["draw"], sales)).value_counts().sort_index(ascending=False)
    return list(map(int, sizes.index[sizes.cumsum() - sizes < ENOUGH_HELD_OUT]))


def fit_valuation(sales: Sales, rows: pd.DataFrame, hyperparameters: Hyperparameters = FULL) -> ValuationModel:
    return ValuationModel(valuation_columns(sales), sales.seed, hyperparameters, sales.texts).fit(rows, rows["price"])


def fit_whole(sales: Sales) -> ValuationModel:
    return fit_valuation(sales, sales.frame)


def fit_fold(sales: Sales, number: int) -> Fold:
    in_fold = folds_of(sales.frame["draw"], sales) == number
    model, unseen = fit_valuation(sales, seeded_sample(sales.frame[~in_fold], MOST_ROWS)), sales.frame[in_fold]
    # Making an estimate monotone in area takes five times as long, and over very many sales it changes no score.
    is_reported = (number == TEST_FOLD and sales.rows_kept < MANY_SALES) or len(sales.test) < MIN_TEST_ROWS
    estimates = model.estimate(unseen) if is_reported else model.estimate_quickly(unseen)
    calibrating = calibrating_folds(sales)
    if number not in calibrating:
        return Fold(model, estimates)
    return Fold(model, estimates, _imputation_trials(model, seeded_sample(unseen, TRIAL_HOMES // len(calibrating))))


def _imputation_trials(model: ValuationModel, homes: pd.DataFrame) -> pd.DataFrame:
    """How far estimates move when features are withheld (`gap`), beside the `variance` of their imputations."""
    data, keys = model.additive_.features_.transform(homes), model.imputer_.keys
    withheld = np.array([[False] * len(keys), *([is_withheld(key) for key in keys] for is_withheld in TRIALS.values())])
    each_again = np.tile(np.arange(len(data)), len(withheld))
    prices, _, variances = model.priced(data[each_again], np.repeat(withheld, len(data), axis=0))
    whole, *partial = np.split(prices, len(withheld))
    trials = zip(TRIALS, partial, np.split(variances, len(withheld))[1:], strict=True)
    return pd.concat({name: pd.DataFrame({"gap": each - whole, "variance": spread}) for name, each, spread in trials})


def scored_additive(sales: Sales, fold: Fold) -> Trained[None]:
    """The model itself stays with its fold."""
    seen = seeded_sample(sales.learning, TRAINING_ERROR_ROWS)
    return Trained(None, predictions_of(fold.model.additive_.predict, seen, sales.test))


def scored_valuation(sales: Sales, fold: Fold) -> Trained[None]:
    seen = seeded_sample(sales.learning, TRAINING_ERROR_ROWS)
    tested = np.exp(fold.estimates["log_estimate"][sales.test.index].to_numpy())
    fitted = np.exp(fold.model.estimate_quickly(seen)["log_estimate"].to_numpy())
    return Trained(None, Predictions(fitted, seen["price"].to_numpy(), tested))
