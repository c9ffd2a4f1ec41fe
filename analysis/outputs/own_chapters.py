"""The author's chapters, copied into the generated folder with their shortcodes expanded.

Quarto reads the listed chapters before pre-render. Listing the originals would stop it once one was deleted.
For the same reason a copy that it cannot read is never written: mending the original would not help.
"""

import json
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path

import yaml

from analysis import inputs, notice
from analysis.assets import GENERATED
from analysis.errors import InputError, Mistakes
from analysis.outputs.links import downloads_from, with_addresses
from analysis.outputs.markdown_syntax import FRONT_MATTER, Draft, as_one_chapter, line_at, prose, top_headings
from analysis.outputs.proofread import INCLUDE
from analysis.outputs.shortcodes import Call, Shortcodes, replace_calls

FOLDER = "report/chapters"
PART_OF = "part-of"
MISTYPED = 0.75  # A name this similar to a study's is a typo. Any other is taken for a study that was removed.


@dataclass(frozen=True)
class OwnFile:
    name: str  # The name is relative to the generated folder.
    draft: Draft
    study: str | None  # A chapter joins this study's part of the book.


def copy_chapters(
    root: Path, files: dict[str, bytes], shortcodes: Shortcodes, studies: list[str], mistakes: Mistakes
) -> list[OwnFile]:
    """The copies are at the same depth as the originals, so relative links hold. Returns the Markdown files."""
    folder, copied = root / FOLDER, []
    for path in inputs.files_matching(folder, "**/*"):
        name = path.relative_to(folder).as_posix()
        if path.name.startswith("."):
            continue
        with mistakes.noting():
            if name in files:
                raise InputError(path, "a generated file has this name.", "Rename yours.")
            if path.suffix.lower() not in (".qmd", ".md"):
                files[name] = inputs.used(path).read_bytes()
            elif own := _copy(path, name, root, shortcodes, studies, mistakes):
                files[name] = own.draft.text.encode()
                copied.append(own)
    included = {posixpath.basename(name) for own in copied for name in INCLUDE.findall(own.draft.typed)}
    for path in (own.draft.path for own in copied):
        if path.suffix.lower() == ".md" and path.name not in included and not re.match("(?i)_|readme", path.name):
            cure = f"Rename it {path.stem}.qmd, or _{path.name} to keep it out."
            mistakes.found.append(InputError(path, "only a .qmd file becomes a chapter.", cure))
    return copied


def is_chapter(path: Path) -> bool:
    return path.suffix.lower() == ".qmd" and not path.name.startswith("_")


def _copy(
    path: Path, name: str, root: Path, shortcodes: Shortcodes, studies: list[str], mistakes: Mistakes
) -> OwnFile | None:
    typed, folder = _read(path), posixpath.dirname(name)
    fields = front_matter(typed, path)
    _check_part(Draft(path, typed, typed, folder), fields, studies)
    if (study := fields.get(PART_OF)) is not None and study not in studies:
        notice(f'{path} is left out, since it is part of "{study}" and the studies are: {", ".join(studies)}.')
        return None
    _check_includes(typed, path, root, mistakes)
    linked = with_addresses(typed, downloads_from(posixpath.join(GENERATED, folder), path.parent))
    text = replace_calls(linked, path, partial(shortcodes.expand, folder=folder), mistakes)
    if is_chapter(path):
        text = as_one_chapter(text, "title" in fields)
        if not ("title" in fields or top_headings(typed) or INCLUDE.match(prose(typed).lstrip())):
            cure = 'Start it with a line such as "# Our view".'
            mistakes.found.append(InputError(path, "line 1: this chapter has no heading.", cure))
    return OwnFile(name, Draft(path, typed, text, posixpath.join(GENERATED, folder)), study)


def _check_part(draft: Draft, fields: Mapping[str, str], studies: list[str]) -> None:
    for key in fields.keys() - {PART_OF}:
        if get_close_matches(key.lower(), [PART_OF], cutoff=MISTYPED):
            raise draft.mistake(key, f'"{key}" is not an option.', f'Did you mean "{PART_OF}"?')
    if (study := fields.get(PART_OF)) is not None and study not in studies:
        by_lower_case = {name.lower(): name for name in studies}
        if meant := get_close_matches(study.lower(), by_lower_case, n=1, cutoff=MISTYPED):
            cure = f'Did you mean "{by_lower_case[meant[0]]}"? If you have removed the study, delete this chapter.'
            raise draft.mistake(PART_OF, f'there is no study "{study}".', cure)


def home_page(root: Path, files: dict[str, bytes], shortcodes: Shortcodes, mistakes: Mistakes) -> list[Draft]:
    """index.qmd is rendered where it is, so report/shortcodes.lua looks its results up in a file of answers."""
    answers, drafts = {}, []

    def answer(call: Call) -> str:
        if call.kind != "result":
            cure = f"Put it in a chapter in {FOLDER}/."
            raise call.mistake(f"a {call.kind} cannot be placed on the home page.", cure)
        options = sorted(f"{key}={value}" for key, value in call.options.items())
        answers[" ".join([*call.words, *options])] = shortcodes.expand(call, "")
        return ""

    if inputs.is_file(page := root / "index.qmd"):
        with mistakes.noting():
            drafts.append(Draft(page, typed := _read(page), replace_calls(typed, page, answer, mistakes), ""))
    files["_home-page.json"] = json.dumps(answers).encode()
    return drafts


def _read(path: Path) -> str:
    try:
        return inputs.used(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(path, f"line {line}: this file is not UTF-8.", "Save it again as UTF-8.") from None


def front_matter(text: str, path: Path) -> Mapping[str, str]:
    if not (block := FRONT_MATTER.match(text)):
        return {}
    first_line = line_at(text, block.start(1))
    try:
        fields = yaml.compose(block[1], yaml.SafeLoader)
    except yaml.YAMLError as error:
        line = first_line + (mark.line if (mark := getattr(error, "problem_mark", None)) else 0)
        cure = "Correct it; text that holds a colon or a shortcode goes in quotes."
        raise InputError(path, f"line {line}: this is not valid YAML.", cure) from None
    found: dict[str, str] = {}
    for key, value in fields.value if isinstance(fields, yaml.MappingNode) else ():
        if str(key.value) in found:
            line = first_line + key.start_mark.line
            raise InputError(path, f'line {line}: "{key.value}" is given twice.', "Keep one.")
        found[str(key.value)] = str(value.value)
    return found


def _check_includes(text: str, path: Path, root: Path, mistakes: Mistakes) -> None:
    for include in INCLUDE.finditer(text):
        name = include[1]
        if not inputs.is_file(root / name.lstrip("/") if name.startswith("/") else path.parent / name):
            cause = f'line {line_at(text, include.start())}: there is no "{name}" to include.'
            mistakes.found.append(InputError(path, cause, "Correct its name."))
