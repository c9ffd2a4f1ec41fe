"""How often the claims are right, on made-up markets. Each measure is (what, value, lowest, highest)."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from tests.changes import MOVING_MARKETS
from tests.markets import MARKETS
from tests.places import PLACES
from tests.signs import FEATURES, verdicts

RUNS = 100
FIRST_SEED = 1000  # the tests, and the trials that shaped the models, use lower ones
SLIGHT_EFFECT = 0.016
CHECKED = ("change", "worth, livingarea", "worth, bathrooms", "worth, pool", "worth, garage")


def claims_of(name, seed, scratch):
    return MARKETS[name].claims(seed, scratch / f"{name}-{seed}").assign(market=name)


def summary(claims):
    """Widths are half an interval: in points of change, or against the true worth."""
    real = claims["truth"].abs() > 1e-9
    half = (claims["high"] - claims["low"]) / 2
    is_change = claims.name[1].startswith("change")
    return pd.Series({
        "runs": claims["run"].nunique(),
        "held": claims["held"].mean(),
        "half width": (half if is_change else (half / claims["truth"].abs())[real]).median(),
        "found": claims["clear"][real].mean(),
    })  # fmt: skip


def changes_of(name, seed, scratch):
    market = MOVING_MARKETS[name]
    return market.claims(*market.study(seed, scratch / f"moving-{name}-{seed}")).assign(run=seed)


def moving_markets(scratch, seeds):
    for name, market in MOVING_MARKETS.items():
        changes = pd.concat(Parallel(2)(delayed(changes_of)(name, seed, scratch) for seed in seeds))
        for part, held in changes.groupby("of")["held"].mean().items():
            yield f"{name}: the interval holds the true change of {part}", held, 0.88, 1
        runs = changes.groupby("run").first()
        yield f"{name}: runs that name a peak", runs["peak"].mean(), 0, 0.05
        found, absent = (0.9, 1), (0, 0.05)
        yield f"{name}: runs in which segments part", runs["split"].mean(), *(found if market.condo_rate else absent)
        yield f"{name}: runs that leave months out", runs["left_out"].mean(), *(found if market.late else absent)
        if not market.rate:
            yield f"{name}: runs in which the month is said to have changed", runs["month_changed"].mean(), 0, 0.1


def signs(samples, scratch, runs=RUNS, first_seed=FIRST_SEED):
    """The effect is set so that it is found in about half of the runs, where a difference would show most."""
    found = {}
    for feature in FEATURES:
        expected = -1 if feature == "hoa" else 1
        for name, sign in (("with", expected), ("against", -expected), ("none", 0)):
            trials = (
                delayed(verdicts)(feature, sign * SLIGHT_EFFECT, seed, scratch / f"{feature}-{name}-{seed}")
                for seed in range(first_seed, first_seed + runs)
            )
            found[feature, name] = np.mean(np.array(Parallel(2)(trials)) == (sign or -expected))
    table = pd.Series(found).unstack()
    print(table.round(2).to_string())
    yield (
        "Effects found against their expected sign, over those with it",
        table["against"].sum() / table["with"].sum(),
        0.9,
        1.1,
    )
    yield "Features with no effect that get a clear wrong sign", table["none"].max(), 0, 0.03


def measure(samples, scratch, runs=RUNS, first_seed=FIRST_SEED):
    seeds = range(first_seed, first_seed + runs)
    claims = pd.concat(Parallel(2)(delayed(claims_of)(name, seed, scratch) for name in MARKETS for seed in seeds))
    checked = claims[claims["claim"].str.startswith(CHECKED)]
    table = checked.groupby(["market", "claim"], sort=False).apply(summary)
    print(table.round(3).to_string())
    for (market, claim), held in table["held"][table["runs"] >= runs / 2].items():
        yield f"{market}: the interval holds the truth of {claim}", held, 0.88, 1
    for market, changes in claims[claims["claim"].str.startswith("change")].groupby("market", sort=False):
        wrong = changes["clear"] & (np.sign(changes["value"]) == -np.sign(changes["truth"]))
        yield f"{market}: a clear change in the wrong direction", wrong.mean(), 0, 0.03
    noise = claims[claims["claim"] == "noise"]
    yield "runs in which some noise column is called clear", noise.groupby("run")["clear"].any().mean(), 0, 0.08
    for name, market in PLACES.items():
        places = pd.concat(Parallel(2)(delayed(market.claims)(seed, scratch / f"{name}-{seed}") for seed in seeds))
        yield f"places, {name}: the interval holds the true premium", places["held"].mean(), 0.88, 1
        if name == "no effect":
            yield "runs in which chance names a dearest place", places.groupby("run")["named"].any().mean(), 0, 0.08
    yield from moving_markets(scratch, seeds)
