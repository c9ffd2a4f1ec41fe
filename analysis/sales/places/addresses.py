"""An address as a geocoding service is asked it, and whether the address that it answers with is the same house."""

import re
from dataclasses import dataclass
from typing import NamedTuple

ZIP_AT_END = re.compile(r"(?:^|[ ,]+)(\d{5})(?:-?\d{4})?$")
STATE_AT_END = re.compile(r"(?:^|[ ,]+)([A-Z]{2})$", re.IGNORECASE)
COUNTRY_AT_END = re.compile(r", *(US|USA|United States( of America)?)$", re.IGNORECASE)
DIRECTIONS = {
    "north": "n", "south": "s", "east": "e", "west": "w",
    "northeast": "ne", "northwest": "nw", "southeast": "se", "southwest": "sw",
}  # fmt: skip
# The commonest suffixes of USPS Publication 28, which the Census answers in. One that is missing only costs a match.
SUFFIXES = {
    "alley": "aly", "avenue": "ave", "av": "ave", "boulevard": "blvd", "circle": "cir", "court": "ct", "cove": "cv",
    "crescent": "cres", "crossing": "xing", "drive": "dr", "highway": "hwy", "lane": "ln", "loop": "loop",
    "parkway": "pkwy", "place": "pl", "point": "pt", "road": "rd", "square": "sq", "street": "st", "terrace": "ter",
    "trail": "trl", "way": "way",
}  # fmt: skip
ABBREVIATIONS = DIRECTIONS | SUFFIXES | {"saint": "st", "mount": "mt", "fort": "ft"}


class Parts(NamedTuple):
    street: str
    city: str = ""
    state: str = ""
    zip: str = ""


@dataclass(frozen=True)
class Address:
    query: str  # The answer is stored under this text.
    line: str  # Some services take the address as one line.
    parts: Parts  # Others take it as fields.
    is_house: bool = True  # A landmark may be a campus or a park instead.


def address_from(query: str, columns: Parts, region: str = "", *, is_house: bool = True) -> Address:
    """The street column may hold a whole address, so the other columns and the region add only what it lacks."""
    own = split_address(columns.street, columns.city)
    region_pieces = [] if own.state or own.zip else [piece.strip() for piece in region.split(",")]
    line = columns.street
    present = {_plain(piece) for piece in (*own[1:], *line.split(",")[1:])}
    for piece in (columns.city, "" if own.state else columns.state, "" if own.zip else columns.zip):
        line += f", {piece}" if piece and _plain(piece) not in present else ""
    present |= set(map(_plain, columns[1:]))
    line += "".join(f", {piece}" for piece in region_pieces if piece and _plain(piece) not in present)
    *region_city, region_state = COUNTRY_AT_END.sub("", region).rsplit(",", 1)
    from_region = Parts("", "".join(region_city), region_state.strip()) if region_pieces else Parts("")
    parts = (next(filter(None, choices), "") for choices in zip(own, columns, from_region, strict=True))
    return Address(query, line, Parts(*parts), is_house)


def split_address(written: str, known_city: str = "") -> Parts:
    """A US address in its fields. With no comma after the street, only `known_city` can tell where the town starts."""
    text = COUNTRY_AT_END.sub("", written.strip())
    if known_city:
        town_and_rest = rf"(?<=[^,\d]) ({re.escape(known_city)}\b(,? [A-Z]{{2}})?(,? [\d-]{{5,10}})?)$"
        if (found := re.search(town_and_rest, text, re.IGNORECASE)) and len(text[: found.start()].split()) > 2:
            text = f"{text[: found.start()]},{found[0]}"
    street, _, rest = re.sub(r"^(\d+\w?),", r"\1", text).partition(",")
    zip_code = state = ""
    if found := ZIP_AT_END.search(rest):
        zip_code, rest = found[1], rest[: found.start()]
    if found := STATE_AT_END.search(rest):
        state, rest = found[1], rest[: found.start()]
    elif "," in rest:
        rest, _, state = rest.rpartition(",")
    return Parts(street.strip(), rest.rpartition(",")[2].strip(), state.strip(), zip_code)


def house_number(street: str) -> str | None:
    number = re.search(r"\d+", street)
    return number[0].lstrip("0") if number else None


def is_same_house(asked: Parts, matched: Parts) -> bool:
    """Whether an inexact match only respells the address. It may add a direction or a suffix within the same ZIP."""
    same_zip = bool(asked.zip) and asked.zip[:5] == matched.zip
    same_city = bool(asked.city) and _words(asked.city) == _words(matched.city)
    if (asked.zip or asked.city) and not (same_zip or same_city):
        return False
    (*theirs, their_name), (*ours, our_name) = _street_parts(matched.street), _street_parts(asked.street)
    agree = (own == other or (same_zip and not own) for own, other in zip(ours, theirs, strict=True))
    return our_name == their_name and all(agree)


def _street_parts(street: str) -> tuple[list[str], list[str], list[str]]:
    """Its directions, its suffixes, and its other words. A direction may stand before or after the name."""
    words = _words(street)
    directions = [word for word in words if word in DIRECTIONS.values()]
    suffixes = [word for word in words if word in SUFFIXES.values()]
    return directions, suffixes, [word for word in words if word not in (*directions, *suffixes)]


def _words(text: str) -> list[str]:
    """An address's words in the Census's spelling, with no ending on an ordinal number."""
    words = (re.sub(r"^0*(\d+)(st|nd|rd|th)?$", r"\1", word) for word in _plain(text).split())
    return [ABBREVIATIONS.get(word, word) for word in words]


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", re.sub(r"[.'’]", "", text.casefold())))
