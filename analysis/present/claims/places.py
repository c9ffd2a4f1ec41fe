"""Which places are dear, and which of their names a reader knows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.results import Results
from analysis.results.market import Area
from analysis.sales.table import MIN_LEVEL_SALES
from analysis.stats.intervals import Z_95, holm

KINDS = ("neighborhood", "city", "zip")  # A name says more than a code, and a small place more than a large one.
SLIGHT_SPREAD = 0.02  # A fitted surface is never quite level, even where place is worth nothing.
MIN_AREAS_TO_LEAD = 3
MIN_SHARE_TO_LEAD = 1 / 3


def of_kind(results: Results, kind: str) -> list[Area]:
    """Listers often give the town as the neighbourhood. One name must not get two sets of figures."""
    towns = {area.name.casefold() for area in results.areas if area.by == "city"}
    taken = towns if kind == "neighborhood" and len(towns) > 1 else set()
    return [area for area in results.areas if area.by == kind and area.name.casefold() not in taken]


def well_known(areas: Sequence[Area]) -> list[Area]:
    """Those with a steady median for the typical period, which alone may be set against each other."""
    return [area for area in areas if not area.older_sales and area.sales >= MIN_LEVEL_SALES]


def kinds(results: Results) -> list[str]:
    """Each kind with places to compare. First comes the one that best divides the study."""

    def divides_well(kind: str) -> tuple[bool, bool]:
        areas = well_known(of_kind(results, kind))
        covers_most = sum(area.sales for area in areas) >= MIN_SHARE_TO_LEAD * results.description.typical.count
        return covers_most, len(areas) >= MIN_AREAS_TO_LEAD

    return sorted((kind for kind in KINDS if len(of_kind(results, kind)) > 1), key=divides_well, reverse=True)


def unlisted(results: Results, kind: str) -> int:
    """How many of the typical period's sales name no place of a kind, or one that has no row."""
    return results.description.typical.count - sum(area.sales - area.older_sales for area in of_kind(results, kind))


def names(results: Results) -> list[str]:
    """All that the chapter names, for the site's search."""
    return [area.name for kind in kinds(results) for area in of_kind(results, kind)]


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
    """The largest clear premium of that sign. Holm's correction keeps one of many places from passing by chance."""
    premiums = {area: area.premium.map(np.log1p) for area in areas if area.premium}
    rises = np.array([premium.value for premium in premiums.values()])
    errors = np.array([(premium.high - premium.low) / 2 / Z_95 for premium in premiums.values()])
    sizes = np.where(holm(rises, errors), sign * rises, 0)
    return list(premiums)[sizes.argmax()] if (sizes > 0).any() else None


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
