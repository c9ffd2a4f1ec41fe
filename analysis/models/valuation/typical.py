"""Each property type's typical home, and for each of its features a step that a person would name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.models.roles import AREA, MOST_TYPES, TYPE, counted, is_location
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.families import Family
from analysis.models.valuation.features import MANY_VALUES
from analysis.models.valuation.meanings import means_none
from analysis.results.market import ALL_TYPES
from analysis.sales.calendar import recent_rows
from analysis.sales.reading.text import level_key
from analysis.sales.table import BLANK, FEW_VALUES, MIN_LEVEL_SALES, Column
from analysis.stats.amounts import round_step, significant

MIN_TYPE_SALES = 20
MOST_LEVEL_STEPS = 3
NAMED_STEPS = {(AREA, "sq ft"): 100, (AREA, "m²"): 10, ("baths", ""): 1, ("beds", ""): 1, ("year_built", ""): 10}
YES, NO = {"yes", "y", "true", "t", "1"}, {"no", "n", "false", "f", "0", "none", BLANK}
Value = float | str


@dataclass(frozen=True)
class Step:
    key: str
    start: Value
    end: Value
    sales: int  # This counts the sales on the step's thinner side.
    family: Family | None = None  # If there is one, all its columns move with `key`.


@dataclass(frozen=True)
class Profile:
    property_type: str
    sales: int
    facts: dict[str, Value]  # These are all of its facts but its place.
    steps: tuple[Step, ...]


def profiles(frame: pd.DataFrame, rates: AdditiveModel) -> tuple[Profile, ...]:
    """The commonest type first. No price is looked at."""
    columns, families = rates.columns, rates.families_
    features = [column for column in columns if column.kind != "date" and not is_location(column.key)]
    family_of = {key: family for family in families for key in family.members}

    def steps_of(column: Column, typical: Value, rows: pd.DataFrame) -> Iterator[Step]:
        if not column.shown:
            return
        if not (family := family_of.get(column.key)):
            yield from _steps(column, typical, rows)
        elif column.key == family.key:
            yield from _family_steps(family, column, typical, rows[column.key])

    found = []
    for name, rows in _by_type(frame, columns):
        lately = latest_of(rows, frame)
        facts = {column.key: _typical(column, lately, rows, frame) for column in features}
        steps = [step for column in features for step in steps_of(column, facts[column.key], rows)]
        found.append(Profile(name, len(rows), facts, tuple(steps)))
    # A feature that varies only between types, as the type itself does, is stepped once, against all the sales.
    first, stepped = found[0], {step.key for profile in found for step in profile.steps}
    unstepped = [column for column in features if column.key not in stepped]
    others = [step for column in unstepped for step in steps_of(column, first.facts[column.key], frame)]
    others = [step for step in others if step.key != TYPE or step.sales >= MIN_LEVEL_SALES]
    return (replace(first, steps=(*first.steps, *others)), *found[1:])


def latest_of(rows: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """Those of some rows that are among the study's recent sales, if enough are."""
    lately = rows[rows.index.isin(recent_rows(frame).index)]
    return lately if len(lately) >= MIN_LEVEL_SALES else rows


def _by_type(frame: pd.DataFrame, columns: Sequence[Column]) -> list[tuple[str, pd.DataFrame]]:
    counts = counted(frame[TYPE].dropna(), _as_level) if TYPE in frame else {}
    if not counts or TYPE not in {column.key for column in columns}:
        return [(next(iter(counts)) if len(counts) == 1 else ALL_TYPES, frame)]
    return [(name, frame[frame[TYPE] == name]) for name in _common(counts, MIN_TYPE_SALES)[:MOST_TYPES]]


def _common(counts: dict[str, int], sales: int) -> list[str]:
    """The levels with that many sales or, if there are none, the commonest."""
    enough = min(sales, max(counts.values(), default=0))
    return [level for level, count in counts.items() if count >= enough]


def _as_level(level: object) -> str:
    return BLANK if pd.isna(level) else f"{level:.15g}" if isinstance(level, float) else str(level)


def _typical(column: Column, *samples: pd.DataFrame) -> Value:
    """From the first of the samples that has the column at all."""
    values = next(filter(pd.Series.count, (rows[column.key] for rows in samples)), samples[0][column.key])
    if column.kind == "category":
        return next(iter(counted(values, _as_level)))
    if not len(known := _known(values)):
        return np.nan
    median = float(np.quantile(known, 0.5, method="lower"))
    is_year_or_count = len(np.unique(known)) < FEW_VALUES or np.ptp(known) <= abs(median) / 4
    return median if is_year_or_count else significant(median, 3)


def _known(values: pd.Series) -> np.ndarray:
    numbers = values.to_numpy(float)
    return numbers[~np.isnan(numbers)]


def _steps(column: Column, typical: Value, rows: pd.DataFrame) -> Iterator[Step]:
    values = rows[column.key]
    if isinstance(typical, str):
        yield from _level_steps(column, typical, counted(values, _as_level))
    elif len(known := _known(values)) and np.ptp(known):
        start, end = _number_step(column, typical, known)
        yield Step(column.key, start, end, int(min((known <= start).sum(), (known >= end).sum())))


def _family_steps(family: Family, column: Column, typical: Value, values: pd.Series) -> Iterator[Step]:
    """From having none to the usual amount, and from there to more."""
    if isinstance(typical, str):
        counts = counted(values, _as_level)
        none = [level for level in counts if level == BLANK or means_none(level, column)]
        if none and (usual := next((level for level in counts if level not in none), None)):
            lacking = sum(counts[level] for level in none)
            yield Step(column.key, none[0], usual, min(lacking, len(values) - lacking), family)
        return
    known = _known(values)
    if not (known > 0).any():
        return
    amount = typical or significant(np.quantile(known[known > 0], 0.5, method="lower"), 3)
    if (known == 0).any():
        yield Step(column.key, 0.0, amount, int(min((known == 0).sum(), (known > 0).sum())), family)
    if len(np.unique(known)) <= MANY_VALUES:
        larger = [each for each in family.amounts if each > amount]
    else:
        larger = [amount + _step_within(known[known > 0])]
    if larger and (known >= larger[0]).any():
        thinner = min(((known > 0) & (known <= amount)).sum(), (known >= larger[0]).sum())
        yield Step(column.key, amount, larger[0], int(thinner), family)


def _level_steps(column: Column, typical: str, counts: dict[str, int]) -> Iterator[Step]:
    others = {level: count for level, count in counts.items() if level != typical}
    if len(others) > 1 and not column.blank_means_none:
        others.pop(BLANK, None)
    for level in _common(others, MIN_LEVEL_SALES)[: 1 if column.key == TYPE else MOST_LEVEL_STEPS]:
        takes_away = level_key(level) in NO or level_key(typical) in YES
        start, end = (level, typical) if takes_away and level_key(typical) not in NO else (typical, level)
        yield Step(column.key, start, end, int(min(counts[level], counts.get(typical, 0))))


def _number_step(column: Column, typical: float, values: np.ndarray) -> tuple[float, float]:
    distinct = np.unique(values)
    size: float = NAMED_STEPS.get((column.key, column.unit), 0)
    if not size and len(distinct) < FEW_VALUES:  # A count or a grade goes to its next value.
        place = min(int(np.searchsorted(distinct, typical)), len(distinct) - 2)
        return float(distinct[place]), float(distinct[place + 1])
    if not size and typical == 0 == distinct[0]:  # The step is from having none to having the usual amount.
        return 0.0, significant(np.median(values[values > 0]), 4)
    size = size or _step_within(values)
    beyond, before = (values >= typical + size).sum(), (values <= typical - size).sum()
    start = typical - size if beyond < MIN_LEVEL_SALES <= before else typical
    return round(float(start), 9), round(float(start + size), 9)


def _step_within(values: np.ndarray) -> float:
    """The largest power of ten that fits within the middle half of the values."""
    return round_step(np.subtract(*np.quantile(values, [0.75, 0.25])) or np.ptp(values) or 1)
