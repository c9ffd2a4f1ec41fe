"""Columns that describe one thing, such as the seven for a garage in Ames.

Changed one at a time they describe homes that cannot exist, like one with no garage and two spaces in it.
So they are priced together, by the average of all of them among the homes that have each amount of the thing.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from os.path import commonprefix

import numpy as np
from scipy.sparse.csgraph import connected_components

from analysis.models.valuation.features import MANY_VALUES, Arrays, Features
from analysis.models.valuation.meanings import is_age, is_amenity, is_grade, words_of
from analysis.sales.columns.records import OTHER
from analysis.sales.table import BLANK, MIN_LEVEL_SALES
from analysis.stats.amounts import significant

AGREEMENT = 0.9  # Records have slips, so two columns need agree on only this share of the rarer kind of home.
BANDS = 3  # An area or other measure is averaged within this many bands of equal counts.
SHORTEST_NAME = 4  # A shared prefix needs this many letters to name a family.
NO_NAMES = {"area", "size", "sq", "ft", "sf", "sqft", "type", "total", "year", "yr", "of", "has", "yn", "number", "n"}


@dataclass(frozen=True)
class Family:
    label: str
    key: str  # This is the member that says how much of the thing a home has, or else whether it has it.
    members: tuple[str, ...]  # A home has none of these exactly when it lacks the thing.
    dependants: tuple[str, ...]  # A home may have the thing without these, as with a basement's finished area.
    amounts: tuple[float, ...]  # They start at zero. Where no member is an amount, they are 0 and 1.

    @property
    def keys(self) -> tuple[str, ...]:
        return self.members + self.dependants

    def amounts_in(self, features: Features, data: Arrays) -> np.ndarray:
        if self.key in features.numbers_:
            return features.values_of(data, self.key)
        return 1.0 - has_none(features, data, self.key)

    def groups(self, features: Features, data: Arrays) -> list[np.ndarray]:
        """For each of `amounts`, the homes that stand for it."""
        own = self.amounts_in(features, data)
        if len(np.unique(own)) <= MANY_VALUES:
            return [own == amount for amount in self.amounts]
        band = np.abs(own[:, None] - self.amounts[1:]).argmin(axis=1)
        return [own == 0, *((own > 0) & (band == number) for number in range(len(self.amounts) - 1))]


def has_none(features: Features, data: Arrays, key: str) -> np.ndarray:
    """A blank counts too, since a family shows that it means "has none"."""
    if key in features.numbers_:
        return np.nan_to_num(features.values_of(data, key)) == 0
    codes = features.codes_[key]
    lacking = [code for level, code in codes.items() if level == BLANK or level in features.none_levels_[key]]
    return np.isin(features.codes_of(data, key), lacking)


def find_families(features: Features, data: Arrays) -> list[Family]:
    """Groups of columns that are "none" on the same rows. No price is looked at."""
    keys = [key for key in (*features.numbers_, *features.categories_) if key.startswith(OTHER)]
    none = {key: has_none(features, data, key) for key in keys if not is_age(features.by_key_[key])}
    keys = [key for key, rows in none.items() if min(rows.sum(), (~rows).sum()) >= MIN_LEVEL_SALES]
    if len(keys) < 2:
        return []
    marks = np.array([none[key] for key in keys], np.float32)
    agree = np.minimum(_jaccard(marks), _jaccard(1 - marks)) >= AGREEMENT
    group_of = connected_components(agree, directed=False)[1]
    groups = [[key for key, own in zip(keys, group_of, strict=True) if own == group] for group in np.unique(group_of)]
    groups = [members for members in groups if len(members) > 1]
    loose = {key: rows for key, rows in none.items() if not any(key in members for members in groups)}
    return [family for members in groups for family in _family(members, loose, features, data)]


def _jaccard(marks: np.ndarray) -> np.ndarray:
    """Jaccard's index of each pair of rows."""
    both = marks @ marks.T
    return both / (np.diag(both)[:, None] + np.diag(both) - both)


def _family(members: list[str], loose: dict[str, np.ndarray], features: Features, data: Arrays) -> Iterator[Family]:
    """Nothing if the columns are merely blank together, or count different things, such as schools and shops."""
    counts = [key for key in members if key in features.numbers_ and (features.values_of(data, key) == 0).any()]
    stated = [key for key in members if features.none_levels_.get(key)]
    labels = {key: column.label for key, column in features.by_key_.items()}
    name = _shared_name([labels[key] for key in members])
    if len(counts + stated) < (1 if name else 2):
        return
    sizes = [key for key in counts if not is_grade(features.by_key_[key])]
    things_counted = sum(not any(_rank_as_size(features.values_of(data, key))) for key in sizes)
    if things_counted > 1 and not any(is_amenity(features.by_key_[key]) for key in members):
        return
    key = min(sizes, key=lambda key: _rank_as_size(features.values_of(data, key))) if sizes else (stated + counts)[0]
    lacks = has_none(features, data, key)
    namesakes = [other for other in loose if name and name in labels[other].lower()]
    dependants = [other for other in namesakes if loose[other][lacks].mean() >= AGREEMENT]
    amounts = _amounts(features.values_of(data, key)) if key in features.numbers_ else (0.0, 1.0)
    if len(amounts) > 1:
        yield Family(name.capitalize() or labels[key], key, tuple(members), tuple(dependants), amounts)


def _shared_name(labels: list[str]) -> str:
    """The words that over half the labels have, or else the letters that all begin with, as in `garagesqft`."""
    words = [word for label in labels for word in dict.fromkeys(words_of(label)) if word not in NO_NAMES]
    counts = Counter(word[:-1] if word.endswith("s") and word[:-1] in words else word for word in words)
    most = max(counts.values(), default=0)
    shared = " ".join(word for word, count in counts.items() if count == most > len(labels) / 2)
    prefix = commonprefix([label.lower() for label in labels]).strip(" _.")  # noqa: RUF071 (these are not paths)
    return shared or (prefix if len(prefix) >= SHORTEST_NAME and prefix not in NO_NAMES else "")


def _rank_as_size(values: np.ndarray) -> tuple[bool, bool]:
    """A count is what a person would name, then a measure, and last a mere yes or no."""
    distinct = len(np.unique(values[values > 0]))
    return distinct == 1, distinct >= MANY_VALUES


def _amounts(values: np.ndarray) -> tuple[float, ...]:
    had = np.sort(values[values > 0])
    if len(np.unique(values)) <= MANY_VALUES:
        amounts, counts = np.unique(had, return_counts=True)
        return (0.0, *map(float, amounts[counts >= MIN_LEVEL_SALES]))
    bands = np.array_split(had, BANDS if len(had) >= BANDS * MIN_LEVEL_SALES else 1)
    return (0.0, *sorted({significant(np.median(band), 2) for band in bands}))
