"""Whether estimates and calculators move as a reader expects. Each measure is (what, value, lowest, highest)."""

from itertools import pairwise

import numpy as np
import pandas as pd

from analysis.models.valuation.meanings import grade_ranks, is_grade
from analysis.pipeline.run import results_of
from analysis.sales.load import load_sales
from analysis.sales.reading.text import level_key
from analysis.sources import source_from
from tests import made_up
from tests.benchmarks.forward import MARKETS, fitted, standing_at
from tests.calculators import faults

MOST_HOMES = 1000
SHIPPED = ("ames", "sacramento")


def improvements(homes, sales):
    """Each change that must not lower a value, with the new value of its column. It is missing where there is none."""
    if sales.column("baths"):
        yield "one more bath", "baths", homes["baths"] + 1
    if sales.column("lot_area"):
        yield "a fifth more land", "lot_area", 1.2 * homes["lot_area"].where(homes["lot_area"] > 0)
    for column in filter(is_grade, sales.predictors):
        known = sales.frame[column.key].value_counts().index
        ranks = grade_ranks(map(level_key, known), column)
        graded = sorted((level for level in known if level_key(level) in ranks), key=lambda x: ranks[level_key(x)])
        in_order = sorted(known) if column.kind == "number" else graded
        better = homes[column.key].map(dict(pairwise(in_order)))
        yield f"a better {column.label}", column.key, better


def changes(source):
    """For the last quarter's real homes: the change in log estimate, and the one that the rates give."""
    sales, homes = standing_at(source, load_sales(source), back=1)
    sales, homes = sales.without_remarks, homes[:MOST_HOMES]
    valuer = fitted(source, sales, homes)

    def logs(rows):
        return pd.DataFrame({"estimate": valuer.value(rows)["estimate"], "rate": valuer.rates_.predict(rows)}).apply(
            np.log
        )

    before = logs(homes)
    for what, key, values in improvements(homes, sales):
        if values.count():
            yield what, (logs(homes.assign(**{key: values})[values.notna()]) - before).dropna()


def calculator_faults(source):
    results = results_of(source)
    unexpected = {step.key for step in results.market.worth if step.is_unexpected}
    return [fault for tables in results.calculator.types for fault in faults(tables, unexpected)]


def measure(samples, scratch):
    sources = {name: source_from(list(samples.glob(name))) for name in MARKETS}
    for name, source in sources.items():
        for what, logs in changes(source):
            moved = np.expm1(logs)
            print(f"{name}, {what}: {len(moved)} homes,", moved.mean().round(4).to_dict())
            yield f"{name}: share whose estimate falls over 1% for {what}", (moved["estimate"] < -0.01).mean(), 0, 0.05
            yield f"{name}: its mean change from the rate's, in points", 100 * abs(moved.mean().diff().iloc[-1]), 0, 1.5
    for name, source in (sources | {name: source_from([made_up.ROOT / "data" / name]) for name in SHIPPED}).items():
        found = calculator_faults(source)
        yield f"{name}: wrong moves and jumps in its calculator {found or ''}".strip(), len(found), 0, 0
