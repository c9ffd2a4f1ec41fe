"""What the manual shows works."""

import doctest
import re
import shlex
import tomllib
from typing import get_args

import pytest
import typer.main

from analysis import Valuer, cli, load_study
from analysis.errors import Mistakes
from analysis.findings.payment import monthly_payment
from analysis.outputs.export import study_data
from analysis.outputs.notes import notes_chapter
from analysis.present import chapters
from analysis.project import brief, build, quarto, renderer, value
from analysis.roles import ROLES
from analysis.settings import Settings
from analysis.stats import amounts
from tests import made_up

PAGES = [made_up.ROOT / "README.md", *sorted((made_up.ROOT / "docs").glob("*.md"))]
TEXT = {page.name: page.read_text(encoding="utf-8") for page in PAGES}


def blocks(language, page=None):
    return re.findall(rf"(?s)```{language}\n(.*?)```", TEXT[page] if page else "\n".join(TEXT.values()))


def keys_of(section):
    for key, field in section.model_fields.items():
        yield key
        for kind in (field.annotation, *get_args(field.annotation)):
            if hasattr(kind, "model_fields"):
                yield from keys_of(kind)


def test_the_reference_names_every_setting_command_and_option():
    words = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", TEXT["reference.md"]))))
    commands = {
        name: command for name, command in typer.main.get_command(cli.app).commands.items() if not command.hidden
    }
    options = {
        name for command in commands.values() for option in command.params for name in option.opts if name[0] == "-"
    }
    assert not {*keys_of(Settings), *ROLES, *commands, *options} - words


@pytest.mark.parametrize("block", blocks("toml"))
def test_settings_examples(block):
    assert Settings.model_validate(tomllib.loads(block)) != Settings()


def test_links():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", TEXT[page.name]):
            assert (page.parent / target).exists(), target


def test_commands(tmp_path, monkeypatch, capsys):
    """Each is run as shown. Other tests run the real Quarto and the real shipped example."""

    def no_quarto(command, runs, *others):
        for run in runs:
            for name in ("index.html", "index.pdf"):
                made_up.write_study(run.folder, "a page", name=name)

    def no_typst(command, folder, jobs, progress):
        for _, name, *_ in jobs:
            made_up.write_study(folder, "a page", name=name)

    for command in (brief, value):
        monkeypatch.setattr(command, "compile_typst", no_typst)
    monkeypatch.setattr(value, "run_tool", lambda _, folder, *arguments: (folder / "index.html").touch())
    monkeypatch.chdir(
        made_up.write_study(tmp_path, made_up.log_market(62)[["price", "sqft", "latitude", "longitude", "sale_date"]])
    )
    monkeypatch.setattr(renderer, "render", no_quarto)
    monkeypatch.setattr(quarto, "find_quarto", lambda: "quarto")
    monkeypatch.setattr("analysis.assets.example_study", lambda: tmp_path / "sales.csv")
    monkeypatch.setattr(cli.signal, "signal", lambda *arguments: None)
    for name in ("homes.csv", "parcels.csv"):
        (tmp_path / name).write_text("sqft\n1500\n")
    lines = dict.fromkeys(
        line.split("#")[0].split(">")[0].strip() for block in blocks("sh") for line in block.splitlines()
    )
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("housing-report")]
    # These would use the network, and have tests of their own.
    commands = [each for each in commands if each[0] not in ("streets", "download") and "://" not in each[-1]]
    assert {arguments[0] for arguments in commands} == {
        "render",
        "new",
        "check",
        "estimate",
        "value",
        "geocode",
        "brief",
    }
    for arguments in commands:
        with pytest.raises(SystemExit) as stop:
            cli.main(arguments)
        assert stop.value.code == 0, capsys.readouterr().err


def test_worked_examples(tmp_path, monkeypatch, capsys):
    folder = made_up.write_study(tmp_path / "data/town", made_up.log_market(70))
    (tmp_path / "_quarto.yml").touch()
    (chapter,), (notes,) = blocks("jinja", "architecture.md"), blocks("jinja", "writing.md")
    made_up.write_study(tmp_path / "templates", chapter, name="size.md.j2")
    monkeypatch.setitem(chapters.CHAPTERS, "size", "description")
    monkeypatch.chdir(tmp_path)
    build.prepare(tmp_path)
    assert "{#tbl-town-size" in (tmp_path / "report/studies/town/size.qmd").read_text(encoding="utf-8")
    for example in blocks("python"):
        exec(example, {})
        assert re.search(r"\d{4}", capsys.readouterr().out)
    results, runner = load_study("town"), doctest.DocTestRunner()
    for public in (load_study, Valuer, type(results), monthly_payment, amounts):
        for example in doctest.DocTestFinder().find(public, extraglobs={"load_study": load_study}):
            runner.run(example)
    assert (runner.failures, runner.tries > 10) == (0, True), capsys.readouterr().out
    (folder / "notes.md").write_text(notes)
    assert "over 70 sales" in notes_chapter(folder / "notes.md", results, str, Mistakes())[0]
    assert not [name for name in study_data(results) if f"`{name}`" not in TEXT["reference.md"]]
