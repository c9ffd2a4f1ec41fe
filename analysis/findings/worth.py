"""What features, places and themes of the remarks are worth in each type's typical home, at the valuation date."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from analysis.fitting.themes import ThemeEffect
from analysis.models.folds import seeded_sample
from analysis.models.roles import COORDINATES, LOT, TIME, TYPE, YEAR_BUILT, is_location
from analysis.models.valuation.features import Arrays
from analysis.models.valuation.meanings import expected_sign, grade_ranks, is_age, is_amenity, may_turn, means_none
from analysis.models.valuation.model import ValuationModel
from analysis.models.valuation.typical import Profile, Step, Value, latest_of, profiles
from analysis.results.calculator import TYPICAL_PLACE, Calculator, Lookup, TypeTables
from analysis.results.market import ALL_TYPES, MIN_SALES_TO_QUOTE, Curve, Location, TypicalHome, Worth
from analysis.results.valuation import Theme
from analysis.roles import is_place, places_among
from analysis.sales.columns.predictors import LANDMARK
from analysis.sales.columns.remarks import with_texts
from analysis.sales.reading.text import level_key
from analysis.sales.table import BLANK, Column, Sales
from analysis.stats.geometry import distance_km
from analysis.stats.intervals import Z_95, Estimate, holm

MOST_CURVES, MIN_CURVE_SALES, CURVE_POINTS = 6, 30, 50
PLACES_TRIED, WEIGHED_SALES = 201, 3000
MIDDLING_SHARE = 0.1  # This share of the places, nearest the median price, count as middling.
LIKE_AGE_YEARS = 15
COORDINATE_PLACES = 3  # This is about 100 m, so that the typical home is no real one.
NO_RISE = 1e-5  # A rate that its constraint holds at zero is smaller than this.
Z_90 = 1.645  # This is the normal quantile of a two-sided 90% interval.
NEWEST = 0.1  # This share of a type's homes count as its newest.
FIRST_YEAR = 1500  # A larger measure of age is a year.


class TypicalPricer:
    """One property type's typical home, and the questions that are asked of it."""

    def __init__(self, sales: Sales, model: ValuationModel, profile: Profile) -> None:
        self.sales, self.model, self.rates, self.profile = sales, model, model.additive_, profile
        self.columns = {column.key: column for column in model.columns}
        self.facts = dict(profile.facts)
        self.facts |= self._middling_place()
        # Hidden columns are left blank, so that the published facts give this price in a homes file too.
        hidden: dict[str, Value] = {key: np.nan for key, column in self.columns.items() if not column.shown}
        estimate = model.estimate(self.homes([hidden]), impute=True).iloc[0]
        self.price, self.market_error = float(np.exp(estimate["log_estimate"])), float(estimate["market_error"])

    @cached_property
    def _own_sales(self) -> pd.DataFrame:
        rows = self.sales.frame.filter([*self.columns, "draw"])
        return rows[rows[TYPE] == self.profile.property_type] if TYPE in self.columns else rows

    @cached_property
    def as_arrays(self) -> Arrays:
        return self.rates.features_.transform(self.homes([{}]))

    @cached_property
    def importance(self) -> dict[str, float]:
        """How much each feature moves prices within this type. Across types, having a lot at all would lead."""
        own = self.rates.features_.transform(seeded_sample(self._own_sales, WEIGHED_SALES))
        parts = self.rates.explain(own)
        for family in self.rates.families_:
            parts[family.key] = parts.filter(list(family.keys)).sum(axis=1)
        return parts.std(ddof=0).to_dict()

    def _middling_place(self) -> dict[str, Value]:
        """Of the places where such homes have lately sold, one at which this home's price is about the median.

        The median coordinates will not do: they are the city's centre, or a lake. Among the middling places it is
        the most central, since the rates are averages over the whole market and hold least at its edges.
        If none of those has homes of its age, it is the next in price that has, within the middle half.
        """
        frame, keys = self.sales.frame, [key for key in self.columns if is_place(key) or key in COORDINATES]
        if not keys:
            return {}
        rows = seeded_sample(latest_of(self._own_sales, frame), PLACES_TRIED)[keys]
        rows = rows[rows.count(axis=1) == rows.count(axis=1).max()]
        rows = rows.round(COORDINATE_PLACES).fillna(dict.fromkeys(places_among(keys), BLANK))
        places = rows.to_dict("records")
        prices = self.model.estimate_quickly(self.homes(places))["log_estimate"].to_numpy()
        from_middle = np.abs(rankdata(prices, "ordinal") - 1 - len(places) // 2)
        beyond_middling = np.maximum(from_middle - int(MIDDLING_SHARE * len(places) / 2), 0)
        points = self.rates.features_.transform(self.homes(places)).place
        middle = np.median(points[beyond_middling == 0], axis=0)
        off_centre = from_middle if np.isnan(middle).any() else np.abs(points - middle).sum(axis=1)
        is_fit = ~self._is_of_another_age(rows) & (from_middle <= len(places) / 4)
        return places[np.lexsort([off_centre, beyond_middling, ~is_fit])[0]]

    def _is_of_another_age(self, places: pd.DataFrame) -> np.ndarray:
        """Nobody who knows the town would believe in a typical home of 1970 in a neighbourhood of the 1920s."""
        differs = np.zeros(len(places), bool)
        if isinstance(built := self.facts.get(YEAR_BUILT), float):
            for key in places_among(list(places)):
                usual = places[key].map(self._own_sales.groupby(key)[YEAR_BUILT].median()).to_numpy(float)
                differs |= np.abs(usual - built) > LIKE_AGE_YEARS
        return differs

    def home(self) -> TypicalHome:
        name, column = self.profile.property_type, self.sales.column(TYPE) or Column(TYPE)
        label = "All homes" if name == ALL_TYPES else column.level(name)
        facts = {key: value for key, value in self.facts.items() if self.columns[key].shown}
        return TypicalHome(name, label, self.profile.sales, facts, self.price)

    def worth(self) -> list[Worth]:
        rows = self._priced(self.profile.steps)
        # Age costs most in a home's first decades, so it can matter greatly and yet be flat at the typical home.
        unclear = {row.key for row in rows if not row.clear}
        if wide := [step for step in self._steps_from_new() if step.key in unclear]:
            tested = self._priced([*self.profile.steps, *wide])
            better = {row.key: row for row in tested[len(rows) :] if row.clear}
            rows = [better.get(row.key, row) for row in rows]
        # A part of a family, such as a basement's finished area, is counted in the family's step. Alone it is often
        # unclear only because the family's other columns share its effect, so it is listed only if it is clear.
        parts = {key for family in self.rates.families_ for key in family.dependants}
        return sorted((row for row in rows if row.clear or row.key not in parts), key=lambda row: -row.weight)

    def _steps_from_new(self) -> Iterator[Step]:
        """For each measure of age, the step between the typical home and one among the newest."""
        for step in self.profile.steps:
            column, typical = self.columns[step.key], self.facts[step.key]
            if is_age(column) and not step.family and not isinstance(typical, str):
                ages = self._own_sales[step.key].dropna()
                new = float(ages.quantile(1 - NEWEST if typical > FIRST_YEAR else NEWEST, interpolation="nearest"))
                start, end = sorted((new, typical))
                if end - start > abs(float(step.end) - float(step.start)):
                    yield Step(step.key, start, end, int(min((ages <= start).sum(), (ages >= end).sum())))

    def _priced(self, steps: Sequence[Step]) -> list[Worth]:
        """A step is clear only if it stands out among them all."""
        if not steps:
            return []
        along = partial(self.rates.design_along, self.as_arrays)
        designs = [along(step.key, [step.start, step.end, self.facts[step.key]], step.family) for step in steps]
        at_start, at_end, at_typical = np.swapaxes(designs, 0, 1)
        to_start = (at_start - at_typical) @ self.rates.coef_
        rises, errors = self.rates.contrast(at_end - at_start)
        rises[np.abs(rises) < NO_RISE] = 0
        free_rises = (at_end - at_start) @ self.rates.free_coef_
        errors = np.hypot(errors, rises * self.market_error)  # The home's own price is not known exactly either.
        clear = holm(rises, errors) & np.array([step.sales >= MIN_SALES_TO_QUOTE for step in steps])
        return [
            Worth(
                key=step.key,
                label=step.family.label if step.family else self.columns[step.key].label,
                unit=self.columns[step.key].unit,
                property_type=self.profile.property_type,
                start=step.start,
                end=step.end,
                dollars=self._in_money(to_start[place], rises[place], errors[place], free_rises[place]),
                count=step.sales,
                clear=bool(clear[place]),
                weight=float(self.importance.get(step.key, 0)),
                family=step.family is not None,
                is_unexpected=bool(rises[place] * self._expected_sign(step) < 0),
            )
            for place, step in enumerate(steps)
        ]

    def _in_money(self, to_start: float, rise: float, error: float, free_rise: float) -> Estimate:
        """Where a rate is held at zero, its interval also covers what the sales show with no such rule."""
        found = Estimate.normal(rise, error)
        if not rise:
            found = Estimate(0.0, found.low + min(free_rise, 0), found.high + max(free_rise, 0))
        return found.map(lambda change: self.price * np.exp(to_start) * np.expm1(change))

    def _expected_sign(self, step: Step) -> int:
        """What the column's name led us to expect of a step. Old homes can be dear, so age leads to nothing."""
        column = self.columns[step.key]
        if column.kind == "number":
            return 0 if may_turn(column) else expected_sign(column)
        start, end = level_key(step.start), level_key(step.end)
        if {start, end} <= (ranks := grade_ranks(self.rates.features_.codes_[step.key], column)).keys():
            return int(np.sign(ranks[end] - ranks[start]))
        return is_amenity(column) * (means_none(step.start, column) - means_none(step.end, column))

    def curves(self) -> list[Curve]:
        importance = self.importance
        keys = [key for key in self.rates.features_.numbers_ if key in importance and not is_location(key)]
        keys = [key for key in keys if key in {step.key for step in self.profile.steps}]
        curves = (self._curve(self.columns[key]) for key in sorted(keys, key=lambda key: -importance[key]))
        return list(islice(filter(None, curves), MOST_CURVES))

    def _curve(self, column: Column) -> Curve | None:
        features, key, family = self.rates.features_, column.key, self.rates.family_of(column.key)
        values = self._own_sales[key].dropna()
        if features.scales_[key].zero_is_code or key == LOT:
            values = values[values != 0]
        grid = np.unique(values.quantile(np.linspace(0.01, 0.99, CURVE_POINTS), interpolation="nearest"))
        if len(values) < MIN_CURVE_SALES or len(grid) < 3:
            return None
        design = self.rates.design_along(self.as_arrays, key, [*grid, self.facts[key]], family)
        rises, errors = self.rates.contrast(design[:-1] - design[-1])
        dollars = self.price * np.expm1([rises, rises - Z_95 * errors, rises + Z_95 * errors])
        points = pd.DataFrame(dollars.T, columns=["value", "low", "high"]).assign(x=grid)
        return Curve(key, column.label, column.unit, points, self.profile.property_type)

    def location(self, data: Arrays) -> Location:
        """What each sale's place would add to this home, against the median place. `data` has every sale."""
        effect = self.rates.worth(data[data.located], list(filter(is_location, self.rates.parts_)))
        dollars = self.price * np.expm1(effect - np.median(effect))
        points = self.sales.frame.loc[data.located, list(COORDINATES)].assign(value=dollars)
        return Location(points, *map(float, np.quantile(dollars, [0.1, 0.9])))

    def priced_today(self, tables: TypeTables, place_key: str | None) -> TypeTables:
        """The calculator's tables with the market's level added. Each place also gets its own drift from that."""
        own, rates = self._own_sales, self.rates
        data = replace(rates.features_.transform(own), time=np.repeat(self.as_arrays.time, len(own)))
        location = list(filter(is_location, rates.parts_))
        today = pd.Series(rates.market_level(data), own.index)
        typical_place = rates.worth(self.as_arrays, location)[0] + rates.market_level(self.as_arrays)[0]
        by_rates = today + rates.worth(data, location) - typical_place

        def by_place(values: pd.Series) -> np.ndarray:
            return values.groupby(own[place_key]).mean()[list(names)].to_numpy() if place_key else np.empty(0)

        level, names = tables.level + today.mean(), tables.places.points
        places = (np.log(self.price) - level, *(tables.places.values + by_place(today - today.mean())))
        return replace(
            tables,
            level=level,
            places=Lookup((TYPICAL_PLACE, *names), places),
            place_lines=(0.0, *by_place(by_rates), by_rates.mean()),
            place_spreads=(0.0, *tables.place_spreads),
            label=self.home().label,
            typical_price=self.price,
            margins=tuple(map(tuple, np.hypot(tables.margins, Z_90 * self.market_error).tolist())),
        )

    def homes(self, changes: Sequence[dict[str, Value]]) -> pd.DataFrame:
        """The typical home, once with each of the changes."""
        homes = pd.DataFrame([self.facts | change for change in changes])
        today = pd.Series(self.sales.as_of, homes.index, "datetime64[s]")
        return with_texts(homes, self.sales.lists).assign(**_distances(homes, self.sales), **{TIME: today})


def typical_homes(sales: Sales, model: ValuationModel) -> list[TypicalPricer]:
    return [TypicalPricer(sales, model, profile) for profile in profiles(sales.frame, model.additive_)]


def calculator_today(calculator: Calculator, typical_homes: Sequence[TypicalPricer]) -> Calculator | None:
    by_type = {typical.profile.property_type: typical for typical in typical_homes}
    types = tuple(by_type[each.property_type].priced_today(each, calculator.place_key) for each in calculator.types)
    return replace(calculator, types=types) if types else None


def priced_themes(effects: Sequence[ThemeEffect], typical_price: float) -> tuple[Theme, ...]:
    """Those that add most come first, and those with too few sales last."""
    fitted = {each.name: (each.rise, each.error) for each in effects if each.rise is not None and each.error}
    rises, spreads = np.reshape(list(fitted.values()), (-1, 2)).T
    is_clear = dict(zip(fitted, holm(rises, spreads), strict=True))

    def priced(each: ThemeEffect) -> Theme:
        if each.name not in fitted:
            return Theme(each.name, each.count, None, False)
        dollars = Estimate.normal(*fitted[each.name]).map(lambda rise: typical_price * np.expm1(rise))
        return Theme(each.name, each.count, dollars, bool(is_clear[each.name] and each.count >= MIN_SALES_TO_QUOTE))

    return tuple(sorted(map(priced, effects), key=lambda theme: -theme.dollars.value if theme.dollars else np.inf))


def _distances(homes: pd.DataFrame, sales: Sales) -> dict[str, np.ndarray]:
    latitude, longitude = homes.reindex(columns=COORDINATES).to_numpy(float).T
    marks = {place.name: place for place in sales.landmarks}
    return {
        column.key: distance_km(latitude, longitude, place.latitude, place.longitude) / sales.units.distance_km
        for column in sales.predictors
        if column.key.startswith(LANDMARK) and (place := marks[column.headers[0]])
    }
