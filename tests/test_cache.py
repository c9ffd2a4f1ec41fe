import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from analysis import build, cache, load_study
from analysis.present.figures import draw
from tests import made_up

TABLE = made_up.log_market(12).drop(columns=["latitude", "longitude", "lot_size", "beds", "baths"])


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Two small studies. Calling it prepares the project, and returns the studies that were analysed."""
    made_up.write_study(
        tmp_path / "data/a", TABLE, 'homes_file = "homes.csv"\n[[joins]]\nfile = "more.csv"\non = "parcel"'
    )
    made_up.write_study(tmp_path / "data/a", "sqft\n1500\n", name="homes.csv")
    made_up.write_study(tmp_path / "data/a", TABLE[["parcel"]].assign(pool=1), name="more.csv")
    made_up.write_study(tmp_path / "data/b", TABLE[["price", "sqft"]])
    analysed = []

    def analyse(sources, progress):
        analysed.extend(source.name for source in sources)
        found = [made_up.results_of(source.folder) for source in sources]
        return [(results, draw(results)) for results in found]

    def prepare():
        analysed.clear()
        build.prepare(tmp_path)
        return list(analysed)

    monkeypatch.setattr(build, "analyse", analyse)
    assert prepare() == ["a", "b"]
    return prepare


def generated(root):
    return {path: path.read_bytes() for path in (root / "report/studies").rglob("*") if path.is_file()}


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_each_input_invalidates_its_own_study_only(project, tmp_path):
    assert project() == []
    additions = {
        "sales.csv": "\n",
        "study.toml": "\n# note",
        "homes.csv": "1600\n",
        "more.csv": "9-9,0\n",
        "sales.csv.geocoded.jsonl": "\n",
    }
    for name, text in additions.items():
        append(tmp_path / "data/a" / name, text)
        assert project() == ["a"], name
    assert len(list((tmp_path / cache.FOLDER).glob("*.study"))) == 2


def test_content_decides_and_not_file_times(project, tmp_path):
    table = tmp_path / "data/b/sales.csv"
    table.touch()
    assert project() == []
    shutil.copy2(table, tmp_path / "times")
    table.write_text(table.read_text().replace("00.0,", "01.0,"))
    shutil.copystat(tmp_path / "times", table)
    assert project() == ["b"]


def test_code_and_library_versions_are_in_the_key(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "PACKAGE", tmp_path)
    fresh_key = cache.software_key.__wrapped__
    keys = {fresh_key()}
    for name in ("model.py", "known.toml"):
        (tmp_path / name).write_text("changed")
        keys.add(fresh_key())
    monkeypatch.setattr(cache, "versions", lambda: {"numpy": "99"})
    assert len(keys | {fresh_key()}) == 4


def test_templates_and_notes_fit_and_draw_nothing(project, tmp_path):
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/data.md.j2").write_text("# Edited {{ sales.rows_kept }}")
    (tmp_path / "data/a/notes.md").write_text("Kept {{ rows_kept }}.")
    assert project() == []
    assert (tmp_path / "report/studies/a/data.qmd").read_text() == "# Edited 12"
    assert "Kept 12." in (tmp_path / "report/studies/a/notes.qmd").read_text()


def test_a_damaged_cache_is_rebuilt_and_cached_equals_fresh(project, tmp_path):
    fresh = generated(tmp_path)
    shutil.rmtree(tmp_path / "report")
    assert project() == []
    assert generated(tmp_path) == fresh
    cut, flipped = (tmp_path / cache.FOLDER).glob("*.study")
    cut.write_bytes(cut.read_bytes()[:500])
    flipped.write_bytes(flipped.read_bytes().replace(b"Price", b"Prize"))
    assert project() == ["a", "b"]
    assert generated(tmp_path) == fresh


def test_two_renders_at_once(project, tmp_path):
    fresh = generated(tmp_path)
    shutil.rmtree(tmp_path / ".cache")
    with ThreadPoolExecutor() as pool:
        list(pool.map(build.prepare, [tmp_path] * 2))
    assert project() == []
    assert generated(tmp_path) == fresh


def test_a_removed_study_leaves_nothing_behind(project, tmp_path):
    shutil.rmtree(tmp_path / "data/a")
    assert project() == []
    assert not (tmp_path / "report/studies/a").exists()
    assert len(list((tmp_path / cache.FOLDER).glob("*.study"))) == 1


def test_load_study_serves_a_chapter_or_notebook(project, tmp_path, monkeypatch):
    (tmp_path / "_quarto.yml").touch()
    monkeypatch.chdir(tmp_path / "report")
    assert sorted(load_study("b").sales.frame["price"]) == sorted(TABLE["price"])
