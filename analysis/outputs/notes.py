"""A study's notes.md: the author's commentary, with the results as plain data."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote
from uuid import uuid4

from analysis import inputs
from analysis.assets import GENERATED
from analysis.errors import InputError, Mistakes
from analysis.outputs.links import ELSEWHERE, downloads_from, links_in, with_addresses
from analysis.outputs.markdown_syntax import ANY_SHORTCODE, Draft, as_one_chapter
from analysis.outputs.notes_template import rendered
from analysis.outputs.own_chapters import front_matter
from analysis.outputs.quotes import quotable, ways_to_write, with_named_rows
from analysis.outputs.shortcodes import Call, replace_calls
from analysis.present.templating import nearest
from analysis.results import Results
from analysis.sales.reading.grid import encoding_of

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".svg", ".gif", ".webp"}
DEFAULT_HEADING = "# Notes from the author\n\n"


def read_notes(path: Path) -> str:
    return inputs.used(path).read_text(encoding=encoding_of(path))


def images_in(text: str, notes: Path, mistakes: Mistakes | None = None) -> dict[str, Path]:
    """The images that the notes show, by the address they are given there. Without `mistakes`, any stops the work."""
    images, found = {}, mistakes or Mistakes()
    for link in links_in(text):
        if not link.is_picture or (link.is_html and ELSEWHERE.match(link.address)):
            continue
        images[link.address] = path = notes.parent / unquote(link.address)
        inside = path.resolve().is_relative_to(notes.parent.resolve())
        if not (inside and inputs.is_file(path) and path.suffix.lower() in IMAGE_SUFFIXES):
            beside = [each.name for each in inputs.files_matching(notes.parent, "*") if each.suffix in IMAGE_SUFFIXES]
            cure = nearest(path.name, beside, "Put a PNG, JPEG or SVG beside the notes, and give its name.")
            cause = f'the image "{link.address}" is not a picture in this folder.'
            draft = Draft(notes, read_notes(notes), text, "")
            places = [each.start for each in links_in(draft.typed) if each.address == link.address]
            found.found += [draft.mistake_at(place, cause, cure) for place in places] or [
                InputError(notes, cause, cure)
            ]
            del images[link.address]
    if not mistakes:
        found.stop_if_any()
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
    template, data = (
        ANY_SHORTCODE.sub(lambda shortcode: hold(shortcode[0]), written),
        with_named_rows(quotable(results)),
    )
    text = rendered(template, path, {**data, "study": data}, ways_to_write(results), mistakes)
    images = images_in(text, path, mistakes)
    names = {address: f"notes-{n}{images[address].suffix.lower()}" for n, address in enumerate(images, 1)}
    text = with_addresses(text, downloads_from(f"{GENERATED}/study") | names)
    text = re.sub("|".join(held), release, text) if held else text
    heading = "" if text.lstrip().startswith(("# ", "---")) else DEFAULT_HEADING
    text = as_one_chapter(heading + text, "title" in front_matter(text, path))
    return text, {names[address]: inputs.used(image).read_bytes() for address, image in images.items()}
