"""A brief's files: a web page, and what Typst needs to make the PDF.

Neither goes through Markdown, so that a page for every place costs Quarto no time.
"""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from jinja2 import FunctionLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from analysis import inputs
from analysis.assets import GENERATED, bundled, files_under, overrides
from analysis.present import formats, phrases
from analysis.present import sketch as frame
from analysis.present.addresses import page_of
from analysis.present.brand import Look, font_face
from analysis.present.brand_file import LOGO_TYPES
from analysis.present.brief import Brief, Subject, brief_of
from analysis.present.markup.table import Table
from analysis.present.templating import COMPILED, render
from analysis.results import Results
from analysis.results.market import LocalMarket
from analysis.roles import is_place

PAGE_TEMPLATE, CHART_TEMPLATE = "brief.html.j2", "brief-chart.svg.j2"
TYPST_FILES = ("report/brief.typ", "report/pack.typ", "report/sheet.typ")
CONTROL = re.compile(r"[\x00-\x1f\x7f]")
Links = Sequence[tuple[str, str]]  # Each link has its words and its address.


class BriefWriter:
    """`root` is a project, whose own templates and styles take the place of ours."""

    def __init__(self, root: Path, look: Look) -> None:
        self.look = look
        self._files = files_under(bundled(), "templates", "report")
        self._files |= overrides(root, "templates") | overrides(root, "report")
        self._jinja = ImmutableSandboxedEnvironment(
            loader=FunctionLoader(lambda name: self._read(f"templates/{name}").decode("utf-8-sig")),
            bytecode_cache=COMPILED,
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            finalize=lambda value: CONTROL.sub(" ", value) if type(value) is str else value,
        )

    def _read(self, name: str) -> bytes:
        return self.look.applied_to(name, inputs.used(self._files[name]).read_bytes())

    def _render(self, template: str, **context: object) -> str:
        return render(lambda: self._jinja.get_template(template), self._files[f"templates/{template}"], context)

    def _chart(self, brief: Brief) -> str:
        return self._render(CHART_TEMPLATE, chart=brief.chart, look=self.look, frame=frame) if brief.chart else ""

    def _page(self, brief: Brief, links: Links, style: str, logo: str | None, league: Table | None = None) -> bytes:
        style += f"<style>{self._read('report/brief.css').decode()}</style>"
        chart, firm = Markup(self._chart(brief)), self.look.logo
        context = {
            "brief": brief,
            "chart": chart,
            "links": links,
            "style": Markup(style),
            "script": Markup(f"<script>{self._read('report/scripts/scrolling.js').decode()}</script>"),
            "logo": logo,
            "league": league,
        }
        return self._render(PAGE_TEMPLATE, **context, logo_alt=firm.alt if firm else "").encode()

    def page_to_send(self, brief: Brief, links: Links = (), league: Table | None = None) -> bytes:
        """One file, with the firm's logo and fonts inside it."""
        fonts = "".join(font_face(font, _embedded(font.content, "font/ttf")) for font in self.look.font_files)
        logo = self.look.logo
        picture = _embedded(logo.content, LOGO_TYPES[Path(logo.name).suffix]) if logo else None
        return self._page(brief, links, f"<style>{fonts}</style>", picture, league)

    def page_of_site(self, brief: Brief, chapter: str) -> bytes:
        common = "../../common"
        style = f'<link rel="stylesheet" href="{common}/fonts.css">'
        logo = f"{common}/{self.look.logo.name}" if self.look.logo else None
        return self._page(brief, [("The whole market, and other places", f"../{chapter}.html")], style, logo)

    def page_to_keep(self, brief: Brief) -> bytes:
        """An edition keeps this page, so it leans on nothing that a later site might lack."""
        style = '<link rel="stylesheet" href="../../common/fonts.css">'
        return self._page(brief, [("The latest report", "../../../../index.html")], style, None)

    def typst_files(self, briefs: Mapping[str, Brief]) -> dict[str, bytes]:
        """report/brief.typ reads NAME.json. Users' text reaches it only as data, so none can be taken for markup."""
        names = [name for name in self._files if name in TYPST_FILES or name.startswith("report/fonts/")]
        files = {name.removeprefix("report/"): self._read(name) for name in names} | self.look.files()
        logo = self.look.logo
        for name, brief in briefs.items():
            chart = brief.chart
            data = vars(brief) | {
                "logo": logo and {"path": logo.name, "alt": logo.alt},
                "table": _as_data(brief.table),
                "chart": chart
                and {"svg": self._chart(brief), "caption": chart.caption, "alt": chart.alt, "note": chart.note},
            }
            files[f"{name}.json"] = json.dumps(data).encode()
        return files

    def pack_file(self, opening: Brief, league: Table, names: Sequence[str]) -> bytes:
        """What report/pack.typ reads. `names` are those that `typst_files` was given, in the order of their pages."""
        logo = self.look.logo
        data: dict[str, object] = {
            "title": opening.title,
            "dateline": opening.dateline,
            "headline": opening.headline,
            "source": opening.source,
        }
        data |= {"logo": logo and {"path": logo.name, "alt": logo.alt}, "league": _as_data(league), "briefs": names}
        return json.dumps(data).encode()


def _as_data(table: Table) -> dict[str, object]:
    return {"caption": table.caption, "note": table.note, "rows": table.rows()}


def _embedded(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def monthly_page(results: Results, writer: BriefWriter) -> str | None:
    """The whole market's brief, where the study has a latest month."""
    subject, latest = Subject.of(results), results.description.latest
    if not latest or results.sales.price_kind != "sold":
        return None
    market = LocalMarket({}, latest, subject.trend, None, results.sales.rows_kept)
    return writer.page_to_keep(brief_of(subject, market)).decode()


def local_pages(
    results: Results, writer: BriefWriter, slug: str, chapters: Sequence[str]
) -> tuple[dict[str, bytes], list[dict[str, object]]]:
    """The site's page for each local market, by path within the study's folder, and an entry to search for each."""
    sales, has_places = results.sales, "places" in chapters
    subject = Subject.of(results)
    pages, entries = {}, list[dict[str, object]]()
    for market in results.local_markets:
        ((key, (value,)),) = market.selection.items()  # Each is one value of one column.
        path, brief = page_of(key, value, sales), brief_of(subject, market)
        pages[path] = writer.page_of_site(
            brief, "places" if has_places and (is_place(key) or "market" not in chapters) else "market"
        )
        name, text = phrases.level_name(key, value, sales), f"{brief.headline}. {brief.sentences[0]}"
        entry = {"study": results.title, "page": formats.capital(phrases.segment_kind(key, sales)), "heading": name}
        entries.append({"href": f"{GENERATED}/{slug}/{path}", **entry, "text": text, "tables": []})
    return pages, entries
