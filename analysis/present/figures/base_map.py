"""A map in true proportions, with streets, names and a scale, and no tiles from another host."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colors
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from analysis.present import claims, formats
from analysis.present.figures import shading, streets, style
from analysis.present.figures.drawing import Drawing, Reading
from analysis.results import Results
from analysis.sales.table import MIN_SALES_FOR_MEDIAN
from analysis.stats.amounts import round_step
from analysis.stats.geometry import centre, far_from_the_rest, project_km
from analysis.stats.spatial import neighbour_groups

# This keeps a label legible over the dots.
BACKING = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "boxstyle": "round,pad=0.12"}
LABEL = {"ha": "center", "va": "center", "fontsize": 8, "linespacing": 0.9, "bbox": BACKING, "in_layout": False}
MOST_NAMES, MOST_NAMES_ON_A_PHONE = 22, 9
# A name may move by these offsets in points, if its own centre is taken.
NUDGES = ((0, 0), (0, 7), (0, -7), (12, 0), (-12, 0), (0, 16), (0, -16))
SPOTS_ACROSS = 600  # Each spot is narrower than a dot, so a dot that shares one with a later dot is hidden anyway.
FEW_DOTS = 40  # With no more than this many, a name may not cover one.
MOST_GROUPS = 2500  # More dots than this would hide each other.
TALLEST = 3.6  # At this height in inches, two maps share a page.


@dataclass(frozen=True)
class Scale:
    colours: colors.Colormap
    norm: colors.Normalize
    ticks: np.ndarray
    show: Callable[[float], str]
    label: str


@dataclass(frozen=True)
class Spot:
    latitude: float
    longitude: float
    text: str


@dataclass(frozen=True)
class Places:
    """A map of one kind of place. It is read by place, and shaded by place where there are boundaries and `shades`."""

    key: str
    texts: Mapping[str, str]  # Each goes by the place's name in the table, as do the shades.
    shades: Mapping[str, float] | None = None


def draw_map(
    results: Results,
    rows: pd.DataFrame,
    values: pd.Series,
    scale: Scale,
    read_by: Iterable[Spot] | Places,
    caption: str,
    alt: str,
) -> Drawing:
    units, origin = results.sales.units, centre(rows["latitude"], rows["longitude"])
    places, project = read_by if isinstance(read_by, Places) else None, projection(origin, units.distance_km)

    def flat(latitude: float, longitude: float) -> np.ndarray:
        return project_km([latitude], [longitude], origin)[0] / units.distance_km

    near = ~far_from_the_rest(rows["latitude"], rows["longitude"])
    points = project_km(rows["latitude"], rows["longitude"], origin)[near] / units.distance_km
    reach = max(np.ptp(points, axis=0).max(), 0.2)
    landmarks = {place.name: flat(place.latitude, place.longitude) for place in results.sales.landmarks}
    shown = {name: point for name, point in landmarks.items() if np.abs(point).max() < 1.5 * reach}
    boundaries = results.sales.boundaries_of(places.key) if places else None
    outlines = shading.outlines(boundaries, project, reach) if boundaries else {}
    figure, axes = frame(np.vstack([points, *shown.values()]), reach)

    is_private, dots, of_dots = results.settings.show_addresses, np.empty((0, 2)), np.empty(0)
    layer: ScalarMappable
    if places and outlines and places.shades is not None:
        layer = shading.shade(axes, outlines, places.shades, scale.colours, scale.norm)
    else:
        of_homes = (
            results.sales.frame[places.key][rows.index[near]].fillna("") if places else pd.Series("", rows.index[near])
        )
        dots, coloured_by, of_dots = _dots(points, values[near].to_numpy(float), of_homes.to_numpy(), reach, is_private)
        width = style.dot_size(max(len(dots), 1)) * (1.3 if is_private else 1.5)
        layer = axes.scatter(
            dots[:, 0], dots[:, 1], width**2, coloured_by, cmap=scale.colours, norm=scale.norm, linewidths=0,
            rasterized=len(dots) > style.DENSE,
        )  # fmt: skip
        shading.draw_edges(axes, outlines)
        group = f"the median of {formats.spelled(MIN_SALES_FOR_MEDIAN)} or more neighbouring homes"
        caption += f". Each dot is {'a home' if is_private else group}"
    style.colour_bar(figure, axes, layer, scale.label, scale.ticks, scale.show)
    off_the_map = [formats.counted(int((~near).sum()), "home")] if not near.all() else []
    off_the_map += [style.wrapped(name, 30, 1) for name in landmarks if name not in shown]
    fixed = furnish(axes, reach, units.distances, off_the_map)
    fixed += [artist for name, point in shown.items() for artist in _landmark(axes, name, point)]
    names = [(name, flat(*where)) for name, where in _place_names(results)]
    if not (names or shown or results.sales.map_layers.shapes):  # A reader can at least look the middle up.
        fixed += axes.plot(0, 0, "+", color=style.INK, markersize=9)
        fixed.append(_label(axes, _degrees(*origin), np.zeros(2), (0, -7), va="top"))
    if len(dots) <= FEW_DOTS:
        fixed += [artist for dot in dots for artist in axes.plot(*dot, "o", markersize=width, alpha=0, zorder=0)]
    streets.credit(axes, results.sales.map_layers)
    style.lay_out(figure)  # The boxes of the names hold only for this layout.
    taken = _name_places(axes, names, fixed)
    streets.draw_layers(axes, results.sales.map_layers, project, taken)
    if isinstance(read_by, Places):
        return Drawing(figure, caption, alt, list(_read_by_place(read_by, outlines, dots, of_dots)))
    low, high = points.min(axis=0), points.max(axis=0)
    located = ((flat(spot.latitude, spot.longitude), spot.text) for spot in read_by)
    readings = [Reading(at[0], at[1], text) for at, text in located if ((low <= at) & (at <= high)).all()]
    return Drawing(figure, caption, alt, readings)


def _read_by_place(
    places: Places, outlines: Mapping[str, shading.Outline], dots: np.ndarray, of_dots: np.ndarray
) -> Iterator[Reading]:
    """The smallest area comes first, since it is the one that counts where two overlap."""
    for name, outline in sorted(outlines.items(), key=lambda pair: pair[1].size):
        yield Reading(*outline.inside, places.texts[name], rings=outline.rings)
    for name in () if outlines else np.unique(of_dots):
        own = dots[of_dots == name]
        own = own[:: len(dots) // MOST_GROUPS + 1]
        x, y = own[np.linalg.norm(own - np.median(own, axis=0), axis=1).argmin()]
        yield Reading(x, y, places.texts.get(name) or places.texts[""], dots=own)


def projection(origin: tuple[float, float], unit_km: float) -> streets.Projection:
    return lambda points: project_km(points[:, 1], points[:, 0], origin) / unit_km


def _dots(
    points: np.ndarray, values: np.ndarray, places: np.ndarray, reach: float, is_private: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each dot's position, value and place.

    On a public map a dot stands for a group of neighbours in one place, so that none gives one home's lot and price.
    """
    if is_private:
        on_top = ~pd.DataFrame(points // (reach / SPOTS_ACROSS)).duplicated(keep="last").to_numpy()
        return points[on_top], values[on_top], places[on_top]
    names, size = pd.Series(places), max(MIN_SALES_FOR_MEDIAN, len(points) // MOST_GROUPS)
    names = names.where(names.map(names.value_counts()) >= MIN_SALES_FOR_MEDIAN, "")
    groups = [
        rows[group]
        for rows in names.groupby(names).indices.values()
        for group in neighbour_groups(points[rows], min(size, max(len(rows), MIN_SALES_FOR_MEDIAN)))
    ]
    group_of = np.full(len(points), np.nan)
    for number, rows in enumerate(groups):
        group_of[rows] = number
    return (
        pd.DataFrame(points).groupby(group_of).mean().to_numpy(),
        pd.Series(values).groupby(group_of).median().to_numpy(),
        names.to_numpy()[[rows[0] for rows in groups]],
    )


def frame(everything: np.ndarray, reach: float, tallest: float = TALLEST, margin: float = 0.04) -> tuple[Figure, Axes]:
    width, height = np.maximum(np.ptp(everything, axis=0), reach / 10) + 0.12 * reach
    inches = 3.4 * height / width + 0.6 if style.is_narrow() else 5.3 * height / width
    figure, axes = style.new_chart(float(np.clip(inches, 2.4, tallest + 0.4 * style.is_narrow())))
    below = reach * np.array([margin, margin + 0.03])  # This leaves room for the scale.
    axes.update_datalim([everything.min(axis=0) - below, everything.max(axis=0) + reach * margin])
    axes.margins(0.01)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=style.RULE)
    return figure, axes


def furnish(axes: Axes, reach: float, unit: str, off_the_map: Sequence[str] = ()) -> list[Artist]:
    """Adds the compass and the scale."""
    words = "\n".join(["↑ North", *(f"Off the map: {what}" for what in off_the_map)])
    compass = axes.text(0.985, 0.98, words, transform=axes.transAxes, ha="right", va="top")
    compass.set(color=style.MUTED, bbox=BACKING)
    return [compass, _scale_bar(axes, reach, unit)]


def _scale_bar(axes: Axes, reach: float, unit: str) -> Artist:
    length = round_step(reach / 4, (1, 2, 5))
    label = formats.quantity(length, unit)
    bar = AnchoredSizeBar(axes.transData, length, label, "lower left", pad=0.3, sep=3, label_top=True, color=style.INK)
    bar.patch.set(facecolor="white", alpha=BACKING["alpha"], linewidth=0)
    return axes.add_artist(bar)


def _landmark(axes: Axes, name: str, point: np.ndarray) -> list[Artist]:
    star = axes.plot(*point, "*", color=style.INK, markersize=12, markeredgecolor="white", markeredgewidth=0.7)
    return [*star, _label(axes, name, point, (0, -7), va="top", fontstyle="italic")]


def _degrees(latitude: float, longitude: float) -> str:
    return f"{abs(latitude):.2f}°{'NS'[latitude < 0]} {abs(longitude):.2f}°{'EW'[longitude < 0]}"


def _label(axes: Axes, name: str, point: np.ndarray, nudge: tuple[int, int], **options: Any) -> Artist:
    look: dict[str, Any] = LABEL | options
    text = style.wrapped(name, 16)
    return axes.annotate(text, (point[0], point[1]), xytext=nudge, textcoords="offset points", **look)


def _place_names(results: Results) -> list[tuple[str, tuple[float, float]]]:
    """The busiest place, then those that the text names, then the rest. A study of one town gives its name."""
    found = claims.places.contrast(results)
    movers = claims.places.movers(results)
    named = [*(movers.named if movers else ()), *(found.named if found else ())]
    by_sales = claims.places.leading(results) or results.areas[:1]
    areas = dict.fromkeys([*by_sales[:1], *named, *by_sales])
    return [(area.name, area.centre) for area in areas if area.centre]


def _name_places(axes: Axes, names: list[tuple[str, np.ndarray]], fixed: list[Artist]) -> list[Bbox]:
    """A name that would overlap another, or the frame, is left out. Returns the boxes that are then taken."""
    edges, taken = axes.get_window_extent(), [artist.get_window_extent() for artist in fixed]
    most = len(taken) + (MOST_NAMES_ON_A_PHONE if style.is_narrow() else MOST_NAMES)
    for name, point in names:
        if len(taken) == most:
            break
        trial = _label(axes, name, point, (0, 0))
        centred = trial.get_window_extent().padded(2)
        trial.remove()
        for nudge in NUDGES:
            box = centred.translated(*nudge)  # The figure has 72 dots to the inch, so dots are points.
            if edges.contains(*box.min) and edges.contains(*box.max) and not box.count_overlaps(taken):
                _label(axes, name, point, nudge)
                taken.append(box)
                break
    return taken
