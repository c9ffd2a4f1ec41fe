"""Which places are dear, and which of their names a reader knows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.results import Results
from analysis.results.market import Area, Change, Trend
from analysis.roles import places_among
from analysis.sales.table import MIN_LEVEL_SALES, Sales
from analysis.stats.intervals import Z_95, holm

SLIGHT_SPREAD = 0.02  # A fitted surface is never quite level, even where place is worth nothing.
MOST_NAMED = 3
MIN_AREAS_TO_LEAD = 3
MIN_SHARE_TO_LEAD = 1 / 3


def of_kind(results: Results, kind: str) -> list[Area]:
    return [area for area in results.areas if area.by == kind]


def well_known(areas: Sequence[Area]) -> list[Area]:
    """Those with a steady median for the typical period, which alone may be set against each other."""
    return [area for area in areas if not area.older_sales and area.sales >= MIN_LEVEL_SALES]


def kinds(results: Results) -> list[str]:
    """Each kind with places to compare. First comes the one that best divides the study."""
    found = dict.fromkeys(area.by for area in results.areas)
    recent = {kind: [area.sales - area.older_sales for area in of_kind(results, kind)] for kind in found}
    return _in_order({kind: counts for kind, counts in recent.items() if len(counts) > 1}, results.sales)


def places_in_order(trend: Trend, sales: Sales) -> list[str]:
    """The same kinds of place as `kinds` gives, found from the index alone."""
    total, recent = sales.frame["recent"].sum(), defaultdict(list)
    for segment in trend.segments:
        recent[segment.by].append(round(segment.share * total))
    return _in_order(recent, sales)


def _in_order(recent_sales: Mapping[str, list[int]], sales: Sales) -> list[str]:
    """The author's own areas lead, and then the smallest kind whose larger places hold much of the study."""

    def divides_well(kind: str) -> tuple[bool, bool, bool]:
        counts = [count for count in recent_sales[kind] if count >= MIN_LEVEL_SALES]
        covers_most = sum(counts) >= MIN_SHARE_TO_LEAD * sales.frame["recent"].sum()
        return bool(sales.boundaries_of(kind)), covers_most, len(counts) >= MIN_AREAS_TO_LEAD

    in_the_settings = dict.fromkeys([*(each.key for each in sales.boundaries), *places_among(recent_sales)])
    return sorted(filter(recent_sales.__contains__, in_the_settings), key=divides_well, reverse=True)


def unlisted(results: Results, kind: str) -> int:
    """How many of the typical period's sales name no place of a kind, or one that has no row."""
    return results.description.typical.count - sum(area.sales - area.older_sales for area in of_kind(results, kind))


def leading(results: Results) -> list[Area]:
    return next((of_kind(results, kind) for kind in kinds(results)), [])


@dataclass(frozen=True)
class Contrast:
    kind: str
    other_kinds: list[str]
    highest_median: Area
    lowest_median: Area
    has_premiums: bool
    dearest: Area | None  # It has the largest premium that is clear, allowing for the number of places.
    cheapest: Area | None
    leaves_some_out: bool  # The two medians are the extremes only of the places with enough recent sales.

    @property
    def named(self) -> list[Area]:
        """Those that the text names, which a reader will look for in the table and on the map."""
        return [area for area in (self.dearest, self.cheapest, self.highest_median, self.lowest_median) if area]


def contrast(results: Results) -> Contrast | None:
    if not (areas := leading(results)):
        return None
    kind, *others = kinds(results)
    by_median = sorted(well_known(areas) or areas, key=lambda area: area.median_price)
    has_premiums = any(area.premium for area in areas)
    ends = extreme(areas, 1), extreme(areas, -1)
    return Contrast(kind, others, by_median[-1], by_median[0], has_premiums, *ends, len(by_median) < len(areas))


def extreme(areas: Sequence[Area], sign: int) -> Area | None:
    """The largest clear premium of that sign, among the places with enough recent sales.

    Holm's correction keeps one of many places from passing by chance.
    """
    enough = set(well_known(areas))
    premiums = {area: area.premium.map(np.log1p) for area in areas if area.premium}
    rises = np.array([premium.value for premium in premiums.values()])
    errors = np.array([(premium.high - premium.low) / 2 / Z_95 for premium in premiums.values()])
    sizes = np.where(holm(rises, errors), sign * rises, 0)
    sizes *= np.array([area in enough for area in premiums], bool)
    return list(premiums)[sizes.argmax()] if (sizes > 0).any() else None


@dataclass(frozen=True)
class Movers:
    """The places of the leading kind by their change in a year, the highest first."""

    kind: str
    ranked: list[Area]
    market: Change
    ahead: list[Area]  # These have enough recent sales, and clearly did better than the market. The best comes first.
    behind: list[Area]  # These clearly did worse, and the worst comes first.
    any_thin_one_parted: bool  # A place that is too thin to be named also clearly parted from the market.

    @property
    def named(self) -> list[Area]:
        return [*self.ahead[:MOST_NAMED], *self.behind[:MOST_NAMED]]


def movers(results: Results) -> Movers | None:
    trend = results.market.trend if results.market else None
    changes = {area: area.change for area in leading(results) if area.change}
    if len(changes) < 2 or not (trend and (market := trend.over(12))):
        return None
    ranked = sorted(changes, key=lambda area: -changes[area].total.value)
    parted = [area for area in ranked if changes[area].sign_against_market]
    ahead, behind = (
        [area for area in well_known(parted) if changes[area].sign_against_market == way] for way in (1, -1)
    )
    return Movers(ranked[0].by, ranked, market, ahead, behind[::-1], len(parted) > len(ahead) + len(behind))


@dataclass(frozen=True)
class Spread:
    """What the spots at the ninetieth and the tenth percentile do to a price, as shares."""

    adds: float
    takes: float

    @property
    def is_slight(self) -> bool:
        return max(self.adds, self.takes) < SLIGHT_SPREAD


def spread(results: Results) -> Spread | None:
    if not (results.market and (location := results.market.location)):
        return None
    return Spread(location.high / results.market.base_price, abs(location.low) / results.market.base_price)
