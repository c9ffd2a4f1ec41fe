"""Stand at past dates and value the next quarter, as `estimate` does."""

import numpy as np
import pandas as pd

from analysis.findings.homes import value_homes
from analysis.fitting.cache import Cache
from analysis.fitting.jobs import running
from analysis.fitting.valuer import as_homes, fold_of_each
from analysis.fitting.valuer_jobs import ValuerJobs
from analysis.models.totals import valuation_columns
from analysis.progress import silent
from analysis.sales.load import load_sales
from analysis.sources import source_from
from analysis.stats.errors import log_rmse, median_error
from tests.benchmarks import peers

FIRST_SIX = (
    "redfin/bothell_2022_sold.csv",
    "seattle_metro/renton_*.csv",
    "dated/seattle_2010_2016.csv",
    "dated/lucas_county_1993_1998.csv",
    "dated/london_terraced_2018_2024.csv",
    "dated/daegu_apartments_2007_2017.csv",
)
MARKETS = (*FIRST_SIX, "mls/arlington_woburn_2005_2015.csv", "mls/stafford_2020_2024.csv")
QUARTERS_BACK = (3, 2, 1)
LEVELS = ["cheapest third", "middle third", "dearest third"]
MIN_SEGMENT = 100
AMPLE_SALES = 400  # With this many in three quarters, a market has recent comparables for nearly every home.
COMPARED = 300  # This many of a quarter's sales, which are in a random order, get comparables.


def fitted(source, sales, homes=None):
    """The valuer, with the folds that the homes need. The benchmarks share its fits through their own cache."""
    with running(Cache.of_user(), silent) as runner:
        return ValuerJobs(source, sales).valuer(runner, () if homes is None else set(fold_of_each(homes, sales)))


def standing_at(source, everything, back):
    """The study as it was some quarters before its end, and the next quarter's sales as homes to value."""
    last = pd.Timestamp(everything.as_of)
    date, until = (last - pd.DateOffset(months=3 * quarters) for quarters in (back, back - 1))
    sales = load_sales(source.with_settings(as_of=date.date()))
    coming = everything.frame[everything.frame["sale_date"].between(date, until, "right")]
    return sales, as_homes(coming.reindex(columns=sales.frame.columns).reset_index(drop=True))


def amounts(home):
    adjusted = [sale.adjusted_price for sale in home.comparables]
    found = {"estimate": home.estimate, "low": home.low, "high": home.high, "type": home.facts.get("property_type")}
    if adjusted:
        found["comparables"] = home.comparables_value
        found["within"] = float(min(adjusted) <= home.estimate <= max(adjusted))
        found["recent"] = np.mean([sale.age_months <= 12 for sale in home.comparables])
    return found


def next_quarter(source, everything, back):
    sales, coming = standing_at(source, everything, back)
    sales = sales.without_remarks  # CatBoost gets none either.
    empty = dict.fromkeys(("notes", "use_comparables", "skip_comparables"), [()] * len(coming))
    homes = coming.assign(price=np.nan, problem=None, not_a_home=False, listing=False, **empty)
    ours = pd.DataFrame(map(amounts, value_homes(homes, fitted(source, sales, homes), compared=COMPARED)))
    theirs = peers.catboost(sales.frame, coming, valuation_columns(sales))
    # A price level goes by the estimates, since a price would select its own error.
    levels = pd.qcut(ours["estimate"].rank(method="first"), 3, LEVELS)
    return ours.assign(price=coming["price"], catboost=theirs, back=back, level=levels)


def _about_each_quarters_level(rows):
    """Our error had we known each quarter's level, which is the most that a better index could gain."""
    errors = np.log(rows["estimate"] / rows["price"])
    return np.sqrt(np.mean((errors - errors.groupby(rows["back"].to_numpy()).transform("mean")) ** 2))


def _shared_with_the_peer(rows):
    """The share of our squared error in sales that both models miss, the same way, by thrice our median miss."""
    ours, theirs = (np.log(rows[name] / rows["price"]).to_numpy() for name in ("estimate", "catboost"))
    both = (np.minimum(abs(ours), abs(theirs)) > 3 * np.median(abs(ours))) & (ours * theirs > 0)
    return np.sum(ours[both] ** 2) / np.sum(ours**2)


def score(rows):
    ours, theirs = (log_rmse(rows[name].to_numpy(), rows["price"].to_numpy()) for name in ("estimate", "catboost"))
    held = rows["price"].between(rows["low"], rows["high"])
    compared = rows.dropna(subset="comparables")
    by_grid, by_model = (median_error(compared[name], compared["price"]) for name in ("comparables", "estimate"))
    return {
        "within": compared["within"].mean(), "grid over model": by_grid / by_model,
        "recent": compared["recent"].mean(),
        "rows": len(rows), "ours": ours, "catboost": theirs, "ratio": ours / theirs, "coverage": held.mean(),
        "ratio at the true level": _about_each_quarters_level(rows) / theirs,
        "shared": _shared_with_the_peer(rows),
        "worst quarter": held.groupby(rows["back"]).mean().min(),
    }  # fmt: skip


def by_segment(rows):
    """A range's width is its high over its low. The width needed would just have held 90% of the prices."""
    rows = rows.assign(held=rows["price"].between(rows["low"], rows["high"]), width=rows["high"] / rows["low"])
    rows = rows.assign(error=rows["price"] / rows["estimate"])
    summary = {"sales": ("held", "size"), "held": ("held", "mean"), "width": ("width", "median")}
    summary["needed"] = ("error", lambda errors: errors.quantile(0.95) / errors.quantile(0.05))
    return pd.concat(rows.groupby(key, observed=True).agg(**summary) for key in ("level", "type"))


def measure(samples, scratch):
    scores = {}
    for name in MARKETS:
        source = source_from(list(samples.glob(name)))
        everything = load_sales(source)
        rows = pd.concat((next_quarter(source, everything, back) for back in QUARTERS_BACK), ignore_index=True)
        scores[name], segments = score(rows), by_segment(rows)
        print(name, {key: round(float(value), 4) for key, value in scores[name].items()}, segments.round(3), sep="\n")
        yield f"coverage, {name}", scores[name]["coverage"], 0.87, 0.95
        for segment, held in segments["held"][segments["sales"] >= MIN_SEGMENT].items():
            yield f"coverage, {name}, {segment}", held, 0.83, 0.97
        if len(rows) >= AMPLE_SALES:
            yield f"comparables of the last twelve months, {name}", scores[name]["recent"], 0.9, 1
    table = pd.DataFrame(scores).T
    ratios = np.log(table["ratio"])
    yield "Our error over CatBoost's, in the first six markets", np.exp(ratios[list(FIRST_SIX)].mean()), 0, 0.94
    yield "Our error over CatBoost's, in all eight", np.exp(ratios.mean()), 0, 0.94
    yield "Our error over CatBoost's, in the worst market", table["ratio"].max(), 0, 0.99
    yield "The comparables' median error over ours", table["grid over model"].mean(), 0, 1.08
