"""When each home sold, and when it was listed."""

from contextlib import suppress

import pandas as pd

from analysis.errors import InputError
from analysis.sales.columns.cells import Reading, RoleCells
from analysis.sales.columns.evidence import STATUS_ROLES
from analysis.sales.columns.vocabulary import header_is
from analysis.sales.columns.words import ideas_in
from analysis.sales.reading import date_order
from analysis.sales.reading.dates import DATE_TYPE, dates_from_parts, middle_month
from analysis.sales.reading.text import map_distinct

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
            dates = date_order.parse_each(cells, order)
        else:
            dates, order = date_order.parse_column(cells, order, table.path, table.header("sale_date"))
            _count_unread(table, cells, dates)
        return Reading(dates, ("sale_date",)), order
    if "sale_year" in table.roles:
        months = table.cells("sale_month") if "sale_month" in table.roles else None
        if "sale_quarter" in table.roles:
            months = map_distinct(table.cells("sale_quarter"), middle_month)
        dates = dates_from_parts(table.cells("sale_year").mask(listing), months)
        return Reading(dates, ("sale_year", "sale_month", "sale_quarter")), None
    return None, None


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
        raise InputError(table.path, cause, 'Write them as 2024-06-30, or under [columns] set sale_date = "".')


def read_seen_dates(table: RoleCells, listing: pd.Series) -> pd.Series:
    """When each listing's row was last changed or downloaded, where a column says so."""
    places = [place for place, header in enumerate(table.grid.headers) if header_is("seen_at", header)]
    dates = {place: read_if_clear(table.grid.cells[place].where(listing), table) for place in places}
    return pd.DataFrame(dates, table.index).max(axis=1).astype(DATE_TYPE)


def read_if_clear(cells: pd.Series, table: RoleCells) -> pd.Series:
    """These dates only tell a new listing from an old one, so a doubt about them stops nothing."""
    with suppress(InputError):
        return date_order.parse_column(cells, table.settings.date_order, table.path, "")[0]
    return pd.Series(pd.NaT, index=table.index, dtype=DATE_TYPE)
