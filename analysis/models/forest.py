"""The random forest: its search by out-of-bag error, and its importances.

A thousand deep trees fill gigabytes, so only their predictions are kept.
The training rows come shuffled, so the first few are a random sample.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from analysis.models.folds import TRAINING_ERROR_ROWS
from analysis.results.comparison import ForestSetting, ForestTrial
from analysis.settings import Forest
from analysis.stats.errors import rmse

TREES = (100, 500, 1000)
DEPTHS = (10, 20, None)
FEATURES = {"sqrt": "sqrt", "log2": "log2", "a third": 1 / 3, "all": 1.0}
RANKING_TREES = 50
FIRST_SETTING = ForestSetting(RANKING_TREES, 20, "a third", "squared_error")
SEARCH_ROWS = 2500
ROWS_PER_TREE = 30_000
LARGE_ROWS, LARGE_TREES = 15_000, 150  # in the same time, a large study gains more from rows than from trees
CLOSE_ENOUGH = 1.005  # fewer trees win when their error is within this factor of the best
PERMUTED_ROWS = 2000
THREADED_ROWS = 600  # a smaller tree is mostly Python's work, which threads cannot share
TREES_AT_ONCE = 25  # that are held in memory


@dataclass(frozen=True)
class Grown:
    """A forest's outputs, for each prefix of its trees."""

    scored: int  # how many of the training rows were predicted
    out_of_bag_rmse: dict[int, float]
    predictions: dict[int, np.ndarray]  # for those rows, then the new rows
    impurity: dict[int, np.ndarray]
    first_trees: list[tuple[DecisionTreeRegressor, np.ndarray]]  # each with its out-of-bag rows


@config_context(skip_parameter_validation=True)
def _tree(X: np.ndarray, y: np.ndarray, setting: ForestSetting, seed: int) -> tuple[DecisionTreeRegressor, np.ndarray]:
    """With the rows that it drew. RandomForestRegressor's checks of a tree take longer than a small one does."""
    random = np.random.RandomState(np.random.PCG64(seed))  # which is quicker to seed than the default
    rows, times = np.unique(random.randint(len(y), size=min(len(y), ROWS_PER_TREE)), return_counts=True)
    tree = DecisionTreeRegressor(
        criterion=setting.criterion,
        max_depth=setting.depth,
        max_features=FEATURES[setting.features],
        random_state=random,
    )
    return tree.fit(X[rows], y[rows], times.astype(float), check_input=False), rows


def _trees(
    X: np.ndarray, y: np.ndarray, setting: ForestSetting, seed: int, threads: int
) -> Iterator[tuple[DecisionTreeRegressor, np.ndarray]]:
    """The same on any number of threads. A forest often outlasts every other fit, and would leave a core idle."""
    seeds = np.random.default_rng(seed).integers(2**62, size=setting.trees).tolist()
    with ThreadPoolExecutor(threads) as pool:
        each = pool.map if threads > 1 and len(y) >= THREADED_ROWS else map
        for start in range(0, len(seeds), TREES_AT_ONCE):
            yield from each(partial(_tree, X, y, setting), seeds[start : start + TREES_AT_ONCE])


def grow(X: np.ndarray, y: np.ndarray, setting: ForestSetting, seed: int, threads: int = 1) -> Grown:
    """Learn from the first len(y) rows of X, and predict those and the rest."""
    X, known, scored = X.astype(np.float32, copy=False), len(y), min(len(y), TRAINING_ERROR_ROWS)
    predicted = np.vstack([X[:scored], X[known:]])
    grown = Grown(scored, {}, {}, {}, [])
    total, impurity = np.zeros(len(predicted)), np.zeros(X.shape[1])
    out_total, out_count = np.zeros(scored), np.zeros(scored)
    for count, (tree, drawn) in enumerate(_trees(X, y, setting, seed, threads), 1):
        prediction, out = tree.tree_.predict(predicted)[:, 0], np.bincount(drawn, minlength=known) == 0
        impurity += tree.tree_.compute_feature_importances()
        total += prediction
        out_total += prediction[:scored] * out[:scored]
        out_count += out[:scored]
        if count <= RANKING_TREES:
            grown.first_trees.append((tree, out))
        if count in (*TREES, setting.trees):
            seen = out_count > 0
            grown.out_of_bag_rmse[count] = float(rmse(out_total[seen] / out_count[seen], y[:scored][seen]))
            grown.predictions[count], grown.impurity[count] = total / count, impurity / count
    return grown


def search_forest(
    X: np.ndarray, y: np.ndarray, options: Forest, seed: int, threads: int = 1
) -> tuple[ForestSetting, list[ForestTrial], Grown]:
    """The best setting, every trial, and that setting's forest on all the training rows."""
    sampled = len(y) > SEARCH_ROWS
    prices = y[:SEARCH_ROWS]
    sample = X[: len(prices)]
    trials: list[ForestTrial] = []
    best = replace(FIRST_SETTING, criterion=options.criteria[0])
    if options.search == "full":
        for depth, features, criterion in product(DEPTHS, FEATURES, options.criteria):
            setting = ForestSetting(max(TREES), depth, features, criterion)
            errors = grow(sample, prices, setting, seed, threads).out_of_bag_rmse
            trials += [ForestTrial("grid", replace(setting, trees=count), errors[count]) for count in TREES]
        best = _fewest_trees(trials)
        return best, trials, grow(X, y, best, seed, threads)

    scores: dict[ForestSetting, float] = {}
    stages: dict[str, Sequence] = {"depth": DEPTHS, "features": list(FEATURES), "criterion": options.criteria}
    for stage, values in stages.items():
        if len(values) > 1:
            settings = [replace(best, **{stage: value}) for value in values]
            for setting in settings:
                if setting not in scores:
                    scores[setting] = grow(sample, prices, setting, seed, threads).out_of_bag_rmse[RANKING_TREES]
                trials.append(ForestTrial(stage, setting, scores[setting]))
            best = min(settings, key=scores.__getitem__)
    if len(y) > LARGE_ROWS:
        best = replace(best, trees=LARGE_TREES)
        return best, trials, grow(X, y, best, seed, threads)
    largest = grow(sample if sampled else X, prices, replace(best, trees=max(TREES)), seed, threads)
    by_size = [ForestTrial("trees", replace(best, trees=count), largest.out_of_bag_rmse[count]) for count in TREES]
    best = _fewest_trees(by_size)
    return best, trials + by_size, grow(X, y, best, seed, threads) if sampled else largest


def _fewest_trees(trials: list[ForestTrial]) -> ForestSetting:
    limit = CLOSE_ENOUGH * min(trial.rmse for trial in trials)
    return min((trial for trial in trials if trial.rmse <= limit), key=lambda t: (t.setting.trees, t.rmse)).setting


def permutation_importance(
    grown: Grown, X: np.ndarray, y: np.ndarray, owners: list[str], seed: int
) -> dict[str, float]:
    """The rise in out-of-bag RMSE when a feature's columns are shuffled together. No test row is used."""
    rows = np.arange(min(len(y), PERMUTED_ROWS))
    rows = rows[sum(out[rows].astype(int) for _, out in grown.first_trees) > 0]
    outs = np.array([out[rows] for _, out in grown.first_trees])
    shuffle, sample = np.random.default_rng(seed).permutation(len(rows)), X[rows]

    def error() -> float:
        predictions = np.array([tree.tree_.predict(sample)[:, 0] for tree, _ in grown.first_trees])
        return float(rmse((predictions * outs).sum(axis=0) / outs.sum(axis=0), y[rows]))

    baseline, rises = error(), {}
    for key in dict.fromkeys(owners):
        columns = [index for index, owner in enumerate(owners) if owner == key]
        original = sample[:, columns]
        sample[:, columns] = original[shuffle]
        rises[key] = error() - baseline
        sample[:, columns] = original
    return rises
