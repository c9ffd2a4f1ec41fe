"""What the owners of homes that sold twice gained, and the repeat-sales index that those pairs give."""

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.findings.index import MIN_WINDOW_SALES, Index
from analysis.models.valuation.algebra import huber_weights
from analysis.results.questions import Gains, RepeatSalesMonth, Resales
from analysis.sales.calendar import DAYS_PER_YEAR, YEAR
from analysis.sales.series import INFLATION
from analysis.sales.table import MIN_SALES_FOR_MEDIAN, Sales
from analysis.stats.intervals import Z_95, Estimate

MIN_MONTHS_HELD = 6
MIN_PAIRS, MIN_PAIRS_FOR_INDEX = 30, 100
LOOSE_STEP = 0.1  # A month that no pair touches is tied to its neighbours, as if prices moved by this much in a month.
ROUNDS = 4


def find_resales(sales: Sales, market: Index | None) -> Resales | None:
    if sales.price_kind != "sold" or not sales.has("sale_date") or len(pairs := resale_pairs(sales)) < MIN_PAIRS:
        return None
    by_year = {int(year): _gains(rows) for year, rows in pairs.groupby(pairs["bought"].dt.year)}
    return Resales(_gains(pairs), by_year, *(_repeat_sales(pairs, market) if market else ((), None)))


def resale_pairs(sales: Sales) -> pd.DataFrame:
    """Each market sale that follows a market sale of the same home."""
    frame = sales.frame.loc[sales.frame["identified"], ["home", "sale_date", "price", "market"]].dropna()
    frame = frame.sort_values(["sale_date", "price"])
    before = frame.groupby("home").shift()
    pairs = pd.DataFrame({"bought": before["sale_date"], "sold": frame["sale_date"], "paid": before["price"]})
    pairs = pairs.assign(gain=frame["price"] / before["price"] - 1)[frame["market"] & before["market"].eq(True)]
    pairs = pairs[pairs["bought"] + pd.DateOffset(months=MIN_MONTHS_HELD) <= pairs["sold"]]
    pairs["years"], pairs["real_gain"] = (pairs["sold"] - pairs["bought"]).dt.days / DAYS_PER_YEAR, np.nan
    if level := sales.series.get(INFLATION):
        then, now = (level.at(pd.PeriodIndex(pairs[end], freq="M")) for end in ("bought", "sold"))
        pairs["real_gain"] = (1 + pairs["gain"]) * then / now - 1
    return pairs


def _gains(pairs: pd.DataFrame) -> Gains:
    if len(pairs) < MIN_SALES_FOR_MEDIAN:
        return Gains(len(pairs))
    gain, real = pairs["gain"], pairs["real_gain"]
    return Gains(
        count=len(pairs),
        median_gain=float(gain.median()),
        median_real_gain=float(real.median()) if real.count() >= 0.9 * len(pairs) else None,
        median_amount=float((gain * pairs["paid"]).median()),
        median_years=float(pairs["years"].median()),
        share_at_a_loss=float((gain < 0).mean()),
    )


def _repeat_sales(pairs: pd.DataFrame, market: Index) -> tuple[tuple[RepeatSalesMonth, ...], Estimate | None]:
    """The index on the market's own windows, and how much faster it rises than the market's."""
    calendar, count = market.prices.calendar, market.last + 1
    pairs = pairs[calendar.positions(pairs["sold"]) < count]
    if len(pairs) < MIN_PAIRS_FOR_INDEX:
        return (), None
    ends = np.column_stack([calendar.positions(pairs[end]) for end in ("bought", "sold")]).astype(int)
    levels, covariance = case_shiller(ends, np.log1p(pairs["gain"].to_numpy()), count)

    touched = np.bincount(ends.ravel(), minlength=count)
    in_window = (np.tri(count) - np.tri(count, k=-market.length)) * touched
    known = np.flatnonzero(market.known & (in_window.sum(axis=1) >= MIN_WINDOW_SALES))
    if len(known) < 2:
        return (), None
    weights = in_window[known] / in_window[known].sum(axis=1, keepdims=True)
    weights -= weights.mean(axis=0)
    ours = np.median(market.prices.home[market.rows]) + market.level[known]
    theirs, variances = ours.mean() + weights @ levels, np.einsum("ij,ij->i", weights @ covariance, weights)
    reaches = Z_95 * np.sqrt(variances)
    index = tuple(
        RepeatSalesMonth(str(month), *map(float, np.exp([level, level - reach, level + reach])))
        for month, level, reach in zip(calendar.months[known], theirs, reaches, strict=True)
    )
    if np.ptp(known) < YEAR:
        return index, None
    slope = YEAR * (known - known.mean()) / np.sum((known - known.mean()) ** 2)
    # Each of our windows shares its sales with its neighbours, so it counts for only a part of one.
    our_variance = market.length / calendar.step * np.sum(slope**2 * market.variance[known])
    error = np.sqrt(slope @ weights @ covariance @ weights.T @ slope + our_variance)
    return index, Estimate.normal(slope @ (theirs - ours), error).map(np.expm1)


def case_shiller(ends: np.ndarray, rises: np.ndarray, months: int) -> tuple[np.ndarray, np.ndarray]:
    """Each month's log level and their covariance, by weighted repeat sales (Case and Shiller, 1987).

    `ends` has each pair's two months. A pair counts for less the longer its home was held, and, by Huber's
    weights, the further it is from the rest. The first month's level is zero.
    """
    rows, held = np.repeat(np.arange(len(ends)), 2), ends[:, 1] - ends[:, 0]
    design = sparse.csr_array((np.tile([-1.0, 1.0], len(ends)), (rows, ends.ravel())), (len(ends), months))
    steps = np.diff(np.eye(months), axis=0)
    prior = steps.T @ steps / LOOSE_STEP**2
    weights = np.full(len(ends), 1 / max(rises.var(), 1e-6))
    covariance, variances = np.zeros((months, months)), 1 / weights
    for _ in range(ROUNDS):
        covariance[1:, 1:] = np.linalg.inv(((design.T * weights) @ design + prior)[1:, 1:])
        levels = covariance @ (design.T @ (weights * rises))
        residuals = rises - design @ levels
        robust = huber_weights(residuals / np.sqrt(variances))
        squares = (robust * residuals) ** 2
        per_month = max(np.mean((held - held.mean()) * squares) / max(held.var(), 1), 0)
        variances = np.maximum(squares.mean() + per_month * (held - held.mean()), squares.mean() / 4 + 1e-8)
        weights = robust / variances
    # Huber's estimate is less sure than its weights say, by the share of the pairs that it reins in.
    optimism = len(ends) / max(len(ends) - months, len(ends) / 4) * robust.mean() / np.mean(robust == 1) ** 2
    return levels, optimism * covariance
