"""Bring a project's chapters, and then its site, up to date. Each step is skipped if nothing has changed."""

import errno
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from analysis.assets import GENERATED, SITE, bundled, files_under
from analysis.fitting.cache import Cache
from analysis.fitting.keys import source_content
from analysis.pipeline.head_start import head_start
from analysis.progress import Progress, silent
from analysis.project import upgrade
from analysis.project.finish import replace_site
from analysis.project.folders import files_in, locked
from analysis.project.inputs import authored, is_self_contained
from analysis.project.quarto import version_of
from analysis.project.stamps import Stamp, contents
from analysis.project.workshop import Workshop
from analysis.sources import project_sources

QUARTO_BYTES = 10_000_000  # its libraries and working files
COPIES = 2  # of the chapters and figures: the draft, and the site


def prepare(root: Path, progress: Progress = silent, *, use_cache: bool = True) -> None:
    """Write the chapters."""
    stamp = Stamp(Cache.if_wanted(use_cache), lambda: _chapters_inputs(root), root / GENERATED)
    with locked(root):  # a second render waits here, and then finds the work done
        if stamp.holds():
            progress("Chapters", "unchanged", 1, 1)
        else:
            upgrade.use_installed_files(root)
            with head_start(project_sources(root), use_cache=use_cache), stamp.renewed():
                from analysis.project.studies import project_studies, write_book  # slow to load

                write_book(root, project_studies(root, progress, use_cache=use_cache))
    _check_room(root)


def build_site(root: Path, workshop: Workshop, progress: Progress = silent, *, use_cache: bool = True) -> None:
    """From chapters that are up to date."""
    version = version_of(workshop.quarto)
    options = {name: value for name, value in sorted(os.environ.items()) if name.startswith("QUARTO_")}

    def inputs() -> object | None:
        return (files := quarto_inputs(root)) and [version, options, contents(files)]

    stamp = Stamp(Cache.if_wanted(use_cache), inputs, root / SITE)
    if stamp.holds():
        progress("Site and PDF", "unchanged", 1, 1)
        return
    with stamp.renewed():
        if files := quarto_inputs(root):
            replace_site(root, workshop.site_from(files, progress))
        else:
            workshop.render_in_place(root, progress)


def quarto_inputs(root: Path) -> Mapping[str, Path] | None:
    """None where Quarto may read something else too."""
    if (own := authored(root)) is None:
        return None
    files = {name: path for name, path in own.items() if not name.startswith("data/")}
    files |= {f"{GENERATED}/{name}": path for name, path in files_in(root / GENERATED).items()}
    return files if is_self_contained(files) else None


def _chapters_inputs(root: Path) -> object | None:
    """A study may name files outside the project, so its own are listed too."""
    if (own := authored(root)) is None:
        return None
    sources = project_sources(root)
    listed = {path for source in sources for path in source.inputs}
    others = {name: path for name, path in own.items() if path not in listed}
    installed = files_under(bundled(), "templates", "report")
    return [list(map(source_content, sources)), contents(others), contents(installed)]


def _check_room(root: Path) -> None:
    """When the disk fills under Quarto, it prints a stack trace."""
    generated = sum(path.stat().st_size for path in files_in(root / GENERATED).values())
    disk = shutil.disk_usage(root)
    if disk.total and disk.free < QUARTO_BYTES + COPIES * generated:  # some network drives report no size
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(root.absolute()))
