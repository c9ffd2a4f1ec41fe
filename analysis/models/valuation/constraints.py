"""The shapes that the rates must have, as linear constraints on the additive model's coefficients.

Every number's curve is monotone, except that age may turn once and a distance to a landmark is free.
A better grade, and having an amenity against lacking it, are expected not to lower the price. Like any expected
sign, that holds only while the sales do not clearly contradict it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from analysis.models.roles import AREA, BEDS, DUES, MOST_TYPES, TYPE, YEAR_BUILT, is_location
from analysis.models.valuation.bases import BY_TYPE, Block, ForType
from analysis.models.valuation.families import Family
from analysis.models.valuation.features import UNSEEN, Arrays, Features
from analysis.models.valuation.meanings import expected_sign, grade_ranks, is_amenity, is_grade, may_turn
from analysis.models.valuation.ridge import RidgeFit

# The sales overrule an expected sign on the same evidence that would make an effect with that sign clear, so that
# neither is easier to find. This is the chance that they overrule a right one.
FALSE_ALARM = 0.025
# A larger home is never worth less. Bedrooms often come out negative at a fixed floor area, and then add nothing.
NEVER_OVERRULED = (AREA, BEDS)
LEAST_ELASTICITY = 0.02  # More living area always adds a little.
LEAST_RISE = 1e-6  # This keeps rounding from turning "no less" into "less".
# A fee takes off at most this many months of itself, which capitalises it at 5% a year. Dues go with much that no
# column records, and left free they were charged with all of it.
MOST_MONTHS_OF_DUES = 240
OLD_YEARS = 40  # Only homes older than this may grow dearer with age.


@dataclass(frozen=True)
class Constraints:
    """`design` gives homes' full-width rows of the design, with zeros outside the columns of one feature."""

    features: Features
    blocks: Sequence[Block]
    design: Callable[[Arrays, str], np.ndarray]
    data: Arrays
    log_prices: np.ndarray
    free: RidgeFit  # This is the fit without constraints.
    fixed_signs: Mapping[str, int]  # The sales cannot overrule these. For a category, 1 keeps its expected order.

    def all(self, families: dict[Family, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Changes of the design, and the least that each may add to log price.

        `families` has each family's average rows of the design, from having none upwards.
        """
        features, fitted = self.features, {block.part for block in self.blocks if not is_location(block.part)}
        in_family = {key for family in families for key in family.members}
        # A family's amount rises or falls as the whole family does, or the two constraints could not both hold.
        signs = {family.key: self._direction(family.key, rows[-1] - rows[0]) for family, rows in families.items()}
        rises = [np.diff(rows, axis=0) * signs[family.key] for family, rows in families.items()]
        rises += [self._between_levels(key, key in in_family) for key in features.categories_ if key in fitted]
        found = [each for key in features.numbers_ if key in fitted for each in self._along_curve(key, signs.get(key))]
        found += [(changes, np.full(len(changes), LEAST_RISE)) for changes in rises]
        changes, floors = np.vstack([each[0] for each in found]), np.concatenate([each[1] for each in found])
        moves = np.abs(changes).max(axis=1, initial=0) > 1e-3
        return changes[moves], floors[moves]

    def _along_curve(self, key: str, sign: int | None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """A curve is straight between its corners, so checking those checks all of it."""
        features, blocks = self.features, [block for block in self.blocks if block.part == key]
        corners = np.unique([corner for block in blocks for corner in block.corners])
        points = features.scales_[key].inverse(corners)
        if len(points) < 2:
            return
        types = range(min(len(features.levels_.get(TYPE, ())), MOST_TYPES)) if key in (AREA, *BY_TYPE) else ()
        homes, codes = features.with_values(self.data.repeated(len(points)), key, points), (*types, UNSEEN)
        curves = [np.diff(self.design(features.with_codes(homes, TYPE, code), key), axis=0) for code in codes]
        # Each stretch of the curve counts by how evenly it divides the sales, so a thin tail cannot set the direction.
        below = (features.values_of(self.data, key)[:, None] < (points[:-1] + points[1:]) / 2).mean(axis=0)
        weights = below * (1 - below)
        if may_turn(features.by_key_[key]):
            # Every type turns at the same age, which must therefore be a corner of the curve that they share.
            common = [corner for block in blocks if not isinstance(block.shape, ForType) for corner in block.corners]
            signs = [self._turning_once(key, points, np.isin(corners, common), curves[0], weights)] * len(curves)
        elif sign:
            signs = [np.full(len(weights), sign)] * len(curves)
        else:
            signs = [np.full(len(weights), each) for each in self._by_type(key, [weights @ each for each in curves])]
        floors = LEAST_ELASTICITY * np.diff(np.log(points)) if key == AREA else np.full(len(weights), LEAST_RISE)
        rises = (changes * own[:, None] for changes, own in zip(curves, signs, strict=True))
        for changes in {rise.tobytes(): rise for rise in rises}.values():  # Types may share a curve.
            yield changes, floors
        for code, changes in zip(codes, curves, strict=True) if key == DUES else ():
            yield changes, -MOST_MONTHS_OF_DUES * np.diff(points) / self._recent_price(code)

    def _recent_price(self, code: int) -> float:
        """The median price of a type's latest fifth of sales."""
        of_type = self.features.types_of(self.data) == code
        rows = of_type if of_type.any() else slice(None)
        prices, time = self.log_prices[rows], np.nan_to_num(self.data.time)[rows]
        return float(np.exp(np.median(prices[time >= np.quantile(time, 0.8)])))

    def _is_clearly_negative(self, change: np.ndarray, tests: int = 1) -> bool:
        """Whether the fit without constraints shows that a change lowers the price, among so many such tests."""
        error = np.sqrt(max(change @ self.free.covariance @ change, 0))
        return bool(change @ self.free.coef < NormalDist().inv_cdf(FALSE_ALARM / tests) * error)

    def _unless_overruled(self, key: str, sign: int, trend: np.ndarray, tests: int = 1) -> int:
        is_firm = key in NEVER_OVERRULED or key in self.fixed_signs
        return -sign if not is_firm and self._is_clearly_negative(sign * trend, tests) else sign

    def _direction(self, key: str, trend: np.ndarray) -> int:
        column = self.features.by_key_[key]
        expected = self.fixed_signs.get(key) or (1 if is_grade(column) else expected_sign(column))
        return self._unless_overruled(key, expected, trend) if expected else -1 if trend @ self.free.coef < 0 else 1

    def _by_type(self, key: str, trends: list[np.ndarray]) -> list[int]:
        """The commonest type's direction, which another type leaves only where its own sales clearly differ."""
        first = self._direction(key, trends[0])
        expected = expected_sign(self.features.by_key_[key]) or first
        others = [self._unless_overruled(key, expected, trend, len(trends)) for trend in trends[1:]]
        # A type with no curve of its own shares the common one, and so must share its direction.
        shares = [np.allclose(trend, trends[0]) for trend in trends[1:]]
        return [first, *(first if is_same else own for own, is_same in zip(others, shares, strict=True))]

    def _turning_once(
        self, key: str, points: np.ndarray, is_common: np.ndarray, changes: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """Homes older than the cheapest age grow dearer with age. That age is an old one, unless the sales deny it."""
        ages, sign = (points.max() - points, 1) if key == YEAR_BUILT else (points, -1)
        curve = np.append(0, np.cumsum(changes @ self.free.coef))
        is_allowed = (ages >= min(OLD_YEARS, ages.max())) & is_common
        cheapest = ages[np.where(is_allowed, curve, np.inf).argmin()]
        is_old = np.minimum(ages[:-1], ages[1:]) >= cheapest
        return np.where(is_old, -sign, self._unless_overruled(key, sign, (weights * ~is_old) @ changes))

    def _between_levels(self, key: str, in_family: bool) -> np.ndarray:
        features, column = self.features, self.features.by_key_[key]
        codes = features.codes_[key]
        rows = self.design(features.with_codes(self.data.repeated(len(codes)), key, list(codes.values())), key)
        own_effect = {level: rows[code] for level, code in codes.items() if _is_fitted(rows, code)}
        ranks = grade_ranks(own_effect, column)
        pairs = list(pairwise(sorted(ranks, key=ranks.__getitem__)))
        changes = [own_effect[better] - own_effect[worse] for worse, better in pairs]
        if changes:  # Some scales count down to the best.
            changes = [change * self._unless_overruled(key, 1, np.sum(changes, axis=0)) for change in changes]
        if is_amenity(column) and not in_family:  # A family is constrained as a whole.
            lacking = [level for level in own_effect if level in features.none_levels_[key]]
            having = [level for level in own_effect if level and level not in lacking]
            changes += [own_effect[level] - own_effect[none] for none in lacking for level in having]
        kept = [change for change in changes if self._unless_overruled(key, 1, change, len(changes)) > 0]
        return np.reshape(kept, (-1, rows.shape[1]))


def _is_fitted(rows: np.ndarray, code: int) -> bool:
    """Whether a level has a column of its own. The rare ones share a row, which no order could apply to."""
    return bool((rows[code] - rows.min(axis=0)).max() > 0.99)
