"""The real files, where HOUSING_REPORT_SAMPLES says that they are."""

import pytest

from analysis.errors import InputError
from analysis.outputs.check import predictor_headers, role_headers
from analysis.present.advice import reading_notes
from analysis.sales.load import load_sales
from analysis.sales.rows import ledger
from analysis.sources import source_from
from tests.made_up import ROOT, load

RECORDS = {
    "bothell_2018_active.csv": (244, "asking"),
    "bothell_2022_sold.csv": (10_000, "sold"),
    "tacoma_2024_sold.csv": (350, "sold"),
    "reston_2020_sold.csv": (350, "sold"),
    "boston_2018_sold.csv": (2659, "sold"),
    "san_diego_2016_old_header.csv": (131, "asking"),
    "oxnard_2025_saved_by_r.csv": (370, "sold"),
    "beverly_hills_2024_active.xlsx": (199, "asking"),
    "seattle_2020_active.csv": (275, "asking"),
    "maryland_2020_tiny.csv": (28, "asking"),
}
NEVER = {"$/SQUARE FEET", "ORIGINAL LIST PRICE", "LAST SALE PRICE", "rentalval", "DAYS ON MARKET", "MLS#", "STATUS"}


def records(sales):
    return sales.rows_read - sales.dropped.get(ledger.NOTICE, 0)


@pytest.mark.parametrize("name", RECORDS)
def test_redfin_records(samples, name):
    sales = load(samples / "redfin" / name)
    assert (records(sales), sales.price_kind) == RECORDS[name]
    assert not NEVER & set(predictor_headers(sales))
    assert sales.dropped.get(ledger.EVIDENT_ERROR, 0) <= 0.005 * records(sales)
    assert sales.capped == (records(sales) in (350, 10_000))


def test_redfin_quirks(samples):
    def redfin(name):
        return load(next((samples / "redfin").glob(name + "*")))

    assert redfin("bothell_2018").dropped == {ledger.PLAN: 70, ledger.NOT_A_HOME: 14}
    assert "02130" in set(redfin("boston").frame["zip"])
    assert redfin("boston").impossible == {"BEDS": 2, "LOT SIZE": 1}
    assert role_headers(redfin("san_diego"))["price"] == "LIST PRICE"
    assert "LOCATION" not in predictor_headers(redfin("reston"))
    oxnard = redfin("oxnard")
    assert (len(oxnard.listings), oxnard.dropped[ledger.CONTRADICTED]) == (22, 86)
    assert not redfin("maryland").can_model
    harvard, virginia = redfin("harvard"), redfin("virginia")
    assert records(harvard) - harvard.dropped[ledger.REPEAT] == 61
    assert "01451" in set(harvard.frame["zip"])
    assert records(virginia) - virginia.dropped[ledger.REPEAT] == 501
    assert "No beds column was found." in reading_notes(virginia)
    with pytest.raises(InputError, match="no rows"):
        redfin("header_only")


def test_county_and_mls_tables(samples):
    king, leaky = load(samples / "tables/king_county.csv"), load(samples / "tables/king_county_leaky.tsv")
    assert (king.rows_read, king.impossible) == (21_613, {"bathrooms": 10, "bedrooms": 8})
    assert list(king.dropped) == [ledger.REPEAT, ledger.BUILT_LATER, ledger.SOON_RESOLD]
    assert {"AdjSalePrice", "LandVal", "ImpsVal"} <= leaky.excluded.keys()
    assert role_headers(leaky)["assessed_value"] == "LandVal + ImpsVal"
    assert role_headers(load(samples / "tables/phoenix_mls.csv"))["living_area"] == "Approx SQFT"


def test_mls_exports(samples):
    arlington, austin, stafford = (load(path) for path in sorted((samples / "mls").glob("*.csv")))
    assert (arlington.excluded["DTO"], arlington.impossible["AGE"], arlington.impossible["lat"]) == (
        "days on market",
        5,
        1,
    )
    assert arlington.rows_kept > 0.99 * 4959
    assert {"cpLp", "cpOlp", "closePricePerSqft", "listPricePerSqft"} <= austin.excluded.keys()
    assert (austin.listings["status"] == "Active").sum() == 110
    assert (austin.frame["sale_date"].dt.year == 2025).sum() == 114  # a 115th is a lease at 33,000 a month
    assert austin.frame["price"].min() > 60_000
    assert role_headers(stafford)["neighborhood"] == "Subdivision/Neighborhood"
    hidden = [
        column.headers[0] for sales in (arlington, austin, stafford) for column in sales.predictors if not column.shown
    ]
    assert hidden == ["buildingName", "Address (its street)"]


@pytest.mark.parametrize("name", ["ames/ames_2580.csv", "ames/ames_2930.txt", "tables/king_county.csv"])
def test_every_feature_is_shown_with_no_settings(samples, name):
    assert [column.key for column in load(samples / name).predictors if not column.shown] == []


@pytest.mark.parametrize(
    ("name", "homes", "median"),
    [("nyc_staten_island.xlsx", 5400, 640_000), ("dvf_hautes_pyrenees.parquet", 7000, 121_000)],
)
def test_public_records_with_no_settings(samples, name, homes, median):
    sales = load(samples / "county" / name)
    assert (sales.rows_kept, sales.median_price) == pytest.approx((homes, median), rel=0.04)


def test_ames_spellings_agree_with_the_shipped_table(samples):
    theirs = load_sales(source_from([samples / "ames/ames_2930.txt"], ROOT / "data/ames/study.toml"))
    columns = ["home", "part", "price", "living_area", "other_mssubclass", "other_1stflrsf"]
    assert theirs.frame[columns].equals(load(ROOT / "data/ames").frame[columns])


def test_the_parcel_join_multiplies_nothing(samples, tmp_path):
    (tmp_path / "study.toml").write_text('[[joins]]\nfile = "parcels.csv"\non = "PID"\nkey = "MapRefNo"')
    sales = load_sales(source_from([samples / "ames/ames_2580.csv"], tmp_path / "study.toml"))
    assert (sales.rows_read, sales.rows_kept) == (2580, 2579 - sales.dropped[ledger.NON_MARKET])
    assert (sales.joins[0].unmatched, sales.joins[0].repeated_keys) == (21, 43)
    assert sales.has("latitude", "longitude")
