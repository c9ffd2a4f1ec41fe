"""Hot-deck imputation: a home's unknown features are taken from the sales most like it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from analysis.models.roles import AREA, BATHS, DUES, LOT, PLACE, TIME, TYPE
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.algebra import chunks, evenly
from analysis.models.valuation.families import has_none
from analysis.models.valuation.features import Arrays, standardised
from analysis.roles import is_place

DONORS = 15
MOST_SALES = 20_000  # Donors are searched for among this many.
MOST_LEVELS = 60
# A change of donors makes an estimate jump, and these add too little by themselves to outweigh that.
NOT_MATCHED = (BATHS, LOT, DUES)
# These distances are judgements, on the scale of log price, of how unlike each difference makes two homes.
ANOTHER_TYPE, ANOTHER_AREA, ONE_KM, LACKS_IT = 0.5, 0.15, 0.05, 0.5
# One standard deviation of a number counts for at least this, however little it is worth.
LEAST_AREA_WEIGHT, LEAST_NUMBER_WEIGHT = 0.1, 0.02


def likeness_space(model: AdditiveModel, data: Arrays) -> dict[str, np.ndarray]:
    """Per feature, coordinates in which city-block distance says how unlike two homes are."""
    features, nothing = model.features_, np.zeros(len(data))
    parts = dict(zip(model.parts_, model.contributions(data).T, strict=True))
    space = {}
    for key, values in zip(features.numbers_, standardised(data).T, strict=True):
        least = LEAST_AREA_WEIGHT if key == AREA else LEAST_NUMBER_WEIGHT
        space[key] = max(model.importance_.get(key, 0), least) * values[:, None]
    for key, counts in features.levels_.items():
        apart = ANOTHER_TYPE if key == TYPE else ANOTHER_AREA if is_place(key) else 0
        marks = features.codes_of(data, key)[:, None] == np.arange(min(len(counts), MOST_LEVELS) if apart else 0)
        space[key] = np.column_stack([parts.get(key, nothing), marks * apart / 2])
    for family in model.families_:
        for key in family.members:
            space[key] = np.column_stack([space[key], has_none(features, data, key) * LACKS_IT / len(family.members)])
    if features.has_place_:
        space[PLACE] = np.column_stack([np.nan_to_num(data.place) * ONE_KM, parts.get(PLACE, nothing)])
    if features.has_time_:
        space[TIME] = np.isnan(data.time)[:, None] * ANOTHER_TYPE
    return {key: coordinates.astype(np.float32) for key, coordinates in space.items()}


@dataclass(frozen=True)
class Imputations:
    """Homes with their blanks filled in. One with blanks appears once per similar sale, with that sale's values."""

    data: Arrays
    home: np.ndarray  # This gives the home that each row describes.

    def mean(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.home, values) / np.bincount(self.home)

    def variance(self, values: np.ndarray) -> np.ndarray:
        return self.mean((values - self.mean(values)[self.home]) ** 2)


class Imputer:
    def __init__(self, model: AdditiveModel, sales: Arrays) -> None:
        self.model, features = model, model.features_
        rows = evenly(len(sales), MOST_SALES)
        self.sales, self.space = sales[rows], likeness_space(model, sales[rows])
        self.keys = np.array([*features.numbers_, *features.categories_, PLACE])

    def unknown_in(self, homes: pd.DataFrame) -> np.ndarray:
        """A row per home, and a column for each of `keys`."""
        unplaced = homes["latitude"].isna() if self.model.features_.has_place_ else np.zeros(len(homes), bool)
        return np.column_stack([homes.reindex(columns=self.keys[:-1]).isna().to_numpy(), unplaced])

    def complete(self, homes: Arrays, unknown: np.ndarray) -> Imputations:
        lacks_any = unknown.sum(axis=1) > 0
        if not lacks_any.any():
            return Imputations(homes, np.arange(len(homes)))
        donors = self._donors(homes[lacks_any], unknown[lacks_any])
        home = np.concatenate([np.flatnonzero(~lacks_any), np.repeat(np.flatnonzero(lacks_any), donors.shape[1])])
        own, given = homes[home], self.sales[np.concatenate([np.zeros((~lacks_any).sum(), int), donors.ravel()])]
        numbers, levels, place = np.split(unknown[home], [own.raw.shape[1], len(self.keys) - 1], axis=1)
        filled = replace(
            own,
            raw=np.where(numbers, given.raw, own.raw),
            scaled=np.where(numbers, given.scaled, own.scaled),
            codes=np.where(levels, given.codes, own.codes),
            place=np.where(place, given.place, own.place),
        )
        return Imputations(filled, home)

    def _donors(self, homes: Arrays, unknown: np.ndarray) -> np.ndarray:
        ours, count = likeness_space(self.model, homes), min(DONORS, len(self.sales))
        donors = np.empty((len(homes), count), int)
        patterns, pattern_of = np.unique(unknown, axis=0, return_inverse=True)
        for number, pattern in enumerate(patterns):
            known = [key for key in ours if key not in (*self.keys[pattern], *NOT_MATCHED)]
            if PLACE in known:  # Coordinates already say what is near, and far faster.
                known = [key for key in known if not is_place(key)]
            rows = np.flatnonzero(pattern_of == number)
            wanted = np.hstack([ours[key][rows] for key in known])
            offered = np.hstack([self.space[key] for key in known])
            for chunk in chunks(len(rows), 200):
                unlikeness = cdist(wanted[chunk], offered, "cityblock")
                donors[rows[chunk]] = np.argpartition(unlikeness, count - 1, axis=1)[:, :count]
        return donors
