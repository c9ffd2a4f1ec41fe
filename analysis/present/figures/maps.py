"""Maps, in true proportions and with no tiles from another host."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib import colormaps, colors, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from analysis.present import formats
from analysis.present.figures import style
from analysis.present.formats import Voice, capital
from analysis.results import Results
from analysis.stats.geometry import centre, far_from_the_rest, project_km

# Orange and blue through a grey that shows on white paper.
DIVERGING = colors.LinearSegmentedColormap.from_list(
    "diverging", ["#9c3d00", "#e69f00", "#d4d7da", "#56b4e9", "#08457e"], 64
)
BACKING = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}  # keeps a label legible over the dots


def prices(results: Results, voice: Voice) -> Figure | None:
    if not results.description.located:
        return None
    rows = results.sales.frame.dropna(subset="latitude")
    low, high = rows["price"].quantile([0.02, 0.98]) * [0.99, 1.01]
    scale = colormaps["viridis"].resampled(64), colors.LogNorm(low, high), style.round_ticks(low, high, 6)
    return _map(results, rows, rows["price"], scale, capital(voice.price), voice.short)


def location(results: Results, voice: Voice) -> Figure | None:
    if not (results.market and results.market.location):
        return None
    rows = results.market.location.points
    return _map(
        results,
        rows,
        rows["value"],
        _about_zero(rows["value"]),
        "Against the median place",
        lambda v: "+" * int(v > 0) + voice.short(v),
    )


def residuals(results: Results, voice: Voice) -> Figure | None:
    if not results.accuracy or (rows := results.accuracy.residuals) is None:
        return None
    error = rows["ratio"] - 1
    return _map(
        results,
        rows,
        error,
        _about_zero(error),
        f"Estimate against {voice.price}",
        lambda v: "+" * int(v > 0) + formats.number(100 * v) + "%",
    )


def _about_zero(values: pd.Series) -> tuple[colors.Colormap, colors.Normalize, np.ndarray]:
    limit = max(values.abs().quantile(0.95), 1e-3)
    ticks = np.asarray(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(-limit, limit)).round(9)
    return DIVERGING, colors.Normalize(-limit, limit), ticks[np.abs(ticks) <= limit]


def _map(
    results: Results,
    rows: pd.DataFrame,
    values: pd.Series,
    scale: tuple[colors.Colormap, colors.Normalize, np.ndarray],
    label: str,
    show: Callable[[float], str],
) -> Figure:
    units, origin = results.sales.units, centre(rows["latitude"], rows["longitude"])
    near = ~far_from_the_rest(rows["latitude"], rows["longitude"])
    points = project_km(rows["latitude"], rows["longitude"], origin)[near] / units.distance_km
    marks = {
        place.name: project_km([place.latitude], [place.longitude], origin)[0] / units.distance_km
        for place in results.sales.landmarks
    }
    reach = max(np.ptp(points, axis=0).max(), 0.2)
    shown = {name: point for name, point in marks.items() if np.abs(point).max() < 1.5 * reach}
    everything = np.vstack([points, *shown.values()])
    width, height = np.maximum(np.ptp(everything, axis=0), reach / 10) + 0.12 * reach
    figure = style.new_figure(float(np.clip(5.3 * height / width, 2.4, 3.4 if len(points) < 20_000 else 4.6)))
    axes = figure.subplots()
    layer = axes.scatter(
        points[:, 0],
        points[:, 1],
        (1.3 * style.dot_size(len(points))) ** 2,
        values[near],
        cmap=scale[0],
        norm=scale[1],
        linewidths=0,
        rasterized=len(points) > style.DENSE,
    )
    for name, point in shown.items():
        axes.plot(*point, "*", color=style.INK, markersize=12, markeredgecolor="white", markeredgewidth=0.7)
        axes.annotate(
            style.wrapped(name, 26),
            point,
            xytext=(0, -8),
            textcoords="offset points",
            ha="center",
            va="top",
            bbox=BACKING,
            in_layout=False,
        )
    axes.update_datalim(
        [everything.min(axis=0) - reach * np.array([0.02, 0.07]), everything.max(axis=0) + reach * 0.02]
    )
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=style.RULE)
    notes = [f"Off the map: {formats.counted(int((~near).sum()), 'home')}"] if not near.all() else []
    notes += [f"Off the map: {style.wrapped(name, 30, 1)}" for name in marks if name not in shown]
    axes.text(
        0.985,
        0.97,
        "\n".join(["↑ North", *notes]),
        transform=axes.transAxes,
        ha="right",
        va="top",
        color=style.MUTED,
        bbox=BACKING,
    )
    _scale_bar(axes, reach, units.distances)
    style.colour_bar(figure, axes, layer, label, scale[2], show)
    return figure


def _scale_bar(axes: Axes, reach: float, unit: str) -> None:
    power = 10 ** np.floor(np.log10(reach / 4))
    length = float(max(step for step in (1, 2, 5) if step * power <= reach / 4) * power)
    axes.add_artist(
        AnchoredSizeBar(
            axes.transData,
            length,
            formats.quantity(length, unit),
            "lower left",
            pad=0.5,
            sep=3,
            frameon=False,
            label_top=True,
            color=style.INK,
        )
    )
