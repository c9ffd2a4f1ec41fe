"""The market over time: the index of the whole, of each type and of each place, and the changes that are quoted."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from analysis.findings.calendar import YEAR
from analysis.findings.index import AdjustedPrices, Index
from analysis.models.roles import TIME
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.features import Arrays
from analysis.results.market import Segment, Trend
from analysis.sales.segments import segment_columns, with_recent_sales
from analysis.sales.table import MIN_HOMES_TO_MODEL, Column, Sales
from analysis.stats.intervals import Estimate, holm, log_gap

WINDOW_MONTHS = (3, 6, 12)
TABLE_SHARE = 0.85  # A table's window is the shortest that is ample for the rows that hold this share of its sales.
LARGE_SHARE = 0.15  # A segment is large if it has this share of the recent sales.
WIDE_GAP = 0.05  # Two segments whose changes differ by less are no headline, however clear the gap.
SPLIT_LEVEL = 0.01  # A headline needs more evidence than a row of a table does.


def find_trend(sales: Sales, model: AdditiveModel, data: Arrays) -> Trend | None:
    prices = adjusted_prices(sales, model, data)
    return market_trend(sales, model, prices) if prices else None


def adjusted_prices(sales: Sales, model: AdditiveModel, data: Arrays) -> AdjustedPrices | None:
    """None where the dates cannot support an index."""
    if not model.market_ or sales.frame[TIME].count() < MIN_HOMES_TO_MODEL:
        return None
    prices = AdjustedPrices.of(sales, model, data)
    return prices if prices.calendar.latest is not None else None


def market_trend(sales: Sales, model: AdditiveModel, prices: AdjustedPrices) -> Trend | None:
    everything = np.arange(sales.rows_kept)
    is_short = prices.calendar.complete.sum() < 2 * WINDOW_MONTHS[0]  # Two windows of three months would overlap.
    if not (whole := trend_of(prices, everything, 1 if is_short else WINDOW_MONTHS[0])):
        return None
    longer = (_read(Index(prices, everything, length)) for length in _lengths(whole.window_months + 1))
    segments = [each for column in segment_columns(sales) for each in _segments(sales, prices, column, whole)]
    assert model.market_
    seasons = model.market_.whole.seasons(2000 + (np.arange(YEAR) + 0.5) / YEAR)
    return replace(
        whole,
        longer=tuple(filter(None, longer)),
        segments=tuple(segments),
        split=_split(segments),
        seasons=tuple(Estimate.normal(*each).map(np.expm1) for each in zip(*seasons, strict=True)) if seasons else (),
    )


def trend_of(prices: AdjustedPrices, rows: np.ndarray, shortest: int) -> Trend | None:
    """On the shortest window that is ample for these sales, or failing that the longest that can be compared."""
    trend = None
    for length in _lengths(shortest):
        index = Index(prices, rows, length)
        trend = (found := _read(index)) or trend
        if found and index.is_ample:
            break
    return trend


def _lengths(shortest: int) -> list[int]:
    return [length for length in (1, *WINDOW_MONTHS) if length >= shortest]


def _read(index: Index) -> Trend | None:
    changes = index.changes()
    return Trend(index.in_money(), len(index.rows), changes, index.peak()) if changes else None


def _segments(sales: Sales, prices: AdjustedPrices, column: Column, whole: Trend) -> Iterator[Segment]:
    """The rows of one table share a window. A segment that is too thin for it has a longer one, for its own page."""
    shares, rows = with_recent_sales(sales, column.key), sales.frame.groupby(column.key).indices
    own = {value: trend for value in shares.index if (trend := trend_of(prices, rows[value], whole.window_months))}
    served = {
        length: sum(shares[value] for value, trend in own.items() if trend.window_months <= length)
        for length in _lengths(whole.window_months)
    }
    length = next(length for length, share in served.items() if share >= TABLE_SHARE * max(served.values()))
    for value, trend in own.items():
        if shown := trend if trend.window_months >= length else trend_of(prices, rows[value], length):
            yield Segment(column.key, value, column.level(value), shares[value], shown, shown.window_months == length)


def _split(segments: Sequence[Segment]) -> tuple[Segment, Segment] | None:
    """The two large segments of one kind that have most clearly moved apart in a year. The stronger comes first."""
    large = [(each, each.yearly.total) for each in segments if each.share >= LARGE_SHARE and each.yearly]
    pairs = [
        (one, other, *log_gap(ours, theirs))
        for (one, ours), (other, theirs) in combinations(large, 2)
        if one.by == other.by
    ]
    if not pairs:
        return None
    ones, others, gaps, errors = (np.array(each) for each in zip(*pairs, strict=True))
    is_apart = holm(gaps, errors, SPLIT_LEVEL) & (np.abs(gaps) >= WIDE_GAP)
    if not is_apart.any():
        return None
    best = int(np.argmax(is_apart * np.abs(gaps) / errors))
    return (ones[best], others[best]) if gaps[best] > 0 else (others[best], ones[best])
