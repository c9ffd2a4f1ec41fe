"""A finished report, read back."""

import html
import io
import os
import re
import shutil
import subprocess
import unicodedata
from functools import cache

import pytest
from pypdf import PdfReader

POST_RENDER_READS = {
    "report/studies/results.json": "{}",
    "report/studies/_privacy.txt": "",
    "report/studies/_search.json": '{"studies": {}, "local_pages": []}',
}


def squeezed(text):
    """Without spaces, which a PDF's lines break at will."""
    return "".join(unicodedata.normalize("NFKC", text).replace("\u2060", "").split())


@cache
def _pages(pdf):
    return [page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages]


def pdf_pages(site, name="report.pdf"):
    return _pages((site / name).read_bytes())


def pdf_text(site):
    return "\n".join(pdf_pages(site))


def page_fills(pdf):
    """How far down the area for text each page's last line is, as a share."""
    top, bottom = 792 - 0.95 * 72, 0.85 * 72

    def fill(page):
        heights = []

        def note(text, outer, inner, *font):
            if text.strip():
                heights.append(inner[4] * outer[1] + inner[5] * outer[3] + outer[5])

        page.extract_text(visitor_text=note)
        # The page's number is below the area.
        return (top - min(height for height in heights if height > bottom - 5)) / (top - bottom)

    return list(map(fill, pdf.pages))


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
    found = shutil.which(name) or shutil.which(name, path=os.environ.get("TEST_TOOLS"))
    return found or pytest.skip(f"{name} is not installed; .ci/run installs it")


def assert_accessible(pdf):
    command = [tool("verapdf"), "--flavour", "ua1", "--format", "text", "-v", pdf]
    brief_run = os.environ | {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}  # Java starts sooner.
    verdict = subprocess.run(command, capture_output=True, text=True, env=brief_run).stdout
    assert verdict.startswith("PASS"), verdict
