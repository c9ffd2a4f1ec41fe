"""What the site's search takes from a rendered page."""

import json

from analysis.assets import GENERATED, SEARCH_NOTES
from analysis.project.folders import files_in, write_files
from analysis.project.search_index import write_search_index

PAGE = """<nav><h2>Contents</h2></nav><main><h1><span class="chapter-number">2</span> Places</h1><p>An
<em>intro</em>duction.</p><section id="sec-é"><h2>Dear &amp; cheap</h2><p>First.</p>
<div class="finder"><div>Find</div>your place</div><script>code()</script><p>Second.</p>
<table><tr><th>Area</th><th>Price</th></tr><tr><td><a href="a">&lt;b&gt;</a></td><td>$1</td></tr></table>
<script class="further-rows">[[["Far End", "b"], ["$2"]]]</script></section></main><p>Footer</p>"""


def test_a_page_gives_its_sections_and_every_row_and_nothing_around_them(tmp_path):
    town, local = f"{GENERATED}/town", {"href": "local"}
    notes = json.dumps({"studies": {town: "A town"}, "local_pages": [local]})
    pages = {f"site/{town}/{name}.html": PAGE.encode() for name in ("my places", "local/a", "briefs/2020-01")}
    write_files(tmp_path, pages | {f"{GENERATED}/{SEARCH_NOTES}": notes.encode()})
    script = write_search_index(tmp_path, files_in(tmp_path / "site"), tmp_path).read_text()
    opening, section, last = json.loads(script.partition("=")[2].rstrip(";\n"))
    assert (opening["href"], opening["text"], last) == (f"{town}/my%20places.html", "An introduction.", local)
    assert section == {
        "href": f"{town}/my%20places.html#sec-%C3%A9",
        "study": "A town",
        "page": "Places",
        "heading": "Dear & cheap",
        "text": "First.\nSecond.",
        "tables": [[["Area", "Price"], ["<b>", "$1"], ["Far End", "$2"]]],
    }
