"""When each home sold, and when it was listed."""

import re
from contextlib import suppress

import pandas as pd

from analysis.errors import Answer, InputError, Unsettled, WrongSetting
from analysis.sales.columns.cells import Reading, RoleCells
from analysis.sales.columns.evidence import STATUS_ROLES
from analysis.sales.columns.vocabulary import header_is
from analysis.sales.columns.words import ideas_in
from analysis.sales.reading import date_order
from analysis.sales.reading.dates import DATE_TYPE, by_pattern, dates_from_parts, middle_month
from analysis.sales.reading.text import map_distinct

TAIWANESE = re.compile(r"1[01]\d\D?[01]\d\D?[0-3]\d")
MOST_UNREAD_DATES = 0.05  # Losing a larger share of the dates would bias the trend.


def read_sale_dates(table: RoleCells, listing: pd.Series) -> tuple[Reading | None, str | None]:
    """The dates, and the order of day, month and year if they show one."""
    is_last_sale = "sale_date" in table.roles and "last" in ideas_in(table.header("sale_date"))
    may_date_an_earlier_sale = is_last_sale or STATUS_ROLES & table.roles.keys()
    if table.habits and not may_date_an_earlier_sale:
        listing = listing & False  # A home to value may give its list price beside the date at which to value it.
    if "sale_date" in table.roles:
        cells = table.cells("sale_date").mask(listing)
        order: str | None = table.settings.date_order
        if table.habits:
            order = order or table.habits.date_order
            dates = _as_the_settings_say(cells, table).fillna(date_order.parse_each(cells, order))
        else:
            if table.settings.date_format or table.settings.year_offset:
                dates = _as_the_settings_say(cells, table)
            else:
                dates, order = date_order.parse_column(cells, order, table.path, table.header("sale_date"))
            _count_unread(table, cells, dates)
        return Reading(dates, ("sale_date",)), order
    if "sale_year" in table.roles:
        months = table.cells("sale_month") if "sale_month" in table.roles else None
        parts = ("sale_year", "sale_month", "sale_day")
        if months is None and "sale_quarter" in table.roles:
            months, parts = map_distinct(table.cells("sale_quarter"), middle_month), ("sale_year", "sale_quarter", "")
        days = table.cells("sale_day") if "sale_day" in table.roles else None
        dates = dates_from_parts(table.cells("sale_year").mask(listing), months, days, table.settings.year_offset)
        return Reading(dates, parts), None
    return None, None


def _as_the_settings_say(cells: pd.Series, table: RoleCells) -> pd.Series:
    pattern, offset = table.settings.date_format, table.settings.year_offset
    return map_distinct(cells, lambda cell: by_pattern(cell, pattern, offset) if pattern or offset else None, DATE_TYPE)


def _count_unread(table: RoleCells, cells: pd.Series, dates: pd.Series) -> None:
    header = table.header("sale_date")
    unread = cells[dates.isna()].dropna()
    if len(unread):
        table.unreadable[header] = len(unread)
    unread = unread[unread.str.contains("[1-9]")]  # Words and zeros only say that there is no date.
    if len(unread) > max(MOST_UNREAD_DATES * cells.count(), 2):
        cause = (
            f'{len(unread):,} dates in "{header}" cannot be read, such as "{unread.iloc[0]}" in row {unread.index[0]}.'
        )
        if table.settings.date_format:
            cure = 'Correct date_format, as in date_format = "%d%m%Y", or remove it.'
            raise WrongSetting(table.path, cause, cure, "date_format")
        cure = (
            'In study.toml, give their pattern, as in date_format = "%d%m%Y", and any year_offset to add to the years.'
        )
        answers = [Answer("year_offset", 1911, "for Taiwan's calendar")] * bool(TAIWANESE.fullmatch(unread.iloc[0]))
        answers = [Answer("columns.sale_date", "", "to do without dates")] if table.settings.year_offset else answers
        answers = answers or [Answer("columns.sale_date", "", "to do without dates"), Answer("date_format", "%d%m%Y")]
        raise Unsettled(table.path, cause, f'{cure} Or under [columns] set sale_date = "".', answers)


def read_seen_dates(table: RoleCells, listing: pd.Series) -> pd.Series:
    """When each listing's row was last changed or downloaded, where a column says so."""
    places = [place for place, header in enumerate(table.grid.headers) if header_is("seen_at", header)]
    dates = {place: read_if_clear(table.grid.cells[place].where(listing), table) for place in places}
    return pd.DataFrame(dates, table.index).max(axis=1).astype(DATE_TYPE)


def read_if_clear(cells: pd.Series, table: RoleCells) -> pd.Series:
    """These dates only tell a new listing from an old one, so a doubt about them stops nothing."""
    if (dates := _as_the_settings_say(cells, table)).count():
        return dates
    with suppress(InputError):
        return date_order.parse_column(cells, table.settings.date_order, table.path, "")[0]
    return pd.Series(pd.NaT, index=table.index, dtype=DATE_TYPE)
