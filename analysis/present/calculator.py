"""The calculator in the page: its tables as JSON, beside the script that adds them up."""

import json
import re
from collections.abc import Iterable
from typing import Any

from markupsafe import Markup

from analysis.assets import bundled
from analysis.present import escape, formats, phrases
from analysis.present.formats import Voice, capital
from analysis.results import Results
from analysis.results.calculator import COMES_WITH, TYPICAL_PLACE, Fact, Lookup, TypeTables
from analysis.sales.table import Column, Sales

PLACES = 9  # A log price keeps this many decimals, so that the script and Python round an estimate alike.
SQUARE_METRES = {
    "sqft sf ft2 ft² squarefeet squarefoot": 0.09290304,
    "m² m2 sqm squaremetres squaremeters": 1.0,
    "acres acre ac": 4046.8564224,
    "hectares hectare ha": 10_000.0,
}
WORDS_AFTER = {
    "beds": "bed beds bedroom bedrooms br bd",
    "baths": "bath baths bathroom bathrooms ba",
    "hoa": "/mo /month amonth permonth monthly",
}


def calculator_block(results: Results) -> Markup:
    data = escape.script(json.dumps(calculator_data(results), separators=(",", ":")))
    script = (bundled() / "report" / "calculator.js").read_text(encoding="utf-8")
    html = f'<div class="calculator"><script type="application/json">{data}</script><script>{script}</script></div>'
    return Markup(f"````{{=html}}\n{html}\n````\n")


def calculator_data(results: Results) -> dict[str, Any]:
    assert results.calculator
    calculator, sales = results.calculator, results.sales
    voice, place = Voice.of(sales), sales.column(calculator.place_key or "")
    return {
        "symbol": voice.exact(0).removesuffix("0"),
        "estimate": "Estimated asking price" if voice.asking else "Estimate",
        "date": f" at {formats.month(sales.as_of)} prices" if sales.as_of and sales.has("sale_date") else "",
        "sales": voice.sales,
        "place": capital(phrases.place_kind(place.key, sales)) if place else "Place",
        "comesWith": COMES_WITH,
        "types": [_type(tables, place, sales) for tables in calculator.types],
    }


def _type(tables: TypeTables, place: Column | None, sales: Sales) -> dict[str, Any]:
    points = map(str, tables.places.points)
    names = [place.level(point) if place and point != TYPICAL_PLACE else "As the typical home" for point in points]
    return {
        "label": capital(tables.label),
        "noun": phrases.home_noun(tables.label, sales),
        "typicalPrice": tables.typical_price,
        "level": round(tables.level, PLACES),
        "places": _lookup(tables.places) | {"points": names},
        "placeLines": _rounded(tables.place_lines),
        "placeSpreads": _rounded(tables.place_spreads),
        "levelSpread": tables.level_spread and _lookup(tables.level_spread),
        "scatter": _rounded(tables.scatter),
        "facts": [_fact(fact, phrases.column_of(fact.key, sales), sales) for fact in tables.facts],
        "margins": list(map(_rounded, tables.margins)),
    }


def _fact(fact: Fact, column: Column, sales: Sales) -> dict[str, Any]:
    is_level = isinstance(fact.typical, str)
    is_money = fact.key == "hoa" or fact.unit.split(" ")[0] == (sales.units.currency or None)
    return {
        "label": fact.label,
        "unit": fact.unit,
        "hint": _hint(fact),
        "isRoom": fact.key in phrases.ROOMS,
        "isMoney": is_money,
        "units": _units_accepted(fact),
        "usual": fact.usual or (None if is_level else (fact.worth.points[0], fact.worth.points[-1])),
        "leastArea": fact.least_area or None,
        "levels": [column.level(str(point)) for point in fact.worth.points] if is_level else None,
        "typical": fact.worth.points.index(fact.typical) if is_level else fact.typical,
        "worth": _lookup(fact.worth),
        "inAll": _lookup(fact.in_all),
        "spread": fact.spread and _lookup(fact.spread),
        "ifBlank": _lookup(fact.if_blank),
    }


def _hint(fact: Fact) -> str:
    if fact.scale == (0, 1):
        return "1 for yes, 0 for no"
    return " to ".join(map(formats.number, fact.scale)) if fact.scale else fact.unit


def _units_accepted(fact: Fact) -> dict[str, float]:
    """What a reader may type after the number, in lower case with no spaces or stops, and what it multiplies by."""
    own = re.sub(r"[\s.]", "", fact.unit.lower())
    spellings = dict.fromkeys(("", own, own.removesuffix("s"), *WORDS_AFTER.get(fact.key, "").split()), 1.0)
    size = next((size for names, size in SQUARE_METRES.items() if own in names.split()), None)
    areas = {name: other / size for names, other in SQUARE_METRES.items() for name in names.split()} if size else {}
    return areas | spellings


def _lookup(table: Lookup) -> dict[str, Any]:
    return {"points": table.points if table.is_curve else None, "values": _rounded(table.values)}


def _rounded(values: Iterable[float]) -> list[float]:
    return [round(float(value), PLACES) for value in values]
