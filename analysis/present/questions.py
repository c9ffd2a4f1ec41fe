"""What the report says of series, payments, resales and events, as verdicts and plain text."""

from collections.abc import Iterator
from itertools import groupby

import pandas as pd

from analysis.present import claims, formats
from analysis.present.addresses import slug_of
from analysis.present.formats import Voice, months_of, named_month
from analysis.results import Results
from analysis.results.questions import MIN_EVENT_SALES, Affordability, EventEffect, Gains, Resales
from analysis.sales.calendar import DAYS_PER_MONTH, Period
from analysis.sales.columns.stack import find_column
from analysis.sales.series import INCOME, INFLATION, MORTGAGE_RATE
from analysis.settings import Event

AGREE_WITHIN = 0.01  # Two indices agree if they clearly part by less than this share a year.
CANNOT_TELL = "cannot tell"
MIN_PAIRS_TO_NAME = 20
SERIES = {
    INFLATION: ("inflation series", "figure after inflation"),
    MORTGAGE_RATE: ("mortgage rate", "payment"),
    INCOME: ("income series", "share of income"),
}


def agreement(resales: Resales) -> str:
    if not (gap := resales.gap):
        return CANNOT_TELL
    return "agree" if max(-gap.low, gap.high) <= AGREE_WITHIN else formats.by_sign(gap, "faster", "slower", CANNOT_TELL)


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
    return formats.by_sign(event.effect, "prices rose", "prices fell", "no clear effect")


def series_notes(results: Results, name: str) -> list[str]:
    """Wherever a series falls short of the index's months."""
    series, trend = results.sales.series.get(name), claims.market.trend_of(results)
    if not (series and trend):
        return []
    (subject, figure), known = SERIES[name], trend.months["value"].dropna().index
    months = pd.period_range(known[0], known[-1], freq="M")
    first, last, said = series.values.index[0], series.values.index[-1], []
    if series.step > 1:
        said.append(
            f"The {subject} is {'yearly' if series.step == claims.market.YEAR else 'quarterly'}, "
            "so each value stands for all its months."
        )
    if bridged := list(_runs(months.intersection(series.bridged))):
        said.append(f"The {subject} lacks {formats.listed(bridged)}, which we bridge with a straight line.")
    if blank := list(_runs(months.intersection(series.values.index[series.values.isna()]))):
        said.append(
            f"The {subject} lacks {formats.listed(blank)}, which is too long to bridge, so there is no {figure} then."
        )
    if first > months[0]:
        said.append(f"The {subject} starts in {named_month(str(first))}, so there is no earlier {figure}.")
    if last < months[-1]:
        said.append(f"The {subject} ends in {named_month(str(last))}, so there is no later {figure}.")
    return said


def _runs(months: pd.PeriodIndex) -> Iterator[str]:
    for _, pairs in groupby(enumerate(months), lambda pair: pair[1] - pair[0]):
        run = [month for _, month in pairs]
        yield months_of(Period.ending(run[-1], len(run)))


def payment_heading(found: Affordability, voice: Voice) -> str:
    return (
        f"The payment on the same home was {voice.money(found.latest.payment)} "
        f"a month in {named_month(found.latest.month)}"
    )


def payment_change(found: Affordability, voice: Voice) -> list[str]:
    """The amounts are rounded so that they add up as printed."""
    then, now = found.earlier, found.latest
    places = min(formats.places_for(max(now.payment, then.payment), 3), 0)
    before, after, by_prices = (round(each, places) for each in (then.payment, now.payment, found.from_prices))
    by_rates, change = after - before - by_prices, now.payment / then.payment - 1

    def part(amount: float) -> str:
        return f"{'added' if amount > 0 else 'took off'} {voice.exact(abs(amount))}" if amount else "changed nothing"

    real = (
        f", or {formats.percent(found.real_change, 0, True)} after inflation"
        if found.real_change is not None
        else " before inflation"
    )
    rates = " to ".join(dict.fromkeys(f"{formats.decimal(each.rate, 1)}%" for each in (then, now)))
    said = [
        (
            f"In {named_month(then.month)} it was {voice.exact(before)}, "
            f"so the change is {formats.percent(change, 0, True)}{real}."
        ),
        (
            f"Prices {part(by_prices)}, and the mortgage rate, "
            f"{'going from' if ' to ' in rates else 'at'} {rates}, {part(by_rates)}."
        ),
    ]
    if shared := [each for each in found.payments if each.share_of_income]:
        last, share = shared[-1], formats.percent(shared[-1].share_of_income or 0)
        earlier = (
            f", against {formats.percent(then.share_of_income)} in {named_month(then.month)}"
            if then.share_of_income and then.month < last.month
            else ""
        )
        said.append(f"In {named_month(last.month)} it took {share} of the income{earlier}.")
    return said


def resales_heading(found: Resales) -> str:
    gain, years = found.gains.median_gain or 0, formats.decimal(found.gains.median_years or 0, 1)
    result = f"{'gained' if gain > 0 else 'lost'} {formats.percent(abs(gain))}" if round(gain, 2) else "broke even"
    return f"Owners who sold again typically {result}, and held for {years} years"


def indices_agree(found: Resales) -> str:
    verdict, opening = agreement(found), "An index from those pairs alone"
    if not found.gap:
        return "The pairs are too few, or span too short a time, to check our index."
    drift = f"{'gains' if found.gap.value > 0 else 'loses'} {formats.size_of_change(found.gap)} a year against it"
    if verdict == "agree":
        agrees = f"{opening} agrees with ours to within {formats.percent(AGREE_WITHIN)} a year"
        return f"{agrees}, though it {drift}." if found.gap.sign else f"{agrees}."
    if verdict == CANNOT_TELL:
        return (
            f"{opening} does not clearly part from ours, but is too rough to confirm it: "
            f"it rises by {formats.share_range(found.gap, True)} a year more."
        )
    why = " Homes that are done up and sold on would have that effect." * (verdict == "faster")
    return f"{opening} does not agree with ours: it {drift}.{why}"


def event_names(results: Results) -> dict[str, EventEffect]:
    """What each event's figure is called."""
    names: dict[str, EventEffect] = {}
    for number, event in enumerate(results.events, 1):
        name = f"event-{slug_of(event.name) or number}"
        names[f"{name}-{number}" if name in names else name] = event
    return names


def event_heading(event: EventEffect) -> str:
    verdict = event_verdict(event)
    if event.effect and event.effect.sign and not event.obstacle:
        return f"{event.name}: {verdict} {formats.size_of_change(event.effect)} against comparable homes"
    return f"{event.name}: {'we cannot tell its effect' if event.obstacle else verdict} on prices"


def _homes_touched(rule: Event, results: Results) -> str:
    sales = results.sales
    if rule.radius:
        return f"homes within {formats.quantity(rule.radius, sales.units.distances)}"
    column = sales.column(find_column(rule.column or "", sales.headers) or "")
    if not (column and column.shown):
        return "homes that it touched"
    values = formats.shortened([column.level(str(value)) for value in rule.values or ()], 3, "others")
    return f"homes whose {formats.in_sentence(column.label)} is {formats.listed(values, 'or')}"


def event_story(event: EventEffect, results: Results) -> list[str]:
    voice, when = Voice.of(results.sales), formats.day(event.date)
    homes = _homes_touched(next(rule for rule in results.settings.events if rule.name == event.name), results)
    counts = f"{formats.counted(event.sales_before, voice.sale)} before {when} and {event.sales_after:,} from then on"
    if not (event.effect and event.period and event.detectable):
        reasons = {
            "no index": f"The {voice.sales} are too few, or have too few dates, to compare before {when} with after.",
            "no coordinates": f"The {voice.sales} have no coordinates, so it is not known which are {homes}.",
            "no homes": f"The records hold no {voice.sales} of {homes}.",
            "none before": (
                f"There are no {voice.sales} of {homes} in the two years before {when}, "
                "so there is nothing to compare with."
            ),
            "none after": (
                f"There are no {voice.sales} of {homes} in the two years from {when}, so there is nothing to measure."
            ),
        }
        too_few = (
            f"The {homes} had {counts}. They and the others each need {formats.spelled(MIN_EVENT_SALES)} on each side."
        )
        return [reasons.get(event.obstacle or "", too_few)]
    others = "the nearest other homes" if event.are_nearest else "all the other homes"
    gap = formats.change_with_range(event.effect)
    said = [f"From {when}, like-for-like {voice.prices} of {homes} moved by {gap} against those of {others}."]
    if event.obstacle and event.drift_before:
        drift = formats.share(event.drift_before, True)
        said.append(
            f"But the two groups were already parting, by {drift} within the time before, "
            "so that says nothing of the event."
        )
    elif event.effect.sign:
        said.append(
            "That is more than such groups of homes drift by themselves, "
            "but anything else that happened there then would look the same."
        )
    else:
        said.append(
            "That is within how such groups drift by themselves, "
            f"and an effect of under {formats.percent(event.detectable)} could well be missed."
        )
    if not event.drift_before:
        said.append(f"The earlier {voice.sales} are too few to show whether the groups were already parting.")
    if (months := round((event.period.last - event.date).days / DAYS_PER_MONTH)) < claims.market.YEAR:
        said.append(
            f"The records run only {formats.duration(max(months, 1))} past that date, "
            "so a slower effect would not show yet."
        )
    said.append(f"It rests on {counts}, against {event.compared_with:,} others, {formats.period(event.period)}.")
    return [*said, "An event that was announced earlier may have been in the prices before its date."]
