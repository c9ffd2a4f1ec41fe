"""valuation.xlsx: each grid with live formulas, the rates, and the market's level by month."""

import io
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from analysis.outputs.estimates import candidate_rows
from analysis.own_outputs import WORKBOOK_MARK
from analysis.present import phrases
from analysis.present.formats import Voice, capital
from analysis.present.tables import grid
from analysis.results import Results
from analysis.results.homes import LOCATION, Home

MONEY, SHARE, WHOLE_SHARE, NUMBER, DAY, MONTH = "#,##0", "0.0%", "0%", "General", "d mmm yyyy", "mmm yyyy"
OWN, FIRST_SALE = 1, 2  # These are the columns of the home and of its first comparable.
HOW_TO_USE = (
    "Change a shaded cell, and the value follows. Weights count in proportion, so they need not total 100%. "
    "They do not follow the gross adjustment here."
)


@dataclass(frozen=True)
class Formula:
    text: str
    value: float  # A program that does not recalculate shows this.


class Sheet:
    """Written row by row. Only a `Formula` becomes one, so a user's text stays text."""

    def __init__(self, book: Workbook, name: str, widths: list[int]) -> None:
        self.sheet, self.name, self.next_row = book.add_worksheet(name), name, 0
        self.format = cache(lambda **look: book.add_format(look))
        for column, width in enumerate(widths):
            self.sheet.set_column(column, column, width)
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)

    def add(self, *values: object, shown_as: str = NUMBER, bold: bool = False, is_input: bool = False) -> int:
        """Returns the row's number."""
        row, self.next_row = self.next_row, self.next_row + 1
        for column, value in enumerate(values):
            look: dict[str, Any] = {"bold": bold, "align": "right" if column else "left"}
            if isinstance(value, str):
                self.sheet.write_string(row, column, value, self.format(**look, text_wrap=column > 0))
            elif isinstance(value, Formula):
                look |= {"num_format": shown_as}
                self.sheet.write_formula(row, column, value.text, self.format(**look), value.value)
            elif isinstance(value, datetime) and pd.notna(value):
                look |= {"num_format": DAY if shown_as == DAY else MONTH}
                self.sheet.write_datetime(row, column, value, self.format(**look))
            elif pd.notna(value):
                look |= {"num_format": shown_as} | ({"bg_color": "#fff6d6"} if is_input else {})
                self.sheet.write_number(row, column, value, self.format(**look))
        return row


def valuation_workbook(results: Results) -> bytes:
    assert results.homes
    file = io.BytesIO()
    homes = {f"Home {number}": home for number, home in enumerate(results.homes.all, 1) if home.comparables}
    with Workbook(file, {"in_memory": True}) as book:
        # The date is that of the data, so that the same valuation gives the same file.
        created = pd.Timestamp(results.sales.as_of or "2000-01-01").to_pydatetime()
        book.set_properties({"title": "Valuation", "keywords": WORKBOOK_MARK, "created": created})
        grids = [GridSheet(Sheet(book, name, [44, *[18] * 7]), home, results) for name, home in homes.items()]
        _rates(Sheet(book, "Rates", [10, 34, 22, 14, *[14] * 6]), grids)
        _market(Sheet(book, "Market level", [14, *[12] * len(homes)]), homes)
        _candidates(Sheet(book, "Candidates", [8, 8, 22, *[16] * 20]), results)
    return file.getvalue()


class GridSheet:
    def __init__(self, sheet: Sheet, home: Home, results: Results) -> None:
        self.sheet, self.home, self.results, self.voice = sheet, home, results, Voice.of(results.sales)
        self.columns = range(FIRST_SALE, FIRST_SALE + len(home.comparables))
        self.rate_rows: dict[str, int] = {}
        self.price_row = self._heading()
        self._totals([self._line(name) for name in home.comparables[0].adjustments])
        for note in phrases.own_notes(home, self.voice):
            sheet.add(note)

    def _heading(self) -> int:
        sheet, home, voice = self.sheet, self.home, self.voice
        sales = [each.sale for each in home.comparables]
        sheet.add(phrases.home_title(home.facts, self.results), bold=True)
        if prepared := phrases.prepared(home, self.results):
            sheet.add(prepared)
        sheet.add(HOW_TO_USE)
        sheet.add()
        sheet.add("Line", "The home", *(f"{capital(voice.sale)} {n + 1}" for n in range(len(sales))), bold=True)
        sheet.add("Address", *(phrases.home_name(row, self.results, "Row") for row in (home.facts, *sales)))
        if home.valued_at:
            shown_as = MONTH if self.results.description.dates_are_months else DAY
            sheet.add("Date", *(row.get("sale_date") for row in (home.facts, *sales)), shown_as=shown_as)
        if any(each.concessions for each in home.comparables):
            sheet.add(grid.CONCESSIONS, None, *(sale["concessions"] for sale in sales), shown_as=MONEY)
        prices = (sale["price"] for sale in sales)
        return sheet.add(capital(voice.price), None, *prices, shown_as=MONEY, bold=True, is_input=True)

    def _line(self, name: str) -> int:
        """Writes a line's facts, rate and amounts. Returns the row of the amounts."""
        sheet, found = self.sheet, self.home.comparables
        line, keys = [each.adjustments[name] for each in found], self.home.line_keys.get(name, ())
        if all(each.rate is None for each in line):  # The preparer gave these as amounts.
            return sheet.add(name, None, *(each.amount for each in line), shown_as=MONEY, is_input=True)
        is_per_unit, facts_row = grid.is_per_unit(line), sheet.next_row
        for key in grid.sites_of(self.home, self.results, private=True) if name == LOCATION else keys:
            label = phrases.column_of(key, self.results.sales).label
            if is_per_unit and self.home.grid_facts is not None:
                sheet.add(label, *self.home.grid_facts[key], is_input=True)
            else:
                sheet.add(label, *grid.facts_of(self.home, key, self.results))
        basis = f"– {grid.rate_basis(line, keys, self.results)}"
        common = grid.common_rate(line)
        own_rate = xl_rowcol_to_cell(sheet.next_row, OWN, col_abs=True)
        rates = [each.rate if common is None else Formula(f"={own_rate}", common) for each in line]
        rate_label, shown_as = basis if keys else f"{name} {basis}", NUMBER if is_per_unit else SHARE
        self.rate_rows[name] = rate_row = sheet.add(rate_label, common, *rates, shown_as=shown_as, is_input=True)
        amounts: list[Formula | float] = []
        for column, each in zip(self.columns, line, strict=True):
            base = xl_rowcol_to_cell(self.price_row, column)
            if is_per_unit:
                own, other = xl_rowcol_to_cell(facts_row, OWN, col_abs=True), xl_rowcol_to_cell(facts_row, column)
                base = f"IF(COUNT({own},{other})=2,{own}-{other},0)"
            formula = Formula(f"=ROUND({xl_rowcol_to_cell(rate_row, column)}*{base},-2)", each.amount)
            amounts.append(each.amount if each.rate is None and each.amount else formula)
        return sheet.add("– adjustment", None, *amounts, shown_as=MONEY, is_input=True)

    def _totals(self, amount_rows: list[int]) -> None:
        sheet, home, voice = self.sheet, self.home, self.voice
        adjusted, net, gross = [], [], []
        for column, each in zip(self.columns, home.comparables, strict=True):
            price = xl_rowcol_to_cell(self.price_row, column)
            cells = [xl_rowcol_to_cell(row, column) for row in amount_rows] or ["0"]
            adjusted.append(Formula(f"={'+'.join([price, *cells])}", each.adjusted_price))
            net.append(Formula(f"=({'+'.join(cells)})/{price}", each.net))
            gross.append(Formula(f"=({'+'.join(f'ABS({cell})' for cell in cells)})/{price}", each.gross))
        adjusted_row = sheet.add(f"Adjusted {voice.price}", None, *adjusted, shown_as=MONEY, bold=True)
        sheet.add("Net adjustment", None, *net, shown_as=SHARE)
        sheet.add("Gross adjustment", None, *gross, shown_as=SHARE)
        prices, weights = (xl_range(row, FIRST_SALE, row, self.columns[-1]) for row in (adjusted_row, sheet.next_row))
        shares = (each.weight for each in home.comparables)
        sheet.add("Weight", Formula(f"=SUM({weights})", 1), *shares, shown_as=WHOLE_SHARE, is_input=True)
        value = Formula(f"=SUMPRODUCT({prices},{weights})/SUM({weights})", home.comparables_value or 0)
        sheet.add(grid.VALUE, value, shown_as=MONEY, bold=True)
        sheet.add()
        sheet.add("The model's estimate, which does not follow this sheet", round(home.estimate or 0), shown_as=MONEY)
        sheet.add("Its 90% range", round(home.low or 0), round(home.high or 0), shown_as=MONEY)
        if home.opinion:
            sheet.add("The preparer's opinion", home.opinion, shown_as=MONEY, bold=True)


def _rates(sheet: Sheet, grids: list[GridSheet]) -> None:
    sheet.add("Every rate, as its grid now has it. Change a rate in the grid.")
    most = max((len(each.columns) for each in grids), default=0)
    sheet.add("Sheet", "Line", "Rate", "Whose", *(f"Comparable {number + 1}" for number in range(most)), bold=True)
    for each in grids:
        for name, row in each.rate_rows.items():
            line = [sale.adjustments[name] for sale in each.home.comparables]
            cells = [
                Formula(f"='{each.sheet.name}'!{xl_rowcol_to_cell(row, column)}", entry.rate or 0)
                for column, entry in zip(each.columns, line, strict=True)
            ]
            basis = grid.rate_basis(line, each.home.line_keys.get(name, ()), each.results)
            whose = "the preparer's" if line[0].is_preparers else "ours"
            sheet.add(each.sheet.name, name, basis, whose, *cells, shown_as=NUMBER if grid.is_per_unit(line) else SHARE)


def _candidates(sheet: Sheet, results: Results) -> None:
    header, *rows = candidate_rows(results)
    sheet.add(*header, bold=True)
    for row in rows:
        sheet.add(*row)


def _market(sheet: Sheet, homes: dict[str, Home]) -> None:
    levels = {name: 100 * (1 + home.index) for name, home in homes.items() if home.index is not None}
    if not levels:
        sheet.add("The data has no dates from which to follow the market.")
        return
    sheet.add("The price of such a home on the first of each month, where 100 is its price on the valuation date.")
    sheet.add("Month", *levels, bold=True)
    by_date = pd.DataFrame(levels).sort_index()
    for month, row in by_date[by_date.index.is_month_start].iterrows():
        sheet.add(month, *row.round(2), shown_as="0.0")
