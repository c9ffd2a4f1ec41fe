"""Short phrases that the prose, the tables and the figures must word alike."""

import re
from collections.abc import Sequence
from datetime import date

import pandas as pd

from analysis.present import formats
from analysis.present.formats import Voice, quantity
from analysis.present.markup.table import Link
from analysis.results import Results
from analysis.results.effects import Effects, LevelEffect, NumberEffect
from analysis.results.homes import HALF_WEIGHT_GROSS, Home
from analysis.results.market import Worth
from analysis.roles import PLACE_ROLES, ROLES, is_place, role_named, zip_first
from analysis.sales.columns.predictors import STREET
from analysis.sales.scope import restrictions
from analysis.sales.segments import Selection
from analysis.sales.table import MIN_LEVEL_SALES, Column, Sales
from analysis.settings import Settings

COMPASS = {"latitude": "north", "longitude": "east"}
# What buyers pay for and tables seldom hold, with a pattern for the header of a column that would.
UNSEEN = {
    "condition": "cond(?!o)|remod|renov",
    "quality of finish": "qual|grade",
    "view": "view|waterfront",
    "noise": "noise|traffic",
}
SECTIONS_NEEDING = {
    "latitude": "coordinates would add maps",
    "sale_date": "dates of sale would show the market's direction",
    "assessed_value": "assessed values would add a test of the assessor",
}
PLACE_KINDS = {"city": "town", "zip": "ZIP code", "neighborhood": "neighbourhood"}
# Portals' names for kinds of home, as a person would say them.
HOME_NOUNS = {
    "all homes": "home", "single family residential": "house", "single family": "house",
    "condo/co-op": "condo or co-op", "mobile/manufactured home": "mobile home",
    "multi-family (2-4 unit)": "multi-family home",
}  # fmt: skip
IS_A_HOME = re.compile(r"(?:\d+ )?([a-z -]*(?:house|home|condo|flat|apartment|duplex|dwelling|bungalow|conversion))s?")
SPLIT_FUNCTIONS = {"sqrt": "square root", "log2": "base-2 logarithm"}
MAIN_FACTS = ("living_area", "beds", "baths", "lot_area", "year_built")
ROOMS = {"beds": "bedroom", "baths": "bathroom"}


def subject(effect: NumberEffect | LevelEffect) -> str:
    homes = effect.homes if isinstance(effect, NumberEffect) else None
    return f"{effect.label}, {homes} homes" if homes else effect.label


def step(effect: NumberEffect) -> str:
    """What `effect.dollars` pays for."""
    if effect.is_jump:
        return "with, against without"
    if effect.key in COMPASS:
        return f"{quantity(effect.step, effect.unit)} further {COMPASS[effect.key]}"
    at = f", at {quantity(effect.at, effect.unit)}" if effect.curved else ""
    if is_year(effect):
        return f"one year later{at}"
    return f"{quantity(effect.step, effect.unit) if effect.unit or effect.step != 1 else 'one'} more{at}"


def step_in_prose(effect: NumberEffect) -> str:
    """`step` as the subject of a sentence."""
    if effect.is_jump:
        return "having it, against a value of 0,"
    if effect.key in COMPASS:
        return f"being {step(effect)}"
    if is_year(effect):
        return "each later year"
    if effect.step != 1 or (effect.unit and not effect.unit[0].isalpha()):
        return f"each further {quantity(effect.step, effect.unit)}"
    is_a_count = effect.key == "baths" or (effect.at % 1 == 0 and effect.span_to < 10)
    return f"each extra {effect.unit.removesuffix('s') or ('one' if is_a_count else 'unit')}"


def level_homes(effect: LevelEffect) -> tuple[str, str]:
    """The two groups that a level's effect compares, as a sentence names them."""
    if is_place(effect.key):
        return f"homes in {effect.level}", f"similar ones in {effect.reference}"
    if not effect.is_number:
        return f"“{effect.level}” homes", f"similar “{effect.reference}” ones"
    level = effect.level
    if level[-1].isdigit():  # It has no unit of its own.
        level = f"{level} {ROOMS[effect.key]}{'s' * (level != '1')}" if effect.key in ROOMS else f"a value of {level}"
    return f"homes with {level}", f"similar ones with {effect.reference}"


def has_place_effects(effects: Effects) -> bool:
    return any(is_place(feature.key) for feature in effects.features)


def is_year(effect: NumberEffect) -> bool:
    return not effect.unit and 1700 <= effect.span_from <= effect.span_to <= 2100


def change(effect: NumberEffect | LevelEffect) -> str:
    return step(effect) if isinstance(effect, NumberEffect) else f"{effect.level}, against {effect.reference}"


def unseen_features(sales: Sales) -> list[str]:
    keys = " ".join(column.key for column in sales.predictors)
    return [name for name, pattern in UNSEEN.items() if not re.search(pattern, keys)]


def sections_off(sales: Sales) -> list[str]:
    """What more columns would add."""
    wanted = SECTIONS_NEEDING if sales.price_kind == "sold" else ["latitude"]
    off = [SECTIONS_NEEDING[key] for key in wanted if not sales.has(key)]
    if not (sales.boundaries or any(map(sales.has, PLACE_ROLES))):
        off.append("towns or neighbourhoods would add a comparison of places")
    return off


def place_kind(kind: str, sales: Sales) -> str:
    if kind == "zip" and sales.units.metric:
        return "postcode"
    return PLACE_KINDS.get(kind) or formats.in_sentence(sales.headers[kind][0])


def place(name: str, kind: str, sales: Sales) -> str:
    """A bare code would read as a number in a sentence, and a bare name could be taken for a town's."""
    if kind == "zip" or (kind not in PLACE_KINDS and not any(map(str.isalpha, name))):
        return f"{place_kind(kind, sales)} {name}"
    return f"the {name} {place_kind(kind, sales)}" if _is_a_towns_name(name, kind, sales) else name


def _is_a_towns_name(name: str, kind: str, sales: Sales) -> bool:
    return is_place(kind) and kind != "city" and name.casefold() in sales.towns


def enough_recent(voice: Voice) -> str:
    """What a place needs before a sentence singles it out."""
    return f"{formats.spelled(MIN_LEVEL_SALES)} or more recent {voice.sales}"


def column_of(key: str, sales: Sales) -> Column:
    """A column that is no predictor has no label or unit, but can still name its levels."""
    return sales.column(key) or Column(key)


def segment_kind(key: str, sales: Sales) -> str:
    if is_place(key):
        return place_kind(key, sales)
    return "type" if key == "property_type" else column_of(key, sales).label


def level_name(key: str, value: str, sales: Sales) -> str:
    return column_of(key, sales).level(value)


def selection_name(selection: Selection, sales: Sales) -> str:
    """A local market's name, such as "Townhouse, ZIP code 98012"."""
    names = []
    for key, values in selection.items():
        levels = formats.listed((level_name(key, value, sales) for value in values), "or")
        if _is_a_towns_name(levels, key, sales):
            levels += f" ({place_kind(key, sales)})"
        is_a_name = role_named(key).kind == "name" and any(map(str.isalpha, levels))
        names.append(levels if is_a_name else f"{segment_kind(key, sales)} {levels}")
    return formats.capital(", ".join(names))


def filter_sentence(settings: Settings, sales: Sales) -> str:
    """Empty where no filter left anything out."""
    if not (found := restrictions(settings, sales)):
        return ""
    # Filters that share a reason share its count.
    words = "; ".join(dict.fromkeys(each.words for each in found))
    left_out = formats.counted(sum({each.reason: each.left_out for each in found}.values()), "row")
    return f"This study is filtered ({words}), which leaves out {left_out}."


def last_day(when: date, sales: Sales) -> str:
    """As exactly as the sales are dated."""
    return formats.day(when, months_only=sales.frame["sale_date"].dt.day.nunique() == 1)


def home_noun(label: str, sales: Sales) -> str:
    """A property type as a noun: "house", or “T” home where the label is none."""
    if plain := HOME_NOUNS.get(label.lower()):
        return plain
    match = IS_A_HOME.fullmatch(label.lower())
    return match[1] if match else f"“{label}” home" if sales.column("property_type") else "home"


def _is_a_year(step: Worth) -> bool:
    return not step.unit and all(not isinstance(end, str) and 1700 <= end <= 2100 for end in (step.start, step.end))


def worth_step(step: Worth, sales: Sales) -> str:
    """Both ends of a step, as a table gives them."""
    if isinstance(step.start, str) or isinstance(step.end, str):
        column = column_of(step.key, sales)
        return f"{column.level(str(step.end))}, against {column.level(str(step.start))}"
    if _is_yes_or_no(step, sales):
        return "with, against without"
    is_a_suffix = step.unit[:1].isalpha()
    start = formats.number(step.start) if is_a_suffix else quantity(step.start, step.unit.partition(" ")[0])
    if step.family:
        return f"{start if step.start else 'none'} to {_amount(step, step.end, sales)}"
    return f"{start} to {quantity(step.end, step.unit)}"


def _amount(step: Worth, amount: float, sales: Sales) -> str:
    """How much of a family's thing. A count takes its noun from its label, so "Garage spaces" gives "2 spaces"."""
    label, name = column_of(step.key, sales).label.lower(), step.label.lower()
    noun = label.removeprefix(f"{name} ") if label.startswith(name) and label.endswith("s") else ""
    return quantity(amount, step.unit or (noun.removesuffix("s") if amount == 1 else noun))


def _is_yes_or_no(step: Worth, sales: Sales) -> bool:
    return (step.start, step.end) == (0, 1) and bool(sales.frame[step.key].dropna().isin([0, 1]).all())


def worth_in_prose(step: Worth, sales: Sales) -> str:
    """What follows "a house": "with 100 sq ft more"."""
    label = formats.in_sentence(step.label)
    if isinstance(step.start, str) or isinstance(step.end, str):
        column = column_of(step.key, sales)
        return f"whose {label} is “{column.level(str(step.end))}” rather than “{column.level(str(step.start))}”"
    size = step.end - step.start
    if _is_yes_or_no(step, sales):
        return f"with “{step.label}”"
    if step.family and step.start == 0:
        amount = _amount(step, step.end, sales)
        thing = amount if label in amount else f"{formats.with_article(label)} ({amount})"
        return f"with {thing}, rather than none,"
    if step.family:
        return f"whose {label} grows from {worth_step(step, sales)}"
    if step.key == "year_built" and _is_a_year(step) and size > 0:
        return f"built {formats.duration(12 * round(size))} later"
    if step.key in ROOMS and size == 1:
        return f"with an extra {ROOMS[step.key]}"
    if step.key == "living_area":
        return f"with {quantity(size, step.unit)} more floor space"
    if step.key == "lot_area":
        return f"with {quantity(size, step.unit)} more land"
    return f"whose {label} is {quantity(step.end, step.unit)} rather than {quantity(step.start, step.unit)}"


def rooms_lacking(sales: Sales) -> list[str]:
    return [f"{room}s" for role, room in ROOMS.items() if not sales.has(role)]


def split_features(share: str) -> str:
    if share in SPLIT_FUNCTIONS:
        return f"the {SPLIT_FUNCTIONS[share]} of the number of features"
    return "all the features" if share == "all" else f"{share} of the features"


def exclusions(sales: Sales) -> dict[str, list[str]]:
    """Reason to headers. A header is cut short of any link in it."""
    by_reason: dict[str, list[str]] = {}
    for header, reason in sorted(sales.excluded.items()):
        by_reason.setdefault(reason, []).append(re.sub(r"(?i)^(url)\W+see\b.*", r"\1", header))
    for scope, reason in (
        ("flexible", "mostly blank (left out of the linear models only)"),
        ("valuation", "too few rows in most of its levels (only the valuation uses it, cautiously)"),
    ):
        if columns := sales.columns(scope):
            by_reason[reason] = [column.headers[0] for column in columns]
    return by_reason


def home_name(row: pd.Series, results: Results, on_row: str = "Home on row") -> str:
    """Its address in a private report; else where to find it in the reader's own table."""
    address = row.get("address") if results.settings.show_addresses else None
    if isinstance(address, str):
        return address
    if row["file"].endswith(".toml"):
        return f"Home {row['row']}"
    tables = [file.name for file in results.sales.files if file.rows is not None]
    of_file = f" of file {tables.index(row['file']) + 1}" if len(tables) > 1 and row["file"] in tables else ""
    return f"{on_row} {row['row']}{of_file}"


def home_title(row: pd.Series, results: Results) -> str:
    """For a private document, which a reader gets without the table that it was made from."""
    if isinstance(address := row.get("address"), str):
        return address
    return formats.capital(home_features(row, results.sales)) or home_name(row, results)


def prepared(home: Home, results: Results) -> str:
    """A sentence, or nothing where neither the preparer nor the client is named."""
    names = {"by": results.settings.prepared_by or results.settings.author, "for": home.prepared_for}
    parts = [f"{word} {name}" for word, name in names.items() if name]
    return f"Prepared {' '.join(parts).rstrip('.')}." if parts else ""


def how_to_read_a_grid(voice: Voice) -> str:
    return (
        f"An adjustment is its percentage of the {voice.price}, or its rate times the home's difference from the "
        f"{voice.sale}, to the nearest {voice.exact(100)}. "
        f"A fact that either side lacks has none, and nor has a difference that the {voice.sales} do not clearly show. "
        "Net is the sum of all the adjustments, and gross the sum of their sizes. "
        f"Weights are in proportion to 1 ÷ (gross + {formats.percent(HALF_WEIGHT_GROSS)}), "
        f"and the last row is each adjusted {voice.price} times its weight."
    )


def numbered(numbers: Sequence[str], voice: Voice) -> str:
    """Some of a grid's comparables: "sales 1 and 4"."""
    return f"{voice.sale if len(numbers) == 1 else voice.sales} {formats.listed(numbers)}"


def own_notes(home: Home, voice: Voice) -> list[str]:
    """The preparer's notes, each with its line and the comparables that it is for."""
    numbers: dict[tuple[str, str], list[str]] = {}
    for line in home.comparables[0].adjustments if home.comparables else ():
        for number, sale in enumerate(home.comparables, 1):
            if note := sale.adjustments[line].note:
                numbers.setdefault((line, note), []).append(str(number))
    notes = []
    for (line, note), some in numbers.items():
        which = f"all {voice.sales}" if len(some) == len(home.comparables) else numbered(some, voice)
        notes.append(f"{line}, {which}: {note}")
    return notes


def home_line(home: Home, results: Results, voice: Voice) -> str:
    asking = f"asking {voice.exact(home.asking)}, " if home.asking else ""
    status = f" ({home.facts['status']})" if home.facts["listing"] and pd.notna(home.facts.get("status")) else ""
    return f"{home_name(home.facts, results)}{status}: {asking}estimated at {voice.money(home.estimate or 0)}"


def hides_addresses(results: Results) -> bool:
    homes = results.homes.all if results.homes else ()
    has_any = results.sales.has("address") or any(isinstance(home.facts.get("address"), str) for home in homes)
    return has_any and not results.settings.show_addresses


def linked_name(row: pd.Series, results: Results) -> Link:
    """A home's name in a table, with any link that may be shown. Only a private report links to a home's listing."""
    url = row.get("url") if results.settings.show_addresses else None
    is_on_the_web = isinstance(url, str) and re.match(r"https?://", url, re.I)
    return Link(home_name(row, results, "Row"), url if is_on_the_web else None)


def fact(row: pd.Series | dict, key: str, sales: Sales) -> str | None:
    value, column = row.get(key), sales.column(key)
    if value is None or pd.isna(value):
        return None
    if isinstance(value, str):
        return column.level(value) if column else value
    return quantity(value, column.unit if column else "")


def typical_features(facts: dict[str, float | str], sales: Sales) -> str:
    """With its place, without which its estimate could not be set beside the median."""
    home = pd.Series(facts)
    size = home_features(home, sales, ("living_area", "beds", "baths", "year_built"))
    kind = next((key for key in zip_first(facts) if facts[key]), None)
    if kind:
        return f"{size}, in {place(fact(home, kind, sales) or '', kind, sales)}"
    return f"{size}, in a middling spot" if "latitude" in facts else size


def home_features(row: pd.Series, sales: Sales, keys: Sequence[str] | None = None) -> str:
    forms = {"property_type": "{}", "living_area": "{}", "beds": "{} bed", "baths": "{} bath", "year_built": "built {}"}
    if sales.area_column:
        forms[sales.area_column.key] = "in " + place("{}", sales.area_column.key, sales)
    texts = {key: text for key in forms if key in (keys or forms) and (text := fact(row, key, sales))}
    if kind := texts.get("property_type"):
        texts["property_type"] = formats.capital(HOME_NOUNS.get(kind.lower(), kind))
    return ", ".join(forms[key].format(text) for key, text in texts.items())


def home_note(home: Home, named: int | None = None, by_header: bool = False) -> str:
    return note_of(home.notes, home.lacking, named, by_header)


def note_of(notes: Sequence[str], lacking: Sequence[Column], named: int | None = None, by_header: bool = False) -> str:
    """The notes, then the columns that were filled in. `named` limits how many of those are listed."""
    names = [_header(column) if by_header else formats.in_sentence(column.label) for column in lacking]
    listed = formats.listed(formats.shortened(names, named, "other features"))
    filled = [f"not given, so taken from similar homes: {listed}"] if names else []
    return "; ".join([*notes, *filled])


def _header(column: Column) -> str:
    name = "address" if column.key == STREET else column.key if column.key in ROLES else column.headers[0]
    return "lot_area (lot size)" if name == "lot_area" else name


def on_offer(row: pd.Series) -> str:
    """A listing's status and its time on the market."""
    status, days = row.get("status"), row.get("days_on_market")
    parts = [] if pd.isna(status) else [str(status)]
    parts += [] if pd.isna(days) else [f"{formats.counted(round(days), 'day')} on the market"]
    return ", ".join(parts) if row["listing"] else ""


def tendency_label(key: str, voice: Voice) -> str:
    price, area = formats.capital(voice.price), voice.units.area
    return {
        "price": price, "beds": "Bedrooms", "baths": "Bathrooms", "living_area": f"Living area ({area})",
        "price_per_area": f"{price} per {area}", "hoa": "Monthly HOA dues, where charged",
        "days_on_market": "Days on market", "days_since_sale": "Days from sale to download",
    }[key]  # fmt: skip


def typical_period(results: Results) -> str:
    """For the end of a caption: ", Aug 2009 to Jul 2010", or nothing."""
    description = results.description
    span = description.typical_period
    return f", {formats.short_period(span, description.dates_are_years)}" if span else ""


def windows(months: int, sales: str) -> str:
    return f"the {sales} of {'one month' if months == 1 else formats.spelled(months) + ' months'}"
