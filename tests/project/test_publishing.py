import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import yaml

from analysis.project.quarto import find_quarto
from analysis.project.workflow import COPY, WORKFLOW, remote_requirement
from tests import made_up
from tests.project.reading import assert_finished, tool


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://me:token@example.org/a/b.git", "housing-report[jupyter] @ git+https://example.org/a/b.git@abc"),
        ("ssh://git@example.org/a/b", "housing-report[jupyter] @ git+ssh://git@example.org/a/b@abc"),
        ("file:///home/me/b", None),
        ("http://localhost:8000/b", None),
        ("https://example.org/$(b)", None),
    ],
)
def test_only_a_remote_git_url_is_pinned(url, expected):
    assert remote_requirement(json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc"}})) == expected


def test_only_the_deploy_job_may_write_and_never_for_a_pull_request():
    workflow = yaml.safe_load((made_up.ROOT / WORKFLOW).read_text())
    render, deploy = workflow["jobs"].values()
    assert (workflow["permissions"], "permissions" in render) == ({"contents": "read"}, False)
    assert deploy["permissions"] == {"pages": "write", "id-token": "write"}
    assert "!= 'pull_request'" in deploy["if"]
    steps = [step.get("run") or step["uses"] for step in render["steps"]]
    uploads = [position for position, step in enumerate(steps) if "upload" in step]
    assert steps.index("quarto render") < steps.index("housing-report publishable") < min(uploads)


def test_actionlint():
    done = subprocess.run(
        [tool("actionlint"), *(made_up.ROOT / ".github/workflows").iterdir()], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


def test_the_wheel_renders_outside_the_checkout_and_its_project_carries_the_package(tmp_path):
    """A clean environment for the package. The libraries are linked in, to spare their download."""
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, made_up.ROOT], check=True)
    home = tmp_path / "dossier é"
    venv.create(home / "env", symlinks=True)
    (packages,) = (home / "env").glob("lib/*/site-packages")
    for library in Path(sysconfig.get_path("purelib")).iterdir():
        if not library.name.startswith(("housing_report", "analysis")) and library.suffix != ".pth":
            (packages / library.name).symlink_to(library)
    install = [*pip, "--python", home / "env/bin/python", "install", "--no-deps", "--force-reinstall"]
    subprocess.run([*install, *tmp_path.glob("*.whl")], check=True)
    made_up.write_study(home, made_up.log_market(30)[["price", "sqft"]], name="maisons é.csv")
    path = os.pathsep.join([str(Path(find_quarto()).parent), os.environ["PATH"]])

    def command(*arguments):
        environment = os.environ | {"PATH": path, "LC_ALL": "C", "PYTHONPATH": ""}
        done = subprocess.run(
            [home / "env/bin/housing-report", *arguments], cwd=home, env=environment, capture_output=True
        )
        assert done.returncode == 0, done.stderr

    command("render", "maisons é.csv", "--out", "le site")
    assert_finished(home / "le site")
    command("new", "project")
    workflow = (home / "project" / WORKFLOW).read_text()
    assert f'constraints.txt "./{COPY}[jupyter]"\n' in workflow
    assert str(tmp_path) not in workflow
    subprocess.run([*install, home / "project" / COPY], check=True)
    command("new", "again")
    assert (home / "again/report/chapters/ames.qmd").is_file()
    assert (home / "again/data/ames/ames.csv").read_bytes() == (made_up.ROOT / "data/ames/ames.csv").read_bytes()
