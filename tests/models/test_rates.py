"""The additive model's curves have the shapes that a reader expects, whatever the sales suggest."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from analysis.findings import worth
from analysis.findings.worth import typical_homes
from analysis.fitting.held_out import fit_whole
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.meanings import grade_ranks
from analysis.models.valuation.ridge import RidgeFit
from analysis.sales.table import Column
from tests import made_up

pytestmark = pytest.mark.xdist_group(__name__)

GRADES = ["Poor", "Fair", "Average", "Good", "Excellent"]
RANGES = {
    "living_area": np.geomspace(300, 9000, 60), "lot_area": np.geomspace(500, 900_000, 60), "baths": np.arange(1, 5),
    "beds": np.arange(1, 7), "other_basementarea": np.arange(0, 2000, 25), "other_quality": np.arange(1, 10),
    "other_condition": GRADES, "hoa": np.arange(600, -1, -10),
}  # fmt: skip


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    random, count = np.random.default_rng(0), 500
    table = made_up.log_market(count).assign(
        type=random.choice(["House", "Townhouse", "Mobile home"], count, p=[0.7, 0.26, 0.04]),
        hoa=random.integers(5, 500, count) * (random.random(count) < 0.5),
        basement_area=random.integers(300, 1800, count) * (random.random(count) < 0.7),
        quality=random.integers(1, 10, count),
        condition=random.choice(GRADES, count),
        year_built=random.integers(1890, 2022, count),
    )
    return made_up.load(made_up.write_study(tmp_path_factory.mktemp("rates"), table))


def fit(sales, effect):
    return AdditiveModel(sales.predictors).fit(sales.frame, sales.frame["price"] * np.exp(effect))


def along(model, home, key, values):
    return np.log(model.predict(pd.concat([home] * len(values)).assign(**{key: values})))


def test_a_product_with_the_design_needs_no_design(sales):
    model = fit(sales, 0)
    data = model.features_.transform(sales.frame.assign(other_condition=["Good", "Never seen"] * 250))
    matrix = np.random.default_rng(0).normal(size=(len(model.coef_), 3))
    assert model.design_times(data, matrix) == pytest.approx(model.design(data) @ matrix, abs=1e-4)
    assert model.worth(data, model.parts_) == pytest.approx(model.design(data) @ model.coef_, abs=1e-5)


@settings(max_examples=8)
@given(st.integers(0, 10**6))
def test_each_rate_runs_one_way_and_age_turns_once_at_most(sales, seed):
    """The true prices go up and down along every feature, in another way for each type."""
    random, frame = np.random.default_rng(seed), sales.frame
    ranks = frame[[*RANGES, "year_built"]].rank(pct=True).fillna(0.5).to_numpy()
    phases = random.uniform(0, 7, (3, ranks.shape[1]))[frame["property_type"].factorize()[0]]
    model = fit(sales, 0.06 * np.sin(9 * ranks + phases).sum(axis=1) + 0.01 * frame["other_quality"])
    for _, homes in frame.groupby("property_type"):
        for key, values in RANGES.items():
            steps = np.diff(along(model, homes[:1], key, values))
            may_be_overruled = key not in ("living_area", "beds")
            # The order of grades may also give way for one pair of them.
            assert steps.min() > -1e-7 or (may_be_overruled and steps.max() < 1e-7) or values is GRADES, key
        falls = np.diff(along(model, homes[:1], "year_built", np.arange(1890, 2022))) < -1e-7
        rises = np.diff(along(model, homes[:1], "year_built", np.arange(1890, 2022))) > 1e-7
        assert not rises.any() or not (falls[rises.argmax() :].any() or falls[-35:].any())


def test_a_count_or_a_fee_has_one_slope_and_nothing_jumps_at_zero(sales):
    frame = sales.frame
    model = fit(
        sales, -0.08 * (frame["hoa"] > 0) + 0.1 * (frame["baths"] > 1) + 0.1 * (frame["other_basementarea"] > 0)
    )
    for key, values in (("hoa", np.arange(0, 480, 20)), ("baths", [1, 1.5, 2, 2.5])):
        steps = np.diff(along(model, frame[:1], key, values))
        assert np.ptp(steps) < 1e-6 < np.abs(steps).min()
    assert 0 < np.ptp(along(model, frame[:1], "other_basementarea", [0, 1])) < 0.002


def test_dues_take_off_at_most_twenty_years_of_themselves(sales):
    model, home = fit(sales, -0.002 * sales.frame["hoa"]), sales.frame[:1].assign(property_type="House")
    usual_price = (sales.frame["price"] * np.exp(-0.002 * sales.frame["hoa"])).median()
    assert np.diff(along(model, home, "hoa", [0, 10])) * usual_price == pytest.approx(-10 * 240, rel=0.25)


def test_the_oldest_homes_may_be_dear_and_a_grade_may_count_down_to_the_best(sales):
    frame = sales.frame
    model = fit(sales, 0.003 * (frame["year_built"] - 1950).abs() - 0.04 * frame["other_quality"])
    oldest, middling, newest = along(model, frame[:1], "year_built", [1895, 1950, 2020])
    assert (oldest - middling, newest - middling) == pytest.approx((0.165, 0.21), abs=0.05)
    assert np.diff(along(model, frame[:1], "other_quality", [2, 8])) == pytest.approx(-0.24, abs=0.03)


def test_a_type_with_few_sales_takes_the_common_rates(sales):
    frame = sales.frame
    is_rare = frame["property_type"] == "Mobile home"
    model = fit(sales, 0.2 * frame["baths"] * is_rare)
    rare, unknown = (frame[:1].assign(property_type=kind) for kind in ("Mobile home", "Castle"))
    assert np.ptp(along(model, rare, "baths", [1, 2])) == pytest.approx(np.ptp(along(model, unknown, "baths", [1, 2])))


def test_a_lot_of_zero_is_a_small_lot_only_for_a_type_that_has_little_land(sales_of):
    table = made_up.log_market(400).assign(type=["House", "Townhouse"] * 200)
    table["lot_size"] = (
        (table["lot_size"] / np.where(table["type"] == "House", 1, 8)).round().mask(table.index % 7 == 0, 0)
    )
    sales = sales_of(table.assign(price=(table["price"] * np.where(table["type"] == "House", 1, 0.7)).round()))
    model, home = fit(sales, 0), sales.frame[:1]
    none, tiny, usual = along(model, home.assign(property_type="House"), "lot_area", [0, 100, 6600])
    assert abs(none - usual) < 0.05 < usual - tiny
    none, tiny = along(model, home.assign(property_type="Townhouse"), "lot_area", [0, 10])
    assert 0 <= tiny - none < 0.002


@pytest.mark.parametrize(
    ("header", "levels", "in_order"),
    [
        ("Kitchen Qual", "gd ex ta fa", "fa ta gd ex"),
        ("Grade", "a c+ b- c d", "d c c+ b- a"),
        ("Condition", "c1 c4 c3", "c4 c3 c1"),
        ("Zoning", "a b c d", ""),
    ],
)
def test_grades_are_put_in_order_and_other_codes_are_not(header, levels, in_order):
    ranks = grade_ranks(levels.split(), Column("other", "category", header, (header,)))
    assert sorted(ranks, key=ranks.get) == in_order.split()


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_constrained_coefficients_match_a_general_solver(seed):
    random = np.random.default_rng(seed)
    root, coef, changes = random.normal(size=(6, 9)), random.normal(size=6), random.normal(size=(4, 6))
    covariance = root @ root.T
    ours = RidgeFit(coef, covariance, np.ones(6), 1.0, np.ones(1), 0.0).constrained(changes, np.zeros(4)).coef
    theirs = minimize(
        lambda x: (x - coef) @ np.linalg.solve(covariance, x - coef),
        coef,
        constraints={"type": "ineq", "fun": lambda x: changes @ x},
        tol=1e-12,
    )
    assert ours == pytest.approx(theirs.x, abs=1e-3)


def test_an_estimate_follows_the_rates_for_baths_a_grade_small_dues_and_acreage(sales):
    frame = sales.frame
    model = fit_whole(
        made_up.with_prices(sales, frame["price"] * np.exp(0.1 * (frame["hoa"] > 0) + 0.03 * frame["baths"]))
    )
    homes = frame[:60]

    def change(key, before, after):
        return np.log(model.predict(homes.assign(**{key: after})) / model.predict(homes.assign(**{key: before})))

    assert change("baths", 1.5, 2.5).min() > 0.01
    assert np.ptp(change("other_quality", 4, 5)) < 1e-6
    assert np.abs(change("hoa", 0, 13)).max() < 0.02
    assert change("lot_area", 108_900, 871_200).min() >= -1e-9


def test_dues_and_lots_in_bothell(samples, tmp_path):
    house = {"beds": 3, "baths": 2, "zip": "98021", "property_type": "Single Family Residential"}
    house |= {
        "living_area": 1800,
        "year_built": 1975,
        "latitude": 47.795,
        "longitude": -122.17,
        "lot_area": 7200,
        "hoa": 0,
    }
    changes = [{"lot_area": 43_560 * acres} for acres in (0.25, 0.5, 1, 2, 2.5, 5, 10, 20)]
    changes += [{"hoa": dues} for dues in (0, 5, 13, 20)]
    homes = (
        made_up.write_study(tmp_path, pd.DataFrame([house | each for each in changes]), name="homes.csv") / "homes.csv"
    )
    estimates = np.log([home.estimate for home in made_up.estimate(samples / "redfin/bothell_2022_sold.csv", homes)])
    by_lot, by_dues = estimates[:8], estimates[8:]
    assert np.diff(by_lot).min() >= 0
    assert np.abs(by_dues - by_dues[0]).max() < 0.015


def test_age_is_priced_from_new_where_it_is_flat_at_the_typical_home(sales_of):
    table = made_up.log_market(700).assign(year_built=np.random.default_rng(0).integers(1900, 2021, 700))
    table["price"] = table["sqft"] * 200 * np.random.default_rng(1).lognormal(0, 0.1, 700)
    table["price"] *= np.exp(0.008 * (table["year_built"] - 1990).clip(0))
    sales = sales_of(table)
    (typical, *_) = typical_homes(sales, fit_whole(sales))
    (row,) = (row for row in typical.worth() if row.key == "year_built")
    assert row.clear
    assert row.start < 1990 < row.end
    assert row.dollars.value / typical.price == pytest.approx(np.expm1(0.008 * (row.end - 1990)), abs=0.04)


def test_the_typical_home_stands_among_homes_of_its_age(sales_of):
    """The old centre and the newer ring around it cost the same."""
    table = made_up.homes(300)
    is_central = ((table[["latitude", "longitude"]].rank(pct=True) - 0.5).abs() < 0.3).all(axis=1)
    table = table.assign(neighborhood=np.where(is_central, "Old", "Ring"), year_built=np.where(is_central, 1920, 1990))
    noise = np.random.default_rng(0).lognormal(0, 0.05, len(table))
    sales = sales_of(table.assign(price=(200 * table["sqft"] * noise).round(-2)))
    facts = typical_homes(sales, fit_whole(sales))[0].home().facts
    assert (facts["year_built"], facts["neighborhood"]) == (1990, "Ring")


@pytest.mark.parametrize("seed", range(3))
def test_so_does_it_where_too_few_have_sold_lately_for_several_places_to_be_middling(sales_of, monkeypatch, seed):
    monkeypatch.setattr(worth, "MIDDLING_SHARE", 0)
    table, random = made_up.homes(200), np.random.default_rng(seed)
    is_old = random.random(len(table)) < 0.4
    table = table.assign(neighborhood=np.where(is_old, "Old", "New"), year_built=np.where(is_old, 1920, 1990))
    sales = sales_of(table.assign(price=(200 * table["sqft"] * random.lognormal(0, 0.05, len(table))).round(-2)))
    assert typical_homes(sales, fit_whole(sales))[0].home().facts["neighborhood"] == "New"
