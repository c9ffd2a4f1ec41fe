"""The features of a geographic file, in degrees. GDAL loads slowly, so import this only for such a file."""

import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import Transformer
from pyproj.exceptions import ProjError

from analysis import inputs
from analysis.errors import InputError
from analysis.sales.columns.coordinates import DEGREES
from analysis.sales.reading import limits
from analysis.sources import with_sidecars

# GDAL reads many more formats, and some of those can name other files or addresses to read.
JSON_PREFIX = "GeoJSON:"
BINARY_MARKS: dict[str, bytes | tuple[bytes, ...]] = {
    ".shp": b"\x00\x00\x27\x0a",
    ".gpkg": b"SQLite format 3",
    ".dbf": tuple(bytes([version]) for version in (0x03, 0x04, 0x30, 0x31, 0x83, 0x8B, 0xF5)),
}
CURE = "Give GeoJSON, a GeoPackage, or a shapefile with its .shx, .dbf and .prj files, zipped or not."


def read_features(path: Path, crs: str | int | None = None) -> tuple[pd.DataFrame, np.ndarray]:
    """The properties and the shapes of every layer. `crs` is taken where the file's own cannot be right."""
    for part in with_sidecars(path):
        limits.check_bytes(part, inputs.size(inputs.used(part)))
    layers = [(table, shapes) for _, table, shapes in read_each_layer(path, crs) if shapes is not None]
    tables, shapes = zip((pd.DataFrame(), np.empty(0, object)), *layers, strict=True)
    return pd.concat(tables, ignore_index=True), np.concatenate(shapes)


def read_each_layer(path: Path, crs: str | int | None) -> Iterator[tuple[str, pd.DataFrame, np.ndarray | None]]:
    """Its name, its properties, and its shapes if it has any."""
    try:
        with warnings.catch_warnings(action="ignore"):  # GDAL remarks on slips that it has already mended.
            layers = [
                (name, geometry, *pyogrio.read_arrow(source, layer=name))
                for source in _sources(path)
                for name, geometry in pyogrio.list_layers(source)
            ]
    except (DataSourceError, DataLayerError, zipfile.BadZipFile):
        raise InputError(path, "this cannot be read as a map.", CURE) from None
    for name, geometry, about, table in layers:
        shapes, column = None, about["geometry_name"] or "wkb_geometry"
        if geometry:
            found = shapely.force_2d(shapely.from_wkb(table[column].to_numpy(zero_copy_only=False), on_invalid="fix"))
            shapes, table = _in_degrees(found, about["crs"], crs, path), table.drop_columns(column)
        yield name, table.to_pandas(integer_object_nulls=True), shapes


def _sources(path: Path) -> list[str]:
    """What GDAL is to open. A zip is read where it lies, so nothing in it can be written anywhere."""
    if (suffix := path.suffix.lower()) == ".zip":
        with zipfile.ZipFile(path) as archive:
            limits.check_bytes(path, sum(entry.file_size for entry in archive.infolist()))
            starts = {name: archive.open(name).read(16) for name in archive.namelist() if "__MACOSX" not in name}
        members = [
            (f"/vsizip/{path.resolve()}/{name}", Path(name).suffix.lower(), start)
            for name, start in starts.items()
            if not name.lower().endswith(".dbf")  # It is read with its shapes.
        ]
    else:
        with path.open("rb") as file:
            members = [(str(path.resolve()), suffix if suffix in BINARY_MARKS else ".geojson", file.read(16))]
    sources = [
        name if suffix in BINARY_MARKS else JSON_PREFIX + name
        for name, suffix, start in members
        if suffix in (".geojson", ".json") or (suffix in BINARY_MARKS and start.startswith(BINARY_MARKS[suffix]))
    ]
    if not sources:
        raise InputError(path, "this holds no map.", CURE)
    return sources


def _in_degrees(shapes: np.ndarray, own: str | None, fallback: str | int | None, path: Path) -> np.ndarray:
    """GeoJSON is taken to be in degrees unless it says otherwise, though some programs write it in a projection."""
    for crs in filter(None, (own or DEGREES, fallback)):
        try:
            to_degrees = Transformer.from_crs(crs, DEGREES, always_xy=True).transform
        except ProjError:
            continue
        moved = shapely.transform(shapes, to_degrees, interleaved=False)
        if (np.abs(shapely.get_coordinates(moved)) <= [180, 90]).all():
            return moved
    cure = 'Keep its .prj file beside it, or name its projection in study.toml, as in crs = "EPSG:2285".'
    raise InputError(path, "this map is not in degrees, and does not say which projection it is in.", cure)
