"""A table of home sales goes in; a website and a PDF come out."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path

    import pandas as pd

    from analysis.fitting.estimator import Valuer
    from analysis.project.loaded import LoadedStudy

__all__ = ["Valuer", "load_study"]
__version__ = "0.4.0"
NO_CACHE = "HOUSING_REPORT_NO_CACHE"  # This is --no-cache for what Quarto runs, which takes no options of ours.


def notice(text: str) -> None:
    """Something the user should know that stops nothing. Unless logging is set up, it goes to standard error."""
    logging.getLogger(__name__).warning("Note: %s", text)


def load_study(study: str | Path | pd.DataFrame, settings: Mapping[str, Any] | str | Path | None = None) -> LoadedStudy:
    """Return a study's results, which can also value homes, give tables and figures, and compare models.

    The models that a render fitted are reused, from the user's cache.

    Parameters
    ----------
    study : str, path or DataFrame
        The name of a study in the Quarto project that holds the working directory, the path of a table or of a
        study's folder, or a table of sales.
    settings : dict or path, optional
        What a study.toml would hold, or the path of one. They replace the study's own.

    Examples
    --------
    >>> study = load_study("town")
    >>> study.title, "living_area" in study.sales.frame
    ('Town', True)
    """
    from analysis.project.loaded import load

    notices = logging.getLogger(__name__)
    notices.disabled = True  # They name local paths, and what a cell prints is published.
    try:
        return load(study, settings)
    finally:
        notices.disabled = False


def __getattr__(name: str) -> type[Valuer]:
    """`Valuer` is imported when it is first asked for, so that a command starts without scikit-learn."""
    if name != "Valuer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from analysis.fitting.estimator import Valuer

    return Valuer
