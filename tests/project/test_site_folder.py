"""--out and `new` never touch a file that we did not write."""

from pathlib import Path

import pytest

from analysis.errors import InputError
from analysis.project import site
from analysis.project.scaffold import write_files, write_project
from analysis.sources import project_sources, source_from
from tests import made_up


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
