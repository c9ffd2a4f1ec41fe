"""Prices by town, ZIP and neighbourhood."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.findings.changes import Windows
from analysis.models.roles import AREA, COORDINATES, TIME, is_location
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.algebra import evenly
from analysis.results.market import Area, Change
from analysis.sales.table import MIN_LEVEL_SALES, Column, Sales
from analysis.stats.geometry import centre
from analysis.stats.intervals import Estimate
from analysis.stats.periods import recent_rows, years

KINDS = ("city", "zip", "neighborhood")
MOST_AREAS = 200  # of each kind
MIN_SALES_FOR_CHANGE = 40  # in the latest twelve months
MOST_ROWS = 2000  # that stand for an area's location


def find_areas(sales: Sales, model: AdditiveModel | None) -> tuple[Area, ...]:
    recent = recent_rows(sales.frame)
    like_for_like = _LikeForLike(sales, recent, model) if model else None
    return tuple(area for key in KINDS if sales.has(key) for area in _areas(key, sales, recent, like_for_like))


def _areas(key: str, sales: Sales, recent: pd.DataFrame, like_for_like: "_LikeForLike | None") -> Iterator[Area]:
    column = sales.column(key) or Column(key)
    groups = sorted(
        recent.filter([key, "price", AREA, TIME, *COORDINATES]).groupby(key), key=lambda group: -len(group[1])
    )
    for name, rows in groups[:MOST_AREAS]:
        if len(rows) >= MIN_LEVEL_SALES:
            located = sales.has("latitude", "longitude") and rows["latitude"].notna().any()
            yield Area(
                by=key,
                name=column.level(str(name)),
                sales=len(rows),
                median_price=float(rows["price"].median()),
                median_per_area=float((rows["price"] / rows[AREA].where(rows[AREA] > 0)).median()),
                premium=like_for_like.premium(rows) if like_for_like and len(groups) > 1 else None,
                change=like_for_like.change(key, name, rows) if like_for_like else None,
                centre=centre(rows["latitude"], rows["longitude"]) if located else None,
            )


class _LikeForLike:
    def __init__(self, sales: Sales, recent: pd.DataFrame, model: AdditiveModel) -> None:
        self.frame, self.model, self.data = sales.frame, model, model.features_.transform(sales.frame)
        self.parts = [part for part in model.parts_ if is_location(part)]
        self.columns = model.columns_of(self.parts)
        self.today = years(pd.Series([sales.as_of], dtype="datetime64[s]"))
        self.last_sale = self.frame[TIME].max() if model.market_ else None
        self.places = {key: self.frame.groupby(key).indices for key in KINDS if sales.has(key)}
        self.average = self._location(recent, 10 * MOST_ROWS) if self.parts else None

    def premium(self, rows: pd.DataFrame) -> Estimate | None:
        """Every location feature moves together, and so does the area's own drift from the market."""
        if self.average is None:
            return None
        (design, drift, drift_error), (usual_design, usual_drift, _) = self._location(rows, MOST_ROWS), self.average
        (rise,), (error,) = self.model.contrast((design - usual_design)[None])
        return Estimate.normal(rise + drift - usual_drift, np.hypot(error, drift_error)).map(np.expm1)

    def change(self, key: str, name: object, recent: pd.DataFrame) -> Change | None:
        if not self.model.market_ or recent[TIME].count() < MIN_SALES_FOR_CHANGE:
            return None
        windows = Windows(self.model, self.data, self.frame[TIME].iloc[self.places[key][name]])
        return windows.over(12, until=self.last_sale)

    def _location(self, rows: pd.DataFrame, most: int) -> tuple[np.ndarray, float, float]:
        """The rows' mean columns of location, and their areas' drift at the valuation date with its error."""
        data, market = self.data[rows.index.to_numpy()[evenly(len(rows), most)]], self.model.market_
        design = np.zeros(len(self.columns))
        design[self.columns] = self.model.design(data, self.parts).mean(axis=0)
        return (design, *market.local_drift(data, self.today)) if market else (design, 0.0, 0.0)
