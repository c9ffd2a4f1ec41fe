"""How much wider an interval must be for a home that lacks features, or lies outside the sales.

Each is measured by doing the same to sales that a model has not seen.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.models.folds import inner_folds, seeded_sample
from analysis.models.roles import AREA, TYPE, is_location
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.model import ValuationModel
from analysis.sales.table import Column

TRIAL_HOMES = 120  # shared among the folds
TRIALS = {
    "only the size": lambda key: key != AREA,
    "only the size, type and place": lambda key: key not in (AREA, TYPE) and not is_location(key),
    "all but the place": is_location,
}
SIZE_TRIAL_ROWS = 2000
EXTREME_SHARE = 0.1  # of the homes at each end of the sizes
CAUTION = 2  # standard errors, so that few sales mean more doubt


@dataclass(frozen=True)
class Doubts:
    """Each is a variance of log price, or a factor that gives one."""

    per_blank_variance: float  # the versions of a home differ by less than the truth does from them
    unplaced: float  # not knowing where a home is
    per_squared_size_beyond: float  # a size outside the sales', by the square of the log ratio
    no_evidence: float  # the error of guessing the mean, for a type or a place that no sale is like


def blank_trials(model: ValuationModel, unseen: pd.DataFrame, folds: int) -> pd.DataFrame:
    """How far estimates move when features are withheld (`gap`), beside the `variance` of their versions."""
    homes = seeded_sample(unseen, TRIAL_HOMES // folds)
    data, keys = model.additive_.features_.transform(homes), model.similar_.keys
    withheld = np.array([[False] * len(keys), *([is_withheld(key) for key in keys] for is_withheld in TRIALS.values())])
    each_again = np.tile(np.arange(len(data)), len(withheld))
    prices, _, variances = model.priced(data[each_again], np.repeat(withheld, len(data), axis=0))
    whole, *partial = np.split(prices, len(withheld))
    trials = zip(TRIALS, partial, np.split(variances, len(withheld))[1:], strict=True)
    return pd.concat({name: pd.DataFrame({"gap": each - whole, "variance": spread}) for name, each, spread in trials})


def size_trial(sales: pd.DataFrame, columns: Sequence[Column]) -> float:
    """Learn from middling sizes, and see how much worse the largest and smallest homes are priced than others."""
    sales = seeded_sample(sales[sales[AREA] > 0], SIZE_TRIAL_ROWS)
    size = np.log(sales[AREA])
    beyond = (size - size.clip(*size.quantile([EXTREME_SHARE, 1 - EXTREME_SHARE]))).abs()
    extreme = beyond > 0
    middling = ~extreme & (inner_folds(sales) == 0)
    learning = sales[~extreme & ~middling]
    if min(extreme.sum(), middling.sum(), len(learning)) < 2:  # the sizes hardly vary, so any slope may be right
        return 1.0
    model = AdditiveModel(columns).fit(learning, learning["price"])
    squares = (np.log(model.predict(sales) / sales["price"])) ** 2
    excess = max(squares[extreme].mean() - squares[middling].mean(), 0)
    error = np.hypot(squares[extreme].sem(), squares[middling].sem())
    return float(min((excess + CAUTION * error) / np.mean(beyond[extreme] ** 2), 1.0))


def measured_doubts(trials: pd.DataFrame, per_squared_size_beyond: float, prices_today: np.ndarray) -> Doubts:
    return Doubts(
        per_blank_variance=float((trials["gap"] ** 2).sum() / max(trials["variance"].sum(), 1e-12)),
        unplaced=float(np.mean(trials["gap"]["all but the place"] ** 2)),
        per_squared_size_beyond=per_squared_size_beyond,
        no_evidence=float(np.var(prices_today)),
    )
