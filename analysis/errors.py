"""The one error that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """A mistake in the user's input: where it is, its cause and its cure."""

    def __init__(self, where: object, cause: str, cure: str) -> None:
        super().__init__(str(where), cause, cure)

    def __str__(self) -> str:
        where, cause, cure = self.args
        return f"{where}: {cause} {cure}"


def suggestion(word: str, known: Iterable[str], otherwise: str) -> str:
    by_lower_case = {name.lower(): name for name in known}
    nearest = get_close_matches(word.lower(), by_lower_case, n=1, cutoff=0.6)
    return f'Did you mean "{by_lower_case[nearest[0]]}"?' if nearest else otherwise
