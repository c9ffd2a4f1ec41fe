"""Local markets: the latest month, the median and the index of a place or a type, all from the one fitted study."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.findings.areas import MEDIANS_NEED, medians_of
from analysis.findings.monthly import Activity
from analysis.findings.trend import Indices
from analysis.results.market import LocalMarket, Trend
from analysis.sales.calendar import YEAR
from analysis.sales.segments import Selection, segment_columns, selected, values_with_a_page
from analysis.sales.table import Sales


def find_local_markets(sales: Sales, trend: Trend | None) -> tuple[LocalMarket, ...]:
    """Each type and place that has a page on the site."""
    if not sales.has("sale_date") or sales.price_kind != "sold":
        return ()
    markets, found = LocalMarkets(sales), []
    for key in (column.key for column in segment_columns(sales)):
        trends = {each.value: each.trend for each in trend.segments if each.by == key} if trend else {}
        found += markets.ranked([({key: (value,)}, trends.get(value)) for value in values_with_a_page(sales, key)])
    return tuple(found)


class LocalMarkets:
    def __init__(self, sales: Sales, indices: Indices | None = None) -> None:
        self.sales, self.indices, self.activity = sales, indices, Activity(sales)
        self.facts = sales.frame.filter(MEDIANS_NEED)

    def of(self, selection: Selection, whole: Trend | None) -> LocalMarket | None:
        """A single place or type gets just what the site gives it. An empty selection is the whole market."""
        is_selected = selected(self.sales.frame, selection)
        if is_selected.all():
            return self._market(selection, whole, 1)
        (key, values), *others = selection.items()
        if not others and len(values) == 1 and (own := self.each(key, {}).get(values[0])):
            return own
        trends = self._trends(self._cells(list(selection)).mask(is_selected, ""))
        return self._market(selection, trends.get(""), max(len(trends), 1))

    def each(self, key: str, within: Selection) -> dict[str, LocalMarket]:
        """The market of each of a column's values, among the selected homes."""
        frame, values = self.sales.frame, values_with_a_page(self.sales, key, within)
        labels = frame[key]
        if within.keys() - {key}:  # The other homes stay in groups of their own, which show how far such groups drift.
            labels = labels.where(selected(frame, within), self._cells([key, *within]))
        trends = self._trends(labels)
        markets = self.ranked([({**within, key: (value,)}, trends.get(value)) for value in values])
        return {market.selection[key][0]: market for market in markets}

    def ranked(self, given: Sequence[tuple[Selection, Trend | None]]) -> list[LocalMarket]:
        """Only a median of the typical period is ranked, since an older one is at other prices."""
        markets = [market for each in given if (market := self._market(*each, len(given)))]
        yearly = (market.trend and market.trend.over(YEAR) for market in markets)
        changes = _ranks([change.total.value if change else np.nan for change in yearly])
        medians = (market.medians for market in markets)
        prices = _ranks([each.price if each and not each.older_sales else np.nan for each in medians])
        return [
            replace(market, rank_by_change=by_change, rank_by_price=by_price)
            for market, by_change, by_price in zip(markets, changes, prices, strict=True)
        ]

    def _market(self, selection: Selection, trend: Trend | None, among: int) -> LocalMarket | None:
        activity = self.activity.of(selection, among)
        rows, latest = self.facts[activity.is_selected], activity.latest()
        return LocalMarket(dict(selection), latest, trend, medians_of(rows, self.sales), len(rows)) if latest else None

    def _cells(self, keys: list[str]) -> pd.Series:
        """A label for each combination of the columns' values, which is like no value of any."""
        return "\0" + self.sales.frame.groupby(list(dict.fromkeys(keys)), dropna=False).ngroup().astype("str")

    def _trends(self, labels: pd.Series) -> dict:
        return self.indices.by(labels) if self.indices else {}


def _ranks(values: list[float]) -> list[tuple[int, int] | None]:
    ranks = pd.Series(values, dtype=float).rank(ascending=False, method="min")
    return [(int(rank), ranks.count()) if rank > 0 and ranks.count() > 1 else None for rank in ranks]
