"""Cells as text: blanks, stray characters, and spellings of one level."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

BLANKS = {
    "", "na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "-", "--", "---", "–", "—", "−", ".", "?",
    "#n/a", "#value!", "#ref!", "#div/0!", "#name?", "#num!", "#null!",
}  # fmt: skip
PADDED_NUMBER = re.compile(r"0*(\d+)([.,]0+)?")
INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x9f\u200b\ufeff\ufffe\uffff\ue000-\uf8ff]")


def map_distinct(values: pd.Series, convert: Callable[[Any], Any], dtype: Any = "str") -> pd.Series:
    """Convert each distinct value once. Blanks stay blank."""
    codes, distinct = values.factorize()
    converted = pd.array([*map(convert, distinct.tolist()), None], dtype=dtype)
    return pd.Series(converted.take(codes), index=values.index, dtype=dtype)


def column_or_blank(frame: pd.DataFrame, key: str, dtype: Any = "str") -> pd.Series:
    return frame[key] if key in frame else pd.Series(None, index=frame.index, dtype=dtype)


def has_values(frame: pd.DataFrame, key: str) -> bool:
    return key in frame and bool(frame[key].count())


def is_among(values: pd.Series, others: pd.Series | pd.Index) -> pd.Series:
    """The same as `isin`, which is slow because it takes texts one at a time. A blank is among none."""
    ours, theirs = (pa.array(each.array, pa.large_string()) for each in (values, others))
    return pd.Series(np.asarray(pc.is_in(ours, theirs, skip_nulls=True)), values.index)


def commonest_first(values: pd.Series) -> pd.Series:
    """Each value's count. Ties go by the value, so the order of the rows plays no part."""
    return values.value_counts().sort_index().sort_values(ascending=False, kind="stable")


def fold(text: str) -> str:
    """In lower case and without accents, which people and exports drop freely."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def tidy(cell: str) -> str:
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", INVISIBLE.sub("", cell))
    if cell.startswith('="') and cell.endswith('"'):  # Exports write this to stop Excel from dropping leading zeros.
        cell = cell[2:-1]
    return " ".join(cell.split())


def tidy_or_blank(cell: str) -> str | None:
    cell = tidy(cell)
    return None if cell.lower() in BLANKS else cell


def whole_number(text: str) -> str:
    """`020`, `20.0` and `20` are one code."""
    match = PADDED_NUMBER.fullmatch(text)
    return match[1] if match else text


def level_key(level: object) -> str:
    """The same for every spelling of a level. Signs count: `A-` is not `A+`."""
    text = whole_number(unicodedata.normalize("NFKC", str(level)).strip()).casefold()
    return re.sub(r"[\s_]|(?<=[a-z])-(?=[a-z])|(?<=\w)\.$", "", text)


def unify_levels(values: pd.Series) -> pd.Series:
    """Write each level in its most common spelling."""
    spelling: dict[str, str] = {}
    for value in commonest_first(values).index:
        spelling.setdefault(level_key(value), whole_number(value))
    return map_distinct(values, lambda value: spelling[level_key(value)])


def postal_code(text: str, united_states: bool) -> str:
    text = unicodedata.normalize("NFKC", text).upper()
    match = re.fullmatch(r"(?:Z|[A-Z]{2} )?(\d{1,2}[, ]\d{3}|\d{3,9})(?:[.,]0+|[- ]\d{4}|-)?", text)
    if not match or not united_states:
        return match[1] if match and text[0] == "Z" else re.sub(r"[.,]0+$", "", text)
    digits = re.sub(r"\D", "", match[1])
    return digits.zfill(9)[:5] if len(digits) > 6 else digits.zfill(5)
