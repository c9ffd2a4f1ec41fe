"""Once one mistake in a study.toml has shown, look for all the others, so that the author hears of them at once."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from analysis.errors import InputError, Mistakes, suggestion
from analysis.settings import Settings, sound_part
from analysis.settings_mistakes import SettingError
from analysis.sources import Source, is_kept_out_of_git, split_member, with_tables

Study = tuple[Sequence[Path], Path]  # These are its tables or its folder, and its settings.


@contextmanager
def every_mistake_at_once(studies: Iterable[Study]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if not all(isinstance(each, SettingError) for each in error.parts):
            raise
        mistakes = Mistakes()
        for paths, settings_path in studies:
            mistakes.found += sorted(_mistakes_of(paths, settings_path), key=lambda each: each.line)
        mistakes.found += error.parts
        mistakes.stop_if_any()


def check_chapters(source: Source) -> None:
    """Otherwise a misspelt one would show only after the models were fitted."""
    if not source.settings.chapters:
        return
    from analysis.present.chapters import CHAPTERS

    mistakes = Mistakes()
    for name in (name for name in source.settings.chapters if name not in CHAPTERS):
        cure = suggestion(name, CHAPTERS, f"Use any of: {', '.join(CHAPTERS)}.")
        mistakes.found.append(source.mistake("chapters", f'chapters names "{name}", which is no chapter.', cure, name))
    mistakes.stop_if_any()


def _mistakes_of(paths: Sequence[Path], settings_path: Path) -> list[SettingError]:
    from analysis.sales.load import load_sales

    mistakes = Mistakes()
    settings, reads_the_same = sound_part(settings_path, mistakes)
    folder = next((path for path in paths if path.is_dir()), None)
    source = Source("", tuple(path for path in paths if not path.is_dir()), settings, settings_path, folder)
    with mistakes.noting():
        check_chapters(source)
    for name in _files_named(settings):
        with mistakes.noting():
            source.beside_settings(name)
    if reads_the_same:
        # These bring no columns, so a mistake in them need not hide those of the columns.
        source = source.with_settings(homes_file=None, map_layers=[], series=Settings().series)
        with mistakes.noting():
            load_sales(with_tables(source, paths, with_downloads=bool(folder) or not paths))
    return [each for each in mistakes.found if isinstance(each, SettingError)]


def _files_named(settings: Settings) -> Iterator[str]:
    yield from (split_member(join.file)[0] for join in settings.joins)
    yield from (*(each.file for each in settings.areas), *settings.map_layers, *settings.series.tables.values())
    if settings.homes_file and not is_kept_out_of_git(settings.homes_file):  # A clone may lack that one.
        yield settings.homes_file
