"""study.toml, validated."""

import datetime
import re
from collections.abc import Mapping
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from analysis import settings_mistakes, toml_statements
from analysis.errors import Answer, Mistakes
from analysis.roles import OTHER_PLACE, ROLES, VALUE_PART


def _known_role(name: str) -> str:
    if name not in ROLES:
        raise ValueError("no such role")
    return name


Role = Annotated[str, AfterValidator(_known_role)]
FillRule = Literal["median", "mean", "mode", "zero"]
Criterion = Literal["squared_error", "absolute_error", "poisson"]
ModelName = Literal[
    "normal_equation", "stepwise_f_score", "stepwise_forest_order", "random_forest", "additive", "valuation"
]
RowRule = Literal[
    "repeats", "plans", "rentals", "ended", "not_homes", "several_homes", "lots", "resold", "contradicted", "errors"
]
Cell = str | int | float | date
SUMMED = "assessed_value"
WEB_ADDRESS = r"^(?i:https?)://[^/\s]"
# The table cannot be read as the author means it without these.
HOW_TO_READ = ("joins", "areas", "landmarks", "downloads", "columns", "sheet", "encoding")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)


class Landmark(Section):
    name: str = Field(min_length=1)
    latitude: float | None = Field(default=None, ge=-90, le=90)
    longitude: float | None = Field(default=None, ge=-180, le=180)
    address: str | None = None

    @model_validator(mode="after")
    def has_a_place(self) -> Self:
        if (self.latitude is None) != (self.longitude is None) or (self.latitude is None and not self.address):
            raise ValueError("a landmark needs latitude and longitude, or an address")
        return self


class Filter(Section):
    column: str
    min: float | date | None = None
    max: float | date | None = None
    keep: list[Cell] | None = None
    drop: list[Cell] | None = None
    reason: str | None = None

    @model_validator(mode="after")
    def has_a_rule(self) -> Self:
        if all(rule is None for rule in (self.min, self.max, self.keep, self.drop)):
            raise ValueError("a filter needs min, max, keep or drop")
        return self


class Join(Section):
    file: str
    on: str | list[str] = Field(min_length=1)
    key: str | list[str] | None = None

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each column of the key, as the sales and as the file call it."""
        ours, theirs = ([names] if isinstance(names, str) else names for names in (self.on, self.key or self.on))
        if len(ours) != len(theirs):
            raise ValueError("a join's on and key must name the same number of columns")
        return list(zip(ours, theirs, strict=True))

    @model_validator(mode="after")
    def keys_are_paired(self) -> Self:
        assert self.pairs
        return self


class Areas(Section):
    file: str
    name: str | None = None
    label: str = Field(default="District", pattern=r"\w")

    @property
    def key(self) -> str:
        """This names the column of the areas among the sales."""
        return f"{OTHER_PLACE}area {self.label.casefold()}"


class Download(Section):
    url: str = Field(pattern=WEB_ADDRESS)
    file: str | None = Field(default=None, pattern=r'^[^./\\:*?"<>|~\x00-\x1f][^/\\:*?"<>|\x00-\x1f]*$')
    keep: list[str] = []
    token_env: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")


class Series(Section):
    inflation: str | None = None
    mortgage_rate: str | None = None
    income: str | Annotated[float, Field(gt=0)] | None = None

    @property
    def tables(self) -> dict[str, str]:
        """The file or the web address of each series that is a table."""
        return {name: given for name, given in self if isinstance(given, str)}


class Event(Section):
    name: str = Field(min_length=1)
    date: datetime.date
    latitude: float | None = Field(default=None, ge=-90, le=90)
    longitude: float | None = Field(default=None, ge=-180, le=180)
    radius: float | None = Field(default=None, gt=0)
    column: str | None = None
    values: list[Cell] | None = Field(default=None, min_length=1)

    @model_validator(mode="after")
    def touches_some_homes(self) -> Self:
        given = {name for name, value in self if value is not None} - {"name", "date"}
        if given not in ({"latitude", "longitude", "radius"}, {"column", "values"}):
            raise ValueError("an event needs either latitude, longitude and radius, or a column and its values")
        return self


class Predictors(Section):
    exclude: list[str] = []
    include: list[str] = []
    always: list[str] = []
    categories: list[str] = []


class Forest(Section):
    search: Literal["staged", "full"] = "staged"
    criteria: list[Criterion] = Field(default=["squared_error"], min_length=1)


class Geocoder(Section):
    provider: Literal["nominatim", "google", "census"] = "nominatim"
    server: str | None = Field(default=None, pattern=r"^https?://[^/\s]+")
    region: str | None = None
    contact: str | None = None
    timeout: float = Field(default=10, gt=0)
    delay: float | None = Field(default=None, ge=0)


class PublishedEffect(Section):
    column: str
    homes: Literal["small", "large"] | None = None
    dollars: float | None = None
    power: float = 1.0
    levels: dict[str, float] = {}

    @model_validator(mode="after")
    def has_a_figure(self) -> Self:
        if (self.dollars is None) == (not self.levels):
            raise ValueError("a published effect needs either dollars or levels")
        return self


class PublishedError(Section):
    model: ModelName
    train_rmse: float
    test_rmse: float


class Published(Section):
    source: str
    effects: list[PublishedEffect] = []
    errors: list[PublishedError] = []


class Settings(Section):
    title: str | None = None
    source: str | None = None
    author: str | None = None
    prepared_by: str | None = None
    chapters: list[str] | None = None
    seed: int = Field(default=0, ge=0, lt=2**31)
    as_of: date | None = None
    currency: Annotated[str, Field(pattern=r'^[^\s\d{}<>\\"]{1,4}$')] | None = None
    price_scale: float | None = Field(default=None, gt=0)
    crs: str | int | None = None
    area_unit: Literal["sqft", "sqm"] | None = None
    lot_unit: Literal["sqft", "sqm", "acres", "hectares"] | None = None
    date_order: Literal["month-first", "day-first", "year-first"] | None = None
    date_format: str | None = Field(default=None, pattern="%[Yy]")
    year_offset: int = Field(default=0, ge=-3000, le=3000)
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    sheet: str | None = None
    price_kind: Literal["sold", "asking"] | None = None
    min_price: float = Field(default=10_000, gt=0)
    non_market: Literal["drop", "keep"] = "drop"
    housing: Literal["newer", "older", "other"] | None = None
    keep_types: list[str] = []
    keep_rows: list[RowRule] = []
    show_addresses: bool = False
    publish_addresses: bool = False
    map_layers: list[str] = []
    homes_file: str | None = None
    homes: list[dict[str, Cell]] = []
    columns: dict[Role, str | list[str]] = {}
    labels: dict[str, str] = {}
    units: dict[str, str] = {}
    levels: dict[str, dict[str, str]] = {}
    rates: dict[str, float] = {}
    fill: dict[str, FillRule] = {}
    predictors: Predictors = Field(default_factory=Predictors)
    filters: list[Filter] = []
    landmarks: list[Landmark] = []
    joins: list[Join] = []
    areas: list[Areas] = []
    downloads: list[Download] = []
    series: Series = Field(default_factory=Series)
    events: list[Event] = []
    forest: Forest = Field(default_factory=Forest)
    geocoder: Geocoder = Field(default_factory=Geocoder)
    published: Published | None = None

    @model_validator(mode="after")
    def only_a_value_is_summed(self) -> Self:
        if lists := [role for role, named in self.columns.items() if role != SUMMED and isinstance(named, list)]:
            raise ValueError(f"only {SUMMED} may be a list of columns, and {lists[0]} is one")
        return self

    @model_validator(mode="after")
    def names_are_distinct(self) -> Self:
        files = [each.file.casefold() for each in self.downloads if each.file]
        for what, names in (
            ("downloads have the file", files),
            ("events have the name", [each.name for each in self.events]),
        ):
            if repeated := [name for name in names if names.count(name) > 1]:
                raise ValueError(f'two {what} "{repeated[0]}"')
        return self

    @property
    def every_download(self) -> list[Download]:
        """A series that is given by its web address is a download too."""
        listed = {each.url for each in self.downloads}
        addresses = dict.fromkeys(given for given in self.series.tables.values() if re.match(WEB_ADDRESS, given))
        return [*self.downloads, *(Download(url=url) for url in addresses if url not in listed)]

    def answered(self, answer: Answer) -> Self:
        section, _, key = answer.setting.partition(".")
        value = getattr(self, section) | {key: answer.value} if key else answer.value
        value = [*self.joins, Join.model_validate(value)] if section == "joins" else value
        return self.model_copy(update={section: value})

    @property
    def named_columns(self) -> dict[str, str]:
        """`[columns]` with one header for each role. The columns of a sum each get a role of their own."""
        named = {role: header for role, header in self.columns.items() if isinstance(header, str)}
        if isinstance(parts := self.columns.get(SUMMED), list):
            named |= {SUMMED: ""} | {f"{VALUE_PART}{number}": header for number, header in enumerate(parts)}
        return named


def read_settings(path: Path | None) -> Settings:
    if path is None:
        return Settings()
    settings, _ = sound_part(path, mistakes := Mistakes())
    mistakes.stop_if_any()
    return settings


def settings_from(given: Mapping[str, Any] | str | Path | None) -> Settings:
    """From Python: what a study.toml would hold, or the path of one."""
    if not isinstance(given, Mapping):
        return read_settings(None if given is None else Path(given))
    settings, found, _ = _validated(dict(given), "settings")
    (mistakes := Mistakes()).found += found
    mistakes.stop_if_any()
    return settings


def sound_part(path: Path, mistakes: Mistakes) -> tuple[Settings, bool]:
    """The settings that have no mistake, and whether they give the table the columns that all of them would."""
    try:
        values, faults = toml_statements.read(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = "this is not UTF-8 text, which TOML must be."
        mistakes.found.append(settings_mistakes.SettingError(path, line, cause, "Save it as UTF-8."))
        return Settings(), False
    settings, found, faulty = _validated(values, path, is_whole=not faults)
    found += [settings_mistakes.not_toml(path, each) for each in faults]
    mistakes.found += sorted(found, key=lambda each: each.line)
    faulty |= {re.sub(r"^\W*(\w*)(?s:.*)", r"\1", each.text) for each in faults}
    return settings, not any(get_close_matches(name, HOW_TO_READ, cutoff=0.8) for name in faulty)


def _validated(
    values: dict[str, Any], where: Path | str, *, is_whole: bool = True
) -> tuple[Settings, list[settings_mistakes.SettingError], set[str]]:
    """Each faulty setting is left out, since the rules that span several are tried only on sound ones."""
    found, faulty = list[settings_mistakes.SettingError](), set[str]()
    while problems := settings_mistakes.problems(Settings, values):
        # What seems to be missing may only have been left out, or may be on a line that could not be read.
        real = {
            keys: each
            for keys, each in problems.items()
            if not keys or not faulty
            if is_whole or not keys or each[0]["type"] not in ("missing", "value_error")
        }
        found += settings_mistakes.explain(Settings, real, where)
        if () in problems:
            return Settings(), found, set(HOW_TO_READ)
        faulty |= {str(keys[0]) for keys in problems}
        values = _without(values, {keys[:2] for keys in problems})
    return Settings.model_validate(values), found, faulty


def _without(values: dict[str, Any], faulty: set[toml_statements.Keys]) -> dict[str, Any]:
    """A section loses only its faulty keys or items, and goes whole if that changes nothing."""
    kept = {name: value for name, value in values.items() if (name,) not in faulty}
    for name in {str(keys[0]) for keys in faulty} & kept.keys():
        if isinstance(section := kept[name], Mapping):
            kept[name] = {key: value for key, value in section.items() if (name, key) not in faulty}
        elif isinstance(section, list):
            kept[name] = [item for number, item in enumerate(section) if (name, number) not in faulty]
        if kept[name] == section:
            del kept[name]
    return kept
