"""What a reader must know about one home's estimate."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from analysis.models.features import level_keys
from analysis.sales.predictors import CATEGORY_ROLES, LANDMARK
from analysis.sales.table import MIN_LEVEL_SALES, Column, Sales
from analysis.stats.geometry import centre, project_km
from analysis.stats.spatial import nearest_others

MIN_FAR_KM = 2.0
# Added to the standard deviation of a log estimate where the sales give no evidence. These are allowances,
# since nothing in the data can measure them.
PER_LOG_AREA_BEYOND = 0.3
UNSEEN_TYPE = 0.25
FAR_PLACE = 0.25
UNSEEN_AREA = 0.15
PER_ROOT_YEAR_BEYOND = 0.06


def doubt_after(days: pd.Series) -> pd.Series:
    return PER_ROOT_YEAR_BEYOND * np.sqrt(days.clip(lower=0) / 365)


def caveats(homes: pd.DataFrame, columns: tuple[Column, ...], sales: Sales) -> tuple[list[list[str]], np.ndarray]:
    """Each home's notes, and the variance to add to its log estimate for lying outside the sales."""
    known = sales.frame
    notes: list[list[str]] = [[] for _ in range(len(homes))]
    variance = np.zeros(len(homes))

    def note(rows: pd.Series | np.ndarray, text: str, doubt: pd.Series | np.ndarray | float = 0.0) -> None:
        for place in np.flatnonzero(rows):
            notes[place].append(text)
        variance[:] += np.where(rows, np.square(doubt), 0)

    area, areas = homes["living_area"].clip(lower=1), known["living_area"].clip(lower=1)
    note(area > areas.max(), "outside the sales' size range: larger than any", PER_LOG_AREA_BEYOND * np.log(area / areas.max()))
    note(area < areas.min(), "outside the sales' size range: smaller than any", PER_LOG_AREA_BEYOND * np.log(area / areas.min()))
    located = np.zeros(len(homes), bool)
    if sales.has("latitude", "longitude") and known["latitude"].count() > 2:
        located = homes["latitude"].notna().to_numpy()
        note(located & _far_from_every_sale(homes, known), "outside the place that the sales cover: far from any", FAR_PLACE)
    for column in columns:
        values = homes[column.key]
        if column.kind == "category":
            seen = level_keys(values).map(level_keys(known[column.key]).value_counts()).fillna(0)
            unseen = values.notna() & (seen == 0) & values.ne("")
            if column.key == "property_type":
                note(unseen, "outside the sales: none has this property type", UNSEEN_TYPE)
                note(values.notna() & seen.between(1, MIN_LEVEL_SALES - 1), "few sales have this property type")
            elif column.key in CATEGORY_ROLES and column.scope != "valuation":
                note(unseen, f"outside the sales: none has this {column.label}", np.where(located, 0, UNSEEN_AREA))
            elif column.scope != "valuation":
                note(unseen, f"no sale has this {column.label}")
        elif column.kind == "number" and column.key not in ("living_area", "latitude", "longitude"):
            low, high = known[column.key].min(), known[column.key].max()
            beyond = (values < low - 0.1 * (high - low)) | (values > high + 0.1 * (high - low))
            note(beyond & (not column.key.startswith(LANDMARK)), f"{column.label} is outside the sales' range")
    # A study of one ZIP or one type has no such predictor, yet a home may be of another.
    for key, words, doubt in (("zip", "ZIP code", np.where(located, 0, UNSEEN_AREA)), ("property_type", "property type", UNSEEN_TYPE)):
        if sales.has(key) and key in homes and not any(c.key == key and c.scope != "valuation" for c in columns) and known[key].nunique() == 1:
            unseen = homes[key].notna() & ~level_keys(homes[key].astype("str")).isin(level_keys(known[key]))
            note(unseen, f"outside the sales: none has this {words}", doubt)
    if sales.has("sale_date"):
        dates = homes["sale_date"]
        late, early = (dates - known["sale_date"].max()).dt.days, (known["sale_date"].min() - dates).dt.days
        for gap, side in ((late, "after the last"), (early, "before the first")):
            text = f"the date is outside the sales, {side}: the market is assumed not to have moved"
            note(gap > 0, text, doubt_after(gap))
    return notes, variance


def _far_from_every_sale(homes: pd.DataFrame, known: pd.DataFrame) -> np.ndarray:
    known = known.dropna(subset="latitude")
    origin = centre(known["latitude"], known["longitude"])
    points = project_km(known["latitude"], known["longitude"], origin)
    usual = np.quantile(np.linalg.norm(points - points[nearest_others(points, 1)[:, 0]], axis=1), 0.95)
    nearest = KDTree(points).query(np.nan_to_num(project_km(homes["latitude"], homes["longitude"], origin)))[0]
    return nearest > max(MIN_FAR_KM, 3 * usual)
