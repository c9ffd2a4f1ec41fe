"""The additive model as look-up tables, for a few facts that a reader knows of a home.

An estimate is the typical home's, times one factor for the place, one for each fact, and one for all that was not
asked. The first tables are the additive model's own. The last are fitted to the sales: a large home tends to have
a large garage too. They are level along each quoted step, so a step is worth what the report says.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.models.roles import AREA, TYPE
from analysis.models.valuation.additive import NEVER_LOWER, AdditiveModel
from analysis.models.valuation.algebra import huber_weights
from analysis.models.valuation.features import Arrays
from analysis.models.valuation.model import ValuationModel
from analysis.models.valuation.typical import Profile, Value
from analysis.results.calculator import Fact, Lookup, TypeTables
from analysis.sales.reading.text import level_key
from analysis.sales.table import BLANK, FEW_VALUES, MIN_LEVEL_SALES, Column

USUAL_FACTS = (AREA, "beds", "baths", "year_built", "lot_area")
FURTHER_FACTS = 3  # the weightiest of the other features
CURVE_POINTS, TREND_POINTS, MOST_LEVELS, MOST_PLACES = 24, 5, 12, 150
EDGE_SHARE = 0.005  # of the sales at each end, which a table does not cover
PRIOR_SALES = 4  # an entry that is fitted to the sales is shrunk towards zero by this many
PLACE_COLUMNS = ("neighborhood", "zip", "city")  # the finest first
MIN_PLACED_SHARE = 0.8


def facts_to_ask(model: ValuationModel) -> list[Column]:
    columns = {column.key: column for column in model.columns}
    stepped = [key for key in model.blinkers_.stepped if key != TYPE]
    others = sorted(set(stepped) - set(USUAL_FACTS), key=lambda key: (-model.additive_.importance_.get(key, 0), key))
    return [columns[key] for key in (AREA, *filter(stepped.__contains__, USUAL_FACTS[1:]), *others[:FURTHER_FACTS])]


def place_to_ask(sales: pd.DataFrame, columns: Sequence[Column]) -> Column | None:
    """Of the columns in whose larger levels most of the sales lie, the one with the most such levels."""
    sizes = {
        column: counts[counts >= MIN_LEVEL_SALES][:MOST_PLACES]
        for key in PLACE_COLUMNS
        for column in columns
        if column.key == key and len(counts := sales[key].value_counts())
    }
    fitting = [column for column, counts in sizes.items() if counts.sum() >= MIN_PLACED_SHARE * len(sales)]
    best = max(fitting, key=lambda column: len(sizes[column]), default=None)
    return best if best and len(sizes[best]) > 1 else None


def points_of(sales: pd.DataFrame, profile: Profile, asked: Sequence[Column]) -> dict[Column, Sequence[Value]]:
    """The entries of each fact's table, for one property type. No price is looked at."""
    stepped = {AREA, *(step.key for step in profile.steps)}
    return {column: _points(column, sales[column.key], profile) for column in asked if column.key in stepped}


def _points(column: Column, values: pd.Series, profile: Profile) -> Sequence[Value]:
    quoted = [profile.facts[column.key], *_step_ends(profile, column.key)]
    if column.kind == "category":
        counts = values.astype("str").fillna(BLANK).value_counts()
        common = [level for level in counts.index[counts >= MIN_LEVEL_SALES] if level or column.blank_means_none]
        return list({level_key(level): str(level) for level in (*common[:MOST_LEVELS], *quoted)}.values())
    values = values.dropna()
    if values.nunique() >= FEW_VALUES:  # rounded, so that no point is one sale's value
        values = values.quantile(np.linspace(EDGE_SHARE, 1 - EDGE_SHARE, CURVE_POINTS))
        spread, middle = np.subtract(*values.quantile([0.75, 0.25])) or 1, values.median()
        values = values.map(lambda value: _rounded(value, max(spread, abs(value - middle))))
    return sorted({*map(float, values), *map(float, quoted)})


def _step_ends(profile: Profile, key: str) -> list[Value]:
    return [end for step in profile.steps if step.key == key for end in (step.start, step.end)]


@dataclass(frozen=True)
class TableMaker:
    """For one property type."""

    additive: AdditiveModel
    profile: Profile
    sales: pd.DataFrame  # the type's own
    example: Arrays  # any of its homes
    points: Mapping[Column, Sequence[Value]]

    def tables(self, place: Column | None, log_prices: np.ndarray) -> TypeTables:
        """`log_prices` have the market's level taken out."""
        columns = list(self.points)
        worth = {column.key: self._worth(column) for column in columns}
        own = {key: table.at(self.sales[key]) for key, table in worth.items()}
        shapes = {key: self._shape(key, table) for key, table in worth.items()}

        # What is left, once the asked facts are priced, is put down to the place and to what goes with each fact.
        left = log_prices - sum(np.nan_to_num(values) for values in own.values())
        places = _places(self.sales, place)
        level, by_place, *implied = _fit_tables(left, [(places, places_of(self.sales, place)), *self._paired(shapes)])
        facts = []
        for column, fitted in zip(columns, implied, strict=True):
            key, typical, goes_with = column.key, self.profile.facts[column.key], fitted
            if key in (AREA, *NEVER_LOWER) and typical in goes_with.points and goes_with.is_curve:
                goes_with = _never_falling(goes_with, typical)
            total = own[key] + goes_with.at(self.sales[key])
            usual, by_size = _fit_tables(total, [(shapes[AREA], self.sales[AREA])])
            at_typical = float(np.nan_to_num(goes_with.at(pd.Series([typical]))[0]))
            if_blank = by_size.shifted(usual - at_typical)
            facts.append(
                Fact(key, column.label, column.unit, typical, worth[key], goes_with.shifted(-at_typical), if_blank)
            )
            level += at_typical
        return TypeTables(self.profile.property_type, float(level), by_place, tuple(facts))

    def _paired(self, shapes: dict[str, Lookup]) -> list[tuple[Lookup, pd.Series]]:
        return [(shape, self.sales[key]) for key, shape in shapes.items()]

    def _worth(self, column: Column) -> Lookup:
        """The additive model's part, against the typical home's."""
        key, typical = column.key, self.profile.facts[column.key]
        points = self.points[column]
        homes = self.example[np.zeros(len(points) + 1, int)]
        part = self.additive.worth(self._set(homes, key, [*points, typical]), [key])
        return Lookup(tuple(points), tuple(part[:-1] - part[-1]))

    def _set(self, homes: Arrays, key: str, values: Sequence[Value]) -> Arrays:
        features = self.additive.features_
        if key in features.numbers_:
            return features.with_number(homes, key, np.array(values, float))
        homes.codes[:, features.categories_.index(key)] = [features.code(key, level) for level in values]
        return homes

    def _shape(self, key: str, worth: Lookup) -> Lookup:
        """A table to be fitted. Points that share a value are tied together, as those of a quoted step are."""
        ends = _step_ends(self.profile, key)
        if isinstance(worth.points[0], str):
            tied = {level_key(end) for end in ends}
            return Lookup(worth.points, tuple(0 if level_key(p) in tied else n + 1 for n, p in enumerate(worth.points)))
        spaced = np.unique(np.quantile(np.array(worth.points), np.linspace(0, 1, TREND_POINTS), method="nearest"))
        low, high = (min(ends), max(ends)) if ends else (spaced[0], spaced[0])
        points = sorted({*(float(point) for point in spaced if not low < point < high), low, high})
        return Lookup(tuple(points), tuple(0 if low <= point <= high else n + 1 for n, point in enumerate(points)))  # type: ignore[operator]


def _rounded(value: float, scale: float) -> float:
    """To about a twentieth of the scale."""
    return round(value, -int(np.floor(np.log10(scale / 5))))


def _never_falling(table: Lookup, typical: Value) -> Lookup:
    """Held level wherever it would fall, going outwards from the typical value."""
    below, above = np.split(np.array(table.values), [table.points.index(typical)])
    below = np.minimum.accumulate(np.append(below, above[0])[::-1])[:0:-1]
    return Lookup(table.points, (*below, *np.maximum.accumulate(above)))


def places_of(sales: pd.DataFrame, place: Column | None) -> pd.Series:
    return sales[place.key] if place else pd.Series(BLANK, sales.index)


def _places(sales: pd.DataFrame, place: Column | None) -> Lookup:
    counts = places_of(sales, place).replace(BLANK, None).value_counts()
    names = sorted(counts.index[counts >= MIN_LEVEL_SALES][:MOST_PLACES])
    return Lookup(tuple(map(str, names)), tuple(range(len(names))))


def _fit_tables(target: np.ndarray, shapes: Sequence[tuple[Lookup, pd.Series]]) -> list:
    """A level and then each table, by robust ridge regression. A shape's values number its unknowns."""
    blocks = []
    for shape, values in shapes:
        if shape.is_curve:
            by_point = np.column_stack(
                [replace(shape, values=tuple(unit)).at(values) for unit in np.eye(len(shape.points))]
            )
        else:
            by_point = shape.places_of(values)[:, None] == np.arange(len(shape.points))
        blocks.append(
            np.nan_to_num(by_point) @ np.eye(int(max(shape.values, default=-1)) + 1)[np.array(shape.values, int)]
        )
    known = np.isfinite(target)
    design, target = np.column_stack([np.ones(len(target)), *blocks])[known], target[known]
    penalty, weights = np.diag([1e-9, *[PRIOR_SALES] * (design.shape[1] - 1)]), np.ones(len(target))
    coef = np.zeros(design.shape[1])
    for _ in range(3 if known.any() else 0):
        coef = np.linalg.solve((design.T * weights) @ design + penalty, (design.T * weights) @ target)
        weights = huber_weights(target - design @ coef)
    level, *parts = np.split(coef, np.cumsum([1, *(block.shape[1] for block in blocks)])[:-1])
    fitted = [
        replace(shape, values=tuple(part[np.array(shape.values, int)]))
        for (shape, _), part in zip(shapes, parts, strict=True)
    ]
    return [level[0], *fitted]
