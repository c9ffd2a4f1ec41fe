"""A project's folder of editions, and what the next report takes from them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from analysis import inputs
from analysis.errors import InputError
from analysis.outputs.brief import BriefWriter, monthly_page
from analysis.present import formats
from analysis.present.editions import Edition, Figures, since
from analysis.present.page import Study

EDITIONS = "editions"


def edition_files(root: Path) -> list[Path]:
    """The oldest first. Each name starts with the edition's number."""
    return inputs.files_matching(root, f"{EDITIONS}/[0-9]*.json")


def read_edition(path: Path) -> Edition:
    try:
        return Edition.model_validate_json(inputs.used(path).read_bytes())
    except ValidationError:
        raise InputError(path, "this edition cannot be read.", "Restore it from git, or delete it.") from None


def with_editions(
    study: Study, published: Mapping[str, Any], editions: Sequence[Edition], briefs: BriefWriter
) -> Study:
    """The study with what is new since the last edition, and every month's brief. `published` is its results.json."""
    results, now = study.results, Figures.of(published)
    found = since(editions, results.name, now, formats.Voice.of(results.sales))
    if now.latest_month and (page := monthly_page(results, briefs)):
        found = replace(found, briefs=dict(sorted((found.briefs | {now.latest_month: page}).items(), reverse=True)))
    return replace(study, since=found)
