"""Where each statement of a TOML file stands, which tomllib does not say. It still does all the parsing."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

Keys = tuple[str | int, ...]
Parsed = dict[str, Any] | tomllib.TOMLDecodeError
# Such a line starts a statement, unless it lies within a longer value.
MAY_START = re.compile(r"""^(?=[ \t]*(?:[^\s#{}\]"'\d]|["'\d][^\n]*=))""", re.MULTILINE)
POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")


@dataclass(frozen=True)
class Statement:
    """A [header], or a key with its value."""

    line: int
    text: str
    keys: Keys = ()  # A number stands for one of several [[tables]].
    fault: str = ""  # If it is not valid TOML, this says why.


def statements(text: str) -> Iterator[Statement]:
    """The reading goes on after a fault. Those under a faulty header have no keys."""
    table: Keys | None = ()
    counts = Counter[Keys]()
    for line, written, parsed in _parsed(text):
        is_header = written.lstrip().startswith("[")
        if isinstance(parsed, tomllib.TOMLDecodeError):
            table = None if is_header else table
            yield Statement(line + (_line_in(parsed) or 1) - 1, written, fault=POSITION.sub("", str(parsed)))
        elif is_header:
            table, names = (), _first_keys(parsed)
            for number, name in enumerate(names, 1):
                table = (*table, name)
                counts[table] += number == len(names) and written.lstrip().startswith("[[")
                table = (*table, counts[table] - 1) if counts[table] else table
            yield Statement(line, written, table)
        elif parsed:
            yield Statement(line, written, () if table is None else (*table, *_first_keys(parsed)))


def read(text: str) -> tuple[dict[str, Any], list[Statement]]:
    """All that can be read, and the statements that cannot."""
    try:
        return tomllib.loads(text), []
    except tomllib.TOMLDecodeError as error:
        first = Statement(_line_in(error) or 1, text, fault=POSITION.sub("", str(error)))
    sound, faults, is_lost = "", [], False
    for statement in statements(text):
        if statement.keys and isinstance(clash := _loaded(sound + statement.text), tomllib.TOMLDecodeError):
            statement = Statement(statement.line, statement.text, fault=POSITION.sub("", str(clash)))
        is_lost = bool(statement.fault) if statement.text.lstrip().startswith("[") else is_lost
        if statement.fault:
            faults.append(statement)
        elif not is_lost:
            sound += statement.text
    values = _loaded(sound)
    return values if isinstance(values, dict) else {}, faults or [first]


def line_of(text: str, keys: Sequence[str | int], word: str | None = None) -> int | None:
    """The line of a key, or else of the nearest table that holds it. `word` is a key or a value within it."""
    found, keys = [each for each in statements(text) if each.keys], tuple(keys)
    if word is not None:
        spelt = re.compile(rf"""(?m)^[^#\n]*?(?<![\w-]){re.escape(word)}(?![\w-])""")
        as_a_whole = re.compile(rf"""(["']){re.escape(word)}\1|(?m:^|[{{,.])[ \t]*{re.escape(word)}[ \t]*[=\].]""")
        named = [each for each in found if _agree([key for key in each.keys if isinstance(key, str)], keys)]
        for each in named:
            if as_a_whole.search(each.text) and (match := spelt.search(each.text)):
                return each.line + each.text.count("\n", 0, match.end())
    for length in range(len(keys), 0, -1):
        for each in found:
            if each.keys[:length] == keys[:length]:
                return each.line + _lines_into(each.text, keys[len(each.keys) :])
    return None


def _agree(one: Sequence[object], other: Sequence[object]) -> bool:
    return all(ours == theirs for ours, theirs in zip(one, other, strict=False))


def _lines_into(text: str, keys: Keys) -> int:
    """How far down a list of inline tables these keys lead."""
    position = 0
    for key in keys:
        pattern = r"\{" if isinstance(key, int) else rf"""(?<![\w-]){re.escape(key)}["']?[ \t]*="""
        found = list(re.compile(pattern).finditer(text, position))[key if isinstance(key, int) else 0 :]
        position = found[0].start() if found else position
    return text.count("\n", 0, position)


def _parsed(text: str) -> Iterator[tuple[int, str, Parsed]]:
    pieces, line = [piece for piece in MAY_START.split(text) if piece], 1
    while pieces:
        count, parsed = _first_statement(pieces)
        # If it ran into the end, or into another statement, the fault is that it was never closed.
        if isinstance(parsed, tomllib.TOMLDecodeError) and count > 1:
            if not _line_in(parsed):
                count, parsed = 1, _loaded(pieces[0])
            elif "=" in (last := pieces[count - 1]).partition("\n")[0] or last.lstrip().startswith("["):
                count, parsed = count - 1, _loaded(pieces[0])
        written, pieces = "".join(pieces[:count]), pieces[count:]
        yield line, written, parsed
        line += written.count("\n")


def _first_statement(pieces: list[str]) -> tuple[int, Parsed]:
    """A value that is still open at the end of one piece goes on into the next. Returns how many it takes."""
    count, parsed = 1, _loaded(pieces[0])
    while isinstance(parsed, tomllib.TOMLDecodeError) and not _line_in(parsed) and count < len(pieces):
        parsed = _loaded("".join(pieces[: (count := count + 1)]))
    return count, parsed


def _loaded(text: str) -> Parsed:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        return error


def _line_in(error: tomllib.TOMLDecodeError) -> int | None:
    position = POSITION.search(str(error))
    return int(position[1]) if position and position[1] else None


def _first_keys(parsed: object) -> tuple[str, ...]:
    """The parts of a dotted key."""
    if not isinstance(parsed, dict) or len(parsed) != 1:
        return ()
    ((key, value),) = parsed.items()
    return (key, *_first_keys(value))
