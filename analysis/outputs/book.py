"""Every generated file of the Quarto book, from the studies' results."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from markupsafe import Markup

from analysis import inputs, notice
from analysis.assets import COMMON, GENERATED, SEARCH_NOTES, bundled, files_under, overrides
from analysis.errors import InputError, Mistakes
from analysis.outputs import export
from analysis.outputs.brief import BriefWriter, local_pages
from analysis.outputs.editions import edition_files, read_edition, with_editions
from analysis.outputs.markdown_syntax import Draft
from analysis.outputs.narrative import Narrative
from analysis.outputs.notes import notes_chapter, read_notes
from analysis.outputs.own_chapters import FOLDER, copy_chapters, home_page, is_chapter
from analysis.outputs.proofread import proofread
from analysis.outputs.shortcodes import Shortcodes
from analysis.present import advice, escape, formats, phrases, side_by_side
from analysis.present.addresses import brief_page, slug_of
from analysis.present.brand import PLAIN, Look
from analysis.present.markup import markdown, spreadsheet
from analysis.present.page import Page, Study
from analysis.results import Results

Parts = dict[str, list[str]]  # Each study's name leads to its chapters.


def book_files(root: Path, studies: Sequence[Study], look: Look = PLAIN) -> dict[str, bytes]:
    """Contents by path within the generated folder."""
    files, narrative, briefs = _common_files(root, look), Narrative(root), BriefWriter(root, look)
    data = {study.results.name: export.study_data(study.results) for study in studies}
    files["results.json"] = export.to_json({"format": export.FORMAT, "studies": data}).encode()
    editions, published = list(map(read_edition, edition_files(root))), json.loads(files["results.json"])["studies"]
    studies = [with_editions(study, published[study.results.name], editions, briefs) for study in studies]
    by_slug = dict(zip(slugs(data), studies, strict=True))
    parts = _write_narrative(narrative, briefs, by_slug, files)
    further = _add_authors_text(root, by_slug, files, parts)
    narrative.check_overrides(text.decode(errors="replace") for name, text in files.items() if name.endswith("md"))
    all_results = [study.results for study in studies]
    titled = [(results.title, parts[results.name]) for results in all_results] + [("Further chapters", further)]
    book: dict[str, object] = {
        # Our own search is among our scripts, so Quarto's is wanted only where the author has replaced those.
        "search": "report/scripts.html" in overrides(root, "report"),
        "subtitle": escape.metadata(_subtitle(all_results)),
        "chapters": [
            {"part": escape.markdown(title), "chapters": [f"{GENERATED}/{name}" for name in names]}
            for title, names in titled
            if names
        ],
        "appendices": [f"{COMMON}/methods.qmd", f"{GENERATED}/provenance.qmd"],
    }
    # The brand is already in the theme and the layout, in colours that can be read, so Quarto is not to apply it too.
    configuration = {"book": book, "shortcodes": [f"{COMMON}/shortcodes.lua"], "brand": False}
    configuration["cover-lines"] = list(map(escape.metadata, _cover_lines(all_results)))
    if logo := look.logo:
        book["sidebar"] = {"logo": f"{COMMON}/{logo.name}", "logo-alt": logo.alt.translate(escape.LOOK_ALIKES)}
        configuration |= logo_options(look, COMMON)
    files["_book.yml"] = json.dumps(configuration, indent=1, ensure_ascii=False).encode()
    files["_privacy.txt"] = privacy_notice(all_results).encode()
    return files | fallback_fonts()


def _write_narrative(
    narrative: Narrative, briefs: BriefWriter, studies: Mapping[str, Study], files: dict[str, bytes]
) -> Parts:
    parts: Parts = {}
    searchable = []
    for slug, study in studies.items():
        page = Page(study, slug, files, "")
        for sentence in advice.for_the_author(study.results):
            notice(f"{study.results.name}: {sentence}")
        local, entries = local_pages(study.results, briefs, slug, page.chapters) if page.local_links else ({}, [])
        files |= {f"{slug}/{name}": content for name, content in local.items()}
        files |= {f"{slug}/{brief_page(month)}": brief.encode() for month, brief in study.since.briefs.items()}
        searchable += entries
        context = page.context()
        chapters = {f"{slug}/{template}.qmd": template for template in page.chapters}
        for name, template in chapters.items():
            files[name] = narrative.write(template, context).encode()
        parts[study.results.name] = list(chapters)
    titles = {f"{GENERATED}/{slug}": study.results.title for slug, study in studies.items()}
    files[SEARCH_NOTES] = json.dumps({"studies": titles, "local_pages": searchable}).encode()
    all_results = [study.results for study in studies.values()]
    opening = _comparisons(all_results, briefs.look, files) | {"cover_lines": _cover_lines(all_results)}
    for name, template, prefix in (("_summary.md", "summary", f"{GENERATED}/"), ("provenance.qmd", "provenance", "")):
        pages = [Page(study, slug, files, f"{prefix}{slug}/").context() for slug, study in studies.items()]
        files[name] = narrative.write(template, {"studies": pages, **opening}).encode()
    return parts


def _comparisons(studies: Sequence[Results], look: Look, files: dict[str, bytes]) -> dict[str, object]:
    """The tables and charts that open a report of several studies. Their files are added to `files`."""
    groups, blocks = side_by_side.by_currency(studies), list[Markup]()
    for number, group in enumerate(groups, 1):
        name, table = "side-by-side" + f"-{number}" * (number > 1), side_by_side.table(group)
        files[f"{name}.csv"] = spreadsheet.csv_file(table)
        blocks.append(markdown.table(table, f"tbl-{name}", f"{GENERATED}/{name}.csv"))
        if overlap := side_by_side.overlap(group):
            from analysis.present.figures import draw_overlap  # Only then is matplotlib loaded.

            files |= draw_overlap(name, overlap, look)
            about, path = json.loads(files.pop(f"{name}.json")), f"{GENERATED}/{name}"
            blocks.append(markdown.figure(f"{path}.svg", f"fig-{name}", narrow_path=f"{path}-narrow.svg", **about))
    if side_by_side.currencies_differ(studies):
        notice("Studies are compared only in one known currency. Set currency in study.toml for one that names none.")
    return {"comparisons": blocks}


def _cover_lines(studies: Sequence[Results]) -> list[str]:
    """The date is that of the data, so the same files give the same report on any day."""
    firms = dict.fromkeys(filter(None, (results.settings.prepared_by for results in studies)))
    lines = [f"Prepared by {formats.listed(firms)}"] if firms else []
    every = (results.sales for results in studies)
    if dated := {sales.as_of: sales for sales in every if sales.has("sale_date") and sales.as_of}:
        lines.append(f"Data to {phrases.last_day(max(dated), dated[max(dated)])}")
    return lines


def logo_options(look: Look, folder: str) -> dict[str, object]:
    """What report/typst-show.typ needs to place the logo."""
    logo = look.logo
    return {"firm-logo": f"{folder}/{logo.name}", "firm-logo-alt": escape.metadata(logo.alt)} if logo else {}


def _add_authors_text(root: Path, studies: Mapping[str, Study], files: dict[str, bytes], parts: Parts) -> list[str]:
    """Returns the chapters that join no study's part. A study's notes come last in its part."""
    shortcodes, mistakes, further = Shortcodes(studies, files), Mistakes(), list[str]()
    own_files = copy_chapters(root, files, shortcodes, list(parts), mistakes)
    for own in own_files:
        if is_chapter(own.draft.path):
            (parts[own.study] if own.study else further).append(own.name)
    drafts = [own.draft for own in own_files] + home_page(root, files, shortcodes, mistakes)
    for slug, study in studies.items():
        if not study.notes:
            continue
        with mistakes.noting():
            text, images = notes_chapter(study.notes, study.results, partial(shortcodes.expand, folder=slug), mistakes)
            if f"{slug}/notes.qmd" in files:
                raise InputError(root / FOLDER / slug / "notes.qmd", "a generated file has this name.", "Rename yours.")
            files |= {f"{slug}/{name}": content for name, content in {"notes.qmd": text.encode(), **images}.items()}
            parts[study.results.name].append(f"{slug}/notes.qmd")
            drafts.append(Draft(study.notes, read_notes(study.notes), text, f"{GENERATED}/{slug}"))
    mistakes.found += proofread(root, drafts, files)
    mistakes.stop_if_any()
    return further


def _subtitle(studies: Sequence[Results]) -> str:
    """The authors are not under `author`, which Quarto takes apart as a person's name."""
    authors = dict.fromkeys(filter(None, (results.settings.author for results in studies)))
    return " · ".join(results.title for results in studies) + (f", by {formats.listed(authors)}" if authors else "")


def privacy_notice(studies: Sequence[Results]) -> str:
    if any(results.settings.show_addresses for results in studies):
        return "This report shows addresses and links, so keep it private."
    return "Addresses and links are left out. For a private report, use --addresses or show_addresses = true."


def _common_files(root: Path, look: Look) -> dict[str, bytes]:
    """The theme, layout, filters and Methods appendix: the installed version's, unless the project has its own."""
    ours = {name: path for name, path in files_under(bundled(), "report").items() if path.suffix != ".py"}
    own = overrides(root, "report")
    if replaced := sorted(ours.keys() & own.keys()):
        notice(f"Your {', '.join(replaced)} took the place of the installed version's.")
    folder = COMMON.removeprefix(f"{GENERATED}/")
    files = {name.removeprefix("report/"): inputs.used(path).read_bytes() for name, path in (ours | own).items()}
    return {f"{folder}/{name}": look.applied_to(name, content) for name, content in (files | look.files()).items()}


def fallback_fonts() -> dict[str, bytes]:
    """PDF/UA forbids a character that no font has. Between them, two of matplotlib's fonts have every one."""
    package = find_spec("matplotlib")
    assert package and package.origin
    fonts = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf"
    paths = [*fonts.glob("DejaVuSans.ttf"), *fonts.glob("LastResort*.ttf")]
    return {f"_fonts/{path.name}": path.read_bytes() for path in paths}


def slugs(names: Iterable[str]) -> Iterator[str]:
    """A distinct one for each study."""
    taken: set[str] = set()
    for name in names:
        slug = stem = slug_of(name) or "study"
        while slug in taken:
            slug = f"{stem}-{len(taken) + slug.count('-')}"
        taken.add(slug)
        yield slug
