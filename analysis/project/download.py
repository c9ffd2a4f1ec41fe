"""The `download` command. Every file is fetched and checked before any takes the place of the last."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from analysis import inputs
from analysis.downloads.client import public_address
from analysis.downloads.fetch import fetch
from analysis.errors import InputError
from analysis.progress import Progress
from analysis.project.folders import move_all, staging, write_files
from analysis.project.ignoring import GITIGNORE
from analysis.receipts import DOWNLOADED, RECEIPTS, Receipt, as_data, key_for, receipts_in
from analysis.settings import Settings, read_settings
from analysis.sources import SETTINGS_NAME, has_downloads

IGNORE_ALL = "# Downloads may hold names and addresses. `housing-report download` fetches them again.\n*\n"
Studies = Mapping[Path, Settings]  # Each folder for downloads leads to the settings that name them.


def studies_with_downloads(root: Path | None, settings_path: Path | None) -> Studies:
    if settings_path and not settings_path.is_file():
        raise InputError(settings_path, "there is no such file.", "Check the name and the path.")
    folders = filter(has_downloads, sorted(root.glob("data/*"))) if root else ()
    paths = [settings_path] if settings_path else [folder / SETTINGS_NAME for folder in folders]
    studies = {path.parent / DOWNLOADED: read_settings(path) for path in paths}
    if not any(settings.every_download for settings in studies.values()):
        cure = 'Add [[downloads]] to a study.toml, with url = "https://...".'
        raise InputError(settings_path or root, "there is nothing to download.", cure)
    return studies


def download_all(studies: Studies, progress: Progress, published: Mapping[str, Receipt] | None = None) -> list[str]:
    """Returns a line about each download.

    With the `published` receipts, nothing is stored or returned if every source is still as they say.
    """
    with ExitStack() as stack:
        batches = [stack.enter_context(_batch(folder, settings, progress)) for folder, settings in studies.items()]
        if published is not None and all(batch.is_as(published) for batch in batches):
            return []
        lines = [line for batch in batches for line in batch.fetch_the_rest()]
        move_all([move for batch in batches for move in batch.moves()])
    return lines


class _Batch:
    """One study's downloads, on their way into its folder."""

    def __init__(self, folder: Path, scratch: Path, settings: Settings, progress: Progress) -> None:
        self.folder, self.scratch, self.settings, self.progress = folder, scratch, settings, progress
        self.downloads = {key_for(each): each for each in settings.every_download}
        self.before = receipts_in(folder)
        self.fetched: dict[str, Receipt] = {}  # Each of these lies in the scratch folder that has its key for a name.
        self.receipts: dict[str, Receipt] = {}

    def _fetch(self, key: str, known: Receipt | None) -> Receipt | None:
        (self.scratch / key).mkdir(exist_ok=True)
        count = partial(self.progress, public_address(self.downloads[key].url))
        if receipt := fetch(self.downloads[key], known, self.settings, self.scratch / key, count):
            self.fetched[key] = receipt
        return receipt

    def is_as(self, published: Mapping[str, Receipt]) -> bool:
        for key in self.downloads:
            if (
                key not in published
                or (self._fetch(key, published[key]) or published[key]).sha256 != published[key].sha256
            ):
                return False
        return True

    def fetch_the_rest(self) -> Iterator[str]:
        for key in self.downloads:
            last = self.before.get(key)
            last = last if last and inputs.checksum(self.folder / last.file) == last.sha256 else None
            new = self.fetched.get(key) or self._fetch(key, last)
            if last and (not new or new.sha256 == last.sha256):
                self.receipts[key] = replace(last, stamp=(self.fetched.pop(key, last)).stamp)
                yield f"{self.folder / last.file} is unchanged."
            elif new:
                self.receipts[key] = replace(new, file=self._free_name(key, new.file))
                yield f"Stored {self.folder / self.receipts[key].file}, from {new.address}."

    def _free_name(self, key: str, name: str) -> str:
        """Several years' files often have one name. A file that we did not store is never replaced."""
        others = [
            each.file
            for other, each in (self.before | self.receipts).items()
            if other != key and other in self.downloads
        ]
        taken = {
            each.casefold()
            for each in (*others, *(each.file or "" for other, each in self.downloads.items() if other != key))
        }
        name = f"{key[:6]}-{name}" if name.casefold() in taken and not self.downloads[key].file else name
        is_ours = (self.folder / RECEIPTS).is_file() or not (self.folder / name).exists()
        if not is_ours:
            raise InputError(self.folder / name, "this is in the way, and `download` did not store it.", "Move it.")
        return name

    def moves(self) -> list[tuple[Path, Path]]:
        write_files(self.scratch, {RECEIPTS: json.dumps(as_data(self.receipts), indent=1)})
        arriving = {self.receipts[key].file: self.scratch / key / each.file for key, each in self.fetched.items()}
        arriving[RECEIPTS] = self.scratch / RECEIPTS
        unwanted = {each.file for each in self.before.values()} - {each.file for each in self.receipts.values()}
        leaving = [name for name in {*unwanted, *arriving} if (self.folder / name).exists()]
        return [
            *((self.folder / name, self.scratch / "old" / name) for name in leaving),
            *((path, self.folder / name) for name, path in arriving.items()),
        ]


@contextmanager
def _batch(folder: Path, settings: Settings, progress: Progress) -> Iterator[_Batch]:
    """Git ignores the folder before anything is put in it. If nothing stays there, it goes again."""
    try:
        if not (folder / GITIGNORE).exists():
            write_files(folder, {GITIGNORE: IGNORE_ALL})
        with staging(folder) as scratch:
            yield _Batch(folder, scratch, settings, progress)
    finally:
        with suppress(OSError):
            if {path.name for path in folder.iterdir()} <= {GITIGNORE}:
                (folder / GITIGNORE).unlink(missing_ok=True)
                folder.rmdir()
