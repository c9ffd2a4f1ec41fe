"""The calculator, brought to the valuation date."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.findings.worth import Typical
from analysis.results.calculator import TYPICAL_PLACE, Calculator, Lookup, TypeTables
from analysis.sales.table import Sales

Z_90 = 1.645


def at_todays_prices(calculator: Calculator, sales: Sales, typical_homes: Sequence[Typical]) -> Calculator | None:
    by_type = {typical.profile.property_type: typical for typical in typical_homes}
    first = typical_homes[0]
    data = first.model.additive_.features_.transform(sales.frame)
    levels = first.model.additive_.market_level(replace(data, time=np.repeat(first.as_arrays.time, len(data))))
    types = tuple(_today(tables, calculator, levels, by_type[tables.property_type]) for tables in calculator.types)
    return replace(calculator, types=types) if types else None


def _today(tables: TypeTables, calculator: Calculator, levels: np.ndarray, typical: Typical) -> TypeTables:
    """`levels` has today's market for each sale. The type takes their mean, and each place its drift from that."""
    frame = typical.sales.frame
    of_type = typical.is_of_type(frame).to_numpy()
    level, places = float(levels[of_type].mean()), tables.places
    if key := calculator.place_key:
        drifts = frame.loc[of_type, [key]].assign(drift=levels[of_type] - level).groupby(key)["drift"].mean()
        places = Lookup(places.points, tuple(np.add(places.values, drifts.reindex(places.points).to_numpy())))
    to_typical = float(np.log(typical.price)) - tables.level - level
    market_doubt = Z_90 * typical.market_error
    return replace(
        tables,
        level=tables.level + level,
        places=Lookup((TYPICAL_PLACE, *places.points), (to_typical, *places.values)),
        label=typical.home().label,
        typical_price=typical.price,
        reaches=tuple(
            (np.hypot(below, market_doubt), np.hypot(above, market_doubt)) for below, above in tables.reaches
        ),
    )
