"""Mistakes in study.toml, each with its line and its cure. No message repeats a value that may hold a secret."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from analysis.errors import InputError, suggestion
from analysis.roles import ROLES
from analysis.toml_statements import Keys, Statement, line_of

PATTERNS = {
    "url": "it must start with https:// or http://",
    "server": "it must start with https:// or http://",
    "token_env": "it must be the name of an environment variable, and never the token itself",
    "file": "it must be a file's name, with no folder",
    "currency": "it must be up to four characters, with no digit or space",
    "date_format": "it must hold the year, as %Y or %y",
    "label": "it must have a letter or a digit",
}
KINDS = {
    "string": "text in quotes",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "date": "a date such as 2024-01-31",
    "list": "a list in square brackets",
    "dict": "a [section] of keys and values",
    "model": "a [section] of keys and values",
}


class SettingError(InputError):
    """Its line is 0 where that is not known, as for settings that came from Python."""

    def __init__(self, where: object, line: int, cause: str, cure: str) -> None:
        super().__init__(where, f"line {line}: " * bool(line) + cause, cure)
        self.line = line

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker sends its error back as a pickle."""
        where, cause, cure = self.args
        return type(self), (where, self.line, cause.removeprefix(f"line {self.line}: "), cure)


def mistake_in(
    where: Path | str, keys: Sequence[str | int], cause: str, cure: str, word: str | None = None
) -> SettingError:
    """`keys` lead to the setting, and `word` is the key or the value within it that is wrong."""
    line = None
    with suppress(OSError, UnicodeDecodeError):
        line = line_of(where.read_text(encoding="utf-8-sig"), keys, word) if isinstance(where, Path) else None
    return SettingError(where, line or 0, cause, cure)


def not_toml(where: Path, statement: Statement) -> SettingError:
    if statement.fault.startswith("Cannot"):
        return SettingError(where, statement.line, "this was already given above.", "Keep one.")
    cure = 'Correct that line; text goes in straight quotes, as in title = "My town".'
    return SettingError(where, statement.line, f"this is not valid TOML: {statement.fault}.", cure)


def problems(model: type[BaseModel], values: Mapping[str, Any]) -> dict[Keys, list[Mapping[str, Any]]]:
    """By where each lies. A value that may be of several kinds has a problem for each kind."""
    found: dict[Keys, list[Mapping[str, Any]]] = {}
    try:
        model.model_validate(values)
    except ValidationError as error:
        for problem in error.errors():
            found.setdefault(_keys_of(problem, values), []).append(problem)
    return {
        keys: each
        for keys, each in found.items()
        if not (len(each[0]["loc"]) > len(keys) and any(_is_within(other, keys) for other in found))
    }


def _is_within(keys: Keys, outer: Keys) -> bool:
    return len(keys) > len(outer) and keys[: len(outer)] == outer


def _keys_of(problem: Mapping[str, Any], values: Any) -> Keys:
    """Pydantic's path also has the names of types, which are in no file."""
    keys = []
    for part in problem["loc"]:
        if part in (values if isinstance(values, Mapping) else range(len(values)) if isinstance(values, list) else ()):
            keys.append(part)
            values = values[part]
    return (*keys, problem["loc"][-1]) if problem["type"] == "missing" else tuple(keys)


def explain(
    model: type[BaseModel], found: Mapping[Keys, list[Mapping[str, Any]]], where: Path | str
) -> Iterator[SettingError]:
    explained = {keys: _explain(model, keys, each) for keys, each in found.items()}
    for keys, (cause, cure) in explained.items():
        # A misspelt key also makes the right one missing, and the misspelling is the better message.
        beside = (cure for other, (_, cure) in explained.items() if other[:-1] == keys[:-1])
        if found[keys][0]["type"] == "missing" and f'Did you mean "{keys[-1]}"?' in beside:
            continue
        yield mistake_in(where, keys, cause, cure) if keys else _of_the_whole(where, cause, cure)


def _of_the_whole(where: Path | str, cause: str, cure: str) -> SettingError:
    """A rule that spans several settings names the one that breaks it."""
    named = re.search(r'"(.+)"|and (\w+) is one', cause)
    return mistake_in(where, (), cause, cure, named and (named[1] or named[2]))


def _explain(model: type[BaseModel], keys: Keys, found: list[Mapping[str, Any]]) -> tuple[str, str]:
    problem = found[0]
    place = [key if "://" not in key else "..." for key in keys if isinstance(key, str)]
    name = ".".join(place)
    if problem["type"] == "extra_forbidden" or "[key]" in problem["loc"]:
        known = tuple(ROLES) if place[:-1] == ["columns"] else _keys_at(model, place[:-1])
        if place[:-1] and place[-1] in model.model_fields:
            return f'"{name}" is not a setting.', f"Move {place[-1]} above the first [section]."
        return f'"{name}" is not a setting.', suggestion(place[-1], known, f"Use one of: {', '.join(known)}.")
    if problem["type"] == "missing":
        return f'"{name}" is missing.', "Add it."
    if problem["type"] == "literal_error":
        choices, given = re.findall(r"'(.+?)'", problem["ctx"]["expected"]), str(problem["input"])
        listed = "Use one of: " + ", ".join(f'"{choice}"' for choice in choices) + "."
        shown = f'"{given}"' if isinstance(problem["input"], str) and "://" not in given else "that"
        return f'"{name}" cannot be {shown}.', suggestion(given, choices, listed)
    if problem["type"] == "list_type" and isinstance(problem["input"], Mapping):
        return f'"{name}" is a list of sections.', f"Write its header as [[{name}]]."
    reason = " or ".join(dict.fromkeys(_reason(each, place) for each in found)).replace(" or it should be", " or")
    return f'"{name}" is not valid: {reason}.' if name else f"{reason}.", "Correct it or remove it."


def _reason(problem: Mapping[str, Any], place: list[str]) -> str:
    if problem["type"] == "string_pattern_mismatch" and place[-1] in PATTERNS:
        return PATTERNS[place[-1]]
    if kind := KINDS.get(re.sub(r"_(type|parsing|from_\w+)$", "", problem["type"])):
        return f"it should be {kind}"
    reason = re.sub("^Input ", "it ", problem["msg"].removeprefix("Value error, "))
    return reason[0].lower() + reason[1:]


def _keys_at(section: Any, place: list[str]) -> tuple[str, ...]:
    for key in place:
        annotation = section.model_fields[key].annotation
        section = next(kind for kind in (*get_args(annotation), annotation) if hasattr(kind, "model_fields"))
    return tuple(section.model_fields)
