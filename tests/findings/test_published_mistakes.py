"""A test for each mistake of the two published analyses."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import ElasticNet, LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_score

from analysis.findings.describe import describe
from analysis.findings.effects import find_effects
from analysis.fitting import linear
from analysis.fitting.catalogue import Trained
from analysis.models.folds import inner_folds
from analysis.models.linear.lift import elastic_net_screen
from analysis.models.linear.stepwise import StepwiseModel
from analysis.outputs.check import predictor_headers
from analysis.present import claims
from analysis.results.comparison import ForestResult, ForestSetting
from tests import made_up

NO_FOREST = ForestResult(ForestSetting(0, 0, "", ""), (), 0, 0, (), ())


def effects_of(sales):
    """From the F-score recipe alone, which is quick."""
    model = StepwiseModel(sales.columns("linear")).fit(sales.learning, sales.learning["price"])
    searched = linear.Searched(model, cv_rmse=0.0)
    fitted = SimpleNamespace(
        recipes=dict.fromkeys(linear.RECIPES, searched),
        coefficients=linear.refit(sales, *[Trained(searched, None)] * 2),
        forest=NO_FOREST,
    )
    return find_effects(sales, fitted, None)


def level_effects(effects):
    return [effect for feature in effects.features for effect in feature.effects if hasattr(effect, "level")]


def test_the_parts_are_disjoint_and_ignore_price(sales_of):
    table = made_up.log_market(1000)
    frame = sales_of(pd.concat([table, table[:200].assign(price=table["price"] + 9000)])).frame
    assert (frame.groupby("home")["part"].nunique() == 1).all()
    assert frame["part"].value_counts(normalize=True).to_dict() == pytest.approx(
        {"training": 0.6, "validation": 0.2, "test": 0.2}, abs=0.05
    )
    assert (pd.Series(inner_folds(frame)).groupby(frame["home"]).nunique() == 1).all()


def test_zip_is_never_correlated_as_a_number(sales_of):
    table = made_up.log_market(200)
    matrix = describe(sales_of(table)).area_correlations
    assert "ZIP code" not in matrix
    assert matrix.loc["Price", "01002"] == pytest.approx(np.corrcoef(table["price"], table["zip"] == "01002")[0, 1])
    assert matrix.loc["Price", "Living area"] == pytest.approx(np.corrcoef(table["price"], table["sqft"])[0, 1])


def test_parcel_ids_and_row_numbers_are_not_predictors(sales_of):
    table = made_up.log_market(200).drop(columns="parcel")
    numbers = {"PID": 526_301_100 + np.arange(200) * 37, "Order": range(200), "counter": range(1, 201)}
    assert not set(numbers) & set(predictor_headers(sales_of(table.assign(**numbers))))


def test_a_repeated_join_key_multiplies_and_shifts_nothing(study):
    folder = study(
        "PID,price,sqft\n0501,200000,1000\n0502,300000,1500\n0503,400000,2000\n",
        '[[joins]]\nfile = "map.csv"\non = "PID"\nkey = "Ref"',
    )
    made_up.write_study(folder, "Ref,latitude,longitude\n501,,\n501,41,-93\n502,42,-93\n", name="map.csv")
    sales = made_up.load(folder)
    assert sales.frame.sort_values("price")["latitude"].fillna(0).tolist() == [41, 42, 0]
    assert (sales.joins[0].matched, sales.joins[0].unmatched) == (2, 1)


@pytest.mark.parametrize("recipe", ["f_score", "forest_order"])
def test_a_few_valued_feature_is_kept_only_for_its_lift(sales_of, recipe):
    """The lift is measured again here, by scikit-learn's own cross-validation."""
    noise = {f"noise_{letter}": np.random.default_rng(ord(letter)).integers(0, 2, 600) for letter in "abcdefgh"}
    sales = sales_of(made_up.dollar_market(600)[["parcel", "sqft", "price"]].assign(**noise, deck=np.arange(600) % 2))
    rows = sales.learning.assign(price=lambda rows: rows["price"] + 30_000 * rows["other_deck"])
    model = StepwiseModel(sales.predictors, recipe).fit(rows, rows["price"])
    judge = (
        ElasticNet(alpha=1000, l1_ratio=0.5, tol=1e-10, max_iter=10**5) if recipe == "f_score" else LinearRegression()
    )

    def r_squared(keys):
        design = np.column_stack([model.area_(rows), rows[keys]])
        return cross_val_score(judge, design, rows["price"], cv=PredefinedSplit(inner_folds(rows))).mean()

    kept = [term.column.key for term in model.terms_[1:]]
    assert "other_deck" in kept
    assert len(kept) < 1 + len(noise)
    assert (np.diff([r_squared(kept[:count]) for count in range(len(kept) + 1)]) > 0).all()


def test_the_elastic_net_is_tuned_by_a_regression_score():
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 6)) * [1, 1000, 1, 1, 1, 1]
    net = elastic_net_screen(X, 50_000 * X[:, 0] + random.normal(0, 9000, 300), np.arange(300) % 5)
    assert np.isfinite(net.mse_path_).all()
    assert net.alpha_ < net.alphas_[0]
    assert net.coef_.argmax() == 0


def test_the_reference_is_the_commonest_level_and_rare_ones_are_not_quoted(sales_of):
    zoning = ["agricultural"] * 2 + ["medium"] * 98 + ["residential"] * 300
    effects = effects_of(
        sales_of(made_up.dollar_market(400).assign(zoning=zoning), '[predictors]\nalways = ["zoning"]')
    )
    assert [(e.level, e.reference) for e in level_effects(effects) if e.label == "zoning"] == [
        ("medium", "residential")
    ]


def test_no_garage_is_one_effect(sales_of):
    table = made_up.dollar_market(900, detached=0)
    none = table["garage"] == "carport"
    table = table.assign(
        garage=table["garage"].mask(none),
        garage_cond=pd.Series(np.where(np.arange(900) % 4, "good", "fair")).mask(none),
        garage_area=np.random.default_rng(1).uniform(200, 600, 900).round() * ~none,
    )
    table["price"] += 50 * table["garage_area"] - 10_000 * none
    settings = '[predictors]\nalways = ["garage", "garage_cond", "garage_area"]\n[levels]\n'
    settings += 'garage = { "" = "no garage" }\ngarage_cond = { "" = "no garage" }'
    (effect,) = [e for e in level_effects(effects_of(sales_of(table, settings))) if e.level == "no garage"]
    assert effect.dollars.value == pytest.approx(-10_000 - 50 * 400, abs=5000)


def large_home_market(rate_for_large, seed=0, for_the_land=0):
    random = np.random.default_rng(seed)
    usual = np.repeat([1200, 1500, 1900, 2400, 3000], 300)
    area = (usual * np.exp(random.normal(0, 0.2, 1500))).round()
    large = area > pd.Series(area).groupby(usual).transform(lambda areas: areas.quantile(0.8))
    price = for_the_land + area * np.where(large, rate_for_large, 150) + random.normal(0, 12_000, 1500)
    return pd.DataFrame({"parcel": range(10**6, 10**6 + 1500), "neighborhood": usual, "sqft": area, "price": price})


@pytest.mark.parametrize(("rate", "verdict"), [(135, "discount"), (165, "premium"), (150, "no clear difference")])
def test_the_large_home_verdict_compares_rates_at_one_area(sales_of, rate, verdict):
    homes = effects_of(sales_of(large_home_market(rate))).large_homes
    assert claims.large_home_verdict(homes) == verdict
    assert homes.difference.value == pytest.approx(rate - 150, abs=4)


def test_the_area_intervals_hold_the_true_rate_where_price_is_not_proportional_to_area(sales_of):
    found = [effects_of(sales_of(large_home_market(150, seed, for_the_land=120_000))) for seed in range(12)]
    rates = [effect.dollars for effects in found for effect in effects.features[0].effects]
    assert [effect.homes for effect in found[0].features[0].effects] == ["small", "large"]
    assert np.mean([rate.low <= 150 <= rate.high for rate in rates]) > 0.85
    assert sum(effects.large_homes.difference.sign != 0 for effects in found) <= 2


def test_with_no_overlap_in_size_the_data_cannot_tell(sales_of):
    homes = effects_of(sales_of(large_home_market(135).drop(columns="neighborhood"))).large_homes
    assert claims.large_home_verdict(homes) == "cannot tell"
