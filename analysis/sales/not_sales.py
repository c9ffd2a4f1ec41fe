"""Tables that lie among a study's sales but hold none: buildings, homes to value, our own outputs and the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.roles import ROLES
from analysis.sales.columns.evidence import is_whole_date, share_that
from analysis.sales.columns.joins import LEAST_MATCHED, share_matched
from analysis.sales.columns.records import OTHER, Records
from analysis.sales.columns.required import candidates
from analysis.sales.columns.vocabulary import header_key
from analysis.sales.reading.grid import Grid
from analysis.sales.reading.text import has_values
from analysis.sales.table import MIN_HOMES_TO_MODEL
from analysis.settings import Settings
from analysis.sources import is_named_as_homes

HOMES_ONLY_HEADERS = ("use_comparables", "skip_comparables", "prepared_for", "opinion")
COMPARED_ROLES = ("price", "living_area", "sale_date")
COPIED_SHARE = 0.9  # The source may have had a few rows corrected since `check --csv` was run.


@dataclass(frozen=True)
class Table:
    grid: Grid  # Its cells are kept only if a message may need them.
    records: Records | None  # There are none if the file has no rows, or is an output of ours.
    rows: int
    output: str | None = None  # This names the output of ours that the headers show the file to be.
    as_checked: pd.DataFrame | None = None

    def has(self, key: str) -> bool:
        return self.records is not None and has_values(self.records.frame, key)


def as_checked(grid: Grid) -> pd.DataFrame | None:
    """The facts that identify each sale, if the headers begin as those of `check --csv` do.

    They are read with no settings, since that output has already been converted by them.
    """
    if grid.headers[:2] != ROLES[:2]:
        return None
    cells = {role: grid.cells[place] for place, role in enumerate(grid.headers) if role in COMPARED_ROLES}
    facts = {role: pd.to_numeric(cells[role], errors="coerce") for role in ("price", "living_area")}
    if "sale_date" in cells:
        facts["sale_date"] = pd.to_datetime(cells["sale_date"], format="ISO8601", errors="coerce", utc=True)
        facts["sale_date"] = facts["sale_date"].dt.tz_localize(None)
    return pd.DataFrame(facts)


def is_homes_file(table: Table, settings: Settings) -> bool:
    headers = table.grid.headers
    if set(map(header_key, HOMES_ONLY_HEADERS)) & set(map(header_key, headers)) and not _is_market_data(table):
        return True
    is_our_template = headers[:1] == ("address",) and headers[-1] == "list_price" and "living_area" in headers
    if is_named_as_homes(table.grid.path):
        return not _is_market_data(table)
    if is_our_template and (table.records is None or is_only_asking(table)):
        return True
    return table.has("living_area") and not table.has("sale_date") and not _may_have_prices(table, settings)


def is_only_asking(table: Table) -> bool:
    """Whether it has asking prices and nothing that a listing service adds, so that its homes may be clients'."""
    return table.records is not None and table.records.frame["listing"].all() and not _is_from_a_service(table)


def _is_from_a_service(table: Table) -> bool:
    return any(map(table.has, ("status", "list_date", "days_on_market", "url")))


def _is_market_data(table: Table) -> bool:
    """Whether it could be a study by itself, which a name or a stray header should not outweigh."""
    is_dated = table.has("sale_date") or bool(table.records and table.records.later)
    return table.rows >= MIN_HOMES_TO_MODEL and _has_prices(table) and (is_dated or _is_from_a_service(table))


def _has_prices(table: Table) -> bool:
    return table.has("price") or bool(table.records and table.records.later)


def _may_have_prices(table: Table, settings: Settings) -> bool:
    """Sales whose price has an unknown header must be refused with advice, and not be taken for homes."""
    if table.records is None or _has_prices(table):
        return True
    if "price" in table.records.headers:
        return False
    medians = table.records.numbers.filter(regex=f"^{OTHER}").median()
    return bool((medians * (settings.price_scale or 1) >= settings.min_price).any())


def homes_files(tables: Sequence[Table], settings: Settings) -> list[Table]:
    return homes_beside(tables, buildings(tables), settings)


def homes_beside(tables: Sequence[Table], joined: Table | None, settings: Settings) -> list[Table]:
    """There are none unless another table has prices, since a lone table is the study whatever it is called."""
    homes = [table for table in tables if table is not joined and is_homes_file(table, settings)]
    others = [table for table in tables if not any(table is each for each in homes)]
    if not any(other.has("living_area") for other in others) and not settings.joins:
        # The sales need some table's living areas, and only its name can show that a table is not that one.
        homes = [table for table in homes if is_named_as_homes(table.grid.path)]
    return homes if any(map(_has_prices, others)) else []


def buildings(tables: Sequence[Table]) -> Table | None:
    """The one table that has living areas, where the sales have none and share its parcel numbers."""
    sales = [
        table.records for table in tables if table.has("price") and table.has("id") and not table.has("living_area")
    ]

    def finds_the_sales(other: Records | None) -> bool:
        return any(each and other and share_matched(each, ["id"], other, ["id"]) >= LEAST_MATCHED for each in sales)

    found = [
        table for table in tables if table.has("living_area") and table.has("id") and finds_the_sales(table.records)
    ]
    return found[0] if len(found) == 1 else None


def without_sales(tables: Sequence[Table]) -> list[Table]:
    """Beside dated sales, those that have no dated prices and are laid out otherwise, such as a roll or a map."""
    sales = [table for table in tables if _has_prices(table) and (table.has("sale_date") or table.has("living_area"))]
    sales = sales or [table for table in tables if _may_hold_sales(table)]
    theirs = {header_key(header) for table in sales for header in table.grid.headers}
    need_areas = not any(table.has("living_area") for table in sales)

    def is_unlike_sales(table: Table) -> bool:
        own = set(map(header_key, table.grid.headers))
        is_laid_out_alike = (
            len(own & theirs) > len(own) / 2 and table.has("living_area") != need_areas and table.has("sale_date")
        )
        return not (is_laid_out_alike or _may_hold_sales(table) or (table.has("living_area") and not need_areas))

    others = [table for table in tables if table.records and not any(table is each for each in sales)]
    return [table for table in others if sales and is_unlike_sales(table)]


def _may_hold_sales(table: Table) -> bool:
    """Whether it has dates and sums of money, whatever their headers."""
    grid = table.grid
    is_dated = table.has("sale_date") or any(share_that(is_whole_date, grid.cells[place]) > 0.5 for place in grid.cells)
    return is_dated and (
        _has_prices(table) or (not grid.cells.empty and any(each.is_named for each in candidates(grid, "price")))
    )


def own_outputs(tables: Sequence[Table], settings: Settings) -> dict[Path, str]:
    """The path of each table that we wrote, with words for its kind."""
    found: dict[Path, str] = {}
    # If two tables hold the same sales, the first one tried is taken for the copy, so the smaller is tried first.
    for table in sorted(tables, key=lambda table: (table.rows, -_likeness(table))):
        rest = [other for other in tables if other is not table and other.grid.path not in found]
        if kind := table.output or _kind_beside(table, rest, settings):
            found[table.grid.path] = kind
    return found


def _kind_beside(table: Table, others: Sequence[Table], settings: Settings) -> str | None:
    if not (sales := [other for other in others if _has_prices(other)]):
        return None
    if table.as_checked is not None and _repeats(table, sales, settings):
        return "`check --csv` copy of these sales"
    return None


def _repeats(table: Table, sales: Sequence[Table], settings: Settings) -> bool:
    """Whether the other tables hold its sales. If it looks no more like our output than they do, they must hold all."""
    copy = table.as_checked
    assert copy is not None
    if settings.as_of and "sale_date" in copy:
        copy = copy[~(copy["sale_date"] > pd.Timestamp(settings.as_of))]
    originals = pd.concat([other.records.frame.filter(copy.columns) for other in sales if other.records])
    is_held = _identities(copy[originals.columns]).isin(_identities(originals))
    stands_out = max(map(_likeness, sales)) < _likeness(table)
    return bool(is_held.mean() >= (COPIED_SHARE if stands_out else 1))


def _likeness(table: Table) -> int:
    """How many of the marks of `check --csv` its headers have: the first two roles, and each row's part at the end."""
    return (table.as_checked is not None) + (table.grid.headers[-1:] == ("part",))


def _identities(facts: pd.DataFrame) -> pd.Series:
    plain = {
        role: values.astype("datetime64[s]").dt.normalize() if role == "sale_date" else values.astype(float).round(2)
        for role, values in facts.items()
    }
    return pd.util.hash_pandas_object(pd.DataFrame(plain), index=False)
