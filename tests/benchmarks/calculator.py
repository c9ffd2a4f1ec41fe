"""The calculator through its own form, against the prices. Each measure is (what, value, lowest, highest)."""

import shutil

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from analysis.fitting.cache import Cache
from analysis.fitting.jobs import running
from analysis.fitting.valuer_jobs import ValuerJobs
from analysis.models.valuation.meanings import is_grade
from analysis.pipeline.run import results_of
from analysis.progress import silent
from analysis.sales.segments import segment_columns
from analysis.sources import source_from
from analysis.stats.intervals import share
from tests.calculators import page_of, typed_in
from tests.made_up import ROOT

MIN_GROUP = 40


def valued(source, browser):
    """Each sale that the form accepts, with its price brought to the calculator's date by the market's level."""
    results = results_of(source)
    sales = results.sales
    with running(Cache.of_user(), silent) as runner:
        rates = runner.result(ValuerJobs(source, sales).whole).additive_
    rows = sales.frame[sales.frame["market"] & sales.frame["sale_date"].notna()]
    rows = rows.assign(price=rows["price"] * rates.market_growth(rows, rows["sale_date"], pd.Timestamp(sales.as_of)))
    return sales, rows.join(typed_in(page_of(results, browser), results, rows)).dropna(subset="estimate")


def groups(sales, rows):
    keys = [column.key for column in (*filter(is_grade, sales.predictors), *segment_columns(sales))]
    yield from ((key, rows[key]) for key in keys)
    yield "decade built", rows["year_built"] // 10 * 10
    yield "tenth of the estimate", pd.qcut(rows["estimate"].rank(method="first"), 10, labels=False)


def by_group(sales, rows):
    found = []
    for kind, levels in groups(sales, rows):
        for level, own in rows.groupby(levels):
            if len(own) >= MIN_GROUP:
                held = share(own["price"].between(own["low"], own["high"]))
                found.append((kind, level, len(own), (own["estimate"] / own["price"]).median(), held.value, held.high))
    return pd.DataFrame(found, columns=["kind", "level", "sales", "ratio", "held", "held at most"])


def measure(samples, scratch):
    studies = {
        "Ames": ROOT / "data/ames",
        "Bothell": samples / "redfin/bothell_2022_sold.csv",
        "Stafford": samples / "mls/stafford_2020_2024.csv",
    }
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, path in studies.items():
            sales, rows = valued(source_from([path]), browser)
            table = by_group(sales, rows)
            off = (table["ratio"] - 1).abs()
            print(f"{name}: {len(rows)} sales in {len(table)} groups, of which the range held", end=" ")
            print(f"{rows['price'].between(rows['low'], rows['high']).mean():.3f}")
            print(table[(off > 0.07) | (table["held"] < 0.8) | (table["held at most"] < 0.87)].round(3).to_string())
            yield f"{name}: the calculator's worst group, from its prices", np.max(off), 0, 0.1
            yield f"{name}: groups whose range holds clearly under 85%", (table["held at most"] < 0.85).sum(), 0, 0
