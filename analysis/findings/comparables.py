"""The sales most like a home. They are chosen without looking at their prices, or at the estimate."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from analysis.findings.grid import WEAK_MONTHS, Compared, Grid, on_the_block
from analysis.models.roles import AREA, COORDINATES, PLACE, TIME, TYPE, level_keys
from analysis.models.valuation.features import Arrays
from analysis.models.valuation.imputation import likeness_space
from analysis.models.valuation.model import ValuationModel
from analysis.roles import places_among
from analysis.sales.table import Sales

COUNT = 5
SHORTLIST = 8 * COUNT
UNPLACED_KM = 25
# These are on the scale of `likeness_space`, which is about that of log price. They were set by hand, by the error
# of the comparables' value on past quarters of the benchmarks' markets.
ONE_ROOT_KM, ONE_ROOT_YEAR = 1.0, 0.2  # Square roots make the first hundred metres and the first months matter most.
# A sale next door that is over a year old counts as a newer one 500 m away. That was set so that nine comparables in
# ten are of the last twelve months, in a market that has the sales.
OVER_A_YEAR, OVER_TWO_YEARS = 0.7, 0.12
FOR_A_BRACKET = 0.3  # A sale may be this much less alike if it puts the home's size between its comparables'.


class Comparer:
    def __init__(self, model: ValuationModel, sales: Sales, own_rates: Mapping[str, float] | None = None) -> None:
        self.model = model
        self.imputer, self.rates, self.features = model.imputer_, model.additive_, model.additive_.features_
        self.sales, self.data = sales, self.features.transform(sales.frame)
        self.space, self.grid = likeness_space(self.rates, self.data), Grid(self.rates, sales, own_rates or {})
        self.kinds = level_keys(sales.frame[TYPE]).to_numpy() if TYPE in sales.frame else None
        dated = np.isfinite(self.data.time) | (not self.features.has_time_)
        self.offered = sales.frame["market"].to_numpy() & dated

    def for_homes(self, homes: pd.DataFrame) -> Iterator[tuple[int, Compared]]:
        """By the homes' index. Only the facts that were given are compared."""
        data, unknown = self.features.transform(homes), self.imputer.unknown_in(homes)
        space = likeness_space(self.rates, data)
        lacking, chosen = [set(self.imputer.keys[row]) for row in unknown], []
        for place, (_, home) in enumerate(homes.iterrows()):
            point, pool = {key: points[[place]] for key, points in space.items()}, self._pool(home)
            unlikeness = self._unlikeness(point, data[place : place + 1], lacking[place], pool)
            shortlist = np.argsort(unlikeness, kind="stable")[:SHORTLIST]
            chosen.append(self._choose(home, pd.Series(unlikeness[shortlist], pool[shortlist])))
        surroundings = self._surroundings(homes, data, chosen)
        for place, (index, home) in enumerate(homes.iterrows()):
            own, rows = data[place : place + 1], chosen[place]
            theirs = self.data[np.array(rows, int)]
            yield index, self.grid.compared(home, own, lacking[place], rows, theirs, surroundings[place])

    def _surroundings(self, homes: pd.DataFrame, data: Arrays, chosen: Sequence[Sequence[int]]) -> list[np.ndarray]:
        """For each home, what its spot is worth over each comparable's, beyond what the rates' smooth map allows.

        That map cannot follow a shore or a main road, and the whole model can. So the home is valued by both at its
        own spot and at each sale's. Nothing else about it changes, so no feature gets a second rate.
        """
        counts, moved = list(map(len, chosen)), list(COORDINATES)
        if not (sum(counts) and set(moved) <= self.features.by_key_.keys()):
            return [np.zeros(count) for count in counts]
        whose = np.repeat(np.arange(len(homes)), counts)
        rows = np.array([row for rows in chosen for row in rows])
        spots = self.sales.frame[moved].iloc[rows].to_numpy()
        elsewhere = homes.iloc[whose].assign(**dict(zip(moved, spots.T, strict=True)))
        both = pd.concat([homes, elsewhere], ignore_index=True)
        levels = np.column_stack([self.model.estimate_quickly(both)["log_estimate"], np.log(self.rates.predict(both))])
        levels[both[moved].isna().any(axis=1)] = np.nan
        by_model, by_rates = np.nan_to_num(levels[whose] - levels[len(homes) :]).T
        # On the home's own block the grid takes nothing from the smooth map, though a shore may still lie between.
        beyond = by_model - np.where(on_the_block(data[whose], self.data[rows]), 0, by_rates)
        return np.split(beyond, np.cumsum(counts)[:-1])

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

    def _unlikeness(
        self, point: dict[str, np.ndarray], home: Arrays, lacking: Collection[str], pool: np.ndarray
    ) -> np.ndarray:
        located, total = bool(home.located[0]), np.zeros(len(pool))
        for key in sorted(point.keys() - {PLACE, TIME, *lacking, *(places_among(point) if located else ())}):
            total += cdist(point[key], self.space[key][pool], "cityblock")[0].round(9)
        total += total**2  # Otherwise, where sales are far apart, a neighbour would win however unlike it was.
        if located:
            km = np.nan_to_num(np.linalg.norm(self.data.place[pool] - home.place, axis=1), nan=UNPLACED_KM)
            total += ONE_ROOT_KM * np.sqrt(km)
        years_apart = np.nan_to_num(np.abs(self.data.time[pool] - home.time))
        total += ONE_ROOT_YEAR * np.sqrt(years_apart)
        return total + OVER_A_YEAR * (12 * years_apart > WEAK_MONTHS) + OVER_TWO_YEARS * (years_apart > 2)

    def _choose(self, home: pd.Series, unlikeness: pd.Series) -> list[int]:
        """Those that were named, then a larger and a smaller sale if such are nearly as alike, then the most alike."""
        named = list(home["use_comparables"])
        sales = self.sales.frame.iloc[[*named, *unlikeness.index]]
        near = unlikeness[~(sales["identified"] & sales["home"].duplicated())[unlikeness.index]]
        chosen, larger = list(named), sales[AREA] - home[AREA]
        nearly = near.index[near <= near.iloc[:COUNT].max() + FOR_A_BRACKET]
        for side in (larger >= 0, larger <= 0):
            if len(chosen) < COUNT and not side[chosen].any():
                chosen += list(nearly[side[nearly]][:1])
        chosen += list(near.index.drop(chosen, errors="ignore")[: max(COUNT - len(chosen), 0)])
        return [*named, *near.index[near.index.isin(chosen)]]
