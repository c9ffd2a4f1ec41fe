"""The ways in which two homes can be alike. Each is a correlation from 0 to 1, and a kernel is a product of them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import reduce
from math import prod
from typing import Any

import numpy as np

from analysis.models.valuation.algebra import matern
from analysis.models.valuation.features import UNSEEN

# Each likeness falls by a factor of e over these lengths. The sales choose among them through the kernels' variances.
BLOCK_KM, STREET_KM, DISTRICT_KM = 0.04, 0.25, 1.2
RECENT_YEARS = 1.5
FEATURE_LENGTH = 2.5  # Two random homes are about 2 apart.
FARTHEST = 30  # Beyond this many lengths a likeness would be a subnormal number, and those are very slow.


@dataclass(frozen=True)
class Points:
    """Each has a row per home. A blank place or time is NaN, and an unknown code is negative."""

    features: np.ndarray  # Each is scaled by how much it matters.
    amplitude: np.ndarray  # A home whose price scatters more, as a mobile home's does, has larger patterns too.
    place: np.ndarray  # It is in km.
    time: np.ndarray  # It is in years.
    kind: np.ndarray  # This is the property type.
    zip: np.ndarray
    neighborhood: np.ndarray
    city: np.ndarray
    localities: np.ndarray  # Each place that has no role, such as the street, has a column.

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: np.ndarray | slice) -> "Points":
        return Points(*(getattr(self, part.name)[rows] for part in fields(self)))

    def starts_a_setting(self) -> np.ndarray:
        """Whether each row differs from the one before in its place, time or type."""
        places = (self.zip, self.neighborhood, self.city, self.localities)
        setting = np.column_stack([self.place, self.time, self.kind, *places])
        differs = (setting[1:] != setting[:-1]) & ~(np.isnan(setting[1:]) & np.isnan(setting[:-1]))
        return np.append(True, differs.any(axis=1))


def _exponential(distance: np.ndarray, length: float) -> np.ndarray:
    exponent = distance * (-1 / length)
    np.fmax(exponent, -FARTHEST, out=exponent)  # This also makes a blank as far away as can be.
    return np.exp(exponent, out=exponent)


def _same(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    return (ours[:, None] == np.where(theirs >= 0, theirs, UNSEEN - 1)).astype(np.float32)


class Pairs(dict[str, np.ndarray]):
    """Each of LIKENESSES, of every home in `ours` to every home in `theirs`. It is worked out when first asked for."""

    def __init__(self, ours: Points, theirs: Points, region_km: float) -> None:
        self.ours, self.theirs, self.region_km = ours, theirs, region_km

    def __missing__(self, name: str) -> np.ndarray:
        return self.setdefault(name, LIKENESSES[name](self))


def _feature_distance(pairs: Pairs) -> np.ndarray:
    ours, theirs = ((each.features**2).sum(axis=1) for each in (pairs.ours, pairs.theirs))
    squares = ours[:, None] + theirs - 2 * pairs["slopes"]
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def _km(pairs: Pairs) -> np.ndarray:
    east, north = (pairs.ours.place[:, [axis]] - pairs.theirs.place[:, axis] for axis in (0, 1))
    return np.sqrt(east * east + north * north)


def _same_locality(pairs: Pairs) -> np.ndarray:
    ours, theirs = pairs.ours.localities.T, pairs.theirs.localities.T
    return reduce(np.add, map(_same, ours, theirs)) / len(ours)


LIKENESSES: dict[str, Callable[[Pairs], Any]] = {
    "feature distance": _feature_distance,
    "km": _km,
    "amplitudes": lambda pairs: pairs.ours.amplitude[:, None] * pairs.theirs.amplitude,
    "always": lambda pairs: np.float32(1),
    # Times another likeness, this lets the features' effects vary with that one.
    "slopes": lambda pairs: pairs.ours.features @ pairs.theirs.features.T,
    "alike": lambda pairs: matern(pairs["feature distance"] / FEATURE_LENGTH),
    "very_alike": lambda pairs: _exponential(pairs["feature distance"], 1),
    "block": lambda pairs: _exponential(pairs["km"], BLOCK_KM),
    "street": lambda pairs: _exponential(pairs["km"], STREET_KM),
    "district": lambda pairs: _exponential(pairs["km"], DISTRICT_KM),
    "region": lambda pairs: matern(np.fmin(pairs["km"] / pairs.region_km, FARTHEST / 2)),
    "recent": lambda pairs: _exponential(np.abs(pairs.ours.time[:, None] - pairs.theirs.time), RECENT_YEARS),
    "same_kind": lambda pairs: _same(pairs.ours.kind, pairs.theirs.kind),
    "same_zip": lambda pairs: _same(pairs.ours.zip, pairs.theirs.zip),
    "same_neighborhood": lambda pairs: _same(pairs.ours.neighborhood, pairs.theirs.neighborhood),
    "same_city": lambda pairs: _same(pairs.ours.city, pairs.theirs.city),
    "same_locality": _same_locality,
}


@dataclass(frozen=True)
class Kernel:
    """The product of a likeness of features and some likenesses of setting, each named as in LIKENESSES."""

    share: float  # This is its prior share of the variance that the additive model leaves.
    features: str
    setting: tuple[str, ...] = ()

    def of_setting(self, pairs: Pairs) -> np.ndarray:
        first, *others = [pairs[name] for name in self.setting or ["always"]]
        return prod(others, start=first)

    def __call__(self, pairs: Pairs) -> np.ndarray:
        return pairs[self.features] * self.of_setting(pairs)


# The shares are rough guesses, from which the marginal likelihood starts in each study.
KERNELS = {
    "features act together": Kernel(1.0, "alike"),
    "the same model of home": Kernel(0.1, "very_alike"),
    "the block": Kernel(0.05, "always", ("block",)),
    "the street": Kernel(0.1, "always", ("street",)),
    "the district": Kernel(0.2, "always", ("district",)),
    "the region": Kernel(0.5, "always", ("region",)),
    "twins on the block": Kernel(0.05, "very_alike", ("block",)),
    "like homes on the street": Kernel(0.1, "alike", ("street",)),
    "like homes in the district": Kernel(0.1, "alike", ("district",)),
    "like homes in the region": Kernel(0.1, "alike", ("region",)),
    "the district's taste": Kernel(0.03, "slopes", ("district",)),
    "the region's taste": Kernel(0.03, "slopes", ("region",)),
    "like homes in the ZIP": Kernel(0.05, "alike", ("same_zip",)),
    "like homes in the neighbourhood": Kernel(0.05, "alike", ("same_neighborhood",)),
    "like homes in the town": Kernel(0.05, "alike", ("same_city",)),
    "the locality": Kernel(0.05, "always", ("same_locality",)),
    "like homes in the locality": Kernel(0.05, "alike", ("same_locality",)),
    "like homes of the type": Kernel(0.2, "alike", ("same_kind",)),
    "the type's taste": Kernel(0.1, "slopes", ("same_kind",)),
    "the type on the street": Kernel(0.05, "always", ("same_kind", "street")),
    "the type in the district": Kernel(0.05, "always", ("same_kind", "district")),
    "like homes lately": Kernel(0.03, "alike", ("recent",)),
    "like homes on the street lately": Kernel(0.03, "alike", ("recent", "street")),
    "the district lately": Kernel(0.03, "always", ("recent", "district")),
    "twins on the block lately": Kernel(0.03, "very_alike", ("recent", "block")),
    "the neighbourhood lately": Kernel(0.02, "always", ("recent", "same_neighborhood")),
    "the same model lately": Kernel(0.05, "very_alike", ("recent",)),
}


def kernels_for(points: Points) -> list[Kernel]:
    """Those for which the sales have the columns."""
    known = {
        **dict.fromkeys(("block", "street", "district", "region"), np.isfinite(points.place).any()),
        "recent": np.isfinite(points.time).any(),
        "same_locality": points.localities.size > 0,
        **{f"same_{name}": getattr(points, name).max() >= 0 for name in ("kind", "zip", "neighborhood", "city")},
    }
    return [kernel for kernel in KERNELS.values() if all(known[name] for name in kernel.setting)]


def covariance(
    ours: Points, theirs: Points, region_km: float, kernels: Sequence[Kernel], variances: np.ndarray
) -> np.ndarray:
    """The weighted sum of the kernels. Those that share a likeness of features are summed before it multiplies.

    Rows that follow one another in the same setting, as a home's several sizes do, share those sums.
    """
    is_first = ours.starts_a_setting()
    by_features, by_setting = Pairs(ours, theirs, region_km), Pairs(ours[is_first], theirs, region_km)
    sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((is_first.sum(), len(theirs)), np.float32))
    for kernel, variance in zip(kernels, variances, strict=True):
        sums[kernel.features] += variance * kernel.of_setting(by_setting)
    rows = slice(None) if is_first.all() else is_first.cumsum() - 1
    total = reduce(np.add, (by_features[features] * setting[rows] for features, setting in sums.items()))
    return total * by_features["amplitudes"]
