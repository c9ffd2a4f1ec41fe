"""Find and run Quarto."""

import errno
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from analysis import notice
from analysis.errors import InputError
from analysis.progress import Progress

TESTED = (1, 9)
PREPARED = "HOUSING_REPORT_PREPARED"  # This tells pre-render that the chapters are already written.
HOW_TO_INSTALL = (
    "Install Quarto 1.9 from https://github.com/quarto-dev/quarto-cli/releases/tag/v1.9.38, "
    "or with `conda install -c conda-forge quarto=1.9`."
)
DISK_FULL = re.compile(r"No space left on device|Disk quota exceeded|not enough space on the disk|disk is full")
PAGE_BEGUN = re.compile(r"\[ *(\d+)/(\d+)\] ")
# Quarto exits with 0 after these, and prints the mistake in the page.
PUBLISHED_RAW = re.compile(r"Unable to resolve crossref \S+|Shortcode '[^']*' not found")
WARNING = re.compile(r"^(?:\x1b\[\d+m)*(?:WARN(?:ING)?\b:?(?: \(.*?\))?|\[WARNING\]) *([^\x1b\n]+)", re.MULTILINE)
NO_NEWS = "verapdf is not installed"  # Our own tests check the PDF against its standard.
TYPST_OPTIONS = ("--pdf-standard", "ua-1", "--font-path", "_fonts")
POLL_SECONDS = 0.05
MOST_AT_ONCE = 4
Series = tuple[int, int]


def _series_in(text: str) -> Series | None:
    version = re.search(r"(\d+)\.(\d+)", text)
    return (int(version[1]), int(version[2])) if version else None


@cache
def version_of(command: str) -> str:
    """It is asked once, since that is much of an unchanged build."""
    return _asked_version(command)


def _asked_version(command: str) -> str:
    """What Quarto says that its version is, or nothing if it does not run."""
    try:
        return subprocess.run([command, "--version"], capture_output=True, check=True).stdout.decode(errors="replace")
    except (OSError, subprocess.CalledProcessError):
        return ""


def series_of(command: str) -> Series | None:
    return _series_in(_asked_version(command))


def _check_series(series: Series | None) -> None:
    if series is None:
        raise InputError("Quarto", "it does not run.", HOW_TO_INSTALL)
    found = f"version {series[0]}.{series[1]} was found"
    if series < TESTED:
        raise InputError("Quarto", f"{found}, which is older than 1.9.", HOW_TO_INSTALL)
    if series > TESTED:
        notice(f"Quarto {found}, but only 1.9 is tested, so check the site and the PDF. {HOW_TO_INSTALL}")


def check_calling_quarto() -> None:
    """Check the version of the Quarto that is running pre-render, which tells its scripts where its files are."""
    share = os.environ.get("QUARTO_SHARE_PATH")
    if share and (version := Path(share, "version")).is_file():
        _check_series(_series_in(version.read_text(encoding="utf-8")))


def find_quarto() -> str:
    """Prefer the Quarto in this package's environment, which need not be active, to the one on PATH."""
    command = shutil.which("quarto", path=sysconfig.get_path("scripts")) or shutil.which("quarto")
    if not command:
        raise InputError("Quarto", "it was not found.", HOW_TO_INSTALL)
    command = str(Path(command).absolute())
    _check_series(_series_in(version_of(command)))
    return command


@dataclass(frozen=True)
class Run:
    folder: Path
    arguments: tuple[str, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)  # The user's own environment goes before these.


class OutdatedError(Exception):
    """An input changed during the render, which was therefore stopped."""


def render(quarto: str, runs: Sequence[Run], progress: Progress, is_outdated: Callable[[], bool] = bool) -> None:
    """Do the runs side by side. Their chapters must already be written.

    The first should be the longest. Quarto starts up on several cores, so the others wait for its first page.
    """
    with ExitStack() as stack:
        logs = Path(stack.enter_context(TemporaryDirectory(prefix="housing-report-", ignore_cleanup_errors=True)))

        def started(number: int) -> tuple[subprocess.Popen, tuple[Run, Path]]:
            run, log = runs[number], logs / str(number)
            return stack.enter_context(_rendering(quarto, run, log)), (run, log)

        running, waiting = dict([started(0)]), list(range(1, len(runs)))
        shown = pages = None
        warnings: dict[str, None] = {}
        while running:
            for process, (run, log) in list(running.items()):
                ended, text = process.poll() is not None, log.read_text(encoding="utf-8", errors="replace")
                if run is runs[0] and (begun := PAGE_BEGUN.findall(text)):
                    pages = int(begun[-1][0]) - 1, int(begun[-1][1])
                if ended:
                    _check_ending(process.returncode, text, run.folder)
                    warnings |= dict.fromkeys(WARNING.findall(text))
                    del running[process]
            if is_outdated():
                raise OutdatedError
            while waiting and (pages or not running):
                running.update([started(waiting.pop(0))])
            if shown != (state := pages or (len(runs) - len(running) - len(waiting), len(runs))):
                progress("Quarto", "writing the pages and the PDF", *(shown := state))
            time.sleep(POLL_SECONDS)
    if raw := list(filter(PUBLISHED_RAW.search, warnings)):
        raise InputError("Quarto", "; ".join(raw).rstrip(".") + ".", "Correct that in your chapters or notes.")
    progress("Quarto", "done", 1, 1)
    for warning in warnings:
        if NO_NEWS not in warning:
            notice(f"Quarto warns: {warning}")


def run_tool(quarto: str, folder: Path, *arguments: str) -> None:
    """Run `pandoc` or `typst`, which come with Quarto. A document that needs no more is done several times sooner."""
    ended = subprocess.run([quarto, *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    _check_ending(ended.returncode, ended.stderr.decode(errors="replace"), folder)


def compile_typst(quarto: str, folder: Path, jobs: Sequence[Sequence[str]], progress: Progress) -> None:
    """Once for each list of arguments, a few at a time."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_AT_ONCE)) as pool:
        compiled = pool.map(lambda job: run_tool(quarto, folder, "typst", "compile", *job, *TYPST_OPTIONS), jobs)
        for done, _ in enumerate(compiled, 1):
            progress("Typst", "writing the PDF", done, len(jobs))


@contextmanager
def _rendering(quarto: str, run: Run, log: Path) -> Iterator[subprocess.Popen]:
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [quarto, "render", *run.arguments],
            cwd=run.folder,
            env={**run.variables, **os.environ, "QUARTO_PYTHON": sys.executable, "NO_COLOR": "1", PREPARED: "1"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process,
    ):
        try:
            yield process
        except BaseException:
            _stop(process)
            raise


def _check_ending(status: int, log: str, project: Path) -> None:
    if status and (DISK_FULL.search(log) or shutil.disk_usage(project).free == 0):  # A full disk may leave no log.
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(project))
    if status:
        tail = "\n".join(re.split("(?i)stack trace", log)[0].strip().splitlines()[-20:])
        raise InputError(
            "Quarto",
            f"the render failed:\n{tail}\n",
            "If that is about your notes or chapters, correct them; `quarto check` tests Quarto itself.",
        )


def _stop(process: subprocess.Popen) -> None:
    """Quarto is a chain of processes, and ending the first would leave the rest."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
