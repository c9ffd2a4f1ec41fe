"""Where the marks of a brief's chart go. templates/brief-chart.svg.j2 draws them.

A site has such a chart for every place, and matplotlib would take a fifth of a second for each.
"""

import math
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from analysis.present import formats
from analysis.present.formats import Voice
from analysis.results.market import Change
from analysis.stats.amounts import round_step

WIDTH, HEIGHT = 660, 270
LEFT, RIGHT, TOP, BOTTOM = 72, 630, 44, 240
MOST_MONTHS = 61
MOST_TICKS = 5
LEAST_SPAN = 0.2  # The axis spans this share of the level, so that a flat market does not look stormy.


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    text: str = ""


@dataclass(frozen=True)
class Sketch:
    line: str  # Each of these three is an SVG path.
    band: str
    other_line: str
    compared: list[Mark]  # The quoted change is the ratio of these values.
    x_ticks: list[Mark]
    y_ticks: list[Mark]
    name: str
    other_name: str


def sketch(months: pd.DataFrame, change: Change, voice: Voice, name: str, other: pd.Series | None = None) -> Sketch:
    """`other` is the whole market's index, which is scaled to meet this one where the quoted change starts."""
    months = months[months.index > months.index[-1] - pd.DateOffset(months=max(MOST_MONTHS, change.months + 1))]
    months = months.loc[months["value"].first_valid_index() :]
    start = months.index[months.index <= pd.Timestamp(change.earlier.last)][-1]
    if other is not None:
        other = other.reindex(months.index) * months["value"][start] / other[start]
    shown = np.concatenate([months["low"], months["high"], [] if other is None else other])
    ticks = _ticks(np.nanmin(shown), np.nanmax(shown))
    days = (months.index - months.index[0]).days.to_numpy()
    x = pd.Series(np.interp(days, [0, days[-1]], [LEFT, RIGHT]).round(1), months.index)

    def y(values: object) -> np.ndarray:
        return (BOTTOM + (TOP - BOTTOM) * (np.asarray(values) - ticks[0]) / (ticks[-1] - ticks[0])).round(1)

    def runs(values: pd.Series) -> list[list[str]]:
        """A line breaks where a window has no value."""
        points = groupby(zip(x.tolist(), y(values).tolist(), strict=True), key=lambda point: not math.isnan(point[1]))
        return [[f"{across},{down}" for across, down in run] for is_known, run in points if is_known]

    def line(values: pd.Series) -> str:
        return "".join(f"M{run[0]}L{' '.join(run)}" for run in runs(values))

    edges = zip(runs(months["low"]), runs(months["high"]), strict=True)
    return Sketch(
        line=line(months["value"]),
        band="".join(f"M{' '.join([*low, *reversed(high)])}Z" for low, high in edges),
        other_line="" if other is None else line(other),
        compared=[Mark(x[when], float(y(months["value"][when]))) for when in (start, months.index[-1])],
        x_ticks=_month_ticks(x),
        y_ticks=[Mark(LEFT, float(y(tick)), voice.short(tick)) for tick in ticks],
        name=name,
        other_name="" if other is None else "Whole market",
    )


def _ticks(low: float, high: float) -> np.ndarray:
    """Round values that enclose the range."""
    margin = max(LEAST_SPAN * (low + high) / 2 - (high - low), 0) / 2
    low, high = low - margin, high + margin
    step = round_step((high - low) / MOST_TICKS, (1, 2, 2.5, 5), upwards=True)
    return step * np.arange(math.floor(low / step), math.ceil(high / step) + 1)


def _month_ticks(x: pd.Series) -> list[Mark]:
    """They are counted back from the latest month, so that it is always named."""
    numbers = x.index.to_numpy().astype("datetime64[M]").astype(int)
    back = numbers[-1] - numbers
    whole_years = 12 * (back[0] // (12 * MOST_TICKS) + 1)
    every = next((step for step in (1, 2, 3, 6) if back[0] < MOST_TICKS * step), whole_years)
    return [Mark(across, BOTTOM, formats.short_month(when)) for when, across in x[back % every == 0].items()]
