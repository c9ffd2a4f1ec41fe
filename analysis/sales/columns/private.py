"""Which columns may be shown, and which hold people, ways to reach them or ways into a home.

No list can name every private column. So a column is shown only where its words say that it describes a home or
names an area, and the tests for private values only keep such columns from being predictors.
"""

import re
from collections.abc import Callable

import pandas as pd

from analysis.roles import REASONS
from analysis.sales.columns.vocabulary import header_is, header_key, values_are
from analysis.sales.columns.words import is_filler, lexicon, words_in

PERSON = "a person's name or contact"
ACCESS = "an access code or a showing note"
ADDRESS = REASONS["address"]
PRIVATE = (PERSON, ACCESS, ADDRESS, "free text")
SOME, MOST = 0.2, 0.6  # These are shares of a column's distinct values.
SMALLEST_PHONE_NUMBER = 1e9
CODE_RANGE = (100, 999_999)
LARGEST_COUNT = 30  # Counts of rooms or spaces stay under this, while house numbers and codes run higher.
MANY_LEVELS, MOST_LEVELS_READ = 10, 2000
# A header that ends in one of these says which home it is.
NUMBERED = {"unit", "suite", "apt", "apartment", "flat", "door"}
# One that ends in one of these says which part is the home's, or how to open it.
LABELLED = {"number", "no", "num", "nbr", "code", "cd"}
CLEARLY = 3.5  # A correlation must be this many standard errors.
CODE = re.compile(r"^\S*\d{3}\S*$")
NAMED_FREELY = {"plan", "model", "style"}
BUILDINGS = {"building", "bldg", "complex", "project", "development", "tower"}
CONTACT = re.compile(
    r"\w@\w+\.\w|(?<![\d-])\(?\d{3}\)?[ .-]{1,2}\d{3}[ .-]\d{4}\b(?!-)|^\+\d[\d ()-]{8,}$|^\d{3}-\d{4}$"
)
WAY_IN = re.compile(
    r"(?i)^[#*]\d{3,6}[#*]?$|^\d{3,6}[#*]$|\b(gate|alarm|combo|code|keypad|door|pin|entry)\b\D{0,12}\d{3}"
    r"|lock ?box|\bsupra\b|go (and|&) show"
    r"|\b(call|text)\b.*\b(agent|owner|first|before|tenant|office)\b|\bappointment\b|\bkey (is |in|under)"
)
STREET = re.compile(
    r"(?i)\w (st|street|ave|avenue|rd|road|dr|drive|ln|lane|ct|court|way|blvd|boulevard|pl|cir|circle|ter|pkwy|hwy)\b"
)
# A name is two to five words with capitals.
NAME = re.compile(r"([^\W\d_a-z][^\W\d_]*[.,'-]*( & | |$|(?<=['-]))){2,5}")


def is_street(value: str) -> bool:
    return bool(STREET.search(value))


def is_feature(header: str) -> bool:
    """Every word of the header is one that describes homes."""
    return _is_made_of(header, ("features", "measures"), "qualifiers") or header_key(header) == "miscval"


def names_a_part(header: str) -> bool:
    """Some word of the header can only be about a home, as "garage" is and "area" is not."""
    return not lexicon("features").isdisjoint(words_in(header))


def names_areas(header: str) -> bool:
    return _is_made_of(header, ("areas",), "area_qualifiers", "qualifiers")


def _is_made_of(text: str, needed: tuple[str, ...], *others: str) -> bool:
    words = {word for word in words_in(text) if not is_filler(word)}
    return bool(words & lexicon(*needed)) and words <= lexicon(*needed, *others)


def speaks_of_people(text: str) -> bool:
    words = words_in(text)
    return any(word in lexicon("people") or word.startswith(tuple(lexicon("people_stems"))) for word in words)


def are_kinds_of_people(levels: list[str]) -> bool:
    """Most levels speak of people. A few may do so by chance, as "White Oak" and "Single Family" do."""
    return sum(speaks_of_people(re.sub("(?i)family|pop", "", level)) for level in levels) > max(len(levels) / 2, 1)


def is_count(values: pd.Series) -> bool:
    """Small whole numbers or halves, or yes and no, none of which can name a person or a door."""
    known = values.dropna()
    if values.dtype == "str":
        return bool((values_are("yes", known) | values_are("no", known)).all())
    return bool(known.between(0, LARGEST_COUNT).all() and not (known % 0.5).any())


def is_known(header: str, values: pd.Series, sales: pd.DataFrame) -> bool:
    """Whether we can tell that a column holds a feature of a home, a type or the names of areas."""
    words = words_in(header)
    if is_count(values) and lexicon("features", "measures").intersection(words) and not header_is("lock", header):
        return True
    if values.dtype != "str":
        return is_feature(header) and words[-1] not in NUMBERED and _is_an_amount(words, values, sales)
    levels = sorted(values.dropna().unique())[:MOST_LEVELS_READ]
    if any(CONTACT.search(level) or WAY_IN.search(level) or _is_address(level) for level in levels):
        return False
    if all(map(is_feature, levels)):
        return True
    if any(map(CODE.search, levels)) and not names_areas(header) and lexicon("classifications").isdisjoint(words):
        return False
    if not lexicon("doubtful").isdisjoint(words) or sum(map(is_street, levels)) > MOST * len(levels) > MANY_LEVELS / 2:
        return False
    if words[-1:] in (("street",), ("road",)) or (words and words[-1] in NUMBERED):
        return False
    are_names = sum(map(_is_name, levels)) > MOST * len(levels)
    # Many levels with no word for a feature may be street names, under a header such as "Terrace".
    worded = [level for level in levels if sum(map(str.isalpha, level)) > 4 and NAMED_FREELY.isdisjoint(words)]
    are_names |= len(worded) >= MANY_LEVELS and all(lexicon("features").isdisjoint(words_in(each)) for each in worded)
    return names_areas(header) or (not are_names and (is_feature(header) or header_is("sale_terms", header)))


def _is_an_amount(words: tuple[str, ...], values: pd.Series, sales: pd.DataFrame) -> bool:
    """Whether numbers measure a part of the home, and do not say which it is or how to open it.

    "Garage" may head either. Where the header names no unit, only an amount goes with the homes' prices or sizes.
    """
    if not lexicon("amounts").isdisjoint(words) or (values.dropna() % 1).any():
        return True
    if (values == 0).mean() > 0.5 and lexicon("doubtful").isdisjoint(words):  # Most homes have none of it.
        return True
    ranks = sales[["price", "living_area"]].assign(values=values).dropna().rank()
    if ranks.nunique().min() < 2 or words[-1] in LABELLED:
        return False
    return bool(ranks.corr()["values"].iloc[:2].abs().max() * len(ranks) ** 0.5 > CLEARLY)


def _is_address(value: str) -> bool:
    """A level such as "2 Car Drive Under" is worded like one, but with the words of features."""
    return bool(re.match(r"\d+\w? ", value)) and is_street(value) and not lexicon().issuperset(words_in(value)[1:2])


def _is_name(value: str) -> bool:
    return bool(NAME.fullmatch(value)) and " " in value and not lexicon().intersection(words_in(value))


def private_number(header: str, values: pd.Series) -> str | None:
    """Why a column of whole numbers is private, if it is."""
    if values.min() >= SMALLEST_PHONE_NUMBER:
        return REASONS["identifier"]
    is_code = header_is("lock", header) and values.between(*CODE_RANGE).sum() == values.count()
    return ACCESS if is_code and not header_is("distance", header) else None


def private_reason(header: str, sample: list[str]) -> str | None:
    """Why a column with these distinct values is private, if it is."""
    tests: list[tuple[str, Callable[[str], object], float]] = [
        (PERSON, CONTACT.search, SOME),
        (ACCESS, WAY_IN.search, SOME),
        (ADDRESS, lambda value: "://" in value or value.startswith("www.") or _is_address(value), MOST),
    ]
    # Schools, plans and buildings are often named after people.
    if not (lexicon("features", "measures", "areas") | BUILDINGS).intersection(words_in(header)):
        tests.append((PERSON, _is_name, MOST))
    return next((why for why, test, share in tests if sum(map(bool, map(test, sample))) > share * len(sample)), None)
