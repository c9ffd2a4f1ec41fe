"""What a header means, whatever its abbreviations and word order: `TOT_LVG_AREA` is {living, area}."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from analysis.sales.reading.text import fold

FILLER, UNKNOWN, ELSEWHERE = "", "?", "elsewhere"
WORD = re.compile(r"(?i:m2|ft2)|\d+(?:st|nd|rd|th|s)?(?![a-z])|\d+|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_a-zA-Z]+")
LONGEST_RUN = 32  # A longer run of letters is not worth splitting into words.


@cache
def word_lists(name: str) -> dict[str, Any]:
    """One of the TOML files in this folder."""
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


@cache
def _ideas() -> dict[str, str]:
    listed = word_lists("words")
    ideas = {word: idea for idea, words in listed["ideas"].items() for word in (idea, *words.split())}
    return dict.fromkeys(listed["filler"].split(), FILLER) | ideas


@cache
def _spellings() -> frozenset[str]:
    return frozenset(_ideas())


@cache
def lexicon(*kinds: str) -> frozenset[str]:
    """The words of some kinds in lexicon.toml, with their plurals. With no kind, every word that we know."""
    listed = word_lists("lexicon")
    words = {word for kind in kinds or listed for word in listed[kind].split()}
    plurals = {word + "s" for word in words if len(word) > 1}
    return frozenset({*words, *plurals, *(() if kinds else _ideas())})


def is_filler(word: str) -> bool:
    return len(word) < 2 or word[0].isdigit() or _ideas().get(word) == FILLER


@lru_cache(maxsize=8192)
def _split(run: str, known: frozenset[str]) -> tuple[str, ...] | None:
    """`garagesqft` as the fewest known words that spell it, if any do."""
    if run in known:
        return (run,)
    cuts = range(2, len(run) - 1) if len(run) <= LONGEST_RUN else ()
    ways = [(run[:cut], *rest) for cut in cuts if run[:cut] in known and (rest := _split(run[cut:], known))]
    return min(ways, key=len, default=None)


def _words(text: str, known: frozenset[str]) -> tuple[str, ...]:
    plain = "".join(letter if letter.isascii() else fold(letter) for letter in text).replace("#", " number ")
    runs = map(str.lower, WORD.findall(re.sub(r"^X(?=\d)", "", plain)))  # R puts X before a leading digit.
    return tuple(word for run in runs for word in _split(run, known) or (run,))


@lru_cache(maxsize=4096)
def words_in(text: str) -> tuple[str, ...]:
    """The words of a header or a level, in lower case, with those that were run together parted."""
    return _words(text.replace("%", " percent ").replace("NearBy", "Nearby"), lexicon())


@lru_cache(maxsize=4096)
def ideas_in(header: str) -> tuple[str, ...]:
    """The idea of each word, in order."""
    return tuple(_ideas().get(word, UNKNOWN) for word in _words(header, _spellings()))


def meaning(ideas: tuple[str, ...]) -> frozenset[str]:
    found = set(ideas) - {FILLER}
    if {"square", "length"} <= found:
        found = found - {"square", "length"} | {"measure"}
    if "metric_area" in found:
        found = found - {"metric_area"} | {"area"}
    if "measure" in found:  # Alone, a unit says more than "area" does, but beside other words it says the same.
        found = {"measure"} if found <= {"measure", "area"} else found - {"measure"} | {"area"}
    if found & {"bed", "bath"}:
        found.discard("id")  # Here the word means "number of".
    return frozenset(found)
