"""Linear algebra, robust statistics and ways to divide rows, which the valuation's parts share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, cholesky, get_lapack_funcs

CHUNK_ROWS = 5_000  # This keeps a design's working copies small.
HUBER_LIMIT = 2.0  # Residuals beyond this many robust standard deviations count for less.
MAD_TO_SD = 1.4826  # This turns a median absolute deviation into a standard deviation, for normal errors.
ROUNDING_MARGIN = 2e-4  # Added to the diagonal, this keeps a large single-precision matrix positive definite.
MIN_VARIANCE = 1e-6  # With this floor, a table of equal prices still has a solution.


def inverse(matrix: np.ndarray) -> np.ndarray:
    """The inverse of a positive definite matrix."""
    root = inverse_cholesky(matrix.copy())
    return root.T @ root


def inverse_cholesky(matrix: np.ndarray) -> np.ndarray:
    """L⁻¹, where LLᵀ is a positive definite matrix. Only its lower triangle is read, and it is overwritten."""
    return _lower_inverse(_upper_cholesky(matrix))


def solve_leaving_out(matrix: np.ndarray, target: np.ndarray, last: int) -> tuple[np.ndarray, np.ndarray]:
    """A covariance's inverse times the target, and the leave-one-out residuals of the `last` rows.

    The matrix is treated as in `inverse_cholesky`. Those residuals need only the last corner of its factor inverted.
    """
    upper = _upper_cholesky(matrix)
    solution = cho_solve((upper, False), target.astype(matrix.dtype), check_finite=False).astype(float)
    corner = _lower_inverse(upper[-last:, -last:])
    return solution, solution[-last:] / np.einsum("ij,ij->j", corner, corner)


def _upper_cholesky(matrix: np.ndarray) -> np.ndarray:
    if matrix.dtype == np.float32:
        matrix[np.diag_indices_from(matrix)] *= 1 + ROUNDING_MARGIN
    return cholesky(matrix.T, overwrite_a=True, check_finite=False)  # The transpose is in LAPACK's order.


def _lower_inverse(upper: np.ndarray) -> np.ndarray:
    return get_lapack_funcs("trtri", [upper])(upper, overwrite_c=True)[0].T


def matern(distance: np.ndarray) -> np.ndarray:
    """The Matérn 3/2 correlation at distances in units of its length."""
    exponent = -(3**0.5) * distance
    correlation = np.exp(exponent)
    correlation *= np.subtract(1, exponent, out=exponent)
    return correlation


def robust_sd(residuals: np.ndarray) -> float:
    return max(MAD_TO_SD * float(np.median(np.abs(residuals))), MIN_VARIANCE**0.5)


def huber_weights(residuals: np.ndarray) -> np.ndarray:
    return 1 / np.maximum(1, np.abs(residuals) / (HUBER_LIMIT * robust_sd(residuals)))


def chunks(count: int, size: int = CHUNK_ROWS) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def evenly(count: int, most: int) -> np.ndarray:
    """The positions of at most so many rows, evenly spaced.

    Sales are in the order of their hash, so they are a random sample.
    """
    return np.arange(min(count, most)) * count // min(count, most)


def patches(position: np.ndarray, size: int, rows: np.ndarray | None = None) -> list[np.ndarray]:
    """Groups of neighbouring rows, cut along the longer side until none has more than `size`."""
    rows = np.arange(len(position)) if rows is None else rows
    pieces = -(-len(rows) // size)
    if pieces <= 1:
        return [rows]
    sides = np.subtract(*np.quantile(position[rows], [0.9, 0.1], axis=0))
    ordered = rows[np.argsort(position[rows, sides.argmax()], kind="stable")]
    middle = len(rows) * (pieces // 2) // pieces
    return patches(position, size, ordered[:middle]) + patches(position, size, ordered[middle:])


@dataclass(frozen=True)
class Observations:
    """Values whose covariance is a weighted sum of `kernels`, plus a known variance of their own."""

    values: np.ndarray
    kernels: np.ndarray  # The axes are kernel, row and row.
    noise: np.ndarray


def learn_variances(samples: Sequence[Observations], expected: np.ndarray, weight: float, rounds: int) -> np.ndarray:
    """The kernels' weights that maximise the marginal likelihood, by MacKay's updates.

    A kernel's new variance is the sum of squares that it explains, over the number of coefficients that it
    uses. Its expected variance counts as `weight` further coefficients.
    """
    variances = expected
    for _ in range(rounds):
        explained, used = np.zeros(len(expected)), np.zeros(len(expected))
        for each in samples:
            kernels, precision_type = each.kernels, each.kernels.dtype
            covariance = np.tensordot(variances.astype(precision_type), kernels, 1)
            covariance[np.diag_indices_from(covariance)] += each.noise
            precision = inverse(covariance)
            solution = precision @ each.values.astype(precision_type)
            products = (kernels.reshape(-1, len(solution)) @ solution).reshape(len(kernels), -1)
            explained += variances**2 * (products @ solution)
            used += variances * (kernels.reshape(len(kernels), -1) @ precision.ravel())
        variances = (np.maximum(explained, 0) + weight * expected) / (np.maximum(used, 0) + weight)
    return variances
