"""Which files make up a study."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from glob import escape
from pathlib import Path, PureWindowsPath

from analysis import inputs, notice
from analysis.errors import InputError, suggestion
from analysis.own_outputs import kind_of_output
from analysis.receipts import DOWNLOADED, Receipt, key_for, receipts_in
from analysis.settings import Settings, read_settings
from analysis.settings_mistakes import SettingError, mistake_in

TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet"}
# Files of these kinds often hold something else, such as a map. In a folder, one that holds no table is passed over.
MIXED_SUFFIXES = {".zip", ".gz", ".json", ".jsonl", ".ndjson", ".geojson", ".shp", ".dbf", ".gpkg"}
SETTINGS_NAME = "study.toml"
NOTES_NAME = "notes.md"
GEOCODED_SUFFIX = ".geocoded.jsonl"
STREETS_SUFFIX = ".streets.geojson"
GOOGLE_DAYS = 30  # Google's terms let coordinates be kept no longer, so each day's answers have a file of their own.
GOOGLE_NAME = re.compile(r"\.google-(\d{4}-\d\d-\d\d)\.geocoded\.jsonl$")
# What `new` keeps out of git, under data/: a folder of this name, and a table with this stem.
PRIVATE_FOLDER, HOMES_STEM = "private", "homes"
BYTES_TO_MODEL = 6_000  # A smaller table seldom has enough sales for a model.
# Text files that people keep beside their data.
DOCUMENT_WORDS = ("readme", "license", "licence", "notes", "dictionary", "description", "credits")


@dataclass(frozen=True)
class Source:
    name: str
    tables: tuple[Path, ...]
    settings: Settings
    settings_path: Path | None = None
    folder: Path | None = None
    reads_maps: bool = True  # False lets a damaged file of streets be fetched again.
    download_folder: Path | None = None

    def with_settings(self, **changes: object) -> "Source":
        """A copy with some settings changed, as by an option on the command line."""
        return replace(self, settings=self.settings.model_copy(update=changes))

    @property
    def where(self) -> str:
        """The study as a message names it."""
        if len(self.tables) > 1 and self.folder:
            return str(self.folder)
        return ", ".join(map(str, self.tables[:3])) + (" and others" if self.tables[3:] else "")

    @property
    def settings_name(self) -> str:
        return str(self.settings_path or SETTINGS_NAME)

    def mistake(self, setting: str, cause: str, cure: str, word: str | None = None) -> SettingError:
        """`setting` is written as "predictors.exclude", and `word` is the name within it that is wrong."""
        return mistake_in(self.settings_path or SETTINGS_NAME, re.findall(r"\w+", setting), cause, cure, word)

    def beside_settings(self, name: str) -> Path:
        """A file that the settings name: among the downloads, else beside the settings, else beside the data."""
        downloads = zip(self.settings.every_download, self.downloaded.items(), strict=False)
        if stored := [path for download, (path, _) in downloads if name in (download.url, path.name)]:
            return stored[0]
        folders = [path.parent for path in (self.settings_path, *self.tables) if path]
        for folder in folders:
            if inputs.is_file(folder / name):
                return folder / name
        beside = (path.name for path in folders[0].glob(f"*{escape(Path(name).suffix)}"))
        cure = suggestion(name, beside, f"Put it in {folders[0]}, or correct its name.")
        shown = "at that address" if "://" in name else f'"{name}"'  # An address may hold a secret.
        raise self.mistake("", f"the file {shown} does not exist.", cure, name)

    @property
    def downloaded(self) -> dict[Path, Receipt]:
        """The stored file of each download, in the order of the settings."""
        if not (downloads := self.settings.every_download):
            return {}
        folder = self.download_folder or (self.settings_path or Path()).parent / DOWNLOADED
        receipts = receipts_in(folder)
        if not all(key_for(each) in receipts for each in downloads):
            cure = f"Run `housing-report download --settings {self.settings_name}`, or just `download` in a project."
            raise InputError(self.settings_name, "a download that these settings name has not been fetched.", cure)
        return {folder / receipts[key].file: receipts[key] for key in map(key_for, downloads)}

    @property
    def series_files(self) -> dict[str, Path]:
        return {name: self.beside_settings(given) for name, given in self.settings.series.tables.items()}

    @property
    def joined_files(self) -> list[Path]:
        return [self.beside_settings(split_member(join.file)[0]) for join in self.settings.joins]

    @property
    def homes_file(self) -> Path | None:
        return self.beside_settings(self.settings.homes_file) if self.settings.homes_file else None

    @property
    def streets_files(self) -> list[Path]:
        """What `streets` stored. In a study's folder it still serves when next month's table has another name."""
        in_folder = inputs.files_matching(self.folder, f"*{STREETS_SUFFIX}") if self.folder else []
        return sorted({*in_folder, *filter(inputs.is_file, map(streets_path, self.tables))})

    @property
    def map_files(self) -> list[Path]:
        named = map(self.beside_settings, self.settings.map_layers)
        return list(dict.fromkeys([*named, *self.streets_files])) if self.reads_maps else []

    @property
    def boundary_files(self) -> list[Path]:
        return [self.beside_settings(areas.file) for areas in self.settings.areas]

    @property
    def geocoded_files(self) -> list[Path]:
        return [path for path in self._all_geocoded_files() if not _has_expired(path)]

    def _all_geocoded_files(self) -> list[Path]:
        own = {path for table in (*self.tables, self.homes_file) if table for path in _stored_beside(table)}
        in_folder = inputs.files_matching(self.folder, f"*{GEOCODED_SUFFIX}") if self.folder else []
        return sorted({*own, *in_folder})

    def delete_expired(self) -> None:
        for path in filter(_has_expired, self._all_geocoded_files()):
            notice(f"{path} has expired, as Google's terms require. `housing-report geocode` places its homes again.")
            with suppress(OSError):  # If the folder is read-only the file stays, but it is still not used.
                path.unlink()

    @property
    def notes(self) -> Path | None:
        folder = self.folder or (self.settings_path.parent if self.settings_path else None)
        return folder / NOTES_NAME if folder and inputs.is_file(folder / NOTES_NAME) else None

    @property
    def inputs(self) -> list[Path]:
        """The files that the report lists as read."""
        named = (self.settings_path, self.homes_file)
        maps = (*self.map_files, *self.boundary_files)
        data = dict.fromkeys(
            [*self.tables, *self.joined_files, *self.geocoded_files, *maps, *self.series_files.values()]
        )
        return [*(part for path in data for part in with_sidecars(path)), *filter(None, named)]


def split_member(name: str) -> tuple[str, str]:
    """One of several tables in a file is named as "county.zip/buildings.csv". For any other, the second is empty."""
    match = re.fullmatch(r"(?i)(.+?\.(?:zip|gpkg))/(.+)", name)
    return (match[1], match[2]) if match else (name, "")


def with_sidecars(path: Path) -> list[Path]:
    """A shapefile is several files of one name."""
    if path.suffix.lower() != ".shp":
        return [path]
    suffixes = (".shx", ".dbf", ".prj", ".cpg")
    others = [path.with_suffix(suffix if path.suffix.islower() else suffix.upper()) for suffix in suffixes]
    return [path, *filter(inputs.is_file, others)]


def _kept_for(table: Path, suffix: str) -> Path:
    """What is stored for a download lies outside its folder, so that a clone of the project has it too."""
    return (table.parent.parent if table.parent.name == DOWNLOADED else table.parent) / (table.name + suffix)


def geocoded_path(table: Path) -> Path:
    return _kept_for(table, GEOCODED_SUFFIX)


def streets_path(table: Path) -> Path:
    return _kept_for(table, STREETS_SUFFIX)


def google_path(table: Path, day: date) -> Path:
    return _kept_for(table, f".google-{day}{GEOCODED_SUFFIX}")


def geocoded_files_of(table: Path) -> list[Path]:
    return [path for path in _stored_beside(table) if not _has_expired(path)]


def _stored_beside(table: Path) -> list[Path]:
    from_google = inputs.files_matching(geocoded_path(table).parent, f"{escape(table.name)}.google-*{GEOCODED_SUFFIX}")
    return sorted(path for path in (geocoded_path(table), *from_google) if inputs.is_file(path))


@inputs.recorded
def _has_expired(path: Path) -> bool:
    stored_on = GOOGLE_NAME.search(path.name)
    return bool(stored_on and stored_on[1] <= str(date.today() - timedelta(GOOGLE_DAYS)))


def is_kept_out_of_git(name: str) -> bool:
    """`name` is relative to a study's folder."""
    path = PureWindowsPath(name.casefold())  # This accepts either kind of slash, and either case.
    return PRIVATE_FOLDER in path.parts[:-1] or path.name.startswith(f"{HOMES_STEM}.")


def is_named_as_homes(table: Path) -> bool:
    return is_kept_out_of_git(f"{table.absolute().parent.name}/{table.name}")


def without_outputs(tables: Sequence[Path], outputs: Mapping[Path, str]) -> list[Path]:
    """`outputs` gives the kind of each table that we wrote ourselves. If all are such, that is an error."""
    others = [table for table in tables if table not in outputs]
    for path, kind in outputs.items():
        if not others:
            cure = "Give the table of sales that it was made from."
            raise InputError(path, f"this is housing-report's own {kind}, and not a table of sales.", cure)
        notice(f"{path} is housing-report's own {kind}, so it is not read as sales.")
    return others


def source_from(paths: Sequence[Path], settings_path: Path | None = None, *, in_project: bool = False) -> Source:
    """One study from tables and folders of tables. Its downloads are among them unless only files are given."""
    for path in (*paths, *filter(None, [settings_path])):
        if not path.exists():
            raise InputError(path, "there is no such file or folder.", "Check the name and the path.")
    folder = next((path for path in paths if path.is_dir()), None)
    if settings_path is None and folder and (folder / SETTINGS_NAME).is_file():
        settings_path = folder / SETTINGS_NAME
    settings = read_settings(settings_path)
    homes = settings.homes_file
    if in_project and folder and homes and is_kept_out_of_git(homes) and not (folder / homes).exists():
        notice(f"{folder / homes} is not here, as in any clone of the project, so its homes are not valued.")
        settings = settings.model_copy(update={"homes_file": None})
    return with_tables(Source("", (), settings, settings_path, folder), paths, with_downloads=bool(folder) or not paths)


def with_tables(source: Source, paths: Sequence[Path], *, with_downloads: bool) -> Source:
    """The tables are all that the paths hold, but for the files that the settings give another use."""
    settings, folder = source.settings, source.folder
    found = [table for path in paths for table in _tables_in(path)] + [*source.downloaded] * with_downloads
    for link in (entry for entry in (folder.iterdir() if folder else ()) if not entry.exists()):
        if link.suffix.lower() in TABLE_SUFFIXES and not _hidden(link):
            notice(f"{link} is a link to nothing, so it is not among the study's tables.")
    draft = replace(source, tables=tuple(found))
    joined = (
        path for path, join in zip(draft.joined_files, settings.joins, strict=True) if not split_member(join.file)[1]
    )
    maps = (
        path.parent / name for path in found for name in (*settings.map_layers, *(each.file for each in settings.areas))
    )
    others = {path.resolve() for path in (*joined, *maps, *draft.series_files.values(), draft.homes_file) if path}
    distinct = {table.resolve(): table for table in found if table.resolve() not in others or [table] == paths}
    if not distinct:
        cure = "Add a CSV, Excel or Parquet table of sales."
        raise InputError(paths[0] if paths else source.settings_name, "there is no table of sales here.", cure)
    ordered = sorted(distinct.values(), key=lambda table: (table.name, str(table)))
    tables = tuple(without_outputs(ordered, {table: kind for table in ordered if (kind := kind_of_output(table))}))
    source = replace(source, name=source.name or _name(tables, folder), tables=tables)
    source.delete_expired()
    return source


def frame_source(settings: Settings) -> Source:
    """A study whose table is a DataFrame, and so has no files."""
    return Source("sales", (Path("the table"),), settings)


def _name(tables: Sequence[Path], folder: Path | None) -> str:
    if folder:
        return Path(os.path.abspath(folder)).name  # noqa: PTH100 (a link keeps its own name)
    shared = os.path.commonprefix([Path(table.name.removesuffix(".gz")).stem for table in tables]).rstrip(" _-(")  # noqa: RUF071 (names, not paths)
    return shared if len(tables) == 1 or len(shared) > 2 else "sales"


def project_sources(root: Path) -> list[Source]:
    """Each folder under data/ is a study, and so is each table straight in it."""
    data = root / "data"
    if (data / SETTINGS_NAME).exists():
        cure = "Put it in a folder under data/, together with the tables that it is for."
        raise InputError(data / SETTINGS_NAME, "these settings belong to no study.", cure)
    entries = sorted(data.iterdir()) if data.is_dir() else []
    studies = [path for path in entries if _is_a_study(path)]
    if plain := [path for path in studies if not _may_be_something_else(path)]:
        for path in filter(_may_be_something_else, studies):
            notice(f"{path} is taken for no study. If it is one, put it in a folder with a {SETTINGS_NAME}.")
        studies = plain
    homes = [path for path in studies if _is_for_homes(path)]
    if len(homes) < len(studies):
        for path in homes:
            notice(f"{path} looks like homes to value, so it is no study. If they are sales, rename it.")
            studies.remove(path)
    sources = [source_from([path], in_project=True) for path in studies]
    if not sources:
        raise InputError(data, "there is no table of sales here.", "Add a CSV, Excel or Parquet table.")
    seen: dict[str, Source] = {}
    for source in sources:
        if (other := seen.setdefault(source.name, source)) is not source:
            cause = f'this and {other.where} would both be the study "{source.name}".'
            raise InputError(source.where, cause, "Rename one, or put both in one folder to stack them.")
    for table in (table for source in sources for table in source.tables if is_kept_out_of_git(table.name)):
        notice(f"`new` has git ignore the name of {table}, so a clone will not have it.")
    return sources


def _is_a_study(entry: Path) -> bool:
    tables = _tables_in(entry) if entry.is_dir() and not _hidden(entry) else filter(is_table, [entry])
    return any(not kind_of_output(table) for table in tables) or has_downloads(entry)


def has_downloads(folder: Path) -> bool:
    is_set = not _hidden(folder) and (folder / SETTINGS_NAME).is_file()
    return is_set and bool(read_settings(folder / SETTINGS_NAME).every_download)


def _may_be_something_else(entry: Path) -> bool:
    return all(map(is_mixed, _tables_in(entry))) and not (entry.is_dir() and (entry / SETTINGS_NAME).exists())


def is_mixed(path: Path) -> bool:
    return path.suffix.lower() in MIXED_SUFFIXES


def _is_for_homes(entry: Path) -> bool:
    """Whether an entry of data/ is named as homes to value are, and is too small to be a market's sales."""
    is_small = sum(table.stat().st_size for table in _tables_in(entry)) < BYTES_TO_MODEL and not has_downloads(entry)
    return is_small and (entry.name.casefold() == PRIVATE_FOLDER if entry.is_dir() else is_named_as_homes(entry))


def _tables_in(path: Path) -> list[Path]:
    """A folder's tables, or the file itself."""
    return sorted(filter(is_table, path.iterdir())) if path.is_dir() else [path]


def _hidden(path: Path) -> bool:
    return path.name.startswith((".", "~$", "__"))


def is_table(path: Path) -> bool:
    suffix = path.suffix.lower()
    document = suffix == ".txt" and any(word in path.stem.lower() for word in DOCUMENT_WORDS)
    is_stored = path.name.endswith((GEOCODED_SUFFIX, STREETS_SUFFIX))
    is_a_sidecar = suffix == ".dbf" and any(path.with_suffix(each).exists() for each in (".shp", ".SHP"))
    is_known = suffix in TABLE_SUFFIXES | MIXED_SUFFIXES
    return path.is_file() and is_known and not (_hidden(path) or document or is_stored or is_a_sidecar)
