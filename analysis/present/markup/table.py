"""A table as data: its values, and how each is shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

NO_VALUE = "–"


@dataclass(frozen=True)
class Link:
    text: str
    url: str | None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Col:
    """Values with no format are text, aligned left. The CSV holds the values and not their format."""

    header: str
    values: Sequence[Any]
    show: Callable[[Any], str] | None = None
    is_answer: bool = False  # The table is there to give this column, so a phone keeps it in view.

    @property
    def texts(self) -> list[str]:
        return [NO_VALUE if value is None else (self.show or str)(value) for value in self.values]


@dataclass(frozen=True)
class Table:
    caption: str
    columns: Sequence[Col]
    note: str = ""  # The note says how to read the table, in small type below it.
    most: int | None = None  # Only this many rows are printed, and the site folds the rest away.
    unfolds: bool = False  # The site's search then finds the further rows too.
    sortable: bool = True  # It is false for a worked sum, and where each row has a unit of its own.
    downloadable: bool = True
    bold_rows: tuple[int, ...] = ()
    csv_columns: Sequence[Col] = ()  # These are given where the download holds more than the page does.

    def __len__(self) -> int:
        return len(self.columns[0].values)

    def rows(self) -> list[tuple[str, ...]]:
        """The header and then each row, as they are shown."""
        return list(zip(*([col.header, *col.texts] for col in self.columns), strict=True))

    def named_rows(self) -> list[tuple[Any, tuple[str, ...]]]:
        """Each row's first value, such as a link, with its other cells as they are shown."""
        return [(name, row[1:]) for name, row in zip(self.columns[0].values, self.rows()[1:], strict=True)]

    def first(self, count: int) -> "Table":
        return replace(self, columns=[replace(col, values=col.values[:count]) for col in self.columns])


def filled(columns: Sequence[Col]) -> list[Col]:
    """The columns that hold any value."""
    return [col for col in columns if any(value is not None for value in col.values)]
