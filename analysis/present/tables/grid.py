"""A home's grid, as on a lender's form: from each comparable's price, rate by rate, to the value that they give."""

from collections.abc import Callable, Sequence

import pandas as pd

from analysis.present import formats, phrases
from analysis.present.formats import Voice, capital
from analysis.present.markup.table import Col, Link, Table
from analysis.results import Results
from analysis.results.homes import LOCATION, MARKET, SURROUNDINGS, Adjustment, Comparable, Home

CONCESSIONS, VALUE = "Concessions (not adjusted for)", "The comparables' value"
UNITS = phrases.ROOMS | {"year_built": "year"}
Row = tuple[str, str | Link | None, list]  # A row has its name, the home's cell, and the comparables' cells.


def grid(results: Results, voice: Voice, home: Home | None = None) -> Table | None:
    if home is None or not home.comparables:
        return None
    found, sales = home.comparables, results.sales

    def each(show: Callable[[Comparable], object]) -> list:
        return list(map(show, found))

    def fact(key: str) -> Row:
        own = _fact(home.facts, key, results) or "not given"
        return phrases.column_of(key, sales).label, own, each(lambda sale: _fact(sale.sale, key, results))

    def adjustment(line: str, name: str) -> list[Row]:
        return [_adjustment(home, line, name, results, voice)] if line in found[0].adjustments else []

    is_private = results.settings.show_addresses and sales.has("address")
    names = each(lambda sale: phrases.linked_name(sale.sale, results))
    when = formats.short_month(home.valued_at) if home.valued_at else None
    rows: list[Row] = [
        ("Address" if is_private else "In the data", phrases.linked_name(home.facts, results), names),
        (capital(voice.price), "", each(lambda sale: voice.exact(sale.sale["price"]))),
        (CONCESSIONS, "", each(lambda sale: voice.exact(sale.concessions) if sale.concessions else None)),
        ("Date", when, each(lambda sale: _date(sale, results))),
        *adjustment(MARKET, "– market change"),
        ("Distance", "", each(lambda sale: distance(sale, voice))),
        *adjustment(LOCATION, "– location"),
        *adjustment(SURROUNDINGS, "– surroundings"),
    ]
    lines = {key: line for line, key in home.line_keys.items()}
    used = [column.key for column in (results.homes.columns if results.homes else ())]
    for key in dict.fromkeys([*(key for key in phrases.MAIN_FACTS if key in used), *lines]):
        is_whole = key in lines and lines[key] != phrases.column_of(key, sales).label
        name = f"– whole {formats.in_sentence(lines[key])}" if is_whole else "– adjustment"
        rows += [fact(key), *adjustment(lines.get(key, ""), name)]
    named = {MARKET, LOCATION, SURROUNDINGS, *home.line_keys}
    rows += [row for line in found[0].adjustments if line not in named for row in adjustment(line, line)]
    rows = [row for row in rows if any(row[2])]
    adjusted_row = len(rows)
    rows += [
        (f"Adjusted {voice.price}", "", each(lambda sale: voice.exact(sale.adjusted_price))),
        ("Net adjustment", "", each(lambda sale: formats.percent(sale.net, 1, signed=True))),
        ("Gross adjustment", "", each(lambda sale: formats.percent(sale.gross, 1))),
        ("Match", "", each(match)),
        ("Weight", "100%", each(lambda sale: formats.percent(sale.weight))),
        (VALUE, voice.exact(home.comparables_value or 0), each(lambda sale: voice.exact(sale.weighted_price))),
    ]
    names, own, theirs = map(list, zip(*rows, strict=True))
    columns = [Col("Line", names), Col("The home", own, str)]
    for number, cells in enumerate(zip(*theirs, strict=True), 1):
        columns.append(Col(f"{capital(voice.sale)} {number}", cells, str))
    return Table(
        f"From each comparable's {voice.price} to the value that they give",
        columns,
        note=phrases.how_to_read_a_grid(voice),
        sortable=False,
        downloadable=False,
        bold_rows=(1, adjusted_row, len(rows) - 1),
    )


def _adjustment(home: Home, line: str, name: str, results: Results, voice: Voice) -> Row:
    """A rate that all the comparables share is in the line's name, and any other is beside its amount."""
    entries, key = [sale.adjustments[line] for sale in home.comparables], home.line_keys.get(line)
    common, unit = common_rate(entries), _unit(key, results)

    def cell(entry: Adjustment) -> str:
        amount = voice.exact(entry.amount, signed=True)
        if common is not None or entry.rate is None or not (entry.amount or line == MARKET):
            return amount
        if entry.difference is None:
            return f"{amount} ({_plain(100 * entry.rate, signed=True, least=1)}%)"
        return f"{amount} at {_money(entry.rate, voice)}"

    if is_per_unit(entries):
        whose = "the preparer's " * entries[0].is_preparers
        name = f"– at {whose}{'a rate' if common is None else _money(common, voice)} per {unit}"
    return name, "", list(map(cell, entries))


def is_per_unit(line: Sequence[Adjustment]) -> bool:
    """Otherwise its rate is a share of the price."""
    return any(each.difference is not None for each in line)


def common_rate(line: Sequence[Adjustment]) -> float | None:
    """The amount for one unit, if it is the same for every comparable."""
    rates = {each.rate if each.difference is not None else None for each in line}
    return rates.pop() if len(rates) == 1 else None


def rate_basis(line: Sequence[Adjustment], key: str | None, results: Results) -> str:
    if is_per_unit(line):
        return "the preparer's " * line[0].is_preparers + f"rate per {_unit(key, results)}"
    return f"share of the {Voice.of(results.sales).price}"


def _unit(key: str | None, results: Results) -> str:
    unit = phrases.column_of(key or "", results.sales).unit
    if key in UNITS or not unit:
        return UNITS.get(key or "", "unit")
    return unit.removesuffix("s") if unit[0].isalpha() else formats.quantity(1, unit)


def _plain(value: float, signed: bool = False, least: int = 0) -> str:
    """With every decimal that it has, so that a reader's own sum comes out the same."""
    places = next((places for places in range(least, 4) if round(value, places) == round(value, 4)), 4)
    return formats.decimal(value, places, signed)


def _money(rate: float, voice: Voice) -> str:
    places = len(_plain(rate).partition(".")[2])
    return voice.exact(rate, places=2 if places == 1 else places)


def _fact(row: pd.Series, key: str, results: Results) -> str | None:
    """A number keeps the decimals that its adjustment was worked from."""
    text, value = phrases.fact(row, key, results.sales), row.get(key)
    return text.replace(formats.number(value), _plain(value), 1) if text and isinstance(value, float) else text


def match(sale: Comparable) -> str:
    verdict = f"weak: {formats.listed(sale.weaknesses)}" if sale.weak else "close"
    return f"chosen for this home; {verdict}" if sale.named else verdict


def distance(sale: Comparable, voice: Voice) -> str | None:
    if sale.distance is None:
        return None
    return f"{formats.decimal(sale.distance, 2 if sale.distance < 10 else 0)} {voice.units.distances}"


def _date(sale: Comparable, results: Results) -> str | None:
    if pd.isna(when := sale.sale.get("sale_date")):
        return None
    if results.description.dates_are_years:
        return str(when.year)
    has_day = results.settings.show_addresses and not results.description.dates_are_months
    return f"{when.day} {formats.short_month(when)}" if has_day else formats.short_month(when)
