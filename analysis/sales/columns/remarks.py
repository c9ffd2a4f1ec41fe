"""A listing's text as evidence: its remarks, and its lists of features. No output prints either."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import pandas as pd

from analysis.sales.columns.words import lexicon, word_lists, words_in
from analysis.sales.reading.numbers import sample_of
from analysis.sales.reading.text import fold, map_distinct

REMARKS, FEATURE_LISTS = "remarks", "feature_lists"
LONGEST_TEXT = 10_000  # Characters past this many are not read. Listing services allow about 4,000.
LONGEST_DENIAL = 40
SENTENCE = re.compile(r"(?<!\d)[.,](?=\s*[A-Z])|[.](?!\d)|[!?;|*\n]")
WORD = re.compile(r"[^\W_]+")
SEPARATOR = re.compile(r"\s*[,;|]\s*")
LISTED_SHARE = 0.25  # A column is a list if this share of its distinct cells hold several items.
LEAST_LISTED = 0.25  # A row's lists count if they are this share of the usual length.
MIN_LISTS = 10  # Fewer distinct cells make a category, whatever they hold.


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(word_lists("remarks")[name])


@cache
def _number() -> re.Pattern[str]:
    words = "|".join(word_lists("remarks")["numbers"].split())
    return re.compile(f"(?:(?:{words})s?)+")


@cache
def _people() -> frozenset[str]:
    own = word_lists("remarks")["people"].split()
    return lexicon("people").union(own, (f"{word}s" for word in own))


@lru_cache(maxsize=1 << 17)
def _may_stay(word: str) -> bool:
    """A single letter goes too, since it may be what is left of `450 K`."""
    is_number = any(map(str.isnumeric, word)) or _number().fullmatch(word[:40])
    return not (len(word) < 2 or is_number or word in _people() or word.startswith(tuple(lexicon("people_stems"))))


def cleaned(text: str) -> str | None:
    """The words in lower case, without numbers, kinds of people, or any sentence that tells of the sale."""
    sentences = map(fold, SENTENCE.split(text[:LONGEST_TEXT]))
    before_the_sale = " ".join(sentence for sentence in sentences if not _pattern("after_the_sale").search(sentence))
    return " ".join(filter(_may_stay, WORD.findall(before_the_sale))) or None


def is_list_of_features(header: str, cells: pd.Series) -> bool:
    """Cells such as "Dishwasher, Range, Disposal". The header or most of the items must name parts of a home."""
    sample = sample_of(cells, 200) if cells.dtype == "str" else []
    lists = [SEPARATOR.split(cell) for cell in sample]
    if len(sample) < MIN_LISTS or sum(len(items) > 1 for items in lists) < LISTED_SHARE * len(sample):
        return False
    items = [item for items in lists for item in items]
    recur = len(set(items)) < len(items) / 2
    return recur and (_names_a_feature(header) or sum(map(_names_a_feature, items)) > len(items) / 2)


def _names_a_feature(text: str) -> bool:
    return not lexicon("features", "measures").isdisjoint(words_in(text))


@dataclass(frozen=True)
class Lists:
    """The columns that list features, which are read together as one text."""

    keys: tuple[str, ...] = ()
    usual_length: float = 0.0

    @classmethod
    def of(cls, sales: pd.DataFrame, keys: Iterable[str]) -> "Lists":
        lists = cls(tuple(sorted(keys)))
        return replace(lists, usual_length=float(lists.text(sales).str.len().median())) if lists.keys else lists

    def text(self, frame: pd.DataFrame) -> pd.Series:
        """Blank for a row that gives only a small part of what a sale's lists do, which would mislead."""
        text = pd.Series("", frame.index, dtype="str")
        for key in filter(frame.__contains__, self.keys):
            text += (map_distinct(frame[key].astype("str"), cleaned) + " ").fillna("")
        return text.where(text.str.len() > LEAST_LISTED * self.usual_length)


def with_texts(frame: pd.DataFrame, lists: Lists) -> pd.DataFrame:
    """The rows with their remarks cleaned, and their lists as one cleaned text."""
    if REMARKS in frame:
        frame = frame.assign(**{REMARKS: map_distinct(frame[REMARKS], cleaned)})
    return frame.assign(**{FEATURE_LISTS: lists.text(frame)}) if lists.keys else frame


@cache
def _themes() -> dict[str, re.Pattern[str]]:
    return {name: re.compile(pattern) for name, pattern in word_lists("remarks")["themes"].items()}


@lru_cache(maxsize=1 << 16)
def _spoken_of(text: str) -> tuple[bool, ...]:
    def is_denied(match: re.Match[str]) -> bool:
        return bool(_pattern("denial").search(text[max(match.start() - LONGEST_DENIAL, 0) : match.start()]))

    return tuple(not all(map(is_denied, theme.finditer(text))) for theme in _themes().values())


def themes_in(remarks: pd.Series) -> pd.DataFrame:
    """For cleaned remarks, a column for each theme, which says whether they speak of it."""
    return pd.DataFrame(map(_spoken_of, remarks.fillna("")), remarks.index, list(_themes()), dtype=bool)
