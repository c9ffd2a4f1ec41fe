import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from analysis.models.folds import inner_folds
from analysis.models.valuation import monotone
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.algebra import Observations, learn_variances, matern, solve_leaving_out
from analysis.models.valuation.hyperparameters import FAST, FULL
from analysis.models.valuation.intervals import Intervals
from analysis.models.valuation.market_level import Means, fit_market_curve
from analysis.models.valuation.model import ValuationModel
from analysis.models.valuation.resales import Resales
from analysis.models.valuation.spread import bounds, conformal_margins
from analysis.models.valuation.trees import NearbySales
from analysis.stats.errors import log_rmse
from tests import made_up

pytestmark = pytest.mark.xdist_group(__name__)


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    return made_up.load(made_up.write_study(tmp_path_factory.mktemp("market"), made_up.log_market(2000)))


@pytest.fixture(scope="module")
def model(sales):
    rows = sales.frame[:500]
    return ValuationModel(sales.predictors).fit(rows, rows["price"])


def test_error_is_near_the_noise_in_one_process_in_tiles_and_in_a_fast_fit(sales, model):
    old, new = sales.frame[:1300], sales.frame[1300:]
    tiled = (replace(each, exact_rows=700) for each in (FULL, FAST))
    for fitted in (model, *(ValuationModel(sales.predictors, 0, each).fit(old, old["price"]) for each in tiled)):
        estimates = fitted.predict(new.drop(columns="price"))
        assert log_rmse(estimates, new["price"].to_numpy()) < 0.076  # the noise alone is 0.07


def test_a_large_study_learns_from_a_sample_and_keeps_every_sale_for_the_index(sales, monkeypatch):
    monkeypatch.setattr("analysis.models.valuation.model.MOST_ROWS", 700)
    old, new = sales.frame[:1300], sales.frame[1300:]
    fitted = ValuationModel(sales.predictors, 0, replace(FULL, coefficient_rows=500)).fit(old, old["price"])
    assert log_rmse(fitted.predict(new), new["price"].to_numpy()) < 0.076
    assert len(fitted.additive_.weights_) == len(fitted.additive_.adjusted_) == 1300


def test_one_odd_sale_does_not_set_the_effect_of_a_rare_level(sales):
    rows = sales.frame[:500].copy()
    rows.loc[:1, "other_garage"] = "barn"
    rows.loc[:1, "price"] *= [0.3, 0.8]
    fitted, new = AdditiveModel(sales.predictors).fit(rows, rows["price"]), sales.frame[-20:]
    assert fitted.predict(new.assign(other_garage="barn")) == pytest.approx(fitted.predict(new), rel=0.03)


def test_a_type_that_sells_in_a_few_clusters_is_not_priced_wildly_between_them(sales_of):
    table, random = made_up.log_market(1500).assign(type="House"), np.random.default_rng(0)
    parks = pd.DataFrame({
        "latitude": 42.32 + 0.004 * np.array([0, 1, 2, 0, 1, 2]),
        "longitude": -72.48 + 0.005 * np.array([0, 0, 0, 1, 1, 1]),
        "share": [0.1, 0.1, 0.1, 0.6, 0.6, 0.6],
    }).iloc[random.integers(0, 6, 180)].reset_index(drop=True)  # fmt: skip
    table.loc[:179, ["type", "latitude", "longitude"]] = parks.assign(type="Mobile home")
    table.loc[:179, "price"] *= parks["share"]
    sales = sales_of(table)
    fitted = AdditiveModel(sales.predictors).fit(sales.frame, sales.frame["price"])
    houses = sales.frame[sales.frame["property_type"] == "House"]
    shares = fitted.predict(houses.assign(property_type="Mobile home")) / fitted.predict(houses)
    assert 0.05 < shares.min() < shares.max() < 1.2


def test_a_model_predicts_the_same_after_pickling(sales, model):
    new = sales.frame[-50:].assign(lot_area=np.nan)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).estimate(new, True), model.estimate(new, True))


@pytest.mark.parametrize("blank", [[], ["baths", "lot_area", "latitude", "longitude"]])
def test_more_living_area_never_lowers_an_estimate(sales, model, blank):
    areas = np.geomspace(300, 9000, 150 if not blank else 40)
    for _, home in sales.frame[-3:].groupby(level=0):
        homes = pd.concat([home] * len(areas), ignore_index=True).assign(
            living_area=areas, **dict.fromkeys(blank, np.nan)
        )
        rises = np.diff(model.estimate(homes, impute=True)["log_estimate"])
        assert rises.min() >= -1e-9
        assert rises.sum() == pytest.approx(0.7 * np.log(30), rel=0.15)


@given(st.integers(0, 10**6), st.lists(st.floats(1, 5000), min_size=2, max_size=30))
def test_the_interpolation_rises_whatever_the_prices_at_its_knots(seed, asked):
    random = np.random.default_rng(seed)
    knots = monotone.knots_for(random.integers(5, 40, 50) * 100.0)
    areas = np.sort([*asked, *knots])
    path = monotone.path_to(areas, np.tile(knots, (len(areas), 1)))
    prices = random.normal(size=5000)[path.astype(int)]
    assert np.diff(monotone.interpolate(areas, path, prices, np.log(areas), np.log(path))).min() >= -1e-12


def test_each_part_of_the_additive_model_is_its_features_true_effect(sales):
    rows = sales.frame
    additive = AdditiveModel(sales.predictors).fit(rows, rows["price"])
    parts = additive.explain(additive.features_.transform(rows))
    months = (rows["sale_date"] - rows["sale_date"].min()).dt.days / 30.44
    truths = {
        "living_area": 0.7 * np.log(rows["living_area"]),
        "lot_area": 0.15 * np.log(rows["lot_area"]),
        "sale_date": made_up.MONTHLY_RISE * months,
        "beds": 0,
    }
    for key, truth in truths.items():
        assert np.std(parts[key] - truth) < 0.008, key


def test_the_additive_model_resists_outliers(sales):
    rows = sales.frame[:600]
    spoilt = rows["price"].mask(np.arange(600) < 12, rows["price"] * 8)
    clean, model = (AdditiveModel(sales.predictors).fit(rows, price) for price in (rows["price"], spoilt))
    assert log_rmse(model.predict(rows), clean.predict(rows)) < 0.02


def test_no_nearby_feature_sees_its_own_homes_price():
    random = np.random.default_rng(0)
    place, homes = random.normal(size=(60, 2)).repeat(2, axis=0), np.arange(120) // 2
    values = random.normal(size=(120, 1))
    before, _ = NearbySales(place, values, homes).averages(place, homes)
    values[:2] += 100
    after, _ = NearbySales(place, values, homes).averages(place, homes)
    assert after.values[:2] == pytest.approx(before.values[:2])
    assert (after.values[2:] != before.values[2:]).any()


def test_learnt_variances_match_scikit_learns_marginal_likelihood():
    from sklearn.gaussian_process.kernels import ConstantKernel, WhiteKernel

    random = np.random.default_rng(0)
    x = np.sort(random.uniform(0, 20, 150))
    y = 2 * np.sin(x) + random.normal(0, 0.5, 150)
    kernel = ConstantKernel() * Matern(1.5, "fixed", nu=1.5) + WhiteKernel()
    theirs = np.exp(GaussianProcessRegressor(kernel).fit(x[:, None], y).kernel_.theta)
    kernels = np.array([matern(np.abs(x[:, None] - x) / 1.5), np.eye(150)])
    assert learn_variances([Observations(y, kernels, np.zeros(150))], np.ones(2), 0, 60) == pytest.approx(
        theirs, rel=0.01
    )


def test_the_index_band_holds_a_wandering_market_and_widens_past_the_last_sale():
    time, held = 2020 + np.arange(104) / 26, []
    for seed in range(60):
        random = np.random.default_rng(seed)
        truth = np.cumsum(random.normal(0.002, 0.01, 104))
        index = fit_market_curve(Means(time[:98], truth[:98] + random.normal(0, 0.02, 98), np.full(98, 0.02**2)))
        held.append(np.abs(index.at(time) - truth) <= 1.96 * index.error_at(time))
    assert 0.9 < np.mean(held) < 0.99
    assert np.mean(held, axis=0)[-1] > 0.85
    assert index.error_at(time)[-1] > 1.5 * index.error_at(time)[50]


def test_one_freak_period_neither_moves_the_market_level_nor_widens_its_forecasts():
    time, random = 2020 + np.arange(48) / 12, np.random.default_rng(0)
    values = 0.05 * (time - 2020) + random.normal(0, 0.01, 48)
    calm, spiked = (
        fit_market_curve(Means(time, values - drop * (np.arange(48) == 40), np.full(48, 1e-4))) for drop in (0, 0.5)
    )
    assert spiked.at(time) == pytest.approx(calm.at(time), abs=0.01)
    assert spiked.error_at(time + 0.25)[-1] == pytest.approx(calm.error_at(time + 0.25)[-1], rel=0.15)


def test_an_interval_leans_as_its_errors_do_and_holds_its_share():
    scores, new = 1 - np.random.default_rng(0).exponential(size=(2, 4000))
    below, above = conformal_margins(scores, 0.9)
    assert below > 1.5 * above
    assert np.mean((-below <= new) & (new <= above)) == pytest.approx(0.9, abs=0.015)


def test_a_rare_and_erratic_type_gets_wide_intervals_from_few_held_out_errors(sales_of):
    table = made_up.log_market(4000)
    is_mobile = table.index % 25 == 0
    scatter = np.exp(np.random.default_rng(0).normal(0, 0.3, len(table)) * is_mobile)
    kinds = np.where(is_mobile, "Mobile home", "House")
    sales = sales_of(table.assign(price=(table["price"] * scatter).round(-2), property_type=kinds))
    known, held_out, new = sales.frame[:1200], sales.frame[1200:1350], sales.frame[1350:]
    model = ValuationModel(sales.predictors, 0, FAST).fit(known, known["price"])
    intervals = Intervals(held_out, model.estimate_quickly(held_out), inner_folds(held_out))
    estimates = model.estimate_quickly(new)
    found = bounds(estimates["log_estimate"], intervals.spread(new, estimates), intervals.scores)
    assert new["price"].between(found["low"], found["high"]).groupby(new["property_type"]).mean().min() > 0.8


def test_a_model_of_more_sales_gets_no_narrower_intervals_for_finding_nearer_ones(sales, model):
    known, held_out, new = sales.frame[:1500], sales.frame[1500:1750], sales.frame[1750:]
    fuller = ValuationModel(sales.predictors, 0, FAST).fit(known, known["price"])
    signs = Intervals(held_out, model.estimate_quickly(held_out), inner_folds(held_out)).predictors
    few, many = (each.estimate_quickly(new) for each in (model, fuller))
    assert many["nearby_km"].mean() < 0.7 * few["nearby_km"].mean()
    distance = -1
    assert signs(new, many)[:, distance].mean() == pytest.approx(signs(new, few)[:, distance].mean(), abs=0.03)


def test_the_last_rows_left_out_residuals_equal_those_of_leaving_each_out():
    random = np.random.default_rng(0)
    points, target = random.uniform(size=12), random.normal(size=12)
    matrix = matern(abs(points[:, None] - points)) + 0.1 * np.eye(12)
    solution, residuals = solve_leaving_out(matrix.copy(), target, last=5)
    assert matrix @ solution == pytest.approx(target)
    for row, residual in zip(range(7, 12), residuals, strict=True):
        others = np.arange(12) != row
        predicted = matrix[row, others] @ np.linalg.solve(matrix[others][:, others], target[others])
        assert residual == pytest.approx(target[row] - predicted)


def test_resales_learn_how_much_of_a_premium_lasts_and_that_a_bargain_does_not():
    random = np.random.default_rng(0)
    first = random.normal(0, 0.1, 3000)
    second = 0.8 * np.maximum(first, -0.1) + random.normal(0, 0.06, 3000)
    sales = pd.DataFrame({
        "home": np.tile(np.arange(3000), 2).astype(str), "premium": np.concatenate([first, second]), "price": 1.0,
        "sale_date": pd.to_datetime(["2020-01-01", "2020-02-01"]).repeat(3000), "identified": True, "market": True,
    })  # fmt: skip
    assert Resales.learn(sales).shares == pytest.approx([0.8, 0.8, 0], abs=0.1)
