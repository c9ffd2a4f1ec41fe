"""Rows of a table that are not homes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.sales.reading.grid import Grid

NUMBER_LIKE = r"^\D{0,4}\d[\d\s.,'’]*(?:[eE][-+]?\d+)?(?:\D{0,12}|\D{1,4}2)$"


def without_notices(grid: Grid) -> Grid:
    """For a file of homes to value, in which a home that is barely described still keeps its row."""
    return replace(grid, cells=grid.cells[~find_notices(grid, keep_sparse_rows=True)])


def find_notices(grid: Grid, keep_sparse_rows: bool) -> pd.Series:
    """Blank lines, notices, footers, totals, rows of units and repeated headers."""
    cells = grid.cells
    if cells.empty:
        return pd.Series(False, index=cells.index)
    present = cells.notna().to_numpy()
    filled = pd.Series(present.sum(axis=1), index=cells.index)
    flat = _as_one_column(cells)
    first = flat.iloc[present.argmax(axis=1) * len(cells) + np.arange(len(cells))].set_axis(cells.index)
    total = first.str.contains(r"(?i)^(?:(?:grand |sub ?)?totals?|sum|average|avg|median|mean|count)\s*:?$", na=False)
    # Two cells of plain digits settle most rows, and spare them the slower tests.
    numeric = _count_by_row(flat.str.isdigit(), cells)
    as_header = pd.Series(0, index=cells.index)
    if len(doubtful := cells[numeric < 2]):
        flat = _as_one_column(doubtful)
        numeric[doubtful.index] = _count_by_row(flat.str.contains(NUMBER_LIKE, na=False), doubtful)
        headers = pd.array([header.lower() for header in grid.headers], dtype="str").repeat(len(doubtful))
        as_header[doubtful.index] = _count_by_row(flat.str.lower() == headers, doubtful)
    if keep_sparse_rows:
        total &= first.str.contains("(?i)total|sum", na=False)
        is_prose = first.str.contains(r"^\D\S*(?:\s\S+){5}|^```", na=False)
        sentence = present[:, 0] & (filled <= 2) & (numeric == 0) & is_prose
        return (filled == 0) | sentence | total | (as_header >= 2)
    sparse = (filled <= 2) & (filled < filled.quantile(0.9) / 2) & (numeric < 2)
    return (numeric == 0) | sparse | total | (as_header >= 2)


def _as_one_column(cells: pd.DataFrame) -> pd.Series:
    """A pattern is then applied once, and not once per column."""
    return pd.concat([cells[place] for place in cells], ignore_index=True)


def _count_by_row(marks: pd.Series, cells: pd.DataFrame) -> pd.Series:
    return pd.Series(marks.to_numpy(bool).reshape(cells.shape[::-1]).sum(axis=0), index=cells.index)
