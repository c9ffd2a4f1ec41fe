"""Tables and figures as Quarto Markdown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from analysis.present import escape
from analysis.stats.intervals import Estimate

NO_VALUE = "–"
LINE_CHARACTERS = 112  # about as many as fit across the PDF's page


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

    @property
    def texts(self) -> list[str]:
        return [NO_VALUE if value is None else (self.show or str)(value) for value in self.values]


@dataclass(frozen=True)
class Table:
    columns: Sequence[Col]
    downloadable: bool = True
    bold_rows: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.columns[0].values)

    def first(self, count: int) -> "Table":
        return replace(self, columns=[replace(col, values=col.values[:count]) for col in self.columns])

    def to_csv(self) -> str:
        columns: list[list[object]] = []
        for col in self.columns:
            has_intervals = any(isinstance(value, Estimate) for value in col.values)
            for part in ("value", "low", "high") if has_intervals else ("value",):
                values = [getattr(value, part) if isinstance(value, Estimate) else value for value in col.values]
                header = col.header if part == "value" else f"{col.header}, 95% {part}"
                columns.append([header, *(float(f"{v:.10g}") if isinstance(v, float) else v if v is None or isinstance(v, int) else str(v) for v in values)])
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
            lines += ["::: {.site-only .table-download}", f"[Download as CSV]({download}){{download=\"\"}}", ":::", ""]
        return Markup("\n".join(lines))

    def _widths(self) -> list[int]:
        """Percentages. Where the page is too narrow, text wraps first, then headers, then numbers."""
        least, wanted = [], []
        for col in self.columns:
            longest = max(map(len, col.texts), default=0)
            word = max(len(word) for text in (col.header, *col.texts, "-") for word in text.split())
            least.append(3 + max(min(word, 22) * 1.1, min(longest, 14) if col.show else 0))
            wanted.append(max(least[-1], 3 + max(min(longest, 70), min(len(col.header), 16))))
        spare, need = max(LINE_CHARACTERS - sum(least), 0), sum(wanted) - sum(least)
        widths = [low + (high - low) * min(spare / need, 1) if need else low for low, high in zip(least, wanted, strict=True)]
        shares = [int(100 * width / sum(widths)) for width in widths]
        shares[shares.index(max(shares))] += 100 - sum(shares)
        return shares


def _cell(value: object, text: str) -> str:
    return link(value) if isinstance(value, Link) else escape.markdown(text)


def link(target: Link) -> Markup:
    text = escape.markdown(target.text)
    return Markup(f"[{text}]({quote(target.url, safe=':/?=&%#')})" if target.url else text)


def figure(path: str, label: str, caption: str, alt: str) -> Markup:
    return Markup(f'![{escape.caption(caption)}]({path}){{#{label} fig-alt="{escape.caption(alt)}"}}\n')
