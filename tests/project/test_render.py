"""The real Quarto, on small projects."""

import json
import os
import random
import re
import signal
import string
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect, sync_playwright

from analysis.assets import DRAFT
from analysis.errors import InputError
from analysis.progress import silent
from analysis.project.finish import finish_site
from analysis.project.folders import write_files
from analysis.project.quarto import Run, find_quarto, render
from tests import made_up
from tests.project.reading import POST_RENDER_READS, assert_finished, pdf_text, site_text, squeezed, tool

ONE_CHAPTER = 'chapters = ["data"]'


def interruptible(command, **options):
    """As in a terminal. A shell's background job, which the tests may be, ignores SIGINT and passes that on."""
    return subprocess.Popen(
        command,
        env=made_up.with_workers() | {"QUARTO_PYTHON": sys.executable},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )


def shorten_methods(project):
    """Only its headings stay, for the references to them. Other tests render the whole appendix."""
    methods = (made_up.ROOT / "report/methods.qmd").read_text(encoding="utf-8")
    (project / "report/methods.qmd").write_text("\n\n".join(re.findall(r"(?m)^#+ .*\{#sec-.*", methods)), "utf-8")


def test_build_and_quarto_render_follow_the_data(tmp_path, quarto):
    table, project = made_up.log_market(41), tmp_path / "my projèct"
    chapters = 'chapters = ["market", "data"]\n'
    assert made_up.run_here("new", project, made_up.write_study(tmp_path / "town", table, chapters)).returncode == 0
    made_up.write_study(project / "data", table[["price", "sqft"]][:21], name="village.csv")
    shorten_methods(project)
    scripts, configuration = "  brand: look.yml\n  pre-render:\n    - ", (project / "_quarto.yml").read_text()
    (project / "_quarto.yml").write_text(configuration.replace("  pre-render: ", scripts))
    (project / "look.yml").write_text("color: {primary: 'rgba(122, 31, 61, 1)', link: primary}")
    (project / "data/town/notes.md").write_text(
        "We kept {{ rows_kept }} homes.\n\n![](logo.svg)\n\n### Deep\n\n$x^2$\n"
    )
    (project / "data/town/logo.svg").write_bytes((made_up.ROOT / "report/favicon.svg").read_bytes())
    (project / "report/chapters/mine.qmd").write_text(
        "# My own\n\nThe village has {{< result village rows_kept >}} homes. See @fig-town-prices and @fig-mine.\n\n"
        "{{< figure village prices label=fig-mine >}}\n\n[The top](#my-own) and [the PDF](report.pdf).\n"
        "Compare @fig-town-pairs.\n"
    )
    with (project / "index.qmd").open("a") as page:
        page.write('\nThese homes {{< result town price_kind sold="*changed* hands" >}} for ')
        page.write("{{< result town median_price exact >}}.\n")
    site = project / "_site"

    def render_and_expect(render, rows, present, absent):
        done = render()
        assert done.returncode == 0, done.stderr
        assert_finished(site)
        for text in (pdf_text(site), site_text(site)):
            median = f"${rows['price'].median():,.0f}"
            for words in (f"changed hands for {median}", f"this study is {median}", *present):
                assert squeezed(words) in squeezed(text)
            assert not any(words in text for words in absent)
        return json.loads((site / "results.json").read_text())["studies"]

    present = ["Village", "We kept 41 homes", "My own", "The village has 21 homes"]
    assert list(render_and_expect(partial(made_up.run, "build", cwd=project), table, present, [])) == [
        "town",
        "village",
    ]
    page = (site / "report/studies/mine.html").read_text(encoding="utf-8")
    assert re.search(r'<img src="village/prices.svg"[^>]* alt="\w', page)
    assert '<a href="../../report.pdf">the PDF' in page
    assert any("#7a1f3d" in style.read_text(encoding="utf-8") for style in site.rglob("bootstrap*.css"))
    number = re.search(r"<figcaption[^>]*>\s*Figure&nbsp;([\d.]+):", page)[1]
    assert f"andFigure{number}." in squeezed(pdf_text(site))
    assert "Compareafigureonthewebsite." in squeezed(pdf_text(site))
    dearer = table.assign(price=table["price"] + 111_111)
    made_up.write_study(project / "data/town", dearer, chapters + 'title = "Renamed"')
    for gone in ("data/village.csv", "report/chapters/mine.qmd"):
        (project / gone).unlink()
    studies = render_and_expect(
        partial(quarto, project, "render"),
        dearer,
        ["Renamed"],
        ["Village", "My own", f"${table['price'].median():,.0f}"],
    )
    assert studies["town"]["median_price"] == dearer["price"].median()

    last_good = {path: path.read_bytes() for path in site.rglob("*") if path.is_file()}
    with interruptible([find_quarto(), "render"], cwd=project) as process:
        next(line for line in process.stderr if "index.qmd" in line)
        os.killpg(process.pid, signal.SIGINT)
    made_up.write_study(project / "data/town", "sqft,beds\n1000,2\n")
    failed = quarto(project, "render")
    assert failed.returncode != 0
    assert failed.stderr.count("sales.csv: no price column") == 1
    assert "Traceback" not in failed.stderr
    assert {path: path.read_bytes() for path in site.rglob("*") if path.is_file()} == last_good


def test_a_python_cell_reads_the_fitted_study(tmp_path, quarto):
    pytest.importorskip("nbclient", reason="the jupyter extra is not installed; make setup installs it")
    project = tmp_path / "project"
    made_up.run_here("new", project, made_up.write_study(tmp_path / "town", "price,sqft\n200000,1000\n", ONE_CHAPTER))
    cell = 'from analysis import load_study\nprint("Twice", int(2 * load_study("town").sales.frame["price"].sum()))'
    shorten_methods(project)
    (project / "report/chapters/cells.qmd").write_text(f"# Cells\n\n```{{python}}\n{cell}\n```\n")
    done = quarto(project, "render", "--to", "html")
    assert done.returncode == 0, done.stderr
    assert "Twice 400000" in site_text(project / "_site")


HOSTILE = [
    "<script>alert(1)</script>",
    "{{< env HOME >}}",
    "{{ 7*7 }} {% raw %}",
    "#panic() [x] $a$ $b$",
    "*a* _b_ `c` @fig-x |",
    '.dot \\ "q" -- ... ~',
    "=SUM(A1) // 1. + 漢",
]


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """A site made from awkward text, with four homes on offer."""
    tmp_path = tmp_path_factory.mktemp("hostile")
    chance = random.Random(0)
    noise = ["x" + "".join(chance.choices(string.punctuation + "ab1 ", k=9)).replace(" ", "") for _ in range(14)]
    table = made_up.dollar_market(420)
    table["garage"] = table["garage"].map(dict(zip(("attached", "detached", "carport"), HOSTILE, strict=False)))
    table = table.rename(columns={"garage": HOSTILE[3]}).drop(columns="zip").assign(
        neighborhood=HOSTILE * 60, property_type=HOSTILE[::-1] * 60, url="https://portal.example/" + table["parcel"],
        **dict.fromkeys(noise, 1),
    )  # fmt: skip
    title = " ".join(HOSTILE[:5])
    settings = f"title = {json.dumps(title)}\nauthor = {json.dumps(HOSTILE[1] + HOSTILE[3])}\n"
    settings += f"[predictors]\nalways = [{json.dumps(HOSTILE[3])}]\n"
    settings += f"[[landmarks]]\nname = {json.dumps(HOSTILE[1] + ' $a$')}\nlatitude = 42.32\nlongitude = -72.47"
    folder = made_up.write_study(tmp_path / "a b", table, settings, name="$x$ & [y].csv")
    made_up.write_study(
        tmp_path, table[:4].drop(columns="sale_date").rename(columns={"price": "list_price"}), name="homes.csv"
    )
    site = tmp_path / "out"
    done = made_up.run_here("render", folder, "--out", site, "--homes", tmp_path / "homes.csv")
    assert done.returncode == 0, done.stderr
    assert "--addresses" in done.stderr
    return site, noise, title


@pytest.mark.xdist_group("hostile")
def test_on_a_phone_a_listing_shows_its_price_and_gap_and_opens_its_own_grid(hostile):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=tool("chromium")).new_page(
            viewport={"width": 375, "height": 700}
        )
        page.goto(next(hostile[0].rglob("homes.html")).as_uri())
        block = page.locator(".table-block", has=page.get_by_role("columnheader", name="Asking price"))
        assert block.locator("th").all_inner_texts()[1:3] == ["Asking price", "Gap"]
        row = block.locator("tbody tr").nth(2)
        _, asking, gap, estimate, span, *_ = row.locator("td").all()
        assert gap.bounding_box()["x"] + gap.bounding_box()["width"] <= 375
        row.get_by_role("link", name="Comparables").click()
        grid = page.locator("details[open]")
        expect(grid.locator("summary")).to_be_in_viewport()
        for cell in (asking, estimate, span):
            expect(grid).to_contain_text(cell.inner_text())
        page.reload()
        expect(grid).to_contain_text(f"estimate of {estimate.inner_text()}")


@pytest.mark.xdist_group("hostile")
def test_users_text_comes_back_as_typed_and_nothing_private_is_published(hostile):
    site, noise, title = hostile
    in_pdf, on_site = squeezed(pdf_text(site)), squeezed(site_text(site))
    for text in (*HOSTILE, *noise, title, "$x$ & [y].csv"):
        assert squeezed(text) in on_site
        assert squeezed(text.removesuffix("漢")) in in_pdf  # a font for that script may not be installed
    assert in_pdf.index("Yourestimates", in_pdf.index("Provenance", in_pdf.index("Contents"))) < in_pdf.index(
        "Thisstudycovers"
    )
    published = {
        path: path.read_bytes() for path in site.rglob("*") if path.is_file() and path.suffix not in (".ttf", ".woff")
    }
    private = [b"Secret0", b"portal.example", b"0-7000", os.fsencode(site.parent)]
    for path, content in {**published, "pdf": in_pdf.encode()}.items():
        assert not [word for word in private if word in content], path
    assert not [path for path in published if path.suffix == ".html" and os.fsencode(Path.home()) in published[path]]
    assert not [path for path in site.rglob("*.csv") if re.search(r'(?m)(^|,)"?=SUM', path.read_text(encoding="utf-8"))]
    assert not [path for path in site.rglob("*.html") if b"<script>alert" in published[path]]
    assert str(Path.home()) not in in_pdf
    assert "$a$" in next(site.rglob("map.svg")).read_text(encoding="utf-8")


def descendants(pid):
    children = [
        int(child) for task in Path(f"/proc/{pid}/task").glob("*/children") for child in task.read_text().split()
    ]
    return [*children, *(grandchild for child in children for grandchild in descendants(child))]


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().rpartition(") ")[2][0] != "Z"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("rows", "stage"), [(400, "(1/"), (9, "Quarto")])
def test_ctrl_c_leaves_no_worker_and_no_half_site(study, tmp_path, rows, stage):
    command = [sys.executable, "-m", "analysis", "render", study(made_up.log_market(rows)), "--out", tmp_path / "out"]
    with interruptible(command) as process:
        next(line for line in process.stderr if stage in line)
        time.sleep(0.5)
        started = descendants(process.pid)
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    deadline = time.monotonic() + 30
    while any(map(is_running, started)) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert started
    assert not any(map(is_running, started))
    assert process.returncode in (130, -signal.SIGINT)  # a shell shows both as 130; which it is depends on the moment
    assert not (tmp_path / "out").exists()


@contextmanager
def previewing(project):
    """Yields the preview's messages, and a browser that shows the project's own chapter."""
    chromium, command = tool("chromium"), [sys.executable, "-m", "analysis", "preview"]
    with (
        subprocess.Popen(command, cwd=project, stderr=subprocess.PIPE, text=True) as process,
        sync_playwright() as driver,
    ):
        try:
            page = driver.chromium.launch(executable_path=chromium).new_page()
            page.set_default_timeout(240_000)
            address = next(line for line in process.stderr if "Browse at" in line).split()[2]
            page.goto(address + "report/studies/commentary.html")
            yield process.stderr, page
        finally:
            process.terminate()


def test_preview_refreshes_the_browser(tmp_path):
    project = tmp_path / "project"
    made_up.run_here("new", project, made_up.write_study(tmp_path / "town", "price,sqft\n200000,1000\n", ONE_CHAPTER))
    (project / "report/chapters/dangling.qmd").symlink_to("nowhere")
    chapter, configuration = project / "report/chapters/commentary.qmd", project / "_quarto.yml"
    configuration.write_text(configuration.read_text().partition("  typst:")[0])  # Other tests read the PDF.
    shorten_methods(project)
    with previewing(project) as (messages, page):
        page.get_by_text("this study is $200,000").wait_for()
        chapter.write_text(chapter.read_text() + "\nA second thought.\n")
        page.get_by_text("Rebuilding").wait_for()
        assert "The page" in next(line for line in messages if "up to date" in line)
        page.get_by_text("A second thought").wait_for()
        (project / "data/town/dangling.csv").symlink_to("nowhere")
        (project / "data/town/study.toml").write_text("titel = 1")
        banner = page.get_by_role("alert").filter(has_text="Out of date")
        banner.filter(has_text='Did you mean "title"').wait_for()
        page.get_by_text("this study is $200,000").wait_for()
        chapter.rename(tmp_path / "commentary.qmd")
        made_up.write_study(project / "data/town", "price,sqft\n400000,1100\n", ONE_CHAPTER, name="more.csv")
        page.get_by_role("link", name="Go to the Summary").wait_for()
        (tmp_path / "commentary.qmd").rename(chapter)
        page.get_by_text("this study is $300,000").wait_for()
        page.get_by_text("A second thought").wait_for()
        assert banner.count() == 0
        while page.request.get(urljoin(page.url, "/__edition")).text().endswith("rebuilding"):
            time.sleep(0.2)
    with previewing(project) as (messages, page):  # After a restart, a reference to another page must resolve at once.
        chapter.write_text(chapter.read_text() + "\nA third thought is in @tbl-town-ledger.\n")
        assert "The page" in next(line for line in messages if "up to date" in line)
        assert re.search(r"is in Table\s\d", page.get_by_text("A third thought").inner_text())


@pytest.mark.parametrize("slip", ["See @fig-gone.", "{{< gone >}}"])
def test_what_quarto_would_publish_raw_stops_the_render(tmp_path, slip):
    write_files(tmp_path, {"page.qmd": f"---\nminimal: true\n---\n\n{slip}\n"})
    with pytest.raises(InputError, match="gone"):
        render(find_quarto(), [Run(tmp_path, ("page.qmd",))], silent)


def test_a_reference_that_only_quarto_finds_broken_keeps_the_last_site(tmp_path, quarto):
    write_files(tmp_path, {**POST_RENDER_READS, f"{DRAFT}/index.qmd": "---\nminimal: true\n---\n@fig-gone"})
    assert quarto(tmp_path / DRAFT, "render", "index.qmd").returncode == 0
    with pytest.raises(InputError, match='nothing has the label "fig-gone"'):
        finish_site(tmp_path, tmp_path / DRAFT, whole=True)
    assert not (tmp_path / "_site").exists()
