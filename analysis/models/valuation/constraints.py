"""The shapes that the rates must have, as linear constraints on the additive model's coefficients.

Every number's curve is monotone, except that age may turn once and a distance to a landmark is free.
A better grade, and having an amenity against lacking it, never lower the price.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from analysis.models.roles import AREA, DUES, MOST_TYPES, TYPE, YEAR_BUILT, is_location
from analysis.models.valuation.bases import BY_TYPE, Block, ForType
from analysis.models.valuation.families import Family
from analysis.models.valuation.features import UNSEEN, Arrays, Features
from analysis.models.valuation.meanings import grade_ranks, is_amenity, is_grade, known_direction, may_turn
from analysis.models.valuation.ridge import RidgeFit

CLEARLY = 3.0  # Some assessors count 1 as the best grade, which the sales must show by this many standard errors.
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
        signs = np.full(len(points) - 1, sign or self._direction(key, below * (1 - below) @ curves[0]))
        if may_turn(features.by_key_[key]):
            # Every type turns at the same age, which must therefore be a corner of the curve that they share.
            common = [corner for block in blocks if not isinstance(block.shape, ForType) for corner in block.corners]
            signs = self._turning_once(key, points, np.isin(corners, common), curves[0], signs)
        floors = LEAST_ELASTICITY * np.diff(np.log(points)) if key == AREA else np.full(len(signs), LEAST_RISE)
        for changes in {curve.tobytes(): curve for curve in curves}.values():  # Types may share a curve.
            yield changes * signs[:, None], floors
        for code, changes in zip(codes, curves, strict=True) if key == DUES else ():
            yield changes, -MOST_MONTHS_OF_DUES * np.diff(points) / self._recent_price(code)

    def _recent_price(self, code: int) -> float:
        """The median price of a type's latest fifth of sales."""
        of_type = self.features.types_of(self.data) == code
        rows = of_type if of_type.any() else slice(None)
        prices, time = self.log_prices[rows], np.nan_to_num(self.data.time)[rows]
        return float(np.exp(np.median(prices[time >= np.quantile(time, 0.8)])))

    def _direction(self, key: str, trend: np.ndarray) -> int:
        column = self.features.by_key_[key]
        rise, error = trend @ self.free.coef, np.sqrt(trend @ self.free.covariance @ trend)
        if is_grade(column):
            return -1 if rise < -CLEARLY * error else 1
        return known_direction(column) or (-1 if rise < 0 else 1)

    def _turning_once(
        self, key: str, points: np.ndarray, is_common: np.ndarray, changes: np.ndarray, signs: np.ndarray
    ) -> np.ndarray:
        """Homes older than the cheapest age grow dearer with age, if that age is an old one."""
        ages = points.max() - points if key == YEAR_BUILT else points
        curve = np.append(0, np.cumsum(changes @ self.free.coef))
        is_allowed = (ages >= min(OLD_YEARS, ages.max())) & is_common
        cheapest = ages[np.where(is_allowed, curve, np.inf).argmin()]
        return np.where(np.minimum(ages[:-1], ages[1:]) >= cheapest, -signs, signs)

    def _between_levels(self, key: str, in_family: bool) -> np.ndarray:
        features, column = self.features, self.features.by_key_[key]
        codes = features.codes_[key]
        rows = self.design(features.with_codes(self.data.repeated(len(codes)), key, list(codes.values())), key)
        own_effect = {level: rows[code] for level, code in codes.items() if _is_fitted(rows, code)}
        ranks = grade_ranks(own_effect, column)
        pairs = list(pairwise(sorted(ranks, key=ranks.__getitem__)))
        if is_amenity(column) and not in_family:  # A family is constrained as a whole.
            lacking = [level for level in own_effect if level in features.none_levels_[key]]
            pairs += [(none, level) for none in lacking for level in own_effect if level and level not in lacking]
        return np.array([own_effect[better] - own_effect[worse] for worse, better in pairs]).reshape(-1, rows.shape[1])


def _is_fitted(rows: np.ndarray, code: int) -> bool:
    """Whether a level has a column of its own. The rare ones share a row, which no order could apply to."""
    return bool((rows[code] - rows.min(axis=0)).max() > 0.99)
