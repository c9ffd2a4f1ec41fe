"""The files that a project's site is made from, and whether they are all that it is made from."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from analysis.assets import COMMON, GENERATED, SITE, bundled
from analysis.project.upgrade import CONFIGURATION

MOST_FILES, MOST_BYTES = 5_000, 3_000_000_000  # a fuller folder would take longer to compare than to render
NOT_INPUTS = (SITE, GENERATED)
TEXTS = (".qmd", ".md", ".yml", ".yaml")
PROGRAMS = re.compile(r"\.(lua|ipynb|rmd)$|(^|/)(_extensions/|_environment)", re.IGNORECASE)
LOOKS_ELSEWHERE = re.compile(
    r"```+ *\{[a-z]|\{\{< *(env|embed|include)\b"  # code cells, and shortcodes that read what they like
    r"|\b(pre|post)-render\b|\b(filters|output-dir|metadata-files?|resources) *:|\bdata/"
    r"|\bdate[\w-]*: *\W?(today|now|last-modified)\b"
)


def authored(root: Path) -> dict[str, Path] | None:
    """Every file that is not hidden or ours to write, by relative path. None if there is too much to compare."""
    files, size = {}, 0
    for count, path in enumerate(_entries(root)):
        if path.is_file() and os.access(path, os.R_OK):
            files[path.relative_to(root).as_posix()], size = path, size + path.stat().st_size
        if count > MOST_FILES or size > MOST_BYTES:
            return None
    return dict(sorted(files.items()))


def _entries(root: Path) -> Iterator[Path]:
    def matters(path: Path) -> bool:
        is_a_tools = path.name in ("__pycache__", "node_modules") or (path / "pyvenv.cfg").exists()
        return not (path.name.startswith(".") or is_a_tools or path.relative_to(root).as_posix() in NOT_INPUTS)

    for folder, folders, names in os.walk(root, followlinks=True):
        folders[:] = [name for name in folders if matters(Path(folder, name))]
        yield from (Path(folder, name) for name in (*folders, *names) if not name.startswith("."))


def is_self_contained(files: Mapping[str, Path]) -> bool:
    """Whether Quarto reads nothing but these files, so that it can render a copy of them, or not at all.

    In doubt the answer is no, which only costs time.
    """
    ours = set((bundled() / CONFIGURATION).read_text(encoding="utf-8").splitlines())
    for name, path in files.items():
        if PROGRAMS.search(name) and not _is_ours(name, path):
            return False
        if name.endswith(TEXTS) and (name.startswith(f"{GENERATED}/") or not name.endswith(".md")):
            lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
            text = "\n".join(line for line in lines if name != CONFIGURATION or line not in ours)
            if LOOKS_ELSEWHERE.search(text) or "../" * (name.count("/") + 1) in text:
                return False
    return CONFIGURATION in files


def _is_ours(name: str, path: Path) -> bool:
    original = bundled() / name.replace(COMMON, "report")
    return original.is_file() and original.read_bytes() == path.read_bytes()
