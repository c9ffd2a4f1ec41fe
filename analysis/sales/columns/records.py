"""One table's cells as typed values under role names."""

from dataclasses import dataclass, field, replace

import pandas as pd

from analysis.roles import REASONS, is_place, role_named
from analysis.sales.columns.areas import read_areas
from analysis.sales.columns.cells import Reading, RoleCells
from analysis.sales.columns.coordinates import read_coordinates
from analysis.sales.columns.evidence import STATUS_ROLES, is_row_number
from analysis.sales.columns.prices import read_prices, read_statuses, scaled_like_prices
from analysis.sales.columns.sale_dates import read_if_clear, read_sale_dates, read_seen_dates
from analysis.sales.columns.sums import read_assessed_value, read_baths, read_dues
from analysis.sales.columns.vocabulary import header_key, never_reason, values_are
from analysis.sales.reading import numbers
from analysis.sales.reading.grid import Grid
from analysis.sales.reading.notices import find_notices
from analysis.sales.reading.text import map_distinct, postal_code, whole_number
from analysis.sales.table import Habits
from analysis.settings import Settings

OTHER = "other_"  # This starts the key of a column that has no role.
DATE_PART, BOOKKEEPING = REASONS["date part"], REASONS["bookkeeping"]


@dataclass
class Records:
    """Roles are typed. Other columns are text, with their reading as numbers beside them."""

    frame: pd.DataFrame
    numbers: pd.DataFrame
    headers: dict[str, tuple[str, ...]]  # Each column's key leads to the headers that it was read from.
    notices: int = 0
    unreadable: dict[str, int] = field(default_factory=dict)
    bookkeeping: dict[str, str] = field(default_factory=dict)  # Each header leads to the reason why it is no predictor.
    area_unit: str | None = None
    currency: str | None = None
    price_headers: dict[bool, str] = field(default_factory=dict)  # The key says whether the rows are listings.
    later: int = 0  # This many rows are dated after the valuation date, and are not in the frame.
    habits: Habits = field(default_factory=Habits)
    notes: tuple[str, ...] = ()
    doubts: tuple[pd.Series, ...] = ()  # For homes to value, each series says by row how a doubtful cell was read.

    def header(self, key: str) -> str:
        return self.headers[key][0]

    @property
    def others(self) -> dict[str, str]:
        """The header of each column that has no role, by its key."""
        return {key: header for key, (header, *_) in self.headers.items() if key.startswith(OTHER)}


def to_records(grid: Grid, settings: Settings, *, keep_sparse_rows: bool = False) -> Records:
    """A table of sales. Rows after the valuation date go before they can sway how the others are read."""
    notice = find_notices(grid, keep_sparse_rows)
    table = RoleCells(replace(grid, cells=grid.cells[~notice]), settings)
    later = 0
    if settings.as_of:
        dates, order = read_sale_dates(table, read_statuses(table)["listing"])
        if dates and (is_later := dates.values > pd.Timestamp(settings.as_of)).any():
            later, settings = int(is_later.sum()), settings.model_copy(update={"date_order": order})
            table = RoleCells(replace(grid, cells=table.grid.cells[~is_later]), settings)
    return replace(_records(table), notices=int(notice.sum()), later=later)


def homes_to_records(grid: Grid, settings: Settings, habits: Habits) -> Records:
    """A record for every row, each read as the sales were."""
    return _records(RoleCells(grid, settings, habits))


def _records(table: RoleCells) -> Records:
    frame = read_statuses(table).assign(file=table.grid.name, row=table.index)
    areas = read_areas(table)
    out = Records(frame, pd.DataFrame(), {}, unreadable=table.unreadable, area_unit=areas.unit)

    def put(**readings: Reading | None) -> None:
        for key, reading in readings.items():
            if reading:
                frame[key] = reading.values
                out.headers[key] = tuple(table.header(role) for role in reading.roles if role in table.roles)

    put(**areas.readings)
    if prices := read_prices(table, frame["listing"]):
        put(price=prices.price, **prices.beside)
        out.currency, out.price_headers = prices.currency, prices.headers
    if table.settings.price_kind and not STATUS_ROLES & table.roles.keys():
        frame["listing"] = table.settings.price_kind == "asking"
    dates, date_order = read_sale_dates(table, frame["listing"])
    put(sale_date=dates)
    if dates and table.habits:
        frame["sale_date_unread"] = table.cells("sale_date").notna() & ~frame["listing"] & dates.values.isna()
    put(**{role: Reading(read_if_clear(table.cells(role), table), (role,)) for role in _as_written(table, "date")})
    if not table.habits and frame["listing"].any():
        frame["seen_date"] = read_seen_dates(table, frame["listing"])
    points, notes = read_coordinates(table)
    put(**_plain_numbers(table), **points)
    if table.settings.year_offset and "year_built" in frame:  # A register may count this year in either calendar.
        moved = frame["year_built"] + table.settings.year_offset
        frame["year_built"] = frame["year_built"].mask(moved.between(1500, 2100) & (frame["year_built"] > 0), moved)
    if prices and "assessed_value" in frame:
        frame["assessed_value"] = scaled_like_prices(table, frame["assessed_value"], frame["price"])
    put(baths=read_baths(table))
    if "hoa" in table.roles:
        put(hoa=read_dues(table, frame))
    put(**_texts(table, in_united_states=areas.unit != "sqm"))
    _add_others(table, out)
    roles = {header_key(header): "" for header in table.grid.headers}
    roles |= {header_key(table.header(role)): role for role in table.roles}
    decimal = min(table.marks_in_file) if len(table.marks_in_file) == 1 else None
    habits = Habits(roles, decimal, date_order, areas.stale_unit)
    return replace(out, habits=habits, notes=(*table.grid.notes, *notes), doubts=tuple(table.doubts))


def _as_written(table: RoleCells, *kinds: str) -> list[str]:
    roles = {name: role_named(name) for name in table.roles}
    return sorted(name for name, role in roles.items() if role.kind in kinds and not role.own_reader)


def _plain_numbers(table: RoleCells) -> dict[str, Reading]:
    readings = {role: Reading(table.values[role], (role,)) for role in _as_written(table, "number")}
    return readings | read_assessed_value(table)


def _texts(table: RoleCells, in_united_states: bool) -> dict[str, Reading]:
    readings = {role: Reading(table.cells(role), (role,)) for role in _as_written(table, "text", "name")}
    if "zip" in readings:
        codes = map_distinct(table.cells("zip"), lambda code: postal_code(code, in_united_states))
        readings["zip"] = Reading(codes, ("zip",))
    for role in filter(is_place, readings.keys() - {"zip"}):
        readings[role] = Reading(table.cells(role).mask(values_are("no_place", table.cells(role))), (role,))
    if "house_number" in table.roles:
        street = "street_name" if "street_name" in table.roles else "address"
        address = map_distinct(table.cells("house_number"), whole_number) + " " + table.cells(street)
        readings["address"] = Reading(address, ("house_number", street))
    elif "street_name" in table.roles:
        readings["address"] = Reading(table.cells("street_name"), ("street_name",))
    return readings


def _add_others(table: RoleCells, out: Records) -> None:
    roles = {place: role for role, place in table.roles.items()}
    used = {header for headers in out.headers.values() for header in headers}
    texts, readings = {}, {}
    for place, header in enumerate(table.grid.headers):
        role, cells = roles.get(place), table.grid.cells[place]
        if (role and header in used and _why_spent(role) != DATE_PART) or not (header or cells.count()):
            continue
        key = OTHER + (header_key(header) or header)
        while key in texts:
            key += "+"
        texts[key], out.headers[key] = cells, (header,)
        if role and role != "broad_type":
            out.bookkeeping[header] = _why_spent(role) or never_reason(header) or BOOKKEEPING
        elif header_key(header) == "id" and is_row_number(cells):
            out.bookkeeping[header] = "a row number"
        if table.habits or _has_numbers(cells):
            idle = header in out.bookkeeping or never_reason(header)
            readings[key] = numbers.parse_numbers(cells, ".") if idle else table.number(place)
    out.frame = pd.concat([out.frame, pd.DataFrame(texts, index=table.index)], axis=1)
    out.numbers = pd.DataFrame(readings, index=table.index)


def _why_spent(role: str) -> str | None:
    """Why a column is no predictor when its role gave no column of the records."""
    return REASONS["coordinates"] if role in ("latitude", "longitude") else role_named(role).why_never


def _has_numbers(cells: pd.Series) -> bool:
    """A quick look, which saves parsing a column of words."""
    sample = numbers.sample_of(cells, 50)
    return sum(bool(numbers.match_number(cell)) for cell in sample) >= 0.3 * len(sample)
