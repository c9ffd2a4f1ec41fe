"""Local markets: the latest month and the index of a place or a type, all from the one fitted study."""

from collections.abc import Sequence

import numpy as np

from analysis.findings.index import AdjustedPrices
from analysis.findings.monthly import Activity
from analysis.findings.trend import adjusted_prices, market_trend, trend_of
from analysis.models.valuation.additive import AdditiveModel
from analysis.results.market import LocalMarket, Trend
from analysis.sales.segments import Selection, segment_columns, selected, with_recent_sales
from analysis.sales.table import Sales

MOST_ON_SITE = 150  # The site has a page for this many markets of each kind.


def find_local_markets(sales: Sales, trend: Trend | None) -> tuple[LocalMarket, ...]:
    """Each type and place that has the sales for a page of the site."""
    if not sales.has("sale_date") or sales.price_kind != "sold":
        return ()
    selections = [
        {column.key: (value,)}
        for column in segment_columns(sales)
        for value in with_recent_sales(sales, column.key).index[:MOST_ON_SITE]
    ]
    return _markets(sales, selections, trend, None)


def selected_markets(
    sales: Sales, model: AdditiveModel | None, selections: Sequence[Selection]
) -> tuple[Trend | None, tuple[LocalMarket, ...]]:
    """The whole market's trend, and each selection's market. An empty selection is the whole market."""
    prices = adjusted_prices(sales, model, model.features_.transform(sales.frame)) if model else None
    trend = market_trend(sales, model, prices) if model and prices else None
    return trend, _markets(sales, selections, trend, prices)


def _markets(
    sales: Sales, selections: Sequence[Selection], whole: Trend | None, prices: AdjustedPrices | None
) -> tuple[LocalMarket, ...]:
    activity = Activity(sales)
    known: dict[object, Trend] = {((each.by, (each.value,)),): each.trend for each in whole.segments} if whole else {}

    def trend(selection: Selection) -> Trend | None:
        """A place that the report has already measured keeps that answer."""
        if not (whole and selection):
            return whole
        if (found := known.get(tuple(selection.items()))) or not prices:
            return found
        rows = np.flatnonzero(selected(sales.frame, selection))
        return whole if len(rows) == sales.rows_kept else trend_of(prices, rows, whole.window_months)

    latest = [(selection, activity.of(selection).latest()) for selection in selections]
    return tuple(LocalMarket(dict(selection), month, trend(selection)) for selection, month in latest if month)
