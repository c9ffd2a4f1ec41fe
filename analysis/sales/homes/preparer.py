"""What the person who prepares a valuation supplies: an opinion, lines of their own and rates. No model sees any."""

import math
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.errors import InputError
from analysis.sales.columns.predictors import LANDMARK
from analysis.sales.columns.stack import require_column
from analysis.sales.columns.vocabulary import header_key
from analysis.sales.homes import OPINION, PREPARED_FOR
from analysis.sales.homes.named_sales import Finder, names_in
from analysis.sales.reading import numbers
from analysis.sales.reading.formats import read_named_file
from analysis.sales.reading.grid import Grid
from analysis.sales.table import Sales
from analysis.settings import Settings
from analysis.sources import Source

OWN_LINES = "own_lines"
COLUMNS = ("home", "comparable", "line", "amount", "note")
LONGEST_LINE = 60  # A grid's first column can still hold this many characters.


@dataclass(frozen=True)
class OwnLine:
    """One row of an adjustments file, for one comparable or for all."""

    where: str  # A message names this file and row.
    sale: int | None  # This is a position in `Sales.frame`.
    name: str
    amount: float  # It is added to the comparable's price.
    is_share: bool  # The amount is then a share of that price.
    note: str


def opinions(cells: pd.DataFrame, rows: pd.Series, settings: Settings, where: Path) -> dict[str, pd.Series]:
    """For each home's spreadsheet row: the preparer's concluded value, and whom it is for."""
    given = cells.reindex(index=rows, columns=[OPINION, PREPARED_FOR])
    values = dict.fromkeys(rows, math.nan)
    for row, cell in given[OPINION].dropna().items():
        values[row], is_share = _amount(cell, settings, f"{where}, row {row}, {OPINION}")
        if is_share or values[row] < settings.min_price:
            raise InputError(f"{where}, row {row}, {OPINION}", f'"{cell}" is not a price.', "Write it in full.")
    return {OPINION: rows.map(values), PREPARED_FOR: given[PREPARED_FOR].astype("str").set_axis(rows.index)}


def with_own_lines(homes: pd.DataFrame, path: Path, source: Source, sales: Sales) -> pd.DataFrame:
    """The homes, each with the rows of an adjustments file that name it."""
    table = _by_column(read_named_file(path, source.settings))
    among_homes, among_sales = Finder(homes, "home"), Finder(sales.frame)
    found: list[dict[tuple[int | None, str], OwnLine]] = [{} for _ in range(len(homes))]
    spellings: dict[str, str] = {}
    for row, cells in table.dropna(how="all").astype("str").fillna("").iterrows():
        where, name = f"{path}, row {row}", " ".join(cells["line"].split())
        if not 0 < len(name) <= LONGEST_LINE:
            cure = f"Name it in at most {LONGEST_LINE} characters, such as Condition, and put the rest in the note."
            raise InputError(where, "the line's name is missing or too long.", cure)
        if not cells["home"] and len(homes) > 1:
            raise InputError(where, "no home is named.", "Give its address, its parcel number or its row.")
        own = found[among_homes.one(cells["home"], f"{where}, home") if cells["home"] else 0]
        amount, is_share = _amount(cells["amount"], source.settings, f"{where}, amount")
        name = spellings.setdefault(name.casefold(), name)
        named: list[int | None] = [
            among_sales.one(each, f"{where}, comparable") for each in names_in(cells["comparable"])
        ]
        for sale in named or [None]:
            if (sale, name) in own:
                raise InputError(where, f'"{name}" was already given in {own[sale, name].where}.', "Keep one row.")
            own[sale, name] = OwnLine(where, sale, name, amount, is_share, " ".join(cells["note"].split()))
    return homes.assign(**{OWN_LINES: pd.Series([tuple(own.values()) for own in found], homes.index, object)})


def _by_column(grid: Grid) -> pd.DataFrame:
    keys = list(map(header_key, grid.headers))
    wanted = f"Its columns are {', '.join(COLUMNS)}."
    for place, key in enumerate(keys):
        if (key not in COLUMNS or key in keys[:place]) and grid.cells[place].count():
            raise InputError(grid.path, f'the column "{grid.headers[place]}" is unknown or repeated.', wanted)
    if lacking := [name for name in ("line", "amount") if name not in keys]:
        raise InputError(grid.path, f'there is no column "{lacking[0]}".', wanted)
    return pd.DataFrame({key: grid.cells[keys.index(key)] for key in COLUMNS if key in keys}).reindex(columns=COLUMNS)


def _amount(cell: str, settings: Settings, where: str) -> tuple[float, bool]:
    """Its value, and whether that is a share."""
    match, value = numbers.match_number(cell), numbers.parse_number(cell, settings.decimal or ".")
    if not match or math.isnan(value) or match["unit"] not in (None, "%") or "+" in cell.lstrip("(+$€£ "):
        raise InputError(where, f'"{cell}" is not an amount.', "Write a number, such as -15000.")
    if match["unit"]:
        return value / 100, True
    if 0 < abs(value) < 1:  # A spreadsheet stores 10% as 0.1, and no line is for a few cents.
        return value, True
    if not (settings.decimal or match["scale"]) and "." in (numbers.ambiguous_digits(cell) or ""):
        raise InputError(where, f'"{cell}" could be read in two ways.', "Write it with no mark between the thousands.")
    return value, False


def own_rates(source: Source, sales: Sales) -> dict[str, float]:
    """The `[rates]` setting, by column key."""
    rates = {}
    for name, amount in source.settings.rates.items():
        key = require_column(name, sales.headers, "[rates]", source)
        column = sales.column(key)
        if not column or column.kind != "number" or key in ("latitude", "longitude") or key.startswith(LANDMARK):
            cause = f'[rates] names "{name}", which is no numeric feature that a grid adjusts for.'
            raise source.mistake("rates", cause, "Give it as a line of --adjustments.", name)
        if not column.shown:
            cause = f'[rates] names "{name}", whose values are not shown.'
            raise source.mistake("rates", cause, "Name it under [labels] too.", name)
        rates[key] = amount
    return rates
