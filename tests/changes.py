"""Made-up markets whose prices move in known ways, and the quoted changes set beside that truth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.findings.describe import describe
from analysis.findings.trend import find_trend
from analysis.fitting.held_out import fit_whole
from tests import made_up

START, END = pd.Timestamp("2020-07-01"), pd.Timestamp("2024-06-30")
CONDOS = 0.4
ZIPS = {"01001": 0.6, "01002": 0.33, "01003": 0.07}


@dataclass(frozen=True)
class MovingMarket:
    """Rates are of log price, for a year."""

    rate: float = 0.1
    season: float = 0.0
    condo_rate: float = 0.0  # on top of `rate`
    small_place_rate: float = 0.0  # likewise
    gap: bool = False  # No sale is recorded from July 2021 to July 2022.
    late: bool = False  # Only 40% of May's sales and 15% of June's are recorded yet.
    sales: int = 1500

    def level(self, dates, is_condo, in_small_place):
        years = np.asarray((dates - START) / pd.Timedelta(days=365.25))
        rate = self.rate + self.condo_rate * is_condo + self.small_place_rate * in_small_place
        return rate * years + self.season * np.cos(2 * np.pi * (years - 0.5))

    def table(self, seed):
        random, count = np.random.default_rng(seed), self.sales
        dates = pd.Series(START + pd.to_timedelta(random.integers(0, (END - START).days + 1, count), "D"))
        is_condo, zips = random.random(count) < CONDOS, random.choice(list(ZIPS), count, p=list(ZIPS.values()))
        size = np.exp(random.normal(0, 0.28, count))
        log_price = 0.7 * np.log(size) - 0.4 * is_condo + 0.1 * (zips == "01002") + random.normal(0, 0.1, count)
        table = pd.DataFrame({
            "address": [f"{number + 1} Example St" for number in range(count)],
            "sale_date": dates,
            "living_area": (np.where(is_condo, 900, 1800) * size).round(),
            "property_type": np.where(is_condo, "Condo", "House"),
            "zip": zips,
            "price": (400_000 * np.exp(log_price + self.level(dates, is_condo, zips == "01003"))).round(-2),
        })  # fmt: skip
        recorded = np.ones(count)
        if self.gap:
            recorded[dates.between("2021-07-01", "2022-07-31")] = 0
        if self.late:
            recorded[dates >= "2024-05-01"], recorded[dates >= "2024-06-01"] = 0.4, 0.15
        return table[random.random(count) < recorded]

    def true_change(self, change, value=None):
        """Of the type or place that has this value, or else of the market's usual mix of homes."""
        condos = {"Condo": 1, "House": 0}.get(value, CONDOS)
        small_place = value == "01003" if value in ZIPS else ZIPS["01003"]
        earlier, later = (
            self.level(pd.date_range(window.first, window.last), condos, small_place).mean()
            for window in (change.earlier, change.later)
        )
        return float(np.expm1(later - earlier))

    def study(self, seed, folder):
        sales = made_up.load(made_up.write_study(folder, self.table(seed)))
        model = fit_whole(sales).additive_
        return sales, find_trend(sales, model)

    def claims(self, sales, trend):
        """A row per quoted change. The other columns are what the run said as a whole."""
        trends = {None: trend} | {each.value: each.trend for each in trend.segments}
        rows = [
            {
                "of": "a segment" if value else "the whole",
                **vars(change.total),
                "truth": self.true_change(change, value),
            }
            for value, each in trends.items()
            for change in each.changes
        ]
        latest = describe(sales).latest
        return pd.DataFrame(rows).assign(
            held=lambda claims: claims["truth"].between(claims["low"], claims["high"]),
            peak=bool(trend.peak),
            split=bool(trend.split),
            left_out=bool(latest.unfinished),
            month_changed=any(measure.clear for measure in latest.recent.measures.values()),
        )


MOVING_MARKETS = {
    "still": MovingMarket(rate=0),
    "gap": MovingMarket(gap=True),
    "season": MovingMarket(rate=0, season=0.08),
    "late registration": MovingMarket(late=True),
    "segments apart": MovingMarket(rate=0.12, condo_rate=-0.27, small_place_rate=0.1),
}
