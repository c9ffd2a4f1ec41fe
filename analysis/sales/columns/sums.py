"""Facts that a table may spread over several columns, each added up to one number: baths, dues and assessed value."""

import math
import re

import pandas as pd

from analysis.roles import VALUE_PART
from analysis.sales.columns.cells import Reading, RoleCells
from analysis.sales.reading.text import map_distinct

PART_BATHS = {"three_quarter_baths": 0.75, "half_baths": 0.5, "quarter_baths": 0.25}
UNSORTED_PART = 0.5  # A "partial" bath of no stated kind is most often a half.
FURTHER_FEES = ("hoa_2", "hoa_3")  # A home may belong to several associations, and pays them all.
# RESO's FeeFrequency values and their short forms. The first match wins.
MONTHS_PER_PAYMENT = {
    r"semi.?month|twice a month": 0.5,
    r"bi.?month": 2,
    r"semi|bi.?annual|half.?year|twice a year": 6,
    r"annual|year|\byr\b|^[ay]$": 12,
    r"quarter|qtr|^q$": 3,
    r"bi.?week": 12 / 26,
    r"week": 12 / 52,
    r"daily": 12 / 365,
    r"month|^mo?$": 1,
}


def read_baths(table: RoleCells) -> Reading | None:
    """A half bath counts 0.5."""
    values = table.values
    parts = {role: share for role, share in PART_BATHS.items() if role in values}
    # RESO's partial baths are the sum of the three kinds, so they count only where no kind is given.
    parts = parts or ({"partial_baths": UNSORTED_PART} if "partial_baths" in values else {})
    if "baths" in values:
        return Reading(_with_counted_halves(values["baths"], by_row=table.habits is not None), ("baths",))
    if "full_baths" in values:
        total = values["full_baths"] + sum(values[role].fillna(0) * share for role, share in parts.items())
        return Reading(total, ("full_baths", *parts))
    if "whole_baths" in values:  # Such a column counts each part bath as one.
        total = values["whole_baths"] - sum(values[role].fillna(0) * (1 - share) for role, share in parts.items())
        return Reading(total, ("whole_baths", *parts))
    return None


def _with_counted_halves(baths: pd.Series, by_row: bool) -> pd.Series:
    """Many MLSs write two full baths and one half as 2.1."""
    tenths = (baths % 1 * 10).round(6)
    counts_halves = tenths.isin([1, 2, 3])
    if not by_row and not ((tenths == 1).any() and (counts_halves | (tenths == 0) | baths.isna()).mean() > 0.99):
        return baths
    return baths.mask(tenths == 1 if by_row else counts_halves, baths // 1 + tenths / 2)


def _months(period: str, otherwise: float = math.nan) -> float:
    """A one-time or seasonal fee has no monthly amount."""
    return next((n for words, n in MONTHS_PER_PAYMENT.items() if re.search(words, period.lower())), otherwise)


def read_dues(table: RoleCells, frame: pd.DataFrame) -> Reading:
    """Dues by the month. Blank means none, except on rows whose source does not report dues."""
    amounts, dues = table.values["hoa"], _monthly(table, "hoa")
    undated = frame["sale_date"].isna() if "sale_date" in frame else False
    silent = frame["from_portal"] & ~frame["listing"] & undated
    reported = ~silent & (frame["from_portal"] | (not table.habits and amounts.notna().any()))
    dues = dues.mask(table.cells("hoa").isna() & reported, 0.0)
    further = [role for role in FURTHER_FEES if role in table.values]
    return Reading(dues + sum(_monthly(table, role).fillna(0) for role in further), ("hoa", *further))


def _monthly(table: RoleCells, role: str) -> pd.Series:
    amounts, periods = table.values[role], table.cells(f"{role}_period")
    if f"{role}_period" not in table.roles:
        periods = table.cells("hoa_period")
    months = map_distinct(periods, _months, float).mask(periods.isna(), _months(table.header(role), 1))
    return (amounts / months).mask(amounts == 0, 0.0)


def read_assessed_value(table: RoleCells) -> dict[str, Reading]:
    """The sum of its parts. A further part that is blank, such as the outbuildings', is none."""
    main = [role for role in ("land_value", "building_value") if role in table.values]
    further = [role for role in table.values if role.startswith(VALUE_PART)]
    if not (roles := (*main, *further)):
        return {}
    parts = pd.DataFrame({role: table.values[role] for role in roles})
    return {"assessed_value": Reading(parts.sum(axis=1, min_count=1).where(parts[main].notna().all(axis=1)), roles)}
