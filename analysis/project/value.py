"""The `value` command: a private valuation as a PDF, a page, a workbook and three CSV files."""

import gc
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from analysis import notice
from analysis.assets import bundled, files_under
from analysis.garbage import give_back_memory
from analysis.outputs.book import fallback_fonts, logo_options
from analysis.outputs.estimates import candidates_csv, comparables_csv, estimates_csv
from analysis.outputs.narrative import Narrative
from analysis.outputs.workbook import valuation_workbook
from analysis.own_outputs import MANIFEST
from analysis.pipeline.run import valuation_of
from analysis.present import advice, escape, phrases
from analysis.present.brand import PLAIN, Look, look_for
from analysis.present.page import Page, Study, sheet_name
from analysis.progress import Progress, silent
from analysis.project import site
from analysis.project.folders import files_in, write_files
from analysis.project.ignoring import GITIGNORE, names_within, patterns_for, warn_if_not_ignored
from analysis.project.quarto import compile_typst, run_tool
from analysis.results import Results
from analysis.sources import Source

PDF, PAGE, ESTIMATES, COMPARABLES = "valuation.pdf", "index.html", "estimates.csv", "comparables.csv"
WORKBOOK, CANDIDATES = "valuation.xlsx", "candidates.csv"
PANDOC = (
    "pandoc",
    "index.qmd",
    "--from=markdown",
    "--lua-filter=report/valuation.lua",
    "--lua-filter=report/filters.lua",
)
TO_TYPST = ("--output=index.typ", "--template=report/valuation.typ", "--lua-filter=report/typst.lua", "--wrap=none")
TO_PAGE = (
    *("--to=html", f"--output={PAGE}", "--css=report/fonts.css", "--css=report/valuation.css"),
    *("--include-after-body=report/valuation-scripts.html", "--standalone"),
    "--embed-resources",  # One file can be sent.
)
SLUG = "figures"


def write_valuation(
    source: Source,
    homes: Path | None,
    out: Path,
    quarto: str,
    progress: Progress,
    *,
    adjustments: Path | None = None,
    use_cache: bool = True,
) -> Results:
    site.check_outside_any_site(out)
    site.check_free(out, (PDF, PAGE, WORKBOOK, ESTIMATES, COMPARABLES, CANDIDATES))
    source, look = source.with_settings(show_addresses=True), look_for(source)
    results, figures = valuation_of(source, homes, progress, adjustments=adjustments, use_cache=use_cache, look=look)
    assert results.homes
    if raw := advice.raw_labels(results.sales):
        notice(raw)
    with TemporaryDirectory(prefix="housing-report-", ignore_cleanup_errors=True) as scratch:
        folder, finished = Path(scratch, "document").resolve(), Path(scratch, "finished").resolve()
        write_files(folder, valuation_files(results, figures, Path(scratch), look))
        gc.collect()  # Pandoc and Typst need the memory that the models and the figures held.
        give_back_memory()
        progress(source.name, "writing the valuation", 0, 1)
        with ThreadPoolExecutor(1) as pool:
            typeset = pool.submit(_typeset, quarto, folder)
            run_tool(quarto, folder, *PANDOC, *TO_PAGE)
            workbook = valuation_workbook(results)
            typeset.result()
        write_files(
            finished,
            {
                PAGE: folder / PAGE,
                PDF: folder / PDF,
                WORKBOOK: workbook,
                # With a byte-order mark, without which Excel misreads an accented address.
                ESTIMATES: estimates_csv(results.homes.all).encode("utf-8-sig"),
                CANDIDATES: candidates_csv(results).encode("utf-8-sig"),
                COMPARABLES: comparables_csv(results.homes.all).encode("utf-8-sig"),
            },
        )
        private = list(filter(None, (homes or source.homes_file, adjustments)))
        written = [*files_in(finished), MANIFEST]
        if site.is_free(out, GITIGNORE):
            write_files(finished, {GITIGNORE: patterns_for([GITIGNORE, *written, *names_within(out, private)])})
        site.check_outside_any_site(out)  # A site may have been written there meanwhile.
        site.install(finished, out)
    warn_if_not_ignored([*(out / name for name in written), *_homes_files(results, source, homes), *private])
    return results


def _homes_files(results: Results, source: Source, given: Path | None) -> list[Path]:
    """The files among the study's own that the homes were read from, where none was given."""
    assert results.homes
    names = set() if given else {home.facts["file"] for home in results.homes.given}
    return [path for path in (*source.tables, source.settings_path) if path and path.name in names]


def _typeset(quarto: str, folder: Path) -> None:
    run_tool(quarto, folder, *PANDOC, *TO_TYPST)
    compile_typst(quarto, folder, [["index.typ", PDF, "--font-path", "report/fonts"]], silent)


def valuation_files(results: Results, figures: dict[str, bytes], root: Path, look: Look = PLAIN) -> dict[str, bytes]:
    """The document is index.qmd. `root` is a folder whose templates, if it has any, take the place of ours."""
    assert results.homes
    homes = results.homes.all
    sheets = [{"name": sheet_name(place), "home": home} for place, home in enumerate(homes)]
    files = {name: path.read_bytes() for name, path in files_under(bundled(), "report").items() if path.suffix != ".py"}
    files = {name: look.applied_to(name, content) for name, content in files.items()}
    files |= {f"report/{name}": content for name, content in look.files().items()}
    context = Page(Study(results, figures), SLUG, files, f"{SLUG}/").context() | {"sheets": sheets, "logo": look.logo}
    subject = phrases.home_title(homes[0].facts, results) if len(homes) == 1 else results.title
    title = escape.metadata(f"Valuation: {subject}")
    settings = {"title": title, "lang": "en", "handout": True, **logo_options(look, "report")}
    text = f"---\n{json.dumps(settings, indent=1)}\n---\n\n{Narrative(root).write('valuation', context)}"
    return files | fallback_fonts() | {"index.qmd": text.encode()}
