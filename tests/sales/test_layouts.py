"""Headers and values as counties, MLSs and land registers write them."""

import numpy as np
import pytest

from analysis.errors import InputError
from analysis.outputs.check import check_json, check_text, predictor_headers
from analysis.sales.columns.vocabulary import role_of
from tests import made_up

TABLE = made_up.log_market(60)
PLAIN = TABLE[["price", "sqft"]]
HEADERS = {
    "living_area": "SqFt Liv Area|TLA|GROSS SQUARE FEET|TOT_LVG_AREA|FINISHEDLIVINGAREA|char_bldg_sf|Wohnfläche",
    "lot_area": "LND_SQFOOT|LAND SQUARE FEET|surface_terrain",
    "sold_price": "SALE_PRC|resale_price|Price (Sold)|L_SoldPrice",
    "sale_date": "Sold date (MM/DD/YYYY)|DATE_OF_SALE|date_mutation",
    "beds": "#Beds|No. of Bdrms|BEDRM",
    "deed": "doc_no|Instrument Number",
    None: "garagesqft|Basement Finished Area|Zone Area|Price/SqFt|AdjSalePrice|PrevSaleDate|Heating Type|No|House No",
}


def test_headers_by_their_words():
    expected = {header: role for role, headers in HEADERS.items() for header in headers.split("|")}
    assert {header: (found := role_of(header)) and found.role for header in expected} == expected


ZONES = 4300 + np.arange(60) % 30


@pytest.mark.parametrize(
    ("table", "said", "unsaid"),
    [
        (PLAIN.rename(columns={"sqft": "inside"}).assign(garagesqft=TABLE["sqft"] / 4), 'though "inside"', "garage"),
        (TABLE[["price", "lot_size", "year_built"]], "No column has values that fit", "lot_size"),
        (TABLE[["price"]].assign(Area=ZONES - 4000), "do not look like living areas", '= "Area"'),
        (PLAIN.assign(**{"Square Feet": TABLE["sqft"] + 1}), rf"\({TABLE['sqft'][0]}; .*equally likely", "no living"),
    ],
)
def test_only_a_column_whose_values_fit_is_advised(sales_of, table, said, unsaid):
    with pytest.raises(InputError, match=said) as refusal:
        sales_of(table)
    assert unsaid not in str(refusal.value)


@pytest.mark.parametrize(
    ("columns", "settings", "role", "values"),
    [
        ("LotSizeSquareFeet,LotSizeUnits\n9000,Acres", None, "lot_area", [9000]),
        ("LotSizeArea,LotSizeUnits\n2,Acres", None, "lot_area", [87_120]),
        ("BathroomsFull,BathroomsThreeQuarter,BathroomsHalf,BathroomsTotalInteger\n1,1,1,3", None, "baths", [2.25]),
        ("BathroomsTotalInteger,BathroomsHalf\n3,1", None, "baths", [2.5]),
        ("BATHRM,HF_BATHRM\n1,1\n2,1", None, "baths", [1.5, 2.5]),
        ("Baths\n2.1\n3\n3.2", None, "baths", [2.5, 3, 4]),
        ("AssociationFee,AssociationFeeFrequency\n600,Bi-Monthly\n600,SemiAnnually\n600,One Time", None,
         "hoa", [300, 100, -1]),
        ("Annual HOA Fee\n1200", None, "hoa", [100]),
        ("sold date\n30 maj 2021\n3. März 2021\n1 marraskuuta 2021", None,
         "sale_date", ["2021-05-30", "2021-03-03", "2021-11-01"]),
        ("sale date\n930813\n961222", 'date_order = "year-first"', "sale_date", ["1993-08-13", "1996-12-22"]),
        ("sale date\n23-01-15", 'date_order = "year-first"', "sale_date", ["2023-01-15"]),
        ("sale date\n8131993", None, "sale_date", ["1993-08-13"]),
        ("sale date\n2021Q3\nQ1 2022", None, "sale_date", ["2021-08-01", "2022-02-01"]),
        ("sale date\n12022\n112021", None, "sale_date", ["2022-01-01", "2021-11-01"]),
        ("month\n2019-03", None, "sale_date", ["2019-03-01"]),
        # The British grid's true origin is at 49° N, 2° W.
        ("X,Y\n400000,-100000", 'crs = "EPSG:27700"', "latitude", [pytest.approx(49, abs=0.01)]),
    ],
)  # fmt: skip
def test_values(sales_of, columns, settings, role, values):
    header, *rows = columns.split("\n")
    table = f"price,sqft,{header}\n" + "".join(f"{200_000 + n},1000,{row}\n" for n, row in enumerate(rows))
    read = sales_of(table, settings).frame.sort_values("row")[role]
    assert list(read.astype(str) if role == "sale_date" else read.fillna(-1)) == values


def test_dates_that_may_start_with_the_year(sales_of):
    with pytest.raises(InputError, match="year-first"):
        sales_of("price,sqft,sale date\n200000,1000,23-01-15\n")
    for form in ("%y-%m-%d", "%d-%m-%y", "%y%m%d", "%y-%b-%d"):
        sales = sales_of(PLAIN.assign(sale_date=TABLE["sale_date"].dt.strftime(form)))
        assert sorted(sales.frame["sale_date"]) == sorted(TABLE["sale_date"])


def test_marked_and_secondary_areas_and_their_units(sales_of):
    table = 'price,BuildingAreaTotal,BuildingAreaUnits\n200000,"¤1,156",Square Meters\n50000,50+10,Square Meters\n'
    sales = sales_of(table)
    assert (sorted(sales.frame["living_area"]), sales.units.area) == ([50, 1156], "m²")


def test_map_coordinates_need_their_projection(sales_of):
    table = PLAIN.assign(X=530_000 + 91 * TABLE.index, Y=170_000 + 57 * TABLE.index)
    sales = sales_of(table)
    assert ("crs" in sales.notes[0], predictor_headers(sales)) == (True, ["sqft"])
    for crs, message in (("EPSG:0", "no known map projection"), ("EPSG:2154", "outside the region")):
        with pytest.raises(InputError, match=message):
            sales_of(table, f'crs = "{crs}"')


@pytest.mark.parametrize("assessed", [180, 180_000])
def test_assessed_values_beside_prices_in_thousands(sales_of, assessed):
    frame = sales_of(f"price,sqft,assessed value\n200.125,1000,{assessed}\n", "price_scale = 1000").frame
    assert frame[["price", "assessed_value"]].to_numpy().tolist() == [[200_125, 180_000]]


def test_adverts_are_not_called_sales_in_silence(sales_of):
    table = "price,sqft,url\n200000,1000,https://x.example/1\n"
    assert "price_kind" in sales_of(table).notes[0]
    assert not sales_of(table, 'price_kind = "sold"').notes


def test_an_empty_header_turns_a_role_off_beside_an_unnamed_column(sales_of):
    assert not sales_of(",price,sqft\n1950,200000,1000\n", '[columns]\nsale_date = ""').has("sale_date")


def test_a_share_of_the_price_is_no_predictor_and_a_strong_distance_is_one(sales_of):
    table, random = made_up.log_market(1500)[["price", "sqft"]], np.random.default_rng(0)
    table["price"] = table["price"] * np.exp(random.normal(0, 0.3, 1500))
    sales = sales_of(table.assign(
        a=(table["price"] * random.choice([0.01, 0.03, 0.06], 1500)).round(),
        b=(table["price"] * random.uniform(0.01, 0.03, 1500)).round(),
        beach=1e6 / table["price"] * np.exp(random.normal(0, 0.1, 1500)),
    ))  # fmt: skip
    assert predictor_headers(sales) == ["sqft", "beach"]


def test_people_and_ways_in_reach_no_output(sales_of):
    private = {
        "Listed By": ["Zed Quux", "Yan Plugh"], "rep": ["Susan Xyzzy", "Okoro Thud"], "AccessCode": [4417, 9021],
        "Gate": [2046, 7731], "reach": [2535550101, 2535550177],
        "info": ["#7730", "#1188"], "misc": ["Gate 5521", "Vacant"], "line": ["(253) 555-0101", "(253) 555-0177"],
        "Location": ["900 Secretwood Way", "901 Secretwood Way"],
    }  # fmt: skip
    honest = {"school": ["John Muir Elementary", "Mark Twain Elementary"], "entry": ["Gated", "Open"]}
    sales = sales_of(PLAIN.assign(**{header: values * 30 for header, values in (private | honest).items()}))
    assert set(predictor_headers(sales)) == {"sqft", *honest}
    shown = check_text(sales) + check_json(sales) + sales.frame.to_csv(float_format="%.0f")
    assert not [value for values in private.values() for value in values if isinstance(value, str) and value in shown]
