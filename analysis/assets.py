"""Where the templates, theme and example data are."""

import re
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
NOT_SOURCE = re.compile(r"^report/(studies|chapters|\.studies-\w+)/|^analysis/bundled/|__pycache__|_files/|\.DS_Store")


def bundled() -> Path:
    """The folder laid out like the repository: inside an installed wheel, or the checkout itself."""
    inside_wheel = PACKAGE / "bundled"
    return inside_wheel if inside_wheel.is_dir() else PACKAGE.parent


def example_study() -> Path:
    return bundled() / "data" / "ames"


def files_under(root: Path, *entries: str) -> dict[str, Path]:
    """The source files among some entries of a folder, by relative path."""
    found = (path for entry in entries for path in (root / entry, *sorted((root / entry).rglob("*"))))
    named = {path.relative_to(root).as_posix(): path for path in found if path.is_file()}
    return {name: path for name, path in named.items() if not NOT_SOURCE.search(name)}
