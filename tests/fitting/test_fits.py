"""What is fitted, on which rows, and how often."""

import pickle

import numpy as np
import pandas as pd
import pytest

from analysis.findings.study import find_market, with_models
from analysis.findings.worth import typical_homes
from analysis.fitting import backtest, held_out, linear, valuer_jobs
from analysis.fitting.calibration import Inflation
from analysis.models.folds import fold_of, inner_folds, seeded_sample
from analysis.models.valuation.model import ValuationModel
from analysis.outputs.export import study_data
from analysis.sources import source_from
from tests import made_up

pytestmark = pytest.mark.xdist_group(__name__)

TABLE = made_up.log_market(200)


def test_a_homes_part_and_folds_do_not_depend_on_other_rows_or_on_the_predictors(sales_of):
    def places(sales):
        frame = sales.frame.set_index("living_area", drop=False).set_index("price", append=True)
        return pd.DataFrame({"part": frame["part"], "fold": fold_of(frame["draw"]), "inner": inner_folds(frame)})

    for table in (TABLE, TABLE.drop(columns=["parcel", "address", "latitude", "longitude"])):
        before = places(sales_of(table))
        after = places(sales_of(table[1::2], '[predictors]\nexclude = ["garage", "beds"]'))
        pd.testing.assert_frame_equal(after, before.loc[after.index])
        assert (before["fold"] == 4).equals(before["part"] == "test")


def test_one_row_fewer_changes_one_row_of_a_sample_at_most(sales_of):
    frame = sales_of(TABLE).frame
    assert len(set(seeded_sample(frame, 50).index) - set(seeded_sample(frame[1:], 50).index)) <= 1


def test_no_held_out_estimate_sees_any_price_of_its_fold(sales_of):
    sales = sales_of(TABLE)
    unseen = fold_of(sales.frame["draw"]) == 2
    spoilt = made_up.with_prices(sales, sales.frame["price"].mask(unseen, np.linspace(1e5, 9e5, 200)))
    pd.testing.assert_frame_equal(held_out.fit_fold(spoilt, 2).estimates, held_out.fit_fold(sales, 2).estimates)
    assert not held_out.fit_fold(spoilt, 1).estimates.equals(held_out.fit_fold(sales, 1).estimates)


def test_the_back_test_sees_no_later_price(sales_of):
    sales = sales_of(TABLE)
    quarter = backtest.past_quarters(sales)[0]
    later = sales.frame["sale_date"] > quarter.left
    dearer = made_up.with_prices(sales, sales.frame["price"].mask(later, sales.frame["price"] * 1.5))
    before, after = (valuer_jobs.forecast(each, quarter).coming for each in (sales, dearer))
    pd.testing.assert_frame_equal(before.drop(columns="price"), after.drop(columns="price"))
    assert before["sale_date"].between(quarter.left, quarter.left + pd.Timedelta(days=93), "right").all()


def test_a_restless_market_widens_an_easy_homes_range_by_a_larger_share():
    """Forecasts miss by 8% more than was foreseen, whether a home's own error is 5% or 30%."""
    random, own = np.random.default_rng(0), np.repeat([0.05, 0.3], 4000)
    errors = random.normal(0, np.hypot(own, 0.08))
    coming = pd.DataFrame({"price": np.exp(errors), "log_estimate": 0.0, "home_error": own, "market_error": 0.0})
    today = pd.Timestamp("2024-01-01")
    inflation = Inflation.shown_by(
        [backtest.Forecast(today, 1, coming.assign(sale_date=today), random.normal(size=9999))]
    )
    held = np.abs(errors) < 1.645 * inflation.spread(coming)
    assert held.mean() == pytest.approx(0.9, abs=0.01)
    assert held.groupby(own).mean().between(0.83, 0.96).all()  # A plain factor would give about 80% and 99%.


def test_the_stepwise_error_is_not_flattered_by_its_own_search(sales_of):
    """Among many columns of noise, a search finds some that seem to help on the folds that it searched."""
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(120, 60)).round(3)).add_prefix("c")
    table = noise.assign(parcel=TABLE["parcel"], sqft=TABLE["sqft"], price=(4e5 + random.normal(0, 3e4, 120)).round())
    sales = sales_of(table, '[columns]\nprice = "price"\nliving_area = "sqft"')
    assert linear.by_f_score(sales).model.cv_rmse > sales.learning["price"].std()


@pytest.fixture(scope="module")
def study_and_fits(tmp_path_factory):
    source = source_from([made_up.write_study(tmp_path_factory.mktemp("fitted"), TABLE)])
    sales = made_up.load(source.folder)
    return source, sales, made_up.fitted(sales)


def test_fitted_models_are_values_and_findings_fit_none(study_and_fits, monkeypatch):
    source, sales, fitted = study_and_fits
    revived = pickle.loads(pickle.dumps(fitted))
    for name in (
        "analysis.models.valuation.additive.AdditiveModel.fit",
        "analysis.models.linear.stepwise.StepwiseModel.fit",
        "analysis.models.linear.normal_equation.NormalEquation.fit",
        "analysis.stats.regression.LeastSquares.__init__",
        "analysis.models.forest.grow",
    ):
        monkeypatch.delattr(name)

    def found_from(fits):
        typical = typical_homes(sales, fits.valuer.model_)
        return study_data(with_models(find_market(source, sales, typical), fits, typical))

    assert found_from(fitted) == found_from(revived)
    assert revived.recipes["stepwise_f_score"].stepwise.predict(sales.test).tolist() == list(
        fitted.compared["stepwise_f_score"].predictions.test
    )


def test_valuing_every_sale_takes_no_more_fits_than_valuing_none(study, monkeypatch):
    folder, fits, fit = study(TABLE[:90]), [], ValuationModel.fit
    monkeypatch.setattr(ValuationModel, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    results = made_up.results_of(folder, folder / "sales.csv")
    assert sum(home.estimate is not None for home in results.homes.given) == 90
    assert len(fits) == 1 + 5 + len(backtest.past_quarters(results.sales))


def test_a_large_study_fits_a_further_fold_only_for_a_home_in_it_and_only_once(study, monkeypatch):
    table = made_up.log_market(400)
    folder, fits, fit = study(table.drop(columns="sale_date")), [], ValuationModel.fit
    monkeypatch.setattr(held_out, "ENOUGH_HELD_OUT", 50)
    monkeypatch.setattr(ValuationModel, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    frame = made_up.load(folder).frame
    sold = table[table["parcel"].isin(frame["id"][fold_of(frame["draw"]) == 1])].drop(columns="sale_date")
    unsold = made_up.log_market(500, seed=1).drop(columns="sale_date")

    def ask(homes):
        return made_up.estimate(folder, made_up.write_study(folder.parent, homes, name="homes.csv") / "homes.csv")

    held = [home.low <= price <= home.high for home, price in zip(ask(unsold), unsold["price"], strict=True)]
    assert (len(fits), np.mean(held)) == (2, pytest.approx(0.9, abs=0.07))
    (alone,) = ask(sold[:1])
    assert len(fits) == 3
    assert (ask(sold)[0].estimate, len(fits)) == (pytest.approx(alone.estimate, rel=1e-9), 3)
    assert made_up.results_of(folder, use_cache=True).calculator.coverage.count == (frame["part"] == "test").sum()
    assert len(fits) == 3
