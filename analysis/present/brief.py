"""The month on one page, for the whole market or a part of it. The web page and the PDF both show this."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf

from analysis.present import claims, formats, phrases, sentences
from analysis.present.formats import Voice, months_of
from analysis.present.markup.table import Link, Table
from analysis.present.sketch import Sketch, sketch
from analysis.present.tables.monthly import league, year_on_year
from analysis.results import Results
from analysis.results.market import LocalMarket, Trend
from analysis.sales.calendar import Period
from analysis.sales.table import MIN_SALES_FOR_MEDIAN, Sales
from analysis.settings import Settings


@dataclass(frozen=True)
class Subject:
    """The study that a brief is about."""

    title: str
    settings: Settings
    sales: Sales
    trend: Trend | None
    period: Period | None  # This is the period that "typical" speaks of.

    @classmethod
    def of(cls, results: Results) -> "Subject":
        trend = claims.market.trend_of(results)
        return cls(results.title, results.settings, results.sales, trend, results.description.typical_period)

    @cached_property
    def source(self) -> str:
        settings, sales = self.settings, self.sales
        origin = (settings.source or "").rstrip(".") or formats.counted(sales.rows_kept, "recorded sale")
        parts = [f"Source: {origin}, with sales to {phrases.last_day(sales.frame['sale_date'].max(), sales)}."]
        parts += [phrases.filter_sentence(settings, sales)]
        parts += [f"Prepared by {firm.rstrip('.')}."] if (firm := settings.prepared_by or settings.author) else []
        return " ".join(filter(None, [*parts, "This is a statistical summary, not an appraisal."]))


@dataclass(frozen=True)
class Chart:
    sketch: Sketch
    caption: str
    alt: str
    note: str


@dataclass(frozen=True)
class Brief:
    title: str
    dateline: str
    headline: str
    sentences: list[str]
    table: Table
    chart: Chart | None
    notes: list[str]
    source: str


def brief_of(subject: Subject, market: LocalMarket) -> Brief:
    sales, latest, trend = subject.sales, market.latest, market.trend
    voice, is_local = Voice.of(sales), bool(market.selection)
    month = [sentences.month_median(latest, voice), sentences.month_changes(latest)]
    whole = subject.trend and claims.market.direction_of(subject.trend)
    if trend and subject.trend and whole and trend is not subject.trend:
        # A turn is the whole market's news, and the place's own headline keeps to its year.
        headline = sentences.direction_heading(claims.market.direction_of(trend), sales)
        said = [sentences.year_after_inflation(trend, sales), sentences.against_the_whole(trend, subject.trend, sales)]
        said += [sentences.turn_of_the_market(whole, sales), _standing(market, subject, voice), _ranks(market, sales)]
    elif trend and whole:
        headline, said = (
            sentences.direction_heading(whole, sales),
            sentences.direction_details(whole, sales)[:1] + month,
        )
    else:
        headline = sentences.month_heading(latest, voice)
        said = [month[1], _standing(market, subject, voice) if is_local else "", _ranks(market, sales)]
        said += [
            sentences.across_the_market(whole, sales) if whole else "",
            "There are too few sales to measure a like-for-like change.",
        ]
    dateline = f"Market brief for {formats.month(latest.recent.period.last)}"
    return Brief(
        title=phrases.selection_name(market.selection, sales) if is_local else subject.title,
        dateline=f"{dateline} · {subject.title}" if is_local else dateline,
        headline=headline,
        sentences=list(filter(None, said)),
        table=year_on_year(latest, voice),
        chart=_chart(subject, market, voice),
        notes=list(filter(None, [*sentences.month_cautions(latest, sales), sentences.supply_note(latest)])),
        source=subject.source,
    )


def _standing(market: LocalMarket, subject: Subject, voice: Voice) -> str:
    """Its median, and the sales behind that and behind its line."""
    in_all = formats.counted(market.sales, "sale")
    if not (medians := market.medians):
        return f"It has had {in_all} in all, which is too few to give a median."
    span = medians.period or subject.period
    when = f" in {formats.short_period(span, False)}" if span else ""
    few = f"Under {formats.spelled(MIN_SALES_FOR_MEDIAN)} homes sold in the latest twelve months. " * bool(
        medians.older_sales
    )
    line = (
        f"; its line rests on all its {in_all} and on the market's"
        if market.trend and market.sales > medians.sales
        else ""
    )
    price, count = voice.exact(medians.price), formats.counted(medians.sales, "sale")
    return f"{few}The median price{when} was {price}, of {count}{line}."


def _ranks(market: LocalMarket, sales: Sales) -> str:
    ranks = {"by that median": market.rank_by_price, "by its change in a year": market.rank_by_change}
    said = [f"{formats.ordinal(rank[0])} of {rank[1]} {by}" for by, rank in ranks.items() if rank]
    return (
        f"Among the {phrases.segment_kind(list(market.selection)[-1], sales)}s, it ranks {' and '.join(said)}."
        if said
        else ""
    )


def league_of(subject: Subject, key: str, markets: Sequence[tuple[str, LocalMarket]]) -> Table:
    """`markets` come with their addresses, in the order of `by_rank`."""
    links = [
        Link(phrases.level_name(key, market.selection[key][0], subject.sales), address) for address, market in markets
    ]
    period = formats.short_period(subject.period, False) if subject.period else "the whole period"
    rows = list(zip(links, (market for _, market in markets), strict=True))
    return league(rows, phrases.segment_kind(key, subject.sales), subject.trend, period, Voice.of(subject.sales))


def by_rank(market: LocalMarket) -> tuple[float, float]:
    by_change, by_price = (rank[0] if rank else inf for rank in (market.rank_by_change, market.rank_by_price))
    return by_change, by_price


def _chart(subject: Subject, market: LocalMarket, voice: Voice) -> Chart | None:
    """A market that has no index of its own is shown the whole market's."""
    if not (trend := market.trend or subject.trend):
        return None
    is_local = bool(market.selection and market.trend)
    change, whole = claims.market.key_change(trend), subject.trend if trend is not subject.trend else None
    name = "This market" if is_local else "Whole market" if market.selection else "The same home"
    drawn = sketch(trend.months, change, voice, name, whole.months["value"] if whole else None)
    measured = f"{months_of(change.earlier, short=True)} to {months_of(change.later, short=True)}"
    source = (
        "the market's index, times this market's own drift from it"
        if whole
        else f"from {phrases.windows(trend.window_months, 'sales')} to that date"
    )
    note = (
        f"Each point is {source}, with features and place "
        f"held fixed. The dots mark {measured}: {formats.share(change.total, True)}, "
        f"with a 95% interval of {formats.share_range(change.total, True)}."
    )
    note += " That is under a year, so it includes the season." if change.months < claims.market.YEAR else ""
    note += " The whole market's line is scaled to meet the first dot." if whole else ""
    alt = f"Line chart of the like-for-like price. From {measured} it changed by {formats.share(change.total, True)}."
    return Chart(drawn, f"The {voice.price} of one and the same home over time", alt, note)
