"""Once one mistake in a study.toml has shown, look for all the others, so that the author hears of them at once."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from analysis.errors import InputError, Mistakes, suggestion
from analysis.settings import Settings, sound_part
from analysis.settings_mistakes import SettingError
from analysis.sources import Source, is_kept_out_of_git, split_member, with_tables

Study = tuple[Sequence[Path], Path]  # These are its tables or its folder, and its settings.
USUAL_ENCODINGS = ("utf8", "utf16", "latin1", "cp1250", "cp1251", "cp1252", "shift_jis", "gb18030", "euc_kr")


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


def check_names(source: Source) -> None:
    """Otherwise a misspelt chapter would show only after the fitting, and a misspelt encoding as a damaged table."""
    mistakes = Mistakes()
    if chapters := source.settings.chapters:
        from analysis.present.chapters import CHAPTERS

        for name in (name for name in chapters if name not in CHAPTERS):
            cause = f'chapters names "{name}", which is no chapter.'
            cure = suggestion(name, CHAPTERS, f"Use any of: {', '.join(CHAPTERS)}.")
            mistakes.found.append(source.mistake("chapters", cause, cure, name))
    if not _is_an_encoding(encoding := source.settings.encoding):
        cure = suggestion(str(encoding), USUAL_ENCODINGS, 'Give one such as "cp1252", or remove it.')
        mistakes.found.append(source.mistake("encoding", f'"{encoding}" is no known encoding.', cure))
    mistakes.stop_if_any()


def _is_an_encoding(name: str | None) -> bool:
    try:
        codecs.lookup(name or "utf8")
    except (LookupError, ValueError):
        return False
    return True


def _mistakes_of(paths: Sequence[Path], settings_path: Path) -> list[SettingError]:
    from analysis.sales.homes.read import read_homes
    from analysis.sales.load import load_sales

    mistakes = Mistakes()
    settings, reads_the_same = sound_part(settings_path, mistakes)
    folder = next((path for path in paths if path.is_dir()), None)
    source = Source("", tuple(path for path in paths if not path.is_dir()), settings, settings_path, folder)
    with mistakes.noting():
        check_names(source)
    if not _is_an_encoding(settings.encoding):
        source = source.with_settings(encoding=None)
    if reads_the_same:
        for name in _files_named(settings):
            with mistakes.noting():
                source.beside_settings(name)
        # These bring no columns, so a mistake in them need not hide those of the columns.
        source = source.with_settings(homes_file=None, map_layers=[], series=Settings().series)
        with mistakes.noting():
            source = with_tables(source, paths, with_downloads=bool(folder) or not paths)
            read_homes(source, load_sales(source), None)
    return [each for each in mistakes.found if isinstance(each, SettingError)]


def _files_named(settings: Settings) -> Iterator[str]:
    yield from (split_member(join.file)[0] for join in settings.joins)
    yield from (*(each.file for each in settings.areas), *settings.map_layers, *settings.series.tables.values())
    if settings.homes_file and not is_kept_out_of_git(settings.homes_file):  # A clone may lack that one.
        yield settings.homes_file
