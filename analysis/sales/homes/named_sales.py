"""The sales that a homes file names as comparables to use or to skip."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.sales.columns.vocabulary import header_key
from analysis.sales.homes import SKIP, USE
from analysis.sales.homes.own_home import streets
from analysis.sales.reading.grid import Grid
from analysis.sales.rows import identity
from analysis.sales.table import Sales

MOST_USED = 6  # No more comparables fit across a page.
SEPARATORS = r"[;|\n]"
LIST_OF_NUMBERS = re.compile(r"((rows? ?)?\d[\d-]*[, ]*)+", re.I)
ROW = re.compile(r"(?:(?P<file>.+?)[, ]+)?(?P<said>rows? ?)(?P<row>\d+)|(?P<bare>\d+)", re.I)
SHOWN = 4


def split_off(grid: Grid, names: Sequence[str]) -> tuple[Grid, pd.DataFrame]:
    """The grid without these columns, whose addresses and numbers must not be taken for the home's own."""
    wanted = {header_key(name): name for name in names}
    places = {place: wanted[key] for place, key in enumerate(map(header_key, grid.headers)) if key in wanted}
    kept = [place for place in range(len(grid.headers)) if place not in places]
    if not places:
        return grid, pd.DataFrame(index=grid.cells.index)
    headers, cells = tuple(grid.headers[place] for place in kept), grid.cells[kept].set_axis(range(len(kept)), axis=1)
    return replace(grid, headers=headers, cells=cells), grid.cells[list(places)].rename(columns=places)


def named_sales(cells: pd.DataFrame, rows: pd.Series, sales: Sales, where: object) -> dict[str, pd.Series]:
    """For each of the two columns, and each home's spreadsheet row: the places in `sales.frame` that it names."""
    names = cells.reindex(index=rows, columns=[USE, SKIP])
    finder = Finder(sales.frame) if names.notna().any(axis=None) else None
    found: dict[str, list[tuple[int, ...]]] = {USE: [], SKIP: []}
    for row, own in names.iterrows():
        for column, cell in own.items():
            place = f"{where}, row {row}, {column}"
            named = [finder.one(name, place) for name in names_in(cell)] if finder and pd.notna(cell) else []
            found[column].append(tuple(dict.fromkeys(named)))
        if len(found[USE][-1]) > MOST_USED:
            raise InputError(f"{where}, row {row}", f"{USE} names over {MOST_USED} sales.", "Keep the best.")
        if set(found[USE][-1]) & set(found[SKIP][-1]):
            raise InputError(f"{where}, row {row}", "one sale is named both to use and to skip.", "Remove it from one.")
    return {column: pd.Series(named, rows.index, dtype=object) for column, named in found.items()}


def names_in(cell: str) -> list[str]:
    """Commas part numbers, but not addresses, which hold them."""
    parts = filter(None, map(str.strip, re.split(SEPARATORS, cell)))
    return [
        name
        for part in parts
        for name in (re.findall(r"(?i)(?:rows? ?)?\d[\d-]*", part) if LIST_OF_NUMBERS.fullmatch(part) else [part])
    ]


class Finder:
    """Finds a row of sales, or of homes to value, by its address, its parcel number or its spreadsheet row."""

    def __init__(self, frame: pd.DataFrame, noun: Literal["sale", "home"] = "sale") -> None:
        self.frame, self.keys, self.noun = frame, identity.home_keys(frame), noun
        self.streets = streets(self.keys)

    def one(self, name: str, where: str) -> int:
        matches = np.flatnonzero(self._matches(name))
        if len(matches) == 0 and (without_town := re.fullmatch(r"(.+),\D+", name)):
            matches = np.flatnonzero(self._matches(without_town[1]))
        if len(matches) == 0:
            cure = 'Give an address, a parcel number or a row such as "row 12"'
            if self.noun == "home":
                raise InputError(where, f'"{name}" matches no home that is being valued.', f"{cure}.")
            cure += ", of a sale that `check --csv` lists."
            raise InputError(where, f'"{name}" matches no sale that the study uses.', cure)
        if len(matches) > 1:
            rows = self.frame.iloc[matches].sort_values(["file", "row"])
            files = rows["file"] + " " if self.frame["file"].nunique() > 1 else ""
            names = ", ".join(f'"{each}"' for each in (files + "row " + rows["row"].astype("str"))[:SHOWN])
            raise InputError(where, f'"{name}" matches {len(matches)} {self.noun}s.', f"Name one by its row: {names}.")
        return int(matches[0])

    def _matches(self, name: str) -> pd.Series:
        row = ROW.fullmatch(name)
        by_row = self.frame["row"] == (int(row["row"] or row["bare"]) if row else -1)
        if row and row["said"]:
            return by_row & (self.frame["file"].str.casefold() == row["file"].casefold() if row["file"] else True)
        keys = identity.home_keys(pd.DataFrame({"id": [name], "address": [name]}, dtype="str"))
        by_address = self.keys["address"] == keys["address"][0]
        by_street = by_address if by_address.any() else self.streets == streets(keys)[0]
        return by_row | (self.keys["id"] == keys["id"][0]) | by_street
