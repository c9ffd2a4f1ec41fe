"""Tables that only the site holds, folded away. As raw HTML, hundreds of them cost Quarto no time."""

import json
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import NamedTuple

from markupsafe import Markup

from analysis.present.escape import script
from analysis.present.markup.table import Link, Table


class Fold(NamedTuple):
    summary: str
    text: Markup  # A template wrote this, with a value's punctuation as entities that HTML reads too.
    table: Table
    opened_from: str  # The table with this label has a row that opens it.
    row: int


def folded(folds: Iterable[Fold]) -> Markup:
    """Each table opens from its summary line, and report/scripts/tables.js lets its row open it too."""
    blocks = (
        f'<details class="folded" id="grid-{fold.opened_from}-{fold.row}"><summary>{_text(fold.summary)}</summary>'
        f"<p>{' '.join(str(fold.text).split())}</p>{_table(fold.table)}</details>"
        for fold in folds
    )
    return Markup("```{=html}\n" + "\n".join(blocks) + "\n```\n")


def folded_links(groups: Mapping[str, Sequence[tuple[str, str]]]) -> Markup:
    """Each group of links, given as words and an address, opens from its name."""
    blocks = []
    for name, links in groups.items():
        items = "".join(f'<li><a href="{address}">{_text(words)}</a></li>' for words, address in links)
        blocks.append(f'<details class="folded picker"><summary>{_text(name)}</summary><ul>{items}</ul></details>')
    return Markup("```{=html}\n" + "\n".join(blocks) + "\n```\n")


def finder(groups: Mapping[str, Sequence[tuple[str, str]]], name: str) -> Markup:
    """report/scripts/finder.js lists the links whose words match what is typed."""
    links = [[words, kind, address] for kind, each in groups.items() for words, address in each]
    return Markup(
        f'```{{=html}}\n<div class="finder">'
        f'<label for="{name}">Find your place</label>'
        f'<input id="{name}" class="form-control" type="search" autocomplete="off" placeholder="Type its name">'
        f'<ul aria-live="polite"></ul><script type="application/json">{script(json.dumps(links))}</script></div>\n```\n'
    )


def _text(text: str) -> str:
    return escape(" ".join(text.split())).replace("{", "&#123;")  # Quarto reads shortcodes even here.


def _table(table: Table) -> str:
    header = "".join(f'<th scope="col">{_text(col.header)}</th>' for col in table.columns)
    columns = [map(_cell, col.values, col.texts) for col in table.columns]
    rows = []
    for number, (name, *others) in enumerate(zip(*columns, strict=True)):
        weight = ' class="fw-semibold"' * (number in table.bold_rows)
        rows.append(f'<tr{weight}><th scope="row">{name}</th><td>{"</td><td>".join(others)}</td></tr>')
    return (
        '<div class="scroller" tabindex="0"><table class="table table-sm" data-quarto-disable-processing="true">'
        f"<thead><tr>{header}</tr></thead><tbody>{''.join(rows)}</tbody></table></div>"
    )


def _cell(value: object, text: str) -> str:
    return f'<a href="{_text(value.url)}">{_text(text)}</a>' if isinstance(value, Link) and value.url else _text(text)
