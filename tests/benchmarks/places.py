"""Whether a place's change can be trusted. Each measure is (what, value, lowest, highest)."""

from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from analysis.findings.trend import Indices
from analysis.models.totals import valuation_columns
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.algebra import robust_sd
from analysis.sales.calendar import YEAR, Calendar
from analysis.sales.load import load_sales
from analysis.sources import source_from
from tests.benchmarks.honesty import FIRST_SEED, RUNS
from tests.drifting import DRIFTING

SEOUL = """price_scale = 10000
currency = "₩"
area_unit = "sqm"
[columns]
price = "dealAmount"
living_area = "excluUseAr"
sale_year = "dealYear"
sale_month = "dealMonth"
neighborhood = "umdNm"
"""
REAL = {
    "Seattle": ("dated/seattle_2010_2016.csv", "", "neighborhood"),
    "The metro area": ("seattle_metro", "", "zip"),
    "Stafford": ("mls/stafford_2020_2024.csv", "", "neighborhood"),
    "Seoul": ("registers/seoul_seongdong.parquet", SEOUL, "neighborhood"),
}
MONTHS_BACK = (0, 6, 12, 18, 24)
AMPLE, FEWEST, FEWEST_TO_CHECK = 15, 8, 4


def fitted(sales, rows):
    """The study of some of the sales, its additive model, and each sale's price with its home's worth taken out."""
    frame = sales.frame[rows].reset_index(drop=True)
    part = replace(sales, frame=frame, calendar=Calendar.from_dates(frame["sale_date"]))
    model = AdditiveModel(valuation_columns(part)).fit(frame, frame["price"])
    scatter = robust_sd(model.residuals_)
    adjusted = model.adjusted_ - model.residuals_ + model.residuals_.clip(-3 * scatter, 3 * scatter)
    return part, model, frame.assign(adjusted=adjusted, month=frame["sale_date"].dt.to_period("M"))


def own_change(rows, last, length, fewest):
    """From a place's own sales alone: the yearly change in logs, and its variance."""
    now, then = (rows["adjusted"][rows["month"].between(end - length + 1, end)] for end in (last, last - YEAR))
    if min(len(now), len(then)) < fewest:
        return np.nan, np.nan
    return now.mean() - then.mean(), now.sem() ** 2 + then.sem() ** 2


def own_window(rows, last):
    """The shortest window that the place's own sales fill, as an index of those alone would take."""
    a_month = rows["month"].between(last - 2 * YEAR + 1, last).sum() / (2 * YEAR)
    return next((length for length in (3, 6) if a_month * length >= AMPLE), YEAR)


def squared_errors(sales, key, last):
    """For each place and each half in turn, less the other half's own noise."""
    known, is_first = sales.frame["sale_date"] <= last.end_time, sales.frame["draw"] < 0.5
    halves = [fitted(sales, known & half) for half in (is_first, ~is_first)]
    for (part, model, ours), (_, _, theirs) in (halves, halves[::-1]):
        indices = Indices.of(part, model)
        if not (indices and (market := indices.whole.over(YEAR))):
            continue
        end, own, other = (
            pd.Period(market.period.last, "M"),
            dict(list(ours.groupby(key))),
            dict(list(theirs.groupby(key))),
        )
        for name, trend in indices.by(part.frame[key]).items():
            if name in other:
                length = own_window(own[name], end)
                truth, noise = own_change(other[name], end, market.window_months, FEWEST_TO_CHECK)
                long_truth, long_noise = own_change(other[name], end, length, FEWEST_TO_CHECK)
                alone = own_change(own[name], end, length, FEWEST)[0]
                yield {
                    "place": name,
                    "own sales": (alone - truth) ** 2 - noise,
                    "own sales, on their own months": (alone - long_truth) ** 2 - long_noise,
                    "the market": (np.log1p(market.total.value) - truth) ** 2 - noise,
                    "ours": (np.log1p(trend.over(YEAR).total.value) - truth) ** 2 - noise,
                }


def checked(name, samples, scratch):
    path, settings, key = REAL[name]
    (scratch / f"{name}.toml").write_text(settings, encoding="utf-8")
    with threadpool_limits(1):
        sales = load_sales(source_from([samples / path], scratch / f"{name}.toml"))
        latest = sales.calendar.months[sales.calendar.latest]
        return pd.DataFrame(row for back in MONTHS_BACK for row in squared_errors(sales, key, latest - back)).dropna()


def halves(samples, scratch):
    ratios = []
    for name, errors in zip(REAL, Parallel(2)(delayed(checked)(name, samples, scratch) for name in REAL), strict=True):
        points = 100 * np.sqrt(errors.drop(columns="place").mean().clip(lower=0))
        gaps = (errors["ours"] - errors["the market"]).groupby(errors["place"]).sum()
        print(name, errors["place"].nunique(), "places,", len(errors), "checks:", points.round(1).to_dict())
        ratios.append(points["ours"] / points[["own sales", "own sales, on their own months"]])
        yield (
            f"{name}: standard errors by which places' changes are worse than the market's",
            gaps.mean() / gaps.sem(),
            -np.inf,
            2,
        )
    same_check, own_months = np.mean(ratios, axis=0)
    yield "A place's error, over that of its own sales alone", same_check, 0, 0.6
    yield "The same, where its own sales are checked on their own longer months", own_months, 0, 0.6


def made_up_markets(samples, scratch, runs=RUNS, first_seed=FIRST_SEED):
    seeds = range(first_seed, first_seed + runs)
    for name, market in DRIFTING.items():
        claims = pd.concat(Parallel(2)(delayed(market.claims)(seed, scratch / f"{name}-{seed}") for seed in seeds))
        held = claims.groupby("change")["held"].mean()
        yearly = claims[claims["change"] == "12m"]
        print(
            name,
            held.round(3).to_dict(),
            f"half a yearly interval: {(yearly['high'] - yearly['low']).median() / 2:.3f}",
        )
        yield f"{name}: a place's interval holds its true change, over the worst span", held.min(), 0.88, 1
        if name == "flat":
            yield (
                "Runs of a flat market in which any place is said to have changed",
                claims.groupby("run")["said"].any().mean(),
                0,
                0.1,
            )
