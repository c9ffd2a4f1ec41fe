"""--out and `new` never touch a file that we did not write."""

import errno
import shutil
from pathlib import Path

import pytest

from analysis.assets import DRAFT
from analysis.errors import InputError
from analysis.project import site
from analysis.project.finish import finish_site
from analysis.project.folders import write_files
from analysis.project.scaffold import write_project
from analysis.sources import project_sources, source_from
from tests import made_up
from tests.project.reading import POST_RENDER_READS


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def out(tmp_path):
    write_files(tmp_path / "first", {"index.html": "one", "old/page.html": "old"})
    write_files(tmp_path / "second", {"index.html": "two", "new/page.html": "new"})
    write_files(tmp_path / "out", {"CNAME": "mine"})
    site.install(tmp_path / "first", tmp_path / "out")
    return tmp_path / "out"


def test_our_stale_files_go_and_the_users_stay(out, tmp_path):
    site.install(tmp_path / "second", out)
    assert contents(out).keys() == {"CNAME", "index.html", "new/page.html", site.MANIFEST}
    assert (out / "index.html").read_text() == "two"
    assert not (out / "old").exists()


@pytest.mark.parametrize("name", ["index.html", "new/page.html", "new"])
def test_a_users_file_in_the_way_stops_everything(out, tmp_path, name):
    write_files(out, {name: "mine"})
    before = contents(out)
    with pytest.raises(InputError, match="did not write it"):
        site.install(tmp_path / "second", out)
    assert contents(out) == before


@pytest.mark.parametrize("failing_move", range(6))
def test_an_interruption_leaves_the_previous_site_whole(out, tmp_path, monkeypatch, failing_move):
    before, move, moves = contents(out), Path.replace, iter(range(99))

    def interrupted(origin, target):
        if next(moves) == failing_move:
            raise KeyboardInterrupt
        return move(origin, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        site.install(tmp_path / "second", out)
    assert contents(out) == before


@pytest.fixture
def fill_disk(monkeypatch):
    """After the call, one more file can be copied."""

    def fill():
        copy, room = shutil.copyfile, iter([True])

        def copy_or_fail(origin, target):
            if next(room, False):
                return copy(origin, target)
            Path(target).touch()
            raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(shutil, "copyfile", copy_or_fail)

    return fill


@pytest.fixture
def rendered(tmp_path):
    """A project as post-render finds it."""
    write_files(tmp_path / "project", {"_site/old.html": "old", f"{DRAFT}/index.html": "new", **POST_RENDER_READS})
    return tmp_path / "project"


def test_a_full_disk_leaves_the_previous_site_whole(out, tmp_path, fill_disk):
    before = contents(out)
    fill_disk()
    with pytest.raises(OSError, match="No space"):
        site.install(tmp_path / "second", out)
    assert contents(out) == before


def test_only_a_whole_render_replaces_a_projects_site(rendered, fill_disk, monkeypatch):
    finish_site(rendered, rendered / DRAFT, whole=False)
    fill_disk()
    with pytest.raises(OSError, match="No space"):
        finish_site(rendered, rendered / DRAFT, whole=True)
    assert contents(rendered / "_site") == {"old.html": b"old"}
    monkeypatch.undo()
    finish_site(rendered, rendered / DRAFT, whole=True)
    site_files = contents(rendered / "_site")
    assert sorted(site_files) == ["index.html", "results.json", "search-index.js"]
    assert site_files["index.html"] == b"new"


def test_a_pdf_alone_does_not_take_the_place_of_the_site(rendered):
    (rendered / DRAFT / "index.html").rename(rendered / DRAFT / "report.pdf")
    assert "unchanged" in finish_site(rendered, rendered / DRAFT, whole=True)
    assert contents(rendered / "_site") == {"old.html": b"old"}


def test_ctrl_c_between_the_renames_puts_the_projects_site_back(rendered, monkeypatch):
    rename, renames = Path.rename, iter(range(9))

    def interrupted(origin, target):
        if next(renames) == 1:
            raise KeyboardInterrupt
        return rename(origin, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        finish_site(rendered, rendered / DRAFT, whole=True)
    assert contents(rendered / "_site") == {"old.html": b"old"}


def test_new_on_a_full_disk_leaves_nothing_in_the_way(study, tmp_path, fill_disk):
    fill_disk()
    with pytest.raises(OSError, match="No space"):
        write_project(tmp_path / "project", source_from([study(made_up.log_market(5))]))
    assert not contents(tmp_path / "project")


def test_new_copies_no_template_theme_or_filter(study, tmp_path):
    write_project(tmp_path / "project", source_from([study(made_up.log_market(5))]))
    assert {name for name in contents(tmp_path / "project") if name.startswith(("report/", "templates/"))} == {
        "report/pre_render.py", "report/post_render.py", "report/chapters/commentary.qmd",
    }  # fmt: skip


def test_new_overwrites_nothing(study, tmp_path):
    write_files(tmp_path / "project", {"index.qmd": "mine"})
    with pytest.raises(InputError, match="overwrites nothing"):
        write_project(tmp_path / "project", source_from([study(made_up.log_market(5))]))
    assert contents(tmp_path / "project") == {"index.qmd": b"mine"}


def test_new_brings_what_the_settings_name_and_shows_what_was_recognised(study, tmp_path):
    folder = study("PID,SalePrice,sqft\n501,200000,1000\n", '[[joins]]\nfile = "../map.csv"\non = "PID"')
    made_up.write_study(tmp_path, "PID,beds\n501,3\n", name="map.csv")
    copied = write_project(tmp_path / "project", source_from([folder]))
    (tmp_path / "map.csv").unlink()
    assert made_up.load(project_sources(tmp_path / "project")[0].folder).frame["beds"].tolist() == [3]
    assert '# price = "SalePrice"' in (copied / "study.toml").read_text()
