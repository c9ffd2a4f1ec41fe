import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.linear_model import ElasticNet, LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_score

from analysis.models import forest
from analysis.models.linear.lift import FoldScorer
from analysis.models.linear.normal_equation import NormalEquation
from analysis.models.linear.terms import POOLED, AreaTerm, Filler, LevelTerm
from analysis.models.linear.transforms import box_cox_form, choose_form, power_form, residuals_are_even
from analysis.results.comparison import ForestSetting
from analysis.sales.table import Column
from analysis.settings import Forest


@pytest.fixture
def problem():
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 4)) * [1, 500, 0.01, 30] + [3, 1500, 0, 2000]
    return X, X @ [9000, 120, 1e5, 300] + random.normal(0, 20_000, 200)


def test_the_normal_equation_matches_scikit_learn(problem):
    ours, theirs = NormalEquation().fit(*problem), LinearRegression().fit(*problem)
    assert [ours.intercept_, *ours.coef_] == pytest.approx([theirs.intercept_, *theirs.coef_], rel=1e-9)


def test_the_normal_equation_takes_collinear_and_constant_columns(problem):
    X, y = problem
    awkward = np.column_stack([X, 2 * X[:, 0], np.ones(len(X))])
    assert NormalEquation().fit(awkward, y).predict(awkward) == pytest.approx(LinearRegression().fit(X, y).predict(X))


@pytest.mark.parametrize("model", [LinearRegression(), ElasticNet(alpha=1000, l1_ratio=0.5, tol=1e-10)])
def test_scores_from_gram_matrices_match_cross_validation(problem, model):
    (X, y), folds = problem, np.arange(200) % 5
    expected = cross_val_score(model, X[:, [1, 3]], y, cv=PredefinedSplit(folds)).mean()
    assert FoldScorer(X, y, folds).mean_r_squared([1, 3], isinstance(model, ElasticNet)) == pytest.approx(expected)


def test_blanks_are_filled_from_the_training_rows_by_each_rule():
    columns = [Column(rule, fill=rule) for rule in ("median", "mean", "mode", "zero")]
    training = pd.DataFrame({column.key: [1.0, 1, 4, 10] for column in columns}).assign(property_type=list("aabb"))
    new = pd.DataFrame({column.key: [np.nan, np.nan, 999] for column in columns}).assign(property_type=list("bcb"))
    filled = Filler(columns).fit(training).transform(new)
    assert filled.iloc[0, :4].tolist() == [7, 4, 1, 0]
    assert filled["median"][1] == 2.5


def test_levels_are_pooled_and_an_unseen_one_does_not_fail():
    term = LevelTerm(
        Column("kind", "category"), pd.DataFrame({"kind": ["b"] * 30 + ["c"] * 10 + ["a"] * 2 + [None] * 12})
    )
    assert (term.reference, term.levels) == ("b", ["", "c", POOLED])
    assert term(pd.DataFrame({"kind": ["new", "b"]})).tolist() == [[False, False, True], [False] * 3]


def test_large_means_large_for_the_neighbourhood():
    areas = np.concatenate([np.linspace(1000, 2000, 50), np.linspace(2000, 4000, 50), [2100] * 5])
    frame = pd.DataFrame({"living_area": areas, "neighborhood": ["low"] * 50 + ["high"] * 50 + ["few"] * 5})
    term = AreaTerm(Column("living_area"), frame, 3 * areas**1.2)
    assert np.flatnonzero(term.is_large(frame)).tolist() == [*range(40, 50), *range(90, 100)]
    assert term.powers == pytest.approx([1.2, 1.2])
    assert ((term(frame) > 0).sum(axis=1) == 1).all()


def test_transforms():
    x = np.linspace(0, 10, 300)
    power = power_form(x, 5 * np.maximum(x, 1e-3) ** 0.7)
    assert (power.exponent, power(x)[0]) == (pytest.approx(0.7), 0)
    price = special.inv_boxcox(3 + 0.5 * x, 0.3)
    form = box_cox_form(x, price, 0.3)
    assert form(x) == pytest.approx(price)
    assert form(np.array([1e6]))[0] == pytest.approx(price[-1])
    assert choose_form(x - 5, price, 0.3).kind == "plain"
    assert choose_form(x.round() + 1, (x.round() + 1) ** 3, 1).kind == "power"


def test_even_residuals():
    fitted, noise = np.linspace(10, 20, 900), stats.norm.rvs(size=900, random_state=0)
    assert residuals_are_even(fitted, fitted + noise)
    assert not residuals_are_even(fitted, fitted + noise * fitted)
    assert not residuals_are_even(fitted, fitted + noise + 5 * (fitted > 16.6))
    assert choose_form(fitted, 100 + fitted + noise, 1).kind == "plain"
    assert choose_form(fitted, 1000 + fitted + noise * fitted, 1).uneven


def test_the_forest_matches_scikit_learns(problem, monkeypatch):
    from sklearn.ensemble import RandomForestRegressor

    X, y = problem[0].astype(np.float32), problem[1]
    setting = ForestSetting(300, 10, "a third", "squared_error")
    theirs = RandomForestRegressor(300, max_depth=10, max_features=1 / 3, oob_score=True, random_state=0).fit(X, y)
    their_error, own = np.sqrt(np.mean((theirs.oob_prediction_ - y) ** 2)), forest.grow(X, y, setting, seed=0)
    assert own.out_of_bag_rmse[300] == pytest.approx(their_error, rel=0.05)
    resumed = forest.grow(X, y, setting, seed=0, begun=own.first_trees)
    assert (resumed.predictions[300] == own.predictions[300]).all()
    out_of_bag = [~np.isin(np.arange(len(y)), drawn) for drawn in theirs.estimators_samples_]
    grown = forest.grow(X, y, setting, seed=0, begun=list(zip(theirs.estimators_, out_of_bag, strict=True)))
    assert grown.out_of_bag_rmse[300] == pytest.approx(their_error)
    assert grown.predictions[300] == pytest.approx(theirs.predict(X))
    assert grown.impurity[300] == pytest.approx(theirs.feature_importances_)
    rises = forest.permutation_importance(grown, X, y, ["a", "area", "b", "b"], seed=0)
    assert max(rises, key=rises.get) == "area"

    def error(rows):
        votes = [np.where(out[voted], tree.predict(rows), np.nan) for tree, out in grown.first_trees]
        return np.sqrt(np.mean((np.nanmean(votes, axis=0) - y[voted]) ** 2))

    voted = np.any([out for _, out in grown.first_trees], axis=0)
    shuffled = np.hstack([X[voted, :2], np.random.default_rng(0).permutation(X[voted, 2:])])
    assert rises["b"] == pytest.approx(error(shuffled) - error(X[voted]))


def test_the_full_grid_tries_every_combination(problem, monkeypatch):
    monkeypatch.setattr(forest, "TREES", (50, 100))
    best, trials, _ = forest.search_forest(problem[0].astype(np.float32), problem[1], Forest(search="full"), 0)
    assert len({trial.setting for trial in trials}) == 2 * 3 * 4
    assert next(trial.rmse for trial in trials if trial.setting == best) <= 1.005 * min(trial.rmse for trial in trials)


def test_the_largest_forest_is_grown_only_where_it_could_be_clearly_better(problem, monkeypatch):
    def sizes_tried():
        trials = forest.search_forest(problem[0], problem[1], Forest(), 0)[1]
        return {trial.setting.trees: trial.rmse for trial in trials if trial.stage == "trees"}

    monkeypatch.setattr(forest, "TREES", (50, 250, 500))
    stopped = sizes_tried()
    monkeypatch.setattr(forest, "_has_converged", lambda *given: False)
    every = sizes_tried()
    assert (list(stopped), stopped[250]) == ([50, 250], every[250])
    assert stopped[250] < 1.01 * every[500]
    monkeypatch.undo()
    assert not forest._has_converged({100: 1.10, 500: 1.0}, 1000)


def test_a_large_studys_forest_has_a_fixed_number_of_trees(problem, monkeypatch):
    monkeypatch.setattr(forest, "LARGE_ROWS", 50)
    best, trials, grown = forest.search_forest(problem[0], problem[1], Forest(), 0)
    assert (best.trees, {trial.stage for trial in trials}) == (forest.LARGE_TREES, {"depth", "features"})
    assert np.corrcoef(grown.predictions[best.trees], problem[1])[0, 1] > 0.9


def test_the_forest_is_the_same_on_any_number_of_threads(problem, monkeypatch):
    monkeypatch.setattr(forest, "THREADED_ROWS", 0)
    alone, shared = (forest.grow(*problem[:2], forest.FIRST_SETTING, 0, threads) for threads in (1, 3))
    assert alone.out_of_bag_rmse == shared.out_of_bag_rmse
    assert np.array_equal(alone.predictions[forest.RANKING_TREES], shared.predictions[forest.RANKING_TREES])
