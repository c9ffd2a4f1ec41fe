"""The valuation model against its peers, on the same rows. Each measure is (what, value, lowest, highest)."""

import numpy as np
import pandas as pd

from analysis.models.folds import TEST_FOLD, fold_of
from analysis.sales.load import load_sales
from analysis.sources import source_from
from analysis.stats.errors import log_rmse
from tests.benchmarks import peers
from tests.benchmarks.forward import fitted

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


def held_out(source):
    """The valuer's own held-out estimates, beside the peers': of the test rows or, in a small study, of every row."""
    sales = load_sales(source)
    ours, folds, found = fitted(source, sales).calibration_.intervals.held_out, fold_of(sales.frame["draw"]), []
    for fold in np.unique(folds) if sales.rows_kept < CROSS_VALIDATE_BELOW else [TEST_FOLD]:
        train, test = sales.frame[folds != fold], sales.frame[folds == fold]
        theirs = {peer.__name__: peer(train, test, sales.predictors) for peer in PEERS}
        found.append(ours.loc[test.index].assign(price=test["price"], **theirs))
    return pd.concat(found)


def measure(samples, scratch):
    (scratch / "study.toml").write_text(JOIN)
    found = {}
    for name in DATA_SETS:
        source = source_from([samples / name], scratch / "study.toml" if "ames" in name else None)
        seeds = range(REPEATS if load_sales(source).rows_kept < CROSS_VALIDATE_BELOW else 1)
        found[name] = pd.concat(held_out(source.with_settings(seed=seed)) for seed in seeds)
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
    over_forest, over_catboost = (table["estimate"] / table[peer] for peer in ("forest", "catboost"))
    yield "Our error over CatBoost's, on random splits", np.exp(np.log(over_catboost).mean()), 0, 0.93
    yield "Our error over CatBoost's, in the worst data set", over_catboost.max(), 0, 1.02
    yield "Our error over the forest's", np.exp(np.log(over_forest).mean()), 0, 0.85
    for name, coverage in table["coverage"].items():
        yield f"coverage on {name}", coverage, 0.87, 0.94
