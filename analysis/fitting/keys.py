"""The keys of the cache: a hash of a stage's inputs, and of the code and libraries that it runs on."""

import hashlib
import json
import platform
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from analysis.assets import PACKAGE, bundled
from analysis.sources import Source

# A layer imports only from those before it, so a stage depends on no code after its own layer.
LAYERS = (
    "errors", "garbage", "assets", "progress", "settings", "sources", "stats", "sales", "results", "models",
    "fitting", "findings", "present", "outputs", "pipeline", "project", "cli",
)  # fmt: skip
LIBRARIES = (
    "pandas", "numpy", "scipy", "scikit-learn", "geopy", "matplotlib", "pyarrow", "pydantic", "python-calamine",
    "charset-normalizer", "babel", "pyproj", "jinja2", "pyyaml",
)  # fmt: skip


def key_of(layer: str, *inputs: object) -> str:
    """`layer` is the one that does the stage's work."""
    return hashlib.sha256(json.dumps([_software(layer), *inputs], default=str).encode()).hexdigest()


def source_content(source: Source) -> list[object]:
    files = [(path.name, file_content(path)) for path in source.inputs]
    return [source.name, source.settings.model_dump_json(), files]


def sales_key(source: Source, content: list[object]) -> str:
    """`value` shows addresses, of the same sales."""
    name, _, files = content
    return key_of("sales", name, source.with_settings(show_addresses=False).settings.model_dump_json(), files)


def file_content(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _software(layer: str) -> list[str]:
    files = [path for name in (*LAYERS[: LAYERS.index(layer) + 1], "pipeline") for path in _files_of(name)]
    if layer == "cli":
        files.append(PACKAGE / "__init__.py")  # which has the version
    if layer == "present":
        files += sorted((bundled() / "report" / "fonts").glob("*.ttf"))
    return [*_libraries(), *map(file_content, files)]


@cache
def _libraries() -> list[str]:
    return [sys.platform, platform.machine(), platform.python_version(), *map(version, LIBRARIES)]


def _files_of(layer: str) -> list[Path]:
    found = (PACKAGE / f"{layer}.py", *sorted((PACKAGE / layer).rglob("*")))
    return [path for path in found if path.suffix in (".py", ".toml") and path.is_file()]
