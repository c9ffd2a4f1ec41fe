"""Columns about the people of an area, which fair-housing law and lenders' rules bar from a valuation.

A header may say so. Where it does not, a number that all the homes of an area share describes the area, whatever
it counts, and the home's place already carries what it knows.
"""

import re
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.roles import places_among
from analysis.sales.columns.predictors import STREET
from analysis.sales.columns.private import (
    are_kinds_of_people,
    is_count,
    is_feature,
    names_a_part,
    names_areas,
    speaks_of_people,
)
from analysis.sales.columns.records import Records
from analysis.sales.columns.words import lexicon, words_in
from analysis.sales.reading.numbers import sample_of
from analysis.stats.geometry import centre, project_km

PEOPLE = "about the people of an area or its crime, which a fair valuation may not use"
AREA_NUMBER = "describes an area and not the home, so it may stand for who lives there"
STATISTIC = re.compile(r"(?i)^(pct|perc)|\b[bcs]\d{4,5}_|(over|under)_?\d\d")  # The codes of census tables count too.
HOMES = {"building", "house", "home", "housing"}
MOST_ROWS = 3000
MIN_PAIRS = 20
# Agreement beyond chance, from 0 to 1. Next-door homes agree less, since a boundary may run between them.
IN_ONE_AREA, NEXT_DOOR = 0.95, 0.6
MIN_AREAS, MIN_HOMES_IN_AREA = 6, 4  # Areas that no column names are believed only if they are this many and this full.
IRREGULAR = 5  # A scale with this many times more steps than values is not a grade or a count.


def about_people(header: str, values: pd.Series) -> str | None:
    """Why the header's words, or the levels under it, bar a column."""
    words = set(words_in(header))
    is_statistic = bool(words & lexicon("statistics")) or bool(STATISTIC.search(header))
    # A family room or a white roof says nothing of people.
    if names_a_part(header) and not (is_statistic or "per" in words):
        return None
    if values.dtype == "str" and are_kinds_of_people(sample_of(values, 100)):
        return PEOPLE
    is_a_place = (values.dtype == "str" and names_areas(header)) or words & {"distance", "dist", "near", "nearby"}
    if is_a_place or (words & {"single", "multi"} and "family" in words and not is_statistic):
        return None
    if speaks_of_people(header) or (is_statistic and words & {"age", "aged", "senior"} and not words & HOMES):
        return PEOPLE
    return AREA_NUMBER if is_statistic and not names_a_part(header) else None


class Neighbours:
    """Pairs of homes that lie in one area, or next door to each other."""

    def __init__(self, sales: pd.DataFrame, records: Records) -> None:
        self.sales, self.records = sales, records

    def share(self, key: str) -> bool:
        """Whether the homes of an area all have the same value in a column."""
        header, values = self.records.header(key), self._homes[key]
        is_text = values.dtype == "str"
        # A lakeside street is all waterfront and a tower has one height, and those are still facts about each home.
        if (is_feature(header) and names_a_part(header)) or (is_text and names_areas(header)):
            return False
        if is_text:
            if any(map(names_a_part, sample_of(values, MIN_AREAS))):
                return False
            values = pd.Series(values.factorize()[0]).where(values.notna())
        if any(_kappa(values, pairs) >= IN_ONE_AREA for area, pairs in self._in_one_area if area != key):
            # Text with many levels holds names, such as those of buildings, and is no statistic.
            return not is_text or values.nunique() < MIN_AREAS
        if is_text or values.nunique() < MIN_AREAS:
            return False
        is_irregular = not is_feature(header) and _has_few_irregular_values(values)
        return is_irregular or _kappa(values, self._next_door) >= NEXT_DOOR

    @cached_property
    def _homes(self) -> pd.DataFrame:
        """A sample with one sale of each home, in an order that does not depend on the files'."""
        order = pd.util.hash_pandas_object(self.sales.filter(["home", "price", "living_area"]), index=False)
        rows = self.sales.loc[order.sort_values().index[:MOST_ROWS]]
        return rows[~(rows["home"].duplicated() & rows["identified"])].reset_index(drop=True)

    @cached_property
    def _in_one_area(self) -> list[tuple[str, np.ndarray]]:
        homes = self._homes
        # A census figure may be given afresh for each year.
        periods = [[], [homes["sale_date"].dt.year]] if "sale_date" in homes else [[]]
        return [(key, _pairs_within([homes[key], *period])) for key in self._area_keys() for period in periods]

    def _area_keys(self) -> list[str]:
        named = [key for key, header in self.records.others.items() if names_areas(header)]
        roles = [key for key in places_among(self.records.headers) if key != STREET]
        return roles + [key for key in named if not self._is_measure(key)]

    def _is_measure(self, key: str) -> bool:
        header, values = self.records.header(key), self._homes[key]
        return values.dtype != "str" and (is_feature(header) or bool((values.dropna() % 1).any()) or is_count(values))

    @cached_property
    def _next_door(self) -> np.ndarray:
        # Most tables can be checked without the time that SciPy takes to load.
        from analysis.stats.spatial import nearest_others

        points = self._homes.reindex(columns=["latitude", "longitude"]).dropna().drop_duplicates()
        if len(points) < MIN_PAIRS:
            return np.empty((2, 0), int)
        axes = points["latitude"], points["longitude"]
        return np.array([points.index, points.index[nearest_others(project_km(*axes, centre(*axes)), 1)[:, 0]]])


def _pairs_within(groups: list[pd.Series]) -> np.ndarray:
    """Each row with the next one of its group."""
    following = groups[0].index.to_series().groupby(groups).shift(-1).dropna()
    return np.array([following.index, following], int)


def _kappa(values: pd.Series, pairs: np.ndarray) -> float:
    """Cohen's kappa: how much more often the two homes of a pair have the same value than any two have."""
    ends = values.to_numpy(float)[pairs]
    ends = ends[:, ~np.isnan(ends).any(axis=0)]
    by_chance = ((np.unique(ends, return_counts=True)[1] / max(ends.size, 1)) ** 2).sum()
    if ends.shape[1] * (1 - by_chance) < MIN_PAIRS / 4 or ends.shape[1] < MIN_PAIRS:
        return 0.0
    return float(((ends[0] == ends[1]).mean() - by_chance) / (1 - by_chance))


def _has_few_irregular_values(values: pd.Series) -> bool:
    """Figures such as 56.7 and 11.3, each of which many homes have, were measured on groups of homes."""
    counts = values[values != 0].value_counts().sort_index()
    if len(counts) < MIN_AREAS or counts[counts >= MIN_HOMES_IN_AREA].sum() < 0.9 * counts.sum():
        return False
    gaps = np.diff(counts.index)
    step = np.gcd.reduce((gaps * 1e4).round().astype(np.int64)) / 1e4
    return bool(counts.sum() > 0.5 * values.count() and gaps.sum() > IRREGULAR * len(counts) * step)
