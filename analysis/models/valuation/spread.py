"""The one model of spread, and the conformal intervals that follow from it.

The size of a sale's miss is predicted from its covariates by a gamma regression with a log link. The process's noise,
the valuation's intervals, the likely price's and the calculator's range differ only in their covariates.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.linear_model import GammaRegressor

WIDE, NARROW = 0.9, 0.5  # These are the shares of prices that the report's two intervals hold.
MISS_FLOOR = 0.1  # This share of the usual miss is added to each, since the regression cannot take a zero.
SYMMETRY_PRIOR_SALES = 200  # An interval's skew is shrunk towards none by this many imaginary sales.


def fit_spread(covariates: np.ndarray, misses: np.ndarray, prior_rows: float) -> GammaRegressor:
    """`misses` are absolute errors, as multiples of the usual one. The penalty weighs as much as `prior_rows` rows."""
    return GammaRegressor(alpha=prior_rows / len(misses)).fit(covariates, misses + MISS_FLOOR)


def held_out_spreads(
    covariates: np.ndarray, misses: np.ndarray, prior_rows: float, folds: np.ndarray, *, relative: bool = False
) -> np.ndarray:
    """Each row's spread as the other folds predict it. A `relative` one leaves the intercept out."""
    spreads = np.empty(len(misses))
    for own in (folds == fold for fold in np.unique(folds)):
        others = ~own | own.all()
        model = fit_spread(covariates[others], misses[others], prior_rows)
        spreads[own] = model.predict(covariates[own]) / np.exp(relative * model.intercept_)
    return spreads


def conformal_margins(scores: np.ndarray, level: float) -> tuple[float, float]:
    """How far below and above zero an interval must reach to hold that share of new scores.

    It is skewed as the held-out `scores` are, but shrunk towards symmetry where they are few.
    """
    low, high = np.quantile(scores, [(1 - level) / 2, (1 + level) / 2])
    lean = np.clip((high + low) / (high - low + 1e-12), -0.8, 0.8) * len(scores) / (len(scores) + SYMMETRY_PRIOR_SALES)
    sizes = np.sort(np.maximum(-scores / (1 - lean), scores / (1 + lean)))
    size = float(sizes[min(int(np.ceil(level * (len(sizes) + 1))), len(sizes)) - 1])
    return size * (1 - lean), size * (1 + lean)


def bounds(log_estimate: pd.Series, spread: ArrayLike, scores: np.ndarray, level: float = WIDE) -> pd.DataFrame:
    below, above = conformal_margins(scores, level)
    offsets = {"estimate": 0, "low": -below, "high": above}
    return pd.DataFrame({name: np.exp(log_estimate + offset * np.asarray(spread)) for name, offset in offsets.items()})
