"""Where the templates, theme and example data are, and which of them a project overrides."""

import hashlib
import re
from pathlib import Path

from analysis import inputs

PACKAGE = Path(__file__).resolve().parent
# Places in a project. _quarto.yml names the first three too.
GENERATED = "report/studies"
COMMON = f"{GENERATED}/common"  # This holds the theme, layout, filters and Methods appendix.
DRAFT = ".quarto/_draft"
SEARCH_NOTES = "_search.json"  # This generated file has what the search needs that Quarto's pages do not say.
SEARCH_INDEX = "search-index.js"
SITE = "_site"
EXAMPLE_CHAPTER = "report/chapters/ames.qmd"
NOT_SOURCE = re.compile(r"^report/(studies|chapters|\.studies-\w+)/|^analysis/bundled/|__pycache__|_files/|\.DS_Store")
# `new` once copied these into every project. Each is given with the start of its SHA-256.
FORMER_COPIES = {
    "index.qmd": "c1ab905252a96889",
    "report/favicon.svg": "b97393b6e2110a04",
    "report/filters.lua": "e85ff159c6fddfcd",
    "report/fonts/OFL.txt": "56af9b9c6715597e",
    "report/fonts/SourceSans3-It.ttf": "37731fc663d654a7",
    "report/fonts/SourceSans3-Regular.ttf": "b39ed531cd4acb7c",
    "report/fonts/SourceSans3-Semibold.ttf": "b1b5c5f0f92f9659",
    "report/fonts.css": "f2073fd901e2e279",
    "report/methods.qmd": "69e5503a50b3a687",
    "report/page.typ": "9da8c8c99339dda8",
    "report/post_render.py": "99f59f028bb24010",
    "report/pre_render.py": "6dae8fbdeb4d105d",
    "report/scripts.html": "5d856c76e71d53cd",
    "report/theme.scss": "5a8d2e06c206e6bc",
    "report/typst-show.typ": "9f12ea0b8bc1b229",
    "report/typst.lua": "b85f6a821e540b6d",
    "templates/_shared.md.j2": "e1aa102d52d95f8a",
    "templates/data.md.j2": "1becd7509acdb649",
    "templates/features.md.j2": "9cba3bf6eb1ff08d",
    "templates/first-model.md.j2": "6a5b29a36e2cf894",
    "templates/homes.md.j2": "88f720fad2c6cf6c",
    "templates/models.md.j2": "e7d384fb1707dbe8",
    "templates/patterns.md.j2": "8012e6e0c1a1124a",
    "templates/provenance.md.j2": "428c1bd2b179c1e7",
    "templates/summary-study.md.j2": "4401685483ccc01e",
    "templates/summary.md.j2": "2ad26fd2de8d3894",
}


def bundled() -> Path:
    """The folder laid out like the repository: inside an installed wheel, or the checkout itself."""
    inside_wheel = PACKAGE / "bundled"
    return inside_wheel if inside_wheel.is_dir() else PACKAGE.parent


def example_study() -> Path:
    return bundled() / "data" / "ames"


def files_under(root: Path, *entries: str) -> dict[str, Path]:
    """The source files among some entries of a folder, by relative path."""
    return {name: root / name for entry in entries for name in _source_names(root, entry)}


@inputs.recorded
def _source_names(root: Path, entry: str) -> list[str]:
    found = (root / entry, *sorted((root / entry).rglob("*")))
    names = (path.relative_to(root).as_posix() for path in found if path.is_file())
    return [name for name in names if not NOT_SOURCE.search(name)]


def is_former_copy(root: Path, name: str) -> bool:
    """Whether the project's file is one that we put there, and that nobody has edited."""
    if name not in FORMER_COPIES or not inputs.is_file(root / name):
        return False
    content = inputs.used(root / name).read_bytes().replace(b"\r\n", b"\n")  # Git changes line endings on Windows.
    return hashlib.sha256(content).hexdigest().startswith(FORMER_COPIES[name])


def overrides(root: Path, folder: str) -> dict[str, Path]:
    """The author's own files in `templates` or `report`, which take the place of ours of the same name."""
    if root.resolve() == bundled():
        return {}
    return {name: path for name, path in files_under(root, folder).items() if not is_former_copy(root, name)}
