"""The adjustments that lead from each comparable's price to the home. Each fact's is read from the rates."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.findings.adjustments import Line, as_shares, at_own_rate, own_lines, per_unit, weights
from analysis.models.roles import AREA, BATHS, BEDS, LOT, PLACE, TIME, TYPE, YEAR_BUILT, is_location
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.families import Family
from analysis.models.valuation.features import Arrays
from analysis.results.homes import LOCATION, MARKET, OTHER_FEATURES, OVER_A_YEAR, SURROUNDINGS, Comparable
from analysis.sales.homes.preparer import OWN_LINES
from analysis.sales.table import Column, Sales
from analysis.stats.geometry import distance_km
from analysis.stats.periods import DAYS_PER_MONTH
from analysis.stats.shares import adjustments

STANDARD_LINES = (AREA, BATHS, BEDS, LOT, YEAR_BUILT)
FURTHER_LINES = 4
# Within a tenth of a mile, the surface over location is too coarse to tell two homes apart, and a different name for
# the neighbourhood is an agent's choice. Only an official boundary between them is then adjusted for.
SAME_BLOCK_KM, BOUNDED = 0.16, ("zip", "city")
WEAK_GROSS, WEAK_MONTHS, WEAK_KM = 0.25, 12, 8  # Beyond any of these we call a match weak. They are our judgement.
LEAST_SURROUNDINGS = 0.03  # In a made-up market whose map is smooth, chance alone gives up to about this much.
FACT_PLACES = 4  # A number is compared as the grid prints it.


class Compared(NamedTuple):
    comparables: tuple[Comparable, ...] = ()
    line_keys: Mapping[str, str] = {}  # These become `Home.line_keys`.


class Grid:
    def __init__(self, rates: AdditiveModel, sales: Sales, own_rates: Mapping[str, float]) -> None:
        """`own_rates` are the preparer's, by column. One for a member of a family replaces the family's line."""
        self.rates, self.features, self.sales = rates, rates.features_, sales
        self.labels = rates.line_labels() | {PLACE: LOCATION}
        self.in_family = {key for family in rates.families_ for key in family.members}
        dependants = {key for family in rates.families_ for key in family.keys if key != family.key}
        shared = (MARKET, LOCATION, OTHER_FEATURES)
        self.keys = {line: key for key, line in self.labels.items() if line not in shared and key not in dependants}
        self.own_rates: dict[str, float] = {}
        for key, rate in own_rates.items():
            line = self.labels.get(key) or (sales.column(key) or Column(key)).label
            if line in self.own_rates or line in (LOCATION, OTHER_FEATURES):
                cause = f'"{sales.headers[key][0]}" shares the line "{line}" with other columns.'
                raise InputError("[rates]", cause, "Give one rate for a line, and the rest with --adjustments.")
            self.own_rates[line], self.keys[line] = rate, key

    def compared(
        self,
        home: pd.Series,
        own: Arrays,
        lacking: Collection[str],
        rows: Sequence[int],
        theirs: Arrays,
        surroundings: np.ndarray,
    ) -> Compared:
        """`own` and `theirs` are the home and the sales in `rows`, as the model sees them.

        `surroundings` is what the home's spot is worth over each sale's beyond the rates, in log price.
        """
        if not len(rows):
            return Compared()
        sales = self.sales.frame.iloc[list(rows)]
        prices = sales["price"].to_numpy()
        changes = self._changes(own, lacking, sales, theirs).T.groupby(self.labels, sort=False).sum()
        surroundings = np.where(np.abs(surroundings) < LEAST_SURROUNDINGS, 0, surroundings)
        if surroundings.any():
            changes.loc[SURROUNDINGS] = surroundings
        amounts = self._lines(_as_amounts(changes, prices), home)
        lines = {line: self._priced(line, each.to_numpy(), home, sales) for line, each in amounts.iterrows()}
        line_keys = {line: self.keys[line] for line in lines if line in self.keys}
        lines |= own_lines(home.get(OWN_LINES, ()), rows, prices)
        gross = np.abs([[each.amount for each in line] for line in lines.values()]).sum(axis=0) / prices
        found = []
        for place, ((row, sale), weight) in enumerate(zip(sales.iterrows(), weights(gross), strict=True)):
            km, months = _km_apart(home, sale), _months_apart(home, sale)
            comparable = Comparable(
                sale=sale,
                distance=None if km is None else km / self.sales.units.distance_km,
                age_months=months,
                adjustments={name: line[place] for name, line in lines.items()},
                gross=float(gross[place]),
                weaknesses=tuple(_weaknesses(home, sale, gross[place], km, months)),
                weight=float(weight),
                named=row in home["use_comparables"],
            )
            found.append(comparable)
        return Compared(tuple(found), line_keys)

    def _priced(self, line: str, amounts: np.ndarray, home: pd.Series, sales: pd.DataFrame) -> Line:
        """By the unit where the line follows one number, and otherwise as a share of each price."""
        key, prices = self.keys.get(line), sales["price"].to_numpy()
        if key is None or (self.sales.column(key) or Column(key)).kind != "number":
            return as_shares(amounts, prices)
        differences = round(float(home[key]), FACT_PLACES) - sales[key].astype(float).round(FACT_PLACES)
        differences = differences.round(FACT_PLACES).fillna(0).to_numpy()
        # A family's other columns can differ where its amount does not, and no rate for that amount explains them.
        follows = key not in self.in_family and not amounts[differences == 0].round(-2).any()
        ours = per_unit(amounts, differences, prices) if follows else as_shares(amounts, prices)
        return at_own_rate(self.own_rates[line], differences, ours) if line in self.own_rates else ours

    def _changes(self, own: Arrays, lacking: Collection[str], sales: pd.DataFrame, theirs: Arrays) -> pd.DataFrame:
        """In log price, what each part of the home is worth over each sale's. A fact that either lacks adds nothing."""
        rates, homes = self.rates, own.repeated(len(theirs))
        # Types have curves of their own, so both homes are read off the sale's. The change of type is then one line.
        retyped = self.features.with_codes(homes, TYPE, self.features.types_of(theirs))
        parts = rates.explain(Arrays.stacked(homes, retyped, theirs)).drop(columns=list(lacking), errors="ignore")
        thirds = np.split(parts.to_numpy(), 3)
        as_given, as_retyped, as_sold = (pd.DataFrame(each, columns=parts.columns) for each in thirds)
        changes = as_retyped - as_sold
        if TYPE in changes:
            changes[TYPE] += (as_given - as_retyped).sum(axis=1)
        for key in changes.columns.intersection(list(self.features.by_key_)).difference([TIME, *self.in_family]):
            changes.loc[self._is_not_recorded(key, own, sales, theirs), key] = 0.0
        for family in rates.families_:
            if family.key in changes and family.key in self.features.numbers_:
                changes[family.key] += self._implied_by_amount(family, own, lacking, theirs)
        if TIME in changes:
            # The market change is that of the home's own type and area. How a sale's area had drifted is location.
            change = rates.market_level(homes) - rates.market_level(replace(homes, time=theirs.time))
            drift, changes[TIME] = (changes[TIME] - change).round(9), change
            if drift.any():
                changes[PLACE] = changes.get(PLACE, 0) + drift
        unbounded = [part for part in changes if is_location(part) and part not in BOUNDED]
        changes.loc[on_the_block(own, theirs), unbounded] = 0.0
        return changes

    def _implied_by_amount(self, family: Family, own: Arrays, lacking: Collection[str], theirs: Arrays) -> np.ndarray:
        """The family's columns that were not given change as they do on average with its amount."""
        amounts = np.append(family.amounts_in(self.features, theirs), family.amounts_in(self.features, own))
        design = self.rates.design_along(own, family.key, np.nan_to_num(amounts), family)
        along = (design * self.rates.columns_of([key for key in family.keys if key in lacking])) @ self.rates.coef_
        return np.where(np.isnan(amounts[:-1]), 0, along[-1] - along[:-1])

    def _is_not_recorded(self, key: str, own: Arrays, sales: pd.DataFrame, theirs: Arrays) -> np.ndarray:
        if key in self.features.numbers_:
            return np.isnan(self.features.values_of(theirs, key) + self.features.values_of(own, key))
        is_meant = is_location(key) or self.features.by_key_[key].blank_means_none
        return sales[key].isna().to_numpy() & (not is_meant)

    def _lines(self, by_fact: pd.DataFrame, home: pd.Series) -> pd.DataFrame:
        """The market, the place and the usual facts, then the largest of the rest, and then all others as one."""
        rated = [line for line in self.own_rates if pd.notna(home[self.keys[line]])]
        by_fact = by_fact.reindex(list(dict.fromkeys([*by_fact.index, *rated])), fill_value=0.0)
        standard = [self.labels[key] for key in STANDARD_LINES if key in self.labels]
        first = list(dict.fromkeys([MARKET, LOCATION, SURROUNDINGS, *standard, *rated]))
        sizes = by_fact.drop(first, errors="ignore").abs().sum(axis=1)
        sizes = sizes[sizes.round(-2) > 0]
        further = list(sizes.drop(OTHER_FEATURES, errors="ignore").nlargest(FURTHER_LINES).index)
        lines = by_fact.loc[[line for line in (*first, *further) if line in by_fact.index]]
        if len(rest := sizes.index.drop(further)):
            lines.loc[OTHER_FEATURES] = by_fact.loc[rest].sum()
        return lines


def on_the_block(own: Arrays, theirs: Arrays) -> np.ndarray:
    return np.linalg.norm(theirs.place - own.place, axis=1) < SAME_BLOCK_KM


def _as_amounts(changes: pd.DataFrame, prices: np.ndarray) -> pd.DataFrame:
    """The market's change comes first, so that its percentage is the one that the market's level shows."""
    market = changes.loc[MARKET].to_numpy() if MARKET in changes.index else np.zeros(len(prices))
    others, today = changes.drop(MARKET, errors="ignore"), prices * np.exp(market)
    amounts = [adjustments(price, others[place].to_numpy()) for place, price in enumerate(today)]
    found = pd.DataFrame(np.transpose(amounts), others.index)
    if MARKET in changes.index:
        found.loc[MARKET] = today - prices
    return found


def _km_apart(home: pd.Series, sale: pd.Series) -> float | None:
    ends = [row.get(key, np.nan) for row in (home, sale) for key in ("latitude", "longitude")]
    return None if pd.isna(ends).any() else float(distance_km(*ends))


def _months_apart(home: pd.Series, sale: pd.Series) -> float | None:
    dates = [row.get(TIME) for row in (home, sale)]
    return None if pd.isna(dates).any() else (dates[0] - dates[1]).days / DAYS_PER_MONTH


def _weaknesses(
    home: pd.Series, sale: pd.Series, gross: float, km: float | None, months: float | None
) -> Iterator[str]:
    kinds = [row.get(TYPE) for row in (home, sale)]
    if not pd.isna(kinds).any() and kinds[0] != kinds[1]:
        yield "another type"
    if round(gross, 3) > WEAK_GROSS:
        yield "large adjustments"
    if (km or 0) > WEAK_KM:
        yield "far away"
    if abs(months or 0) > WEAK_MONTHS:
        yield OVER_A_YEAR
    if not sale["market"]:
        yield "not a market sale"
