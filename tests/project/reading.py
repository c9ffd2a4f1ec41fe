"""A finished report, read back."""

import html
import re
import shutil
import unicodedata

import pytest
from pypdf import PdfReader


def squeezed(text):
    """Without spaces, which a PDF's lines break at will."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def pdf_text(site):
    return "\n".join(page.extract_text() for page in PdfReader(site / "report.pdf").pages)


def site_text(site):
    pages = (page.read_text(encoding="utf-8") for page in sorted(site.rglob("*.html")))
    return "\n".join(html.unescape(re.sub(r"(?s)<(script|style)\b.*?</\1>|<[^>]+>", "", page)) for page in pages)


def assert_finished(site):
    """No dangling cross-reference and no leftover syntax."""
    for text in (pdf_text(site), site_text(site)):
        assert not re.findall(
            r"\?@|@(?:fig|tbl|sec|eq)-|\?(?:fig|tbl|sec|eq)-|\{\{|\{%|\{#|:::|&#\d|\*\*|## |\bnan\b", text
        )


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed; .ci/run installs it")
