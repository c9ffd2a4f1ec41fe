"""The filters in the settings."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import pandas as pd

from analysis.errors import Mistakes
from analysis.sales.columns.areas import LARGER_UNIT, SQUARE_FEET
from analysis.sales.columns.records import Records
from analysis.sales.columns.stack import Headers, require_column
from analysis.sales.columns.vocabulary import unit_in
from analysis.sales.reading.text import level_key, map_distinct
from analysis.settings import Filter
from analysis.sources import Source


def filtered_out(records: Records, source: Source) -> Iterator[tuple[str, pd.Series]]:
    """Each filter's reason, and the rows that fail it."""
    mistakes = Mistakes()
    for rule in source.settings.filters:
        key = require_column(rule.column, records.headers, "filters.column", source)
        values = records.frame[key]
        if key == "lot_area" and (unit := unit_in(rule.column)) in LARGER_UNIT.values():
            # The bounds are in the unit of the header that the filter names.
            values = values * SQUARE_FEET[records.area_unit or "sqft"] / SQUARE_FEET[unit or ""]
        with mistakes.noting():
            yield reason_of(rule, records.header(key)), ~_passes(values, rule, source)
    mistakes.stop_if_any()


def reason_of(rule: Filter, header: str) -> str:
    return rule.reason or f"the filter on {header}"


def _passes(values: pd.Series, rule: Filter, source: Source) -> pd.Series:
    """A blank passes `min`, `max` and `drop`, and fails `keep`."""
    passes = pd.Series(True, index=values.index)
    for bound, beyond in ((rule.min, np.less), (rule.max, np.greater)):
        if bound is None:
            continue
        if values.dtype.kind != ("M" if isinstance(bound, date) else "f"):
            cause = f'the filter compares "{rule.column}" with {bound}, which is another kind of value.'
            cure = "Use a number for numbers, a date such as 2024-01-31 for dates, and keep or drop for text."
            raise source.mistake("filters.column", cause, cure, rule.column)
        passes &= ~beyond(values, pd.Timestamp(bound) if isinstance(bound, date) else bound)
    if rule.keep is not None or rule.drop is not None:
        levels = map_distinct(values, level_key).fillna("")
        passes &= ~levels.isin([level_key(value) for value in rule.drop or []])
        if rule.keep is not None:
            passes &= levels.isin([level_key(value) for value in rule.keep])
    return passes


def idle_filters(frame: pd.DataFrame, headers: Headers, source: Source) -> list[str]:
    """A value that no row has may be a typing mistake, or just absent from this download."""
    notes = []
    for rule in source.settings.filters:
        key = require_column(rule.column, headers, "filters.column", source)
        if named := [*(rule.keep or []), *(rule.drop or [])]:
            present = set(map_distinct(frame[key], level_key).fillna(""))
            if absent := sum(level_key(value) not in present for value in named):
                notes.append(f"No row has {absent} of the values in the filter on {headers[key][0]}.")
    return notes
