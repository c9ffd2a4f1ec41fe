"""Slips in an author's text that Quarto would publish raw, or that would stop Typst with a dump of its own code."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import chain
from pathlib import Path

from analysis import inputs
from analysis.assets import GENERATED
from analysis.errors import InputError
from analysis.outputs.links import Site, anchors_in
from analysis.outputs.markdown_syntax import (
    ANY_SHORTCODE,
    FRONT_MATTER,
    NOT_MARKDOWN,
    Draft,
    blanked,
    pdf_name,
    plain_prose,
    prose,
)
from analysis.outputs.notes_template import TAG
from analysis.outputs.shortcodes import SHORTCODE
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
    r"<(?P<element>script|style)\b.*?</(?P=element)>|"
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
LISTED_PAGE = re.compile(r"[\w./-]+\.qmd\b")
MISTYPED = re.compile(
    r"\{ ?\{|\} ?\}|\{ ?%|%\}(?<!\d%\})|\{ ?< ?[A-Za-z]|\s> ?\}"
    r"""|(?:[{]|[(\[<] ?<) ?(?:result|figure|table) +[\w"][^=\n]*[ >}]"""
)
# The further ones are a value in single braces, and a comment with a single #.
MISTYPED_IN_NOTES = re.compile(rf"{MISTYPED.pattern}|\{{ ?(?:[a-z]+[_.][\w.]+ ?\}}|[\w.]+ ?\| ?\w)|\{{#\s")


def proofread(root: Path, drafts: Sequence[Draft], files: Mapping[str, bytes]) -> Iterator[InputError]:
    """`files` is the generated folder, which holds the drafts' copies too."""
    pages = [content.decode(errors="replace") for name, content in files.items() if name.endswith("md")]
    pages += [draft.text for draft in drafts if not draft.folder.startswith(GENERATED)]
    pages += [text for draft in drafts for text in _included(root, draft)]
    configuration = "\n".join(map(_text_of, inputs.files_matching(root, "_*.y*ml")))
    # The author may list further chapters in _quarto.yml, which Quarto renders where they are.
    listed = {posixpath.normpath(name) for name in LISTED_PAGE.findall(configuration)} - {"index.qmd"}
    listed = {name for name in sorted(listed) if not name.startswith(GENERATED) and inputs.is_file(root / name)}
    pages += [_text_of(root / name) for name in sorted(listed)]
    settings = "\n".join([*(draft.text for draft in drafts), configuration])
    labels = Counter(label for page in pages for label in LABEL.findall(prose(page)))
    known = {*labels, *(label for page in pages for label in LABEL_IN_CODE.findall(page))}
    is_extended = bool(MORE_SHORTCODES.search(settings) or inputs.files_matching(root, "_extensions/**/*.y*ml"))
    has_more_labels, cites = bool(MORE_LABELS.search(settings)), bool(CITES.search(settings))
    anchors = chain(known, ["refs"] * cites, chain.from_iterable(map(anchors_in, pages)))
    published = [*(f"{GENERATED}/{name}" for name in files), *listed, pdf_name(configuration)]
    site = Site(root, published, None if has_more_labels else anchors)
    for draft in drafts:
        yield from _unknown_shortcodes(draft, is_extended)
        yield from _at_names(draft, known, has_more_labels, cites)
        if not draft.path.name.lower().startswith("readme"):
            yield from _mistyped_braces(draft)
            yield from site.broken_links(draft)
        for label in dict.fromkeys(LABEL.findall(prose(draft.text))):
            if labels[label] > 1 and not draft.path.name.startswith("_"):
                yield draft.mistake(label, f'the label "{label}" is used twice.', "Choose another.", last=True)


def _text_of(path: Path) -> str:
    return inputs.used(path).read_text(encoding="utf-8", errors="replace")


def _included(root: Path, draft: Draft) -> Iterator[str]:
    """The text that comes from outside the chapters' folder, and so has no copy."""
    for name in INCLUDE.findall(prose(draft.text)):
        if not (within := draft.in_project(name)).startswith(GENERATED) and inputs.is_file(root / within):
            yield _text_of(root / within)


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


def _mistyped_braces(draft: Draft) -> Iterator[InputError]:
    """Jinja has its own say on the braces of the notes. An unclosed shortcode of ours has been reported already."""
    is_notes, text = draft.is_notes, plain_prose(draft.typed)
    if block := FRONT_MATTER.match(draft.typed):  # Closing braces are YAML's own there.
        text = blanked(blanked(block[0], NOT_MARKDOWN), r"(?<![>}])\}+|(?<!\S)#[^\n]*") + text[block.end() :]

    def without_shortcode(match: re.Match[str]) -> str:
        line = text[text.rfind("\n", 0, match.start()) + 1 : match.end()] + text[match.end() :].partition("\n")[0]
        is_uneven = match[0].startswith("{{{") != match[0].endswith("}}}") and line.count("{") != line.count("}")
        return ("}}" if is_uneven else "  ") + blanked(match[0][2:], ".+")

    text = blanked(ANY_SHORTCODE.sub(without_shortcode, text), SHORTCODE)
    text = blanked(text, TAG) if is_notes else text
    ended = 0
    for slip in (MISTYPED_IN_NOTES if is_notes else MISTYPED).finditer(text):
        if slip.start() >= ended:
            name = re.match(r"[\W\s]*([\w-]*)", draft.typed[slip.start() :])
            meant = get_close_matches(name[1] if name else "", (*OUR_SHORTCODES, *QUARTOS_SHORTCODES), n=1, cutoff=0.8)
            usual = "{{ median_price | money }}" if is_notes else "{{< result STUDY median_price money >}}"
            example = f"{{{{< {meant[0]} ... >}}}}" if meant else "{## so ##}" if slip[0][:2] == "{#" else usual
            cure = f"Write it as {example}, or put it in backticks to show it as typed."
            yield draft.mistake_at(slip.start(), "these braces would be printed as they are.", cure)
            ended = slip.start() + len(text[slip.start() :].partition("\n")[0])
