"""The index of each place and type: the market's, times its own drift, on the market's months."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from analysis.findings.index import Index, by_month
from analysis.models.drift import Drifts, fit_drifts
from analysis.models.roles import COORDINATES
from analysis.models.valuation.algebra import matern
from analysis.results.market import Change, Trend
from analysis.roles import zip_first
from analysis.sales.table import MIN_SALES_FOR_MEDIAN
from analysis.stats.geometry import centre, project_km
from analysis.stats.intervals import Z_95, Estimate, holm

MIN_GROUPS_TO_SHARE = 5  # Among fewer, likeness says nothing.
MOST_PATTERNS = 12  # Places that are near each other share at most this many patterns of steps.
MOST_GROUPS = 1000  # A group that is not among so many of the largest takes the market's index.


def local_trends(market: Index, whole: Trend, sales: pd.DataFrame, labels: pd.Series) -> dict[Hashable, Trend]:
    """For each of the labels that has five sales. `labels` has one, or a blank, for each of the sales."""
    prices, codes = market.prices, pd.Series(labels.factorize(sort=True)[0])
    names, sizes = (
        labels.dropna().drop_duplicates().sort_values(),
        codes[codes >= 0].value_counts(sort=False).sort_index(),
    )
    is_used = (prices.month <= market.last) & codes.isin(sizes.nlargest(MOST_GROUPS).index).to_numpy()
    rows = np.flatnonzero(is_used)
    groups, fitted = pd.factorize(codes[rows], sort=True)
    wanted = sizes.index[sizes >= MIN_SALES_FOR_MEDIAN]
    if wanted.empty:
        return {}
    # A place whose sales are all undated, or too new, is one more group that only the prior speaks for.
    month, values = prices.month[rows].astype(int), prices.against_market[rows]
    unseen = wanted.difference(fitted)
    every = pd.Index([*fitted, *unseen])
    groups, month = (
        np.append(groups, len(fitted) + np.arange(len(unseen))),
        np.append(month, [market.last] * len(unseen)),
    )
    values, members = np.append(values, np.zeros(len(unseen))), codes.groupby(codes).indices
    homes = np.array([np.median(prices.home[members[code]]) for code in every])
    alike = _likenesses(sales, codes, every, homes, np.bincount(groups))
    drifts = fit_drifts(groups, month.astype(int), values, market.last + 1, alike)

    windows = pd.DataFrame(drifts.basis).rolling(market.length, min_periods=1).mean().to_numpy()
    # The market's windows hold a chance mix of the groups. What that mix adds to them is no part of any one group's.
    drifted = np.bincount(
        month[: len(rows)].astype(int), drifts.at(groups, month.astype(int))[: len(rows)], market.last + 1
    )
    mix = np.convolve(drifted, np.ones(market.length))[: market.last + 1] / market.count.clip(1)
    trends = {
        names.iloc[code]: _trend(market, whole, drifts, group, windows, mix, members[code], homes[group])
        for code, group in zip(wanted, every.get_indexer(wanted), strict=True)
    }
    return _with_verdicts(trends, whole)


def _likenesses(
    sales: pd.DataFrame, codes: pd.Series, groups: pd.Index, homes: np.ndarray, counts: np.ndarray
) -> list[np.ndarray]:
    """In price, and in where they are: by coordinates, or else by the larger place that their homes lie in."""
    if len(groups) < MIN_GROUPS_TO_SHARE:
        return []
    near = []
    if set(COORDINATES) <= set(sales) and sales["latitude"].count() >= len(sales) / 2:
        origin = centre(sales["latitude"], sales["longitude"])
        points = pd.DataFrame(project_km(sales["latitude"], sales["longitude"], origin))
        middles = points.groupby(codes).median().loc[groups].fillna(0).to_numpy()
        distances = cdist(middles, middles)
        variances, patterns = np.linalg.eigh(matern(distances / max(np.median(distances) / 2, 1e-3)))
        near = [(patterns * np.sqrt(variances.clip(0)))[:, -MOST_PATTERNS:]]
    elif larger := [key for key in zip_first(sales) if 1 < sales[key].nunique() <= len(groups) / 2]:
        marks = sales[larger[0]].to_numpy()[:, None] == sales[larger[0]].value_counts().index[:MOST_PATTERNS].to_numpy()
        near = [pd.DataFrame(marks).groupby(codes).mean().loc[groups].to_numpy()]
    # What all the groups share is the market's own movement, so each likeness is measured from the average sale.
    centred = [rows - np.average(rows, axis=0, weights=counts) for rows in (homes[:, None], *near)]
    sizes = [np.sqrt(np.average((rows**2).sum(axis=1), weights=counts)) for rows in centred]
    return [np.clip(rows / size, -3, 3) for rows, size in zip(centred, sizes, strict=True) if size > 1e-6]


def _trend(
    market: Index,
    whole: Trend,
    drifts: Drifts,
    group: int,
    windows: np.ndarray,
    mix: np.ndarray,
    rows: np.ndarray,
    home: float,
) -> Trend:
    prices, last = market.prices, market.last
    rows = rows[prices.month[rows] <= last]
    drift, doubt = drifts.of(group, windows - drifts.centre[group])
    level = home + market.level - mix + drifts.offset[group] + drift
    months = by_month(prices, rows, level, market.variance + doubt + drifts.offset_variance[group])
    sales = np.bincount(prices.month[rows].astype(int), minlength=last + 1)
    in_window = np.convolve(sales, np.ones(market.length, int))

    def own(change: Change) -> Change:
        start, theirs = last - change.months, change.total.map(np.log1p)
        (gap,), (variance,) = drifts.of(group, windows[[last]] - windows[[start]])
        gap -= mix[last] - mix[start]
        rise = Estimate.normal(theirs.value + gap, np.hypot((theirs.high - theirs.value) / Z_95, np.sqrt(variance)))
        return replace(
            change,
            per_month=rise.map(lambda total: np.expm1(total / change.months)),
            total=rise.map(np.expm1),
            sales_per_month=float(sales[start + 1 - market.length :].mean()),
            earlier_sales=int(in_window[start]),
            later_sales=int(in_window[last]),
            against_market=Estimate.normal(gap, np.sqrt(variance)).map(np.expm1),
        )

    return Trend(months, len(rows), tuple(map(own, whole.changes)))


def _with_verdicts(trends: dict[Hashable, Trend], whole: Trend) -> dict[Hashable, Trend]:
    """Among many places, chance would give some a change. So each must pass Holm's test, or share a clear one."""

    def pass_holm(estimates: list[Estimate]) -> np.ndarray:
        logs = np.log1p([(each.value, each.high) for each in estimates])
        return holm(logs[:, 0], (logs[:, 1] - logs[:, 0]) / Z_95)

    judged = []
    for number, theirs in enumerate(whole.changes):
        changes = [trend.changes[number] for trend in trends.values()]
        alone = pass_holm([change.total for change in changes])
        apart = pass_holm([change.against_market for change in changes if change.against_market])
        judged.append([
            replace(change, clear=bool(is_clear or change.total.sign == theirs.sign != 0), differs=bool(differs))
            for change, is_clear, differs in zip(changes, alone, apart, strict=True)
        ])  # fmt: skip
    return {
        name: replace(trend, changes=own)
        for (name, trend), own in zip(trends.items(), zip(*judged, strict=True), strict=True)
    }
