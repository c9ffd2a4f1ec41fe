"""A skipped render never leaves a stale number. Quarto is stood in for by a copy of its inputs."""

import shutil
from pathlib import Path
from threading import Event

import pytest
import yaml

from analysis.assets import DRAFT, files_under
from analysis.fitting import keys
from analysis.project import build, preview, renderer
from analysis.project.configuration import for_a_copy, with_output_folder
from analysis.project.folders import files_in, write_files
from analysis.project.quarto_inputs import quarto_inputs
from analysis.project.scaffold import skeleton
from tests import made_up

TABLE = made_up.log_market(12)[["parcel", "price", "sqft"]]


class Project:
    def __init__(self, root):
        self.root, self.runs, self.during, self.quarto = root, [], None, "1.9.38"

    def render(self, quarto, runs, *others):
        self.runs += runs
        for run in runs:
            texts = [path.read_bytes() for path in files_in(run.folder).values() if path.suffix in (".qmd", ".md")]
            write_files(
                run.folder / DRAFT, {"index.html" if "html" in run.arguments else "report.pdf": b"".join(texts)}
            )
            if not any(word.endswith(".qmd") for word in run.arguments):
                write_files(run.folder, {".quarto/references": ""})
        if self.during:
            self.during()

    def builds(self, **options):
        """Whether Quarto had to run."""
        self.runs = []
        with renderer.scratch_renderer("quarto") as scratch:
            build.prepare(self.root, **options)
            build.build_site(self.root, scratch, **options)
        return bool(self.runs)

    def append(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        with (self.root / name).open("a") as file:
            file.write(text)

    def page(self):
        return (self.root / "_site/index.html").read_text(encoding="utf-8")


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path / "project")
    monkeypatch.setattr("analysis.pipeline.study._draw", lambda results, look, share: {})
    monkeypatch.setattr(keys, "_libraries", lambda: ["with no figures"])
    monkeypatch.setattr(keys, "_software", keys.cache(keys._software.__wrapped__))
    monkeypatch.setattr("analysis.outputs.book.fallback_fonts", dict)
    monkeypatch.setattr(renderer, "render", project.render)
    monkeypatch.setattr(build, "version_of", lambda quarto: project.quarto)
    made_up.write_study(tmp_path, TABLE[["parcel"]].assign(pool=1), name="outside.csv")
    made_up.write_study(project.root / "data/town", TABLE, '[[joins]]\nfile = "../../../outside.csv"\non = "parcel"\n')
    write_files(project.root, skeleton() | {"data/town/notes.md": "Kept {{ rows_kept }}.\n"})
    assert project.builds()
    return project


def test_each_kind_of_input_is_compared_by_content(project):
    (project.root / "data/town/sales.csv").touch()
    assert not project.builds()
    edits = {
        "data/town/sales.csv": "9-1,300000,1500\n",
        "data/more.csv": "price,sqft\n200000,1000\n",
        "data/town/study.toml": '[labels]\nsqft = "Floor space"\n',
        "../outside.csv": "9-1,0\n",
        "data/town/notes.md": "More.\n",
        "report/chapters/mine.qmd": "# Mine\n",
        "templates/provenance.md.j2": "# My own\n",
        "report/theme.scss": "p { color: red; }\n",
        "index.qmd": "More.\n",
        "_quarto.yml": "toc: false\n",
        "_brand.yml": "color: {}\n",
        "_variables.yml": "client: Ann\n",
        "pictures/logo.svg": "<svg/>",
        "report/chapters/logo.qmd": "# Logo\n\n![](../../pictures/logo.svg) and [a link](https://example.org/a).\n",
    }
    for name, text in edits.items():
        project.append(name, text)
        assert (project.builds(), project.builds()) == (True, False), name
    assert "Kept 13." in project.page()
    (project.root / "data/town/notes.md").unlink()
    assert project.builds()
    assert "Kept 13." not in project.page()


def test_an_edited_added_or_deleted_output_is_mended(project):
    whole = {name: path.read_bytes() for name, path in files_in(project.root / "_site").items()}
    assert set(whole) == {"index.html", "report.pdf", "results.json", "search-index.js"}
    damages = (
        lambda: project.append("_site/index.html", "$1"),
        lambda: project.append("_site/stray.html", "$1"),
        (project.root / "_site/report.pdf").unlink,
        lambda: shutil.rmtree(project.root / "_site"),
        lambda: project.append("report/studies/town/notes.qmd", "$1"),
    )
    for damage in damages:
        damage()
        project.builds()
        assert {name: path.read_bytes() for name, path in files_in(project.root / "_site").items()} == whole


def test_a_new_quarto_package_or_template_renders_again(project, tmp_path, monkeypatch):
    assert project.builds(use_cache=False)
    project.quarto = "1.9.39"
    assert (project.builds(), project.builds()) == (True, False)
    software = keys._software
    monkeypatch.setattr(keys, "_software", lambda layer: [*software(layer), *["edited"] * (layer == "cli")])
    assert (project.builds(), project.builds()) == (True, False)

    installed = files_under(made_up.ROOT, "templates", "report")
    write_files(tmp_path / "newer", installed | {"report/methods.qmd": "# Mended methods\n"})
    for module in ("project.build", "outputs.book"):
        monkeypatch.setattr(f"analysis.{module}.bundled", lambda: tmp_path / "newer")
    assert project.builds()
    assert "Mended methods" in project.page()


def test_an_edit_during_a_render_is_rendered_next_time(project):
    page = project.root / "index.qmd"
    original = page.read_text() + "Before.\n"
    page.write_text(original)
    project.during = lambda: page.write_text("During.")
    project.builds()
    project.during = None
    assert project.builds()
    assert "During." in project.page()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("report/chapters/cell.qmd", "# Cell\n\n```{python}\nopen('/rates.txt')\n```\n"),
        ("data/town/notes.md", "{% raw %}\n```{python}\n1\n```\n{% endraw %}"),
        ("index.qmd", "![](../chart.png)\n"),
        ("_quarto.yml", "date: today\n"),
        ("report/filters.lua", "return {}\n"),
        ("_quarto.yml", "include-in-header: /srv/shared/head.html\n"),
        ("_quarto.yml", 'css: ["\\x2fsrv/My styles/a.css"]\n'),
        ("_quarto.yml", "bibliography: C:\\\\refs.bib\n"),
        ("_quarto.yml", "bibliography: https://example.org/refs.bib\n"),
        ("_quarto.yml", '"resources":\n  - "*.csv"\n'),
        ("_quarto.yml", "date:\n  today\n"),
        ("_quarto-print.yml", "toc: false\n"),
        ("_variables.yml", 'logo: "![](/srv/logo.png)"\n'),
        ("_variables.yml", "logo: pictures/../../logo.png\n"),
        ("_quarto.yml", "pre-render: [report/pre_render.py, mine.py]\n"),
        ("templates/provenance.md.j2", "# Mine\n\n```{python}\n1\n```\n"),
        ("index.qmd", "[The first](editions/0001.json)\n"),
        ("report/theme.scss", '@import "house-style";\n'),
        ("index.qmd", "![](.my%20pictures/chart.png)\n"),
        ("index.qmd", '<img src="data/town/chart.png">\n'),
        ("report/chapters/mine.qmd", "# Mine\n\n![](<../../.my pictures/chart.png>)\n"),
        ("report/chapters/mine.qmd", "---\ncss: /srv/a.css\n---\n\n# Mine\n"),
    ],
)
def test_what_may_read_other_things_is_known(tmp_path, name, text):
    project = Project(tmp_path / "project")
    write_files(project.root, skeleton() | dict.fromkeys([".my pictures/a", "data/town/a", "editions/0001.json"], ""))
    assert quarto_inputs(project.root)
    project.append(name, text.replace("srv", tmp_path.parts[1]))  # An absolute path counts only if it may exist.
    assert quarto_inputs(project.root) is None


def test_what_may_read_other_things_is_rendered_in_place_every_time(project):
    project.append("_quarto.yml", "date: today\n")
    assert project.builds()
    assert project.builds()
    assert [run.folder for run in project.runs] == [Path(project.root)]


def test_an_ordinary_project_is_rendered_in_copies_and_then_skipped(project, tmp_path):
    made_up.write_study(project.root / "data/town", TABLE.assign(hoa=range(100, 112)))
    layout = (made_up.ROOT / "report/typst-show.typ").read_text(encoding="utf-8")
    files = {
        "_brand.yml": "meta: {link: 'https://example.com'}\ncolor: {primary: navy}\nlogo: ../logo.svg\n",
        "../logo.svg": "<svg/>",
        "data/town/study.toml": 'title = "Dues /tmp, /usr and data/ of the town"',
        "data/town/notes.md": "Dues are $9 /mo, by `data/town/sales.csv` and [the county](https://example.com/data/).",
        "report/typst-show.typ": layout + "// Ours.\n",
        "brief/.housing-report.json": "{}",
        "brief/index.html": "<style>@import 'a.css';</style>",
        "editions/README.txt": "",
    }
    write_files(project.root, files)
    assert project.builds()
    assert not any(run.folder.is_relative_to(project.root) for run in project.runs)
    for name in ("brief/index.html", "editions/README.txt", "data/town/downloaded/.receipts.json"):
        project.append(name, " ")
    assert not project.builds()
    project.append("../logo.svg", " ")
    assert project.builds()


@pytest.mark.parametrize(
    "project_options",
    [
        "\n  type: book\n  pre-render:\n  - report/pre_render.py\n  post-render:\n    - report/post_render.py\n",
        "\n    type: book\n    'pre-render': [\n      report/pre_render.py\n    ]\n",
        " {pre-render: report/pre_render.py, type: book}\n",
    ],
)
def test_a_copy_loses_the_scripts_and_nothing_else(project_options):
    rest = "lang: no\ntitle: pre_render.py in Åre\ndate: 2024-01-31\nformat: {html: default, typst: {}}\n"
    copy, formats = for_a_copy(f"project:{project_options}{rest}".encode())
    assert yaml.load(copy, yaml.BaseLoader) == yaml.load("project: {type: book}\n" + rest, yaml.BaseLoader)
    assert formats == ["html", "typst"]


@pytest.mark.parametrize(
    "written", ["# É\r\nproject:\r\n    output-dir: {} # Ours.\r\n", "project: {{output-dir: {}}}"]
)
def test_an_older_output_folder_is_changed_in_any_layout(written):
    for old in ("_site", '"_site"'):
        assert with_output_folder(written.format(old).encode(), "_site", DRAFT) == written.format(DRAFT).encode()


def test_a_page_comes_ahead_of_the_site_even_at_the_first_save(project):
    with renderer.scratch_renderer("quarto") as scratch:
        builder = preview._Builder(project.root, scratch, use_cache=True)
        assert [edition.ahead for edition in builder.editions()] == [None]
        project.append("data/town/notes.md", "More.")
        assert next(builder.editions()).ahead
        assert project.runs[-1].arguments[0] == "report/studies/town/notes.qmd"
        assert (project.runs[-1].folder / ".quarto/references").is_file()


def test_preview_watches_the_files_that_the_author_names(tmp_path):
    own = {"_brand.yml": "logo: logo.png", "report/chapters/a.qmd": "![](../../pictures/our%20view.png)"}
    write_files(
        tmp_path, skeleton() | own | {"pictures/other.png": "", "editions/.keep": "", "data/a/downloaded/b": ""}
    )
    changed, ended = Event(), Event()
    watcher = preview._start_watching(tmp_path, changed, ended)
    try:
        write_files(tmp_path, dict.fromkeys(["preview.log", "report.pdf", "index.typ", "pictures/other.png"], "a"))
        assert not changed.wait(0.4)
        for name in ("logo.png", "pictures/our view.png", "editions/0001.json", "data/a/downloaded/.receipts.json"):
            changed.clear()
            (tmp_path / name).write_text("a")
            assert changed.wait(20), name
    finally:
        ended.set()
        watcher.join()


@pytest.mark.parametrize("picture", ["data/town/.pictures/a.svg", "report/chapters/.pictures/a.svg"])
def test_a_hidden_file_that_the_chapters_copy_is_an_input_of_theirs(project, picture):
    project.append("data/town/.pictures/a.svg", "<svg/>")
    project.append("data/town/notes.md", "![A chart](.pictures/a.svg)\n")
    for edit in ("<!-- first -->", "<!-- second -->"):
        project.append(picture, edit)
        project.builds()
        copies = [path.read_text() for path in (project.root / "report/studies").rglob("*.svg")]
        assert (project.root / picture).read_text() in copies
