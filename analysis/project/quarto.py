"""Find and run Quarto."""

import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from analysis.errors import InputError
from analysis.progress import Progress

OLDEST = (1, 9)
PREPARED = "HOUSING_REPORT_PREPARED"  # tells pre-render that the chapters are already written
HOW_TO_INSTALL = (
    "Install Quarto 1.9 or later from https://quarto.org/docs/get-started/, or run `pip install quarto-cli`, "
    "or `conda install -c conda-forge quarto`."
)


def is_recent(command: str) -> bool:
    try:
        answer = subprocess.run([command, "--version"], capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return False
    version = re.search(rb"(\d+)\.(\d+)", answer)
    return bool(version and (int(version[1]), int(version[2])) >= OLDEST)


def find_quarto() -> str:
    """The one installed with this package, whose environment need not be active, else the one on PATH."""
    found = [
        command for path in (sysconfig.get_path("scripts"), None) if (command := shutil.which("quarto", path=path))
    ]
    if command := next(filter(is_recent, found), None):
        return str(Path(command).absolute())
    cause = f"{found[0]} is older than 1.9, or does not run." if found else "it was not found."
    raise InputError("Quarto", cause, HOW_TO_INSTALL)


def render_prepared(quarto: str, project: Path, progress: Progress) -> None:
    progress("Quarto", "writing the site and the PDF", 0, 0)
    environment = os.environ | {"QUARTO_PYTHON": sys.executable, "NO_COLOR": "1", PREPARED: "1"}
    with subprocess.Popen(
        [quarto, "render"],
        cwd=project,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            log = process.communicate()[0].decode(errors="replace")
        except BaseException:
            _stop(process)
            raise
    if process.returncode:
        tail = "\n".join(re.split("(?i)stack trace", log)[0].strip().splitlines()[-20:])
        raise InputError(
            "Quarto",
            f"the render failed:\n{tail}\n",
            "If that is about your notes or chapters, correct them; `quarto check` tests Quarto itself.",
        )
    progress("Quarto", "done", 1, 1)


def _stop(process: subprocess.Popen) -> None:
    """Quarto is a chain of processes, and ending the first would leave the rest."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
