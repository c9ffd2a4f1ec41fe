"""Run the tests in a scratch environment that has every dependency at its floor. Arguments go to pytest."""

import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]


def floors() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    requirements = [*project["dependencies"], *project["optional-dependencies"]["jupyter"]]
    return [requirement.replace(">=", "==") for requirement in requirements]


def main() -> int:
    with TemporaryDirectory(prefix="housing-report-floors-") as scratch:
        venv.create(scratch, with_pip=True)
        python = str(Path(scratch, "bin", "python"))
        install = [python, "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}[dev,jupyter]", *floors()]
        subprocess.run(install, check=True)
        # Quarto comes from the usual environment, and its launcher would run that environment's Python.
        launcher = (ROOT / ".venv/bin/quarto").read_text(encoding="utf-8")
        Path(scratch, "bin", "quarto").write_text(launcher.replace(str(ROOT / ".venv/bin/python"), python))
        Path(scratch, "bin", "quarto").chmod(0o755)
        path = os.pathsep.join([str(Path(scratch, "bin")), os.environ["PATH"]])
        variables = os.environ | {"PATH": path, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        pytest = [python, "-m", "pytest", "--numprocesses", "2", "--dist", "loadgroup", *sys.argv[1:]]
        return subprocess.run(pytest, cwd=ROOT, env=variables, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
