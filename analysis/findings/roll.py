"""Values for an assessment roll, in which like parcels get like values whether or not they sold."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pandas as pd

from analysis.findings.homes import lacking_in, left_out_columns, standing_notes
from analysis.fitting.valuer import FittedValuer
from analysis.fitting.workers import on_one_thread
from analysis.models.roles import COORDINATES, TIME, TYPE
from analysis.results.homes import Roll
from analysis.roles import PLACE_ROLES

BATCH = 20_000  # Each batch carries the model to a worker, so it must be long enough to repay that.
KEPT = ["row", "id", "address", "assessed_value"]
MATCHING = ("own_home", "own_fold_draw", "at_own_sale")  # The valuer reads these, and they are alike for all parcels.
Mapper = Callable[[Callable[[pd.DataFrame], pd.DataFrame], Iterable[pd.DataFrame]], Iterable[pd.DataFrame]]


def value_roll(parcels: pd.DataFrame, valuer: FittedValuer, each: Mapper = map) -> Roll:
    """For parcels from `read_parcels` that have been `dated`. `each` may share the batches among processes."""
    sales, usable = valuer.sales_, parcels["problem"].isna()
    facts = [*(column.key for column in sales.predictors), *sales.texts, *COORDINATES, *PLACE_ROLES, TYPE, TIME]
    described = parcels.loc[usable].filter(list(dict.fromkeys([*facts, "not_a_home", *MATCHING])))
    # Each description is valued once, so that not even rounding can tell two like parcels apart.
    description = described.groupby(list(described), dropna=False, sort=False).ngroup()
    distinct = described.set_axis(description)[~description.duplicated().to_numpy()]
    valued = list(each(partial(on_one_thread, _values, valuer), _batches(distinct, valuer)))
    values = pd.concat(valued) if valued else pd.DataFrame(columns=["estimate", "low", "high", "notes", "lacking"])
    table = parcels[KEPT].join(values.loc[description].set_axis(description.index))
    problems = parcels["problem"].dropna().map(lambda problem: (f"not valued: {problem}",))
    table["notes"] = pd.concat([parcels["notes"][usable] + table["notes"][usable], problems.astype(object)])
    table["lacking"] = table["lacking"].map(lambda columns: columns if isinstance(columns, tuple) else ())
    left_out = [column.headers[0] for column in left_out_columns(valuer) if parcels[column.key].notna().any()]
    return Roll(table, sales.as_of if sales.has(TIME) else None, (*parcels["unused"].iloc[0], *left_out))


def _batches(parcels: pd.DataFrame, valuer: FittedValuer) -> list[pd.DataFrame]:
    """Parcels with blanks are kept apart, since one of them would put all its batch on the slower path."""
    has_blanks = np.array(list(map(bool, lacking_in(parcels, valuer))), bool)
    groups = ((parcels[~has_blanks], BATCH), (parcels[has_blanks], BATCH // 10))
    return [rows.iloc[start : start + size] for rows, size in groups for start in range(0, len(rows), size)]


def _values(valuer: FittedValuer, parcels: pd.DataFrame) -> pd.DataFrame:
    found = valuer.value(parcels)
    notes = [
        (*own, *standing_notes(not_a_home, valuer.sales_))
        for own, not_a_home in zip(found["notes"], parcels["not_a_home"], strict=True)
    ]
    return found[["estimate", "low", "high"]].assign(notes=notes, lacking=lacking_in(parcels, valuer))
