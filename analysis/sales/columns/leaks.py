"""Columns that give the price away, whatever their header."""

from collections.abc import Collection, Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd

from analysis.sales.table import FEW_VALUES

LEAK_SHARE = 0.75
NEAR_CERTAIN_SHARE = 0.95
CERTAIN_SHARE = 0.99  # More is asked of a number that falls with price, since a distance honestly does.
MIN_ROWS = 12
# A fee's slope on log price lies in this range, while a distance to the beach falls with price.
IN_PROPORTION = (0.5, 2.0)
MOST_RATES = 6  # A fee is charged at no more rates than this.
NOISY_SHARE_SLACK = 0.15  # A share of the price has a slope of one on price and none on area, to within this.
BLURRED = 0.1  # This share at each end of a band may overlap the next, as when the bands were cut from the list price.
FOLLOWS = 0.15  # At a given area, a rent estimate has a steeper slope on price, and a building's fee has about none.
OFTEN = 0.05
NEAR_ONE = (0.75, 1.25)  # Four sales in five lie within these multiples of their first asking price.
ROUND_TO, MOSTLY_ROUND = 1000, 0.45  # By chance, a fifth of all amounts lie within a tenth of a round one.
MOST_ROWS, ROWS_COMPARED = 3000, 150
CLOSER = 0.35  # A product is the price if its error is under this share of that of either column or the area.
SHARES = np.linspace(0.0005, 0.9995, 400)
NORMAL_SCORES = np.array([NormalDist().inv_cdf(share) for share in SHARES])


def _centred(*columns: np.ndarray) -> np.ndarray | None:
    """The complete rows less their means, or None if there are too few."""
    data = np.column_stack(columns)
    data = data[np.isfinite(data).all(axis=1)]
    return data - data.mean(axis=0) if len(data) >= MIN_ROWS else None


def partial_r_squared(values: np.ndarray, target: np.ndarray, controls: list[np.ndarray]) -> float:
    """Of what the controls leave unexplained in the target, the share that the values explain."""
    if (data := _centred(values, target, *controls)) is None:
        return 0.0
    left = data[:, :2] - data[:, 2:] @ np.linalg.lstsq(data[:, 2:], data[:, :2])[0]
    squares = (left**2).sum(axis=0)
    if (squares <= 1e-12 * (data[:, :2] ** 2).sum(axis=0)).any():
        return 0.0
    return float((left[:, 0] @ left[:, 1]) ** 2 / squares.prod())


def _log(values: pd.Series) -> np.ndarray:
    return np.log(values.where(values > 0).to_numpy(float))


def _normal_scores(values: pd.Series) -> np.ndarray:
    return np.interp((values.rank() - 0.5) / values.count(), SHARES, NORMAL_SCORES)


def gives_price_away(frame: pd.DataFrame, key: str, is_feature: bool = False) -> bool:
    """`is_feature` says that the header names a part of the home, which weak evidence does not overrule."""
    wanted = (key, "price", "living_area", "beds", "baths", "lot_area")
    rows = pd.DataFrame({name: frame[name] for name in wanted if name in frame}).dropna(subset=key)
    values, price, area = rows[key], rows["price"], rows["living_area"]
    if values.dtype == float and _often_equals(values, price):
        return True
    if values.dtype != float or values.nunique() < FEW_VALUES:
        return _are_bands(values, price) or _are_bands(values, price / area.where(area > 0))
    logs, target, size = _log(values), _log(price), _log(area)
    on_price, on_area, error = _slopes(logs, target, size)
    if partial_r_squared(logs, target, [size]) >= LEAK_SHARE and IN_PROPORTION[0] <= on_price <= IN_PROPORTION[1]:
        return True
    # A fee at rates so varied that it explains little still follows price and nothing else.
    is_varied_share = not is_feature and max(abs(on_price - 1), abs(on_area), error) < NOISY_SHARE_SLACK
    is_rate = _is_a_rate(on_price, on_area, error)
    if key not in ("lot_area", "hoa") and (_is_fixed_share(values, price) or is_varied_share or is_rate):
        return True
    # A price per bed or per lot area, and a rank, z-score or other rescaling of price.
    divisors = [_log(rows[other]) for other in ("beds", "baths", "lot_area") if other in rows and other != key]
    shares = [partial_r_squared(logs, target, [size, divisor]) for divisor in divisors]
    # A difference from price, such as price less a rate per area.
    shares.append(partial_r_squared(values.to_numpy(float), price.to_numpy(float), [area.to_numpy(float)]))
    for derived in (price, price / area.where(area > 0)):
        # A tax may start at zero.
        ours, theirs = (_normal_scores(each.where(values != 0)) for each in (values, derived))
        shares.append(partial_r_squared(ours, theirs, [size]))
    return max(shares) >= (CERTAIN_SHARE if on_price < 0 else NEAR_CERTAIN_SHARE)


def _often_equals(values: pd.Series, price: pd.Series) -> bool:
    """Whether a column equals the price on many rows, as a parcel's latest price does.

    Either may be counted in thousands.
    """
    is_equal = np.isclose((values / price).to_numpy(float)[:, None], [1, 1e-3, 1e3], rtol=1e-9, atol=0)
    equal_prices = price[is_equal[:, is_equal.sum(axis=0).argmax()]]
    # An area in square feet may be a price in thousands by chance, but not at many different prices in so many rows.
    return len(equal_prices) >= OFTEN * (values > 0).sum() and equal_prices.nunique() >= MIN_ROWS


def is_ratio_to_an_asking_price(values: pd.Series, price: pd.Series, may_be_a_feature: bool) -> bool:
    """Whether a column is the price over a list price that the table lacks, or the share by which they differ.

    Such a ratio lies close to one. Many homes sell at exactly that price, and asking prices are round.
    """
    known = values.dropna()
    if values.dtype != float or known.nunique() < 2 * FEW_VALUES:
        return False
    for unit, start in ((1, 0), (100, 0), (1, 1), (-1, 1), (100, 1), (-100, 1)):
        ratios = start + known / unit
        low, middle, high = ratios.quantile([0.1, 0.5, 0.9])
        if not (NEAR_ONE[0] < low and abs(middle - 1) < 0.08 and high < NEAR_ONE[1] and high - low > 0.01):
            continue
        asked = (price[known.index] / ratios)[ratios != 1]
        is_round = ((asked + ROUND_TO / 2) % ROUND_TO - ROUND_TO / 2).abs() <= ROUND_TO / 10
        is_centred = ratios.min() < 1 < ratios.max()
        if is_centred and (is_round.mean() > MOSTLY_ROUND or not (may_be_a_feature or start)):
            return True
        if is_centred and not may_be_a_feature and (ratios == 1).mean() >= OFTEN:
            return True
    return False


def _slopes(values: np.ndarray, price: np.ndarray, area: np.ndarray) -> tuple[float, float, float]:
    """A value's slopes on price and on area, all in logs, and the standard error of the first."""
    if (data := _centred(values, price, area)) is None:
        return 0.0, 0.0, np.inf
    inverse = np.linalg.pinv(data[:, 1:].T @ data[:, 1:])
    slopes = inverse @ data[:, 1:].T @ data[:, 0]
    variance = np.mean((data[:, 0] - data[:, 1:] @ slopes) ** 2)
    return slopes[0], slopes[1], np.sqrt(variance * abs(inverse[0, 0]))


def _is_fixed_share(values: pd.Series, price: pd.Series) -> bool:
    """A fee at a few fixed rates."""
    rates = np.log((values / price)[values > 0]).round(2).value_counts(normalize=True)
    return bool((values > 0).sum() >= MOST_RATES * MIN_ROWS / 2 and rates[:MOST_RATES].sum() > LEAK_SHARE)


def _is_a_rate(on_price: float, on_area: float, error: float) -> bool:
    """A price over some area that the table lacks: it rises in step with price, and falls in step with size."""
    follows = abs(on_price - 1) < max(NOISY_SHARE_SLACK, 2.5 * error)
    return follows and error < 2 * NOISY_SHARE_SLACK and abs(on_price + on_area) < 2 * NOISY_SHARE_SLACK


def _are_bands(levels: pd.Series, amounts: pd.Series) -> bool:
    """Levels that cut an amount into ranges which touch but do not overlap, as "price band" does."""
    by_level = amounts.groupby(levels, sort=False)
    if (by_level.count().to_numpy() >= MIN_ROWS).sum() < 2:
        return False
    ends = by_level.quantile([0, BLURRED, 1 - BLURRED, 1]).unstack().dropna().sort_values([BLURRED, 1]).to_numpy()
    lowest, low, high, highest = ends.T
    # A wide gap is two real markets, such as two towns; a cut leaves almost none.
    touch = (lowest[1:] - highest[:-1]).min(initial=np.inf) <= 5 * (amounts.max() - amounts.min()) / len(amounts)
    is_sharp = (lowest[1:] >= highest[:-1]).all()
    return bool(touch and (is_sharp or (len(ends) > 2 and (low[1:] >= high[:-1]).all())))


def follows_price(frame: pd.DataFrame, key: str) -> bool:
    """A weaker test, for a column whose header already suggests an estimate."""
    if frame[key].dtype != float:
        return False
    logs = _log(frame[key]), _log(frame["price"]), _log(frame["living_area"])
    on_price, _, error = _slopes(*logs)
    return on_price - 2 * error > FOLLOWS


def found_by_arithmetic(frame: pd.DataFrame, candidates: Sequence[str], features: Collection[str]) -> set[str]:
    """The candidates that, times or over another column, are the price.

    Both columns of such a pair pass that test, as a lot's area and its price per acre do. The leak is the one that
    explains more of the price once living area is allowed for. A ratio to a sum such as the list price is a leak too.
    `features` are the columns known to describe the home.
    """
    keys = [key for key in frame if frame[key].dtype == float and key != "price"]
    order = pd.util.hash_pandas_object(frame[["price", "living_area"]], index=False).sort_values().index
    rows = frame.loc[order[:MOST_ROWS], ["price", *keys]]
    measures = [key for key in keys if rows[key].nunique() >= FEW_VALUES or key in ("living_area", "beds", "baths")]
    price, area = _log(rows["price"]), _log(rows["living_area"])
    # A rate may also be for the living area and something else together, such as the basement.
    sums = rows[measures].fillna(0).add(rows["living_area"], axis=0)
    partners = np.column_stack([*(_log(rows[key]) for key in measures), *(_log(sums[key]) for key in measures)])
    alone = np.minimum(_scatter(price[:, None] - partners), _scatter(price[:, None] - area[:, None]))
    amounts = [key for key in measures if _is_price_sized(rows[key], rows["price"])]
    found = set()
    for key in filter(measures.__contains__, candidates):
        if key not in features and any(_compares(rows, key, other) for other in amounts if other != key):
            found.add(key)
        own = _log(rows[key])
        known = np.flatnonzero(np.isfinite(own + price))[:ROWS_COMPARED]
        if len(known) < MIN_ROWS or key in found:
            continue
        limit = CLOSER * np.minimum(alone, _scatter((price - own)[known, None]))
        for sign, partner_sign in ((1, 1), (1, -1), (-1, 1)):
            misses = np.abs(np.diff((price - sign * own)[known, None] - partner_sign * partners[known], axis=0))
            compared = np.isfinite(misses).sum(axis=0)
            for place in np.flatnonzero((compared >= MIN_ROWS) & ((misses < limit).sum(axis=0) > compared / 2)):
                carried = [partial_r_squared(each, price, [area]) for each in (own, partners[:, place])]
                if carried[0] >= carried[1] or (key not in features and measures[place % len(measures)] in features):
                    found.add(key)
    return found


def _scatter(logs: np.ndarray) -> np.ndarray:
    """For each column, the median difference between one row and the next, in which any constant factor cancels."""
    return pd.DataFrame(np.abs(np.diff(logs, axis=0))).median().fillna(np.inf).to_numpy()


def _is_price_sized(values: pd.Series, price: pd.Series) -> bool:
    return bool((values / price).dropna().between(0.5, 2).mean() > 0.5)


def _compares(rows: pd.DataFrame, key: str, amount: str) -> bool:
    """Whether a column is the price over, or less, a sum of money, in whatever scale."""
    pairs = pd.DataFrame({"ratio": rows["price"] / rows[amount], "gap": rows["price"] - rows[amount], key: rows[key]})
    ranks = pairs[rows[amount] > 0].dropna().rank()
    return len(ranks) >= MIN_ROWS and bool((ranks.corr()[key].iloc[:2].abs() >= NEAR_CERTAIN_SHARE).any())
