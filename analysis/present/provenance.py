"""What a reader needs to make the same report again, less whatever is private."""

import json
import platform
from datetime import date
from importlib.metadata import version
from pathlib import PureWindowsPath
from typing import Any

from analysis import __version__
from analysis.results import Results
from analysis.roles import role_named
from analysis.sales.columns.stack import find_column
from analysis.sales.columns.vocabulary import never_reason

LIBRARIES = (
    "pandas", "numpy", "scipy", "scikit-learn", "geopy", "matplotlib", "jinja2", "pyarrow", "pydantic",
    "python-calamine", "charset-normalizer",
)  # fmt: skip
SHOWN_ELSEWHERE = {
    "title",
    "source",
    "author",
    "prepared_by",
    "seed",
    "published",
    "geocoder",
    "show_addresses",
    "downloads",
}
PREPARERS = {"rates"}  # These change only a private valuation.
ONLY_COUNTED = ("labels", "levels", "units", "homes")


def versions() -> dict[str, str]:
    return {
        "housing-report": __version__,
        "Python": platform.python_version(),
        **{name: version(name) for name in LIBRARIES},
    }


def downloads(results: Results) -> list[tuple[str, str, date]]:
    """Each downloaded file's name, its address with no secret in it, and the day when it was fetched."""
    files = results.sales.files
    return [
        (file.name, file.receipt.address, date.fromisoformat(file.receipt.fetched)) for file in files if file.receipt
    ]


def settings_lines(results: Results) -> list[str]:
    values = results.settings.model_dump(mode="json", exclude_defaults=True, exclude=SHOWN_ELSEWHERE | PREPARERS)
    for landmark in values.get("landmarks", []):
        landmark.pop("address", None)
    for join in (*values.get("joins", []), *values.get("areas", [])):
        join["file"] = PureWindowsPath(join["file"]).name  # A Windows path splits at either kind of slash.
    for name, given in results.settings.series.tables.items():
        values["series"][name] = "a download" if "://" in given else PureWindowsPath(given).name
    if "map_layers" in values:
        values["map_layers"] = [PureWindowsPath(name).name for name in values["map_layers"]]
    if "homes_file" in values:
        values["homes_file"] = PureWindowsPath(values["homes_file"]).name
    for rule in (*values.get("filters", []), *(each for each in values.get("events", []) if "column" in each)):
        key = find_column(rule["column"], results.sales.headers)
        is_hidden = any(column.key == key and not column.shown for column in results.sales.predictors)
        if role_named(key or "").private or is_hidden or never_reason(rule["column"]):
            rule |= {
                side: f"{len(rule[side])} values, not shown" for side in ("keep", "drop", "values") if side in rule
            }
    counts = ", ".join(f"{key} {len(values.pop(key))}" for key in ONLY_COUNTED if key in values)
    return [f"{key}: {_written(value)}" for key, value in values.items()] + [f"entries under: {counts}"] * bool(counts)


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key} = {_written(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(f"({_written(item)})" if isinstance(item, dict) else _written(item) for item in value)
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
