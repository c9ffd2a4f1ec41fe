"""Tables and values as a CSV holds them."""

from collections.abc import Iterator

import pandas as pd

from analysis.present import escape
from analysis.present.markup.table import Col, Table
from analysis.stats.amounts import significant
from analysis.stats.intervals import Estimate

DIGITS = 10  # A float holds more digits, but its last ones are noise.


def csv_file(table: Table) -> bytes:
    columns = [column for col in table.csv_columns or table.columns for column in _spread(col)]
    return escape.to_csv(zip(*columns, strict=True)).encode("utf-8-sig")


def data_frame(table: Table) -> pd.DataFrame:
    header, *rows = zip(*(column for col in table.csv_columns or table.columns for column in _spread(col)), strict=True)
    return pd.DataFrame(rows, columns=header)


def _spread(col: Col) -> Iterator[list[object]]:
    """A column of estimates becomes three."""
    name = col.header.removesuffix(" (95% interval)")
    yield [name, *(_cell(value.value if isinstance(value, Estimate) else value) for value in col.values)]
    if any(isinstance(value, Estimate) for value in col.values):
        for end in ("low", "high"):
            yield [f"{name}, 95% {end}", *(_cell(getattr(value, end, None)) for value in col.values)]


def _cell(value: object) -> object:
    if isinstance(value, float):
        return significant(value, DIGITS)
    return value if value is None or isinstance(value, int) else str(value)


def plain_cell(value: object) -> object:
    """A value as a command prints it in a CSV."""
    if pd.isna(value):
        return None
    if isinstance(value, float):
        return int(value) if value.is_integer() else significant(value, 12)
    return value.date().isoformat() if isinstance(value, pd.Timestamp) else value
