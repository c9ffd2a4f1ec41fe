"""A Gaussian process on log price: homes that are near and alike sell alike."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from analysis.models.roles import PLACE, TYPE
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.algebra import Evidence, chunks, learn_variances, patches, solve_leaving_out
from analysis.models.valuation.effort import Effort
from analysis.models.valuation.features import Arrays
from analysis.models.valuation.kernels import Pairs, Points, covariance, kernels_for
from analysis.models.valuation.traits import Traits
from analysis.sales.columns.predictors import PLACE_ROLES

BORDER_NEIGHBOURS = 150  # of a tile's sales, from which its border is picked
PRIOR_WEIGHT = 2.0  # a kernel's expected variance counts as this many fitted coefficients
NOISE_SHARE = 0.5  # of the variance that the additive model leaves, expected to belong to one sale alone
LEFTOVER_LINEAR_SHARE = 0.05  # of the additive effects' prior, once that model has been taken out
JITTER = 2e-5  # keeps a matrix of single-precision kernels positive definite
STRIP_CELLS = 80_000  # a strip's kernels stay in the processor's cache
MIN_REGION_KM = 0.5


@dataclass(frozen=True)
class Tile:
    rows: np.ndarray
    solution: np.ndarray  # the inverse covariance times the target
    linear_coef: np.ndarray


class SalesProcess:
    """Fitted to a large study in tiles of neighbouring sales, so that time grows with the rows.

    A single tile learns the additive effects afresh, together with everything else. Several tiles each learn
    what the additive model, which saw all the sales, leaves over.
    """

    def __init__(
        self, additive: AdditiveModel, data: Arrays, target: np.ndarray, which: np.ndarray, effort: Effort
    ) -> None:
        """`which` says which of the additive model's sales these are."""
        residuals, weights = additive.residuals_[which], additive.weights_[which]
        self.additive, self.effort, self.tiled = additive, effort, len(data) > effort.exact_rows
        self.traits = Traits(additive)
        self.linear_parts = [part for part in additive.parts_ if part != PLACE]  # place has kernels of its own
        self.points = self._points(data)
        self.kernels = kernels_for(self.points)
        located = data.place[data.located]
        self.region_km = max(float(np.median(np.hypot(*located.T))), MIN_REGION_KM) if len(located) else 1.0
        self.level = float(np.mean(target - additive.market_level(data)))
        left = residuals if self.tiled else target - additive.market_level(data) - self.level
        # What the additive model took for an outlier may be a pattern here, so it is discounted less.
        relative_noise = weights**-0.5

        position = self._position(data)
        self.nearest = KDTree(position)
        self._learn_variances(data, left, relative_noise, position)
        self.tiles: list[Tile] = []
        self.tile_of, self.left_out_residuals = np.empty(len(data), int), np.empty(len(data))
        for core in patches(position, effort.tile_rows if self.tiled else effort.exact_rows):
            rows = self._with_border(core, position)
            linear = self._linear(data[rows])
            matrix = self._lower_covariance(self.points[rows])
            matrix += _products(linear, self.linear_variance)
            matrix[np.diag_indices_from(matrix)] += self.noise * relative_noise[rows] + JITTER
            solution, self.left_out_residuals[core] = solve_leaving_out(matrix, left[rows], len(core))
            self.tile_of[core] = len(self.tiles)
            self.tiles.append(Tile(rows, solution, self.linear_variance * (linear.T @ solution)))

    def predict(self, data: Arrays, additive_estimate: np.ndarray) -> np.ndarray:
        estimate = additive_estimate.copy() if self.tiled else self.level + self.additive.market_level(data)
        points, linear = self._points(data), self._linear(data)
        tile_of = self.tiles_for(data)
        for number in np.unique(tile_of):
            tile, rows = self.tiles[number], np.flatnonzero(tile_of == number)
            sales = self.points[tile.rows]
            for strip in chunks(len(rows), STRIP_CELLS // len(sales) + 1):
                estimate[rows[strip]] += self._covariance(points[rows[strip]], sales) @ tile.solution
            estimate[rows] += linear[rows] @ tile.linear_coef
        return estimate

    def tiles_for(self, data: Arrays) -> np.ndarray:
        """That of each home's nearest sale."""
        return self.tile_of[self.nearest.query(self._position(data))[1]] if self.tiled else np.zeros(len(data), int)

    def _linear(self, data: Arrays) -> np.ndarray:
        """The additive model's columns, scaled by their prior sizes."""
        sizes = np.sqrt(self.additive.variances_[self.additive.columns_of(self.linear_parts)])
        return self.additive.design(data, self.linear_parts) * sizes.astype(np.float32)

    def _points(self, data: Arrays) -> Points:
        features = self.additive.features_
        return Points(
            traits=self.traits(data),
            place=data.place.astype(np.float32),
            time=(data.time - 2000).astype(np.float32),
            kind=features.codes_of(data, TYPE),
            **{key: features.codes_of(data, key) for key in PLACE_ROLES},
        )

    def _position(self, data: Arrays) -> np.ndarray:
        """Where a sale is for the purpose of tiling. With no coordinates: its area's code, then its features."""
        features = self.additive.features_
        if features.has_place_:
            return np.nan_to_num(data.place)
        areas = [10.0 * features.codes_of(data, key) for key in PLACE_ROLES if key in features.levels_]
        return np.column_stack([*areas[:1], self.traits(data)])

    def _with_border(self, core: np.ndarray, position: np.ndarray) -> np.ndarray:
        """The border first, and the core last."""
        if not self.tiled:
            return core
        distance, near = self.nearest.query(position[core[::4]], k=BORDER_NEIGHBOURS)
        nearest_first = near.ravel()[np.argsort(distance.ravel(), kind="stable")]
        once_each = nearest_first[np.sort(np.unique(nearest_first, return_index=True)[1])]
        return np.concatenate([once_each[~np.isin(once_each, core)][: self.effort.border_rows], core])

    def _learn_variances(
        self, data: Arrays, left: np.ndarray, relative_noise: np.ndarray, position: np.ndarray
    ) -> None:
        """Maximise the marginal likelihood on a few patches of neighbouring sales."""
        every_patch, evidence = patches(position, self.effort.patch_rows), []
        for rows in every_patch[:: -(-len(every_patch) // self.effort.patches)]:
            pairs, linear = Pairs(self.points[rows], self.points[rows], self.region_km), self._linear(data[rows])
            stacked = np.empty((2 + len(self.kernels), len(rows), len(rows)), np.float32)
            stacked[0], stacked[1] = _products(linear), np.diag(relative_noise[rows])
            for place, kernel in enumerate(self.kernels, 2):
                stacked[place] = kernel(pairs)
            evidence.append(Evidence(left[rows] - left[rows].mean(), stacked, np.full(len(rows), JITTER)))
        shares = np.array([NOISE_SHARE, *(kernel.share for kernel in self.kernels)])
        expected = np.array([LEFTOVER_LINEAR_SHARE if self.tiled else 1.0, *(self.additive.noise_ * shares)])
        self.linear_variance, self.noise, *variances = learn_variances(
            evidence, expected, PRIOR_WEIGHT, self.effort.variance_rounds
        )
        self.variances = np.array(variances, np.float32)

    def _covariance(self, ours: Points, theirs: Points) -> np.ndarray:
        return covariance(ours, theirs, self.region_km, self.kernels, self.variances)

    def _lower_covariance(self, points: Points) -> np.ndarray:
        """Right on and below the diagonal, which is all that a symmetric solver reads."""
        total = np.zeros((len(points), len(points)), np.float32)
        for rows in chunks(len(points), STRIP_CELLS // len(points) + 1):
            total[rows, : rows.stop] = self._covariance(points[rows], points[: rows.stop])
        return total


def _products(linear: np.ndarray, variance: float = 1.0) -> np.ndarray:
    """Of each pair of rows. Most columns are those of other places and types, and are zero in one tile."""
    used = linear[:, linear.any(axis=0)] * np.float32(variance**0.5)
    return used @ used.T
