"""Figures of one home and its comparables."""

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from analysis.present import formats
from analysis.present.figures import base_map, market, streets, style
from analysis.present.figures.drawing import Drawing
from analysis.present.formats import Voice
from analysis.results import Results
from analysis.results.homes import MARKET, Home

MAP_HEIGHT, LINE_HEIGHT = 2.5, 1.6  # At these heights in inches, most valuations fit on two pages.
LEAST_REACH = 0.15  # A map reaches at least this many miles or km.
NEAR_SHARE = 0.045  # Marks nearer than this share of a figure's width would hide each other, so they share a label.


def comparables_map(results: Results, voice: Voice, home: Home) -> Drawing | None:
    located = {n: each.sale for n, each in enumerate(home.comparables, 1) if pd.notna(each.sale.get("latitude"))}
    if not located:
        return None
    is_placed = pd.notna(home.facts.get("latitude"))
    middle = home.facts if is_placed else next(iter(located.values()))
    project = base_map.projection((middle["latitude"], middle["longitude"]), voice.units.distance_km)

    def flat(rows: pd.DataFrame) -> np.ndarray:
        return project(rows[["longitude", "latitude"]].to_numpy(float))

    points = flat(pd.DataFrame(located.values()))
    shown = np.vstack([points, [0, 0]])
    reach = max(np.ptp(shown, axis=0).max(), LEAST_REACH)
    figure, axes = base_map.frame(shown, reach, MAP_HEIGHT, margin=0.16)
    _number(axes, points, list(located), points / (2.6 * reach))
    if is_placed:
        axes.plot(0, 0, "*", color=style.ACCENT, markersize=17, markeredgecolor="white", zorder=4)
    base_map.furnish(axes, reach, voice.units.distances)
    streets.credit(axes, results.sales.map_layers)
    style.fix_margins(figure, style.EDGE, style.EDGE + streets.credit_height(axes))
    taken = [artist.get_window_extent() for artist in (*axes.texts, *axes.artists, *axes.lines)]
    _other_sales(axes, flat(results.sales.frame))
    streets.draw_layers(axes, results.sales.map_layers, project, taken)
    if is_placed:
        caption = "The home (star) and its numbered comparables"
    else:
        caption = "The comparables; the home's own place was not given"
    alt = "Map of the home and its numbered comparables."
    return Drawing(figure, f"{caption}. Grey dots are other {voice.sales}", alt)


def _other_sales(axes: Axes, points: np.ndarray) -> None:
    """They are added as an artist, so that they do not widen the map."""
    low, high = axes.viewLim.get_points()
    points = points[((low < points) & (points < high)).all(axis=1)]
    look = {"marker": "o", "linestyle": "", "markersize": 2.2, "markeredgewidth": 0, "color": style.GREY}
    axes.add_artist(Line2D(*points.T, rasterized=len(points) > style.DENSE, **look))  # type: ignore[arg-type]


def market_change(results: Results, voice: Voice, home: Home) -> Drawing | None:
    dated = {n: each.sale["sale_date"] for n, each in enumerate(home.comparables, 1) if each.age_months is not None}
    if home.index is None or not dated:
        return None
    figure, axes = style.new_chart(LINE_HEIGHT)
    level, now = (1 + home.index) * (home.estimate or 0), home.estimate or 0
    axes.plot(level.index, level, color=style.PRIMARY, linewidth=2)
    axes.axhline(now, color=style.INK, linewidth=0.6)
    valued_at = pd.Timestamp(home.valued_at)
    axes.plot(valued_at, now, "*", color=style.ACCENT, markersize=15, markeredgecolor="white", zorder=4)
    points = np.column_stack([dates.date2num(list(dated.values())), level[list(dated.values())]])
    low, high = min(level.min(), 0.97 * now), max(level.max(), 1.03 * now)
    days = np.ptp(dates.date2num(level.index))
    changes = [f"{n}: {formats.percent(home.comparables[n - 1].adjustments[MARKET].rate or 0, 1, True)}" for n in dated]
    axes.set_title("     ".join(["Market change", *changes]), loc="left", fontsize=8, fontweight="normal", pad=4)
    _number(axes, points, list(dated), points / [max(days, 1), 4 * (high - low)])
    axes.set_ylim(low - 0.15 * (high - low), high + 0.3 * (high - low))  # The numbers stand above their marks.
    style.label_ticks(axes.yaxis, voice.money, 4)
    market.time_axis(axes, round(days / 30))
    style.fix_margins(figure, left=0.8, below=0.25, right=0.3, above=0.22)
    today = formats.day(home.valued_at, results.description.dates_are_months) if home.valued_at else ""
    return Drawing(
        figure,
        f"The {voice.price} of such a home up to {today} (star), with each comparable's date",
        f"Line chart of the market's level, with a mark for each comparable: {formats.listed(changes)}.",
    )


def _number(axes: Axes, points: np.ndarray, numbers: list[int], across_figure: np.ndarray) -> None:
    groups: dict[int, list[int]] = {}
    for place, here in enumerate(across_figure):
        near = (first for first in groups if np.linalg.norm(here - across_figure[first]) < NEAR_SHARE)
        groups.setdefault(next(near, place), []).append(place)
    box = {"boxstyle": "round,pad=0.25", "facecolor": style.PRIMARY, "edgecolor": "white", "linewidth": 0.6}
    for places in groups.values():
        x, y = points[places].T
        axes.plot(
            x, y, "o", color=style.PRIMARY, markersize=4.5, markeredgecolor="white", markeredgewidth=0.4, zorder=5
        )
        axes.annotate(
            ", ".join(str(numbers[place]) for place in places), (x.mean(), y.max()), xytext=(0, 7),
            textcoords="offset points", ha="center", va="bottom", color="white", fontsize=8, bbox=box, zorder=6,
            in_layout=False,
        )  # fmt: skip
