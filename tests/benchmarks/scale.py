"""Each command on made-up tables, as each thing about them grows tenfold, and at the stated limits."""

import sys

import numpy as np
import pandas as pd

from analysis.project.scaffold import skeleton, write_files
from analysis.sales.reading.limits import MAX_COLUMNS, MAX_ROWS
from tests.benchmarks.speed import CAP_GIB, COMMAND, cost
from tests.made_up import log_market, write_study
from tests.portal import serving

USUAL = {"rows": 2000, "columns": 30, "levels": 20, "homes": 10}
VALUER = (
    "import sys, pandas, analysis; sales, homes = map(pandas.read_csv, sys.argv[1:]); "
    "valuer = analysis.Valuer().fit(sales); "
    "valuer.predict(homes), valuer.predict_interval(homes), valuer.explain(homes)"
)


def market(rows, columns, levels):
    """Every fourth further column is a category, and a few of them matter."""
    table, random = log_market(rows, seed=7), np.random.default_rng(7)
    spread = max(1, (rows / 5000) ** 0.5)  # a larger market covers more ground
    table["latitude"], table["longitude"] = (
        (table[key].min() + spread * (table[key] - table[key].min())).round(6) for key in ("latitude", "longitude")
    )
    further = {"neighborhood": pd.Series(random.integers(0, levels, rows)).map("Area {}".format)}
    effect = random.normal(0, 0.05, levels)[further["neighborhood"].factorize()[0]]
    for number in range(columns - table.shape[1] - 1):
        values = random.normal(size=rows)
        effect += 0.04 * values * (number < 4)
        as_grade = np.array(list("ABCD"))[np.digitize(values, [-1, 0, 1])]
        further[f"feature {number}"] = as_grade if number % 4 == 3 else (50 + 10 * values).round(1)
    return pd.concat([table, pd.DataFrame(further)], axis=1).assign(price=(table["price"] * np.exp(effect)).round(-2))


def study(folder, rows, columns, levels, homes):
    table = market(rows + homes, columns, levels)
    write_study(folder / "study", table[homes:])
    table[:homes].drop(columns=["price", "sale_date"]).to_csv(folder / "homes.csv", index=False)
    return folder / "study"


def commands(folder, **shape):
    """Seconds, in an order in which each finds in the cache what the ones before it left."""
    table, homes = study(folder, **shape), ("--homes", folder / "homes.csv")
    asked = {
        "check": [COMMAND, "check", table],
        "geocode": [COMMAND, "geocode", table],  # every home has coordinates, so nothing is sent
        "new": [COMMAND, "new", folder / "project", table],
        "results": [COMMAND, "results", table],
        "load_study": [sys.executable, "-c", f"import analysis; analysis.load_study({str(table)!r})"],
        "estimate": [COMMAND, "estimate", table, *homes],
        "roll": [COMMAND, "estimate", table, *homes, "--roll"],
        "value": [COMMAND, "value", table, *homes, "--out", folder / "value"],
        "render": [COMMAND, "render", table, *homes, "--out", folder / "site"],
        "brief": [COMMAND, "brief", table, "--out", folder / "brief"],
        "Valuer": [sys.executable, "-c", VALUER, table / "sales.csv", folder / "homes.csv"],
    }
    return download(folder / "download", table) | {name: cost(*command).seconds for name, command in asked.items()}


def download(folder, table):
    """From a mock of Socrata on this machine, page by page."""
    with serving(pd.read_csv(table / "sales.csv")) as portal:
        write_files(folder, {"study.toml": f'[[downloads]]\nurl = "{portal.url}/resource/abcd-1234.csv"'})
        return {"download": cost(COMMAND, "download", "--settings", folder / "study.toml").seconds}


def project(folder, studies):
    tables = {f"data/town{n}/sales.csv": log_market(300, seed=n).to_csv(index=False) for n in range(studies)}
    write_files(folder, skeleton() | tables)
    asked = {"build": "build", "build again": "build", "names": "names", "publishable": "publishable"}
    asked |= {"edition": "edition", "cache": "cache"}
    return pd.Series({name: cost(COMMAND, command, cwd=folder).seconds for name, command in asked.items()})


def measure(samples, scratch):
    times = {"usual": commands(scratch / "usual", **USUAL)}
    for name, size in USUAL.items():
        times[f"10 x {name}"] = commands(scratch / name, **USUAL | {name: 10 * size})
    table = pd.DataFrame(times).T
    print(table.round(1).to_string())
    for name, row in (table / table.loc["usual"]).drop("usual").iterrows():
        yield f"{name}: the command that slows most ({row.idxmax()})", row.max(), 0, 10
    one, ten = project(scratch / "one", 1), project(scratch / "ten", 10)
    print(pd.DataFrame({"one study": one, "ten": ten}).T.round(1).to_string())
    yield f"10 x studies: the command that slows most ({(ten / one).idxmax()})", (ten / one).max(), 0, 10


def at_the_limits(samples, scratch):
    for name, shape in (("columns", {"columns": MAX_COLUMNS}), ("rows", {"rows": MAX_ROWS, "columns": 14})):
        table = study(scratch / name, **USUAL | shape)
        taken = cost(COMMAND, "render", table, "--out", scratch / name / "site")
        yield f"render at the limit of {name}, GiB", taken.gib, 0, CAP_GIB
