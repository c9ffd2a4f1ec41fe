"""Progress on standard error: bars on a terminal, and plain lines elsewhere."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from threading import Event, Lock, Thread

# It is given the study, what is being done, the stages done, and the stages in all (0 if unknown).
Progress = Callable[[str, str, int, int], None]
Count = Callable[[str, int, int], None]  # This is a Progress for one study.
MOST_LINES = 50  # One stage writes no more lines than this to a log.
SLOW_SECONDS = 1.0  # With the start-up before it, this makes a wait of two seconds.
REMINDER_SECONDS = 10


def silent(study: str, stage: str, done: int, total: int) -> None:
    """A `Progress` that shows nothing."""


def uncounted(stage: str, done: int, total: int) -> None:
    """A `Count` that shows nothing."""


def also_logged(progress: Progress) -> Progress:
    def report(study: str, stage: str, done: int, total: int) -> None:
        logging.getLogger("housing_report.progress").info(_line(study, stage, done, total))
        progress(study, stage, done, total)

    return report


def stepper(progress: Progress, study: str, total: int) -> Callable[[str], None]:
    """To be called as each of some steps begins."""
    numbers = count()
    return lambda stage: progress(study, stage, next(numbers), total)


@contextmanager
def shown_progress(*, if_slow: bool = False) -> Iterator[Progress]:
    with _bars() if sys.stderr.isatty() else _lines() as show:
        latest: list[tuple[str, str, int, int]] = []
        due, ended, one_at_a_time = Event(), Event(), Lock()

        def report(study: str, stage: str, done: int, total: int) -> None:
            with one_at_a_time:
                latest[:] = [(study, stage, done, total)]
                if due.is_set() or not if_slow:
                    show(study, stage, done, total)

        def remind() -> None:
            while not ended.wait(SLOW_SECONDS):
                due.set()
                with one_at_a_time:
                    for each in latest:
                        show(*each)

        (reminder := Thread(target=remind, daemon=True)).start()
        try:
            yield report
        finally:
            ended.set()
            reminder.join()


def _line(study: str, stage: str, done: int, total: int) -> str:
    return f"{study}: {stage}" + (f" ({done}/{total})" if total > 1 else "")


@contextmanager
def _lines() -> Iterator[Progress]:
    """A line for each stage, for its count once a second, and the same again with the time while nothing changes."""
    began = printed_at = time.monotonic()
    printed: tuple[str, str, int] | None = None

    def show(study: str, stage: str, done: int, total: int) -> None:
        nonlocal printed, printed_at
        state, now = (study, stage, done * MOST_LINES // max(total, 1)), time.monotonic()
        is_only_a_count = printed and printed[:2] == state[:2] and done != total
        pause = REMINDER_SECONDS if state == printed else SLOW_SECONDS if is_only_a_count else 0
        if now - printed_at >= pause:
            so_far = f", {now - began:.0f} s so far" if state == printed else ""
            sys.stderr.write(f"{_line(study, stage, done, total)}{so_far}\n")
            printed, printed_at = state, now

    yield show


@contextmanager
def _bars() -> Iterator[Progress]:
    from rich import progress as rich
    from rich.console import Console

    name, doing = (rich.TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[stage]}"))
    bars = rich.Progress(name, rich.BarColumn(24), rich.TimeElapsedColumn(), doing, console=Console(stderr=True))
    tasks: dict[str, rich.TaskID] = {}

    def show(study: str, stage: str, done: int, total: int) -> None:
        if study not in tasks:
            bars.start()
            tasks[study] = bars.add_task(study, total=None, stage=stage)
        bars.update(tasks[study], completed=done, total=total or None, stage=stage)

    try:
        yield show
        for task in tasks.values():
            bars.update(task, completed=1, total=1, stage="done")
    finally:
        if tasks:
            bars.stop()
