"""The parts of Quarto's brand format that we use, in each form that its schema allows."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from analysis import inputs, notice
from analysis.errors import InputError, Mistakes, suggestion
from analysis.present.colours import rgb

PARTS = ("meta", "logo", "color", "typography", "defaults")
COLOURS = (
    *("foreground", "background", "primary", "secondary", "tertiary", "success", "info", "warning", "danger"),
    *("light", "dark", "link"),
)
TYPOGRAPHY = ("fonts", "base", "headings", "monospace", "monospace-inline", "monospace-block", "link")
SIZES = ("medium", "small", "large")
OTHER_CSS_COLOUR = re.compile(r"(?i)(hwb|(ok)?l(ab|ch)|color(-mix)?|var|light-dark)\(.*\)|transparent|currentcolor")
LOGO_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
FONT_TYPES = (".ttf", ".otf")  # Typst and matplotlib read no web fonts.
SAFE_FAMILY = re.compile(r"\w[\w .+-]*")
WEIGHTS = {
    "thin": 100, "extra-light": 200, "ultra-light": 200, "light": 300, "normal": 400, "regular": 400, "medium": 500,
    "semi-bold": 600, "demi-bold": 600, "bold": 700, "extra-bold": 800, "ultra-bold": 800, "black": 900,
}  # fmt: skip
STYLES = ("normal", "italic", "oblique")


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
class Entry:
    """A value in a YAML file, which knows where it was written. One that is not there has the value None."""

    path: Path
    value: Any
    keys: tuple[str | int, ...] = ()

    @classmethod
    def read(cls, path: Path) -> "Entry":
        try:
            return cls(path, yaml.safe_load(inputs.used(path).read_bytes()))
        except (yaml.YAMLError, ValueError) as error:
            line = f"line {mark.line + 1}: " if (mark := getattr(error, "problem_mark", None)) else ""
            cure = 'Correct it; a colour such as "#7a1f3d" goes in quotes.'
            raise InputError(path, f"{line}this is not valid YAML.", cure) from None

    def __getitem__(self, key: str) -> "Entry":
        return Entry(self.path, self.value.get(key) if isinstance(self.value, dict) else None, (*self.keys, key))

    def parts(self) -> dict[str, "Entry"]:
        return {str(key): self[key] for key in self.value} if isinstance(self.value, dict) else {}

    def items(self) -> list["Entry"]:
        values = self.value if isinstance(self.value, list) else [] if self.value is None else [self.value]
        return [Entry(self.path, value, (*self.keys, number)) for number, value in enumerate(values)]

    def light(self) -> "Entry":
        """Quarto lets a value have a light and a dark form. Our pages are light."""
        return self["light"] if self.parts().keys() & {"light", "dark"} else self

    def mistake(self, cause: str, cure: str) -> InputError:
        node = yaml.compose(inputs.used(self.path).read_bytes(), yaml.SafeLoader)
        line = node.start_mark.line
        for key in self.keys:
            if isinstance(node, yaml.MappingNode):
                name, node = next((pair for pair in node.value if pair[0].value == str(key)), (node, node))
                line = name.start_mark.line
            elif isinstance(node, yaml.SequenceNode) and isinstance(key, int):
                line = (node := node.value[key]).start_mark.line
        return InputError(self.path, f"line {line + 1}: {cause}", cure)


def slips(brand: Entry) -> Iterator[InputError]:
    """What would otherwise be passed over in silence."""
    sections = {"color": ("palette", *COLOURS), "typography": TYPOGRAPHY}
    for section, known in ((brand, PARTS), *((brand[name], known) for name, known in sections.items())):
        if section.value is not None and not isinstance(section.value, dict):
            yield section.mistake("this must have named parts.", f"Use any of: {', '.join(known)}.")
        yield from _unknown_parts(section, known)
    yield from _unknown_parts(brand["logo"], ("images", *SIZES, "light", "dark", "path", "alt"))
    colours = [entry for name, entry in brand["color"].parts().items() if name in COLOURS]
    for entry in (*colours, *brand["color"]["palette"].parts().values()):
        for each in entry.parts().values() or [entry]:
            if each.value is None:
                cure = 'Put it in quotes, as in "#7a1f3d", since a bare # starts a comment.'
                yield each.mistake(f'"{entry.keys[-1]}" has no colour.', cure)


def _unknown_parts(section: Entry, known: Collection[str]) -> Iterator[InputError]:
    for name, entry in section.parts().items():
        if name not in known:
            cure = suggestion(name, known, f"Use any of: {', '.join(known)}.")
            yield entry.mistake(f'"{name}" is not a part of a brand here.', cure)


def colour(brand: Entry, role: str) -> str | None:
    """A colour may name one of the palette, or else another role."""
    from PIL import ImageColor

    named = {name: brand["color"][name].light() for name in COLOURS if brand["color"][name].value is not None}
    entry, seen = named.get(role), list[str]()
    named |= brand["color"]["palette"].parts()
    while entry and (name := str(entry.value)) in named:
        if name in seen:
            raise entry.mistake(f'the colour "{name}" is defined by itself.', 'Give it a value such as "#7a1f3d".')
        entry, seen = named[name], [*seen, name]
    if not entry or entry.value is None:
        return None
    try:
        rgb(name)
    except ValueError:
        if OTHER_CSS_COLOUR.fullmatch(name):
            notice(f'{entry.path}: {name} is not used. Give it as "#7a1f3d", rgb() or hsl().')
            return None
        cure = suggestion(name, [*named, *ImageColor.colormap], 'Write it as "#7a1f3d", or name one of the palette.')
        raise entry.mistake(f'"{name}" is not a colour.', cure) from None
    return name


def family(brand: Entry, use: str) -> str | None:
    """Of a list such as "Lato, sans-serif", only the first is taken."""
    entry = brand["typography"][use]
    entry = entry["family"] if isinstance(entry.value, dict) else entry
    if entry.value is None:
        return None
    if not SAFE_FAMILY.fullmatch(name := str(entry.value).partition(",")[0].strip(" \"'")):
        raise entry.mistake(f'"{entry.value}" is not the name of a font.', "Give one family, such as Open Sans.")
    return name


def logo(brand: Entry) -> Logo | None:
    images, whole = brand["logo"]["images"].parts(), brand["logo"]
    for entry in (each.light() for each in (*(whole[size] for size in SIZES), whole)):
        entry = images.get(str(entry.value), entry)
        if isinstance((location := entry["path"] if entry.parts() else entry).value, str):
            if not (file := _local_file(location, LOGO_TYPES)):
                return None
            content, suffix = inputs.used(file).read_bytes(), file.suffix.lower()
            if not _is_a_picture(content, suffix):
                raise location.mistake(f"{location.value} is damaged, or is another kind of file.", "Export it again.")
            return Logo(f"logo{suffix}", content, str(entry["alt"].value or "Logo"))
    return None


def _is_a_picture(content: bytes, suffix: str) -> bool:
    from PIL import Image

    try:
        if suffix == ".svg":
            return ElementTree.fromstring(content).tag.endswith("svg")
        Image.open(BytesIO(content), formats=[Image.registered_extensions()[suffix]]).load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return False
    return True


def font_files(brand: Entry, families: Collection[str], mistakes: Mistakes) -> tuple[FontFile, ...]:
    found: list[FontFile] = []
    for font in brand["typography"]["fonts"].items():
        if (name := str(font["family"].value)) not in families:
            continue
        if font["source"].value != "system" and not font["files"].items():
            notice(f"{brand.path}: fonts are not downloaded, so {name} shows only where it is installed.")
        for entry in font["files"].items():
            with mistakes.noting():
                if file := _local_file(location := entry["path"] if entry.parts() else entry, FONT_TYPES):
                    content = inputs.used(file).read_bytes()
                    face = _as_given(entry, *_own_face(content, location))
                    found.append(FontFile(name, f"brand-{len(found)}{file.suffix.lower()}", content, *face))
    return tuple(found)


def _own_face(content: bytes, location: Entry) -> tuple[str, str]:
    """The weight and style that the file itself declares, which are all that a plain list of files has."""
    from fontTools.ttLib import TTFont
    from PIL import ImageFont

    try:
        ImageFont.truetype(BytesIO(content)).getmask("Price $1,234")
        font = TTFont(BytesIO(content))
        for table in font.keys()[1:]:  # The first is no table, but the order of the glyphs.
            font.getTableData(table)
        ranges = [axis for axis in (font["fvar"].axes if "fvar" in font else ()) if axis.axisTag == "wght"]
        weight = font["OS/2"].usWeightClass if "OS/2" in font else WEIGHTS["normal"]
        style = "italic" if font["post"].italicAngle else "normal"
    except Exception:  # Damage can make a font's reader fail in any way.
        cure = "Replace it with a sound .ttf or .otf file."
        raise location.mistake(f"{location.value} is damaged, or is not a font.", cure) from None
    return f"{ranges[0].minValue:g} {ranges[0].maxValue:g}" if ranges else str(weight), style


def _as_given(entry: Entry, weight: str, style: str) -> tuple[str, str]:
    """The author's weight and style, where there are any, as CSS writes them."""
    if given := [part for each in entry["weight"].items() if each.value != "auto" for part in _ends(each)]:
        weight = " ".join(given)
    if (style := entry["style"].value or style) not in STYLES:
        raise entry["style"].mistake(f'"{style}" is not a style.', f"Use one of: {', '.join(STYLES)}.")
    return weight, style


def _ends(weight: Entry) -> Iterator[str]:
    for name in str(weight.value).split(".."):
        if not (name in WEIGHTS or name.isdecimal()):
            raise weight.mistake(f'"{name}" is not a weight.', suggestion(name, WEIGHTS, "Use 100 to 900."))
        yield str(WEIGHTS.get(name, name))


def _local_file(location: Entry, suffixes: Collection[str]) -> Path | None:
    """Nothing is fetched, so a file on the web is passed over."""
    path, unused = location.path.parent / str(location.value), f"{location.path}: {location.value} is not used"
    if "://" in str(location.value) or path.suffix.lower() not in suffixes:
        notice(f"{unused}. Give a local file that ends in {' or '.join(suffixes)}.")
    elif not inputs.is_file(path):
        notice(f"{unused}, since there is no such file.")
    else:
        return path
    return None
