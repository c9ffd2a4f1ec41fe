"""The guards on privacy, fairness and leaks hold for headers that no list has."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.outputs.check import check_text, predictor_headers, unshown_headers
from analysis.sales.columns.fairness import AREA_NUMBER, PEOPLE
from analysis.sales.columns.private import is_known
from analysis.sales.columns.records import BOOKKEEPING
from analysis.sales.columns.vocabulary import GIVES_PRICE_AWAY
from tests import made_up

TABLE = made_up.log_market(400)
RANDOM = np.random.default_rng(0)
YES_OR_NO, COUNT = RANDOM.choice(["Y", "N"], 400), RANDOM.integers(0, 4, 400)
MEASURE, NAMES = RANDOM.integers(100, 900, 400), RANDOM.choice(["Quux", "Plugh", "Xyzzy"], 400)
TRACT = (TABLE["latitude"] // 0.0125 * 10 + TABLE["longitude"] // 0.0175).factorize()[0]


def with_columns(headers, values):
    return TABLE.assign(**dict.fromkeys(headers.split("|"), values))


@pytest.mark.parametrize(
    ("headers", "values"),
    [
        ("PoolPrivateYN|WaterfrontYN|NewConstructionYN|Central Air|HAS_BASEMENT|CoolingYN|Family Room", YES_OR_NO),
        ("English Basement|Spanish Tile Roof|Media Room|Resident Parking|Income Suite|Pool|Spa|Deck|Fence", YES_OR_NO),
        ("GarageSpaces|FireplacesTotal|StoriesTotal|ParkingTotal|Num Floors|RoomsTotal|EntryLevel|# of Units", COUNT),
        ("BelowGradeFinishedArea|GARAGESQFT|Deck SF|FrontageLength|2nd Flr SF|dist_to_cbd|YearRemodeled", MEASURE),
        ("ArchitecturalStyle|Heating|ConstructionMaterials|Roof|View|WaterSource|Sewer|Levels|Zoning", NAMES),
        ("ElementarySchool|HighSchoolDistrict|MLSAreaMinor|CountyOrParish|Township|PropertyCondition", NAMES),
    ],
)
def test_ordinary_features_are_used_and_shown(sales_of, headers, values):
    sales = sales_of(with_columns(headers, values))
    assert set(headers.split("|")) <= set(predictor_headers(sales))
    assert unshown_headers(sales) == []


@pytest.mark.parametrize(
    ("headers", "values"),
    [
        ("Deeded To|Koper|THOROUGHFARE|Road|Cross Street|Garage Installer|Building|Updated By|Frontage Road", NAMES),
        ("HNR|Door|Situs 1|Building Nr|Lot Nbr|Gate|huisnummer|Storage Unit|views", MEASURE),
        ("Office|Doorman|HOA", np.char.add("Jane ", NAMES)),
        ("Terrace|Drive", RANDOM.choice([f"{letter}uxley" for letter in "BCDFGHJKLMN"], 400)),
        ("Divorce|Vacant|Deceased", YES_OR_NO),
        ("Condition", np.where(COUNT == 0, "see 14 Mill Lane, call 555-010-0199", "Good")),
    ],
)
def test_what_cannot_be_identified_is_not_shown(sales_of, headers, values):
    sales = sales_of(with_columns(headers, values))
    assert not {column.headers[0] for column in sales.predictors if column.shown} & set(headers.split("|"))


@pytest.mark.parametrize("form", ["{} REVERE", "Hauptweg {}", "Revere St"])
def test_addresses_under_a_places_header_are_no_places(sales_of, form):
    sales = sales_of(TABLE.assign(Location=list(map(form.format, TABLE.index))))
    assert not [column for column in sales.predictors if column.headers == ("Location",) and column.shown]
    assert not sales.has("neighborhood")


@given(st.from_regex(r"[JQXZ][jqxz]{3,6}", fullmatch=True), st.sampled_from(["{}", "Garage {}", "{}_area", "school{}"]))
def test_one_unknown_word_hides_a_column_of_names_or_numbers(word, form):
    assert not is_known(form.format(word), pd.Series(NAMES, dtype="str"), TABLE)
    assert not is_known(form.format(word), pd.Series(MEASURE, dtype=float), TABLE)


def test_check_says_how_to_show_a_column_and_that_works(sales_of):
    table = with_columns("cef", MEASURE)
    assert 'under [labels]: "cef" =' in check_text(sales_of(table))
    for settings in ('[labels]\ncef = "Energy rating"', '[predictors]\ninclude = ["cef"]'):
        assert sales_of(table, settings).column("other_cef").shown


def test_columns_about_people_by_their_words(sales_of):
    headers = (
        "PCTBLACK|Share Foreign Born|MedInc|povertyRate|violent_crimes|median_age|% with children|Auslanderanteil"
        "|LSTAT|avg_hh_size|Population|Unemployment|pct_disabled|IMD decile"
    )
    sales = sales_of(with_columns(headers, RANDOM.uniform(0, 99, 400).round(1)))
    assert {header for header, why in sales.excluded.items() if why == PEOPLE} == set(headers.split("|"))


def test_columns_about_people_by_their_levels(sales_of):
    sales = sales_of(TABLE.assign(
        grp=RANDOM.choice(["White", "Black", "Other"], 400), faith=RANDOM.choice(["Catholic", "Muslim"], 400),
        area_class=RANDOM.choice(["Low income", "High income"], 400),
        roof=RANDOM.choice(["White", "Black", "Red"], 400),
    ))  # fmt: skip
    assert {header for header, why in sales.excluded.items() if why == PEOPLE} == {"grp", "faith", "area_class"}


@pytest.mark.parametrize(
    "table",
    [
        TABLE.assign(b03=TABLE["zip"].map({"01001": 3, "01002": 8})),
        TABLE.assign(b03=(TABLE["zip"] == "01001") + TABLE["sale_date"].dt.year * 2.0),
        TABLE.drop(columns=["latitude", "longitude"]).assign(census_tract=TRACT + 5000, b03=TRACT * 7 % 10),
        TABLE.assign(b03=TRACT * 7 % 10),
        TABLE[["price", "sqft"]].assign(b03=RANDOM.uniform(0, 99, 40).round(1)[TRACT]),
        TABLE.assign(b03=TABLE["zip"].map({"01001": "A", "01002": "D"})),
    ],
    ids=["by ZIP", "by ZIP and year", "by a tract", "by the map alone", "by its values alone", "a grade"],
)
def test_a_number_that_an_area_shares_is_left_out_unless_named(sales_of, table):
    table = table.assign(zork=COUNT, blort=MEASURE, waterfront=(TABLE["zip"] == "01001").astype(int))
    sales = sales_of(table)
    assert sales.excluded["b03"] == AREA_NUMBER
    assert {"zork", "blort", "waterfront"} <= set(predictor_headers(sales))
    assert "b03" in predictor_headers(sales_of(table, '[predictors]\ninclude = ["b03"]'))


ASKED = (TABLE["price"] * RANDOM.normal(1.02, 0.03, 400)).round(-3)
OTHER_AREA = (TABLE["sqft"] * RANDOM.uniform(1, 2.2, 400)).round()
BASEMENT = np.where(COUNT > 0, RANDOM.integers(200, 1500, 400), 0)
LEAKS = {
    "over another area": (TABLE["price"] / OTHER_AREA).round(),
    "in other units": (TABLE["price"] / OTHER_AREA * 10.76 / 1000).round(2),
    "turned over": (OTHER_AREA / TABLE["price"] * 1000).round(3),
    "over two areas together": (TABLE["price"] / (TABLE["sqft"] + BASEMENT)).round(),
    "the list price over another area": (ASKED / OTHER_AREA).round(),
    "over the list price": (TABLE["price"] / ASKED).round(3),
    "per cent over the list price": (100 * (TABLE["price"] / ASKED - 1)).round(1),
    "less the list price": TABLE["price"] - ASKED,
    "over an area that the table lacks": (TABLE["price"] / TABLE["sqft"] / RANDOM.uniform(0.6, 1, 400)).round(),
    "a tax with a threshold": (0.05 * (TABLE["price"] - 400_000)).clip(lower=0),
    "bands of the list price": pd.qcut(ASKED, 4, labels=False),
    "mostly blank": (TABLE["price"] / OTHER_AREA).round().where(COUNT == 0),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_number_that_makes_the_price_with_another_column(sales_of, kind):
    sales = sales_of(TABLE.assign(begart=ASKED, bruttoyta=OTHER_AREA, kallare=BASEMENT, x7=LEAKS[kind]))
    assert {header for header, why in sales.excluded.items() if why == GIVES_PRICE_AWAY} == {"begart", "x7"}


def test_a_feature_that_happens_to_follow_the_price_is_kept(sales_of):
    share = (TABLE["price"] / 1000 * np.random.default_rng(1).lognormal(0, 0.15, 400)).round()
    assert "GarageArea" in predictor_headers(sales_of(TABLE.assign(GarageArea=share)))
    assert sales_of(TABLE.assign(x7=share)).excluded["x7"] == GIVES_PRICE_AWAY


def test_a_rent_is_a_fee_unless_it_follows_the_price(sales_of):
    noise = RANDOM.lognormal(0, 0.1, 400)
    assert "rent" in predictor_headers(sales_of(TABLE.assign(rent=TABLE["sqft"] * noise)))
    assert "rent" in sales_of(TABLE.assign(rent=TABLE["price"] ** 0.6 * noise)).excluded


def test_the_bookkeeping_of_the_reso_dictionary(sales_of):
    headers = (
        "DocumentsCount|PhotosCount|VideosCount|ListAOR|InternetAddressDisplayYN|InternetConsumerCommentYN|VOWYN"
        "|InternetEntireListingDisplayYN|IDXParticipationYN|SyndicateTo|OriginatingSystemName|SourceSystemName|SignOnPropertyYN"
        "|ListingAgreement|ListingService|BuyerFinancing|YearBuiltSource|LivingAreaSource|Possession|Contingency"
    )
    sales = sales_of(with_columns(headers, COUNT))
    assert set(headers.split("|")) <= sales.excluded.keys()
    assert sales.excluded["DocumentsCount"] == BOOKKEEPING


def test_a_second_associations_fee_adds_to_the_dues(sales_of):
    sales = sales_of(
        "price,sqft,AssociationFee,AssociationFeeFrequency,AssociationFee2,AssociationFee2Frequency\n"
        "200000,1000,100,Monthly,600,Annually\n210000,1000,100,Monthly,,\n220000,1000,,,90,Quarterly\n"
        "230000,1000,100,Monthly,5000,One Time\n"
    )
    assert list(sales.frame.sort_values("price")["hoa"]) == [150, 100, 30, 100]
