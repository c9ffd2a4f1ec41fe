"""Tables of the latest month, of every month, and of price bands."""

from collections.abc import Callable, Sequence
from functools import partial

from analysis.present import claims, formats, phrases
from analysis.present.formats import Voice, months_of
from analysis.present.markup.table import Col, Link, Table, filled
from analysis.results import Results
from analysis.results.market import Change, LocalMarket, Trend
from analysis.results.monthly import Band, Latest, Measure, YearOnYear

CLEAR = "*"


def measures(voice: Voice, counts_the_market: bool) -> dict[str, tuple[str, Callable[[float], str]]]:
    """Each measure of a month, with its label and its format."""
    return {
        "sales": ("Sales" if counts_the_market else "Dated sales in the data", formats.count),
        "median_price": ("Median price", voice.exact),
        "median_per_area": (f"Median per {voice.units.area}", voice.exact),
        "median_days_on_market": ("Median days on market", formats.number),
        "sale_to_list": ("Median sale to list price", partial(formats.percent, places=1)),
        "new_listings": ("New listings", formats.count),
        "inventory": ("Homes for sale at the end", formats.count),
        "months_of_supply": ("Months of supply", partial(formats.decimal, places=1)),
    }


def latest_month(results: Results, voice: Voice) -> Table | None:
    return year_on_year(latest, voice) if (latest := results.description.latest) else None


def year_on_year(latest: Latest, voice: Voice) -> Table:
    every = measures(voice, latest.counts_the_market)
    lines = {key: line for key, line in every.items() if key in latest.recent.measures}

    def columns(block: YearOnYear, change: str) -> list[Col]:
        rows = [(block.measures.get(key), show) for key, (_, show) in lines.items()]

        def figures(side: str) -> list[str | None]:
            values = ((getattr(row, side, None), show) for row, show in rows)
            return [None if value is None else show(value) for value, show in values]

        found = [Col(months_of(block.period, short=True), figures("now"), str)]
        if block.earlier:
            found.append(Col(months_of(block.earlier, short=True), figures("before"), str))
            found.append(Col(change, [row and _change(row) for row, _ in rows], str))
        return found

    table = [Col("Measure", [label for label, _ in lines.values()]), *columns(latest.recent, "Change")]
    caption = months_of(latest.recent.period)
    if latest.year_to_date:
        table += columns(latest.year_to_date, "Change, year to date")
        caption += " and the year to date"
    note = "Medians move with the kinds of home that sold, so they are not like for like."
    if latest.recent.earlier:
        caption += ", beside a year before"
        note = f"A change marked {CLEAR} is more than chance would explain. {note}"
    return Table(caption, filled(table), note, sortable=False)


def _change(measure: Measure) -> str | None:
    if not measure.compares or measure.now is None or not measure.before:
        return None
    gap = measure.now - measure.before
    text = {
        "median_days_on_market": "+" * (gap > 0) + formats.number(gap),
        "sale_to_list": f"{formats.decimal(100 * gap, 1, signed=True)} pts",
        "months_of_supply": formats.decimal(gap, 1, signed=True),
    }.get(measure.key, formats.percent(gap / measure.before, signed=True))
    return text + CLEAR * measure.clear


def months(results: Results, voice: Voice) -> Table | None:
    rows, latest = results.description.months[::-1], results.description.latest
    lines = measures(voice, not latest or latest.counts_the_market)
    columns = [
        Col("Month", [row.month for row in rows]),
        *(Col(label, [getattr(row, key) for row in rows], show) for key, (label, show) in lines.items()),
        Col("Complete", ["yes" if row.complete else "no" for row in rows]),
    ]
    return Table("Each month, the latest first", filled(columns), most=12)


def bands(results: Results, voice: Voice) -> Table | None:
    if not (rows := results.description.bands):
        return None

    def name(band: Band) -> str:
        if band.high is None:
            return f"{voice.exact(band.low)} or more"
        high = voice.exact(band.high)
        return f"{voice.exact(band.low)} to under {high}" if band.low else f"Under {high}"

    def shares(counts: list) -> list[float | None]:
        return [count / sum(counts) if any(counts) else None for count in counts]

    now, before = [row.sales for row in rows], [row.sales_year_before for row in rows]
    columns = [
        Col("Price", list(map(name, rows))),
        Col("Sales", now, formats.count),
        Col("Share", shares(now), formats.percent),
        Col("Sales a year before", before, formats.count),
        Col("Share a year before", shares(before), formats.percent),
    ]
    return Table(f"Sales by price band{phrases.typical_period(results)}", filled(columns))


def local_indices(results: Results, voice: Voice) -> Table | None:
    """Too long to show, so it is a download."""
    if not (trend := claims.market.trend_of(results)):
        return None
    rows = []
    for each in trend.segments:
        months = each.trend.months[["value", "low", "high"]].dropna().round()
        about = phrases.segment_kind(each.by, results.sales), each.label, each.trend.window_months
        names = months.index.strftime("%Y-%m").tolist()
        rows += [(*about, name, *values) for name, values in zip(names, months.to_numpy().tolist(), strict=True)]
    headers = ("Kind", "Name", "Months in the window", "Last month", "Index", "95% low", "95% high")
    columns = [Col(header, values) for header, values in zip(headers, zip(*rows, strict=True), strict=False)]
    return Table("The index of each type and place", columns, most=12)


def yearly_columns(changes: Sequence[Change | None]) -> list[Col]:
    """For a table that is then `filled`."""
    return [
        Col("Change in a year (95% interval)", [each and each.total for each in changes], formats.change_in_a_column),
        real_column(changes),
    ]


def real_column(changes: Sequence[Change | None]) -> Col:
    texts = {each.real: formats.real_share(each) for each in changes if each and each.real}
    return Col("After inflation", [each and each.real for each in changes], texts.__getitem__)


def league(
    markets: Sequence[tuple[Link, LocalMarket]], kind: str, whole: Trend | None, period: str, voice: Voice
) -> Table:
    """For a pack of briefs, which are given in their order."""
    changes = [market.trend.over(12) if market.trend else None for _, market in markets]
    medians = [market.medians for _, market in markets]
    recent = [each if each and not each.older_sales else None for each in medians]
    ranks = [market.rank_by_change if any(changes) else market.rank_by_price for _, market in markets]
    apart = {1: "Clearly better", -1: "Clearly worse", 0: None}
    columns = [
        Col(formats.capital(kind), [link for link, _ in markets]),
        Col("Rank", [rank and rank[0] for rank in ranks], formats.count),
        *yearly_columns(changes),
        Col("Against the market", [each and apart[each.sign_against_market] for each in changes], str),
        Col("Median price", [each and each.price for each in recent], voice.exact),
        Col("Recent sales", [each and each.sales - each.older_sales for each in medians], formats.count),
    ]
    note = f"Medians and counts are for {period}. A median of under five sales is not shown."
    if not (whole and (market := whole.over(12))):
        return Table(f"Each {kind} by its median price", filled(columns), note)
    if not any(each and each.differs for each in changes):
        note = f"No {kind} clearly parted from the market, so the order may be chance. {note}"
    note = f"The whole market's change is {formats.change_with_range(market.total)}. {note}"
    return Table(
        f"Each {kind} by its like-for-like change in the year to {months_of(market.later)}", filled(columns), note
    )
