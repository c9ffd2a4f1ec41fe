"""Made-up markets of forty places that drift, jump or stay together, and the claims set beside that truth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.findings.counts import typical_period
from analysis.findings.local import find_local_markets
from analysis.findings.trend import find_trend
from analysis.models.totals import valuation_columns
from analysis.models.valuation.additive import AdditiveModel
from analysis.present.brief import Subject, brief_of
from tests import made_up

START, MONTHS, PLACES = pd.Timestamp("2020-07-01"), 48, 40
SAYS_IT_CHANGED = r"higher than|lower than|clearly better|clearly worse|peak|turned|\d% (?:more|less|fewer)"


@dataclass(frozen=True)
class DriftingMarket:
    """Sizes are in log price."""

    rate: float = 0.06  # The whole market rises by this in a year.
    walk: float = 0.0  # Each place takes steps of this size in a year.
    slope: float = 0.0  # Each has a steady slope of about this size.
    eastward: float = 0.0  # The east rises this much faster than the middle.
    jump: float = 0.0  # One place in eight jumps by this, up or down, in some month of the last two years.
    sales: int = 3000

    def table(self, seed):
        """The sales, and each place's true level in each month."""
        random, years = np.random.default_rng(seed), np.arange(MONTHS)[:, None] / 12
        east, north = random.uniform(-1, 1, (2, PLACES))
        slopes = self.rate + random.normal(0, self.slope, PLACES) + self.eastward * east
        levels = slopes * years + random.normal(0, self.walk / 12**0.5, (MONTHS, PLACES)).cumsum(axis=0)
        jumps = self.jump * random.choice([-1, 0, 1], PLACES, p=[1 / 16, 7 / 8, 1 / 16])
        levels += jumps * (years > random.uniform(2, 4, PLACES))
        shares = np.exp(random.normal(0, 0.9, PLACES))
        place, month = (
            random.choice(PLACES, self.sales, p=shares / shares.sum()),
            random.integers(0, MONTHS, self.sales),
        )
        size, months = np.exp(random.normal(0, 0.28, self.sales)), pd.period_range(START, periods=MONTHS, freq="M")
        log_price = 0.7 * np.log(size) + random.normal(0, 0.15, PLACES)[place] + levels[month, place]
        days = (random.random(self.sales) * months[month].days_in_month).astype(int)
        table = pd.DataFrame({
            "parcel": 10**6 + np.arange(self.sales),
            "sale_date": months[month].to_timestamp() + pd.to_timedelta(days, "D"),
            "living_area": (1800 * size).round(),
            "neighborhood": [f"Place {number}" for number in place],
            "latitude": (47 + 0.05 * north[place] + random.normal(0, 0.003, self.sales)).round(6),
            "longitude": (-122 + 0.07 * east[place] + random.normal(0, 0.004, self.sales)).round(6),
            "price": (400_000 * np.exp(log_price + 0.085 * random.standard_t(5, self.sales))).round(-2),
        })  # fmt: skip
        return table, pd.DataFrame(levels, months, [f"Place {number}" for number in range(PLACES)])

    def claims(self, seed, folder):
        """A row for each change of each place. `said` tells whether its brief says that anything changed."""
        table, levels = self.table(seed)
        sales = made_up.load(made_up.write_study(folder, table))
        trend = find_trend(sales, AdditiveModel(valuation_columns(sales)).fit(sales.frame, sales.frame["price"]))
        subject, rows = Subject("Town", made_up.Settings(), sales, trend, typical_period(sales)), []
        for market in find_local_markets(sales, trend):
            brief, (name,) = brief_of(subject, market), market.selection["neighborhood"]
            words = " ".join([brief.headline, *brief.sentences])
            for change in market.trend.changes:
                earlier, later = (
                    levels[name][f"{each.first:%Y-%m}" : f"{each.last:%Y-%m}"].mean()
                    for each in (change.earlier, change.later)
                )
                rows.append(
                    {"change": change.name, "truth": np.expm1(later - earlier), "words": words, **vars(change.total)}
                )
        claims = pd.DataFrame(rows).assign(run=seed)
        claims["said"] = claims.pop("words").str.contains(SAYS_IT_CHANGED)
        return claims.assign(held=claims["truth"].between(claims["low"], claims["high"]))


DRIFTING = {
    "flat": DriftingMarket(rate=0),
    "together": DriftingMarket(),
    "wandering": DriftingMarket(walk=0.03),
    "steady slopes": DriftingMarket(slope=0.03),
    "east against west": DriftingMarket(eastward=0.04, walk=0.01),
    "jumps": DriftingMarket(jump=0.15),
}
