"""What to tell the user when a table has no price or no living area. No column is advised unless its values fit."""

import re

import pandas as pd

from analysis.errors import InputError, suggestion
from analysis.sales.columns import evidence
from analysis.sales.columns.vocabulary import GIVES_PRICE_AWAY, never_reason, role_of
from analysis.sales.columns.words import ELSEWHERE, ideas_in
from analysis.sales.reading.grid import Grid
from analysis.sales.reading.numbers import match_number
from analysis.settings import Settings

MOST_SHOWN = 3
ADJUSTED = re.compile("(?i)adj")
LOWEST_PRICE = 5000  # A column is suggested as the price by its values alone only if its median is higher.
NEVER = {
    "living_area": {ELSEWHERE, "land", "acres", "year", "built", "date", "price", "value", "id", "code", "zip", "fee"},
    "price": {"land", "acres", "year", "date", "area", "measure", "length", "id", "code", "zip", "fee"},
}
HINTS = {"living_area": {"area", "metric_area", "measure", "square", "length", "living"}, "price": {"price", "sale"}}


def require_roles(grid: Grid, found: set[str], settings: Settings, needs_price: bool) -> None:
    for role in ("price", "living_area"):
        if role in found or (role == "price" and not needs_price):
            continue
        words = role.replace("_", " ")
        if named := settings.named_columns.get(role):
            cure = suggestion(named, grid.headers, "Correct it under [columns] in study.toml.")
            raise InputError(grid.path, f'study.toml says that the {words} is "{named}", which is no column.', cure)
        raise InputError(grid.path, *_explain(grid, role, words))


def _explain(grid: Grid, role: str, words: str) -> tuple[str, str]:
    def shown(places: list[int]) -> str:
        return ", ".join(evidence.with_samples(grid.headers[place], grid.cells[place]) for place in places[:MOST_SHOWN])

    cause = f"no {words} column was recognised."
    if sum(bool(match_number(header)) for header in grid.headers) >= max(2, len(grid.headers) / 8):
        return f"{cause} The first row holds values, and no headers.", "Add a row of headers above it."
    if misfits := _with_role(grid, role):
        cause += f" The values of {shown(misfits)} do not look like {words}s."
    if likely := _likely(grid, role):
        cure = f'If so, name it in study.toml: under [columns], {role} = "{grid.headers[likely[0]]}".'
        return f"{cause} By the values, it may be {' or '.join(shown([each]) for each in likely[:MOST_SHOWN])}.", cure
    cure = (
        f'If the table has one, name it in study.toml: under [columns], {role} = "HEADER". '
        "If another table has it, add that under [[joins]]."
    )
    return f"{cause} No {'other ' * bool(misfits)}column has values that fit one.", cure


def _with_role(grid: Grid, role: str) -> list[int]:
    return [place for place, header in enumerate(grid.headers) if (found := role_of(header)) and role in found.role]


def _likely(grid: Grid, role: str) -> list[int]:
    """Columns whose values fit and whose headers do not rule them out, the likeliest first."""
    other = "price" if role == "living_area" else "living_area"
    hinted = [place for place, header in enumerate(grid.headers) if HINTS[other] & set(ideas_in(header))]
    partners = [evidence.rough_numbers(grid.cells[place]) for place in _with_role(grid, other) or hinted]
    partners = partners or list(_fitting(grid, other).values())
    scored = []
    for place, values in _fitting(grid, role).items():
        ideas = set(ideas_in(grid.headers[place]))
        is_hinted = bool(ideas & HINTS[role])
        pairs = ((values, each) if role == "price" else (each, values) for each in partners if not each.equals(values))
        rises = (evidence.rank_correlation(evidence.without_rents(prices), areas) for prices, areas in pairs)
        rise = max(filter(None, rises), default=None)
        needs_no_rise = is_hinted or len(grid.cells) < evidence.ROWS_TO_JUDGE
        if needs_no_rise if rise is None else rise >= evidence.RISES:
            scored.append((not is_hinted, ELSEWHERE in ideas, -(rise or 0), place))
    return [place for *_, place in sorted(scored)]


def _fitting(grid: Grid, role: str) -> dict[int, pd.Series]:
    """By place, the numbers of each column that could take a role, going by itself."""
    found = {}
    for place, header in enumerate(grid.headers):
        ideas, cells = set(ideas_in(header)), grid.cells[place]
        is_barred = never_reason(header) not in ((None, GIVES_PRICE_AWAY) if role == "price" else (None,))
        # An adjusted sale price may be the only one that a table has, but a tax or a rent never is.
        is_barred |= ELSEWHERE in ideas and not ("price" in ideas and ADJUSTED.search(header))
        if role_of(header) or ideas & NEVER[role] or is_barred or evidence.share_that(match_number, cells) < 0.5:
            continue
        values, is_hinted = evidence.rough_numbers(cells), bool(ideas & HINTS[role])
        if role == "living_area":
            # Years and codes lie close together, while a market's larger homes are far larger than its smaller ones.
            varies_like_homes = values.quantile(0.9) > 1.3 * values.quantile(0.1)
            suits = evidence.acts_as_living_area(cells, None) and (is_hinted or varies_like_homes)
        else:
            suits = is_hinted or values.median() >= LOWEST_PRICE
        if suits and len(values):
            found[place] = values
    return found
