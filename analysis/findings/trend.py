"""The market over time: the index of the whole, of each type and of each place, and the changes that are quoted."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.findings.index import TURN_Z, AdjustedPrices, Index
from analysis.findings.local_index import local_trends
from analysis.models.roles import TIME
from analysis.models.valuation.additive import AdditiveModel
from analysis.results.market import Segment, Trend
from analysis.sales.calendar import YEAR, recent_rows
from analysis.sales.segments import segment_columns, values_with_a_page
from analysis.sales.table import MIN_HOMES_TO_MODEL, Column, Sales
from analysis.stats.intervals import Z_95, Estimate, holm, log_gap

WINDOW_MONTHS = (3, 6, 12)
LARGE_SHARE = 0.15  # A segment is large if it has this share of the recent sales.
WIDE_GAP = 0.05  # Two segments whose changes differ by less are no headline, however clear the gap.
SPLIT_LEVEL = 0.01  # A headline needs more evidence than a row of a table does.


@dataclass(frozen=True)
class Indices:
    """The market's index, from which that of any way to divide the sales follows."""

    sales: Sales
    market: Index
    whole: Trend

    @classmethod
    def of(cls, sales: Sales, model: AdditiveModel) -> "Indices | None":
        """None where the dates cannot support an index."""
        calendar = sales.calendar
        if (
            not (model.market_ and calendar)
            or calendar.latest is None
            or sales.frame[TIME].count() < MIN_HOMES_TO_MODEL
        ):
            return None
        prices = AdjustedPrices.of(sales, model, model.features_.transform(sales.frame))
        is_short = calendar.complete.sum() < 2 * WINDOW_MONTHS[0]  # Two windows of three months would overlap.
        monthly, *longer = (Index(prices, length) for length in (1, *WINDOW_MONTHS))
        readable = [(index, trend) for index in (*[monthly] * int(is_short), *longer) if (trend := _read(index))]
        if not readable:
            return None
        # The shortest window that has ample sales is used, or failing that the longest.
        place = next((place for place, (index, _) in enumerate(readable) if index.is_ample), len(readable) - 1)
        (market, whole), seasons = readable[place], model.market_.whole.seasons(2000 + (np.arange(YEAR) + 0.5) / YEAR)
        latest, yearly = monthly.latest_month(), whole.over(YEAR)
        if latest:  # This is tested every month, so it takes as much evidence as a turn does.
            rise = latest.total.map(np.log1p)
            latest = replace(latest, clear=abs(rise.value) > TURN_Z * (rise.high - rise.value) / Z_95)
        whole = replace(
            whole,
            longer=tuple(trend for _, trend in readable[place + 1 :]),
            latest_month=latest,
            turn=monthly.turn(yearly.sign) if yearly and yearly.sign else None,
            seasons=tuple(Estimate.normal(*each).map(np.expm1) for each in zip(*seasons, strict=True))
            if seasons
            else (),
        )
        return cls(sales, market, whole)

    def by(self, labels: pd.Series) -> dict:
        return local_trends(self.market, self.whole, self.sales.frame, labels)

    def with_segments(self, kinds: Collection[str] | None = None) -> Trend:
        columns = [column for column in segment_columns(self.sales) if kinds is None or column.key in kinds]
        segments = tuple(each for column in columns for each in self._segments(column))
        return replace(self.whole, segments=segments, split=_split(segments))

    def _segments(self, column: Column) -> list[Segment]:
        frame, key = self.sales.frame, column.key
        recent, trends = recent_rows(frame.filter([key, "recent"]))[key], self.by(frame[key])
        shares = recent.value_counts() / len(recent)
        values = [value for value in values_with_a_page(self.sales, key) if value in trends]
        return [Segment(key, value, column.level(value), shares.get(value, 0.0), trends[value]) for value in values]


def find_trend(sales: Sales, model: AdditiveModel, kinds: Collection[str] | None = None) -> Trend | None:
    """`kinds` are the columns whose segments are wanted, if not all are."""
    return indices.with_segments(kinds) if (indices := Indices.of(sales, model)) else None


def _read(index: Index) -> Trend | None:
    changes = index.changes()
    return Trend(index.in_money(), len(index.rows), changes, index.peak()) if changes else None


def _split(segments: Sequence[Segment]) -> tuple[Segment, Segment] | None:
    """The two large segments of one kind that have most clearly moved apart in a year. The stronger comes first."""
    large = [(each, each.yearly.against_market) for each in segments if each.share >= LARGE_SHARE and each.yearly]
    pairs = [
        (one, other, *log_gap(ours, theirs))
        for (one, ours), (other, theirs) in combinations(large, 2)
        if one.by == other.by and ours and theirs
    ]
    if not pairs:
        return None
    ones, others, gaps, errors = (np.array(each) for each in zip(*pairs, strict=True))
    is_apart = holm(gaps, errors, SPLIT_LEVEL) & (np.abs(gaps) >= WIDE_GAP)
    if not is_apart.any():
        return None
    best = int(np.argmax(is_apart * np.abs(gaps) / errors))
    return (ones[best], others[best]) if gaps[best] > 0 else (others[best], ones[best])
