"""The shipped project, rendered once: its PDF, and its site in a real browser."""

import json
import os
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader

from analysis.assets import EXAMPLE_CHAPTER, files_under
from analysis.project.scaffold import skeleton, write_files
from tests.made_up import ROOT, run, with_workers
from tests.project.reading import (
    assert_accessible,
    assert_finished,
    page_fills,
    pdf_pages,
    pdf_text,
    site_text,
    squeezed,
    tool,
)

pytestmark = pytest.mark.xdist_group("shipped")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    project = tmp_path_factory.mktemp("shipped")
    chapter = {EXAMPLE_CHAPTER: ROOT / EXAMPLE_CHAPTER}
    write_files(project, skeleton() | chapter | files_under(ROOT, "data/ames", "data/sacramento"))
    done = run("build", cwd=project, env=with_workers())
    assert done.returncode == 0, done.stderr
    return project / "_site"


def test_results(site):
    results = json.loads((site / "results.json").read_text())
    ames = results["studies"]["ames"]
    assert (results["format"], ames["rows_kept"], ames["median_price"]) == (1, 2654, 165_000)
    assert list(ames["models"]) == [
        "normal_equation", "stepwise_f_score", "stepwise_forest_order", "random_forest", "additive", "valuation",
    ]  # fmt: skip
    always = {"Basement full baths", "Basement half baths", "Distance to Iowa State University", "Exterior quality"}
    always |= {"Functionality", "Garage type", "Zoning", "Enclosed porch area", "Overall condition", "Driveway"}
    always |= {"Garage condition", "Living area, small homes", "Living area, large homes"}
    assert always <= {effect["feature"] for effect in ames["effects"]}
    assert always == set(pd.read_csv(site / "report/studies/ames/published.csv")["Feature"])


def test_pdf(site):
    assert_finished(site)
    pdf = PdfReader(site / "report.pdf")
    assert len(pdf.pages) <= 40
    assert not [number for number, fill in enumerate(page_fills(pdf), 1) if fill <= 0.5]
    assert {"Ames, Iowa", "Sacramento, California"} <= {
        entry.title for entry in pdf.outline if not isinstance(entry, list)
    }
    summaries = [text for text in pdf_pages(site) if "This study covers" in text]
    assert [("Ames" in text, "Sacramento" in text, "Trust" in text) for text in summaries] == [
        (True, False, True),
        (False, True, True),
    ]
    assert not re.search(r"0\.000000|study\.toml,|show_addresses|\b(OldTown|NAmes|ELK_GROVE)\b", pdf_text(site))


def test_the_pdf_keeps_the_main_evidence_and_the_site_adds_the_detail(site):
    in_pdf, on_site = squeezed(pdf_text(site)), squeezed(site_text(site))
    of_each = ("Central tendencies", "Pearson correlations among", "The main correlations again", "Our weights beside")
    printed = dict.fromkeys((*of_each, "Training and test error of every"), 2)
    printed |= {"stepwise model’s coefficients": 1, "the best trial first": 0, "by tenth of the": 0}
    for caption, count in printed.items():
        words = squeezed(caption)
        assert in_pdf.replace("'", "’").count(words) == count, caption
        assert on_site.replace("'", "’").count(words) >= max(count, 1), caption
    assert squeezed("The studies side by side") not in on_site


def test_the_ames_chapter_quotes_the_paired_test(site):
    models = json.loads((site / "results.json").read_text())["studies"]["ames"]["models"]
    gap = models["stepwise_forest_order"]["against"]["random_forest"]
    quoted = re.search(r"theforest.shasa95%intervalof−\$([\d,]+)to\+\$([\d,]+),soluck", squeezed(pdf_text(site)))
    assert [int(end.replace(",", "")) for end in quoted.groups()] == pytest.approx([-gap["low"], gap["high"]], abs=50)


def test_the_site_and_the_pdf_number_their_tables_and_figures_alike(site):
    in_pdf = squeezed(pdf_text(site))
    chapters = [f"{study}/{name}" for study in ("ames", "sacramento") for name in ("features", "linear", "models")]
    for page in ("index", *(f"report/studies/{name}" for name in (*chapters, "provenance"))):
        text = (site / f"{page}.html").read_text(encoding="utf-8")
        printed = re.split(r'<section id="sec-[^>]*unnumbered', text)[0]
        labels = re.findall(r"<figcaption[^>]*>\s*((?:Table|Figure)&nbsp;[\w.]+: \w+)", printed)
        assert labels
        assert all(squeezed(label.replace("&nbsp;", "")) in in_pdf for label in labels), page


def test_pdf_ua(site):
    assert_accessible(site / "report.pdf")


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def address(site):
    """The site under a sub-path."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/_site/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=tool("chromium"))


def pages(site):
    """The local markets' pages share one template, so one of each study's stands for them."""
    paths = {path.parent if path.parent.name == "local" else path: path for path in sorted(site.rglob("*.html"))}
    return [path.relative_to(site).as_posix() for path in paths.values()]


def test_every_page_loads_whole_from_this_host_and_fits_a_phone(browser, site, address):
    page, problems = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url.startswith((address, "data:")) or problems.append(request.url))
    page.on("response", lambda response: response.status < 400 or problems.append(response.url))
    for name in pages(site):
        page.goto(address + name)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, name
        assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.alt)"), name
        for link in page.evaluate("[...document.links].map(link => link.href)"):
            if link.startswith("http://127.0.0.1"):
                target = urlsplit(link)
                file = site.parent / unquote(target.path).lstrip("/")
                file = file / "index.html" if file.is_dir() else file
                assert file.is_file(), link
                assert not target.fragment or f'id="{target.fragment}"' in file.read_text(encoding="utf-8"), link
    assert not problems


@pytest.mark.parametrize("width", [375, 1400])
def test_axe_finds_nothing_serious(browser, site, address, width):
    if not (axe := os.environ.get("AXE_CORE")):
        pytest.skip("AXE_CORE does not name axe.min.js; .ci/run installs it")
    page = browser.new_page(viewport={"width": width, "height": 800})
    for name in pages(site):
        if "sacramento" not in name and (width > 375 or re.search("index|places|homes", name)):
            page.goto(address + name)
            page.add_script_tag(content=Path(axe).read_text(encoding="utf-8"))
            found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
            assert not [
                (each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
            ], name


def test_sorting_unfolding_enlarging_and_downloads(browser, address):
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.goto(address + "report/studies/sacramento/places.html")
    block = page.locator(".table-block", has=page.locator("#tbl-sacramento-areas"))
    folded = block.locator("tbody tr:visible").count()
    block.get_by_role("button", name="Show all").click()
    assert block.locator("tbody tr:visible").count() > folded
    block.get_by_role("button", name="Sales").click()
    counts = [int(text) for text in block.locator("td:nth-child(2)").all_inner_texts()]
    assert counts == sorted(counts)
    with page.expect_download() as download:
        page.get_by_text("Download as CSV").first.click()
    assert Path(download.value.path()).read_text(encoding="utf-8-sig").startswith("ZIP code,Sales")
    image = page.locator("#fig-sacramento-map img")
    in_column = image.bounding_box()["width"]
    image.click()
    # The drawn width, since the element may be wider than the picture in it.
    page.wait_for_function(
        """least => { const image = document.querySelector(".gslide.current img");
            const shape = image?.naturalWidth / image?.naturalHeight;
            return image && Math.min(image.width, image.height * shape) > least; }""",
        arg=1.5 * in_column,
        timeout=10_000,
    )


def ask(page, words):
    """Returns the first result's link."""
    page.get_by_role("searchbox", name="Search the report").fill("")
    expect(page.locator(".search-status")).to_be_empty()
    page.get_by_role("searchbox", name="Search the report").fill(words)
    expect(page.locator(".search-status")).to_contain_text("result")
    return page.locator(".site-search a").first


def test_search_answers_a_readers_questions_with_real_sections_even_from_a_disk(browser, site):
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.goto((site / "report/studies/ames/data.html").as_uri())
    page.keyboard.press("/")
    answers = {
        "trend": "#sec-ames-trend",
        "are prices rising?": "#sec-ames-trend",
        "Ames median price": "#sec-ames-typical",
        "Sacramento average price": "#sec-sacramento-typical",
        "what is a garage worth": "#sec-ames-worth",
        "garrage": "#sec-ames-worth",
        "how accurate": "-accuracy",
        "what is my house worth": "-calculator",
        "best time to sell": "#sec-ames-seasons",
        "old town": "local/neighbourhood-oldtown.html",
        "crawf": "local/neighbourhood-crawfor.html",
        "95630": "#sec-sacramento-areas",
    }
    found = {words: ask(page, words).get_attribute("href") for words in answers}
    assert {words: href for words, href in found.items() if not href.endswith(answers[words])} == {}
    expect(ask(page, "Sacramento typical price")).to_contain_text("Sacramento, California › The market")
    expect(ask(page, "zzzz")).to_have_count(0)
    for entry in page.evaluate("housingReport.searchIndex"):
        name, _, anchor = entry["href"].partition("#")
        html = (site / name).read_text(encoding="utf-8")
        assert not anchor or re.search(f'<section id="{anchor}" class="(?![^"]*d-none)', html), entry["href"]


def test_on_a_phone_search_lands_on_a_row_that_was_folded_away(browser, site, address):
    name = pd.read_csv(site / "report/studies/sacramento/areas.csv", dtype=str)["ZIP code"].iloc[-1][-5:]
    page = browser.new_page(viewport={"width": 375, "height": 700}, has_touch=True)
    page.goto(address)
    page.get_by_role("button", name="Search").first.tap()
    ask(page, name)
    page.locator('.site-search a[href$="#sec-sacramento-areas"]').first.tap()
    expect(page.locator("tr.found")).to_be_in_viewport()
    expect(page.locator("tr.found td").first).to_have_text(name)


def test_sorting_puts_blanks_last_and_covers_the_rows_that_are_folded_away(browser, site, address):
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.goto(address + "report/studies/ames/places.html")
    table = page.locator("#tbl-ames-areas")
    for heading, place in (("Since", "nth-child(3)"),):
        for _ in ("ascending", "descending"):
            table.get_by_role("button", name=heading).click()
            is_blank = [text.strip() == "–" for text in table.locator(f"td:{place}").all_text_contents()]
            assert any(is_blank)
            assert is_blank == sorted(is_blank)
    page.goto(address + "report/studies/ames/linear.html")
    table, every = page.locator("#tbl-ames-weights"), pd.read_csv(site / "report/studies/ames/weights.csv")
    assert table.locator("tbody tr:visible").count() < len(every)
    table.get_by_role("button", name="Ours").click()
    assert table.locator("tbody td").first.inner_text() == every["Term"][every["Ours"].idxmin()]


def test_a_phone_enlarges_any_figure_and_shows_the_column_that_answers(browser, address):
    page = browser.new_page(viewport={"width": 375, "height": 700}, has_touch=True)
    for chapter, figure in (("market", "trend"), ("places", "map"), ("data", "correlations")):
        page.goto(address + f"report/studies/ames/{chapter}.html")
        block = page.locator(".figure-block", has=page.locator(f"#fig-ames-{figure}"))
        (block.locator("img") if figure == "correlations" else block.get_by_role("button", name="Enlarge")).tap()
        assert page.locator("dialog[open] img").bounding_box()["width"] > 2 * 375
        page.get_by_role("button", name="Close").tap()
        assert not page.locator("dialog[open]").count()
    for chapter, table, heading in (("features", "worth", "Worth"), ("models", "comparison", "Test RMSE")):
        page.goto(address + f"report/studies/ames/{chapter}.html")
        box = page.locator(f"#tbl-ames-{table}").get_by_role("columnheader", name=heading).bounding_box()
        assert box["x"] + box["width"] <= 375


def test_every_chart_gives_its_values(browser, site, address):
    """A heatmap prints its own."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    for name in filter(re.compile(r"index|ames/\w+\.html").search, pages(site)):
        page.goto(address + name)
        for block in page.locator(".figure-block").all():
            if not block.locator("img").first.get_attribute("alt").startswith("Heatmap"):
                block.locator(".readings").focus(timeout=5000)
                expect(block.locator(".is-read .reading-text")).to_contain_text(re.compile(r"\d"))


def test_the_index_and_a_map_give_their_values_on_hover_tap_and_focus(browser, site, address):
    months = pd.read_csv(site / "report/studies/ames/index.csv").dropna(subset="Index")["Month"]  # the latest first
    latest, before, earliest = (f"{pd.to_datetime(months.iloc[at], format='%b %Y'):%B %Y}" for at in (0, 1, -1))
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.goto(address)
    chart, text = page.locator("#fig-ames-summary .readings"), page.locator(".is-read .reading-text")
    chart.focus()
    expect(text).to_contain_text(latest)
    page.keyboard.press("ArrowLeft")
    expect(text).to_contain_text(before)
    chart.hover(position={"x": 5, "y": 100})
    expect(text).to_contain_text(earliest)
    phone = browser.new_page(viewport={"width": 375, "height": 700}, has_touch=True)
    phone.goto(address + "report/studies/ames/places.html")
    phone.locator("#fig-ames-map .readings").tap()
    expect(phone.locator(".is-read .reading-text")).to_contain_text("median $")
    assert not phone.locator(".glightbox-container").count()


def test_one_box_finds_a_places_page_from_the_summary_and_from_places(browser, address):
    page = browser.new_page(viewport={"width": 375, "height": 700})
    for start in ("", "report/studies/ames/places.html"):
        page.goto(address + start)
        page.get_by_role("searchbox", name="Find your place").first.fill("old t")
        page.keyboard.press("Enter")
        expect(page).to_have_url(re.compile("local/neighbourhood-oldtown.html"))
    expect(page.locator("main")).to_contain_text(re.compile(r"median.*\d+(st|nd|rd|th) ", re.S))


def test_a_phone_gets_its_own_drawing_and_a_table_that_keeps_its_first_column(browser, address):
    page = browser.new_page(viewport={"width": 375, "height": 700})
    page.goto(address + "report/studies/ames/places.html")
    page.wait_for_function("document.querySelector('#fig-ames-map img').currentSrc.endsWith('map-narrow.svg')")
    table = page.locator("#tbl-ames-areas")
    expect(table.get_by_text("Scroll sideways")).to_be_visible()
    first, second = (table.locator("tbody td").nth(place) for place in (0, 1))
    before = first.bounding_box()["x"], second.bounding_box()["x"]
    table.locator(".scroller").evaluate("scroller => scroller.scrollLeft = 150")
    assert first.bounding_box()["x"] == pytest.approx(before[0], abs=1)
    assert second.bounding_box()["x"] < before[1] - 100


def test_the_summary_leads_to_the_calculator_where_a_grade_shows_its_scale(browser, address):
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.goto(address)
    page.locator('main a[href$="#sec-ames-calculator"]').click()
    expect(page.get_by_label("Overall quality (1 to 10)")).to_be_visible()


def test_on_a_phone_each_panel_and_each_bar_gives_its_own_value(browser, address):
    page = browser.new_page(viewport={"width": 375, "height": 700}, has_touch=True)

    def tapped(figure, across, down):
        chart = page.locator(f"#fig-ames-{figure} .readings")
        box = chart.bounding_box()
        chart.tap(position={"x": across * box["width"], "y": down * box["height"]})
        return chart.locator(".reading-text").inner_text()

    page.goto(address + "report/studies/ames/market.html")
    assert tapped("months", 0.5, 0.15).startswith("Sales, ")
    assert tapped("months", 0.5, 0.85).startswith("Median ")
    page.goto(address + "report/studies/ames/models.html")
    assert tapped("errors", 0.98, 0.3) == tapped("errors", 0.5, 0.3) != tapped("errors", 0.98, 0.6)


def test_no_reading_is_abbreviated_like_an_axis(site):
    html = "".join(path.read_text(encoding="utf-8") for path in site.glob("report/studies/*/*.html"))
    texts = [each["text"] for data in re.findall('"figure-readings">(.*?)</script>', html) for each in json.loads(data)]
    assert any("by permutation: $" in text for text in texts)
    assert not [text for text in texts if re.search(r"\d[kM]\b", text)]


@pytest.mark.parametrize(("width", "height"), [(740, 360), (1180, 820)])
def test_a_tablet_or_a_phone_held_sideways_enlarges_a_chart_and_reads_it(browser, address, width, height):
    page = browser.new_page(viewport={"width": width, "height": height}, has_touch=True)
    page.goto(address + "report/studies/ames/market.html")
    block = page.locator(".figure-block", has=page.locator("#fig-ames-trend"))
    in_column = block.locator("img").bounding_box()["width"]
    block.get_by_role("button", name="Enlarge").tap()
    enlarged = page.locator("dialog[open] img")
    assert enlarged.bounding_box()["width"] > 1.5 * in_column
    enlarged.tap(position={"x": 300, "y": 100})
    expect(page.locator("dialog[open] .is-read")).to_contain_text("$")


def test_price_bands_sort_by_amount(browser, address):
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.goto(address + "report/studies/ames/market.html")
    table = page.locator("#tbl-ames-bands")
    cheapest_first = table.locator("td:first-child").all_text_contents()
    for expected in (cheapest_first, cheapest_first[::-1]):
        table.get_by_role("button", name="Price").click()
        assert table.locator("td:first-child").all_text_contents() == expected


def test_every_kind_of_column_sorts_by_what_it_means(browser):
    page = browser.new_page()
    for name in ("page", "sorting"):
        page.add_script_tag(path=ROOT / f"report/scripts/{name}.js")
    texts = [
        ["Under $90,000", "$90,000 to under $950,000", "$950,000 to under $1,000,000", "$1,000,000 or more"],
        ["Under CHF\u00a0500,000", "CHF\u00a0500,000 to under CHF\u00a01,000,000", "CHF\u00a01,000,000 or more"],
        ["958 to 1,058 sq ft", "1,230 to 1,330 sq ft", "none to 994 sq ft"],
        ["Dec 2021", "Nov 2021–Jan 2022", "3 April 2022", "21 April 2022", "Jul–Sep 2022, the peak", "not given"],
        ["2021-12", "2022-02", "2022-10"],
        ["Month 2", "Month 10", "Under review"],
    ]
    numbers = [
        ["−$1.2M", "−$950k", "$0", "+$2,209", "$950k", "$1.2M", "$1bn"],
        ["−12% (−15% to −9%)", "−2.5% (−4% to −1%)", "under 0.1%", "0.1%", "+3%, high"],
        ["8", "16", "no limit"],
    ]
    for column in texts + numbers:
        given = ["–", *column[1::2], *column[::2]]
        for sign in (1, -1):
            places = page.evaluate("args => housingReport.sortedPlaces(...args)", [given, column in numbers, sign])
            assert [given[place] for place in places] == [*column[::sign], "–"]


# The numbers of a table that show only in part, and the scrolling tables with no sign of it.
UNREADABLE = """() => [...document.querySelectorAll(".scroller:has(table)")].flatMap(scroller => {
    if (!scroller.checkVisibility() || scroller.scrollWidth <= scroller.clientWidth + 1) return [];
    const style = getComputedStyle(scroller), hint = scroller.previousElementSibling;
    const veiled = style.maskImage === "none" ? 0 : parseFloat(style.getPropertyValue("--cut"));
    const edge = scroller.getBoundingClientRect().left + scroller.clientWidth - veiled;
    const isCut = cell => {
        const range = new Range();
        range.selectNodeContents(cell);
        const { left, right } = range.getBoundingClientRect();
        return /^[+−]?\\$[\\d,]+$/.test(cell.textContent) && left < edge && right > edge + 1;
    };
    const cut = [...scroller.querySelectorAll("td")].filter(isCut).map(cell => cell.textContent);
    return hint.innerText.includes("Scroll sideways") && hint.checkVisibility() ? cut : [...cut, "no sign"];
})"""


@pytest.mark.parametrize("name", ["market", "features", "homes", "local/neighbourhood-oldtown", "briefs/2010-06"])
def test_on_a_phone_no_price_is_cut_and_whatever_scrolls_says_so(browser, address, name):
    page = browser.new_page(viewport={"width": 375, "height": 700})
    page.goto(address + f"report/studies/ames/{name}.html")
    if name == "homes":
        page.get_by_role("link", name="Comparables").first.click()
        expect(page.locator("details[open]").get_by_text("Scroll sideways")).to_be_visible()
    for width in (375, 350, 320):
        page.set_viewport_size({"width": width, "height": 700})
        for _ in ("laid out", "observed"):
            page.evaluate("document.fonts.ready.then(() => new Promise(requestAnimationFrame))")
        assert page.evaluate(UNREADABLE) == []
    assert page.locator(".scrolls").count()
    page.close()
