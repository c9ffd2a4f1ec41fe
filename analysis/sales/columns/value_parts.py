"""The parts of an assessed value beyond the land and the building, such as outbuildings and pools."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from analysis.sales.columns.evidence import MOST_ROWS_JUDGED, ROWS_TO_JUDGE, share_that
from analysis.sales.columns.words import ideas_in
from analysis.sales.reading.grid import Grid
from analysis.sales.reading.numbers import match_number, parse_numbers

# A value with one of these words is a whole, a deduction or another year's, and so no part.
NO_PART = re.compile(r"(?i)tot|tax|exempt|abate|defer|homestead|market|prev|prior|last|change")
USUAL_SHARE = (0.004, 0.5)  # Where a home has such a part, it is typically this share of the rest.
CLEARLY = 4  # With no header to go by, the prices must show a part by this many standard errors.
AT_FACE_VALUE = (0.6, 1.6)  # A dollar of a part raises the price about as much as a dollar of the rest does.


def further_parts(grid: Grid, known: Iterable[int], price: int | None, free: Iterable[int]) -> Iterator[int]:
    """The positions of the free columns that add to the `known` parts.

    A column that is headed as a value counts unless the prices deny it, and any other only if they show it.
    """
    cells = grid.cells.iloc[:: len(grid.cells) // MOST_ROWS_JUDGED + 1]
    rest = sum(parse_numbers(cells[place], ".") for place in known)
    prices = pd.Series(np.nan, cells.index) if price is None else parse_numbers(cells[price], ".")
    for place in free:
        header = grid.headers[place]
        if NO_PART.search(header) or share_that(match_number, cells[place]) < 0.9:
            continue
        shares = parse_numbers(cells[place], ".").fillna(0) / rest
        if shares.min() < 0 or not USUAL_SHARE[0] <= shares[shares > 0].median() <= USUAL_SHARE[1]:
            continue
        slope, error = _slope(shares, prices / rest)
        if {"value", "assessed"} & set(ideas_in(header)):
            is_part = not slope + 2 * error < AT_FACE_VALUE[0] / 2
        else:
            is_part = slope > CLEARLY * error and AT_FACE_VALUE[0] <= slope <= AT_FACE_VALUE[1]
        if is_part:
            yield place


def _slope(shares: pd.Series, ratios: pd.Series) -> tuple[float, float]:
    """How far prices rise over the known parts as a further one would raise them, in logs, with its standard error."""
    rows = pd.DataFrame({"x": np.log1p(shares), "y": np.log(ratios.where(ratios > 0))})
    rows = rows[np.isfinite(rows).all(axis=1)]
    rows = rows[(rows["y"] - rows["y"].median()).abs() < 1]  # Gifts and typing mistakes say nothing.
    if len(rows) < ROWS_TO_JUDGE or rows["x"].nunique() < 2:
        return np.nan, np.nan
    (slope, _), covariance = np.polyfit(rows["x"], rows["y"], 1, cov=True)
    return slope, np.sqrt(covariance[0, 0])
