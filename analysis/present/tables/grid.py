"""A home's grid, as on a lender's form: from each comparable's price, rate by rate, to the value that they give."""

from collections.abc import Callable, Sequence

import pandas as pd

from analysis.present import formats, phrases
from analysis.present.formats import Voice, capital
from analysis.present.markup.table import Col, Link, Table
from analysis.results import Results
from analysis.results.homes import LOCATION, MARKET, Adjustment, Comparable, Home
from analysis.roles import role_named
from analysis.sales.columns.predictors import STREET
from analysis.sales.segments import names_a_site

CONCESSIONS, VALUE = "Concessions (not adjusted for)", "The comparables' value"
NOT_GIVEN = "not given"
UNSHOWN, UNSHOWN_NOTE = "Unpublished feature", " A private valuation names the unpublished features, with their facts."
UNITS = phrases.ROOMS | {"year_built": "year"}
Row = tuple[str, str | Link | None, list]  # A row has its name, the home's cell, and the comparables' cells.


def grid(results: Results, voice: Voice, home: Home | None = None, private: bool = False) -> Table | None:
    """Only a `private` one names the columns that a report does not show."""
    if home is None or not home.comparables:
        return None
    found, sales = home.comparables, results.sales

    def each(show: Callable[[Comparable], object]) -> list:
        return list(map(show, found))

    def fact(key: str) -> Row:
        own, *theirs = facts_of(home, key, results)
        return (
            phrases.column_of(key, sales).label,
            own or NOT_GIVEN,
            [each or NOT_GIVEN for each in theirs if any(theirs)],
        )

    def adjustment(line: str, name: str) -> list[Row]:
        return [_adjustment(home, line, name, results, voice)] if line in found[0].adjustments else []

    has_addresses = results.settings.show_addresses and sales.has("address")
    names = each(lambda sale: phrases.linked_name(sale.sale, results))
    when = formats.short_month(home.valued_at) if home.valued_at else None
    rows: list[Row] = [
        ("Address" if has_addresses else "In the data", phrases.linked_name(home.facts, results), names),
        (capital(voice.price), "", each(lambda sale: voice.exact(sale.sale["price"]))),
        (CONCESSIONS, "", each(lambda sale: voice.exact(sale.concessions) if sale.concessions else None)),
        ("Date", when, each(lambda sale: _date(sale, results))),
        *adjustment(MARKET, "– market change"),
        ("Distance", "", each(lambda sale: distance(sale, voice))),
        *(fact(key) for key in sites_of(home, results, private)),
        *adjustment(LOCATION, "– location"),
    ]
    used, hidden = [column.key for column in (results.homes.columns if results.homes else ())], 0
    lines = {keys[0]: line for line, keys in home.line_keys.items()}
    for key in dict.fromkeys([*(key for key in phrases.MAIN_FACTS if key in used), *lines]):
        line = lines.get(key, "")
        keys = home.line_keys.get(line, (key,))
        if private or all(phrases.column_of(each, sales).shown for each in keys):
            name = f"– whole {formats.in_sentence(line)}" if keys[1:] else "– adjustment"
            rows += [*map(fact, keys), *adjustment(line, name)]
        else:
            hidden += 1
            amounts = [voice.exact(sale.lines[line], signed=True) for sale in found]
            rows.append((f"{UNSHOWN} {hidden}", "", amounts))
    named = {MARKET, LOCATION, *home.line_keys}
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
        note=phrases.how_to_read_a_grid(voice) + UNSHOWN_NOTE * bool(hidden),
        sortable=False,
        downloadable=False,
        bold_rows=(1, adjusted_row, len(rows) - 1),
    )


def facts_of(home: Home, key: str, results: Results) -> list[str | None]:
    """The home's and then each comparable's, as they were compared."""
    if home.grid_facts is not None and key in home.grid_facts:
        return [_fact({key: value}, key, results) for value in home.grid_facts[key].tolist()]
    return [_fact(row, key, results) for row in (home.facts, *(each.sale for each in home.comparables))]


def sites_of(home: Home, results: Results, private: bool) -> list[str]:
    """What stands above the line for location: each building and subdivision, and any larger place that differs."""
    sites = [each for each in results.sales.predictors if names_a_site(each) and (private or each.shown)]
    keys = [each.key for each in sites if each.key != STREET and each.kind == "category"]
    keys.sort(key=lambda key: role_named(key).place)
    return [key for key in keys if key == keys[0] or key == "neighborhood" or len({*facts_of(home, key, results)}) > 1]


def _adjustment(home: Home, line: str, name: str, results: Results, voice: Voice) -> Row:
    """A rate for a unit is in the line's name, and a share of the price is beside its amount."""
    entries = [sale.adjustments[line] for sale in home.comparables]

    def cell(entry: Adjustment) -> str:
        amount = voice.exact(entry.amount, signed=True)
        if entry.difference is not None or entry.rate is None or not (entry.amount or line == MARKET):
            return amount
        return f"{amount} ({_plain(100 * entry.rate, signed=True, least=1)}%)"

    if (rate := common_rate(entries)) is not None and (entries[0].is_preparers or any(each.amount for each in entries)):
        whose = "the preparer's " * entries[0].is_preparers
        name = f"– at {whose}{_money(rate, voice)} per {_unit(home.line_keys[line][0], results)}"
    return name, "", list(map(cell, entries))


def is_per_unit(line: Sequence[Adjustment]) -> bool:
    """Otherwise its rate is a share of the price."""
    return any(each.difference is not None for each in line)


def common_rate(line: Sequence[Adjustment]) -> float | None:
    """The amount for one unit, which is the same for every comparable."""
    return line[0].rate if is_per_unit(line) else None


def rate_basis(line: Sequence[Adjustment], keys: Sequence[str], results: Results) -> str:
    if is_per_unit(line):
        return "the preparer's " * line[0].is_preparers + f"rate per {_unit(keys[0], results)}"
    return f"share of the {Voice.of(results.sales).price}"


def _unit(key: str, results: Results) -> str:
    unit = phrases.column_of(key, results.sales).unit
    if key in UNITS or not unit:
        return UNITS.get(key) or ("year" if 1700 <= results.sales.frame[key].max() <= 2100 else "unit")
    return unit.removesuffix("s") if unit[0].isalpha() else formats.quantity(1, unit)


def _plain(value: float, signed: bool = False, least: int = 0) -> str:
    """With every decimal that it has, so that a reader's own sum comes out the same."""
    places = next((places for places in range(least, 4) if round(value, places) == round(value, 4)), 4)
    return formats.decimal(value, places, signed)


def _money(rate: float, voice: Voice) -> str:
    places = len(_plain(rate).partition(".")[2])
    return voice.exact(rate, places=2 if places == 1 else places)


def _fact(row: pd.Series | dict, key: str, results: Results) -> str | None:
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
