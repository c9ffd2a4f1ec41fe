"""By the rates, what each fact of a home is worth over the same fact of some sales, in log price."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.models.roles import AREA, PLACE, TIME, TYPE, is_location
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.families import Family, has_none
from analysis.models.valuation.features import Arrays
from analysis.results.homes import NONE
from analysis.sales.segments import names_a_site
from analysis.sales.table import BLANK
from analysis.stats.intervals import Z_95

# Within a tenth of a mile, the surface over location is too coarse to tell two homes apart, and a different name for
# the neighbourhood is an agent's choice. Only an official boundary between them is then adjusted for.
SAME_BLOCK_KM, BOUNDED = 0.16, ("zip", "city")
CLEAR_SHARE = 0.25  # An amount has a rate if its line is clear for this share of the sales that differ in it.
UNTESTED = (TIME, PLACE, AREA, TYPE)  # No one doubts that these matter.


@dataclass(frozen=True)
class Differences:
    """Each array has a row for each sale, and a column for each of `Differ.parts`."""

    every: np.ndarray  # This has each fact that both sides record.
    shown: np.ndarray  # This keeps only the differences that the sales clearly show, and that have facts to print.
    unknown: np.ndarray  # This marks the facts that the home has and the sale lacks.

    def __getitem__(self, rows: np.ndarray) -> "Differences":
        return Differences(self.every[rows], self.shown[rows], self.unknown[rows])


class Differ:
    def __init__(self, rates: AdditiveModel) -> None:
        self.rates, self.features = rates, rates.features_
        self.parts = pd.Index([*rates.parts_, *(each for each in (PLACE, TIME) if each not in rates.parts_)])
        self.family_of = {key: family for family in rates.families_ for key in family.keys}
        # The parts that describe one thing, such as a garage or the location, make one line.
        self.line_of = np.array([self._line_of(part) for part in self.parts])
        self.lines = pd.Index(self.line_of).unique()
        self.by_line = (self.line_of[:, None] == self.lines.to_numpy()).astype(float)
        self.by_part = (rates.part_of_[:, None] == np.arange(len(self.parts))).astype(float)
        line = self.line_of[rates.part_of_]
        self.covariance = rates.covariance_ * (line[:, None] == line)
        self.keys = [part for part in rates.parts_ if part != PLACE and part not in self.features.scores]

    def _line_of(self, part: str) -> str:
        if is_location(part) or (part in self.features.categories_ and names_a_site(self.features.by_key_[part])):
            return PLACE
        return self.family_of[part].key if part in self.family_of else part

    def gross(self, changes: np.ndarray) -> np.ndarray:
        return np.abs(changes @ self.by_line).sum(axis=-1)

    def facts(self, rows: pd.DataFrame, data: Arrays, are_sales: bool) -> pd.DataFrame:
        """Some homes' facts, as the rates read them.

        A fact that is not recorded is NaN, and a blank that means "has none" says so.
        """
        features, found = self.features, {}
        for key in self.keys:
            is_number = key in features.numbers_
            values = found[key] = np.array(features.values_of(data, key) if is_number else rows[key], object)
            if not features.by_key_[key].blank_means_none:
                values[values == BLANK] = np.nan
            elif are_sales:  # A home to value says "has none" itself, so its blank is unknown.
                values[pd.isna(values)] = BLANK
        for family in (family for family in self.rates.families_ if family.key in found):
            lacks = has_none(features, data, family.key) & pd.notna(found[family.key])
            for key in filter(found.__contains__, family.keys):
                is_meant = are_sales or rows[key].notna().to_numpy()
                found[key][lacks & is_meant & pd.isna(found[key])] = NONE
        return pd.DataFrame(found, rows.index, dtype=object)

    def recorded(self, facts: pd.DataFrame, data: Arrays) -> np.ndarray:
        marks = np.ones((len(facts), len(self.parts)), bool)
        marks[:, self.parts.get_indexer(facts.columns)] = facts.notna()
        marks[:, self.parts.get_loc(PLACE)] = data.located | (not self.features.has_place_)
        return marks

    def between(self, own: Arrays, given: np.ndarray, theirs: Arrays, recorded: np.ndarray) -> Differences:
        """`given` and `recorded` mark the parts that the home and each sale have. Any other part adds nothing."""
        rates, homes, at = self.rates, own.repeated(len(theirs)), self.parts.get_loc
        # Types have curves of their own, so both homes are read off the sale's. The change of type is then one line.
        retyped = self.features.with_codes(homes, TYPE, self.features.types_of(theirs))
        both = given & recorded
        unbounded = np.array([is_location(part) and part not in BOUNDED for part in self.parts])
        both &= ~(unbounded & on_the_block(own, theirs)[:, None])
        as_given, as_retyped, as_sold = np.split(rates.design(Arrays.stacked(homes, retyped, theirs)).astype(float), 3)
        steps = (as_retyped - as_sold) * both[:, rates.part_of_]
        changes = (steps * rates.coef_) @ self.by_part
        for family in rates.families_:
            if lacking := self._left_to_its_amount(family, given):
                implied = self._implied_by_amount(family, own, lacking, theirs) * both[:, [at(family.key)]]
                steps += implied
                changes[:, at(family.key)] += implied @ rates.coef_

        levels = rates.market_level(Arrays.stacked(homes, retyped, theirs, replace(homes, time=theirs.time)))
        now, retyped_now, then, own_then = np.split(levels, 4)
        if TYPE in self.parts:
            changes[:, at(TYPE)] += ((as_given - as_retyped) @ rates.coef_ + now - retyped_now) * both[:, at(TYPE)]
        # The market change is that of the home's own type and area. How a sale's area had drifted is location.
        changes[:, at(TIME)] = now - own_then
        changes[:, at(PLACE)] += (retyped_now - then - (now - own_then)).round(9) * both[:, at(PLACE)]
        return Differences(changes, changes * self._is_shown(steps, changes), given & ~recorded)

    def _is_shown(self, steps: np.ndarray, changes: np.ndarray) -> np.ndarray:
        """Whether each line's 95% interval leaves out zero. A text's score has no facts to stand beside."""
        variance = ((steps @ self.covariance) * steps) @ self.by_part @ self.by_line
        is_clear, differs = (changes @ self.by_line) ** 2 >= Z_95**2 * variance, variance > 0
        # An amount is adjusted for on all the sales or on none, or a small difference could count and a larger not.
        is_priced = (is_clear & differs).sum(axis=0) >= CLEAR_SHARE * differs.sum(axis=0)
        is_amount = self.lines.isin([*self.features.numbers_, *self.family_of])
        is_clear = np.where(is_amount, is_priced, is_clear) | self.lines.isin(UNTESTED)
        return is_clear[:, self.lines.get_indexer(self.line_of)] & ~self.parts.isin(list(self.features.scores))

    def _left_to_its_amount(self, family: Family, given: np.ndarray) -> list[str]:
        has = dict(zip(self.parts, given, strict=True))
        is_an_amount = has.get(family.key) and family.key in self.features.numbers_
        return [key for key in family.keys if is_an_amount and not has.get(key, True)]

    def _implied_by_amount(self, family: Family, own: Arrays, lacking: Collection[str], theirs: Arrays) -> np.ndarray:
        """The family's columns that were not given change as they do on average with its amount."""
        amounts = np.append(family.amounts_in(self.features, theirs), family.amounts_in(self.features, own))
        design = self.rates.design_along(own, family.key, np.nan_to_num(amounts), family)
        return (design[-1] - design[:-1]) * self.rates.columns_of(list(lacking))


def on_the_block(own: Arrays, theirs: Arrays) -> np.ndarray:
    return np.linalg.norm(theirs.place - own.place, axis=1) < SAME_BLOCK_KM
