"""Bring a project's chapters, and then its site, up to date. Each step is skipped if nothing has changed."""

import errno
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from analysis import inputs
from analysis.assets import GENERATED, SITE, bundled
from analysis.fitting.cache import Cache
from analysis.fitting.keys import Stage, key_of, study_stage
from analysis.fitting.workers import workers_warming_up
from analysis.pipeline.settings_check import check_names, every_mistake_at_once
from analysis.progress import Progress, silent
from analysis.project import upgrade
from analysis.project.finish import replace_site
from analysis.project.folders import checksums, files_in, locked
from analysis.project.quarto import version_of
from analysis.project.quarto_inputs import quarto_inputs
from analysis.project.renderer import Renderer
from analysis.sources import SETTINGS_NAME, Source, project_sources

QUARTO_BYTES = 10_000_000  # Quarto's own libraries and working files take this much.
COPIES = 2  # The chapters and figures are copied to the draft and to the site.


def prepare(root: Path, progress: Progress = silent, *, use_cache: bool = True) -> None:
    """Write the chapters, unless they and every file that they were made from are as they were."""
    studies = (([path.parent], path) for path in sorted(root.glob(f"data/[!.]*/{SETTINGS_NAME}")))
    with locked(root), every_mistake_at_once(studies):  # A second render waits here, and then finds the work done.
        upgrade.use_installed_files(root)
        sources, generated = project_sources(root), root / GENERATED
        stage = _chapters_stage(Cache.if_wanted(use_cache), root, sources)
        if (record := stage.current_record()) and stage.result(record) == checksums(files_in(generated)):
            progress("Chapters", "unchanged", 1, 1)
        else:
            for source in sources:
                check_names(source)
            with workers_warming_up(sources, use_cache=use_cache), inputs.recording(record := inputs.Record()):
                from analysis.present.brand import find_look

                # This is slow to load, and an unchanged project does not need it.
                from analysis.project.render import analysed_studies, write_book

                look = find_look(root)
                write_book(root, analysed_studies(sources, progress, use_cache=use_cache, look=look), look)
            stage.keep(record, checksums(files_in(generated)))
    _check_room(root)


def _chapters_stage(cache: Cache, root: Path, sources: Sequence[Source]) -> Stage:
    studies = [study_stage(cache, "cli", source) for source in sources]
    paths = (root, bundled(), *(path for study in studies for path in study.paths))
    return Stage(cache, "cli", [study.options for study in studies], paths)


def build_site(root: Path, renderer: Renderer, progress: Progress = silent, *, use_cache: bool = True) -> None:
    """Render the chapters, which are up to date. Where Quarto's inputs are not all known, it always runs."""
    if (files := quarto_inputs(root)) is None:
        renderer.render_in_place(root, progress)
        return
    cache, before = Cache.if_wanted(use_cache), checksums(files)
    options = {name: value for name, value in sorted(os.environ.items()) if name.startswith("QUARTO_")}
    key = key_of("cli", SITE, version_of(renderer.quarto), options, before)
    working_key = key_of("cli", key, "working files")
    if cache.get(key) == checksums(files_in(root / SITE)):
        progress("Site and PDF", "unchanged", 1, 1)
        renderer.resume_from(root / SITE, lambda: cache.get(working_key))
        return
    site = renderer.site_from(files, progress)
    replace_site(root, site)
    if checksums(quarto_inputs(root) or {}) == before:  # Otherwise the site may hold an edit that the key does not.
        cache.put(key, checksums(site))
        cache.put(working_key, renderer.working_files())


def _check_room(root: Path) -> None:
    """Stop with a plain message, since Quarto prints a stack trace when the disk fills."""
    generated = sum(path.stat().st_size for path in files_in(root / GENERATED).values())
    disk = shutil.disk_usage(root)
    if disk.total and disk.free < QUARTO_BYTES + COPIES * generated:  # Some network drives report no size.
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(root.absolute()))
