"""Ratio studies with their intervals: overall, by area and by level of value."""

import numpy as np
import pandas as pd

from analysis.results.valuation import RatioStudy, VerticalEquity
from analysis.sales.table import MIN_SALES_FOR_MEDIAN, Column, Sales
from analysis.stats.intervals import Estimate, resample, share
from analysis.stats.medians import log_ratio_of_medians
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


def ranked_by_estimate(rows: pd.DataFrame) -> pd.DataFrame:
    """The cheapest first, without the extreme ratios.

    Ranking by price would make a fair roll look regressive, since a low price is partly luck, and ranking by
    assessed value would make it look progressive. A held-out estimate shares the error of neither.
    """
    return rows[~is_extreme(rows["ratio"].to_numpy())].sort_values(["estimate", "draw"], kind="stable")


def fifths(count: int) -> list[np.ndarray]:
    """The places in each fifth of a ranking. The outer two are of one size, which is enough for a median."""
    places, outer = np.arange(count), max(round(count / 5), MIN_SALES_FOR_MEDIAN)
    return [places[:outer], *np.array_split(places[outer:-outer], 3), places[-outer:]]


def vertical_equity(ratios: np.ndarray) -> VerticalEquity:
    """From ratios that are ranked by value. For a steady slope, the outer fifths give about the strongest test."""
    cheapest, *_, dearest = (ratios[places] for places in fifths(len(ratios)))
    gap = Estimate.normal(*log_ratio_of_medians(cheapest, dearest)).map(np.expm1)
    return VerticalEquity(float(np.median(cheapest)), float(np.median(dearest)), gap)


def ratios_by_price(value: pd.Series, price: pd.Series, seed: int) -> tuple[RatioStudy, ...]:
    """Held-out estimates by tenth. They are ranked by themselves, as they are for the verdict."""
    if len(value) < BANDS * MIN_GROUP_SALES:
        return ()
    ranked = value.sort_values(kind="stable").index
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
