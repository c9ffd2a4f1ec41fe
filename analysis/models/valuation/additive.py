"""Log price as a sum of one part per feature, and the market's level at the date."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.models.roles import TIME, TYPE, is_location
from analysis.models.valuation.algebra import chunks, evenly
from analysis.models.valuation.bases import Block, feature_blocks, time_blocks
from analysis.models.valuation.constraints import Constraints
from analysis.models.valuation.families import Family, find_families
from analysis.models.valuation.features import Arrays, Features
from analysis.models.valuation.hyperparameters import FULL, Hyperparameters
from analysis.models.valuation.market_level import MarketLevel
from analysis.models.valuation.ridge import RidgeFit, fit_ridge, robust_weights
from analysis.models.valuation.text import TextScore
from analysis.results.homes import LOCATION, MARKET, OTHER_FEATURES
from analysis.sales.table import Column

IMPORTANCE_ROWS = 5000


@dataclass(frozen=True)
class Inputs:
    """Homes, with what the additive model makes of each. The process and the trees start from these."""

    data: Arrays
    parts: np.ndarray  # These are the model's `contributions`.
    market: np.ndarray  # This is the part for the sale's date.
    additive: np.ndarray  # This is the whole log estimate.


@dataclass(eq=False)
class AdditiveModel:
    """Predicts the median price. Its curves are the rates: worth, and the grids' and the calculator's lines.

    The model is `eq-additive` in the Methods appendix, report/methods.qmd.
    """

    columns: Sequence[Column]
    hyperparameters: Hyperparameters = FULL
    fixed_signs: Mapping[str, int] = field(default_factory=dict)

    def fit(self, X: pd.DataFrame, y: ArrayLike, scores: Mapping[str, TextScore] | None = None) -> Self:
        target = np.log(np.asarray(y, float))
        self.features_ = Features(self.columns, scores, X)
        data = self.features_.transform(X)
        learning = evenly(len(data), self.hyperparameters.coefficient_rows)
        self.blocks_ = feature_blocks(self.features_, data[learning], target[learning])
        self.parts_ = list(dict.fromkeys(block.part for block in self.blocks_))
        ridge, worth = self._fit_features(data[learning], target[learning])
        self.coef_, self.covariance_, self.variances_ = ridge.coef, ridge.covariance, ridge.variances
        self.noise_, self.weights_, self.effective_df_ = ridge.noise, ridge.weights, ridge.effective_df
        if len(worth) < len(data):
            worth = self.worth(data, self.parts_)
            self.weights_ = robust_weights(self.features_.types_of(data), _less_its_month(target - worth, data))

        self.intercept_ = float(np.average(target - worth, weights=self.weights_))
        self.adjusted_ = target - worth - self.intercept_  # The market level is fitted to these adjusted prices.
        self.market_ = None
        if self.features_.has_time_:
            self.market_ = MarketLevel(self.features_, data, self.adjusted_, self.weights_, self.noise_)
        self.residuals_ = self.adjusted_ - self.market_level(data)
        return self

    def _fit_features(self, data: Arrays, target: np.ndarray) -> tuple[RidgeFit, np.ndarray]:
        """The features' coefficients, controlling for the date, and what they make each sale worth."""
        features = self.features_
        blocks = [*self.blocks_, *(time_blocks(data) if features.has_time_ else ())]
        widths = [block.shape(data[:1]).shape[1] for block in blocks]
        block_of = np.repeat(np.arange(len(blocks)), widths)
        design = _columns(blocks, data, len(block_of))
        means = design.mean(axis=0, dtype=float).astype(np.float32)
        design -= means
        priors = np.array([block.prior for block in blocks])
        free = fit_ridge(design, target, block_of, priors, types=features.types_of(data))

        ours = slice(sum(widths[: len(self.blocks_)]))
        design, self.means_, self.block_of_ = design[:, ours], means[ours], block_of[ours]
        self.part_of_ = np.array([self.parts_.index(block.part) for block in self.blocks_])[self.block_of_]
        coef, covariance, variances = free.coef[ours], free.covariance[ours, ours], free.variances[ours]
        free = replace(free, coef=coef, covariance=covariance, variances=variances)
        # A feature whose rate is held at zero can still tell homes apart, so importance comes from the free fit.
        by_part = free.coef[:, None] * (self.part_of_[:, None] == np.arange(len(self.parts_)))
        spreads = (design[evenly(len(data), IMPORTANCE_ROWS)] @ by_part).std(axis=0)
        self.importance_ = dict(zip(self.parts_, spreads, strict=True))

        self.families_ = {family: self._averages(family, data, design) for family in find_families(features, data)}
        constraints = Constraints(features, self.blocks_, self.design_of, data, target, free, self.fixed_signs)
        self.free_coef_ = free.coef
        ridge = free.constrained(*constraints.all(self.families_))
        return ridge, (design @ ridge.coef.astype(np.float32)).astype(float)

    def _averages(self, family: Family, data: Arrays, design: np.ndarray) -> np.ndarray:
        """The average row of the design for each of a family's amounts, with zeros outside its columns."""
        columns, averages = self.columns_of(family.keys), np.zeros((len(family.amounts), design.shape[1]))
        averages[:, columns] = [design[:, columns][rows].mean(axis=0) for rows in family.groups(self.features_, data)]
        return averages

    def family_of(self, key: str) -> Family | None:
        """The family whose amount this column gives."""
        return next((family for family in self.families_ if family.key == key), None)

    def weight_of(self, key: str) -> float:
        """How much a feature moves log prices, together with its family if it has one."""
        family = self.family_of(key)
        return sum(self.importance_.get(each, 0) for each in (family.keys if family else [key]))

    def line_labels(self, name_hidden: bool = False) -> dict[str, str]:
        """For each part and the date, the line of an explanation that it belongs to."""
        columns = self.features_.by_key_
        is_named = {key: column.shown or (name_hidden and bool(column.label)) for key, column in columns.items()}
        named = {key: column.label if is_named[key] else OTHER_FEATURES for key, column in columns.items()}
        labels = {part: LOCATION if is_location(part) else named[part] for part in self.parts_}
        for family in self.families_:
            labels |= dict.fromkeys(family.keys, family.label if is_named[family.key] else OTHER_FEATURES)
        return {TIME: MARKET, **labels}

    def design_of(self, data: Arrays, part: str) -> np.ndarray:
        """Rows of the design, with zeros outside one part's columns."""
        rows = np.zeros((len(data), len(self.means_)))
        rows[:, self.columns_of([part])] = self.design(data, [part])
        return rows

    def design_along(
        self, home: Arrays, key: str, values: Sequence[float | str] | np.ndarray, family: Family | None
    ) -> np.ndarray:
        """The rows of the design as one of a home's features takes each value. Their differences are its rates.

        In a family, the other columns move too: each row is the average among the homes with that amount.
        """
        features = self.features_
        homes = features.with_values(home.repeated(len(values)), key, values)
        if not family:  # A change of type also moves the shapes that differ by type.
            return self.design(homes).astype(float) if key == TYPE else self.design_of(homes, key)
        amounts = family.amounts_in(features, homes)
        rows = np.column_stack([np.interp(amounts, family.amounts, column) for column in self.families_[family].T])
        if key in features.numbers_:  # Past the largest of the averages, only the amount itself goes on growing.
            capped = features.with_values(homes, key, np.minimum(amounts, family.amounts[-1]))
            rows += self.design_of(homes, key) - self.design_of(capped, key)
        return rows

    def design(self, data: Arrays, parts: Sequence[str] | None = None) -> np.ndarray:
        """The centred columns of all the parts, or of some."""
        blocks = [block for block in self.blocks_ if parts is None or block.part in parts]
        means = self.means_[self.columns_of(self.parts_ if parts is None else parts)]
        design = _columns(blocks, data, len(means))
        design -= means
        return design

    def design_times(self, data: Arrays, matrix: np.ndarray) -> np.ndarray:
        """The same as `design(data) @ matrix`, for much less work."""
        products = (block.times(matrix[self.block_of_ == number], data) for number, block in enumerate(self.blocks_))
        return sum(products, start=-self.means_ @ matrix)

    def columns_of(self, parts: Sequence[str]) -> np.ndarray:
        return np.array([part in parts for part in self.parts_])[self.part_of_]

    def worth(self, data: Arrays, parts: Sequence[str]) -> np.ndarray:
        """What some of the parts add to the log estimate."""
        return self.contributions(data, parts).sum(axis=1)

    def contributions(self, data: Arrays, parts: Sequence[str] | None = None) -> np.ndarray:
        """A column per entry of `parts_`. With the intercept and the market's level, a row sums to the log estimate.

        Given `parts`, the others are left at zero.
        """
        result = np.zeros((len(data), len(self.parts_)), order="F")
        for number, block in enumerate(self.blocks_):
            if parts is None or block.part in parts:
                own, part = self.block_of_ == number, self.parts_.index(block.part)
                coef = self.coef_[own]
                for rows in chunks(len(data)):
                    result[rows, part] += block.times(coef, data[rows]) - self.means_[own] @ coef
        return result

    def market_level(self, data: Arrays) -> np.ndarray:
        return self.market_.at(data) if self.market_ else np.zeros(len(data))

    def market_growth(self, homes: pd.DataFrame, start: pd.Series, end: pd.Series | pd.Timestamp) -> np.ndarray:
        """The factor by which the market moves each home's price from one date to another."""
        then, now = (self.market_level(self.features_.transform(homes.assign(**{TIME: day}))) for day in (start, end))
        return np.exp(now - then)

    def inputs(self, data: Arrays) -> Inputs:
        parts, market = self.contributions(data), self.market_level(data)
        return Inputs(data, parts, market, self.intercept_ + parts.sum(axis=1) + market)

    def explain(self, data: Arrays) -> pd.DataFrame:
        """Each feature's part in each log estimate, and the date's."""
        parts = pd.DataFrame(self.contributions(data), columns=self.parts_)
        return parts.assign(**{TIME: self.market_level(data)}) if self.market_ else parts

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return np.exp(self.inputs(self.features_.transform(X)).additive)

    def contrast(self, changes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What each change of the design adds to log price, and the standard error of that."""
        variance = ((changes @ self.covariance_) * changes).sum(axis=1)
        return changes @ self.coef_, np.sqrt(np.maximum(variance, 0))


def _less_its_month(values: np.ndarray, data: Arrays) -> np.ndarray:
    return values - pd.Series(values).groupby(np.floor(12 * data.time), dropna=False).transform("median").to_numpy()


def _columns(blocks: Sequence[Block], data: Arrays, width: int) -> np.ndarray:
    design = np.empty((len(data), width), np.float32)
    for rows in chunks(len(data)):
        some, start = data[rows], 0
        for block in blocks:
            columns = block.shape(some)
            design[rows, start : (start := start + columns.shape[1])] = columns
    return design
