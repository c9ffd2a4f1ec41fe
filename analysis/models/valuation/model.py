"""The valuation model: the additive model, plus what the nearest and most alike sales add."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.models.folds import inner_folds
from analysis.models.roles import AREA, BATHS, LOT, MOST_TYPES
from analysis.models.valuation import monotone
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.algebra import CHUNK_ROWS, chunks, evenly, robust_sd
from analysis.models.valuation.features import Arrays
from analysis.models.valuation.hyperparameters import FAST, FULL, Hyperparameters
from analysis.models.valuation.imputation import Imputer
from analysis.models.valuation.intervals import LocalErrors
from analysis.models.valuation.meanings import is_grade
from analysis.models.valuation.process import SalesProcess
from analysis.models.valuation.text import TextScore
from analysis.models.valuation.trees import Trees
from analysis.models.valuation.typical import MIN_TYPE_SALES
from analysis.sales.table import FEW_VALUES, Column

MOST_ROWS = 200_000  # The process and the trees learn from at most this many sales.
MOST_TEXTS = 50_000  # Words are learnt from at most this many.
HOMES_AT_ONCE, INCOMPLETE_HOMES_AT_ONCE = 1000, 100  # Each is priced at several sizes, and maybe with many donors.
# These are the blend's weights. `make bench ONLY=tuning` checks that they err within 0.2% of the best ones.
MEMBERS = {
    "the additive model": 0.04,
    "a Gaussian process": 0.08,
    "that process corrected by trees": 0.64,
    "gradient boosting": 0.24,
}
WEIGHTS = np.array(list(MEMBERS.values()))
# The process and the trees see these numbers only up to this quantile of the sales, and the rates price the rest.
# Only the rates can promise that a further bath lowers no estimate, and very large lots have too few sales for them.
SEEN_UP_TO = {BATHS: 0.0, LOT: 0.95}
FARTHEST_MISS = 4  # The trees see a price at most this many of its robust standard deviations from the process's.
Pricing = Callable[[Arrays, np.ndarray], Sequence[np.ndarray]]
Begun = Callable[[int], None]


@dataclass(eq=False)
class ValuationModel:
    """One fit of the blend, `eq-blend` in the Methods appendix. `FittedValuer` puts several together.

    It predicts the median price. With all else fixed, more living area never lowers it.
    """

    columns: Sequence[Column]
    seed: int = 0
    hyperparameters: Hyperparameters = FULL
    texts: Sequence[str] = ()

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        self.additive_ = additive = AdditiveModel(self.columns, self.hyperparameters).fit(X, y, self._scores(X, y))
        learning = evenly(len(X), MOST_ROWS)
        whole = additive.features_.transform(X)[learning]
        self.limits_ = _limits(additive, whole)
        data = self._within_limits(whole)
        target = np.log(np.asarray(y, float))[learning] - self._beyond_limits(whole, data)
        sales, homes = additive.inputs(data), X["home"].factorize()[0][learning]
        self.process_ = process = SalesProcess(additive, sales, target, self.hyperparameters)
        self.left_out_residuals_ = pd.Series(misses := process.left_out_residuals, X.index[learning])
        by_process, scatter = target - misses, process.sales_scatter
        farthest = FARTHEST_MISS * scatter * robust_sd(misses / scatter)
        winsorised = by_process + np.clip(misses, -farthest, farthest)
        self.trees_ = Trees(additive, sales, by_process, winsorised, homes, self.seed, self.hyperparameters)
        types = additive.features_.types_of(data)
        self.local_errors_ = LocalErrors(data, types, misses)
        self.imputer_ = Imputer(additive, whole)
        of_types = [data.area[types == code] for code in range(MOST_TYPES)]
        samples = [areas if len(areas) >= MIN_TYPE_SALES else data.area for areas in of_types]
        # The last row of knots serves the rare and unknown types.
        self.knots_ = np.array([monotone.knots_for(areas) for areas in (*samples, data.area)])
        return self

    def _scores(self, X: pd.DataFrame, y: ArrayLike) -> dict[str, TextScore]:
        """For each text that says something of what the facts leave unexplained. The others play no part at all."""
        if not self.texts:
            return {}
        rows = evenly(len(X), MOST_TEXTS)
        sales = X.iloc[rows]
        facts = AdditiveModel(self.columns, FAST).fit(sales, np.asarray(y)[rows])
        given = facts.residuals_, facts.contributions(facts.features_.transform(sales)), inner_folds(sales)
        scores = {key: TextScore().fit(sales[key], *given) for key in self.texts}
        return {key: score for key, score in scores.items() if score.is_informative_}

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return np.exp(self.estimate(X)["log_estimate"].to_numpy())

    def estimate(self, X: pd.DataFrame, impute: bool = False, begun: Begun = lambda done: None) -> pd.DataFrame:
        """The log estimate, and what makes it uncertain. With `impute`, a blank is taken from similar sales.

        `disagreement` is the spread of the members, `imputation_variance` that of the home's imputations,
        `market_level` the date's part in the estimate, and `market_error` its standard error.
        The other columns are those of `LocalErrors`. Before each batch, `begun` is told how many homes are done.
        """
        unknown = self.imputer_.unknown_in(X) & impute
        at_once = INCOMPLETE_HOMES_AT_ONCE if unknown.any() else HOMES_AT_ONCE
        return self._in_batches(self._monotone_in_area, X, unknown, at_once, begun)

    def estimate_quickly(self, X: pd.DataFrame) -> pd.DataFrame:
        """As `estimate`, but not made monotone in area. It errs as much, which is all that calibration needs."""
        return self._in_batches(self.priced, X, self.imputer_.unknown_in(X) & False, CHUNK_ROWS)

    def explain(self, X: pd.DataFrame) -> pd.DataFrame:
        """What each feature and the date add to each log estimate by the rates. A blank is taken from similar sales."""
        imputed = self.imputer_.complete(self.additive_.features_.transform(X), self.imputer_.unknown_in(X))
        return self.additive_.explain(imputed.data).groupby(imputed.home).mean().set_axis(X.index)

    def members(self, data: Arrays) -> np.ndarray:
        """A column of log estimates for each of MEMBERS."""
        inputs = self.additive_.inputs(seen := self._within_limits(data))
        by_process = self.process_.predict(inputs)
        members = np.column_stack([inputs.additive, by_process, self.trees_.predict(inputs, by_process)])
        return members + self._beyond_limits(data, seen)[:, None]

    def _within_limits(self, data: Arrays) -> Arrays:
        """The homes as the process and the trees see them."""
        features = self.additive_.features_
        for key, limit in self.limits_.items():
            data = features.with_values(data, key, np.minimum(features.values_of(data, key), limit))
        return data

    def _beyond_limits(self, data: Arrays, seen: Arrays) -> np.ndarray:
        keys = list(self.limits_)
        return self.additive_.worth(data, keys) - self.additive_.worth(seen, keys)

    def priced(self, data: Arrays, unknown: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """At the homes' own sizes: the log estimate, the members' disagreement, and the imputations' variance."""
        imputed = self.imputer_.complete(data, unknown)
        members = self.members(imputed.data)
        prices = members @ WEIGHTS
        return imputed.mean(prices), imputed.mean(members.std(axis=1)), imputed.variance(prices)

    def _in_batches(
        self, price: Pricing, X: pd.DataFrame, unknown: np.ndarray, at_once: int, begun: Begun = lambda done: None
    ) -> pd.DataFrame:
        additive = self.additive_
        data = additive.features_.transform(X)
        # Neighbours share a batch, since each tile of the process has a fixed cost.
        found, by_tile = np.empty((len(data), 3)), np.argsort(self.process_.tiles_for(data), kind="stable")
        for batch in chunks(len(data), at_once):
            begun(batch.start)
            found[by_tile[batch]] = np.column_stack(price(data[by_tile[batch]], unknown[by_tile[batch]]))
        return pd.DataFrame(found, X.index, ["log_estimate", "disagreement", "imputation_variance"]).assign(
            market_level=additive.market_level(data),
            market_error=additive.market_.error_at(data.time) if additive.market_ else 0.0,
            **self.local_errors_(data, additive.features_.types_of(data)),
        )

    def _monotone_in_area(self, data: Arrays, unknown: np.ndarray) -> Sequence[np.ndarray]:
        additive, features = self.additive_, self.additive_.features_
        path = monotone.path_to(data.area, self.knots_[np.minimum(features.types_of(data), MOST_TYPES)])
        path = np.where(data.area[:, None] > 0, path, 0)  # Bare land has no size to vary.
        homes = np.repeat(np.arange(len(data)), path.shape[1])
        asked, answer_of = np.unique(np.column_stack([homes, path.ravel()]), axis=0, return_inverse=True)
        home, size = asked[:, 0].astype(int), asked[:, 1]
        at_knots = features.with_values(data[home], AREA, size)
        prices, *spreads = (values[answer_of].reshape(path.shape) for values in self.priced(at_knots, unknown[home]))
        guide, path_guides = additive.worth(data, [AREA]), additive.worth(at_knots, [AREA])[answer_of]
        estimates = monotone.interpolate(data.area, path, prices, guide, path_guides.reshape(path.shape))
        return [estimates, *(each[:, -1] for each in spreads)]  # A path ends at a knot next to the home's own size.


def _limits(rates: AdditiveModel, sales: Arrays) -> dict[str, float]:
    """The value at which each number is capped for the process and the trees, by SEEN_UP_TO.

    The weightiest numbered grade is hidden from them too, so that a better grade moves an estimate by its quoted rate.
    """
    features = rates.features_
    numbers = zip(features.numbers_, sales.raw.T, strict=True)
    known = {key: values for key, values in numbers if np.isfinite(values).any()}
    grades = [key for key in known if is_grade(features.by_key_[key]) and len(np.unique(known[key])) <= FEW_VALUES]
    quantiles = SEEN_UP_TO | dict.fromkeys(sorted(grades, key=rates.weight_of)[-1:], 0.0)
    return {key: float(np.nanquantile(known[key], quantile)) for key, quantile in quantiles.items() if key in known}
