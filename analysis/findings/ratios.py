"""Ratio studies with their intervals: overall, by area and by level of value."""

import numpy as np
import pandas as pd

from analysis.results.valuation import RatioStudy
from analysis.sales.table import Sales
from analysis.stats.intervals import Estimate, resample, share
from analysis.stats.ratio import is_extreme, ratio_statistics

MIN_GROUP_SALES = 30
RESAMPLES = 500
BANDS = 10
CLOSE = 0.1


def ratio_studies(value: pd.Series, price: pd.Series, sales: Sales) -> tuple[RatioStudy, ...]:
    """Overall, then by area. Both series are indexed as the sales are."""
    groups = [("All", value.index)]
    if column := sales.area_column:
        areas = sorted(value.groupby(sales.frame[column.key]).groups.items(), key=lambda item: -len(item[1]))
        groups += [(column.level(area), rows) for area, rows in areas if MIN_GROUP_SALES <= len(rows) < len(value)]
    return _studies(groups, value, price, sales.seed)


def ratios_by_price(value: pd.Series, price: pd.Series, seed: int) -> tuple[RatioStudy, ...]:
    """Ranked as PRB ranks them, by value and price together. By price alone, even fair values would seem to lean."""
    if len(value) < BANDS * MIN_GROUP_SALES:
        return ()
    ranked = (value / (value / price).median() + price).sort_values(kind="stable").index
    bands = np.array_split(np.arange(len(ranked)), BANDS)
    return _studies([(str(number), ranked[rows]) for number, rows in enumerate(bands, 1)], value, price, seed)


def _studies(
    groups: list[tuple[str, pd.Index]], value: pd.Series, price: pd.Series, seed: int
) -> tuple[RatioStudy, ...]:
    extreme = pd.Series(is_extreme((value / price).to_numpy()), value.index)

    def study(label: str, rows: pd.Index) -> RatioStudy:
        kept = rows[~extreme[rows]] if not extreme[rows].all() else rows
        values, prices = value[kept].to_numpy(), price[kept].to_numpy()
        draws = resample(ratio_statistics, values, prices, seed=seed, most=RESAMPLES)
        median, cod, prd, prb = map(Estimate.from_draws, ratio_statistics(values, prices), draws)
        within = share((value[rows] / price[rows] - 1).abs() <= CLOSE)  # of all the rows: trimming would flatter it
        return RatioStudy(label, len(kept), median, cod, prd, prb, within, trimmed=len(rows) - len(kept))

    return tuple(study(label, rows) for label, rows in groups)
