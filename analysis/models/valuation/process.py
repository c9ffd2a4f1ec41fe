"""A Gaussian process on log price: homes that are near and alike sell alike."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from analysis.models.roles import AREA, PLACE, TYPE, is_location
from analysis.models.valuation.additive import AdditiveModel, Inputs
from analysis.models.valuation.algebra import (
    Observations,
    chunks,
    huber_weights,
    learn_variances,
    patches,
    solve_leaving_out,
)
from analysis.models.valuation.features import Arrays, standardised
from analysis.models.valuation.hyperparameters import Hyperparameters
from analysis.models.valuation.kernels import Pairs, Points, covariance, kernels_for
from analysis.models.valuation.ridge import scatter_by_type
from analysis.models.valuation.spread import MISS_FLOOR, fit_spread
from analysis.roles import OTHER_PLACE, PLACE_ROLES, is_place, places_among, zip_first

BORDER_NEIGHBOURS = 150  # A tile's border is picked from this many neighbours of its sales.
PRIOR_WEIGHT = 2.0  # A kernel's expected variance counts as this many fitted coefficients.
NOISE_SHARE = 0.5  # This much of the additive model's residual variance is expected to belong to one sale alone.
LEFTOVER_LINEAR_SHARE = 0.05  # This much of the additive effects' variance is expected to be left for a tile.
JITTER = 2e-5  # This keeps a matrix of single-precision kernels positive definite.
STRIP_CELLS = 80_000  # Kernels are computed in strips of this size, which stay in the processor's cache.
MIN_REGION_KM = 0.5
FARTHEST = 4.0  # A number is clipped at this many standard deviations.
MOST_LEVELS = 8
LEVEL_SCALE = 1.5  # This puts two levels about as far apart as two draws of a number.
SUM_SCALE, LEAST_SUM = 0.5, 0.02  # The features' summed worth has this spread in the embedding, if it varies at all.
LEAST_SCALE = 0.01  # A category that matters less would only add columns.
# A home's kernels grow with this power of its scatter, and its noise with twice the power.
SCATTER_POWER = 0.75
SCATTER_NUMBERS, SCATTER_PRIOR_SALES = 6, 30  # Scatter depends on this many numbers, shrunk by so many imaginary sales.
GRID = 2**-8  # On this grid, single-precision sums of products are exact, so no result depends on its batch.


@dataclass(frozen=True)
class Tile:
    rows: np.ndarray
    solution: np.ndarray  # This is the inverse covariance times the target.
    linear_coef: np.ndarray


class Embedding:
    """A home's features as a point. Each is scaled by the square root of its importance in the additive model.

    One more coordinate is what all of them but size are worth together, which puts homes of like standing close.
    """

    def __init__(self, additive: AdditiveModel, sales: Arrays) -> None:
        self.additive, self.features = additive, additive.features_
        importance = {key: value for key, value in additive.importance_.items() if not is_place(key)}
        scales = np.sqrt([importance.get(key, 0) for key in (*self.features.numbers_, *self.features.categories_)])
        scales *= 2**0.5 / max(float(np.linalg.norm(scales)), 1e-9)
        self.number_scales, self.level_scales = np.split(scales, [len(self.features.numbers_)])
        self.summed = [part for part in additive.parts_ if part != AREA and not is_location(part)]
        self.sum_scale = SUM_SCALE / max(float(additive.worth(sales.thinned(5000), self.summed).std()), LEAST_SUM)

    def __call__(self, data: Arrays) -> np.ndarray:
        columns = [np.clip(standardised(data), -FARTHEST, FARTHEST) * self.number_scales]
        columns.append(self.sum_scale * self.additive.worth(data, self.summed)[:, None])
        for codes, counts, scale in zip(data.codes.T, self.features.levels_.values(), self.level_scales, strict=True):
            if scale > LEAST_SCALE:
                columns.append((codes[:, None] == np.arange(min(len(counts), MOST_LEVELS))) * scale * LEVEL_SCALE)
        if self.features.has_time_:
            columns.append(np.isnan(data.time)[:, None])
        return ((np.hstack(columns) / GRID).round() * GRID).astype(np.float32)


class Scatter:
    """How many times more than usual a home's price scatters, by its type, its price level and its weightiest numbers.

    Old homes and cheap ones scatter most, and without this the process would take their noise for patterns.
    """

    def __init__(self, additive: AdditiveModel, sales: Inputs, residuals: np.ndarray) -> None:
        self.features, self.level_spread = additive.features_, sales.parts.sum(axis=1).std() + 1e-9
        importance = np.array([additive.importance_.get(key, 0) for key in self.features.numbers_])
        self.numbers = np.argsort(-importance, kind="stable")[:SCATTER_NUMBERS]
        self.by_type = scatter_by_type(self.features.types_of(sales.data), residuals)
        misses = np.abs(residuals) / self._of_type(sales.data) + 1e-9
        misses = np.minimum(misses / misses.mean(), 5)  # One outlier must not sway the fit.
        self.regression, self.usual = (
            fit_spread(self._design(sales), misses, SCATTER_PRIOR_SALES),
            misses.mean() + MISS_FLOOR,
        )

    def __call__(self, homes: Inputs) -> np.ndarray:
        return self._of_type(homes.data) * self.regression.predict(self._design(homes)) / self.usual

    def _of_type(self, data: Arrays) -> np.ndarray:
        return self.by_type[np.minimum(self.features.types_of(data), len(self.by_type) - 1)]

    def _design(self, homes: Inputs) -> np.ndarray:
        level = homes.parts.sum(axis=1) / self.level_spread
        measures = np.clip(np.column_stack([standardised(homes.data)[:, self.numbers], level]), -3, 3) / 2
        return np.column_stack([measures, measures**2, np.isnan(homes.data.time)])


class SalesProcess:
    """The process of `eq-process` in the Methods appendix.

    A large study is fitted in tiles of neighbouring sales, so that time grows only in proportion to the rows.
    A single tile learns the additive effects afresh, together with everything else. Several tiles each learn
    what the additive model, which saw all the sales, leaves over.
    """

    def __init__(self, additive: AdditiveModel, sales: Inputs, target: np.ndarray, sizes: Hyperparameters) -> None:
        data, residuals = sales.data, target - sales.additive
        self.additive, self.sizes, self.tiled = additive, sizes, len(data) > sizes.exact_rows
        self.embed, self.scatter = Embedding(additive, data), Scatter(additive, sales, residuals)
        self.linear_parts = [part for part in additive.parts_ if part != PLACE]  # Place has kernels of its own.
        self.sales_scatter = scatter = self.scatter(sales)
        self.points = self._points(data, scatter)
        self.kernels = kernels_for(self.points)
        located = data.place[data.located]
        self.region_km = max(float(np.median(np.hypot(*located.T))), MIN_REGION_KM) if len(located) else 1.0
        self.level = float(np.mean(target - sales.market))
        left = residuals if self.tiled else target - sales.market - self.level
        # What the additive model took for an outlier may be a pattern here, so it is discounted less.
        relative_noise = scatter ** (2 * SCATTER_POWER) / np.sqrt(huber_weights(residuals / scatter))

        position = self._position(data)
        self.nearest = KDTree(position)
        self._learn_variances(data, left, relative_noise, position)
        self.tiles: list[Tile] = []
        self.tile_of, self.left_out_residuals = np.empty(len(data), int), np.empty(len(data))
        for core in patches(position, sizes.tile_rows if self.tiled else sizes.exact_rows):
            rows = self._with_border(core, position)
            linear = self._linear(data[rows])
            matrix = self._lower_covariance(self.points[rows])
            matrix += _products(linear, self.linear_variance)
            matrix[np.diag_indices_from(matrix)] += self.noise * relative_noise[rows] + JITTER
            solution, self.left_out_residuals[core] = solve_leaving_out(matrix, left[rows], len(core))
            self.tile_of[core] = len(self.tiles)
            self.tiles.append(Tile(rows, solution, self.linear_variance * (solution @ linear)))

    def predict(self, homes: Inputs) -> np.ndarray:
        data, estimate = homes.data, homes.additive.copy() if self.tiled else self.level + homes.market
        points, linear = self._points(data, self.scatter(homes)), self._linear(data)
        tile_of = self.tiles_for(data)
        for number in np.unique(tile_of):
            tile, rows = self.tiles[number], np.flatnonzero(tile_of == number)
            sales = self.points[tile.rows]
            for strip in chunks(len(rows), STRIP_CELLS // len(sales) + 1):
                estimate[rows[strip]] += self._covariance(points[rows[strip]], sales) @ tile.solution
            estimate[rows] += linear[rows] @ tile.linear_coef
        return estimate

    def tiles_for(self, data: Arrays) -> np.ndarray:
        """Each home goes to the tile of its nearest sale."""
        return self.tile_of[self.nearest.query(self._position(data))[1]] if self.tiled else np.zeros(len(data), int)

    def _linear(self, data: Arrays) -> np.ndarray:
        """The additive model's columns, scaled by their prior sizes."""
        sizes = np.sqrt(self.additive.variances_[self.additive.columns_of(self.linear_parts)])
        return self.additive.design(data, self.linear_parts) * sizes.astype(np.float32)

    def _points(self, data: Arrays, scatter: np.ndarray) -> Points:
        features = self.additive.features_
        return Points(
            features=self.embed(data),
            amplitude=(scatter**SCATTER_POWER).astype(np.float32),
            place=data.place.astype(np.float32),
            time=(data.time - 2000).astype(np.float32),
            kind=features.codes_of(data, TYPE),
            **{key: features.codes_of(data, key) for key in PLACE_ROLES},
            localities=data.codes[:, [key.startswith(OTHER_PLACE) for key in features.categories_]],
        )

    def _position(self, data: Arrays) -> np.ndarray:
        """Where a sale is for the purpose of tiling. With no coordinates: its area's code, then its features."""
        features = self.additive.features_
        if features.has_place_:
            return np.nan_to_num(data.place)
        areas = [
            10.0 * features.codes_of(data, key)
            for key in (*zip_first(features.levels_), *places_among(features.levels_))
        ]
        return np.column_stack([*areas[:1], self.embed(data)])

    def _with_border(self, core: np.ndarray, position: np.ndarray) -> np.ndarray:
        """The border first, and the core last."""
        if not self.tiled:
            return core
        distance, near = self.nearest.query(position[core[::4]], k=BORDER_NEIGHBOURS)
        outside = ~np.isin(near, core, kind="table")
        nearest_first = near[outside][np.argsort(distance[outside], kind="stable")]
        return np.concatenate([pd.unique(nearest_first)[: self.sizes.border_rows], core])

    def _learn_variances(
        self, data: Arrays, left: np.ndarray, relative_noise: np.ndarray, position: np.ndarray
    ) -> None:
        """Maximise the marginal likelihood on a few patches of neighbouring sales."""
        every_patch, observations = patches(position, self.sizes.patch_rows), []
        for rows in every_patch[:: -(-len(every_patch) // self.sizes.patches)]:
            pairs, linear = Pairs(self.points[rows], self.points[rows], self.region_km), self._linear(data[rows])
            stacked = np.empty((2 + len(self.kernels), len(rows), len(rows)), np.float32)
            stacked[0], stacked[1] = _products(linear), np.diag(relative_noise[rows])
            for place, kernel in enumerate(self.kernels, 2):
                stacked[place] = kernel(pairs) * pairs["amplitudes"]
            observations.append(Observations(left[rows] - left[rows].mean(), stacked, np.full(len(rows), JITTER)))
        shares = np.array([NOISE_SHARE, *(kernel.share for kernel in self.kernels)])
        expected = np.array([LEFTOVER_LINEAR_SHARE if self.tiled else 1.0, *(self.additive.noise_ * shares)])
        learnt = learn_variances(observations, expected, PRIOR_WEIGHT, self.sizes.variance_rounds)
        self.linear_variance, self.noise, self.variances = learnt[0], learnt[1], learnt[2:].astype(np.float32)

    def _covariance(self, ours: Points, theirs: Points) -> np.ndarray:
        return covariance(ours, theirs, self.region_km, self.kernels, self.variances)

    def _lower_covariance(self, points: Points) -> np.ndarray:
        """Only the lower triangle is filled in whole, since a symmetric solver reads no more."""
        total = np.zeros((len(points), len(points)), np.float32)
        for rows in chunks(len(points), STRIP_CELLS // len(points) + 1):
            total[rows, : rows.stop] = self._covariance(points[rows], points[: rows.stop])
        return total


def _products(linear: np.ndarray, variance: float = 1.0) -> np.ndarray:
    """The linear kernel. Most columns are those of other places and types, and so are constant in one tile."""
    varies = (linear != linear[0]).any(axis=0)
    constant = np.full((len(linear), 1), np.linalg.norm(linear[0, ~varies]))  # One column does the work of them all.
    used = np.hstack([linear[:, varies], constant]) * np.float32(variance**0.5)
    return used @ used.T
