"""Robust ridge regression in which each block of columns learns its own penalty."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import nnls

from analysis.models.valuation.algebra import MIN_VARIANCE, chunks, huber_weights, inverse_cholesky, robust_sd

PRIOR_WEIGHT = 1.0  # A block's prior size counts as this many fitted coefficients.
UPDATES = (5, 3, 2)  # The penalties are updated this often between one reweighting of the outliers and the next.
UNEXPLAINED_AT_FIRST = 0.25  # The noise starts at this share of the variance of log price.
ROUNDING_MARGIN = 1e-5  # This keeps sums of single-precision products positive definite.
PRIOR_ROWS = 10  # A property type's own scatter is averaged with this many rows of the usual scatter.
SLACK = 1e-8  # Constraints give way very slightly, so two that allow only a flat curve still have a solution.


@dataclass(frozen=True)
class CrossProducts:
    """Weighted sums over some rows, of the design X and the target y."""

    weight: float
    x: np.ndarray
    y: float
    xx: np.ndarray
    xy: np.ndarray
    yy: float

    @classmethod
    def over(cls, design: np.ndarray, target: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> "CrossProducts":
        width = design.shape[1]
        x, xx, xy = np.zeros(width), np.zeros((width, width)), np.zeros(width)
        for chunk in chunks(len(rows)):
            root = np.sqrt(weights[rows[chunk]]).astype(design.dtype)
            weighted, aim = design[rows[chunk]], root * target[rows[chunk]].astype(design.dtype)
            weighted *= root[:, None]
            x, xx, xy = x + root @ weighted, xx + weighted.T @ weighted, xy + aim @ weighted
        weights, target = weights[rows], target[rows]
        return cls(weights.sum(), x, weights @ target, xx, xy, weights @ target**2)

    def __sub__(self, other: "CrossProducts") -> "CrossProducts":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return CrossProducts(*(ours - theirs for ours, theirs in pairs))

    def centred(self) -> tuple[np.ndarray, np.ndarray, float]:
        """XᵀX, Xᵀy and yᵀy about the means, which leaves the intercept unpenalised."""
        return (
            self.xx - np.outer(self.x, self.x) / self.weight,
            self.xy - self.x * self.y / self.weight,
            self.yy - self.y**2 / self.weight,
        )


@dataclass(frozen=True)
class RidgeFit:
    coef: np.ndarray
    covariance: np.ndarray  # This is the coefficients' posterior covariance.
    variances: np.ndarray  # Each coefficient's prior variance is the noise over its penalty.
    noise: float
    weights: np.ndarray  # Each row has Huber's weight.
    effective_df: float

    def constrained(self, changes: np.ndarray, floors: np.ndarray) -> "RidgeFit":
        """The most probable coefficients for which changes @ coef is at least floors.

        This is a least-distance problem, which Lawson and Hanson (1995) solve by non-negative
        least squares.
        """
        covariances = changes @ self.covariance
        joint = covariances @ changes.T
        errors = np.sqrt(np.diag(joint))
        shortfall = (floors - changes @ self.coef) / errors
        if (shortfall <= 0).all():
            return self
        values, vectors = np.linalg.eigh(joint / np.outer(errors, errors))
        system = np.vstack([(vectors * np.sqrt(np.maximum(values, 0) + SLACK)).T, shortfall])
        solution = nnls(system, np.append(np.zeros(len(floors)), 1), maxiter=50 * len(floors))[0]
        multipliers = solution / (1 - shortfall @ solution) / errors
        return replace(self, coef=self.coef + multipliers @ covariances)


def fit_ridge(
    design: np.ndarray, target: np.ndarray, block_of: np.ndarray, priors: np.ndarray, types: np.ndarray
) -> RidgeFit:
    """The penalties start from `priors`, and MacKay's (1992) updates move them to raise the marginal likelihood."""
    target, expected = target - target.mean(), priors**2
    block_variances, noise = expected, max(UNEXPLAINED_AT_FIRST * target.var(), MIN_VARIANCE)
    weights = np.ones(len(target))
    unweighted = CrossProducts.over(design, target, np.arange(len(target)), weights)
    for updates in UPDATES:
        # Few rows are outliers, so taking their share out is faster than summing all the rows again.
        sums = unweighted - CrossProducts.over(design, target, np.flatnonzero(weights < 1), 1 - weights)
        gram, moment, total = sums.centred()
        gram[np.diag_indices_from(gram)] += ROUNDING_MARGIN * np.diag(unweighted.xx)
        for _ in range(updates):
            variances = block_variances[block_of]
            precision = gram / noise
            precision[np.diag_indices_from(precision)] += 1 / variances
            root = inverse_cholesky(precision)
            coef = root @ moment @ root / noise
            used = np.bincount(block_of, 1 - np.einsum("ij,ij->j", root, root) / variances)
            block_variances = (np.bincount(block_of, coef**2) + PRIOR_WEIGHT * expected) / (used + PRIOR_WEIGHT)
            unexplained = total - 2 * coef @ moment + coef @ gram @ coef
            noise = max(unexplained / max(len(target) - 1 - used.sum(), 1), MIN_VARIANCE)
        intercept = (sums.y - sums.x @ coef) / sums.weight
        residuals = target - intercept - design @ coef.astype(design.dtype)
        weights = robust_weights(types, residuals)
    return RidgeFit(coef, root.T @ root, variances, noise, weights, float(used.sum()))


def robust_weights(types: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """A type that scatters more counts for less, or the rates would be fitted to the noise of mobile homes."""
    scatter = scatter_by_type(types, residuals)[types]
    return huber_weights(residuals / scatter) / scatter**2


def scatter_by_type(types: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """By code, how many times more than usual each type's residuals scatter. The last is for the unknown type, -1."""
    counts, usual = np.bincount(types[types >= 0]), robust_sd(residuals)
    scatter = np.ones(len(counts) + 1)
    for code in np.flatnonzero(counts >= PRIOR_ROWS):
        trust = counts[code] / (counts[code] + PRIOR_ROWS)
        scatter[code] = max(robust_sd(residuals[types == code]) / usual, 1) ** trust
    return scatter
