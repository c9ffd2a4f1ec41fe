"""Medians that may be published, and sales counted by quarter and by month of the year."""

import numpy as np
import pandas as pd

from analysis.results.description import Quarter
from analysis.sales.calendar import QUARTER, YEAR, Calendar, Period
from analysis.sales.table import MIN_SALES_FOR_MEDIAN, Sales

MIN_YEARS_FOR_SEASONS = 2


def period_of(dates: pd.Series) -> Period | None:
    return Period(dates.min().date(), dates.max().date()) if dates.notna().any() else None


def latest_years(calendar: Calendar, years: int = 1) -> Period:
    return Period.ending(calendar.months[-1 if calendar.latest is None else calendar.latest], YEAR * years)


def typical_period(sales: Sales) -> Period | None:
    if not sales.calendar:
        return None
    return latest_years(sales.calendar) if sales.calendar.is_long else period_of(sales.frame["sale_date"])


def published_median(values: np.ndarray) -> float | None:
    """A median of a few sales would give their prices away."""
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) >= MIN_SALES_FOR_MEDIAN else None


def per_area(frame: pd.DataFrame) -> pd.Series:
    return frame["price"] / frame["living_area"].where(frame["living_area"] > 0)


def quarters(frame: pd.DataFrame, calendar: Calendar) -> tuple[Quarter, ...]:
    complete = pd.Series(calendar.complete).groupby(calendar.months.asfreq("Q")).sum() == QUARTER
    return tuple(
        Quarter(
            quarter=str(quarter),
            sales=len(rows),
            median_price=published_median(rows["price"].to_numpy(float)),
            median_per_area=published_median(per_area(rows).to_numpy(float)),
            complete=bool(complete.loc[str(quarter)]),
        )
        for quarter, rows in frame.groupby(frame["sale_date"].dt.to_period("Q"))
    )


def sales_by_month(dates: pd.Series, calendar: Calendar) -> tuple[int, ...]:
    """Over the latest whole years, so that each month is counted equally often."""
    if calendar.step > 1:
        return ()
    counts = dates.dt.to_period("M").value_counts().reindex(calendar.months, fill_value=0)[calendar.complete]
    by_month = [counts[pd.PeriodIndex(counts.index).month == month] for month in range(1, YEAR + 1)]
    years = min(map(len, by_month))
    return tuple(int(each.iloc[-years:].sum()) for each in by_month) if years >= MIN_YEARS_FOR_SEASONS else ()
