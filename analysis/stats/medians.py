"""Comparisons of medians, with no assumption about the shape of the data."""

import numpy as np
from scipy.special import bdtr, ndtri


def median_standard_error(values: np.ndarray) -> float:
    """A median's standard error, from two order statistics (Price and Bonett, 2001). It takes five values or more."""
    ordered, count = np.sort(values), len(values)
    rank = max(round((count + 1) / 2 - count**0.5), 1)
    normal_score = -ndtri(bdtr(rank - 1, count, 0.5))
    return float((ordered[-rank] - ordered[rank - 1]) / (2 * normal_score))


def log_ratio_of_medians(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """The log ratio of two independent samples' medians, with its standard error."""
    error = np.hypot(median_standard_error(np.log(first)), median_standard_error(np.log(second)))
    return float(np.log(np.median(first) / np.median(second))), float(error)


def median_test_score(first: np.ndarray, second: np.ndarray) -> float:
    """Mood's median test, as a normal score. Unlike an estimated standard error, it holds far into the tails."""
    pooled = np.concatenate([first, second])
    signs = np.sign(pooled - np.median(pooled))
    variance = signs.var(ddof=1) * (1 / len(first) + 1 / len(second))
    difference = signs[: len(first)].mean() - signs[len(first) :].mean()
    return float(difference / variance**0.5) if variance else 0.0
