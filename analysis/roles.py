"""The roles that a table's columns can take. Each is declared once, in roles.toml."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

# A place that has no role of its own, such as a street or a mapped area, has a key that starts with this.
OTHER_PLACE = "place_"
# The further parts of an assessed value, beyond the land and the building, have roles that start with this.
VALUE_PART = "value_part_"

# These say why a column is no predictor. A role gives its reason by the short name.
REASONS = {
    "price": "derived from price, or stands in for it",
    "address": "an address or a link",
    "identifier": "an identifier",
    "days": "days on market",
    "date": "another date",
    "date part": "part of the sale date",
    "text": "text, which only the valuation reads",
    "bookkeeping": "the portal's bookkeeping",
    "coordinates": "map coordinates",
    "baths": "counted in the bathrooms",
}


@dataclass(frozen=True)
class Role:
    kind: Literal["price", "number", "date", "text", "name"]  # A name is text that people spell in many ways.
    headers: Iterable[list[str]] = ()  # They come in groups, the likeliest group first.
    label: str = ""
    setting: bool = False  # An author may name its column under [columns].
    own_reader: bool = False  # It is converted or combined with other columns, and is not read as it stands.
    never: str | None = None  # A role that does not predict has a key of REASONS.
    private: bool = False  # No public output shows its values.
    place: int = 0  # This is its order among the places, from the smallest kind.
    usual: tuple[float, float] | None = None  # A column takes the role only if many of its positive values lie here.
    possible: tuple[float, float] | None = None  # Any other value is read as a blank.
    sign: int = 0  # More of it is expected to raise the price (1) or to lower it (-1).

    @property
    def why_never(self) -> str | None:
        return REASONS[self.never] if self.never else None


_DECLARED = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
ALL_ROLES = {name: Role(**fields) for name, fields in _DECLARED.items()}
ROLES = tuple(name for name, role in ALL_ROLES.items() if role.setting)
PLACE_ROLES = tuple(sorted((name for name in ROLES if ALL_ROLES[name].place), key=lambda name: ALL_ROLES[name].place))


def role_named(name: str) -> Role:
    """A column with no role gets a record that says nothing of it."""
    if name.startswith(OTHER_PLACE):
        return Role("name")
    return ALL_ROLES["land_value"] if name.startswith(VALUE_PART) else ALL_ROLES.get(name, Role("text"))


def is_place(key: str) -> bool:
    return key in PLACE_ROLES or key.startswith(OTHER_PLACE)


def places_among(keys: Iterable[str]) -> list[str]:
    """The keys of places: those with no role, and then the roles from the smallest kind to the largest."""
    return sorted(filter(is_place, keys), key=lambda key: role_named(key).place)


def is_segment(key: str) -> bool:
    """Whether each of a column's levels is a market of its own."""
    return key == "property_type" or is_place(key)


def segments_among(keys: Iterable[str]) -> list[str]:
    """The property type, and then the places from the largest kind to the smallest."""
    keys = list(keys)
    return ["property_type"] * ("property_type" in keys) + places_among(keys)[::-1]


def zip_first(keys: Iterable[str]) -> list[str]:
    """The places that have a role, led by the ZIP code, whose bounds are official and which is seldom blank."""
    return sorted(filter(PLACE_ROLES.__contains__, places_among(keys)), key=lambda key: key != "zip")
