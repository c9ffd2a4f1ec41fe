"""Figures of what features are worth."""

from collections.abc import Callable

import numpy as np

from analysis.present import claims, formats
from analysis.present.figures import style
from analysis.present.figures.drawing import Drawing, Reading
from analysis.present.formats import Voice
from analysis.results import Results
from analysis.results.market import Curve

MOST_TYPES = 3
BEYOND_ANY_YEAR = 2200


def curves(results: Results, voice: Voice) -> Drawing | None:
    """A panel for each of the commonest type's features, and a line for each type in which it is clear."""
    if not (results.market and (accounts := claims.worth.accounts(results)[:MOST_TYPES])):
        return None
    by_type = [claims.worth.curves(results, account) for account in accounts]
    if not (panels := list(by_type[0].values())):
        return None
    across = min(len(panels), 2 if style.is_narrow() or len(panels) == 4 else 3)
    down = -(-len(panels) // across)
    figure = style.new_figure(0.55 + 1.55 * down + 0.3 * (down == 1))
    grid = figure.subplots(down, across, squeeze=False).ravel()
    entries, readings = {}, list[Reading]()
    for panel, (axes, first) in enumerate(zip(grid, panels, strict=False)):
        for account, own, colour, dashes in zip(accounts, by_type, style.PALETTE, style.DASHES, strict=False):
            if curve := own.get(first.key):
                # Otherwise a rare type would set the scale.
                points = curve.points[curve.points["x"] <= first.points["x"].max()]
                axes.fill_between(points["x"], points["low"], points["high"], color=colour, alpha=0.15, linewidth=0)
                (entries[account.home.label],) = axes.plot(points["x"], points["value"], color=colour, linestyle=dashes)
                kind = f"{formats.capital(account.home.label)}. " if len(accounts) > 1 else ""
                for x, value, low, high in points[["x", "value", "low", "high"]].to_numpy()[:: len(points) // 12 + 1]:
                    worth = voice.with_span(value, low, high, signed=True)
                    text = f"{kind}{first.label} {formats.quantity(x, first.unit)}: {worth}"
                    readings.append(Reading(x, value, text, panel))
        axes.axhline(0, color=style.INK, linewidth=0.6)
        axes.set_xlabel(style.wrapped(first.label + (f" ({first.unit})" if first.unit else ""), 22))
        is_whole = bool((first.points["x"] % 1 == 0).all())
        style.label_ticks(axes.xaxis, _tick_format(first), 3 if style.is_narrow() else 4, integer=is_whole)
        style.label_ticks(axes.yaxis, voice.signed_short, 4)
    for axes in grid[len(panels) :]:
        axes.remove()
    if len(accounts) > 1:
        style.legend(figure, [(line, style.wrapped(formats.capital(name), 30, 1)) for name, line in entries.items()])
    names = formats.listed(formats.in_sentence(curve.label) for curve in panels)
    return Drawing(
        figure,
        f"The difference in {voice.price} from the typical home as one feature changes, with 95% bands",
        f"Line charts of the difference in {voice.price} along {names}.",
        readings,
    )


def _tick_format(curve: Curve) -> Callable[[float], str]:
    if np.abs(curve.points["x"]).max() >= BEYOND_ANY_YEAR:
        return formats.short
    return formats.number if curve.unit else formats.quantity
