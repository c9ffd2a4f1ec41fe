"""An ArcGIS layer, through its query operation.

That is documented at https://developers.arcgis.com/rest/services-reference/enterprise/query-feature-service-layer/.
"""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from typing import IO, Any
from zoneinfo import ZoneInfo

import numpy as np

from analysis import web
from analysis.downloads.client import Client, public_address
from analysis.downloads.plain import Fetched, file_name
from analysis.receipts import Stamp
from analysis.sales.columns.vocabulary import role_of
from analysis.sales.reading import limits

LAYER = re.compile(r"(?i)(?P<service>.*?/(?P<name>[^/]+)/(?:Feature|Map)Server)(?:/(?P<layer>\d+)(?:/query)?)?/?")
KEPT_OPTIONS = ("where", "token", "geometry", "geometryType", "inSR", "spatialRel", "time")
USUAL_PAGE_ROWS, MOST_PAGE_ROWS = 1000, 10_000
COORDINATES = ("longitude", "latitude")
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
Feature = dict[str, Any]


def is_its(path: str) -> bool:
    return bool(LAYER.fullmatch(path))


def fetch(client: Client, target: Path, known: Stamp) -> Fetched | None:
    """A `file` that is named as GeoJSON keeps the shapes. Otherwise each feature is a row, with its middle point."""
    client, download = replace(client, header=("X-Esri-Authorization", "Bearer ")), client.download
    match = LAYER.fullmatch(client.address.path)
    assert match
    options = {"where": "1=1", "f": "json"} | {
        key: client.options[key] for key in KEPT_OPTIONS if key in client.options
    }
    about: dict[str, str] = {key: options[key] for key in ("f", "token") if key in options}
    path = f"{match['service']}/{match['layer'] or _only_layer(client.json(client.at(match['service'], about)))}"
    layer = client.json(client.at(path, about))
    stamp = {name: str(when) for name, when in (layer.get("editingInfo") or {}).items() if when}
    if stamp and stamp == known:
        return None
    total = int(client.json(client.at(f"{path}/query", options | {"returnCountOnly": "true"}))["count"])
    limits.check_shape(public_address(download.url), total)

    types = {field["name"]: field["type"] for field in layer["fields"]}
    key = layer.get("objectIdField") or next(name for name in types if types[name] == "esriFieldTypeOID")
    columns = _columns(types, download.keep or client.options.get("outFields", "*").split(","))
    as_map = (download.file or "").lower().endswith(".geojson")
    options |= {"outFields": ",".join(dict.fromkeys([*columns, key])), "outSR": "4326", "orderByFields": key}
    has_own = set(COORDINATES) <= {found.role for found in map(role_of, columns) if found}
    is_placed = bool(layer.get("geometryType")) and not has_own
    options |= {"f": "geojson"} if as_map else {"returnGeometry": str(is_placed).lower()}
    with target.open("w", encoding="utf-8", newline="") as file:
        features = _features(client, path, options, layer, key, total, file)
        if as_map:
            file.write('{"type": "FeatureCollection", "features": [\n')
            typed = (json.dumps({"type": "Feature", **each}) for each in features)  # Koop leaves the type out.
            file.writelines(",\n" * bool(number) + text for number, text in enumerate(typed))
            file.write("]}")
        else:
            dates = {name for name in columns if types[name] == "esriFieldTypeDate"}
            csv.writer(file).writerows(_rows(features, columns, dates, _zone(layer), is_placed))
    return Fetched(file_name(f"{match['name']} {path.rpartition('/')[2]}"), stamp, total, is_narrowed=True)


def _only_layer(service: dict[str, Any]) -> int:
    layers = [*service.get("layers", ()), *service.get("tables", ())]
    if len(layers) != 1:
        listed = ", ".join(f"/{each['id']} for {each['name']}" for each in layers)
        raise web.Failure(f"it is a service of {len(layers)} layers, so its address must end in one's number: {listed}")
    return int(layers[0]["id"])


def _columns(types: dict[str, str], wanted: Iterable[str]) -> list[str]:
    every = {name.casefold(): name for name, kind in types.items() if kind != "esriFieldTypeGeometry"}
    if "*" in (names := [name.strip() for name in wanted]):
        return list(every.values())
    if absent := [name for name in names if name.casefold() not in every]:
        raise web.Failure(f'it has no column "{absent[0]}" to keep, but: {", ".join(every.values())}')
    return [every[name.casefold()] for name in names]


def _features(
    client: Client, path: str, options: dict[str, str], layer: dict[str, Any], key: str, total: int, file: IO[str]
) -> Iterator[Feature]:
    """A server that cannot page is asked for the ids after the last one that it sent."""
    can_page = (layer.get("advancedQueryCapabilities") or {}).get("supportsPagination", True)
    size, seen = min(layer.get("maxRecordCount") or USUAL_PAGE_ROWS, MOST_PAGE_ROWS), set[int]()
    while True:
        paging: dict[str, object] = {"resultOffset": len(seen), "resultRecordCount": size} if can_page else {}
        if seen and not can_page:
            paging = {"where": f"({options['where']}) AND {key} > {max(seen)}"}
        page = client.json(client.at(f"{path}/query", options | paging))
        for feature in page["features"]:
            if (number := (feature.get("attributes") or feature["properties"]).get(key, feature.get("id"))) in seen:
                raise web.Failure("it sent the same row twice, so its pages do not fit together")
            seen.add(number)
            yield feature
        limits.check_shape(where := public_address(client.download.url), len(seen))
        limits.check_bytes(where, file.tell())
        client.count("fetching rows", len(seen), total)
        has_more = page.get("exceededTransferLimit") or (page.get("properties") or {}).get("exceededTransferLimit")
        if not page["features"] or not (has_more or len(seen) < total):
            return


def _zone(layer: dict[str, Any]) -> tzinfo:
    """Dates are sent in universal time, in which a local midnight may fall on the day before."""
    name = (layer.get("dateFieldsTimeReference") or {}).get("timeZoneIANA")
    return ZoneInfo(name) if name else UTC


def _rows(
    features: Iterable[Feature], columns: list[str], dates: set[str], zone: tzinfo, is_placed: bool
) -> Iterator[list[object]]:
    def cell(name: str, value: object) -> object:
        if name in dates and isinstance(value, int | float):
            return (EPOCH + timedelta(milliseconds=value)).astimezone(zone).date()
        return value

    yield [*columns, *COORDINATES * is_placed]
    for feature in features:
        cells = [cell(name, feature["attributes"].get(name)) for name in columns]
        yield [*cells, *_middle(feature.get("geometry") or {})] if is_placed else cells


def _middle(geometry: dict[str, Any]) -> list[object]:
    outlines = geometry.get("rings") or geometry.get("paths") or [geometry.get("points")]
    if not outlines[0]:
        return [geometry.get("x"), geometry.get("y")]
    points = np.array(outlines[0])[:, :2]
    return ((points.min(axis=0) + points.max(axis=0)) / 2).round(7).tolist()
