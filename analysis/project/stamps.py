"""A record, in the user's cache, that certain inputs made a folder just as it now is."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from analysis.fitting.cache import Cache
from analysis.fitting.keys import file_content, key_of
from analysis.project.folders import files_in


def contents(files: Mapping[str, Path]) -> dict[str, str]:
    return {name: file_content(path) for name, path in files.items()}


@dataclass(frozen=True)
class Stamp:
    cache: Cache
    inputs: Callable[[], object | None]  # as they are at the moment; None where they cannot all be known
    folder: Path

    def holds(self) -> bool:
        return bool(self.cache.folder and (inputs := self.inputs()) and self.cache.get(self._key(inputs)))

    @contextmanager
    def renewed(self) -> Iterator[None]:
        """Around the work that makes the folder. An input that changes meanwhile earns no stamp."""
        before = self.cache.folder and self.inputs()
        yield
        if before and before == self.inputs():
            self.cache.put(self._key(before), True)

    def _key(self, inputs: object) -> str:
        return key_of("cli", inputs, contents(files_in(self.folder)))
