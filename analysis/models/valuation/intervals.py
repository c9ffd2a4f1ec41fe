"""Conformal intervals: wider for homes that are harder to price, and lopsided where the errors are."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.models.roles import AREA, TIME, TYPE, level_keys
from analysis.models.valuation.nearby import SOFTENING_KM
from analysis.stats.periods import years

WIDE, NARROW = 0.9, 0.5  # the share of prices that each interval holds
MISS_TO_SD = (np.pi / 2) ** 0.5  # for normal errors
DIFFICULTY_PRIOR_SALES = 10
SYMMETRY_PRIOR_SALES = 200  # an interval leans only as far as many errors bear out
MOST_TYPES = 5
# Added to a miss or a spread before its log is taken, as a share of the usual miss, so that a zero does no harm.
MISS_FLOOR, DISAGREEMENT_FLOOR, ROUGHNESS_FLOOR = 0.1, 0.15, 0.3


class Signs:
    """What can make a home hard to price."""

    def __init__(self, sales: pd.DataFrame, estimates: pd.DataFrame, misses: np.ndarray) -> None:
        self.usual_miss = misses.mean() + 1e-9
        self.numbers = [key for key in ("year_built",) if key in sales and sales[key].dtype == float]
        self.dated = TIME in sales and sales[TIME].notna().any()
        self.types = list(level_keys(sales[TYPE]).value_counts().index[:MOST_TYPES]) if TYPE in sales else []
        self.located_sales = estimates["located_sales"].mean() if "located_sales" in estimates else 0
        measures = self._measures(sales, estimates)
        self.means, self.spreads = measures.mean(), measures.std().fillna(0) + 1e-9

    def __call__(self, homes: pd.DataFrame, estimates: pd.DataFrame) -> np.ndarray:
        standard = ((self._measures(homes, estimates) - self.means) / self.spreads).clip(-3, 3)
        signs = [
            standard.fillna(0) / 2,
            standard[["price level", "size"]].fillna(0) ** 2 / 4,  # unusual either way
            np.log(estimates["disagreement"] / self.usual_miss + DISAGREEMENT_FLOOR),
        ]
        if self.dated:
            signs.append(homes[TIME].isna())
        if self.types:
            signs.append(level_keys(homes[TYPE]).to_numpy()[:, None] == np.array(self.types))
        signs.append(np.log(estimates["type_misses"]))
        if self.located_sales:
            # A model of more sales finds nearer ones, but errs hardly less for it.
            km = estimates["nearby_km"] * np.sqrt(estimates["located_sales"] / self.located_sales)
            signs.append(np.log(estimates["nearby_misses"] + ROUGHNESS_FLOOR).fillna(0))
            signs.append(np.log(km + SOFTENING_KM).fillna(0) / 2)
        return np.column_stack(signs).astype(float)

    def _measures(self, homes: pd.DataFrame, estimates: pd.DataFrame) -> pd.DataFrame:
        measures = homes[self.numbers].assign(size=np.log(homes[AREA].clip(lower=1)))
        measures["price level"] = estimates["log_estimate"] - estimates["market_level"]
        return measures.assign(date=years(homes[TIME])) if self.dated else measures


@dataclass(frozen=True)
class Difficulty:
    """A gamma regression of the size of a miss on its signs."""

    coef: np.ndarray
    intercept: float

    @classmethod
    def of(cls, signs: np.ndarray, sizes: np.ndarray) -> "Difficulty":
        from sklearn.linear_model import GammaRegressor

        model = GammaRegressor(alpha=DIFFICULTY_PRIOR_SALES / len(sizes)).fit(signs, sizes)
        return cls(model.coef_, float(model.intercept_))

    def __call__(self, signs: np.ndarray) -> np.ndarray:
        return np.exp(signs @ self.coef + self.intercept)


@dataclass(frozen=True)
class Reach:
    """How many spreads an interval goes below the estimate, and how many above."""

    below: float
    above: float

    @classmethod
    def holding(cls, share: float, scores: np.ndarray) -> "Reach":
        """`scores` are held-out errors over their spreads."""
        low, high = np.quantile(scores, [(1 - share) / 2, (1 + share) / 2])
        lean = (
            np.clip((high + low) / (high - low + 1e-12), -0.8, 0.8) * len(scores) / (len(scores) + SYMMETRY_PRIOR_SALES)
        )
        size = conformal_quantile(np.maximum(-scores / (1 - lean), scores / (1 + lean)), share)
        return cls(size * (1 - lean), size * (1 + lean))


def conformal_quantile(values: np.ndarray, share: float) -> float:
    """A new value is at most this with at least that chance."""
    return float(np.sort(values)[min(int(np.ceil(share * (len(values) + 1))), len(values)) - 1])


class Intervals:
    def __init__(self, sales: pd.DataFrame, estimates: pd.DataFrame, folds: np.ndarray) -> None:
        """Each estimate must come from a model that saw nothing of its home.

        `held_out` then has each sale's intervals, calibrated on the other folds alone.
        """
        errors = (np.log(sales["price"]) - estimates["log_estimate"]).to_numpy()
        self.signs = Signs(sales, estimates, np.abs(errors))
        signs = self.signs(sales, estimates)
        self.sign_range = signs.min(axis=0), signs.max(axis=0)
        usual = self._usual_for(estimates)
        sizes = np.abs(errors) / usual + MISS_FLOOR

        others = {fold: (folds != fold) | (folds == fold).all() for fold in np.unique(folds)}
        spread = np.empty(len(sales))
        for fold, rows in others.items():
            own = folds == fold
            spread[own] = _as_spread(usual[own] * Difficulty.of(signs[rows], sizes[rows])(signs[own]))
        scores = errors / spread
        self.held_out = pd.concat(
            bounds(estimates["log_estimate"][folds == fold], spread[folds == fold], _reaches(scores[rows]))
            for fold, rows in others.items()
        ).reindex(sales.index)
        self.difficulty, self.reaches = Difficulty.of(signs, sizes), _reaches(scores)

    def spreads(self, homes: pd.DataFrame, estimates: pd.DataFrame) -> pd.DataFrame:
        """Each log estimate, with the standard deviations of its `home` and of the `market` at its date."""
        signs = np.clip(self.signs(homes, estimates), *self.sign_range)
        own = _as_spread(self._usual_for(estimates) * self.difficulty(signs))
        return pd.DataFrame(
            {"log_estimate": estimates["log_estimate"], "home": own, "market": estimates["market_error"]}
        )

    def _usual_for(self, estimates: pd.DataFrame) -> np.ndarray:
        """The usual miss for each home's type. A rare type has too few held-out errors to show it."""
        return self.signs.usual_miss * estimates["type_misses"].to_numpy()


def _as_spread(miss: np.ndarray) -> np.ndarray:
    return MISS_TO_SD * miss / (1 + MISS_FLOOR)


def _reaches(scores: np.ndarray) -> tuple[Reach, Reach]:
    return Reach.holding(WIDE, scores), Reach.holding(NARROW, scores)


def bounds(middle: pd.Series, spread: np.ndarray, reaches: tuple[Reach, Reach]) -> pd.DataFrame:
    wide, narrow = reaches
    offsets = {
        "estimate": 0,
        "low": -wide.below,
        "high": wide.above,
        "likely_low": -narrow.below,
        "likely_high": narrow.above,
    }
    return pd.DataFrame({name: np.exp(middle + offset * spread) for name, offset in offsets.items()})
