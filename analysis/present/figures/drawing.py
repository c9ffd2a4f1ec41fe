"""A figure with the words that go with it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Transform
from numpy.typing import ArrayLike

from analysis.present import formats
from analysis.sales.table import MIN_SALES_FOR_MEDIAN

MOST_GROUPS = 10


@dataclass(frozen=True)
class Reading:
    """What the site says on hover, tap or focus, at a point in one panel's own coordinates."""

    x: float
    y: float
    text: str
    panel: int = 0
    # On a map, a place is read wherever the pointer is within its rings, or else nearest to one of its dots.
    rings: Sequence[np.ndarray] = ()
    dots: np.ndarray | None = None


@dataclass(frozen=True)
class Drawing:
    figure: Figure
    caption: str
    alt: str
    readings: Sequence[Reading] = ()

    def places(self) -> list[dict[str, object]]:
        """Where report/scripts/figures.js finds each reading. Ask only once the figure is laid out.

        A point is given as its share of the way across and down.
        """
        panels, to_figure = self.figure.axes, self.figure.transFigure.inverted()
        own = defaultdict[int, list[Reading]](list)
        for reading in self.readings:
            own[reading.panel].append(reading)
        along = {number: _direction(panels[number], readings) for number, readings in own.items()}

        def shares(points: ArrayLike, transform: Transform, digits: int = 3) -> list:
            return np.round([0, 1] + [1, -1] * to_figure.transform(transform.transform(points)), digits).tolist()

        def place(reading: Reading) -> dict[str, object]:
            axes = panels[reading.panel]
            parts = {
                "at": shares((reading.x, reading.y), axes.transData, 4),
                "along": along[reading.panel],
                "panel": len(own) > 1 and shares([(0, 1), (1, 0)], axes.transAxes),
                "rings": [shares(ring, axes.transData) for ring in reading.rings],
                "dots": reading.dots is not None and shares(reading.dots, axes.transData),
            }
            return {name: part for name, part in parts.items() if part}

        return list(map(place, self.readings))


def _direction(axes: Axes, readings: Sequence[Reading]) -> str | None:
    """A list of rows is read by the pointer's height alone, and a series by how far across it is. A map needs both."""
    if axes.yaxis_inverted():
        return "y"
    is_series = axes.get_aspect() == "auto" and all(left.x < right.x for left, right in pairwise(readings))
    return "x" if is_series else None


def medians_along(
    x: pd.Series, values: pd.DataFrame, show: Callable[[float], str] = formats.number
) -> Iterator[tuple[float, str, np.ndarray]]:
    """A scatter plot is read in groups, since a single dot is a single sale. Each has its middle and its span."""
    groups = np.ceil(x.rank(pct=True) * np.clip(x.count() // (2 * MIN_SALES_FOR_MEDIAN), 1, MOST_GROUPS))
    for _, within in x.groupby(groups):
        if len(rows := values.loc[within.index].dropna()) >= MIN_SALES_FOR_MEDIAN:
            span = " to ".join(dict.fromkeys(map(show, (within.min(), within.max()))))
            yield float(within.median()), span, rows.median().to_numpy()
