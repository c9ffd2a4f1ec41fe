"""Look-up tables of the price to expect, given only a few facts that a reader knows of a home.

An estimate is a product of one factor for the place and one for each fact. Those come from an additive model of the
facts alone, so each holds what usually comes with it. The rates' own tables go beside them, to explain the estimate.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.fitting.calculator_range import with_range
from analysis.fitting.held_out import Fold, calibrating_folds, fold_numbers, folds_of
from analysis.models.folds import seeded_sample
from analysis.models.roles import AREA, BATHS, BEDS, LOT, TYPE, YEAR_BUILT, is_location
from analysis.models.totals import valuation_columns
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.features import MANY_VALUES, YEARS, Arrays
from analysis.models.valuation.meanings import expected_sign, grade_ranks, is_grade, may_turn, words_of
from analysis.models.valuation.model import ValuationModel
from analysis.models.valuation.spread import WIDE, conformal_margins
from analysis.models.valuation.typical import Profile, Value, profiles
from analysis.results.calculator import Calculator, Fact, Lookup, TypeTables
from analysis.results.valuation import Coverage
from analysis.roles import ROLES, places_among
from analysis.sales.reading.text import level_key
from analysis.sales.table import BLANK, FEW_VALUES, MIN_LEVEL_SALES, MIN_SALES_FOR_MEDIAN, Column, Sales
from analysis.stats.amounts import magnitude
from analysis.stats.intervals import share

USUAL_FACTS = (AREA, BEDS, BATHS, YEAR_BUILT, LOT)
FURTHER_FACTS = 3  # This many of the other features are asked too, the weightiest first.
SAME_FACT = {
    AREA: r"living|\b(1|2|first|second|upper|main) ?(st|nd)? (floor|flr)|\babove\b",
    BEDS: r"\bbed",
    BATHS: r"bath",
    YEAR_BUILT: r"\bage\b|\bbuilt\b",
    LOT: r"\bacre|\b(lot|land) (size|area|sq)",
}
COUNTED = re.compile(r"\b(floors?|stor(e?ys?|ies)|levels?|rooms|spaces)$")  # Such a label is its own unit.
SAME_VALUES = 0.9  # Two numbers whose ranks go together this closely are one fact.
CURVE_POINTS, MOST_LEVELS, MOST_PLACES = 24, 12, 150
EDGE_SHARE = 0.005  # This share of the sales at each end of a table is called rare.
TAIL_POINTS = 6  # Each of those two ends gets this many further points.
PRIOR_SALES = 50
MIN_PLACED_SHARE = 0.5  # A place is asked for only if its listed levels hold this share of the sales.
MOST_SALES = 20_000  # This many of a type's sales are plenty for tables of a few hundred entries.
FLAT = 2e-6  # A smaller step along a curve is rounding error.
MIN_ERRORS = 20  # With fewer held-out errors, a type has no range and so no tables.


def rates_without(sales: Sales, number: int) -> tuple[int, AdditiveModel]:
    """The additive model without one fold, where the intervals do not need that fold's whole valuation."""
    rows = seeded_sample(sales.frame[folds_of(sales.frame["draw"], sales) != number], MOST_SALES)
    return number, AdditiveModel(valuation_columns(sales)).fit(rows, rows["price"])


def fit_calculator(
    sales: Sales, whole: ValuationModel, folds: Sequence[Fold], others: Sequence[tuple[int, AdditiveModel]]
) -> Calculator:
    """Its level leaves the market out, which a finding then adds for the valuation date."""
    without = dict(others) | {n: fold.model.additive_ for n, fold in zip(calibrating_folds(sales), folds, strict=True)}
    place, types, tested = _place_to_ask(sales.frame, whole), [], []
    for profile in (typical := profiles(sales.frame, whole.additive_)):
        every = _of_type(sales, whole, profile)
        rows, values = seeded_sample(every, MOST_SALES), _values_in(every, whole)
        asked = _facts_to_ask(whole, profile, typical, sales.frame)
        points = {column: _points(column, values[column.key], profile) for column in asked}
        maker, errors = TableMaker(profile, points, place), []
        for number in fold_numbers(sales):
            unseen = folds_of(rows["draw"], sales) == number
            if unseen.any() and (~unseen).sum() >= MIN_LEVEL_SALES:
                errors.append(maker.errors(without[number], rows[~unseen], rows[unseen]))
        if sum(map(len, errors)) < MIN_ERRORS:
            continue
        missed = pd.concat(errors)
        tables, rows = maker.tables(whole.additive_, rows), rows.loc[missed.index]
        tables, widening = with_range(tables, rows, maker.places_of(rows), missed)
        facts = tuple(_with_limits(*pair, values, sales) for pair in zip(tables.facts, points, strict=True))
        types.append(replace(tables, facts=facts))

        is_test, scores = rows["part"] == "test", missed[0] / widening
        if (~is_test).sum() >= MIN_ERRORS:
            below, above = conformal_margins(scores[~is_test].to_numpy(), WIDE)
            width = (np.exp(above * widening) - np.exp(-below * widening)) / 2
            tested.append(pd.DataFrame({"held": scores.between(-below, above), "width": width})[is_test])
    return Calculator(place.key if place else None, tuple(types), _coverage(tested))


@dataclass(frozen=True)
class TableMaker:
    """Makes the calculator's tables for one property type."""

    profile: Profile
    points: Mapping[Column, Sequence[Value]]
    place: Column | None

    def tables(self, rates: AdditiveModel, sales: pd.DataFrame) -> TypeTables:
        data = rates.features_.transform(sales)
        worth = {column: self._worth(rates, data, column) for column in self.points}
        alone = self._of_the_facts_alone(rates, data, sales, worth)
        seen, sizes, facts = alone.features_.transform(sales), next(iter(worth.values())).points, []
        for column, rate in worth.items():
            in_all = self._worth(alone, seen, column)
            if_blank = _expected_by_size(in_all.at(sales[column.key]), sales[AREA], sizes)
            typical = self.profile.facts[column.key]
            facts.append(Fact(column.key, column.label, column.unit, typical, rate, in_all, if_blank))
        location = pd.Series(alone.worth(seen, list(filter(is_location, alone.parts_))), sales.index)
        by_place = location.groupby(self.places_of(sales)).agg(["mean", "size"]).drop(BLANK, errors="ignore")
        named = by_place[by_place["size"] >= MIN_LEVEL_SALES].nlargest(MOST_PLACES, "size").sort_index()
        places = Lookup(tuple(map(str, named.index)), tuple(named["mean"] - location.mean()))
        tables = TypeTables(self.profile.property_type, 0.0, places, tuple(facts))
        # The level makes the median error zero, so the features that are not asked count as they usually do.
        left = _log_prices(rates, data, sales) - next(_by_what_is_blank(tables, sales, self.places_of(sales)))
        return replace(tables, level=float(np.median(left)))

    def _of_the_facts_alone(
        self, rates: AdditiveModel, data: Arrays, sales: pd.DataFrame, worth: Mapping[Column, Lookup]
    ) -> AdditiveModel:
        """Each fact moves the price the same way as its rate does, so that no line goes against the total."""
        signs = {column.key: sign for column, table in worth.items() if (sign := _sign_of(table, column))}
        columns = [*worth, *([self.place] if self.place else [])]
        # A rare type's own prices are too few, so they are mixed with what the rates of all types make of its homes.
        by_rates = rates.intercept_ + rates.worth(data, rates.parts_)
        trust = len(sales) / (len(sales) + PRIOR_SALES)
        target = by_rates + trust * (_log_prices(rates, data, sales) - by_rates)
        return AdditiveModel(columns, fixed_signs=signs).fit(sales, np.exp(target))

    def errors(self, rates: AdditiveModel, known: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
        """A row for each of the new sales, and a column for each set of facts withheld."""
        estimates = np.column_stack(list(_by_what_is_blank(self.tables(rates, known), new, self.places_of(new))))
        return pd.DataFrame(_log_prices(rates, rates.features_.transform(new), new)[:, None] - estimates, new.index)

    def _worth(self, rates: AdditiveModel, home: Arrays, column: Column) -> Lookup:
        """The fact's rate at each point, against the typical home's value."""
        points, family = self.points[column], rates.family_of(column.key)
        if column.key not in rates.parts_:  # These sales all have one value.
            return Lookup(tuple(points), (0.0,) * len(points))
        along = rates.design_along(home, column.key, [*points, self.profile.facts[column.key]], family) @ rates.coef_
        values, typical = along[:-1], along[-1]
        if column.kind == "number":  # Where a constraint holds the curve flat, rounding would leave tiny dips in it.
            steps = np.diff(values, prepend=values[0])
            values = values[0] + np.cumsum(np.where(np.abs(steps) < FLAT, 0, steps))
            typical = np.interp(float(self.profile.facts[column.key]), np.array(points), values)
        return Lookup(tuple(points), tuple(values - typical))

    def places_of(self, sales: pd.DataFrame) -> pd.Series:
        return sales[self.place.key] if self.place else pd.Series(BLANK, sales.index)


def _sign_of(rate: Lookup, column: Column) -> int:
    """Which way a rate runs, or 0 for levels that are in no order. Age keeps its freedom to turn."""
    if may_turn(column):
        return 0
    if rate.is_curve:
        return int(np.sign(rate.values[-1] - rate.values[0])) or expected_sign(column)
    ranks = grade_ranks(map(level_key, rate.points), column)
    graded = [value for level, value in zip(rate.points, rate.values, strict=True) if level_key(level) in ranks]
    return int(bool(graded) and min(np.diff(graded), default=0) > -FLAT)


def _facts_to_ask(
    model: ValuationModel, profile: Profile, every: Sequence[Profile], sales: pd.DataFrame
) -> list[Column]:
    """The same for every type, but for those that do not vary within it. A family is asked as one amount."""
    rates, columns = model.additive_, model.additive_.features_.by_key_
    codes = [key for key, scale in rates.features_.scales_.items() if scale.zero_is_code]
    dependants = [key for family in rates.families_ for key in family.dependants]
    stepped = {step.key for each in every for step in each.steps if columns[step.key].shown}
    others = sorted(stepped - {TYPE, *USUAL_FACTS, *codes, *dependants}, key=lambda key: (-rates.weight_of(key), key))
    asked = [columns[key] for key in USUAL_FACTS if key in columns]
    most = len(asked) + FURTHER_FACTS
    for column in map(columns.__getitem__, others):
        if len(asked) < most and _can_be_answered(column, sales) and not _repeats(column, asked, sales):
            asked.append(column)
    own = {AREA, *(step.key for step in profile.steps)}
    return [column for column in asked if column.key in own]


def _can_be_answered(column: Column, sales: pd.DataFrame) -> bool:
    """A number needs a unit, unless it is a year, or a count or a grade whose ends the form can give."""
    values = sales[column.key].dropna()
    return column.kind != "number" or bool(column.unit) or _has_a_scale(column, values) or values.between(*YEARS).all()


def _has_a_scale(column: Column, values: pd.Series) -> bool:
    is_a_count = values.nunique() <= MANY_VALUES or bool(COUNTED.search(" ".join(words_of(column.label))))
    return is_grade(column) or (is_a_count and not column.unit)


def _repeats(column: Column, asked: Sequence[Column], sales: pd.DataFrame) -> bool:
    """Whether its name or its values show it to be one of those facts again, or a part of one."""
    words = " ".join(words_of(column.label))
    if any(re.search(SAME_FACT[each.key], words) for each in asked if each.key in SAME_FACT):
        return True
    numbers = [each.key for each in (column, *asked) if each.kind == "number"]
    alike = sales[numbers].head(MOST_SALES).corr("spearman").abs().get(column.key, pd.Series())
    return bool((alike[1:] >= SAME_VALUES).any()) or any(
        column.label.casefold() == each.label.casefold() for each in asked
    )


def _place_to_ask(sales: pd.DataFrame, model: ValuationModel) -> Column | None:
    """Of the columns in whose larger levels most of the sales lie, the one that best tells what a location is worth."""
    by_key, rates = {column.key: column for column in model.columns if column.shown}, model.additive_
    sales, merits = seeded_sample(sales, MOST_SALES), {}
    location = pd.Series(
        rates.worth(rates.features_.transform(sales), list(filter(is_location, rates.parts_))), sales.index
    )
    for key in places_among(by_key):
        counts = sales[key].value_counts()
        listed = sales[key].where(sales[key].isin(counts.index[counts >= MIN_LEVEL_SALES][:MOST_PLACES]))
        if listed.nunique() > 1 and listed.notna().mean() >= MIN_PLACED_SHARE:
            # An author who gave boundaries has said which areas readers know.
            merits[key] = key not in ROLES, location.groupby(listed, dropna=False).transform("mean").var()
    return by_key[max(merits, key=merits.__getitem__)] if merits else None


def _values_in(sales: pd.DataFrame, model: ValuationModel) -> pd.DataFrame:
    """The sales, with each number as the model reads it."""
    features = model.additive_.features_
    data = features.transform(sales)
    return sales.assign(**{key: features.values_of(data, key) for key in features.numbers_})


def _points(column: Column, values: pd.Series, profile: Profile) -> Sequence[Value]:
    """The entries of one fact's table, which spans every sale. No price is looked at."""
    steps = [step for step in profile.steps if step.key == column.key]
    quoted = [profile.facts[column.key], *(end for step in steps for end in (step.start, step.end))]
    if column.kind == "category":
        counts = values.astype("str").fillna(BLANK).value_counts()
        common = [level for level in counts.index[counts >= MIN_LEVEL_SALES] if level or column.blank_means_none]
        levels = {level_key(level): str(level) for level in (*common[:MOST_LEVELS], *quoted)}
        ranks = grade_ranks(levels, column)
        return [levels[key] for key in sorted(levels, key=lambda key: ranks.get(key, -1))]
    values = values.dropna()
    if values.nunique() >= FEW_VALUES:  # The points are rounded, so that none is one sale's value.
        inner = values.quantile(np.linspace(EDGE_SHARE, 1 - EDGE_SHARE, CURVE_POINTS))
        first, last = inner.iloc[0], inner.iloc[-1]
        tails = [*np.linspace(values.min(), first, TAIL_POINTS), *np.linspace(last, values.max(), TAIL_POINTS)]
        rounded = _rounding_for(inner)
        ends = rounded(values.min(), np.floor), rounded(values.max(), np.ceil)
        values = [*ends, *np.clip([rounded(value, np.round) for value in (*inner, *tails)], *ends)]
    return sorted({*map(float, values), *map(float, quoted)})


def _rounding_for(values: pd.Series) -> Callable[[float, Callable], float]:
    """To about a twentieth of the values' spread, or of the distance from their middle, but never to zero."""
    spread, middle = np.subtract(*values.quantile([0.75, 0.25])) or 1, values.median()

    def rounded(value: float, whole_number: Callable) -> float:
        scale = min(max(spread, abs(value - middle)) / 5, abs(value) or np.inf)
        places = -magnitude(scale)
        return round(float(whole_number(round(value * 10.0**places, 6))) / 10.0**places, places)

    return rounded


def _with_limits(fact: Fact, column: Column, own: pd.DataFrame, sales: Sales) -> Fact:
    """Adds what lets the page say that a value, or a number of rooms for the size, is rare."""
    values = own[fact.key].dropna()
    if not fact.worth.is_curve or values.empty:
        return fact
    points = np.array(fact.worth.points, float)
    low, high = values.quantile([EDGE_SHARE, 1 - EDGE_SHARE], interpolation="nearest")
    fact = replace(fact, usual=(float(points[points <= low].max()), float(points[points >= high].min())))
    if fact.key in (BEDS, BATHS):
        rounded = _rounding_for(own[AREA])
        smallest = (own[AREA][own[fact.key] >= point].nsmallest(MIN_SALES_FOR_MEDIAN) for point in points)
        least = [rounded(areas.max(), np.floor) if len(areas) else 0.0 for areas in smallest]
        return replace(fact, least_area=(0.0, *least[1:]))  # No home is too small for the fewest rooms.
    every = sales.frame[fact.key]
    return (
        replace(fact, scale=(float(every.min()), float(every.max())))
        if _has_a_scale(column, every) and fact.key not in USUAL_FACTS
        else fact
    )


def _expected_by_size(worth: np.ndarray, areas: pd.Series, sizes: Sequence[Value]) -> Lookup:
    """What a fact that is left blank is worth on average, as a line in log area that never falls."""
    known = np.isfinite(worth)
    if not known.any():
        return Lookup(tuple(sizes), (0.0,) * len(sizes))
    worth, log_areas = worth[known], np.log(areas.to_numpy()[known])
    slope = max(np.mean((log_areas - log_areas.mean()) * worth), 0) / (log_areas.var() + 1e-9)
    return Lookup(tuple(sizes), tuple(worth.mean() + slope * (np.log(np.maximum(sizes, 1)) - log_areas.mean())))


def _of_type(sales: Sales, model: ValuationModel, profile: Profile) -> pd.DataFrame:
    frame = sales.frame[sales.frame["market"] & (sales.frame[AREA] > 0)]
    return frame[frame[TYPE] == profile.property_type] if TYPE in model.additive_.features_.levels_ else frame


def _log_prices(rates: AdditiveModel, data: Arrays, sales: pd.DataFrame) -> np.ndarray:
    """The sales' log prices, less the market's level at their dates."""
    return np.log(sales["price"].to_numpy()) - rates.market_level(data)


def _by_what_is_blank(tables: TypeTables, homes: pd.DataFrame, places: pd.Series) -> Iterator[np.ndarray]:
    """The log estimates with each set of facts withheld, in the order of `TypeTables.margins`."""
    parts, if_blank = tables.parts(homes, places), tables.if_blank(homes[AREA])
    for blanks in range(2 ** len(tables.optional)):
        withheld = {key for bit, key in enumerate(tables.optional) if blanks >> bit & 1}
        yield tables.total({key: np.nan * part if key in withheld else part for key, part in parts.items()}, if_blank)


def _coverage(tested: list[pd.DataFrame]) -> Coverage | None:
    if not sum(map(len, tested)):
        return None
    rows = pd.concat(tested)
    return Coverage("The calculator", len(rows), share(rows["held"]), float(rows["width"].median()))
