"""A study's chapters, and the names that their templates see."""

from collections.abc import Callable
from typing import Any

from analysis.present import claims, formats, phrases, provenance, questions, sentences
from analysis.sales.table import MIN_HOMES_TO_MODEL

# A chapter's template, and the name in `Page.context` without which it is left out. Answers come before evidence.
CHAPTERS = {
    "market": "description",
    "places": "has_places",
    "features": "has_worth",
    "homes": "has_homes",
    "assessments": "assessments",
    "data": "description",
    "linear": "effects",
    "models": "comparison",
}
FILTERS: tuple[Callable[..., Any], ...] = (
    formats.decimal_with_range,
    formats.duration,
    formats.months_of,
    formats.quarter,
    formats.share,
    formats.share_range,
    formats.short_period,
    formats.size_of_change,
    formats.spelled,
    formats.with_article,
)
GLOBALS = {
    "claims": claims,
    "phrases": phrases,
    "provenance": provenance,
    "questions": questions,
    "sentences": sentences,
    "minimum_homes": MIN_HOMES_TO_MODEL,
}
