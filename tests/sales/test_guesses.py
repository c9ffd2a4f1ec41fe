"""What the rows plainly show overrules a guess from a header or a threshold."""

import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.outputs.check import check_text, homes_template
from analysis.sales.columns.vocabulary import GIVES_PRICE_AWAY
from analysis.sales.rows import ledger
from tests import made_up

CASES = made_up.ROOT / "tests/cases/guesses"
TABLE = made_up.log_market(500)
RANDOM = np.random.default_rng(4)


def case(name):
    return pd.read_csv(CASES / f"{name}.csv", dtype={"Security": str})


@pytest.mark.parametrize("name", ["cheap_place", "dear_place"])
@pytest.mark.parametrize("without", [[], ["latitude", "longitude"]])
@pytest.mark.parametrize("header", ["neighborhood", "city", "Ward Name"])
def test_a_very_cheap_or_dear_place_is_kept(sales_of, name, without, header):
    assert sales_of(case(name).drop(columns=without).rename(columns={"neighborhood": header})).rows_kept == 600


def test_a_cheap_corner_that_only_coordinates_show_is_kept(sales_of):
    is_cheap = (TABLE["latitude"] < 42.32) & (TABLE["longitude"] < -72.475)
    assert sales_of(TABLE.assign(price=TABLE["price"].mask(is_cheap, TABLE["price"] / 15))).rows_kept >= 498


def test_a_slip_in_a_cheap_place_is_still_an_error_and_a_listing_there_is_none(sales_of):
    table = case("cheap_place").assign(status="Sold")
    cheap = table.index[table["price"] < 60_000]
    table.loc[cheap[0], "price"] *= 300
    table.loc[cheap[1:4], ["status", "sale_date"]] = "Active", None
    sales = sales_of(table)
    assert (sales.dropped[ledger.EVIDENT_ERROR], len(sales.listings)) == (1, 3)


def test_a_place_whose_prices_are_in_another_unit_is_not_taken_for_a_dear_one(sales_of):
    table = TABLE.assign(city=np.where(TABLE.index < 40, "Millville", "Town"))
    table.loc[:39, "price"] *= 1000
    assert sales_of(table).dropped[ledger.EVIDENT_ERROR] == 40


@pytest.mark.parametrize("header", ["Extra Features Value", "XF_VAL", "Outbuildings"])
def test_every_part_of_an_assessed_value_is_added(sales_of, header):
    table = case("three_part_value")
    sales = sales_of(table.rename(columns={"Extra Features Value": header}))
    assert sales.frame["assessed_value"].sum() == table.filter(like="Value").sum(axis=None)
    assert header not in [column.headers[0] for column in sales.predictors]


def test_an_amount_that_the_prices_deny_is_no_part_unless_the_settings_list_it(sales_of):
    table = case("three_part_value").assign(**{"Senior Relief Value": RANDOM.choice([0, 45_000], 700)})
    parts = ("Land Value", "Building Value", "Extra Features Value")
    assert sales_of(table).headers["assessed_value"] == parts
    listed = sales_of(table, '[columns]\nassessed_value = ["Land Value", "Senior Relief Value"]')
    assert listed.frame["assessed_value"].sum() == table[["Land Value", "Senior Relief Value"]].sum(axis=None)
    with pytest.raises(InputError, match="only assessed_value"):
        sales_of(table, '[columns]\nbeds = ["beds", "baths"]')


@pytest.mark.parametrize("kinds", ["Single Family", "R1", None])
def test_zeros_that_stand_for_unknown_are_blank_and_counted(sales_of, kinds):
    sales = sales_of(case("zero_means_unknown").assign(UseCode=kinds).dropna(axis=1))
    assert sales.impossible == {"Bathrooms": 65, "Bedrooms": 65, "LOTSQFT": 216}
    assert sales.frame[["beds", "baths", "lot_area"]].min(axis=None) > 0


def test_a_studio_has_no_bedroom_and_a_flat_no_land(sales_of):
    table = TABLE.assign(beds=TABLE["beds"].mask(TABLE["sqft"] < 1100, 0))
    sales = sales_of(table.assign(lot_size=table["lot_size"].mask(table["sqft"] < 1300, 0)))
    assert not sales.impossible


def test_overwritten_list_prices_are_set_aside_and_the_run_says_so(sales_of):
    sales = sales_of(case("list_price_overwritten"))
    assert not sales.has("list_price")
    assert any("overwritten" in note for note in sales.notes)


def test_only_the_period_whose_list_prices_were_overwritten_loses_them(sales_of):
    asked = (TABLE["price"] * RANDOM.choice([1, 1.02, 1.05], 500)).round(-2)
    frame = sales_of(TABLE.assign(list_price=asked.mask(TABLE["sale_date"] < "2023", TABLE["price"]))).frame
    assert frame["list_price"].notna().equals(frame["sale_date"] >= "2023")


@pytest.mark.parametrize("headers", [("Parking Space", "Security"), ("Garage", "Garage Code"), ("Storage", "Pool")])
def test_a_number_or_a_code_under_a_features_name_is_not_shown(sales_of, headers):
    sales = sales_of(
        case("private_words").rename(columns=dict(zip(("Parking Space", "Security"), headers, strict=True)))
    )
    assert not {*headers, "Office", "Lease"} & {column.headers[0] for column in sales.predictors if column.shown}


def test_an_amount_under_a_bare_name_is_shown(sales_of):
    basement = (TABLE["sqft"] * RANDOM.uniform(0.2, 0.6, 500)).round()
    assert sales_of(TABLE.assign(Basement=basement)).column("other_basement").shown


def test_a_column_that_equals_the_price_on_many_rows_is_kept_out(sales_of):
    latest = TABLE["price"].where(RANDOM.random(500) < 0.4, RANDOM.permutation(TABLE["price"]))
    assert sales_of(TABLE.assign(lsp=latest)).excluded["lsp"] == GIVES_PRICE_AWAY
    assert sales_of(TABLE.assign(lsp=latest / 1000)).excluded["lsp"] == GIVES_PRICE_AWAY


@pytest.mark.parametrize(
    "form", [lambda ratio: ratio.round(4), lambda ratio: (100 * ratio).round(1), lambda ratio: (ratio - 1).round(5)]
)
def test_a_ratio_to_a_list_price_that_the_table_lacks_is_kept_out(sales_of, form):
    first_asked = (TABLE["price"] * np.exp(RANDOM.normal(0.03, 0.04, 500))).round(-3)
    assert sales_of(TABLE.assign(cpOlp=form(TABLE["price"] / first_asked))).excluded["cpOlp"] == GIVES_PRICE_AWAY


def test_a_feature_whose_values_lie_near_one_is_no_such_ratio(sales_of):
    assert sales_of(TABLE.assign(condition_factor=RANDOM.normal(1, 0.06, 500).round(3))).column("other_conditionfactor")


@pytest.mark.parametrize(
    ("header", "others", "bank"),
    [
        ("Owner Type", ["Individual", "Estate of Owner", "Non-Bank"], "Bank"),
        ("Seller", ["Ann Banks", "Bo Eubank", "9 Bank St Trust"], "FIRST EXAMPLE BANK NA"),
        ("Ownership", ["Private"], "REO/Lender"),
    ],
)
def test_a_banks_sales_go_by_a_column_of_owners(sales_of, header, others, bank):
    table = TABLE.assign(**{header: np.where(TABLE.index < 30, bank, RANDOM.choice(others, 500))})
    sales = sales_of(table.assign(price=table["price"].mask(table.index < 30, 0.75 * table["price"])))
    assert sales.dropped == {ledger.NON_MARKET: 30}
    assert "EXAMPLE" not in check_text(sales)


def test_dates_in_the_wrong_century_do_not_move_the_valuation_date(sales_of):
    dates = TABLE["sale_date"].mask(TABLE.index < 15, TABLE["sale_date"] + pd.DateOffset(years=48))
    assert sales_of(TABLE.assign(sale_date=dates)).as_of.year == 2023


def test_a_street_stands_in_for_coordinates_and_is_never_shown(sales_of):
    table = TABLE.assign(address=[f"{number + 1} {'Elm Street' if number % 2 else 'OAK ST.'}" for number in range(500)])
    assert not sales_of(table).column("place_street")
    sales = sales_of(table.drop(columns=["latitude", "longitude"]))
    assert set(sales.frame["place_street"]) == {"elm st", "oak st"}
    assert not sales.column("place_street").shown
    assert "street" not in homes_template(sales)
