"""What the sales plainly show overrules a guess, in the estimates and in the report."""

import json

import numpy as np
import pandas as pd
import pytest

from analysis.findings.monthly import Activity
from analysis.outputs.export import study_data, to_json
from analysis.present import claims
from analysis.present.calculator import calculator_data
from analysis.stats.ratio import is_extreme
from tests import made_up
from tests.signs import verdicts

CASES = made_up.ROOT / "tests/cases/guesses"


def study_of(study, name):
    return study((CASES / f"{name}.csv").read_bytes())


def test_a_home_in_a_very_cheap_place_is_valued_as_one():
    (home,) = made_up.estimate(CASES / "cheap_place.csv", CASES / "cheap_place_home.csv")
    assert 15_000 < home.low < 24_000 < home.high < 40_000


def test_a_rate_follows_the_sales_against_its_expected_sign(study):
    results = made_up.results_of(study_of(study, "forced_sign"), CASES / "forced_sign_homes.csv")
    account = claims.worth.main(results)
    steps = {step.label: step for step in account.unexpected}
    flat, miles = steps["Basement Unit"], steps["Miles to Waterfront"]
    assert flat.dollars.value / account.home.price == pytest.approx(-0.18, abs=0.03)
    assert miles.dollars.value / account.home.price / (miles.end - miles.start) == pytest.approx(-0.1, abs=0.02)
    assert not any(0 in (step.dollars.low, step.dollars.high) for step in account.steps)
    _, far, basement = results.homes.given
    assert far.comparables[0].adjustments["Miles to Waterfront"].rate < 0
    above_ground = [sale for sale in basement.comparables if sale.sale["other_basementunit"] == "N"]
    assert all(sale.adjustments["Basement Unit"].rate < -0.12 for sale in above_ground)
    assert basement.estimate / results.homes.given[0].estimate == pytest.approx(0.82, abs=0.04)


@pytest.mark.parametrize("feature", ["baths", "hoa", "view", "condition", "year_built", "lot_size"])
def test_a_strong_effect_is_found_whichever_way_it_runs(tmp_path, feature):
    assert [verdicts(feature, effect, 0, tmp_path / str(effect)) for effect in (0.05, -0.05)] == [1, -1]


def test_a_trickle_of_late_deeds_gives_no_yearly_change(study):
    results = made_up.results_of(study_of(study, "stragglers"))
    assert results.description.latest.recent.earlier is None
    assert not [change for change in results.market.trend.changes if change.months > 2]


def test_a_listing_leaves_the_inventory_at_its_contract_and_not_at_its_closing(sales_of):
    table = pd.read_csv(CASES / "off_market_at_closing.csv")
    for without in ([], ["PurchaseContractDate"], ["DaysOnMarket"]):
        inventory = Activity(sales_of(table.drop(columns=without))).of({}).latest().recent.measures["inventory"]
        assert (inventory.now, inventory.before) == (77, pytest.approx(75, abs=5))
    latest = Activity(sales_of(table.drop(columns=["PurchaseContractDate", "DaysOnMarket"]))).of({}).latest()
    assert "inventory" not in latest.recent.measures


def test_a_fair_roll_in_three_parts_shows_no_gap(study):
    assert not made_up.results_of(study_of(study, "three_part_value")).assessments.vertical.gap.sign


def test_nothing_rests_on_overwritten_list_prices(study):
    results = made_up.results_of(study_of(study, "list_price_overwritten"))
    assert (results.description.sale_to_list, results.evidence) == (None, ())


def test_a_list_price_far_from_the_estimate_gets_a_note_and_no_likely_price():
    homes = made_up.estimate(CASES / "mistyped_list_price.csv", CASES / "mistyped_list_price_homes.csv")
    assert [home.likely is not None for home in homes] == [True, False, False, False, False, False]
    assert ["list price" in " ".join(home.notes) for home in homes] == [False, *[True] * 5]


def test_a_chased_roll_loses_at_most_a_tenth_of_its_ratios():
    ratios = np.append(np.ones(700), np.exp(np.random.default_rng(0).normal(0, 0.2, 300)))
    trimmed = is_extreme(ratios)
    assert trimmed.sum() == 100
    assert np.abs(np.log(ratios[trimmed])).min() >= np.abs(np.log(ratios[~trimmed])).max()


def test_places_that_are_named_as_streets_help_the_model_unseen(study, tmp_path):
    table = made_up.log_market(600).drop(columns=["latitude", "longitude", "zip", "address"])
    place = np.random.default_rng(1).integers(0, 12, 600)
    names = pd.Series([f"Zq{letter}ville Road" for letter in "abcdefghijkl"])
    table = table.assign(neighborhood=names[place].to_numpy(), price=table["price"] * np.exp(0.08 * place))
    homes = table[:1].drop(columns=["price", "parcel"]).merge(names[[0, 11]].rename("to"), how="cross")
    homes = made_up.write_study(tmp_path, homes.assign(neighborhood=homes.pop("to")), name="homes.csv") / "homes.csv"

    results = made_up.results_of(study(table), homes)
    low, high = (home.estimate for home in results.homes.given)
    assert np.log(high / low) == pytest.approx(0.88, abs=0.08)
    assert "Zq" not in to_json(study_data(results)) + json.dumps(calculator_data(results))
    included = made_up.load(study(table, '[predictors]\ninclude = ["neighborhood"]'))
    assert included.column("neighborhood").shown


def test_the_calculator_prices_what_usually_comes_with_a_grade(study):
    """A better house also has six better things that the calculator does not ask about."""
    table, random = made_up.log_market(900), np.random.default_rng(2)
    table["quality"] = random.integers(1, 6, 900)
    for name in ("kitchen", "roof", "porch", "fence", "deck", "pool"):
        table[f"{name} score"] = (table["quality"] + random.normal(0, 1, 900)).round(1)
    table["price"] *= np.exp(0.08 * table["quality"] + 0.025 * table.filter(like="score").sum(axis=1))
    results = made_up.results_of(study(table))
    (tables,), frame = results.calculator.types, results.sales.frame
    latest = frame[frame["sale_date"] > "2023-09"]
    ratios = tables.estimate(latest, latest["zip"])["estimate"] / latest["price"]
    assert ratios.groupby(latest["other_quality"]).median().to_numpy() == pytest.approx(1, abs=0.08)
