"""A series of dates and values, such as a price index, as FRED or a statistics office exports it."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.sales.calendar import DAYS_PER_MONTH, YEAR
from analysis.sales.calendar import QUARTER as QUARTER_MONTHS
from analysis.sales.reading.dates import DATE_TYPE, QUARTER, dates_from_parts, month_number, parse_date
from analysis.sales.reading.formats import read_named_file
from analysis.sales.reading.grid import Grid
from analysis.sales.reading.numbers import marks_shown, parse_numbers
from analysis.sales.reading.text import map_distinct, whole_number
from analysis.sales.table import Series
from analysis.settings import Settings
from analysis.sources import Source

INFLATION, MORTGAGE_RATE, INCOME = "inflation", "mortgage_rate", "income"
LONGEST_GAP = 3  # So many months are bridged, or one value of a quarterly or yearly series.
VALUE_HEADERS = r"(?i)(obs.?)?value|.*\b30.?(y|US).*"  # The second is the 30-year rate among a lender's others.
LEAST_LEVEL, MOST_STEP = 30, 0.02  # A small figure that moves more in its usual month is a rate, and not a level.
LEAST_PERCENT, MOST_PERCENT = 0.25, 50
CURE = "Give a table with a column of dates and one of values."


def read_series(source: Source) -> dict[str, Series]:
    return {name: _read(name, path, source.settings.series.tables[name]) for name, path in source.series_files.items()}


def _read(name: str, path: Path, named: str) -> Series:
    grid = read_named_file(path, Settings(), named)
    dates, columns = _by_month_across(grid) or _by_date_down(grid)
    numbers = {header: _numbers(cells, grid.separator) for header, cells in columns.items()}
    numbers = {header: values for header, values in numbers.items() if values.count() >= max(len(dates) / 2, 2)}
    found = {header: _by_month(dates, values, path) for header, values in numbers.items()}
    if name == INFLATION and found and not (found := {key: each for key, each in found.items() if _is_a_level(each)}):
        cure = "Give the price index itself, such as FRED's CPIAUCNS."
        raise InputError(path, "this looks like a rate of inflation, and not the level of prices.", cure)
    found = {header: each for header, each in found.items() if re.fullmatch(VALUE_HEADERS, header)} or found
    found = {header: each for header, each in found.items() if each.values.nunique() > 1} or found
    if len(found) != 1:
        cause = f"any of {', '.join(found)} could be the series." if found else "this has no column of values by date."
        raise InputError(path, cause, CURE)
    (series,) = found.values()
    if name == MORTGAGE_RATE and series.values.max() < LEAST_PERCENT:
        series = Series(100 * series.values, series.step, series.bridged)
    if series.values.min() < 0 or (
        series.values.max() > MOST_PERCENT if name == MORTGAGE_RATE else not series.values.all()
    ):
        raise InputError(
            path, f"values from {series.values.min():g} to {series.values.max():g} cannot be {name}.", CURE
        )
    return series


def _numbers(cells: pd.Series, separator: str) -> pd.Series:
    shown = marks_shown(cells.dropna())
    return parse_numbers(cells, min(shown) if len(shown) == 1 else "," if separator == ";" else ".")


def _by_month_across(grid: Grid) -> tuple[pd.Series, dict[str, pd.Series]] | None:
    """The Bureau of Labor Statistics gives a row to each year, and a column to each month."""
    months = {place: header for place, header in enumerate(grid.headers) if header.isalpha() and month_number(header)}
    if len(months) != YEAR:
        return None
    rows = grid.cells.melt(0, list(months), "month").assign(month=lambda rows: rows["month"].map(months))
    dates = dates_from_parts(rows[0], rows["month"]).dropna()
    return dates, {"value": rows["value"][dates.index]}


def _by_date_down(grid: Grid) -> tuple[pd.Series, dict[str, pd.Series]]:
    """The dates are in the column that has the most of them. A row with no date is a title or a note."""
    cells = pd.concat([pd.DataFrame([grid.headers], dtype="str"), grid.cells], ignore_index=True)
    candidates: list[tuple[tuple[int, ...], pd.Series]] = [((place,), _dates(cells[place])) for place in cells]
    for year, part in zip(cells.columns, cells.columns[1:], strict=False):
        if re.fullmatch(r"(?i)month|period", grid.headers[part]):
            candidates.append(((year, part), dates_from_parts(cells[year], cells[part].str.removeprefix("M")).dropna()))

    def merit(candidate: tuple[tuple[int, ...], pd.Series]) -> tuple[bool, int]:
        places, dates = candidate
        could_be_amounts = cells[places[0]][dates.index].str.fullmatch(r"\d{5}([.,]\d+)?").all()
        return not could_be_amounts and len(dates) > len(grid.cells) / 20, dates.nunique()

    places, dates = max(candidates, key=merit, default=((), pd.Series(dtype=DATE_TYPE)))
    others = {place: header for place, header in enumerate(grid.headers) if place not in places}
    return dates, {
        header or f"column {place + 1}": cells[place][dates.index]
        for place, header in others.items()
        if not re.fullmatch(r"(?i)year|month|quarter|period", header)
    }


def _dates(cells: pd.Series) -> pd.Series:
    """A file that has years, quarters and months one after the other is read by the shortest of them."""
    cells = map_distinct(cells, whole_number)
    orders = [map_distinct(cells, partial(parse_date, day_first=each), DATE_TYPE).dropna() for each in (False, True)]
    # Read the wrong way round, the dates of a series jump about, and a monthly one falls on different days.
    dates = max(
        orders,
        key=lambda each: (
            len(each),
            each.is_monotonic_increasing or each.is_monotonic_decreasing,
            -each.dt.day.nunique(),
        ),
    )
    length = cells[dates.index].map(
        lambda cell: YEAR if len(cell) == 4 else QUARTER_MONTHS if QUARTER.fullmatch(cell.lower()) else 1
    )
    return dates[length == length.min()]


def _by_month(dates: pd.Series, values: pd.Series, path: Path) -> Series:
    given = values.set_axis(pd.DatetimeIndex(dates)).dropna().sort_index()
    if (given.groupby(level=0).nunique() > 1).any():
        raise InputError(path, "this has several values for one date.", "Keep the rows of one series and one region.")
    usual_gap = given.index.unique().to_series().diff().dt.days.quantile(0.25) / DAYS_PER_MONTH
    step, frequency = (YEAR, "Y") if usual_gap > 8 else (QUARTER_MONTHS, "Q") if usual_gap > 2.5 else (1, "M")
    means = given.groupby(given.index.to_period(frequency)).mean()
    means = means.reindex(pd.period_range(means.index[0], means.index[-1]))
    gap_length = means.isna().groupby(means.notna().cumsum()).transform("sum")
    is_bridged = means.isna() & (gap_length <= max(LONGEST_GAP // step, 1))
    means = means.mask(is_bridged, means.interpolate())
    months = pd.period_range(means.index[0].start_time, periods=step * len(means), freq="M")
    return Series(pd.Series(np.repeat(means.to_numpy(), step), months), step, months[np.repeat(is_bridged, step)])


def _is_a_level(series: Series) -> bool:
    values = series.values.dropna()[:: series.step]
    if values.min() <= 0:
        return False
    return bool(values.median() >= LEAST_LEVEL or np.log(values).diff().abs().mean() <= MOST_STEP * series.step**0.5)
