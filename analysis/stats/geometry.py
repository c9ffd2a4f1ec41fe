"""Distances and flat coordinates."""

import numpy as np
from numpy.typing import ArrayLike

EARTH_RADIUS_KM = 6371.009
KM_PER_DEGREE = EARTH_RADIUS_KM * np.pi / 180
FAR_KM = 50
FAR_FACTOR = 5


def distance_km(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> np.ndarray:
    """Great-circle distance, for whole arrays at once."""
    a, x, b, y = (np.radians(np.asarray(angle, float)) for angle in (lat1, lon1, lat2, lon2))
    haversine = np.sin((b - a) / 2) ** 2 + np.cos(a) * np.cos(b) * np.sin((y - x) / 2) ** 2
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(haversine))


def project_km(latitude: ArrayLike, longitude: ArrayLike, origin: tuple[float, float]) -> np.ndarray:
    """Kilometres east and north of an origin; true to scale across a metro area."""
    east = (np.asarray(longitude, float) - origin[1] + 180) % 360 - 180
    north = np.asarray(latitude, float) - origin[0]
    return np.column_stack([east * np.cos(np.radians(origin[0])), north]) * KM_PER_DEGREE


def centre(latitude: ArrayLike, longitude: ArrayLike) -> tuple[float, float]:
    return float(np.nanmedian(np.asarray(latitude, float))), float(np.nanmedian(np.asarray(longitude, float)))


def far_from_the_rest(latitude: ArrayLike, longitude: ArrayLike) -> np.ndarray:
    """Points over 50 km from the middle, and five times as far as three quarters of the points are."""
    distance = distance_km(latitude, longitude, *centre(latitude, longitude))
    return distance > max(FAR_KM, FAR_FACTOR * np.nanquantile(distance, 0.75, method="lower"))
