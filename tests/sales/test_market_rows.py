"""Each fault takes its own rows, and real sales that look like it stay."""

import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.outputs.check import check_text, predictor_headers
from analysis.sales.rows import ledger
from tests import made_up

BASE = made_up.log_market(80).assign(type="House", deed_no=[f"D{number}" for number in range(100, 180)])
WIDE = made_up.log_market(120)
SOME = BASE[:4]
NEW = made_up.log_market(4, seed=1).assign(type="House", address=["1 Ash St", "2 Elm St", "3 Fir St", "4 Oak St"])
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
    "lots built on later": (NEW.assign(year_built=2025, price=NEW["price"] / 2), ledger.BUILT_LATER),
    "lots built on that year": (
        NEW.assign(year_built=NEW["sale_date"].dt.year, price=NEW["price"] / 3),
        ledger.BUILT_LATER,
    ),
    "cheap new flats": (NEW.assign(type="Condo", year_built=NEW["sale_date"].dt.year, price=NEW["price"] / 3), None),
    "bought long before completion": (NEW.assign(year_built=2026), None),
    "the same price within a year": (LATER, ledger.REPEAT),
    "another flat at the address": (LATER.assign(sqft=SOME["sqft"] * 1.6, price=SOME["price"] * 1.5), None),
    "a share of a home": (NEW.assign(type="Co-Ownership"), ledger.NOT_A_HOME),
    "a share by its interest": (NEW.assign(CommonInterest="Timeshare"), ledger.NOT_A_HOME),
    "a dear street": (NEW.assign(address=[f"{n} Shore Rd" for n in range(1, 5)], price=NEW["price"] * 6), None),
    "a dear level": (NEW.assign(strandtomt="ja", price=NEW["price"] * 12), None),
    "dear by any frontage": (NEW.assign(water_ft=[50, 90, 120, 300], price=NEW["price"] * 6), None),
    "dear by a word": (NEW.assign(extras=[f"Lakeside, {n}" for n in "abcd"], price=NEW["price"] * 6), None),
    "one clerk's slips": (NEW.assign(entered_by="batch 7", price=NEW["price"] * 10), ledger.EVIDENT_ERROR),
    "two series of deeds": (NEW.assign(deed_no=["A77", "B77", "C77", "E77"], price=450_000), None),
    "a part conveyed": (NEW.assign(pct_transferred=[25, 50, 50, 25], OwnershipType="1/8 Share"), ledger.NOT_A_HOME),
    "a family beside condos": (NEW.assign(sale_type=["Family", "Family", "Condo", "Family - 1"]), None),
    "recorded days apart with no key": (
        SOME.assign(parcel=None, address=None, deed_no=None, sale_date=SOME["sale_date"] + pd.Timedelta(days=2)),
        ledger.REPEAT,
    ),
    "a level in cents": (NEW.assign(strandtomt="ja", price=NEW["price"] * 100), ledger.EVIDENT_ERROR),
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


@pytest.mark.parametrize("case", [case for case, (_, reason) in ADDED.items() if reason in ledger.RULE_NAMES])
def test_a_setting_keeps_the_rows_of_any_rule(sales_of, case):
    rows, reason = ADDED[case]
    sales = sales_of(pd.concat([BASE, rows]), f'keep_rows = ["{ledger.RULE_NAMES[reason]}"]')
    assert reason not in sales.dropped
    assert sales.rows_read == 84


@pytest.mark.parametrize("header, level", [("Sale Type", "Bank Quarter"), ("qualified", "U"), ("is_reo", "Y")])
@pytest.mark.parametrize(("discount", "kept"), [(1.0, 120), (0.8, 80)])
def test_a_level_that_marks_many_sales_is_checked_against_their_prices(sales_of, header, level, discount, kept):
    is_marked = WIDE.index % 3 == 0
    table = WIDE.assign(**{header: pd.Series(level, WIDE.index).where(is_marked)})
    sales = sales_of(table.assign(price=table["price"].mask(is_marked, discount * table["price"])))
    assert sales.rows_kept == kept
    assert any("no less than like homes" in note for note in sales.notes) == (kept == 120)


@pytest.mark.parametrize(("area", "price", "kept"), [(1, 1, 120), (8, 6, 90), (1, 6, 90)])
def test_an_apartment_building_of_a_flats_size_and_price_is_a_flat(sales_of, area, price, kept):
    table = WIDE.assign(type="House")
    table.loc[:29, "sqft"] *= area
    table.loc[:29, "price"] *= price
    table.loc[:29, "type"] = "Apartment Complex"
    assert sales_of(table).rows_kept == kept


@pytest.mark.parametrize("currency", [1, 80])
def test_leases_that_only_their_prices_tell_apart(sales_of, currency):
    leases = made_up.log_market(300, seed=2).eval("price = price / 220")
    sales = sales_of(pd.concat([WIDE, leases]).eval(f"price = price * {currency}"))
    assert sales.dropped == {ledger.RENTAL: 300}


def test_gifts_are_no_leases_and_a_filter_settles_what_low_prices_are(sales_of):
    gifts = made_up.log_market(300, seed=2).assign(price=[2000, 3000, 5000] * 100)
    with pytest.raises(InputError, match="price_scale"):
        sales_of(pd.concat([WIDE, gifts]))
    sales = sales_of(pd.concat([WIDE, gifts]), '[[filters]]\ncolumn = "price"\nmin = 50000')
    assert sales.dropped == {ledger.NOMINAL: 300}


@pytest.mark.parametrize(
    ("earlier", "later", "told"),
    [
        ("export (9).csv", "export (10).csv", {}),
        ("dec 2023.csv", "feb 2024.csv", {}),
        ("31.01.2024.csv", "01.02.2024.csv", {}),
        ("b.csv", "a.csv", {"ModificationTimestamp": ("2024-01-05T09:00:00", "2024-02-05T09:00:00")}),
        ("2.csv", "1.csv", {"days on market": (10, 40)}),
    ],
)
def test_a_home_listed_twice_has_its_later_price_even_if_that_is_higher(study, earlier, later, told):
    listings = SOME[["address", "sqft", "price"]].assign(status="Active")
    first, second = (listings.assign(**{key: pair[place] for key, pair in told.items()}) for place in (0, 1))
    folder = made_up.write_study(study(first, name=earlier), second.eval("price = price + 5000"), name=later)
    assert sorted(made_up.load(folder).frame["price"]) == sorted(SOME["price"] + 5000)


def test_the_same_price_again_under_a_key_that_we_do_not_know(sales_of):
    table = WIDE.drop(columns=["address", "latitude", "longitude"]).rename(columns={"parcel": "STRAP"})
    again = table[:9].assign(sale_date=table["sale_date"] + pd.Timedelta(days=60))
    assert sales_of(pd.concat([table, again])).dropped == {ledger.REPEAT: 9}


def test_one_sale_whose_address_is_written_two_ways(sales_of):
    table = WIDE.drop(columns=["parcel", "zip"])
    copies = table[:9].assign(address=table["address"].str.removesuffix(" St"))
    assert sales_of(pd.concat([table.assign(address=table["address"] + ", Ames, IA 50010"), copies])).rows_kept == 120


def test_a_code_that_sets_cheap_sales_apart_gets_a_note(sales_of):
    is_marked = WIDE.index % 8 == 0
    table = WIDE.assign(NAL=np.where(is_marked, "X", "K"), price=WIDE["price"] * np.where(is_marked, 0.55, 1))
    assert '"NAL" sets apart sold for far less' in sales_of(table).notes[0]


def test_lots_are_found_even_where_they_are_a_third_of_the_rows(sales_of):
    lots = made_up.log_market(60, seed=2)
    lots = lots.assign(year_built=lots["sale_date"].dt.year, price=0.3 * lots["price"])
    assert sales_of(pd.concat([WIDE, lots])).dropped == {ledger.BUILT_LATER: 60}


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
    table["price"] *= [0.85, 1, 1, 1] * 20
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


def test_a_townhouses_huge_lot_is_its_complexs(sales_of):
    table = made_up.log_market(40).assign(
        property_type=["Townhouse", "House"] * 20, lot_size=[2000, 2000, 4e5, 4e5] * 10
    )
    lots = sales_of(table).frame.groupby("property_type")["lot_area"].agg(["count", "max"])
    assert lots.to_dict("index") == {"House": {"count": 20, "max": 4e5}, "Townhouse": {"count": 10, "max": 2000}}
