"""How well a home's comparables match it, for a quarter's sales that the study has not seen."""

import numpy as np
import pandas as pd

from analysis.findings.comparables import Comparer
from analysis.findings.grid import WEAK_GROSS, as_amounts
from analysis.models.roles import AREA, TIME
from analysis.results.homes import LARGE_ADJUSTMENTS


def matches(model, sales, homes):
    """A row for each home. "Unmerged" counts each rate's line, clear or not, and the surroundings apart from those."""
    comparer, found = Comparer(model, sales), []
    differ, data = comparer.differ, comparer.features.transform(homes)
    grids = [grid.comparables for _, grid in comparer.for_homes(homes)]
    rows = [np.array([each.sale.name for each in grid], int) for grid in grids]
    given, around = differ.recorded(differ.facts(homes, data, False), data), comparer.surroundings(homes, data, rows)
    for place, (grid, theirs) in enumerate(zip(grids, rows, strict=True)):
        changes = differ.between(data[[place]], given[place], comparer.data[theirs], comparer.recorded[theirs]).every
        lines = np.column_stack([changes @ differ.by_line, around[place]])
        gross = np.abs(as_amounts(lines, np.ones(len(grid)), differ.lines.get_loc(TIME))).sum(axis=1)
        otherwise = np.array([bool(set(each.weaknesses) - {LARGE_ADJUSTMENTS}) for each in grid])
        sizes = np.array([each.sale[AREA] for each in grid]) / homes[AREA].iloc[place]
        found.append({
            "weak": np.mean([each.weak for each in grid]),
            "weak, unmerged": np.mean(otherwise | (gross.round(3) > WEAK_GROSS)),
            "like in size": np.mean(np.abs(sizes - 1) <= 0.2),
        })  # fmt: skip
    return pd.DataFrame(found, homes.index)
