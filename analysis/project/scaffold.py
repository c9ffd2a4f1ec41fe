"""The `new` command: a Quarto project that builds as it stands."""

import json
from pathlib import Path, PureWindowsPath

from analysis.assets import EXAMPLE_CHAPTER, GENERATED, SITE, bundled, example_study, files_under
from analysis.errors import InputError
from analysis.outputs.check import role_headers
from analysis.outputs.notes import images_in, read_notes
from analysis.outputs.shortcodes import as_typed
from analysis.present import phrases
from analysis.progress import Progress, silent
from analysis.project.folders import Files, write_files
from analysis.project.site import first_obstacle
from analysis.project.upgrade import CONFIGURATION, FIXED_IN_PLACE
from analysis.project.workflow import publishing_files
from analysis.sales.homes.read import read_homes
from analysis.sales.load import load_sales
from analysis.sales.table import Sales
from analysis.sales.title import title_of
from analysis.sources import (
    GEOCODED_SUFFIX,
    GOOGLE_DAYS,
    HOMES_STEM,
    NOTES_NAME,
    PRIVATE_FOLDER,
    SETTINGS_NAME,
    Source,
    geocoded_files_of,
    is_kept_out_of_git,
    is_table,
)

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
/.quarto/
/.venv/
/report/studies/
/report/.studies-*/
**/*.quarto_ipynb

# Homes to value, and their valuations
/homes.*
private/
/valuation*/
valuation.pdf
estimates.csv
comparables.csv
index.html
"""
# In a file of its own, since a .gitignore that the folder already has is left alone.
IGNORED_DATA = f"""# Homes to value. The project renders without them.
{PRIVATE_FOLDER}/
{HOMES_STEM}.*

# Google's terms let its coordinates be kept {GOOGLE_DAYS} days, and git would keep them for ever.
*.google-*{GEOCODED_SUFFIX}

# Here, tables with the names of a valuation's files are sales.
!estimates.csv
!comparables.csv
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
    sales = load_sales(source, progress=progress)
    read_homes(source, sales)
    name = source.name.lstrip("._~") or "sales"
    name = f"sold-{name}" if name.casefold() == PRIVATE_FOLDER or is_kept_out_of_git(name) else name
    study = f"data/{name}"
    first_chapter = FIRST_CHAPTER.replace("part-of: STUDY", f"part-of: {json.dumps(name, ensure_ascii=False)}")
    chapters: Files = {"report/chapters/commentary.qmd": first_chapter.replace(" STUDY ", f" {as_typed(name)} ")}
    files = {
        **skeleton(),
        **publishing_files(),
        **{f"{study}/{name}": file for name, file in _study_files(source, sales).items()},
        **(example_chapters(source) or chapters),
        "data/.gitignore": IGNORED_DATA,
    }
    files |= {
        name: text for name, text in (("README.md", README), (".gitignore", IGNORED)) if not (folder / name).exists()
    }
    # These two folders are replaced on every render.
    if obstacle := first_obstacle(folder, [*files, SITE, GENERATED]):
        raise InputError(obstacle, "this already exists, and `new` overwrites nothing.", "Give a new or empty folder.")
    try:
        write_files(folder, files)
    except BaseException:  # half a project would be in the way of the next try
        for written in files:
            (folder / written).unlink(missing_ok=True)
        raise
    return folder / study


def example_chapters(source: Source) -> dict[str, Path]:
    is_example = source.folder is not None and source.folder.resolve() == example_study()
    return {EXAMPLE_CHAPTER: bundled() / EXAMPLE_CHAPTER} if is_example else {}


def _study_files(source: Source, sales: Sales) -> dict[str, Path | str]:
    files: dict[str, Path | str] = {}

    def add(path: Path, name: str, folder: str = "") -> str:
        while folder + name in files:
            name = f"more-{name}"
        files[folder + name] = path
        return folder + name

    def add_shared(path: Path, name: str, prefix: str) -> str:
        """Under a name that git does not ignore."""
        return add(path, prefix + name if is_kept_out_of_git(name) else name)

    new_names = {
        join.file: add_shared(source.beside_settings(join.file), PureWindowsPath(join.file).name, "joined-")
        for join in source.settings.joins
    }
    private = [source.homes_file, *geocoded_files_of(source.homes_file)] if source.homes_file else []
    moved = [add(path, path.name, f"{PRIVATE_FOLDER}/") for path in private]
    if source.settings.homes_file:
        new_names[source.settings.homes_file] = moved[0]
    settings = source.settings_path.read_text(encoding="utf-8-sig") if source.settings_path else ""
    for named, name in new_names.items():
        for written in (json.dumps(named, ensure_ascii=False), f"'{named}'"):
            settings = settings.replace(written, json.dumps(name, ensure_ascii=False))
    for table in source.tables:
        add_shared(table, table.name if is_table(table) else f"sales-{table.name}.csv", "sold-")
    for stored in source.geocoded_files:
        if stored not in private:
            add_shared(stored, stored.name, "sold-")
    if notes := source.notes:
        images = images_in(read_notes(notes), notes).values()
        files |= {NOTES_NAME: notes, **{image.relative_to(notes.parent).as_posix(): image for image in images}}
    files[SETTINGS_NAME] = (settings.rstrip() + "\n\n" if settings else _starter(source, sales)) + _recognised(sales)
    return files


def _starter(source: Source, sales: Sales) -> str:
    return f"""title = {json.dumps(title_of(source, sales), ensure_ascii=False)}
# source = "Where the table came from"
# author = "Your name"
# currency = "€"
# area_unit = "sqm"
# homes_file = "private/homes.csv"
# show_addresses = true  # for a private report only

# [[landmarks]]
# name = "City hall"
# latitude = 47.76
# longitude = -122.21

"""


def _recognised(sales: Sales) -> str:
    lines = [
        f"{sales.rows_kept:,} of {sales.rows_read:,} rows were kept, and these columns were recognised.",
        "[columns]",
    ]
    lines += [
        f"{role} = {json.dumps(header, ensure_ascii=False)}"
        for role, header in role_headers(sales).items()
        if " + " not in header
    ]
    lines += ["", "These were kept out of the models. To use one, list it under [predictors] as include = [...]."]
    lines += [f"  {why}: {', '.join(headers)}" for why, headers in phrases.exclusions(sales).items()]
    return "".join(f"# {line}".rstrip() + "\n" for line in lines)
