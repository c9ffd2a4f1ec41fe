"""The sales most like a home. None is chosen because its price agrees with the estimate."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from analysis.findings.grid import WEAK_MONTHS, Grid
from analysis.models.roles import AREA, PLACE, TIME, TYPE, level_keys
from analysis.models.valuation.features import Arrays
from analysis.models.valuation.model import ValuationModel
from analysis.models.valuation.similar import likeness_space
from analysis.results.homes import Comparable
from analysis.sales.columns.predictors import PLACE_ROLES
from analysis.sales.table import Sales

COUNT = 5
SHORTLIST = 8 * COUNT
# On the scale of `likeness_space`, which is about that of log price:
ONE_ROOT_KM, ONE_ROOT_YEAR = 1.0, 0.2  # by the root, since the first hundred metres and the first months matter most
OVER_A_YEAR, LONG_AGO = 0.04, 0.12  # further, so that an older sale is taken only where it is clearly more alike
FOR_A_BRACKET = 0.3  # how much less alike a sale may be, if it puts the home between its comparables
UNPLACED_KM = 25


class Comparer:
    def __init__(self, model: ValuationModel, sales: Sales) -> None:
        self.model, self.additive, self.features = model, model.additive_, model.additive_.features_
        self.sales, self.data = sales, self.features.transform(sales.frame)
        self.parts = self.additive.explain(self.data)
        self.space = likeness_space(self.additive, self.data, self.parts[self.additive.parts_].to_numpy())
        self.grid = Grid(sales)
        self.kinds = level_keys(sales.frame[TYPE]).to_numpy() if TYPE in sales.frame else None
        dated = np.isfinite(self.data.time) | (not self.features.has_time_)
        self.offered = sales.frame["market"].to_numpy() & dated

    def for_homes(
        self, homes: pd.DataFrame, estimates: Mapping[int, float], at_own_sale: bool = False
    ) -> Iterator[tuple[int, tuple[Comparable, ...]]]:
        """By the homes' index. Only the facts that were given are compared."""
        data, unknown = self.features.transform(homes), self.model.similar_.unknown_in(homes)
        space, parts = likeness_space(self.additive, data), self.additive.explain(data)
        for place, (index, home) in enumerate(homes.iterrows()):
            lacking = set(self.model.similar_.keys[unknown[place]])
            given = [part for part in parts if part not in lacking]
            pool = self._pool(home, at_own_sale)
            unlikeness = self._unlikeness(
                {key: points[[place]] for key, points in space.items()}, data[place : place + 1], lacking, pool
            )
            shortlist = np.argsort(unlikeness, kind="stable")[:SHORTLIST]
            near = pd.DataFrame({"unlikeness": unlikeness[shortlist]}, pool[shortlist])
            named = list(home["use_comparables"])
            rows = [*dict.fromkeys([*named, *near.index])]
            changes = self._changes(data[place : place + 1], parts.loc[place, given], rows)
            prices_today = self.sales.frame["price"].iloc[rows] * np.exp(changes.get(TIME, 0))
            chosen = self._choose(home, named, near, prices_today - estimates[index])
            changes = self._by_own_index(changes.loc[chosen], data[place : place + 1])
            yield index, self.grid.comparables(home, changes, named)

    def _changes(self, home: Arrays, own_parts: pd.Series, rows: list[int]) -> pd.DataFrame:
        """What each given part of the home is worth over each sale's.

        Types have curves of their own, so both are read off the sale's. The change of type is then one line.
        """
        theirs, features = self.parts.loc[rows, own_parts.index], self.features
        types = features.types_of(self.data)[rows]
        if (types == features.types_of(home)).all():
            return own_parts - theirs
        retyped = home[np.zeros(len(rows), int)]
        retyped.codes[:, features.categories_.index(TYPE)] = types
        as_theirs = self.additive.explain(retyped).set_axis(rows)[own_parts.index]
        as_theirs = as_theirs.assign(**own_parts.filter([TIME]))
        changes = as_theirs - theirs
        if TYPE in changes:
            changes[TYPE] += (own_parts - as_theirs).sum(axis=1)
        return changes

    def _by_own_index(self, changes: pd.DataFrame, home: Arrays) -> pd.DataFrame:
        """The market change is that of the home's own type and area. How a sale's area had drifted is location."""
        if TIME not in changes or changes.empty:
            return changes
        then = replace(home[np.zeros(len(changes), int)], time=self.data.time[changes.index])
        change = self.additive.market_level(home) - self.additive.market_level(then)
        drift = (changes[TIME] - change).round(9)
        return changes.assign(**{TIME: change}, **{PLACE: changes.get(PLACE, 0) + drift} if drift.any() else {})

    def _pool(self, home: pd.Series, at_own_sale: bool) -> np.ndarray:
        """Market sales of the home's type, if any are. Never its own, nor one that it was told to skip."""
        frame = self.sales.frame
        usable = self.offered & ~frame["home"].eq(home["own_home"]).to_numpy()
        usable[[*home["skip_comparables"], *home["use_comparables"]]] = False
        if at_own_sale and pd.notna(home["own_fold_draw"]):  # a row with no key, copied from the sales
            usable &= (frame["draw"] != home["own_fold_draw"]).to_numpy()
        if self.kinds is not None and pd.notna(home[TYPE]):
            of_type = usable & (self.kinds == level_keys(pd.Series([home[TYPE]]))[0])
            usable = of_type if of_type.any() else usable
        return np.flatnonzero(usable)

    def _unlikeness(
        self, point: dict[str, np.ndarray], home: Arrays, lacking: Collection[str], pool: np.ndarray
    ) -> np.ndarray:
        located, total = bool(home.located[0]), np.zeros(len(pool))
        for key in point.keys() - {PLACE, TIME, *lacking, *(PLACE_ROLES if located else ())}:
            total += cdist(point[key], self.space[key][pool], "cityblock")[0].round(9)
        total += total**2  # or, where sales are far apart, a neighbour would win however unlike it was
        if located:
            km = np.nan_to_num(np.linalg.norm(self.data.place[pool] - home.place, axis=1), nan=UNPLACED_KM)
            total += ONE_ROOT_KM * np.sqrt(km)
        years_apart = np.nan_to_num(np.abs(self.data.time[pool] - home.time))
        total += ONE_ROOT_YEAR * np.sqrt(years_apart)
        return total + OVER_A_YEAR * (years_apart > 1) + LONG_AGO * (12 * years_apart > WEAK_MONTHS)

    def _choose(self, home: pd.Series, named: Sequence[int], near: pd.DataFrame, dearer: pd.Series) -> list[int]:
        """`dearer` is each sale's price over the estimate, adjusted for its date alone. Only the sign counts.

        After those that were named come a larger and a smaller sale, and a dearer and a cheaper one, where such are
        nearly as alike as the rest. The most alike then fill the set.
        """
        sales = self.sales.frame.iloc[dearer.index]
        near = near[~(sales["identified"] & sales["home"].duplicated())[near.index]]
        chosen, larger = list(named), sales[AREA] - home[AREA]
        nearly = near.index[near["unlikeness"] <= near["unlikeness"][:COUNT].max() + FOR_A_BRACKET]
        for side in (larger >= 0, larger <= 0, dearer >= 0, dearer <= 0):
            if len(chosen) < COUNT and not side[chosen].any():
                chosen += list(nearly[side[nearly]][:1])
        chosen += list(near.index.drop(chosen, errors="ignore")[: max(COUNT - len(chosen), 0)])
        return [*named, *near.index[near.index.isin(chosen)]]
