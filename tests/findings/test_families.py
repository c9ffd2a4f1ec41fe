"""Columns that describe one thing are one step, one line of a grid and one field of the calculator."""

import numpy as np
import pandas as pd
import pytest

from analysis.findings.worth import typical_homes
from analysis.fitting.held_out import fit_whole
from analysis.models.valuation.additive import AdditiveModel
from analysis.outputs.export import study_data
from analysis.present import claims, phrases
from analysis.present.formats import Voice
from analysis.present.tables.grid import grid
from tests import made_up
from tests.markets import Market

pytestmark = pytest.mark.xdist_group("families")
MARKET = Market(sales=500, garage=True, noise=0.05)
HEADERS = {"garagespaces": "Garage Spaces", "garagearea": "Garage Area", "garagetype": "Garage Type"}
TABLE = MARKET.table(0).rename(columns=HEADERS)
HOME = {"living_area": 1800, "baths": 2, "year_built": 1985, "pool": "No", "latitude": 47.25, "longitude": -122.45}
NO_GARAGE = TABLE["address"][TABLE["Garage Spaces"] == 0].iloc[0]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("families")
    changes = [
        {"Garage Spaces": 2},
        {"Garage Spaces": 2, "Garage Area": 480, "Garage Type": "Attached"},
        {"Garage Spaces": 0},
    ]
    homes = pd.DataFrame([HOME | {"use_comparables": NO_GARAGE} | change for change in changes])
    made_up.write_study(folder, homes, name="homes.csv")
    return made_up.results_of(made_up.write_study(folder / "town", TABLE), folder / "homes.csv")


def test_a_garage_is_stepped_as_a_whole(results):
    rows = [row for row in study_data(results)["worth"] if "Garage" in row["column"]]
    assert [(row["label"], row["from"], row["to"], row["family"], row["clear"]) for row in rows] == [
        ("Garage", 0, 2, True, True),
        ("Garage", 2, 3, True, True),
    ]
    home, (first,) = results.market.typical_homes[0], claims.worth.main(results).families
    assert first.dollars.value == pytest.approx(MARKET.true_worth(first, home, results.sales.as_of), rel=0.2)
    assert phrases.worth_in_prose(first, results.sales) == "with a garage (2 spaces), rather than none,"


def test_the_calculator_and_the_grid_give_the_same_answer(results):
    (tables,), (step,) = results.calculator.types, claims.worth.main(results).families
    typical = {fact.key: fact.typical for fact in tables.facts}
    assert [key for key in typical if "garage" in key] == [step.key]
    (rate,) = (fact.worth for fact in tables.facts if fact.key == step.key)
    none, two = tables.typical_price * np.exp(rate.at(pd.Series([0, 2])))
    assert two - none == pytest.approx(step.dollars.value, abs=1)
    for home in results.homes.given[:2]:  # The first gives only its number of spaces.
        sale = home.comparables[0]
        assert [line for line in sale.lines if "Garage" in line] == ["Garage"]
        in_logs = sale.lines["Garage"] / sale.sale["price"] * np.log1p(sale.net) / sale.net
        assert in_logs == pytest.approx(np.log(two / none), abs=0.015)
    names = list(grid(results, Voice.of(results.sales), home).columns[0].values)
    beside = names[names.index("Garage Spaces") : names.index("– whole garage")]
    assert len(beside) > 1
    assert all(name.startswith("Garage") for name in beside)


def test_a_home_with_no_spaces_is_valued_as_having_no_garage_at_all(results):
    spaces_alone, every_column = results.homes.given[2], results.homes.given[1]
    assert all(sale.lines.get("Garage", 0) <= 0 for sale in spaces_alone.comparables)
    assert spaces_alone.estimate < every_column.estimate


def test_a_family_needs_no_amount_and_columns_that_are_merely_blank_together_are_none(sales_of):
    has, schools = TABLE["Garage Spaces"] > 0, np.where(TABLE.index % 3 == 0, None, TABLE.index % 2)
    table = TABLE.drop(columns=["Garage Spaces", "Garage Area"]).assign(
        **{"Garage Finish": np.where(has, np.where(TABLE.index % 2, "Finished", "Rough"), None)},
        **dict.fromkeys(("High School", "Middle School"), pd.Series(schools).map({0: "North", 1: "South"})),
    )
    sales = sales_of(table)
    model = fit_whole(sales)
    assert [family.label for family in model.additive_.families_] == ["Garage"]
    (step,) = (row for row in typical_homes(sales, model)[0].worth() if "garage" in row.key)
    assert (step.start, step.family, step.dollars.sign) == ("None", True, 1)


@pytest.mark.parametrize(
    ("headers", "label"), [(list(HEADERS), "Garage"), (["Cars", "Gar SF", "Parking Type"], "Cars")]
)
def test_a_family_is_found_whatever_its_headers(sales_of, headers, label):
    ages = (TABLE["year_built"] - 1960).clip(lower=0)  # These two are zero together, and yet are no family.
    table = TABLE.replace("None", "no garage").assign(age=ages, effective_age=(0.8 * ages).round())
    sales = sales_of(table.rename(columns=dict(zip(HEADERS.values(), headers, strict=True))))
    (family,) = AdditiveModel(sales.predictors).fit(sales.frame, sales.frame["price"]).families_
    assert (family.label, len(family.members), family.amounts) == (label, 3, (0, 1, 2, 3))
