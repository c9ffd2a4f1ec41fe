"""Streets, water and boundaries from geographic files, for drawing beneath a map's dots."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.sales.table import MapLayers, Shape, ShapeKind
from analysis.settings import Settings

NAME_KEYS = ("name", "fullname", "ref")
# The values of OpenStreetMap's `highway` tag, and the Census Bureau's MTFCC codes, that are more than a street.
ROAD_KINDS: dict[str, ShapeKind] = {
    "motorway": "highway", "trunk": "highway", "S1100": "highway",
    "primary": "main street", "secondary": "main street", "S1200": "main street",
    "tertiary": "through street",
}  # fmt: skip
NO_STREETS = ("railway", "power", "voltage", "pipeline", "aeroway", "aerialway", "barrier")
KEYS = (*NAME_KEYS, "mtfcc", "natural", "waterway", "water", "boundary", "highway", *NO_STREETS)
# These are values of OpenStreetMap's `water` tag. A parcel's "WATER" says where its tap water comes from.
WATERS = ("lake", "pond", "reservoir", "river", "canal", "basin", "lagoon", "oxbow", "stream", "harbour", "moat")
NO_STREETS_NAME = re.compile(r"(?i)\b(rail ?(road|way)|rr|power ?line|transmission line|pipeline)$")
GAP = np.full((1, 2), np.nan)
Properties = dict[str, Any]


def read_layers(paths: Sequence[Path], settings: Settings) -> MapLayers:
    pieces: dict[tuple[ShapeKind, str], list[np.ndarray]] = defaultdict(list)
    for path in paths:
        for kind, name, points in _pieces(path, settings):
            pieces[kind, name] += [points, GAP]
    shapes = (Shape(kind, name, np.vstack(parts)) for (kind, name), parts in sorted(pieces.items()))
    return MapLayers(tuple(shapes), tuple(dict.fromkeys(filter(None, map(_credit, paths)))))


def _pieces(path: Path, settings: Settings) -> Iterator[tuple[ShapeKind, str, np.ndarray]]:
    """Each line and ring. Points are passed over, since they could be taken for homes."""
    import shapely

    from analysis.sales.places.geography import read_features

    table, shapes = read_features(path, settings.crs)
    rows = [{str(key).lower(): value for key, value in row.items() if pd.notna(value)} for row in _plain(table)]
    parts, of_feature = shapely.get_parts(shapes, return_index=True)
    parts, of_part = shapely.get_parts(parts, return_index=True)  # A collection may hold shapes of several parts.
    # An island stays unfilled only if its ring runs the other way round from its lake's.
    for part, row in zip(shapely.orient_polygons(parts), of_feature[of_part], strict=True):
        is_area = part.geom_type == "Polygon"
        if part.geom_type != "Point" and not part.is_empty and not _is_other_works(rows[row]):
            for line in shapely.get_rings(part) if is_area else [part]:
                yield _kind(rows[row], is_area), _name(rows[row]), shapely.get_coordinates(line)


def _plain(table: pd.DataFrame) -> list[dict]:
    """Each feature's properties, as far as they say what it is."""
    known = table.loc[:, [str(key).lower() in KEYS for key in table]].map(str, na_action="ignore")
    return known.to_dict("records") or [{}] * len(table)


def _credit(path: Path) -> str | None:
    """GeoJSON may name its source in a member of its own, which GDAL does not pass on."""
    with suppress(ValueError, AttributeError, RecursionError):
        credit = json.loads(path.read_bytes()).get("attribution") if "json" in path.suffix.lower() else None
        return credit if isinstance(credit, str) else None
    return None


def _is_other_works(properties: Properties) -> bool:
    """A railway or a power line would be read as a street. The Census Bureau's codes for them start with R and L."""
    is_marked = any(map(properties.get, NO_STREETS)) or str(properties.get("mtfcc", "")).startswith(("R", "L"))
    return not properties.get("highway") and bool(is_marked or NO_STREETS_NAME.search(_name(properties)))


def _kind(properties: Properties, is_area: bool) -> ShapeKind:
    code = str(properties.get("mtfcc", ""))
    is_water = properties.get("natural") in ("water", "bay", "coastline") or code.startswith("H")
    if is_water or properties.get("waterway") or properties.get("water") in WATERS:
        return "water" if is_area else "river"
    if is_area or properties.get("boundary"):
        return "boundary"
    return ROAD_KINDS.get(str(properties.get("highway") or code), "street")


def _name(properties: Properties) -> str:
    return next((str(properties[key]) for key in NAME_KEYS if properties.get(key)), "")
