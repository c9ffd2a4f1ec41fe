"""What features are worth, and which way the market is going, against a known truth."""

import numpy as np
import pandas as pd
import pytest

from analysis.findings.accuracy import _clustering
from analysis.findings.areas import find_areas
from analysis.findings.ratios import ratio_studies
from analysis.findings.study import read_market
from analysis.findings.worth import typical_homes
from analysis.fitting.held_out import fit_whole
from analysis.outputs.export import study_data
from tests import made_up
from tests.markets import MARKETS, Market, rising, turning

pytestmark = pytest.mark.xdist_group(__name__)


def market_of(sales):
    return read_market(sales, typical_homes(sales, fit_whole(sales)))


def test_claims_are_right_about_as_often_as_they_say(tmp_path):
    """A few runs of each market of `make bench`."""
    claims = pd.concat(
        market.claims(seed + 10 * place, tmp_path / f"{name}{seed}")
        for place, (name, market) in enumerate(MARKETS.items())
        for seed in range(2)
    )
    changes, worth = (claims[claims["claim"].str.startswith(kind)] for kind in ("change", "worth"))
    assert min(changes["held"].mean(), worth["held"].mean()) >= 0.88
    assert not (changes["clear"] & (changes["value"] * changes["truth"] < 0)).any()
    assert claims["clear"][claims["truth"] == 0].mean() < 0.08
    assert claims["clear"][claims["claim"].isin(["worth, livingarea", "worth, pool"])].mean() > 0.85


def test_a_turn_is_seen_and_its_peak_named(sales_of):
    trend = market_of(sales_of(Market(turning, sales=1500, noise=0.07).table(0))).trend
    assert (trend.changes[0].total.sign, trend.over(3).total.sign) == (1, -1)
    assert abs(pd.Timestamp(trend.peak.window.last) - pd.Timestamp("2024-02-15")).days < 70


@pytest.fixture(scope="module")
def two_types(tmp_path_factory):
    table = Market(rising, sales=450, condos=0.4, noise=0.05).table(1)
    table["garage"] = np.random.default_rng(0).choice(["attached", "detached", ""], 450)
    table["price"] *= np.where(table["garage"] == "", 0.9, 1)
    folder = made_up.write_study(tmp_path_factory.mktemp("types") / "town", table, '[levels]\ngarage = {"" = "none"}')
    return folder, made_up.results_of(folder, use_cache=True)


def test_worth_is_at_the_latest_prices_and_by_property_type(two_types):
    data = study_data(two_types[1])
    worth = {(row["property_type"], row["column"], row["to"]): row for row in data["worth"]}
    house, condo = (data["typical_home"][kind] for kind in ("House", "Condo"))
    today = 400_000 * np.exp(0.12 * 3)
    assert worth["House", "pool", "Yes"]["value"] == pytest.approx(0.1 * today, rel=0.2)
    assert worth["House", "living_area", house["living_area"] + 100]["value"] == pytest.approx(
        today * 70 / 1800, rel=0.2
    )
    assert worth["Condo", "living_area", condo["living_area"] + 100]["value"] == pytest.approx(
        today * 128 / 900, rel=0.2
    )
    assert not any(row["clear"] for row in data["worth"] if row["column"] == "beds")
    expected = {"living_area", "beds", "baths", "year_built", "pool", "garage", "property_type"}
    assert {row["column"] for row in data["worth"]} == expected
    assert two_types[1].market.trend.peak is None
    assert data["index"][-1]["value"] / data["index"][-13]["value"] == pytest.approx(np.exp(0.12), abs=0.03)


def test_estimate_gives_the_typical_price_and_agrees_with_the_rates(two_types):
    folder, results = two_types
    data = study_data(results)
    rows = [row for row in data["worth"] if row["column"] != "property_type"]
    homes = [
        data["typical_home"][row["property_type"]] | {row["column"]: row[end]} for row in rows for end in ("from", "to")
    ]
    made_up.write_study(folder.parent, pd.DataFrame([*data["typical_home"].values(), *homes]), name="homes.csv")
    house, condo, *ends = (home.estimate for home in made_up.estimate(folder, folder.parent / "homes.csv"))
    assert [house, condo] == pytest.approx([home.price for home in results.market.typical_homes])
    before, after = np.reshape(ends, (-1, 2)).T
    gaps = (after - before - [row["value"] for row in rows]) / before
    assert np.abs(gaps).max() < 0.025
    assert np.abs(gaps[[row["column"] == "baths" for row in rows]]).max() < 1e-4


def test_a_step_that_rests_on_a_few_sales_is_never_clear(sales_of):
    table = made_up.log_market(300).assign(type="House", pool="No")
    table.loc[:0, "type"], table.loc[1:12, "pool"] = "Multi-Family (2-4 Unit)", "Yes"
    table.loc[:12, "price"] *= 1.6
    worth = {row.key: row for row in market_of(sales_of(table)).worth}
    assert "property_type" not in worth
    assert (worth["other_pool"].dollars.sign, worth["other_pool"].clear) == (1, False)


def test_as_of_sees_nothing_later(study):
    table = made_up.log_market(150)
    later = table["sale_date"] > "2023-03-31"
    changed = table.assign(price=table["price"].mask(later, table["price"] * 1.5), sqft=table["sqft"].mask(later, 999))
    settings = 'title = "A"\nas_of = 2023-03-31\n[[homes]]\nliving_area = 1500'
    before, after = (made_up.results_of(study(each, settings)) for each in (table, changed))
    assert study_data(before) == study_data(after)
    assert study_data(before)["as_of"] == "2023-03-31"
    (one,), (other,) = before.homes.given, after.homes.given
    assert (one.estimate, one.low, one.high) == (other.estimate, other.low, other.high)
    assert max(sale.sale["sale_date"] for sale in one.comparables) <= pd.Timestamp("2023-03-31")


def test_a_places_premium_moves_all_its_location_features(sales_of):
    sales = sales_of(made_up.log_market(800))
    model = fit_whole(sales)
    market = read_market(sales, typical_homes(sales, model))
    west, east = sorted(find_areas(sales, model.additive_, market.trend), key=lambda area: area.name)
    assert np.log((1 + east.premium.value) / (1 + west.premium.value)) == pytest.approx(
        made_up.EAST_PREMIUM / 2, abs=0.02
    )
    assert east.change.total.value == pytest.approx(np.expm1(12 * made_up.MONTHLY_RISE), abs=0.04)
    points = market.location.points
    slope = np.polyfit(points["longitude"], np.log1p(points["value"] / market.base_price), 1)[0]
    assert slope * 0.07 == pytest.approx(made_up.EAST_PREMIUM, abs=0.03)


def test_the_ratio_study_trims_only_extreme_ratios(sales_of):
    sales = sales_of(made_up.log_market(100).drop(columns="zip"))
    price = sales.frame["price"]
    ratios = np.append(np.linspace(0.9, 1.1, 97), [1.3, 3, 0.2])
    (study,) = ratio_studies(price * ratios, price, sales)
    assert (study.count, study.trimmed) == (98, 2)
    assert study.cod.value == pytest.approx(5.3, abs=0.1)


def test_a_homes_own_resale_is_no_neighbour():
    homes = made_up.homes(300).assign(price=1.0, estimate=np.exp(np.random.default_rng(0).normal(0, 0.1, 300)))
    _, p = _clustering(pd.concat([homes.assign(home=homes["parcel"])] * 3), seed=0)
    assert p > 0.05


def test_a_feature_that_only_sets_types_apart_does_not_lead_within_one(study):
    table = made_up.log_market(240).assign(type=["House", "Condo"] * 120)
    is_condo = table["type"] == "Condo"
    table["year_built"] = table["year_built"] // 10 + np.where(is_condo, 1820, 1750)
    table["price"] *= np.exp(0.02 * (table["year_built"] - 1980))
    worth = made_up.results_of(study(table.drop(columns=["sale_date", "latitude", "longitude"]))).market.worth
    assert worth[0].key == "living_area"
