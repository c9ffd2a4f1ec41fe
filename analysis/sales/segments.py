"""The parts of a study that have a market of their own: each property type and each named place."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.errors import InputError, suggestion
from analysis.roles import ROLES, is_place, segments_among
from analysis.sales.calendar import recent_rows
from analysis.sales.columns.stack import find_column
from analysis.sales.columns.vocabulary import header_key
from analysis.sales.reading.text import commonest_first, level_key
from analysis.sales.table import MIN_SALES_FOR_MEDIAN, Column, Sales

BUILDING = re.compile(r"complex|development|project|(building|bldg|condo\w*)name|^building$")
STYLE = re.compile(r"style|architect")
MOST_SEGMENTS = 500  # This bounds the segments of each kind.
Selection = Mapping[str, tuple[str, ...]]  # A home is selected if, in every column, it has one of the values.


def names_a_site(column: Column) -> bool:
    """Whether its levels are buildings, subdivisions or other places."""
    return is_place(column.key) or any(BUILDING.search(header_key(name)) for name in (column.label, *column.headers))


def names_a_group(column: Column) -> bool:
    """Whether an appraiser would look first among the sales that share a home's level."""
    return names_a_site(column) or any(STYLE.search(header_key(name)) for name in (column.label, *column.headers))


def segment_columns(sales: Sales) -> list[Column]:
    """The columns that divide the sales, and whose values may be printed."""
    return [column for column in every_segment_column(sales) if column.shown and sales.frame[column.key].nunique() > 1]


def every_segment_column(sales: Sales) -> list[Column]:
    keys = filter(sales.has, segments_among(sales.frame))
    return [sales.column(key) or _as_no_predictor(key, sales) for key in keys]


def _as_no_predictor(key: str, sales: Sales) -> Column:
    is_shown = key in ROLES or bool(sales.boundaries_of(key))
    return Column(key, "category", sales.headers[key][0], sales.headers[key], shown=is_shown)


def values_with_a_page(sales: Sales, key: str, within: Selection | None = None) -> list[str]:
    """Those with the most recent sales come first. All their sales count, so a quiet year ends no page.

    A name that the table gives to only a few homes may be a slip, or one home's own, so it takes five sales.
    """
    rows = sales.frame[[key, "recent"]][selected(sales.frame, within or {})]
    ever = commonest_first(rows[key])
    ever = ever[ever >= (1 if sales.boundaries_of(key) else MIN_SALES_FOR_MEDIAN)].head(MOST_SEGMENTS)
    lately = recent_rows(rows)[key].value_counts().reindex(ever.index, fill_value=0)
    return list(lately.sort_values(ascending=False, kind="stable").index)


def selected(frame: pd.DataFrame, selection: Selection) -> np.ndarray:
    chosen = np.ones(len(frame), bool)
    for key, values in selection.items():
        # For the usual one or two values, this is many times faster than `isin`.
        chosen &= np.any([(frame[key] == value).to_numpy() for value in values], axis=0)
    return chosen


def column_named(name: str, sales: Sales, option: str) -> Column:
    """A place, the property type, or any other category that a report may show."""
    roles = {column.key: column for column in every_segment_column(sales)}
    columns = roles | {column.key: column for column in sales.predictors if column.kind == "category"}
    column = columns.get(find_column(name, sales.headers) or "")
    if column and not column.shown:
        cause = f'we cannot tell what "{name}" holds, so its values are not printed.'
        raise InputError(option, cause, "To show it, name it under [labels] in study.toml.")
    if not column:
        known = [key if key in ROLES else each.headers[0] for key, each in columns.items() if each.shown]
        otherwise = f"Use one of: {', '.join(known)}." if known else "The table has none."
        raise InputError(option, f'"{name}" is no column of places or types.', suggestion(name, known, otherwise))
    return column


def parse_selection(conditions: Sequence[str], sales: Sales) -> Selection:
    """Each condition is COLUMN=VALUE, and a value may be given by its label."""
    selection: dict[str, tuple[str, ...]] = {}
    for condition in conditions:
        name, equals, wanted = condition.partition("=")
        if not (equals and wanted.strip()):
            raise InputError("--where", f'"{condition}" is not COLUMN=VALUE.', "Write it as in --where zip=98012.")
        column = column_named(name.strip(), sales, "--where")
        values = list(commonest_first(sales.frame[column.key]).index)
        found = [value for value in values if level_key(wanted) in (level_key(value), level_key(column.level(value)))]
        if not found:
            cure = suggestion(wanted, values, f"The commonest are: {', '.join(values[:5])}.")
            raise InputError("--where", f'no sale has "{wanted}" as its {name}.', cure)
        selection[column.key] = tuple(dict.fromkeys([*selection.get(column.key, ()), *found]))
    if not selected(sales.frame, selection).any():
        raise InputError("--where", "no sale meets all of these conditions.", "Give fewer.")
    return selection
