"""Each fault takes its own rows, and real sales that look like it stay."""

import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.outputs.check import check_text, predictor_headers
from analysis.sales.rows import ledger
from tests import made_up

BASE = made_up.log_market(80).assign(type="House", deed_no=[f"D{number}" for number in range(100, 180)])
SOME = BASE[:4]
NEW = made_up.log_market(4, seed=1).assign(type="House")
ONE_DAY = pd.Timestamp("2023-06-15")
ROW_OF_HOMES = NEW.assign(sqft=1600, latitude=42.32, longitude=-72.47, sale_date=ONE_DAY)  # each worth about 450,000
LATER = SOME.assign(deed_no=None, sale_date=SOME["sale_date"] + pd.Timedelta(days=120))

ADDED = {
    "one deed for several homes": (NEW.assign(deed_no="D9000", price=500_000), ledger.SEVERAL_HOMES),
    "one price on one day": (ROW_OF_HOMES.assign(price=1_800_000), ledger.SEVERAL_HOMES),
    "like units on one day": (ROW_OF_HOMES.assign(price=520_000), None),
    "a deed that prices each home": (NEW.assign(deed_no="D9000"), None),
    "a deed under two dates": (SOME.assign(sale_date=SOME["sale_date"] + pd.Timedelta(days=9)), ledger.REPEAT),
    "outbuildings": (SOME.assign(sqft=300), ledger.REPEAT),
    "lots built on later": (NEW.assign(year_built=2025), ledger.BUILT_LATER),
    "bought from the plans": (NEW.assign(year_built=NEW["sale_date"].dt.year + 1), None),
    "quick resales at a gain": (LATER.assign(price=SOME["price"] * 1.5), ledger.SOON_RESOLD),
    "quick resales": (LATER.assign(price=SOME["price"] * 1.2), None),
    "mistyped resales": (LATER.assign(price=SOME["price"] * 8), ledger.EVIDENT_ERROR),
    "mansions": (NEW.assign(sqft=9000, price=4_000_000 + NEW["price"]), None),
    "cottages on acres": (NEW.assign(lot_size=400_000, price=NEW["price"] * 5), None),
    "cheap homes": (NEW.assign(price=NEW["price"] / 3), None),
    "terms under any header": (NEW.assign(sv_desc=["Foreclosure"] * 2 + ["Sale from lender"] * 2), ledger.NON_MARKET),
    "vacant when sold": (NEW.assign(improved_vacant="Vacant"), ledger.BUILT_LATER),
    "leases": (NEW.assign(type="ResidentialLease"), ledger.RENTAL),
    "rents in any column": (NEW.assign(operation="rent"), ledger.RENTAL),
    "other buildings": (
        NEW.assign(type=["21 OFFICE BUILDINGS", "Warehouse", "Local commercial", "08 RENTALS - ELEVATOR"]),
        ledger.NOT_A_HOME,
    ),
    "blocks": (NEW.assign(units=6, sqft=5000), ledger.NOT_A_HOME),
    "flats in a block": (NEW.assign(units=60), None),
    "homes with extras": (NEW.assign(type=["House with parking", "Single Family w/ Shop", "Ranch", "Duplex"]), None),
    "marks in words": (
        NEW.assign(SpecialListingConditions=["ShortSale", "HUD Owned", "Standard, Short Sale", "RealEstateOwned"]),
        ledger.NON_MARKET,
    ),
    "ordinary terms": (NEW.assign(sale_type=["Single Family", "Standard", "Not a short sale", "Bank loan"]), None),
    "marks in codes": (NEW.assign(qualified="U"), ledger.NON_MARKET),
    "marks as yes": (NEW.assign(is_foreclosure=1), ledger.NON_MARKET),
    "another use": (NEW.assign(AssrLandUse="CHURCH"), ledger.NOT_A_HOME),
    "sold as vacant": (NEW.assign(VI_CD="V"), ledger.BUILT_LATER),
    "mistyped listings": (NEW.assign(status="Active", price=NEW["price"] / 20), ledger.EVIDENT_ERROR),
    "unsold": (NEW.assign(sold="N"), ledger.ENDED),
    "withdrawn": (NEW.assign(status=["Expired", "Withdrawn", "Canceled", "Delete"]), ledger.ENDED),
}


@pytest.mark.parametrize("case", ADDED)
def test_added_rows(sales_of, case):
    rows, reason = ADDED[case]
    sales = sales_of(pd.concat([BASE, rows]))
    assert sales.dropped == ({reason: 4} if reason else {})
    if reason and reason != ledger.SOON_RESOLD:
        assert sales.frame[["price", "living_area"]].sum().tolist() == BASE[["price", "sqft"]].sum().tolist()


def test_two_flats_of_one_size_on_their_buildings_parcel_are_no_resale(sales_of):
    flats = BASE.assign(type="Apartment", parcel=[f"P{7000 + number // 2}" for number in range(80)]).drop(
        columns="address"
    )
    twins = flats[:4].assign(sqft=flats["sqft"][[0, 0, 2, 2]].to_numpy(), price=[300_000, 450_000] * 2)
    twins["sale_date"] = [ONE_DAY, ONE_DAY + pd.Timedelta(days=60)] * 2
    assert sales_of(pd.concat([twins, flats[4:]])).dropped == {}
    assert sales_of(pd.concat([twins, BASE[4:].drop(columns="address")])).dropped == {ledger.SOON_RESOLD: 2}


def test_statuses_under_any_header(sales_of):
    sales = sales_of(BASE.assign(stage=["Active"] * 5 + ["Sold"] * 75))
    assert sales.dropped == {ledger.LISTING: 5}


def test_a_register_with_a_row_for_each_plot(sales_of):
    sales = sales_of(
        "id_mutation,valeur_fonciere,type_local,surface_reelle_bati,surface_terrain,id_parcelle,lot1_numero\n"
        "2024-1,200000,Maison,90,400,P1,\n2024-1,200000,Maison,90,1000,P1,\n2024-1,200000,Dépendance,,400,P1,\n"
        "2024-2,150000,Appartement,40,,P2,1\n2024-2,150000,Appartement,40,,P2,2\n"
        "2024-3,300000,Maison,120,300,P3,\n2024-3,300000,Local commercial,80,200,P4,\n"
    )
    assert sales.frame[["price", "living_area", "lot_area"]].to_numpy().tolist() == [[200_000, 90, 1400]]
    assert (sales.dropped[ledger.SEVERAL_HOMES], sales.units.area, sales.units.currency) == (3, "m²", "")


def test_marked_sales_can_be_kept_and_the_mark_is_then_a_predictor(sales_of):
    table = BASE.assign(**{"IS SHORT SALE": ["true", "false", "false", "false"] * 20})
    dropped, kept = sales_of(table), sales_of(table, 'non_market = "keep"')
    assert (dropped.rows_kept, kept.rows_kept, kept.frame["market"].sum()) == (60, 80, 60)
    assert dropped.non_market == kept.non_market
    assert kept.non_market[0].count == 20
    assert "IS SHORT SALE" in predictor_headers(kept)


def test_codes_that_are_not_understood_get_a_note_and_drop_nothing(sales_of):
    sales = sales_of(BASE.assign(QUAL_CD=["0", "0", "11", "37"] * 20))
    assert sales.rows_kept == 80
    assert "QUAL_CD" in sales.notes[0]


def test_rows_whose_area_is_in_another_column_get_a_note(sales_of):
    is_flat = BASE.index < 20
    sales = sales_of(BASE.assign(sqft=BASE["sqft"].mask(is_flat), LIVING_GBA=BASE["sqft"].where(is_flat)))
    assert sales.notes == ('20 rows that were left out for want of a living area have one in "LIVING_GBA".',)


def test_a_price_that_contradicts_its_own_rate(sales_of):
    table = BASE.assign(**{"$/SQUARE FEET": (BASE["price"] / BASE["sqft"]).round()})
    assert sales_of(table.assign(price=table["price"].mask(table.index < 9, 2 * table["price"]))).dropped == {
        ledger.CONTRADICTED: 9
    }


def test_a_lone_date_months_past_the_others(sales_of):
    sales = sales_of(BASE.assign(sale_date=BASE["sale_date"].mask(BASE.index == 0, pd.Timestamp("2024-09-01"))))
    assert (sales.impossible, sales.as_of.year) == ({"sale_date": 1}, 2023)


WIDE = made_up.log_market(120)


@pytest.mark.parametrize(
    ("table", "message", "cure"),
    [
        (BASE.assign(price=BASE["price"].mask(BASE.index > 2, BASE["price"] / 1000)), "price_scale", None),
        (BASE.assign(price=BASE["price"] / 100_000), "price_scale", "price_scale = 100000"),
        (BASE.assign(status="For Rent"), r"no usable rows \(a rental: 80", None),
        (BASE.assign(sale_date=1100315), "cannot be read", '[columns]\nsale_date = ""'),
        (BASE.assign(year_built=2030), "year_built", '[columns]\nyear_built = ""'),
        (BASE.assign(deed_no=10 + BASE.index % 9, price=BASE["price"].round(-5)), "no deed", '[columns]\ndeed = ""'),
        (BASE.assign(currency=["USD", "EUR"] * 40), "several currencies", None),
        (BASE.assign(sqft=BASE["sqft"] / 11), "very small for square feet", 'area_unit = "sqm"'),
        (WIDE.assign(price=WIDE["price"] / WIDE["sqft"] * 100), "does not rise", None),
        (BASE.assign(sqft=BASE["sqft"].astype(str).mask(BASE.index < 30, "1500-1999")), "not single numbers", None),
    ],
)
def test_a_misreading_stops_with_its_cause(sales_of, table, message, cure):
    with pytest.raises(InputError, match=message):
        sales_of(table)
    assert not cure or sales_of(table, cure).rows_kept == 80


def test_check_shows_sample_rows_and_values(sales_of):
    text = check_text(sales_of("price,sqm,type\n200000,95,House\n1,80,House\n"))
    assert "sales.csv, row 3: 1, 80 m², House" in text
    assert [line.split() for line in text.splitlines() if "living_area" in line] == [["living_area", "sqm", "95"]]
    assert "$" not in text
