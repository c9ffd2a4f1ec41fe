"""A project's studies: analysed, and written as chapters."""

from collections.abc import Sequence
from pathlib import Path

from analysis.assets import GENERATED
from analysis.outputs.book import book_files
from analysis.pipeline import run
from analysis.present.brand import PLAIN, Look
from analysis.present.page import Study
from analysis.progress import Progress
from analysis.project.folders import files_in, replace_folder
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
