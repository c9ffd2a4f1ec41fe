"""Latitude and longitude, from degrees or from a map projection."""

import pandas as pd

from analysis.errors import WrongSetting
from analysis.sales.columns.cells import Reading, RoleCells

DEGREES = "EPSG:4326"
MOST_DEGREES = 180
WIDEST_MARKET = 10  # No one market spans more degrees.
MOST_OFF_THE_MAP = 0.5  # If a larger share of the points lie outside a projection's region, it is the wrong projection.
MARGIN_DEGREES = 1  # A projection is used a little beyond its stated region.


def read_coordinates(table: RoleCells) -> tuple[dict[str, Reading], list[str]]:
    """The readings, and a note where the table has map coordinates that cannot be used yet."""
    for across, up in (("longitude", "latitude"), ("easting", "northing")):
        if not {across, up} <= table.values.keys():
            continue
        x, y = table.values[across], table.values[up]
        projected = (x.abs() > MOST_DEGREES) | (y.abs() > MOST_DEGREES)
        if table.settings.crs:
            x, y = _to_degrees(table, x, y, projected)
        elif not table.habits and projected.sum() > 0.5 * x.count():
            note = (
                f'"{table.header(across)}" and "{table.header(up)}" look like map coordinates, and are not used. '
                'Name their projection in study.toml, as in crs = "EPSG:27700".'
            )
            return {}, [note]
        elif across == "easting" and not table.habits and not _look_like_degrees(x, y):
            continue
        return {"latitude": Reading(y, (up,)), "longitude": Reading(x, (across,))}, []
    given = [role for role in ("latitude", "longitude") if role in table.values]
    return {role: Reading(table.values[role], (role,)) for role in given}, []


def _look_like_degrees(x: pd.Series, y: pd.Series) -> bool:
    return all((axis % 1).any() and axis.quantile(0.9) - axis.quantile(0.1) < WIDEST_MARKET for axis in (x, y))


def _to_degrees(table: RoleCells, x: pd.Series, y: pd.Series, projected: pd.Series) -> tuple[pd.Series, pd.Series]:
    from pyproj import CRS, Transformer
    from pyproj.exceptions import ProjError

    cure = 'Set crs in study.toml to the code that the publisher gives, as in crs = "EPSG:27700".'
    try:
        crs = CRS.from_user_input(table.settings.crs)
        east, north = Transformer.from_crs(crs, DEGREES, always_xy=True).transform(x.to_numpy(), y.to_numpy())
    except ProjError:
        raise WrongSetting(table.path, f'"{table.settings.crs}" is no known map projection.', cure, "crs") from None
    region = crs.area_of_use
    if region and region.west < region.east and not table.habits and projected.any():
        inside = (region.west - MARGIN_DEGREES <= east) & (east <= region.east + MARGIN_DEGREES)
        inside &= (region.south - MARGIN_DEGREES <= north) & (north <= region.north + MARGIN_DEGREES)
        if (~inside[projected]).mean() > MOST_OFF_THE_MAP:
            raise WrongSetting(table.path, f"most homes fall outside the region that {crs.name} covers.", cure, "crs")
    return x.mask(projected, east.round(7)), y.mask(projected, north.round(7))
