"""The files that Quarto reads in a project, where we can be sure of them.

Only then may it render a copy of those files, or be skipped. Any doubt means a render in place, which only costs time.
The author's own files decide that. What we generate reads nothing else, whatever its words may look like.
"""

import html
import os
import posixpath
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import yaml

from analysis.assets import GENERATED, SITE, bundled, is_former_copy
from analysis.own_outputs import MANIFEST
from analysis.project.configuration import CONFIGURATION
from analysis.sources import NOTES_NAME

MOST_FILES, MOST_BYTES = 5_000, 3_000_000_000  # A fuller folder would take longer to compare than to render.
NOT_FOR_QUARTO = (SITE, "data", "editions")  # The last two reach Quarto only through the generated chapters.
YAML = (".yml", ".yaml")
MARKDOWN = (".qmd", ".md", ".markdown", ".j2")
TEXTS = (*YAML, *MARKDOWN, ".html", ".css", ".scss", ".typ", ".svg")
# Quarto reads any other Markdown or YAML, such as a README, only if an open-ended option or an include names it.
# It is told to leave the brand to us.
NEVER_READ = re.compile(rf"^(?!data/[^/]+/{NOTES_NAME}$).*\.md$|(^|/)([^_/][^/]*|_brand)\.ya?ml$", re.IGNORECASE)
YAML_BLOCK = re.compile(r"^---[ \t]*\n(?!\s*\n)(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
# Programs, extensions, environment files, and profiles or local settings that add to _quarto.yml.
OPEN_ENDED_FILE = re.compile(r"\.(lua|ipynb|rmd)$|(^|/)(_extensions/|_environment|_quarto(-|\.y\w+\.))", re.IGNORECASE)
OPEN_ENDED_TEXT = re.compile(
    r"(```|~~~)[`~ ]*\{(?!=html)[a-zA-Z=]|`\{[a-z]+\} "  # These are code cells, inline code and raw Typst.
    r"|\{\{< *(env|embed|include)\b"  # These shortcodes can read anything.
    r"|!\[([^\[\]]|\[[^\]]*\])*\](\(<?\w+://|\[)"  # These pictures are, or may be, on the web.
    r"|@import|@use\b|#import\b"  # These styles load others.
)
OPEN_ENDED_OPTION = re.compile(
    r"(pre|post)-render|filters|shortcodes|output-dir|metadata-files?|(format-)?resources|profile|listing|engines?|brand"
)
LINK_OPTION = re.compile(r"href|url|.*-url")  # Such an option's address is printed, and never fetched.
CHANGING_DATES = ("today", "now", "last-modified")
ABSOLUTE_PATH = re.compile(r"""(?:^|[\s"'(\[=,]|[(:] *<)(?:(?P<top>/[\w.~-]+)|~/[\w.]|[A-Za-z]:[\\/]|\\\\\w|file:)""")
WEB_ADDRESS = re.compile(r"""https?://[^\s"'<>)]*""")
COMMENT_OR_QUOTED_CODE = re.compile(r"(?s:<!--.*?-->)|(?<!`)`[^`\n]+`(?![`{])")
UPWARD_PATH = re.compile(r"[\w./-]*\.\./")


def quarto_inputs(root: Path) -> dict[str, Path] | None:
    """The files by relative path, or None where Quarto may read something else too."""
    files, left_out, size = {}, set(), 0
    for count, (path, is_input) in enumerate(_walk(root)):
        if not is_input:
            left_out.add(path.name + "/" * path.is_dir())
        elif path.is_file():
            files[path.relative_to(root).as_posix()], size = path, size + path.stat().st_size
        if count > MOST_FILES or size > MOST_BYTES:
            return None
    if CONFIGURATION not in files or any(_may_read_more(*each, left_out) for each in _authors(root, files).items()):
        return None
    return dict(sorted(files.items()))


def authors_words(root: Path) -> str:
    """The text of all the author's files, in which any other file that the report uses is named."""
    found = (path for path, is_input in islice(_walk(root), MOST_FILES) if is_input and path.is_file())
    files = _authors(root, {path.relative_to(root).as_posix(): path for path in found})
    return unquote("\n".join(_text_of(path) for path in files.values() if path.suffix.lower() in TEXTS))


def _walk(root: Path) -> Iterator[tuple[Path, bool]]:
    """Each file and folder, and whether it is an input. A folder that is no input is not entered."""

    def is_input(path: Path) -> bool:
        if path.name.startswith(".") or path.name in ("__pycache__", "node_modules") or not os.access(path, os.R_OK):
            return False
        if not path.is_dir():
            return True
        # These files mark a Python environment, and the briefs, valuation or site that another command wrote.
        belongs_to_a_tool = any((path / name).exists() for name in ("pyvenv.cfg", MANIFEST))
        return not (belongs_to_a_tool or path.relative_to(root).as_posix() in NOT_FOR_QUARTO)

    for folder, folders, names in os.walk(root, followlinks=True):
        verdicts = {name: is_input(Path(folder, name)) for name in (*folders, *names)}
        folders[:] = [name for name in folders if verdicts[name]]
        yield from ((Path(folder, name), verdict) for name, verdict in verdicts.items())


def _authors(root: Path, files: dict[str, Path]) -> dict[str, Path]:
    """The author's own among the inputs, with the studies' notes, which become chapters."""
    notes = {path.relative_to(root).as_posix(): path for path in root.glob(f"data/*/{NOTES_NAME}") if path.is_file()}
    return notes | {
        name: path for name, path in files.items() if not (name.startswith(f"{GENERATED}/") or _is_ours(root, name))
    }


def _is_ours(root: Path, name: str) -> bool:
    """Whether some version of ours wrote it. The repository's own _quarto.yml and index.qmd may be edited."""
    if name in (CONFIGURATION, "index.qmd"):
        return False
    original = bundled() / name
    return is_former_copy(root, name) or (original.is_file() and original.read_bytes() == (root / name).read_bytes())


def _text_of(path: Path) -> str:
    """Notes may be in UTF-16, whose Latin letters are those of UTF-8 with zeros between them."""
    return path.read_text(encoding="utf-8-sig", errors="replace").replace("\0", "")


def _may_read_more(name: str, path: Path, left_out: Collection[str]) -> bool:
    """Whether this file could lead Quarto to anything but the inputs. `left_out` has the names of the other entries."""
    suffix = path.suffix.lower()
    if OPEN_ENDED_FILE.search(name):
        return True
    if suffix not in TEXTS or NEVER_READ.search(name):
        return False
    text = _text_of(path)
    try:
        blocks = [text] if suffix in YAML else YAML_BLOCK.findall(text)
        options = {option for block in blocks for option in _options(yaml.safe_load(block))}
    except (yaml.YAMLError, ValueError, RecursionError):
        return True
    if name == CONFIGURATION:
        options -= set(_options(yaml.safe_load((bundled() / CONFIGURATION).read_bytes())))
        options = {(keys, value) for keys, value in options if not _is_the_brand(keys)}
    if any(_is_open_ended(option, value) for option, value in options):
        return True
    texts = [value for _, value in options] + ([] if suffix in YAML else [_own_lines(name, text)])
    return any(OPEN_ENDED_TEXT.search(each) or _names_another_file(each, name, left_out) for each in texts)


def _is_the_brand(keys: tuple[str, ...]) -> bool:
    return keys[:1] == ("brand",) or keys[:2] == ("project", "brand")


def _own_lines(name: str, text: str) -> str:
    """A theme, layout or template that started as a copy of ours is judged by what the author changed."""
    if not (name.startswith(("report/", "templates/")) and (original := bundled() / name).is_file()):
        return text
    ours = set(_text_of(original).splitlines())
    return "\n".join(line for line in text.splitlines() if line not in ours)


def _options(parsed: object, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each value of a YAML document, with the keys that lead to it."""
    if isinstance(parsed, dict):
        for key, value in parsed.items():
            yield from _options(value, (*keys, str(key)))
    elif isinstance(parsed, list):
        for value in parsed:
            yield from _options(value, keys)
    else:
        yield keys, str(parsed)


def _is_open_ended(keys: tuple[str, ...], value: str) -> bool:
    is_fetched = bool(re.match(r"\w+://", value)) and not (keys and LINK_OPTION.fullmatch(keys[-1]))
    is_unsearched_page = value.lower().endswith(".md")
    changes = value.strip() in CHANGING_DATES
    return is_fetched or is_unsearched_page or changes or any(map(OPEN_ENDED_OPTION.fullmatch, keys))


def _names_another_file(text: str, name: str, left_out: Collection[str]) -> bool:
    text = COMMENT_OR_QUOTED_CODE.sub(" ", text) if name.endswith(MARKDOWN) else text
    text = unquote(WEB_ADDRESS.sub(" ", html.unescape(text)))
    # Where the disk has no such folder, the slash starts a unit such as "/mo", or a path within the project.
    if any(not path["top"] or os.path.lexists(path["top"]) for path in ABSOLUTE_PATH.finditer(text)):
        return True
    text = text.replace("\\", "/")
    if any(entry in text and re.search(rf"(?<![\w.-]){re.escape(entry)}", text) for entry in left_out):
        return True
    # A chapter's paths start from its own folder, and the notes' from their copy's. Others may start from the top.
    folder = posixpath.dirname(name) if name.endswith(".qmd") else f"{GENERATED}/study" * name.endswith(NOTES_NAME)
    paths = UPWARD_PATH.findall(text) if "../" in text else []
    return any(posixpath.normpath(posixpath.join(folder, path)).startswith("..") for path in paths)
