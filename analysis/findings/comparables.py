"""The sales that need the least adjustment to stand for a home. Neither their prices nor the estimate play a part."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.findings.differences import BOUNDED, Differ, Differences, on_the_block
from analysis.findings.grid import WEAK_MONTHS, Compared, Grid, Offered
from analysis.models.roles import AREA, BATHS, BEDS, COORDINATES, TYPE, YEAR_BUILT, is_location, level_keys
from analysis.models.valuation.features import Arrays
from analysis.models.valuation.model import ValuationModel
from analysis.sales.segments import names_a_group
from analysis.sales.table import Sales

COUNT = 5
SHORTLIST = 10 * COUNT
FOR_RATES = 20  # A grid sees this many of those next in line, which serve as candidates and to read a rate from.
UNPLACED_KM = 25
# A sale's cost is its gross adjustment in log price, plus these. The first three come from a trial on six markets.
ONE_ROOT_KM, ONE_ROOT_YEAR = 0.08, 0.03  # Square roots make the first hundred metres and the first months matter most.
OVER_A_YEAR = 0.15
A_FURTHER_YEAR = (
    0.05  # A boom and a bust may cancel out, which makes an old sale look like one that needs no adjusting.
)
ANOTHER_GROUP = 0.03  # This is for each of another building, another subdivision and another style.
# A reviewer rejects a sale that differs this much, however little the rates make of it: (allowed, cost of each more).
FAR_APART = {AREA: (np.log(1.15), 0.5), BEDS: (0, 0.015), BATHS: (0.5, 0.02), YEAR_BUILT: (10, 0.001)}
FOR_A_BRACKET = 0.05  # A sale may cost this much more if it puts the home's size between its comparables'.
LEAST_SURROUNDINGS = 0.03  # In a made-up market whose map is smooth, chance alone gives up to about this much.


class Shortlist(NamedTuple):
    rows: np.ndarray  # These are places among the sales: those that were named, and then the cheapest in cost first.
    cost: np.ndarray
    differences: Differences


class Comparer:
    def __init__(self, model: ValuationModel, sales: Sales, own_rates: Mapping[str, float] | None = None) -> None:
        self.model, self.rates, self.features = model, model.additive_, model.additive_.features_
        self.sales, self.data, self.differ = sales, self.features.transform(sales.frame), Differ(model.additive_)
        self.grid, self.worth = Grid(self.differ, sales, own_rates or {}), self._worth(self.data)
        self.facts = self.differ.facts(sales.frame, self.data, are_sales=True)
        self.recorded = self.differ.recorded(self.facts, self.data)
        self.importance = np.array([self.rates.importance_.get(part, 0) for part in self.differ.parts])
        self.groups = [key for key in self.features.categories_ if names_a_group(self.features.by_key_[key])]
        self.kinds = level_keys(sales.frame[TYPE]).to_numpy() if TYPE in sales.frame else None
        dated = np.isfinite(self.data.time) | (not self.features.has_time_)
        self.offered = sales.frame["market"].to_numpy() & dated

    def for_homes(self, homes: pd.DataFrame, candidates: int = 0) -> Iterator[tuple[int, Compared]]:
        """Each home's index, with its comparables and grid.

        Only the facts that were given are compared.
        """
        data, offers = self.features.transform(homes), []
        facts, worth = self.differ.facts(homes, data, are_sales=False), self._worth(data)
        given = self.differ.recorded(facts, data)
        for place, (_, home) in enumerate(homes.iterrows()):
            found = self._shortlist(home, data[place : place + 1], given[place], worth[place])
            chosen, others = self._choose(home, found)
            order = np.array([*chosen, *others[:FOR_RATES]], int)
            rows = found.rows[order]
            offers.append(Offered(rows, found.differences[order], self.facts.iloc[rows], len(chosen)))
        surroundings = self.surroundings(homes, data, [each.rows[: each.chosen + candidates] for each in offers])
        for place, (index, home) in enumerate(homes.iterrows()):
            yield index, self.grid.compared(home, facts.iloc[place], offers[place], surroundings[place])

    def _worth(self, data: Arrays) -> np.ndarray:
        """Each part's worth. A shortlist by these is fast, and close to one by the grid's own lines."""
        return self.rates.explain(data).reindex(columns=self.differ.parts, fill_value=0).to_numpy(np.float32)

    def _shortlist(self, home: pd.Series, own: Arrays, given: np.ndarray, worth: np.ndarray) -> Shortlist:
        pool, named = self._pool(home), np.array(home["use_comparables"], int)
        rough = self.differ.gross((worth - self.worth[pool]) * given) + self._further_cost(own, given, pool)
        rows = np.append(named, pool[np.argsort(rough.round(6), kind="stable")[:SHORTLIST]])
        if not len(rows):
            return Shortlist(rows, np.zeros(0), Differences(*np.zeros((3, 0, len(given)))))
        found = self.differ.between(own, given, self.data[rows], self.recorded[rows])
        # A fact that a sale lacks gets no adjustment, which must not make that sale look like a good match.
        cost = self.differ.gross(found.every) + found.unknown @ self.importance + self._further_cost(own, given, rows)
        cost[: len(named)] = -np.inf
        order = np.argsort(cost.round(6), kind="stable")
        return Shortlist(rows[order], cost[order], found[order])

    def _further_cost(self, own: Arrays, given: np.ndarray, rows: np.ndarray) -> np.ndarray:
        features, has = self.features, dict(zip(self.differ.parts, given, strict=True))
        years_apart = np.nan_to_num(np.abs(self.data.time[rows] - own.time))
        cost = ONE_ROOT_YEAR * np.sqrt(years_apart) + OVER_A_YEAR * (12 * years_apart > WEAK_MONTHS)
        cost += A_FURTHER_YEAR * (years_apart - 1).clip(0)
        if own.located[0]:
            km = np.nan_to_num(np.linalg.norm(self.data.place[rows] - own.place, axis=1), nan=UNPLACED_KM)
            cost += ONE_ROOT_KM * np.sqrt(km)
        for key in filter(has.get, self.groups):
            differs = features.codes_of(self.data, key)[rows] != features.codes_of(own, key)
            # With no coordinates, the name of a place is all that says how far away a sale is.
            is_far = is_location(key) and not own.located[0]
            cost += differs * (ONE_ROOT_KM if is_far else ANOTHER_GROUP * (key not in BOUNDED))
        for key in filter(has.get, FAR_APART.keys() & set(features.numbers_)):
            (allowed, each), ours, theirs = (
                FAR_APART[key],
                features.values_of(own, key),
                features.values_of(self.data, key),
            )
            gap = np.log(theirs[rows].clip(1) / ours.clip(1)) if key == AREA else theirs[rows] - ours
            cost += each * np.nan_to_num(np.abs(gap) - allowed).clip(0)
        return cost

    def surroundings(self, homes: pd.DataFrame, data: Arrays, chosen: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each home, what its spot is worth over each comparable's, beyond what the rates' smooth map allows.

        That map cannot follow a shore or a main road, and the whole model can. So the home is valued by both at its
        own spot and at each sale's. Nothing else about it changes, so no feature gets a second rate.
        """
        counts, moved = list(map(len, chosen)), list(COORDINATES)
        if not (sum(counts) and set(moved) <= self.features.by_key_.keys()):
            return [np.zeros(count) for count in counts]
        whose, rows = np.repeat(np.arange(len(homes)), counts), np.concatenate(chosen)
        spots = self.sales.frame[moved].iloc[rows].to_numpy()
        elsewhere = homes.iloc[whose].assign(**dict(zip(moved, spots.T, strict=True)))
        both = pd.concat([homes, elsewhere], ignore_index=True)
        levels = np.column_stack([self.model.estimate_quickly(both)["log_estimate"], np.log(self.rates.predict(both))])
        levels[both[moved].isna().any(axis=1)] = np.nan
        by_model, by_rates = np.nan_to_num(levels[whose] - levels[len(homes) :]).T
        # On the home's own block the grid takes nothing from the smooth map, though a shore may still lie between.
        beyond = by_model - np.where(on_the_block(data[whose], self.data[rows]), 0, by_rates)
        return np.split(np.where(np.abs(beyond) < LEAST_SURROUNDINGS, 0, beyond), np.cumsum(counts)[:-1])

    def _pool(self, home: pd.Series) -> np.ndarray:
        """Market sales of the home's type, if any are. Never its own, nor one that it was told to skip."""
        frame = self.sales.frame
        usable = self.offered & ~frame["home"].eq(home["own_home"]).to_numpy()
        usable[[*home["skip_comparables"], *home["use_comparables"]]] = False
        if home["at_own_sale"] and pd.notna(home["own_fold_draw"]):  # The row has no key, but is copied from a sale.
            usable &= (frame["draw"] != home["own_fold_draw"]).to_numpy()
        if self.kinds is not None and pd.notna(home[TYPE]):
            of_type = usable & (self.kinds == level_keys(pd.Series([home[TYPE]]))[0])
            usable = of_type if of_type.any() else usable
        return np.flatnonzero(usable)

    def _choose(self, home: pd.Series, found: Shortlist) -> tuple[list[int], list[int]]:
        """Places in the shortlist: the chosen, and the next in line. Each home among the sales counts once.

        Those that were named come first, then a larger and a smaller sale if such cost little more, then the cheapest.
        """
        sales, named = self.sales.frame[["identified", "home", AREA]].iloc[found.rows], len(home["use_comparables"])
        free = named + np.flatnonzero(~(sales["identified"] & sales["home"].duplicated()).to_numpy()[named:])
        chosen, larger = list(range(named)), sales[AREA].to_numpy() - home[AREA]
        nearly = free[found.cost[free] <= found.cost[free[:COUNT]].max(initial=0) + FOR_A_BRACKET]
        for side in (larger >= 0, larger <= 0):
            if len(chosen) < COUNT and not side[chosen].any():
                chosen += nearly[side[nearly]][:1].tolist()
        others = [place for place in free.tolist() if place not in chosen]
        room = max(COUNT - len(chosen), 0)
        return sorted(chosen + others[:room]), others[room:]
