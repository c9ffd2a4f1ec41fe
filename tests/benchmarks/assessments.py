"""The verdict on assessed values, and the roll. Each measure is (what, value, lowest, highest)."""

import numpy as np
import pandas as pd

from analysis import Valuer
from analysis.findings.assessments import against_the_rest, find_assessments
from analysis.findings.ratios import ratio_studies_of
from analysis.pipeline import run
from analysis.sources import source_from
from analysis.stats.ratio import is_extreme, ratio_statistics
from tests import made_up, rolls
from tests.benchmarks import scale
from tests.benchmarks.speed import COMMAND, cost, unit_of_time

RUNS, WHOLE_RUNS, FIRST_SEED = 1000, 70, 1000  # The tests use lower seeds.
SIZES = (40, 200, 3000)
WHOLE_SALES = 200
AREAS = 20
MARKETS = ("dated/lucas_county_1993_1998.csv", "dated/seattle_2010_2016.csv")
LATER_MONTHS = 3
LEARNT_FROM, PARCELS = 50_000, 500_000


def verdicts(samples, scratch, runs=RUNS):
    seeds = range(FIRST_SEED, FIRST_SEED + runs)
    for count in SIZES:
        for name, assessor in rolls.FAIR.items():
            wrong = np.mean(rolls.sides(assessor, count, seeds) != 0)
            yield f"fair roll, {name}, {count} sales: called unfair", wrong, 0, 0.05
        for name, assessor in rolls.UNFAIR.items():
            found = rolls.sides(assessor, count, seeds[: runs // 4]) * np.sign(assessor.tilt)
            print(f"       {name}, {count} sales: found in {np.mean(found > 0):.0%} of runs")
            yield f"{name}, {count} sales: the wrong side is named", np.mean(found < 0), 0, 0.025
    yield (
        "fair roll: some area is called apart",
        np.mean([_names_an_area(seed) for seed in seeds[: runs // 2]]),
        0,
        0.05,
    )
    yield from intervals(seeds[: runs // 4])
    yield from with_the_valuation(seeds[:WHOLE_RUNS])


def _names_an_area(seed):
    ratios = rolls.Assessor().ratios(40 * AREAS, seed)["ratio"]
    return against_the_rest(ratios, [ratios.index[area::AREAS] for area in range(AREAS)])[1].any()


def intervals(seeds):
    assessor, names = rolls.Assessor(), ("median_ratio", "cod", "prd", "prb")
    everyone = assessor.ratios(500_000, 0)
    truths = ratio_statistics(everyone["assessed"].to_numpy(), everyone["price"].to_numpy())
    for count in SIZES[:2]:
        drawn = (assessor.ratios(count, seed) for seed in seeds)
        studies = [ratio_studies_of([("All", rows.index)], rows["assessed"], rows["price"], 0)[0] for rows in drawn]
        for name, truth in zip(names, truths, strict=True):
            held = np.mean([getattr(study, name).low <= truth <= getattr(study, name).high for study in studies])
            yield f"{count} sales: the interval holds the true {name}", held, 0.88, 1


def with_the_valuation(seeds):
    """The whole way from a table, with the product's own estimates and market level."""
    wrong = []
    for seed in seeds:
        table = made_up.log_market(WHOLE_SALES, seed, noise=0)
        growth = made_up.MONTHLY_RISE * (table["sale_date"].max() - table["sale_date"]).dt.days / 30.44
        assessor = list(rolls.FAIR.values())[seed % len(rolls.FAIR)]
        price, assessed = assessor.roll(np.log(table["price"]) + growth, np.random.default_rng(seed))
        valuer = Valuer().fit(table.assign(price=(price / np.exp(growth)).round(), assessed_value=assessed.round()))
        wrong.append(rolls.side_of(find_assessments(valuer.sales_, valuer).vertical) != 0)
    yield f"{len(wrong)} fair rolls, from the table on: called unfair", np.mean(wrong), 0, 0.05


def later_sales(samples, scratch):
    """Stand a quarter before the last sale, and value the homes sold in the quarters on each side of that day."""
    for name in MARKETS:
        sales = made_up.load(samples / name).frame
        day = sales["sale_date"].max() - pd.DateOffset(months=LATER_MONTHS)
        near = sales[sales["sale_date"] > day - pd.DateOffset(months=LATER_MONTHS)]
        header_and_rows = 2  # A sale's `row` counts from 1, and includes the header.
        pd.read_csv(samples / name, dtype=str).iloc[near["row"] - header_and_rows].to_csv(
            scratch / "p.csv", index=False
        )
        source = source_from([samples / name]).with_settings(as_of=day.date())
        values = run.roll_of(source, scratch / "p.csv").parcels["estimate"].to_numpy()
        is_later, prices = (near["sale_date"] > day).to_numpy(), near["price"].to_numpy()
        learnt, later = (_cod(values[rows], prices[rows]) for rows in (~is_later, is_later))
        yield f"{name}: the roll's COD on sales that it learnt from", learnt, 0, later
        yield f"{name}: the roll's COD on later sales", later, 0, 20


def _cod(values, prices):
    kept = ~is_extreme(values / prices)
    return ratio_statistics(values[kept], prices[kept])[1]


def county(folder, sold=LEARNT_FROM, parcels=PARCELS):
    """Writes the sales, and a table of all the parcels, the sold ones among them."""
    table = scale.market(parcels, columns=16, levels=200)
    made_up.write_study(folder / "study", table[:sold])
    every = table.assign(assessed_value=(0.9 * table["price"]).round(-3)).drop(columns=["price", "sale_date"])
    every.to_csv(folder / "parcels.csv", index=False)
    return folder / "study", folder / "parcels.csv"


def roll(samples, scratch):
    yield from later_sales(samples, scratch)
    study, parcels = county(scratch)
    taken = cost(COMMAND, "estimate", study, "--homes", parcels, "--roll")
    yield f"A roll of {PARCELS:,} parcels", taken.seconds / unit_of_time(samples), 0, 10
    yield "The roll's memory, in GiB", taken.gib, 0, 4
