"""The ways in which a home can lie outside the sales. Each earns it a note, and most a wider interval."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from analysis.fitting.calibration import ExtraVariances
from analysis.models.roles import AREA, COORDINATES, TIME, TYPE, YEAR_BUILT, level_keys
from analysis.roles import is_place
from analysis.sales.columns.predictors import LANDMARK
from analysis.sales.table import BLANK, MIN_LEVEL_SALES, Column, Sales
from analysis.stats.geometry import centre, project_km
from analysis.stats.spatial import nearest_others

MIN_FAR_KM = 2.0  # A home within this distance of a sale is never called far from the sales.
SLACK = 0.1  # A home may pass a number's range by this share of it with no note.


def caveats(
    homes: pd.DataFrame, columns: Sequence[Column], sales: Sales, extra: ExtraVariances
) -> tuple[list[list[str]], np.ndarray]:
    """Each home's notes, and the variance to add to its log estimate for lying outside the sales."""
    known = sales.frame
    notes: list[list[str]] = [[] for _ in range(len(homes))]
    variance = np.zeros(len(homes))

    def note(rows: pd.Series | np.ndarray, text: str, added: pd.Series | np.ndarray | float = 0.0) -> None:
        for place in np.flatnonzero(rows):
            notes[place].append(text)
        variance[:] += np.where(rows, added, 0)

    area, areas = homes[AREA].clip(lower=1), known[AREA].clip(lower=1)
    beyond = extra.size_beyond * np.log(area / area.clip(areas.min(), areas.max())) ** 2
    note(area > areas.max(), "outside the sales' size range: larger than any", beyond)
    note(area < areas.min(), "outside the sales' size range: smaller than any", beyond)
    located = np.zeros(len(homes), bool)
    if sales.has("latitude", "longitude") and known["latitude"].count() > 2:
        located = homes["latitude"].notna().to_numpy()
        is_far = located & _far_from_every_sale(homes, known)
        note(is_far, "outside the place that the sales cover: far from any", extra.no_evidence)
    # These are checked even where they are no predictors: a study of one ZIP may be asked about another.
    unplaced = np.where(located, 0, extra.unknown_place)
    for key, words, added in (("zip", "ZIP code", unplaced), (TYPE, "property type", extra.no_evidence)):
        if sales.has(key):
            note(_sales_alike(homes, known, key) == 0, f"outside the sales: none has this {words}", added)
    if sales.has(TYPE):
        note(_sales_alike(homes, known, TYPE).between(1, MIN_LEVEL_SALES - 1), "few sales have this property type")
    for column in columns:
        if column.key in (AREA, *COORDINATES, "zip", TYPE) or column.scope == "valuation":
            continue
        if is_place(column.key):  # Agents spell these freely, so coordinates are the better guide.
            unseen = (_sales_alike(homes, known, column.key) == 0) & ~located
            note(unseen, f"outside the sales: none is in this {column.label.lower()}", extra.unknown_place)
        elif column.kind == "category":
            note(_sales_alike(homes, known, column.key) == 0, f"{column.label}: no sale has this value")
        elif column.kind == "number" and not column.key.startswith(LANDMARK):
            low, high = known[column.key].min(), known[column.key].max()
            slack = SLACK * (high - low)
            is_outside = (homes[column.key] < low - slack) | (homes[column.key] > high + slack)
            note(is_outside, f"{column.label}: outside the sales' range")
    if sales.has(TIME):
        first, last = known[TIME].min(), known[TIME].max()
        late, early = (homes[TIME] - last).dt.days, (first - homes[TIME]).dt.days
        if YEAR_BUILT in homes:
            note(homes[YEAR_BUILT] > last.year + 1, "built after the last sale, so the sales may be out of date")
        note(late > 0, "the date is after the last sale, so the market's level then is a forecast")
        note(early > 0, "the date is before the first sale, so the market's level then is a guess")
    return notes, variance


def _sales_alike(homes: pd.DataFrame, known: pd.DataFrame, key: str) -> pd.Series:
    """How many sales share each home's level. Blank for a home that gives none."""
    levels = level_keys(homes[key])
    return levels.map(level_keys(known[key]).value_counts()).astype(float).fillna(0).where(levels != BLANK)


def _far_from_every_sale(homes: pd.DataFrame, known: pd.DataFrame) -> np.ndarray:
    known = known.dropna(subset="latitude")
    origin = centre(known["latitude"], known["longitude"])
    points = project_km(known["latitude"], known["longitude"], origin)
    usual = np.quantile(np.linalg.norm(points - points[nearest_others(points, 1)[:, 0]], axis=1), 0.95)
    nearest = KDTree(points).query(np.nan_to_num(project_km(homes["latitude"], homes["longitude"], origin)))[0]
    return nearest > max(MIN_FAR_KM, 3 * usual)
