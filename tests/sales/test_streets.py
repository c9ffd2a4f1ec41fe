"""Map layers, the `streets` command against a server on this machine, and what a public map gives away."""

import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

import numpy as np
import pytest

from analysis import inputs, web
from analysis.errors import InputError
from analysis.findings.describe import describe
from analysis.present.figures import maps, style
from analysis.present.formats import Voice
from analysis.project.study_copy import study_files
from analysis.results import Results
from analysis.sales.places import streets
from analysis.settings import Settings
from analysis.sources import source_from
from analysis.stats.spatial import neighbour_groups
from tests import made_up

TABLE = made_up.log_market(120)


def nodes(*points):
    return [{"lon": east, "lat": north} for east, north in points]


A, B, C, D = (-72.49, 42.31), (-72.47, 42.31), (-72.47, 42.32), (-72.49, 42.32)
ISLAND = nodes((-72.48, 42.314), (-72.478, 42.314), (-72.478, 42.316), (-72.48, 42.314))
ROAD = {"type": "way", "tags": {"highway": "primary", "name": "Long $x$ Road", "lanes": "2"}}
ANSWER = {
    "elements": [
        ROAD | {"geometry": nodes((-72.5, 42.335), (-72.465, 42.335), (-72.43, 42.34))},
        {
            "type": "relation",
            "tags": {"natural": "water"},
            "members": [
                {"type": "way", "role": "outer", "geometry": nodes(A, B, C)},
                {"type": "way", "role": "inner", "geometry": ISLAND},
                {"type": "way", "role": "outer", "geometry": nodes(A, D, C)},
            ],
        },
    ]
}


@pytest.fixture
def overpass(monkeypatch):
    """Gives the `replies` in turn, each a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            query = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["data"][0]
            server.asked.append((query, self.headers["User-Agent"]))
            status, body = server.replies.pop(0)
            self.send_response(status)
            self.send_header("Retry-After", "1")
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.waits, server.url = [], [], f"http://127.0.0.1:{server.server_port}/api/interpreter"
        monkeypatch.setattr(streets, "PUBLIC_SERVER", server.url)
        monkeypatch.setattr(web.time, "sleep", server.waits.append)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def price_map(sales, **settings):
    results = Results("town", "Town", Settings(**settings), sales, describe(sales))
    with style.styled():
        figure = maps.prices(results, Voice.of(sales)).figure
        return figure.axes[0], style.to_svg(figure)


def test_streets_are_fetched_once_after_a_pause_and_then_drawn_with_their_credit(overpass, study):
    folder, overpass.replies = study(TABLE), [(429, "busy"), (504, "busy"), (200, ANSWER)]
    with inputs.recording(before := inputs.Record()):
        made_up.load(folder)
    assert "Stored 2" in streets.store_streets(source_from([folder]))
    assert "already" in streets.store_streets(source_from([folder]))
    assert (len(overpass.asked), overpass.waits, before.is_current()) == (3, [30, 60], False)
    query, agent = overpass.asked[0]
    assert query.startswith("[out:json][timeout:180][bbox:42.27,-72.53,42.38,-72.4]")
    assert agent.startswith("housing-report/")
    sales = made_up.load(folder)
    road, lake = sales.map_layers.shapes
    assert (road.kind, lake.kind, np.isnan(lake.points[:, 0]).sum()) == ("main street", "water", 2)
    axes, _ = price_map(sales)
    assert "Long $x$ Road" in [text.get_text() for text in axes.texts]
    assert "© OpenStreetMap contributors" in axes.get_xlabel()
    assert max(artist.zorder for artist in (*axes.lines, *axes.patches)) < axes.collections[0].zorder
    assert "sales.csv.streets.geojson" in study_files(source_from([folder]), sales, [])


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ([(200, ANSWER | {"remark": "runtime error: Query timed out"})], "did not finish"),
        ([(429, "")] * 3, "too many requests"),
        ([(400, "")], "HTTP 400"),
        ([(200, "<?xml version='1.0'?><html>runtime error: the server is too busy</html>")] * 3, "a web page"),
        ([(200, '{"elements": [')], "could not be read"),
        ([(200, {"elements": []})], "no street or water"),
    ],
)
def test_a_failure_leaves_what_was_stored(overpass, study, replies, message):
    folder, overpass.replies = study(TABLE), list(replies)
    (stored := folder / "sales.csv.streets.geojson").write_text("damaged")
    with pytest.raises(InputError, match=message):
        streets.store_streets(source_from([folder]), overpass.url, refresh=True)
    assert (stored.read_text(), overpass.replies) == ("damaged", [])


def test_a_metro_is_asked_only_for_its_larger_roads():
    town, metro = (streets.query_for(streets.Box(-122.5, 47, -122.5 + side, 47 + side)) for side in (0.2, 1))
    assert ("residential" in town, "residential" in metro, "tertiary" in metro) == (True, False, True)


@pytest.mark.parametrize("text", ["[]", "{", '{"type": "LineString", "coordinates": [[500000, 4000000], [1, 2]]}'])
def test_a_layer_that_cannot_be_read_or_placed_is_an_error(study, text):
    folder = study(TABLE, 'map_layers = ["roads.geojson"]')
    (folder / "roads.geojson").write_text(text)
    with pytest.raises(InputError, match=r"roads\.geojson: this (cannot be read as a map|map is not in degrees)"):
        made_up.load(folder)


def test_a_public_map_shows_no_home_and_no_price_of_its_own(sales_of):
    sales = sales_of(TABLE)
    dearest = sales.frame["price"].where(sales.frame.index != sales.frame["sale_date"].idxmax(), 9e6)
    sales = replace(sales, frame=sales.frame.assign(price=dearest))
    public, private = (price_map(sales, show_addresses=shown)[0].collections[0] for shown in (False, True))
    assert public.get_array().max() < 1e6 < private.get_array().max()
    assert not set(map(tuple, public.get_offsets())) & set(map(tuple, private.get_offsets()))
    for count in (4, 5, 9, 10, 503):
        groups = neighbour_groups(np.random.default_rng(count).normal(size=(count, 2)), 5)
        assert all(5 <= len(rows) < 10 for rows in groups)
        assert sorted(row for rows in groups for row in rows) == list(range(count * (count >= 5)))


def test_a_dense_net_of_streets_adds_little_to_a_map(study):
    random = np.random.default_rng(0)
    lines = (
        random.uniform([-72.5, 42.3], [-72.43, 42.35], (20_000, 1, 2)) + random.normal(0, 5e-4, (20_000, 3, 2))
    ).tolist()
    features = [
        {
            "type": "Feature",
            "properties": {"highway": kind},
            "geometry": {"type": "MultiLineString", "coordinates": some},
        }
        for kind, some in (("primary", lines[:1500]), ("residential", lines[1500:]))
    ]
    folder = study(TABLE)
    plain = price_map(made_up.load(folder))[1]
    (folder / "sales.csv.streets.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    assert 0 < len(price_map(made_up.load(folder))[1]) - len(plain) < 150_000  # A site has up to eight such files.
