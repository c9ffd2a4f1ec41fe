"""What a study's filters leave of the market, in words that may be published."""

from dataclasses import dataclass
from datetime import date

from analysis.roles import is_segment
from analysis.sales.columns.stack import find_column
from analysis.sales.reading.text import level_key
from analysis.sales.rows.filters import reason_of
from analysis.sales.table import Column, Sales
from analysis.settings import Filter, Settings

MOST_NAMED = 3
SLIGHT_SHARE = 0.02  # A filter that leaves out fewer of the rows only trims the extremes.
PLAIN_LABELS = {
    "price": "price", "sale_date": "date", "living_area": "living area", "beds": "bedrooms", "baths": "bathrooms",
    "year_built": "year built", "zip": "ZIP code", "property_type": "", "city": "", "neighborhood": "",
}  # fmt: skip
UNNAMED = "selected homes only"


@dataclass(frozen=True)
class Restriction:
    words: str  # An example is "Condo only".
    named: tuple[str, ...]  # These are the values that the words name.
    reason: str  # The ledger counts the rows that were left out under this reason.
    left_out: int
    is_slight: bool


def restrictions(settings: Settings, sales: Sales) -> list[Restriction]:
    """One for each filter that left something out."""
    found = []
    for rule in settings.filters:
        key = find_column(rule.column, sales.headers) or ""
        if key and (left_out := sales.dropped.get(reason := reason_of(rule, sales.headers[key][0]), 0)):
            is_slight = left_out < SLIGHT_SHARE * (left_out + sales.rows_kept)
            found.append(Restriction(*_words(rule, key, sales, settings), reason, left_out, is_slight))
    return found


def _words(rule: Filter, key: str, sales: Sales, settings: Settings) -> tuple[str, tuple[str, ...]]:
    """A column that a report may not show, such as an address, is not named, and nor are its values."""
    column = sales.column(key)
    labels = {find_column(name, sales.headers): label for name, label in settings.labels.items()}
    label = PLAIN_LABELS.get(key, labels.get(key, column.label if column and column.shown else None))
    if label is None or (column and not column.shown):
        return UNNAMED, ()
    # A filter that keeps one level leaves a column that is no predictor, so its labels come from the settings.
    levels = next((each for name, each in settings.levels.items() if find_column(name, sales.headers) == key), {})
    column = column or Column(key, level_labels={level_key(code): text for code, text in levels.items()})
    spelt = {level_key(value): value for value in sales.frame[key].dropna().unique()} if is_segment(key) else {}
    kept, dropped = (
        [column.level(str(spelt.get(level_key(value), value))) for value in values or ()]
        for values in (rule.keep, rule.drop)
    )
    if max(len(kept), len(dropped)) > MOST_NAMED:
        return UNNAMED, ()
    unit = f" {sales.units.area}" if key == "living_area" else ""
    bounds = [
        f"{word} {_bound(value, key, sales)}" for word, value in (("from", rule.min), ("up to", rule.max)) if value
    ]
    parts = [f"{label} {' '.join(bounds)}{unit}"] if bounds else []
    parts += [f"{label} {' or '.join(kept)} only".strip()] if kept else []
    parts += [" ".join(["without", *label.split(), " or ".join(dropped)])] if dropped else []
    return ", ".join(parts) or UNNAMED, tuple(kept)


def _bound(value: float | date, key: str, sales: Sales) -> str:
    if isinstance(value, date):
        return value.isoformat()
    digits = f"{value:.0f}" if key == "year_built" else f"{value:,.10g}"
    return sales.units.currency + digits if key == "price" else digits
