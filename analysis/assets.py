"""Where the templates, theme and example data are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def bundled() -> Path:
    """The folder laid out like the repository: inside an installed wheel, or the checkout itself."""
    inside_wheel = PACKAGE / "bundled"
    return inside_wheel if inside_wheel.is_dir() else PACKAGE.parent
