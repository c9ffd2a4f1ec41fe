"""The shapes that the additive model is built from. Each block of columns gets its own penalty."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from analysis.models.roles import AREA, BATHS, BEDS, DUES, LOT, MOST_TYPES, PLACE, TIME, TYPE, YEAR_BUILT
from analysis.models.valuation.algebra import matern, patches
from analysis.models.valuation.features import MANY_VALUES, Arrays, Features, Scale
from analysis.models.valuation.meanings import is_age, is_grade
from analysis.roles import is_segment
from analysis.sales.table import Column

Shape = Callable[[Arrays], np.ndarray]  # It gives a row for each home.

MOST_LEVELS = 250
MIN_EFFECT_SALES = 5  # With fewer, one odd sale could set a level's effect. Areas and types need only two.
LARGE_STUDY = 3000  # From this many sales, curves and surfaces get more knots.
MOST_CURVES = 40  # Further numbers get straight lines, since a fit's time grows with the cube of its columns.
# A property type with fewer sales takes the common rates. Size and place need fewer, since a house's rates
# for those say little of a mobile home.
MIN_TYPE_SALES, MIN_SALES_FOR_SIZE = 30, 10
BY_TYPE = (LOT, YEAR_BUILT, BATHS, BEDS, DUES)  # A condo's second bath or a mobile home's age is not a house's.
STRAIGHT = (BATHS, BEDS, DUES)
REGION_KNOTS = 12  # The broad surface over place has about this many knots.
SALES_PER_BEND = 25  # With fewer sales to a bend, the curve of time would follow noise.


class Prior:
    """The typical size of a block's coefficients in log price, before the data are seen.

    These are round figures from experience of house prices. Each counts as one fitted coefficient when the
    penalties are learnt, so it matters only for a block on which the sales say little.
    """

    AREA = 0.3  # This is for each standard deviation of log area.
    LINE = 0.04  # This is for each standard deviation of any other number.
    BEND = 0.01  # This is half the change of slope at one knot.
    CURVE = 0.02  # This is for a smooth departure, in time or by property type.
    FLAG = 0.05  # This is for being blank, or having none.
    LEVEL = 0.04  # This is for one level of a category.
    PLACE = 0.08  # This sets one part of town against the next.
    DRIFT = 0.09  # This is a year of the market's movement.
    TYPE_SLOPE = 0.05  # This is a property type's departure from the common slope on size.


@dataclass(frozen=True)
class Block:
    part: str  # This names the feature that the block belongs to.
    prior: float
    shape: Shape
    corners: tuple[float, ...] = ()  # A number's curve is straight between these standardised values.

    def times(self, coef: np.ndarray, data: Arrays) -> np.ndarray:
        """The columns times a vector or a matrix of coefficients. Wide shapes do it without making their columns."""
        if isinstance(shape := self.shape, Smooth):
            matrix = coef.reshape(len(coef), -1)
            folded = replace(shape, whitening=shape.whitening @ matrix, mean=shape.mean @ matrix)
            return folded(data).reshape(len(data), *coef.shape[1:])
        return shape.times(coef, data) if isinstance(shape, Levels) else shape(data) @ coef


@dataclass(frozen=True)
class Number:
    """One standardised number. It stays at its last value outside the sales' range, or a narrower one."""

    index: int
    low: float = -np.inf
    high: float = np.inf

    def __call__(self, data: Arrays) -> np.ndarray:
        return np.clip(data.scaled[:, [self.index]], self.low, self.high)


def unclipped_area(scale: Scale, data: Arrays) -> np.ndarray:
    """Standardised log area, which goes on past the sales' range: a larger home is worth more."""
    return scale(data.area, clip=False)[:, None]


def coordinates(data: Arrays) -> np.ndarray:
    return data.place


def nearest_place(places: KDTree, data: Arrays) -> np.ndarray:
    """The nearest of some places. A surface fitted to mobile homes' few parks would run wild away from them."""
    nearest = places.data[places.query(np.nan_to_num(data.place))[1]]
    return np.where(data.located[:, None], nearest, np.nan)


def is_zero(index: int, data: Arrays) -> np.ndarray:
    return data.raw[:, [index]] == 0


def is_blank(index: int, data: Arrays) -> np.ndarray:
    return np.isnan(data.raw[:, [index]])


def sale_time(data: Arrays) -> np.ndarray:
    return data.time[:, None]


def undated(data: Arrays) -> np.ndarray:
    return np.isnan(data.time)[:, None]


@dataclass(frozen=True)
class Line:
    """A straight line through `origin`. A blank gives 0."""

    of: Shape
    origin: float = 0.0

    def __call__(self, data: Arrays) -> np.ndarray:
        values = self.of(data)
        return np.where(np.isnan(values), 0, values - self.origin)


@dataclass(frozen=True)
class Bends:
    """The bends of a linear spline. A penalty on them is a penalty on changes of slope, which makes a curve stiff."""

    of: Shape
    knots: np.ndarray

    def __call__(self, data: Arrays) -> np.ndarray:
        return np.abs(np.nan_to_num(self.of(data)) - self.knots)


@dataclass(frozen=True)
class Levels:
    """The rarer levels share an effect, or, if even together they are rare, have the mean of the others."""

    index: int
    count: int
    pooled: bool

    def __call__(self, data: Arrays) -> np.ndarray:
        codes, own = self._codes(data)
        marks = np.zeros((len(data), self.count), np.float32)
        marks[own, codes[own]] = 1
        if not self.pooled:
            marks[~own] = 1 / self.count
        return marks

    def times(self, coef: np.ndarray, data: Arrays) -> np.ndarray:
        codes, own = self._codes(data)
        of_the_rest = coef.mean(axis=0, keepdims=True) * (not self.pooled)
        return np.concatenate([coef, of_the_rest])[np.where(own, codes, -1)]

    def _codes(self, data: Arrays) -> tuple[np.ndarray, np.ndarray]:
        """Each home's level, and whether that has an effect of its own."""
        codes = data.codes[:, self.index]
        return codes, (codes >= 0) & (codes < self.count)


@dataclass(frozen=True)
class Smooth:
    """A low-rank (Nyström) basis, which under a ridge penalty is a Matérn Gaussian process. A blank gives 0."""

    of: Shape
    knots: np.ndarray
    length: float
    whitening: np.ndarray  # This makes the coefficients independent, and of equal size.
    mean: np.ndarray

    @classmethod
    def over(cls, of: Shape, data: Arrays, knots: np.ndarray, length: float) -> "Smooth":
        values, vectors = np.linalg.eigh(matern(cdist(knots, knots) / length))
        kept = values > 1e-4 * values.max()  # The rest are rounding error.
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
    """The distinct points on a line or a plane, and each row's position among them, which is -1 for a blank."""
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
    curved = _curved_numbers(data, target)
    for index, (key, scale) in enumerate(features.scales_.items()):
        blocks += _number_blocks(features.by_key_[key], index, scale, data, index in curved)
    for index, (key, counts) in enumerate(features.levels_.items()):
        repeated = min(int((counts >= (2 if is_segment(key) else MIN_EFFECT_SALES)).sum()), MOST_LEVELS)
        if len(counts) > 1 and repeated:
            pooled = counts.iloc[repeated:].sum() >= MIN_EFFECT_SALES
            blocks.append(Block(key, Prior.LEVEL, Levels(index, repeated, pooled)))
    if features.has_place_:
        blocks += _place_blocks(data)
    return [*blocks, *_type_blocks(blocks, features, data)]


def _curved_numbers(data: Arrays, target: np.ndarray) -> np.ndarray:
    """The numbers that may bend: living area, and those most correlated with the residuals of a line on it."""
    size, standard = data.scaled_area, np.nan_to_num(data.scaled[:, 1:])
    left = target - target.mean()
    left -= size * (size @ left) / max(size @ size, 1)
    return np.append(0, 1 + np.argsort(-np.abs(left @ standard), kind="stable")[: MOST_CURVES - 1])


def _number_blocks(column: Column, index: int, scale: Scale, data: Arrays, may_bend: bool) -> Iterator[Block]:
    key, values = column.key, data.scaled[:, index]
    distinct = np.unique(values[np.isfinite(values)])
    ends = scale.ends
    if key == AREA:
        yield Block(key, Prior.AREA, Line(partial(unclipped_area, scale)), (ends[0] - 1, *ends, ends[1] + 1))
    elif len(distinct) > 1:
        yield Block(key, Prior.LINE, Line(Number(index)), ends)
    is_count = len(distinct) <= MANY_VALUES and key != AREA and not (is_grade(column) or is_age(column))
    if may_bend and len(distinct) > 2 and not is_count and key not in STRAIGHT:
        # Knots are spaced by the sales, and also evenly, so that a thin tail can bend too.
        count = 3 if len(data) < LARGE_STUDY else 4
        by_sales = np.nanquantile(values, np.linspace(0.1, 0.9, count), method="nearest")
        knots = np.union1d(by_sales, np.linspace(*ends, count + 1)) if len(distinct) > MANY_VALUES else distinct
        knots = knots[(knots > distinct[0]) & (knots < distinct[-1])]
        if len(knots):
            yield Block(key, Prior.BEND, Bends(Number(index), knots), tuple(knots))
    if scale.zero_is_code:
        yield Block(key, Prior.FLAG, partial(is_zero, index))
    if np.isnan(data.raw[:, index]).any():
        yield Block(key, Prior.FLAG, partial(is_blank, index))


def _place_blocks(data: Arrays) -> Iterator[Block]:
    """A broad surface over the region, and a fine one over its districts."""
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
    """How each property type with enough sales departs from the common shapes."""
    if len(features.levels_.get(TYPE, ())) < 2:
        return
    for code in range(min(int((features.levels_[TYPE] >= MIN_SALES_FOR_SIZE).sum()), MOST_TYPES)):
        own_sales = data[features.types_of(data) == code].thinned(5000)
        for block in _departures(common, features, own_sales) if len(own_sales) else ():
            shape = ForType(features.categories_.index(TYPE), code, block.shape, block.shape(own_sales).mean(axis=0))
            yield replace(block, shape=shape)


def _departures(common: list[Block], features: Features, own_sales: Arrays) -> Iterator[Block]:
    for key in filter(features.numbers_.__contains__, (AREA, *BY_TYPE)):
        index = features.numbers_.index(key)
        known = own_sales.scaled[np.isfinite(own_sales.scaled[:, index]), index]
        if len(known) < (MIN_SALES_FOR_SIZE if key == AREA else MIN_TYPE_SALES):
            continue
        # A type's own slope holds only over its own sales. A count or a fee has one slope throughout,
        # and the few homes with acreage are all that can say what it is worth.
        ends = () if key in (*STRAIGHT, LOT) else tuple(np.quantile(known, [0.01, 0.99], method="nearest"))
        number = Number(index, *ends)
        yield Block(key, Prior.TYPE_SLOPE if key == AREA else Prior.CURVE, Line(number, known.mean()), ends)
        for block in common:
            if block.part == key and key in (AREA, LOT) and isinstance(block.shape, Bends):
                yield replace(block, shape=replace(block.shape, of=number))
    region = next((block.shape for block in common if block.part == PLACE), None)
    if isinstance(region, Smooth) and own_sales.located.any():
        own_places = KDTree(np.unique(own_sales.place[own_sales.located].round(1), axis=0))
        yield Block(PLACE, Prior.CURVE, replace(region, of=partial(nearest_place, own_places)))


def time_blocks(data: Arrays) -> Iterator[Block]:
    """These control for the date while the features are fitted. `MarketLevel` then takes their place."""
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
