"""A project from the time when `new` copied our theme, filters and layout into it.

Its _quarto.yml names those copies, and Quarto lets nothing take a filter or a theme off that list. So the
paths in it are changed, once, and whatever else the author wrote there stays.
"""

import re
from pathlib import Path

from analysis import notice
from analysis.assets import COMMON, DRAFT, SITE, bundled, is_former_copy
from analysis.project.configuration import CONFIGURATION, with_output_folder

# Quarto needs these before pre-render has run.
FIXED_IN_PLACE = ("index.qmd", "report/pre_render.py", "report/post_render.py")
COPIED_PATH = re.compile(
    rb"(?<![\w/])report/(favicon\.svg|filters\.lua|typst\.lua|theme\.scss|fonts\.css|fonts|scripts\.html"
    rb"|page\.typ|typst-show\.typ)(?![\w./-])"
)


def use_installed_files(root: Path) -> None:
    for name in FIXED_IN_PLACE:
        if is_former_copy(root, name):
            _change(root / name, (bundled() / name).read_bytes())
    written = _configuration(root)
    if not written or COMMON.encode() in written:
        return
    if _change(root / CONFIGURATION, COPIED_PATH.sub(COMMON.encode() + rb"/\1", written)):
        notice(f"{CONFIGURATION} now takes the installed version's theme and layout, from {COMMON}/.")


def render_to_a_draft(root: Path) -> None:
    """In post-render, since Quarto forbids pre-render to change the output folder."""
    written = _configuration(root)
    if written and _change(root / CONFIGURATION, with_output_folder(written, SITE, DRAFT)):
        notice(f"{CONFIGURATION} now renders to a draft first, so that a failed render keeps {SITE}.")


def _configuration(root: Path) -> bytes:
    return (root / CONFIGURATION).read_bytes() if (root / CONFIGURATION).is_file() else b""


def _change(path: Path, content: bytes) -> bool:
    """By a rename, so that a full disk cannot cut the file short."""
    if content.splitlines() == path.read_bytes().splitlines():
        return False
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return True
