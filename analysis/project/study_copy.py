"""A study's folder as `new` writes it: the sales and settings for git, and any homes to value in private/."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from analysis.errors import InputError
from analysis.outputs.notes import images_in, read_notes
from analysis.project.ignoring import GITIGNORE
from analysis.receipts import DOWNLOADED, RECEIPTS
from analysis.sales import not_sales
from analysis.sales.files import read_records, read_tables
from analysis.sales.places import places
from analysis.sales.table import MIN_HOMES_TO_MODEL
from analysis.sources import (
    GEOCODED_SUFFIX,
    NOTES_NAME,
    PRIVATE_FOLDER,
    SETTINGS_NAME,
    Source,
    geocoded_files_of,
    is_kept_out_of_git,
    is_named_as_homes,
    is_table,
    split_member,
    with_sidecars,
)


def without_homes(source: Source) -> tuple[Source, list[Path]]:
    """The study with only its sales and listings, and the homes files that were among them.

    What is committed cannot be taken back, so asking prices that may be clients' count as homes here.
    """
    tables = read_tables(source)
    homes = [table.grid.file for table in not_sales.homes_files(tables, source.settings)]
    others = {table.grid.file: table for table in tables if table.grid.file not in homes}
    if all(map(not_sales.is_only_asking, others.values())):
        for path, table in others.items():
            if is_named_as_homes(path) and table.rows < MIN_HOMES_TO_MODEL:
                raise InputError(path, "these look like homes to value, and not sales.", "Give a table of sales too.")
    elif any(table.has("price") and not not_sales.is_only_asking(table) for table in others.values()):
        homes += [path for path, table in others.items() if not_sales.is_only_asking(table)]
    return replace(source, tables=tuple(path for path in others if path not in homes)), homes


def private_files(source: Source, homes: Sequence[Path]) -> list[Path]:
    """Each homes file, then its stored coordinates. The one that the settings name comes first."""
    tables = filter(None, (source.homes_file, *homes))
    return [path for table in tables for path in (table, *geocoded_files_of(table))]


def study_files(source: Source, drafted: str, homes: Sequence[Path]) -> dict[str, Path | str]:
    """By path within the study's folder: a file to copy, or its text."""
    files: dict[str, Path | str] = {}
    if downloaded := source.downloaded:
        folder = next(iter(downloaded)).parent
        files |= {f"{DOWNLOADED}/{path.name}": path for path in (folder / GITIGNORE, folder / RECEIPTS, *downloaded)}

    def add(content: Path | str, name: str, folder: str = "") -> str:
        while folder + name in files:
            name = f"more-{name}"
        files[folder + name] = content
        return folder + name

    def add_shared(content: Path | str, name: str, prefix: str) -> str:
        """Add a file under a name that git does not ignore."""
        is_ignored = is_kept_out_of_git(name) or name == "estimates.csv"
        return add(content, prefix + name if is_ignored else name)

    def add_whole(path: Path, name: str, prefix: str) -> str:
        """A file is copied once, however many of its tables are used, and a shapefile with its other parts."""
        if path.resolve() in map(Path.resolve, downloaded):
            return path.name
        main, *sidecars = with_sidecars(path)
        name = next((each for each, file in files.items() if file == main), None) or add_shared(main, name, prefix)
        files.update({Path(name).with_suffix(part.suffix).name: part for part in sidecars})
        return name

    new_names = {}
    for join, path in zip(source.settings.joins, source.joined_files, strict=True):
        new_names[join.file] = f"{add_whole(path, path.name, 'joined-')}/{split_member(join.file)[1]}".rstrip("/")
    for named in dict.fromkeys([*source.settings.map_layers, *(areas.file for areas in source.settings.areas)]):
        new_names[named] = add_whole(source.beside_settings(named), PureWindowsPath(named).name, "map-")
    for named, path in zip(source.settings.series.tables.values(), source.series_files.values(), strict=True):
        if path not in downloaded:
            new_names[named] = add_whole(path, path.name, "series-")
    for stored in source.streets_files:
        if stored not in files.values():
            add_shared(stored, stored.name, "map-")
    private = private_files(source, homes)
    moved = [add(path, path.name, f"{PRIVATE_FOLDER}/") for path in private]
    if source.settings.homes_file:
        new_names[source.settings.homes_file] = moved[0]
    settings = drafted
    for named, name in new_names.items():
        for written in (json.dumps(named, ensure_ascii=False), f"'{named}'"):
            settings = settings.replace(written, json.dumps(name, ensure_ascii=False))
    for table in source.tables:
        add_whole(table, table.name if is_table(table) else f"sales-{table.name}.csv", "sold-")
    for name, content in _shared_coordinates(source, private):
        add_shared(content, name, "sold-")
    if notes := source.notes:
        images = images_in(read_notes(notes), notes).values()
        files |= {NOTES_NAME: notes, **{image.relative_to(notes.parent).as_posix(): image for image in images}}
    files[SETTINGS_NAME] = settings
    return files


def _shared_coordinates(source: Source, private: Sequence[Path]) -> Iterator[tuple[str, Path | str]]:
    """A file that is not beside a table of sales may hold clients' addresses, so it gives only what the sales need."""
    beside_sales = sorted({stored for table in source.tables for stored in geocoded_files_of(table)})
    yield from ((stored.name, stored) for stored in beside_sales)
    every = {*source.geocoded_files, *(path for path in private if path.name.endswith(GEOCODED_SUFFIX))}
    if others := sorted(every.difference(beside_sales)):
        needed = places.keys_needed(read_records(source).records.frame, source.settings)
        yield from ((stored.name, lines) for stored in others if (lines := places.lines_about(stored, needed)))
