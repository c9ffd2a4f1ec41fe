"""A county's own files: several tables, other formats and unknown headers, each settled in one round."""

import gzip
import json
import re
import tomllib
import zipfile
from datetime import datetime

import pandas as pd
import pyogrio.raw
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.outputs.check import check_csv, role_headers
from analysis.outputs.draft import draft
from analysis.project.scaffold import write_project
from analysis.sales.load import load_sales, survey
from analysis.sales.reading import limits
from analysis.sales.reading.dates import by_pattern
from analysis.sales.reading.numbers import parse_number, without_words
from analysis.sources import project_sources, source_from
from tests import made_up

CASES = made_up.ROOT / "tests/cases/registers"
TABLE = made_up.log_market(120).assign(sale_date=lambda table: table["sale_date"].astype("str"))
SALES, HOUSES = TABLE[["parcel", "sale_date", "price"]], TABLE.drop(columns=["sale_date", "price"])
FACTS = ["price", "living_area", "sale_date", "latitude", "longitude", "year_built"]


def facts(sales):
    return sales.frame.sort_values("id", ignore_index=True)[FACTS]


def drafted(*paths):
    return draft(survey(source := source_from(paths)), source)


def answered(path, folder, *starts):
    """The study, after taking the mark off the first of the draft's lines that starts with each of these."""
    text = drafted(path)
    for start in starts:
        text, count = re.subn(rf"^# (?={re.escape(start)})", "", text, count=1, flags=re.MULTILINE)
        assert count, start
    (folder / "answers.toml").write_text(text, encoding="utf-8")
    return load_sales(source_from([path], folder / "answers.toml"))


def zipped(path, **tables):
    with zipfile.ZipFile(path, "w") as archive:
        for name, table in tables.items():
            archive.writestr(f"{name}.csv", table.to_csv(index=False))
    return path


@pytest.mark.parametrize(("name", "rows"), [("bom_second_table", 400), ("two_column_key", 500)])
def test_every_sale_finds_its_building(name, rows):
    sales = made_up.load(CASES / name)
    assert (sales.rows_kept, sales.joins[0].unmatched) == (rows, 0)


def test_a_sale_takes_its_parcels_main_house():
    sales, buildings = made_up.load(CASES / "cottage_joined"), pd.read_csv(CASES / "cottage_joined/buildings.csv")
    assert sales.frame["living_area"].sum() == buildings.groupby("Parcel Number")["Living Area"].max().sum()
    assert "40 of the rows are of parcels with several buildings" in " ".join(sales.notes)


@pytest.mark.parametrize("suffix", ["json", "geojson", "dbf", "zip"])
def test_other_formats(suffix):
    sales = made_up.load(CASES / f"other_formats/sales.{suffix}")
    assert (sales.rows_kept, sales.median_price, sales.has("latitude")) == (80, 307_000, suffix == "geojson")


@pytest.mark.parametrize(
    ("name", "role", "header"),
    [("amount_header", "price", "amount"), ("epc_wrong_suggestion", "living_area", "tfarea")],
)
def test_the_right_column_is_advised_and_no_doubtful_one(name, role, header):
    with pytest.raises(InputError, match=rf'If so, name it.*{role} = "{header}"') as refusal:
        made_up.load(CASES / name)
    assert "COST" not in str(refusal.value)


def test_a_column_that_only_its_values_point_to_is_listed_and_not_advised(sales_of):
    with pytest.raises(InputError, match=r'None is likely, though "xq".*living_area = "HEADER"'):
        sales_of(TABLE.rename(columns={"sqft": "xq"}))


def test_a_countys_headers():
    sales = made_up.load(CASES / "county_headers")
    assert {"lot_area", "zip", "city", "assessed_value"} <= role_headers(sales).keys()
    assert not {"Quarter", "book_and_page"} & {column.headers[0] for column in sales.predictors}


def test_a_korean_register_takes_one_round(tmp_path):
    with pytest.raises(InputError, match=r'(?s)price = "dealAmount".*"excluUseAr".*area_unit.*cdealType.*O: 25 rows'):
        made_up.load(CASES / "korean_register")
    lines = "price =", "living_area =", "area_unit =", "price_scale = 10000"
    assert '"cdealType" marks 25 of the sales' in " ".join(answered(CASES / "korean_register", tmp_path, *lines).notes)
    sales = answered(CASES / "korean_register", tmp_path, *lines, "[[filters]]", "column =", "keep =")
    assert (sales.rows_kept, sales.frame["sale_date"].min()) == (375, pd.Timestamp("2022-01-05"))


def test_a_price_may_have_words_after_it():
    assert made_up.load(CASES / "price_with_words").frame.sort_values("row")["price"].iloc[0] == 385_000


@pytest.mark.parametrize(
    "cell", ["£1,250 pcm", "$1,800 a week", "4.500 € / m²", "1 200 tys. zł", "1,5 Mio", "$300,000 to $350,000"]
)
def test_words_that_change_a_sum_leave_no_price(cell):
    assert pd.isna(parse_number(without_words(cell)))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.dates(datetime(1920, 1, 1).date(), datetime(2100, 1, 1).date()),
    st.sampled_from([-543, 1911]),
    st.sampled_from(["%Y%m%d", "%d/%m/%Y", "%Y年%m月%d日", "%d%m%Y"]),
)
def test_a_date_comes_back_from_any_pattern_and_calendar(day, offset, pattern):
    cell = day.strftime(pattern.replace("%Y", f"{day.year - offset:03}"))
    assert by_pattern(cell, pattern, offset).date() == day


def test_taiwans_dates_are_asked_about_and_then_read(study, sales_of, tmp_path):
    days = pd.to_datetime(TABLE["sale_date"])
    folder = study(TABLE.assign(sale_date=(days.dt.year - 1911).astype("str") + days.dt.strftime("%m%d")))
    assert facts(answered(folder, tmp_path, "year_offset")).equals(facts(sales_of(TABLE)))


@pytest.mark.parametrize("name", ["sales.csv.gz", "sales.jsonl", "esri.json", "sales.gpkg", "shapes.zip", "county.zip"])
def test_every_format_gives_the_same_sales(sales_of, tmp_path, name):
    path, plain = tmp_path / name, TABLE.drop(columns=["latitude", "longitude"])
    if name == "sales.csv.gz":
        path.write_bytes(gzip.compress(TABLE.to_csv(index=False).encode()))
    elif name == "sales.jsonl":
        TABLE.to_json(path, orient="records", lines=True)
    elif name == "esri.json":
        points = TABLE[["longitude", "latitude"]].set_axis(["x", "y"], axis=1).to_dict("records")
        features = [
            {"attributes": row, "geometry": at} for row, at in zip(plain.to_dict("records"), points, strict=True)
        ]
        path.write_text(json.dumps({"fields": [{"name": key} for key in plain], "features": features}))
    elif name == "county.zip":
        zipped(path, **{"../../sales": SALES, "/parts/houses": HOUSES})
    else:
        points, fields = shapely.points(TABLE["longitude"], TABLE["latitude"]), [plain[key].to_numpy() for key in plain]
        file = path.with_suffix(".shp") if name == "shapes.zip" else path
        pyogrio.raw.write(file, shapely.to_wkb(points), fields, list(plain), crs="EPSG:4326", geometry_type="Point")
        if parts := list(tmp_path.glob("shapes.*")):
            with zipfile.ZipFile(path, "w") as archive:
                for part in parts:
                    archive.write(part, part.name)
    pd.testing.assert_frame_equal(facts(made_up.load(path)), facts(sales_of(TABLE)))


@pytest.mark.parametrize("name", ["sales.zip", "sales.csv.gz"])
def test_the_limits_hold_for_the_unpacked_data(tmp_path, monkeypatch, name):
    text = "price,sqft\n" + "100000,1000\n" * 50_000
    with zipfile.ZipFile(tmp_path / "sales.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sales.csv", text)
    (tmp_path / "sales.csv.gz").write_bytes(gzip.compress(text.encode()))
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="over the limit"):
        made_up.load(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("sales.csv", b"%PDF-1.7", "this is a PDF document"),
        ("sales.accdb", b"\0\1", "an Access database"),
        ("sales.zip", b"PK\3\4", "cannot be unpacked"),
        ("sales.json", b'{"error": "no"}', "no list of records"),
        ("sales.json", b'{"features": [{"a": 1}], "exceededTransferLimit": true}', "incomplete export"),
    ],
)
def test_a_refusal_names_its_true_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        made_up.load(tmp_path / name)
    assert message[1:] in " ".join(drafted(tmp_path / name).replace("\n#", "").split())


def test_the_draft_offers_a_join_within_an_archive_and_a_project_keeps_it(tmp_path):
    roll = TABLE[["parcel"]].assign(assessed_value=TABLE["price"] * 0.9)[:90]
    path = zipped(tmp_path / "county.zip", sales=SALES, houses=HOUSES, roll=roll)
    assert "county.zip/roll.csv matches 75% of the rows" in drafted(path)
    assert answered(path, tmp_path, "[[joins]]", "file =", "on =").frame["assessed_value"].count() == 90
    write_project(tmp_path / "project", source_from([path], tmp_path / "answers.toml"))
    assert load_sales(*project_sources(tmp_path / "project")).frame["assessed_value"].count() == 90


def test_a_key_of_two_columns_is_found_for_the_draft(tmp_path):
    tables = [CASES / "two_column_key" / name for name in ("sales.csv", "buildings.csv")]
    assert '# on = ["Block", "Lot"]' in drafted(*tables)


def test_new_keeps_the_buildings_with_the_sales_and_a_homes_file_apart(study, tmp_path):
    folder = made_up.write_study(study(SALES), HOUSES, name="houses.csv")
    made_up.write_study(folder, made_up.homes(3, seed=1).drop(columns="sale_date"), name="clients.csv")
    copy = write_project(tmp_path / "project", source_from([folder]))
    assert sorted(path.relative_to(copy).as_posix() for path in copy.rglob("*.csv")) == [
        "houses.csv",
        "private/clients.csv",
        "sales.csv",
    ]
    assert made_up.load(copy).rows_kept == 120


def test_maps_and_other_files_beside_the_sales_are_not_taken_for_sales(study):
    folder = study(TABLE)
    (folder / "meta.json").write_text('{"made": "today"}')
    line = {
        "type": "Feature",
        "properties": {"lanes": 2, "name": "A"},
        "geometry": shapely.LineString([(0, 0), (1, 1)]).__geo_interface__,
    }
    (folder / "roads.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [line]}))
    assert made_up.load(folder).rows_read == 120
    (folder / "last year.zip").write_bytes(b"PK\3\4")
    with pytest.raises(InputError, match="cannot be unpacked"):
        made_up.load(folder)


def test_the_buildings_may_lie_in_another_folder(study):
    assert made_up.load(study(SALES) / "sales.csv", study(HOUSES) / "sales.csv").rows_kept == 120


def test_an_unedited_draft_changes_nothing_whatever_the_headers_hold(study, tmp_path):
    folder = study(TABLE.assign(**{'x"\n[columns]\nprice = "beds" code': ["A", 'B"\nseed = 4'] * 60}))
    assert tomllib.loads(drafted(folder)).keys() <= {"columns", "labels"}
    assert check_csv(answered(folder, tmp_path)) == check_csv(made_up.load(folder))


def test_a_railway_is_no_street_and_a_water_supply_no_lake(study):
    def feature(shape, **properties):
        return {"type": "Feature", "properties": properties, "geometry": shape.__geo_interface__}

    line, parcel = shapely.LineString([(-72.5, 42.3), (-72.4, 42.4)]), shapely.box(-72.5, 42.3, -72.4, 42.4)
    features = [feature(line, railway="rail"), feature(line, MTFCC="L4020"), feature(parcel, WATER="Public")]
    folder = study(TABLE, 'map_layers = ["layer.geojson"]')
    layer = {"type": "FeatureCollection", "features": [*features, feature(line, name="Railroad Ave")]}
    (folder / "layer.geojson").write_text(json.dumps(layer | {"properties": {"exceededTransferLimit": True}}))
    sales = made_up.load(folder)
    assert [(each.kind, each.name) for each in sales.map_layers.shapes] == [
        ("boundary", ""),
        ("street", "Railroad Ave"),
    ]
    assert "layer.geojson is an incomplete export" in " ".join(sales.notes)


def test_the_real_registers(samples, tmp_path):
    folder = samples / "registers/charlottesville"
    assert made_up.load(folder).rows_kept == pytest.approx(17_600, rel=0.01)
    assert drafted(folder).count("# [[joins]]") == 2
    lines = "price =", "living_area =", "area_unit =", "price_scale = 10000", "[[filters]]", "column =", "keep ="
    seoul = answered(samples / "registers/seoul_seongdong.parquet", tmp_path, *lines)
    assert (seoul.rows_kept, seoul.median_price) == (pytest.approx(28_160, rel=0.002), 930_000_000)
