"""What may be said of the homes that were valued."""

from dataclasses import dataclass

from analysis.present.claims.places import places_in_order
from analysis.results import Results
from analysis.results.homes import OVER_A_YEAR, OWN_SALE_NOTE, SURROUNDINGS, EarlierSale, Home, Homes
from analysis.results.market import Segment

GRIDS = 2
AGREEMENT = 0.03  # Two values this close need no reconciling.
WORTH_NAMING = 0.25  # A reason is named if it explains this share of the gap between them.
SAME_PRICE = 0.01  # An estimate this close to a comparable is not outside it.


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
    gap: float  # This is the estimate's distance from the comparables' value, as a share of that value.
    side: str
    outside: str  # It is "above" or "below" where the estimate is beyond every adjusted price.
    reasons: list[Reason]  # The largest comes first.
    agreement: float = AGREEMENT

    @property
    def agree(self) -> bool:
        return self.gap <= AGREEMENT and not self.outside


def reconcile(home: Home) -> Reconciliation | None:
    """All the reasons add up to the gap. Those that make much of it are named."""
    estimate, theirs, makeup = home.estimate, home.comparables_value, home.makeup
    if not (estimate and theirs and makeup):
        return None
    adjusted, gap = [sale.adjusted_price for sale in home.comparables], estimate - theirs
    is_above, is_below = estimate > (1 + SAME_PRICE) * max(adjusted), estimate < (1 - SAME_PRICE) * min(adjusted)
    by_preparer = sum(sale.weight * sale.by_preparer for sale in home.comparables)
    by_surroundings = sum(sale.weight * sale.by_surroundings for sale in home.comparables)
    by_rates = sum(sale.weight * sale.by_rates for sale in home.comparables)
    reasons = [
        Reason("own sale", makeup.own_sale),
        Reason("remarks", home.remarks.amount if home.remarks else 0),
        Reason("preparer", -by_preparer),
        Reason("nearby", makeup.nearby - by_surroundings),
        Reason("assumed", makeup.assumed),
        Reason("these few", makeup.additive - makeup.assumed - by_rates),
    ]
    named = [reason for reason in reasons if reason.size >= WORTH_NAMING * abs(gap)]
    return Reconciliation(
        gap=abs(gap) / theirs,
        side="higher" if gap > 0 else "lower",
        outside="above" if is_above else "below" if is_below else "",
        reasons=sorted(named, key=lambda reason: -reason.amount * gap),
    )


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


def with_concessions(home: Home) -> list[str]:
    return [str(number) for number, sale in enumerate(home.comparables, 1) if sale.concessions]


def has_own_lines(home: Home) -> bool:
    return any(each.is_preparers for sale in home.comparables for each in sale.adjustments.values())


def lines_with_no_rate(home: Home) -> list[str]:
    """Those in which a comparable differs from the home, and our rate for that is zero."""
    entries = ((line, each) for sale in home.comparables for line, each in sale.adjustments.items())
    lines = (line for line, each in entries if each.difference and not (each.rate or each.is_preparers))
    return list(dict.fromkeys(lines))


def has_surroundings(home: Home) -> bool:
    return any(SURROUNDINGS in sale.adjustments for sale in home.comparables)


def opinion_verdict(home: Home) -> str | None:
    return _against_range(home.opinion, home)


def own_sale_matters(sale: EarlierSale) -> bool:
    return round(abs(sale.adds), 2) > 0


def remarks_matter(home: Home) -> bool:
    return bool(home.remarks and home.estimate and round(abs(home.remarks.amount) / home.estimate, 2) > 0)


def any_likely(homes: Homes) -> bool:
    return any(home.likely for home in homes.all)


def cautions(home: Home) -> list[str]:
    """Its notes, but for the one on its own sale, which the reconciliation tells in full."""
    return [note for note in home.notes if note != OWN_SALE_NOTE]
