"""The valuation's tree models."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from analysis.models.roles import AREA
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.algebra import robust_spread
from analysis.models.valuation.effort import Effort
from analysis.models.valuation.features import Arrays
from analysis.models.valuation.grove import Grove
from analysis.models.valuation.nearby import NearbySales
from analysis.sales.columns.predictors import PLACE_ROLES

BEARINGS = np.arange(4) * np.pi / 4  # trees cut along axes, so they get the map at four rotations
ROWS_PER_TREE = 20_000  # keeps a large study's forest to tens of megabytes
NEW_YEARS = 3  # a home sold this soon after it was built may be a show home, a shell or a lot
FEATURE_SHARE = 0.3  # tried at each split, as is usual for regression
LEAF_ROWS = 5  # a correction is small beside the noise, so it is averaged over several sales
FARTHEST_MISS = 4  # robust standard deviations; more is that sale's own story
FINE_ROWS = 5000  # from here boosting cuts a number in more places
DECIMALS = 6  # of an effect, so that it falls on the same side of a split in any batch


@dataclass(frozen=True)
class Inputs:
    """What the additive model makes of each home."""

    data: Arrays
    parts: np.ndarray
    market: np.ndarray  # the part for its date
    base: np.ndarray  # the parts for size and date, which trees would follow only in steps
    additive: np.ndarray  # the log estimate

    @classmethod
    def of(cls, model: AdditiveModel, data: Arrays) -> "Inputs":
        parts, market = model.contributions(data), model.market_level(data)
        base = parts[:, model.parts_.index(AREA)] + market
        return cls(data, parts, market, base, model.intercept_ + parts.sum(axis=1) + market)


class Trees:
    """A forest corrects the process, boosting corrects the additive model, and more boosting learns the rate.

    The rate is log price less the base. Only the additive model's correction is kept from the neighbours' prices,
    which makes its errors less like the others'.
    """

    def __init__(
        self,
        additive: AdditiveModel,
        inputs: Inputs,
        by_process: np.ndarray,
        target: np.ndarray,
        homes: np.ndarray,
        seed: int,
        effort: Effort,
    ) -> None:
        """`by_process` is the process's log estimate of each sale from the others."""
        # With coordinates the trees find places themselves, and an area's effect would only echo its own prices.
        features = additive.features_
        categories = [key for key in features.categories_ if not (features.has_place_ and key in PLACE_ROLES)]
        self.category_parts = np.isin(additive.parts_, categories)
        data, rate = inputs.data, target - inputs.base
        self.nearby, self.year_built = None, np.isin(features.numbers_, "year_built")
        if data.located.sum() > 1:
            self.nearby = NearbySales(data.place, np.column_stack([rate, data.scaled_area]), homes)
        self.usable = np.isfinite(self._facts(inputs)).any(axis=0)
        for_process, for_additive, for_rate = self._tables(inputs, by_process, homes)
        farthest = FARTHEST_MISS * robust_spread(target - by_process)
        missed = np.clip(target - by_process, -farthest, farthest)
        self.forest = _randomised_trees(for_process, missed, effort.randomised_trees, seed)
        boosted = partial(_boosted_trees, learning_rate=effort.learning_rate, seed=seed)
        self.correction = boosted(for_additive, target - inputs.additive, effort.correction_rounds)
        self.boosting = boosted(for_rate, rate, effort.rate_rounds)

    def predict(self, inputs: Inputs, by_process: np.ndarray) -> np.ndarray:
        """A column of log estimates for each of: the corrected process, the corrected additive model, and boosting."""
        for_process, for_additive, for_rate = self._tables(inputs, by_process)
        return np.column_stack([
            by_process + self.forest.predict(for_process),
            inputs.additive + self.correction.predict(for_additive),
            inputs.base + self.boosting.predict(for_rate),
        ])  # fmt: skip

    def _tables(self, inputs: Inputs, by_process: np.ndarray, homes: np.ndarray | None = None) -> list[np.ndarray]:
        data, facts, around = inputs.data, self._facts(inputs)[:, self.usable], []
        for neighbours in self.nearby.averages(data.place, homes) if self.nearby else ():
            their_rate, their_size = neighbours.values.T
            around += [their_rate, their_size - data.scaled_area, neighbours.km]
        tables = (
            [facts, *around, by_process - inputs.market, by_process - inputs.base],
            [facts, (inputs.additive - inputs.market).round(DECIMALS)],
            [facts, *around],
        )
        return [np.column_stack(columns) for columns in tables]

    def _facts(self, inputs: Inputs) -> np.ndarray:
        data = inputs.data
        age = np.minimum(data.time[:, None] - data.raw[:, self.year_built], NEW_YEARS)
        rotations = data.place @ np.array([np.cos(BEARINGS), np.sin(BEARINGS)])
        return np.column_stack(
            [data.raw, data.time, inputs.parts[:, self.category_parts].round(DECIMALS), age, rotations]
        )


def _boosted_trees(table: np.ndarray, target: np.ndarray, rounds: float, learning_rate: float, seed: int) -> Grove:
    """More rows support more and larger trees. No rows are set aside to find out how many."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    rows = len(table)
    model = HistGradientBoostingRegressor(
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
    return Grove.of_boosting(model.fit(table, target))


def _randomised_trees(table: np.ndarray, target: np.ndarray, count: int, seed: int) -> Grove:
    """As ExtraTreesRegressor, whose checks of each tree take longer than a small study's trees do."""
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

    random, table, trees = np.random.RandomState(seed), np.asfortranarray(table, np.float32), []
    with config_context(skip_parameter_validation=True):
        for _ in range(count):
            rows = random.randint(len(table), size=ROWS_PER_TREE) if len(table) > ROWS_PER_TREE else slice(None)
            tree = ExtraTreeRegressor(min_samples_leaf=LEAF_ROWS, max_features=FEATURE_SHARE, random_state=random)
            trees.append(tree.fit(np.asfortranarray(table[rows]), target[rows]).tree_)
    return Grove.of_forest(trees)
