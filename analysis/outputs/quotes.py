"""What an author can quote from a study, and the ways to write each value."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date
from typing import Any

from analysis.outputs.export import plain, study_data
from analysis.present import claims, formats
from analysis.results import Results
from analysis.stats.intervals import Estimate

# A row of a list is named by these cells, so that a name means the same row after the data change.
ROW_NAMES = ("month", "quarter", "by", "name", "column", "property_type", "feature", "change")
ESTIMATE_FIELDS = ("value", "low", "high")


def quotable(results: Results) -> dict[str, Any]:
    """The study's entry of results.json, and how a published study compares with it."""
    data, published = study_data(results), results.settings.published
    if not published:
        return data
    scores = results.comparison.scores if results.comparison else {}
    errors: dict[str, dict[str, Any]] = {}
    for error in published.errors:
        errors[error.model] = {"train_rmse": error.train_rmse, "test_rmse": error.test_rmse}
        if score := scores.get(error.model):
            errors[error.model]["verdict"] = claims.models.against_interval(error.test_rmse, score.test_rmse)
    effects = results.effects.published if results.effects else ()
    comparison = {"models": errors, "effects_compared": len(effects), "effects_agreeing": len(claims.agreeing(effects))}
    return data | {"published": plain({"source": published.source, **comparison})}


def by_name(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every single value, under its dotted name."""
    if isinstance(value, list):
        value = _named_rows(value)
    if not isinstance(value, dict):
        yield name, value
        return
    for key, item in value.items():
        yield from by_name(item, f"{name}.{key}" if name else str(key))


def name_to_use(value: Any, asked: str) -> str | None:
    """The lasting name for one that picks a row by its position, or by a name that several rows share."""
    if not asked:
        return ""
    if not isinstance(value, list | dict):
        return None
    named = _named_rows(value) if isinstance(value, list) else value
    spellings = [(name, name) for name in named]
    if isinstance(value, list):
        names = row_names(value)
        spellings += [(str(position), name) for position, name in enumerate(names)]
        spellings += zip(map(_row_name, value), names, strict=True)
    for spelling, name in spellings:
        is_start = spelling and f"{asked}.".startswith(f"{spelling}.")
        if is_start and (rest := name_to_use(named[name], asked[len(spelling) + 1 :])) is not None:
            return f"{name}.{rest}" if rest else name
    return None


def row_names(rows: list[Any]) -> list[str]:
    """Plain numbers, such as the two ends of an interval, have a fixed order and so go by position."""
    names = list(map(_row_name, rows))
    shared = {name for name, count in Counter(names).items() if count > 1}
    return [
        (f"{name}.{_step_name(row)}" if name in shared else name) if name else str(position)
        for position, (name, row) in enumerate(zip(names, rows, strict=True))
    ]


def _named_rows(rows: list[Any]) -> dict[str, Any]:
    in_time_order = rows and isinstance(rows[0], dict) and ("month" in rows[0] or "quarter" in rows[0])
    return dict(zip(row_names(rows), rows, strict=True)) | ({"last": rows[-1]} if in_time_order else {})


def _row_name(row: Any) -> str:
    if not isinstance(row, dict):
        return ""
    if words := [row[key] for key in ROW_NAMES if row.get(key) and isinstance(row[key], str)]:
        return ".".join(words)
    if "months" in row:
        return f"{row['months']}m"
    return f"from-{row['low']:.0f}" if "sales_year_before" in row else row.get("label", "")


def _step_name(row: dict[str, Any]) -> str:
    """A feature's several steps are told apart by where each ends."""
    end = row.get("to", row.get("label"))
    return f"to-{end:g}" if isinstance(end, float | int) else str(end)


class Rows(list[Any]):
    """A list in notes.md. A row goes by its name, or is the first or the last."""

    def __getitem__(self, key: Any) -> Any:
        rows = list(self)
        if isinstance(key, str):
            return _named_rows(rows)[key]
        if isinstance(key, int) and key not in (0, -1) and _row_name(rows[key]):
            raise ValueError(f'a row\'s position changes with the data, so write ["{row_names(rows)[key]}"] for it')
        return rows[key]

    def __dir__(self) -> list[str]:
        """These are suggested for a name that is no row's."""
        return list(_named_rows(list(self)))


def with_named_rows(value: Any) -> Any:
    if isinstance(value, list):
        return Rows(map(with_named_rows, value))
    return {key: with_named_rows(item) for key, item in value.items()} if isinstance(value, dict) else value


def _estimate(fields: dict[str, float]) -> Estimate:
    return Estimate(*(fields[end] for end in ESTIMATE_FIELDS))


def ways_to_write(results: Results) -> dict[str, Callable[..., str]]:
    """A shortcode's formats, which are also the filters of notes.md."""
    voice = formats.Voice.of(results.sales)
    return {
        "exact": voice.exact,
        "money": voice.money,
        "about": lambda fields: voice.about(_estimate(fields)),
        "between": lambda fields: voice.between(_estimate(fields), signed=fields["low"] < 0),
        "count": formats.count,
        "percent": formats.percent,
        "decimal": formats.decimal,
        "day": lambda written: formats.day(date.fromisoformat(written[:10])),
        "month": formats.named_month,
        "model": formats.model_phrase,
    }
