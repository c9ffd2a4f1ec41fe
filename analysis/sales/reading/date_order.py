"""Which of a date's numbers is the day, the month and the year."""

import re
from datetime import datetime
from functools import partial

import pandas as pd

from analysis.errors import Answer, InputError, Unsettled
from analysis.sales.reading.dates import DATE_TYPE, THREE_NUMBERS, parse_date, without_time
from analysis.sales.reading.text import map_distinct, whole_number

ORDERS = ("month-first", "day-first", "year-first")
CURE = 'Set date_order = "month-first", "day-first" or "year-first" in study.toml.'
AROUND_A_NAME = re.compile(r"(\d\d)[-/. ]([^\W\d_]{3,})[-/. ](\d\d)")
MONTH_AND_YEAR = r"(0?[1-9]|1[0-2])((?:19|20)\d\d)"
MOSTLY = 0.9  # A few mistyped dates must not rule out the right order.
DATES_TO_COMPARE_SPANS = 8
SPAN_FACTOR = 2  # Days that are read as years spread over three decades, which few real tables do.


def _in_order(text: str, order: str | None) -> datetime | None:
    match = THREE_NUMBERS.fullmatch(without_time(text))
    if order == "year-first" and (named := AROUND_A_NAME.fullmatch(text)):
        return parse_date(f"{named[3]} {named[2]} {named[1]}")
    if match and order == "year-first":
        return parse_date(f"{match[2]}/{match[3]}/{match[1]}") if len(match[3]) == 2 else None
    return parse_date(text, day_first=order == "day-first")


def _separated(cell: str) -> str:
    """`930813` as `93-08-13`, and `8131993` as `08-13-1993`."""
    digits = whole_number(cell)
    if not (digits.isdecimal() and 3 <= len(digits) <= 8):
        return cell
    digits = digits.zfill(6 if len(digits) <= 6 else 8)
    return f"{digits[:2]}-{digits[2:4]}-{digits[4:]}"


def parse_column(cells: pd.Series, order: str | None, where: object, header: str) -> tuple[pd.Series, str | None]:
    """The dates, and their order where it matters. `order` decides only what the dates themselves do not."""
    distinct = cells.dropna().drop_duplicates()
    runs = [cell for cell in distinct if re.fullmatch(r"\d{6,8}([.,]0+)?", cell)]
    if runs and distinct.str.fullmatch(MONTH_AND_YEAR).all():
        cells = cells.str.replace(MONTH_AND_YEAR, r"\1/\2", regex=True)
    elif sum(parse_date(cell) is not None for cell in runs) < MOSTLY * len(runs):
        cells = map_distinct(cells, _separated)
        distinct = cells.dropna().drop_duplicates()
    numeric = distinct[[bool(THREE_NUMBERS.fullmatch(without_time(cell))) for cell in distinct]]
    if len(numeric):
        order = _order_shown(numeric, order, where, header)
    elif len(distinct) >= DATES_TO_COMPARE_SPANS and all(map(AROUND_A_NAME.fullmatch, distinct)):
        spans = _spans(_readings(distinct))
        order = "year-first" if SPAN_FACTOR * spans["year-first"] < spans["day-first"] else order
    return map_distinct(cells, lambda cell: _in_order(cell, order), DATE_TYPE), order


def _readings(cells: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({order: map_distinct(cells, partial(_in_order, order=order), DATE_TYPE) for order in ORDERS})


def _spans(dates: pd.DataFrame) -> pd.Series:
    return dates.quantile(0.95) - dates.quantile(0.05)


def _order_shown(cells: pd.Series, named: str | None, where: object, header: str) -> str | None:
    dates = _readings(cells)
    valid = dates.notna()

    def example(rows: pd.Series) -> str:
        return f'"{cells[rows].iloc[0]}" in row {cells[rows].index[0]}'

    year_first_fits = valid["year-first"].mean() >= MOSTLY
    if year_first_fits and (named == "year-first" or valid[list(ORDERS[:2])].mean().max() < MOSTLY):
        return "year-first"
    if year_first_fits and named is None:
        spans = _spans(dates)
        year_last = spans[[order for order in ORDERS[:2] if valid[order].mean() >= MOSTLY]].min()
        enough = len(cells) >= DATES_TO_COMPARE_SPANS
        if enough and SPAN_FACTOR * spans["year-first"] < year_last:
            return "year-first"
        is_year_last = enough and SPAN_FACTOR * year_last < spans["year-first"]
        if not is_year_last and (enough or "-" in cells.iloc[0]):  # With slashes or points, the year is rarely first.
            cause = f'the dates in "{header}" could start or end with the year ({example(valid["year-first"])}).'
            raise Unsettled(where, cause, CURE, [Answer("date_order", each) for each in ORDERS[::-1]])
    only = {"month-first": valid["month-first"] & ~valid["day-first"]}
    only["day-first"] = valid["day-first"] & ~valid["month-first"]
    shown = [order for order, rows in only.items() if rows.any()]
    if len(shown) == 2:
        cause = " and ".join(f"{order} ({example(rows)})" for order, rows in only.items())
        raise InputError(where, f'"{header}" has dates both {cause}.', "Write them all one way.")
    doubtful = valid["month-first"] & (dates["month-first"] != dates["day-first"])
    if not shown and named not in only and doubtful.any():
        cause = f'the dates in "{header}" could be month-first or day-first ({example(doubtful)}).'
        raise Unsettled(where, cause, CURE, [Answer("date_order", each) for each in ORDERS[:2]])
    return shown[0] if shown else named if named in only else None


def parse_each(cells: pd.Series, order: str | None) -> pd.Series:
    """Each date by itself: in the given order where that fits, else in the only order that does."""

    def read(cell: str) -> datetime | None:
        text = cell if parse_date(cell) else _separated(cell)
        readings = {_in_order(text, each) for each in ORDERS[: 3 if "-" in text else 2]} - {None}
        return (_in_order(text, order) if order else None) or (readings.pop() if len(readings) == 1 else None)

    return map_distinct(cells, read, DATE_TYPE)
