"""The brief, the local markets' pages and the firm's look."""

import html
import json
import re
from dataclasses import replace

import pytest
from PIL import Image

from analysis.errors import InputError
from analysis.outputs.book import book_files
from analysis.pipeline import run
from analysis.present import figures
from analysis.present.addresses import address_of
from analysis.present.brand import find_look
from analysis.present.colours import contrast_with_white
from analysis.present.page import Study
from analysis.progress import silent
from analysis.project.brief import find_briefs, write_briefs
from analysis.project.quarto import find_quarto
from analysis.sales.title import title_of
from analysis.sources import source_from
from tests import made_up
from tests.changes import MovingMarket
from tests.project.reading import assert_accessible, pdf_pages, site_text, squeezed

pytestmark = pytest.mark.xdist_group(__name__)

PLACE = '../<b>#x $y$ {{< env HOME >}} "*_@é'
FIRM = "A & B <i>#1</i> \\ {% x %}"
BRAND = "color: {palette: {sun: '#ffd700'}, primary: {light: sun, dark: white}, foreground: white}\nlogo: mark.png\n"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    table = MovingMarket(sales=600).table(0)
    table["neighborhood"] = table.pop("zip").map({"01001": "Old Town", "01002": PLACE, "01003": "Tiny"})
    table["xq"] = ["Secret One", "Secret Two"] * 300
    folder = made_up.write_study(tmp_path_factory.mktemp("brief") / "town", table, f"prepared_by = {json.dumps(FIRM)}")
    (folder / "_brand.yml").write_text(BRAND)
    Image.new("RGB", (30, 10), "gold").save(folder / "mark.png")
    return source_from([folder])


@pytest.fixture(scope="module")
def written(source, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    write_briefs([source], (), "neighborhood", out, None, find_quarto(), silent)
    return out


@pytest.fixture(scope="module")
def results(source):
    return run.results_of(source)


def test_each_place_gets_one_page_and_users_text_stays_text(written):
    folders = sorted(path.parent for path in written.rglob("brief.pdf"))
    assert all(re.fullmatch(r"neighbourhood-[a-z0-9-]+", folder.name) for folder in folders[1:])
    for folder in (written, next(folder for folder in folders if "env-home" in folder.name)):
        (page,) = pdf_pages(folder, "brief.pdf")
        for text in (squeezed(page), squeezed(site_text(folder))):
            assert squeezed(FIRM) in text
            assert "Secret" not in text
    assert squeezed(PLACE) in squeezed(page)
    assert squeezed(PLACE) in squeezed(site_text(folder))
    assert "data:image/png" in (written / "index.html").read_text(encoding="utf-8")


def test_the_pack_opens_with_the_league_table_and_has_every_page_in_its_order(written, results):
    league, *pages = map(squeezed, pdf_pages(written, "pack.pdf"))
    names = [squeezed(area.name) for area in sorted(results.areas, key=lambda area: -area.change.total.value)]
    assert sorted(names, key=league.index) == names
    assert all(name in page for name, page in zip(names, pages, strict=True))


def test_a_brief_is_accessible(written):
    assert_accessible(written / "pack.pdf")
    assert_accessible(written / "brief.pdf")


def test_the_site_and_the_command_give_one_answer(source, results):
    (brief,) = find_briefs([source], ["Neighborhood=old town"], None, silent).pages.values()
    files = book_files(source.folder, [Study(results, {})])
    page = html.unescape(files["town/local/neighbourhood-old-town.html"].decode())
    assert all(words in page for words in (brief.headline, *brief.sentences, brief.table.rows()[2][1]))
    assert "local/neighbourhood-old-town.html" in files["town/places.qmd"].decode()
    change = next(area.change for area in results.areas if area.name == "Old Town")
    assert f"+{round(100 * change.total.value)}%, with a 95% interval" in page


def test_conditions_narrow_across_columns_and_join_within_one(source, results):
    def sales(*where):
        return int(find_briefs([source], where, None, silent).pages[""].table.rows()[1][1])

    latest = results.sales.frame.query("sale_date >= '2024-04-01' and property_type == 'Condo'")
    wanted = latest["neighborhood"].isin(["Old Town", "Tiny"]).sum()
    assert sales("property_type=Condo", "neighborhood=Old Town", "neighborhood=Tiny") == wanted


@pytest.mark.parametrize(
    ("where", "each", "message"),
    [
        (["neighborhood=Old Twon"], None, "Old Town"),
        (["Old Town"], None, "COLUMN=VALUE"),
        ([], "address", "no column of places or types"),
        ([], "xq", "not printed"),
    ],
)
def test_mistakes(source, where, each, message):
    with pytest.raises(InputError, match=message):
        find_briefs([source], where, each, silent)


def test_a_brief_does_not_replace_a_site(source, tmp_path):
    for name in ("index.html", "results.json", "search.json"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match="holds a site"):
        write_briefs([source], (), None, tmp_path, None, "quarto", silent)


def test_places_that_look_alike_get_their_own_addresses(results):
    names = ["Oak Hill", "Oak-Hill", "Oak Hill!", "東区", "西区"]
    assert len({address_of("city", name, results.sales) for name in names}) == len(names)


def test_the_firms_colours_are_made_readable_and_reach_every_output(source, results, monkeypatch):
    look = find_look(source.folder)
    assert contrast_with_white("#767676") == pytest.approx(4.54, abs=0.01)
    assert 4.5 <= contrast_with_white(look.primary) < 5 < 7 <= contrast_with_white(look.ink)
    monkeypatch.setattr(figures, "FIGURES", {"index": figures.FIGURES["index"]})
    files = book_files(source.folder, [Study(results, figures.draw(results, for_phones=False, look=look))], look)
    for name in ("common/theme.scss", "common/typst-show.typ", "town/index.svg", "town/local/type-condo.html"):
        assert look.primary.encode() in files[name]
    assert json.loads(files["_book.yml"])["book"]["sidebar"]["logo"].endswith("logo.png")


def test_chapters_leave_no_dangling_reference(source, results):
    def files(*chapters):
        chosen = Study(replace(results, settings=source.with_settings(chapters=list(chapters)).settings), {})
        return book_files(source.folder, [chosen])

    text = "".join(content.decode() for name, content in files("linear", "models").items() if name.endswith("md"))
    assert "sec-town-market" not in text
    assert not set(re.findall(r"@(sec-[\w-]*\w)", text)) - set(re.findall(r"\{#(sec-[\w-]*\w)", text))
    with pytest.raises(InputError, match='Did you mean "market"'):
        files("markets")


@pytest.mark.parametrize(
    ("settings", "title"),
    [
        ('[[filters]]\ncolumn = "property_type"\nkeep = ["condo"]', "Town (Condo only)"),
        ('title = "Our condos"\n[[filters]]\ncolumn = "property_type"\nkeep = ["Condo"]', "Our condos"),
        ('title = "Ours"\n[[filters]]\ncolumn = "price"\nmin = 350000', "Ours (price from $350,000)"),
        ('[[filters]]\ncolumn = "address"\ndrop = ["1 Example St", "2 Example St"]', "Town (selected homes only)"),
    ],
)
def test_a_filtered_study_says_so(tmp_path, settings, title):
    folder = made_up.write_study(tmp_path / "town", MovingMarket(sales=50).table(0), settings)
    assert title_of(source_from([folder]), made_up.load(folder)) == title
