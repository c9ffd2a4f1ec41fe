"""The shapes that the additive model is built from. Each block of columns gets its own penalty."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from analysis.models.roles import AREA, MOST_TYPES, PLACE, TIME, TYPE
from analysis.models.valuation.algebra import matern, patches
from analysis.models.valuation.features import Arrays, Features, Scale
from analysis.sales.columns.predictors import PLACE_ROLES

Shape = Callable[[Arrays], np.ndarray]  # gives a row per home

MOST_LEVELS = 250
MIN_EFFECT_SALES = 5  # or one odd sale could set the effect of a rare feature. Areas and types need only two
LARGE_STUDY = 3000  # sales, from which curves and surfaces get more knots
MOST_CURVES = 40  # further numbers get lines, since time grows with the cube of the columns
CURVE_LENGTH = 1.5  # standard deviations of the feature, over which its curve can bend
FEW_STEPS, WIDEST_STEP = 6, 4.0  # a rare 0-or-1 feature is many deviations from its mean, and no larger for that
MIN_TYPE_SALES = 10  # for a property type to get shapes of its own
BY_TYPE = ("lot_area", "year_built", "hoa")  # a townhouse's lot or a mobile home's age is not a house's
REGION_KNOTS = 12
SALES_PER_BEND = 25  # with fewer sales to a bend, the curve of time would follow noise


class Prior:
    """Before seeing the data: the typical size of a block's coefficients, in log price."""

    AREA = 0.3  # per standard deviation of log area, which matters most everywhere
    LINE = 0.04  # per standard deviation of any other number
    CURVE = 0.02  # a bend away from that line
    FLAG = 0.05  # being blank, or having none
    LEVEL = 0.04  # one level of a category
    PLACE = 0.08  # one part of town against the next
    DRIFT = 0.09  # a year of the market's movement
    TYPE_SLOPE = 0.05  # a property type's departure from the common slope on size


@dataclass(frozen=True)
class Block:
    part: str  # the feature that it belongs to
    prior: float
    shape: Shape

    def times(self, coef: np.ndarray, data: Arrays) -> np.ndarray:
        """The columns times their coefficients. A smooth shape takes them in first, and so has one column to make."""
        if isinstance(shape := self.shape, Smooth):
            return replace(shape, whitening=shape.whitening @ coef[:, None], mean=shape.mean @ coef)(data)[:, 0]
        return shape(data) @ coef


@dataclass(frozen=True)
class Number:
    """One standardised number. It stays at its last value outside the sales' range, or a narrower one."""

    index: int
    low: float = -np.inf
    high: float = np.inf

    def __call__(self, data: Arrays) -> np.ndarray:
        return np.clip(data.scaled[:, [self.index]], self.low, self.high)


@dataclass(frozen=True)
class OpenArea:
    """Standardised log area, which goes on past the sales' range: a larger home is worth more."""

    scale: Scale

    def __call__(self, data: Arrays) -> np.ndarray:
        return self.scale(data.area, clip=False)[:, None]


def coordinates(data: Arrays) -> np.ndarray:
    return data.place


@dataclass(frozen=True)
class NearestOf:
    """The nearest of some places. A surface fitted to mobile homes' few parks would run wild away from them."""

    places: KDTree

    def __call__(self, data: Arrays) -> np.ndarray:
        nearest = self.places.data[self.places.query(np.nan_to_num(data.place))[1]]
        return np.where(data.located[:, None], nearest, np.nan)


def sale_time(data: Arrays) -> np.ndarray:
    return data.time[:, None]


def undated(data: Arrays) -> np.ndarray:
    return np.isnan(data.time)[:, None]


@dataclass(frozen=True)
class Line:
    """A blank gives 0."""

    of: Shape
    origin: float = 0.0
    slope: float = 1.0

    def __call__(self, data: Arrays) -> np.ndarray:
        values = self.of(data)
        return np.where(np.isnan(values), 0, self.slope * (values - self.origin))


@dataclass(frozen=True)
class HasNone:
    index: int

    def __call__(self, data: Arrays) -> np.ndarray:
        return data.raw[:, [self.index]] == 0


@dataclass(frozen=True)
class IsBlank:
    index: int

    def __call__(self, data: Arrays) -> np.ndarray:
        return np.isnan(data.raw[:, [self.index]])


@dataclass(frozen=True)
class Levels:
    """The rarer levels share an effect, or, if even together they are rare, have the mean of the others."""

    index: int
    count: int
    pooled: bool

    def __call__(self, data: Arrays) -> np.ndarray:
        codes = data.codes[:, self.index]
        own = (codes >= 0) & (codes < self.count)
        marks = np.zeros((len(data), self.count))
        marks[own, codes[own]] = 1
        if not self.pooled:
            marks[~own] = 1 / self.count
        return marks


@dataclass(frozen=True)
class Smooth:
    """Columns whose ridge-penalised sum is a Matérn Gaussian process, seen through a few knots. A blank gives 0."""

    of: Shape
    knots: np.ndarray
    length: float
    whitening: np.ndarray  # makes the coefficients independent, and of equal size
    mean: np.ndarray

    @classmethod
    def over(cls, of: Shape, data: Arrays, knots: np.ndarray, length: float) -> "Smooth":
        values, vectors = np.linalg.eigh(matern(cdist(knots, knots) / length))
        kept = values > 1e-4 * values.max()  # the rest are rounding error
        whitening = vectors[:, kept] / np.sqrt(values[kept])
        points = of(data)
        points = points[np.isfinite(points).all(axis=1)]
        mean = matern(cdist(points[:: len(points) // 1000 + 1], knots) / length).mean(axis=0) @ whitening
        return cls(of, knots, length, whitening, mean)

    def __call__(self, data: Arrays) -> np.ndarray:
        points, rows = _distinct(self.of(data))
        likeness = matern((cdist(points, self.knots) / self.length).astype(np.float32))
        columns = np.zeros((len(points) + 1, self.whitening.shape[1]))
        np.subtract(likeness @ self.whitening, self.mean, out=columns[:-1])
        return columns.take(rows, axis=0)


def _distinct(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points on a line or a plane, each once, and the place among them of each row: -1 for a blank."""
    packed = np.ascontiguousarray(points, float).view(complex if points.shape[1] == 2 else float)
    rows, distinct = pd.factorize(packed.ravel())
    return distinct.view(float).reshape(-1, points.shape[1]), rows


@dataclass(frozen=True)
class ForType:
    """A shape for one property type alone, centred on that type's sales."""

    index: int
    code: int
    of: Shape
    mean: np.ndarray

    def __call__(self, data: Arrays) -> np.ndarray:
        rows = np.flatnonzero(data.codes[:, self.index] == self.code)
        columns = np.zeros((len(data), len(self.mean)))
        if len(rows):
            columns[rows] = self.of(data[rows]) - self.mean
        return columns


def feature_blocks(features: Features, data: Arrays, target: np.ndarray) -> list[Block]:
    blocks: list[Block] = []
    curved = _telling_numbers(data, target)
    for index, (key, scale) in enumerate(zip(features.numbers_, features.scales_, strict=True)):
        blocks += _number_blocks(key, index, scale, data, index in curved)
    for index, (key, counts) in enumerate(features.levels_.items()):
        repeated = min(int((counts >= (2 if key in (TYPE, *PLACE_ROLES) else MIN_EFFECT_SALES)).sum()), MOST_LEVELS)
        if len(counts) > 1 and repeated:
            blocks.append(
                Block(key, Prior.LEVEL, Levels(index, repeated, counts.iloc[repeated:].sum() >= MIN_EFFECT_SALES))
            )
    if features.has_place_:
        blocks += _place_blocks(data)
    return [*blocks, *_type_blocks(blocks, features, data)]


def _telling_numbers(data: Arrays, target: np.ndarray) -> np.ndarray:
    """Living area, and those that go most with what it leaves unexplained."""
    size, standard = data.scaled_area, np.nan_to_num(data.scaled[:, 1:])
    left = target - target.mean()
    left -= size * (size @ left) / max(size @ size, 1)
    return np.append(0, 1 + np.argsort(-np.abs(left @ standard), kind="stable")[: MOST_CURVES - 1])


def _number_blocks(key: str, index: int, scale: Scale, data: Arrays, may_bend: bool) -> Iterator[Block]:
    values = data.scaled[:, index]
    distinct = np.unique(values[np.isfinite(values)])
    if key == AREA:
        yield Block(key, Prior.AREA, Line(OpenArea(scale)))
    elif len(distinct) > 1:
        slope = min(1.0, WIDEST_STEP / np.ptp(distinct)) if len(distinct) < FEW_STEPS else 1.0
        yield Block(key, Prior.LINE, Line(Number(index), slope=slope))
    if may_bend and len(distinct) > 2:
        half = 4 if len(data) < LARGE_STUDY else 7
        evenly = np.linspace(distinct[0], distinct[-1], half)
        where_dense = np.nanquantile(values, np.linspace(0.05, 0.95, half))
        knots = distinct if len(distinct) <= 2 * half else np.union1d(evenly, where_dense)
        yield Block(key, Prior.CURVE, Smooth.over(Number(index), data, knots[:, None], CURVE_LENGTH))
    if scale.zero_is_none:
        yield Block(key, Prior.FLAG, HasNone(index))
    if np.isnan(data.raw[:, index]).any():
        yield Block(key, Prior.FLAG, IsBlank(index))


def _place_blocks(data: Arrays) -> Iterator[Block]:
    """A broad surface over the region, and a fine one over its districts."""
    from sklearn.cluster import KMeans

    points = data.place[data.located]
    points = np.unique(points[:: len(points) // 6000 + 1].round(2), axis=0)
    district_knots = min(len(data) // 3, 120 if len(data) < LARGE_STUDY else 240)
    for wanted, length_in_spacings in ((REGION_KNOTS, 3.0), (district_knots, 2.0)):
        # Starting from even patches, and not at random, one sale more or less moves no knot far.
        start = np.array([points[rows].mean(axis=0) for rows in patches(points, -(-len(points) // max(wanted, 1)))])
        if len(start) >= 2:
            knots = KMeans(len(start), init=start, n_init=1, max_iter=15).fit(points).cluster_centers_
            spacing = np.median(np.sort(cdist(knots, knots), axis=1)[:, 1])
            yield Block(PLACE, Prior.PLACE, Smooth.over(coordinates, data, knots, length_in_spacings * spacing))


def _type_blocks(common: list[Block], features: Features, data: Arrays) -> Iterator[Block]:
    """How each property type departs from the common shapes of size and of the region."""
    counts = features.levels_.get(TYPE)
    types = 0 if counts is None else min(int((counts >= MIN_TYPE_SALES).sum()), MOST_TYPES)
    if types < 2:
        return
    curves = [block.shape for block in common if block.part == AREA and isinstance(block.shape, Smooth)]
    region = [block.shape for block in common if block.part == PLACE and isinstance(block.shape, Smooth)][:1]
    for code in range(types):
        own_sales = data[features.types_of(data) == code].thinned(5000)
        size = Number(0, *np.quantile(own_sales.scaled_area, [0.01, 0.99], method="nearest"))
        shapes: list[tuple[str, float, Shape]] = [(AREA, Prior.TYPE_SLOPE, Line(size))]
        shapes += [(AREA, Prior.CURVE, replace(curve, of=size)) for curve in curves]
        if own_sales.located.any():
            own_places = NearestOf(KDTree(np.unique(own_sales.place[own_sales.located].round(1), axis=0)))
            shapes += [(PLACE, Prior.CURVE, replace(surface, of=own_places)) for surface in region]
        shapes += [(key, Prior.CURVE, line) for key, line in _own_lines(features, own_sales)]
        for part, prior, shape in shapes:
            mean = shape(own_sales).mean(axis=0)
            yield Block(part, prior, ForType(features.categories_.index(TYPE), code, shape, mean))


def _own_lines(features: Features, own_sales: Arrays) -> Iterator[tuple[str, Shape]]:
    for key in filter(features.numbers_.__contains__, BY_TYPE):
        index = features.numbers_.index(key)
        known = own_sales.scaled[np.isfinite(own_sales.scaled[:, index]), index]
        if len(known) >= MIN_TYPE_SALES:
            yield key, Line(Number(index, *np.quantile(known, [0.01, 0.99], method="nearest")), origin=known.mean())


def time_blocks(data: Arrays) -> Iterator[Block]:
    """These hold the market still while the features are measured. The index then takes their place."""
    dated = data.time[np.isfinite(data.time)]
    span = np.ptp(dated)
    yield Block(TIME, Prior.DRIFT, Line(sale_time, origin=dated.mean()))
    count = int(np.clip(10 * span, 4, 60))
    knots = np.unique(np.quantile(dated, np.linspace(0, 1, count), method="nearest"))[:, None]
    years_per_bend = float(np.clip(SALES_PER_BEND * span / len(dated), 0.5, 3.0))
    yield Block(TIME, Prior.CURVE, Smooth.over(sale_time, data, knots, years_per_bend))
    if span > 2 and years_per_bend < 2:
        yield Block(TIME, Prior.CURVE, Smooth.over(sale_time, data, knots[::4], length=3.0))
    if len(dated) < len(data):
        yield Block(TIME, Prior.FLAG, undated)
