"""The normal equation beside scikit-learn, the forest, and every model on the same test rows."""

from dataclasses import dataclass, field

import numpy as np

from analysis.stats.intervals import Estimate

BASELINE = "mean"
TOP_FEATURES = 10


@dataclass(frozen=True)
class Predictions:
    train: np.ndarray
    train_price: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Weight:
    key: str
    label: str
    ours: float
    theirs: float

    @property
    def difference(self) -> float:
        return self.ours - self.theirs


@dataclass(frozen=True)
class Fit:
    part: str
    count: int
    ours: float
    theirs: float


@dataclass(frozen=True)
class FirstModel:
    features: tuple[str, ...]
    reference: str | None
    weights: tuple[Weight, ...]
    full_rank: bool
    largest_relative_difference: float
    validation: Fit
    test: Fit
    predictions: Predictions


@dataclass(frozen=True)
class ForestSetting:
    trees: int
    depth: int | None
    features: str
    criterion: str


@dataclass(frozen=True)
class ForestTrial:
    stage: str
    setting: ForestSetting
    rmse: float


@dataclass(frozen=True)
class Importance:
    key: str
    label: str
    value: float


@dataclass(frozen=True)
class ForestResult:
    setting: ForestSetting
    trials: tuple[ForestTrial, ...]
    searched_rows: int
    rows_per_tree: int
    impurity: tuple[Importance, ...]  # The largest comes first.
    permutation: tuple[Importance, ...]


@dataclass(frozen=True)
class Score:
    name: str
    train_count: int
    train_rmse: float
    test_rmse: Estimate
    mae: Estimate
    r_squared: Estimate
    median_error: Estimate
    gap: Estimate  # This is the test RMSE less the training RMSE.
    behind_best: Estimate  # This is the test RMSE less that of the model with the lowest.
    against: dict[str, Estimate] = field(default_factory=dict)  # This is the test RMSE less each other model's.


@dataclass(frozen=True)
class Comparison:
    test_count: int
    scores: dict[str, Score]
    worst_miss_share: float = 0.0  # The best model's one largest miss makes this share of its squared error.

    @property
    def best(self) -> Score:
        return min(self.scores.values(), key=lambda score: score.test_rmse.value)
