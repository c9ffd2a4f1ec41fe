"""The ratio study of assessed values, after the IAAO's Standard on Ratio Studies."""

from dataclasses import astuple, replace

import numpy as np
import pandas as pd

from analysis.findings.counts import period_of
from analysis.findings.ratios import (
    CLOSE,
    MIN_GROUP_SALES,
    RESAMPLES,
    fifths,
    groups_by,
    ranked_by_estimate,
    ratio_studies_of,
    vertical_equity,
)
from analysis.fitting.valuer import FittedValuer
from analysis.models.roles import COORDINATES, LOT, MIN_LOCATED, TIME, TYPE, YEAR_BUILT
from analysis.results.assessments import Assessments, Stratum, ValueGroup
from analysis.results.valuation import RatioStudy
from analysis.sales.calendar import Calendar, years
from analysis.sales.columns.vocabulary import values_are
from analysis.sales.table import MIN_SALES_FOR_MEDIAN, Column, Sales
from analysis.stats.errors import median_ratio
from analysis.stats.intervals import Z_95, Estimate, holm, resample, share
from analysis.stats.medians import median_test_score

ASSESSED = "assessed_value"
DECILES = 10
ENOUGH_SALES = DECILES * MIN_SALES_FOR_MEDIAN  # With fewer, the study goes back a further year.
# The standard names the kinds of housing and gives no test for them, so these are our own.
NEWER_YEARS, NEWER_SHARE = 20, 0.75
RURAL_LOT = {"sq ft": 87_120, "m²": 8094}  # This is two acres.


def has_assessments(sales: Sales) -> bool:
    return len(_assessed_sales(sales)) >= MIN_GROUP_SALES


def find_assessments(sales: Sales, valuer: FittedValuer, housing: str | None = None) -> Assessments | None:
    """`housing` is the kind that the settings name."""
    if not has_assessments(sales):
        return None
    rows, span = _latest(_assessed_sales(sales), sales.calendar)
    rows = rows.assign(estimate=valuer.held_out_estimates(rows))
    priced_at, level_error = None, 0.0
    if span and valuer.rates_.market_:
        priced_at = rows[TIME].max()
        rows, level_error = _brought_to(priced_at, rows, valuer)
    rows = rows.assign(ratio=rows[ASSESSED] / rows["price"])
    (study,) = ratio_studies_of([("All", rows.index)], rows[ASSESSED], rows["price"], sales.seed)
    (ours,) = ratio_studies_of([("All", rows.index)], rows["estimate"], rows["price"], sales.seed)
    ranked, located = ranked_by_estimate(rows), rows.reindex(columns=[*COORDINATES, "ratio"]).dropna()
    tenths = np.array_split(np.arange(len(ranked)), DECILES) if len(ranked) >= ENOUGH_SALES else []
    return Assessments(
        period=period_of(rows[TIME]) if span else None,
        years=span,
        priced_at=priced_at.date() if priced_at else None,
        overall=Stratum(_with_level_error(study, level_error), housing or housing_of(rows, sales)),
        housing_is_given=housing is not None,
        near_median=share((rows["ratio"] / study.median_ratio.value - 1).abs() <= CLOSE),
        vertical=vertical_equity(ranked["ratio"].to_numpy()),
        fifths=_value_groups(ranked, fifths(len(ranked)), sales.seed),
        deciles=_value_groups(ranked, tenths, sales.seed),
        types=_strata(rows, sales.column(TYPE), sales, housing, level_error),
        areas=_strata(rows, sales.leading_place, sales, housing, level_error),
        ours=ours,
        points=located if len(located) >= MIN_LOCATED else None,
    )


def _assessed_sales(sales: Sales) -> pd.DataFrame:
    frame = sales.frame
    if sales.price_kind != "sold" or not sales.has(ASSESSED):
        return frame.iloc[:0]
    return frame[frame["market"] & (frame[ASSESSED] > 0)]


def _latest(rows: pd.DataFrame, calendar: Calendar | None) -> tuple[pd.DataFrame, int]:
    """The sales of the fewest latest years that hold enough, and the number of those years."""
    if not calendar or calendar.in_latest(rows[TIME], len(calendar.months)).sum() < MIN_GROUP_SALES:
        return rows, 0
    enough, span = min(ENOUGH_SALES, calendar.in_latest(rows[TIME], len(calendar.months)).sum()), 1
    while (recent := calendar.in_latest(rows[TIME], span) if calendar.is_long else rows[TIME].notna()).sum() < enough:
        span += 1
    return rows[recent], span


def _brought_to(day: pd.Timestamp, rows: pd.DataFrame, valuer: FittedValuer) -> tuple[pd.DataFrame, float]:
    """The prices and estimates as of one day, and the standard error of the market's log level then."""
    rates = valuer.rates_
    assert rates.market_
    growth = rates.market_growth(rows, rows[TIME], day)
    error = float(rates.market_.error_at(years(pd.Series([day])))[0])
    return rows.assign(price=rows["price"] * growth, estimate=rows["estimate"] * growth), error


def _with_level_error(study: RatioStudy, error: float) -> RatioStudy:
    """An error in the market's level moves every ratio alike, so it widens only the interval of their level."""
    median, low, high = astuple(study.median_ratio)
    below, above = (float(np.hypot(end - median, Z_95 * error * median)) for end in (low, high))
    return replace(study, median_ratio=Estimate(median, median - below, median + above))


def _value_groups(ranked: pd.DataFrame, groups: list[np.ndarray], seed: int) -> tuple[ValueGroup, ...]:
    def group(rank: int, rows: pd.DataFrame) -> ValueGroup:
        draws = resample(median_ratio, rows[ASSESSED], rows["price"], seed=seed, most=RESAMPLES)
        ratio = Estimate.from_draws(rows["ratio"].median(), draws)
        return ValueGroup(rank, len(rows), float(rows["estimate"].median()), ratio)

    return tuple(group(rank, ranked.iloc[places]) for rank, places in enumerate(groups, 1))


def _strata(
    rows: pd.DataFrame, column: Column | None, sales: Sales, housing: str | None, level_error: float
) -> tuple[Stratum, ...]:
    if not (groups := groups_by(column, rows)):
        return ()
    studies = ratio_studies_of(groups, rows[ASSESSED], rows["price"], sales.seed)
    studies = tuple(_with_level_error(study, level_error) for study in studies)
    gaps, clear = against_the_rest(rows["ratio"], [members for _, members in groups])
    # A quoted gap must agree with the table beside it, whose medians are of the trimmed ratios.
    untrimmed = np.array([rows["ratio"][members].median() for _, members in groups])
    gaps = (1 + gaps) * [study.median_ratio.value for study in studies] / untrimmed - 1
    return tuple(
        Stratum(study, housing or housing_of(rows.loc[members], sales), float(gap), bool(differs))
        for (_, members), study, gap, differs in zip(groups, studies, gaps, clear, strict=True)
    )


def against_the_rest(ratios: pd.Series, groups: list[pd.Index]) -> tuple[np.ndarray, np.ndarray]:
    """By what share each group's median is above that of all other sales, and whether that is clear."""
    gaps, scores = np.zeros(len(groups)), np.zeros(len(groups))
    for place, members in enumerate(groups):
        own, rest = ratios[members].to_numpy(), ratios.drop(members).to_numpy()
        if len(rest) >= MIN_GROUP_SALES:
            gaps[place], scores[place] = np.median(own) / np.median(rest) - 1, median_test_score(own, rest)
    return gaps, holm(scores, np.ones(len(groups)))


def housing_of(rows: pd.DataFrame, sales: Sales) -> str:
    """Which of the standard's kinds of housing most of these homes are."""
    facts = rows.reindex(columns=[TYPE, LOT, YEAR_BUILT])
    types = facts[TYPE].astype("str")
    is_rural = facts[LOT] >= RURAL_LOT[sales.units.area]
    if (values_are("mobile", types) | values_are("multi_family", types) | is_rural).mean() > 0.5:
        return "other"
    year = sales.as_of.year if sales.as_of else sales.frame.get(YEAR_BUILT, facts[YEAR_BUILT]).max()
    return "newer" if (facts[YEAR_BUILT] >= year - NEWER_YEARS).mean() >= NEWER_SHARE else "older"
