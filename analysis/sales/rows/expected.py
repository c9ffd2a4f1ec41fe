"""A rough price for each home, from a fit that a few gross errors cannot move. It only finds faults."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.roles import segments_among

MIN_SALES = 20
MIN_GROUP = 5  # A smaller group's median may be the very error that is looked for.
CELL_DEGREES = (0.04, 0.01)  # The cells are about 4 km across, and then 1 km.
ROUNDS = 2
MAD_TO_SD = 1.4826
# In a table of near-equal prices, a smaller spread of log price would make every difference an outlier.
LEAST_SPREAD = 0.05
UNFITTED_SPREAD = 0.25
MEDIAN_ERROR = 1.25  # The standard error of a median is this many times that of a mean.
# A discount in log price is taken for chance up to a limit, which is kept between these two bounds.
NO_DISCOUNT = (0.04, 0.08)
WILD_SCATTER = 3  # The multiple is large because the spread is measured on the fitted rows, and so runs low.
SLOPES = (0.3, 1.3)  # In any real market, the slope of log price on log area lies in this range.


class Expected(NamedTuple):
    price: pd.Series
    gap: pd.Series  # The gap is the log of each price over its expected price.
    spread: float  # The spread is the robust standard deviation of the gaps.
    by_place: pd.Series | float = 0.0  # This part of the log of the expected price is due to the home's place.
    is_fitted: bool = True  # With few sales nothing is fitted, and the median price per area stands in.

    def is_ordinary(self, rows: pd.Series) -> bool:
        """Whether these rows, taken together, sold for no less than like homes and with no wilder scatter."""
        gaps = self.gap[rows.reindex(self.gap.index, fill_value=False)]
        spread = MAD_TO_SD * (gaps - gaps.median()).abs().median()
        by_chance = np.clip(3 * MEDIAN_ERROR * spread / np.sqrt(len(gaps)), *NO_DISCOUNT)
        return bool(gaps.median() > -by_chance and spread < WILD_SCATTER * self.spread)


def expected_prices(rows: pd.DataFrame, suspect: pd.Series) -> Expected:
    """Log price as a line in log area, plus the median offset of the home's type, places and half-year.

    The suspect rows get a price too, but are left out of the fit.
    """
    log_area, log_price = np.log(rows["living_area"]), np.log(rows["price"])
    trusted = ~suspect[rows.index]
    trusted |= trusted.sum() < min(MIN_SALES, len(rows) / 4)
    # Rows that share a day and a price may be one deed, so they are left out of the fit too.
    in_fit = trusted & ~rows.duplicated(["sale_date", "price"], keep=False) if "sale_date" in rows else trusted
    if in_fit.sum() < max(MIN_SALES, trusted.sum() / 4):
        in_fit = trusted
    if in_fit.sum() < MIN_SALES:
        fitted = log_area + (log_price - log_area)[in_fit].median()
        return Expected(np.exp(fitted), log_price - fitted, UNFITTED_SPREAD, is_fitted=False)
    groups = _groups(rows)
    offsets = pd.DataFrame(0.0, index=rows.index, columns=list(groups))
    for _ in range(ROUNDS):
        rest = log_price - offsets.sum(axis=1)
        line = _resistant_line(log_area, rest, in_fit)
        for name, group in groups.items():
            left = (log_price - line - offsets.sum(axis=1) + offsets[name]).where(in_fit).groupby(group)
            offsets[name] = left.transform("median").where(left.transform("count") >= MIN_GROUP, 0.0)
    fitted = line + offsets.sum(axis=1)
    spread = MAD_TO_SD * (log_price - fitted)[in_fit].abs().median()
    by_place = offsets.drop(columns=["sale_date", "property_type"], errors="ignore").sum(axis=1)
    return Expected(np.exp(fitted), log_price - fitted, max(float(spread), LEAST_SPREAD), by_place)


def _resistant_line(x: pd.Series, y: pd.Series, in_fit: pd.Series) -> pd.Series:
    """Tukey's line, through the medians of the smallest and the largest third."""
    low, high = (in_fit & side for side in (x <= x[in_fit].quantile(1 / 3), x >= x[in_fit].quantile(2 / 3)))
    run = x[high].median() - x[low].median()
    slope = np.clip((y[high].median() - y[low].median()) / run, *SLOPES) if run > 0 else 1.0
    return slope * x + (y - slope * x)[in_fit].median()


def _groups(rows: pd.DataFrame) -> dict[str, np.ndarray]:
    groups = {}
    if "sale_date" in rows:
        groups["sale_date"] = 2 * rows["sale_date"].dt.year + (rows["sale_date"].dt.month > 6)
    groups |= {key: rows[key] for key in segments_among(rows)}
    if "latitude" in rows and "longitude" in rows:
        groups |= {f"cells of {size}": grid_cells(rows, size) for size in CELL_DEGREES}
    return {name: group.factorize()[0] for name, group in groups.items()}


def grid_cells(rows: pd.DataFrame, degrees: float, shift: float = 0.0) -> pd.Series:
    """A number for each square of the map. `shift` moves the grid by that share of a square."""
    north, east = (np.floor(rows[key] / degrees + shift) for key in ("latitude", "longitude"))
    return north * 1e6 + east
