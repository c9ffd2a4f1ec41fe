"""Figures of what moves with price."""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.present import formats
from analysis.present.figures import style
from analysis.present.figures.drawing import Drawing, Reading, medians_along
from analysis.present.formats import Voice, capital
from analysis.results import Results

LONGEST_LABEL = 42


def _heatmap(matrix: pd.DataFrame, voice: Voice) -> Figure:
    size = len(matrix)
    labels = [capital(voice.price), *matrix.columns[1:]]
    # Long labels are slanted, and need more room below.
    below = 0.4 + 0.025 * max(min(max(map(len, labels)), LONGEST_LABEL) - 22, 0) if size > 6 else 0
    figure, axes = style.new_chart(max(0.55 + 0.23 * size + below, 1.5) + 1.1 * style.is_narrow())
    values = matrix.to_numpy()
    mesh = axes.pcolormesh(values, cmap="RdBu", vmin=-1, vmax=1, edgecolors="white", linewidth=1)
    for (row, column), r in np.ndenumerate(values):
        text = "–" if np.isnan(r) else formats.decimal(r)
        colour = "white" if abs(r) > 0.62 else style.INK
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", fontsize=8.5, color=colour)
    middles = np.arange(size) + 0.5
    axes.set_yticks(middles, [style.wrapped(label, 24 if style.is_narrow() else LONGEST_LABEL, 1) for label in labels])
    if size > 6 or style.is_narrow():
        slanted = [style.wrapped(label, LONGEST_LABEL, 1) for label in labels]
        axes.set_xticks(middles, slanted, rotation=30, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(middles, [style.wrapped(label, 14) for label in labels])
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(visible=False)
    style.colour_bar(figure, axes, mesh, "Correlation", [-1, -0.5, 0, 0.5, 1], formats.number)
    return figure


def correlations(results: Results, voice: Voice) -> Drawing | None:
    if not (top := next(iter(results.description.with_price), None)):
        return None
    return Drawing(
        _heatmap(results.description.correlations, voice),
        f"Pearson correlations among {voice.price}, the basic measures and the other numbers closest to it",
        f"Heatmap of correlations. The closest to {voice.price} is {formats.in_sentence(top.second)}, "
        f"at {formats.decimal(top.r)}.",
    )


def area_correlations(results: Results, voice: Voice) -> Drawing | None:
    if (matrix := results.description.area_correlations) is None:
        return None
    return Drawing(
        _heatmap(matrix, voice),
        "The main correlations again, with an indicator for each of the largest areas",
        f"Heatmap of correlations among {voice.price}, the basic measures and indicators of the largest areas.",
    )


def pairs(results: Results, voice: Voice) -> Drawing | None:
    sales, unit = results.sales, voice.units.area
    labels = {"price": capital(voice.price), "living_area": f"Living area ({unit})", "lot_area": f"Lot size ({unit})"}
    data = sales.frame.filter(list(labels)).select_dtypes(float)
    data = data.where(data > 0)
    keys = [key for key in data if data[key].nunique() > 1]
    if len(keys) < 2:
        return None
    column, named = sales.area_column, results.description.largest_areas[: len(style.PALETTE)]
    areas = sales.frame[column.key] if column else pd.Series("", index=data.index)
    groups = [("Elsewhere", ~areas.isin(named), style.GREY if named else style.PRIMARY)]
    if column:
        groups += [(column.level(area), areas == area, style.PALETTE[n]) for n, area in enumerate(named)]
    groups = [group for group in groups if group[1].any()]
    figure = style.new_figure(0.8 + 1.0 * len(keys))
    for (row, place), axes in np.ndenumerate(figure.subplots(len(keys), len(keys))):
        x, y = data[keys[place]], data[keys[row]]
        if row == place:
            edges = np.geomspace(x.min(), x.max(), 25)
            tops = np.cumsum([np.histogram(x[rows].dropna(), edges)[0] for _, rows, _ in groups[::-1]], axis=0)
            for top, (_, _, colour) in zip(tops[::-1], groups, strict=True):
                axes.stairs(top, edges, fill=True, color=colour, linewidth=0)
            axes.set_yticks([])
        else:
            for _, rows, colour in groups:
                style.dots(axes, x[rows], y[rows], colour, 2 * len(data))
            style.log_axis(axes, "y", y.min(), y.max(), voice.short if keys[row] == "price" else formats.short, most=4)
        style.log_axis(axes, "x", x.min(), x.max(), voice.short if keys[place] == "price" else formats.short, most=3)
        axes.set_xlabel(labels[keys[place]] if row == len(keys) - 1 else "")
        axes.set_ylabel("Homes" if row == place else labels[keys[row]])
        axes.tick_params(labelsize=8.5)
    if named:
        ordered = groups[1:] + groups[:1] if groups[0][0] == "Elsewhere" else groups
        entries = [(style.marker("o", colour), style.wrapped(name, LONGEST_LABEL, 1)) for name, _, colour in ordered]
        lengths = [len(name) for _, name in entries]
        columns = 6 if sum(lengths) < 70 else 3 if max(lengths) <= 26 else 2
        style.legend(figure, entries, columns, handletextpad=0, columnspacing=1)
    shows: dict[str, Callable[[float], str]] = {key: voice.money if key == "price" else formats.number for key in keys}
    return Drawing(
        figure,
        f"{capital(voice.price)} and size in pairs, on log scales, with histograms on the diagonal",
        f"Grid of scatter plots of {voice.price} and size against each other, with a histogram of each.",
        [
            Reading(x, median, f"{labels[along]} {span}. {labels[key]}, median: {shows[key](median)}", panel)
            for panel, (key, along) in enumerate(product(keys, keys))
            if key != along
            for x, span, (median,) in medians_along(data[along], data[[key]], shows[along])
        ],
    )
