"""Several studies in one table. Those with no dates, or in different currencies, are never compared."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.present import formats
from analysis.present.claims.market import trend_of
from analysis.present.formats import Voice
from analysis.present.markup.table import Col, Table, filled
from analysis.results import Results
from analysis.results.market import Trend

MIN_SHARED_MONTHS = 6
MOST_LINES = 5


def _dated(studies: Sequence[Results]) -> list[Results]:
    """Prices of an unknown time say nothing beside another study's."""
    return [results for results in studies if results.description.typical_period]


def by_currency(studies: Sequence[Results]) -> list[list[Results]]:
    """The groups that can be compared. A study that names no currency may be in any, so it joins none."""
    groups: dict[str, list[Results]] = {}
    for results in _dated(studies):
        groups.setdefault(results.sales.units.currency, []).append(results)
    return [group for currency, group in groups.items() if currency and len(group) > 1]


def currencies_differ(studies: Sequence[Results]) -> bool:
    dated = len(_dated(studies))
    return dated > 1 and [len(group) for group in by_currency(studies)] != [dated]


def _trends(group: Sequence[Results]) -> list[Trend | None]:
    """Every study's index on one length of window, the longest that any of them needs."""
    own = list(map(trend_of, group))
    length = max((trend.window_months for trend in own if trend), default=0)
    return [trend.on_window(length) if trend else None for trend in own]


def table(group: Sequence[Results]) -> Table:
    voice, typical = Voice.of(group[0].sales), [results.description.typical for results in group]
    changes = [trend.over(12) if trend else None for trend in _trends(group)]
    areas = [results.sales.units.area for results in group]
    rates = [
        f"{voice.exact(each.price_per_area)} a {area}" if each.living_area else None
        for each, area in zip(typical, areas, strict=True)
    ]
    columns = [
        Col("Study", [each.title + " (asking prices)" * (each.sales.price_kind == "asking") for each in group]),
        Col("Period", list(map(_period, group))),
        Col("Homes", [each.count for each in typical], formats.count),
        Col("Median price", [each.price for each in typical], voice.exact),
        Col("Median by area", rates, str),
        Col("Change in a year (95% interval)", [each and each.total for each in changes], formats.change_with_range),
        Col("Measured to", [each and formats.months_of(each.later, short=True) for each in changes]),
    ]
    note = "Each study is at the prices of its own period." + " A change is like for like." * any(changes)
    return Table("Each study's latest prices", filled(columns), note)


def _period(results: Results) -> str:
    span = results.description.typical_period
    assert span
    return formats.short_period(span, results.description.dates_are_years)


@dataclass(frozen=True)
class Overlap:
    """Each study's change since the first month that they share, by title."""

    changes: pd.DataFrame
    window_months: int


def overlap(group: Sequence[Results]) -> Overlap | None:
    """Of the most studies that have a month in common, where they share enough months for a chart."""
    trends = {place: trend for place, trend in enumerate(_trends(group)) if trend}
    if len(trends) < 2:
        return None
    values = pd.DataFrame({place: trend.months["value"] for place, trend in trends.items()}).sort_index()
    together = values.notna()[::-1].sum(axis=1).idxmax()
    values = values.loc[:, values.notna().loc[together]].iloc[:, :MOST_LINES]
    if values.shape[1] < 2 or len(shared := values.dropna()) < MIN_SHARED_MONTHS:
        return None
    changes = values.loc[shared.index[0] : shared.index[-1]] / shared.iloc[0] - 1
    titles = [group[int(place)].title for place in changes.columns]
    return Overlap(changes.set_axis(titles, axis=1), next(iter(trends.values())).window_months)
