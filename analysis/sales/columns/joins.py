"""A second table's columns, joined to the sales on a key."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import pandas as pd

from analysis.roles import REASONS
from analysis.sales.columns.records import Records, to_records
from analysis.sales.columns.stack import require_column
from analysis.sales.columns.vocabulary import never_reason
from analysis.sales.reading.formats import read_named_file
from analysis.sales.reading.text import has_values, is_among, level_key, map_distinct
from analysis.sales.table import JoinReport
from analysis.settings import Join
from analysis.sources import Source, split_member

AREA = "living_area"
LEAST_MATCHED = 0.3  # A register also lists sales of land and shops, which have no row among the houses.
LEAST_DISTINCT = 0.5  # A key's values are distinct in this share of the rows that it finds.
MOST_KEY_PARTS, MOST_SHARED = 3, 8


def join(records: Records, rule: Join, source: Source, other: Records | None = None) -> tuple[Records, JoinReport]:
    """Add the columns of the rule's file, which is `other` if it has been read. No row multiplies.

    Of rows that share a key the fullest is used, or the largest building where the sales have no living area.
    """
    if other is None:
        settings = source.settings.model_copy(update={"area_unit": records.area_unit, "as_of": None})
        grid = read_named_file(source.beside_settings(split_member(rule.file)[0]), settings, rule.file)
        other = to_records(grid, settings, keep_sparse_rows=True)
    name = rule.file.replace("\\", "/").rpartition("/")[2]
    left = [require_column(ours, records.headers, "joins.on", source) for ours, _ in rule.pairs]
    right = [require_column(theirs, other.headers, f"joins.key, for {name},", source) for _, theirs in rule.pairs]
    of_its_own_sale = ("price", "sale_date", "deed") if "price" in other.headers else ()
    added = sorted(key for key in other.headers if key not in (*right, *of_its_own_sale))
    gives_area = AREA in added and not has_values(records.frame, AREA)
    ranked = pd.DataFrame({
        "key": _keys(other, right),
        "smaller": -other.frame[AREA].fillna(0) if gives_area else 0,
        "blanks": other.frame[added].isna().sum(axis=1),
        "content": pd.util.hash_pandas_object(other.frame[[*right, *added]], index=False),
    }).dropna().sort_values(["smaller", "blanks", "content"])  # fmt: skip
    first, keys = ranked.drop_duplicates("key"), _keys(records, left)
    rows = keys.map(pd.Series(first.index, index=first["key"]))

    def merged(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
        theirs = theirs.filter(added).reindex(rows).set_axis(ours.index)
        return ours.assign(**{key: ours[key].fillna(theirs[key]) if key in ours else theirs[key] for key in theirs})

    buildings = ranked["key"][ranked["smaller"] < 0][~ranked["content"].duplicated()]
    several = int(is_among(keys, buildings[buildings.duplicated()]).sum())
    note = f"{several:,} of the rows are of parcels with several buildings in {name}, and each takes the largest."
    repeated, on = ranked["key"][ranked["key"].duplicated()].nunique(), " + ".join(ours for ours, _ in rule.pairs)
    return replace(
        records,
        frame=merged(records.frame, other.frame),
        numbers=merged(records.numbers, other.numbers),
        headers={**{key: other.headers[key] for key in added}, **records.headers},
        bookkeeping={**other.bookkeeping, **records.bookkeeping},
        area_unit=records.area_unit or (other.area_unit if gives_area else None),
        habits=records.habits.filled_from(other.habits),
        notes=(*records.notes, *[note] * bool(several)),
    ), JoinReport(name, on, int(rows.count()), int(rows.isna().sum()), repeated, several)


def _keys(records: Records, columns: Sequence[str]) -> pd.Series:
    """Blank where any of the key's columns is."""
    first, *others = (map_distinct(records.frame[key], level_key) for key in columns)
    return first.str.cat(others, sep="\t") if others else first


def share_matched(sales: Records, ours: Sequence[str], other: Records, theirs: Sequence[str]) -> float:
    """The share of the sales that a key finds, or zero if it names no one parcel."""
    keys = _keys(other, theirs).dropna()
    return float(is_among(_keys(sales, ours), keys).mean()) if keys.nunique() >= LEAST_DISTINCT * len(keys) else 0.0


def best_key(sales: Records, other: Records) -> tuple[list[str], list[str], float] | None:
    """Both tables' columns for the first key that finds many of the sales, and the share that it finds."""
    found = ((ours, theirs, share_matched(sales, ours, other, theirs)) for ours, theirs in _possible_keys(sales, other))
    return next((each for each in found if each[2] >= LEAST_MATCHED), None)


def _possible_keys(sales: Records, other: Records) -> Iterator[tuple[list[str], list[str]]]:
    """Parcel numbers, columns of one name alone or together, identifiers of any name, and last addresses."""

    def may_be_a_key(records: Records, key: str) -> bool:
        header = records.header(key)
        return "a row number" not in (never_reason(header), records.bookkeeping.get(header)) and "record" not in key

    ours, theirs = (
        [key for key in ("id", *each.others) if key in each.headers and may_be_a_key(each, key)]
        for each in (sales, other)
    )
    shared = [key for key in ours if key in theirs][:MOST_SHARED]
    for size in range(1, MOST_KEY_PARTS + 1):
        yield from ((list(keys), list(keys)) for keys in combinations(shared, size))
    ours, theirs = (
        [key for key in keys if key == "id" or never_reason(each.header(key)) == REASONS["identifier"]]
        for keys, each in ((ours, sales), (theirs, other))
    )
    yield from (([one], [two]) for one in ours for two in theirs if one != two)
    if "address" in sales.headers.keys() & other.headers.keys():
        yield ["address"], ["address"]
