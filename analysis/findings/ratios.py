"""Ratio studies with their intervals: overall, by area and by level of value."""

import numpy as np
import pandas as pd

from analysis.results.valuation import RatioStudy
from analysis.sales.table import Column, Sales
from analysis.stats.intervals import Estimate, resample, share
from analysis.stats.ratio import at_most_a_tenth, is_extreme, lies_far_out, ratio_statistics

MIN_GROUP_SALES = 30
RESAMPLES = 500
BANDS = 10
CLOSE = 0.1  # A value within this share of the price counts as close.
Group = tuple[str, pd.Index]  # This is a label, and the sales that it covers.


def ratio_studies(value: pd.Series, price: pd.Series, sales: Sales) -> tuple[RatioStudy, ...]:
    """Overall, then by area. Both series are indexed as the sales are."""
    areas = groups_by(sales.leading_place, sales.frame.loc[value.index])
    return ratio_studies_of([("All", value.index), *areas], value, price, sales.seed)


def groups_by(column: Column | None, rows: pd.DataFrame) -> list[Group]:
    """The levels that have enough of the rows but not all of them, the largest first."""
    if not (column and column.shown):
        return []
    levels = sorted(rows.groupby(column.key).groups.items(), key=lambda item: -len(item[1]))
    return [(column.level(level), each) for level, each in levels if MIN_GROUP_SALES <= len(each) < len(rows)]


def ratios_by_price(value: pd.Series, price: pd.Series, seed: int) -> tuple[RatioStudy, ...]:
    """Ranked as PRB ranks them, by value and price together. By price alone, even fair values would seem to lean."""
    if len(value) < BANDS * MIN_GROUP_SALES:
        return ()
    ranked = (value / (value / price).median() + price).sort_values(kind="stable").index
    bands = np.array_split(np.arange(len(ranked)), BANDS)
    return ratio_studies_of([(str(number), ranked[rows]) for number, rows in enumerate(bands, 1)], value, price, seed)


def ratio_studies_of(groups: list[Group], value: pd.Series, price: pd.Series, seed: int) -> tuple[RatioStudy, ...]:
    ratios = value / price
    extreme = pd.Series(lies_far_out(ratios.to_numpy()), value.index)

    def study(label: str, rows: pd.Index) -> RatioStudy:
        # A group that is mostly extreme is at a level of its own, as a class with another legal fraction is.
        own, is_apart = ratios[rows].to_numpy(), extreme[rows].mean() > 0.5
        kept = rows[~(is_extreme(own) if is_apart else at_most_a_tenth(extreme[rows].to_numpy(), own))]
        values, prices = value[kept].to_numpy(), price[kept].to_numpy()
        draws = resample(ratio_statistics, values, prices, seed=seed, most=RESAMPLES)
        median, cod, prd, prb = map(Estimate.from_draws, ratio_statistics(values, prices), draws)
        # This counts every row, since trimming would flatter it.
        within = share((value[rows] / price[rows] - 1).abs() <= CLOSE)
        return RatioStudy(label, len(kept), median, cod, prd, prb, within, trimmed=len(rows) - len(kept))

    return tuple(study(label, rows) for label, rows in groups)
