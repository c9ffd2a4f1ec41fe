"""The valuation model: the additive model, plus what the nearest and most alike sales add."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.models.roles import AREA
from analysis.models.valuation import ladder
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.algebra import CHUNK_ROWS, chunks, evenly
from analysis.models.valuation.blend import WEIGHTS, Blend
from analysis.models.valuation.blinkers import Blinkers
from analysis.models.valuation.effort import THOROUGH, Effort
from analysis.models.valuation.features import Arrays
from analysis.models.valuation.roughness import Roughness
from analysis.models.valuation.similar import SimilarSales, Versions
from analysis.models.valuation.trees import Inputs
from analysis.models.valuation.typical import Profile, profiles
from analysis.sales.table import Column

MOST_ROWS = 200_000  # that the process and the trees learn from
HOMES_AT_ONCE, INCOMPLETE_HOMES_AT_ONCE = 1000, 100  # each is priced at several sizes, and maybe in many versions
Pricing = Callable[[Arrays, np.ndarray], Sequence[np.ndarray]]
Begun = Callable[[int], None]


class ValuationModel:
    """Predicts the median price. With all else fixed, more living area never lowers it."""

    def __init__(self, columns: Sequence[Column] = (), seed: int = 0, effort: Effort = THOROUGH) -> None:
        self.columns, self.seed, self.effort = columns, seed, effort

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        self.additive_ = additive = AdditiveModel(self.columns, self.effort).fit(X, y)
        self.profiles_ = profiles(X, self.columns)
        self.blinkers_ = Blinkers(additive.features_, self.profiles_)
        learning = evenly(len(X), MOST_ROWS)
        data = additive.features_.transform(X)[learning]
        blinkered = self.blinkers_(data)
        target = np.log(np.asarray(y, float))[learning] - self._hidden_worth(data, blinkered)
        inputs, homes = Inputs.of(additive, blinkered), X["home"].factorize()[0][learning]
        self.blend_ = Blend(additive, inputs, target, homes, learning, self.seed, self.effort)
        self.roughness_ = Roughness(data, additive.features_.types_of(data), self.blend_.process.left_out_residuals)
        self.similar_ = SimilarSales(additive, data, blinkered, inputs.parts)
        profile_of = self.blinkers_.profile_of(data)
        self.rungs_ = np.array([
            ladder.rungs_for(data.area[profile_of == place], *_size_step(profile))
            for place, profile in enumerate(self.profiles_)
        ])  # fmt: skip
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return np.exp(self.estimate(X)["log_estimate"].to_numpy())

    def estimate(self, X: pd.DataFrame, fill: bool = False, begun: Begun = lambda done: None) -> pd.DataFrame:
        """The log estimate, and what makes it doubtful. With `fill`, a blank is unknown, and taken from similar sales.

        `disagreement` is the spread of the members, `blank_variance` that of the home's versions,
        `market_level` the date's part in the estimate, and `market_error` its standard error.
        The other columns are those of `Roughness`. Before each batch, `begun` is told how many homes are done.
        """
        unknown = self.similar_.unknown_in(X) & fill
        at_once = INCOMPLETE_HOMES_AT_ONCE if unknown.any() else HOMES_AT_ONCE
        return self._in_batches(self._up_the_ladder, X, unknown, at_once, begun)

    def estimate_quickly(self, X: pd.DataFrame) -> pd.DataFrame:
        """As `estimate`, but straight at each home's own size. It errs as much, which is all that calibration asks."""
        return self._in_batches(self.priced, X, self.similar_.unknown_in(X) & False, CHUNK_ROWS)

    def _in_batches(
        self, price: Pricing, X: pd.DataFrame, unknown: np.ndarray, at_once: int, begun: Begun = lambda done: None
    ) -> pd.DataFrame:
        additive = self.additive_
        data = additive.features_.transform(X)
        found, by_tile = np.empty((len(data), 3)), np.argsort(self.blend_.process.tiles_for(data), kind="stable")
        for batch in chunks(len(data), at_once):  # neighbours together, since each tile has a cost of its own
            begun(batch.start)
            found[by_tile[batch]] = np.column_stack(price(data[by_tile[batch]], unknown[by_tile[batch]]))
        columns = ["log_estimate", "disagreement", "blank_variance"]
        return pd.DataFrame(found, X.index, columns).assign(
            market_level=additive.market_level(data),
            market_error=additive.market_.error_at(data.time) if additive.market_ else 0.0,
            **self.roughness_(data, additive.features_.types_of(data)),
        )

    def versions(self, data: Arrays, unknown: np.ndarray) -> Versions:
        return self.similar_.complete(data, self.blinkers_(data), unknown)

    def _up_the_ladder(self, data: Arrays, unknown: np.ndarray) -> Sequence[np.ndarray]:
        additive, features = self.additive_, self.additive_.features_
        path = ladder.path_to(data.area, self.rungs_[self.blinkers_.profile_of(data)])
        path = np.where(data.area[:, None] > 0, path, 0)  # bare land has no size to vary
        homes = np.repeat(np.arange(len(data)), path.shape[1])
        asked, answer_of = np.unique(np.column_stack([homes, path.ravel()]), axis=0, return_inverse=True)
        home, size = asked[:, 0].astype(int), asked[:, 1]
        at_rungs = features.with_number(data[home], AREA, size)
        prices, *doubts = (values[answer_of].reshape(path.shape) for values in self.priced(at_rungs, unknown[home]))
        guides = additive.worth(data, [AREA]), additive.worth(at_rungs, [AREA])[answer_of].reshape(path.shape)
        nearest_rung = -1
        return [ladder.read_off(data.area, path, prices, guides), *(doubt[:, nearest_rung] for doubt in doubts)]

    def priced(self, data: Arrays, unknown: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """At the homes' own sizes: the log estimate, the members' disagreement, and the variance of the versions."""
        versions = self.versions(data, unknown)
        blinkered = self.blinkers_(versions.data)
        members = self.blend_.members(blinkered)
        prices = members @ WEIGHTS + self._hidden_worth(versions.data, blinkered)
        return versions.mean(prices), versions.mean(members.std(axis=1)), versions.variance(prices)

    def _hidden_worth(self, data: Arrays, blinkered: Arrays) -> np.ndarray:
        """What the additive model makes of the differences that the blinkers hide."""
        stepped = self.blinkers_.stepped
        return self.additive_.worth(data, stepped) - self.additive_.worth(blinkered, stepped)


def _size_step(profile: Profile) -> tuple[float, float]:
    typical = float(profile.facts[AREA])
    return next(
        ((float(step.start), float(step.end)) for step in profile.steps if step.key == AREA), (typical, typical)
    )
