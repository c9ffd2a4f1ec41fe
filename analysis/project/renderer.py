"""Quarto uses one core, and two runs cannot share a folder. So each format is rendered in a copy of its own."""

import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from analysis.assets import DRAFT, GENERATED, SEARCH_INDEX
from analysis.errors import InputError
from analysis.progress import Progress
from analysis.project.configuration import CONFIGURATION, SITE_FORMAT, for_a_copy
from analysis.project.folders import Files, files_in, write_files
from analysis.project.quarto import Run, render
from analysis.project.search_index import write_search_index

RESULTS = "results.json"
WORKING = re.compile(rf"(?!{DRAFT}/)\.quarto/")
# Each page has a short-lived Pandoc, which saves a tenth of its time by leaving its first 64 MB of garbage.
# A render in place goes without, since an author's own filter may be a Haskell program that refuses this option.
PANDOC_MEMORY = {"GHCRTS": "-O64m"}


class Renderer:
    """Renders in a scratch folder. A render is stopped as soon as `is_outdated` says that an input has changed."""

    def __init__(self, quarto: str, scratch: Path, is_outdated: Callable[[], bool]) -> None:
        self.quarto, self.scratch, self.is_outdated = quarto, scratch, is_outdated
        self._numbers, self._latest = count(), scratch / "none"
        self._earlier: Callable[[], Files | None] = dict

    def site_from(self, files: Mapping[str, Path], progress: Progress) -> dict[str, Path]:
        """The whole site, with the PDF and results.json. Its files last until the next one is made."""
        job = self.scratch / str(next(self._numbers))
        try:
            formats = sorted(_copy(files, job / SITE_FORMAT), key=lambda name: name != SITE_FORMAT)
            for name in set(formats) - {SITE_FORMAT}:
                shutil.copytree(job / SITE_FORMAT, job / name)
            runs = [Run(job / name, ("--to", name), PANDOC_MEMORY) for name in formats]
            render(self.quarto, runs, progress, self.is_outdated)
        except BaseException:
            shutil.rmtree(job, ignore_errors=True)
            raise
        shutil.rmtree(self._latest, ignore_errors=True)
        self._latest, site = job, dict[str, Path]()
        for name in reversed(formats):
            site |= files_in(job / name / DRAFT)
        site[SEARCH_INDEX] = write_search_index(job / SITE_FORMAT, site, job)
        return site | {RESULTS: job / SITE_FORMAT / GENERATED / RESULTS}

    def pages_from(self, files: Mapping[str, Path], pages: list[str], progress: Progress) -> Path | None:
        """Render only some pages, in the last site's copy so that references to the other pages still resolve.

        There are none if there is no last site, or if the pages cannot stand without the rest.
        """
        if not (folder := self._latest / SITE_FORMAT).exists():
            if not (earlier := self._earlier()):
                return None
            write_files(folder, earlier)
        _copy(files, folder)
        try:
            for page in pages:
                run = Run(folder, (page, "--to", SITE_FORMAT), PANDOC_MEMORY)
                render(self.quarto, [run], progress, self.is_outdated)
        except InputError:
            return None
        return folder / DRAFT

    def working_files(self) -> dict[str, bytes]:
        """What Quarto kept for itself from the last site, by which it resolves references between pages."""
        files = files_in(self._latest / SITE_FORMAT).items()
        return {name: path.read_bytes() for name, path in files if WORKING.match(name)}

    def resume_from(self, site: Path, working_files: Callable[[], Files | None]) -> None:
        """Take a site that an earlier command rendered for the last one. Nothing is read until a page needs it."""

        def earlier() -> Files | None:
            kept = working_files()
            return kept and {**kept, **{f"{DRAFT}/{name}": path for name, path in files_in(site).items()}}

        self._earlier = earlier

    def render_in_place(self, root: Path, progress: Progress) -> None:
        render(self.quarto, [Run(root)], progress, self.is_outdated)


@contextmanager
def scratch_renderer(quarto: str, is_outdated: Callable[[], bool] = bool) -> Iterator[Renderer]:
    with TemporaryDirectory(prefix="housing-report-", ignore_cleanup_errors=True) as scratch:
        yield Renderer(quarto, Path(scratch).resolve(), is_outdated)


def _copy(files: Mapping[str, Path], folder: Path) -> list[str]:
    """Copy the project without its pre-render and post-render steps, which we do ourselves. Returns its formats."""
    configuration, formats = for_a_copy(files[CONFIGURATION].read_bytes())
    write_files(folder, {**files, CONFIGURATION: configuration})
    return formats
