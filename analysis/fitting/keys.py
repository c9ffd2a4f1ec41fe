"""The keys of the cache: a hash of a stage's inputs, and of the code and libraries that it runs on."""

import hashlib
import json
import platform
import sys
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from analysis.assets import PACKAGE, bundled
from analysis.fitting.cache import Cache
from analysis.inputs import Record
from analysis.sources import Source

# A layer imports only from those before it, so a stage depends on no code after its own layer.
LAYERS = (
    "errors", "garbage", "inputs", "assets", "progress", "web", "roles", "toml_statements", "settings_mistakes",
    "settings", "receipts", "own_outputs", "sources", "stats", "sales", "results", "models", "fitting", "findings",
    "present", "outputs", "pipeline", "downloads", "project", "cli",
)  # fmt: skip
LIBRARIES = (
    "pandas", "numpy", "scipy", "scikit-learn", "geopy", "matplotlib", "pyarrow", "pydantic", "python-calamine",
    "charset-normalizer", "babel", "pyproj", "jinja2", "pyyaml", "pyogrio", "shapely",
)  # fmt: skip


def key_of(layer: str, *inputs: object) -> str:
    """`layer` is the one that does the stage's work."""
    return hashlib.sha256(json.dumps([_software(layer), *inputs], default=str).encode()).hexdigest()


@dataclass(frozen=True)
class Stage:
    """Work on a user's files, whose result is cached under what it was asked and what it then read.

    The record of what it read is cached too. While that record is current, the key is known without doing the work.
    """

    cache: Cache
    layer: str
    options: object  # This is all that the stage is given, but for the paths.
    paths: tuple[Path | None, ...]

    def key(self, record: Record) -> str:
        return key_of(self.layer, self.options, [path and path.name for path in self.paths], record.content())

    def current_record(self) -> Record | None:
        """What the work read last time, if all of that is still as it was."""
        record: Record | None = self.cache.get(self._record_key())
        return record if record is not None and record.is_current() else None

    def result(self, record: Record) -> Any | None:
        return self.cache.get(self.key(record))

    def remember(self, record: Record) -> None:
        self.cache.put(self._record_key(), record)

    def keep(self, record: Record, result: object) -> None:
        """Nothing is kept if a file changed during the work, which would put new numbers under an old key."""
        if self.cache.folder and record.is_current():
            self.cache.put(self.key(record), result)
            self.remember(record)

    def _record_key(self) -> str:
        return key_of(self.layer, "record", self.options, [path and path.absolute() for path in self.paths])


def study_stage(cache: Cache, layer: str, source: Source, *other_paths: Path | None) -> Stage:
    paths = (*source.tables, source.settings_path, source.folder, *other_paths)
    return Stage(cache, layer, [source.name, source.settings.model_dump_json()], paths)


def sales_stage(cache: Cache, source: Source) -> Stage:
    """`value` shows addresses and a report does not, but both start from the same sales."""
    return study_stage(cache, "sales", source.with_settings(show_addresses=False))


def file_content(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _software(layer: str) -> list[str]:
    files = [path for name in (*LAYERS[: LAYERS.index(layer) + 1], "pipeline") for path in _files_of(name)]
    if layer == "cli":
        files.append(PACKAGE / "__init__.py")  # This file has the version.
    if layer == "present":
        files += sorted((bundled() / "report" / "fonts").glob("*.ttf"))
    return [*_libraries(), *map(file_content, files)]


@cache
def _libraries() -> list[str]:
    return [sys.platform, platform.machine(), platform.python_version(), *map(version, LIBRARIES)]


def _files_of(layer: str) -> list[Path]:
    found = (*sorted(PACKAGE.glob(f"{layer}.*")), *sorted((PACKAGE / layer).rglob("*")))
    return [path for path in found if path.suffix in (".py", ".toml") and path.is_file()]
