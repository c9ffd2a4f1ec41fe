"""Figures that describe the homes."""

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.figure import Figure

from analysis.present import formats
from analysis.present.figures import style
from analysis.present.formats import Voice, capital
from analysis.results import Results


def prices(results: Results, voice: Voice) -> Figure:
    values, median = results.sales.frame["price"], results.sales.median_price
    figure = style.new_figure(2.3)
    axes = figure.subplots()
    low, high = values.min() / 1.01, values.max() * 1.01
    axes.hist(
        values,
        list(np.geomspace(low, high, int(np.clip(1.6 * len(values) ** 0.5, 8, 70)))),
        color=style.BLUE,
        edgecolor="white",
        linewidth=0.4,
    )
    style.log_axis(axes, "x", low, high, voice.short, most=9)
    style.label_ticks(axes.yaxis, formats.number, 4)
    axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.axvline(median, color=style.ORANGE)
    axes.annotate(
        f"Median {voice.exact(median)}",
        (median, 1),
        xycoords=("data", "axes fraction"),
        xytext=(0, 3),
        textcoords="offset points",
        ha="center",
    )
    axes.set(xlabel=f"{capital(voice.price)} (log scale)", ylabel="Homes")
    axes.grid(axis="x", visible=False)
    return figure


def _heatmap(matrix: pd.DataFrame, voice: Voice) -> Figure:
    size = len(matrix)
    labels = [capital(voice.price), *matrix.columns[1:]]
    figure = style.new_figure(0.7 + 0.245 * size + 0.35 * (size > 6))
    axes = figure.subplots()
    values = matrix.to_numpy()
    mesh = axes.pcolormesh(values, cmap="RdBu", vmin=-1, vmax=1, edgecolors="white", linewidth=1)
    for (row, column), r in np.ndenumerate(values):
        text = "–" if np.isnan(r) else formats.decimal(r)
        axes.text(
            column + 0.5,
            row + 0.5,
            text,
            ha="center",
            va="center",
            fontsize=8.5,
            color="white" if abs(r) > 0.62 else style.INK,
        )
    middles = np.arange(size) + 0.5
    axes.set_yticks(middles, [style.wrapped(label, 30, 1) for label in labels])
    if size > 6:
        axes.set_xticks(
            middles, [style.wrapped(label, 24, 1) for label in labels], rotation=30, ha="right", rotation_mode="anchor"
        )
    else:
        axes.set_xticks(middles, [style.wrapped(label, 14) for label in labels])
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(visible=False)
    style.colour_bar(figure, axes, mesh, "Correlation", [-1, -0.5, 0, 0.5, 1], formats.number)
    return figure


def correlations(results: Results, voice: Voice) -> Figure | None:
    return _heatmap(results.description.correlations, voice) if results.description.with_price else None


def area_correlations(results: Results, voice: Voice) -> Figure | None:
    matrix = results.description.area_correlations
    return None if matrix is None else _heatmap(matrix, voice)


def pairs(results: Results, voice: Voice) -> Figure | None:
    sales, unit = results.sales, voice.units.area
    labels = {"price": capital(voice.price), "living_area": f"Living area ({unit})", "lot_area": f"Lot size ({unit})"}
    data = sales.frame.filter(list(labels)).select_dtypes(float)
    data = data.where(data > 0)
    keys = [key for key in data if data[key].nunique() > 1]
    if len(keys) < 2:
        return None
    column, named = sales.area_column, results.description.largest_areas[: len(style.PALETTE)]
    areas = sales.frame[column.key] if column else pd.Series("", index=data.index)
    groups = [("Elsewhere", ~areas.isin(named), style.GREY if named else style.BLUE)]
    groups += [
        (column.level(area), areas == area, colour)
        for area, colour in zip(named, style.PALETTE, strict=False)
        if column
    ]
    groups = [group for group in groups if group[1].any()]
    figure = style.new_figure(0.9 + 1.1 * len(keys))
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
        axes.set(
            xlabel=labels[keys[place]] if row == len(keys) - 1 else "",
            ylabel="Homes" if row == place else labels[keys[row]],
        )
        axes.tick_params(labelsize=8.5)
    if named:
        ordered = groups[1:] + groups[:1] if groups[0][0] == "Elsewhere" else groups
        entries = [(style.marker("o", colour), style.wrapped(name, 26, 1)) for name, _, colour in ordered]
        columns = 6 if sum(len(name) for _, name in entries) < 70 else 3
        style.legend(figure, entries, columns, handletextpad=0, columnspacing=1)
    return figure


def trend(results: Results, voice: Voice) -> Figure | None:
    if not (results.market and results.market.trend):
        return None
    months = results.market.trend.months
    figure = style.new_figure(2.6)
    axes = figure.subplots()
    band = axes.fill_between(months.index, months["low"], months["high"], color=style.BLUE, alpha=0.2, linewidth=0)
    (line,) = axes.plot(months.index, months["value"], color=style.BLUE)
    (medians,) = axes.plot(months.index, months["median"], "o", color=style.ORANGE, markersize=3)
    style.label_ticks(axes.yaxis, voice.short)
    span = len(months)
    every = next((step for step in (1, 2, 3, 6) if span <= 8 * step), None)
    locator = dates.MonthLocator(range(1, 13, every)) if every else dates.YearLocator(span // 132 + 1)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(lambda value, _: formats.short_month(dates.num2date(value))[0 if every else 4 :])
    axes.set(ylabel=capital(voice.price), xlabel="Date of sale")
    style.legend(figure, [((band, line), "Like for like, with its 95% band"), (medians, "Each month's median")])
    return figure
