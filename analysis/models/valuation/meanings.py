"""What a column's name and levels say about the shape of its rate.

These are only guesses, which the sales can overrule. A column that is not recognised loses little: its curve is still
monotone, in the direction that the sales show.
"""

import re
from collections.abc import Iterable

import pandas as pd

from analysis.models.roles import YEAR_BUILT
from analysis.roles import role_named
from analysis.sales.columns.vocabulary import value_is
from analysis.sales.columns.words import WORD
from analysis.sales.reading.text import whole_number
from analysis.sales.table import BLANK, Column

AMENITY = re.compile(r"garage|\bgar\b|basement|bsmt|cellar|bath|fireplace|porch|deck|patio|balcon|\bview|waterfront")
GRADE = re.compile(r"qual(ity|\b)|cond(ition|\b)|(?<!above )(?<!below )\bgrade\b|\bqc\b|\bqu\b|\bcdu\b")
AGE = re.compile(r"\bage\b")
EFFECTIVE = re.compile(r"\beff")
DRAWBACK = re.compile(r"\bdist|\bage\b|\blow\b|\bpoor|\bno\b|\bwithout\b")
# Each scale runs from the worst grade to the best, and spellings of one grade share a step.
GRADE_SCALES = (
    "unsound, verypoor vp, poor po pr, fair fa fr, belowaverage, average avg av typical ta, aboveaverage, good gd, "
    "verygood vg, excellent ex, superior",
    "f, e-, e, e+, d-, d, d+, c-, c, c+, b-, b, b+, a-, a, a+",
    "c6 q6, c5 q5, c4 q4, c3 q3, c2 q2, c1 q1",  # The Uniform Appraisal Dataset counts down to the best.
)


def words_of(name: str) -> list[str]:
    """`BsmtFinSF` is bsmt, fin and sf."""
    return [word.lower() for word in WORD.findall(name)]


def _says(pattern: re.Pattern[str], column: Column) -> bool:
    return any(pattern.search(" ".join(words_of(name))) for name in (column.label, *column.headers))


def is_grade(column: Column) -> bool:
    return _says(GRADE, column)


def is_age(column: Column) -> bool:
    return column.key == YEAR_BUILT or _says(AGE, column)


def may_turn(column: Column) -> bool:
    """The oldest homes can be dear, but an effective age measures wear, and more of that never adds."""
    return is_age(column) and not _says(EFFECTIVE, column)


def is_amenity(column: Column) -> bool:
    return _says(AMENITY, column) and not _says(DRAWBACK, column)


def expected_sign(column: Column) -> int:
    """1 if more should not lower a price, -1 if more should not raise it, and 0 if only the sales can tell."""
    if sign := role_named(column.key).sign:
        return sign
    return -1 if is_age(column) else int(is_amenity(column))


def means_none(level: object, column: Column) -> bool:
    """Whether a level says that the home lacks the thing, as "no garage" does."""
    if pd.isna(level) or level == BLANK:
        return column.blank_means_none
    text = whole_number(str(level))
    return any(value_is(kind, words) for kind in ("no", "none") for words in (text, column.level(text)))


def grade_ranks(levels: Iterable[str], column: Column) -> dict[str, int]:
    """The rank of each level that is a grade, from the worst up. Levels are given as `level_key` spells them."""
    levels = list(levels)
    scales = GRADE_SCALES if is_grade(column) else GRADE_SCALES[:1]  # Letters alone could be any code.
    readings = [
        {level: rank for rank, step in enumerate(scale.split(", ")) for level in levels if level in step.split()}
        for scale in scales
    ]
    ranks = max(readings, key=len)
    return ranks if len(ranks) >= (2 if is_grade(column) else 3) else {}
