"""After Quarto has rendered: add results.json and the search's index, and replace the last site.

Quarto empties its output folder before anything else, so it is given a draft to empty.
"""

import re
import shutil
from pathlib import Path

from analysis.assets import DRAFT, GENERATED, SITE
from analysis.errors import InputError
from analysis.project import upgrade
from analysis.project.folders import Files, files_in, locked, replace_folder
from analysis.project.search_index import write_search_index

# Quarto only warns of a reference that it cannot resolve, and prints this in its place.
UNRESOLVED = re.compile(r"\?@([a-z]+-[\w-]+)</(?:span|strong|a)>")


def finish_site(root: Path, output: Path, *, whole: bool) -> str:
    """`output` is where Quarto wrote. Returns what to tell the user."""
    shutil.copyfile(root / GENERATED / "results.json", output / "results.json")
    write_search_index(root, files_in(output), output)
    site = output
    if output.resolve() == (root / DRAFT).resolve():
        if not whole:  # The other pages would be missing, or would hold older numbers.
            return f"Only some pages were rendered, so {SITE} is unchanged. `quarto render` alone updates it."
        if not (output / "index.html").exists():
            return f"No page was rendered, so {SITE} is unchanged. What was rendered is in {output}."
        _check_references(output)
        replace_site(root, files_in(output))
        site = root / SITE
    upgrade.render_to_a_draft(root)
    return where_it_is(root, site)


def _check_references(output: Path) -> None:
    """Pre-render has checked all but those that an extension or an embedded notebook could have supplied."""
    for page in sorted(output.rglob("*.html")):
        if broken := UNRESOLVED.search(page.read_text(encoding="utf-8", errors="replace")):
            raise InputError(f"{page.stem}.qmd", f'nothing has the label "{broken[1]}".', "Correct that reference.")


def replace_site(root: Path, files: Files) -> None:
    with locked(root):
        replace_folder(root / SITE, files, (root / DRAFT).parent)


def where_it_is(root: Path, site: Path) -> str:
    made = {"Site": site / "index.html", "PDF": site / "report.pdf"}
    lines = [f"{kind}: {path.absolute()}" for kind, path in made.items() if path.exists()]
    return "\n".join([*lines, (root / GENERATED / "_privacy.txt").read_text(encoding="utf-8")])
