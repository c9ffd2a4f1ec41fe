"""Areas from boundary files."""

import json
import zipfile

import numpy as np
import pyogrio.raw
import pytest
import shapely
from pyproj import Transformer

from analysis.errors import InputError
from analysis.sales.segments import parse_selection, selected
from tests import made_up

TABLE = made_up.log_market(200)
WEST, EAST = shapely.box(-72.51, 42.29, -72.48, 42.36), shapely.box(-72.48, 42.29, -72.45, 42.36)
WANTED = np.select([TABLE["longitude"] < -72.48, TABLE["longitude"] < -72.45], ["West", "East"], "")


def write_map(path, shapes=(WEST, EAST), names=("West", "East"), crs="EPSG:4326"):
    moved = shapely.transform(
        shapely.segmentize(shapes, 0.001), Transformer.from_crs(4326, crs, always_xy=True).transform, interleaved=False
    )
    fields = [np.array(names, object)]
    pyogrio.raw.write(path, shapely.to_wkb(moved), fields, ["WARD"], crs=crs, geometry_type="Polygon")


def with_areas(study, file="wards.geojson", name="ward", **changes):
    folder = study(TABLE, f'[[areas]]\nfile = "{file}"\nname = "{name}"\nlabel = "Ward"')
    write_map(folder / file.replace(".zip", ".shp"), **changes)
    if file.endswith(".zip"):
        parts = list(folder.glob("wards.*"))
        with zipfile.ZipFile(folder / file, "w") as archive:
            for part in parts:
                archive.write(part, f"a folder/{part.name}")
                part.unlink()
    return folder


@pytest.mark.parametrize("file", ["wards.geojson", "wards.shp", "wards.zip", "wards.gpkg"])
@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:2249"])
def test_every_format_and_projection_gives_the_same_places(study, file, crs):
    sales = made_up.load(with_areas(study, file, crs=crs))
    frame = sales.frame.sort_values("row")
    assert list(frame[sales.leading_place.key].fillna("")) == list(WANTED[frame["row"] - 2])
    assert selected(sales.frame, parse_selection(["ward=west"], sales)).sum() == (WANTED == "West").sum()
    assert f"{(WANTED == '').sum()} fall in none of the areas of {file}" in " ".join(sales.notes)


def test_a_home_in_two_areas_counts_in_the_smaller_and_a_nameless_area_is_left_out(study):
    whole = shapely.box(-72.6, 42.2, -72.4, 42.4)
    sales = made_up.load(with_areas(study, shapes=(WEST, whole, EAST), names=("West", "All", None)))
    assert sales.frame[sales.leading_place.key].value_counts()["West"] == (WANTED == "West").sum()
    assert all(words in " ".join(sales.notes) for words in ('"All" and "West" overlap', "1 of the areas"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "title"}, 'no property "title".*WARD'),
        ({"shapes": (shapely.box(0, 0, 1, 1), shapely.box(1, 0, 2, 1))}, "cover no sale"),
    ],
)
def test_mistakes(study, changes, message):
    with pytest.raises(InputError, match=message):
        made_up.load(with_areas(study, **changes))


def test_a_map_may_not_lead_to_another_file(study):
    folder = with_areas(study, "wards.gpkg")
    source = f"<OGRVRTLayer name='wards'><SrcDataSource>{folder / 'wards.gpkg'}</SrcDataSource></OGRVRTLayer>"
    (folder / "other.geojson").write_text(f"<OGRVRTDataSource>{source}</OGRVRTDataSource>")
    (folder / "study.toml").write_text(f"map_layers = {json.dumps(['other.geojson'])}")
    with pytest.raises(InputError, match="cannot be read as a map"):
        made_up.load(folder)
