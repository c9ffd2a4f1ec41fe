"""Tables of the latest month, of every month, and of price bands."""

from collections.abc import Callable
from functools import partial

from analysis.present import claims, formats, phrases
from analysis.present.formats import Voice, months_of
from analysis.present.markup.table import Col, Table, filled
from analysis.results import Results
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
    return Table(caption, filled(table), note)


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
    return Table(f"Sales by price band, {months_of(rows[0].period, short=True)}", filled(columns))


def local_indices(results: Results, voice: Voice) -> Table | None:
    """Too long to show, so it is a download."""
    if not (trend := claims.market.trend_of(results)):
        return None
    rows = [
        (phrases.segment_kind(each.by, results.sales), each.label, each.trend.window_months, f"{month:%Y-%m}", *values)
        for each in trend.segments
        for month, *values in each.trend.months[["value", "low", "high"]].dropna().round().itertuples()
    ]
    headers = ("Kind", "Name", "Months in the window", "Last month", "Index", "95% low", "95% high")
    columns = [Col(header, values) for header, values in zip(headers, zip(*rows, strict=True), strict=False)]
    return Table("The index of each type and place", columns, most=12)
