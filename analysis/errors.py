"""The one error that users see, and what they are told when a command fails."""

import errno
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import NamedTuple


class InputError(Exception):
    """A mistake in the user's input: where it is, its cause and its cure."""

    def __init__(self, where: object, cause: str, cure: str) -> None:
        super().__init__(str(where), cause, cure)

    def __str__(self) -> str:
        where, cause, cure = self.args
        return f"{where}: {cause} {cure}"

    @property
    def parts(self) -> Sequence["InputError"]:
        return [self]


class SeveralMistakes(InputError):
    def __init__(self, found: Sequence[InputError]) -> None:
        lines = "".join(f"\n  {error}" for error in found)
        super().__init__(f"{len(found)} mistakes", f"{lines}\n", "Correct them all, and run this again.")
        self._found = found

    def __reduce__(self) -> tuple[type, tuple[object]]:
        """A worker sends its error back as a pickle."""
        return type(self), (self._found,)

    @property
    def parts(self) -> Sequence[InputError]:
        return self._found


class Answer(NamedTuple):
    """A line of study.toml that would settle a question."""

    setting: str  # A key within a section is written as "columns.price".
    value: object
    remark: str = ""


class Unsettled(InputError):
    """The files could be read in several ways, and a setting must say which. The likeliest answer comes first."""

    def __init__(self, where: object, cause: str, cure: str, answers: Sequence[Answer] = ()) -> None:
        super().__init__(where, cause, cure)
        self.answers = tuple(answers)


class WrongSetting(InputError):
    """A setting that the tables contradict. Their readers do not know its line, which the loader adds."""

    def __init__(self, where: object, cause: str, cure: str, setting: str = "") -> None:
        super().__init__(where, cause, cure)
        self.setting = setting


class Mistakes:
    """Gathers mistakes, so that the user hears of them all at once."""

    def __init__(self) -> None:
        self.found: list[InputError] = []

    @contextmanager
    def noting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.found += error.parts

    def stop_if_any(self) -> None:
        distinct = list({str(error): error for error in self.found}.values())
        if len(distinct) > 1:
            raise SeveralMistakes(distinct)
        if distinct:
            raise distinct[0]


def explained(error: InputError | OSError) -> str:
    if isinstance(error, InputError):
        return str(error)
    where = error.filename2 or error.filename
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        cause = f"{where}: the disk is full." if where else "the disk is full."
        return f"{cause} Free some space, and run this again. Any earlier site is as it was."
    cure = "Check the path and its permissions, and close any program that has it open."
    return f"{where or 'a file'}: {error.strerror or error}. {cure}"


def suggestion(word: str, known: Iterable[str], otherwise: str) -> str:
    by_lower_case = {name.lower(): name for name in known}
    nearest = get_close_matches(word.lower(), by_lower_case, n=1, cutoff=0.6)
    return f'Did you mean "{by_lower_case[nearest[0]]}"?' if nearest else otherwise
