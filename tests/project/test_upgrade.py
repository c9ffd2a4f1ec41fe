"""A project from the time when `new` copied every template.

first_project.tar.gz is what commit ef9bef4's `new` wrote for twelve made-up sales with notes and stored geocoding,
plus one chapter. Its font files and .github/ are left out for size.
"""

import shutil
import tarfile
from pathlib import Path

import pytest

from analysis import assets
from analysis.errors import InputError
from analysis.outputs import book, narrative
from analysis.progress import silent
from analysis.project.folders import files_in, write_files
from analysis.project.render import analysed_studies
from analysis.sources import project_sources
from tests import made_up
from tests.project.reading import assert_finished, pdf_text, site_text, squeezed

pytestmark = pytest.mark.xdist_group("upgrade")


def unpack(folder):
    with tarfile.open(Path(__file__).with_name("first_project.tar.gz")) as archive:
        members = (member for member in archive if member.isfile())
        write_files(folder, {member.name: archive.extractfile(member).read() for member in members})
    return folder


@pytest.fixture
def project(tmp_path):
    return unpack(tmp_path / "project")


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    return analysed_studies(project_sources(unpack(tmp_path_factory.mktemp("first"))), silent, use_cache=True)


def test_it_renders_with_its_own_work_and_todays_files_and_then_keeps_its_site(project, quarto):
    configuration, site = project / "_quarto.yml", project / "_site"
    configuration.write_text(configuration.read_text().replace("Housing market report", "My own title"))
    authors = {
        path: path.read_bytes() for name in ("data", "report/chapters") for path in files_in(project / name).values()
    }
    done = quarto(project, "render")
    assert done.returncode == 0, done.stderr
    assert_finished(site)
    for text in (pdf_text(site), site_text(site)):
        for words in ("My own title", "over 12 sales", "Written before the upgrade", "OpenStreetMap", "placed 11 rows"):
            assert squeezed(words) in squeezed(text)
    assert {path: path.read_bytes() for path in authors} == authors
    assert (site / "results.json").is_file()
    for name in ("theme.scss", "filters.lua", "typst.lua", "typst-show.typ", "scripts.html", "fonts.css"):
        assert f"report/{name}" not in configuration.read_text()
        assert f"{assets.COMMON}/{name}" in configuration.read_text()
    for name in ("index.qmd", "report/post_render.py"):
        assert (project / name).read_bytes() == (made_up.ROOT / name).read_bytes()

    (project / "data/town/study.toml").write_text("titel = 1")
    assert quarto(project, "render").returncode != 0
    assert (site / "report.pdf").is_file()


@pytest.mark.parametrize("line_ending", [b"\n", b"\r\n"])
def test_unedited_copies_are_passed_over_and_edited_ones_are_used(project, studies, tmp_path, monkeypatch, line_ending):
    installed = tmp_path / "installed"
    write_files(installed, assets.files_under(made_up.ROOT, "templates", "report"))
    mended = ("templates/provenance.md.j2", "report/methods.qmd", "report/theme.scss")
    for name in mended:
        (installed / name).write_bytes((installed / name).read_bytes() + b"\nA mended sentence.\n")
    for module in (book, narrative):
        monkeypatch.setattr(module, "bundled", lambda: installed)
    for path in assets.files_under(project, "templates", "report").values():
        path.write_bytes(path.read_bytes().replace(b"\n", line_ending))
    generated = ("provenance.qmd", "common/methods.qmd", "common/theme.scss")
    files = book.book_files(project, studies)
    assert all(b"A mended sentence." in files[name] for name in generated)

    for name in mended:
        (project / name).write_bytes((installed / name).read_bytes().replace(b"A mended", b"My"))
    files = book.book_files(project, studies)
    assert all(b"My sentence." in files[name] for name in generated)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("provenance", "\n{{ studies[0].description.gone }}", "line 2"),
        ("provenance", '{{ studies[0].page.table("gone", "A caption") }}', "gone"),
        ("provenance", "See @fig-town-gone.", "fig-town-gone"),
        ("provenance", "![](a.svg){#fig-a}\n\n![](a.svg){#fig-a}", "twice"),
        ("_shared", "My macros.", "fails with it"),
    ],
)
def test_an_edited_template_that_no_longer_fits_is_named(project, studies, name, text, words):
    (project / f"templates/{name}.md.j2").write_text(text)
    with pytest.raises(InputError, match=rf"^\S*{name}\.md\.j2: .*{words}.* delete it to use the installed one"):
        book.book_files(project, studies)


def test_an_edit_to_a_template_that_is_gone_is_not_dropped_in_silence(project, studies, monkeypatch):
    monkeypatch.setitem(assets.FORMER_COPIES, "templates/gone.md.j2", "0" * 16)
    shutil.copyfile(project / "templates/data.md.j2", project / "templates/gone.md.j2")
    with pytest.raises(InputError, match=r"gone\.md\.j2: you edited this template.*Move your changes"):
        book.book_files(project, studies)
