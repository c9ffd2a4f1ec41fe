"""Dates as people write them. The machine's locale is never consulted, so every machine reads the same."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache, lru_cache

import pandas as pd

from analysis.sales.reading.text import fold, map_distinct, whole_number

MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
    "december",
)  # fmt: skip
ENGLISH = {name[:length]: number for number, name in enumerate(MONTHS, 1) for length in range(3, 10)}
LANGUAGES = (
    "ca", "cs", "da", "de", "de_AT", "el", "es", "et", "fi", "fr", "hu", "id", "it", "nb", "nl", "pl", "pt", "ro", "ru",
    "sk", "sv", "tr", "uk",
)  # fmt: skip
YEARS = range(1800, 2200)  # Digits that give any other year are not a date.
FIRST_SERIAL = 25_569  # This is 1970 in Excel. A smaller number is more likely a count of days from another start.
TIME_OF_DAY = re.compile(
    r"((?<=\d)t|,? (at )?)(\d{1,2}:\d\d|\d{6})[\d:.]*( ?[ap]\.?m\.?)?( ?[a-z]{1,4}\b)?( ?[-+][\d:]+)?"
)
THREE_NUMBERS = re.compile(r"(\d{1,2}) ?[-/. ] ?(\d{1,2}) ?[-/. ] ?(\d{4}|\d\d)")
QUARTER = re.compile(r"(\d{4})\W?q([1-4])|q([1-4])\W?(\d{4})")
YEAR_FIRST = re.compile(r"(\d{1,4}?)(?:\d{4}|\D+\d\d?\D+\d\d?\D?)")
LONGEST_DATE = 40  # A date with its weekday fits in this many characters.
EXCEL_EPOCH = datetime(1899, 12, 30)
DATE_TYPE = "datetime64[s]"


@lru_cache(maxsize=1 << 14)  # The files of a study share most of their dates.
def without_time(cell: str) -> str:
    return TIME_OF_DAY.sub("", unicodedata.normalize("NFKC", cell).lower())


def _full_year(text: str) -> int:
    return int(text) if len(text) > 2 else int(text) + (2000 if int(text) < 60 else 1900)


@cache
def _foreign_months() -> dict[str, int]:
    """Names that mean one month in every language that has them."""
    from babel.dates import get_month_names

    meanings: dict[str, set[int]] = {}
    for language in LANGUAGES:
        for width in ("wide", "abbreviated"):
            for context in ("format", "stand-alone"):
                for number, name in get_month_names(width, context, language).items():
                    meanings.setdefault(fold(name).rstrip("."), set()).add(number)
    return {name: min(numbers) for name, numbers in meanings.items() if len(numbers) == 1}


def month_number(text: str) -> int | None:
    text = fold(whole_number(text)).rstrip(".")
    if text.isdecimal():
        return int(text) if 1 <= int(text) <= 12 else None
    return ENGLISH.get(text) or _foreign_months().get(text)


def middle_month(quarter: str) -> str | None:
    """The middle month of a quarter that is written as `3`, `Q3` or `3rd quarter`."""
    match = re.fullmatch(r"(?i)(?:q\w*? ?)?([1-4])(?:st|nd|rd|th)?(?: ?q\w*)?", whole_number(quarter))
    return match and str(3 * int(match[1]) - 1)


def _months_named(text: str) -> list[int]:
    words = re.findall(r"[^\W\d_]{3,}", text)
    return [ENGLISH[word] for word in words if word in ENGLISH] or list(filter(None, map(month_number, words)))


@lru_cache(maxsize=1 << 14)
def parse_date(cell: str, day_first: bool = False) -> datetime | None:
    """A month with no day is its first day, a quarter its middle month, and a year alone its 1 July."""
    text = without_time(cell)
    with suppress(ValueError, OverflowError):
        if match := THREE_NUMBERS.fullmatch(text):
            month, day = (match[2], match[1]) if day_first else (match[1], match[2])
            year = _full_year(match[3])
            return datetime(year, int(month), int(day)) if year in YEARS else None
        if match := QUARTER.fullmatch(text):
            return datetime(int(match[1] or match[4]), 3 * int(match[2] or match[3]) - 1, 1)
        if re.fullmatch(r"\d{5}([.,]\d+)?|\d+([.,]0+)?", text):
            return _from_digits(re.split("[.,]", text)[0])
        numbers = re.findall(r"\d+", text)
        named = _months_named(text) if len(numbers) in (1, 2) and len(text) < LONGEST_DATE else []
        if len(named) == 1:
            written, *days = numbers if len(numbers[0]) == 4 else numbers[::-1]
            return datetime(_full_year(written), named[0], int(days[0]) if days else 1)
        if re.fullmatch(r"\d{4}([^\da-z]{1,2}|m)\d\d?(\D{1,2}\d\d?)?[日일.]?", text):
            return datetime(int(numbers[0]), int(numbers[1]), int(numbers[2]) if numbers[2:] else 1)
        if re.fullmatch(r"\d\d?[-/.]\d{4}", text):
            return datetime(int(numbers[1]), int(numbers[0]), 1)
    return None


def _from_digits(digits: str) -> datetime | None:
    if len(digits) in (4, 6, 8, 14) and int(digits[:4]) not in YEARS:
        return None
    if len(digits) == 4:
        return datetime(int(digits), 7, 1)
    if len(digits) == 5 and int(digits) >= FIRST_SERIAL:
        return EXCEL_EPOCH + timedelta(days=int(digits))
    if len(digits) in (6, 8, 14):
        return datetime(int(digits[:4]), int(digits[4:6]), int(digits[6:8] or 1))
    if len(digits) in (9, 10, 12, 13):  # Portals send seconds or milliseconds since 1970.
        return datetime(1970, 1, 1) + timedelta(days=int(digits) // (86_400 if len(digits) < 12 else 86_400_000))
    return None


def by_pattern(cell: str, pattern: str | None, offset: int) -> datetime | None:
    """Read a date by a `strptime` pattern, and add a number to its year. With no pattern, the year comes first."""
    if offset:  # The year is put right first, since it may have three digits and its leap years are ours.
        year = (_year_within(pattern) if pattern else YEAR_FIRST).fullmatch(cell)
        if not year:
            return None
        cell = f"{cell[: year.start(1)]}{int(year[1]) + offset:04}{cell[year.end(1) :]}"
    with suppress(ValueError, re.error):
        date = (
            datetime.strptime(cell, pattern.replace("%y", "%Y") if offset else pattern) if pattern else parse_date(cell)
        )
        return datetime(date.year, date.month, date.day) if date and date.year in YEARS else None
    return None


@cache
def _year_within(pattern: str) -> re.Pattern[str]:
    fields = {"%Y": r"(\d{1,4}?)", "%y": r"(\d{1,4}?)", "%m": r"\d\d?", "%d": r"\d\d?"}
    parts = re.findall(r"%.|[^%]+", pattern)
    if re.search(r"%[Yy]%[md]|%[md]%[Yy]", pattern):  # With nothing between them, only the year's length can vary.
        fields |= dict.fromkeys(("%m", "%d"), r"\d\d")
    return re.compile("".join(fields.get(part) or (".+?" if part[0] == "%" else re.escape(part)) for part in parts))


def dates_from_parts(
    years: pd.Series, months: pd.Series | None, days: pd.Series | None = None, offset: int = 0
) -> pd.Series:
    """A date whose day is blank or impossible is the first of its month."""

    def full_year(cell: str) -> str | None:
        year = whole_number(re.sub(r"(?<=\d)[,. ](?=\d{3}$)", "", cell))
        if offset and year.isdecimal():
            return str(int(year) + offset)
        return str(_full_year(year)) if re.fullmatch(r"\d{1,2}|\d{4}", year) else None

    text = map_distinct(years, full_year)
    if months is not None:
        text = text + map_distinct(months, lambda month: f"-{n}" if (n := month_number(month)) else None)
    dates = map_distinct(text, parse_date, DATE_TYPE)
    if days is None:
        return dates
    return map_distinct(text + "-" + map_distinct(days, whole_number), parse_date, DATE_TYPE).fillna(dates)
