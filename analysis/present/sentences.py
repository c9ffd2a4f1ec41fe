"""What the report and the brief both say of the market, as plain text. Every sentence names its months."""

import re
from dataclasses import replace
from itertools import takewhile

from analysis.present import claims, formats, phrases
from analysis.present.claims.market import TOO_FEW, YEAR, Direction
from analysis.present.claims.places import MOST_NAMED, Movers
from analysis.present.formats import Voice, capital, months_of
from analysis.results.market import Change, Segment, Trend
from analysis.results.monthly import Latest, Measure
from analysis.sales.table import Sales

MOST_IN_A_HEADING = 2
MOST_CHANGES = 2  # The words name this many of the month's other measures.


def direction_heading(direction: Direction, sales: Sales) -> str:
    """A heading, so it has no full stop."""
    voice, key = Voice.of(sales), direction.key
    if direction.leading_split:
        return _split(direction.leading_split, " but ", sales)
    subject = f"{capital(voice.prices)} in {months_of(key.later)}"
    if peak := direction.recent_peak:
        return f"{subject} were {formats.size_of_change(peak.since.total)} below their peak of {months_of(peak.window)}"
    if turn := direction.turn:
        return f"{capital(voice.prices)} have turned: {_move(turn)}"
    if key.months > YEAR:
        return f"{subject} cannot be set against a year before"
    return f"{subject} {_as_paid(key, still=False)}"


def _move(change: Change, subject: str = "they") -> str:
    """Between two single months: "they fell 6% from April 2022 to May 2022"."""
    size, months = formats.size_of_change(change.total), map(months_of, (change.earlier, change.later))
    return f"{subject} {claims.movement(change.total)} {size} from {' to '.join(months)}"


def direction_details(direction: Direction, sales: Sales) -> list[str]:
    """What the heading leaves unsaid, the weightiest first."""
    voice, key, said = Voice.of(sales), direction.key, []
    if direction.leading_split:
        said.append(f"For all homes together, {voice.prices} in {months_of(key.later)} {_against(key)}.")
    elif direction.has_turned or key.months > YEAR:
        way = direction.turn.sign if direction.turn else -1
        said.append(f"Like for like, {voice.prices} in {months_of(key.later)} {_against(key, still=key.sign == -way)}.")
    elif key.real and key.months == YEAR:
        said.append(_real_change(key, voice))
    if direction.turn and direction.leading_split:
        said.append(f"{capital(_move(direction.turn))}.")
    if direction.latest_month:
        said.append(f"In the latest month alone, {_move(direction.latest_month, voice.prices)}.")
    if (peak := direction.peak) and (direction.leading_split or not direction.recent_peak):
        fall, ago = formats.size_of_change(peak.since.total), formats.duration(peak.since.months)
        if peak.since.earlier == peak.window:
            said.append(f"They were {fall} below their peak of {months_of(peak.window)}{_after_inflation(peak.since)}.")
        else:
            when = months_of(key.later)
            said.append(
                f"They peaked in {months_of(peak.window)}, and in {when} were {fall} "
                f"lower than {ago} before{_after_inflation(peak.since)}."
            )
    if (latest := direction.latest) and not direction.has_turned:
        said.append(f"They {_against(latest)}, a change that includes the season.")
    elif key.months < YEAR and key.total.sign:
        said.append("A change over less than a year includes the season.")
    whole = direction.whole
    if whole and whole.total.sign and not (peak and peak.since.months >= whole.months):
        said.append(f"They {_against(whole)}, near the start of these records.")
    if direction.split and not direction.leading_split:
        said.append(f"{_split(direction.split, ' and ', sales)}.")
    # The first sentence may stand far from the heading, so it names its subject.
    return [re.sub("^They", capital(voice.prices), first) for first in said[:1]] + said[1:]


def _real_change(change: Change, voice: Voice) -> str:
    subject = f"After inflation of {formats.percent(change.inflation or 0, 1)}, {voice.prices}"
    if size := _real_size(change):
        return f"{subject} were {size} than a year before."
    return f"{subject} showed no clear change on a year before ({formats.real_share(change)})."


def _real_size(change: Change) -> str:
    """Such as "2% lower". It is empty where the change after inflation is not clear."""
    way = formats.by_sign(change.real, "higher", "lower", "") if change.real else ""
    return way and f"{formats.real_share(change).lstrip('+−')} {way}"


def _split(segments: tuple[Segment, Segment], joint: str, sales: Sales) -> str:
    moves = joint.join(_segment_move(each, sales) for each in segments)
    return f"In the year to {months_of(segments[0].trend.changes[0].later)}, {Voice.of(sales).prices} {moves}"


def _against(change: Change, still: bool = False) -> str:
    """What follows "prices in Jul–Sep 2022"."""
    return _as_paid(change, still) + _after_inflation(change)


def _after_inflation(change: Change) -> str:
    if change.months < YEAR or not (change.real or change.months > YEAR):
        return ""
    if not change.real:
        return " (before inflation)"
    if size := _real_size(change):
        return f" ({size} after inflation)"
    return f" ({formats.real_share(change)} after inflation, which is no clear change)"


def _as_paid(change: Change, still: bool) -> str:
    verdict = claims.market.verdict(change)
    then = "a year before" if change.months == YEAR else f"in {months_of(change.earlier)}"
    if verdict == "flat":
        return f"were about the same as {then}"
    if verdict == TOO_FEW:
        return f"showed no clear change on {then.removeprefix('in ')}"
    size, way = formats.size_of_change(change.total), claims.market.higher_or_lower(change)
    return f"were {'still ' * still}{size} {way} than {then}"


def _segment_move(segment: Segment, sales: Sales) -> str:
    assert segment.yearly
    total = segment.yearly.total
    verdict = claims.market.verdict(segment.yearly)
    unclear = {"flat": "were flat", TOO_FEW: "showed no clear change"}
    move = unclear.get(verdict) or f"{verdict} {formats.size_of_change(total)}"
    real = f" ({formats.real_share(segment.yearly)} after inflation)" if segment.yearly.real else ""
    return f"{move} {_where(segment, sales)}{real}"


def _where(segment: Segment, sales: Sales) -> str:
    if segment.by == "property_type":
        return f"for {formats.with_article(phrases.home_noun(segment.label, sales))}"
    return f"in {phrases.place(segment.label, segment.by, sales)}"


def year_after_inflation(trend: Trend, sales: Sales) -> str:
    """For a page whose heading gives only the change in the prices that were paid."""
    change = trend.over(YEAR)
    return _real_change(change, Voice.of(sales)) if change and change.real else ""


def segment_year(segment: Segment, sales: Sales) -> str:
    """A place's or a type's own change, in the words of its page."""
    change = claims.market.key_change(segment.trend)
    subject = f"{capital(_where(segment, sales))}, {Voice.of(sales).prices} in {months_of(change.later)}"
    return f"{subject} {_against(change)}."


def across_the_market(direction: Direction, sales: Sales) -> str:
    """The whole market's turn, if it has had one, and its year."""
    if not direction.has_turned:
        key = direction.key
        return f"Across the whole market, {Voice.of(sales).prices} in {months_of(key.later)} {_against(key)}."
    direction = replace(direction, split=None)
    return f"{turn_of_the_market(direction, sales)} {direction_details(direction, sales)[0]}"


def turn_of_the_market(direction: Direction, sales: Sales) -> str:
    heading = direction_heading(replace(direction, split=None), sales)
    return f"Across the whole market, {heading[0].lower()}{heading[1:]}." if direction.has_turned else ""


def against_the_whole(local: Trend, whole: Trend, sales: Sales) -> str:
    """A local market's change beside the whole market's, which is over the same months."""
    ours, theirs = map(claims.market.key_change, (local, whole))
    verdict = {1: "so this market did clearly better", -1: "so this market did clearly worse"}
    ending = verdict.get(ours.sign_against_market, "and this market did not clearly part from it")
    return f"In the whole market, {Voice.of(sales).prices} {_against(theirs)}, {ending}."


def movers_heading(movers: Movers, sales: Sales) -> str:
    """A heading, so it has no full stop."""
    voice, kind = Voice.of(sales), phrases.place_kind(movers.kind, sales)
    if not (named := (movers.ahead or movers.behind)[:MOST_IN_A_HEADING]):
        which = f"{kind} with enough {voice.sales}" if movers.any_thin_one_parted else kind
        return f"No {which} clearly parted from the market in the past year"
    # "Most" must hold of the ranked chart too, where a place that is not clearly apart may stand further out.
    furthest = claims.places.well_known(movers.ranked)[:: 1 if movers.ahead else -1]
    leaders = [area for area, _ in takewhile(lambda pair: pair[0] is pair[1], zip(named, furthest, strict=False))]
    named, signs = leaders or named, {area.change.sign for area in leaders if area.change}
    if not leaders:
        verb = f"clearly {'outpaced' if movers.ahead else 'lagged'} the market"
    elif movers.ahead:
        verb = "rose most" if signs == {1} else "did best"
    else:
        verb = "fell most" if signs == {-1} else "lagged the market most"
    where = formats.listed(phrases.place(area.name, area.by, sales) for area in named)
    return f"{capital(voice.prices)} {verb} in {where}"


def who_parted(movers: Movers, sales: Sales) -> str:
    """The places that clearly did better or worse than the market, the furthest first."""
    said = []
    for areas, verdict, led in ((movers.ahead, "better", "led by"), (movers.behind, "worse", "most of all")):
        named = formats.listed(
            f"{phrases.place(area.name, area.by, sales)} ({formats.percent(area.change.total.value, 0, True)})"
            for area in areas[:MOST_NAMED]
            if area.change
        )
        joint = f", {led}" if len(areas) > MOST_NAMED else ":"
        said += [f"{formats.spelled(len(areas))} clearly did {verdict}{joint} {named}."] * bool(areas)
    among = f"Of the {phrases.place_kind(movers.kind, sales)}s with {phrases.enough_recent(Voice.of(sales))},"
    return " ".join([among, *said[:1], *map(capital, said[1:])])


def month_heading(latest: Latest, voice: Voice) -> str:
    """A heading, so it has no full stop."""
    recent = latest.recent
    median, when = recent.measures["median_price"], months_of(recent.period)
    if median.now is None:
        return f"Too few homes sold in {when} to give a median price"
    return f"The median price in {when} was {voice.exact(median.now)}"


def month_median(latest: Latest, voice: Voice, *, under_heading: bool = False) -> str:
    """Under `month_heading`, it gives only what that leaves out."""
    median, heading = latest.recent.measures["median_price"], month_heading(latest, voice)
    if not (median.compares and median.before):
        return "" if under_heading else f"{heading}."
    # A median moves with the kinds of home that sold, so the verdict on prices is left to the like-for-like index.
    before = voice.exact(median.before)
    return f"A year before it was {before}." if under_heading else f"{heading}, against {before} a year before."


def month_changes(latest: Latest) -> str:
    """What else clearly changed on a year before."""
    recent = latest.recent
    count, when = int(recent.measures["sales"].now or 0), months_of(recent.period)
    if changed := claims.market.clear_changes(recent)[:MOST_CHANGES]:
        return f"In {when}, against a year before, {formats.listed(map(_change_in, changed))}."
    if not latest.counts_the_market:
        return ""
    sold = f"In {when}, {formats.counted(count, 'home') if count else 'no home'} sold"
    before = recent.measures["sales"].before
    return f"{sold}." if before is None else f"{sold}, against {formats.count_or_none(int(before))} a year before."


def _by_how_much(measure: Measure, more: str, less: str) -> str:
    assert measure.now is not None and measure.before is not None
    way = more if measure.now > measure.before else less
    return f"{formats.percent(abs(measure.now / measure.before - 1))} {way}" if measure.before else way


def _change_in(measure: Measure) -> str:
    assert measure.now is not None and measure.before is not None
    way, now = "rose" if measure.now > measure.before else "fell", measure.now
    return {
        "sales": f"{_by_how_much(measure, 'more', 'fewer')} homes sold",
        "inventory": f"{_by_how_much(measure, 'more', 'fewer')} homes were for sale",
        "new_listings": f"{_by_how_much(measure, 'more', 'fewer')} homes were listed",
        "median_days_on_market": f"the median time on the market {way} to {formats.quantity(now, 'days')}",
        "sale_to_list": f"the median sale {way} to {formats.percent(now, 1)} of its list price",
    }[measure.key]


def month_cautions(latest: Latest, sales: Sales) -> list[str]:
    said = []
    if latest.recent.period.months > 1:
        said.append("One month has too few sales, so three are taken together.")
    if latest.unfinished:
        said.append(f"The records for {months_of(latest.unfinished)} look incomplete, so they are left out.")
    if not latest.counts_the_market:
        why = "The download looks capped" if sales.capped else "Many sales have no date"
        said.append(f"{why}, so the counts do not show how many homes sold.")
    elif (count := latest.recent.measures["sales"]).clear and (count.now or 0) < (count.before or 0):
        said.append("Sales can be recorded late, so the latest count may yet rise.")
    return said


def supply_note(latest: Latest) -> str:
    if latest.supply == "today":
        return f"When the records were taken, {formats.counted(latest.for_sale or 0, 'home')} stood for sale."
    return "New listings and inventory are not shown, since sales were set aside by their date." * (
        latest.supply == "hidden"
    )
