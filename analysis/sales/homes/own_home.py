"""Find a home to value among the sales: by a key, or by place and size where just one home fits."""

import re

import numpy as np
import pandas as pd

from analysis.sales.reading.text import is_among
from analysis.sales.rows import identity, keyless
from analysis.sales.table import Sales
from analysis.stats.geometry import centre, project_km

SAME_PLACE_KM = 0.012  # This allows for coordinates rounded to four decimals, or for house numbers that agree.
SAME_POINT_KM = 0.004  # Without that evidence the limit is tighter, since the twin next door stands 12 m away.
SAME_AREA_SHARE = 0.02


def own_homes(frame: pd.DataFrame, sales: Sales) -> pd.Series:
    """The `home` of the one identified home in the sales that each row is, else missing."""
    keys = identity.home_keys(frame)
    keys["address"] = keys["address"].mask(keyless.lacks_unit(frame))
    found = pd.Series(None, index=frame.index, dtype="str")
    is_another = pd.Series(False, index=frame.index)
    for kind in identity.KEY_KINDS:
        aliases = sales.aliases[sales.aliases.index.str.startswith(kind)]
        found = found.fillna(_looked_up(keys[kind].mask(is_another), aliases))
        # Only a parcel number rules a match out, since a link or an address can be spelt in many ways.
        if len(aliases) and kind == "id":
            is_another = keys[kind].notna()
    rest = frame.assign(street=streets(keys))[found.isna() & ~is_another]
    known = sales.frame.filter(["home", "living_area", "latitude", "longitude"]).assign(street=None)
    if rest["street"].notna().any():
        known["street"] = streets(identity.home_keys(sales.frame.drop(columns=["id", "url"], errors="ignore")))
        found = found.fillna(_by_street(rest, known))
    found = found.fillna(_by_place(rest, known))
    return found.where(is_among(found, sales.frame["home"][sales.frame["identified"]]))


def _looked_up(keys: pd.Series, homes: pd.Series) -> pd.Series:
    """`homes` is indexed by key. A key that several homes share finds none."""
    homes = homes[homes.index.isin(keys.dropna())]
    sole = identity.sole_homes(pd.Series(homes.index), pd.Series(homes.array))
    return keys.map(sole).astype("str")


def streets(keys: pd.DataFrame) -> pd.Series:
    return keys["address"].str.replace(r"\|.*", "", regex=True)


def _by_street(homes: pd.DataFrame, known: pd.DataFrame) -> pd.Series:
    """An address with no town is a key where the size agrees too."""
    pairs = homes[["street", "living_area"]].dropna().reset_index(names="label")
    pairs = pairs.merge(known[["street", "living_area", "home"]], on="street", suffixes=("", "_sold"))
    pairs = pairs[(pairs["living_area"] / pairs["living_area_sold"] - 1).abs() <= SAME_AREA_SHARE]
    return identity.sole_homes(pairs["label"], pairs["home"])


def _by_place(homes: pd.DataFrame, known: pd.DataFrame) -> pd.Series:
    """The same spot and size, unless the numbers in the two addresses show another home."""
    found: dict[int, str] = {}
    needed = ["latitude", "longitude", "living_area"]
    homes = homes[~keyless.lacks_unit(homes)]
    homes, known = (rows[rows.reindex(columns=needed).notna().all(axis=1)] for rows in (homes, known))
    if len(homes) and len(known):
        from scipy.spatial import KDTree  # A cached render must not pay for this import.

        origin = centre(known["latitude"], known["longitude"])
        ours, theirs = (project_km(rows["latitude"], rows["longitude"], origin) for rows in (homes, known))
        areas, streets, names = (known[key].to_numpy() for key in ("living_area", "street", "home"))
        is_rounded = [(rows[needed[:2]].round(4) == rows[needed[:2]]).all(axis=1) for rows in (homes, known)]
        is_rough = is_rounded[0] | is_rounded[1].all() | (homes["street"].notna() & known["street"].notna().all())
        nearby = KDTree(theirs).query_ball_point(ours, np.where(is_rough, SAME_PLACE_KM, SAME_POINT_KM))
        for row, area, street, near in zip(homes.index, homes["living_area"], homes["street"], nearby, strict=True):
            alike = np.array(near, int)[np.abs(areas[near] - area) <= SAME_AREA_SHARE * area]
            fitting = {names[place] for place in alike if _may_be_one(street, streets[place])}
            if len(fitting) == 1:
                found[row] = fitting.pop()
    return pd.Series(found, dtype="str")


def _may_be_one(street: object, other: object) -> bool:
    if not (isinstance(street, str) and isinstance(other, str)):
        return True
    first, second = (set(re.findall(r"\d+|\b[a-d]\b", text)) for text in (street, other))
    return first == second


def own_fold_draws(homes: pd.DataFrame, sales: Sales) -> pd.Series:
    """The `draw` of the sale that a row was copied from, with its price and date; else missing."""
    same = [key for key in ("price", "living_area", "sale_date") if key in sales.frame]
    facts = [column.key for column in sales.predictors if column.key not in same]
    ours = homes[[*same, *facts]].dropna(subset="price").reset_index(names="label")
    pairs = ours.merge(sales.frame[[*same, *facts, "draw"]], on=same, suffixes=("", " sold"))
    agree = pd.Series(True, index=pairs.index)
    for key in facts:
        agree &= pairs[key].isna() | pairs[f"{key} sold"].isna() | (pairs[key] == pairs[f"{key} sold"])
    return pairs[agree].groupby("label")["draw"].min().reindex(homes.index)
