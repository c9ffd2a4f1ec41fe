"""What a template uses to place, and to refer to, one study's figures and tables."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from markupsafe import Markup

from analysis.errors import InputError, suggestion
from analysis.present import claims, formats, phrases, provenance
from analysis.present.addresses import LOCAL, brief_page, page_of
from analysis.present.calculator import calculator_block
from analysis.present.chapters import CHAPTERS
from analysis.present.editions import Since
from analysis.present.markup import html, markdown, spreadsheet
from analysis.present.markup.table import Link, Table
from analysis.present.tables import TABLES
from analysis.results import Results
from analysis.results.homes import Home


@dataclass(frozen=True)
class Study:
    results: Results
    figures: Mapping[str, bytes]  # They are keyed by file name, as `figures.draw` returns them.
    notes: Path | None = None
    since: Since = field(default_factory=Since)


class Page:
    """`files` gains each picture and download that is placed, and `folder` starts its address."""

    def __init__(self, study: Study, slug: str, files: dict[str, bytes], folder: str) -> None:
        self._study, self._slug, self._files, self._folder = study, slug, files, folder
        self._voice = formats.Voice.of(study.results.sales)

    def context(self) -> dict[str, Any]:
        results = self._study.results
        return {
            **vars(results),
            "results": results,
            "v": self._voice,
            "page": self,
            "has_places": bool(claims.places.kinds(results)) or self.has_figure("map"),
            "has_homes": bool(results.homes or results.calculator),
            "has_worth": bool(claims.worth.accounts(results)),
        }

    @cached_property
    def chapters(self) -> list[str]:
        """Those that the settings ask for, and that the study has the results for."""
        context, wanted = self.context(), self._study.results.settings.chapters
        for name in sorted(set(wanted or ()) - CHAPTERS.keys()):
            cure = suggestion(name, CHAPTERS, f"Use any of: {', '.join(CHAPTERS)}.")
            raise InputError(self._study.results.name, f'chapters names "{name}", which is no chapter.', cure)
        return [name for name, needs in CHAPTERS.items() if context[needs] and (wanted is None or name in wanted)]

    @cached_property
    def local_links(self) -> dict[str, list[tuple[str, str]]]:
        """By kind, the name and the address of each place or type that has a page."""
        results, links = self._study.results, dict[str, list[tuple[str, str]]]()
        for market in results.local_markets if {"market", "places"} & set(self.chapters) else ():
            ((key, (value,)),) = market.selection.items()
            link = phrases.level_name(key, value, results.sales), self._folder + page_of(key, value, results.sales)
            links.setdefault(phrases.segment_kind(key, results.sales), []).append(link)
        return {kind: sorted(each) for kind, each in links.items()}

    @property
    def since(self) -> Since:
        return self._study.since

    @property
    def brief_links(self) -> list[tuple[str, str]]:
        return [(formats.named_month(month), self._folder + brief_page(month)) for month in self.since.briefs]

    def revisions(self) -> Markup:
        return self._place_table(self.since.revisions, "revisions") if self.since.revisions else Markup()

    def finder(self) -> Markup:
        """On the site: a box that finds a place's page by its name."""
        return html.finder(self.local_links, f"{self.label('find', 'place')}") if self.local_links else Markup()

    def picker(self, links: Mapping[str, Sequence[tuple[str, str]]]) -> Markup:
        return html.folded_links({f"By {kind}": each for kind, each in links.items()})

    def label(self, kind: str, name: str) -> Markup:
        return Markup(f"{kind}-{self._slug}-{name}")

    def ref(self, kind: str, name: str) -> Markup:
        return Markup(f"@{self.label(kind, name)}")

    def anchor(self, name: str) -> Markup:
        """For a heading, whose words change with the data while its address must not."""
        return Markup(f"{{#{self.label('sec', name)}}}")

    def has_figure(self, name: str) -> bool:
        return f"{name}.svg" in self._study.figures

    def has_table(self, kind: str, **options: Any) -> bool:
        return self._table(kind, **options) is not None

    def figure(self, kind: str, caption: str | None = None, alt: str | None = None, name: str | None = None) -> Markup:
        """Nothing, where the study has no such figure. `name` labels it, if not as `kind`."""
        if not self.has_figure(kind):
            return Markup()
        return self._place_figure(kind, self.label("fig", name or kind), caption, alt)

    def table(
        self, kind: str, caption: str | None = None, name: str | None = None, most: int | None = None, **options: Any
    ) -> Markup:
        """Nothing, where the study has no such table. `most` limits the rows printed."""
        if (table := self._table(kind, **options)) is None:
            return Markup()
        table = replace(table, caption=caption or table.caption, most=most or table.most)
        return self._place_table(table, name or kind)

    def named_figures(self) -> dict[str, Callable[..., Markup]]:
        """Each figure that this study has. A call returns its Markdown, and may give the whole `label`."""
        names = (file.removesuffix(".json") for file in self._study.figures if file.endswith(".json"))
        return {name: partial(self._place_figure, name) for name in sorted(names)}

    def named_tables(self) -> dict[str, Callable[..., Markup]]:
        """Each table that this study has. A call returns its Markdown, and may give the whole `label`."""
        tables = {name: self._table(name) for name in sorted(TABLES)}
        return {name: partial(self._place_table, table, name) for name, table in tables.items() if table}

    def calculator(self) -> Markup:
        return calculator_block(self._study.results)

    def folded_grids(self, caller: Callable[[Home], Markup]) -> Markup:
        """On the site: a line for each home, which opens its grid. `caller` gives the plain text above that."""
        results, voice, folds = self._study.results, self._voice, []
        assert results.homes
        for name, homes in (("estimates", results.homes.given), ("listings", results.homes.listings)):
            for row, home in enumerate(homes):
                if grid := self._table("grid", home=home):
                    line = phrases.home_line(home, results, voice)
                    folds.append(html.Fold(line, caller(home), grid, str(self.label("tbl", name)), row))
        return html.folded(folds)

    def download(self, kind: str) -> Markup:
        """The address of a table's CSV, for one that is too long to show."""
        table = self._table(kind)
        return Markup(self._publish_csv(table, kind) if table else "")

    def settings_file(self) -> Markup:
        """The address of a list of the settings that differ from the defaults; empty if none does."""
        lines = provenance.settings_lines(self._study.results)
        return Markup(self._publish("settings.txt", "\n".join([*lines, ""]).encode()) if lines else "")

    def _table(self, kind: str, **options: Any) -> Table | None:
        table = TABLES[kind](self._study.results, self._voice, **options)
        return table if table is not None and table.columns and len(table) else None

    def _publish(self, file: str, content: bytes) -> str:
        self._files[f"{self._slug}/{file}"] = content
        return self._folder + file

    def _publish_csv(self, table: Table, name: str) -> str:
        return self._publish(f"{name}.csv", spreadsheet.csv_file(table))

    def _place_figure(
        self, name: str, label: str | None = None, caption: str | None = None, alt: str | None = None
    ) -> Markup:
        drawn = self._study.figures
        about = json.loads(drawn[f"{name}.json"])
        wide, narrow = f"{name}.svg", f"{name}-narrow.svg"
        return markdown.figure(
            path=self._publish(wide, drawn[wide]),
            label=str(label or self.label("fig", name)),
            caption=caption or about["caption"],
            alt=alt or about["alt"],
            narrow_path=self._publish(narrow, drawn[narrow]) if narrow in drawn else None,
            readings=about["readings"],
        )

    def _place_table(self, table: Table, name: str, label: str | None = None) -> Markup:
        download = self._publish_csv(table, name) if table.downloadable else None
        table = replace(
            table, columns=[replace(col, values=list(map(self._linked, col.values))) for col in table.columns]
        )
        return markdown.table(table, str(label or self.label("tbl", name)), download)

    def _linked(self, value: object) -> object:
        """A link to a local page leads there from this page's folder, where the site has such pages."""
        if not (isinstance(value, Link) and value.url and value.url.startswith(LOCAL)):
            return value
        return replace(value, url=self._folder + value.url if self.local_links else None)


def sheet_name(place: int) -> str:
    """What the figures and tables of a home in a private valuation are named after."""
    return f"home-{place + 1}"
