"""Areas on a map, from their boundaries."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib import colors
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from analysis.present.figures import streets, style
from analysis.sales.table import Boundaries

FINEST = 1 / 500  # A bend in a boundary that is a smaller share of the map's width could not be seen.


@dataclass(frozen=True)
class Outline:
    """An area's outline, in the map's own coordinates."""

    rings: list[np.ndarray]
    inside: tuple[float, float]
    size: float


def outlines(boundaries: Boundaries, project: streets.Projection, reach: float) -> dict[str, Outline]:
    import shapely

    shapes = shapely.transform(shapely.from_wkb(list(boundaries.shapes.values())), project)
    shapes = shapely.orient_polygons(shapely.simplify(shapes, FINEST * reach))
    return {
        name: Outline(
            rings=list(map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(shape)))),
            inside=shape.point_on_surface().coords[0],
            size=shape.area,
        )
        for name, shape in zip(boundaries.shapes, shapes, strict=True)
    }


def shade(
    axes: Axes,
    areas: Mapping[str, Outline],
    values: Mapping[str, float],
    colours: colors.Colormap,
    norm: colors.Normalize,
) -> PatchCollection:
    """An area with no value stays white. A smaller area is drawn over a larger one."""
    names = sorted(areas, key=lambda name: -areas[name].size)
    paths = (Path.make_compound_path(*(Path(ring, closed=True) for ring in areas[name].rings)) for name in names)
    layer = PatchCollection(list(map(PathPatch, paths)), cmap=colours.with_extremes(bad="white"), norm=norm)
    layer.set(array=np.ma.masked_invalid([values.get(name, np.nan) for name in names]), zorder=0)
    layer.set(edgecolor=style.MUTED, linewidth=0.3)
    axes.add_collection(layer, autolim=False)
    return layer


def draw_edges(axes: Axes, areas: Mapping[str, Outline]) -> None:
    if rings := [ring for outline in areas.values() for ring in outline.rings]:
        axes.add_collection(LineCollection(rings, colors=style.MUTED, linewidths=0.3, zorder=0.9), autolim=False)
