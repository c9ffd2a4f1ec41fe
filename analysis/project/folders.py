"""Write a folder of files, or replace one whole."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from analysis.inputs import checksum

Files = Mapping[str, Path | str | bytes]  # Each relative path leads to a file to copy, or to the content.
LOCK = ".quarto/housing-report.lock"


def locked(root: Path) -> FileLock:
    (root / LOCK).parent.mkdir(exist_ok=True)
    return FileLock(root / LOCK)


def files_in(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}


def checksums(files: Mapping[str, Path]) -> dict[str, str]:
    return {name: checksum(path) for name, path in files.items()}


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (target := folder / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            if isinstance(content, Path):
                shutil.copyfile(content, target)
            else:
                target.write_bytes(content.encode() if isinstance(content, str) else content)
        except OSError as error:
            error.filename = error.filename or str(target)  # A failed write names no file.
            raise


def replace_folder(target: Path, files: Files, scratch: Path) -> None:
    """Replace all of it or none. `scratch` must be on the same disk, so that the last step is only a rename."""
    draft, previous = scratch / f".{target.name}-draft", scratch / f".{target.name}-previous"
    for leftover in (draft, previous):
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        write_files(draft, files)
        if target.exists():
            target.rename(previous)
        draft.rename(target)
    finally:
        if previous.exists() and not target.exists():
            previous.rename(target)
        for leftover in (draft, previous):
            shutil.rmtree(leftover, ignore_errors=True)


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A scratch folder within `folder`, and so on the same disk, where a move is only a rename.

    It does not come from tempfile, since on Windows those folders are closed to other users,
    and a file that is moved out of one stays closed.
    """
    (scratch := folder / f".housing-report-{uuid4().hex[:8]}").mkdir()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def move_all(moves: Iterable[tuple[Path, Path]]) -> None:
    """All or nothing: if anything fails or Ctrl-C comes, each move made so far is undone."""
    made = []
    try:
        for origin, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            made.append((origin, target))
            origin.replace(target)
    except BaseException:
        for origin, target in reversed(made):
            if not origin.exists():
                target.replace(origin)
        raise
