"""Create .venv/ with the package, its test tools and Quarto. `make` runs this on first use."""

from __future__ import annotations  # so that an old Python gets as far as the message

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

# Every version in constraints.txt has a wheel for these. For 3.15, numpy's has none.
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

VENV = ROOT / ".venv"
PYTHON, QUARTO = VENV / "bin" / "python", VENV / "bin" / "quarto"
PIP = [str(PYTHON), "-m", "pip", "install", "--quiet", "--constraint", str(ROOT / "constraints.txt")]


def output_of(*command: str) -> str:
    """What a command prints, or nothing if it fails."""
    try:
        return subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="replace").strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def on_path(program: str) -> str | None:
    """Where a program is installed outside .venv/."""
    folders = [folder for folder in os.get_exec_path() if Path(folder).resolve() != PYTHON.parent.resolve()]
    return shutil.which(program, path=os.pathsep.join(folders))


def version_of(python: str) -> str:
    return output_of(python, "-c", "import sys; print('%d.%d' % sys.version_info[:2])")


def has_working_environment() -> bool:
    """A failed set-up leaves one with no pip, a move breaks its scripts, and an upgrade may remove its Python."""
    return version_of(str(PYTHON)) in PYTHONS and bool(output_of(str(PYTHON.with_name("pip")), "--version"))


def usable_pythons() -> list[str]:
    """The one that runs this comes first. It may be a link in .venv/, which is about to be emptied."""
    found = [str(Path(sys.executable).resolve()), *filter(None, (on_path(f"python{version}") for version in PYTHONS))]
    return [python for python in dict.fromkeys(found) if version_of(python) in PYTHONS]


def create_environment() -> None:
    """It ends with a working .venv/, or with none and a message."""
    if not (pythons := usable_pythons()):
        sys.exit(
            f"make needs Python {PYTHONS[0]} to {PYTHONS[-1]}, for which the pinned libraries have wheels, "
            f"but this is {version_of(sys.executable)}. Install one, and name it: make report PYTHON=python3.13"
        )
    reason = ""
    for python in pythons:
        made = subprocess.run([python, "-m", "venv", "--clear", str(VENV)], capture_output=True, check=False)
        if made.returncode == 0 and has_working_environment():
            return
        reason = reason or " ".join((made.stderr + made.stdout).decode(errors="replace").split())
        shutil.rmtree(VENV, ignore_errors=True)
    if not output_of(pythons[0], "-m", "ensurepip", "--version"):
        package = f"python{version_of(pythons[0])}-venv"
        reason = f"This Python lacks ensurepip. On Debian or Ubuntu, run: sudo apt install {package}"
    sys.exit(f"{VENV} could not be created. {reason}\nThen run make again.")


def write_launcher(*command: str) -> None:
    lines = ["#!/bin/sh", f"export QUARTO_PYTHON={shlex.quote(str(PYTHON))}", f'exec {shlex.join(command)} "$@"']
    QUARTO.write_text("\n".join(lines) + "\n", encoding="utf-8")
    QUARTO.chmod(0o755)


def from_path() -> None:
    if found := on_path("quarto"):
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
        # The package looks for its fast HTML parser where it was built, and so would use the slow one.
        parser = [f"QUARTO_DENO_DOM={path}" for path in Path(prefix, "lib").glob("deno_dom.*")]
        write_launcher(conda, "run", *streams, "--prefix", prefix, "env", *parser, f"{prefix}/bin/quarto")


def from_pypi() -> None:
    subprocess.run([*PIP, "quarto-cli>=1.9,<1.10"], check=False)


def compile_modules() -> None:
    """pip would use one core, leave out an editable package, and spend half its time on the libraries' own tests."""
    folders = [ROOT / "analysis", *VENV.glob("lib/*/site-packages")]
    options = ["-qq", "-j0", "-x", "site-packages/.*/tests/"]
    subprocess.run([str(PYTHON), "-m", "compileall", *options, *map(str, folders)], check=False)


def install_quarto(*ways: Callable[[], None]) -> bool:
    """Try each way until the tested series of Quarto runs."""
    from analysis.project.quarto import TESTED, series_of

    for install in ways:
        if series_of(str(QUARTO)) == TESTED:
            return True
        QUARTO.unlink(missing_ok=True)
        install()
    return series_of(str(QUARTO)) == TESTED


def main() -> None:
    if not has_working_environment():
        create_environment()
    if f"{sys.version_info[0]}.{sys.version_info[1]}" not in PYTHONS:  # the package may not load in this Python
        sys.exit(subprocess.run([str(PYTHON), __file__], check=False).returncode)
    from analysis.project.quarto import HOW_TO_INSTALL

    # Quarto downloads while pip works, except from PyPI, since two pips cannot share an environment.
    with subprocess.Popen([*PIP, "--no-compile", "--editable", f"{ROOT}[dev,jupyter]"]) as pip:
        has_quarto = install_quarto(from_path, from_conda_forge)
    if pip.returncode:
        sys.exit("pip could not install the package and its libraries; its message is above.")
    compile_modules()
    if not has_quarto and not install_quarto(from_pypi):
        sys.exit(f"Quarto could not be installed. {HOW_TO_INSTALL} Then run make again.")


if __name__ == "__main__":
    main()
