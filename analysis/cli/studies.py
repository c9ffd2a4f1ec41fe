"""The commands that work on tables, and on the cache of what was made from them."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.cli.options import (
    AsOf,
    HomesFile,
    NoCache,
    OptionalTables,
    SettingsFile,
    Tables,
    date_of,
    say,
    source_of,
    this_project,
    working_on,
)
from analysis.errors import InputError

if TYPE_CHECKING:
    from analysis.sources import Source

commands = typer.Typer()


@commands.command(epilog="Example: housing-report render redfin.csv --out site")
def render(
    tables: OptionalTables = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the site and PDF go.")] = Path("site"),
    homes: HomesFile = None,
    settings: SettingsFile = None,
    addresses: Annotated[
        bool, typer.Option("--addresses", help="Show addresses and links, for a private report.")
    ] = False,
    as_of: AsOf = None,
    no_cache: NoCache = False,
) -> None:
    """Build the site and the PDF. With no table, build the example."""
    from analysis.project.quarto import find_quarto

    quarto = find_quarto()
    source = source_of(tables, settings, as_of)
    source = source.with_settings(show_addresses=True) if addresses else source
    with working_on(source, no_cache) as progress:
        from analysis.outputs.book import privacy_notice
        from analysis.project.render import render_site

        results = render_site(source, homes, out, quarto, progress, use_cache=not no_cache)
    for note in results.sales.notes:
        say(f"Note: {note}")
    say(f"Site: {out / 'index.html'}\nPDF: {out / 'report.pdf'}\n{privacy_notice([results])}")


@commands.command(epilog="Example: housing-report brief redfin.csv --where zip=98012 --out brief")
def brief(
    tables: OptionalTables = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the PDF and the page go.")] = Path("brief"),
    where: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="One place or property type. It may be repeated.")
    ] = None,
    each: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Also a page for each place or type, and all of them in pack.pdf."),
    ] = None,
    settings: SettingsFile = None,
    as_of: AsOf = None,
    no_cache: NoCache = False,
) -> None:
    """Write the latest month on one page. In a project it needs no table."""
    from analysis.progress import shown_progress
    from analysis.project import brief as briefs
    from analysis.project.quarto import find_quarto
    from analysis.sources import project_sources

    if settings and not tables:
        raise InputError("--settings", "a project's studies have their own settings.", "Give a table too.")
    quarto, root = find_quarto(), None if tables else this_project()
    sources = project_sources(root) if root else [source_of(tables, settings)]
    sources = [source.with_settings(as_of=date_of(as_of)) for source in sources] if as_of else sources
    with shown_progress() as progress:
        count = briefs.write_briefs(sources, where or (), each, out, root, quarto, progress, use_cache=not no_cache)
    say(f"PDF: {out / briefs.PDF}\nPage: {out / briefs.PAGE}")
    if count > 1:
        say(f"That page links to {count - 1:,} more, each in a folder with its PDF.")
    if (out / briefs.PACK).exists():
        say(f"Pack: {out / briefs.PACK}")


@commands.command(epilog="Example: housing-report new my-market redfin.csv")
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the project goes.")],
    tables: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TABLE or URL...]", help="Tables, a study's folder, or web addresses to download."),
    ] = None,
    settings: SettingsFile = None,
) -> None:
    """Write a Quarto project of your own. With no table, start from the Ames study."""
    from analysis.progress import shown_progress
    from analysis.project import scaffold
    from analysis.settings import WEB_ADDRESS, read_settings

    urls = [each for each in tables or () if re.match(WEB_ADDRESS, each)]
    paths = [Path(each) for each in tables or () if each not in urls]
    with shown_progress(if_slow=True) as progress:
        if urls or (not paths and settings and settings.is_file() and read_settings(settings).downloads):
            study = scaffold.write_project_of_downloads(folder, urls, paths, settings, progress)
        else:
            study = scaffold.write_project(folder, source_of(paths, settings), progress)
    say(f"Wrote {folder}. The study and its settings are in {study}.")
    say(f"To build it, run `quarto render` in that folder.\n{scaffold.WHAT_IS_PUBLIC}")


@commands.command(epilog="Example: housing-report check redfin.csv")
def check(
    tables: Tables,
    settings: SettingsFile = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the kept rows under their role names.")] = False,
    template: Annotated[bool, typer.Option("--homes-template", help="Print a homes file to fill in.")] = False,
    as_draft: Annotated[bool, typer.Option("--draft", help="Print a study.toml with the open questions.")] = False,
) -> None:
    """Show how the files were understood. No model is fitted."""
    from analysis.outputs import check as printed
    from analysis.outputs.draft import draft
    from analysis.present import advice
    from analysis.progress import shown_progress
    from analysis.sales.load import survey

    forms = {printed.check_json: as_json, printed.check_csv: as_csv, printed.homes_template: template}
    chosen = [form for form, wanted in forms.items() if wanted]
    if len(chosen) + as_draft > 1:
        raise InputError("check", "--json, --csv, --homes-template and --draft each fill standard output.", "Give one.")
    with shown_progress(if_slow=True) as progress:
        found = survey(source := source_of(tables, settings), progress=progress, asks=not chosen)
    if as_draft:
        sys.stdout.write(draft(found, source))
        return
    sales = found.settled()
    sys.stdout.write(chosen[0](sales) if chosen else printed.check_text(sales, found.questions))
    for note in advice.reading_notes(sales) if chosen else ():
        say(f"Note: {note}")


@commands.command(epilog="Example: housing-report estimate sales.csv --homes homes.csv > estimates.csv")
def estimate(
    tables: Tables,
    homes: HomesFile = None,
    settings: SettingsFile = None,
    as_of: Annotated[
        str | None,
        typer.Option(
            metavar="DATE|sold", help="Value at this date, or each home at its own sale date. Default: the latest sale."
        ),
    ] = None,
    comparables: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write each home's comparables, as CSV.")
    ] = None,
    roll: Annotated[
        bool, typer.Option("--roll", help="Value an assessment roll: like parcels get like values, sold or not.")
    ] = False,
    no_cache: NoCache = False,
) -> None:
    """Print each home's estimate and 90% interval as CSV."""
    at_own_sale = (as_of or "").lower() == "sold"
    source = source_of(tables, settings, None if at_own_sale else as_of)
    if roll:
        if at_own_sale or comparables:
            cause = "a roll values every parcel at one date, and has no comparables."
            raise InputError("--roll", cause, f"Leave out {'--as-of sold' if at_own_sale else '--comparables'}.")
        return _print_roll(source, homes, no_cache)
    if comparables:
        _check_comparables_file(comparables, [*source.inputs, *filter(None, [homes])])
    with working_on(source, no_cache) as progress:
        from analysis.outputs.estimates import comparables_csv, estimates_csv
        from analysis.pipeline import run
        from analysis.project.ignoring import warn_if_not_ignored

        valued = run.estimate(
            source, homes, at_own_sale, progress, with_comparables=bool(comparables), use_cache=not no_cache
        )
    if comparables:
        comparables.write_text(comparables_csv(valued), encoding="utf-8-sig", newline="\n")
        warn_if_not_ignored([comparables])
    sys.stdout.write(estimates_csv(valued))


def _print_roll(source: "Source", parcels: Path | None, no_cache: bool) -> None:
    with working_on(source, no_cache) as progress:
        from analysis.outputs.estimates import roll_csv
        from analysis.pipeline import run

        roll = run.roll_of(source, parcels, progress, use_cache=not no_cache)
        progress(source.name, "writing the roll", 0, 1)
        text = roll_csv(roll)
    sys.stdout.write(text)


def _check_comparables_file(path: Path, inputs: Sequence[Path]) -> None:
    from analysis.project.site import check_outside_any_site

    if path.resolve() in {each.resolve() for each in inputs}:
        raise InputError(path, "this is one of the inputs, which --comparables would replace.", "Give another name.")
    check_outside_any_site(path)


@commands.command(epilog="Example: housing-report value sales.csv --homes homes.csv --out valuation")
def value(
    tables: Tables,
    homes: HomesFile = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the valuation's files go.")] = Path("valuation"),
    adjustments: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own lines for the grids.")] = None,
    settings: SettingsFile = None,
    as_of: AsOf = None,
    no_cache: NoCache = False,
) -> None:
    """Write a private valuation of each home, with its comparables. It shows addresses."""
    from analysis.project.quarto import find_quarto

    quarto, source = find_quarto(), source_of(tables, settings, as_of)
    with working_on(source, no_cache) as progress:
        from analysis.project.value import PAGE, PDF, WORKBOOK, write_valuation

        write_valuation(source, homes, out, quarto, progress, adjustments=adjustments, use_cache=not no_cache)
    say(f"PDF: {out / PDF}\nPage: {out / PAGE}\nWorkbook: {out / WORKBOOK}\nThey show addresses, so keep them private.")


@commands.command(epilog="Example: housing-report results sales.csv > results.json")
def results(tables: Tables, settings: SettingsFile = None, as_of: AsOf = None, no_cache: NoCache = False) -> None:
    """Print the study's entry of results.json. No figure is drawn, and Quarto is not needed."""
    source = source_of(tables, settings, as_of)
    with working_on(source, no_cache) as progress:
        from analysis.outputs.export import study_data, to_json
        from analysis.pipeline import run

        found = run.results_of(source, progress, use_cache=not no_cache)
    print(to_json(study_data(found)))


@commands.command(epilog="Example: housing-report geocode sales.csv")
def geocode(tables: Tables, settings: SettingsFile = None) -> None:
    """Look up coordinates for addresses, and store them beside the data.

    This sends the addresses to the geocoding service. Only this, `streets` and `download` use the network.
    """
    from analysis.progress import shown_progress
    from analysis.sales.places.geocode import geocode_study

    with shown_progress() as progress:
        outcome = geocode_study(source_of(tables, settings), progress)
    say(outcome.summary())
    if outcome.remaining:
        raise typer.Exit(1)


@commands.command(epilog="Example: housing-report streets sales.csv")
def streets(
    tables: Tables,
    settings: SettingsFile = None,
    server: Annotated[str | None, typer.Option(metavar="URL", help="An Overpass server's interpreter.")] = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Replace the streets that are stored.")] = False,
) -> None:
    """Fetch OpenStreetMap's streets and water for the maps, and store them beside the data."""
    from analysis.progress import shown_progress
    from analysis.sales.places.streets import store_streets

    with shown_progress() as progress:
        outcome = store_streets(source_of(tables, settings), server, refresh, progress)
    say(outcome)


@commands.command(epilog="Example: housing-report cache --clear")
def cache(clear: Annotated[bool, typer.Option("--clear", help="Delete all that it holds.")] = False) -> None:
    """Print where the cache of sales and fitted models is, and its size."""
    from analysis.fitting.cache import LIMIT_BYTES, Cache, user_folder

    kept = Cache.of_user()
    if clear:
        kept.clear()
    print(user_folder())
    say(f"It holds {kept.size() / 1e6:,.0f} MB, of at most {LIMIT_BYTES / 1e6:,.0f} MB.")
