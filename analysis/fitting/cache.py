"""What each stage made, kept in the user's own cache folder under a hash of all that it depends on.

Entries are pickles, and loading one runs code. So they are read only from a folder that is closed to
everyone but this user, and never from a project, which may be a stranger's.
"""

import hashlib
import os
import pickle
import stat
import sys
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedRandom, BufferedReader
from pathlib import Path
from tempfile import mkstemp
from typing import Any

from platformdirs import user_cache_path

LIMIT_BYTES = 2_000_000_000
OWNER_ONLY = 0o700
ENTRY, DRAFT = ".entry", ".draft"
CHECKSUM_BYTES = 32


def user_folder() -> Path:
    return user_cache_path("housing-report", appauthor=False)


@dataclass(frozen=True)
class Cache:
    """With no folder, it reads and keeps nothing. No failure of the disk is an error: it only costs time."""

    folder: Path | None = None

    @classmethod
    def of_user(cls) -> "Cache":
        folder = user_folder()
        try:
            folder.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
            if sys.platform != "win32":  # On Windows the user's profile is private already.
                status = folder.stat()
                if status.st_uid != os.getuid():
                    return cls()
                if status.st_mode & (stat.S_IRWXG | stat.S_IRWXO):  # Others could have put files in it.
                    for path in cls(folder)._files():
                        path.unlink()
                    folder.chmod(OWNER_ONLY)
        except OSError:
            return cls()
        return cls(folder)

    @classmethod
    def if_wanted(cls, use_cache: bool) -> "Cache":
        return cls.of_user() if use_cache else cls()

    def has(self, key: str) -> bool:
        """Whether an entry is stored, which may yet prove damaged."""
        return self.folder is not None and os.path.isfile(self.folder / (key + ENTRY))  # noqa: PTH113 (it never raises)

    def get(self, key: str) -> Any | None:
        """An entry starts with its own checksum, so damage is seen before it is loaded."""
        if self.folder is None:
            return None
        path = self.folder / (key + ENTRY)
        with suppress(OSError), path.open("rb") as file:
            if file.read(CHECKSUM_BYTES) == _checksum(file, key):
                with suppress(OSError):
                    os.utime(path)  # An entry's age counts from its last use.
                file.seek(CHECKSUM_BYTES)
                return pickle.load(file)
        return None

    def put(self, key: str, value: object) -> None:
        """The entry appears whole or not at all, so a second command or a kill does no harm."""
        if self.folder is None:
            return
        with suppress(OSError):
            handle, draft = mkstemp(DRAFT, dir=self.folder)
            try:
                with os.fdopen(handle, "w+b") as file:
                    size = _write(file, key, value)
                if size <= LIMIT_BYTES:
                    Path(draft).replace(self.folder / (key + ENTRY))
                    self._shrink_to(LIMIT_BYTES)
            finally:
                Path(draft).unlink(missing_ok=True)

    def size(self) -> int:
        return sum(status.st_size for status in self._files().values())

    def clear(self) -> None:
        self._shrink_to(-1)

    def _shrink_to(self, limit: int) -> None:
        """The oldest go first."""
        files = self._files()
        size = sum(status.st_size for status in files.values())
        for path in sorted(files, key=lambda path: files[path].st_mtime_ns):
            if size <= limit:
                break
            path.unlink(missing_ok=True)
            size -= files[path].st_size

    def _files(self) -> dict[Path, os.stat_result]:
        files = {}
        for path in self.folder.iterdir() if self.folder else ():
            if path.suffix in (ENTRY, DRAFT):
                with suppress(FileNotFoundError):  # Another command may have just removed it.
                    files[path] = path.stat()
        return files


def _write(file: BufferedRandom, key: str, value: object) -> int:
    """Straight to the file, since a large model would take its size again in memory. Returns that size."""
    file.seek(CHECKSUM_BYTES)
    pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
    size = file.tell()
    checksum = _checksum(file, key)
    file.seek(0)
    file.write(checksum)
    return size


def _checksum(file: BufferedReader | BufferedRandom, key: str) -> bytes:
    """The hash of the key, and of the rest of the file after the checksum itself."""
    file.seek(CHECKSUM_BYTES)
    return hashlib.file_digest(file, lambda: hashlib.sha256(key.encode())).digest()
