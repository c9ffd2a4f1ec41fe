"""The refitted stepwise model's coefficients, read as dollars over the whole period."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from analysis.models.linear.hedonic import HedonicModel, Level
from analysis.models.linear.terms import FreeAreaTerm, LevelTerm, NumberTerm, SteppedTerm, Term
from analysis.models.roles import COORDINATES, is_location
from analysis.results.effects import Feature, LevelEffect, NumberEffect
from analysis.roles import is_place
from analysis.sales.table import BLANK, FEW_VALUES, Units
from analysis.stats.amounts import round_step
from analysis.stats.geometry import KM_PER_DEGREE

ALWAYS_ZERO = 0.95  # A number is a thing's size if it is zero in this share of the homes that lack the thing.
JUMP_FACTOR = 5  # Values that lie this many times their own range from zero only mean "has it".


@dataclass(frozen=True)
class StepRange:
    """Where a number's effect is read: one `step` from `at`, and across its usual range from `low` to `high`."""

    at: float
    step: float
    low: float
    high: float
    count: int
    is_jump: bool


class Reading:
    def __init__(self, model: HedonicModel, units: Units) -> None:
        self.model, self.units = model, units
        self._level_weights: dict[LevelEffect, np.ndarray] = {}
        shown = [term for term in model.terms if term.column.shown]
        self.features = sorted(filter(None, map(self._feature, shown)), key=lambda feature: -feature.share)

    def against(self, effect: LevelEffect, base: LevelEffect) -> LevelEffect | None:
        """One level's effect with another level of its column as the reference."""
        if not (dollars := self.model.fit.contrast(self._level_weights[effect] - self._level_weights[base])):
            return None
        key, level, _ = effect.members[0]
        return replace(effect, reference=base.level, dollars=dollars, members=((key, level, base.members[0][1]),))

    def _feature(self, term: Term) -> Feature | None:
        model, column = self.model, term.column
        effects: list[NumberEffect | LevelEffect | None] = []
        if isinstance(term, FreeAreaTerm):
            effects += self._area_effects(term)
        elif isinstance(term, NumberTerm):
            effects.append(self._number_effect(term))
        elif isinstance(term, LevelTerm):
            reference = (term.levels_of(model.frame) == term.reference).to_numpy()
            effects += (self._level_effect(group, reference) for group in model.groups if group[0].term is term)
        if not (found := tuple(filter(None, effects))):
            return None
        places, price = list(model.places[column.key]), model.frame["price"]
        part = model.design[:, places] @ model.fit.coef[places]
        share = float(np.cov(part, price)[0, 1] / max(price.var(), 1e-9))
        return Feature(column.key, column.label, column.always, share, found)

    def _area_effects(self, term: FreeAreaTerm) -> Iterator[NumberEffect]:
        model, column = self.model, term.column
        is_large = term.searched.is_large(model.frame)
        groups: tuple[tuple[Literal["small", "large"], bool], ...] = (("small", False), ("large", True))
        for homes, large in groups:
            areas = model.frame["living_area"][is_large == large]
            if areas.nunique() < 2:
                continue
            low, at, high = areas.quantile([0.25, 0.5, 0.75]).round()
            low, high = (low, high) if low < high else (areas.min(), areas.max())
            dollars = model.fit.contrast(area_change(model, at, at + 1, large))
            span = model.fit.contrast(area_change(model, low, high, large))
            if dollars and span:
                yield NumberEffect(
                    key=column.key, label=column.label, unit=column.unit, dollars=dollars, count=len(areas),
                    at=at, step=1, curved=True, span=span, span_from=low, span_to=high, homes=homes,
                )  # fmt: skip

    def _number_effect(self, term: NumberTerm) -> NumberEffect | None:
        model, column = self.model, term.column
        values = model.unfilled[column.key].dropna()
        if values.nunique() < 2:
            return None
        unit, per_unit = column.unit, 1.0
        if column.key in COORDINATES:  # A step is then in miles or km, and not in degrees.
            shrink = np.cos(np.radians(model.frame["latitude"].median())) if column.key == "longitude" else 1
            unit, per_unit = self.units.distances, self.units.distance_km / (KM_PER_DEGREE * shrink)
        where = _step_range(values, per_unit)
        dollars, span = (
            model.fit.contrast(model.change_in(column.key, np.diff(term.at(np.array(ends, float)))))
            for ends in ((where.at, where.at + where.step), (where.low, where.high))
        )
        if not (dollars and span):
            return None
        return NumberEffect(
            key=column.key,
            label=column.label,
            unit=unit,
            dollars=dollars,
            count=where.count,
            at=where.at / per_unit,
            step=round(where.step / per_unit, 9),
            curved=term.form.kind != "plain",
            span=span,
            span_from=where.low / per_unit,
            span_to=where.high / per_unit,
            is_jump=where.is_jump,
        )

    def _level_effect(self, group: list[Level], reference: np.ndarray) -> LevelEffect | None:
        """`reference` marks the rows that have the column's reference level."""
        model, first = self.model, group[0]
        term = first.term
        rows = model.design[:, [first.place]].toarray()[:, 0] > 0
        if not (term.can_quote(first.name) and term.can_quote(term.reference) and rows.any() and reference.any()):
            return None
        weights, lacks = np.eye(1, model.design.shape[1], first.place)[0], []
        if is_place(term.column.key):
            # A home cannot move to another city and keep its ZIP and its latitude.
            places = [place for key in model.places if is_location(key) for place in model.places[key]]
            weights[places] = (rows / rows.sum() - reference / reference.sum()) @ model.design[:, places]
        elif any(level.name == BLANK for level in group):
            # "No garage" with the garage's area held fixed would describe no real home.
            for number in self._sizes_of_what_is_lacked(rows, reference):
                size = number(model.frame)[:, 0]
                weights += model.change_in(number.column.key, size[rows].mean() - np.median(size[reference]))
                lacks.append(number.column.label)
        if not (dollars := model.fit.contrast(weights)):
            return None
        effect = LevelEffect(
            key=term.column.key,
            label=term.column.label,
            level=term.label(first.name),
            reference=term.label(term.reference),
            dollars=dollars,
            count=int(rows.sum()),
            members=tuple((level.term.column.key, level.name, level.term.reference) for level in group),
            is_number=isinstance(term, SteppedTerm),
            also_lacks=tuple(lacks),
        )
        self._level_weights[effect] = weights
        return effect

    def _sizes_of_what_is_lacked(self, lacking: np.ndarray, having: np.ndarray) -> Iterator[NumberTerm]:
        for term in self.model.terms:
            if isinstance(term, NumberTerm):
                is_zero = (self.model.unfilled[term.column.key].fillna(0) == 0).to_numpy()
                if is_zero[lacking].mean() >= ALWAYS_ZERO and is_zero[having].mean() <= 1 - ALWAYS_ZERO:
                    yield term


def area_change(model: HedonicModel, start: float, end: float, large: bool) -> np.ndarray:
    """The weights for going from one living area to another, within a size group."""
    before, after = model.area.at(np.array([start, end], float), np.full(2, large))
    return model.change_in("living_area", after - before)


def _step_range(values: pd.Series, per_unit: float) -> StepRange:
    held = values[values != 0]
    typical = float(held.quantile(0.5, interpolation="lower"))
    # A flag, or a year that is 0 for "never", has no "one more": only having it or not.
    if values.min() == 0 and held.min() > JUMP_FACTOR * (held.max() - held.min()):
        return StepRange(at=0.0, step=typical, low=0.0, high=typical, count=len(held), is_jump=True)
    low, at, high = map(float, values.quantile([0.25, 0.5, 0.75], interpolation="lower"))
    is_measure, mostly_zero = values.nunique() >= FEW_VALUES, values.median() == 0 and values.min() == 0
    step = 1.0
    if is_measure or np.ptp(values) < 1:  # A step must fit well within the data.
        reach = (high - low or np.ptp(values)) / per_unit
        step = float(per_unit * min(1.0, round_step(2 * reach)))
    if mostly_zero and is_measure:
        at = typical
    if at + step > values.max():
        at = max(at - step, float(values.min()))
    if mostly_zero:
        low, high = 0.0, typical
    elif low == high:
        low, high = at, at + step
    return StepRange(at, step, low, high, count=len(held if mostly_zero else values), is_jump=False)
