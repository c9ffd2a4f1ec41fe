"""Several tables stacked as one, and their columns by name."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

import pandas as pd

from analysis.errors import InputError, Mistakes, suggestion
from analysis.roles import ROLES
from analysis.sales.columns.records import OTHER, Records
from analysis.sales.columns.vocabulary import header_key, role_of
from analysis.sales.homes import NO_FACTS
from analysis.sales.table import Habits
from analysis.settings import Settings
from analysis.sources import Source

Headers = dict[str, tuple[str, ...]]
ADDED_LATER = ("street", "latitude", "longitude")
SAME_ROLE = {"sold_price": "price", "list_price": "price", "full_baths": "baths", "whole_baths": "baths"}


def find_column(name: str, headers: Headers) -> str | None:
    """The key of the column that a setting means, by its role or any spelling of its header."""
    if name in headers:
        return name
    if (key := OTHER + (header_key(name) or name)) in headers:
        return key
    for key, spellings in headers.items():
        if header_key(name) in map(header_key, (key, *spellings)):
            return key
    role = found.role if (found := role_of(name)) and not found.by_words else ""
    return role if (role := SAME_ROLE.get(role, role)) in headers else None


def require_column(name: str, headers: Headers, setting: str, source: Source) -> str:
    """If it is no column, the error also has every other name in the settings that is none."""
    if not (key := find_column(name, headers)):
        refuse_columns([(setting, name)], headers, source)
    return key or ""


def refuse_columns(unknown: Sequence[tuple[str, str]], headers: Headers, source: Source) -> None:
    """`unknown` has settings, each with a name in it that is no column."""
    if unknown and not unknown[0][0].startswith("joins"):  # Until the joins are made, not all the columns are there.
        unknown = [*unknown, *(each for each in _named_columns(source.settings) if not find_column(each[1], headers))]
    mistakes, known = Mistakes(), [header for spellings in headers.values() for header in spellings]
    for setting, name in unknown:
        cure = suggestion(
            name, [*(key for key in headers if key in ROLES), *known], "`housing-report check` lists the columns."
        )
        cause = f'{setting} names "{name}", which is no column of the table.'
        mistakes.found.append(source.mistake(setting.partition(",")[0], cause, cure, name))
    mistakes.found.sort(key=lambda each: getattr(each, "line", 0))
    mistakes.stop_if_any()


def named_by_homes(settings: Settings) -> list[str]:
    """The keys of [[homes]] that must be columns of the table."""
    names = dict.fromkeys(name for home in settings.homes for name in home)
    return [name for name in names if name not in (*ROLES, *NO_FACTS) and not role_of(name)]


def _named_columns(settings: Settings) -> Iterator[tuple[str, str]]:
    """Without the columns that are only added to the table as it is read."""
    named: dict[str, Iterable[str]] = {
        **{f"predictors.{name}": names for name, names in settings.predictors},
        **{f"[{name}]": getattr(settings, name) for name in ("labels", "units", "levels", "rates")},
        "[fill]": settings.fill.keys() - {"default"},
        "[[homes]]": named_by_homes(settings),
        "filters.column": [rule.column for rule in settings.filters],
    }
    added = [*(each.name for each in settings.landmarks), *(each.label for each in settings.areas), *ADDED_LATER]
    for setting, names in named.items():
        yield from ((setting, name) for name in names if header_key(name) not in map(header_key, added))


def stack(tables: Sequence[Records], where: str) -> Records:
    def agreed(values: set[str | None], what: str, setting: str) -> str | None:
        if len(named := sorted(filter(None, values))) > 1:
            cure = f"Convert them to one {what}, and name it in study.toml as {setting}."
            raise InputError(where, f"the tables do not share one {what}: {' and '.join(named)}.", cure)
        return named[0] if named else None

    headers: Headers = {}
    for table in tables:
        headers = {**headers, **table.headers, **headers}
    return Records(
        pd.concat([table.frame for table in tables], ignore_index=True),
        pd.concat([table.numbers for table in tables], ignore_index=True),
        headers,
        sum(table.notices for table in tables),
        dict(sum((Counter(table.unreadable) for table in tables), Counter())),
        {header: why for table in tables for header, why in table.bookkeeping.items()},
        agreed({table.area_unit for table in tables}, "unit of area", "area_unit"),
        agreed({table.currency for table in tables}, "currency", "currency"),
        {listing: header for table in reversed(tables) for listing, header in table.price_headers.items()},
        sum(table.later for table in tables),
        reduce(Habits.filled_from, (table.habits for table in tables)),
        tuple(dict.fromkeys(note for table in tables for note in table.notes)),
    )
