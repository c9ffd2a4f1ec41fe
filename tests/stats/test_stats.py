import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse, stats
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from analysis.stats import errors
from analysis.stats.correlation import conflicts, spearman
from analysis.stats.geometry import distance_km
from analysis.stats.intervals import bootstrap, share
from analysis.stats.ratio import ratio_statistics
from analysis.stats.regression import LeastSquares
from analysis.stats.spatial import morans_i, nearest_others


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_error_measures_match_scikit_learn(random):
    price, estimate = random.uniform(1, 9, (2, 50))
    assert errors.rmse(estimate, price) == pytest.approx(metrics.root_mean_squared_error(price, estimate))
    assert errors.mae(estimate, price) == pytest.approx(metrics.mean_absolute_error(price, estimate))
    assert errors.r_squared(estimate, price) == pytest.approx(metrics.r2_score(price, estimate))
    assert errors.median_error(np.array([110, 80, 100]), np.array([100, 100, 100])) == pytest.approx(0.1)


@given(arrays(float, array_shapes(max_dims=2), elements=st.floats(-1e9, 1e9) | st.just(np.nan)))
def test_the_median_by_sorting_is_numpys(values):
    np.testing.assert_array_equal(errors.median(values), np.median(values, axis=-1), strict=True)


def test_spearman_matches_scipy_with_ties(random):
    columns = random.integers(0, 5, (80, 4)).astype(float)
    (rho, p), expected = spearman(columns), stats.spearmanr(columns)
    assert rho == pytest.approx(expected.statistic)
    assert p == pytest.approx(expected.pvalue, abs=1e-9)


def test_a_conflict_needs_the_percentile_and_the_floor_and_covers_siblings(random):
    shared = random.normal(size=2000)
    weak = np.column_stack([0.4 * shared + random.normal(size=2000) for _ in range(5)])
    assert conflicts(weak, list("abcde"))[0] == {}
    twin = weak[:, 0] + 0.1 * random.normal(size=2000)
    assert set(conflicts(np.column_stack([weak, twin]), list("abcdee"))[0]) == {frozenset("ae")}


def test_robust_intervals_match_statsmodels(random):
    design = sm.add_constant(random.normal(size=(60, 3)))
    target = design @ [1, 2, 0, -1] + random.normal(size=60) * (1 + design[:, 1] ** 2)
    expected = sm.OLS(target, design).fit(cov_type="HC3", use_t=True)
    ours = LeastSquares(sparse.csr_array(design), target).contrast(np.eye(4)[1])
    assert LeastSquares(sparse.csr_array(design), target).cooks_distance == pytest.approx(
        sm.OLS(target, design).fit().get_influence().cooks_distance[0]
    )
    assert (ours.value, ours.low, ours.high) == pytest.approx((expected.params[1], *expected.conf_int()[1]))


def test_an_undetermined_effect_is_not_quoted(random):
    x = random.normal(size=30)
    fit = LeastSquares(sparse.csr_array(np.column_stack([x, x, np.ones(30)])), 3 * x)
    assert fit.contrast(np.array([1.0, 0, 0])) is None
    assert fit.contrast(np.array([1.0, 1, 0])).value == pytest.approx(3)


def test_intervals(random):
    covered = share(np.arange(50) < 44)
    assert (covered.low, covered.high) == pytest.approx(proportion_confint(44, 50, method="wilson"))
    values = random.normal(size=400)
    mean = bootstrap(lambda sample: sample.mean(axis=-1), values)
    assert mean.high - mean.low == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.1)


def test_a_large_samples_fewer_resamples_still_hold_the_truth(random, monkeypatch):
    monkeypatch.setattr("analysis.stats.intervals.RESAMPLED_ROWS", 1)
    found = [bootstrap(errors.rmse, random.normal(size=400), np.zeros(400), seed=seed) for seed in range(600)]
    assert np.mean([each.low <= 1 <= each.high for each in found]) == pytest.approx(0.95, abs=0.025)


def test_ratio_statistics_worked_on_paper():
    value, price = np.array([120.0, 200, 360]), np.array([100.0, 200, 400])
    slope = stats.linregress(np.log2([110, 200, 380]), [0.2, 0, -0.1]).slope
    assert ratio_statistics(value, price) == pytest.approx([1, 10, (3.1 / 3) / (680 / 700), slope])


@pytest.mark.parametrize(
    ("table", "cod", "prd", "prb"),
    [("1_1", 29.8, 0.98, 0.232), ("1_4", 14.5, 0.98, 0.135), ("d_1", 7.5, 1.027, -0.120), ("d_2", 7.8, 1.056, -0.011)],
)
def test_the_standards_worked_tables(samples, table, cod, prd, prb):
    rows = pd.read_csv(samples / "ratio_study" / f"iaao_table_{table}.csv")
    found = ratio_statistics(rows["estimate"].to_numpy(), rows["sale_price"].to_numpy())
    assert (round(found[1], 1), round(found[2], len(str(prd)) - 2), round(found[3], 3)) == (cod, prd, prb)


def test_morans_i(random):
    two_clusters = np.repeat([[0.0, 0], [100, 0]], 20, axis=0) + random.normal(size=(40, 2))
    assert morans_i(np.repeat([1.0, -1], 20), two_clusters) == (pytest.approx(1), pytest.approx(1 / 500))
    assert abs(morans_i(random.normal(size=900), random.normal(size=(900, 2)))[0]) < 0.06
    assert (nearest_others(np.zeros((9, 2)), 3) != np.arange(9)[:, None]).all()


def test_distance_matches_geopy():
    from geopy.distance import great_circle

    assert distance_km(42, -93, 47, -122) == pytest.approx(great_circle((42, -93), (47, -122)).km)
