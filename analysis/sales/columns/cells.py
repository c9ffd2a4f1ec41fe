"""One table's cells by role, and their reading as numbers."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.errors import Answer, InputError, Unsettled
from analysis.sales.columns.evidence import PRICE_ROLES, is_number
from analysis.sales.columns.recognise import recognise
from analysis.sales.columns.vocabulary import header_key, scale_in, unit_in
from analysis.sales.reading import numbers
from analysis.sales.reading.grid import Grid
from analysis.sales.reading.text import map_distinct
from analysis.sales.table import Habits
from analysis.settings import Settings

MOST_UNREAD = 0.2
NOT_A_NUMBER = "is not a number, and was read as not given"
OTHER_MARK = {".": ",", ",": "."}


class Reading(NamedTuple):
    """A column of the records, and the roles of the columns that it was made from."""

    values: pd.Series
    roles: tuple[str, ...]


class RoleCells:
    """Sales are read a column at a time. Homes to value come with the sales' `habits`, and are read row by row."""

    def __init__(self, grid: Grid, settings: Settings, habits: Habits | None = None) -> None:
        self.grid, self.settings, self.path, self.habits = grid, settings, grid.path, habits
        self.index = grid.cells.index
        self.roles = recognise(grid, settings, habits)
        places = [place for role, place in self.roles.items() if role in (*PRICE_ROLES, "original_list_price")]
        self.grid = replace(grid, cells=grid.cells.copy(deep=False))
        for place in places:
            self.grid.cells[place] = map_distinct(grid.cells[place], numbers.without_words)
        self.unreadable: dict[str, int] = {}
        self.doubts: list[pd.Series] = []  # Each says, for some rows, how a doubtful cell was read.

    def cells(self, role: str) -> pd.Series:
        if role in self.roles:
            return self.grid.cells[self.roles[role]]
        return pd.Series(None, index=self.index, dtype="str")

    def header(self, role: str) -> str:
        return self.grid.headers[self.roles[role]]

    def is_as_in_sales(self, role: str) -> bool:
        return self.habits is None or self.habits.roles.get(header_key(self.header(role))) == role

    def doubt(self, place: int, rows: pd.Series, reading: str) -> None:
        if self.habits and rows.any():
            self.doubts.append(f'{self.grid.headers[place]}: "' + self.grid.cells[place][rows] + f'" {reading}')

    @cached_property
    def values(self) -> dict[str, pd.Series]:
        return {role: self.number(place, role) for role, place in self.roles.items() if is_number(role)}

    @cached_property
    def marks_in_file(self) -> set[str]:
        places = [place for role, place in self.roles.items() if is_number(role)]
        return numbers.marks_shown(cell for place in places for cell in numbers.sample_of(self.grid.cells[place]))

    def number(self, place: int, role: str | None = None) -> pd.Series:
        cells = self.grid.cells[place]
        if self.habits:
            values = self._cell_by_cell(place, role, self.habits)
        else:
            values = numbers.parse_numbers(cells, self._mark_of_column(place, role))
        if role in ("beds", "hoa"):
            values = values.mask(cells.str.fullmatch("studio|none|no hoa", case=False, na=False), 0.0)
        if role and (unread := cells.notna() & values.isna() & cells.ne("None")).any():
            self.unreadable[self.grid.headers[place]] = int(unread.sum())
            self.doubt(place, unread, NOT_A_NUMBER)
            if role in (*PRICE_ROLES, "living_area") and not self.habits:
                self._refuse_if_many(place, cells[unread])
        return values

    def _refuse_if_many(self, place: int, unread: pd.Series) -> None:
        """Words such as "on request" are blanks. Many lost numbers would leave a biased rest."""
        unread = unread[unread.str.contains("[1-9]")]
        if len(unread) > max(MOST_UNREAD * self.grid.cells[place].count(), 2):
            example = f'"{unread.iloc[0][:40]}" in row {unread.index[0]}'
            cause = f'{len(unread):,} values in "{self.grid.headers[place]}" are not single numbers, such as {example}.'
            raise InputError(self.path, cause, "Write each as one number, or name another column under [columns].")

    def _mark_of_column(self, place: int, role: str | None) -> str:
        cells = self.grid.cells[place]
        if self.settings.decimal:
            return self.settings.decimal
        if not (ambiguous := numbers.first_ambiguous(cells.drop_duplicates())):
            return "."
        row, digits = ambiguous
        if mark := self._mark_by_role(digits, role):
            return mark
        for shown in (numbers.marks_shown(cells.dropna().unique()), self.marks_in_file):
            if len(shown) == 1:
                return min(shown)
        if self.grid.separator != ";":
            return "."
        cause = f'"{digits}" in row {row} of "{self.grid.headers[place]}" could be a decimal or thousands.'
        answers = [Answer("decimal", mark) for mark in ",."]
        raise Unsettled(self.path, cause, 'Set decimal = "." or decimal = "," in study.toml.', answers)

    def _mark_by_role(self, digits: str, role: str | None) -> str | None:
        """No home costs 250.000 or measures 1.250, and none has 1,125 baths."""
        is_price = role in PRICE_ROLES and not self.settings.price_scale and scale_in(self.header(role)) == 1
        if is_price or role in ("year_built", "assessed_value") or (role == "living_area" and len(digits) == 5):
            return OTHER_MARK[digits[-4]]
        return digits[-4] if role in ("latitude", "longitude", "baths") else None

    def _cell_by_cell(self, place: int, role: str | None, habits: Habits) -> pd.Series:
        usual = self.settings.decimal or {",": ".", ";": habits.decimal or ","}.get(self.grid.separator)
        usual = usual or (self.grid.separator and habits.decimal) or "."

        def read(cell: str) -> float:
            digits = numbers.ambiguous_digits(cell)
            return numbers.parse_number(cell, (digits and self._mark_by_role(digits, role)) or usual)

        def is_doubtful(cell: str) -> bool:
            digits = numbers.ambiguous_digits(cell)
            return bool(digits and not self._mark_by_role(digits, role))

        cells = self.grid.cells[place]
        if usual == "," or self.grid.separator == ";":
            doubtful = map_distinct(cells, is_doubtful, float).eq(1)
            self.doubt(place, doubtful, f'was read with "{usual}" as the decimal mark')
        return map_distinct(cells, read, float)

    def units_in_cells(self, role: str) -> pd.Series:
        def unit(cell: str) -> str | None:
            match = None if cell.isdigit() else numbers.match_number(cell)
            return unit_in(match["unit"]) if match and match["unit"] else None

        return map_distinct(self.cells(role), unit)


def fits_better_scaled(values: pd.Series, factor: float, usual: float) -> pd.Series:
    """Where a value times the factor is nearer the usual one, as a ratio, than the value itself is."""
    gap = np.log(values.where(values > 0) / usual)
    return (gap + np.log(factor)).abs() < gap.abs()
