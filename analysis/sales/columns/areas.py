"""Living areas and lots, in the study's unit."""

from typing import NamedTuple

import pandas as pd

from analysis.sales.columns.cells import Reading, RoleCells, fits_better_scaled
from analysis.sales.columns.vocabulary import header_is, unit_in
from analysis.sales.reading.text import map_distinct

SQUARE_FEET = {"sqft": 1.0, "sqyd": 9.0, "sqm": 1 / 0.3048**2, "acres": 43_560.0, "hectares": 10_000 / 0.3048**2}
LARGER_UNIT = {"sqft": "acres", "sqm": "hectares"}
SMALLEST_LOT = {"sqft": 30, "sqm": 5}  # A smaller number is in acres or hectares.
USUAL_LOT = {"sqft": 7000, "sqm": 600}  # A suburban lot stands in where the sales give none.
MOST_ACRES = 500  # In a column of acres, a larger number is in square feet.
TYPICAL_SQM_BELOW = 500  # A market's median home is under 500 m² and over 500 sq ft.


class Areas(NamedTuple):
    readings: dict[str, Reading]
    unit: str | None  # This is the study's unit, if the settings or the table name one.
    stale_unit: str | None


def read_areas(table: RoleCells) -> Areas:
    wanted: str | None = table.settings.area_unit
    written, stale, readings = wanted or "sqft", None, {}
    if "living_area" in table.values:
        in_header = unit_in(table.header("living_area"))
        looks_metric = table.values["living_area"].median() < TYPICAL_SQM_BELOW
        stale = _stale_unit(table, in_header, looks_metric)
        in_rows = _units_by_row(table, "living_area", "living_area_unit", in_header)
        if not (in_header or wanted) and looks_metric and header_is("metric_area", table.header("living_area")):
            in_header = "sqm"
        named = (None if stale else in_header) or (None if wanted else next(iter(in_rows.mode()), None))
        wanted = wanted or (named and ("sqm" if named in ("sqm", "hectares") else "sqft"))
        living = _converted(table.values["living_area"], in_rows.fillna(named or written), wanted or written)
        readings["living_area"] = Reading(living, ("living_area",))
        written = named if named in LARGER_UNIT and not table.habits else wanted or written
    if "lot_area" in table.values:
        lots = _converted(table.values["lot_area"], _lot_units(table, written, stale), wanted or written)
        readings["lot_area"] = Reading(lots, ("lot_area",))
    return Areas(readings, wanted, stale)


def _converted(values: pd.Series, units: pd.Series, to: str) -> pd.Series:
    factor = units.map(SQUARE_FEET).astype(float) / SQUARE_FEET[to]
    return (values * factor).round(2).mask(factor == 1, values)


def _units_by_row(table: RoleCells, role: str, unit_role: str, in_header: str | None) -> pd.Series:
    """A column of units says nothing of a column whose header names its own, as `LotSizeSquareFeet` does."""
    in_cells = table.units_in_cells(role)
    return in_cells if in_header else in_cells.fillna(map_distinct(table.cells(unit_role), unit_in))


def _stale_unit(table: RoleCells, in_header: str | None, looks_metric: bool) -> str | None:
    """The header's unit, where the settings name another and the numbers were plainly converted to that."""
    if table.habits:
        return table.habits.stale_unit if table.is_as_in_sales("living_area") else None
    wanted = table.settings.area_unit
    is_stale = wanted and in_header in LARGER_UNIT and in_header != wanted and (in_header == "sqm") != looks_metric
    return in_header if is_stale else None


def _lot_units(table: RoleCells, written: str, stale: str | None) -> pd.Series:
    lots, in_header = table.values["lot_area"], unit_in(table.header("lot_area"))
    in_rows = _units_by_row(table, "lot_area", "lot_unit", in_header)
    in_settings = table.settings.lot_unit if table.is_as_in_sales("lot_area") else None
    if table.habits and table.header("lot_area") == "lot_area" and in_settings == LARGER_UNIT[written]:
        in_settings = None  # The role's own name may as well head lots in the study's unit.
    if named := in_settings or (in_header if in_header != stale else None):
        return in_rows.fillna(named)
    larger = LARGER_UNIT[written]
    if table.habits:
        factor = SQUARE_FEET[larger] / SQUARE_FEET[written]
        in_larger = fits_better_scaled(lots, factor, table.habits.usual_lot or USUAL_LOT[written])
        table.doubt(table.roles["lot_area"], in_larger & in_rows.isna(), f"was read as {larger}")
    else:
        tiny = lots.between(0, SMALLEST_LOT[written], inclusive="neither")
        mostly = tiny[in_rows.isna() & (lots > 0)].mean() >= 0.5
        # Portals mix the two units in one column.
        in_larger = (lots < MOST_ACRES) if mostly else tiny & (lots % 1 != 0)
    return in_rows.fillna(in_larger.map({True: larger, False: written}))
