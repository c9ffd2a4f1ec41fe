"""The valuation's tree models, and the averages over nearby sales that they learn from."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor

from analysis.models.roles import AREA, DUES, LOT, YEAR_BUILT, is_location
from analysis.models.valuation.additive import AdditiveModel, Inputs
from analysis.models.valuation.hyperparameters import Hyperparameters
from analysis.models.valuation.meanings import is_grade
from analysis.roles import is_place

NEXT_DOOR, AROUND = 5, 20  # Averages are taken over this many neighbours.
SPARE = 4  # This many more are looked up, in case a home's own sales are among the nearest.
SOFTENING_KM = 0.05  # This is added to each distance, so that a sale at the same spot does not get all the weight.
BEARINGS = np.arange(4) * np.pi / 4  # Trees cut along axes, so they get the map at four rotations.
ROWS_PER_TREE = 20_000  # This keeps a large study's forest to tens of megabytes.
NEW_YEARS = 3  # A home sold this soon after it was built may be a show home, a shell or a lot.
FEATURE_SHARE = 0.3  # This share of the columns is tried at each split, as is usual for regression.
LEAF_ROWS = 4  # A correction is small beside the noise, so it is averaged over several sales.
FINE_ROWS = 5000  # From this many sales, boosting cuts a number in more places.
DECIMALS = 6  # An effect is rounded, so that it falls on the same side of a split in any batch.


@dataclass(frozen=True)
class Neighbours:
    """Means over each home's neighbours, the nearer counting more. NaN for a home with no coordinates."""

    values: np.ndarray
    km: np.ndarray


class NearbySales:
    def __init__(self, place: np.ndarray, values: np.ndarray, homes: np.ndarray) -> None:
        """`values` has a row per sale, and a column for each thing to average."""
        located = np.isfinite(place[:, 0])
        self.tree, self.values, self.homes = KDTree(place[located]), values[located], homes[located]

    def averages(self, place: np.ndarray, homes: np.ndarray | None = None) -> tuple[Neighbours, Neighbours]:
        """The means over the sales next door, and over those around. No home sees a sale of its own."""
        km, near = self._nearest(np.nan_to_num(place))
        is_other = np.ones(near.shape, bool) if homes is None else self.homes[near] != homes[:, None]
        has_any = is_other.any(axis=1) & np.isfinite(place[:, 0])

        def over(count: int) -> Neighbours:
            weights = (is_other & (is_other.cumsum(axis=1) <= count)) / (km + SOFTENING_KM)
            weights /= np.where(has_any, weights.sum(axis=1), np.nan)[:, None]
            return Neighbours(np.einsum("ij,ijk->ik", weights, self.values[near]), (weights * km).sum(axis=1))

        return over(NEXT_DOOR), over(AROUND)

    def _nearest(self, place: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Homes are looked up in order of place, which keeps that part of the tree in the processor's cache."""
        order = np.lexsort((place[:, 1], place[:, 0].round()))
        km, near = self.tree.query(place[order], k=list(range(1, min(AROUND + SPARE, self.tree.n) + 1)))
        as_given = np.argsort(order)
        return km[as_given], near[as_given]


class Trees:
    """A forest corrects the process, and boosting learns price afresh."""

    def __init__(
        self,
        additive: AdditiveModel,
        sales: Inputs,
        by_process: np.ndarray,
        target: np.ndarray,
        homes: np.ndarray,
        seed: int,
        sizes: Hyperparameters,
    ) -> None:
        """`by_process` is the process's log estimate of each sale from the others."""
        # With coordinates the trees find places themselves, and an area's effect would only echo its own prices.
        features, data = additive.features_, sales.data
        categories = [key for key in features.categories_ if not (features.has_place_ and is_place(key))]
        grades = [key for key, column in features.by_key_.items() if is_grade(column)]
        self.category_parts = np.isin(additive.parts_, categories)
        self.smooth_parts = np.isin(additive.parts_, [AREA, *grades])
        self.place_parts = np.array(list(map(is_location, additive.parts_)))
        # A tree would split homes with no dues from those with any, and so put a jump at the first dollar.
        self.seen_numbers = np.array([key != DUES for key in features.numbers_])
        self.nearby, self.year_built, base = None, np.isin(features.numbers_, YEAR_BUILT), self._base(sales)
        if data.located.sum() > 1:
            self.nearby = NearbySales(data.place, np.column_stack([target - base, data.scaled_area]), homes)
        self.usable = np.isfinite(self._facts(sales)).any(axis=0)
        for_forest, for_boosting = self._tables(sales, by_process, homes)
        self.forest = _forest(len(data), sizes.forest_trees, seed).fit(for_forest, target - by_process)
        # Boosting may only rise with the two sums that `_facts` starts with, and with the lot.
        first = [True, True, *(key == LOT for key in features.numbers_ if key != DUES)]
        rising = np.array(first, int)[self.usable[: len(first)]]
        self.boosting = _boosting(len(data), sizes.boosting_rounds, sizes.learning_rate, seed)
        self.boosting.set_params(monotonic_cst=np.pad(rising, (0, for_boosting.shape[1] - len(rising))))
        self.boosting.fit(for_boosting, target - base)

    def predict(self, homes: Inputs, by_process: np.ndarray) -> np.ndarray:
        """A column of log estimates for the corrected process, and one for boosting."""
        for_forest, for_boosting = self._tables(homes, by_process)
        corrected = by_process + self.forest.predict(for_forest)
        return np.column_stack([corrected, self._base(homes) + self.boosting.predict(for_boosting)])

    def _base(self, homes: Inputs) -> np.ndarray:
        """The parts for date, size and grades, which trees would follow only in steps."""
        return homes.market + homes.parts[:, self.smooth_parts].sum(axis=1)

    def _tables(self, inputs: Inputs, by_process: np.ndarray, homes: np.ndarray | None = None) -> list[np.ndarray]:
        data, columns = inputs.data, [self._facts(inputs)[:, self.usable]]
        for neighbours in self.nearby.averages(data.place, homes) if self.nearby else ():
            their_price, their_size = neighbours.values.T
            columns += [their_price, their_size - data.scaled_area, neighbours.km]
        of_process = [by_process - inputs.market, by_process - self._base(inputs)]
        return [np.column_stack([*columns, *of_process]), np.column_stack(columns)]

    def _facts(self, inputs: Inputs) -> np.ndarray:
        """First come what the rates make of the place and of the rest, and then the numbers."""
        data = inputs.data
        sums = (inputs.parts @ np.column_stack([self.place_parts, ~self.place_parts])).round(DECIMALS)
        age = np.minimum(data.time[:, None] - data.raw[:, self.year_built], NEW_YEARS)
        rotations = data.place @ np.array([np.cos(BEARINGS), np.sin(BEARINGS)])
        effects = inputs.parts[:, self.category_parts].round(DECIMALS)
        return np.column_stack([sums, data.raw[:, self.seen_numbers], data.time, effects, age, rotations])


def _boosting(rows: int, rounds: float, learning_rate: float, seed: int) -> HistGradientBoostingRegressor:
    """More rows support more and larger trees. No rows are set aside to find out how many."""
    return HistGradientBoostingRegressor(
        max_iter=int(rounds * np.clip(rows**0.5, 12, 90)),
        learning_rate=learning_rate,
        max_leaf_nodes=int(np.clip(rows**0.5 / 4, 5, 48)),
        min_samples_leaf=int(np.clip(rows / 100, 5, 15)),
        max_features=FEATURE_SHARE,
        max_bins=255 if rows > FINE_ROWS else 63,
        l2_regularization=3,
        early_stopping=False,
        random_state=seed,
    )


def _forest(rows: int, trees: int, seed: int) -> ExtraTreesRegressor:
    is_sampled = rows > ROWS_PER_TREE
    return ExtraTreesRegressor(
        trees,
        min_samples_leaf=LEAF_ROWS,
        max_features=FEATURE_SHARE,
        bootstrap=is_sampled,
        max_samples=ROWS_PER_TREE if is_sampled else None,
        random_state=seed,
    )
