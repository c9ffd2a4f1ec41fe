"""What to ask where a table has no price or no living area. A column is advised only if its header and values agree."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from analysis.errors import Answer, InputError, Unsettled, suggestion
from analysis.sales.columns import evidence
from analysis.sales.columns.vocabulary import GIVES_PRICE_AWAY, header_key, never_reason, role_of
from analysis.sales.columns.words import ELSEWHERE, ideas_in
from analysis.sales.reading.grid import Grid
from analysis.sales.reading.numbers import match_number
from analysis.settings import Settings

MOST_SHOWN = 3
ADJUSTED = re.compile("(?i)adj")
LOWEST_PRICE = 5000  # A column is suggested as the price by its values alone only if its median is higher.
MONEY = re.compile(r"cost|charge|rate|bill|rent|income|emiss|consum")
NAMED = {
    "living_area": re.compile(r"area|sq|surf|size|flache|met(er|re)|ar$"),
    "price": re.compile(r"amount|amt|consid|paid|pri[cxs]"),
}
NEVER = {
    "living_area": {ELSEWHERE, "land", "acres", "year", "built", "date", "price", "value", "id", "code", "zip", "fee"},
    "price": {"land", "acres", "year", "date", "area", "measure", "length", "id", "code", "zip", "fee"},
}
HINTS = {"living_area": {"area", "metric_area", "measure", "square", "length", "living"}, "price": {"price", "sale"}}


class Candidate(NamedTuple):
    place: int
    is_named: bool  # Its header points to the role too, and not only its values.


def require_roles(
    grid: Grid, found: set[str], settings: Settings, needs_price: bool, joins: Iterable[Answer] = ()
) -> None:
    """`joins` would each bring a living area."""
    missing = [role for role in ("price", "living_area") if role not in found and (role != "price" or needs_price)]
    for role in missing:
        words = role.replace("_", " ")
        if named := settings.named_columns.get(role):
            cure = suggestion(named, grid.headers, "Correct it under [columns] in study.toml.")
            raise InputError(grid.path, f'study.toml says that the {words} is "{named}", which is no column.', cure)
        if role == "living_area" and (offers := list(joins)):
            cause = f"the sales have no living area, but {offers[0].remark}."
            raise Unsettled(grid.path, cause, "Add it under [[joins]] in study.toml.", offers)
        cause, cure, answers = _explain(grid, role, words)
        if missing[1:] and not answers:  # With no price to try, this is the only chance to ask for the area.
            cause += f" {_explain(grid, 'living_area', 'living area')[0].replace('no', 'No', 1)}"
        raise Unsettled(grid.path, cause, cure, answers)


def _explain(grid: Grid, role: str, words: str) -> tuple[str, str, list[Answer]]:
    def shown(place: int) -> str:
        return evidence.with_samples(grid.headers[place], grid.cells[place])

    cause = f"no {words} column was recognised."
    if sum(bool(match_number(header)) for header in grid.headers) >= max(2, len(grid.headers) / 8):
        return f"{cause} The first row holds values, and no headers.", "Add a row of headers above it.", []
    if misfits := _with_role(grid, role):
        cause += f" The values of {', '.join(map(shown, misfits[:MOST_SHOWN]))} do not look like {words}s."
    likely = candidates(grid, role)[:MOST_SHOWN]
    likely = [each for each in likely if each.is_named] or likely
    answers = [
        Answer(f"columns.{role}", grid.headers[place], evidence.samples(grid.cells[place])) for place, _ in likely
    ]
    listed = " or ".join(shown(place) for place, _ in likely)
    if likely and likely[0].is_named:
        cure = f'If so, name it in study.toml: under [columns], {role} = "{answers[0].value}".'
        return f"{cause} By the values, it may be {listed}.", cure, answers
    cure = (
        f'If the table has one, name it in study.toml: under [columns], {role} = "HEADER". '
        "If another table has it, add that under [[joins]]."
    )
    if likely:
        return f"{cause} None is likely, though {listed} could be.", cure, answers
    return f"{cause} No {'other ' * bool(misfits)}column has values that fit one.", cure, []


def _is_named(header: str, role: str) -> bool:
    return bool(HINTS[role] & set(ideas_in(header)) or NAMED[role].search(header_key(header).replace("year", "")))


def _with_role(grid: Grid, role: str) -> list[int]:
    return [place for place, header in enumerate(grid.headers) if (found := role_of(header)) and role in found.role]


def candidates(grid: Grid, role: str) -> list[Candidate]:
    """Columns whose values fit and whose headers do not rule them out, the likeliest first."""
    other = "price" if role == "living_area" else "living_area"
    hinted = [place for place, header in enumerate(grid.headers) if _is_named(header, other)]
    partners = [evidence.rough_numbers(grid.cells[place]) for place in _with_role(grid, other) or hinted]
    partners = partners or list(_fitting(grid, other).values())
    scored = []
    for place, values in _fitting(grid, role).items():
        ideas = set(ideas_in(grid.headers[place]))
        is_hinted = _is_named(grid.headers[place], role)
        pairs = ((values, each) if role == "price" else (each, values) for each in partners if not each.equals(values))
        rises = (evidence.rank_correlation(evidence.without_rents(prices), areas) for prices, areas in pairs)
        rise = max(filter(None, rises), default=None)
        needs_no_rise = is_hinted or len(grid.cells) < evidence.ROWS_TO_JUDGE
        if needs_no_rise if rise is None else is_hinted or rise >= evidence.RISES:
            # Over many years, even the right area rises only a little with price.
            is_doubtful = not is_hinted or (role != "price" and rise is not None and rise < evidence.LEAST_RISE)
            scored.append((is_doubtful, ELSEWHERE in ideas, -(rise or 0), place))
    return [Candidate(place, not is_doubtful) for is_doubtful, *_, place in sorted(scored)]


def _fitting(grid: Grid, role: str) -> dict[int, pd.Series]:
    """By place, the numbers of each column that could take a role, going by itself."""
    found = {}
    for place, header in enumerate(grid.headers):
        ideas, cells = set(ideas_in(header)), grid.cells[place]
        is_barred = never_reason(header) not in ((None, GIVES_PRICE_AWAY) if role == "price" else (None,))
        # An adjusted sale price may be the only one that a table has, but a tax or a rent never is.
        is_barred |= ELSEWHERE in ideas and not ("price" in ideas and ADJUSTED.search(header))
        is_barred |= role == "living_area" and bool(MONEY.search(header_key(header)))
        if role_of(header) or ideas & NEVER[role] or is_barred or evidence.share_that(match_number, cells) < 0.5:
            continue
        values, is_hinted = evidence.rough_numbers(cells), _is_named(header, role)
        if role == "living_area":
            # Years and codes lie close together, while a market's larger homes are far larger than its smaller ones.
            varies_like_homes = values.quantile(0.9) > 1.3 * values.quantile(0.1)
            suits = evidence.acts_as_living_area(cells, None) and (is_hinted or varies_like_homes)
        else:
            says_price = "price" in ideas or bool(NAMED[role].search(header_key(header)))  # "Sales" may be a count.
            suits = says_price or values.median() >= LOWEST_PRICE
        if suits and len(values):
            found[place] = values
    return found
