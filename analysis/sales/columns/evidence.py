"""Whether a column's values suit a role. A header alone is not enough: "URL" may be typed over bed counts."""

import re
from collections.abc import Callable

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.roles import ALL_ROLES, role_named
from analysis.sales.columns.private import MOST, WAY_IN, are_kinds_of_people, is_street, names_a_part
from analysis.sales.columns.vocabulary import header_key, never_reason, value_is
from analysis.sales.columns.words import ideas_in
from analysis.sales.reading.dates import middle_month, parse_date
from analysis.sales.reading.numbers import match_number, parse_number, parse_numbers, without_words

PRICE_ROLES = ("sold_price", "price", "list_price", "last_sale_price")
STATUS_ROLES = {"status", "sale_type"}
PART_BATH_ROLES = ("three_quarter_baths", "half_baths", "quarter_baths", "partial_baths")
NUMBERED = re.compile(r"\d+\w? \D|\D+ \d+\w?$")
HOUSE_NUMBER = re.compile(r"\d+\w? ")
FEWEST_SPACES = 4  # A text with fewer spaces is not a sentence.
SAMPLE = 100
SOME = 0.3  # This share of a column's cells must suit its role, and the rest may be words such as "unknown".
SMALLEST_HOME = 15  # This is in square metres, which give the smaller number.
LARGEST_BARE_AREA = 4000  # A column called only "area" is more likely the lot if its median is larger.
LARGEST_LOT_NUMBER = 150  # A column called only "lot" numbers the plots on a plan if it holds smaller whole numbers.
FEWEST_DEEDS = 0.1  # A column with fewer distinct values for each row holds kinds of deed.
MOST_STATUSES = 15
ROWS_TO_JUDGE = 30
MOST_ROWS_JUDGED = 3000
FEWEST_RENTS_IN_A_PRICE = 40
RISES = 0.3  # Living areas in the sample files have a rank correlation with price of 0.5 or more.
LEAST_RISE = 0.1  # In any real market, price and area have at least this rank correlation.
FEW_SIZES, RISES_STEEPLY = 12, 0.6  # With fewer distinct values, "area" may be a zone, so price must rise steeply.


def is_number(role: str) -> bool:
    return role_named(role).kind in ("price", "number")


def _is_status(value: str) -> bool:
    return any(value_is(kind, value) for kind in ("sold", "listing", "rental", "ended"))


def is_date(value: str) -> bool:
    return bool(parse_date(value) or parse_date(value, day_first=True))


def is_whole_date(value: str) -> bool:
    """Whether a column holds whole dates, though its header does not say so.

    "Row 2 sty" would pass as a date in Polish.
    """
    return len(value) > 6 and sum(map(str.isdigit, value)) >= 4 and is_date(value)


def _may_be_date(value: str) -> bool:
    """Dates in an order or a calendar that is not read must be refused, and not passed over."""
    return is_date(value) or bool(re.search(r"\d{6}|\d\D{1,3}\d+\D{1,3}\d|(19|20)\d\d\D|\D(19|20)\d\d", value))


LOOKS_RIGHT: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(filter(is_number, ALL_ROLES), match_number),
    **dict.fromkeys(PRICE_ROLES, lambda value: match_number(without_words(value))),
    "sale_date": _may_be_date,
    "sale_quarter": lambda value: middle_month(value) or is_date(value),
    "house_number": lambda value: value[0].isdigit(),
    "url": lambda value: "/" in value,
    "address": lambda value: " " in value or not value.isascii(),
    "deed": lambda value: re.search(r"\d.*\d", value),
    "currency": lambda value: match_number(f"{value}1"),
    "sale_type": _is_status,
    "status": _is_status,
}


def share_that(test: Callable[[str], object], cells: pd.Series) -> float:
    counts = _counts_of_sample(cells)
    return sum(count for value, count in counts.items() if test(value)) / max(sum(counts.values()), 1)


def _counts_of_sample(cells: pd.Series) -> dict[str, int]:
    """Some distinct values, the same in any row order, and how often each occurs."""
    counts = pc.value_counts(pa.array(cells).drop_null())
    values, numbers = counts.field("values"), counts.field("counts")
    picked = pc.sort_indices(values)[:: len(values) // SAMPLE + 1]
    return dict(zip(values.take(picked).to_pylist(), numbers.take(picked).to_pylist(), strict=True))


def rough_numbers(cells: pd.Series) -> pd.Series:
    """The positive numbers in a spread of the rows, read before the decimal mark is known."""
    cells = cells.iloc[:: len(cells) // MOST_ROWS_JUDGED + 1]
    values = parse_numbers(cells.str.replace(r"^(\D*[1-9]\d{0,2})\.(\d{3})(\D*)$", r"\1\2\3", regex=True), ".")
    return values[values > 0]


def fits(role: str, header: str, cells: pd.Series) -> bool:
    key = header_key(header)
    if (role, key) in (("id", "id"), ("easting", "x")) and is_row_number(cells):
        return False
    if not cells.count():
        return True
    if role == "id" and cells.count() >= ROWS_TO_JUDGE and _counts_the_rows(cells):
        return False
    if (role, key) == ("status", "st") and cells.dropna().str.fullmatch("[NSEW]{1,2}", case=False).all():
        return False  # This is a street's direction.
    if role in ("neighborhood", "city") and share_that(is_street, cells) > 1 - SOME:
        return False  # A report would print these streets, so they become a place that is not shown.
    are_many_names = role_named(role).kind == "name" and cells.nunique() > max(cells.count() / 2, ROWS_TO_JUDGE)
    if are_many_names and share_that(NUMBERED.match, cells) > 0.5:
        return False  # These are addresses, which a report would print as the names of places.
    if role in ("neighborhood", "city") and are_kinds_of_people(list(_counts_of_sample(cells))):
        return False
    if role == "remarks":  # A county's "description" is a kind of property, and a showing note is no remark.
        is_prose = "remarks" in key or share_that(lambda cell: cell.count(" ") >= FEWEST_SPACES, cells) >= SOME
        return is_prose and share_that(WAY_IN.search, cells) < MOST
    if role == "deed" and cells.nunique() < FEWEST_DEEDS * cells.count():
        return False
    if role == "sale_date" and "date" not in ideas_in(header):
        return share_that(is_date, cells) >= SOME
    if role == "sale_date" and "sale" in ideas_in(header):  # Whatever digits such a column holds are read, or refused.
        return share_that(re.compile(r"\d").search, cells) >= SOME
    if role in LOOKS_RIGHT and share_that(LOOKS_RIGHT[role], cells) < SOME:
        return False
    if (role, key) == ("lot_area", "lot"):
        lots = parse_numbers(cells, ".").dropna()
        return bool((lots % 1).any() or lots.median() > LARGEST_LOT_NUMBER)
    if usual_range := role_named(role).usual:
        low, high = usual_range
        counts = _counts_of_sample(cells)
        readings = {cell: [parse_number(cell, mark) for mark in ".,"] for cell in counts}
        positive = [cell for cell, both in readings.items() if any(value > 0 for value in both)]
        usual = [cell for cell in positive if any(low <= value <= high for value in readings[cell])]
        return sum(counts[cell] for cell in usual) >= SOME * sum(counts[cell] for cell in positive)
    return True


def rank_correlation(values: pd.Series, others: pd.Series) -> float | None:
    """Spearman's, or None with too few rows to tell."""
    pairs = pd.concat([values, others], axis=1, join="inner").dropna()
    if len(pairs) < ROWS_TO_JUDGE:
        return None
    return float(pairs.rank().corr().fillna(0).iloc[0, 1])


def without_rents(amounts: pd.Series) -> pd.Series:
    """The prices, or prices per area, that are not far below the highest. A home costs over 40 months' rent."""
    return amounts[amounts > amounts.quantile(0.95) / FEWEST_RENTS_IN_A_PRICE]


def acts_as_living_area(cells: pd.Series, prices: pd.Series | None) -> bool:
    """For a column whose header leaves it in doubt: home-sized, and rising with price."""
    values = rough_numbers(cells)
    if not SMALLEST_HOME <= values.median() <= LARGEST_BARE_AREA:
        return False
    rise = None if prices is None else rank_correlation(values, without_rents(rough_numbers(prices)))
    return rise is None or rise >= (RISES_STEEPLY if values.nunique() < FEW_SIZES else RISES)


def is_row_number(cells: pd.Series) -> bool:
    """Small whole numbers, nearly all different, as a counter gives even after rows were removed."""
    numbers = parse_numbers(cells.dropna(), ".").dropna()
    if numbers.empty or len(numbers) < 0.9 * cells.count() or (numbers % 1).any():
        return False
    return bool(numbers.max() <= max(20 * len(numbers), 2000) and numbers.nunique() >= 0.45 * len(numbers))


def _counts_the_rows(cells: pd.Series) -> bool:
    if cells.str.len().max() > len(str(len(cells))):
        return False
    return cells.is_unique and bool(cells.str.isdigit().all()) and cells.astype(int).max() <= len(cells)


def holds_streets(header: str, cells: pd.Series) -> bool:
    """Whether a column groups homes by names such as "Elm Street". A whole address names one home."""
    if never_reason(header) or names_a_part(header) or "street" in ideas_in(header):
        return False
    is_whole = share_that(HOUSE_NUMBER.match, cells) > MOST
    return not is_whole and cells.nunique() <= cells.count() / 2 and share_that(is_street, cells) > MOST


def holds_statuses(cells: pd.Series) -> bool:
    """Whatever its header, a column of words such as Sold and Active decides which prices were paid."""
    counts = _counts_of_sample(cells)
    words = {value: count for value, count in counts.items() if len(value) > 2 and len(counts) <= MOST_STATUSES}
    is_mixed = all(any(value_is(kind, value) for value in words) for kind in ("sold", "listing"))
    return is_mixed and sum(count for value, count in words.items() if _is_status(value)) > 0.8 * cells.count()


def samples(cells: pd.Series) -> str:
    return "; ".join(cell[:20] for cell in cells[cells.ne("None")].dropna().drop_duplicates()[:3]) or "empty"


def with_samples(header: str, cells: pd.Series) -> str:
    """A column as a message shows it."""
    return f'"{header[:60]}" ({samples(cells)})'
