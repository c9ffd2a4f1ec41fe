"""Log price as a sum of one part per feature, and the market's level at the date."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.models.roles import AREA, MOST_TYPES, TIME, TYPE
from analysis.models.valuation.algebra import chunks, evenly
from analysis.models.valuation.bases import Block, feature_blocks, time_blocks
from analysis.models.valuation.effort import THOROUGH, Effort
from analysis.models.valuation.features import UNSEEN, Arrays, Features
from analysis.models.valuation.market import MarketLevel
from analysis.models.valuation.ridge import Ridge, fit_ridge, robust_weights
from analysis.sales.table import Column

NEVER_LOWER = ("lot_area", "baths")  # more of these lowers an estimate only where the sales clearly show it
CLEARLY = 3.0  # standard errors, since every step along the curve is tested
LEAST_ELASTICITY = 0.02  # more living area always adds a little
LEAST_RISE = 1e-4  # so that rounding cannot turn "no less" into "less"
CHECKED_POINTS = 30


class AdditiveModel:
    """Predicts the median price."""

    def __init__(self, columns: Sequence[Column] = (), effort: Effort = THOROUGH) -> None:
        self.columns, self.effort = columns, effort

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        target = np.log(np.asarray(y, float))
        self.features_ = Features(self.columns).fit(X)
        data = self.features_.transform(X)
        learning = evenly(len(data), self.effort.coefficient_rows)
        self.blocks_ = feature_blocks(self.features_, data[learning], target[learning])
        self.parts_ = list(dict.fromkeys(block.part for block in self.blocks_))
        ridge, worth = self._fit_features(data[learning], target[learning])
        self.coef_, self.covariance_, self.variances_ = ridge.coef, ridge.covariance, ridge.variances
        self.noise_, self.weights_, self.coefficients_used_ = ridge.noise, ridge.weights, ridge.coefficients_used
        if len(worth) < len(data):
            worth = self.worth(data, self.parts_)
            self.weights_ = robust_weights(self.features_.types_of(data), _less_its_month(target - worth, data))

        self.intercept_ = float(np.average(target - worth, weights=self.weights_))
        self.adjusted_ = target - worth - self.intercept_  # what is left for the date to explain
        self.market_ = None
        if self.features_.has_time_:
            self.market_ = MarketLevel(self.features_, data, self.adjusted_, self.weights_, self.noise_)
        self.residuals_ = self.adjusted_ - self.market_level(data)
        self.importance_ = dict(zip(self.parts_, self.contributions(data.thinned(5000)).std(axis=0), strict=True))
        return self

    def _fit_features(self, data: Arrays, target: np.ndarray) -> tuple[Ridge, np.ndarray]:
        """The features' coefficients with the market held still, and what they make each sale worth."""
        blocks = [*self.blocks_, *(time_blocks(data) if self.features_.has_time_ else ())]
        widths = [block.shape(data[:1]).shape[1] for block in blocks]
        block_of = np.repeat(np.arange(len(blocks)), widths)
        design = _columns(blocks, data, len(block_of))
        means = design.mean(axis=0, dtype=float).astype(np.float32)
        design -= means
        priors = np.array([block.prior for block in blocks])
        ridge = fit_ridge(design, target, block_of, priors, kinds=self.features_.types_of(data))

        ours = slice(sum(widths[: len(self.blocks_)]))
        self.means_, self.block_of_ = means[ours], block_of[ours]
        self.part_of_ = np.array([self.parts_.index(block.part) for block in self.blocks_])[self.block_of_]
        ridge = replace(
            ridge, coef=ridge.coef[ours], covariance=ridge.covariance[ours, ours], variances=ridge.variances[ours]
        )
        if rises := list(self._required_rises(data, ridge)):
            changes, floors = zip(*rises, strict=True)
            ridge = ridge.constrained(np.vstack(changes), np.concatenate(floors))
        return ridge, (design[:, ours] @ ridge.coef.astype(np.float32)).astype(float)

    def _required_rises(self, data: Arrays, ridge: Ridge) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Changes of the design along a curve, each with the least that it may add to log price."""
        features = self.features_
        types = (UNSEEN, *range(min(len(features.levels_.get(TYPE, ())), MOST_TYPES)))
        homes = [replace(data[:1], codes=np.full_like(data.codes[:1], code)) for code in types]

        def along(key: str, points: np.ndarray, home: Arrays) -> np.ndarray:
            varied = features.with_number(home[np.zeros(len(points), int)], key, points)
            changes = np.zeros((len(points) - 1, len(ridge.coef)))
            changes[:, self.columns_of([key])] = np.diff(self.design(varied, [key]).astype(float), axis=0)
            return changes

        for key in filter(features.numbers_.__contains__, NEVER_LOWER):
            values = data.raw[:, features.numbers_.index(key)]
            if len(points := _spread_over(values[values > 0])) > 1:
                changes = np.unique(np.vstack([along(key, points, home) for home in homes]), axis=0)
                errors = np.sqrt(((changes @ ridge.covariance) * changes).sum(axis=1))
                changes = changes[(changes @ ridge.coef > -CLEARLY * errors) & (errors > 0)]
                yield changes, np.full(len(changes), LEAST_RISE)
        if len(points := _spread_over(data.area[data.area > 0])) > 1:
            points = np.concatenate(
                [points[:1] / 2, np.geomspace(points[0], points[-1], CHECKED_POINTS), points[-1:] * 2]
            )
            for home in homes:
                yield along(AREA, points, home), LEAST_ELASTICITY * np.diff(np.log(points))

    def design(self, data: Arrays, parts: Sequence[str] | None = None) -> np.ndarray:
        """The centred columns of all the parts, or of some."""
        blocks = [block for block in self.blocks_ if parts is None or block.part in parts]
        means = self.means_[self.columns_of(self.parts_ if parts is None else parts)]
        design = _columns(blocks, data, len(means))
        design -= means
        return design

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

    def explain(self, data: Arrays) -> pd.DataFrame:
        """Each feature's part in each log estimate, and the date's."""
        parts = pd.DataFrame(self.contributions(data), columns=self.parts_)
        return parts.assign(**{TIME: self.market_level(data)}) if self.market_ else parts

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return np.exp(self.intercept_ + self.explain(self.features_.transform(X)).sum(axis=1).to_numpy())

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


def _spread_over(values: np.ndarray) -> np.ndarray:
    shares = np.linspace(0, 1, CHECKED_POINTS)
    return np.unique(np.quantile(values, shares, method="nearest")) if len(values) else values
