"""The adjustments that lead from each comparable's price to the home, each beside the facts that it is for."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.findings.adjustments import Line, as_shares, at_own_rate, own_lines, per_unit, weights
from analysis.findings.differences import Differ, Differences
from analysis.models.roles import AREA, BATHS, BEDS, LOT, PLACE, TIME, TYPE, YEAR_BUILT
from analysis.results.homes import (
    ANOTHER_TYPE,
    FAR_AWAY,
    LARGE_ADJUSTMENTS,
    LOCATION,
    MARKET,
    NOT_MARKET,
    OTHER_FEATURES,
    OVER_A_YEAR,
    Candidate,
    Comparable,
)
from analysis.sales.calendar import DAYS_PER_MONTH
from analysis.sales.homes.preparer import OWN_LINES
from analysis.sales.table import Column, Sales
from analysis.stats.amounts import adjustments
from analysis.stats.geometry import distance_km

STANDARD_LINES = (AREA, BATHS, BEDS, LOT, YEAR_BUILT)
FURTHER_FACTS = 4  # At least this many of the other facts get a row, if they move a price at all.
ITEMISED, MOST_LEFT = 0.02, 0.03  # So does any that moves a price this much, and as many as leave the rest this small.
WEAK_GROSS, WEAK_MONTHS, WEAK_KM = 0.25, 12, 8  # Beyond any of these we call a match weak. They are our judgement.
FACT_PLACES = 4  # A number is compared as the grid prints it.


class Offered(NamedTuple):
    """Some sales for one home: the first `chosen` are its comparables, and the rest are next in line."""

    rows: np.ndarray
    differences: Differences
    facts: pd.DataFrame
    chosen: int


class Compared(NamedTuple):
    """Each field becomes that of a `Home`."""

    comparables: tuple[Comparable, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    line_keys: Mapping[str, tuple[str, ...]] = {}
    grid_facts: pd.DataFrame | None = None


class Grid:
    def __init__(self, differ: Differ, sales: Sales, own_rates: Mapping[str, float]) -> None:
        """`own_rates` are the preparer's, by column. One for a member of a family replaces the family's line."""
        self.differ, self.sales, self.parts = differ, sales, differ.parts
        self.labels = differ.rates.line_labels(name_hidden=True)
        self.labels |= dict.fromkeys(self.parts[differ.line_of == PLACE], LOCATION)
        self.own_rates: dict[str, tuple[str, float]] = {}
        for key, rate in own_rates.items():
            line = self.labels.get(key) or (sales.column(key) or Column(key)).label
            if line in self.own_rates or line == LOCATION:
                cause = f'"{sales.headers[key][0]}" shares the line "{line}" with other columns.'
                raise InputError("[rates]", cause, "Give one rate for a line, and the rest with --adjustments.")
            self.own_rates[line] = key, rate

    def compared(self, home: pd.Series, own: pd.Series, offered: Offered, surroundings: np.ndarray) -> Compared:
        """`own` has the home's facts as they are compared.

        `surroundings` is what its spot is worth beyond the rates, over each comparable's and then each candidate's.
        """
        if not (count := offered.chosen):
            return Compared()
        sales = self.sales.frame.iloc[offered.rows]
        prices, changes = sales["price"].to_numpy(), offered.differences.shown.copy()
        changes[: len(surroundings), self.parts.get_loc(PLACE)] += surroundings
        amounts = pd.DataFrame(as_amounts(changes, prices, self.parts.get_loc(TIME)), columns=self.parts)
        rated = {line: key for line, (key, _) in self.own_rates.items() if pd.notna(home[key])}
        facts = pd.concat([own.to_frame().T, offered.facts], ignore_index=True)
        facts = facts.assign(**{key: [home[key], *sales[key]] for key in rated.values() if key not in facts})
        members = self._members(amounts[:count].div(prices[:count], axis=0), own.dropna().index, rated)
        line_keys = {line: self._keys(parts, rated.get(line)) for line, parts in members.items()}
        lines = {
            line: self._priced(line, line_keys[line], amounts[parts].to_numpy().sum(axis=1), facts, prices, count)
            for line, parts in members.items()
        }
        lines |= own_lines(home.get(OWN_LINES, ()), offered.rows[:count], prices[:count])
        gross = np.abs([[each.amount for each in line] for line in lines.values()]).sum(axis=0) / prices[:count]
        comparables = tuple(
            Comparable(
                **self._matched(home, sale, gross[place]),
                adjustments={name: line[place] for name, line in lines.items()},
                weight=float(weight),
                named=row in home["use_comparables"],
            )
            for place, ((row, sale), weight) in enumerate(zip(sales[:count].iterrows(), weights(gross), strict=True))
        )
        further = slice(count, len(surroundings))
        would_be = self.differ.gross(amounts.to_numpy())[further] / prices[further]
        pairs = zip(sales[further].iterrows(), would_be, strict=True)
        candidates = tuple(Candidate(**self._matched(home, sale, gross)) for (_, sale), gross in pairs)
        line_keys = {line: keys for line, keys in line_keys.items() if line not in (MARKET, LOCATION, OTHER_FEATURES)}
        return Compared(comparables, candidates, line_keys, facts[: count + 1])

    def _matched(self, home: pd.Series, sale: pd.Series, gross: float) -> dict:
        km, months = _km_apart(home, sale), _months_apart(home, sale)
        return {
            "sale": sale,
            "distance": None if km is None else km / self.sales.units.distance_km,
            "age_months": months,
            "gross": float(gross),
            "weaknesses": tuple(_weaknesses(home, sale, gross, km, months)),
        }

    def _members(self, shares: pd.DataFrame, given: pd.Index, rated: Mapping[str, str]) -> dict[str, list[str]]:
        """The parts in each line: the market, the place and the usual facts, the largest others, and a small rest."""
        rates, labels = self.differ.rates, self.labels
        always = [MARKET] * bool(rates.market_) + [LOCATION] * (LOCATION in map(labels.get, rates.parts_))
        always += [*(labels[key] for key in STANDARD_LINES if key in given), *rated]
        members = {line: [part for part in self.parts if labels[part] == line] for line in always}
        sizes = shares.abs().max().drop([part for parts in members.values() for part in parts])
        sizes = sizes[sizes.round(3) > 0].sort_values(ascending=False, kind="stable")
        left = np.abs(shares[sizes.index[::-1]].to_numpy().cumsum(axis=1)).max(axis=0)[::-1]
        needed = np.flatnonzero((sizes >= ITEMISED) | (left > MOST_LEFT)).max(initial=FURTHER_FACTS - 1) + 1
        for part in sizes.index[:needed]:
            members.setdefault(labels[part], []).append(part)
        rest = list(sizes.index[needed:])
        for line, parts in members.items():  # A family's amount is always printed, so it is in its line.
            if (amount := self._amount_of(parts)) in rest:
                members[line].append(rest.pop(rest.index(amount)))
        return members | ({OTHER_FEATURES: rest} if rest else {})

    def _amount_of(self, parts: list[str]) -> str | None:
        return next((self.differ.family_of[part].key for part in parts if part in self.differ.family_of), None)

    def _keys(self, parts: list[str], rated: str | None) -> tuple[str, ...]:
        """The facts that a line stands beside. The preparer's rate is for one fact alone."""
        return (rated,) if rated else tuple(dict.fromkeys(filter(None, [self._amount_of(parts), *parts])))

    def _priced(
        self, line: str, keys: tuple[str, ...], amounts: np.ndarray, facts: pd.DataFrame, prices: np.ndarray, count: int
    ) -> Line:
        """By the unit where the line follows one number, and otherwise as a share of each price.

        The arrays go on past the comparables, since a rate may have to be read from the sales that are next in line.
        """
        ours = as_shares(amounts[:count], prices[:count])
        column = self.sales.column(keys[0]) if len(keys) == 1 and keys[0] in facts else None
        if line in (MARKET, LOCATION, OTHER_FEATURES) or not column or column.kind != "number":
            return ours
        numbers = pd.to_numeric(facts[column.key], errors="coerce").to_numpy(float).round(FACT_PLACES)
        differences = np.nan_to_num(numbers[0] - numbers[1:]).round(FACT_PLACES)
        scale = self.differ.features.scales_.get(column.key)
        # A year of zero means "never", and "none" is no number, so no rate for a unit explains their amounts.
        is_coded = scale and scale.zero_is_code and not numbers[: count + 1].all()
        if not (is_coded or amounts[:count][differences[:count] == 0].round(-2).any()):
            ours = per_unit(amounts, differences, prices, count) or ours
        return at_own_rate(self.own_rates[line][1], differences[:count], ours) if line in self.own_rates else ours


def as_amounts(changes: np.ndarray, prices: np.ndarray, market: int) -> np.ndarray:
    """The market's change comes first, so that its percentage is the one that the market's level shows."""
    today, others = prices * np.exp(changes[:, market]), np.delete(changes, market, axis=1)
    amounts = [adjustments(price, row) for price, row in zip(today, others, strict=True)]
    return np.insert(amounts, market, today - prices, axis=1)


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
        yield ANOTHER_TYPE
    if round(gross, 3) > WEAK_GROSS:
        yield LARGE_ADJUSTMENTS
    if (km or 0) > WEAK_KM:
        yield FAR_AWAY
    if abs(months or 0) > WEAK_MONTHS:
        yield OVER_A_YEAR
    if not sale["market"]:
        yield NOT_MARKET
