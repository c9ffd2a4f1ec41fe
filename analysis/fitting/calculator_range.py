"""The calculator's range, from its errors on sales that it had not seen. It is wider for homes that scatter more."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.models.folds import inner_folds
from analysis.models.valuation.spread import WIDE, conformal_margins, fit_spread, held_out_spreads
from analysis.results.calculator import Lookup, TypeTables
from analysis.stats.amounts import significant

PRIOR_SALES = 15  # Each spread is shrunk towards the usual one by this many imaginary sales.
KNOT_SHARES = (0.01, 0.1, 0.5, 0.9, 0.99)  # A spread runs straight between these quantiles of a number.


def with_range(
    tables: TypeTables, sales: pd.DataFrame, places: pd.Series, errors: pd.DataFrame
) -> tuple[TypeTables, pd.Series]:
    """The tables with their range, and the factor on each sale's scatter as the other folds' errors set it.

    `errors` has a row for each of the sales, and a column for each set of facts withheld.
    """
    totals = pd.Series(tables.total(tables.parts(sales, places), tables.if_blank(sales[tables.facts[0].key])))
    totals -= tables.level
    blank = [_knots(sales[fact.key]) if fact.worth.is_curve else fact.worth for fact in tables.facts]
    blank += [tables.places, _knots(totals)]
    given = [*(sales[fact.key] for fact in tables.facts), places, totals]
    blocks = [_basis(table, values) for table, values in zip(blank, given, strict=True)]
    design, misses = np.hstack(blocks), errors[0].abs().to_numpy()
    misses = misses / (misses.mean() + 1e-9)
    widening = held_out_spreads(design, misses, PRIOR_SALES, inner_folds(sales), relative=True)
    coefficients = np.split(fit_spread(design, misses, PRIOR_SALES).coef_, np.cumsum([b.shape[1] for b in blocks])[:-1])
    *of_facts, of_places, of_level = map(Lookup, (table.points for table in blank), map(tuple, coefficients))
    scatter = conformal_margins(errors[0].to_numpy() / widening, WIDE)
    return replace(
        tables,
        facts=tuple(replace(fact, spread=each) for fact, each in zip(tables.facts, of_facts, strict=True)),
        place_spreads=of_places.values,
        level_spread=of_level,
        scatter=scatter,
        margins=_further_margins(errors),
    ), pd.Series(widening, sales.index)


def _knots(values: pd.Series) -> Lookup:
    """They are rounded, so that none is one sale's value."""
    quantiles = values.dropna().quantile(KNOT_SHARES).fillna(0)
    return Lookup(tuple(sorted({significant(value, 3) for value in quantiles})), ())


def _basis(table: Lookup, values: pd.Series) -> np.ndarray:
    """A column for each of a table's entries, with that entry's share in each value. A blank has none."""
    if not table.is_curve:
        entries = np.arange(len(table.points), dtype=float)
        return (replace(table, values=tuple(entries)).at(values)[:, None] == entries).astype(float)
    columns = [replace(table, values=tuple(unit)).at(values) for unit in np.eye(len(table.points))]
    return np.nan_to_num(np.transpose(columns))


def _further_margins(errors: pd.DataFrame) -> tuple[tuple[float, float], ...]:
    """What each set of blanks adds to the range. One more never narrows it, though by chance it might seem to."""
    reaches = np.array([conformal_margins(errors[blanks].to_numpy(), WIDE) for blanks in errors])
    further = np.sqrt(np.maximum(reaches**2 - reaches[0] ** 2, 0))
    for blanks in range(len(further)):
        fewer = [blanks - 2**bit for bit in range(blanks.bit_length()) if blanks >> bit & 1]
        further[blanks] = further[[blanks, *fewer]].max(axis=0)
    return tuple(map(tuple, further.tolist()))
