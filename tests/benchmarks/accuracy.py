"""The valuation model against its peers, on the same rows. Each measure is (what, value, lowest, highest)."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from analysis.fitting.folds import calibrating_folds, fit_valuation
from analysis.models.folds import TEST_FOLD, fold_of
from analysis.models.valuation.intervals import Intervals
from analysis.sales.load import load_sales
from analysis.sources import source_from
from analysis.stats.errors import log_rmse
from tests.benchmarks import peers

DATA_SETS = (
    "ames/ames_2580.csv",
    "redfin/bothell_2022_sold.csv",
    "tables/king_county.csv",
    "redfin/tacoma_2024_sold.csv",
    "redfin/reston_2020_sold.csv",
)
JOIN = '[[joins]]\nfile = "parcels.csv"\non = "PID"\nkey = "MapRefNo"\n'
CROSS_VALIDATE_BELOW, REPEATS = 1000, 3
PEERS = (peers.forest, peers.catboost)


def predict(sales, fold):
    """Our model, and the peers, without one fold."""
    unseen = fold_of(sales.frame["draw"]) == fold
    train, test = sales.frame[~unseen], sales.frame[unseen]
    ours = fit_valuation(sales, train).estimate(test)
    is_scored = fold == TEST_FOLD or sales.rows_kept < CROSS_VALIDATE_BELOW
    theirs = {peer.__name__: peer(train, test, sales.predictors, jobs=1) for peer in PEERS if is_scored}
    return ours.assign(**theirs)


def held_out(sales):
    """The test rows or, in a small study, every row. As few other folds calibrate their intervals as in `estimate`."""
    folds = range(TEST_FOLD, max(TEST_FOLD - len(calibrating_folds(sales)), 0) - 1, -1)
    found = pd.concat(Parallel(2)(delayed(predict)(sales, fold) for fold in folds)).sort_index()
    rows = sales.frame.loc[found.index]
    bounds = Intervals(rows, found, fold_of(rows["draw"])).held_out
    return found.join(bounds).assign(price=sales.frame["price"]).dropna(subset="catboost")


def measure(samples, scratch):
    (scratch / "study.toml").write_text(JOIN)
    found = {}
    for name in DATA_SETS:
        source = source_from([samples / name], scratch / "study.toml" if "ames" in name else None)
        sales = load_sales(source)
        seeds = range(1, REPEATS) if sales.rows_kept < CROSS_VALIDATE_BELOW else ()
        found[name] = pd.concat(map(held_out, [sales, *(load_sales(source.with_settings(seed=n)) for n in seeds)]))
    found = pd.concat(found)

    def score(rows):
        errors = {
            name: log_rmse(rows[name].to_numpy(), rows["price"].to_numpy())
            for name in ("estimate", "forest", "catboost")
        }
        return pd.Series(
            {**errors, "coverage": rows["price"].between(rows["low"], rows["high"]).mean(), "rows": len(rows)}
        )

    table = found.groupby(level=0, sort=False).apply(score)
    print(table.round(4).to_string())
    for peer, reach in (("forest", 0.85), ("catboost", 0.96)):
        yield (
            f"RMSE of log price over {peer}'s, geometric mean",
            np.exp(np.log(table["estimate"] / table[peer]).mean()),
            0,
            reach,
        )
    yield "RMSE of log price over catboost's, worst data set", (table["estimate"] / table["catboost"]).max(), 0, 1.02
    for name, coverage in table["coverage"].items():
        yield f"coverage on {name}", coverage, 0.87, 0.94
