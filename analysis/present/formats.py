"""Numbers, dates and names as a reader sees them. No locale is consulted."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date

from analysis.fitting.catalogue import MODELS
from analysis.results.comparison import BASELINE
from analysis.results.market import Change
from analysis.sales.calendar import Period
from analysis.sales.table import Sales, Units
from analysis.stats import amounts
from analysis.stats.intervals import Estimate

MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
)  # fmt: skip
SMALL_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
BASELINE_NAME = "Always guessing the mean"


def decimal(value: float, places: int = 2, signed: bool = False) -> str:
    rounded = round(value, places)
    sign = "−" if rounded < 0 else "+" if signed and rounded > 0 else ""
    return f"{sign}{abs(rounded):,.{max(places, 0)}f}"


def places_for(value: float, digits: int) -> int:
    """The decimal places that leave so many significant digits."""
    return digits - 1 - amounts.magnitude(value) if value else 0


def count(value: float) -> str:
    return f"{round(value):,}"


def count_or_none(value: int) -> str:
    return count(value) if value else "none"


def counted(value: int, noun: str, plural: str | None = None) -> str:
    return f"{value:,} {noun if value == 1 else plural or noun + 's'}"


def number(value: float) -> str:
    """A feature's value, with as many decimals as it needs and no more."""
    text = decimal(value, min(max(places_for(value, 3), 0), 6))
    return text.rstrip("0").rstrip(".") if "." in text else text


def short(value: float) -> str:
    """A number for an axis, such as 250k or 1.5M.

    A figure such as 2,209 is written out, since 2.209k is harder to read.
    """
    value = round(value, places_for(value, 4))
    size, suffix = next(((s, x) for s, x in ((1e9, "bn"), (1e6, "M"), (1e3, "k")) if abs(value) >= s), (1, ""))
    if suffix == "k" and value % 100:
        return decimal(value, 0)
    return f"{value / size + 0:.4g}".replace("-", "−") + suffix


def quantity(value: float, unit: str = "") -> str:
    if not unit and 1500 <= value <= 2100 and value % 1 == 0:
        return f"{value:.0f}"  # A year has no comma.
    if len(symbol := unit.split(" ")[0]) == 1 and not symbol.isalnum() and symbol not in "%°":
        return f"{symbol}{number(value)}{unit[1:]}"
    return f"{number(value)} {unit.removesuffix('s') if value == 1 else unit}".strip()


def percent(share: float, places: int = 0, signed: bool = False) -> str:
    return decimal(100 * share, places, signed) + "%"


def percent_range(estimate: Estimate, places: int = 0, signed: bool = False) -> str:
    return f"{percent(estimate.low, places, signed)} to {percent(estimate.high, places, signed)}"


def supported_places(estimate: Estimate) -> int:
    """The last decimal place worth printing: its unit is at most a quarter of the interval's width."""
    return places_for((estimate.high - estimate.low) / 4, 1)


def _share_places(estimate: Estimate) -> int:
    points = estimate.map(lambda value: 100 * value)
    seems_to_touch_zero = points.sign and round(min(abs(points.low), abs(points.high))) == 0
    is_within_a_point = points.high - points.low < 2
    return 1 if seems_to_touch_zero or is_within_a_point else 0


def share(estimate: Estimate, signed: bool = False) -> str:
    """An estimated share or change, rounded by its interval, and so alike wherever it appears."""
    return percent(estimate.value, _share_places(estimate), signed)


def real_share(change: Change) -> str:
    """A change after inflation, with its sign, and rounded as the same change before inflation is."""
    assert change.real
    return percent(change.real.value, _share_places(change.total), signed=True)


def share_range(estimate: Estimate, signed: bool = False) -> str:
    places = _share_places(estimate)

    def end(value: float) -> str:
        seems_to_be_zero = estimate.sign and round(100 * value, places) == 0
        return percent(value, min(places_for(100 * value, 1), 4) if seems_to_be_zero else places, signed)

    return f"{end(estimate.low)} to {end(estimate.high)}"


def share_with_range(estimate: Estimate, signed: bool = False) -> str:
    return f"{share(estimate, signed)} ({share_range(estimate, signed)})"


def change_with_range(estimate: Estimate) -> str:
    return share_with_range(estimate, signed=True)


def unbroken(show: Callable[[Estimate], str], estimate: Estimate) -> str:
    """A narrow column then breaks before the interval, and not within it."""
    return show(estimate).replace(" to ", "\u00a0to\u00a0")


def change_in_a_column(estimate: Estimate) -> str:
    return unbroken(change_with_range, estimate)


def size_of_change(estimate: Estimate) -> str:
    """For a sentence that gives the direction in words."""
    return share(estimate).removeprefix("−")


def decimal_range(estimate: Estimate, places: int = 2) -> str:
    return f"{decimal(estimate.low, places)} to {decimal(estimate.high, places)}"


def decimal_with_range(estimate: Estimate, places: int = 2) -> str:
    return f"{decimal(estimate.value, places)} ({decimal_range(estimate, places)})"


def by_sign(estimate: Estimate, above: str, below: str, unclear: str) -> str:
    """A direction is claimed only where the whole interval agrees."""
    return (unclear, above, below)[estimate.sign]


def magnitude(estimate: Estimate) -> Estimate:
    """A clear effect without its sign, for a sentence that says "less" in words."""
    return estimate.map(abs) if estimate.sign < 0 else estimate


def day(when: date, months_only: bool = False) -> str:
    return month(when) if months_only else f"{when.day} {month(when)}"


def month(when: date) -> str:
    return f"{MONTHS[when.month - 1]} {when.year}"


def named_month(name: str) -> str:
    """2022-09 as September 2022."""
    return month(date.fromisoformat(f"{name[:7]}-01"))


def short_month(when: date) -> str:
    return f"{MONTHS[when.month - 1][:3]} {when.year}"


def period(span: Period, years_only: bool = False) -> str:
    first, last = (str(when.year) if years_only else month(when) for when in (span.first, span.last))
    return f"in {first}" if first == last else f"from {first} to {last}"


def short_period(span: Period, years_only: bool = False) -> str:
    first, last = (str(when.year) if years_only else short_month(when) for when in (span.first, span.last))
    return first if first == last else f"{first} to {last}"


def months_of(span: Period, short: bool = False) -> str:
    """September 2022, Jul–Sep 2022 or Nov 2021–Jan 2022."""
    if span.months == 1:
        return short_month(span.last) if short else month(span.last)
    first = short_month(span.first)
    return f"{first[:3] if span.first.year == span.last.year else first}–{short_month(span.last)}"


def quarter(name: str) -> str:
    """2022Q3 as Jul–Sep 2022."""
    year, number = name.split("Q")
    return months_of(Period.ending(date(int(year), 3 * int(number), 1), 3))


def spelled(value: int) -> str:
    return SMALL_NUMBERS[value] if 0 <= value < len(SMALL_NUMBERS) else count(value)


def ordinal(place: int) -> str:
    return f"{place:,}{'th' if place // 10 % 10 == 1 else {1: 'st', 2: 'nd', 3: 'rd'}.get(place % 10, 'th')}"


def duration(months: int) -> str:
    if months % 12 == 0:
        return "a year" if months == 12 else f"{spelled(months // 12)} years"
    if months < 24:
        return "a month" if months == 1 else f"{spelled(months)} months"
    return f"{'nearly' if months % 12 > 6 else 'over'} {spelled((months + 5) // 12)} years"


def listed(items: Iterable[str], last: str = "and") -> str:
    *others, final = [*items] or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def shortened(names: list[str], most: int | None, others: str) -> list[str]:
    """The first names, and then a count of the others. A single other is named, since that is no longer."""
    if most is None or len(names) <= most + 1:
        return names
    return [*names[:most], f"{len(names) - most} {others}"]


def in_sentence(label: str) -> str:
    """Lower the capital of a plain label, and leave a name or a header as it is."""
    is_plain = re.fullmatch(r"[A-Z][a-z][a-z-]*( [a-z-]+)*|Distance to .*", label)
    return label[0].lower() + label[1:] if is_plain else label


def with_article(noun: str) -> str:
    is_vowel = re.match(r"(?!one|uni|eu)[aeiou]", noun.lstrip("“").lower())
    return f"{'an' if is_vowel else 'a'} {noun}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def model_name(name: str) -> str:
    return BASELINE_NAME if name == BASELINE else MODELS[name].label if name in MODELS else name


def model_phrase(name: str) -> str:
    return BASELINE_NAME.lower() if name == BASELINE else MODELS[name].phrase if name in MODELS else name


@dataclass(frozen=True)
class Voice:
    """A study's currency and units, and its words for sales or for listings."""

    units: Units
    asking: bool

    @classmethod
    def of(cls, sales: Sales) -> "Voice":
        return cls(sales.units, sales.price_kind == "asking")

    @property
    def sale(self) -> str:
        return "listing" if self.asking else "sale"

    @property
    def sales(self) -> str:
        return self.sale + "s"

    @property
    def price(self) -> str:
        return "asking price" if self.asking else "price"

    @property
    def prices(self) -> str:
        return self.price + "s"

    @property
    def sold_for(self) -> str:
        return "were listed for" if self.asking else "sold for"

    @property
    def sells_for(self) -> str:
        return "is listed for" if self.asking else "sells for"

    @property
    def sell_for(self) -> str:
        return "are listed at" if self.asking else "sell for"

    def _with_symbol(self, digits: str) -> str:
        sign = digits[0] if digits[0] in "+−" else ""
        gap = "\u00a0" if self.units.currency[-1:].isalpha() else ""
        return f"{sign}{self.units.currency}{gap}{digits.removeprefix(sign)}"

    def exact(self, value: float, signed: bool = False, places: int = 0) -> str:
        """A price that was paid or asked, or a sum that must add up."""
        return self._with_symbol(decimal(value, places, signed))

    def money(self, value: float, signed: bool = False, like: Estimate | None = None) -> str:
        """A modelled amount: three significant digits, or fewer if the interval `like` supports fewer."""
        places = places_for(value, 3)
        if like is not None and like.high > like.low:
            largest = max(abs(like.low), abs(like.high))
            places = min(places_for(largest, 3), supported_places(like))
        elif abs(value) >= 10:
            places = min(places, 0)
        return self._rounded(value, signed, places) if value else self.exact(0)

    def _rounded(self, value: float, signed: bool, places: int) -> str:
        """Money is never written with one decimal."""
        return self.exact(round(value, places), signed, 2 if places == 1 else min(places, 4))

    def span(self, low: float, high: float, signed: bool = False) -> str:
        return f"{self.money(low, signed)} to {self.money(high, signed)}"

    def with_span(self, value: float, low: float, high: float, signed: bool = False) -> str:
        """Each amount has three digits, whatever the width of the range."""
        return f"{self.money(value, signed)} ({self.span(low, high, signed)})"

    def about(self, estimate: Estimate, signed: bool = False) -> str:
        return self.money(estimate.value, signed, estimate)

    def between(self, estimate: Estimate, signed: bool = False) -> str:
        return f"{self._end(estimate.low, signed, estimate)} to {self._end(estimate.high, signed, estimate)}"

    def _end(self, value: float, signed: bool, estimate: Estimate) -> str:
        """A clear effect's interval must not seem to touch zero, so its near end may need more digits."""
        rounded = self.money(value, signed, estimate)
        if estimate.sign and not re.search("[1-9]", rounded):
            return self._rounded(value, signed, places_for(value, 1))
        return rounded

    def with_range(self, estimate: Estimate) -> str:
        return f"{self.about(estimate, True)} ({self.between(estimate, True)})"

    def short(self, value: float) -> str:
        return self._with_symbol(short(value))

    def signed_short(self, value: float) -> str:
        return "+" * int(value > 0) + self.short(value)
