"""The `streets` command: one request to OpenStreetMap's Overpass service, stored as GeoJSON.

Its limits are at https://dev.overpass-api.de/overpass-doc/en/preface/commons.html.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

import numpy as np

from analysis import web
from analysis.errors import InputError
from analysis.progress import Progress, silent
from analysis.sales.load import load_sales
from analysis.sales.places.services import user_agent
from analysis.sales.table import Sales
from analysis.sources import Source, streets_path
from analysis.stats.geometry import far_from_the_rest, project_km

PUBLIC_SERVER = "https://overpass-api.de/api/interpreter"
CREDIT = "© OpenStreetMap contributors, openstreetmap.org/copyright"
RUN_SECONDS = 180  # This is the service's own default. It may first hold a request in its queue.
QUEUE_SECONDS, PAUSE_SECONDS = 30, 30
TRIES, LONGEST_WAIT = 3, 60  # Three of the largest answers stay within the service's guideline of 1 GB a day.
MARGIN_DEGREES = 0.02
# The roads that are asked for, by the most square kilometres for which they are. Larger maps could not show them.
ROADS_UP_TO_KM2 = {
    "residential|unclassified|living_street": 1_500,
    "tertiary": 10_000,
    "primary|secondary": 40_000,
    "motorway|trunk": 150_000,
}
ALL_WATER_UP_TO_KM2 = 1_500
KEPT_TAGS = ("name", "ref", "highway", "natural", "waterway")
DECIMALS = 5  # This is about a metre.
Line = list[list[float]]


class Box(NamedTuple):
    """An extent in degrees, in the order of GeoJSON's `bbox`."""

    west: float
    south: float
    east: float
    north: float

    @property
    def square_km(self) -> float:
        middle = (self.south + self.north) / 2
        width = project_km([middle], [1], (middle, 0))[0, 0] * (self.east - self.west)
        return float(width * project_km([self.north], [0], (self.south, 0))[0, 1])


def store_streets(source: Source, server: str | None = None, refresh: bool = False, progress: Progress = silent) -> str:
    """Returns what to tell the user. A failure stores nothing, and leaves any earlier file as it was."""
    stored, server = source.streets_files, server or PUBLIC_SERVER
    if stored and not refresh:
        return f"The streets are already in {stored[0]}. --refresh fetches them again."
    if urlsplit(server).scheme not in ("http", "https"):
        raise InputError("--server", f'"{server}" is not a web address.', f"Give one such as {PUBLIC_SERVER}.")
    box = _box_around(load_sales(replace(source, reads_maps=False), progress=progress), source)
    progress(source.name, "fetching the streets", 0, 1)
    features = _fetch(server, query_for(box), user_agent(source.settings.geocoder))
    if not features:
        raise InputError(server, "it has no street or water in the study's area.", "Check the homes' coordinates.")
    path = stored[0] if stored else streets_path(source.tables[0])
    _write(path, {"type": "FeatureCollection", "attribution": CREDIT, "bbox": box, "features": features})
    return (
        f"Stored {len(features):,} streets and waters in {path}.\nThey are {CREDIT}, under the Open Database License."
    )


def _box_around(sales: Sales, source: Source) -> Box:
    """Its edges are rounded, so the service learns no home's place."""
    if not sales.has("latitude", "longitude"):
        raise InputError(source.where, "the homes have no coordinates.", "Run `housing-report geocode` first.")
    points = sales.frame[["longitude", "latitude"]].dropna()
    points = points[~far_from_the_rest(points["latitude"], points["longitude"])].to_numpy()
    margin = MARGIN_DEGREES + np.ptp(points, axis=0).max() / 10
    box = Box(*np.round([*points.min(axis=0) - margin, *points.max(axis=0) + margin], 2).tolist())
    if box.square_km > max(ROADS_UP_TO_KM2.values()):
        cause = f"the homes span {box.square_km:,.0f} km², which is too much to ask of a shared service."
        raise InputError(source.where, cause, "Name a GeoJSON file of your own in map_layers.")
    return box


def query_for(box: Box) -> str:
    roads = "|".join(kinds for kinds, most in ROADS_UP_TO_KM2.items() if box.square_km <= most)
    named = "" if box.square_km <= ALL_WATER_UP_TO_KM2 else '["name"]'
    return (
        f"[out:json][timeout:{RUN_SECONDS}][bbox:{box.south},{box.west},{box.north},{box.east}];"
        f'(way["highway"~"^({roads})$"];way["waterway"="river"];way["natural"="coastline"];'
        f'way["natural"="water"]{named};relation["natural"="water"]{named};);out geom;'
    )


def _fetch(server: str, query: str, agent: str) -> list[dict[str, Any]]:
    cure = "Nothing was stored. Try again later, give another Overpass server with --server, or set map_layers."
    try:
        reply = web.with_retries(partial(_send, server, query, agent), _wait_after)
        # A query that runs out of time or memory is answered with HTTP 200, part of the data, and a remark.
        if "error" in (remark := reply.get("remark", "")):
            raise web.Failure(f"it did not finish ({remark.strip().rstrip('.')})")
        return [feature for element in reply["elements"] if (feature := _feature(element))]
    except web.Failure as failure:
        raise InputError(server, f"{failure}.", cure) from None
    except (KeyError, TypeError, AttributeError):
        raise InputError(server, "its answer could not be read.", cure) from None


def _send(server: str, query: str, agent: str) -> Any:
    form = urlencode({"data": query}).encode()
    with web.opened(server, {"User-Agent": agent}, form=form, timeout=RUN_SECONDS + QUEUE_SECONDS) as reply:
        return reply.json()


def _wait_after(error: Exception, attempt: int) -> float | None:
    """A busy server may say so in a web page. It wants its 30 seconds even where Retry-After names fewer."""
    if not isinstance(error, web.Failure) or not (error.may_pass or isinstance(error, web.WebPage)):
        return None
    wait = max(error.wait or 0, PAUSE_SECONDS * attempt)
    return wait if attempt < TRIES and wait <= LONGEST_WAIT else None


def _feature(element: dict[str, Any]) -> dict[str, Any] | None:
    tags = {key: value for key, value in element.get("tags", {}).items() if key in KEPT_TAGS}
    geometry: dict[str, Any]
    if element["type"] == "relation":
        shores, islands = (list(_rings(element["members"], role)) for role in ("outer", "inner"))
        polygons = [[shore, *(island for island in islands if _encloses(shore, island[0]))] for shore in shores]
        geometry = {"type": "MultiPolygon", "coordinates": polygons}
    elif (line := _line(element)) and line[0] == line[-1] and tags.get("natural") == "water":
        geometry = {"type": "Polygon", "coordinates": [line]}
    else:
        geometry = {"type": "LineString", "coordinates": line}
    return {"type": "Feature", "properties": tags, "geometry": geometry} if geometry["coordinates"] else None


def _line(way: dict[str, Any]) -> Line:
    return [[round(node["lon"], DECIMALS), round(node["lat"], DECIMALS)] for node in way.get("geometry", ()) if node]


def _rings(members: list[dict[str, Any]], role: str) -> Iterator[Line]:
    """A large lake's shore comes as several ways, in any order and direction. One that does not close is left out."""
    ways = [line for member in members if member.get("role") == role and (line := _line(member))]
    while ways:
        ring = ways.pop()
        while ring[0] != ring[-1] and (way := next((each for each in ways if ring[-1] in (each[0], each[-1])), None)):
            ways.remove(way)
            ring += way[1:] if way[0] == ring[-1] else way[-2::-1]
        if ring[0] == ring[-1]:
            yield ring


def _encloses(ring: Line, point: list[float]) -> bool:
    from matplotlib.path import Path as Outline  # It loads slowly, and few lakes have islands.

    return Outline(ring).contains_point((point[0], point[1]))


def _write(path: Path, document: dict[str, Any]) -> None:
    """By way of another name, so that an interrupted run leaves no half of a file."""
    draft = path.with_name(f".{path.name}.part")
    draft.write_text(json.dumps(document, ensure_ascii=False, separators=(",", ":")), encoding="utf-8")
    draft.replace(path)
