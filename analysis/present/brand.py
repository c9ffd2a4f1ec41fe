"""The firm's look, from Quarto's _brand.yml. Its colours are darkened until they can be read on white."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from analysis import inputs
from analysis.errors import InputError, Mistakes, suggestion
from analysis.present import brand_file
from analysis.present.brand_file import Entry, FontFile, Logo
from analysis.present.colours import hue_gap, readable
from analysis.sources import Source

FILE_NAMES = ("_brand.yml", "_brand.yaml", "_brand/_brand.yml", "_brand/_brand.yaml")
INK, PRIMARY, ACCENT, FONT = "#1d2731", "#14608f", "#d55e00", "Source Sans 3"
TEXT_CONTRAST, BODY_CONTRAST = 4.5, 7  # These are WCAG 2's levels AA and AAA.
LEAST_HUE_GAP = 0.12  # A line and the mark on it must be this far apart on the colour wheel.


@dataclass(frozen=True)
class Look:
    ink: str = INK
    primary: str = PRIMARY
    accent: str = ACCENT
    font: str = FONT
    heading_font: str = FONT
    font_files: tuple[FontFile, ...] = ()
    logo: Logo | None = None
    link: str | None = None

    def files(self) -> dict[str, bytes]:
        """By path, beside the theme."""
        fonts = {f"fonts/{font.name}": font.content for font in self.font_files}
        return fonts | ({self.logo.name: self.logo.content} if self.logo else {})

    def applied_to(self, name: str, content: bytes) -> bytes:
        """A file of the theme or the layout, with the firm's colours and fonts in place of ours."""
        if self == PLAIN or not name.endswith((".scss", ".css", ".typ")):
            return content
        text = content.decode("utf-8-sig")
        if name.endswith("fonts.css"):
            return (text + "".join(font_face(font, f"fonts/{font.name}") for font in self.font_files)).encode()

        def restyled(line: str) -> str:
            ours = {INK: self.ink, PRIMARY: self.link if self.link and "link" in line else self.primary}
            family = self.heading_font if "heading" in line else self.font
            line = re.sub("|".join(ours), lambda colour: ours[colour[0]], line)
            return line if family == FONT else line.replace(f'"{FONT}",', f'"{family}", "{FONT}",')

        return "".join(map(restyled, text.splitlines(keepends=True))).encode()


PLAIN = Look()


def font_face(font: FontFile, address: str) -> str:
    described = f'font-family: "{font.family}"; font-weight: {font.weight}; font-style: {font.style};'
    return f'@font-face {{ {described} src: url("{address}"); }}\n'


def find_look(*folders: Path) -> Look:
    """From the first folder that has a brand file, or whose _quarto.yml names one."""
    for folder in folders:
        option = _brand_option(folder / "_quarto.yml")
        if option.value is False:
            return PLAIN
        if isinstance(option.value, dict):
            return _look_of(option)
        if isinstance(option.value, str):
            if not inputs.is_file(named := folder / option.value.lstrip("/")):
                beside = (path.name for path in inputs.files_matching(named.parent, "*.y*ml"))
                cure = suggestion(named.name, beside, "Correct its name.")
                raise option.mistake(f'there is no brand file "{option.value}".', cure)
            return _look_of(Entry.read(named))
        for name in FILE_NAMES:
            if inputs.is_file(folder / name):
                return _look_of(Entry.read(folder / name))
    return PLAIN


def look_for(source: Source) -> Look:
    """A brand file may lie with the study's settings or tables, in their project, or in the current folder."""
    beside = [path.parent for path in (source.settings_path, source.tables[0]) if path]
    project = [folder for folder in source.tables[0].resolve().parents[1:3] if inputs.is_file(folder / "_quarto.yml")]
    return find_look(*beside, *project, Path())


def _brand_option(path: Path) -> Entry:
    """It may name a file, hold the brand itself, or be false. Quarto prefers the one at the top to the project's."""
    options = Entry(path, None)
    with suppress(InputError):  # Quarto will say what is wrong, and where.
        options = Entry.read(path) if inputs.is_file(path) else options
    return (options["project"]["brand"] if options["brand"].value is None else options["brand"]).light()


def _look_of(brand: Entry) -> Look:
    mistakes, colours, families, logo = Mistakes(), {}, {}, None
    mistakes.found += brand_file.slips(brand)
    for role, contrast in (("primary", TEXT_CONTRAST), ("link", TEXT_CONTRAST), ("foreground", BODY_CONTRAST)):
        with mistakes.noting():
            if colour := brand_file.colour(brand, role):
                colours[role] = readable(colour, contrast)
    for use in ("base", "headings"):
        with mistakes.noting():
            families[use] = brand_file.family(brand, use)
    with mistakes.noting():
        logo = brand_file.logo(brand)
    font = families.get("base") or FONT
    headings, primary = families.get("headings") or font, colours.get("primary", PRIMARY)
    files = brand_file.font_files(brand, {font, headings} - {FONT}, mistakes)
    mistakes.stop_if_any()
    accent = PRIMARY if hue_gap(primary, ACCENT) < LEAST_HUE_GAP else ACCENT
    return Look(colours.get("foreground", INK), primary, accent, font, headings, files, logo, colours.get("link"))
