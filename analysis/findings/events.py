"""An event's effect on prices: how the homes that it touched changed, less how the nearest others did.

Neighbourhoods drift by themselves, so the interval is widened until made-up events in the same sales seldom pass it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from analysis.findings.index import AdjustedPrices
from analysis.models.roles import COORDINATES, TIME, TYPE
from analysis.models.valuation.algebra import robust_sd
from analysis.results.questions import MIN_EVENT_SALES, EventEffect, EventPeriod, Obstacle
from analysis.roles import places_among
from analysis.sales.calendar import YEAR, Period
from analysis.sales.columns.stack import find_column
from analysis.sales.reading.text import level_key, map_distinct
from analysis.sales.table import MIN_SALES_FOR_MEDIAN, Sales
from analysis.settings import Event
from analysis.stats.geometry import centre, project_km
from analysis.stats.intervals import Z_95, Estimate

REACH_DAYS, PERIOD_MONTHS = 730, 6  # Sales count for two years on either side, and are charted by the half-year.
CONTROLS_PER_SALE, FEWEST_CONTROLS = 3, 200
PLACEBOS, MOST_PLACEBO_SALES = 200, 1000
MIN_GROUPS = 5  # With fewer other values, a column gives no made-up events.
REINED_AT = 2.5  # A price counts as no further than this many standard deviations from its group's median.
PRIOR_SALES = 30
POWER_Z = 0.84  # An effect this many standard errors beyond the interval's reach is found four times in five.
Distances = Callable[[np.ndarray], np.ndarray]  # It gives how far some sales are from the heart of a made-up event.


class Gap(NamedTuple):
    """A difference in log price, with the textbook's standard error."""

    value: float
    error: float

    def widened(self, factor: float) -> Estimate:
        return Estimate.normal(self.value, factor * self.error).map(np.expm1)


@dataclass(frozen=True)
class Market:
    """A study's dated market sales."""

    frame: pd.DataFrame
    day: np.ndarray
    value: np.ndarray  # This is log price less the home's worth and the whole market's level.
    points: np.ndarray | None  # They are in kilometres from `origin`, and blank for a home with no coordinates.
    origin: tuple[float, float]

    @classmethod
    def of(cls, sales: Sales, prices: AdjustedPrices) -> "Market":
        is_used = (sales.frame[TIME].notna() & sales.frame["market"]).to_numpy()
        frame, points, origin = sales.frame[is_used], None, (0.0, 0.0)
        if sales.has(*COORDINATES):
            origin = centre(frame["latitude"], frame["longitude"])
            points = project_km(frame["latitude"], frame["longitude"], origin)
        return cls(
            frame, frame[TIME].to_numpy("datetime64[D]").astype(int), prices.against_market[is_used], points, origin
        )


def find_event(event: Event, sales: Sales, market: Market | None) -> EventEffect:
    found = EventEffect(event.name, event.date)
    if not market or (event.radius and market.points is None):
        return replace(found, obstacle="no coordinates" if market else "no index")
    key, day = find_column(event.column, sales.headers) if event.column else None, _day(event.date)
    is_touched, distance = _touched(event, key, sales, market)
    is_known = np.isfinite(distance) & ~_could_be_either_side(event, sales, market)
    in_reach = is_known & (market.day >= day - REACH_DAYS) & (market.day < day + REACH_DAYS)
    touched, others = np.flatnonzero(in_reach & is_touched), np.flatnonzero(in_reach & ~is_touched)
    are_nearest = bool(distance[others].any())
    controls = _nearest(others, distance[others], _controls_for(len(touched))) if are_nearest else others
    before, after = (int(side.sum()) for side in (market.day[touched] < day, market.day[touched] >= day))
    found = replace(found, sales_before=before, sales_after=after, compared_with=len(controls), are_nearest=are_nearest)
    market = market if key == TYPE else _without_the_types_drift(market, is_touched)
    if not (gap := _before_and_after(market, touched, controls, day)):
        return replace(found, obstacle=_why_not(is_touched, before, after))

    widening = _widening(market, sales, key, np.flatnonzero(is_known & ~is_touched), market.day[touched], day)
    groups = touched[market.day[touched] < day], controls[market.day[controls] < day]
    drift = _before_and_after(market, *groups, np.median(market.day[groups[0]]), MIN_SALES_FOR_MEDIAN)
    drift_before = drift.widened(widening) if drift else None
    days = market.frame[TIME].iloc[np.r_[touched, controls]]
    return replace(
        found,
        obstacle="parting" if drift_before and drift_before.sign else None,
        effect=gap.widened(widening),
        detectable=float(np.expm1((Z_95 + POWER_Z) * widening * gap.error)),
        drift_before=drift_before,
        period=Period(days.min().date(), days.max().date()),
        by_period=tuple(_by_period(market, touched, controls, pd.Timestamp(event.date), widening)),
        widening=widening,
    )


def _day(when: object) -> int:
    return int(pd.Timestamp(when).to_datetime64().astype("datetime64[D]").astype(int))


def _touched(event: Event, key: str | None, sales: Sales, market: Market) -> tuple[np.ndarray, np.ndarray]:
    """Which sales it touched, and how far each is from it. That is blank where it is not known which they are."""
    if not key:
        spot = project_km(np.array([event.latitude]), np.array([event.longitude]), market.origin)
        distance = np.linalg.norm(market.points - spot, axis=1)
        return distance <= (event.radius or 0) * sales.units.distance_km, distance
    levels = map_distinct(market.frame[key], level_key).fillna("")
    is_touched, distance = levels.isin(map(level_key, event.values or ())).to_numpy(), np.zeros(len(levels))
    if market.points is not None and (is_placed := np.isfinite(market.points).all(axis=1))[is_touched].any():
        distance[~is_placed & ~is_touched] = np.nan
        distance[is_placed] = KDTree(market.points[is_placed & is_touched]).query(market.points[is_placed])[0]
    return is_touched, distance


def _could_be_either_side(event: Event, sales: Sales, market: Market) -> np.ndarray:
    """Where the dates give no day, the sales of the month, quarter or year that the event divides."""
    assert sales.calendar
    step, dates = sales.calendar.step, market.frame[TIME]
    starts_a_period = event.date.day == 1 and (event.date.month - 1) % step == 0
    if starts_a_period or dates.dt.day.nunique() > 1:
        return np.zeros(len(dates), bool)
    return (
        (dates.dt.year == event.date.year) & ((dates.dt.month - 1) // step == (event.date.month - 1) // step)
    ).to_numpy()


def _why_not(is_touched: np.ndarray, before: int, after: int) -> Obstacle:
    if not is_touched.any():
        return "no homes"
    return "none before" if not before else "none after" if not after else "too few"


def _without_the_types_drift(market: Market, is_touched: np.ndarray) -> Market:
    """A station among flats must not be credited with a rise of flats everywhere."""
    if TYPE not in market.frame:
        return market
    cells = [market.frame[TYPE].fillna("").to_numpy(), market.day // (REACH_DAYS * PERIOD_MONTHS // (2 * YEAR))]
    untouched = pd.Series(market.value).mask(is_touched).groupby(cells)
    drift = untouched.transform("sum") / (untouched.transform("count") + PRIOR_SALES)
    return replace(market, value=market.value - drift.to_numpy())


def _controls_for(touched: int) -> int:
    return max(CONTROLS_PER_SALE * touched, FEWEST_CONTROLS)


def _nearest(rows: np.ndarray, distances: np.ndarray, count: int) -> np.ndarray:
    """The nearest first."""
    near = np.argpartition(distances, count)[:count] if count < len(rows) else np.arange(len(rows))
    return rows[near[np.argsort(distances[near], kind="stable")]]


def _levels(*groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A robust mean of each group, and its variance. A small group's scatter is mixed with that of them all."""
    middles = np.array([np.median(group) for group in groups])
    spreads = [group - middle for group, middle in zip(groups, middles, strict=True)]
    limit = REINED_AT * robust_sd(np.concatenate(spreads))
    reined, counts = [spread.clip(-limit, limit) for spread in spreads], np.array(list(map(len, groups)))
    squares = counts * np.array([each.var() for each in reined])
    variances = (squares + MIN_EVENT_SALES * squares.sum() / (counts - 1).sum()) / (counts - 1 + MIN_EVENT_SALES)
    return middles + [each.mean() for each in reined], np.maximum(variances, 1e-10) / counts


def _before_and_after(
    market: Market, touched: np.ndarray, controls: np.ndarray, day: float, fewest: int = MIN_EVENT_SALES
) -> Gap | None:
    cells = [
        market.value[rows[(market.day[rows] >= day) == later]]
        for rows in (touched, controls)
        for later in (True, False)
    ]
    if min(map(len, cells)) < fewest:
        return None
    levels, variances = _levels(*cells)
    return Gap(float(levels @ [1, -1, -1, 1]), float(np.sqrt(variances.sum())))


def _by_period(
    market: Market, touched: np.ndarray, controls: np.ndarray, date: pd.Timestamp, widening: float
) -> Iterator[EventPeriod]:
    def values(first: int, stop: int) -> list[np.ndarray]:
        return [
            market.value[rows[(market.day[rows] >= first) & (market.day[rows] < stop)]] for rows in (touched, controls)
        ]

    usual = _levels(*values(market.day.min(), _day(date)))[0] @ [1, -1]
    for months in range(-2 * YEAR, 2 * YEAR, PERIOD_MONTHS):
        first, stop = (date + pd.DateOffset(months=each) for each in (months, months + PERIOD_MONTHS))
        own, others = values(_day(first), _day(stop))
        gap = None
        if min(len(own), len(others)) >= MIN_SALES_FOR_MEDIAN:
            levels, variances = _levels(own, others)
            gap = Gap(levels @ [1, -1] - usual, np.sqrt(variances.sum())).widened(widening)
        if len(own) or len(others):
            last = min(stop - pd.Timedelta(days=1), market.frame[TIME].max())
            yield EventPeriod(
                Period(max(first, market.frame[TIME].min()).date(), last.date()), months >= 0, len(own), gap
            )


def _widening(market: Market, sales: Sales, key: str | None, pool: np.ndarray, days: np.ndarray, day: int) -> float:
    """By made-up events of the same size among the untouched sales, half of them on the same date."""
    random, widest = np.random.default_rng(sales.seed), 1.0
    before, after = day - days.min(), days.max() - day
    latest = max(market.day.max() - after, day)
    for draw in _ways_to_place(market, key, pool, random):
        scores, shares = [], []
        for number in range(PLACEBOS):
            date = day if number % 2 else int(random.integers(min(market.day.min() + before, day), latest + 1))
            rows = pool[(market.day[pool] >= date - before) & (market.day[pool] <= date + after)]
            if not (size := min(len(days), len(rows) // (1 + CONTROLS_PER_SALE), MOST_PLACEBO_SALES)):
                continue
            near = _nearest(rows, draw()(rows), size + _controls_for(size))
            if gap := _before_and_after(market, near[:size], near[size:], date, MIN_SALES_FOR_MEDIAN):
                scores.append(abs(gap.value) / gap.error)
                shares.append(size / len(days))
        if scores:
            spread = max(np.sqrt(np.mean(np.square(scores))), np.quantile(scores, 0.95) / Z_95)
            # More sales shrink the textbook's error but not the drift, which a smaller made-up event thus understates.
            widest = max(widest, np.sqrt(1 + max(spread**2 - 1, 0) / np.mean(shares)))
    return float(widest)


def _ways_to_place(
    market: Market, key: str | None, pool: np.ndarray, random: np.random.Generator
) -> Iterator[Callable[[], Distances]]:
    """Around a random home, and on random values of the event's own column or else of a place."""
    if (points := market.points) is not None and len(placed := pool[np.isfinite(points[pool]).all(axis=1)]):
        east, north = points.T.copy()

        def around_a_home() -> Distances:
            x, y = points[random.choice(placed)]
            return lambda rows: (east[rows] - x) ** 2 + (north[rows] - y) ** 2

        yield around_a_home
    keys = [*filter(None, [key]), *(places_among(market.frame) if points is None else ())]
    if grouping := next((each for each in keys if market.frame[each].iloc[pool].nunique() >= MIN_GROUPS), None):
        codes = market.frame[grouping].factorize(sort=True, use_na_sentinel=False)[0]

        def on_some_values() -> Distances:
            order = random.random(codes.max() + 1)
            return lambda rows: order[codes[rows]]

        yield on_some_values
