"""A study's notes.md: the author's commentary, with the results as plain data."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote
from uuid import uuid4

from analysis import inputs
from analysis.errors import InputError, Mistakes
from analysis.outputs.markdown_syntax import ANY_SHORTCODE, IMAGE, as_one_chapter, line_at, prose
from analysis.outputs.own_chapters import front_matter
from analysis.outputs.quotes import quotable, ways_to_write, with_named_rows
from analysis.outputs.shortcodes import Call, replace_calls
from analysis.present.templating import environment, render
from analysis.results import Results
from analysis.sales.reading.grid import encoding_of

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".svg", ".gif", ".webp"}
DEFAULT_HEADING = "# Notes from the author\n\n"


def read_notes(path: Path) -> str:
    return inputs.used(path).read_text(encoding=encoding_of(path))


def images_in(text: str, notes: Path) -> dict[str, Path]:
    """The images that the notes show, by the address they are given there."""
    images = {}
    for match in IMAGE.finditer(prose(text)):
        path = notes.parent / unquote(match[2].strip("<>"))
        inside = path.resolve().is_relative_to(notes.parent.resolve())
        if not (inside and inputs.is_file(path) and path.suffix.lower() in IMAGE_SUFFIXES):
            typed = read_notes(notes)
            line = f"line {line_at(typed, typed.index(match[2]))}: " if match[2] in typed else ""
            cause = f'{line}the image "{match[2]}" is not a picture in this folder.'
            raise InputError(notes, cause, "Put a PNG, JPEG or SVG beside the notes, and give its name.")
        images[match[2]] = path
    return images


def notes_chapter(
    path: Path, results: Results, expand: Callable[[Call], str], mistakes: Mistakes
) -> tuple[str, dict[str, bytes]]:
    """The chapter's Markdown, and the images that it needs beside it. `expand` answers its shortcodes."""
    held: dict[str, Call | str] = {}

    def hold(shortcode: Call | str) -> str:
        """Jinja would take a shortcode for its own, and may yet leave it out. Later lines keep their numbers."""
        held[token := uuid4().hex] = shortcode
        line_breaks = shortcode.count("\n") if isinstance(shortcode, str) else shortcode.line_breaks
        return token + ("{##" + "\n" * line_breaks + "##}" if line_breaks else "")

    def release(token: re.Match[str]) -> str:
        with mistakes.noting():
            return shortcode if isinstance(shortcode := held[token[0]], str) else expand(shortcode)
        return ""

    written = replace_calls(read_notes(path), path, hold, mistakes)
    text = _rendered(ANY_SHORTCODE.sub(lambda shortcode: hold(shortcode[0]), written), path, results)
    images = images_in(text, path)
    names = {address: f"notes-{n}{images[address].suffix.lower()}" for n, address in enumerate(images, 1)}
    text = IMAGE.sub(lambda match: f"{match[1]}{names.get(match[2], match[2])}{match[3] or ''})", text)
    text = re.sub("|".join(held), release, text) if held else text
    heading = "" if text.lstrip().startswith(("# ", "---")) else DEFAULT_HEADING
    text = as_one_chapter(heading + text, "title" in front_matter(text, path))
    return text, {names[address]: inputs.used(image).read_bytes() for address, image in images.items()}


def _rendered(template: str, path: Path, results: Results) -> str:
    jinja, data, filters = environment(), with_named_rows(quotable(results)), ways_to_write(results)
    jinja.filters |= filters
    return render(lambda: jinja.from_string(template), path, {**data, "study": data}, filters)
