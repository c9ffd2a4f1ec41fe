"""Whether neighbours' errors are alike."""

import numpy as np
from scipy.spatial import KDTree

from analysis.stats.intervals import resamples_of

NEIGHBOURS = 8
SHUFFLES = 499


def nearest_others(points: np.ndarray, count: int) -> np.ndarray:
    """Each point's nearest neighbours. It is never its own, even where several points coincide."""
    near = KDTree(points).query(points, k=count + 1)[1]
    itself_last = np.argsort(near == np.arange(len(points))[:, None], axis=1, kind="stable")
    return np.take_along_axis(near, itself_last, axis=1)[:, :count]


def morans_i(values: np.ndarray, points: np.ndarray, seed: int = 0) -> tuple[float, float]:
    """Moran's I with equal weights on the nearest neighbours, and its one-sided permutation p-value."""
    near = nearest_others(points, min(NEIGHBOURS, len(values) - 1))
    centred, random = values - values.mean(), np.random.default_rng(seed)

    def statistic(z: np.ndarray) -> float:
        return float(z @ z[near].mean(axis=1) / max(z @ z, 1e-300))

    observed, shuffles = statistic(centred), resamples_of(len(values), SHUFFLES)
    as_large = sum(statistic(random.permutation(centred)) >= observed for _ in range(shuffles))
    return observed, (as_large + 1) / (shuffles + 1)


def neighbour_groups(points: np.ndarray, size: int) -> list[np.ndarray]:
    """The row numbers of groups of nearby points, by halving along the longer side as a k-d tree does.

    Each group has `size` points, but for one that also takes the remainder. Fewer points than that make no group.
    """
    groups, pending = [], [np.arange(len(points))] * (len(points) >= size)
    axes = np.ascontiguousarray(points.T)  # NumPy finds the ends of a long row much sooner than those of a column.
    while pending:
        rows = pending.pop()
        if len(rows) < 2 * size:
            groups.append(rows)
            continue
        own = axes.take(rows, axis=1)
        ordered, half = rows[own[np.ptp(own, axis=1).argmax()].argsort(kind="stable")], len(rows) // size // 2 * size
        pending += [ordered[:half], ordered[half:]]
    return groups
