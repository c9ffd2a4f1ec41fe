"""What may be said of the homes that were valued."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from analysis.present.claims.places import places_in_order
from analysis.present.formats import places_for
from analysis.present.phrases import column_of
from analysis.results import Results
from analysis.results.homes import OVER_A_YEAR, OWN_SALE_NOTE, Home, Homes
from analysis.results.market import Segment

GRIDS = 2
OUT_OF_LINE = 4 / 3  # An adjusted price that is this factor from the middle one needs checking.


def asking_verdict(home: Home) -> str | None:
    """High or low only outside the home's 90% interval."""
    return _against_range(home.asking, home)


def _against_range(price: float | None, home: Home) -> str | None:
    if not (price and home.low and home.high):
        return None
    return "high" if price > home.high else "low" if price < home.low else "within"


@dataclass(frozen=True)
class Grid:
    name: str
    home: Home


@dataclass(frozen=True)
class Overview:
    valued: int
    only: Home | None  # This is set where just one home was valued.
    lowest: float | None
    highest: float | None
    asked: int
    high: int
    low: int
    grids: list[Grid]
    compared: list[Home]  # These are all the homes that have comparables.

    @property
    def has_further_grids(self) -> bool:
        return len(self.compared) > len(self.grids) or self.asked > 0


def overview(homes: Homes) -> Overview:
    valued = [home for home in homes.all if home.estimate]
    estimates = [home.estimate for home in valued if home.estimate]
    verdicts = list(filter(None, map(asking_verdict, valued)))
    compared = [home for home in valued if home.comparables]
    return Overview(
        valued=len(valued),
        only=valued[0] if len(valued) == 1 else None,
        lowest=min(estimates, default=None),
        highest=max(estimates, default=None),
        asked=len(verdicts),
        high=verdicts.count("high"),
        low=verdicts.count("low"),
        grids=[Grid(f"grid-{number}", home) for number, home in enumerate(compared[:GRIDS], 1)],
        compared=compared,
    )


def only_given(homes: Homes) -> Home | None:
    """The reader's one home, if it could be valued."""
    return homes.given[0] if len(homes.given) == 1 and homes.given[0].estimate else None


@dataclass(frozen=True)
class Reason:
    name: str
    amount: float  # The reason adds this to the estimate, over the comparables' value.

    @property
    def size(self) -> float:
        return abs(self.amount)


@dataclass(frozen=True)
class Reconciliation:
    """Every figure is rounded as the estimate is printed, and the reasons lead exactly from `start` to `end`."""

    start: float
    reasons: list[Reason]
    end: float
    outside: str  # It is "above" or "below" where the estimate is beyond every adjusted price.


def reconcile(home: Home) -> Reconciliation | None:
    estimate, theirs, makeup = home.estimate, home.comparables_value, home.makeup
    if not (estimate and theirs and makeup):
        return None
    amounts = {
        "preparer": -sum(sale.weight * sale.by_preparer for sale in home.comparables),
        "own sale": makeup.own_sale,
        "remarks": home.remarks.amount if home.remarks else 0,
        "assumed": makeup.assumed,
    }
    places = min(places_for(estimate, 3), 0)
    start, end = round(theirs, places), round(estimate, places)
    amounts = {name: round(amount, places) for name, amount in amounts.items()}
    amounts["other sales"] = end - start - sum(amounts.values())
    reasons = [Reason(name, amount) for name, amount in amounts.items() if amount]
    return Reconciliation(start, reasons, end, beyond_the_comparables(end, home))


def beyond_the_comparables(price: float, home: Home) -> str:
    """It is "above" or "below" where a price lies outside all the adjusted prices."""
    adjusted = [sale.adjusted_price for sale in home.comparables]
    return "above" if price > max(adjusted, default=price) else "below" if price < min(adjusted, default=price) else ""


@dataclass(frozen=True)
class Weakness:
    """Why most of a home's comparables are weak."""

    count: int
    among: int
    reasons: dict[str, int]  # Each leads to the number of comparables that have it.
    line: str | None  # This one adjusts most, unless a report may not name it.


def weakness(home: Home, results: Results, private: bool = False) -> Weakness | None:
    weak = [sale for sale in home.comparables if sale.weak]
    if 2 * len(weak) <= len(home.comparables):
        return None
    line = max(weak[0].lines, key=lambda line: sum(abs(sale.lines[line]) / sale.sale["price"] for sale in weak))
    is_shown = private or all(column_of(key, results.sales).shown for key in home.line_keys.get(line, ()))
    reasons = Counter(reason for sale in weak for reason in sale.weaknesses)
    return Weakness(len(weak), len(home.comparables), dict(reasons.most_common()), line if is_shown else None)


def own_markets(home: Home, results: Results) -> list[Segment]:
    """The home's place, of the kind that the report leads with where the home has one, and then its type."""
    if not (results.market and (trend := results.market.trend)):
        return []
    places = (trend.of(kind, home.facts.get(kind)) for kind in places_in_order(trend, results.sales))
    return list(
        filter(None, (next(filter(None, places), None), trend.of("property_type", home.facts.get("property_type"))))
    )


def older_than_a_year(home: Home) -> list[str]:
    """The numbers of the comparables that are over a year old, except those that the preparer chose."""
    return [str(n) for n, sale in enumerate(home.comparables, 1) if OVER_A_YEAR in sale.weaknesses and not sale.named]


def out_of_line(home: Home) -> list[str]:
    """The numbers of the comparables whose adjusted prices are far from the others'."""
    adjusted = np.array([sale.adjusted_price for sale in home.comparables])
    if len(adjusted) < 3:
        return []
    ratios = adjusted / np.median(adjusted)
    return [str(place + 1) for place in np.flatnonzero((ratios > OUT_OF_LINE) | (ratios < 1 / OUT_OF_LINE))]


def with_concessions(home: Home) -> list[str]:
    return [str(number) for number, sale in enumerate(home.comparables, 1) if sale.concessions]


def has_own_lines(home: Home) -> bool:
    return any(each.is_preparers for sale in home.comparables for each in sale.adjustments.values())


def lines_with_no_rate(home: Home) -> list[str]:
    """The usual facts in which a comparable differs from the home, and for which the sales show no rate."""
    entries = ((line, each) for sale in home.comparables for line, each in sale.adjustments.items())
    lines = (line for line, each in entries if each.difference and not (each.rate or each.is_preparers))
    return list(dict.fromkeys(lines))


def opinion_verdict(home: Home) -> str | None:
    return _against_range(home.opinion, home)


def any_likely(homes: Homes) -> bool:
    return any(home.likely for home in homes.all)


def cautions(home: Home) -> list[str]:
    """The notes that a client needs. Its own sale is told in full elsewhere, and how its row was read is not one."""
    return [note for note in home.notes if note not in (OWN_SALE_NOTE, *home.facts["notes"])]
