"""Each month's activity, and the latest month and the year to date against a year before."""

from dataclasses import fields
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from analysis.findings.counts import per_area, published_median, typical_period
from analysis.findings.listings import Listings, list_ratios, sale_to_list, time_on_market
from analysis.results.monthly import Band, Latest, Measure, Month, YearOnYear
from analysis.roles import segments_among
from analysis.sales.calendar import QUARTER, YEAR, Period
from analysis.sales.segments import Selection, selected
from analysis.sales.table import Sales
from analysis.stats.amounts import round_step
from analysis.stats.intervals import holm
from analysis.stats.medians import median_standard_error

THIN_MONTH = 20  # A market with fewer sales in its average month gets the quarter.
MIN_SALES_TO_COMPARE = 10
MOST_UNDATED = 0.1  # With more, the count in any period is too far from the truth.
FALSE_ALARMS = 0.05
BAND_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
MIN_SALES_FOR_BANDS = 30
# Many homes sell in whole days and at exactly their list price, which would make a median seem to have no error.
LEAST_ERROR = {"median_days_on_market": 0.5, "sale_to_list": 0.001}
# A figure is a value and its standard error, which is NaN where it cannot be tested.
Figure = tuple[float | None, float]


class Activity:
    """A study's sales and listings by month. A selection shares the whole study's judgement of what is complete."""

    def __init__(self, sales: Sales) -> None:
        frame = sales.frame
        assert sales.calendar
        self.calendar, self.is_recent, self.period = sales.calendar, frame["recent"].to_numpy(), typical_period(sales)
        self.month, self.listings = self.calendar.positions(frame["sale_date"]), Listings(sales, self.calendar)
        self.counts_the_market = not sales.capped and bool(np.isnan(self.month).mean() <= MOST_UNDATED)
        columns = {"median_price": frame["price"], "median_per_area": per_area(frame)}
        if time_on_market(frame, sold=True):
            columns["median_days_on_market"] = frame["days_on_market"]
        if sale_to_list(frame):
            columns["sale_to_list"] = list_ratios(frame)
        self.values = {key: column.to_numpy(float) for key, column in columns.items()}
        # A large study has hundreds of selections, and codes are compared much faster than text.
        categories = [column.key for column in sales.predictors if column.kind == "category"]
        keys = list(dict.fromkeys([*segments_among(frame), *categories]))
        self.sold, self.offered = (rows.filter(keys).astype("category") for rows in (frame, self.listings.offers))

    def of(self, selection: Selection, among: int = 1) -> "Selected":
        """A change is clear only after allowing for the number of markets that this one is `among`."""
        listed = selected(self.offered, selection) if len(self.offered) else np.zeros(0, bool)
        return Selected(self, selected(self.sold, selection), listed, FALSE_ALARMS / among)


class Selected:
    """The activity of some of the homes."""

    def __init__(self, whole: Activity, sold: np.ndarray, listed: np.ndarray, level: float) -> None:
        self.whole, self.calendar, self.level = whole, whole.calendar, level
        self.is_selected = sold
        self.recent_prices = whole.values["median_price"][sold & whole.is_recent]
        sold = sold & ~np.isnan(whole.month)
        self.month = whole.month[sold].astype(int)
        self.values = {key: values[sold] for key, values in whole.values.items()}
        self.sales = np.bincount(self.month, minlength=len(self.calendar.months))
        self.new_listings, self.inventory = whole.listings.by_month(listed)
        self.for_sale = whole.listings.for_sale(listed)

    def months(self) -> tuple[Month, ...]:
        """Today's inventory, where that is all that is known, stands in the last month."""
        if self.calendar.step > 1:
            return ()
        rows = []
        for position, month in enumerate(self.calendar.months):
            values = {key: value for key, (value, _) in self._figures(position, 1).items()}
            if position == len(self.sales) - 1 and self.for_sale is not None:
                values |= {"inventory": self.for_sale, "months_of_supply": self._supply(self.for_sale, position)}
            cells: dict[str, Any] = {field.name: values.get(field.name) for field in fields(Month)}
            cells.update(month=str(month), complete=bool(self.calendar.complete[position]))
            rows.append(Month(**cells))
        return tuple(rows)

    def latest(self) -> Latest | None:
        calendar = self.calendar
        if (last := calendar.latest) is None or calendar.step == YEAR:
            return None
        lately = self.sales[: last + 1][calendar.complete[: last + 1]][-YEAR:]
        is_thin = lately.mean() < THIN_MONTH and calendar.covers(last, QUARTER)
        length, so_far = QUARTER if is_thin else calendar.step, calendar.months[last].month
        later = len(calendar.months) - 1 - last
        has_year = so_far > length and calendar.covers(last, so_far)
        return Latest(
            recent=self._year_on_year(last, length),
            year_to_date=self._year_on_year(last, so_far, with_stock=False) if has_year else None,
            unfinished=Period.ending(calendar.months[-1], later) if later else None,
            counts_the_market=self.whole.counts_the_market,
            supply=self.whole.listings.supports,
            for_sale=self.for_sale,
        )

    def bands(self) -> tuple[Band, ...]:
        """The price bands, which divide the same sales as the typical price covers."""
        if (last := self.calendar.latest) is None or not (period := self.whole.period):
            return ()
        now, before = self.recent_prices, self.values["median_price"][self._within(last - YEAR, YEAR)]
        if len(now) < MIN_SALES_FOR_BANDS:
            return ()
        edges = [0.0, *_round_edges(np.quantile(now, BAND_QUANTILES)), np.inf]
        counts, counts_before = (np.histogram(prices, edges)[0].tolist() for prices in (now, before))
        has_before = self.calendar.is_long and self.calendar.covers(last, 2 * YEAR)
        return tuple(
            Band(low, high if high < np.inf else None, count, earlier if has_before else None, period)
            for (low, high), count, earlier in zip(pairwise(edges), counts, counts_before, strict=True)
        )

    def _within(self, last: int, length: int) -> np.ndarray:
        return (self.month > last - length) & (self.month <= last)

    def _supply(self, inventory: float, month: int) -> float | None:
        """The inventory over the mean monthly sales of the last twelve complete months."""
        last = min(month, self.calendar.latest or 0)
        if not (self.whole.counts_the_market and self.calendar.covers(last, YEAR)):
            return None
        pace = self.sales[last + 1 - YEAR : last + 1].mean()
        return float(inventory / pace) if pace else None

    def _figures(self, last: int, length: int) -> dict[str, Figure]:
        """Counts are taken to vary as Poisson's do."""
        rows = self._within(last, length)
        count = int(rows.sum())
        figures: dict[str, Figure] = {"sales": (count, np.sqrt(count) if self.whole.counts_the_market else np.nan)}
        for key, values in self.values.items():
            known = values[rows & ~np.isnan(values)]
            error = (
                max(median_standard_error(known), LEAST_ERROR.get(key, 0))
                if len(known) >= MIN_SALES_TO_COMPARE
                else np.nan
            )
            figures[key] = published_median(known), error
        if not np.isnan(new := self.new_listings[last + 1 - length : last + 1].sum()):
            figures["new_listings"] = int(new), np.sqrt(new)
        if not np.isnan(inventory := self.inventory[last]):
            figures["inventory"] = int(inventory), np.sqrt(inventory)
            if (supply := self._supply(inventory, last)) is not None:
                # The year's sales, by which the inventory is divided, vary too.
                figures["months_of_supply"] = supply, supply * np.sqrt((1 + supply / YEAR) / max(inventory, 1))
        return figures

    def _year_on_year(self, last: int, length: int, with_stock: bool = True) -> YearOnYear:
        has_before = self.calendar.covers(last - YEAR, length)
        now, before = self._figures(last, length), self._figures(last - YEAR, length) if has_before else {}
        keys = [key for key in now if with_stock or key not in ("inventory", "months_of_supply")]
        pairs = [(now[key], before.get(key, (None, np.nan))) for key in keys]
        values = np.array([(ours[0], theirs[0]) for ours, theirs in pairs], float)
        errors = np.array([np.hypot(ours[1], theirs[1]) for ours, theirs in pairs])
        compares, clear = ~np.isnan(errors), np.zeros(len(keys), bool)
        clear[compares] = holm((values[:, 0] - values[:, 1])[compares], errors[compares], self.level)
        measures = {
            key: Measure(key, ours[0], theirs[0], bool(compares[place]), bool(clear[place]))
            for place, (key, (ours, theirs)) in enumerate(zip(keys, pairs, strict=True))
        }
        month: pd.Period = self.calendar.months[last]
        earlier = Period.ending(month - YEAR, length) if has_before else None
        return YearOnYear(Period.ending(month, length), earlier, measures)


def _round_edges(prices: np.ndarray) -> list[float]:
    """Each is moved to a multiple of a round step that is no wider than the usual band."""
    usual = max(np.median(np.diff(prices)), prices[0] / 100)
    step = round_step(usual, (1, 2.5, 5))
    return sorted({float(step * round(price / step)) for price in prices} - {0.0})
