"""Tables and figures as Quarto Markdown. report/filters.lua and report/scripts/ act on the classes."""

import json
from base64 import b64encode
from collections.abc import Iterator, Sequence
from urllib.parse import quote

import numpy as np
from markupsafe import Markup

from analysis.present import escape
from analysis.present.markup.table import Col, Link, Table

MOST_IN_MARKDOWN = 100  # Quarto is slow on long tables, so report/scripts/tables.js adds the further rows.
MOST_ON_SITE = 5000
# All in characters.
PAGE = 106
CELL_PADDING = 3
LONGEST_WORD = 16
SHORT_NUMBER, SHORT_TEXT, MEDIUM_TEXT, LONGEST_LINE = 14, 24, 45, 70
LONGEST_HEADER = 20
SHORT_LINE = 8  # In a shorter line, narrow letters cannot make up for a wide one.
NARROW_LETTERS = 0.9  # A line of text is narrower than as many digits.


def table(whole: Table, label: str, download: str | None) -> Markup:
    printed = whole.first(whole.most or len(whole))
    written = whole.first(max(len(printed), MOST_IN_MARKDOWN)) if whole.unfolds else printed
    on_site = whole.first(MOST_ON_SITE)
    has_printed_note = bool(whole.note) or len(printed) < len(whole)
    attributes = ".table-block" + " .sortable" * whole.sortable + " .with-note" * has_printed_note
    if len(printed) < len(on_site):
        attributes += f' data-rows="{len(printed)}"'
    attributes += "".join(f' data-answer="{place}"' for place, col in enumerate(whole.columns) if col.is_answer)
    numbered = [f"::: {{#{label}}}", _grid(written, percentages(printed)), escape.caption(whole.caption), ":::"]
    blocks = [f"::: {{{attributes}}}", *numbered, *_further_rows(on_site, len(written)), ":::"]
    if note := _note(whole, len(printed), len(on_site), download):
        blocks += ["::: table-note", note, ":::"]
    return Markup("\n\n".join(blocks) + "\n")


def _grid(shown: Table, shares: Sequence[int]) -> str:
    """Pandoc takes the columns' widths from the numbers of dashes."""
    cells = [[escape.markdown(col.header), *map(_cell, col.values, col.texts)] for col in shown.columns]
    for column in cells:
        for row in shown.bold_rows:
            column[row + 1] = column[row + 1] and f"**{column[row + 1]}**"
    header, *rows = ("| " + " | ".join(row) + " |" for row in zip(*cells, strict=True))
    dashes = ("-" * max(share - 1, 1) for share in shares)
    rule = "".join(f"|{each}:" if col.show else f"|:{each}" for col, each in zip(shown.columns, dashes, strict=True))
    return "\n".join([header, f"{rule}|", *rows])


def _further_rows(shown: Table, start: int) -> Iterator[str]:
    def cell(value: object, text: str) -> list[str]:
        return [text, address] if (address := _address(value)) else [text]

    columns = [map(cell, col.values, col.texts) for col in shown.columns]
    if rows := list(zip(*columns, strict=True))[start:]:
        yield f"```{{=html}}\n{_script(rows, 'further-rows')}\n```"


def _script(data: object, kind: str) -> str:
    text = json.dumps(data, separators=(",", ":"))
    return f'<script type="application/json" class="{kind}">{escape.script(text)}</script>'


def _note(whole: Table, printed: int, on_site: int, download: str | None) -> str:
    parts = [escape.markdown(whole.note)]
    if printed < len(whole):
        parts.append(f"[The first {printed} of {len(whole):,} rows; the website has more.]{{.print-only}}")
    if on_site < len(whole):
        parts.append(f"[The first {on_site} of {len(whole):,} rows.]{{.site-only}}")
    if download:
        parts.append(f'[[Download as CSV]({download}){{download=""}}]{{.site-only}}')
    return " ".join(filter(None, parts))


def _address(value: object) -> str:
    return quote(value.url, safe=":/?=&%#") if isinstance(value, Link) and value.url else ""


def _cell(value: object, text: str) -> str:
    return f"[{escape.markdown(str(value))}]({address})" if (address := _address(value)) else escape.markdown(text)


def figure(path: str, label: str, caption: str, alt: str, narrow_path: str | None, readings: Sequence[dict]) -> Markup:
    """A phone shows the drawing at `narrow_path`; a figure with none scrolls there."""
    image = f'![{escape.caption(caption)}]({path}){{#{label} fig-alt="{escape.caption(alt)}"}}'
    extras = f'<a class="narrow-figure" hidden href="{narrow_path}"></a>' if narrow_path else ""
    if readings:
        extras += _script(readings, "figure-readings")
    blocks = ["::: figure-block", image, f"```{{=html}}\n{extras}\n```" if extras else "", ":::"]
    return Markup("\n\n".join(filter(None, blocks)) + "\n")


def plain_table(shown: Table) -> str:
    """For a cell's output, which has no number and no download."""
    return f"{_grid(shown, percentages(shown))}\n\n: {escape.caption(shown.caption)}"


def inline_figure(svg: bytes, alt: str) -> str:
    return f'![](data:image/svg+xml;base64,{b64encode(svg).decode()}){{fig-alt="{escape.caption(alt)}"}}'


def percentages(table: Table) -> list[int]:
    """Each column gets its longest word; what is left goes to each further need in turn."""
    stages = CELL_PADDING + np.maximum.accumulate(np.transpose([_needs(col) for col in table.columns]), axis=0)
    totals = stages.sum(axis=1) + np.arange(len(stages)) * 1e-6  # Interpolation needs the totals to rise strictly.
    widths = [np.interp(PAGE, totals, column) for column in stages.T]
    shares = [int(100 * width / sum(widths)) for width in widths]
    shares[shares.index(max(shares))] += 100 - sum(shares)
    return shares


def _needs(col: Col) -> list[float]:
    """The widths that a column would like, the most pressing first."""
    word = min(max(len(word) for text in (col.header, *col.texts, "-") for word in text.split()), LONGEST_WORD)
    longest = max(map(len, col.texts), default=0)
    line = min(max(NARROW_LETTERS * longest, min(longest + 1, SHORT_LINE)), LONGEST_LINE)
    short_line = min(line, SHORT_NUMBER if col.show else SHORT_TEXT)
    whole_number = line if col.show else 0
    return [word, short_line, whole_number, min(line, MEDIUM_TEXT), min(len(col.header), LONGEST_HEADER), line]
