"""Where the page of each place, type and month is."""

import hashlib
import re
import unicodedata

from analysis.present import phrases
from analysis.sales.table import Sales

LOCAL = "local"  # A study's local markets are in this folder, beside its chapters.
LONGEST_SLUG = 40


def slug_of(text: str) -> str:
    """Safe in a path, an address and a cross-reference. It may be empty."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", letters))[:LONGEST_SLUG].strip("-")


def address_of(key: str, value: str, sales: Sales) -> str:
    """It depends on the value alone, so a link that was shared still leads to that place next month."""
    slug = slug_of(value)
    if slug.replace("-", " ") != value.lower() or "-" in value:  # Another value could have the same slug.
        slug = f"{slug}-{hashlib.sha256(value.casefold().encode()).hexdigest()[:6]}".lstrip("-")
    return f"{slug_of(phrases.segment_kind(key, sales)) or 'market'}-{slug}"


def page_of(key: str, value: str, sales: Sales) -> str:
    """The address of a place's or a type's page, from the study's folder on the site."""
    return f"{LOCAL}/{address_of(key, value, sales)}.html"


def brief_page(month: str) -> str:
    """The address of a month's brief, from the study's folder on the site. `month` is as in "2024-06"."""
    return f"briefs/{month}.html"
