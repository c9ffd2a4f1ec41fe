"""Central tendencies and correlations."""

from itertools import combinations

import pandas as pd

from analysis.findings.counts import per_area, period_of, quarters, sales_by_month, typical_period
from analysis.findings.listings import counts_from_the_sale, sale_to_list, time_on_market
from analysis.findings.monthly import Activity
from analysis.results.description import Correlation, Description, Tendency, Typical
from analysis.sales.calendar import recent_rows
from analysis.sales.table import MIN_LEVEL_SALES, MIN_SALES_FOR_MEDIAN, Sales

TENDENCY_KEYS = ("price", "beds", "baths", "living_area", "price_per_area", "hoa", "days_on_market")
CORRELATED_KEYS = ("price", "beds", "baths", "living_area", "lot_area")
MOST_FURTHER = 3
MOST_AREAS = 6
MOST_TYPES = 6


def describe(sales: Sales) -> Description:
    frame, recent = sales.frame, recent_rows(sales.frame)
    recent = recent.assign(price_per_area=per_area(recent))
    dates = frame["sale_date"] if sales.has("sale_date") else pd.Series(dtype="datetime64[s]")
    labels = {"price": "Price"} | {column.key: column.label for column in sales.predictors}
    basic, further = [key for key in CORRELATED_KEYS if key in labels and frame[key].nunique() > 1], _further(sales)
    numbers = frame[basic + further].set_axis([labels[key] for key in basic + further], axis=1)
    correlations = numbers.corr(min_periods=3)
    pairs = [Correlation(a, b, correlations.iloc[i, j]) for (i, a), (j, b) in combinations(enumerate(numbers), 2)]
    pairs = sorted((pair for pair in pairs if pd.notna(pair.r)), key=lambda pair: -abs(pair.r))
    indicators, area_count = _area_indicators(sales)
    # With more columns, the heatmap's figures would be too small to read.
    beside_areas = numbers.iloc[:, : len(basic) + 1]
    with_areas = pd.concat([beside_areas, indicators], axis=1).corr(min_periods=3) if indicators.shape[1] else None
    by_area = [Correlation("Price", name, frame["price"].corr(marks)) for name, marks in indicators.items()]
    missing = {
        column.label: int(frame[column.key].isna().sum())
        for column in sales.predictors
        if column.kind != "date" and not column.blank_means_none and frame[column.key].hasnans
    }
    dates_are_years = bool(dates.count() > 1 and (dates.dropna().dt.strftime("%m%d") == "0701").all())
    has_calendar = sales.has("sale_date") and sales.price_kind == "sold" and not dates_are_years
    activity = Activity(sales).of({}) if has_calendar else None
    return Description(
        period=period_of(dates),
        typical_period=typical_period(sales),
        dates_are_years=dates_are_years,
        dates_are_months=bool((dates.dropna().dt.day == 1).all()),
        dated=int(dates.count()),
        undated=int(dates.isna().sum()),
        typical=_typical("All homes", recent),
        by_type=_by_type(sales, recent),
        tendencies=tuple(filter(None, (_tendency(key, recent, sales) for key in TENDENCY_KEYS))),
        missing=dict(sorted(missing.items(), key=lambda item: -item[1])),
        parts={part: int((frame["part"] == part).sum()) for part in ("training", "validation", "test")},
        correlations=correlations,
        with_price=tuple(pair for pair in pairs if pair.first == "Price"),
        between_predictors=tuple(pair for pair in pairs if pair.first != "Price"),
        area_correlations=with_areas,
        area_with_price=tuple(sorted(by_area, key=lambda pair: -pair.r)),
        largest_areas=tuple(largest_areas(sales, MOST_AREAS)),
        area_count=area_count,
        located=int(frame["latitude"].count()) if sales.has("latitude", "longitude") else 0,
        quarters=quarters(frame, activity.calendar) if activity else (),
        sales_by_month=sales_by_month(dates, activity.calendar) if activity else (),
        time_on_market=time_on_market(recent, sold=sales.price_kind == "sold"),
        sale_to_list=sale_to_list(recent),
        months=activity.months() if activity else (),
        bands=activity.bands() if activity else (),
        latest=activity.latest() if activity else None,
    )


def _further(sales: Sales) -> list[str]:
    """The few other numbers that go most with price, the closest first."""
    keys = [column.key for column in sales.columns("linear") if column.kind == "number" and column.shown]
    numbers = sales.frame[[key for key in keys if key not in (*CORRELATED_KEYS, "latitude", "longitude")]]
    if sales.frame["price"].nunique() < 2:
        return []
    closeness = numbers.corrwith(sales.frame["price"]).abs().dropna()
    return list(closeness.sort_values(ascending=False, kind="stable").index[:MOST_FURTHER])


def _tendency(key: str, rows: pd.DataFrame, sales: Sales) -> Tendency | None:
    if key not in rows or rows[key].dtype != float:
        return None
    values = rows[key].dropna()
    if key == "hoa":
        values = values[values > 0]
    elif key == "days_on_market" and sales.price_kind == "sold" and counts_from_the_sale(rows):
        key = "days_since_sale"
    if values.empty:
        return None
    return Tendency(key, len(values), values.mean(), values.median(), values.std() if len(values) > 1 else None)


def _typical(label: str, rows: pd.DataFrame) -> Typical:
    lower, median, upper = rows["price"].quantile([0.25, 0.5, 0.75])
    area, price_per_area = rows["living_area"].median(), rows["price_per_area"].median()
    return Typical(label, len(rows), median, lower, upper, area, price_per_area)


def _by_type(sales: Sales, recent: pd.DataFrame) -> tuple[Typical, ...]:
    if not (column := sales.column("property_type")):
        return ()
    types = [_typical(column.level(str(kind)), rows) for kind, rows in recent.groupby("property_type")]
    common = sorted((kind for kind in types if kind.count >= MIN_SALES_FOR_MEDIAN), key=lambda kind: -kind.count)
    return tuple(common[:MOST_TYPES]) if len(common) > 1 else ()


def largest_areas(sales: Sales, count: int) -> list[str]:
    if not sales.area_column:
        return []
    sizes = sales.frame[sales.area_column.key].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return list(sizes.index[sizes >= MIN_LEVEL_SALES][:count])


def _area_indicators(sales: Sales) -> tuple[pd.DataFrame, int]:
    """One 0-or-1 column per area. A code is never correlated as a number."""
    if not (column := sales.area_column) or sales.frame["price"].nunique() < 2:
        return pd.DataFrame(), 0
    areas = sales.frame[column.key]
    marks = {column.level(area): areas.eq(area).astype(float) for area in largest_areas(sales, MOST_AREAS)}
    return pd.DataFrame({name: mark for name, mark in marks.items() if mark.nunique() > 1}), areas.nunique()
