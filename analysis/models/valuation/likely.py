"""The likely sale price of a home on offer, from its list price. No estimate of value ever depends on this."""

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from analysis.models.folds import FOLDS, inner_folds
from analysis.models.roles import AREA, TIME, TYPE, YEAR_BUILT, level_keys
from analysis.models.valuation.algebra import robust_sd
from analysis.models.valuation.spread import WIDE, bounds, fit_spread, held_out_spreads
from analysis.sales.calendar import years

LIST_PRICE, ORIGINAL_LIST_PRICE = "list_price", "original_list_price"
LIKELY = ["likely_price", "likely_low", "likely_high"]
MIN_SALES, MOST_SALES = 60, 20_000
FARTHEST_RATIO = 0.7  # A price under half or over twice the list price, in logs, is a typing mistake.
FARTHEST_SPREADS, FARTHEST_GAP = 5, 0.5
RARE_GAPS, GAP_SLACK = 0.002, 0.1  # The sales cover all but their rarest gaps to the estimate, and a little more.
MOST_LEVELS = 8
# The ridge has this penalty. A sale's weight halves in the first time for the effects, and the second for the level.
PENALTY, HALF_LIFE_YEARS, LEVEL_HALF_LIFE_YEARS = 20, 2.0, 0.15
USUAL_GAP, USUAL_CUT, USUAL_SPREAD = 0.1, 0.05, 0.4  # Each input is divided by a size that is usual for it.
LEVEL_PRIOR_SALES = 5  # In a thin market, the latest few sales are averaged with this many of the long run.
LEAD_YEARS = 0.125  # A home on offer sells about half a quarter after the latest sale that is known.
CALIBRATION_YEARS, CALIBRATION_SALES = 1, 400  # The range is set by the latest year, or that many sales if more.


class LikelyPrice:
    """The sale-to-list ratio of `eq-likely` in the Methods appendix: its recent level, and what moves it."""

    def __init__(self, sales: pd.DataFrame) -> None:
        """`sales` are in the order of their dates. Each `log_estimate` must have been made without that sale."""
        ratios, self.times = np.log(sales["price"] / sales[LIST_PRICE]).to_numpy(), _times(sales)
        self.levels = {
            key: level_keys(sales[key]).value_counts().index[:MOST_LEVELS].to_numpy()
            for key in sales.filter([TYPE, "zip", "city"])
        }
        self.usual_area = sales[AREA].median()
        self.usual_list_prices = np.log(sales[LIST_PRICE]).rolling(200, min_periods=1).median().to_numpy()
        reach = FARTHEST_SPREADS * max(robust_sd(ratios - np.median(ratios)), ratios.std() / 2)
        target, inputs = ratios.clip(np.median(ratios) - reach, np.median(ratios) + reach), self._inputs(sales)

        gaps = sales["log_estimate"] - np.log(sales[LIST_PRICE])
        self.covered_gaps = np.quantile(gaps, [RARE_GAPS, 1 - RARE_GAPS]) + np.array([-GAP_SLACK, GAP_SLACK])
        ages, folds = self.times[-1] - self.times, inner_folds(sales)
        # Each quarter gets a level of its own, so that a hot market is not put down to the homes that sold in it.
        design = np.column_stack([inputs, 3.0 * pd.get_dummies(ages // 0.25)])
        weights, moved = 0.5 ** (ages / HALF_LIFE_YEARS), np.empty(len(sales))

        def coefficients(rows: np.ndarray) -> np.ndarray:
            return Ridge(PENALTY).fit(design[rows], target[rows], weights[rows]).coef_[: inputs.shape[1]]

        for fold in range(FOLDS):
            moved[folds == fold] = inputs[folds == fold] @ coefficients(folds != fold)
        self.coef, self.left = coefficients(folds >= 0), target - moved
        self.long_run = float(np.average(self.left, weights=weights))

        recent = (ages <= CALIBRATION_YEARS) | (np.arange(len(sales))[::-1] < CALIBRATION_SALES)
        errors = (ratios - moved)[recent] - self._level(self.times[recent] - LEAD_YEARS)
        covariates, misses = self._error_covariates(inputs[recent]), np.abs(errors) / (np.abs(errors).mean() + 1e-12)
        self.difficulty = fit_spread(covariates, misses, PENALTY)
        self.scores = errors / held_out_spreads(covariates, misses, PENALTY, folds[recent])

    @classmethod
    def learn(cls, sales: pd.DataFrame) -> "LikelyPrice | None":
        """None where too few of the sales have a list price of their own."""
        if LIST_PRICE not in sales:
            return None
        is_sound = np.log(sales["price"] / sales[LIST_PRICE].where(sales[LIST_PRICE] > 0)).abs() < FARTHEST_RATIO
        rows = sales[is_sound & sales["market"] & (sales[AREA] > 0) & sales["log_estimate"].notna()]
        if TIME in rows and rows[TIME].count() >= MIN_SALES:
            rows = rows.dropna(subset=TIME).sort_values(TIME, kind="stable")
        else:
            rows = rows.drop(columns=TIME, errors="ignore")
        if len(rows) < MIN_SALES:
            return None
        return cls(rows.iloc[-MOST_SALES:])

    def predict(self, homes: pd.DataFrame, level: float = WIDE) -> pd.DataFrame:
        """The columns of `LIKELY`, for homes with a list price and a `log_estimate`.

        They are blank where the list price is further from the estimate than the sales' were. An estimate from few
        facts is given the room of its `imputation_variance` too.
        """
        gaps, room = homes["log_estimate"] - np.log(homes[LIST_PRICE]), 2 * np.sqrt(homes["imputation_variance"])
        is_covered = gaps.between(self.covered_gaps[0] - room, self.covered_gaps[1] + room)
        inputs = self._inputs(homes)
        middle = np.log(homes[LIST_PRICE]) + inputs @ self.coef + self._level(self._dates_of(homes))
        spread = self.difficulty.predict(self._error_covariates(inputs))
        return bounds(middle, spread, self.scores, level).set_axis(LIKELY, axis=1).where(is_covered)

    def _dates_of(self, homes: pd.DataFrame) -> np.ndarray:
        return np.nan_to_num(_times(homes), nan=self.times[-1]) if self.times.any() else np.zeros(len(homes))

    def _level(self, dates: np.ndarray) -> np.ndarray:
        """The recent ratio that the inputs leave unexplained, from the sales up to each date."""
        distinct, place = np.unique(np.minimum(dates, self.times[-1]), return_inverse=True)
        levels = np.empty(len(distinct))
        for number, date in enumerate(distinct):
            known = slice(np.searchsorted(self.times, date, "right"))
            weights = 0.5 ** ((date - self.times[known]) / LEVEL_HALF_LIFE_YEARS)
            total = weights @ self.left[known] + LEVEL_PRIOR_SALES * self.long_run
            levels[number] = total / (weights.sum() + LEVEL_PRIOR_SALES)
        return levels[place]

    def _inputs(self, homes: pd.DataFrame) -> np.ndarray:
        """Days on the market are left out: a sale's count is final, and that of a home on offer is not."""
        asked, dates = np.log(homes[LIST_PRICE].to_numpy()), self._dates_of(homes)
        gap = np.clip(homes["log_estimate"].to_numpy() - asked, -FARTHEST_GAP, FARTHEST_GAP) / USUAL_GAP
        dearness = np.clip((asked - np.interp(dates, self.times, self.usual_list_prices)) / USUAL_SPREAD, -4, 4)
        known = homes.reindex(columns=[ORIGINAL_LIST_PRICE, YEAR_BUILT]).astype(float)
        cut = np.log(homes[LIST_PRICE] / known[ORIGINAL_LIST_PRICE].where(known[ORIGINAL_LIST_PRICE] > 0))
        cut = cut.clip(-0.3, 0).fillna(0)
        is_new = known[YEAR_BUILT] >= np.floor(dates) - 1 if self.times.any() else np.zeros(len(homes))
        size = np.clip(np.log(homes[AREA].clip(lower=1) / self.usual_area) / USUAL_SPREAD, -4, 4)
        season = 0.7 * np.column_stack([np.sin(2 * np.pi * dates), np.cos(2 * np.pi * dates)])
        places = (level_keys(homes[key]).to_numpy()[:, None] == levels for key, levels in self.levels.items())
        shapes = (np.tanh(gap), np.maximum(dearness, 0), cut / USUAL_CUT, cut < 0)
        return np.column_stack([gap, dearness, 2 * is_new, size, *shapes, season, *places]).astype(float)

    @staticmethod
    def _error_covariates(inputs: np.ndarray) -> np.ndarray:
        """A ratio is harder to foresee where the list price is far from the estimate, and easier for a new home."""
        gap, dearness, is_new, size = inputs[:, :4].T
        return np.column_stack([np.abs(gap), gap, dearness, np.abs(dearness), is_new, size]) / 2


def _times(rows: pd.DataFrame) -> np.ndarray:
    return years(rows[TIME]) if TIME in rows else np.zeros(len(rows))
