"""Extreme prices that share a level, a street or a building are a submarket, such as the waterfront."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd

from analysis.roles import segments_among
from analysis.sales.columns.records import Records
from analysis.sales.columns.vocabulary import header_is, never_reason
from analysis.sales.columns.words import words_in
from analysis.sales.places.street_names import buildings, street_names
from analysis.sales.rows.expected import grid_cells

MIN_SALES = 3  # They must be at different prices, since one deed or one slip may be copied to several rows.
FURTHEST = np.log(60)  # Rows that are further from the market than this are in cents or in thousands.
SIZE_FACTOR = 5  # Homes this much smaller or larger than the usual one are in another unit of area.
CELL_DEGREES = (0.002, 0.005, 0.012)  # The cells are from about 200 m to over 1 km across.
SPARE = 1.5  # A submarket may have some sales that are not quite extreme.
MOST_WORDS = 20
WORD = re.compile(r"[^\W\d_]{4,}")


def in_a_submarket(extreme: pd.Series, gap: pd.Series, limit: float, least: float, records: Records) -> pd.Series:
    """Which of the extreme rows sold for about what most of one of their groups did.

    `gap` is each row's log price over the expected one, and `limit` the gap from which a price is extreme.
    A submarket's usual gap is at least `least`.
    """
    found = pd.Series(False, index=gap.index)
    if not extreme.any():
        return found
    rows = records.frame.loc[gap.index]
    # Like faults share a tax class or a kind of deed too, so only a column that may describe the home counts.
    features = [key for key, header in records.others.items() if _describes(header)]
    facts = pd.DataFrame({"gap": gap, "price": rows["price"], "size": np.log(rows["living_area"])})
    facts["size"] -= facts["size"].median()
    is_far = (gap.abs() >= least).to_numpy()
    for levels in chain(_places(rows), *(_parts(rows[key], extreme) for key in features)):
        if not (shared := _could_be_submarkets(levels, extreme.to_numpy(), is_far)).any():
            continue
        groups = facts[shared].groupby(levels[shared])
        usual, size = groups["gap"].transform("median"), groups["size"].transform("median")
        is_submarket = usual.abs().between(least, FURTHEST) & (groups["price"].transform("nunique") >= MIN_SALES)
        is_submarket &= size.abs() < np.log(SIZE_FACTOR)
        found[usual.index] |= is_submarket & ((gap[shared] - usual).abs() < limit)
    return found & extreme


def _could_be_submarkets(levels: pd.Series, is_extreme: np.ndarray, is_far: np.ndarray) -> np.ndarray:
    """The rows of the groups that hold an extreme price, and in which several prices and at least half are far out."""
    codes = levels.factorize()[0] + 1  # A blank gets the code 0.
    sizes, extremes, far = (np.bincount(codes, weights) for weights in (None, is_extreme, is_far))
    return (codes > 0) & ((extremes > 0) & (far >= MIN_SALES) & (2 * far >= sizes))[codes]


def _describes(header: str) -> bool:
    is_barred = never_reason(header) not in (None, "free text") or "by" in words_in(header)
    return not (is_barred or header_is("sale_terms", header) or header_is("sale_code", header))


def _parts(values: pd.Series, extreme: pd.Series) -> Iterator[pd.Series]:
    """Ways to group the rows by one column: by its level, by having any, by its ends, and by a word in it."""
    yield values
    yield values.notna()
    if values.dtype == float:
        yield from (values.rank(ascending=end) <= SPARE * extreme.sum() for end in (True, False))
    elif values.dtype == "str":
        words = Counter(word for cell in values[extreme].dropna() for word in set(WORD.findall(cell.lower())))
        shared = sorted((word for word in words if words[word] >= MIN_SALES), key=lambda word: (-words[word], word))
        if values[extreme].nunique() > 1:
            yield from (values.str.contains(word, case=False, regex=False) for word in shared[:MOST_WORDS])


def _places(rows: pd.DataFrame) -> Iterator[pd.Series]:
    yield from (rows[key] for key in segments_among(rows))
    if "address" in rows:
        building = buildings(rows["address"])
        town = rows.get("zip", rows.get("city", pd.Series("", rows.index))).fillna("")
        street = street_names(building)
        # A street may run through two ZIP codes, and two towns may each have a street of one name.
        yield from (building + "|" + town, street + "|" + town, street)
    if "latitude" in rows and "longitude" in rows:
        # A second grid, moved by half a cell, holds whole what the first cuts in two.
        yield from (grid_cells(rows, degrees, shift) for degrees in CELL_DEGREES for shift in (0, 0.5))
