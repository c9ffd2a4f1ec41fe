"""A table of home sales goes in; a website and a PDF come out."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from analysis.results import Results

__version__ = "0.2.0"
NO_CACHE = "HOUSING_REPORT_NO_CACHE"  # --no-cache for what Quarto runs, which takes no options of ours


def notice(text: str) -> None:
    """Something the user should know that stops nothing. Unless logging is set up, it goes to standard error."""
    logging.getLogger(__name__).warning("Note: %s", text)


def load_study(study: str | Path) -> Results:
    """Return a study's results, with its clean sales as `.sales.frame`.

    `study` is the name of a study in the Quarto project that holds the working directory, or the path
    of a table or of a study's folder. The models that a render fitted are reused, from the user's cache.
    """
    from analysis.project.studies import load_results

    notices = logging.getLogger(__name__)
    notices.disabled = True  # they name local paths, and what a cell prints is published
    try:
        return load_results(study)
    finally:
        notices.disabled = False
