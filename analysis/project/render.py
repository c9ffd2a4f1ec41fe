"""Studies as a project's chapters, and the `render` command, which makes a site of one in a scratch project."""

from collections.abc import Sequence
from pathlib import Path

from analysis.assets import GENERATED
from analysis.garbage import give_back_memory
from analysis.outputs.book import book_files
from analysis.pipeline import run
from analysis.pipeline.run import analyse
from analysis.present.brand import PLAIN, Look, look_for
from analysis.present.page import Study
from analysis.progress import Progress
from analysis.project import site
from analysis.project.folders import files_in, replace_folder, write_files
from analysis.project.renderer import scratch_renderer
from analysis.project.scaffold import example_chapters, skeleton
from analysis.results import Results
from analysis.sources import Source


def analysed_studies(
    sources: Sequence[Source], progress: Progress, *, use_cache: bool, look: Look = PLAIN
) -> list[Study]:
    analysed = run.analyse(sources, progress, use_cache=use_cache, look=look)
    return [Study(*study, source.notes) for study, source in zip(analysed, sources, strict=True)]


def write_book(root: Path, studies: Sequence[Study], look: Look) -> None:
    """The folder is replaced whole, since a list that names a missing chapter stops Quarto."""
    files, target = book_files(root, studies, look), root / GENERATED
    if files != {name: path.read_bytes() for name, path in files_in(target).items()}:
        replace_folder(target, files, target.parent)


def render_site(
    source: Source, homes: Path | None, out: Path, quarto: str, progress: Progress, *, use_cache: bool = True
) -> Results:
    site.check_holds_no_valuation(out)
    site.check_free(out, site.ALWAYS_WRITTEN)
    look = look_for(source)
    ((results, figures),) = analyse([source], progress, homes, use_cache=use_cache, look=look)
    with scratch_renderer(quarto) as renderer:
        project, finished = renderer.scratch / "project", renderer.scratch / "finished"
        write_files(project, skeleton() | example_chapters(source))
        write_book(project, [Study(results, figures, source.notes)], look)
        give_back_memory()
        write_files(finished, renderer.site_from(files_in(project), progress))
        site.check_holds_no_valuation(out)  # A valuation may have been written there meanwhile.
        site.install(finished, out)
    return results
