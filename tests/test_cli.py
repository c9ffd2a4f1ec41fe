import io
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from analysis import __version__
from analysis.project import quarto
from tests import made_up


@pytest.fixture
def command():
    """Runs a command in this process. Returns its status, standard output and standard error."""

    def run(*arguments):
        done = made_up.run_here(*arguments)
        return done.returncode, done.stdout, done.stderr

    return run


@pytest.mark.parametrize("name", ["render", "new", "check", "estimate", "geocode"])
def test_help_shows_an_example(command, name):
    assert f"Example: housing-report {name}" in command(name, "--help")[1]


def test_version(command):
    assert command("--version")[:2] == (0, f"housing-report {__version__}\n")


def test_check(command, study):
    folder = study(made_up.log_market(20).assign(address="=1+1 Elm St"))
    summary = json.loads(command("check", folder, "--json")[1])
    assert summary["rows_read"] == summary["rows_kept"] + sum(summary["dropped"].values()) == 20
    assert (summary["price_kind"], summary["columns"]["living_area"]) == ("sold", "sqft")
    rows = pd.read_csv(io.StringIO(command("check", folder, "--csv")[1]), dtype={"zip": str})
    assert (rows["price"].median(), rows["address"][0], rows["zip"].min()) == (
        summary["median_price"],
        "'=1+1 Elm St",
        "01001",
    )
    assert "an identifier: parcel" in command("check", folder)[1]


def test_estimate(command, study, tmp_path):
    made_up.write_study(tmp_path, "My homes\n\nSQFT;Beds\n1.500;3\n;2\n3.000;4\n", name="homes.csv")
    status, out, _ = command(
        "estimate", study(made_up.log_market(100)), "--homes", tmp_path / "homes.csv", "--as-of", "2023-06-30"
    )
    rows = pd.read_csv(io.StringIO(out))
    assert (status, rows["estimate"].isna().tolist(), rows["valued_at"][0]) == (0, [False, True, False], "2023-06-30")
    assert rows["low"][0] < rows["estimate"][0] < rows["high"][0]
    assert rows["estimate"][0] < rows["estimate"][2]
    assert "lot_area" in rows["note"][0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("check gone.csv", "gone.csv: there is no such file"),
        ("check sales.csv --settings gone.toml", "gone.toml"),
        ("check broken.xlsx", "broken.xlsx: this is not a readable workbook"),
        ("check broken.parquet", "broken.parquet: this is not a readable Parquet"),
        ("estimate sales.csv --homes sales.csv", "too few to model"),
        ("estimate sales.csv --as-of 01/02/2024", "month-first or day-first"),
        ("render sales.csv --out sales.csv", "in the way"),
    ],
)
def test_a_mistake_exits_with_2_and_no_traceback(command, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(made_up.write_study(tmp_path, made_up.log_market(5)))
    for name in ("broken.xlsx", "broken.parquet"):
        (tmp_path / name).write_bytes(b"\0junk")
    status, out, error = command(*arguments.split())
    assert (status, out) == (2, "")
    assert words in error


def test_render_checks_for_quarto_first(command, monkeypatch):
    monkeypatch.setattr(quarto.shutil, "which", lambda *arguments, **options: None)
    status, _, error = command("render", "gone.csv")
    assert status == 2
    assert "Install Quarto" in error


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for Quarto is a shell script")
@pytest.mark.parametrize(
    ("version", "log", "words"),
    [
        ("1.8.2", "", "1.8 was found, which is older"),
        ("1.10.1", "ERROR: No space left on device (os error 28)", "the disk is full. Free some space"),
    ],
)
def test_another_quarto_and_a_full_disk(command, study, tmp_path, monkeypatch, caplog, version, log, words):
    stand_in = tmp_path / "quarto"
    stand_in.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo {version} && exit\necho "{log}"\nexit 1\n')
    stand_in.chmod(0o755)
    monkeypatch.setattr(quarto.shutil, "which", lambda *arguments, **options: str(stand_in))
    status, _, error = command("render", study("price,sqft\n200000,1000\n"), "--out", tmp_path / "site")
    assert (status, words in error) == (2, True)
    assert ("1.10 was found, but only 1.9 is tested" in caplog.text) == (version == "1.10.1")


def test_pre_render_stops_before_quarto_fills_the_disk(command, tmp_path, monkeypatch):
    made_up.write_study(tmp_path / "data", "price,sqft\n200000,1000\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(total=10**9, free=10**6))
    status, _, error = command("prepare")
    assert (status, "the disk is full" in error) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="writes to /dev/full")
def test_output_to_a_full_disk(study):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "analysis", "check", study(made_up.log_market(5))]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "the disk is full" in done.stderr


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        ("analysis.cli", {"pandas", "pydantic", "rich"}),
        ("analysis.sales.load, analysis.outputs.check", {"sklearn", "scipy", "matplotlib", "jinja2", "geopy"}),
        ("analysis.project.build", {"sklearn", "scipy", "matplotlib"}),
        ("analysis.pipeline.study", {"matplotlib", "jinja2", "analysis.present"}),
        ("analysis.present.figures", {"sklearn", "analysis.models"}),
    ],
)
def test_each_layer_imports_only_what_it_uses(modules, absent):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"], text=True)
    assert not absent & set(loaded.split())


def test_a_project_says_each_note_once(tmp_path):
    made_up.write_study(tmp_path / "data/town", "price,sqft\n200000,1000\n", 'homes_file = "private/homes.csv"')
    assert made_up.run("prepare", cwd=tmp_path).stderr.count("its homes are not valued") == 1
