"""Tables of the monthly payment, resales and events."""

from functools import partial

from analysis.present import formats, questions
from analysis.present.formats import Voice, capital
from analysis.present.markup.table import Col, Table, filled
from analysis.results import Results

signed_percent = partial(formats.percent, signed=True)


def payment(results: Results, voice: Voice) -> Table | None:
    if not results.affordability:
        return None
    rows = results.affordability.payments[::-1]
    columns = [
        Col("Month", [formats.named_month(row.month) for row in rows]),
        Col("The same home", [row.price for row in rows], voice.money),
        Col("Mortgage rate", [row.rate / 100 for row in rows], partial(formats.percent, places=2)),
        Col("Monthly payment", [row.payment for row in rows], voice.money, is_answer=True),
        Col("Share of income", [row.share_of_income for row in rows], formats.percent),
    ]
    return Table("The payment on one and the same home, the latest month first", filled(columns), most=12)


def resales(results: Results, voice: Voice) -> Table | None:
    if not results.resales:
        return None
    years = dict(sorted(results.resales.by_year_bought.items(), reverse=True))
    rows = list(years.values())
    columns = [
        Col("Bought in", list(map(str, years))),
        Col("Resales", [row.count for row in rows], formats.count),
        Col("Median gain", [row.median_gain for row in rows], signed_percent, is_answer=True),
        Col("After inflation", [row.median_real_gain for row in rows], signed_percent),
        Col("Median years held", [row.median_years for row in rows], partial(formats.decimal, places=1)),
        Col("Sold at a loss", [row.share_at_a_loss for row in rows], formats.percent),
    ]
    note = "A recent year holds only the owners who sold again quickly, often after building work."
    return Table("Resales by the year of buying", filled(columns), note, most=12, unfolds=True)


def repeat_sales(results: Results, voice: Voice) -> Table | None:
    if not results.resales:
        return None
    rows = results.resales.index[::-1]
    ends = {"Repeat-sales index": "value", "95% low": "low", "95% high": "high"}
    columns = [Col(header, [getattr(row, name) for row in rows], voice.money) for header, name in ends.items()]
    months = Col("Month", [formats.named_month(row.month) for row in rows])
    return Table("The repeat-sales index, the latest month first", [months, *columns], most=12)


def events(results: Results, voice: Voice) -> Table:
    rows = results.events
    columns = [
        Col("Event", [row.name for row in rows]),
        Col("Date", [formats.day(row.date) for row in rows]),
        Col("Effect (95% interval)", [row.effect for row in rows], formats.change_with_range, is_answer=True),
        Col("Verdict", list(map(questions.event_verdict, rows))),
        Col(f"{capital(voice.sales)} before", [row.sales_before for row in rows], formats.count),
        Col(f"{capital(voice.sales)} after", [row.sales_after for row in rows], formats.count),
    ]
    return Table(f"Each event's effect on {voice.prices}", columns)
