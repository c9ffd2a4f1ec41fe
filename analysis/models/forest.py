"""The random forest: its search by out-of-bag error, and its importances.

A thousand deep trees fill gigabytes, so only their predictions are kept.
The training rows come shuffled, so the first few are a random sample.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from analysis.models.folds import TRAINING_ERROR_ROWS
from analysis.results.comparison import ForestSetting, ForestTrial
from analysis.settings import Forest
from analysis.stats.errors import rmse

TREES = (100, 500, 1000)
DEPTHS = (10, 20, None)
FEATURES = {"sqrt": "sqrt", "log2": "log2", "a third": 1 / 3, "all": 1.0}
RANKING_TREES = 50  # Settings and features are ranked by forests of this size.
FIRST_SETTING = ForestSetting(RANKING_TREES, 20, "a third", "squared_error")
SEARCH_ROWS = 2500  # Settings are compared on at most this many rows.
ROWS_PER_TREE = 30_000
LARGE_ROWS, LARGE_TREES = 15_000, 100  # In the same time, a large study gains more from rows than from trees.
HUGE_ROWS, HUGE_TREES = 100_000, 50  # Such a forest is only compared, and twice the trees would gain under 1%.
CLOSE_ENOUGH = 1.005  # Fewer trees win when their error is within this factor of the best.
PERMUTED_ROWS = 2000
THREADED_ROWS = 1500  # A smaller tree is mostly Python's work, which threads cannot share.
TREES_AT_ONCE = 50  # Only this many are held in memory. Every size of forest is a multiple of it.
Tree = tuple[DecisionTreeRegressor, np.ndarray]  # Each tree comes with a mark for each of its out-of-bag rows.


@dataclass(frozen=True)
class Grown:
    """A forest's outputs, for each prefix of its trees."""

    scored: int  # This many of the training rows were predicted.
    out_of_bag_rmse: dict[int, float]
    predictions: dict[int, np.ndarray]  # Those rows come first, and then the new rows.
    impurity: dict[int, np.ndarray]
    first_trees: list[Tree]


def _trees(
    X: np.ndarray, y: np.ndarray, setting: ForestSetting, seed: int, threads: int, begun: Sequence[Tree] = ()
) -> Iterator[Tree]:
    """They are grown a few at a time, and are the same on any number of cores."""
    yield from begun
    seeds = np.random.default_rng(seed).integers(2**32, size=setting.trees // TREES_AT_ONCE).tolist()
    for batch_seed in seeds[len(begun) // TREES_AT_ONCE :]:
        forest = RandomForestRegressor(
            TREES_AT_ONCE,
            criterion=setting.criterion,
            max_depth=setting.depth,
            max_features=FEATURES[setting.features],
            max_samples=min(len(y), ROWS_PER_TREE),
            n_jobs=threads if len(y) >= THREADED_ROWS else 1,
            random_state=batch_seed,
        ).fit(X[: len(y)], y)
        for tree, drawn in zip(forest.estimators_, forest.estimators_samples_, strict=True):
            yield tree, np.bincount(drawn, minlength=len(y)) == 0


def grow(
    X: np.ndarray,
    y: np.ndarray,
    setting: ForestSetting,
    seed: int,
    threads: int = 1,
    *,
    begun: Sequence[Tree] = (),
    may_stop: bool = False,
) -> Grown:
    """Learn from the first len(y) rows of X, and predict those and the rest.

    `begun` are its first trees, where a smaller forest has grown them already.
    With `may_stop`, it ends at one of the sizes in TREES if the full forest could not be clearly better.
    """
    X, known, scored = X.astype(np.float32, copy=False), len(y), min(len(y), TRAINING_ERROR_ROWS)
    predicted = np.vstack([X[:scored], X[known:]])
    grown = Grown(scored, {}, {}, {}, [])
    total, impurity = np.zeros(len(predicted)), np.zeros(X.shape[1])
    out_total, out_count = np.zeros(scored), np.zeros(scored)
    for count, (tree, out) in enumerate(_trees(X, y, setting, seed, threads, begun), 1):
        prediction = tree.predict(predicted, check_input=False)
        impurity += tree.feature_importances_
        total += prediction
        out_total += prediction[:scored] * out[:scored]
        out_count += out[:scored]
        if count <= RANKING_TREES:
            grown.first_trees.append((tree, out))
        if count in (*TREES, setting.trees):
            seen = out_count > 0
            grown.out_of_bag_rmse[count] = float(rmse(out_total[seen] / out_count[seen], y[:scored][seen]))
            grown.predictions[count], grown.impurity[count] = total / count, impurity / count
            if may_stop and _has_converged(grown.out_of_bag_rmse, setting.trees):
                break
    return grown


def _has_converged(errors: dict[int, float], most: int) -> bool:
    """A forest of n trees has a squared error of a + b/n, so two sizes foretell that of a third."""
    if len(errors) < 2:
        return False
    (fewer, before), (trees, now) = list(errors.items())[-2:]
    still_to_gain = (before**2 - now**2) * (1 / trees - 1 / most) / (1 / fewer - 1 / trees)
    return now**2 <= CLOSE_ENOUGH**2 * (now**2 - still_to_gain)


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

    tried: dict[ForestSetting, Grown] = {}
    stages: dict[str, Sequence] = {"depth": DEPTHS, "features": list(FEATURES), "criterion": options.criteria}
    for stage, values in stages.items():
        if len(values) > 1:
            settings = [replace(best, **{stage: value}) for value in values]
            for setting in settings:
                if setting not in tried:
                    tried[setting] = grow(sample, prices, setting, seed, threads)
                trials.append(ForestTrial(stage, setting, tried[setting].out_of_bag_rmse[RANKING_TREES]))
            best = min(trials[-len(settings) :], key=lambda trial: trial.rmse).setting
            tried = {best: tried[best]}
    if len(y) > LARGE_ROWS:
        best = replace(best, trees=HUGE_TREES if len(y) > HUGE_ROWS else LARGE_TREES)
        return best, trials, grow(X, y, best, seed, threads)
    most, begun = replace(best, trees=max(TREES)), tried[best].first_trees
    largest = grow(sample if sampled else X, prices, most, seed, threads, begun=begun, may_stop=True)
    by_size = [ForestTrial("trees", replace(best, trees=n), error) for n, error in largest.out_of_bag_rmse.items()]
    best = _fewest_trees(by_size)
    return best, trials + by_size, grow(X, y, best, seed, threads) if sampled else largest


def _fewest_trees(trials: list[ForestTrial]) -> ForestSetting:
    limit = CLOSE_ENOUGH * min(trial.rmse for trial in trials)
    return min((trial for trial in trials if trial.rmse <= limit), key=lambda t: (t.setting.trees, t.rmse)).setting


def permutation_importance(
    grown: Grown, X: np.ndarray, y: np.ndarray, owners: list[str], seed: int
) -> dict[str, float]:
    """The rise in out-of-bag RMSE when a feature's columns are shuffled together. No test row is used."""
    count = min(len(y), PERMUTED_ROWS)
    rows = np.flatnonzero(sum(out[:count].astype(int) for _, out in grown.first_trees))
    sample, others = X[rows], X[np.random.default_rng(seed).permutation(rows)]
    columns = {key: np.flatnonzero(np.equal(owners, key)) for key in dict.fromkeys(owners)}
    votes, as_it_is = np.zeros(len(rows)), np.zeros(len(rows))
    shuffled = {key: np.zeros(len(rows)) for key in columns}
    for tree, out in grown.first_trees:
        unseen = np.flatnonzero(out[rows])
        homes, splits = sample[unseen], np.isin(np.arange(len(owners)), tree.tree_.feature)
        if not len(unseen):
            continue
        prediction = tree.predict(homes, check_input=False)
        votes[unseen] += 1
        as_it_is[unseen] += prediction
        for key, own in columns.items():
            kept, homes[:, own] = homes[:, own], others[np.ix_(unseen, own)]
            shuffled[key][unseen] += tree.predict(homes, check_input=False) if splits[own].any() else prediction
            homes[:, own] = kept
    return {
        key: float(rmse(total / votes, y[rows]) - rmse(as_it_is / votes, y[rows])) for key, total in shuffled.items()
    }
