"""A home to value is read by the sales and by its own row, whatever stands beside it."""

import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.sales.homes.read import listings_as_homes, read_homes
from analysis.sales.reading import limits
from analysis.sources import source_from
from tests import made_up

pytestmark = pytest.mark.xdist_group(__name__)

TABLE = made_up.log_market(90).assign(
    garage=["attached", "detached", None] * 30, pool=["Yes", "No", "No"] * 30, view=[1, 0] * 45, hoa=[None, 90] * 45
)
HOME = {
    "sqft": 1600, "beds": 3, "baths": 2, "lot_size": 6600, "year_built": 1980, "zip": "01001", "latitude": 42.32,
    "longitude": -72.48, "garage": "attached", "pool": "No", "view": 0, "hoa": 90, "sale_date": "2023-01-05",
}  # fmt: skip
# A change to that home, the column that shows it, and its value there.
TYPED = [
    ({"lot_size": 1}, "lot_area", 43_560),
    ({"lot_size": "8,712"}, "lot_area", 8712),
    ({"lot_size": "0,25"}, "lot_area", 10_890),
    ({"lot_size": "1.125"}, "lot_area", 49_005),
    ({"garage": None}, "other_garage", ""),
    ({"garage": "None"}, "other_garage", ""),
    ({"hoa": None}, "hoa", 0),
    *(({"pool": word}, "other_pool", "Yes") for word in ("Y", "TRUE", 1)),
    *(({"pool": word}, "other_pool", "No") for word in ("N", "false", 0, "None")),
    ({"view": "Yes"}, "other_view", 1),
    ({"view": "N"}, "other_view", 0),
    ({"sale_date": "25/03/2023"}, "sale_date", pd.Timestamp("2023-03-25")),
    ({"sale_date": "03/25/2023"}, "sale_date", pd.Timestamp("2023-03-25")),
    ({"sale_date": "03/04/2023"}, "problem", "its sale date is unclear; write it as 2024-06-30"),
    ({"beds": "many"}, "notes", ('beds: "many" is not a number, and was read as not given',)),
]


def reader(folder, table=TABLE, settings=None):
    made_up.write_study(folder / "sales", table, settings)
    source, sales = source_from([folder / "sales"]), made_up.load(folder / "sales")

    def read(homes):
        made_up.write_study(folder, homes if isinstance(homes, str) else pd.DataFrame(homes), name="homes.csv")
        return read_homes(source, sales, folder / "homes.csv", dated=True)

    return read, sales


@pytest.fixture(scope="module")
def study_of_houses(tmp_path_factory):
    return reader(tmp_path_factory.mktemp("houses"))


def test_each_home_reads_the_same_alone_and_among_others(study_of_houses):
    read, _ = study_of_houses
    together = read([HOME | change for change, _, _ in TYPED]).drop(columns="row")
    assert [together[key][place] for place, (_, key, _) in enumerate(TYPED)] == [value for _, _, value in TYPED]
    for place in (0, 4, 6, 18):
        alone = read([HOME | TYPED[place][0]]).drop(columns="row")
        pd.testing.assert_series_equal(alone.loc[0], together.loc[place], check_names=False)


def test_doubtful_cells_get_a_note_and_a_bare_row_lacks_nothing(study_of_houses):
    homes = study_of_houses[0]([HOME, HOME | {"lot_size": 1}, HOME | {"garage": None}, {"sqft": 1600}])
    notes = [(), ('lot_size: "1.0" was read as acres',), ("garage: a blank was read as none",), ()]
    assert list(homes["notes"]) == notes
    assert homes.loc[3, ["other_garage", "hoa"]].isna().all()


def test_a_home_is_matched_by_key_or_by_place_and_size_and_never_by_description(study_of_houses):
    read, sales = study_of_houses
    sale, row = sales.frame.set_index("row").loc[2], TABLE.iloc[0]
    keyless, unplaced = row.drop(["parcel", "address"]), row.drop(["parcel", "address", "latitude", "longitude"])
    homes = read(
        [row, keyless, row[["address", "sqft"]], unplaced, unplaced.drop("price"), row.replace(row["parcel"], "77")]
    )
    assert list(homes["own_home"].fillna("")) == [sale["home"]] * 3 + [""] * 3
    assert list(homes["own_fold_draw"][:5].fillna(-1)) == [-1, sale["draw"], -1, sale["draw"], -1]


def test_the_twin_next_door_is_another_home(study_of_houses):
    row = TABLE.iloc[0][["sqft", "latitude", "longitude"]].astype(float)
    homes = study_of_houses[0]([row.round(4), row.add([0, 0.00009, 0])])
    assert list(homes["own_home"].notna()) == [True, False]


def test_role_names_in_the_studys_units_read_back(tmp_path):
    table = TABLE.rename(columns={"lot_size": "lot_area", "sqft": "living area (m2)", "hoa": "Annual HOA"})
    table = table.assign(lot_area=table["lot_area"] / 43_560, **{"living area (m2)": TABLE["sqft"] / 10})
    read, _ = reader(tmp_path, table, 'area_unit = "sqft"\nlot_unit = "acres"\n[columns]\nhoa = "Annual HOA"')
    homes = read("living_area,lot_area,hoa,garage,baths\n1650.5,7000.125,7.5,None,2.125\n900,0,0,attached,1\n")
    facts = homes[["living_area", "lot_area", "hoa", "other_garage", "baths"]].to_numpy().tolist()
    assert facts == [[1650.5, 7000.125, 7.5, "", 2.125], [900, 0, 0, "attached", 1]]


def test_a_home_is_an_ordinary_sale_unless_its_row_says_otherwise(tmp_path):
    table = TABLE.assign(sale_condition=["Foreclosure", "Foreclosure", "Normal"] * 30)
    read, _ = reader(tmp_path, table, 'non_market = "keep"')
    homes = read([HOME, HOME | {"sale_condition": "foreclosure"}])
    assert list(homes["other_salecondition"]) == ["Normal", "Foreclosure"]


def test_listings_carry_their_status_and_sales_their_list_price(sales_of):
    sales = sales_of(
        "status,list price,close price,sqft\nClosed,210000,200000,900\nPending,300000,,1000\n", 'price_kind = "sold"'
    )
    (home,) = listings_as_homes(sales).to_dict("records")
    assert (home["status"], home["notes"], sales.frame["list_price"].item()) == ("Pending", (), 210_000)


def test_a_homes_file_past_the_limits(study_of_houses, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 5)
    with pytest.raises(InputError, match=r"homes\.csv.*more than 5 rows"):
        study_of_houses[0]([HOME] * 7)
