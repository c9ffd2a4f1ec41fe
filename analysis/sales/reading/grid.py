"""A text table, a workbook or a Parquet file, as a grid of text under its header."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import pandas as pd
from charset_normalizer import from_path

from analysis.errors import Answer, InputError, Unsettled, WrongSetting, suggestion
from analysis.sales.columns.vocabulary import header_key, role_of
from analysis.sales.reading import limits
from analysis.sales.reading.text import map_distinct, tidy, tidy_or_blank
from analysis.settings import Settings
from analysis.sources import MIXED_SUFFIXES

Row = Sequence[str]
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
SEPARATORS = ",;\t|"
ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_32"]
TOP_ROWS = 60  # The header is looked for among this many rows.
NUMBERS_LOOKED_AT = 30
LONGEST_CELL = 10_000_000  # A cell with more characters is a quotation that never ends.
NUMBER_OR_DATE = re.compile(r"\W*\d[\d.,/ -]*")
CHUNK_CELLS = 500_000


@dataclass(frozen=True)
class Grid:
    path: Path
    headers: tuple[str, ...]
    cells: pd.DataFrame  # The columns are numbered, and the index is the spreadsheet's row number.
    separator: str = ""
    notes: tuple[str, ...] = ()  # Each note says what had to be assumed.
    archive: Path | None = None  # This file holds it, among several tables or alone.

    @property
    def file(self) -> Path:
        return self.archive or self.path

    @property
    def name(self) -> str:
        """The name by which a setting refers to this table."""
        return self.path.relative_to(self.file.parent).as_posix()


def check_limits(paths: Sequence[Path], where: str) -> None:
    """What can be known of a study's size without loading it."""
    limits.check_bytes(where, sum(path.stat().st_size for path in paths))
    texts = [path for path in paths if path.suffix.lower() not in {*WORKBOOKS, ".parquet", *MIXED_SUFFIXES}]
    if sum(map(limits.count_lines, texts)) > limits.MAX_ROWS:
        limits.check_shape(where, rows=_count_records(texts))


def _count_records(paths: Sequence[Path]) -> int:
    """Rows below the headers, up to just past the limit. A line break within quotes starts no row."""
    count = -len(paths)
    for path in paths:
        with path.open(encoding="latin-1") as file:
            quoted = False
            for line in file:
                quoted ^= line.count('"') % 2 == 1
                count += not quoted and bool(line.strip("\0\n"))
                if count > limits.MAX_ROWS:
                    return count
    return count


def read_grid(path: Path, settings: Settings) -> Grid:
    if path.suffix.lower() == ".parquet":
        return _read_parquet(path)
    if path.suffix.lower() in WORKBOOKS:
        return _read_workbook(path, settings)
    return _read_text(path, settings)


def grid_from(path: Path, table: pd.DataFrame, first_row: int) -> Grid:
    cells = {
        place: map_distinct(table.iloc[:, place].map(_as_text, na_action="ignore"), tidy_or_blank).array
        for place in range(table.shape[1])
    }
    index = pd.RangeIndex(first_row, first_row + len(table))
    return Grid(path, tuple(tidy(str(name)) for name in table.columns), pd.DataFrame(cells, index=index))


def _as_text(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    # A fourth decimal keeps 1.125 from being read as 1,125.
    return str(int(value)) if value.is_integer() else re.sub(r"(\.\d{3})$", r"\g<1>0", repr(float(value)))


def _read_parquet(path: Path) -> Grid:
    from pyarrow import ArrowException, parquet

    try:
        file = parquet.ParquetFile(path)
        limits.check_shape(path, file.metadata.num_rows, len(file.schema_arrow))
        groups = range(file.metadata.num_row_groups)
        limits.check_bytes(path, sum(file.metadata.row_group(group).total_byte_size for group in groups))
        return grid_from(path, file.read().to_pandas(ignore_metadata=True, integer_object_nulls=True), 2)
    except ArrowException as error:
        raise InputError(path, f"this is not a readable Parquet file ({error}).", "Export it again.") from None


def _read_workbook(path: Path, settings: Settings) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    limits.check_workbook(path)
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if settings.sheet and settings.sheet not in names and len(names) > 1:
                cure = suggestion(settings.sheet, names, f"Set sheet to one of: {', '.join(names)}.")
                raise WrongSetting(path, f'there is no sheet "{settings.sheet}" in {path.name}.', cure, "sheet")

            def rows_of(name: str, count: int | None = None) -> Iterator[Row]:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                return (list(map(_as_text, row)) for row in sheet.to_python(skip_empty_area=False, nrows=count))

            if settings.sheet in names or len(names) == 1:
                return _grid(path, rows_of(settings.sheet if settings.sheet in names else names[0]), settings)
            visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            scores = {name: _find_header(list(rows_of(name, TOP_ROWS)), settings)[0] for name in visible or names}
            best = [name for name in scores if scores[name] == max(scores.values())]
            if len(best) > 1 and scores[best[0]][0] >= 2:
                cause = f"the sheets {' and '.join(best)} are equally likely to hold the sales."
                answers = [Answer("sheet", name) for name in best]
                raise Unsettled(path, cause, f'Set sheet = "{best[0]}" in study.toml.', answers)
            note = f'Of the sheets in {path.name}, "{best[0]}" was read. The setting "sheet" chooses another.'
            return replace(_grid(path, rows_of(best[0]), settings), notes=(note,))
    except CalamineError as error:
        cure = "Save it again as an Excel workbook with no password, or as CSV."
        raise InputError(path, f"this is not a readable workbook ({error}).", cure) from None


def encoding_of(path: Path, named: str | None = None) -> str:
    """One character is sampled, since ranking encodings by how the text looks mistakes UTF-8 for Windows-1252."""
    best = from_path(
        path, cp_isolation=[named] if named else ENCODINGS, steps=1, chunk_size=1, threshold=float("inf")
    ).best()
    if best is None:
        cure = 'Save it as UTF-8, or name its encoding in study.toml, as in encoding = "cp1251".'
        raise InputError(path, "this is not text in a known encoding.", cure)
    return best.encoding.replace("utf_8", "utf_8_sig")


def _read_text(path: Path, settings: Settings) -> Grid:
    encoding = encoding_of(path, settings.encoding)
    try:
        with path.open(encoding=encoding, newline="") as file:
            top = list(islice(file, TOP_ROWS))
            # A table that is far too wide is so in most lines, while one long cell fills only its own.
            widths = sorted(max(map(line.count, SEPARATORS)) for line in top[:5])
            fields = widths[(len(widths) - 1) // 2] if widths else 0
            if fields > 20 * limits.MAX_COLUMNS:
                limits.check_shape(path, columns=fields + 1)
            present = [mark for mark in SEPARATORS if any(mark in line for line in top)] or [","]
            separator = present[0]
            if len(present) > 1:
                separator = max(present, key=lambda mark: _separator_score(top, mark, settings))
            grid = _grid(path, _split(chain(top, file), separator), settings, separator)
    except csv.Error as error:
        cure = "Look for a quotation mark that is never closed, or save the table as CSV again."
        raise InputError(path, f"this cannot be read as a table ({error}).", cure) from None
    if encoding != "cp1252" or settings.encoding:
        return grid
    note = (
        f"{path.name} is not in UTF-8, and was read as Windows-1252. "
        'If names look garbled, set its encoding in study.toml, as in encoding = "cp1255".'
    )
    return replace(grid, notes=(note,))


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    csv.field_size_limit(LONGEST_CELL)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator_score(top: list[str], separator: str, settings: Settings) -> tuple[int, ...]:
    """Where two separators find equally good headers, the higher header wins."""
    try:
        score, place = _find_header(list(_split(top, separator)), settings)
        return *score, -place
    except csv.Error:  # The wrong separator can make one cell of a whole line.
        return -1, 0


def _find_header(top: Sequence[Row], settings: Settings) -> tuple[tuple[int, int], int]:
    """How good a header there is (names recognised, cells filled), and which row it is."""
    named = {header_key(header) for header in settings.named_columns.values()}

    def is_known(cell: str) -> bool:
        may_be_header = len(cell) < 120 and not cell.isdigit() and "://" not in cell[:8]
        return may_be_header and (bool(role_of(cell)) or header_key(cell) in named)

    filled = [[cell for cell in row if cell.strip()] for row in top]
    if not any(filled):
        return (0, 0), 0
    # Each distinct cell counts once. "Y" is a known header, so a row of Y flags would otherwise win.
    hits = [0 if _is_numbers(row) else sum(map(is_known, set(row[: limits.MAX_COLUMNS + 1]))) for row in filled]
    if max(hits) >= 2:
        place = max(range(len(top)), key=lambda index: (hits[index], len(filled[index])))
    else:
        widths = sorted(len(row) for row in filled if row)
        place = next(index for index, row in enumerate(filled) if len(row) >= 0.8 * widths[len(widths) // 2])
    return (hits[place], len(filled[place])), place


def _is_numbers(row: Row) -> bool:
    """Such a row holds a home, even if some of its words could be headers."""
    start = row[:NUMBERS_LOOKED_AT]
    return sum(cell.replace(".", "").isdigit() for cell in start) > len(start) / 3


def _grid(path: Path, rows: Iterator[Row], settings: Settings, separator: str = "") -> Grid:
    top = list(islice(rows, TOP_ROWS))
    place = _find_header(top, settings)[1]
    headers = [tidy(cell) for cell in top[place]] if top else []
    if not any(headers):
        return Grid(path, (), pd.DataFrame())
    body = top[place + 1 :]
    longer = [row for row in body if len(row) == len(headers) + 1]
    if len(longer) > 0.9 * len(body) and any(row[-1].strip() for row in longer) and _have_row_names(longer):
        headers.insert(0, "")  # R writes row names with no header over them.
    width = len(headers)
    limits.check_shape(path, columns=max(index for index, header in enumerate(headers) if header) + 1)
    first = place + 2
    fitted = (_fit(row, width, path, number, separator) for number, row in enumerate(chain(body, rows), first))
    chunks = []
    while chunk := list(islice(fitted, CHUNK_CELLS // width + 1)):
        columns = (pd.Series(column, dtype="str") for column in zip(*chunk, strict=True))
        chunks.append(pd.DataFrame({i: map_distinct(cells, tidy_or_blank) for i, cells in enumerate(columns)}))
    cells = pd.concat(chunks, ignore_index=True) if chunks else pd.DataFrame(columns=range(width), dtype="str")
    cells.index += first
    return Grid(path, tuple(headers), cells.loc[: cells.last_valid_index() or 0], separator)


def _have_row_names(rows: list[Row]) -> bool:
    """Whether the first cells are distinct digits, and not numbers cut in two at an unquoted thousands comma."""
    are_distinct = len({row[0] for row in rows if row[0].isdigit()}) == len(rows)
    return are_distinct and not all(re.fullmatch(r"\d{3}", row[1]) for row in rows)


def _fit(row: Row, width: int, path: Path, number: int, separator: str) -> Row:
    if len(row) == width and (not separator or "\n" not in "".join(row)):
        return row
    if separator and any(cell.count("\n") and cell.count(separator) >= max(width - 1, 3) for cell in row):
        lines = [line for cell in row for line in cell.splitlines()[1:]]
        # A line of a remark may have as many commas as a row, but not a row's numbers.
        as_rows = (line.split(separator) for line in lines if line.count(separator) == width - 1)
        if any(sum(map(bool, map(NUMBER_OR_DATE.fullmatch, cells))) >= 2 for cells in as_rows):
            cause = f"a quotation mark in row {number} is never closed, so it swallows the rows below."
            raise InputError(path, cause, "Close it or remove it.")
    if any(cell.strip() for cell in row[width:]) and any(cell.strip().isdigit() for cell in row[1:]):
        cause = f"row {number} has {len(row)} cells under {width} headers, so its values may be shifted."
        raise InputError(path, cause, f'Put quotes around each value that holds a "{separator}".')
    return [*row[:width], *[""] * (width - len(row))]
