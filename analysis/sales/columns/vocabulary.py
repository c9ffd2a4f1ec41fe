"""The known headers and values of roles.toml and known.toml, and how text is compared with them."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.roles import ALL_ROLES, REASONS
from analysis.sales.columns.words import ELSEWHERE, FILLER, UNKNOWN, ideas_in, lexicon, meaning, word_lists, words_in
from analysis.sales.reading.text import fold

GIVES_PRICE_AWAY = REASONS["price"]
# Alone, these say too little: "No" is no identifier, "Land" no lot size, "Sale" no date, "House No" no key.
VAGUE = [{"id"}, {"sale"}, {"land"}, {"type"}, {"document"}, {"assessed"}, {"month"}, {"building", "id"}]
PREFIXED_RANK = 10  # This is added to the rank of a header that has something unknown before it.
UNIT_SUFFIX = re.compile(
    r"(in)?(usd|eur|gbp|cad|aud|chf|dollars|euros|sqft|sqm|m2|ft2|sf|squarefeet|squaremet(re|er)s|acres|ac|ha|hectares|000s?|thousands)$"
)


class HeaderMatch(NamedTuple):
    role: str
    rank: int  # The likeliest of a role's headers has rank 0.
    by_words: bool = False  # The header is not listed, but means the same as one that is.

    @property
    def after_prefix(self) -> bool:
        return self.by_words and self.rank >= PREFIXED_RANK


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


@cache
def _aliases() -> dict[str, str]:
    return {_letters(alias): _letters(name) for alias, name in word_lists("known")["aliases"].items()}


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """The same for every spelling of a header: `Gr Liv Area`, `GrLivArea`, `gr.liv.area`."""
    text = unicodedata.normalize("NFKC", header).casefold()
    text = re.sub(r"^url\W*see\b.*", "url", text)
    text = re.sub(r"^\s*([$€£]|x\.\.)\s*(/|per\b)?(?=\s*(sq|sf|m2))", "price per ", text)
    key = re.sub(r"^x(?=\d\w)", "", _letters(text))  # R puts X before a leading digit.
    return _aliases().get(key, key)


def _listed() -> list[tuple[str, HeaderMatch]]:
    return [
        (header, HeaderMatch(name, rank))
        for name, role in ALL_ROLES.items()
        for rank, headers in enumerate(role.headers)
        for header in headers
    ]


@cache
def _by_key() -> dict[str, HeaderMatch]:
    return {header_key(header): match for header, match in _listed()}


@cache
def _by_meaning() -> dict[frozenset[str], HeaderMatch]:
    """From the listed headers whose every word counts: "total value" says more than "value" does."""
    wordy = [(ideas_in(header), match) for header, match in reversed(_listed())]
    return {
        meaning(ideas): match._replace(by_words=True) for ideas, match in wordy if not {FILLER, UNKNOWN} & set(ideas)
    }


@lru_cache(maxsize=4096)
def role_of(header: str) -> HeaderMatch | None:
    key = re.sub("^(approx(imate)?|char)", "", header_key(header))
    if found := _by_key().get(key):
        return found
    if found := _by_key().get(UNIT_SUFFIX.sub("", key)):
        # "Price/sq ft" is a rate, and not a price with its unit.
        return None if "price" in found.role and unit_in(header) else found
    return None if key.startswith("priceper") else _by_words(header) or _by_parts(header)


def _by_parts(header: str) -> HeaderMatch | None:
    """A path from JSON goes by its last part, and `City/Town` by the role that both of its parts have."""
    *outer, last = parts = re.split(r"[./]|__", re.sub(r"(?i)[./](value|raw|line)$", "", header))
    if parts == [header]:
        return None
    if "/" in header and (first := role_of(parts[0].strip())) and first.role == "neighborhood":
        return first._replace(by_words=True)
    if not (found := role_of(last)):
        return None
    if {each and each.role for each in map(role_of, parts)} == {found.role}:
        return found._replace(by_words=True)
    # A garage's area, an agent's address and a price per area are no roles, and a bare "type" may be anything's.
    words = {word for part in outer for word in words_in(part)}
    ideas = {idea for part in outer for idea in ideas_in(part)}
    is_other = ideas & {ELSEWHERE, "price", "fee", "land", "assessed"} or words & lexicon("features", "measures")
    if is_other or found.rank > 1 or meaning(ideas_in(last)) in VAGUE:
        return None
    return HeaderMatch(found.role, found.rank + PREFIXED_RANK, by_words=True)


def _by_words(header: str) -> HeaderMatch | None:
    ideas = ideas_in(header)
    if found := _by_meaning().get(meaning(ideas)):
        return None if meaning(ideas) in VAGUE else found
    # After an unknown word, one idea is too little: "Heating Type" is no property type.
    rest = meaning(ideas[1:])
    is_prefixed = ideas[:1] == (UNKNOWN,) and len(rest) > 1 and rest & {"sale", "living", "document"}
    if is_prefixed and (found := _by_meaning().get(rest)):
        return found._replace(rank=found.rank + PREFIXED_RANK)
    return None


def unit_in(text: str) -> str | None:
    """The unit of area that a header or a cell names."""
    patterns = {
        "acres": r"acre|^ac$", "hectares": r"hectare|^ha$", "sqyd": r"sqyd|sqyard|squareyard",
        "sqm": r"sqm|m2$|squaremet|kvm$|^mq$", "sqft": r"sqf|ft2$|squaref|^sf$",
    }  # fmt: skip
    return next((unit for unit, pattern in patterns.items() if re.search(pattern, _letters(text))), None)


def scale_in(header: str) -> float:
    """What a header says that its amounts are counted in, as `Price ($000)` does."""
    scales = {
        r"10k$|10000s?$|万元?$|만원$": 1e4, r"(?<![1-9])000s?$|1000s?$|thousands?$|price(in)?k$": 1e3,
        r"la(kh|c)s?$": 1e5, "millions?$": 1e6, "crores?$": 1e7,
    }  # fmt: skip
    return next((scale for words, scale in scales.items() if re.search(words, header_key(header))), 1)


@lru_cache(maxsize=4096)
def never_reason(header: str) -> str | None:
    key = fold(header_key(header))
    matching = (reason for reason, pattern in word_lists("known")["never"].items() if re.search(pattern, key))
    return next((REASONS.get(reason, reason) for reason in matching), None)


def header_is(kind: str, header: str) -> bool:
    return bool(re.search(word_lists("known")["columns"][kind], fold(header_key(header))))


@lru_cache(maxsize=8192)
def value_is(kind: str, value: str) -> bool:
    """RESO writes a value with or without spaces: `Short Sale`, `ShortSale`."""
    spellings = {value, re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", value)}
    pattern = word_lists("known")["values"][kind]
    return any(re.search(pattern, " ".join(re.findall(r"[^\W_]+\+?", fold(text)))) for text in spellings)


def is_no_home(types: pd.Series) -> pd.Series:
    named = values_are("premises", types) | values_are("land_or_parking", types) | values_are("block", types)
    return (named & ~values_are("home_with_extras", types)) | values_are("share", types)


def values_are(kind: str, values: pd.Series) -> pd.Series:
    codes, distinct = values.factorize()  # A blank's code is -1.
    fits = np.array([*(value_is(kind, value) for value in distinct.tolist()), False])
    return pd.Series(fits[codes], index=values.index)
