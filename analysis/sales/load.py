"""From a study's files to its Sales."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.errors import Answer, InputError, Unsettled, WrongSetting
from analysis.inputs import checksum
from analysis.progress import Progress, silent, stepper
from analysis.roles import is_segment
from analysis.sales.calendar import Calendar
from analysis.sales.columns import predictors
from analysis.sales.columns.exclusions import READ_AS_TEXT, exclusions
from analysis.sales.columns.predictors import LANDMARK
from analysis.sales.columns.records import OTHER, Records, to_records
from analysis.sales.columns.remarks import FEATURE_LISTS, REMARKS, Lists, is_list_of_features, with_texts
from analysis.sales.columns.required import require_roles
from analysis.sales.columns.stack import Headers, require_column
from analysis.sales.columns.vocabulary import GIVES_PRICE_AWAY, never_reason
from analysis.sales.files import CAPPED, Mapper, read_records
from analysis.sales.places import areas, places
from analysis.sales.places.layers import read_layers
from analysis.sales.places.street_names import add_streets, needs_streets
from analysis.sales.questions import Question, open_questions, unread_marks
from analysis.sales.reading import limits
from analysis.sales.reading.grid import grid_from
from analysis.sales.reading.text import column_or_blank, has_values, level_key, map_distinct
from analysis.sales.rows import deeds, faults, filters, identity, keyless, kinds, ledger, marks, misreading, repeats
from analysis.sales.rows.impossible import set_aside_overwritten, set_aside_unlikely
from analysis.sales.rows.offers import offers
from analysis.sales.series import read_series
from analysis.sales.table import Column, Example, FileReport, Sales, Units
from analysis.settings import Settings
from analysis.sources import Source, frame_source

GIVEN_PRICES = "(the prices given as y)"
BOOKKEEPING = ["home", "identified", "draw", "part", "market", "recent", "file", "row"]


class Survey(NamedTuple):
    """All that a study's files leave open. Each refusal's first answer was taken, to find the questions after it."""

    sales: Sales | None
    refusals: list[InputError]
    questions: list[Question]

    def settled(self) -> Sales:
        """The sales, or else one error that has every refusal and every pressing question."""
        if self.sales and not self.refusals:
            return self.sales
        pressing = [each.in_a_line() for each in self.questions if each.is_pressing]
        if len(self.refusals) + len(pressing) == 1:
            raise self.refusals[0]
        (where, cause, cure), *later = (each.args for each in self.refusals)
        lines = [*(f"{why[0].upper()}{why[1:]} {how}" for _, why, how in later), *pressing]
        listed = "".join(f"\n  - {line}" for line in lines)
        ending = "`housing-report check --draft` writes all these questions as a study.toml."
        raise InputError(
            where, cause, f"{cure}\nWith the likeliest answer to each, these are open too:{listed}\n{ending}"
        )


def load_sales(source: Source, each: Mapper = map, progress: Progress = silent) -> Sales:
    """`each` maps the reading over the tables, so a pool can share it out."""
    return survey(source, each, progress, asks=False).settled()


def survey(source: Source, each: Mapper = map, progress: Progress = silent, asks: bool = True) -> Survey:
    """Without `asks`, a study that can be read is spared the questions that it does not need."""
    refusals: list[InputError] = []
    tried: list[Answer] = []
    while True:
        try:
            sales, questions = _load(source, each, progress, asks or bool(refusals))
            return Survey(sales, refusals, questions)
        except InputError as raised:
            error = _with_its_line(raised, source)
            answer = error.answers[0] if isinstance(error, Unsettled) and error.answers else None
            # Any other error may come of a wrong guess at an earlier answer, and would then name a false cause.
            if not refusals or (isinstance(error, Unsettled) and answer not in tried):
                refusals.append(error)
            if not answer or answer in tried:
                return Survey(None, refusals, [])
        tried.append(answer)
        source = replace(source, settings=source.settings.answered(answer))
        if answer.setting == "joins":  # That table is now joined, and so is no longer one of the study's own.
            source = replace(
                source, tables=tuple(path for path in source.tables if path.name != source.settings.joins[-1].file)
            )


def _with_its_line(error: InputError, source: Source) -> InputError:
    if not (isinstance(error, WrongSetting) and source.settings_path):
        return error
    _, cause, cure = error.args
    return source.mistake(error.setting, cause, cure)


def _load(source: Source, each: Mapper, progress: Progress, asks: bool) -> tuple[Sales, list[Question]]:
    steps = stepper(progress, source.name, total=4)
    steps("reading")
    read = read_records(source, each=each)
    read = read if asks else read._replace(unused=[])
    # Files that turned out to hold no sales are left out.
    source = replace(source, tables=tuple(read.rows)).with_settings(joins=list(read.rules))
    receipts = {path.resolve(): receipt for path, receipt in source.downloaded.items()}
    files = tuple(
        FileReport(path.name, read.rows.get(path), checksum(path), receipts.get(path.resolve()))
        for path in source.inputs
    )
    layers = read_layers(source.map_files, source.settings)
    notes = read.notes + [f"{path.name} {limits.CUT_SHORT}" for path in source.map_files if limits.is_cut_short(path)]
    records, undated = ledger.set_aside_later(read.records, source.settings.as_of)
    sales = _cleaned(records, undated, source, notes, steps)
    sales = replace(sales, files=files, joins=read.joins, join_rules=read.rules, map_layers=layers)
    return sales, open_questions(read, records, sales, source) if asks else []


def sales_from_frame(table: pd.DataFrame, settings: Settings, prices: np.ndarray | None = None) -> Sales:
    """Read a DataFrame as a file with those headers would be. Its first row is row 2, as under a header.

    `prices` take the place of any that the table has, and leave all its columns as they are.
    """
    if prices is not None:
        table = pd.concat([table.reset_index(drop=True), pd.Series(prices, name=GIVEN_PRICES)], axis=1)
        settings = settings.model_copy(update={"columns": settings.columns | {"price": GIVEN_PRICES}})
    source = frame_source(settings)
    limits.check_shape(source.where, *table.shape)
    grid = grid_from(source.tables[0], table, first_row=2)
    records = to_records(grid, settings)
    require_roles(grid, set(records.headers), settings, needs_price=True)
    return _cleaned(*ledger.set_aside_later(records, settings.as_of), source, list(records.notes), lambda step: None)


def _cleaned(records: Records, undated: int, source: Source, notes: list[str], steps: Callable[[str], None]) -> Sales:
    settings = source.settings
    metric = records.area_unit == "sqm"
    units = Units(settings.currency or records.currency or ("" if metric else "$"), metric)
    impossible = set_aside_unlikely(records)
    stored = places.read_stored(source.geocoded_files)
    placed, far = places.apply_stored(records, stored, settings)
    landmarks = places.locate_landmarks(settings, stored)
    predictors.settle_types(records, source)
    boundaries, on_areas = areas.read_boundaries(source)
    areas.add_areas(records, boundaries)
    frame = records.frame

    steps("finding repeats")
    frame["rental"] = marks.rentals(records)
    frame["rental"] |= faults.rents(frame[~frame["rental"]]).reindex(frame.index, fill_value=False)
    repeat, aliases = _find_homes(records, keeps_repeats="repeats" in settings.keep_rows)
    deeds.add_up_plots(frame)
    not_a_home = kinds.apply_type_rules(records, settings)
    places.add_distances(records, landmarks, units)
    steps("checking the rows")
    notes += set_aside_overwritten(records)
    account = ledger.account_for(records, repeat, not_a_home, source)
    reason = account.reason
    misreading.refuse_misreading(records, account, source)
    counts = {ledger.NOTICE: records.notices, ledger.LATER: records.later, ledger.UNDATED: undated}
    dropped = {why: int(n) for why, n in (counts | reason.value_counts(sort=False).to_dict()).items() if n}
    if needs_streets(frame):
        add_streets(records)
    kept = frame.assign(market=~account.marked, gap=account.gap)[reason.isna()]
    if kept.empty:
        tally = "; ".join(f"{why}: {count:,}" for why, count in dropped.items())
        cure = "Check the price and living-area columns, and min_price, price_kind, keep_types, non_market and filters"
        raise InputError(source.where, f"there are no usable rows ({tally}).", f"{cure} in study.toml.")

    steps("checking the columns")
    barred = exclusions(kept, records)
    kept = _arrange(
        kept, sorted(records.headers.keys() - barred.keys() - {each.key for each in boundaries}), settings.seed
    )
    marking = {mark.header for mark in account.non_market} if settings.non_market == "keep" else set()
    columns, why_not = predictors.choose(kept, barred, marking, records, units, source)

    notes += account.notes + marks.unexplained_discounts(kept, kept["gap"], columns)
    notes += on_areas + areas.check_cover(kept, boundaries, source)
    notes += filters.idle_filters(frame, records.headers, source)
    notes += _notes_on_places(source, records, {place.name for place in landmarks}, placed, far)
    notes += misreading.doubts(records, reason, impossible, source)
    notes += marks.unread_codes(records, reason.index[reason.isna()], settings)
    notes += unread_marks(records, reason.index[reason.isna()], source)
    lists = Lists.of(kept, _list_keys(kept, records, why_not))
    why_not |= {key: READ_AS_TEXT for key in lists.keys if key in why_not}
    kept, wanted = with_texts(kept, lists), _wanted(records, columns, source) + [FEATURE_LISTS] * bool(lists.keys)
    texts = [key for key in (FEATURE_LISTS, REMARKS) if why_not.get(key, READ_AS_TEXT) == READ_AS_TEXT]
    listings = with_texts(frame[reason == ledger.LISTING], lists).filter([*wanted, "status"])
    latest, calendar, kept["recent"] = None, None, True
    if has_values(kept, "sale_date"):
        latest = kept["sale_date"].max().date()
        calendar = Calendar.from_dates(kept["sale_date"], settings.as_of if records.later else None)
        kept["recent"] = calendar.is_recent(kept["sale_date"])
    is_asking = bool(kept["listing"].all())
    headers, excluded = _headers(records, why_not, is_asking)
    categories = {column.key for column in columns if column.kind == "category" and column.shown}
    return Sales(
        frame=kept[wanted].copy(),
        listings=listings.sort_values(["file", "row"], ignore_index=True).copy(),
        price_kind="asking" if is_asking else "sold",
        units=units,
        predictors=columns,
        headers=headers,
        dropped=dropped,
        excluded=excluded,
        impossible=_set_aside(impossible[reason.isna()], records),
        non_market=account.non_market,
        landmarks=landmarks,
        notes=tuple(notes),
        aliases=aliases,
        seed=settings.seed,
        capped=any(note.endswith(CAPPED) for note in notes),
        as_of=settings.as_of or latest,
        texts=tuple(key for key in texts if has_values(kept, key)),
        lists=lists,
        examples=_examples(frame, reason),
        habits=replace(records.habits, usual_lot=_usual(kept, "lot_area"), usual_price=_usual(kept, "price")),
        calendar=calendar,
        boundaries=boundaries,
        series=read_series(source),
        offers=offers(
            records, account, not_a_home, [key for key in wanted if key in categories or is_segment(key)], settings
        ),
    )


def _find_homes(records: Records, keeps_repeats: bool) -> tuple[pd.Series, pd.Series]:
    """Add `home` and `identified` to the frame. Returns which rows are repeats, and each key's home."""
    frame = records.frame
    keys = identity.home_keys(frame)
    # A repeat loses its `home` below, but an earlier listing of a home still counts as a listing.
    frame["home"] = frame["keyed_home"] = identity.identify(keys, frame)
    why_idle = {key: records.bookkeeping.get(header) or never_reason(header) for key, header in records.others.items()}
    content = [key for key in records.headers if why_idle.get(key) != "a row number"]
    repeat, same_home = repeats.find_repeats(frame, content)
    aliases = _aliases(keys, frame["home"].map(same_home).astype("str").fillna(frame["home"]))
    repeat |= repeats.from_two_sources(frame[~repeat], keys).reindex(frame.index, fill_value=False)
    settled = keyless.settle_homes(frame[~repeat | keeps_repeats])
    frame["home"], frame["identified"] = settled["home"], settled["identified"].reindex(frame.index, fill_value=False)
    repeat |= repeats.recorded_again(frame[~repeat], content).reindex(frame.index, fill_value=False)
    return repeat, aliases


def _aliases(keys: pd.DataFrame, homes: pd.Series) -> pd.Series:
    pairs = pd.concat([pd.Series(homes.array, index=keys[kind].array) for kind in keys])
    pairs = pairs[pairs.index.notna()]
    return pairs[~pairs.reset_index().duplicated().to_numpy()]


def _arrange(kept: pd.DataFrame, facts: list[str], seed: int) -> pd.DataFrame:
    """Give each row its home and part, and sort the rows so that their order in the files is forgotten."""
    facts = [key for key in facts if key not in ("price", predictors.STREET) and not key.startswith(LANDMARK)]
    if kept["home"].hasnans:
        # The date is part of the description, or look-alike flats would all fall in one part of the split.
        described = identity.description(kept[kept["home"].isna()], sorted({*facts, "sale_date"}))
        kept["home"] = kept["home"].fillna(described)
    kept["draw"] = identity.draw(kept["home"], seed)
    kept["part"] = identity.split(kept["draw"])

    def comparable(values: pd.Series) -> pd.Series:
        return map_distinct(values, level_key) if values.dtype == "str" else values

    order = [key for key in ("draw", "sale_date", "price", *facts) if key in kept]
    return kept.sort_values(order, key=comparable, ignore_index=True)


def _headers(records: Records, why_not: dict[str, str], is_asking: bool) -> tuple[Headers, dict[str, str]]:
    """Each column's headers, and why each header is no predictor. The price's is that of the rows that are studied."""
    price = records.price_headers.get(is_asking, records.header("price"))
    why_not = {key: why for key, why in why_not.items() if key != predictors.STREET}  # The table has no such column.
    excluded = {header or "(no header)": why for key, why in why_not.items() for header in records.headers[key]}
    excluded |= dict.fromkeys(records.price_headers.values(), GIVES_PRICE_AWAY)
    return records.headers | {"price": (price,)}, {header: why for header, why in excluded.items() if header != price}


def _list_keys(kept: pd.DataFrame, records: Records, why_not: dict[str, str]) -> list[str]:
    """A list may be too long or too varied to be a category, but no other reason to keep it out is overruled."""
    eligible = (None, "free text", predictors.SPARSE_LEVELS)
    return [
        key
        for key, header in records.others.items()
        if why_not.get(key) in eligible and not never_reason(header) and is_list_of_features(header, kept[key])
    ]


def _wanted(records: Records, columns: tuple[Column, ...], source: Source) -> list[str]:
    """A column that is no role, no predictor and no event's may be private, so it goes no further."""
    marking = filter(None, (event.column for event in source.settings.events))
    used = {
        *(column.key for column in columns),
        *(require_column(name, records.headers, "events.column", source) for name in marking),
    }
    return [*BOOKKEEPING, *(key for key in records.headers if key in used or not key.startswith(OTHER))]


def _usual(kept: pd.DataFrame, key: str) -> float | None:
    values = column_or_blank(kept, key, float)
    return float(values[values > 0].median()) if (values > 0).any() else None


def _set_aside(impossible: pd.DataFrame, records: Records) -> dict[str, int]:
    counts = Counter({records.header(key): int(count) for key, count in impossible.sum().items()})
    return dict(sorted((counts + Counter(records.unreadable)).items()))


def _examples(frame: pd.DataFrame, reason: pd.Series) -> dict[str, tuple[Example, ...]]:
    """The first, a middle and the last row under each reason."""

    def example(label: int) -> Example:
        row = frame.loc[label].dropna()
        day = row["sale_date"].date() if "sale_date" in row else None
        return Example(
            row["file"], int(row["row"]), row.get("price"), row.get("living_area"), day, row.get("property_type")
        )

    return {
        str(why): tuple(example(labels[place]) for place in sorted({0, len(labels) // 2, len(labels) - 1}))
        for why, labels in reason.dropna().groupby(reason, observed=True).groups.items()
    }


def _notes_on_places(source: Source, records: Records, located: set[str], placed: int, far: int) -> list[str]:
    notes = places.credit(source.geocoded_files)
    if placed or far:
        notes.append(f"Geocoding placed {placed:,} rows. Results set aside as far from the other homes: {far:,}.")
    for landmark in source.settings.landmarks:
        if landmark.name not in located:
            notes.append(f"{landmark.name} has no coordinates yet; housing-report geocode looks them up.")
        elif "latitude" not in records.frame:
            notes.append(f"The distance to {landmark.name} needs the homes' latitude and longitude.")
    return notes
