"""The valuation's intervals: wider for homes that are harder to price, and lopsided where the errors are."""

import numpy as np
import pandas as pd

from analysis.models.roles import AREA, TIME, TYPE, YEAR_BUILT, level_keys
from analysis.models.valuation.features import Arrays
from analysis.models.valuation.spread import MISS_FLOOR, bounds, fit_spread, held_out_spreads
from analysis.models.valuation.trees import SOFTENING_KM, NearbySales
from analysis.sales.calendar import years
from analysis.sales.columns.remarks import REMARKS

MISS_TO_SD = (np.pi / 2) ** 0.5  # This turns a mean absolute error into a standard deviation, for normal errors.
TYPE_INDICATORS = 5  # This many of the commonest property types each get a column in the regression of errors.
# Each estimate below is shrunk towards "nothing special" by a round number of imaginary sales.
TYPE_PRIOR_SALES, DIFFICULTY_PRIOR_SALES = 5, 10
# These shares of the usual miss are added before a log is taken, so that a zero does no harm.
DISAGREEMENT_FLOOR, NEARBY_FLOOR = 0.15, 0.3


class LocalErrors:
    """How far off the sales around a home, and those of its type, were priced from the other sales.

    It draws on every sale that a model learnt from, and so serves where few held-out errors are at hand.
    """

    def __init__(self, data: Arrays, types: np.ndarray, residuals: np.ndarray) -> None:
        misses = np.abs(residuals) / (np.abs(residuals).mean() + 1e-9)
        sums, counts = np.bincount(types + 1, misses), np.bincount(types + 1)
        self.of_types = (sums + TYPE_PRIOR_SALES) / (counts + TYPE_PRIOR_SALES)  # The first is for an unknown type.
        # Each miss is set against its own type's, or a park of mobile homes would widen the range of a condo beside it.
        for_the_type = (misses / self.of_types[types + 1])[:, None]
        self.nearby = NearbySales(data.place, for_the_type, np.arange(len(data))) if data.located.any() else None

    def __call__(self, data: Arrays, types: np.ndarray) -> dict[str, np.ndarray]:
        """Misses as a multiple of the usual one, and with coordinates how far away the sales around are."""
        of_type = {"type_misses": self.of_types[np.where(types + 1 < len(self.of_types), types + 1, 0)]}
        if not self.nearby:
            return of_type
        _, around = self.nearby.averages(data.place)
        among = np.full(len(data), self.nearby.tree.n)
        return of_type | {"nearby_misses": around.values[:, 0], "nearby_km": around.km, "located_sales": among}


class ErrorPredictors:
    """The covariates of the regression that predicts how large a home's error will be."""

    def __init__(self, sales: pd.DataFrame, estimates: pd.DataFrame, misses: np.ndarray) -> None:
        self.usual_miss = misses.mean() + 1e-9
        self.numbers = [YEAR_BUILT] if YEAR_BUILT in sales and sales[YEAR_BUILT].dtype == float else []
        self.dated = TIME in sales and sales[TIME].notna().any()
        self.types = list(level_keys(sales[TYPE]).value_counts().index[:TYPE_INDICATORS]) if TYPE in sales else []
        self.texts = list(sales.filter([REMARKS]))
        self.located_sales = estimates["located_sales"].mean() if "located_sales" in estimates else 0
        measures = self._measures(sales, estimates)
        self.means, self.spreads = measures.mean(), measures.std().fillna(0) + 1e-9

    def __call__(self, homes: pd.DataFrame, estimates: pd.DataFrame) -> np.ndarray:
        standard = ((self._measures(homes, estimates) - self.means) / self.spreads).clip(-3, 3)
        covariates = [
            standard.fillna(0) / 2,
            standard[["price level", "size"]].fillna(0) ** 2 / 4,  # A home may be unusual in either direction.
            np.log(estimates["disagreement"] / (self.usual_miss * estimates["type_misses"]) + DISAGREEMENT_FLOOR),
        ]
        if self.dated:
            covariates.append(homes[TIME].isna())
        covariates += [homes[key].isna() for key in self.texts]
        if self.types:
            covariates.append(level_keys(homes[TYPE]).to_numpy()[:, None] == np.array(self.types))
        covariates.append(np.log(estimates["type_misses"]))
        if self.located_sales:
            # A model of more sales finds nearer ones, but errs hardly less for it.
            km = estimates["nearby_km"] * np.sqrt(estimates["located_sales"] / self.located_sales)
            covariates.append(np.log(estimates["nearby_misses"] + NEARBY_FLOOR).fillna(0))
            covariates.append(np.log(km + SOFTENING_KM).fillna(0) / 2)
        return np.column_stack(covariates).astype(float)

    def _measures(self, homes: pd.DataFrame, estimates: pd.DataFrame) -> pd.DataFrame:
        measures = homes[self.numbers].assign(size=np.log(homes[AREA].clip(lower=1)))
        measures["price level"] = estimates["log_estimate"] - estimates["market_level"]
        return measures.assign(date=years(homes[TIME])) if self.dated else measures


class Intervals:
    """Normalised conformal intervals, `eq-interval` in the Methods appendix."""

    def __init__(self, sales: pd.DataFrame, estimates: pd.DataFrame, folds: np.ndarray) -> None:
        """Each estimate must come from a model that saw nothing of its home.

        `scores` are then the errors over their predicted spreads, and `held_out` has each sale's interval,
        calibrated on the other folds alone.
        """
        errors = (np.log(sales["price"]) - estimates["log_estimate"]).to_numpy()
        self.predictors = ErrorPredictors(sales, estimates, np.abs(errors))
        covariates = self.predictors(sales, estimates)
        self.covariate_range = covariates.min(axis=0), covariates.max(axis=0)
        usual = self._usual_for(estimates)
        misses = np.abs(errors) / usual
        spread = _as_spread(usual * held_out_spreads(covariates, misses, DIFFICULTY_PRIOR_SALES, folds))
        self.scores, self.difficulty = errors / spread, fit_spread(covariates, misses, DIFFICULTY_PRIOR_SALES)
        others = {fold: (folds != fold) | (folds == fold).all() for fold in np.unique(folds)}
        self.held_out = pd.concat(
            bounds(estimates["log_estimate"][folds == fold], spread[folds == fold], self.scores[rows])
            for fold, rows in others.items()
        ).reindex(sales.index)

    def spread(self, homes: pd.DataFrame, estimates: pd.DataFrame) -> np.ndarray:
        """The standard deviation of each home's log price about its estimate, with the market's level known."""
        covariates = np.clip(self.predictors(homes, estimates), *self.covariate_range)
        return _as_spread(self._usual_for(estimates) * self.difficulty.predict(covariates))

    def _usual_for(self, estimates: pd.DataFrame) -> np.ndarray:
        """The usual miss for each home's type. A rare type has too few held-out errors to show it."""
        return self.predictors.usual_miss * estimates["type_misses"].to_numpy()


def _as_spread(miss: np.ndarray) -> np.ndarray:
    return MISS_TO_SD * miss / (1 + MISS_FLOOR)
