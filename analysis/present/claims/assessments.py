"""Verdicts on the assessor's values, and on our own estimates by the same test."""

from collections.abc import Sequence

from analysis.present.claims.models import RATIO_NAMES, RATIO_PLACES, is_usual
from analysis.results.assessments import Assessments, Stratum
from analysis.results.valuation import RatioStudy, VerticalEquity
from analysis.stats.intervals import Estimate
from analysis.stats.ratio import COD_RANGES, USUAL_RANGES

REGRESSIVE, PROGRESSIVE, EVEN, UNCLEAR = "regressive", "progressive", "even", "unclear"
# A gap is claimed only if its whole interval is beyond NEGLIGIBLE_GAP. Two levels within SMALL_GAP count as alike.
NEGLIGIBLE_GAP, SMALL_GAP = 0.01, 0.05
LEGAL_FRACTION = 0.7  # A level below this is more likely the law's than the result of an old valuation.
HOUSING = {
    "newer": "newer or more uniform housing",
    "older": "older or more varied housing",
    "other": "rural, seasonal, manufactured or two- to four-unit housing",
}


def vertical_verdict(equity: VerticalEquity) -> str:
    gap = equity.gap
    if gap.low > NEGLIGIBLE_GAP:
        return REGRESSIVE
    if gap.high < -NEGLIGIBLE_GAP:
        return PROGRESSIVE
    return EVEN if max(-gap.low, gap.high) <= SMALL_GAP else UNCLEAR


def _slightly(equity: VerticalEquity) -> str:
    return "slightly " if abs(equity.gap.value) < SMALL_GAP else ""


def heading(equity: VerticalEquity) -> str:
    slightly = _slightly(equity)
    return {
        REGRESSIVE: f"Cheap homes are {slightly}over-assessed compared with expensive ones",
        PROGRESSIVE: f"Expensive homes are {slightly}over-assessed compared with cheap ones",
        EVEN: "Cheap and expensive homes are assessed about alike",
        UNCLEAR: "Neither cheap nor expensive homes are clearly over-assessed",
    }[vertical_verdict(equity)]


def own_heading(equity: VerticalEquity) -> str:
    slightly = _slightly(equity)
    return {
        REGRESSIVE: f"Our own estimates run {slightly}high for cheap homes compared with expensive ones",
        PROGRESSIVE: f"Our own estimates run {slightly}high for expensive homes compared with cheap ones",
        EVEN: "Our own estimates treat cheap and expensive homes about alike",
        UNCLEAR: "Our own estimates do not clearly favour cheap or expensive homes",
    }[vertical_verdict(equity)]


def contrary_measures(study: RatioStudy, equity: VerticalEquity) -> list[str]:
    """Those of PRD and PRB that are outside the standard's range on a side that the verdict does not take."""
    sides = {"prd": study.prd.value > 1, "prb": study.prb.value < 0}
    return [
        RATIO_NAMES[name]
        for name, is_regressive in sides.items()
        if not is_usual(study, name) and vertical_verdict(equity) != (REGRESSIVE if is_regressive else PROGRESSIVE)
    ]


def passes_prb_despite_a_gap(found: Assessments) -> bool:
    return vertical_verdict(found.vertical) in (REGRESSIVE, PROGRESSIVE) and is_usual(found.overall.study, "prb")


def cod_range(stratum: Stratum) -> tuple[float, float]:
    return COD_RANGES[stratum.housing]


def uniformity(stratum: Stratum) -> str:
    """It goes by the figures as printed. "Near" means that the interval holds the upper limit."""
    (floor, limit), cod = cod_range(stratum), stratum.study.cod.map(lambda value: round(value, RATIO_PLACES["cod"]))
    if cod.low > limit:
        return "too uneven"
    if cod.high < floor:
        return "suspiciously even"
    return "near the limit" if cod.high > limit else "even enough"


def level(study: RatioStudy) -> str:
    """Where the median ratio stands against the standard's range for full market value."""
    (low, high), median = USUAL_RANGES["median_ratio"], study.median_ratio
    if median.value < LEGAL_FRACTION:
        return "fraction"
    if is_usual(study, "median_ratio"):
        return "within"
    return "below" if median.high < low else "above" if median.low > high else "near"


def level_places(found: Assessments) -> int:
    """The decimals of a percentage. A small legal fraction needs one."""
    return int(level(found.overall.study) == "fraction")


def furthest_apart(strata: Sequence[Stratum]) -> Stratum | None:
    """The stratum whose level is furthest from that of the other sales, if clearly and over 5% apart.

    Only one is named, since one that is assessed high makes each of the others look low against the rest.
    """
    apart = [each for each in strata if each.differs and abs(each.against_the_rest) > SMALL_GAP]
    return max(apart, key=lambda each: abs(each.against_the_rest), default=None)


def is_higher(stratum: Stratum) -> bool:
    return stratum.against_the_rest > 0


def too_uneven(strata: Sequence[Stratum]) -> int:
    return sum(uniformity(each) == "too uneven" for each in strata)


def areas_studied(found: Assessments) -> int:
    return len(found.areas)


def more_even(found: Assessments) -> str:
    """Whose values have the lower COD. Empty where the two intervals overlap."""
    ours, theirs = found.ours.cod, found.overall.study.cod
    return "ours" if ours.high < theirs.low else "theirs" if theirs.high < ours.low else ""


def sales_studied(study: RatioStudy) -> int:
    return study.count + study.trimmed


def expensive_over_cheap(equity: VerticalEquity) -> Estimate:
    return equity.gap.map(lambda gap: 1 / (1 + gap) - 1)
