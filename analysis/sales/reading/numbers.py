"""Numbers as people write them: `$1,250,000`, `1.234,5`, `450K`, `0.25 acres`."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.sales.reading.text import map_distinct

CURRENCY = (
    r"(?:[a-z]{1,2}\$|[$€£¥₹₩₪₺₽฿₱]|usd|eur|gbp|cad|aud|nzd|chf|sek|nok|dkk|pln|czk|huf|inr|aed|sgd|zar|brl|mxn|ars|cop"
    r"|pkr|jpy|kr\.?|rs\.?|rm|tl|zł|kč|dollars|euros)"
)
UNIT = (
    r"(?:sq\.? ?(?:ft|feet|m|met(?:re|er)s?|yds?|yards?)\.?|square (?:feet|foot|met(?:re|er)s|yards)|sf|ft2|ft|m2|kvm"
    r"|mq|acres?|ac|ha|hectares?|bed(?:room)?s?|bds?|br|bhk|bath(?:room)?s?|ba|days?|years?|yrs?|%|°"
    r"|(?:/|per |a )?mo(?:nth(?:ly)?)?)"
)
# A mark such as ¤ or * says that a figure is estimated. In `50+10` the second is a secondary area, as in Sweden.
NUMBER = re.compile(
    rf"(?:[¤*~≈±†]|approx\.?|ca\.?)? ?(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{CURRENCY})? ?(?P<late>-)?"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|\d[\d.,]*|[.,]\d+)(?P<exponent>e[-+]?\d{1,3})?"
    r"(?: ?\+ ?\d[\d.,]*|(?<=[.,])--?|:-)?(?: ?(?P<scale>k|m|million|la(?:kh|c)s?|cr|crores?)\b)?"
    rf" ?(?P<after>{CURRENCY})? ?(?P<unit>{UNIT})?(?: lot)?(?P<trailing>-)?\)?[¤*†]?"
)
WORDS_AFTER = re.compile(rf"(?i)(\D{{0,5}}\d[\d.,'’ ]{{3,}}\d(?:[.,]-)?(?: ?{CURRENCY}(?!\w))?),? \(?[^\W\d_]\D*")
# Words such as these make a sum a rent, a rate or a multiple, and so no price.
CHANGES_THE_SUM = re.compile(
    r"(?i)/|\b(per|a|pro|par|pc?m|pw|p\.?[amw]\.?|monthly|weekly|rent\w*|(thou|mil|mio|bil|tys)\w*)(?!\w)"
)
PLAIN = re.compile(r"-?\d+(\.\d+)?")
EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
GROUPED = {
    ".": re.compile(r"(\d{1,3}(,\d{2,3})*,\d{3}|\d*)(\.\d*)?"),
    ",": re.compile(r"(\d{1,3}(\.\d{3})+|\d*)(,\d*)?"),
}
# A word such as "million" or "lakh" is known by its first two letters.
SCALES = {"k": 1e3, "m": 1e6, "mi": 1e6, "la": 1e5, "cr": 1e7}


@lru_cache(maxsize=1 << 16)
def match_number(cell: str) -> re.Match[str] | None:
    return NUMBER.fullmatch(unicodedata.normalize("NFKC", cell).lower().replace("−", "-").replace("–", "-"))


def without_words(price: str) -> str:
    """`€ 385,000 kosten koper` as `€ 385,000`."""
    match = None if price.isdigit() or match_number(price) else WORDS_AFTER.fullmatch(price)
    return match[1] if match and not CHANGES_THE_SUM.search(price[match.end(1) :]) else price


def _mark_shown(cell: str) -> str | None:
    """The decimal mark that a cell proves, if it proves one."""
    match = match_number(cell)
    if not match or not re.search("[.,]", digits := re.sub("[ '’]", "", match["digits"])):
        return None
    if EITHER_WAY.fullmatch(digits) and (match["exponent"] or match["scale"]):
        return digits[-4]
    possible = [mark for mark, pattern in GROUPED.items() if pattern.fullmatch(digits)]
    return possible[0] if len(possible) == 1 else None


def marks_shown(cells: Iterable[str]) -> set[str]:
    return {mark for cell in cells if ("," in cell or "." in cell) and (mark := _mark_shown(cell))}


def first_ambiguous(cells: pd.Series) -> tuple[int, str] | None:
    """The row and digits of the first cell, such as `1.234`, that could be read either way."""
    for row, cell in cells[cells.str.contains(r"[.,]\d{3}(?:\D|$)", na=False)].items():
        if digits := ambiguous_digits(cell):
            return row, digits
    return None


def ambiguous_digits(cell: str) -> str | None:
    match = match_number(cell)
    return match["digits"] if match and EITHER_WAY.fullmatch(match["digits"]) else None


def names_its_scale(cell: str) -> bool:
    match = match_number(cell)
    return bool(match and match["scale"])


def parse_number(cell: str, mark: str = ".") -> float:
    """A cell's number, or NaN. `mark` is the decimal mark for a cell that could be read either way."""
    if mark == "." and PLAIN.fullmatch(cell):
        return float(cell)
    if not (match := match_number(cell)):
        return math.nan
    mark = _mark_shown(cell) or mark
    digits = re.sub("[ '’]", "", match["digits"])
    if not GROUPED[mark].fullmatch(digits):
        return math.nan
    digits = digits.replace("," if mark == "." else ".", "").replace(",", ".")
    value = float(digits + (match["exponent"] or "")) * SCALES.get((match["scale"] or "")[:2], 1)
    negative = match["open"] or match["late"] or match["trailing"] or match["sign"] == "-"
    return math.nan if math.isinf(value) else -value if negative else value


def parse_numbers(cells: pd.Series, mark: str) -> pd.Series:
    return map_distinct(cells, lambda cell: parse_number(cell, mark), float)


def sample_of(cells: pd.Series, size: int = 300) -> list[str]:
    """Distinct values, spread over the column and the same in any row order."""
    distinct = pc.unique(pa.array(cells)).drop_null()
    return distinct.take(pc.sort_indices(distinct)[:: len(distinct) // size + 1]).to_pylist()


def currency_shown(cells: pd.Series) -> str | None:
    codes = {"usd": "$", "dollars": "$", "us$": "$", "eur": "€", "euros": "€", "gbp": "£", "inr": "₹"}
    for cell in sample_of(cells, 20):
        if (match := match_number(cell)) and (symbol := match["before"] or match["after"]):
            return codes.get(symbol, symbol if symbol in ("kr", "kr.", "zł") else symbol.upper())
    return None
