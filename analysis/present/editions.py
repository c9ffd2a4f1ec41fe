"""An edition: what a report published, and how a later one differs from it.

It is read from a study's entry of results.json alone, so it can hold nothing that the site does not.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from statistics import median
from typing import Any

from pydantic import BaseModel

from analysis.present import formats
from analysis.present.formats import Voice
from analysis.present.markup.table import Col, Table
from analysis.sales.calendar import YEAR, Period

MOST_LOST, FEWEST_LOST = 0.1, 10  # Corrections take neither this share of the earlier sales nor, at once, this many.
MOST_LOST_UNDATED = 0.3  # A table with no dates may be of listings, whose number swings more.
STEADY_SALES = 20  # With so many, a count does not halve and a median does not jump by chance.
MOST_MOVED, MOST_MOVED_IN_A_MONTH = 1.1, 1.5
LEAST_USABLE = 0.25  # New rows must be kept at no less than this share of the earlier rate.
LEAST_REVISION = 0.0005  # The same sales give a like-for-like change within this on any machine.
MOST_REVISIONS = 6


class MonthFigures(BaseModel):
    sales: int
    median_price: float | None
    median_per_area: float | None
    index: float | None


class Figures(BaseModel):
    """One study in an edition."""

    kind: str  # An example is "sold prices in $, and areas in sqft".
    roles: list[str]
    rows_read: int
    rows_kept: int
    median_price: float | None
    latest_month: str | None  # This is the latest complete month, such as "2024-06".
    window_months: int | None
    yearly_change: float | None
    months: dict[str, MonthFigures]
    brief: str | None = None  # This is the latest month's page, as it was published.

    @classmethod
    def of(cls, study: Mapping[str, Any]) -> "Figures":
        index = {row["month"]: row["value"] for row in study.get("index", ())}
        yearly = next((row for row in study.get("trend") or () if row["name"] == f"{YEAR}m"), None)
        currency = study["currency"] or "no named currency"
        return cls(
            kind=f"{study['price_kind']} prices in {currency}, and areas in {study['area_unit']}",
            **{name: study[name] for name in ("roles", "rows_read", "rows_kept", "median_price")},
            latest_month=max((row["month"] for row in study["months"] if row["complete"]), default=None),
            window_months=yearly and yearly["window_months"],
            yearly_change=yearly and yearly["total"]["value"],
            months={row["month"]: MonthFigures(**row, index=index.get(row["month"])) for row in study["months"]},
        )

    def sales_in(self, month: str) -> int:
        return self.months[month].sales if month in self.months else 0

    def is_like(self, other: "Figures") -> bool:
        unmodelled: Any = {"brief": True, "yearly_change": True, "rows_read": True, "months": {"__all__": {"index"}}}
        is_same_change = abs((self.yearly_change or 0) - (other.yearly_change or 0)) < LEAST_REVISION
        return is_same_change and self.model_dump(exclude=unmodelled) == other.model_dump(exclude=unmodelled)


class Edition(BaseModel):
    format: int = 1
    recorded: date
    studies: dict[str, Figures]
    downloads: dict[str, dict[str, Any]] = {}  # These are the receipts of the files that it was made from.


def _day(month: str) -> date:
    return date.fromisoformat(f"{month}-01")


def _span(first: str, last: str) -> str:
    return formats.months_of(Period(_day(first), _day(last)))


def _months_between(first: str, last: str) -> int:
    return Period(_day(first), _day(last)).months - 1


def _shared_months(then: Figures, now: Figures) -> list[str]:
    """A source that keeps a fixed span drops a month as it adds one, and those months are not held against it."""
    if not (then.months and now.months):
        return list(then.months)
    added = _months_between(max(then.months), max(now.months))
    dropped = _months_between(min(then.months), min(now.months))
    is_rolling = added > 0 and 0 <= dropped <= added + 1
    return [month for month in then.months if not is_rolling or month > min(now.months)]


def breaks(then: Figures, now: Figures) -> list[str]:
    """Each way in which a study departs from its last edition by more than late sales and corrections would."""
    found = [f"it had {then.kind}, and now has {now.kind}"] if then.kind != now.kind else []
    if gone := [role for role in then.roles if role not in now.roles]:
        found.append(f"no column is read as {formats.listed(gone, 'or')} any more")
    last = then.latest_month
    if last and (now.latest_month or "") < last and now.sales_in(last) < then.sales_in(last):
        latest = f"is now {formats.named_month(now.latest_month)}" if now.latest_month else "there is now none"
        found.append(f"the latest month has moved back: it was {formats.named_month(last)}, and {latest}")
    found += filter(None, (next(_losses(then, now), ""), next(_jumps(then, now), "")))
    added, usable = now.rows_read - then.rows_read, now.rows_kept - then.rows_kept
    expected = added * then.rows_kept / then.rows_read
    if not found and expected >= STEADY_SALES and usable < LEAST_USABLE * expected:
        found.append(f"{added:,} rows were added, but only {max(usable, 0):,} more can be used")
    return found


def _losses(then: Figures, now: Figures) -> Iterator[str]:
    if not then.months and now.rows_kept < (1 - MOST_LOST_UNDATED) * then.rows_kept:
        yield f"it has lost many sales: it had {then.rows_kept:,}, and now has {now.rows_kept:,}"
    months = _shared_months(then, now)
    runs = [months[start : start + length] for length in (YEAR, 3, 1) for start in range(len(months))]
    for run in filter(None, (months, *runs)):
        before, after = sum(map(then.sales_in, run)), sum(min(then.sales_in(each), now.sales_in(each)) for each in run)
        is_much = run is months and before - after >= max(MOST_LOST * before, FEWEST_LOST)
        if is_much or (before >= STEADY_SALES and after < before / 2):
            yield f"earlier months have lost many sales: of {before:,} in {_span(run[0], run[-1])}, {after:,} are left"


def _jumps(then: Figures, now: Figures) -> Iterator[str]:
    if not then.months and _is_beyond(
        ratio := (now.median_price or 1) / (then.median_price or 1), MOST_MOVED_IN_A_MONTH
    ):
        yield f"its median price has jumped to {formats.number(ratio)} times what it was"
    # A month that has since gained many sales may rightly have another median.
    settled = [month for month in _shared_months(then, now) if 0 < now.sales_in(month) <= 1.5 * then.sales_in(month)]
    for name, what in (("median_price", "prices"), ("median_per_area", "prices for a unit of area")):
        pairs = {month: [getattr(each.months[month], name) for each in (then, now)] for month in settled}
        ratios = {month: after / before for month, (before, after) in pairs.items() if before and after}
        if sum(map(then.sales_in, ratios)) >= STEADY_SALES and _is_beyond(ratio := median(ratios.values()), MOST_MOVED):
            yield f"past {what} have jumped: the months' medians are {formats.number(ratio)} times what they were"
        for month, ratio in ratios.items():
            if then.sales_in(month) >= STEADY_SALES and _is_beyond(ratio, MOST_MOVED_IN_A_MONTH):
                when, times = formats.named_month(month), formats.number(ratio)
                yield f"past {what} have jumped: the median of {when} is {times} times what it was"


def _is_beyond(ratio: float, factor: float) -> bool:
    return abs(math.log(ratio)) > math.log(factor)


@dataclass(frozen=True)
class Since:
    """What a study's report says of its editions."""

    sentences: list[str] = field(default_factory=list)
    revisions: Table | None = None
    briefs: dict[str, str] = field(default_factory=dict)  # Each past month leads to its page, the latest first.


def since(editions: Sequence[Edition], name: str, now: Figures, voice: Voice) -> Since:
    """A report is never set against its own edition, so that it still says what was new when it is made again."""
    past = [(each.recorded, each.studies[name]) for each in editions if name in each.studies]
    pages = {each.latest_month: each.brief for _, each in past if each.latest_month and each.brief}
    briefs = {month: pages[month] for month in sorted(pages, reverse=True)}
    if not (earlier := past[:-1] if past and past[-1][1].is_like(now) else past):
        return Since(briefs=briefs)
    recorded, then = earlier[-1]
    rows = list(_revisions(then, now, voice))
    said = [_what_is_new(recorded, then, now, voice), *_late_sales(then, now, voice)]
    if not rows:
        return Since([*said, "None of its headline figures was revised."], briefs=briefs)
    headers = ("Figure", "Last edition", "Now", "Revision")
    columns = [
        Col(header, cells, str if place else None)
        for place, (header, cells) in enumerate(zip(headers, zip(*rows, strict=True), strict=True))
    ]
    return Since(
        said, Table("Published figures that were revised", columns, most=MOST_REVISIONS, sortable=False), briefs
    )


def _what_is_new(recorded: date, then: Figures, now: Figures, voice: Voice) -> str:
    opening = f"The last edition, of {formats.day(recorded)},"
    if not (then.latest_month and now.latest_month):
        return f"{opening} had {formats.counted(then.rows_kept, voice.sale)}, and this one has {now.rows_kept:,}."
    opening += f" ran to {formats.named_month(then.latest_month)}"
    if new := [month for month in now.months if then.latest_month < month <= now.latest_month]:
        count = formats.counted(sum(map(now.sales_in, new)), voice.sale)
        return f"{opening}. This one adds {_span(new[0], new[-1])}, with {count}."
    return f"{opening}, and this one runs to {formats.named_month(now.latest_month)}."


def _late_sales(then: Figures, now: Figures, voice: Voice) -> Iterator[str]:
    changes = [now.sales_in(month) - then.sales_in(month) for month in _published_months(then, now)]
    moves = {"gained": sum(each for each in changes if each > 0), "lost": -sum(each for each in changes if each < 0)}
    if said := [f"{verb} {formats.counted(count, voice.sale)}" for verb, count in moves.items() if count]:
        yield f"The months that it covered have since {' and '.join(said)}."


def _published_months(then: Figures, now: Figures) -> list[str]:
    return [month for month in _shared_months(then, now) if month <= (then.latest_month or "")]


def _revisions(then: Figures, now: Figures, voice: Voice) -> Iterator[tuple[str, str, str, str]]:
    """The last edition's headline comes first, and then its months from the latest back."""

    def amounts(label: str, before: float | None, after: float | None) -> Iterator[tuple[str, str, str, str]]:
        if before and after and round(before) != round(after):
            yield label, voice.exact(before), voice.exact(after), formats.percent(after / before - 1, 1, signed=True)

    if not then.months:
        yield from amounts(f"Median {voice.price}", then.median_price, now.median_price)
    if (last := then.latest_month) and then.yearly_change is not None and then.window_months == now.window_months:
        ends = [now.months[month].index for month in (f"{int(last[:4]) - 1}{last[4:]}", last) if month in now.months]
        if len(ends) == 2 and ends[0] and ends[1]:
            before, after = round(then.yearly_change, 3), round(ends[1] / ends[0] - 1, 3)
            window = formats.months_of(Period.ending(_day(last), then.window_months or 1))
            shown = [formats.percent(each, 1, signed=True) for each in (before, after)]
            if before != after:
                points = formats.decimal(100 * (after - before), 1, signed=True)
                yield f"Like-for-like change in the year to {window}", shown[0], shown[1], f"{points} points"
    for month in reversed([each for each in _published_months(then, now) if each in now.months]):
        old, new, when = then.months[month], now.months[month], formats.named_month(month)
        yield from amounts(f"Median {voice.price} in {when}", old.median_price, new.median_price)
        if old.sales != new.sales:
            yield (
                f"{formats.capital(voice.sales)} in {when}",
                f"{old.sales:,}",
                f"{new.sales:,}",
                f"{new.sales - old.sales:+,}".replace("-", "−"),
            )
