"""One table's cells as typed values under role names."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.sales import numbers
from analysis.sales.dates import DATE_TYPE, dates_from_parts, parse_dates
from analysis.sales.read import Grid
from analysis.sales.recognise import NUMBER_ROLES, PRICE_ROLES, is_row_number, recognise
from analysis.sales.text import map_distinct, postal_code
from analysis.sales.vocabulary import header_key, never_reason, unit_in, values_are
from analysis.settings import Settings

OTHER = "other_"  # starts the key of a column that has no role
TEXT_ROLES = ("zip", "neighborhood", "city", "state", "property_type", "address", "unit", "id", "url")
SQUARE_FEET = {"sqft": 1.0, "sqm": 1 / 0.3048**2, "acres": 43_560.0, "hectares": 10_000 / 0.3048**2}
NUMBER_LIKE = r"^\D{0,4}\d[\d\s.,'’]*(?:[eE][-+]?\d+)?(?:\D{0,12}|\D{1,4}2)$"
MONTHS_PER_PAYMENT = {"semi": 6, "annual": 12, "year": 12, "quarter": 3}


@dataclass
class Records:
    """Roles are typed. Other columns are text, with their reading as numbers beside them."""

    frame: pd.DataFrame
    numbers: pd.DataFrame
    headers: dict[str, tuple[str, ...]]  # column key to the headers that it was read from
    notices: int = 0
    unreadable: dict[str, int] = field(default_factory=dict)
    bookkeeping: dict[str, str] = field(default_factory=dict)  # header to why it is no predictor
    area_unit: str | None = None
    currency: str | None = None


def to_records(grid: Grid, settings: Settings, *, keep_sparse_rows: bool = False) -> Records:
    return _Reader(grid, settings, keep_sparse_rows).records()


class _Reader:
    def __init__(self, grid: Grid, settings: Settings, keep_sparse_rows: bool) -> None:
        self.path, self.separator, self.settings = grid.path, grid.separator, settings
        notice = _notices(grid, keep_sparse_rows)
        self.grid = Grid(grid.path, grid.headers, grid.cells[~notice])
        self.roles = recognise(self.grid, settings)
        index = self.grid.cells.index
        frame = pd.DataFrame({"file": grid.path.name, "row": index}, index=index)
        self.out = Records(frame, pd.DataFrame(index=index), {}, int(notice.sum()))

    def records(self) -> Records:
        values = {role: self.number(place, role) for role, place in self.roles.items() if role in NUMBER_ROLES}
        self.read_areas(values)
        self.read_price(values)
        self.read_dates()
        for role in ("beds", "year_built", "latitude", "longitude", "days_on_market", "assessed_value"):
            if role in values:
                self.put(role, values[role], role)
        if "land_value" in values:
            total = values["land_value"] + values["building_value"]
            self.put("assessed_value", total, "land_value", "building_value")
        if whole := next((role for role in ("baths", "full_baths", "whole_baths") if role in values), None):
            halves = values["half_baths"].fillna(0) / 2 if "half_baths" in values else 0
            self.put("baths", values[whole] + halves, whole, "half_baths")
        if "hoa" in values:
            self.read_dues(values["hoa"])
        for role in TEXT_ROLES:
            if role in self.roles:
                self.put(role, self.cells(role), role)
        if "zip" in self.roles:
            in_states = self.out.area_unit != "sqm"
            self.out.frame["zip"] = map_distinct(self.cells("zip"), lambda code: postal_code(code, in_states))
        self.read_others()
        return self.out

    def cells(self, role: str) -> pd.Series:
        if role in self.roles:
            return self.grid.cells[self.roles[role]]
        return pd.Series(None, index=self.grid.cells.index, dtype="str")

    def header(self, role: str) -> str:
        return self.grid.headers[self.roles[role]]

    def put(self, key: str, values: pd.Series, *roles: str) -> None:
        self.out.frame[key] = values
        self.out.headers[key] = tuple(self.header(role) for role in roles if role in self.roles)

    @cached_property
    def marks_in_file(self) -> set[str]:
        places = [place for role, place in self.roles.items() if role in NUMBER_ROLES]
        return numbers.marks_shown(cell for place in places for cell in numbers.sample_of(self.grid.cells[place]))

    def decimal_mark(self, place: int, role: str | None) -> str:
        cells = self.grid.cells[place]
        if self.settings.decimal:
            return self.settings.decimal
        if not (ambiguous := numbers.first_ambiguous(cells.drop_duplicates())):
            return "."
        row, digits = ambiguous
        seen, opposite = digits[-4], {".": ",", ",": "."}[digits[-4]]
        if role in (*PRICE_ROLES, "year_built", "assessed_value") or (role == "living_area" and len(digits) == 5):
            return opposite  # no home costs 250.000 or measures 1.250
        if role in ("latitude", "longitude", "baths"):
            return seen
        for shown in (numbers.marks_shown(cells.dropna().unique()), self.marks_in_file):
            if len(shown) == 1:
                return min(shown)
        if self.separator != ";":
            return "."
        cause = f'"{digits}" in row {row} of "{self.grid.headers[place]}" could be a decimal or thousands.'
        raise InputError(self.path, cause, 'Set decimal = "." or decimal = "," in study.toml.')

    def number(self, place: int, role: str | None = None) -> pd.Series:
        cells = self.grid.cells[place]
        values = numbers.parse_numbers(cells, self.decimal_mark(place, role))
        if role in ("beds", "hoa"):
            values = values.mask(cells.str.fullmatch("studio|none|no hoa", case=False, na=False), 0.0)
        if role and (unreadable := int(cells.count() - values.count())):
            self.out.unreadable[self.grid.headers[place]] = unreadable
        return values

    def units_in_cells(self, role: str) -> pd.Series:
        def unit(cell: str) -> str | None:
            match = None if cell.isdigit() else numbers.match_number(cell)
            return unit_in(match["unit"]) if match and match["unit"] else None

        return map_distinct(self.cells(role), unit)

    def read_areas(self, values: dict[str, pd.Series]) -> None:
        unit: str | None = self.settings.area_unit
        if "living_area" in values:
            typed = self.units_in_cells("living_area")
            unit = unit or unit_in(self.header("living_area")) or next(iter(typed.mode()), None)
            factor = typed.map(SQUARE_FEET).astype(float) / SQUARE_FEET[unit or "sqft"]
            self.put("living_area", values["living_area"] * factor.fillna(1), "living_area")
        self.out.area_unit = unit
        if "lot_area" in values:
            lots, base = values["lot_area"], unit or "sqft"
            typed = self.units_in_cells("lot_area").fillna(map_distinct(self.cells("lot_unit"), unit_in))
            named = self.settings.lot_unit or unit_in(self.header("lot_area"))
            # No ordinary lot is 30 square feet, so such numbers are the larger unit.
            tiny = lots[typed.isna() & (lots > 0)].median() < (30 if base == "sqft" else 5)
            assumed = named or ({"sqft": "acres"}.get(base, "hectares") if tiny else base)
            factor = typed.fillna(assumed).map(SQUARE_FEET).astype(float) / SQUARE_FEET[base]
            self.put("lot_area", (lots * factor).round(2), "lot_area")

    def read_price(self, values: dict[str, pd.Series]) -> None:
        """A row's price is a sold or an asking price, and neither ever stands in for the other."""
        frame = self.out.frame
        blank = pd.Series(np.nan, index=frame.index)
        closed, plain, asked, last = (values.get(role, blank) for role in PRICE_ROLES)
        closed = closed.where(closed > 0)

        def marked(kind: str) -> pd.Series:
            return values_are(kind, self.cells("sale_type")) | values_are(kind, self.cells("status"))

        sold = marked("sold")
        only_asked = asked.notna() & closed.isna() & plain.isna()
        has_sold_prices = bool({"sold_price", "price", "last_sale_price"} & values.keys())
        listing = (~sold & (marked("listing") | only_asked)) | ("list_price" in values and not has_sold_prices)
        if "sold_price" in values:
            sold_price = closed
        elif "price" in values:
            sold_price = plain
        else:
            sold_price = last
        frame["plan"], frame["rental"] = (
            marked("plan"),
            marked("rental") | values_are("rental", self.cells("property_type")),
        )
        frame["from_portal"] = self.cells("sale_type").notna()
        frame["listing"] = listing
        frame["sold"] = sold | closed.notna()
        price = sold_price.mask(listing, asked.fillna(plain).fillna(closed if self.only("sold_price") else blank))
        if self.settings.price_kind and not {"status", "sale_type"} & self.roles.keys():
            frame["listing"] = self.settings.price_kind == "asking"
        order = (
            ("list_price", "price", "sold_price")
            if listing.mean() > 0.5
            else ("sold_price", "price", "last_sale_price")
        )
        if used := next((role for role in (*order, *PRICE_ROLES) if role in values), None):
            self.put("price", price, used)
            in_header = re.search(r"[€£¥]|\b(EUR|GBP|CHF|CAD|AUD)\b", self.header(used).upper().replace("_", " "))
            symbol = pd.Series([f"{in_header[0]}1"]) if in_header else self.cells(used)
            self.out.currency = numbers.currency_shown(symbol)
            for role in set(PRICE_ROLES) & values.keys() - {used}:
                self.out.bookkeeping[self.header(role)] = "derived from price, or stands in for it"

    def only(self, role: str) -> bool:
        return set(PRICE_ROLES) & self.roles.keys() == {role}

    def read_dates(self) -> None:
        frame, order = self.out.frame, self.settings.date_order
        if "sale_date" in self.roles:
            cells = self.cells("sale_date").mask(frame["listing"])
            self.put("sale_date", parse_dates(cells, order, self.path, self.header("sale_date")), "sale_date")
            if unreadable := int(cells.count() - frame["sale_date"].count()):
                self.out.unreadable[self.header("sale_date")] = unreadable
        elif "sale_year" in self.roles:
            months = self.cells("sale_month") if "sale_month" in self.roles else None
            dates = dates_from_parts(self.cells("sale_year").mask(frame["listing"]), months)
            self.put("sale_date", dates, "sale_year", "sale_month")
        if "list_date" in self.roles:
            try:
                listed = parse_dates(self.cells("list_date"), order, self.path, self.header("list_date"))
            except InputError:  # it only tells a new listing from an old one
                listed = pd.Series(pd.NaT, index=frame.index, dtype=DATE_TYPE)
            frame["list_date"] = listed

    def read_dues(self, dues: pd.Series) -> None:
        """Monthly dues. Blank means none, except on rows whose source does not report dues."""
        frame = self.out.frame

        def months(period: str) -> int:
            return next((count for word, count in MONTHS_PER_PAYMENT.items() if word in period.lower()), 1)

        dues = dues / map_distinct(self.cells("hoa_period"), months, float).fillna(1)
        undated = frame["sale_date"].isna() if "sale_date" in frame else False
        silent = frame["from_portal"] & ~frame["listing"] & undated
        reported = ~silent & (frame["from_portal"] | dues.notna().any())
        self.put("hoa", dues.mask(self.cells("hoa").isna() & reported, 0.0), "hoa")

    def read_others(self) -> None:
        roles = {place: role for role, place in self.roles.items()}
        used = {header for headers in self.out.headers.values() for header in headers}
        texts, readings = {}, {}
        for place, header in enumerate(self.grid.headers):
            role, cells = roles.get(place), self.grid.cells[place]
            if (role and header in used and role not in ("sale_year", "sale_month")) or not (header or cells.count()):
                continue
            key = OTHER + (header_key(header) or header)
            while key in texts:
                key += "+"
            texts[key], self.out.headers[key] = cells, (header,)
            if role:
                why = "part of the sale date" if role in ("sale_year", "sale_month") else "the portal's bookkeeping"
                self.out.bookkeeping.setdefault(header, never_reason(header) or why)
            elif header_key(header) == "id" and is_row_number(cells):
                self.out.bookkeeping[header] = "a row number"
            sample = numbers.sample_of(cells, 50)
            if sum(bool(numbers.match_number(cell)) for cell in sample) >= 0.3 * len(sample):
                idle = header in self.out.bookkeeping or never_reason(header)
                readings[key] = numbers.parse_numbers(cells, ".") if idle else self.number(place)
        self.out.frame = pd.concat([self.out.frame, pd.DataFrame(texts, index=self.out.frame.index)], axis=1)
        self.out.numbers = pd.DataFrame(readings, index=self.out.frame.index)


def _notices(grid: Grid, keep_sparse_rows: bool) -> pd.Series:
    """Blank lines, notices, footers, totals, rows of units and repeated headers."""
    cells = grid.cells
    if cells.empty:
        return pd.Series(False, index=cells.index)
    # All the cells as one column: a pattern is then applied once, and not once per column.
    flat = pd.concat([cells[place] for place in cells], ignore_index=True)

    def by_row(marks: pd.Series) -> np.ndarray:
        return marks.to_numpy(bool).reshape(cells.shape[::-1])

    present = by_row(flat.notna())
    filled = pd.Series(present.sum(axis=0), index=cells.index)
    numeric = by_row(flat.str.contains(NUMBER_LIKE, na=False)).sum(axis=0)
    headers = pd.array([header.lower() for header in grid.headers], dtype="str").repeat(len(cells))
    as_header = by_row(flat.str.lower() == headers).sum(axis=0)
    first = flat.iloc[present.argmax(axis=0) * len(cells) + np.arange(len(cells))].set_axis(cells.index)
    total = first.str.contains(r"(?i)^(?:(?:grand |sub ?)?totals?|sum|average|avg|median|mean|count)\s*:?$", na=False)
    if keep_sparse_rows:  # a home that is barely described still keeps its row
        sentence = (filled <= 2) & (numeric == 0) & first.str.contains(r"^\D\S*(?:\s\S+){5}|^```", na=False)
        return (filled == 0) | sentence | total | (as_header >= 2)
    sparse = (filled <= 2) & (filled < filled.quantile(0.9) / 2) & (numeric < 2)
    return (numeric == 0) | sparse | total | (as_header >= 2)
