"""How well a home's comparables match it, for the sales of a quarter that the study has not seen."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from analysis.findings.comparables import Comparer
from analysis.findings.grid import FURTHER_FACTS, STANDARD_LINES, WEAK_GROSS, as_amounts
from analysis.fitting.held_out import fit_whole
from analysis.models.roles import AREA, PLACE
from analysis.results.homes import LARGE_ADJUSTMENTS, LOCATION, MARKET, OTHER_FEATURES
from analysis.sales.load import load_sales
from analysis.sources import source_from
from tests.benchmarks.forward import COMPARED, FIRST_SIX, MARKETS, QUARTERS_BACK, standing_at


def unmerged_gross(changes, surroundings, differ):
    """With every rate counted, clear or not, the surroundings as a line of their own, and four further lines."""
    labels = {PLACE: LOCATION} | differ.rates.line_labels()
    lines = pd.DataFrame(changes.T, differ.parts).groupby(labels).sum()
    lines.loc["surroundings"] = surroundings
    shares = as_amounts(lines.to_numpy().T, np.ones(len(changes)), lines.index.get_loc(MARKET))
    shares = pd.DataFrame(shares.T, lines.index)
    rest = shares.drop([MARKET, LOCATION, "surroundings", *map(labels.get, STANDARD_LINES)], errors="ignore")
    further = rest.drop(OTHER_FEATURES, errors="ignore").abs().sum(axis=1).nlargest(FURTHER_FACTS).index
    rest = rest.drop(further)
    return (shares.drop(rest.index).abs().sum() + rest.sum().abs()).to_numpy()


def matches(model, sales, homes):
    """A row for each home."""
    comparer, found = Comparer(model, sales), []
    differ, data = comparer.differ, comparer.features.transform(homes)
    grids = [grid.comparables for _, grid in comparer.for_homes(homes)]
    rows = [np.array([each.sale.name for each in grid], int) for grid in grids]
    given, around = differ.recorded(differ.facts(homes, data, False), data), comparer.surroundings(homes, data, rows)
    for place, (grid, theirs) in enumerate(zip(grids, rows, strict=True)):
        changes = differ.between(data[[place]], given[place], comparer.data[theirs], comparer.recorded[theirs]).every
        otherwise = np.array([bool(set(each.weaknesses) - {LARGE_ADJUSTMENTS}) for each in grid])
        sizes = np.array([each.sale[AREA] for each in grid]) / homes[AREA].iloc[place]
        found.append({
            "weak": np.mean([each.weak for each in grid]),
            "unmerged": np.mean(otherwise | (unmerged_gross(changes, around[place], differ).round(3) > WEAK_GROSS)),
            "like in size": np.mean(np.abs(sizes - 1) <= 0.2),
        })  # fmt: skip
    return pd.DataFrame(found)


def of_market(paths):
    source, found = source_from(paths), []
    with threadpool_limits(1):
        everything = load_sales(source)
        for back in QUARTERS_BACK:
            sales, coming = standing_at(source, everything, back)
            sales, homes = sales.without_remarks, coming[:COMPARED].assign(price=np.nan)
            homes = homes.assign(**dict.fromkeys(("use_comparables", "skip_comparables"), [()] * len(homes)))
            found.append(matches(fit_whole(sales), sales, homes))
    return pd.concat(found).mean()


def measure(samples, scratch):
    table = pd.DataFrame(Parallel(2)(delayed(of_market)(list(samples.glob(name))) for name in MARKETS), MARKETS)
    print(table.round(3).to_string())
    yield "Comparables that are weak", table["weak"].mean(), 0, 0.3
    yield "The same, with no line merged or dropped", table["unmerged"].mean(), 0, 0.3
    yield "That, in the first six markets", table["unmerged"][list(FIRST_SIX)].mean(), 0, 0.3
    yield "Comparables within a fifth of the home's size", table["like in size"].mean(), 0.9, 1
