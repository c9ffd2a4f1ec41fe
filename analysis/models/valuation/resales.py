"""A home's own earlier sale, as evidence of what the table does not record."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.models.roles import TIME
from analysis.models.valuation.algebra import huber_weights, robust_sd
from analysis.sales.calendar import DAYS_PER_YEAR

HALF_LIFE_YEARS = 12  # Owners repair and neglect, so a sale says less as it ages. The figure is a judgement.
# These are first guesses at the share that carries over to the next sale: of a premium, of an ordinary discount,
# and of the part of a discount beyond that, which often marks a home since renovated. The study's resales move them.
PRIOR_SHARES, PRIOR_PAIRS = np.array([0.5, 0.4, 0.0]), 15
ORDINARY, FARTHEST = 1.0, 3.0  # These limits are in robust standard deviations.


def earlier_sales(homes: pd.Series, before: pd.Series, sales: pd.DataFrame) -> pd.DataFrame:
    """For each home that has one, its latest market sale before a date: `sold`, `price`, `premium` and `years`.

    `sales` has a `premium`: log price less an estimate at that date, from a model that never saw the home.
    """
    wanted = pd.DataFrame({"home": homes.astype("str"), "date": before}).dropna().rename_axis("asker").reset_index()
    offered = sales.loc[sales["identified"] & sales["market"], ["home", TIME, "price", "premium"]].dropna()
    pairs = wanted.merge(offered.rename(columns={TIME: "sold"}).astype({"home": "str"}), on="home")
    pairs["years"] = (pairs["date"] - pairs["sold"]).dt.days / DAYS_PER_YEAR
    return (
        pairs[pairs["date"] > pairs["sold"]].sort_values(["years", "price"]).drop_duplicates("asker").set_index("asker")
    )


@dataclass(frozen=True)
class Resales:
    spread: float
    shares: np.ndarray

    @classmethod
    def learn(cls, sales: pd.DataFrame) -> "Resales":
        """A robust regression of each resale's premium on that of the sale before, shrunk towards the prior."""
        resales = cls(robust_sd(sales["premium"].to_numpy()), PRIOR_SHARES)
        earlier = earlier_sales(sales["home"][sales["market"]], sales[TIME], sales)
        if earlier.empty:
            return resales
        evidence, later = resales._pieces(earlier), sales["premium"][earlier.index].to_numpy()
        pull, shares = PRIOR_PAIRS * resales.spread**2, PRIOR_SHARES
        for _ in range(3):
            weighted = evidence.T * huber_weights(later - evidence @ shares)
            shares = np.linalg.solve(weighted @ evidence + pull * np.eye(3), weighted @ later + pull * PRIOR_SHARES)
        return cls(resales.spread, np.clip(shares, 0, 1))

    def adjust(self, estimates: pd.DataFrame, earlier: pd.DataFrame) -> pd.DataFrame:
        carried = pd.Series(self._pieces(earlier) @ self.shares, earlier.index).reindex(estimates.index, fill_value=0.0)
        return estimates.assign(log_estimate=estimates["log_estimate"] + carried, from_own_sale=carried)

    def _pieces(self, earlier: pd.DataFrame) -> np.ndarray:
        premium, ordinary, farthest = earlier["premium"].to_numpy(), ORDINARY * self.spread, FARTHEST * self.spread
        above, below = np.clip(premium, 0, farthest), np.clip(premium, -ordinary, 0)
        far_below = np.clip(premium, -farthest, 0) - below
        return np.column_stack([above, below, far_below]) * 0.5 ** (earlier[["years"]].to_numpy() / HALF_LIFE_YEARS)
