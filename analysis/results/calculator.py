"""The calculator's look-up tables. Each value is a change in log price, and an estimate is their sum."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.results.valuation import Coverage
from analysis.sales.reading.text import level_key, map_distinct
from analysis.sales.table import BLANK

WHERE = "place"
COMES_WITH = "What usually comes with such a home"
TYPICAL_PLACE = "\0typical"  # This first place is where the typical home is, and has its other features.


@dataclass(frozen=True)
class Lookup:
    """A table of values by level, or by number with straight lines between the points."""

    points: tuple[float | str, ...]
    values: tuple[float, ...]

    def at(self, given: pd.Series) -> np.ndarray:
        """NaN for a blank number and for a level that the table lacks."""
        if self.is_curve:
            return np.interp(given.to_numpy(float), np.array(self.points), self.values)
        levels = map_distinct(given, level_key).fillna(BLANK)
        return np.append(self.values, np.nan)[pd.Index(list(map(level_key, self.points))).get_indexer(levels)]

    @property
    def is_curve(self) -> bool:
        return bool(self.points) and not isinstance(self.points[0], str)


@dataclass(frozen=True)
class Fact:
    key: str
    label: str
    unit: str
    typical: float | str
    worth: Lookup  # This is the fact's rate, which holds all else fixed, against the typical home's value.
    in_all: Lookup  # This adds what usually comes with it, among the features that are not asked.
    if_blank: Lookup  # A blank has the average of `in_all`, by living area.
    spread: Lookup | None = None  # This is the log of the factor by which it widens the range.
    usual: tuple[float, float] | None = None  # Few sales lie outside these.
    least_area: tuple[float, ...] = ()  # For each count of rooms, hardly any smaller home has so many.
    scale: tuple[float, float] | None = None  # These are a grade's lowest and highest, among the sales of every type.


@dataclass(frozen=True)
class TypeTables:
    property_type: str
    level: float  # This is for a home with the typical facts, at no place in particular.
    places: Lookup
    facts: tuple[Fact, ...]  # Living area comes first.
    label: str = ""
    # The report's typical home has a place and other features of its own, and so its own price.
    typical_price: float = 0.0
    # The place's line by the rates, for each of `places` and last for a blank.
    place_lines: tuple[float, ...] = ()
    # The 90% range reaches below and above by two parts, which add as variances do. The first is the scatter of homes
    # that share every fact. It is scaled by the spreads of the facts, the place and the price level.
    scatter: tuple[float, float] = (0.0, 0.0)
    place_spreads: tuple[float, ...] = ()
    level_spread: Lookup | None = None  # It goes by the sum of the facts' and the place's parts.
    # The second goes by what is blank: 1 for the place, plus 2, 4, 8 and so on for each fact after living area.
    margins: tuple[tuple[float, float], ...] = ()

    @property
    def optional(self) -> list[str]:
        return [WHERE, *(fact.key for fact in self.facts[1:])]

    def parts(self, homes: pd.DataFrame, places: pd.Series) -> dict[str, np.ndarray]:
        """By fact, and for the place: the change in log price if it is given, and NaN where it is not."""
        given = {fact.key: fact.in_all.at(homes[fact.key]) for fact in self.facts}
        return {WHERE: self.places.at(places), **given}

    def if_blank(self, areas: pd.Series) -> dict[str, np.ndarray]:
        return {WHERE: np.zeros(len(areas)), **{fact.key: fact.if_blank.at(areas) for fact in self.facts}}

    def total(self, parts: Mapping[str, np.ndarray], if_blank: Mapping[str, np.ndarray]) -> np.ndarray:
        return self.level + np.sum([np.where(np.isnan(part), if_blank[key], part) for key, part in parts.items()], 0)

    def widening(self, homes: pd.DataFrame, places: pd.Series, log_estimates: np.ndarray) -> np.ndarray:
        """The factor on each home's scatter."""
        spreads = [fact.spread.at(homes[fact.key]) for fact in self.facts if fact.spread]
        spreads.append(Lookup(self.places.points, self.place_spreads).at(places))
        if self.level_spread:
            spreads.append(self.level_spread.at(pd.Series(log_estimates - self.level)))
        return np.exp(np.nansum(spreads, axis=0))

    def estimate(self, homes: pd.DataFrame, places: pd.Series) -> pd.DataFrame:
        """What the page's script also works out: the estimate, low and high."""
        parts = self.parts(homes, places)
        middle = self.total(parts, self.if_blank(homes[self.facts[0].key]))
        blanks = np.isnan([parts[key] for key in self.optional]).T @ 2 ** np.arange(len(self.optional))
        scatter = np.outer(self.widening(homes, places, middle), self.scatter)
        below, above = np.hypot(scatter, np.array(self.margins)[blanks]).T
        return np.exp(pd.DataFrame({"estimate": middle, "low": middle - below, "high": middle + above}, homes.index))


@dataclass(frozen=True)
class Calculator:
    place_key: str | None
    types: tuple[TypeTables, ...]  # The commonest comes first.
    coverage: Coverage | None  # This is measured on the test rows, with every fact given.
