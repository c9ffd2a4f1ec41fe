"""Prices by place."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.findings.counts import latest_years, per_area, period_of
from analysis.models.roles import AREA, COORDINATES, TIME, is_location
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.algebra import evenly
from analysis.results.market import Area, Medians, Trend
from analysis.roles import is_place
from analysis.sales.calendar import YEAR, recent_rows, years
from analysis.sales.segments import every_segment_column, values_with_a_page
from analysis.sales.table import MIN_SALES_FOR_MEDIAN, Column, Sales
from analysis.stats.geometry import centre
from analysis.stats.intervals import Estimate

MEDIANS_NEED = ("price", AREA, TIME, "recent")
MOST_ROWS = 2000  # A sample of this many rows stands for an area's location.


def find_areas(sales: Sales, model: AdditiveModel | None, trend: Trend | None = None) -> tuple[Area, ...]:
    like_for_like = _LikeForLike(sales, model) if model else None
    columns = [column for column in every_segment_column(sales) if column.shown and is_place(column.key)]
    return tuple(area for column in columns for area in _areas(column, sales, like_for_like, trend))


def _areas(column: Column, sales: Sales, like_for_like: "_LikeForLike | None", trend: Trend | None) -> Iterator[Area]:
    key = column.key
    places = sales.frame.filter([key, *MEDIANS_NEED, *COORDINATES]).groupby(key)
    trends = {each.value: each.trend for each in trend.segments if each.by == key} if trend else {}
    for value in values_with_a_page(sales, key):
        if not (medians := medians_of(rows := places.get_group(value), sales)):
            continue
        own = trend if places.ngroups == 1 and len(rows) == sales.rows_kept else trends.get(value)
        located = sales.has("latitude", "longitude") and rows["latitude"].notna().any()
        yield Area(
            by=key,
            name=column.level(value),
            sales=medians.sales,
            median_price=medians.price,
            median_per_area=medians.per_area,
            premium=like_for_like.premium(rows) if like_for_like and places.ngroups > 1 else None,
            change=own.over(YEAR) if own else None,
            centre=centre(rows["latitude"], rows["longitude"]) if located else None,
            older_sales=medians.older_sales,
            period=medians.period,
            value=value,
            changes=tuple(each for each in own.changes if each.months >= YEAR or each.name == "whole") if own else (),
        )


def medians_of(rows: pd.DataFrame, sales: Sales) -> Medians | None:
    """A place with too few recent sales goes back the fewest whole years that hold enough, or else takes them all."""
    if len(rows) < MIN_SALES_FOR_MEDIAN:
        return None
    used, period = recent_rows(rows), None
    if (recent := len(used)) < MIN_SALES_FOR_MEDIAN and (calendar := sales.calendar):
        spans = {years: calendar.in_latest(rows[TIME], years) for years in range(2, len(calendar.months) // YEAR + 2)}
        years = next((years for years, within in spans.items() if within.sum() >= MIN_SALES_FOR_MEDIAN), None)
        used, period = (rows[spans[years]], latest_years(calendar, years)) if years else (rows, period_of(rows[TIME]))
    return Medians(len(used), float(used["price"].median()), float(per_area(used).median()), len(used) - recent, period)


class _LikeForLike:
    def __init__(self, sales: Sales, model: AdditiveModel) -> None:
        self.frame, self.model, self.data = sales.frame, model, model.features_.transform(sales.frame)
        self.parts = [part for part in model.parts_ if is_location(part)]
        self.columns = model.columns_of(self.parts)
        self.today = years(pd.Series([sales.as_of], dtype="datetime64[s]"))
        self.average = self._location(self.frame, 10 * MOST_ROWS) if self.parts else None

    def premium(self, rows: pd.DataFrame) -> Estimate | None:
        """Every location feature moves together, and so does the area's own drift from the market."""
        if self.average is None:
            return None
        (design, drift, drift_error), (usual_design, usual_drift, _) = self._location(rows, MOST_ROWS), self.average
        (rise,), (error,) = self.model.contrast((design - usual_design)[None])
        return Estimate.normal(rise + drift - usual_drift, np.hypot(error, drift_error)).map(np.expm1)

    def _location(self, rows: pd.DataFrame, most: int) -> tuple[np.ndarray, float, float]:
        """The rows' mean columns of location, and their areas' drift at the valuation date with its error."""
        data, market = self.data[rows.index.to_numpy()[evenly(len(rows), most)]], self.model.market_
        design = np.zeros(len(self.columns))
        design[self.columns] = self.model.design(data, self.parts).mean(axis=0)
        return (design, *market.local_drift(data, self.today)) if market else (design, 0.0, 0.0)
