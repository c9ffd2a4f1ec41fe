"""Which way prices and the number of sales are going."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.present.formats import MONTHS, by_sign
from analysis.results import Results
from analysis.results.description import Description, Quarter, SaleToList, Typical
from analysis.results.market import Change, Peak, Segment, Trend
from analysis.results.monthly import Measure, YearOnYear
from analysis.stats.intervals import Z_95, Estimate

TOO_FEW = "too few sales to tell"
FLAT_WITHIN = 0.03  # "Flat" rules out any move larger than this, either way.
YEAR = 12
TELLING = ("sales", "inventory", "median_days_on_market", "sale_to_list", "new_listings")
SKEW_FACTOR = 1.05
MIX_GAP = 0.03  # A smaller gap between the median's change and the like-for-like one needs no explaining.
MIN_SALES_TO_COMPARE = 20
BUSY_SEASON = 1.25
CHI_SQUARED_11 = 19.68  # This is the 95th percentile, with 11 degrees of freedom.


def movement(change: Estimate) -> str:
    # The verdict goes by the interval as it is printed.
    is_narrow = round(max(abs(change.low), abs(change.high)), 2) <= FLAT_WITHIN
    return by_sign(change, "rose", "fell", "flat" if is_narrow else TOO_FEW)


def verdict(change: Change) -> str:
    """As `movement`, but one place among many needs more than its own interval."""
    return TOO_FEW if change.total.sign and not change.clear else movement(change.total)


def higher_or_lower(change: Change) -> str:
    return by_sign(change.total, "higher", "lower", "")


def trend_of(results: Results) -> Trend | None:
    return results.market.trend if results.market else None


def key_change(trend: Trend) -> Change:
    """The change that leads, which is over a year or else over the whole period."""
    return trend.over(YEAR) or trend.changes[0]


@dataclass(frozen=True)
class Direction:
    """The changes that are quoted."""

    key: Change
    lead: Change | None  # This is the key change, where it can be told and is over a year at most.
    whole: Change | None  # The whole period is given only where it is longer than the key one.
    latest: Change | None  # The shortest change is given only where it is clear and shorter than the key one.
    peak: Peak | None
    split: tuple[Segment, Segment] | None
    turn: Change | None  # Single months show a turn before the index does, and then leave it to the peak.
    latest_month: Change | None  # This is given only where it is clear, and is not the turn itself.

    @property
    def has_turned(self) -> bool:
        return bool(self.recent_peak or self.turn)

    @property
    def recent_peak(self) -> Peak | None:
        """A peak that is a year or more old is no longer the news."""
        return self.peak if self.peak and self.peak.since.months < YEAR else None

    @property
    def leading_split(self) -> tuple[Segment, Segment] | None:
        """Two segments are the headline if they go different ways. Only opposite ways are more news than a peak."""
        signs = {each.yearly.sign for each in self.split or () if each.yearly}
        return self.split if signs == {1, -1} or (len(signs) > 1 and not self.has_turned) else None

    @property
    def has_news(self) -> bool:
        return bool(self.lead or self.has_turned or self.leading_split)


def direction(results: Results) -> Direction | None:
    return direction_of(trend) if (trend := trend_of(results)) else None


def direction_of(trend: Trend) -> Direction:
    """A headline is the year's change or a clear turn, and never a change since some long-past base."""
    whole, key, shortest = trend.changes[0], key_change(trend), min(trend.changes, key=lambda change: change.months)
    peak, turn, month = trend.peak, trend.turn, trend.latest_month
    if peak and turn and peak.since.months == turn.months == 1:  # The index's windows show only part of so new a fall.
        peak = None
    elif peak and peak.since.months < YEAR:
        turn = None
    return Direction(
        key=key,
        lead=key if key.months <= YEAR and verdict(key) != TOO_FEW else None,
        whole=whole if whole.months > key.months else None,
        latest=shortest if shortest.months < key.months and shortest.sign else None,
        peak=peak,
        split=trend.split,
        turn=turn,
        latest_month=month if month and month.clear and key.months > 1 and not (turn and turn.months == 1) else None,
    )


def clear_changes(block: YearOnYear) -> list[Measure]:
    """Besides the prices, which have sentences of their own. The most telling comes first."""
    return [block.measures[key] for key in TELLING if key in block.measures and block.measures[key].clear]


@dataclass(frozen=True)
class Mix:
    """The plain median's change between the windows of a like-for-like change."""

    verb: str  # It is "rose" or "fell", or empty where the change would print as 0%.
    size: float
    sold: str  # The later window's kinds of home were "dearer" or "cheaper".


def mix(results: Results, change: Change) -> Mix | None:
    """None unless the median's change lies outside the like-for-like interval, and by enough to notice."""
    days, prices = results.sales.frame["sale_date"].dt.normalize(), results.sales.frame["price"]
    earlier, later = (
        prices[days.between(pd.Timestamp(window.first), pd.Timestamp(window.last))]
        for window in (change.earlier, change.later)
    )
    if min(len(earlier), len(later)) < MIN_SALES_TO_COMPARE:
        return None
    median_change, total = float(later.median() / earlier.median() - 1), change.total
    if total.low <= median_change <= total.high or abs(median_change - total.value) < MIX_GAP:
        return None
    verb = "" if round(median_change, 2) == 0 else "rose" if median_change > 0 else "fell"
    return Mix(verb, abs(median_change), "dearer" if median_change > total.value else "cheaper")


def skew(description: Description) -> str:
    """Which homes pull the mean away from the median, if any do."""
    price = description.tendencies[0]
    if price.mean > SKEW_FACTOR * price.median:
        return "expensive"
    return "cheap" if price.median > SKEW_FACTOR * price.mean else ""


def counts_the_market(results: Results) -> bool:
    """Whether the number of sales in a period says anything of the market."""
    return bool(results.description.latest and results.description.latest.counts_the_market)


@dataclass(frozen=True)
class Quarters:
    """The latest complete quarter, and the complete ones that it may be set against."""

    latest: Quarter
    previous: Quarter | None
    year_ago: Quarter | None
    unfinished: Quarter | None  # This quarter follows the latest.


def quarters(description: Description) -> Quarters | None:
    complete = {quarter.quarter: quarter for quarter in description.quarters if quarter.complete}
    if not complete:
        return None
    latest, last = complete[max(complete)], description.quarters[-1]
    previous, year_ago = (complete.get(str(pd.Period(latest.quarter) - back)) for back in (1, 4))
    return Quarters(latest, previous, year_ago, None if last.complete else last)


def medians_compare(later: Quarter, earlier: Quarter) -> bool:
    return has_a_steady_median(later) and has_a_steady_median(earlier)


def has_a_steady_median(quarter: Quarter) -> bool:
    return quarter.sales >= MIN_SALES_TO_COMPARE


@dataclass(frozen=True)
class Volume:
    verdict: str  # It is "more" or "fewer", or empty where chance explains the gap.
    size: float
    latest: Quarter
    year_ago: Quarter


def volume(results: Results) -> Volume | None:
    """Against a year ago, since the quarter before is in another season."""
    found = quarters(results.description)
    if not (found and found.year_ago and counts_the_market(results)):
        return None
    now, then = found.latest.sales, found.year_ago.sales
    differ = abs(now - then) > Z_95 * math.sqrt(now + then)  # Two Poisson counts with one mean would be closer.
    verdict = ("more" if now > then else "fewer") if differ else ""
    return Volume(verdict, abs(now / then - 1), found.latest, found.year_ago)


@dataclass(frozen=True)
class BusySeason:
    busiest: str
    quietest: str
    times: float


def busy_season(results: Results) -> BusySeason | None:
    counts = results.description.sales_by_month
    if not (counts and counts_the_market(results)):
        return None
    most, fewest, mean = max(counts), min(counts), sum(counts) / YEAR
    # Some month is always the busiest, so the twelve must first differ by more than chance (chi-squared, at 5%).
    differ = sum((count - mean) ** 2 / mean for count in counts) > CHI_SQUARED_11
    if not (differ and fewest and most >= BUSY_SEASON * fewest):
        return None
    return BusySeason(MONTHS[counts.index(most)], MONTHS[counts.index(fewest)], most / fewest)


@dataclass(frozen=True)
class PriceSeason:
    dearest: str
    above: Estimate
    cheapest: str
    below: Estimate


def price_season(trend: Trend) -> PriceSeason | None:
    """Only where the dearest month is clearly above the year's mean, and the cheapest clearly below."""
    if not trend.seasons:
        return None
    ranked = sorted(zip(MONTHS, trend.seasons, strict=True), key=lambda month: month[1].value)
    (cheapest, below), (dearest, above) = ranked[0], ranked[-1]
    return PriceSeason(dearest, above, cheapest, below) if above.sign > 0 > below.sign else None


def against_list(ratios: SaleToList) -> str:
    """As the median is printed, to a tenth of a percent."""
    ratio = round(ratios.median_ratio, 3)
    return "above" if ratio > 1 else "below" if ratio < 1 else "at"


def cheapest_and_dearest(kinds: Sequence[Typical]) -> tuple[Typical, Typical]:
    ranked = sorted(kinds, key=lambda kind: kind.price)
    return ranked[0], ranked[-1]
