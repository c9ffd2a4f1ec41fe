"""The study's one clock: which months are complete, and so what "the latest month" and "twelve months" mean."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

YEAR, QUARTER = 12, 3
MOST_QUIET_DAYS = 10  # A month whose records stop earlier than this before its end is not covered.
QUIET_SALES = 5  # Days on which this many sales were due do not pass without one by chance.
TRICKLE = 0.15  # A month with under this share of the usual sales is missing from the records.
GAP_SALES = 12  # Fewer sales than this could be missing by chance.
FAR_BELOW = 0.6  # A month with under this share of the expected sales is only partly recorded.
FAR_BELOW_UNKNOWN_SEASON = 0.5  # This share applies where no earlier year shows the season.
SHORTFALL_Z = 2  # A shortfall must also be this many standard errors.
MOST_LATE_MONTHS = 4  # Sales are taken to be registered within this many months.
SEASON_YEARS = 3  # The season is read from at most this many earlier years.
LONG_SPAN_MONTHS = 18  # Where the dates span no more than this, all the sales are recent.
DAYS_PER_YEAR, DAYS_PER_MONTH = 365.25, 30.44


@dataclass(frozen=True)
class Period:
    first: date
    last: date

    @classmethod
    def ending(cls, last: date | pd.Period, months: int) -> "Period":
        """So many whole calendar months, of which the last holds `last`."""
        end = last.year * 12 + last.month
        (first_year, first_month), (next_year, next_month) = divmod(end - months, 12), divmod(end, 12)
        day_after = date(next_year, next_month + 1, 1)
        return cls(date(first_year, first_month + 1, 1), date.fromordinal(day_after.toordinal() - 1))

    @property
    def months(self) -> int:
        """How many calendar months it touches."""
        return 12 * (self.last.year - self.first.year) + self.last.month - self.first.month + 1


@dataclass(frozen=True)
class Calendar:
    """Every month from the first sale to the last. Elsewhere a month goes by its position here."""

    months: pd.PeriodIndex
    complete: np.ndarray
    step: int  # It is 3 or 12 months where the dates give only a quarter or a year, and otherwise 1.

    @classmethod
    def from_dates(cls, dates: pd.Series, cut_at: date | None = None) -> "Calendar":
        """`cut_at` is the day after which sales were set aside, so the records are known to run that far."""
        dates = dates.dropna()
        step = _step(dates)
        first, last = dates.min().to_period("M"), dates.max().to_period("M")
        months = pd.period_range(first - (first.month - 1) % step, last + -last.month % step, freq="M")
        counts = dates.dt.to_period("M").value_counts().reindex(months, fill_value=0).to_numpy()
        by_step = counts.reshape(-1, step).sum(axis=1)
        complete = np.repeat(~_in_a_gap(by_step), step)
        if step == 1 and not dates.dt.day.eq(1).all():
            complete[0] &= _is_quiet(months[0].start_time, dates.min(), dates, holidays=1)
            day_after = dates.max() + pd.Timedelta(days=1)
            complete[-1] &= bool(cut_at) or _is_quiet(day_after, (months[-1] + 1).start_time, dates)
        if cut_at:
            complete &= months.end_time.normalize() <= pd.Timestamp(cut_at)
        if len(counts) > 1 and step == 1:
            complete[0] &= not _falls_short(counts[:1], np.median(counts[1 : YEAR + 1]), 2 * TRICKLE)
        if step < YEAR:
            complete[step * _first_late(by_step, complete[::step], YEAR // step) :] = False
        return cls(months, complete, step)

    @property
    def latest(self) -> int | None:
        """The latest complete month."""
        return int(np.flatnonzero(self.complete)[-1]) if self.complete.any() else None

    def is_recent(self, dates: pd.Series) -> np.ndarray:
        """Which sales "typical" speaks of: those of the latest twelve months, or in a short study all of them."""
        return self.in_latest(dates) if self.is_long else np.ones(len(dates), bool)

    @property
    def is_long(self) -> bool:
        return self.latest is not None and len(self.months) > LONG_SPAN_MONTHS + 1

    def in_latest(self, dates: pd.Series, years: int = 1) -> np.ndarray:
        """Which dates lie in so many years that end with the latest complete month."""
        last, positions = len(self.months) - 1 if self.latest is None else self.latest, self.positions(dates)
        return (last - YEAR * years < positions) & (positions <= last)

    def covers(self, last: int, length: int) -> bool:
        return last + 1 >= length and bool(self.complete[last + 1 - length : last + 1].all())

    def positions(self, dates: pd.Series) -> np.ndarray:
        """A blank date is NaN."""
        first = self.months[0]
        return (YEAR * (dates.dt.year - first.year) + dates.dt.month - first.month).to_numpy(float, na_value=np.nan)


def _step(dates: pd.Series) -> int:
    """A year is read as its 1 July, and a quarter as a day of its middle month."""
    if dates.nunique() < 2 or dates.dt.day.nunique() > 1:
        return 1
    if dates.dt.month.nunique() == 1:
        return YEAR
    return QUARTER if (dates.dt.month % QUARTER).nunique() == 1 else 1


def _is_quiet(start: pd.Timestamp, stop: pd.Timestamp, dates: pd.Series, holidays: int = 0) -> bool:
    """Whether the days from `start` until `stop` could have passed with no sale."""
    near = dates[(dates - start).dt.days.abs() <= 365]
    per_weekday = len(near) / max(np.busday_count(near.min().date(), near.max().date()), 1)
    weekdays = np.busday_count(start.date(), stop.date()) - holidays
    return bool((stop - start).days <= MOST_QUIET_DAYS and weekdays * per_weekday <= QUIET_SALES)


def _falls_short(counts: np.ndarray, expected: np.ndarray | float, share: float, relative_variance: float = 0) -> bool:
    """Whether the months are together under that share of what was expected, and by more than chance.

    `relative_variance` is that of the expectation, which comes from counts that vary too.
    """
    total, due = counts.sum(), np.broadcast_to(expected, counts.shape).sum()
    return bool(total < share * due and due - total > SHORTFALL_Z * np.sqrt(due + relative_variance * due**2))


def _in_a_gap(counts: np.ndarray) -> np.ndarray:
    """Runs of months with next to no sales where many were due, and the partly recorded months at their ends."""
    busy = pd.Series(counts).where(counts > 0)
    usual = busy.rolling(2 * YEAR + 1, center=True, min_periods=1).median().ffill().to_numpy()
    # Deeds that were recorded late may trail back for years, so that a trickle is all that lies around them.
    flow = np.median(np.repeat(counts, counts))
    usual = np.where(
        np.arange(len(counts)) < np.flatnonzero(counts >= flow)[0],
        np.where(usual < FAR_BELOW * flow, flow, usual),
        usual,
    )
    sparse = counts < TRICKLE * usual
    run = np.cumsum(~sparse)
    gap = sparse & (np.bincount(run, sparse * usual)[run] >= GAP_SALES)
    beside = np.convolve(gap, [1, 1, 1])[1:-1] > 0
    return gap | (beside & (counts < FAR_BELOW * usual))


def _first_late(counts: np.ndarray, covered: np.ndarray, per_year: int) -> int:
    """Recent sales register late. This is where the final run of months that are far below expectation begins."""
    if not covered.any():
        return len(counts)
    end, base = int(np.flatnonzero(covered)[-1]) + 1, max(per_year // 4, 1)
    for start in range(max(end - MOST_LATE_MONTHS * per_year // YEAR, base), end):
        if not covered[start - base : start].all():
            continue
        late, before = counts[start:end], counts[start - base : start]
        usual = min(before.mean(), np.median(counts[max(start - per_year, 0) : start]))
        expected, share = np.full(len(late), usual), FAR_BELOW_UNKNOWN_SEASON
        relative_variance = 1 / max(before.sum(), 1)
        starts = [start - years * per_year for years in range(1, SEASON_YEARS + 1)]
        earlier = [each for each in starts if each >= base and covered[each - base : each + len(late)].all()]
        if before_then := sum(counts[each - base : each].sum() for each in earlier):
            then = np.sum([counts[each : each + len(late)] for each in earlier], axis=0)
            expected, share = then * before.sum() / before_then, FAR_BELOW
            # The uncertainty about the season counts only where the shortfall rests on it.
            if not _falls_short(late, usual, FAR_BELOW_UNKNOWN_SEASON, relative_variance):
                relative_variance += 1 / max(then.sum(), 1) + 1 / before_then
        is_far_below = late[0] < share * expected[0] and late[-1] < share * expected[-1]
        if is_far_below and _falls_short(late, expected, share, relative_variance):
            return start
    return len(counts)


def years(dates: pd.Series) -> np.ndarray:
    """1 July 2020 is about 2020.5. A blank is NaN."""
    return ((dates - pd.Timestamp("2000-01-01")).dt.days / DAYS_PER_YEAR).to_numpy(float, na_value=np.nan) + 2000


def recent_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Of some rows of `Sales.frame`, those that the calendar counts as recent."""
    return frame[frame["recent"]]
