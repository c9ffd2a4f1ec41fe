"""The columns that models treat apart from the rest."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from analysis.roles import is_place
from analysis.sales.columns.predictors import LANDMARK
from analysis.sales.reading.text import level_key, map_distinct
from analysis.sales.table import BLANK

AREA, TYPE, TIME = "living_area", "property_type", "sale_date"
LOT, BATHS, BEDS, YEAR_BUILT, DUES = "lot_area", "baths", "beds", "year_built", "hoa"
COORDINATES = ("latitude", "longitude")
PLACE = "place"  # This names the part of an estimate that the two coordinates make together.
MOST_TYPES = 6  # At most this many property types get rates and a typical home of their own.
MIN_LOCATED = 20  # Fewer points make no surface.


def is_location(key: str) -> bool:
    return key in (PLACE, *COORDINATES) or is_place(key) or key.startswith(LANDMARK)


def level_keys(values: pd.Series) -> pd.Series:
    return map_distinct(values, level_key).fillna(BLANK)


def counted(values: pd.Series, name: Callable[[object], str]) -> dict[str, int]:
    """How often each level occurs, under its name, the commonest first."""
    codes, distinct = pd.factorize(values.array, use_na_sentinel=False)
    counts: Counter[str] = Counter()
    for level, count in zip(distinct.tolist(), np.bincount(codes).tolist(), strict=True):
        counts[name(level)] += count
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
