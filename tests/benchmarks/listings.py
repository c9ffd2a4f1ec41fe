"""What remarks and list prices add to next-quarter estimates. Each measure is (what, value, lowest, highest)."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.sales.load import load_sales
from analysis.sources import source_from
from analysis.stats.errors import log_rmse
from tests import listings, made_up
from tests.benchmarks.forward import QUARTERS_BACK, fitted, standing_at

WITH_REMARKS = "mls/arlington_woburn_2005_2015.csv"
WITH_LIST_PRICES = (WITH_REMARKS, "mls/stafford_2020_2024.csv", "mls/austin_condos_all_statuses.csv")
THEME_RUNS = 200


def quarters(source):
    everything = load_sales(source)
    return [standing_at(source, everything, back) for back in QUARTERS_BACK]


def valued(source, past, remarks=lambda rows: rows["remarks"]):
    """The coming sales with their estimates, after `remarks` has rewritten the remarks of every row."""
    found = []
    for sales, coming in past:
        if "remarks" in sales.texts:
            sales = replace(sales, frame=sales.frame.assign(remarks=remarks(sales.frame)))
            coming = coming.assign(remarks=remarks(coming))
        recent = sales.frame[sales.frame["sale_date"] > pd.Timestamp(sales.as_of) - pd.DateOffset(months=3)]
        by_ratio = coming["list_price"] * (recent["price"] / recent["list_price"]).median()
        found.append(fitted(source, sales, coming).value(coming).assign(price=coming["price"], by_ratio=by_ratio))
    return pd.concat(found, ignore_index=True)


def error(rows, column="estimate"):
    return log_rmse(rows[column].to_numpy(float), rows["price"].to_numpy())


def held(rows, prefix=""):
    return rows["price"].between(rows[f"{prefix}low"], rows[f"{prefix}high"]).mean()


def remarks_measures(source):
    past = quarters(source)
    read, unread = valued(source, past), valued(source, past, lambda rows: rows["remarks"].where(rows["price"] < 0))
    bare = valued(source, [(replace(sales, texts=()), coming) for sales, coming in past])
    print(f"RMSE of log price on {len(read)} sales:", [round(float(error(each)), 4) for each in (bare, unread, read)])
    yield "Error with remarks, over that with lists of features", error(read) / error(unread), 0, 0.83
    yield "Error with both, over that with no text", error(read) / error(bare), 0, 0.83
    yield "coverage with remarks", held(read), 0.87, 0.93
    yield "coverage without them", held(unread), 0.87, 0.93
    idle = {
        "shuffled remarks": lambda rows: rows["remarks"].sample(frac=1, random_state=0).set_axis(rows.index),
        "one remark on every row": lambda rows: "lovely home in great location",
    }
    for name, remarks in idle.items():
        yield (
            f"change in error from {name}, in per cent",
            100 * abs(error(valued(source, past, remarks)) / error(unread) - 1),
            0,
            1,
        )


def measure(samples, scratch):
    yield from remarks_measures(source_from([samples / WITH_REMARKS]))
    ratios = []
    for name in WITH_LIST_PRICES:
        source = source_from([samples / name])
        rows = valued(source, quarters(source)).dropna(subset="likely_price")
        ratios.append(error(rows, "likely_price") / error(rows, "by_ratio"))
        print(f"{name}: {len(rows)} sales, RMSE of the likely price {error(rows, 'likely_price'):.4f}")
        yield f"{name}: likely price over the list price times the recent ratio", ratios[-1], 0, 1
        yield f"{name}: coverage of its range", held(rows, "likely_"), 0.87, 0.93
    yield (
        "The likely price's error, over that of the list price times the recent ratio",
        np.exp(np.log(ratios).mean()),
        0,
        0.95,
    )
    themes = pd.concat(listings.theme_claims(seed, scratch / str(seed)) for seed in range(THEME_RUNS))
    yield "a theme's interval holds the truth, in made-up markets", themes["held"].mean(), 0.88, 1
    yield "runs that call an idle theme clear", themes.query("truth == 0").groupby("run")["clear"].any().mean(), 0, 0.1


def timed(samples, scratch):
    """A first `estimate` of the last 200 homes, as the text that the table holds changes."""
    table = pd.read_csv(samples / WITH_REMARKS, dtype=str).dropna(subset="REMARKS")

    def seconds(name, remarks, blank_homes=0):
        rows = table.assign(REMARKS=remarks).dropna(axis=1, how="all")
        homes = rows[-200:].drop(columns=["SOLDPRICE", "SOLDDATE", "STATUS", "ADDRESS", "lat", "lng"])
        homes = homes.assign(**{key: homes[key][blank_homes:] for key in homes.filter(["REMARKS"])})
        folder = made_up.write_study(made_up.write_study(scratch / name, rows[:-200]), homes, name="homes.csv")
        start = time.perf_counter()
        done = made_up.run("estimate", folder / "sales.csv", "--homes", folder / "homes.csv", "--no-cache")
        assert done.returncode == 0, done.stderr
        print(f"{name}: {(taken := time.perf_counter() - start):.1f} s")
        return taken

    without, once = seconds("no remarks", None), seconds("remarks", table["REMARKS"])
    tenfold = np.sum([table["REMARKS"].sample(frac=1, random_state=seed).to_numpy() + " " for seed in range(9)], axis=0)
    yield "A first `estimate` with remarks, over one without", once / without, 0, 1.5
    yield (
        "The same, where one of the homes has none",
        seconds("mixed", table["REMARKS"], blank_homes=1) / without,
        0,
        1.5,
    )
    yield "ten times the text, over once", seconds("tenfold", tenfold + table["REMARKS"]) / once, 0, 10
