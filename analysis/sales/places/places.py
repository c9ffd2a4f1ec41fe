"""Stored geocoding results, and distances to landmarks. Nothing here uses the network."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis import inputs
from analysis.sales.columns.predictors import LANDMARK
from analysis.sales.columns.records import Records
from analysis.sales.columns.vocabulary import header_key
from analysis.sales.reading import limits
from analysis.sales.reading.text import map_distinct
from analysis.sales.table import Place, Units
from analysis.settings import Settings
from analysis.stats.geometry import far_from_the_rest

Point = tuple[float, float]
Stored = dict[str, Point | None]  # None means that the service does not know the address.
CREDITS = {
    "nominatim": "Geocoding data © OpenStreetMap contributors.",
    "google": "Geocoding is by Google.",
    "census": "Geocoding is by the US Census Bureau, which does not endorse this report.",
}
VARYING_PROVIDERS = ("census",)  # These may find an address that they missed before, so they are asked again.


def query_key(query: str) -> str:
    return " ".join(query.casefold().replace(",", " ").split())


@dataclass(frozen=True)
class Entry:
    key: str
    provider: str
    point: Point | None
    is_checked: bool  # Some stored answers were never checked to be the house itself.


def _lines_of(path: Path) -> Iterator[tuple[Entry, bytes]]:
    limits.check_bytes(path, inputs.size(path))
    for line in inputs.used(path).read_bytes().splitlines():
        with suppress(ValueError, KeyError, TypeError):  # An interruption can cut the last line short.
            fields = json.loads(line)
            point = (float(fields["latitude"]), float(fields["longitude"])) if fields["status"] == "found" else None
            yield Entry(query_key(fields["query"]), fields.get("provider", ""), point, "checked" in fields), line


def read_entries(paths: Iterable[Path]) -> list[Entry]:
    return [entry for path in paths for entry, _ in _lines_of(path)]


def lines_about(path: Path, keys: set[str]) -> str:
    """The part of a file of stored results that answers for these addresses."""
    return "".join(f"{line.decode()}\n" for entry, line in _lines_of(path) if entry.key in keys)


def _current(entries: Sequence[Entry]) -> list[Entry]:
    """A checked answer overrules an unchecked one, even if it is "not found"."""
    checked = {entry.key for entry in entries if entry.is_checked}
    return [entry for entry in entries if entry.is_checked or entry.key not in checked]


def _doubtful(entries: Sequence[Entry]) -> set[str]:
    """Addresses whose unchecked answers share one point, which is then likely a street's or a town's."""
    points = {entry.key: entry.point for entry in entries if entry.point and not entry.is_checked}
    sharing = Counter(points.values())
    asked_again = {entry.key for entry in entries if entry.is_checked}
    return {key for key, point in points.items() if sharing[point] > 1} - asked_again


def settled(entries: Sequence[Entry], provider: str) -> set[str]:
    """The addresses that need no look-up: they are placed, or this provider has said that it does not know them."""
    is_final = provider not in VARYING_PROVIDERS
    answered = {entry.key for entry in _current(entries) if entry.point or (is_final and entry.provider == provider)}
    return answered - _doubtful(entries)


def read_stored(paths: Iterable[Path]) -> Stored:
    stored: Stored = {}
    for entry in _current(read_entries(paths)):
        stored[entry.key] = entry.point or stored.get(entry.key)
    return stored


def store(path: Path, query: str, point: Point | None, provider: str) -> None:
    status = "found" if point else "not found"
    entry: dict[str, object] = {"format": 1, "provider": provider, "query": query, "status": status, "checked": True}
    if point:
        entry |= {"latitude": point[0], "longitude": point[1]}
    with path.open("a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        after_a_cut = file.read(1) not in (b"", b"\n")
        file.write(b"\n" * after_a_cut + json.dumps(entry).encode() + b"\n")


def without_unit(addresses: pd.Series) -> pd.Series:
    return addresses.str.replace(r"(?i),?\s*(#|\b(unit|apt)\b\.?)\s*#?[\w-]+", "", regex=True)


def address_queries(frame: pd.DataFrame, settings: Settings) -> pd.Series:
    """What a geocoder's answer is stored under, for each row that has an address and no coordinates."""
    if "address" not in frame:
        return pd.Series(dtype="str")
    rows = frame[frame["address"].notna() & (frame["latitude"].isna() if "latitude" in frame else True)]
    query = without_unit(rows["address"])
    for key in ("city", "state", "zip"):
        if key in rows:
            query += (", " + rows[key]).fillna("")
    return query + (f", {settings.geocoder.region}" if settings.geocoder.region else "")


def keys_needed(frame: pd.DataFrame, settings: Settings) -> set[str]:
    landmarks = (landmark.address for landmark in settings.landmarks if landmark.address)
    return set(map(query_key, (*address_queries(frame, settings), *landmarks)))


def stored_points(frame: pd.DataFrame, stored: Stored, settings: Settings) -> pd.DataFrame:
    """The latitude and longitude of each row that lacks them and has a stored answer."""
    keys = map_distinct(address_queries(frame, settings), query_key) if stored else pd.Series()
    found = {row: point for row, key in keys.items() if (point := stored.get(key))}
    return pd.DataFrame(list(found.values()), index=list(found), columns=["latitude", "longitude"])


def apply_stored(records: Records, stored: Stored, settings: Settings) -> tuple[int, int]:
    """Give rows their stored coordinates, in place. Returns how many were placed, and how many set aside."""
    frame, found = records.frame, stored_points(records.frame, stored, settings)
    if found.empty:
        return 0, 0
    points = frame.reindex(columns=found.columns)
    points.loc[found.index] = found
    far = far_from_the_rest(points["latitude"], points["longitude"]) & points.index.isin(found.index)
    points[far] = np.nan
    for key in points:
        frame[key] = points[key]
        records.headers.setdefault(key, (f"{key} (geocoded)",))
    return len(found) - int(far.sum()), int(far.sum())


def locate_landmarks(settings: Settings, stored: Stored) -> tuple[Place, ...]:
    places = []
    for landmark in settings.landmarks:
        if landmark.latitude is not None and landmark.longitude is not None:
            places.append(Place(landmark.name, landmark.latitude, landmark.longitude))
        elif point := stored.get(query_key(landmark.address or "")):
            places.append(Place(landmark.name, *point))
    return tuple(places)


def add_distances(records: Records, landmarks: Iterable[Place], units: Units) -> None:
    frame = records.frame
    if not {"latitude", "longitude"} <= set(frame):
        return
    for landmark in landmarks:
        from geopy.distance import great_circle

        located = frame[["latitude", "longitude"]].dropna()
        there = (landmark.latitude, landmark.longitude)
        distances = [great_circle(here, there) for here in located.itertuples(index=False, name=None)]
        key = LANDMARK + header_key(landmark.name)
        frame[key] = pd.Series([d.km if units.metric else d.miles for d in distances], located.index, dtype=float)
        records.headers[key] = (landmark.name,)


def credit(paths: Iterable[Path]) -> list[str]:
    """The attribution that each provider's terms ask for, and any doubt about what is stored."""
    entries = read_entries(paths)
    providers = {entry.provider for entry in entries}
    lines = [line for provider, line in CREDITS.items() if provider in providers]
    if doubtful := _doubtful(entries):
        lines.append(
            f"{len(doubtful):,} geocoded addresses share their point with another, so it may be only their street's; "
            "housing-report geocode looks them up again."
        )
    return lines
