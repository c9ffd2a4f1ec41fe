"""The tables in a file of any format, an archive included."""

import gzip
import json
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from analysis import inputs
from analysis.errors import InputError, suggestion
from analysis.sales.columns.vocabulary import role_of
from analysis.sales.reading import limits
from analysis.sales.reading.grid import Grid, check_limits, encoding_of, grid_from, read_grid
from analysis.settings import Settings
from analysis.sources import is_table, split_member, with_sidecars

ARCHIVES, JSON_LINES = {".zip", ".gz"}, {".jsonl", ".ndjson"}
GEOGRAPHIC = {".geojson", ".shp", ".dbf", ".gpkg"}
DEEPEST_RECORDS = 3  # A service wraps its records in at most this many objects.
CURE = "Export its table as CSV, Excel, Parquet, JSON, GeoJSON, a shapefile or a GeoPackage."
OTHER_FORMATS = {
    "a PDF document": ((".pdf",), b"%PDF"),
    "an Access database": ((".mdb", ".accdb"), b"\0\1\0\0Standard"),
    "an SQLite database": ((".db", ".sqlite", ".sqlite3"), b"SQLite format 3"),
    "a 7-Zip archive": ((".7z",), b"7z\xbc\xaf"),
    "a RAR archive": ((".rar",), b"Rar!"),
    "a tar, bzip2, xz or Zstandard archive": ((".tar", ".tgz", ".bz2", ".xz", ".zst"), b"\xfd7zXZ"),
    "a Word document": ((".doc", ".docx", ".odt", ".rtf"), b"{\\rtf"),
    "a web page": ((".html", ".htm"), b"<!doctype html"),
    "an XML file": ((".xml", ".kml", ".kmz", ".gml"), b"<?xml"),
    "a statistics package's own file": ((".dta", ".sav", ".sas7bdat", ".rds", ".rdata", ".pkl"), b"<stata_dta>"),
    "an Arrow file": ((".feather", ".arrow"), b"ARROW1"),
    "a picture": ((".png", ".jpg", ".jpeg", ".tif", ".tiff"), b"\x89PNG"),
}


class NoTable(InputError):
    """The file is sound, and holds something else."""


def read_grids(path: Path, settings: Settings) -> list[Grid]:
    """Where a file has several tables, each one's path goes on from the file's, as county.zip/sales.csv does."""
    for part in with_sidecars(path):
        limits.check_bytes(part, inputs.size(part))
        inputs.used(part)
    found = _tables(path, settings)
    return [replace(grid, path=path / name if len(found) > 1 else path, archive=path) for name, grid in found]


def read_named_file(path: Path, settings: Settings, name: str = "") -> Grid:
    """One table, from a file that has not been checked with the study's. `name` may choose it among several."""
    if not inputs.is_file(path):
        raise InputError(path, "there is no such file.", "Check the name and the path.")
    check_limits([path], str(path))
    grids, member = read_grids(path, settings), split_member(name)[1]
    if named := [grid for grid in grids if len(grids) == 1 or grid.path == path / member]:
        return named[0]
    names = [grid.name for grid in grids]
    raise InputError(path, "this holds several tables.", suggestion(name, names, f"Name one, as in {names[0]}."))


def _tables(path: Path, settings: Settings) -> list[tuple[str, Grid]]:
    suffix = path.suffix.lower()
    if suffix in ARCHIVES:
        return _in_an_archive(path, settings)
    if suffix in GEOGRAPHIC:
        return _in_a_map(path, settings)
    if suffix == ".json" or suffix in JSON_LINES:
        return _in_json(path, settings)
    with path.open("rb") as file:
        start = file.read(16).lower()
    for kind, (suffixes, mark) in OTHER_FORMATS.items():
        if suffix in suffixes or start.startswith(mark.lower()):
            raise NoTable(path, f"this is {kind}, which is not read.", CURE)
    return [("", read_grid(path, settings))]


def _in_an_archive(path: Path, settings: Settings) -> list[tuple[str, Grid]]:
    found = []
    with TemporaryDirectory(prefix="housing-report-") as scratch:
        try:
            members = dict((_unzipped if path.suffix.lower() == ".zip" else _gunzipped)(path, Path(scratch)))
        except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
            cure = "Download it again, or unpack it and give the tables."
            raise InputError(path, f"this archive cannot be unpacked ({error}).", cure) from None
        tables = {
            name: file for name, file in members.items() if is_table(file) and file.suffix.lower() not in ARCHIVES
        }
        tables = tables or {name: file for name, file in members.items() if len(members) == 1}
        if not tables or any(file.suffix.lower() in ARCHIVES for file in tables.values()):
            raise NoTable(
                path, f"this archive holds no table, only: {', '.join(list(members)[:5]) or 'folders'}.", CURE
            )
        check_limits(list(tables.values()), str(path))
        for name, file in sorted(tables.items()):
            try:
                with inputs.unrecorded():
                    found += [(f"{name}/{layer}".rstrip("/"), grid) for layer, grid in _tables(file, settings)]
            except InputError as error:
                error.args = (str(path / name), *error.args[1:])
                if len(tables) == 1 or not isinstance(error, NoTable):
                    raise
    return found


def _unzipped(path: Path, folder: Path) -> Iterator[tuple[str, Path]]:
    """A member keeps only the last part of its name, so none can land outside the folder."""
    with zipfile.ZipFile(path) as archive:
        limits.check_bytes(path, sum(entry.file_size for entry in archive.infolist()))
        folders: dict[tuple[str, ...], Path] = {}
        for entry in archive.infolist():
            name = PureWindowsPath(entry.filename)
            parts = [part for part in name.parts if part not in ("..", name.anchor)]
            if parts and not entry.is_dir() and "__MACOSX" not in parts:
                within = folders.setdefault(tuple(parts[:-1]), folder / str(len(folders)))
                within.mkdir(exist_ok=True)
                with archive.open(entry) as packed, (within / parts[-1]).open("wb") as file:
                    shutil.copyfileobj(packed, file)
                yield "/".join(parts), within / parts[-1]


def _gunzipped(path: Path, folder: Path) -> Iterator[tuple[str, Path]]:
    with gzip.open(path) as packed:
        limits.check_bytes(path, packed.seek(limits.MAX_BYTES + 10**7))  # This reads that far, and keeps none of it.
        packed.seek(0)
        with (folder / path.stem).open("wb") as file:
            shutil.copyfileobj(packed, file)
    yield path.stem, folder / path.stem


def _in_a_map(path: Path, settings: Settings) -> list[tuple[str, Grid]]:
    import shapely

    from analysis.sales.places.geography import read_each_layer

    limits.refuse_if_cut_short(path)
    found = []
    for name, table, shapes in read_each_layer(path, settings.crs):
        limits.check_shape(path, *table.shape)
        if shapes is not None:
            points = shapely.point_on_surface(shapes)
            table = _with_coordinates(table, shapely.get_x(points), shapely.get_y(points))
        found.append((name, grid_from(path, table, first_row=2)))
    return found if len(found) != 1 else [("", found[0][1])]


def _with_coordinates(table: pd.DataFrame, east: np.ndarray, north: np.ndarray) -> pd.DataFrame:
    """A table's own coordinates stay, since a parcel's outline may be large."""
    if {"latitude", "longitude"} <= {match.role for match in map(role_of, table) if match}:
        return table
    return table.assign(latitude=north.round(7), longitude=east.round(7))


def _in_json(path: Path, settings: Settings) -> list[tuple[str, Grid]]:
    limits.refuse_if_cut_short(path)
    text = path.read_text(encoding=encoding_of(path, settings.encoding))
    try:
        # Whole numbers stay as they were written, since a long parcel number would lose digits as a float.
        is_by_line = path.suffix.lower() in JSON_LINES or "}\n{" in text[:100_000]
        lines = filter(str.strip, text.split("\n")) if is_by_line else [text]
        documents = [json.loads(line, parse_int=str) for line in lines]
    except (ValueError, RecursionError) as error:
        raise InputError(path, f"this is not valid JSON ({error}).", "Download or export it again.") from None
    document = documents if is_by_line else documents[0]
    if isinstance(document, dict) and document.get("type") == "FeatureCollection":
        return _in_a_map(path, settings)
    if not (records := _records_in(document)):
        raise NoTable(path, "this JSON holds no list of records.", CURE)
    limits.check_shape(path, len(records), len({key for record in records for key in record}))
    # ArcGIS's own JSON keeps a record's fields apart from its point.
    table = pd.json_normalize(records).rename(columns=lambda name: name.removeprefix("attributes."))
    table = table.rename(columns={"geometry.x": "x", "geometry.y": "y"})
    limits.check_shape(path, *table.shape)
    return [("", grid_from(path, table.map(_one_cell), first_row=2))]


def _records_in(document: object, depth: int = 0) -> list[dict]:
    """The longest list of objects."""
    if isinstance(document, list):
        return [each for each in document if isinstance(each, dict)]
    parts = document.values() if isinstance(document, dict) and depth < DEEPEST_RECORDS else ()
    named = [document[key] for key in ("features", "records") if key in document] if isinstance(document, dict) else []
    return max((_records_in(part, depth + 1) for part in named or parts), key=len, default=[])


def _one_cell(value: object) -> object:
    return ", ".join(map(str, value)) if isinstance(value, list) else value
