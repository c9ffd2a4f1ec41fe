"""Times as ratios within one run, memory and size. Each measure is (what, value, lowest, highest)."""

import json
import os
import statistics
import subprocess
import sys
import sysconfig
import time
import zipfile
from contextlib import suppress
from functools import partial
from itertools import count, product
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

import numpy as np
import pandas as pd
import psutil

from analysis.assets import files_under
from analysis.findings.trend import find_trend
from analysis.models.totals import valuation_columns
from analysis.models.valuation.additive import AdditiveModel
from analysis.project.quarto import find_quarto
from analysis.project.scaffold import skeleton, write_files
from tests import made_up
from tests.benchmarks import peers
from tests.made_up import ROOT, load

COMMAND = Path(sysconfig.get_path("scripts"), "housing-report")
CAP_GIB = 12  # a command that takes more is stopped, and so fails


class Cost(NamedTuple):
    seconds: float
    gib: float  # the peak, summed over all of its processes


def cost(*command, cwd=None, cache=None):
    environment = os.environ | {"QUARTO_PYTHON": sys.executable} | ({"XDG_CACHE_HOME": str(cache)} if cache else {})
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        list(map(str, command)), cwd=cwd, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    ticks, family = count(), [process]
    while process.poll() is None:
        with suppress(psutil.Error):
            if not next(ticks) % 10:  # Looking for children at every tick would take time from the command.
                family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family if each.is_running()))
        if peak > CAP_GIB * 2**30:
            process.terminate()
        time.sleep(0.05)
    assert process.returncode == 0, command
    found = Cost(time.perf_counter() - start, peak / 2**30)
    print(f"       {found.seconds:6.1f} s {found.gib:5.2f} GiB ", *(Path(part).name for part in command))
    return found


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def forest_seconds(X, y):
    taken = seconds(lambda: peers.published_forest().fit(X, y))
    print(f"       {taken:6.1f} s            the published forest on {len(y):,} rows")
    return taken


def start_up(samples):
    commands = {
        "pandas": [sys.executable, "-c", "import pandas"],
        "check": [COMMAND, "check", samples / "redfin/tacoma_2024_sold.csv"],
        "help": [COMMAND, "--help"],
    }

    def once(command):
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True))

    rounds = [{name: once(command) for name, command in commands.items()} for _ in range(9)]
    pandas, check, usage = (statistics.median(each[name] for each in rounds) for name in commands)
    yield "`check` on 350 rows, over importing pandas", check / pandas, 0, 3
    yield "`--help`, over importing pandas", usage / pandas, 0, 1


def unit_of_time(samples):
    ames = pd.read_csv(samples / "ames/ames_2580.csv").iloc[:, 2:].sample(frac=0.8, random_state=0)
    return forest_seconds(pd.get_dummies(ames.drop(columns="SalePrice")).fillna(0), ames["SalePrice"])


def shipped_project(project, forest):
    chapters = {f"report/chapters/{path.name}": path for path in (ROOT / "report/chapters").iterdir()}
    write_files(project, skeleton() | chapters | files_under(ROOT, "data/ames", "data/sacramento"))

    table = project / "data/ames/ames.csv"
    every = pd.read_csv(table, dtype=str, keep_default_na=False)
    every[(every["Yr.Sold"] < "2010") | (every["Mo.Sold"].astype(int) < 6)].to_csv(table, index=False)
    first = cost(COMMAND, "build", cwd=project)
    yield "First `make report`, without Ames's last month", first.seconds / forest, 0, 2.3
    yield "Its memory, in GiB", first.gib, 0, 2
    every.to_csv(table, index=False)
    yield "`make report` again, with that month", cost(COMMAND, "build", cwd=project).seconds / forest, 0, 2
    yield "`make report` with nothing changed", cost(COMMAND, "build", cwd=project).seconds / forest, 0, 0.05
    configuration = (project / "_quarto.yml").read_text()
    without_us = "".join(line for line in configuration.splitlines(True) if "_render.py" not in line)

    def render_with(text):
        (project / "_quarto.yml").write_text(text)
        return cost(find_quarto(), "render", cwd=project).seconds

    cost(COMMAND, "prepare", cwd=project)
    alone, unchanged = zip(*((render_with(without_us), render_with(configuration)) for _ in range(3)), strict=True)
    ratio = statistics.median(unchanged) / statistics.median(alone)
    yield "`quarto render` with nothing changed, over Quarto alone", ratio, 0, 1.05


def branded_project(samples, project, forest):
    """From a Redfin download, whose header for dues has a slash in it."""
    cost(COMMAND, "new", project, samples / "redfin/tacoma_2024_sold.csv")
    brand = 'color: {primary: "#7a1f3d"}\nlogo: {medium: logo.png}\ntypography: {base: Georgia}\n'
    write_files(project, {"_brand.yml": brand, "logo.png": ROOT / "docs/report.png"})
    cost(COMMAND, "build", cwd=project)
    yield (
        "`build` of a branded project with nothing changed",
        cost(COMMAND, "build", cwd=project).seconds / forest,
        0,
        0.05,
    )
    yield "`preview` of it, from saving a chapter to seeing it", chapter_seconds(project) / forest, 0, 0.25


def chapter_seconds(project):
    """The median of three saves, each made while the whole site is still being rendered from the one before."""
    with subprocess.Popen([COMMAND, "preview"], cwd=project, stderr=subprocess.PIPE, text=True) as process:

        def save_and_see(words):
            (project / "report/chapters/commentary.qmd").write_text(f"# Commentary\n\n{words}\n")
            next(line for line in process.stderr if "The page is up to date" in line)
            assert words.encode() in urlopen(f"{address}report/studies/commentary.html").read()

        try:
            address = next(line for line in process.stderr if "Browse at" in line).split()[2]
            times = [seconds(partial(save_and_see, f"Note number {number}.")) for number in range(3)]
        finally:
            process.terminate()
    print("      ", *(f"{each:6.1f} s" for each in times), " preview")
    return statistics.median(times)


def small_study(samples, scratch, forest):
    tacoma = samples / "redfin/tacoma_2024_sold.csv"
    results = cost(COMMAND, "results", tacoma, "--no-cache")
    yield "First `results` of Tacoma, 350 sales", results.seconds / forest, 0, 0.25
    # The branded project has the same sales, and so has left their fits in the usual cache.
    render = cost(COMMAND, "render", tacoma, "--out", scratch / "tacoma", cache=scratch / "empty")
    yield "First `render` of Tacoma", render.seconds / forest, 0, 0.8


def questions(samples, scratch, forest):
    bothell, homes = samples / "redfin/bothell_2022_sold.csv", scratch / "homes.csv"

    def ask(command, area, *options):
        homes.write_text(f"living_area,beds,baths,latitude,longitude\n{area},4,2.5,47.79,-122.2\n")
        return cost(COMMAND, command, bothell, "--homes", homes, *options).seconds

    first, second = ask("estimate", 2300), ask("estimate", 1900)
    yield "First `estimate` on Bothell, 10,000 records", first / forest, 0, 0.5
    yield "The next, for another home", second / forest, 0, 0.15
    value = ask("value", 2100, "--out", scratch / "value")
    yield "`value` of one home on that study", value / forest, 0, 0.3
    sales = load(bothell).frame
    sales.sample(100, random_state=0)[["living_area", "beds", "baths", "latitude", "longitude"]].assign(
        latitude=lambda rows: rows["latitude"] + 0.001  # They must be new homes, and not these sales.
    ).to_csv(homes, index=False)
    hundred = cost(COMMAND, "value", bothell, "--homes", homes, "--out", scratch / "value")
    yield "`value` of 100 homes", hundred.seconds / forest, 0, 1.2
    yield "Their memory, in GiB", hundred.gib, 0, 1
    sales[sales["part"] == "training"][:1][["url", "living_area"]].to_csv(homes, index=False)
    sold = cost(COMMAND, "estimate", bothell, "--homes", homes)
    yield "`estimate` of a sold home whose fold is not yet fitted", sold.seconds / forest, 0, 0.5


def briefs(samples, scratch, forest):
    """King County has the ZIP codes for 30 pages, which Bothell has not."""
    bothell, king = samples / "redfin/bothell_2022_sold.csv", samples / "tables/king_county.csv"
    for table in (bothell, king):
        cost(COMMAND, "brief", table, "--out", scratch / "brief")  # This fits the study.
    one = cost(COMMAND, "brief", bothell, "--out", scratch / "brief")
    yield "One `brief` on a fitted study", one.seconds / forest, 0, 0.3
    places = [f"--where=zip={code}" for code in load(king).frame["zip"].value_counts().index[:30]]
    each = cost(COMMAND, "brief", king, *places, "--each", "zip", "--out", scratch / "briefs")
    yield "A `brief` for each of 30 King County ZIP codes", each.seconds / forest, 0, 1.5


def an_event(samples, scratch, forest):
    """Any edit of the settings has the sales read and described again, so another edit is timed beside the event."""
    event = 'events = [{name = "A", date = 2021-01-01, latitude = 47.76, longitude = -122.2, radius = 1}]'
    times = []
    for text in ("", 'title = "Bothell"', event):
        (settings := scratch / "event.toml").write_text(text)
        times.append(cost(COMMAND, "results", samples / "redfin/bothell_2022_sold.csv", "--settings", settings).seconds)
    yield "`results` of a fitted study, after an event is added", times[2] / forest, 0, 0.3
    yield "What the event itself adds to that", max(times[2] - times[1], 0) / forest, 0, 0.3


def metro(samples, scratch, forest):
    whole = cost(COMMAND, "render", samples / "seattle_metro", "--out", scratch / "metro")
    yield "`render` of the Seattle metro area, 196,026 records", whole.seconds / forest, 0, 6
    yield "The metro's memory, in GiB", whole.gib, 0, 2
    yield "The metro's site, in MB", megabytes_in(scratch / "metro"), 0, 40
    sales = load(samples / "seattle_metro")
    model = AdditiveModel(valuation_columns(sales)).fit(sales.frame, sales.frame["price"])
    yield "The index of all the metro's places", seconds(lambda: find_trend(sales, model)) / forest, 0, 0.5
    (scratch / "roads.geojson").write_text(json.dumps(made_up_streets(sales.frame)))
    (settings := scratch / "streets.toml").write_text('map_layers = ["roads.geojson"]')
    cost(COMMAND, "render", samples / "seattle_metro", "--settings", settings, "--out", scratch / "streets")
    yield "What streets add to it, in MB", megabytes_in(scratch / "streets") - megabytes_in(scratch / "metro"), 0, 2


def megabytes_in(folder):
    return sum(path.stat().st_size for path in folder.rglob("*")) / 1e6


def made_up_streets(sales):
    """Ames's real roads, laid side by side until they cover the sales."""
    roads = json.loads((ROOT / "data/ames/roads.geojson").read_text())["features"]
    lines = [(road["properties"], np.array(line)) for road in roads for line in road["geometry"]["coordinates"]]
    points = np.vstack([line for _, line in lines])
    corner, size = points.min(axis=0), np.ptp(points, axis=0)
    low, high = sales[["longitude", "latitude"]].quantile([0.001, 0.999]).to_numpy()
    features = [
        {"type": "Feature", "properties": tags, "geometry": {"type": "LineString", "coordinates": moved.tolist()}}
        for start in product(*map(np.arange, low, high, size))
        for tags, line in lines
        for moved in [(line - corner + start).round(5)]
    ]
    return {"type": "FeatureCollection", "features": features}


def every_sale(samples, scratch):
    """The slowest case: every home is among the sales, so each is cross-fitted."""
    king = samples / "tables/king_county.csv"
    sales = load(king)
    forest = forest_seconds(peers.with_dummies(sales.frame, sales.test, sales.predictors)[0], sales.frame["price"])
    yield (
        "`estimate` of all 21,613 King County sales, over a forest on them",
        cost(COMMAND, "estimate", king, "--homes", king).seconds / forest,
        0,
        1,
    )


def measure(samples, scratch):
    yield from start_up(samples)
    # A shared machine's speed drifts within minutes, so the unit is timed again before each group.
    yield from shipped_project(scratch / "project", unit_of_time(samples))
    yield from branded_project(samples, scratch / "branded", unit_of_time(samples))
    for group in (small_study, questions, briefs, an_event, metro):
        yield from group(samples, scratch, unit_of_time(samples))


def register(samples, scratch):
    """A zipped register, as a county publishes it. Some parcels have two buildings, and most sold more than once."""
    random, buildings = np.random.default_rng(0), made_up.log_market(300_000)
    buildings["parcel"] = buildings["parcel"].mask(buildings.index % 30 == 0, buildings["parcel"].shift(-1))
    sold = buildings.sample(500_000, replace=True, random_state=0)
    days = pd.Timestamp("2000-01-01") + pd.to_timedelta(random.integers(0, 9000, len(sold)), "D")
    sales = sold[["parcel"]].assign(sale_date=days, price=(sold["price"] * random.lognormal(0, 0.1, len(sold))).round())
    with zipfile.ZipFile(path := scratch / "county.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sales.csv", sales.to_csv(index=False))
        archive.writestr("buildings.csv", buildings.drop(columns=["sale_date", "price"]).to_csv(index=False))
    forest, found = unit_of_time(samples), cost(COMMAND, "check", path)
    yield "`check` on a zipped register of 500,000 sales", found.seconds / forest, 0, 3
    yield "The register's memory, in GiB", found.gib, 0, 2
