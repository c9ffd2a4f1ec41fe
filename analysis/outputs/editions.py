"""A project's folder of editions."""

from pathlib import Path

from pydantic import ValidationError

from analysis import inputs
from analysis.errors import InputError
from analysis.present.editions import Edition

EDITIONS = "editions"


def edition_files(root: Path) -> list[Path]:
    """The oldest first. Each name starts with the edition's number."""
    return inputs.files_matching(root, f"{EDITIONS}/[0-9]*.json")


def read_edition(path: Path) -> Edition:
    try:
        return Edition.model_validate_json(inputs.used(path).read_bytes())
    except ValidationError:
        raise InputError(path, "this edition cannot be read.", "Restore it from git, or delete it.") from None
