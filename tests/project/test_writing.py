"""Shortcodes, notes and chapters, up to the point where Quarto reads them."""

import html
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import InputError, Mistakes
from analysis.outputs.book import book_files
from analysis.outputs.links import links_in
from analysis.outputs.markdown_syntax import plain_prose
from analysis.outputs.notes_template import rendered
from analysis.outputs.quotes import by_name, name_to_use, quotable, row_names
from analysis.outputs.shortcodes import listing
from analysis.present.advice import raw_labels
from analysis.progress import silent
from analysis.project.folders import write_files
from analysis.project.render import analysed_studies
from analysis.sources import project_sources
from tests import made_up

pytestmark = pytest.mark.xdist_group("writing")
TABLE = made_up.log_market(71)
SETTINGS = """title = "A *town* {{< env HOME >}}"
[published]
source = "An earlier study"
errors = [
  { model = "random_forest", train_rmse = 1, test_rmse = 1 },
  { model = "valuation", train_rmse = 1, test_rmse = 1e9 },
]"""


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    root = tmp_path_factory.mktemp("writing")
    made_up.write_study(root / "data/town", TABLE, SETTINGS)
    return analysed_studies(project_sources(root), silent, use_cache=True)[0]


@pytest.fixture
def written(town, tmp_path):
    """The generated copy of a chapter, or of the notes."""

    def write(text, name="report/chapters/mine.qmd", ending="\n\n# Mine\n"):
        write_files(tmp_path, {name: text + ending})
        is_notes = name == "notes.md"
        files = book_files(tmp_path, [replace(town, notes=tmp_path / name if is_notes else None)])
        copy = files["town/notes.qmd" if is_notes else name.removeprefix("report/chapters/")]
        return copy.decode().removesuffix(ending)

    return write


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("median_price exact", f"${TABLE['price'].median():,.0f}"),
        ("median_price money", f"${round(TABLE['price'].median(), -3):,.0f}"),
        ("rows_kept", "71"),
        ("rows_kept decimal(1)", "71.0"),
        ("period.first month", f"{TABLE['sale_date'].min():%B %Y}"),
        ('published.models.random_forest.verdict below="far *under*" above="over"', "far *under*"),
        ('published.models.valuation.verdict\n below="under"\n above="over"', "over"),
    ],
)
def test_a_result(written, arguments, expected):
    assert html.unescape(written(f"{{{{< result town {arguments} >}}}}")) == expected


def test_a_value_stays_text_and_an_estimate_stands_for_its_value(written):
    assert not set("*{<") & set(written("{{< result town title >}}"))
    shown = [
        written(f"{{{{< result town accuracy.median_error{end} percent(1) >}}}}") for end in ("", ".value", ".high")
    ]
    assert shown[0] == shown[1] != shown[2]


def test_comments_code_and_other_shortcodes_are_not_expanded(written):
    others = "{{< pagebreak >}} {{{< result no where >}}}\n"
    assert written(others) == others
    assert written("`{{< result no where >}}`") == "`{{{< result no where >}}}`"
    assert "no where" in written("<!-- {{< table no where >}} -->\n```\n{{< figure no where >}}\n```")


def test_a_figure_can_be_placed_twice_and_from_a_subfolder(written):
    twice = '{{< figure town prices >}}\n\n{{< figure town prices caption="My words" alt="My picture" >}}'
    text = written(twice, "report/chapters/more/mine.qmd")
    assert text.count("![My words]") == text.count('fig-alt="My picture"') == 1
    assert text.count("](../town/prices.svg)") == 2
    assert len({*re.findall(r"#(fig-[\w-]+)", text), "fig-town-prices"}) == 3


@pytest.mark.parametrize("name", ["report/chapters/mine.qmd", "notes.md"])
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{{< result town typical.prise money >}}", 'Did you mean "typical.price"'),
        ("{{< result twon rows_kept >}}", 'Did you mean "town"'),
        ("{{< result town rows_kept cuont >}}", 'Did you mean "count"'),
        ("{{< result town title money >}}", "does not suit"),
        ("{{< result town rows_kept >}", "not closed"),
        ("{{< result rows_kept >}}", "too few"),
        ('{{< result town price_kind asking="listed" >}}', 'is now "sold".*Add sold='),
        ("{{< figure town price >}}", 'Did you mean "prices"'),
        ("{{< table town leger >}}", 'Did you mean "ledger"'),
        ("{{< table town ledger label=rows >}}", "label=tbl-"),
        ("{{< table town ledger label=tbl-town-ledger >}}", "already in the report"),
        ("See {{< table town ledger >}}", "line of its own"),
        ("{{< reslt town rows_kept >}}", 'no shortcode "reslt". Did you mean "result"'),
        ("{{< result town trend.1.total percent >}}", r"another row.*write trend\.\d+m\.total\."),
        ("See @fig-town-prises.", 'nothing has the label.*Did you mean "fig-town-prices"'),
        ("Follow @bobhomes.", r"citation. Write \\@bobhomes"),
        ("![A view](veiw.png)", 'image "veiw.png"'),
        ("## Mine {#tbl-town-ledger}", "used twice"),
    ],
)
def test_a_mistake_has_its_file_its_line_and_its_cure(written, name, text, words):
    with pytest.raises(InputError, match=f"{name}: line 4: .*{words}"):
        written(f"{{{{< result town\nrows_kept >}}}}\n\n{text}\n", name)


@pytest.mark.parametrize(
    ("text", "meant"),
    [("{{ median_prise }}", "median_price"), ("{{ typical.prise | money }}", "price"), ("{{ 1 | mony }}", "money")],
)
def test_a_typo_in_the_notes_gets_the_nearest_names(written, text, meant):
    with pytest.raises(InputError, match=f'notes.md: line 3: .*Did you mean "{meant}"'):
        written(f"{{{{< result town\nrows_kept >}}}}\n{text}\n", "notes.md")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("---\ntitle: a: b\n---\n", "line 2: this is not valid YAML"),
        ("---\ntitle: a\ntitle: b\n---\n", "line 3: .*twice"),
        ("# A\n\n{{< include _gone.qmd >}}\n", "line 3: .*_gone.qmd"),
        ("---\npart-of: twon\n---\n", 'line 2: .*Did you mean "town"'),
        ("---\npart_of: town\n---\n", 'line 2: .*Did you mean "part-of"'),
    ],
)
def test_a_chapter_that_would_stop_quarto_before_pre_render_is_never_copied(written, text, words):
    with pytest.raises(InputError, match=words):
        written(text)


def test_a_chapter_joins_its_studys_part_and_leaves_with_it(town, tmp_path, caplog):
    chapter = "---\npart-of: STUDY\n---\n# A\n\n{{< result STUDY rows_kept >}}"
    write_files(
        tmp_path / "report/chapters", {f"{name}.qmd": chapter.replace("STUDY", name) for name in ("town", "gone")}
    )
    (part,) = json.loads(book_files(tmp_path, [town])["_book.yml"])["book"]["chapters"]
    assert part["chapters"][-1] == "report/studies/town.qmd"
    assert "gone.qmd is left out" in caplog.text


def test_every_listed_name_works(town, written):
    shortcodes = [line[: line.index(">}}") + 3] for line in listing(town)]
    assert {shortcode.split()[1] for shortcode in shortcodes} == {"result", "figure", "table"}
    assert "{{<" not in written("\n\n".join(shortcodes))


def test_a_row_keeps_its_name_when_others_come_before_it():
    rows = [{"quarter": "2022Q2", "sales": 5}, {"quarter": "2022Q3", "sales": 7}]
    for quarters in (rows, rows[1:]):
        named = dict(by_name({"quarters": quarters}))
        assert named["quarters.2022Q3.sales"] == named["quarters.last.sales"] == 7


@pytest.mark.parametrize(
    ("rows", "asked", "lasting"),
    [
        ([{"name": "whole", "total": 1}, {"name": "12m", "total": 2}], "1.total", "12m.total"),
        ([{"column": "roof", "to": "Tin", "count": 1}, {"column": "roof", "to": 2}], "roof.count", "roof.Tin.count"),
        ([{"by": "city", "name": "St. Paul", "change": {"name": "12m"}, "sales": 9}], "0.sales", "city.St. Paul.sales"),
    ],
)
def test_a_position_or_a_shared_name_leads_to_the_rows_own(rows, asked, lasting):
    named = dict(by_name(rows))
    assert asked not in named
    assert name_to_use(rows, asked) == lasting in named


def test_every_row_of_a_study_has_a_name_of_its_own(town):
    def lists(value):
        yield from [value] if isinstance(value, list) else []
        for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            yield from lists(item)

    for rows in lists(quotable(town.results)):
        names = row_names(rows)
        assert len(set(names)) == len(rows)
        assert "0" not in names or not isinstance(rows[0], dict), rows[0]


def test_all_of_a_saves_mistakes_are_reported_at_once(town, tmp_path):
    files = {
        "report/chapters/a.qmd": "# A\n{{< result town rows_kpt >}}\n{{< result town mediun_price >}}\n@fig-nowhere",
        "report/chapters/b.qmd": "No heading.",
        "report/chapters/c.md": "# C",
        "report/chapters/d.qmd": "# D\n\nCafé".encode("cp1252"),
        "index.qmd": "# Summary\n\n@sec-nowhere",
        "notes.md": "{{ typical }}",
    }
    write_files(tmp_path, files)
    with pytest.raises(InputError, match="8 mistakes") as caught:
        book_files(tmp_path, [replace(town, notes=tmp_path / "notes.md")])
    places = ["a.qmd: line 2", "a.qmd: line 3", "a.qmd: line 4", "b.qmd: line 1: this chapter has no heading"]
    places += ["c.md: only a .qmd", "d.qmd: line 3: this file is not UTF-8", "index.qmd: line 3"]
    assert not [place for place in [*places, "notes.md: line 1: this has several"] if place not in str(caught.value)]


@pytest.mark.parametrize("name", ["report/chapters/mine.qmd", "notes.md"])
@pytest.mark.parametrize(
    "text",
    [
        "Write to bob@example.com, \\@bob, <https://example.com/@bob> or [Bob](https://example.com/@bob). Meet @ 5.",
        "`@fig-x` and `{{< reslt >}}` <!-- @bob ![a](b.png) {{< result no where >}} -->",
        "```{python}\n#| label: fig-mine\n@cache\ndef f(): ...\n```\n\n@fig-mine-2",
        "@Fig-town-prices and [-@sec-mine]\n\n## A {#sec-mine}",
        "(@good) An example.\n\nSee (@good).\n\n{{< pagebreak >}}",
    ],
)
def test_what_quarto_accepts_is_no_mistake(written, name, text):
    assert text.replace("{{< result no where >}}", "{{{< result no where >}}}") in written(text, name)


def test_a_row_in_the_notes_goes_by_its_name(written, town):
    change = town.results.market.trend.changes[1]
    assert f"is {change.months} long" in written(f'is {{{{ trend["{change.name}"].months }}}} long', "notes.md")
    with pytest.raises(InputError, match=rf'line 1: .*write \["{change.name}"\]'):
        written("{{ trend[1].months }}", "notes.md")


SLIPS = {
    "{{ result town rows_kept }}": r"braces.*\{\{< result",
    "{< result town rows_kept >}": r"braces.*\{\{< result",
    "{{ < figure town prices > }}": r"braces.*\{\{< figure",
    "{{% table town ledger %}}": r"braces.*\{\{< table",
    "{result town rows_kept}": r"braces.*\{\{< result",
    "{{< result town rows_kept >}}}": r"braces.*\{\{< result",
    "{{< pagebreak >}": "braces|not closed",
    "It is {{ rows_kpt }}.": 'braces|Did you mean "rows_kept"',
    "[Our view](gone.qmd)": 'no page or file "gone.qmd"',
    '[The rates](<my rates.pdf> "2024")': 'no page or file "my rates.pdf"',
    "[Home](index.qmd)": r'Did you mean "(\.\./)+index.qmd"',
    "[Us](www.example.com)": "https://",
    "[rates]: rates.xlsx": 'no page or file "rates.xlsx"',
    '<a class="b" href="gone.html">Ours</a>': 'no page or file "gone.html"',
    '<img alt="A view" src="veiw.png">': 'image "veiw.png"',
    "- A list\n\n    [![A view](veiw.png)](https://example.com)": 'image "veiw.png"',
    "[The prices](#fig-town-prises)": 'nothing has the label.*Did you mean "fig-town-prices"',
    "From $5 [up](#mien) to $9.": 'nothing has the label.*Did you mean "mine"',
}
SOUND = r"""## What's *next*, in 2025?

[A](#whats-next-in-2025) [B](#fig-town-prices) [C](#mine) [D](/report.pdf) [E](/index.qmd#sec-summary) [F](/) [G]{#g}
[H](#g) [I](/report/studies/town/market.html) [J](/report/studies/town/data.qmd#tbl-town-ledger) [K](/rates.pdf?v=2)
[L](https://example.com/a_(b)) [M](mailto:a@example.com) <a href="#top">N</a> <img src="https://example.com/a.png">
`[x](gone.qmd)` \[x\](gone) $a[i](x) + \frac{1}{2^{n} }$ {a, b} [O]{style="width: 50%"} ![](/logo.png){width=50%}
<!-- [x](gone.qmd) -->

    [x](gone.qmd) { <a> }

[^1]: Ibid.

<style>@media print { p { color: red } }</style>
"""


@pytest.mark.parametrize("name", ["report/chapters/mine.qmd", "notes.md"])
def test_each_slip_that_would_be_published_is_reported_once_on_its_line(written, name):
    with pytest.raises(InputError) as caught:
        written("\n\n".join(SLIPS), name)
    typed, found = "\n\n".join(SLIPS), list(map(str, caught.value.parts))
    for slip, words in SLIPS.items():
        line = typed[: typed.index(slip) + len(slip)].count("\n") + 1
        assert [bool(re.search(words, each)) for each in found if f"{name}: line {line}: " in each] == [True], slip
    assert len(found) == len(SLIPS)


def test_sound_links_code_and_maths_are_no_slips(written, tmp_path):
    write_files(tmp_path, {"index.qmd": "# Summary {#sec-summary}\n", "rates.pdf": "", "logo.png": ""})
    write_files(tmp_path, {"_quarto.yml": "book: {chapters: [about.qmd]}", "about.qmd": "# About us"})
    chapter = SOUND + "\n[Q](/about.qmd#about-us)\n\n$$x^{{2}}$$ `{{ a }}` \\{\\{ b \\}\\}\n\n```\n{% c %}\n```\n"
    assert written(chapter) == chapter
    notes = SOUND.replace("![](/logo.png)", "[P](/logo.png)") + "{% if false %}[x](gone.qmd){% endif %}"
    assert "Ibid." in written(notes, "notes.md")


def test_the_downloads_and_the_notes_pictures_are_found_from_the_copy(written, tmp_path):
    assert written("[A](report.pdf) `[B](report.pdf)`") == "[A](../../report.pdf) `[B](report.pdf)`"
    write_files(tmp_path, {"view.png": ""})
    notes = written('[A](results.json) <img src="view.png">', "notes.md")
    assert '[A](../../../results.json) <img src="notes-1.png">' in notes


def test_every_mistake_in_the_notes_is_reported_at_once(written):
    lines = {
        "{{ median_prise | exact }} and {{ rows_kpt | round }}": ['"median_price"', '"rows_kept"'],
        "{{ rows_kept | cuont }}": ['Did you mean "count"'],
        "{{ typical | money }}": ["several parts"],
        "{{ title | money }}": ['"money" does not suit'],
        '{{ trend["hole"].months }}': ['Did you mean "whole"'],
        "{% for row in mnths %}{{ row.sales | count }} {{ rows_red }}{% endfor %}": ['"months"', '"rows_read"'],
        "{% set middle = typical.prise %}{{ middle | money }}": ['"price"'],
        "{% if rows_kept > %}Many.{% endfi %}": ["unexpected", 'Did you mean "endif"'],
        "{{ rows_kept } and {{ 1 + 1 }}": ["not closed"],
        "It is {median_price | exact}.": ["braces"],
        "![A](a.png) ![B](b.png) @fig-gone": ["a.png", "b.png", "fig-gone"],
        "{% if rows_kept %}": ["never ends"],
    }
    with pytest.raises(InputError) as caught:
        written("\n".join(lines), "notes.md")
    found = list(map(str, caught.value.parts))
    for number, expected in enumerate(lines.values(), 1):
        on_line = [each for each in found if f"notes.md: line {number}: " in each]
        assert len(on_line) == len(expected), on_line
        assert all(words in " ".join(on_line) for words in expected), on_line


PIECES = ["{{", "}}", "{%", "%}", "{% if a %}", "{% for b in a %}", "{% endif %}", "{% endfor %}", "{% else %}", "a"]
PIECES += ["{{ gone }}", "{% set c = d %}", "{{ c }}", "|", " ", "\n", '"', "{##", "[", "](", ")", "`", "$", "    "]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_notes_end_in_text_or_in_mistakes_on_their_own_lines(text):
    rendered(text, Path("notes.md"), {"a": "xy"}, {}, mistakes := Mistakes())
    for mistake in mistakes.found:
        assert 1 <= int(re.search(r"line (\d+)", str(mistake))[1]) <= text.count("\n") + 1
    assert all(text[link.start :].startswith(link.address[:1].strip(" .")) for link in links_in(text))
    assert len(plain_prose(text)) == len(text)


@pytest.mark.parametrize("name", ["report/chapters/mine.qmd", "notes.md"])
def test_a_second_top_heading_becomes_a_section(written, name):
    text = "# A\n\n## B\n\n::: callout-note\n# Title\n:::\n\n```\n# code\n```\n\n{0}# C\n\n{0}## D\n"
    assert written(text.format(""), name, ending="") == text.format("#")


def test_the_run_says_how_to_name_a_column_that_goes_by_a_raw_header(sales_of):
    table = made_up.log_market(200)
    table = table.assign(GARAGE_SPACES=table.index % 3, Fireplaces=table.index % 2)
    assert re.search(r': garage, GARAGE_SPACES\. .*\[labels\]: "garage" =', raw_labels(sales_of(table)))
    assert not raw_labels(sales_of(table, '[labels]\nGARAGE_SPACES = "Spaces"\ngarage = "Garage"'))
