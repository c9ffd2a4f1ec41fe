"""What the table itself says of a sale's terms: by word, by code or in a yes-or-no column."""

from collections.abc import Iterator, Sequence

import pandas as pd

from analysis.sales.columns.private import PERSON, is_street
from analysis.sales.columns.records import Records
from analysis.sales.columns.stack import find_column
from analysis.sales.columns.vocabulary import header_is, is_no_home, never_reason, value_is, values_are
from analysis.sales.reading.text import level_key, map_distinct
from analysis.sales.rows.expected import Expected
from analysis.sales.table import Column, NonMarket
from analysis.settings import Settings

MOST_LEVELS = 40  # A column with more levels holds notes, whose words may be private.
MOST_DEAL_KINDS = 8
MANY, MANY_SHARE = 20, 0.15  # A level that marks so many sales can be checked against their prices.
FAR_BELOW = -0.35  # A level's sales are far below the market if they fall this short in log price.
USUAL_AUCTIONS = 0.2  # Where a larger share of homes sell at auction, that is the open market.


def _columns(records: Records, kind: str) -> Iterator[tuple[str, pd.Series]]:
    """The key and the values, as text, of each column of a kind that known.toml lists."""
    for key, header in sorted(records.others.items()):
        values = records.frame[key]
        if header_is(kind, header) or (kind == "sale_terms" and _names_terms(values)):
            yield key, values if values.dtype == "str" else map_distinct(values, level_key)


def _names_terms(values: pd.Series) -> bool:
    levels = values.dropna().unique() if values.dtype == "str" else ()
    return len(levels) <= MOST_LEVELS and any(value_is("names_terms", level) for level in levels)


def sold_as_land(records: Records) -> dict[str, pd.Series]:
    """Column key to the rows that it says were bare land when they sold."""
    columns = _columns(records, "sold_as_land_flag")
    return {key: values_are("yes", values) | values_are("vacant", values) for key, values in columns}


def part_shares(records: Records) -> dict[str, pd.Series]:
    """Column key to the rows in which only a share of a home was sold."""
    shares = {
        key: values_are("yes" if value_is("share", records.header(key)) else "share", values)
        for key, values in _columns(records, "ownership")
    }
    for key, _ in _columns(records, "share_sold"):
        if key in records.numbers and (whole := records.numbers[key].max()) in (1, 100):
            shares[key] = records.numbers[key].between(0, whole, inclusive="neither")
    return shares


def clear_misread(marks: dict[str, pd.Series], expected: Expected, records: Records) -> list[str]:
    """In place, unmark each level whose many sales at ordinary prices show it misread. Returns a note on each."""
    notes = []
    for key, marked in sorted(marks.items()):
        levels = records.frame[key].where(marked)
        counts = levels[expected.gap.index].value_counts()
        for level in sorted(counts.index[counts >= max(MANY, MANY_SHARE * len(expected.gap))]):
            if expected.is_ordinary(levels == level):
                marks[key] = marks[key] & (levels != level)
                notes.append(
                    f'"{level if isinstance(level, str) else level_key(level)}" in "{records.header(key)}" reads '
                    f"as if it marked no ordinary sale, but those {counts[level]:,} rows sold for no less than like "
                    "homes, so they are used."
                )
    return notes


def any_of(marks: dict[str, pd.Series], index: pd.Index) -> pd.Series:
    return pd.DataFrame(marks, index=index).any(axis=1)


def other_uses(records: Records) -> pd.Series:
    """Rows that a second column of types, such as the land use, calls no home."""
    return any_of({key: is_no_home(values) for key, values in _columns(records, "property_use")}, records.frame.index)


def several_parcels(records: Records) -> pd.Series:
    rows = pd.Series(False, index=records.frame.index)
    for _, values in _columns(records, "several_parcels_flag"):
        rows |= values_are("yes", values)
    for kind in ("sale_terms", "validity"):
        for _, values in _columns(records, kind):
            rows |= values_are("several_parcels", values)
    for _, counts in _columns(records, "parcel_count"):
        rows |= pd.to_numeric(counts, errors="coerce") > 1
    return rows


def rentals(records: Records) -> pd.Series:
    """Any column may say "rent" or "sale". One that says only "leased" may be about the land or the boiler."""
    frame = records.frame
    rows = frame["rental"].copy()
    for key, header in records.others.items():
        if frame[key].dtype == "str":
            levels = frame[key].dropna().unique()
            is_deal = len(levels) <= MOST_DEAL_KINDS and any(value_is("for_sale", level) for level in levels)
            if is_deal or header_is("deal", header):
                rows |= values_are("rental", frame[key])
    return rows


def non_market(records: Records) -> dict[str, pd.Series]:
    """Column key to the rows that it marks as family sales, foreclosures and the like."""
    marks = {key: _by_word(values) for key, values in _columns(records, "sale_terms")}
    marks |= {key: _by_word(values) | _fails_validity(values) for key, values in _columns(records, "validity")}
    marks |= {key: _by_word(values) | values_are("yes", values) for key, values in _columns(records, "non_market_flag")}
    for key, values in _columns(records, "owners"):
        marks[key] = marks.get(key, False) | _is_a_lender(values)
    return {key: rows for key, rows in marks.items() if rows.any()}


def _is_a_lender(owners: pd.Series) -> pd.Series:
    """An owner's mailing address is no mark, though it may be on Bank Street."""
    is_marked = values_are("lender", owners) & ~values_are("denied", owners)
    return is_marked & ~map_distinct(owners.where(is_marked), is_street, float).eq(1)


def _by_word(values: pd.Series) -> pd.Series:
    auction = values_are("auction", values)
    marked = values_are("non_market", values) & ~values_are("denied", values)
    # Beside these values, "family" is a kind of home.
    if (values_are("condo", values) | values_are("townhouse", values)).any():
        marked &= ~values.str.contains("(?i)^\\W*family", na=False)
    return marked | (auction & (auction.mean() <= USUAL_AUCTIONS))


def _fails_validity(values: pd.Series) -> pd.Series:
    """A 0 says no only beside nothing but 1: among more codes, it is often the one for a valid sale."""
    no = values_are("no", values)
    is_yes_or_no = (no | values_are("yes", values) | values.isna()).all() and not no.all()
    return values_are("invalid", values) | (no & (is_yes_or_no | ~values.str.startswith("0", na=False)))


def summarise(marks: dict[str, pd.Series], rows: pd.Series, records: Records) -> tuple[NonMarket, ...]:
    found = []
    for key, marked in sorted(marks.items()):
        if count := int((marked & rows).sum()):
            is_private = records.frame[key].nunique() > MOST_LEVELS or never_reason(records.header(key)) == PERSON
            levels = () if is_private else records.frame[key][marked & rows].unique()
            values = sorted(level if isinstance(level, str) else level_key(level) for level in levels)
            found.append(NonMarket(records.header(key), tuple(values), count))
    return tuple(found)


def unexplained_discounts(sales: pd.DataFrame, gap: pd.Series, columns: Sequence[Column]) -> list[str]:
    """Notes on columns that we cannot identify, and in which some level sold for far less than like homes."""
    notes = []
    for column in columns:
        if not column.shown and sales[column.key].nunique() <= MOST_DEAL_KINDS:
            levels = gap.groupby(sales[column.key], dropna=False).agg(["median", "size"]).query(f"size >= {MANY // 2}")
            if levels["median"].min() < FAR_BELOW:
                notes.append(
                    f'Some rows that "{column.headers[0]}" sets apart sold for far less than like homes, and are used. '
                    "If they are no market sales, a filter in the settings can leave them out."
                )
    return notes


def unread_codes(records: Records, kept: pd.Index, settings: Settings) -> list[str]:
    """Notes on columns that seem to sort valid sales from others, in codes or words that are not known."""
    notes = []
    filtered = {find_column(rule.column, records.headers) for rule in settings.filters}
    terms = [
        (key, values) for key, values in _columns(records, "sale_terms") if values_are("states_validity", values).any()
    ]
    for key, values in dict([*_columns(records, "validity"), *_columns(records, "sale_code"), *terms]).items():
        levels = values[kept].dropna().unique()
        unknown = [level for level in levels if not value_is("valid", level) and not value_is("non_market", level)]
        if len(levels) > 1 and unknown and key not in filtered:
            notes.append(
                f'"{records.header(key)}" may mark sales outside the open market, in ways that were not '
                "understood. Those sales are used. A filter in the settings can keep only the valid ones."
            )
    return notes
