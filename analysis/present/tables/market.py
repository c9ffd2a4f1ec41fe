"""Tables of prices, over time, by type and by place."""

from collections.abc import Iterable, Sequence

import pandas as pd

from analysis.present import claims, formats, phrases
from analysis.present.addresses import page_of
from analysis.present.formats import Voice, capital
from analysis.present.markup.table import Col, Link, Table, filled
from analysis.present.tables.monthly import measures, real_column, yearly_columns
from analysis.results import Results
from analysis.results.description import Quarter
from analysis.results.market import Area, Change
from analysis.sales.table import MIN_SALES_FOR_MEDIAN

MONEY_KEYS = ("price", "price_per_area", "hoa")
PLACES_PRINTED, PRINTED_OF_OTHER_KINDS = 30, 8
LONGER_PERIOD = (
    "A place with few recent {sales} is counted since an earlier date, so its medians are not at the latest {prices}."
)


def tendencies(results: Results, voice: Voice) -> Table:
    rows = results.description.tendencies
    shows = [voice.exact if row.key in MONEY_KEYS else formats.number for row in rows]
    names = [
        Col("Measure", [phrases.tendency_label(row.key, voice) for row in rows]),
        Col("Homes", [row.count for row in rows], formats.count),
    ]
    shown, downloaded = list(names), list(names)
    for header, name in (("Mean", "mean"), ("Median", "median"), ("Standard deviation", "sd")):
        values = [getattr(row, name) if row.count >= MIN_SALES_FOR_MEDIAN else None for row in rows]
        texts = [None if value is None else show(value) for value, show in zip(values, shows, strict=True)]
        shown.append(Col(header, texts, str, is_answer=name == "median"))
        downloaded.append(Col(header, values))
    return Table(f"Central tendencies{phrases.typical_period(results)}", shown, csv_columns=downloaded)


def types(results: Results, voice: Voice) -> Table:
    rows, trend = results.description.by_type, claims.market.trend_of(results)
    yearly = {kind.label: kind.yearly for kind in trend.by_type} if trend else {}
    changes = [yearly.get(row.label) for row in rows]
    area = voice.units.area
    columns = [
        Col("Type", [capital(row.label) for row in rows]),
        Col(capital(voice.sales), [row.count for row in rows], formats.count),
        Col(f"Median {voice.price}", [row.price for row in rows], voice.exact, is_answer=True),
        Col(f"Median {area}", [row.living_area for row in rows], formats.count),
        Col(f"Per {area}", [row.price_per_area if row.living_area else None for row in rows], voice.exact),
        *yearly_columns(changes),
    ]
    note = _change_note(changes, voice)
    return Table(f"The commonest property types{phrases.typical_period(results)}", filled(columns), note)


def _change_note(changes: list[Change | None], voice: Voice) -> str:
    """The rows of one table share their windows."""
    if not (change := next(filter(None, changes), None)):
        return ""
    later, earlier = (formats.months_of(window) for window in (change.later, change.earlier))
    return (
        f"Changes are like for like, and set {later} against {earlier}. Each is the market's change plus the row's own "
        f"drift from it, so one with few {voice.sales} stays near the market."
    )


def trend(results: Results, voice: Voice) -> Table | None:
    if not (found := claims.market.trend_of(results)):
        return None
    by_length = {change.months: change for change in (*found.changes, *([found.peak.since] if found.peak else []))}
    single = {
        change.months: change for change in (found.latest_month, found.turn) if change and found.window_months > 1
    }
    changes = [each[months] for each in (single, by_length) for months in sorted(each)]

    def against(change: Change) -> str:
        is_peak = found.peak and change.earlier == found.peak.window
        alone = f", for {formats.months_of(change.later)} alone" if change.window_months < found.window_months else ""
        return formats.months_of(change.earlier) + (", the peak" if is_peak else alone)

    columns = [
        Col("Against", list(map(against, changes))),
        Col("Change (95% interval)", [change.total for change in changes], formats.change_with_range),
        Col("Verdict", list(map(claims.market.verdict, changes))),
        *filled([real_column(changes)]),
        Col(f"{capital(voice.sales)} then", [change.earlier_sales for change in changes], formats.count),
        Col(f"{capital(voice.sales)} now", [change.later_sales for change in changes], formats.count),
    ]
    caption = f"Like-for-like {voice.prices} in {formats.months_of(changes[-1].later)}, against earlier months"
    flat = f"“Flat” rules out a move of over {formats.percent(claims.market.FLAT_WITHIN)}."
    return Table(caption, columns, f"A change over less than a year includes the season. {flat}{_nominal(changes)}")


def _nominal(changes: Iterable[Change]) -> str:
    is_needed = any(change.months > claims.market.YEAR and not change.real for change in changes)
    return " The change is before inflation." * is_needed


def index(results: Results, voice: Voice) -> Table | None:
    if not (found := claims.market.trend_of(results)):
        return None
    months = found.months[::-1]

    def known(name: str) -> list[float | None]:
        return [None if pd.isna(value) else value for value in months[name]]

    columns = [
        Col("Month", list(map(formats.short_month, months.index))),
        Col("Index", known("value"), voice.money),
        Col("95% low", known("low"), voice.money),
        Col("95% high", known("high"), voice.money),
        *([Col("After inflation", known("real"), voice.money)] if "real" in months else []),
        Col("Median", known("median"), voice.exact),
        Col(capital(voice.sales), list(months["count"]), formats.count),
    ]
    return Table("The index by month, the latest first", columns, most=12)


def quarters(results: Results, voice: Voice) -> Table | None:
    """The latest complete quarter against two others. An incomplete one is shown, and set against nothing."""
    if not (found := claims.market.quarters(results.description)):
        return None
    latest, is_counted = found.latest, claims.market.counts_the_market(results)
    every = measures(voice, is_counted)
    lines = {name: every[name] for name in ("median_price", "median_per_area", "sales")}

    def figures(quarter: Quarter) -> Col:
        header = formats.quarter(quarter.quarter) + ("" if quarter.complete else " (incomplete)")
        cells = ((getattr(quarter, name), show) for name, (_, show) in lines.items())
        return Col(header, [None if value is None else show(value) for value, show in cells], str)

    def change(earlier: Quarter, name: str) -> str | None:
        compares = is_counted if name == "sales" else claims.market.medians_compare(latest, earlier)
        return formats.percent(getattr(latest, name) / getattr(earlier, name) - 1, signed=True) if compares else None

    columns = [
        Col("Measure", [label for label, _ in lines.values()]),
        *map(figures, filter(None, (found.unfinished, latest))),
    ]
    for header, earlier in (("Change on the quarter", found.previous), ("Change on the year", found.year_ago)):
        if earlier:
            columns += [figures(earlier), Col(header, [change(earlier, name) for name in lines], str)]
    others = list(filter(None, (found.previous, found.year_ago)))
    note = "Medians move with the kinds of home that sold, so these changes are not like for like." if others else ""
    if found.previous:
        note += " A change on the quarter includes the season."
    if not all(claims.market.medians_compare(latest, other) for other in others):
        note += f" Medians of fewer than {claims.market.MIN_SALES_TO_COMPARE} sales are not compared."
    caption = f"{formats.quarter(latest.quarter)}, the latest complete quarter"
    return Table(caption, filled(columns), note, csv_columns=_every_quarter(results, voice))


def _every_quarter(results: Results, voice: Voice) -> list[Col]:
    rows = results.description.quarters
    return [
        Col("Quarter", [row.quarter for row in rows]),
        Col("Sales", [row.sales for row in rows]),
        Col("Median price", [row.median_price for row in rows]),
        Col(f"Median per {voice.units.area}", [row.median_per_area for row in rows]),
        Col("Complete", ["yes" if row.complete else "no" for row in rows]),
    ]


def areas(results: Results, voice: Voice, by: str | None = None) -> Table | None:
    """The places of one kind, which by default is the kind that best divides the study."""
    if not (contrast := claims.places.contrast(results)):
        return None
    by = by or contrast.kind
    rows, kind = claims.places.of_kind(results, by), phrases.place_kind(by, results.sales)
    most = PLACES_PRINTED if by == contrast.kind else PRINTED_OF_OTHER_KINDS
    movers = claims.places.movers(results)
    named_further_down = [row for row in rows[most:] if row in (*contrast.named, *(movers.named if movers else ()))]
    rows = list(dict.fromkeys([*rows[:most], *named_further_down, *rows[most:]]))
    changes = [row.change for row in rows]
    columns = [
        Col(capital(kind), _linked(rows, results)),
        Col(capital(voice.sales), [row.sales for row in rows], formats.count),
        Col(f"Median {voice.price}", [row.median_price for row in rows], voice.exact, is_answer=True),
        Col(f"Per {voice.units.area}", [row.median_per_area for row in rows], voice.exact),
        Col("Premium (95% interval)", [row.premium for row in rows], formats.change_in_a_column),
        *yearly_columns(changes),
    ]
    notes = [_change_note(changes, voice), _unlisted_note(results, by, voice)]
    if any(row.period for row in rows):
        show = (lambda day: str(day.year)) if results.description.dates_are_years else formats.short_month
        columns.insert(2, Col("Since", [row.period and row.period.first for row in rows], show))
        notes.insert(0, LONGER_PERIOD.format(sales=voice.sales, prices=voice.prices))
    caption = f"{capital(voice.prices)} by {kind}{phrases.typical_period(results)}"
    note = " ".join(filter(None, notes))
    return Table(caption, filled(columns), note, most=most + len(named_further_down), unfolds=True)


def area_trends(results: Results, voice: Voice, by: str | None = None, real: bool = False) -> Table | None:
    """Each place's change over one, three and five years and the whole period, under the market's."""
    trend, kinds = claims.market.trend_of(results), claims.places.kinds(results)
    if not (trend and kinds):
        return None
    by = by or kinds[0]
    rows, kind = (
        [row for row in claims.places.of_kind(results, by) if row.changes],
        phrases.place_kind(by, results.sales),
    )
    spans = {change.months: change for change in trend.changes if change.months >= claims.market.YEAR}
    spans = {months: change for months, change in spans.items() if change.real or not real}
    if len(spans) < 2 or not rows:
        return None
    own = [{change.months: change for change in row.changes} for row in rows]
    columns = [Col(capital(kind), ["The whole market", *_linked(rows, results)])]
    for months, change in sorted(spans.items()):
        totals = [each.real if real else each.total for each in (change, *(changes[months] for changes in own))]
        columns.append(Col(f"Over {formats.duration(months)}", totals, formats.change_with_range))
    when = f"to {formats.months_of(trend.changes[0].later)}, {'after' if real else 'before'} inflation"
    caption = f"Like-for-like change by {kind}, {when}, with 95% intervals"
    return Table(caption, columns, most=PRINTED_OF_OTHER_KINDS + 1, unfolds=True)


def _linked(areas: Sequence[Area], results: Results) -> list[Link]:
    return [
        Link(area.name, page_of(area.by, area.value, results.sales) if results.local_markets else None)
        for area in areas
    ]


def _unlisted_note(results: Results, by: str, voice: Voice) -> str:
    if not (unlisted := claims.places.unlisted(results, by)):
        return ""
    total, kind = results.description.typical.count, phrases.place_kind(by, results.sales)
    belong = "belongs" if unlisted == 1 else "belong"
    return f"Of the period's {formats.counted(total, voice.sale)}, {unlisted:,} {belong} to no listed {kind}."
