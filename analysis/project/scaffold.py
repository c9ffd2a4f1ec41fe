"""The `new` command: a Quarto project that builds as it stands."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from analysis import notice
from analysis.assets import EXAMPLE_CHAPTER, GENERATED, SITE, bundled, example_study, files_under
from analysis.downloads.client import PLACEHOLDER, public_address, secrets_in
from analysis.errors import InputError
from analysis.outputs.draft import draft
from analysis.outputs.shortcodes import as_typed
from analysis.present.addresses import slug_of
from analysis.progress import Progress, silent
from analysis.project.download import download_all
from analysis.project.folders import Files, write_files
from analysis.project.ignoring import names_within, patterns_for
from analysis.project.site import first_obstacle
from analysis.project.study_copy import private_files, study_files, without_homes
from analysis.project.upgrade import CONFIGURATION, FIXED_IN_PLACE
from analysis.project.workflow import publishing_files
from analysis.receipts import DOWNLOADED
from analysis.sales.homes.read import read_homes
from analysis.sales.load import survey
from analysis.settings import Download, read_settings
from analysis.sources import GEOCODED_SUFFIX, GOOGLE_DAYS, PRIVATE_FOLDER, Source, is_kept_out_of_git, with_tables

TOKEN_VARIABLE = "SALES_TOKEN"
WHAT_IS_PUBLIC = (
    "A GitHub Pages site is public even when its repository is private. The site shows no addresses, but a public "
    "repository publishes the tables in data/ themselves, and a listing download's terms may forbid that."
)
README = f"""# Housing market report

Run `quarto render` here to build `_site/index.html` and `_site/report.pdf`,
or `housing-report preview` to watch the site as you edit.

- `data/` has a folder per study, with its tables, its `study.toml` and, if you like, a `notes.md`.
  Homes to value go in the study's `private/` folder, which git ignores.
- `report/chapters/` has your own chapters. `housing-report names` lists what they can quote.
- `.github/workflows/publish.yml` publishes on each push to `main`, once the repository's Pages source is
  set to GitHub Actions. With `[[downloads]]` it also runs monthly, and commits what it published to `editions/`.
  In a new clone, run `housing-report download` first.

{WHAT_IS_PUBLIC}
"""
IGNORED = """/_site/
/site/
/brief/
/.quarto/
/.venv/
/report/studies/
/report/.studies-*/
**/*.quarto_ipynb

# Homes to value, and their valuations
/[Hh]omes.*
[Pp]rivate/
/valuation*/
valuation.pdf
estimates.csv
comparables.csv
candidates.csv
index.html
"""
# In a file of its own, since a .gitignore that the folder already has is left alone.
IGNORED_DATA = f"""# Homes to value. The project renders without them.
[Pp]rivate/
[Hh]omes.*
HOMES.*
estimates.csv
valuation.pdf

# Google's terms let its coordinates be kept {GOOGLE_DAYS} days, and git would keep them for ever.
*.google-*{GEOCODED_SUFFIX}

# A study's own table may have this name.
!/comparables.csv
!/*/comparables.csv
"""
FIRST_CHAPTER = """---
part-of: STUDY
---

# Commentary

<!-- This chapter is yours: rewrite it, rename it or delete it.
     `housing-report names` lists the results, figures and tables that it can quote. -->

The median price of the homes in this study is {{< result STUDY median_price exact >}}.
Of {{< result STUDY rows_read count >}} rows, it uses {{< result STUDY rows_kept count >}} (@tbl-rows-used).

{{< table STUDY ledger label=tbl-rows-used >}}
"""


def skeleton() -> dict[str, Path]:
    """What Quarto needs before pre-render has run, which brings the rest from the installed version."""
    return files_under(bundled(), CONFIGURATION, *FIXED_IN_PLACE)


def write_project_of_downloads(
    folder: Path, urls: Sequence[str], tables: Sequence[Path], settings_path: Path | None, progress: Progress
) -> Path:
    """The addresses are fetched first, since the settings are drafted from what they hold."""
    for path in (*tables, *filter(None, [settings_path])):
        if not path.exists():
            raise InputError(path, "there is no such file or folder.", "Check the name and the path.")
    _check_free(folder, skeleton())
    settings, added = read_settings(settings_path), [_download_of(url, number) for number, url in enumerate(urls, 1)]
    settings = settings.model_copy(update={"downloads": [*settings.downloads, *added]})
    with TemporaryDirectory(prefix="housing-report-", ignore_cleanup_errors=True) as scratch:
        download_all({Path(scratch, DOWNLOADED): settings}, progress)
        name = slug_of(folder.absolute().name) or "sales"
        source = Source(name, (), settings, settings_path, download_folder=Path(scratch, DOWNLOADED))
        return write_project(folder, with_tables(source, tables, with_downloads=True), progress, added)


def _download_of(url: str, number: int) -> Download:
    """A secret in the address must not be committed, so it moves to an environment variable."""
    if not (secrets := secrets_in(url)):
        return Download(url=url)
    if len(secrets) > 1:
        cause = "this address holds several secrets, as a link that expires does."
        raise InputError(public_address(url), cause, "Give the source's lasting address.")
    (start, end), variable = secrets[0], TOKEN_VARIABLE + f"_{number}" * (number > 1)
    os.environ[variable] = unquote(url[start:end])
    notice(
        f"The address holds a secret, which study.toml leaves out. Put it in the environment variable {variable}, "
        "and in a secret of that name in the repository's settings."
    )
    return Download(url=url[:start] + PLACEHOLDER + url[end:], token_env=variable)


def write_project(folder: Path, source: Source, progress: Progress = silent, added: Sequence[Download] = ()) -> Path:
    """Returns the study's folder. Nothing is written unless the study reads well and nothing is in the way.

    The `added` downloads are not in the author's settings. Their open questions do not stop a project, since the
    author has no file on which to try the answers until it is written.
    """
    source, homes = without_homes(source)
    found = survey(source, progress=progress)
    if added and found.sales and found.refusals:
        notice("The drafted study.toml has questions that must be answered before a render.")
    else:
        read_homes(source, found.settled())
    name = source.name.lstrip("._~") or "sales"
    name = f"sold-{name}" if name.casefold() == PRIVATE_FOLDER or is_kept_out_of_git(name) else name
    study = f"data/{name}"
    first_chapter = FIRST_CHAPTER.replace("part-of: STUDY", f"part-of: {json.dumps(name, ensure_ascii=False)}")
    chapters: Files = {"report/chapters/commentary.qmd": first_chapter.replace(" STUDY ", f" {as_typed(name)} ")}
    files = {
        **skeleton(),
        **publishing_files(source.settings.every_download),
        **{f"{study}/{name}": file for name, file in study_files(source, draft(found, source, added), homes).items()},
        **(example_chapters(source) or chapters),
        "data/.gitignore": IGNORED_DATA,
    }
    originals = names_within(folder, private_files(source, homes))
    ignored = IGNORED + patterns_for(originals)
    unless_present = {"README.md": README, ".gitignore": ignored}
    files |= {name: text for name, text in unless_present.items() if not (folder / name).exists()}
    _check_free(folder, files)
    try:
        write_files(folder, files)
    except BaseException:  # Half a project would be in the way of the next try.
        for written in files:
            (folder / written).unlink(missing_ok=True)
        raise
    for path in homes:
        notice(
            f"{path} looks like homes to value, so it went to {folder / study / PRIVATE_FOLDER}, which git ignores. "
            "To value them in your own render, set homes_file. If they are listings or sales, move it up a folder."
        )
    if ".gitignore" not in files and originals:
        notice(f"Add {', '.join(originals)} to your own {folder / '.gitignore'}, since homes to value are private.")
    return folder / study


def _check_free(folder: Path, files: Files) -> None:
    """A render replaces the site and the generated folder whole, so they too must not exist yet."""
    if obstacle := first_obstacle(folder, [*files, SITE, GENERATED]):
        raise InputError(obstacle, "this already exists, and `new` overwrites nothing.", "Give a new or empty folder.")


def example_chapters(source: Source) -> dict[str, Path]:
    is_example = source.folder is not None and source.folder.resolve() == example_study()
    return {EXAMPLE_CHAPTER: bundled() / EXAMPLE_CHAPTER} if is_example else {}
