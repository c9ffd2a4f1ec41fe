"""What the maps show."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pandas as pd
from matplotlib import colormaps, colors, ticker

from analysis.present import claims, formats, phrases
from analysis.present.figures import style
from analysis.present.figures.base_map import Places, Scale, Spot, draw_map
from analysis.present.figures.drawing import Drawing
from analysis.present.formats import Voice, capital
from analysis.results import Results
from analysis.results.market import Area
from analysis.sales.calendar import recent_rows
from analysis.sales.table import MIN_SALES_FOR_MEDIAN
from analysis.stats.geometry import centre, far_from_the_rest, project_km

# Orange and blue through a grey that shows on white paper.
DIVERGING = colors.LinearSegmentedColormap.from_list(
    "diverging", ["#9c3d00", "#e69f00", "#d4d7da", "#56b4e9", "#08457e"], 64
)
SQUARES_ACROSS = 10
LEAST_CHANGE = 0.05  # The colours span at least this much either way, so that slight gaps look slight.


def prices(results: Results, voice: Voice) -> Drawing | None:
    if not results.description.located:
        return None
    rows = recent_rows(results.sales.frame).dropna(subset=["latitude", "longitude"])
    if len(rows) < MIN_SALES_FOR_MEDIAN:
        return None
    areas = claims.places.leading(results)
    medians = {area.value: area.median_price for area in areas if not area.older_sales}
    is_shaded = bool(medians and results.sales.boundaries_of(areas[0].by))
    low, high = (pd.Series(medians) if is_shaded else rows["price"]).quantile([0.02, 0.98]) * [0.99, 1.01]
    ticks = style.round_ticks(low, high, 5)
    colours = colormaps["viridis"].resampled(64)
    scale = Scale(colours, colors.LogNorm(low, high), ticks, voice.short, capital(voice.price))
    read_by = _places(results, lambda area: _median(area, voice), medians if is_shaded else None)
    caption = f"{formats.counted(len(rows), 'home')} by {voice.price}{phrases.typical_period(results)}"
    alt = f"Map of the homes, as dots coloured by {voice.price}, with a scale bar."
    if is_shaded:
        kind = phrases.place_kind(areas[0].by, results.sales)
        caption = f"The median {voice.price} in each {kind}{phrases.typical_period(results)}"
        caption += f". A white one had under {formats.spelled(MIN_SALES_FOR_MEDIAN)} {voice.sales}"
        alt = f"Map with each {kind} shaded by its median {voice.price}, and a scale bar."
    spots = squares(rows, rows["price"], lambda median: f"median {voice.money(median)}")
    return draw_map(results, rows, rows["price"], scale, read_by or spots, caption, alt)


def changes(results: Results, voice: Voice) -> Drawing | None:
    """The colours part at the market's own change, so they show who did better or worse."""
    if not (results.description.located and (movers := claims.places.movers(results))):
        return None
    values = {area.value: area.change.total.value for area in movers.ranked if area.change}
    rows = results.sales.frame.dropna(subset=["latitude", "longitude"])
    rows = rows[rows[movers.kind].isin(list(values))]
    if len(rows) < MIN_SALES_FOR_MEDIAN:
        return None
    market, kind = movers.market, phrases.place_kind(movers.kind, results.sales)
    middle = market.total.value
    reach = max(np.abs(np.array(list(values.values())) - middle).max(), LEAST_CHANGE)
    ticks = np.asarray(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(middle - reach, middle + reach)).round(9)
    norm, ticks = colors.Normalize(middle - reach, middle + reach), ticks[np.abs(ticks - middle) <= reach]
    scale = Scale(DIVERGING, norm, ticks, style.signed_percent, "Change in a year")
    read_by = _places(results, _change, values)
    caption = (
        f"Each {kind}'s like-for-like change in the year to {formats.months_of(market.later)}: "
        f"more (blue) or less (orange) than the market's {formats.share(market.total, True)}"
    )
    alt = f"Map with each {kind} coloured by its change in {voice.price} over a year."
    return draw_map(results, rows, rows[movers.kind].map(values), scale, read_by or (), caption, alt)


def _median(area: Area, voice: Voice) -> str:
    since = f" since {area.period.first.year}" if area.period else ""
    return f"median {voice.exact(area.median_price)}, of {area.sales:,} {voice.sales}{since}"


def _change(area: Area) -> str | None:
    return f"{formats.change_with_range(area.change.total)} in a year" if area.change else None


def _premium(area: Area) -> str | None:
    return f"premium {formats.change_with_range(area.premium)}" if area.premium else None


def location(results: Results, voice: Voice) -> Drawing | None:
    if not (results.market and results.market.location):
        return None
    rows = results.market.location.points
    shares = rows["value"] / results.market.base_price
    spots = squares(rows, shares, lambda median: f"{formats.percent(median, signed=True)} against the middle spot")
    read_by = _places(results, _premium)
    caption = "What the spot adds (blue) or takes (orange), for one and the same home"
    alt = f"Map of the homes, as dots coloured by what their location adds to or takes from the {voice.price}."
    return draw_map(
        results, rows, shares, about_zero(shares, "Against the middle spot"), read_by or spots, caption, alt
    )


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


def _places(
    results: Results, describe: Callable[[Area], str | None], shades: Mapping[str, float] | None = None
) -> Places | None:
    """Of the leading kind, if the study has one."""
    if not (areas := claims.places.leading(results)):
        return None
    sales, key = results.sales, areas[0].by
    boundaries = sales.boundaries_of(key)
    words = dict.fromkeys(boundaries.shapes if boundaries else (), f"too few {Voice.of(sales).sales}")
    words |= {area.value: describe(area) or "no figure" for area in areas}
    texts = {value: f"{phrases.selection_name({key: (value,)}, sales)}: {each}" for value, each in words.items()}
    unnamed = f"In no {phrases.place_kind(key, sales)} with {MIN_SALES_FOR_MEDIAN} or more {Voice.of(sales).sales}"
    return Places(key, {"": unnamed} | texts, shades)


def squares(rows: pd.DataFrame, values: pd.Series, describe: Callable[[float], str]) -> Iterator[Spot]:
    """The median in each square of a grid, for a map that has no places to be read by."""
    near = ~far_from_the_rest(rows["latitude"], rows["longitude"])
    homes = rows.loc[near, ["latitude", "longitude"]].assign(value=values[near])
    points = project_km(homes["latitude"], homes["longitude"], centre(homes["latitude"], homes["longitude"]))
    cells = points // (max(np.ptp(points, axis=0).max(), 0.1) / SQUARES_ACROSS)
    for _, inside in homes.groupby([cells[:, 0], cells[:, 1]]):
        if len(inside) >= MIN_SALES_FOR_MEDIAN:
            words = f"{len(inside):,} homes around here: {describe(inside['value'].median())}"
            yield Spot(inside["latitude"].mean(), inside["longitude"].mean(), words)
