"""Columns that give the price away, whatever their header."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from analysis.sales.table import FEW_VALUES

LEAK_SHARE = 0.75
NEAR_CERTAIN_SHARE = 0.95
CERTAIN_SHARE = 0.99  # for a number that falls with price, as a rank may, and as a distance honestly does
MIN_ROWS = 12
IN_PROPORTION = (0.5, 2.0)  # slopes on log price; a distance to the beach falls with price, and a fee rises with it
MOST_RATES = 6  # that a fee is charged at
NOISY_SHARE_SLACK = 0.15  # about a slope of one on price, and of none on area
SHARES = np.linspace(0.0005, 0.9995, 400)
NORMAL_SCORES = np.array([NormalDist().inv_cdf(share) for share in SHARES])


def share_explained(values: np.ndarray, target: np.ndarray, controls: list[np.ndarray]) -> float:
    """Of what the controls leave unexplained in the target, the share that the values explain."""
    data = np.column_stack([values, target, *controls])
    data = data[np.isfinite(data).all(axis=1)]
    if len(data) < MIN_ROWS:
        return 0.0
    data -= data.mean(axis=0)
    left = data[:, :2] - data[:, 2:] @ np.linalg.lstsq(data[:, 2:], data[:, :2])[0]
    squares = (left**2).sum(axis=0)
    if (squares <= 1e-12 * (data[:, :2] ** 2).sum(axis=0)).any():
        return 0.0
    return float((left[:, 0] @ left[:, 1]) ** 2 / squares.prod())


def _log(values: pd.Series) -> np.ndarray:
    return np.log(values.where(values > 0).to_numpy(float))


def _normal_scores(values: pd.Series) -> np.ndarray:
    return np.interp((values.rank() - 0.5) / values.count(), SHARES, NORMAL_SCORES)


def gives_price_away(frame: pd.DataFrame, key: str) -> bool:
    wanted = (key, "price", "living_area", "beds", "baths", "lot_area")
    rows = pd.DataFrame({name: frame[name] for name in wanted if name in frame}).dropna(subset=key)
    values, price, area = rows[key], rows["price"], rows["living_area"]
    if values.dtype != float or values.nunique() < FEW_VALUES:
        return _are_bands(values, price) or _are_bands(values, price / area.where(area > 0))
    logs, target, size = _log(values), _log(price), _log(area)
    if (
        share_explained(logs, target, [size]) >= LEAK_SHARE
        and IN_PROPORTION[0] <= _slopes(logs, target, size)[0] <= IN_PROPORTION[1]
    ):
        return True
    if key not in ("lot_area", "hoa") and _is_share_of_price(values, price, logs, target, size):
        return True
    # A price per bed or per lot area, and a rank, z-score or other rescaling of price.
    divisors = [_log(rows[other]) for other in ("beds", "baths", "lot_area") if other in rows and other != key]
    shares = [share_explained(logs, target, [size, divisor]) for divisor in divisors]
    # A difference from price, such as price less a rate per area.
    shares.append(share_explained(values.to_numpy(float), price.to_numpy(float), [area.to_numpy(float)]))
    for derived in (price, price / area.where(area > 0)):
        shares.append(share_explained(_normal_scores(values), _normal_scores(derived), [size]))
    falls = _slopes(logs, target, size)[0] < 0
    return max(shares) >= (CERTAIN_SHARE if falls else NEAR_CERTAIN_SHARE)


def _slopes(values: np.ndarray, price: np.ndarray, area: np.ndarray) -> tuple[float, float, float]:
    """A value's slopes on price and on area, all in logs, and the standard error of the first."""
    data = np.column_stack([values, price, area])
    data = data[np.isfinite(data).all(axis=1)]
    if len(data) < MIN_ROWS:
        return 0.0, 0.0, np.inf
    data -= data.mean(axis=0)
    inverse = np.linalg.pinv(data[:, 1:].T @ data[:, 1:])
    slopes = inverse @ data[:, 1:].T @ data[:, 0]
    variance = np.mean((data[:, 0] - data[:, 1:] @ slopes) ** 2)
    return slopes[0], slopes[1], np.sqrt(variance * abs(inverse[0, 0]))


def _is_share_of_price(values: pd.Series, price: pd.Series, *logs: np.ndarray) -> bool:
    """A fee at a few fixed rates, or at rates so varied that it explains little, yet follows price and nothing else."""
    rates = np.log((values / price)[values > 0]).round(2).value_counts(normalize=True)
    if (values > 0).sum() >= MOST_RATES * MIN_ROWS / 2 and rates[:MOST_RATES].sum() > LEAK_SHARE:
        return True
    on_price, on_area, error = _slopes(*logs)
    return max(abs(on_price - 1), abs(on_area), error) < NOISY_SHARE_SLACK


def _are_bands(levels: pd.Series, amounts: pd.Series) -> bool:
    """Levels that cut an amount into ranges which touch but do not overlap, as "price band" does."""
    by_level = amounts.groupby(levels, sort=False)
    if (by_level.count().to_numpy() >= MIN_ROWS).sum() < 2:
        return False
    lowest, highest = by_level.min().to_numpy(), by_level.max().to_numpy()
    order = np.lexsort([highest, lowest])
    gaps = lowest[order][1:] - highest[order][:-1]
    # A wide gap is two real markets, such as two towns; a cut leaves almost none.
    return bool((gaps >= 0).all() and gaps.min() <= 5 * (amounts.max() - amounts.min()) / len(amounts))
