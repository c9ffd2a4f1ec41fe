"""The package as Python code uses it."""

import io
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

from analysis import Valuer, load_study
from analysis.errors import InputError
from analysis.outputs.estimates import estimates_csv
from tests import made_up

pytestmark = pytest.mark.xdist_group("python")
TABLE = made_up.log_market(240).rename(columns={"sqft": "SQUARE FEET"})
X, PRICES = TABLE.drop(columns="price"), TABLE["price"]
NEW = made_up.log_market(400, seed=3).rename(columns={"sqft": "SQUARE FEET"}).set_axis(range(900, 500, -1))
HOMES = pd.concat([NEW[:5], TABLE[:1]]).drop(columns=["price", "sale_date"])


@pytest.fixture(scope="module")
def valuer():
    return Valuer().fit(X, PRICES)


def test_the_valuer_the_study_and_the_command_give_one_answer(valuer, tmp_path):
    homes = made_up.write_study(tmp_path, HOMES, name="homes.csv") / "homes.csv"
    folder = made_up.write_study(tmp_path / "town", TABLE)
    printed = pd.read_csv(io.StringIO(estimates_csv(made_up.estimate(folder, homes))))
    study = load_study(TABLE)
    from_frame, from_file = study.estimate(HOMES), load_study(folder).estimate(homes)
    amounts = ["estimate", "low", "high"]
    assert list(from_frame) == list(printed)
    assert from_frame.index.equals(HOMES.index)
    for found in (
        from_frame[amounts],
        from_file[amounts],
        np.c_[valuer.predict(HOMES), valuer.predict_interval(HOMES)],
    ):
        assert np.asarray(found) == pytest.approx(printed[amounts].to_numpy(), abs=1)
    assert study.sales.rows_kept == 240


def test_a_dated_row_is_valued_at_its_date_and_intervals_hold_their_level(valuer):
    assert np.std(np.log(valuer.predict(NEW) / NEW["price"])) < 0.085  # The noise alone is 0.07.
    for level in (0.5, 0.8, 0.95):
        low, high = valuer.predict_interval(NEW, level=level).T
        assert NEW["price"].between(low, high).mean() == pytest.approx(level, abs=0.08)
    undated = NEW[:3].assign(sale_date=[pd.NaT, pd.NaT, TABLE["sale_date"].min()])
    today, found = valuer.predict(NEW[:3].drop(columns="sale_date")), valuer.predict(undated)
    assert found[:2] == pytest.approx(today[:2])
    assert found[2] / today[2] == pytest.approx(np.exp(-24 * made_up.MONTHLY_RISE), abs=0.05)


def test_an_explanation_sums_to_the_estimate_and_a_home_without_a_size_has_none(valuer):
    homes = HOMES.assign(lot_size=[None, 3000, 30_000, 6600, 6600, 6600])
    homes.iloc[3, homes.columns.get_loc("SQUARE FEET")] = np.nan
    amounts, estimates = valuer.explain(homes), valuer.predict(homes)
    assert amounts.sum(axis=1, skipna=False).to_numpy() == pytest.approx(estimates, nan_ok=True)
    assert np.isnan(estimates).tolist() == [False] * 3 + [True] + [False] * 2
    assert amounts.index.equals(homes.index)
    assert amounts["Lot size"].iloc[1] < 0 < amounts["Lot size"].iloc[2]
    assert (amounts["Own earlier sale"].fillna(0) != 0).tolist() == [False] * 5 + [True]


def test_a_hidden_column_is_explained_only_among_the_other_features():
    table = X[:120].drop(columns="sale_date").assign(Koper=["Jansen", "Visser", "Bakker"] * 40)
    amounts = Valuer().fit(table, PRICES[:120]).explain(table[:2])
    assert "Koper" not in amounts
    assert "All other features" in amounts


def test_it_is_a_scikit_learn_estimator(valuer):
    assert pickle.loads(pickle.dumps(valuer)).predict(HOMES) == pytest.approx(valuer.predict(HOMES))
    copy = clone(Valuer({"predictors": {"exclude": ["garage"]}}))
    assert copy.get_params() == {"settings": {"predictors": {"exclude": ["garage"]}}}
    with pytest.raises(NotFittedError):
        copy.predict(HOMES)
    recent = TABLE.nlargest(150, "sale_date").sort_index()
    assert cross_val_score(copy, recent.drop(columns=["price", "sale_date"]), recent["price"], cv=2).min() > 0.7


def test_the_prices_given_apart_are_the_ones_learnt():
    table = TABLE[:100].drop(columns="sale_date")
    doubled = Valuer().fit(table, 2 * table["price"].to_numpy())
    assert doubled.predict(HOMES[:5]) == pytest.approx(2 * Valuer().fit(table).predict(HOMES[:5]), rel=0.02)


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda: Valuer().fit(X.to_numpy(), PRICES), TypeError, "DataFrame"),
        (lambda: Valuer().fit(X, PRICES[:9]), ValueError, "240 rows, but y has 9"),
        (lambda: Valuer().fit(X[:20], PRICES[:20]), InputError, "too few"),
        (lambda: Valuer({"sed": 1}).fit(X, PRICES), InputError, "seed"),
        (lambda: Valuer().predict_interval(X, level=90), ValueError, "between 0 and 1"),
    ],
)
def test_a_mistake_is_named(mistake, error, words):
    with pytest.raises(error, match=words):
        mistake()


def test_every_row_gets_an_answer_in_its_own_place(valuer):
    odd = pd.DataFrame([{}, {"address": "Total"}, dict(zip(HOMES, HOMES, strict=True))], columns=HOMES.columns)
    homes = pd.concat([odd[:1], HOMES[:1], odd[1:], HOMES[1:2]]).set_axis([7] * 5)
    with pytest.warns(UserWarning, match="hold text"):
        found, intervals, amounts = valuer.predict(homes), valuer.predict_interval(homes), valuer.explain(homes)
    assert np.isnan(found).tolist() == [True, False, True, True, False]
    assert found[[1, 4]] == pytest.approx(valuer.predict(HOMES[:2]))
    assert (intervals.shape, amounts.index.tolist()) == ((5, 2), [7] * 5)
    assert np.isnan(valuer.predict(odd[:1])).tolist() == [True]
    assert valuer.predict_interval(HOMES[:0]).shape == (0, 2)


def test_a_column_named_y_survives_and_predictions_are_in_the_units_of_the_prices_given():
    table = TABLE[:120].drop(columns="sale_date").rename(columns={"latitude": "y", "longitude": "x"})
    homes = table[:3].drop(columns=["price", "parcel", "address"]).assign(**{"SQUARE FEET": 1700})
    whole = Valuer().fit(table)
    apart = Valuer({"price_scale": 1000}).fit(table.drop(columns="price"), table["price"] / 1000)
    assert apart.sales_.frame["latitude"].equals(whole.sales_.frame["latitude"])
    assert 1000 * apart.predict(homes) == pytest.approx(whole.predict(homes))
    assert 1000 * apart.predict_interval(homes) == pytest.approx(whole.predict_interval(homes))
    assert apart.explain(homes).sum(axis=1).to_numpy() == pytest.approx(apart.predict(homes))


def test_columns_that_differ_from_those_fitted_get_a_warning(valuer, recwarn):
    assert list(valuer.feature_names_in_) == list(X)
    valuer.predict(HOMES.rename(columns={"SQUARE FEET": "living_area"}))
    assert not recwarn
    valuer.predict(HOMES.rename(columns={"garage": "garadge"}))
    unknown, missing = (str(each.message) for each in recwarn)
    assert (unknown.endswith("not used: garadge."), missing.endswith("similar sales: garage.")) == (True, True)


def test_a_level_that_the_sales_cannot_calibrate_is_refused(valuer):
    assert np.isfinite(valuer.predict_interval(HOMES, level=0.9958)).all()
    with pytest.raises(ValueError, match=r"240 held-out sales .* The highest is 0\.9958"):
        valuer.predict_interval(HOMES, level=0.999)


class OfferedArrays(Valuer):
    """scikit-learn runs no checks on an estimator that takes no arrays, so this one claims to."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        return tags


def test_scikit_learns_checks_pass_but_for_those_that_fit_no_table_of_sales():
    assert not get_tags(Valuer()).input_tags.two_d_array
    outcomes = check_estimator(OfferedArrays(), on_fail=None, on_skip=None)
    manual = (made_up.ROOT / "docs/python.md").read_text(encoding="utf-8")
    failed = {each["check_name"]: each["exception"] for each in outcomes if each["status"] == "failed"}
    for name, error in failed.items():
        causes = f"{error} {error.__cause__} {error.__context__}"
        assert "must be a pandas DataFrame" in causes or "no living area column" in causes, name
    assert set(re.findall(r"`(check_\w+)`", manual)) - {"check_estimator"} == set(failed)
