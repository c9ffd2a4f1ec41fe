"""Numbers, dates and names as a reader sees them. No locale is consulted."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from analysis.results.description import Period
from analysis.sales.table import Sales, Units
from analysis.stats.intervals import Estimate

MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
)  # fmt: skip
MODEL_NAMES = {
    "mean": "Always guessing the mean", "normal_equation": "Normal equation", "stepwise_f_score": "F-score stepwise",
    "stepwise_forest_order": "Forest-order stepwise", "random_forest": "Random forest", "additive": "Additive",
    "valuation": "Valuation",
}  # fmt: skip


def decimal(value: float, places: int = 2, signed: bool = False) -> str:
    rounded = round(value, places)
    sign = "−" if rounded < 0 else "+" if signed and rounded > 0 else ""
    return f"{sign}{abs(rounded):,.{max(places, 0)}f}"


def places_for(value: float, digits: int) -> int:
    """The decimal places that leave so many significant digits."""
    return digits - 1 - math.floor(math.log10(abs(value))) if value else 0


def count(value: float) -> str:
    return f"{round(value):,}"


def count_or_none(value: int) -> str:
    return count(value) if value else "none"


def counted(value: int, noun: str, plural: str | None = None) -> str:
    return f"{value:,} {noun if value == 1 else plural or noun + 's'}"


def number(value: float) -> str:
    """As many decimals as a feature's value needs, and no more."""
    text = decimal(value, min(max(places_for(value, 3), 0), 6))
    return text.rstrip("0").rstrip(".") if "." in text else text


def short(value: float) -> str:
    """For an axis: 250k, 1.5M."""
    size, suffix = next(((s, x) for s, x in ((1e9, "bn"), (1e6, "M"), (1e3, "k")) if abs(value) >= s), (1, ""))
    return f"{value / size + 0:.4g}".replace("-", "−") + suffix


def quantity(value: float, unit: str = "") -> str:
    if not unit and 1500 <= value <= 2100 and value % 1 == 0:
        return f"{value:.0f}"  # a year has no comma
    if len(symbol := unit.split(" ")[0]) == 1 and not symbol.isalnum() and symbol not in "%°":
        return f"{symbol}{number(value)}{unit[1:]}"
    return f"{number(value)} {unit.removesuffix('s') if value == 1 else unit}".strip()


def percent(share: float, places: int = 0, signed: bool = False) -> str:
    return decimal(100 * share, places, signed) + "%"


def percent_range(estimate: Estimate, places: int = 0, signed: bool = False) -> str:
    return f"{percent(estimate.low, places, signed)} to {percent(estimate.high, places, signed)}"


def decimal_range(estimate: Estimate, places: int = 2) -> str:
    return f"{decimal(estimate.low, places)} to {decimal(estimate.high, places)}"


def magnitude(estimate: Estimate) -> Estimate:
    """A clear effect without its sign, for a sentence that says "less" in words."""
    return estimate.map(abs) if estimate.sign < 0 else estimate


def day(when: date, months_only: bool = False) -> str:
    return month(when) if months_only else f"{when.day} {month(when)}"


def month(when: date) -> str:
    return f"{MONTHS[when.month - 1]} {when.year}"


def short_month(when: date) -> str:
    return f"{MONTHS[when.month - 1][:3]} {when.year}"


def period(span: Period, years_only: bool = False) -> str:
    first, last = (str(when.year) if years_only else month(when) for when in (span.first, span.last))
    return f"in {first}" if first == last else f"from {first} to {last}"


def listed(items: Iterable[str], last: str = "and") -> str:
    *others, final = [*items] or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def in_sentence(label: str) -> str:
    """Lower the capital of a plain label, and leave a name or a header as it is."""
    is_plain = re.fullmatch(r"[A-Z][a-z][a-z-]*( [a-z-]+)*|Distance to .*", label)
    return label[0].lower() + label[1:] if is_plain else label


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def model_name(name: str) -> str:
    return MODEL_NAMES[name]


def model_phrase(name: str) -> str:
    noun = "" if name in ("normal_equation", "random_forest") else " model"
    return MODEL_NAMES[name].lower() if name == "mean" else f"the {in_sentence(MODEL_NAMES[name])}{noun}"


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
    def money_word(self) -> str:
        return {"$": "dollars", "€": "euros", "£": "pounds"}.get(self.units.currency, self.units.currency)

    def _with_symbol(self, digits: str) -> str:
        sign = digits[0] if digits[0] in "+−" else ""
        gap = "\u00a0" if self.units.currency[-1].isalpha() else ""
        return f"{sign}{self.units.currency}{gap}{digits.removeprefix(sign)}"

    def exact(self, value: float, signed: bool = False, places: int = 0) -> str:
        """A price that was paid or asked, or a sum that must add up."""
        return self._with_symbol(decimal(value, places, signed))

    def money(self, value: float, signed: bool = False, like: Estimate | None = None) -> str:
        """A modelled amount: three significant digits, or fewer if the interval `like` supports fewer."""
        places = places_for(value, 3)
        if like is not None and like.high > like.low:
            largest = max(abs(like.low), abs(like.high))
            places = min(places_for(largest, 3), places_for((like.high - like.low) / 2, 2))
            places = min(places, 0) if like.high - like.low >= 4 else places
            while like.sign and places < 4 and round(min(abs(like.low), abs(like.high)), places) == 0:
                places += 1  # a clear effect's interval must not seem to touch zero
        elif abs(value) >= 10:
            places = min(places, 0)
        return self.exact(value, signed, 2 if places == 1 else min(places, 4)) if value else self.exact(0)

    def about(self, estimate: Estimate, signed: bool = False) -> str:
        return self.money(estimate.value, signed, estimate)

    def between(self, estimate: Estimate, signed: bool = False) -> str:
        return f"{self.money(estimate.low, signed, estimate)} to {self.money(estimate.high, signed, estimate)}"

    def short(self, value: float) -> str:
        return self._with_symbol(short(value))
