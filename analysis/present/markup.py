"""Tables and figures as Quarto Markdown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

import numpy as np
from markupsafe import Markup

from analysis.present import escape
from analysis.stats.intervals import Estimate

NO_VALUE = "–"
CELL_PADDING = 3
LINE_CHARACTERS = 106  # about as many as fit across the PDF's page


@dataclass(frozen=True)
class Link:
    text: str
    url: str | None
    after: str = ""

    def __str__(self) -> str:
        return self.text + self.after


@dataclass(frozen=True)
class Col:
    """Values with no format are text, aligned left. The CSV holds the values and not their format."""

    header: str
    values: Sequence[Any]
    show: Callable[[Any], str] | None = None

    @property
    def texts(self) -> list[str]:
        return [NO_VALUE if value is None else (self.show or str)(value) for value in self.values]


@dataclass(frozen=True)
class Table:
    columns: Sequence[Col]
    downloadable: bool = True
    bold_rows: tuple[int, ...] = ()
    csv_columns: Sequence[Col] = ()  # where the page packs several values into one cell

    def __len__(self) -> int:
        return len(self.columns[0].values)

    def first(self, count: int) -> "Table":
        return replace(self, columns=[replace(col, values=col.values[:count]) for col in self.columns])

    def to_csv(self) -> str:
        columns: list[list[object]] = []
        for col in self.csv_columns or self.columns:
            has_intervals = any(isinstance(value, Estimate) for value in col.values)
            for part in ("value", "low", "high") if has_intervals else ("value",):
                values = [getattr(value, part) if isinstance(value, Estimate) else value for value in col.values]
                header = col.header if part == "value" else f"{col.header}, 95% {part}"
                columns.append(
                    [
                        header,
                        *(
                            float(f"{v:.10g}")
                            if isinstance(v, float)
                            else v
                            if v is None or isinstance(v, int)
                            else str(v)
                            for v in values
                        ),
                    ]
                )
        return escape.to_csv(zip(*columns, strict=True))

    def to_markdown(self, label: str, caption: str, download: str | None) -> Markup:
        cells = [[escape.markdown(col.header), *map(_cell, col.values, col.texts)] for col in self.columns]
        for column in cells:
            for row in self.bold_rows:
                column[row + 1] = f"**{column[row + 1]}**"
        header, *rows = ("| " + " | ".join(row) + " |" for row in zip(*cells, strict=True))
        rule = "|" + "|".join("--:" if col.show else ":--" for col in self.columns) + "|"
        lines = ["::: table-block", "", header, rule, *rows, ""]
        lines += [f': {escape.caption(caption)} {{#{label} tbl-colwidths="{self._widths()}"}}', "", ":::", ""]
        if download:
            lines += ["::: {.site-only .table-download}", f'[Download as CSV]({download}){{download=""}}', ":::", ""]
        return Markup("\n".join(lines))

    def _widths(self) -> list[int]:
        """Percentages. Each column gets its longest word; what is left goes to each need in turn."""
        needs = []
        for col in self.columns:
            longest = max(map(len, col.texts), default=0)
            word = min(max(len(word) for text in (col.header, *col.texts, "-") for word in text.split()), 16)
            line = min(0.9 * longest, 70)
            short, long = (min(line, 14), line) if col.show else (min(line, 24), 0)
            needs.append([word, short, long, min(line, 45), min(len(col.header), 20), line])
        stages = CELL_PADDING + np.maximum.accumulate(np.transpose(needs), axis=0)
        widths = [
            np.interp(LINE_CHARACTERS, stages.sum(axis=1) + np.arange(len(stages)) * 1e-6, column)
            for column in stages.T
        ]
        shares = [int(100 * width / sum(widths)) for width in widths]
        shares[shares.index(max(shares))] += 100 - sum(shares)
        return shares


def _cell(value: object, text: str) -> str:
    return _link(value) if isinstance(value, Link) else escape.markdown(text)


def _link(target: Link) -> str:
    text = escape.markdown(target.text)
    linked = f"[{text}]({quote(target.url, safe=':/?=&%#')})" if target.url else text
    return linked + escape.markdown(target.after)


def figure(path: str, label: str, caption: str, alt: str) -> Markup:
    return Markup(f'![{escape.caption(caption)}]({path}){{#{label} fig-alt="{escape.caption(alt)}"}}\n')
