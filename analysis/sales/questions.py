"""What only the author can say of a table that was read: its codes, its places, its money and its other tables."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.errors import Answer
from analysis.sales.columns import evidence
from analysis.sales.columns.private import PRIVATE, is_feature
from analysis.sales.columns.records import Records
from analysis.sales.columns.stack import find_column
from analysis.sales.columns.vocabulary import header_is, header_key, never_reason, role_of
from analysis.sales.files import Read, joins_on_offer
from analysis.sales.reading.text import level_key, map_distinct
from analysis.sales.rows.misreading import SCALES, possible_dates
from analysis.sales.table import Sales
from analysis.sources import Source

MOST_CODES, MOST_USES, LONGEST_CODE = 25, 100, 5
FEW_MARKED = 0.25  # A column that is filled on a smaller share of the rows marks exceptions.
SORTS_ROWS = re.compile(r"type|typ$|code|cd$|flag|stat|class|categ|valid|qual|reason|cancel|void|use|gbn|^q$")
ABOUT_THE_SALE = ("validity", "sale_code", "sale_terms", "non_market_flag")
MOST_SHOWN, PLACES, MOST_DISTRICTS, LEAST_EXPLAINED = 3, range(3, 501), 100, 0.05


class Question(NamedTuple):
    text: str
    answers: tuple[Answer, ...] = ()
    is_pressing: bool = False  # The results may be wrong until it is answered.

    def in_a_line(self) -> str:
        def offered(answer: Answer) -> str:
            remark = answer.remark.replace("\n", "; ")
            if isinstance(answer.value, dict):
                return f"[[{answer.setting}]]. {remark}"
            return (
                f"{answer.setting.rpartition('.')[2]} = {json.dumps(answer.value, ensure_ascii=False)}"
                + f" ({remark})" * bool(remark)
            )

        return f"{self.text} In study.toml, {' or '.join(map(offered, self.answers))}."


def open_questions(read: Read, records: Records, sales: Sales, source: Source) -> list[Question]:
    """`records` has every row as it was read, with its columns typed."""
    questions = [*_money(sales, source), *_dates(records, source), *_places(records, sales, source)]
    questions += [_codes(key, records) for key in code_columns(records, source)]
    offers = joins_on_offer(records, read.unused)
    return questions + [Question("Should this table be joined?", (offer,)) for offer in offers]


def _money(sales: Sales, source: Source) -> Iterator[Question]:
    """A header that we do not know may also count in a way that we do not."""
    header, settings = sales.headers["price"][0], source.settings
    if not (settings.price_scale or (role_of(header) and sales.units.currency)):
        text = f'The median of "{header}" is {sales.median_price:,.0f}. Is it counted in larger units?'
        yield Question(
            text, tuple(Answer("price_scale", scale, words) for scale, words in SCALES.items()), not role_of(header)
        )
    if not sales.units.currency:
        yield Question("The table names no currency. Which is it?", (Answer("currency", "€"),))


def _dates(records: Records, source: Source) -> Iterator[Question]:
    if keys := possible_dates(records, source):
        yield Question("No sale date was found. Is it one of these?", _naming("sale_date", keys, records), True)


def _naming(role: str, keys: list[str], records: Records) -> tuple[Answer, ...]:
    samples = {records.header(key): evidence.samples(_as_text(records.frame[key])) for key in keys[:MOST_SHOWN]}
    return tuple(Answer(f"columns.{role}", header, shown) for header, shown in samples.items())


def _as_text(values: pd.Series) -> pd.Series:
    return values if values.dtype == "str" else map_distinct(values, level_key)


def _places(records: Records, sales: Sales, source: Source) -> Iterator[Question]:
    """Unknown columns of names that go with the price per area. One with very many may name buildings."""
    if sales.leading_place or "neighborhood" in source.settings.columns:
        return
    frame = sales.frame[sales.frame["living_area"] > 0]
    rates = np.log(frame["price"] / frame["living_area"])
    keys = [
        each.key
        for each in sales.predictors
        if each.kind == "category" and not each.shown and each.key in records.others
    ]
    keys = [key for key in keys if frame[key].nunique() in PLACES and frame[key].count() > len(frame) / 2]
    explained = {key: rates.groupby(frame[key]).transform("mean").var() / rates.var() for key in keys}
    keys = [key for key in keys if explained[key] > LEAST_EXPLAINED]
    if keys := sorted(keys, key=lambda key: (frame[key].nunique() > MOST_DISTRICTS, -explained[key])):
        yield Question(
            "No place was found. Does one of these name neighbourhoods?", _naming("neighborhood", keys, records)
        )


def code_columns(records: Records, source: Source) -> Iterator[str]:
    """Those that may mark invalid, cancelled or non-residential sales, and that no filter is on yet."""
    filtered = {find_column(rule.column, records.headers) for rule in source.settings.filters}
    for key, (header, *_) in records.headers.items():
        is_about_use = key == "property_type" or (key in records.others and header_is("property_use", header))
        if key in filtered or not (is_about_use or key in records.others) or never_reason(header) in PRIVATE:
            continue
        is_named = is_about_use or any(header_is(kind, header) for kind in ABOUT_THE_SALE)
        if header in records.bookkeeping or (is_feature(header) and not is_named):
            continue
        values = records.frame[key]
        if not 1 < values.nunique(dropna=False) <= (MOST_USES if is_about_use else MOST_CODES):
            continue
        are_codes = _as_text(values.drop_duplicates()).str.len().max() <= LONGEST_CODE
        if (is_named and (are_codes or not is_about_use)) or (are_codes and _may_sort_rows(header, values)):
            yield key


def _may_sort_rows(header: str, values: pd.Series) -> bool:
    return bool(SORTS_ROWS.search(header_key(header))) or (values.nunique() == 1 and _marks_a_few(values))


def _marks_a_few(values: pd.Series) -> bool:
    return 0 < values.count() < FEW_MARKED * len(values)


def unread_marks(records: Records, kept: pd.Index, source: Source) -> list[str]:
    """Notes on unknown columns that set a few of the sales apart, as a mark of cancellation does."""
    notes = []
    for key in code_columns(records, source):
        header, marks = records.header(key), records.frame[key][kept]
        if _is_a_mark(header, marks):
            notes.append(
                f'"{header}" marks {marks.count():,} of the sales with a code that was not understood, and they are '
                "used. If they were cancelled or are no market sales, a filter in the settings can leave them out."
            )
    return notes


def _is_a_mark(header: str, values: pd.Series) -> bool:
    return _marks_a_few(values) and values.nunique() <= 2 and bool(SORTS_ROWS.search(header_key(header)))


def _codes(key: str, records: Records) -> Question:
    header, values, prices = records.header(key), records.frame[key], records.frame["price"]
    levels = prices.where(prices > 0).groupby(_as_text(values).fillna("")).agg(["size", "median"])
    levels = levels.sort_values("size", ascending=False, kind="stable")
    lines = [
        f"{level or '(blank)'}: {count:,} rows" + ("" if np.isnan(median) else f", median price {median:,.0f}")
        for level, count, median in levels.itertuples()
    ]
    # The commonest code is only a start: the author adds the others that are homes sold in the open market.
    answer = Answer("filters", {"column": header, "keep": list(levels.index[:1])}, "\n".join(lines))
    text = f'Does "{header}" mark invalid, cancelled or non-residential sales? If so, list the codes to keep.'
    return Question(text, (answer,), _is_a_mark(header, values))
