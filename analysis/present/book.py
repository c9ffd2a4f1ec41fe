"""Every generated file of the Quarto book, from the studies' results."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from markupsafe import Markup

from analysis.assets import bundled
from analysis.errors import InputError
from analysis.present import claims, escape, export, formats, markup, phrases, provenance
from analysis.present.notes import notes_chapter
from analysis.present.tables import TABLES
from analysis.present.templating import environment, render
from analysis.results import Results
from analysis.sales.table import MIN_HOMES_TO_MODEL

GENERATED = "report/studies"
# A chapter's template, and the part of the Results without which it is left out.
CHAPTERS = {
    "data": "description",
    "patterns": "description",
    "first-model": "first_model",
    "features": "effects",
    "models": "comparison",
    "homes": "homes",
}


@dataclass(frozen=True)
class Study:
    results: Results
    figures: Mapping[str, bytes]
    notes: Path | None = None


class Page:
    """What a template uses to place, and to refer to, one study's figures and tables."""

    def __init__(self, study: Study, slug: str, files: dict[str, bytes], folder: str) -> None:
        self._study, self._slug, self._files, self._folder = study, slug, files, folder
        self._voice = formats.Voice.of(study.results.sales)

    def context(self) -> dict[str, Any]:
        results = self._study.results
        return {**vars(results), "results": results, "v": self._voice, "page": self}

    def label(self, kind: str, name: str) -> Markup:
        return Markup(f"{kind}-{self._slug}-{name}")

    def ref(self, kind: str, name: str) -> Markup:
        return Markup(f"@{self.label(kind, name)}")

    def has_figure(self, name: str) -> bool:
        return name in self._study.figures

    def figure(self, name: str, caption: str, alt: str) -> Markup:
        self._files[f"{self._slug}/{name}.svg"] = self._study.figures[name]
        return markup.figure(f"{self._folder}{name}.svg", str(self.label("fig", name)), caption, alt)

    def rows(self, kind: str, **options: Any) -> int:
        return len(TABLES[kind](self._study.results, self._voice, **options))

    def table(
        self, kind: str, caption: str, name: str | None = None, most: int | None = None, **options: Any
    ) -> Markup:
        """`most` limits the rows shown; the download always has them all."""
        name, table = name or kind, TABLES[kind](self._study.results, self._voice, **options)
        if table.downloadable:
            self._files[f"{self._slug}/{name}.csv"] = table.to_csv().encode("utf-8-sig")
        download = f"{self._folder}{name}.csv" if table.downloadable else None
        return table.first(most or len(table)).to_markdown(str(self.label("tbl", name)), caption, download)


def book_files(root: Path, studies: Sequence[Study]) -> dict[str, bytes]:
    """Contents by path within the generated folder."""
    jinja = environment(root / "templates", bundled() / "templates")
    jinja.globals |= {
        "claims": claims,
        "phrases": phrases,
        "provenance": provenance,
        "minimum_homes": MIN_HOMES_TO_MODEL,
    }
    files: dict[str, bytes] = {}

    def write(path: str, template: str, context: dict[str, Any]) -> str:
        name = f"{template}.md.j2"
        text = render(lambda: jinja.get_template(name), root / "templates" / name, context)
        # Whichever branches were taken, a heading or a block needs a blank line above it.
        files[path] = re.sub(r"\n{3,}|\n+(?=#+ |:::|!\[)", "\n\n", text).encode()
        return f"{GENERATED}/{path}"

    slugs = list(_slugs(studies))
    parts: list[Any] = []
    for study, slug in zip(studies, slugs, strict=True):
        context = Page(study, slug, files, "").context()
        chapters = [write(f"{slug}/{name}.qmd", name, context) for name, needs in CHAPTERS.items() if context[needs]]
        if study.notes:
            text, images = notes_chapter(study.notes, study.results)
            files |= {f"{slug}/{name}": content for name, content in {"notes.qmd": text.encode(), **images}.items()}
            chapters.append(f"{GENERATED}/{slug}/notes.qmd")
        parts.append({"part": escape.markdown(study.results.title), "chapters": chapters})
    for path, template, prefix in (("_summary.md", "summary", f"{GENERATED}/"), ("provenance.qmd", "provenance", "")):
        pages = [
            Page(study, slug, files, f"{prefix}{slug}/").context() for study, slug in zip(studies, slugs, strict=True)
        ]
        write(path, template, {"studies": pages})
    if own := _own_chapters(root, files):
        parts.append({"part": "Further chapters", "chapters": own})
    # Not under `author`, which Quarto takes apart as a person's name.
    authors = dict.fromkeys(filter(None, (study.results.settings.author for study in studies)))
    subtitle = " · ".join(study.results.title for study in studies) + (
        f", by {formats.listed(authors)}" if authors else ""
    )
    book = {
        "subtitle": escape.metadata(subtitle),
        "chapters": parts,
        "appendices": ["report/methods.qmd", f"{GENERATED}/provenance.qmd"],
    }
    files["_book.yml"] = json.dumps({"book": book}, indent=1, ensure_ascii=False).encode()
    data = {
        "format": export.FORMAT,
        "studies": {study.results.name: export.study_data(study.results) for study in studies},
    }
    files["results.json"] = json.dumps(data, indent=1, allow_nan=False).encode()
    files["_privacy.txt"] = privacy_notice([study.results for study in studies]).encode()
    return files | _fallback_fonts()


def privacy_notice(studies: Sequence[Results]) -> str:
    if any(results.settings.show_addresses for results in studies):
        return "This report shows addresses and links, so keep it private."
    return "Addresses and links are left out. For a private report, use --addresses or show_addresses = true."


def _fallback_fonts() -> dict[str, bytes]:
    """PDF/UA forbids a character that no font has. Between them, two of matplotlib's fonts have every one."""
    package = find_spec("matplotlib")
    assert package and package.origin
    fonts = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf"
    return {
        f"_fonts/{path.name}": path.read_bytes()
        for name in ("DejaVuSans.ttf", "LastResort*.ttf")
        for path in fonts.glob(name)
    }


def _slugs(studies: Sequence[Study]) -> Iterator[str]:
    """Names that are safe in a path, an address and a cross-reference."""
    taken: set[str] = set()
    for study in studies:
        letters = unicodedata.normalize("NFKD", study.results.name).encode("ascii", "ignore").decode().lower()
        slug = stem = "-".join(re.findall(r"[a-z0-9]+", letters))[:40].strip("-") or "study"
        while slug in taken:
            slug = f"{stem}-{len(taken) + slug.count('-')}"
        taken.add(slug)
        yield slug


def _own_chapters(root: Path, files: dict[str, bytes]) -> list[str]:
    """Copy report/chapters/ in at the same depth, so that its relative links hold.

    Listing the originals would stop Quarto, before it could refresh the list, once one was deleted.
    """
    folder, chapters = root / "report" / "chapters", []
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if not path.is_file() or path.name.startswith("."):
            continue
        if name in files:
            raise InputError(path, "a generated file has this name.", "Rename yours.")
        files[name] = path.read_bytes()
        if path.suffix.lower() == ".qmd" and not path.name.startswith("_"):
            chapters.append(f"{GENERATED}/{name}")
    return chapters
