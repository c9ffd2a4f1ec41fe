"""What the listings show, where the table truly says: new listings, inventory, days on the market and sale-to-list."""

import numpy as np
import pandas as pd

from analysis.results.description import SaleToList, TimeOnMarket
from analysis.results.monthly import Supply
from analysis.sales.calendar import Calendar
from analysis.sales.table import Sales

MIN_DATED_SHARE = 0.9  # Past months' inventory is counted only if this share of each kind of listing has its dates.
MIN_ENDED_SHARE = 0.02  # With fewer among the finished listings, the download left the expired ones out.
MOST_DAYS_APART = 45  # Listings that were seen longer than this from the last sale are of another time.
MIN_HOMES = 20
MIN_DISTINCT = 3  # With fewer distinct dates or counts of days, their correlation shows nothing.
FALLS_WITH_DATE = -0.8  # This is a rank correlation of days on the market with the date of sale.


class Listings:
    """Counts by month of the calendar, for all the listings or some. What they cannot support is NaN."""

    def __init__(self, sales: Sales, calendar: Calendar) -> None:
        self.offers = pd.DataFrame() if sales.offers is None else sales.offers
        self.months, self.supports = len(calendar.months), _supports(sales)
        if self.supports in ("history", "today"):
            self.is_active = (self.offers["outcome"] == "active").to_numpy()
        if self.supports == "history":
            self.listed = calendar.positions(self.offers["listed"])
            self.gone = np.where(self.is_active, np.inf, calendar.positions(self.offers["off_market"]))
            # An MLS may keep its expired listings for fewer years than its sales.
            first = np.nanmin(self.gone[self.offers["outcome"] == "ended"])
            is_last = np.arange(self.months) == self.months - 1
            self.known = (np.arange(self.months) >= first) & (calendar.complete | is_last)

    def for_sale(self, chosen: np.ndarray) -> int | None:
        """On the day of the download, where the listings support no more than that."""
        return int((self.is_active & chosen).sum()) if self.supports == "today" else None

    def by_month(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The homes that were listed in each month, and those on offer at its end."""
        if self.supports != "history":
            return np.full(self.months, np.nan), np.full(self.months, np.nan)
        listed, gone = self.listed[chosen], self.gone[chosen]
        has_span = listed <= gone
        new = np.diff(self._until(listed, first=-1))
        inventory = self._until(listed[has_span]) - self._until(gone[has_span])
        return np.where(self.known, new, np.nan), np.where(self.known, inventory, np.nan)

    def _until(self, months: np.ndarray, first: int = 0) -> np.ndarray:
        return np.searchsorted(np.sort(months), np.arange(first, self.months), side="right")


def _supports(sales: Sales) -> Supply:
    if (offers := sales.offers) is None:
        return "hidden"
    active, ended, sold = (offers[offers["outcome"] == outcome] for outcome in ("active", "ended", "sold"))
    if sales.capped or active.empty:
        return "none"
    days_later = (active["off_market"].max() - sales.frame["sale_date"].max()) / pd.Timedelta(days=1)
    if days_later < -MOST_DAYS_APART:
        return "none"
    dated = [active["listed"].notna(), *(rows[["listed", "off_market"]].notna().all(axis=1) for rows in (ended, sold))]
    has_ended = len(ended) >= MIN_ENDED_SHARE * (len(ended) + len(sold))
    if has_ended and all(each.mean() >= MIN_DATED_SHARE for each in dated):
        return "history"
    # Listings in several files may be from several days, and then some have since gone.
    return "none" if active["file"].nunique() > 1 or days_later > MOST_DAYS_APART else "today"


def time_on_market(rows: pd.DataFrame, sold: bool) -> TimeOnMarket | None:
    """A sold home's count is trusted only where its date shows that it does not run from the sale."""
    known = rows.reindex(columns=["days_on_market", "sale_date"] if sold else ["days_on_market"]).dropna()
    if len(known) < MIN_HOMES or known["days_on_market"].dtype != float:
        return None
    if sold and (known.nunique().min() < MIN_DISTINCT or counts_from_the_sale(known)):
        return None
    return TimeOnMarket(len(known), float(known["days_on_market"].median()))


def counts_from_the_sale(rows: pd.DataFrame) -> bool:
    """Redfin's count on a sold row runs from the sale to the download, so it falls as the date rises."""
    known = rows.reindex(columns=["sale_date", "days_on_market"]).dropna()
    if known.nunique().min() < MIN_DISTINCT:
        return False
    dates, days = known["sale_date"], known["days_on_market"]
    # Several downloads blur that fall, but their counts still end on only a few days.
    ends_on_few_days = (dates + pd.to_timedelta(days.round(), "D")).nunique() < dates.nunique() / 2
    return bool(dates.rank().corr(days.rank()) < FALLS_WITH_DATE or ends_on_few_days)


def list_ratios(rows: pd.DataFrame) -> pd.Series:
    return rows["price"] / rows["list_price"].where(rows["list_price"] > 0)


def sale_to_list(rows: pd.DataFrame) -> SaleToList | None:
    if "list_price" not in rows:
        return None
    ratios = list_ratios(rows).dropna()
    if len(ratios) < MIN_HOMES:
        return None
    return SaleToList(len(ratios), float(ratios.median()), float((ratios > 1).mean()))
