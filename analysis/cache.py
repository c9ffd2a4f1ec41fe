"""Analysed studies, kept under a hash of everything that they depend on."""

import hashlib
import json
import os
import pickle
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

from analysis.assets import PACKAGE, bundled
from analysis.present.provenance import versions
from analysis.run import Analysed
from analysis.sales.load import checksum
from analysis.sources import Source

FOLDER = ".cache/housing-report"
SUFFIX = ".study"
DIGEST_BYTES = 32


@cache
def software_key() -> str:
    code = [path for path in sorted(PACKAGE.rglob("*")) if path.suffix in (".py", ".toml")]
    code = [path for path in code if "bundled" not in path.relative_to(PACKAGE).parts]
    fonts = sorted((bundled() / "report" / "fonts").glob("*.ttf"))
    return json.dumps([versions(), sys.platform, [checksum(path) for path in (*code, *fonts)]])


def key_of(source: Source) -> str:
    """Templates and notes are left out: they are rendered afresh every time."""
    inputs = [(path.name, checksum(path)) for path in source.inputs]
    parts = [software_key(), source.name, source.settings.model_dump_json(), inputs]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


class Cache:
    """An entry is one file that starts with its own checksum, so damage is seen before it is loaded."""

    def __init__(self, root: Path) -> None:
        self.folder = root / FOLDER

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A second render waits here, and then finds the work done."""
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / ".gitignore").write_text("*\n", encoding="utf-8")
        with FileLock(self.folder / "lock"):
            yield

    def get(self, key: str) -> Analysed | None:
        with suppress(OSError):
            stored = memoryview((self.folder / (key + SUFFIX)).read_bytes())
            if stored[:DIGEST_BYTES] == _seal(key, stored[DIGEST_BYTES:]):
                return pickle.loads(stored[DIGEST_BYTES:])
        return None

    def put(self, key: str, analysed: Analysed) -> None:
        content, draft = pickle.dumps(analysed, pickle.HIGHEST_PROTOCOL), self.folder / f"{os.getpid()}.draft"
        with draft.open("wb") as file:
            file.writelines([_seal(key, content), content])
        draft.replace(self.folder / (key + SUFFIX))

    def keep_only(self, keys: Collection[str]) -> None:
        for path in (*self.folder.glob(f"*{SUFFIX}"), *self.folder.glob("*.draft")):
            if path.stem not in keys:
                path.unlink()


def _seal(key: str, content: bytes | memoryview) -> bytes:
    digest = hashlib.sha256(key.encode())
    digest.update(content)
    return digest.digest()
