"""Figures of what features are worth."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from analysis.present import claims, formats, phrases
from analysis.present.figures import patterns, style
from analysis.present.formats import Voice
from analysis.results import Results
from analysis.results.effects import Feature

SUMMARY_FEATURES = 5
LEVELS_PLOTTED = 4
LABEL_WIDTH = 62


def _label(effect: claims.Effect) -> str:
    parts = f"{phrases.subject(effect)}:", phrases.span(effect)
    return ("\n" if len(" ".join(parts)) > LABEL_WIDTH else " ").join(
        style.wrapped(part, LABEL_WIDTH, 1) for part in parts
    )


def _interval_plot(effects: Sequence[claims.Effect], voice: Voice) -> Figure | None:
    if not effects:
        return None
    labels = list(map(_label, effects))
    heights = np.array([0.33 if "\n" in label else 0.19 for label in labels])  # inches
    rows = heights.cumsum() - heights / 2
    spans = list(map(claims.span_of, effects))
    any_unclear = not all(span.sign for span in spans)
    figure = style.new_figure(0.6 + 0.25 * any_unclear + heights.sum())
    axes = figure.subplots()
    for row, span in zip(rows, spans, strict=True):
        colour = style.BLUE if span.sign else style.MUTED
        axes.plot([span.low, span.high], [row, row], color=colour, linewidth=1.6)
        axes.plot(span.value, row, "o", color=colour, markerfacecolor=colour if span.sign else "white", markersize=5)
    axes.axvline(0, color=style.INK, linewidth=0.8)
    axes.set_yticks(rows, labels, fontsize=9, linespacing=1)
    axes.set(ylim=(heights.sum() + 0.03, -0.03), xlabel=f"Difference in {voice.price}, with its 95% interval")
    style.label_ticks(axes.xaxis, lambda value: "+" * int(value > 0) + voice.short(value), 5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    if any_unclear:
        style.legend(figure, [(style.marker("o", style.MUTED, markerfacecolor="white"), "No clear difference")])
    return figure


def _plotted(features: Sequence[Feature]) -> list[claims.Effect]:
    effects = []
    for feature in features:
        commonest = sorted(feature.effects, key=lambda effect: -effect.count)
        is_a_scale = getattr(commonest[0], "is_number", False)  # a gap in its steps would mislead
        shown = list(dict.fromkeys([*claims.quoted(feature), *commonest]))[: None if is_a_scale else LEVELS_PLOTTED]
        effects += sorted(shown, key=lambda effect: -claims.span_of(effect).value)
    return effects


def leading(results: Results, voice: Voice) -> Figure | None:
    return _interval_plot(_plotted(claims.leading(results.effects)), voice) if results.effects else None


def required(results: Results, voice: Voice) -> Figure | None:
    return _interval_plot(_plotted(claims.also_required(results.effects)), voice) if results.effects else None


def summary(results: Results, voice: Voice) -> Figure | None:
    features = claims.leading(results.effects, SUMMARY_FEATURES) if results.effects else []
    return _interval_plot(list(map(claims.headline, features)), voice) or patterns.prices(results, voice)


def curves(results: Results, voice: Voice) -> Figure | None:
    if not (results.market and (found := results.market.curves)):
        return None
    across = 2 if len(found) == 4 else min(len(found), 3)
    down = -(-len(found) // across)
    figure = style.new_figure(0.3 + 1.6 * down + 0.3 * (down == 1))
    grid = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for axes, curve in zip(grid, found, strict=False):
        points = curve.points
        axes.fill_between(points["x"], points["low"], points["high"], color=style.BLUE, alpha=0.2, linewidth=0)
        axes.plot(points["x"], points["value"], color=style.BLUE)
        axes.axhline(0, color=style.INK, linewidth=0.6)
        axes.set_xlabel(style.wrapped(curve.label + (f" ({curve.unit})" if curve.unit else ""), 32))
        style.label_ticks(
            axes.xaxis,
            formats.short
            if np.abs(points["x"]).max() >= 2200
            else formats.quantity
            if not curve.unit
            else formats.number,
            4,
        )
        style.label_ticks(axes.yaxis, lambda value: "+" * int(value > 0) + voice.short(value), 5)
    for axes in grid[len(found) :]:
        axes.remove()
    figure.supylabel(f"Difference in {voice.price}", fontsize=9.5)
    return figure
