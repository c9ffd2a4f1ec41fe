"""The commands that work in a project's folder."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from analysis import NO_CACHE
from analysis.cli.options import NoCache, SettingsFile, say, this_project

commands = typer.Typer()


def _project_uses_cache(no_cache: bool) -> bool:
    if no_cache:
        os.environ[NO_CACHE] = "1"  # A chapter's Python cells inherit this.
    return not os.environ.get(NO_CACHE)


@commands.command(epilog="Example: housing-report build")
def build(no_cache: NoCache = False) -> None:
    """Build the project in this folder as `quarto render` does, but the site and PDF at once, and only if needed."""
    from analysis.assets import SITE
    from analysis.progress import shown_progress
    from analysis.project.build import build_site, prepare
    from analysis.project.finish import where_it_is
    from analysis.project.quarto import find_quarto
    from analysis.project.renderer import scratch_renderer

    quarto, root = find_quarto(), this_project()
    use_cache = _project_uses_cache(no_cache)
    with shown_progress() as progress, scratch_renderer(quarto) as renderer:
        prepare(root, progress, use_cache=use_cache)
        build_site(root, renderer, progress, use_cache=use_cache)
    say(where_it_is(root, root / SITE))


@commands.command(epilog="Example: housing-report preview --port 8000")
def preview(
    port: Annotated[int, typer.Option(min=0, max=65535, help="Default: any free one.")] = 0, no_cache: NoCache = False
) -> None:
    """Serve the project in this folder, and refresh the browser when its files change."""
    import webbrowser

    from analysis.project.preview import serve
    from analysis.project.quarto import find_quarto

    quarto, root = find_quarto(), this_project()

    def ready(address: str) -> None:
        say(f"Browse at {address} (Ctrl-C stops)")
        if sys.stderr.isatty():
            webbrowser.open(address)

    serve(root, port, quarto, say, ready, use_cache=_project_uses_cache(no_cache))


@commands.command(epilog="Example: housing-report names")
def names(no_cache: NoCache = False) -> None:
    """List the results, figures and tables that the chapters of the project in this folder can quote."""
    from analysis.outputs.shortcodes import listing
    from analysis.progress import shown_progress
    from analysis.project.render import analysed_studies
    from analysis.sources import project_sources

    with shown_progress() as progress:
        studies = analysed_studies(project_sources(this_project()), progress, use_cache=not no_cache)
    print("\n".join(line for study in studies for line in listing(study)))


@commands.command(epilog="Example: housing-report publishable")
def publishable() -> None:
    """Fail if the site of the project in this folder shows addresses, or breaks from the last edition."""
    from analysis.progress import shown_progress
    from analysis.project.editions import check_against_last_edition
    from analysis.project.exposure import check_publishable

    with shown_progress(if_slow=True) as progress:
        check_publishable(this_project(), progress)
    follows = " Its results follow from the last edition." * check_against_last_edition(this_project())
    say(f"The site shows no address that the settings do not allow.{follows}")


@commands.command(epilog="Example: housing-report edition")
def edition() -> None:
    """Record the headline results of this project's rendered site in editions/, as the baseline for the next."""
    from analysis.project.editions import record_edition

    say(record_edition(this_project()))


@commands.command(epilog="Example: housing-report download")
def download(
    settings: SettingsFile = None,
    if_changed: Annotated[
        bool, typer.Option("--if-changed", help="If every source is as in the last edition, only print unchanged=true.")
    ] = False,
) -> None:
    """Fetch the [[downloads]] of the project in this folder, or those of --settings."""
    from analysis.progress import shown_progress
    from analysis.project.download import download_all, studies_with_downloads

    studies, published = studies_with_downloads(None if settings else this_project(), settings), None
    if if_changed:
        from analysis.project.editions import published_receipts

        published = published_receipts(this_project())
    with shown_progress() as progress:
        lines = download_all(studies, progress, published)
    say("\n".join(lines) or "Every source is as it was in the last edition, so nothing was stored.")
    if if_changed:
        print(f"unchanged={str(not lines).lower()}")


@commands.command(hidden=True)
def prepare() -> None:
    """Quarto's pre-render step: analyse the studies of the project in this folder."""
    from analysis.project.quarto import PREPARED, check_calling_quarto

    if os.environ.get(PREPARED):
        return
    check_calling_quarto()

    from analysis.progress import shown_progress
    from analysis.project import build

    with shown_progress() as progress:
        build.prepare(Path(), progress, use_cache=not os.environ.get(NO_CACHE))


@commands.command(hidden=True)
def finish() -> None:
    """Quarto's post-render step: put the finished site in the place of the last one."""
    from analysis.project.finish import finish_site

    output = Path(os.environ["QUARTO_PROJECT_OUTPUT_DIR"])
    summary = finish_site(Path(), output, whole=bool(os.environ.get("QUARTO_PROJECT_RENDER_ALL")))
    if os.environ.get("QUARTO_PROJECT_SCRIPT_QUIET") != "1":
        say(summary)
