"""The firm's look, from Quarto's _brand.yml. Its colours are darkened until they can be read on white."""

import colorsys
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from analysis import inputs, notice
from analysis.errors import InputError
from analysis.sources import Source

if TYPE_CHECKING:
    from brand_yml import Brand

FILE_NAMES = ("_brand.yml", "_brand.yaml", "_brand/_brand.yml", "_brand/_brand.yaml")
INK, PRIMARY, ACCENT, FONT = "#1d2731", "#14608f", "#d55e00", "Source Sans 3"
TEXT_CONTRAST, BODY_CONTRAST = 4.5, 7  # These are WCAG 2's levels AA and AAA.
LEAST_HUE_GAP = 0.12  # A line and the mark on it must be this far apart on the colour wheel.
LOGO_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
FONT_TYPES = (".ttf", ".otf")  # Typst and matplotlib read no web fonts.
SAFE_FAMILY = re.compile(r"\w[\w .+-]*")


@dataclass(frozen=True)
class Logo:
    name: str
    content: bytes
    alt: str


@dataclass(frozen=True)
class FontFile:
    family: str
    name: str
    content: bytes
    weight: str
    style: str


@dataclass(frozen=True)
class Look:
    ink: str = INK
    primary: str = PRIMARY
    accent: str = ACCENT
    font: str = FONT
    heading_font: str = FONT
    font_files: tuple[FontFile, ...] = ()
    logo: Logo | None = None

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
        ours = {INK: self.ink, PRIMARY: self.primary}

        def restyled(line: str) -> str:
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
        named = _brand_option(folder / "_quarto.yml") if inputs.is_file(folder / "_quarto.yml") else None
        if named is False:
            return PLAIN
        for name in [named] if isinstance(named, str) else FILE_NAMES:
            if inputs.is_file(folder / name):
                return _read(folder / name)
    return PLAIN


def look_for(source: Source) -> Look:
    """A brand file may lie with the study's settings or tables, in their project, or in the current folder."""
    beside = [path.parent for path in (source.settings_path, source.tables[0]) if path]
    project = [folder for folder in source.tables[0].resolve().parents[1:3] if inputs.is_file(folder / "_quarto.yml")]
    return find_look(*beside, *project, Path())


@inputs.recorded
def _brand_option(path: Path) -> object:
    try:
        return _light(yaml.safe_load(path.read_bytes()).get("brand"))
    except (yaml.YAMLError, AttributeError):  # Quarto will say what is wrong, and where.
        return None


def _light(value: Any) -> Any:
    """Quarto lets a value have a light and a dark form. Our pages are light."""
    if isinstance(value, dict):
        has_modes = value and value.keys() <= {"light", "dark"}
        return _light(value.get("light")) if has_modes else {key: _light(each) for key, each in value.items()}
    return value


def _read(path: Path) -> Look:
    from brand_yml import Brand  # It is slow to load, and most studies have no brand.

    try:
        given = yaml.safe_load(inputs.used(path).read_bytes()) or {}
        used = {key: _light(given[key]) for key in ("color", "logo", "typography") if key in given}
        brand = Brand.model_validate(used)
        colours, typography = brand.color, brand.typography
        primary = readable(colours.primary, TEXT_CONTRAST) if colours and colours.primary else PRIMARY
        ink = readable(colours.foreground, BODY_CONTRAST) if colours and colours.foreground else INK
    except (yaml.YAMLError, ValueError, TypeError) as error:
        cause = " ".join(str(error).split("For further")[0].split("[type=")[0].split())
        raise InputError(path, f"this is no valid brand file: {cause}.", "Correct it, or remove it.") from None
    font = _family(typography.base.family if typography and typography.base else None, path) or FONT
    headings = _family(typography.headings.family if typography and typography.headings else None, path) or font
    hues = [colorsys.rgb_to_hls(*_rgb(colour))[0] for colour in (primary, ACCENT)]
    is_alike = min(gap := abs(hues[0] - hues[1]), 1 - gap) < LEAST_HUE_GAP
    files = _font_files(brand, {font, headings} - {FONT}, path)
    return Look(ink, primary, PRIMARY if is_alike else ACCENT, font, headings, files, _logo(brand, path))


def _family(name: str | None, path: Path) -> str | None:
    if name and not SAFE_FAMILY.fullmatch(name):
        raise InputError(path, f'"{name}" is not the name of one font.', "Give one family, such as Open Sans.")
    return name


def _local_file(location: Any, brand_file: Path, suffixes: Any) -> Path | None:
    """Nothing is fetched, so a file on the web is passed over."""
    path = brand_file.parent / str(location.root)
    if not isinstance(location.root, Path) or path.suffix.lower() not in suffixes:
        notice(f"{brand_file}: {location.root} is not used. Give a local file that ends in {' or '.join(suffixes)}.")
        return None
    if not inputs.is_file(path):
        notice(f"{brand_file}: {location.root} is not used, since there is no such file.")
        return None
    return path


def _logo(brand: "Brand", path: Path) -> Logo | None:
    sizes = (getattr(brand.logo, size, None) for size in ("medium", "small", "large"))
    resource: Any = next(filter(None, sizes), brand.logo)
    if not hasattr(resource, "path") or not (file := _local_file(resource.path, path, LOGO_TYPES)):
        return None
    return Logo(f"logo{file.suffix.lower()}", inputs.used(file).read_bytes(), resource.alt or "Logo")


def _font_files(brand: "Brand", families: set[str], path: Path) -> tuple[FontFile, ...]:
    found: list[FontFile] = []
    for font in brand.typography.fonts if brand.typography else ():
        if font.family in families and font.source in ("google", "bunny"):
            notice(f"{path}: fonts are not downloaded, so {font.family} shows only where it is installed.")
        for file in getattr(font, "files", ()) if font.family in families else ():
            if local := _local_file(file.path, path, FONT_TYPES):
                name, weight = f"brand-{len(found)}{local.suffix.lower()}", str(file.weight)
                found.append(FontFile(font.family, name, inputs.used(local).read_bytes(), weight, file.style))
    return tuple(found)


def _rgb(colour: str) -> tuple[float, ...]:
    from PIL import ImageColor

    return tuple(channel / 255 for channel in ImageColor.getrgb(colour)[:3])


def contrast_with_white(colour: str) -> float:
    """As WCAG 2 defines it, from 1 to 21."""
    red, green, blue = (each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in _rgb(colour))
    return 1.05 / (0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05)


def readable(colour: str, contrast: float) -> str:
    """The lightest shade of the colour that has this contrast with white."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*_rgb(colour))
    shades = (colorsys.hls_to_rgb(hue, lightness * percent / 100, saturation) for percent in range(100, -1, -1))
    codes = ("#" + "".join(f"{round(255 * channel):02x}" for channel in shade) for shade in shades)
    return next(code for code in codes if contrast_with_white(code) >= contrast)
