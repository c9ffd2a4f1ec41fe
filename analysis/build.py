"""Bring a Quarto project's generated chapters up to date with its data."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from analysis.cache import Cache, key_of
from analysis.errors import InputError, suggestion
from analysis.present.book import GENERATED, Study, book_files
from analysis.progress import Progress, silent
from analysis.results import Results
from analysis.run import Analysed, analyse
from analysis.sources import Source, project_sources, source_from


def prepare(root: Path, progress: Progress = silent) -> None:
    sources, cache = project_sources(root), Cache(root)
    with cache.locked():
        analysed = _cached(sources, cache, progress)
        cache.keep_only(analysed.keys())
        write_book(
            root, [Study(*study, source.notes) for study, source in zip(analysed.values(), sources, strict=True)]
        )


def _cached(sources: Sequence[Source], cache: Cache, progress: Progress) -> dict[str, Analysed]:
    """By cache key, in the order of the sources."""
    keys = [key_of(source) for source in sources]
    found = {key: study for key in keys if (study := cache.get(key))}
    stale = {key: source for key, source in zip(keys, sources, strict=True) if key not in found}
    for key, source in zip(keys, sources, strict=True):
        if key in found:
            progress(source.name, "unchanged", 1, 1)
    for (key, source), study in zip(stale.items(), analyse(list(stale.values()), progress), strict=True):
        found[key] = study
        if key_of(source) == key:  # else a file changed while it was being analysed
            cache.put(key, study)
    return {key: found[key] for key in keys}


def write_book(root: Path, studies: Sequence[Study]) -> None:
    """The folder is replaced whole, since a list that names a missing chapter stops Quarto."""
    files, target = book_files(root, studies), root / GENERATED
    present = {path.relative_to(target).as_posix() for path in target.rglob("*") if path.is_file()}
    if present == files.keys() and all((target / name).read_bytes() == content for name, content in files.items()):
        return
    draft, previous = target.with_name(".studies-draft"), target.with_name(".studies-previous")
    for folder in (draft, previous):
        shutil.rmtree(folder, ignore_errors=True)
    for name, content in files.items():
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).write_bytes(content)
    if target.exists():
        target.rename(previous)
    draft.rename(target)
    shutil.rmtree(previous, ignore_errors=True)


def load_results(study: str | Path) -> Results:
    here = Path(os.environ.get("QUARTO_PROJECT_DIR") or Path.cwd()).resolve()
    root = next((folder for folder in (here, *here.parents) if (folder / "_quarto.yml").is_file()), None)
    sources = {source.name: source for source in project_sources(root)} if root and (root / "data").is_dir() else {}
    if root and study in sources:
        cache = Cache(root)
        with cache.locked():
            ((results, _),) = _cached([sources[str(study)]], cache, silent).values()
        return results
    if sources and not Path(study).exists():
        cure = suggestion(str(study), sources, f"The studies are: {', '.join(sources)}.")
        raise InputError(study, "there is no such study or file.", cure)
    return analyse([source_from([Path(study)])])[0][0]
