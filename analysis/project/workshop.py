"""Quarto uses one core, and two runs cannot share a folder. So each format is rendered in a copy of its own."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from analysis.assets import DRAFT, GENERATED
from analysis.fitting.cache import Cache
from analysis.fitting.keys import key_of
from analysis.progress import Progress
from analysis.project.folders import files_in, write_files
from analysis.project.quarto import Run, render, version_of
from analysis.project.upgrade import CONFIGURATION

SITE_FORMAT = "html"
QUARTOS_CACHE = ".quarto/project-cache"
RESULTS = "results.json"


class Workshop:
    def __init__(self, quarto: str, scratch: Path, cache: Cache, is_outdated: Callable[[], bool]) -> None:
        self.quarto, self.scratch, self.cache, self.is_outdated = quarto, scratch, cache, is_outdated
        self._numbers, self._latest = count(), scratch / "none"

    def site_from(self, files: Mapping[str, Path], progress: Progress) -> dict[str, Path]:
        """The whole site, with the PDF and results.json. Its files last until the next one is made."""
        job = self.scratch / str(next(self._numbers))
        try:
            formats = _copy(files, job / SITE_FORMAT)
            for name in set(formats) - {SITE_FORMAT}:
                shutil.copytree(job / SITE_FORMAT, job / name)
            with self._remembering(job / SITE_FORMAT / QUARTOS_CACHE):
                render(self.quarto, [Run(job / name, ("--to", name)) for name in formats], progress, self.is_outdated)
        except BaseException:
            shutil.rmtree(job, ignore_errors=True)
            raise
        shutil.rmtree(self._latest, ignore_errors=True)
        self._latest, site = job, dict[str, Path]()
        for name in sorted(formats, key=SITE_FORMAT.__eq__):
            site |= files_in(job / name / DRAFT)
        return site | {RESULTS: job / SITE_FORMAT / GENERATED / RESULTS}

    def pages_from(self, files: Mapping[str, Path], pages: list[str], progress: Progress) -> Path:
        """A folder with some pages, rendered alone. The last site's copy knows the other pages' figures."""
        _copy(files, folder := self._latest / SITE_FORMAT)
        for page in pages:
            render(self.quarto, [Run(folder, (page, "--to", SITE_FORMAT))], progress, self.is_outdated)
        return folder / DRAFT

    def render_in_place(self, root: Path, progress: Progress) -> None:
        render(self.quarto, [Run(root)], progress, self.is_outdated)

    @contextmanager
    def _remembering(self, folder: Path) -> Iterator[None]:
        """Quarto keeps there, by content, what it has learnt of a theme. That takes it two seconds."""
        key = key_of("project", QUARTOS_CACHE, version_of(self.quarto))
        write_files(folder, self.cache.get(key) or {})
        yield
        self.cache.put(key, {name: path.read_bytes() for name, path in files_in(folder).items()})


@contextmanager
def workshop(quarto: str, is_outdated: Callable[[], bool] = bool, *, use_cache: bool = True) -> Iterator[Workshop]:
    with TemporaryDirectory(prefix="housing-report-", ignore_cleanup_errors=True) as scratch:
        yield Workshop(quarto, Path(scratch).resolve(), Cache.if_wanted(use_cache), is_outdated)


def _copy(files: Mapping[str, Path], folder: Path) -> list[str]:
    """Without our scripts, whose work is done here. Returns the formats."""
    lines = files[CONFIGURATION].read_bytes().splitlines(keepends=True)
    configuration = b"".join(line for line in lines if b"_render.py" not in line)
    write_files(folder, {**files, CONFIGURATION: configuration})
    try:
        formats = yaml.safe_load(configuration)["format"]
    except (yaml.YAMLError, KeyError, TypeError):  # Quarto will say what is wrong, and where
        formats = SITE_FORMAT
    return [formats] if isinstance(formats, str) else list(formats)
