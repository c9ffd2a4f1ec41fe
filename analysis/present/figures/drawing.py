"""A figure with the words that go with it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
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

    def places(self) -> list[list]:
        """Each reading's share of the way across and down, and any extent. Ask only once the figure is laid out."""
        to_shares = [axes.transData + self.figure.transFigure.inverted() for axes in self.figure.axes]

        def place(reading: Reading) -> list:
            def shares(points: ArrayLike, digits: int = 3) -> list:
                return np.round([0, 1] + [1, -1] * to_shares[reading.panel].transform(points), digits).tolist()

            position = shares((reading.x, reading.y), 4)
            if reading.rings:
                return [*position, {"rings": list(map(shares, reading.rings))}]
            return position if reading.dots is None else [*position, {"dots": shares(reading.dots)}]

        return list(map(place, self.readings))


def medians_along(x: pd.Series, values: pd.DataFrame) -> Iterator[tuple[float, str, np.ndarray]]:
    """A scatter plot is read in groups, since a single dot is a single sale. Each has its middle and its span."""
    groups = np.ceil(x.rank(pct=True) * np.clip(x.count() // (2 * MIN_SALES_FOR_MEDIAN), 1, MOST_GROUPS))
    for _, within in x.groupby(groups):
        if len(rows := values.loc[within.index].dropna()) >= MIN_SALES_FOR_MEDIAN:
            span = " to ".join(dict.fromkeys(map(formats.short, (within.min(), within.max()))))
            yield float(within.median()), span, rows.median().to_numpy()
