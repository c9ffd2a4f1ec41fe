import ast
import hashlib
import json
import os
import pickle
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest

from analysis import load_study
from analysis.assets import PACKAGE
from analysis.errors import InputError
from analysis.fitting import cache, keys
from analysis.fitting.cache import Cache
from analysis.outputs.export import study_data
from analysis.pipeline import run
from analysis.project import build
from analysis.sales.reading import limits
from analysis.sources import google_path, source_from
from tests import made_up

TABLE = made_up.log_market(12).drop(columns=["latitude", "longitude", "lot_size", "beds", "baths"])

NO_WORK = ("opening", "unchanged", "valuing", "choosing comparables")
READING = {"reading", "finding repeats", "checking the rows", "checking the columns"}
FINDING = {"comparing the places", "describing the sales", "reading the market", "scoring the models"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user"))
    return cache.user_folder()


def stages_of(action):
    done = []
    action(lambda study, stage, *counts: done.append((study, stage)))
    return {(study, stage) for study, stage in done if stage not in NO_WORK}


@pytest.fixture
def project(tmp_path):
    """Two small studies. Calling it prepares the project, and returns the studies that needed any work."""
    root = tmp_path / "project"
    made_up.write_study(root / "data/a", TABLE, 'homes_file = "homes.csv"\n[[joins]]\nfile = "more.csv"\non = "parcel"')
    made_up.write_study(root / "data/a", "sqft\n1500\n", name="homes.csv")
    made_up.write_study(root / "data/a", TABLE[["parcel"]].assign(pool=1), name="more.csv")
    made_up.write_study(root / "data/b", TABLE[["price", "sqft"]])

    def prepare():
        return sorted({study for study, _ in stages_of(lambda progress: build.prepare(root, progress))})

    prepare.root = root
    assert prepare() == ["a", "b"]
    return prepare


def generated(root):
    return {path: path.read_bytes() for path in (root / "report/studies").rglob("*") if path.is_file()}


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_each_input_invalidates_its_own_study_only_by_content(project):
    assert project() == []
    additions = {"sales.csv": "\n", "study.toml": "\n#", "homes.csv": "1600\n", "more.csv": "9-9,0\n"}
    for name, text in (additions | {"sales.csv.geocoded.jsonl": "\n"}).items():
        append(project.root / "data/a" / name, text)
        assert project() == ["a"], name
    table = project.root / "data/b/sales.csv"
    table.touch()
    assert project() == []
    times = table.stat()
    table.write_text(table.read_text().replace("00.0,", "01.0,"))
    os.utime(table, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert project() == ["b"]


def test_a_damaged_cache_is_rebuilt_and_two_renders_at_once_do_no_harm(project, folder):
    fresh = generated(project.root)
    shutil.rmtree(project.root / "report")
    assert (project(), generated(project.root)) == ([], fresh)
    for number, entry in enumerate(folder.iterdir()):
        content = entry.read_bytes()
        entry.write_bytes(content[: len(content) // 2] if number % 2 else content[:-9] + b"X" + content[-8:])
    assert (project(), generated(project.root)) == (["a", "b"], fresh)
    shutil.rmtree(folder)
    with ThreadPoolExecutor() as pool:
        list(pool.map(build.prepare, [project.root] * 2))
    assert (project(), generated(project.root)) == ([], fresh)


def test_notes_a_removed_study_and_load_study_need_no_work(project, monkeypatch):
    (project.root / "data/b/notes.md").write_text("Kept {{ rows_kept }}.")
    shutil.rmtree(project.root / "data/a")
    assert project() == []
    assert "Kept 12." in (project.root / "report/studies/b/notes.qmd").read_text()
    assert not (project.root / "report/studies/a").exists()
    (project.root / "_quarto.yml").touch()
    monkeypatch.chdir(project.root / "report")
    monkeypatch.delattr("analysis.pipeline.study.load_sales")
    assert sorted(load_study("b").sales.frame["price"]) == sorted(TABLE["price"])


def test_a_new_homes_file_title_or_figure_code_refits_nothing_and_cached_equals_fresh(study, monkeypatch):
    town = study(made_up.log_market(70)[["parcel", "price", "sqft"]])
    homes = made_up.write_study(town.parent, "sqft\n1500\n", name="homes.csv") / "homes.csv"
    fresh = study_data(run.results_of(source_from([town])))
    (town / "study.toml").write_text('title = "Renamed"')
    software = keys._software
    monkeypatch.setattr(keys, "_software", lambda layer: [*software(layer), *["edited"] * (layer == "present")])
    stages = stages_of(lambda progress: run.analyse([source_from([town])], progress, homes))
    stages |= stages_of(lambda progress: run.estimate(source_from([town]), homes, False, progress))
    assert {stage for _, stage in stages} == {*READING, *FINDING, "figures"}
    assert study_data(run.results_of(source_from([town]))) == fresh | {"title": "Renamed"}
    (town / "study.toml").write_text("seed = 1")
    assert (town.name, "valuation") in stages_of(lambda progress: run.results_of(source_from([town]), progress))


def test_coordinates_that_are_stored_later_for_a_homes_file_change_its_estimate(study, tmp_path, monkeypatch):
    town = study(made_up.log_market(70, noise=0.01)[["parcel", "price", "sqft", "latitude", "longitude"]])
    homes = made_up.write_study(tmp_path, "address,sqft\n1 Elm St,1500\n", name="h.csv") / "h.csv"

    def estimate():
        return run.results_of(source_from([town]), homes=homes).homes.all[0].estimate

    def store(path, longitude):
        path.write_text(json.dumps({"query": "1 Elm St", "status": "found", "latitude": 42.32, "longitude": longitude}))

    unplaced = estimate()
    store(stored := tmp_path / "h.csv.geocoded.jsonl", -72.435)
    in_the_east = estimate()
    store(stored, -72.495)
    assert estimate() < unplaced < in_the_east
    stored.unlink()
    assert estimate() == unplaced
    store(google_path(homes, date.today() - timedelta(5)), -72.435)
    assert estimate() == in_the_east
    monkeypatch.setattr("analysis.sources.GOOGLE_DAYS", 5)  # it expires, though no file has changed
    assert estimate() == unplaced


def test_the_stages_reach_the_disk_only_through_the_recorded_lookups():
    """The exceptions read the package's own files, or a file that their caller has recorded."""
    allowed = {
        "vocabulary.py",
        "words.py",
        "remarks.py",
        "grid.py",
        "limits.py",
        "formats.py",
        "_credit",
        "_sources",
        "calculator.py",
        "style.py",
        "fallback_fonts",
    }
    allowed |= {"_is_a_picture", "_mistakes_of"}  # One reads from memory, and the other only after a failure.
    allowed |= {"store", "valuation_files", "draft"}  # one writes, and the others are never cached
    reads = {"open", "read_text", "read_bytes", "is_file", "is_dir", "exists", "glob", "rglob", "iterdir", "read_csv"}
    unrecorded = [
        f"{path.name}: {ast.unparse(call)}"
        for layer in ("sales", "models", "findings", "present", "outputs", "pipeline")
        for path in (PACKAGE / layer).rglob("*.py")
        for definition in ast.parse(path.read_text(encoding="utf-8")).body
        if not {path.name, getattr(definition, "name", "")} & allowed
        for call in ast.walk(definition)
        if isinstance(call, ast.Call)
        and ast.unparse(call.func).rpartition(".")[2] in reads
        and not ast.unparse(call.func).startswith("inputs.")
    ]
    assert unrecorded == []


def test_a_copy_of_a_study_is_read_again_but_not_analysed_again(study):
    run.results_of(source_from([town := study(TABLE)]))
    copy = shutil.copytree(town, town.parent / "elsewhere" / town.name)
    stages = stages_of(lambda progress: run.results_of(source_from([copy]), progress))
    assert {stage for _, stage in stages} == READING
    assert not stages_of(lambda progress: run.results_of(source_from([copy]), progress))


@pytest.mark.parametrize("name", ["sales.csv", "homes.csv", "more.csv", "sales.csv.geocoded.jsonl"])
def test_an_oversized_file_is_refused_unread(project, monkeypatch, name):
    with (project.root / "data/a" / name).open("ab") as file:
        file.truncate(limits.MAX_BYTES + 10**8)
    sizes, digest = [], hashlib.file_digest

    def measured(file, algorithm):
        sizes.append(os.fstat(file.fileno()).st_size)
        return digest(file, algorithm)

    monkeypatch.setattr(hashlib, "file_digest", measured)
    for action in (project, lambda: run.results_of(source_from([project.root / "data/a"]))):
        with pytest.raises(InputError, match="limit of 1 GB"):
            action()
    assert max(sizes) < limits.MAX_BYTES


def test_a_stage_depends_on_the_code_of_its_own_layer_and_those_before(tmp_path, monkeypatch):
    monkeypatch.setattr(keys, "PACKAGE", tmp_path)
    layers, changed = ("sales", "fitting", "findings", "present"), {}
    for name in ("sales/known.toml", "models/trees.py", "present/figures/maps.py"):
        before = list(map(keys._software.__wrapped__, layers))
        made_up.write_study((tmp_path / name).parent, "edited", name=name.rpartition("/")[2])
        changed[name] = [keys._software.__wrapped__(layer) != old for layer, old in zip(layers, before, strict=True)]
    assert list(changed.values()) == [[True] * 4, [False, True, True, True], [False, False, False, True]]


def test_a_file_that_changes_while_it_is_read_is_not_cached_under_its_old_content(study, monkeypatch):
    from analysis.pipeline import study as pipeline

    town, load = study(TABLE), pipeline.load_sales
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "load_sales", lambda *given: made_up.write_study(town, TABLE[:5]) and load(*given))
        run.analyse([source_from([town])])
    made_up.write_study(town, TABLE)
    assert ("study0", "figures") in stages_of(lambda progress: run.analyse([source_from([town])], progress))
    assert run.results_of(source_from([town])).sales.rows_kept == 12


def test_no_cache_reads_and_keeps_nothing_and_an_unwritable_folder_only_costs_time(study, folder):
    source = source_from([study(TABLE)])
    run.results_of(source, use_cache=False)
    assert not folder.exists()
    run.results_of(source)
    assert stages_of(lambda progress: run.results_of(source, progress, use_cache=False))
    shutil.rmtree(folder)
    folder.write_text("in the way")
    assert run.results_of(source).sales.rows_kept == 12


def test_only_its_user_can_read_it_and_the_oldest_entries_go_first(folder, monkeypatch):
    monkeypatch.setattr(cache, "LIMIT_BYTES", 3500)
    kept = Cache.of_user()
    for age, name in enumerate("abc"):
        kept.put(name, bytes(1000))
        os.utime(folder / f"{name}.entry", (age, age))
    assert kept.get("a") == bytes(1000)
    kept.put("d", bytes(1000))
    kept.put("too large", bytes(4000))
    assert sorted(path.stem for path in folder.iterdir()) == ["a", "c", "d"]
    assert {stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())} == {0o700, 0o600}
    kept.clear()
    assert kept.size() == 0


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_no_pickle_is_loaded_from_a_project_or_from_a_folder_that_others_could_fill(project, folder, tmp_path):
    content, planted = pickle.dumps(Trap(tmp_path / "sprung")), project.root / ".cache/housing-report"
    for entry in folder.iterdir():
        entry.write_bytes(hashlib.sha256(entry.stem.encode() + content).digest() + content)
    shutil.copytree(folder, planted)
    folder.chmod(0o755)
    assert project() == ["a", "b"]
    assert not (tmp_path / "sprung").exists()


def test_a_cached_estimate_does_not_load_matplotlib(study):
    town = study(made_up.log_market(70))
    homes = made_up.write_study(town.parent, "sqft\n1500\n", name="homes.csv") / "homes.csv"
    (first,) = made_up.estimate(town, homes)
    done = made_up.run("estimate", town, "--homes", homes, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert f"\n2,{round(first.estimate)}," in done.stdout
    loaded = {line.rpartition(" ")[2] for line in done.stderr.splitlines()}
    assert "pandas" in loaded
    assert "matplotlib" not in loaded
