"""Slips in an author's text that Quarto would publish raw, or that would stop Typst with a dump of its own code."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from urllib.parse import unquote

from analysis import inputs
from analysis.assets import GENERATED
from analysis.errors import InputError
from analysis.outputs.markdown_syntax import ANY_SHORTCODE, COMMENT_OR_CODE, IMAGE, blanked, line_at, prose
from analysis.present.templating import nearest

OUR_SHORTCODES = ("result", "figure", "table")
QUARTOS_SHORTCODES = (
    *("version", "var", "meta", "env", "pagebreak", "kbd", "video", "include", "embed", "placeholder", "lipsum"),
    *("contents", "brand"),
)
KINDS = "fig|tbl|lst|tip|nte|wrn|imp|cau|thm|lem|cor|prp|cnj|def|exm|exr|sol|rem|alg|eq|sec"
LABEL = re.compile(rf"\{{(?:[^{{}}\n]*\s)?#((?:{KINDS})-[\w-]+)(?=[\s}}])")
LABEL_IN_CODE = re.compile(rf"""(?:label[:=]|^[ \t]*```+[ \t]*\{{[^#\n]*#)\s*["']?((?:{KINDS})-[\w-]+)""", re.MULTILINE)
# Pandoc reads this as a citation, and Quarto then takes those that start with a kind as cross-references.
AT_NAME = re.compile(r"(?<![\w\\.])@(\w(?:\w|[:.#$%&+?<>~/-](?=\w))*)")
NOT_CITED = (
    r"\]\([^)\n]*\)|<[^<>\s][^<>]*>|\{[^{}\n]*\}|\$\$.*?\$\$"  # These are addresses, HTML, attributes and equations.
    r"|^ {0,3}\[[^\]^\n]+\]:[^\n]*|^(?: {4}|\t)[^\n]*"  # These define links, or may be indented code.
)
NUMBERED_EXAMPLE = re.compile(r"^\(?@([\w-]+)[.)] ", re.MULTILINE)
SHORTCODE_NAME = re.compile(r"(?<!\{)\{\{<\s*([\w-]+)")
INCLUDE = re.compile(r"""^[ \t]*\{\{<\s*include\s+["']?(.+?)["']?\s*>\}\}""", re.MULTILINE)
CITES = re.compile(r"^\s*(bibliography|references):", re.MULTILINE)
# These bring labels or shortcodes that cannot be known before Quarto runs, so only its own warnings can judge them.
MORE_LABELS = re.compile(r"\{\{<\s*embed|^\s*crossref:|output: *asis", re.MULTILINE)
MORE_SHORTCODES = re.compile(r"^\s*shortcodes:", re.MULTILINE)


@dataclass(frozen=True)
class Draft:
    """One of the author's files."""

    path: Path
    typed: str
    text: str  # This is what Quarto will read, with our shortcodes and any Jinja expanded.
    folder: str  # Its links start from this folder of the project.

    def mistake(self, token: str, cause: str, cure: str, *, last: bool = False) -> InputError:
        """The line is that of `token` in what was typed, if it is there."""
        found = list(re.finditer(rf"{re.escape(token)}(?![\w-])", blanked(self.typed, COMMENT_OR_CODE)))
        line = f"line {line_at(self.typed, found[-1 if last else 0].start())}: " if found else ""
        return InputError(self.path, line + cause, cure)


def proofread(root: Path, drafts: Sequence[Draft], files: Mapping[str, bytes]) -> Iterator[InputError]:
    """`files` is the generated folder, which holds the drafts' copies too."""
    pages = [content.decode(errors="replace") for name, content in files.items() if name.endswith("md")]
    pages += [draft.text for draft in drafts if not draft.folder.startswith(GENERATED)]
    pages += [text for draft in drafts for text in _included(root, draft)]
    settings = "\n".join([*(draft.text for draft in drafts), *map(_text_of, inputs.files_matching(root, "_*.y*ml"))])
    labels = Counter(label for page in pages for label in LABEL.findall(prose(page)))
    known = {*labels, *(label for page in pages for label in LABEL_IN_CODE.findall(page))}
    is_extended = bool(MORE_SHORTCODES.search(settings) or inputs.files_matching(root, "_extensions/**/*.y*ml"))
    for draft in drafts:
        yield from _unknown_shortcodes(draft, is_extended)
        yield from _at_names(draft, known, bool(MORE_LABELS.search(settings)), bool(CITES.search(settings)))
        yield from _images(root, draft, files)
        for label in dict.fromkeys(LABEL.findall(prose(draft.text))):
            if labels[label] > 1 and not draft.path.name.startswith("_"):
                yield draft.mistake(label, f'the label "{label}" is used twice.', "Choose another.", last=True)


def _text_of(path: Path) -> str:
    return inputs.used(path).read_text(encoding="utf-8", errors="replace")


def _included(root: Path, draft: Draft) -> Iterator[str]:
    """The text that comes from outside the chapters' folder, and so has no copy."""
    for name in INCLUDE.findall(prose(draft.text)):
        if not (within := _in_project(name, draft)).startswith(GENERATED) and inputs.is_file(root / within):
            yield _text_of(root / within)


def _in_project(address: str, draft: Draft) -> str:
    return posixpath.normpath(posixpath.join(draft.folder, address)).lstrip("/")


def _unknown_shortcodes(draft: Draft, is_extended: bool) -> Iterator[InputError]:
    known = (*OUR_SHORTCODES, *QUARTOS_SHORTCODES)
    for shortcode in SHORTCODE_NAME.finditer(prose(draft.text)):
        if (name := shortcode[1]) in known or (is_extended and not get_close_matches(name, OUR_SHORTCODES, cutoff=0.9)):
            continue
        cure = nearest(name.lower(), known, "Correct it, or put it in backticks to show it as typed.")
        yield draft.mistake(shortcode[0], f'there is no shortcode "{name}".', cure)


def _at_names(draft: Draft, labels: set[str], has_more_labels: bool, cites: bool) -> Iterator[InputError]:
    text = blanked(blanked(prose(draft.text), ANY_SHORTCODE), NOT_CITED)
    for name in dict.fromkeys(AT_NAME.findall(text)):
        label = name[0].lower() + name[1:]
        # A cell with several figures numbers their labels.
        if {label, re.sub(r"-\d+$", "", label)} & labels or name in NUMBERED_EXAMPLE.findall(text):
            continue
        if re.match(f"({KINDS})-", label):
            if not has_more_labels:
                cure = nearest(label, sorted(labels), f"Give that label to something, as in {{#{label}}}.")
                yield draft.mistake(f"@{name}", f'nothing has the label "{label}".', cure)
        elif not (cites or has_more_labels):
            cure = f"Write \\@{name} to print it as it is."
            yield draft.mistake(f"@{name}", f'"@{name}" would be read as a citation.', cure)


def _images(root: Path, draft: Draft, files: Mapping[str, bytes]) -> Iterator[InputError]:
    if draft.path.name.startswith("_"):
        return  # An included file's links start from the chapter that includes it.
    for _, address, _ in IMAGE.findall(prose(draft.text)):
        name = _in_project(unquote(address.strip("<> ")), draft)
        if re.match(r"<?\w\w+:|.*\{\{<", address) or not posixpath.splitext(name)[1]:
            continue
        is_generated = name.startswith(f"{GENERATED}/")
        if not (name.removeprefix(f"{GENERATED}/") in files if is_generated else inputs.is_file(root / name)):
            beside = (path.name for path in inputs.files_matching(draft.path.parent, "*"))
            cure = nearest(posixpath.basename(name), beside, "Put it beside this file, or correct its name.")
            yield draft.mistake(address, f'there is no image "{address}".', cure)
