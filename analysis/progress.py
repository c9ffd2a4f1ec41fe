"""Progress on standard error: bars on a terminal, and plain lines elsewhere."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, str, int, int], None]  # study, stage, stages done, stages in all (0 if unknown)
MOST_LINES = 50


def silent(study: str, stage: str, done: int, total: int) -> None:
    """For a caller that shows no progress."""


def _plain(study: str, stage: str, done: int, total: int) -> None:
    if done == total or done % (total // MOST_LINES + 1) == 0:
        print(f"{study}: {stage}" + (f" ({done}/{total})" if total > 1 else ""), file=sys.stderr, flush=True)


@contextmanager
def shown_progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _plain
        return
    from rich import progress as rich
    from rich.console import Console

    name, stage = (rich.TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[stage]}"))
    with rich.Progress(name, rich.BarColumn(24), rich.TimeElapsedColumn(), stage, console=Console(stderr=True)) as bars:
        tasks: dict[str, rich.TaskID] = {}

        def show(study: str, stage: str, done: int, total: int) -> None:
            if study not in tasks:
                tasks[study] = bars.add_task(study, total=None, stage=stage)
            bars.update(tasks[study], completed=done, total=total or None, stage=stage)

        yield show
