"""Create .venv/ with the package, its test tools and Quarto. `make` runs this on first use."""

import compileall
import os
import shlex
import shutil
import subprocess
import sys
import venv
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036 (this runs before anything has checked the version)
    sys.exit("housing-report needs Python 3.11 or later. Name one, as in: make report PYTHON=python3.12")

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from analysis.project.quarto import HOW_TO_INSTALL, TESTED, series_of  # noqa: E402

VENV = ROOT / ".venv"
PYTHON, QUARTO = VENV / "bin" / "python", VENV / "bin" / "quarto"
PIP = [str(PYTHON), "-m", "pip", "install", "--quiet", "--constraint", str(ROOT / "constraints.txt")]


def write_launcher(*command: str) -> None:
    lines = ["#!/bin/sh", f"export QUARTO_PYTHON={shlex.quote(str(PYTHON))}", f'exec {shlex.join(command)} "$@"']
    QUARTO.write_text("\n".join(lines) + "\n", encoding="utf-8")
    QUARTO.chmod(0o755)


def from_path() -> None:
    folders = [folder for folder in os.get_exec_path() if Path(folder).resolve() != QUARTO.parent.resolve()]
    if found := shutil.which("quarto", path=os.pathsep.join(folders)):
        write_launcher(found)


def from_conda_forge() -> None:
    """conda-forge's Quarto works only in an activated environment."""
    if not (conda := shutil.which("micromamba") or shutil.which("conda")):
        return
    prefix = str(VENV / "quarto")
    create = [
        conda,
        "create",
        "--yes",
        "--quiet",
        "--prefix",
        prefix,
        "--override-channels",
        "--channel",
        "conda-forge",
    ]
    if subprocess.run([*create, "quarto>=1.9,<1.10"], check=False).returncode == 0:
        streams = [] if "micromamba" in Path(conda).name else ["--no-capture-output"]
        write_launcher(conda, "run", *streams, "--prefix", prefix, f"{prefix}/bin/quarto")


def from_pypi() -> None:
    subprocess.run([*PIP, "quarto-cli>=1.9,<1.10"], check=False)


def main() -> None:
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=True)
    if subprocess.run([*PIP, "--editable", f"{ROOT}[dev,jupyter]"], check=False).returncode:
        sys.exit("pip could not install the package and its libraries; its message is above.")
    compileall.compile_dir(ROOT / "analysis", quiet=1)  # as pip does for an install that is not editable
    for install in (from_path, from_conda_forge, from_pypi):
        if series_of(str(QUARTO)) == TESTED:
            return
        QUARTO.unlink(missing_ok=True)
        install()
    if series_of(str(QUARTO)) != TESTED:
        sys.exit(f"Quarto could not be installed. {HOW_TO_INSTALL} Then run make again.")


if __name__ == "__main__":
    main()
