"""Clean sales, and the account of how they were read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from analysis.receipts import Receipt
from analysis.roles import role_named, zip_first
from analysis.sales.calendar import Calendar
from analysis.sales.columns.remarks import REMARKS, Lists
from analysis.sales.reading.text import has_values, level_key
from analysis.settings import Join

MIN_HOMES_TO_MODEL = 60
MIN_LEVEL_SALES = 10
MIN_SALES_FOR_MEDIAN = 5  # A median of fewer sales gives single prices away, so none is published.
FEW_VALUES = 15  # A number with fewer distinct values is more like a category.
MILE_KM = 1.609344
BLANK = ""  # This is the level of a missing category.
# Words in capitals, and not a code.
SHOUTED = re.compile(r"(\d+ )?(?=.*[A-Z]{5}|.*[A-Z]{4} [A-Z]{3}|.*[A-Z]{3} [A-Z]{4})[A-Z ./-]+")


@dataclass(frozen=True)
class Units:
    currency: str = "$"  # It is empty for a metric table that names none.
    metric: bool = False

    @property
    def area(self) -> str:
        return "m²" if self.metric else "sq ft"

    @property
    def area_in_words(self) -> str:
        return "square metre" if self.metric else "square foot"

    @property
    def distance(self) -> str:
        return "km" if self.metric else "mile"

    @property
    def distances(self) -> str:
        return "km" if self.metric else "miles"

    @property
    def distance_km(self) -> float:
        return 1.0 if self.metric else MILE_KM


@dataclass(frozen=True)
class Column:
    """A predictor. `key` names it in `Sales.frame`."""

    key: str
    kind: Literal["number", "category", "date"] = "number"
    label: str = ""
    headers: tuple[str, ...] = ()
    unit: str = ""
    fill: str = "median"
    always: bool = False
    # "linear": every model; "flexible": the forest and the valuation; "valuation": that alone.
    scope: Literal["linear", "flexible", "valuation"] = "linear"
    level_labels: dict[str, str] = field(default_factory=dict, hash=False)
    # Whether an output may print its values. One that we cannot identify counts only among the "other features".
    shown: bool = True

    def level(self, value: str) -> str:
        is_shouted = role_named(self.key).kind == "name" and SHOUTED.fullmatch(value)
        return self.level_labels.get(level_key(value), value.title() if is_shouted else value or "not given")

    @property
    def blank_means_none(self) -> bool:
        return BLANK in self.level_labels


@dataclass(frozen=True)
class Habits:
    """How the sales were written, so that a home to value is read like them and not like the homes beside it."""

    # Each header's key leads to its role, or to "" for none.
    roles: dict[str, str] = field(default_factory=dict, hash=False)
    decimal: str | None = None
    date_order: str | None = None
    stale_unit: str | None = None  # The headers name this unit, though the numbers were converted from it.
    usual_lot: float | None = None
    usual_price: float | None = None

    def filled_from(self, other: "Habits") -> "Habits":
        return Habits(
            other.roles | self.roles,
            self.decimal or other.decimal,
            self.date_order or other.date_order,
            self.stale_unit or other.stale_unit,
        )


@dataclass(frozen=True)
class FileReport:
    name: str
    rows: int | None  # Only a table of sales has a count of rows.
    checksum: str
    receipt: Receipt | None = None  # Only a download has one.


@dataclass(frozen=True)
class JoinReport:
    file: str
    on: str
    matched: int
    unmatched: int
    repeated_keys: int
    several_buildings: int = 0  # So many rows took the largest of their parcel's buildings.


@dataclass(frozen=True)
class NonMarket:
    header: str
    values: tuple[str, ...]
    count: int


@dataclass(frozen=True)
class Example:
    """A row that was left out, with nothing that names a person or an address."""

    file: str
    row: int
    price: float | None
    living_area: float | None
    sale_date: date | None
    property_type: str | None


@dataclass(frozen=True)
class Place:
    name: str
    latitude: float
    longitude: float


ShapeKind = Literal["water", "river", "boundary", "street", "through street", "main street", "highway"]


@dataclass(frozen=True, eq=False)
class Shape:
    """All that the map layers hold of one kind and name."""

    kind: ShapeKind
    name: str
    points: np.ndarray  # Each row is a longitude and a latitude, and a row of NaN ends each line or ring.


@dataclass(frozen=True)
class MapLayers:
    shapes: tuple[Shape, ...] = ()
    credits: tuple[str, ...] = ()


@dataclass(frozen=True)
class Boundaries:
    """One kind of area from a boundary file."""

    key: str  # This names its column in `Sales.frame`.
    label: str
    shapes: dict[str, bytes] = field(hash=False)  # Each area's name leads to its outline in degrees, as WKB.


@dataclass(frozen=True)
class Series:
    """A price level, a mortgage rate or an income, by month."""

    values: pd.Series  # It has every month from the first to the last, and a long gap is blank.
    step: int  # Each value that was given stands for this many months.
    bridged: pd.PeriodIndex

    def at(self, months: pd.PeriodIndex) -> np.ndarray:
        """Blank where the series does not reach, since no value is ever carried forward."""
        return self.values.reindex(months).to_numpy()

    def over(self, months: pd.PeriodIndex, window: int) -> np.ndarray:
        """The mean of the window that ends in each month."""
        return self.values.rolling(window).mean().reindex(months).to_numpy()


@dataclass(frozen=True)
class Sales:
    """`frame` has a row per sale, in an order that depends on nothing but the sales themselves.

    Its columns are the roles, the other predictors, and `home` (identity), `identified` (that identity
    is one real home, and not a description that several may share), `draw` (its seeded hash, from 0 to 1),
    `part` (training, validation or test), `market` (an ordinary sale), `recent` (of the period that "typical" speaks
    of), `file` and `row` (where it was read).
    """

    frame: pd.DataFrame
    listings: pd.DataFrame  # In a study of sales, these are the homes on offer, each with its `status`.
    price_kind: Literal["sold", "asking"]
    units: Units
    predictors: tuple[Column, ...]
    headers: dict[str, tuple[str, ...]]
    dropped: dict[str, int]
    excluded: dict[str, str]  # Each header leads to the reason why it is no predictor.
    impossible: dict[str, int]  # Each header leads to the number of its values that were set aside.
    non_market: tuple[NonMarket, ...]  # These marks were found, whether their sales were dropped or kept.
    landmarks: tuple[Place, ...]
    notes: tuple[str, ...]
    aliases: pd.Series  # Any key that a home was seen under leads to its `home`.
    seed: int
    capped: bool  # A download seems to have been cut off at a limit, so counts say nothing of the market.
    as_of: date | None  # The valuation date is the setting, or else the latest sale's date.
    files: tuple[FileReport, ...] = ()
    join_rules: tuple[Join, ...] = ()  # These are the settings', after any that was made with no setting.
    joins: tuple[JoinReport, ...] = ()
    examples: dict[str, tuple[Example, ...]] = field(default_factory=dict)  # Each reason in `dropped` has a few.
    habits: Habits = field(default_factory=Habits)
    texts: tuple[str, ...] = ()  # The valuation reads these columns of cleaned text: remarks, and lists of features.
    lists: Lists = field(default_factory=Lists)
    offers: pd.DataFrame | None = None  # These are all the listings, sold or not, as `rows.offers` gives them.
    map_layers: MapLayers = field(default_factory=MapLayers)
    calendar: Calendar | None = None  # A study with no dates has none.
    boundaries: tuple[Boundaries, ...] = ()
    series: Mapping[str, Series] = field(default_factory=dict)  # They go by their names under [series].

    @property
    def without_remarks(self) -> "Sales":
        return replace(self, texts=tuple(key for key in self.texts if key != REMARKS))

    @property
    def rows_kept(self) -> int:
        return len(self.frame)

    @property
    def rows_read(self) -> int:
        return self.rows_kept + sum(self.dropped.values())

    @property
    def median_price(self) -> float:
        return float(self.frame["price"].median())

    @property
    def learning(self) -> pd.DataFrame:
        """The training and validation rows, which every model but the normal equation learns from."""
        return self.frame[self.frame["part"] != "test"]

    @property
    def test(self) -> pd.DataFrame:
        return self.frame[self.frame["part"] == "test"]

    @property
    def can_model(self) -> bool:
        parts = self.frame["part"].value_counts()
        return self.rows_kept >= MIN_HOMES_TO_MODEL and len(parts) == 3 and parts.min() >= 2

    def __getstate__(self) -> dict[str, object]:
        """A copy, since one thread may fill a cached property while another pickles this for a worker."""
        return dict(vars(self))

    @cached_property
    def towns(self) -> frozenset[str]:
        """Their names, in lower case."""
        return frozenset(map(str.casefold, self.frame["city"].dropna().unique()) if self.has("city") else ())

    def has(self, *keys: str) -> bool:
        return all(has_values(self.frame, key) for key in keys)

    def columns(self, *scopes: str) -> tuple[Column, ...]:
        return tuple(column for column in self.predictors if column.scope in scopes)

    def column(self, key: str) -> Column | None:
        return next((column for column in self.predictors if column.key == key), None)

    def boundaries_of(self, key: str) -> Boundaries | None:
        return next((each for each in self.boundaries if each.key == key), None)

    @property
    def leading_place(self) -> Column | None:
        """What a ratio study divides the homes by: the author's own areas, or else as `area_column` does."""
        keys = [*(each.key for each in self.boundaries), *zip_first(self.frame)]
        columns = [column for column in map(self.column, keys) if column and column.shown]
        return next((each for each in columns if self.boundaries_of(each.key)), self.area_column) or next(
            iter(columns), None
        )

    @property
    def area_column(self) -> Column | None:
        """What groups homes by place in the linear models: the ZIP code, or else the smallest kind of place."""
        usable = {column.key: column for column in self.columns("linear")}
        return next((usable[key] for key in zip_first(usable)), None)
