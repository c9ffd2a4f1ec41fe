"""Changes to a project's _quarto.yml, made by its structure and so for any way of writing it.

They work on YAML's nodes, since PyYAML would load some values, such as `lang: no`, otherwise than Quarto does.
"""

from contextlib import suppress

import yaml

CONFIGURATION = "_quarto.yml"
SCRIPTS = ("pre-render", "post-render")
SITE_FORMAT = "html"


def for_a_copy(written: bytes) -> tuple[bytes, list[str]]:
    """The configuration without pre-render and post-render, which we do ourselves, and the formats that it names."""
    if not (document := _parsed(written)):
        return written, [SITE_FORMAT]
    if isinstance(project := _option(document, "project"), yaml.MappingNode):
        project.value = [(key, value) for key, value in project.value if key.value not in SCRIPTS]
    formats = _option(document, "format")
    names = [formats] if isinstance(formats, yaml.ScalarNode) else formats.value if formats else []
    names = [each[0] if isinstance(each, tuple) else each for each in names]
    known = [name.value for name in names if isinstance(name, yaml.ScalarNode) and name.value]
    return yaml.serialize(document, encoding="utf-8", allow_unicode=True), known or [SITE_FORMAT]


def with_output_folder(written: bytes, old: str, new: str) -> bytes:
    """Only the one value is replaced, so the author's comments and layout stay."""
    folder = _option(_option(_parsed(written), "project"), "output-dir")
    if not folder or folder.value != old:
        return written
    text = written.decode()
    return (text[: folder.start_mark.index] + new + text[folder.end_mark.index :]).encode()


def _parsed(written: bytes) -> yaml.Node | None:
    with suppress(yaml.YAMLError, UnicodeDecodeError):  # Quarto will say what is wrong, and where.
        return yaml.compose(written.decode(), yaml.SafeLoader)
    return None


def _option(section: yaml.Node | None, name: str) -> yaml.Node | None:
    pairs = section.value if isinstance(section, yaml.MappingNode) else ()
    return next((value for key, value in pairs if key.value == name), None)
