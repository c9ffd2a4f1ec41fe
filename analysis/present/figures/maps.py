"""What the maps show."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from matplotlib import colormaps, colors, ticker

from analysis.present import claims, formats, phrases
from analysis.present.figures import style
from analysis.present.figures.base_map import Scale, Spot, draw_map
from analysis.present.figures.drawing import Drawing
from analysis.present.formats import Voice, capital
from analysis.results import Results
from analysis.results.market import Area
from analysis.sales.table import MIN_SALES_FOR_MEDIAN
from analysis.stats.geometry import centre, far_from_the_rest, project_km
from analysis.stats.periods import recent_rows

# Orange and blue through a grey that shows on white paper.
DIVERGING = colors.LinearSegmentedColormap.from_list(
    "diverging", ["#9c3d00", "#e69f00", "#d4d7da", "#56b4e9", "#08457e"], 64
)
SQUARES_ACROSS = 10


def prices(results: Results, voice: Voice) -> Drawing | None:
    if not results.description.located:
        return None
    rows = recent_rows(results.sales.frame).dropna(subset=["latitude", "longitude"])
    if len(rows) < MIN_SALES_FOR_MEDIAN:
        return None
    low, high = rows["price"].quantile([0.02, 0.98]) * [0.99, 1.01]
    ticks = style.round_ticks(low, high, 5)
    colours = colormaps["viridis"].resampled(64)
    scale = Scale(colours, colors.LogNorm(low, high), ticks, voice.short, capital(voice.price))
    spots = [
        *_areas(results, lambda area: _median(area, voice)),
        *squares(rows, rows["price"], lambda median: f"median {voice.money(median)}"),
    ]
    caption = f"{formats.counted(len(rows), 'home')} by {voice.price}{phrases.typical_period(results)}"
    alt = f"Map of the homes, as dots coloured by {voice.price}, with a scale bar."
    return draw_map(results, rows, rows["price"], scale, spots, caption, alt)


def _median(area: Area, voice: Voice) -> str:
    since = f" since {area.period.first.year}" if area.period else ""
    return f"median {voice.exact(area.median_price)}, of {area.sales:,} {voice.sales}{since}"


def location(results: Results, voice: Voice) -> Drawing | None:
    if not (results.market and results.market.location):
        return None
    rows = results.market.location.points
    shares = rows["value"] / results.market.base_price
    spots = [
        *_areas(results, lambda area: f"premium {formats.change_with_range(area.premium)}" if area.premium else None),
        *squares(rows, shares, lambda median: f"{formats.percent(median, signed=True)} against the middle spot"),
    ]
    caption = "What the spot adds (blue) or takes (orange), for one and the same home"
    alt = f"Map of the homes, as dots coloured by what their location adds to or takes from the {voice.price}."
    return draw_map(results, rows, shares, about_zero(shares, "Against the middle spot"), spots, caption, alt)


def residuals(results: Results, voice: Voice) -> Drawing | None:
    if not results.accuracy or (rows := results.accuracy.residuals) is None:
        return None
    error = rows["ratio"] - 1
    spots = squares(rows, error, lambda median: f"median miss {formats.percent(median, signed=True)}")
    caption = "Where our estimates were too high (blue) or too low (orange)"
    alt = f"Map of held-out homes, as dots coloured by how far the estimates were from the {voice.prices}."
    return draw_map(results, rows, error, about_zero(error, f"Estimate against {voice.price}"), spots, caption, alt)


def about_zero(shares: pd.Series, label: str) -> Scale:
    limit = max(shares.abs().quantile(0.95), 1e-3)
    ticks = np.asarray(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(-limit, limit)).round(9)
    return Scale(DIVERGING, colors.Normalize(-limit, limit), ticks[np.abs(ticks) <= limit], style.signed_percent, label)


def _areas(results: Results, describe: Callable[[Area], str | None]) -> Iterator[Spot]:
    for area in claims.places.leading(results):
        if area.centre and (words := describe(area)):
            yield Spot(*area.centre, f"{capital(phrases.place(area.name, area.by, results.sales))}: {words}")


def squares(rows: pd.DataFrame, values: pd.Series, describe: Callable[[float], str]) -> Iterator[Spot]:
    """The median in each square of a grid, so that every part of the map has a value."""
    near = ~far_from_the_rest(rows["latitude"], rows["longitude"])
    homes = rows.loc[near, ["latitude", "longitude"]].assign(value=values[near])
    points = project_km(homes["latitude"], homes["longitude"], centre(homes["latitude"], homes["longitude"]))
    cells = points // (max(np.ptp(points, axis=0).max(), 0.1) / SQUARES_ACROSS)
    for _, inside in homes.groupby([cells[:, 0], cells[:, 1]]):
        if len(inside) >= MIN_SALES_FOR_MEDIAN:
            words = f"{len(inside):,} homes around here: {describe(inside['value'].median())}"
            yield Spot(inside["latitude"].mean(), inside["longitude"].mean(), words)
