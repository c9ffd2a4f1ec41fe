"""The `new` command: a Quarto project that builds as it stands."""

import json
from pathlib import Path

from analysis import notice
from analysis.assets import EXAMPLE_CHAPTER, GENERATED, SITE, bundled, example_study, files_under
from analysis.errors import InputError
from analysis.outputs.draft import draft
from analysis.outputs.shortcodes import as_typed
from analysis.progress import Progress, silent
from analysis.project.folders import Files, write_files
from analysis.project.ignoring import names_within, patterns_for
from analysis.project.site import first_obstacle
from analysis.project.study_copy import private_files, study_files, without_homes
from analysis.project.upgrade import CONFIGURATION, FIXED_IN_PLACE
from analysis.project.workflow import publishing_files
from analysis.sales.homes.read import read_homes
from analysis.sales.load import survey
from analysis.sources import GEOCODED_SUFFIX, GOOGLE_DAYS, PRIVATE_FOLDER, Source, is_kept_out_of_git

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
  set to GitHub Actions.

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


def write_project(folder: Path, source: Source, progress: Progress = silent) -> Path:
    """Returns the study's folder. Nothing is written unless the study reads well and nothing is in the way."""
    source, homes = without_homes(source)
    found = survey(source, progress=progress)
    read_homes(source, found.settled())
    name = source.name.lstrip("._~") or "sales"
    name = f"sold-{name}" if name.casefold() == PRIVATE_FOLDER or is_kept_out_of_git(name) else name
    study = f"data/{name}"
    first_chapter = FIRST_CHAPTER.replace("part-of: STUDY", f"part-of: {json.dumps(name, ensure_ascii=False)}")
    chapters: Files = {"report/chapters/commentary.qmd": first_chapter.replace(" STUDY ", f" {as_typed(name)} ")}
    files = {
        **skeleton(),
        **publishing_files(),
        **{f"{study}/{name}": file for name, file in study_files(source, draft(found, source), homes).items()},
        **(example_chapters(source) or chapters),
        "data/.gitignore": IGNORED_DATA,
    }
    originals = names_within(folder, private_files(source, homes))
    ignored = IGNORED + patterns_for(originals)
    unless_present = {"README.md": README, ".gitignore": ignored}
    files |= {name: text for name, text in unless_present.items() if not (folder / name).exists()}
    # A render replaces the site and the generated folder whole, so they too must not exist yet.
    if obstacle := first_obstacle(folder, [*files, SITE, GENERATED]):
        raise InputError(obstacle, "this already exists, and `new` overwrites nothing.", "Give a new or empty folder.")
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


def example_chapters(source: Source) -> dict[str, Path]:
    is_example = source.folder is not None and source.folder.resolve() == example_study()
    return {EXAMPLE_CHAPTER: bundled() / EXAMPLE_CHAPTER} if is_example else {}
