"""How far estimates are from prices. Each measure works along the last axis, so it can be bootstrapped."""

import numpy as np


def median(values: np.ndarray) -> np.ndarray:
    """The same as `np.median`, whose partition takes several times as long as a sort."""
    ordered, count = np.sort(values, axis=-1), np.shape(values)[-1]
    middle = ordered[..., (count - 1) // 2 : count // 2 + 1].mean(axis=-1)
    return np.where(np.isnan(ordered[..., -1:]).any(axis=-1), np.nan, middle)[()]


def rmse(estimate: np.ndarray, price: np.ndarray) -> np.ndarray:
    return np.sqrt(np.mean((estimate - price) ** 2, axis=-1))


def log_rmse(estimate: np.ndarray, price: np.ndarray) -> np.ndarray:
    return rmse(np.log(estimate), np.log(price))


def mae(estimate: np.ndarray, price: np.ndarray) -> np.ndarray:
    return np.mean(np.abs(estimate - price), axis=-1)


def r_squared(estimate: np.ndarray, price: np.ndarray) -> np.ndarray:
    """Zero where the prices do not vary, since there is then nothing to explain."""
    variance = np.var(price, axis=-1)
    return np.where(variance > 0, 1 - rmse(estimate, price) ** 2 / np.maximum(variance, 1e-300), 0.0)


def median_error(estimate: np.ndarray, price: np.ndarray) -> np.ndarray:
    """The median absolute error as a share of price."""
    return median(np.abs(estimate / price - 1))


def median_ratio(estimate: np.ndarray, price: np.ndarray) -> np.ndarray:
    return median(estimate / price)


def rmse_draws(errors: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Draws from the sampling distribution of an RMSE, taking the mean squared error as log-normal."""
    squares = errors**2
    spread = squares.std() / max(squares.mean(), 1e-300) / np.sqrt(len(squares))
    return np.sqrt(squares.mean() * np.exp(np.random.default_rng(seed).normal(0, spread, count)))
