"""The way to look at a user's files, which records each look so that the cache knows what a result depends on.

A file that was looked for and found absent is recorded too, since adding it may change the result.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")
# A lookup is a function that is `recorded`, with its arguments.
Lookup = tuple[Callable[..., object], tuple[object, ...]]


@dataclass
class Record:
    """Each look at the disk with its answer, in the order in which they were first made."""

    answers: dict[Lookup, Any] = field(default_factory=dict)

    def is_current(self) -> bool:
        """Whether every look would give the same answer now. It stops at the first that would not."""
        with _recording_into(()):
            try:
                return all(look(*arguments) == answer for (look, arguments), answer in self.answers.items())
            except OSError:
                return False

    def content(self) -> list[object]:
        """The answers, as a cache key needs them.

        Folders are left out, so that a study that was moved or copied keeps its key.
        """
        return [
            [look.__name__, *(each.name if isinstance(each, Path) else each for each in arguments), answer]
            for (look, arguments), answer in self.answers.items()
        ]


_open_records: ContextVar[tuple[Record, ...]] = ContextVar("open_records", default=())


@contextmanager
def _recording_into(records: tuple[Record, ...]) -> Iterator[None]:
    token = _open_records.set(records)
    try:
        yield
    finally:
        _open_records.reset(token)


@contextmanager
def recording(record: Record) -> Iterator[None]:
    """Add this thread's looks to `record`, and to any record that is already open."""
    with _recording_into((*_open_records.get(), record)):
        yield


def unrecorded() -> AbstractContextManager[None]:
    """For files that are made from a recorded one, such as an archive's."""
    return _recording_into(())


def depend_on(earlier: Record) -> None:
    """Work that uses a cached result depends on all that the result was made from."""
    for record in _open_records.get():
        for lookup, answer in earlier.answers.items():
            record.answers.setdefault(lookup, answer)


def recorded(look: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """Mark a function that looks at the disk. It takes its arguments by position, and its answer holds no folder."""

    @wraps(look)
    def look_and_record(*arguments: Arguments.args, **options: Arguments.kwargs) -> Answer:
        records = _open_records.get()
        lookup = look_and_record, tuple(each.absolute() if isinstance(each, Path) else each for each in arguments)
        is_repeated = bool(records) and lookup in records[-1].answers
        answer = records[-1].answers[lookup] if is_repeated else look(*arguments, **options)
        depend_on(Record({lookup: answer}))
        return answer

    return look_and_record


@recorded
def is_file(path: Path) -> bool:
    return path.is_file()


@recorded
def size(path: Path) -> int:
    return path.stat().st_size


@recorded
def _names_matching(folder: Path, pattern: str) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in sorted(folder.glob(pattern)) if path.is_file()]


@recorded
def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_matching(folder: Path, pattern: str) -> list[Path]:
    return [folder / name for name in _names_matching(folder, pattern)]


def checksum(path: Path) -> str:
    """The size is recorded first, so that a file that has since grown huge is seen to differ without being read."""
    size(path)
    return _sha256(path)


def used(path: Path) -> Path:
    """Record the content of a file that is about to be read, and return its path."""
    if _open_records.get():
        checksum(path)
    return path
