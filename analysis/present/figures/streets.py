"""A study's map layers beneath a map's dots, with as much detail as the map's scale can show."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from analysis.present.figures import style
from analysis.sales.table import MapLayers, Shape, ShapeKind

WATER = "#cfe3f1"
# The most important come first. They are drawn as a picture, whose size does not grow with the number of streets.
LINES: dict[ShapeKind, dict[str, Any]] = {
    "highway": {"color": "#a7afb6", "linewidth": 1.3, "zorder": 0.6},
    "river": {"color": "#a9cbe3", "linewidth": 0.9, "zorder": 0.2},
    "main street": {"color": "#b4bbc1", "linewidth": 0.9, "zorder": 0.5},
    "boundary": {"color": "#9c8fae", "linewidth": 0.6, "zorder": 0.7, "linestyle": "dashed"},
    "through street": {"color": "#c6ccd1", "linewidth": 0.7, "zorder": 0.4},
    "street": {"color": "#d5dade", "linewidth": 0.5, "zorder": 0.3},
}
NAMED: tuple[ShapeKind, ...] = ("highway", "main street", "through street", "street")
MOST_INK = 0.3  # Points of line to a square point of map. Lesser streets beyond this would be a grey wash.
CLOSE_UP_INK, CLOSE_UP_WIDENING = 0.05, 1.3  # With so few streets in view, each is drawn this many points wider.
MOST_NAMES, MOST_NAMES_ON_A_PHONE, SPOTS_TRIED = 10, 5, 6
SHORTEST_NAMED = 45  # A street needs this many points of length in view to carry a name.
Projection = Callable[[np.ndarray], np.ndarray]  # It turns longitudes and latitudes into the map's own coordinates.


def draw_layers(axes: Axes, layers: MapLayers, project: Projection, taken: Sequence[Bbox]) -> None:
    """Call it once the figure is laid out. No street's name covers a box that is `taken`."""
    if not layers.shapes:
        return
    frame, ink, to_name = axes.get_window_extent(), 0.0, []
    drawn: list[Line2D] = []
    _fill_water(axes, [project(shape.points) for shape in layers.shapes if shape.kind == "water"])
    for kind, look in LINES.items():
        if not (shapes := [shape for shape in layers.shapes if shape.kind == kind]):
            continue
        points = project(np.vstack([shape.points for shape in shapes]))
        on_page = axes.transData.transform(points)
        lengths = _lengths_in_view(on_page, frame)
        if ink and ink + lengths.sum() > MOST_INK * frame.width * frame.height:
            continue
        ink += lengths.sum()
        drawn.append(Line2D(points[:, 0], points[:, 1], rasterized=True, antialiased=False, **look))
        if kind in NAMED:
            to_name += list(_longest(shapes, on_page, lengths))
    is_close_up = ink < CLOSE_UP_INK * frame.width * frame.height
    for line in drawn:
        line.set_linewidth(line.get_linewidth() + CLOSE_UP_WIDENING * is_close_up)
        axes.add_artist(line)
    _name_streets(axes, to_name, list(taken))


def credit(axes: Axes, layers: MapLayers) -> None:
    """Below the frame, where nothing can cover it."""
    if layers.credits:
        words = style.wrapped("; ".join(layers.credits), 64 if style.is_narrow() else 110, 3)
        axes.set_xlabel(words, loc="right", fontsize=7, color=style.MUTED, labelpad=2)


def credit_height(axes: Axes) -> float:
    """The height in inches that a map's credit needs."""
    return 0.13 * len(axes.get_xlabel().splitlines())


def _fill_water(axes: Axes, shapes: list[np.ndarray]) -> None:
    if not shapes:
        return
    points = np.vstack(shapes)
    is_gap = np.isnan(points[:, 0])
    codes = np.where(np.roll(is_gap, 1), Path.MOVETO, Path.LINETO)
    outline = Path(points[~is_gap], codes[~is_gap])
    axes.add_artist(PathPatch(outline, facecolor=WATER, linewidth=0, zorder=0.1, rasterized=True, antialiased=False))


def _lengths_in_view(on_page: np.ndarray, frame: Bbox) -> np.ndarray:
    """The length in view of the segment that starts at each point.

    It is zero across a gap, and where the segment's middle is outside.
    """
    following = np.roll(on_page, -1, axis=0)
    middles = (on_page + following) / 2
    is_inside = ((frame.min <= middles) & (middles <= frame.max)).all(axis=1)
    return np.where(is_inside, np.linalg.norm(following - on_page, axis=1), 0)


def _longest(shapes: list[Shape], on_page: np.ndarray, lengths: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """The named streets that are longest in view, each with the two ends of a few segments that could carry it."""
    starts = np.cumsum([0, *(len(shape.points) for shape in shapes)])
    in_view = np.add.reduceat(lengths, starts[:-1]) * [bool(shape.name) for shape in shapes]
    for number in np.argsort(-in_view, kind="stable")[: 2 * MOST_NAMES]:
        if in_view[number] >= SHORTEST_NAMED:
            own = lengths[starts[number] : starts[number + 1]]
            segments = starts[number] + np.argsort(-own, kind="stable")[: min(SPOTS_TRIED, np.count_nonzero(own))]
            yield shapes[number].name, np.stack([on_page[segments], on_page[segments + 1]], axis=1)


def _name_streets(axes: Axes, streets: list[tuple[str, np.ndarray]], taken: list[Bbox]) -> None:
    frame, named = axes.get_window_extent(), set[str]()
    look = {"fontsize": 7, "color": style.MUTED, "ha": "center", "va": "center", "zorder": 2.5, "in_layout": False}
    backing = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.4}
    for name, segments in streets:
        if name in named or len(named) == (MOST_NAMES_ON_A_PHONE if style.is_narrow() else MOST_NAMES):
            continue
        label = axes.text(0, 0, style.wrapped(name, 28, 1), bbox=backing, **look)  # type: ignore[arg-type]
        for start, end in segments:
            angle = np.degrees(np.arctan2(*(end - start)[::-1]))
            upright = (angle + 80) % 180 - 80
            label.set(position=axes.transData.inverted().transform((start + end) / 2), rotation=upright)
            box = label.get_window_extent().padded(1.5)
            if frame.contains(*box.min) and frame.contains(*box.max) and not box.count_overlaps(taken):
                taken.append(box)
                named.add(name)
                break
        else:
            label.remove()
