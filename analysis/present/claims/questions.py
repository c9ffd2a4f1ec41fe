"""The verdicts on resales and on events."""

from analysis.present.formats import by_sign
from analysis.results.questions import EventEffect, Gains, Resales

AGREE_WITHIN = 0.01  # Two indices agree if they clearly part by less than this share a year.
CANNOT_TELL = "cannot tell"
MIN_PAIRS_TO_NAME = 20


def agreement(resales: Resales) -> str:
    if not (gap := resales.gap):
        return CANNOT_TELL
    return "agree" if max(-gap.low, gap.high) <= AGREE_WITHIN else by_sign(gap, "faster", "slower", CANNOT_TELL)


def worst_year(resales: Resales) -> tuple[int, Gains] | None:
    """The year whose buyers most often sold at a loss, if any did."""
    years = [
        pair
        for pair in resales.by_year_bought.items()
        if pair[1].count >= MIN_PAIRS_TO_NAME and pair[1].share_at_a_loss
    ]
    return max(years, key=lambda pair: pair[1].share_at_a_loss or 0) if len(years) > 1 else None


def event_verdict(event: EventEffect) -> str:
    if event.obstacle or not event.effect:
        return CANNOT_TELL
    return by_sign(event.effect, "prices rose", "prices fell", "no clear effect")
