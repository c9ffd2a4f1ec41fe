"""Estimates and their comparables, as CSV."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from analysis.present import claims, phrases
from analysis.present.escape import to_csv
from analysis.present.markup.spreadsheet import plain_cell
from analysis.results import Results
from analysis.results.homes import Home, Roll
from analysis.roles import ROLES
from analysis.sales.columns.predictors import STREET
from analysis.sales.homes import USE
from analysis.sales.segments import names_a_group

KEPT_FACTS = ("id", "address", "assessed_value")  # These are printed beside the estimates, where homes have them.
FACTS = ("id", "address", "sale_date", "property_type", *phrases.MAIN_FACTS, "concessions")


def estimates_csv(homes: Sequence[Home]) -> str:
    return to_csv(estimate_rows(homes))


def estimate_rows(homes: Sequence[Home]) -> list[list[object]]:
    """The header, and then a row for each home."""
    named = [key for key in KEPT_FACTS if any(pd.notna(home.facts.get(key)) for home in homes)]
    columns: dict[str, list[object]] = {"row": [home.facts["row"] for home in homes]}
    columns |= {key: [plain_cell(home.facts.get(key)) for home in homes] for key in named}
    for name in ("estimate", "low", "high"):
        columns[name] = [(amount := getattr(home, name)) and round(amount) for home in homes]
    columns["valued_at"] = [home.valued_at for home in homes]
    if any(home.asking for home in homes):
        columns["asking_price"] = [plain_cell(home.asking) for home in homes]
        columns["verdict"] = list(map(claims.asking_verdict, homes))
    if any(home.likely for home in homes):
        for name in ("price", "low", "high"):
            columns[f"likely_{name}"] = [home.likely and round(getattr(home.likely, name)) for home in homes]
    if any(home.opinion for home in homes):
        columns["preparers_opinion"] = [plain_cell(home.opinion) for home in homes]
    columns["note"] = [phrases.home_note(home, by_header=True) for home in homes]
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def roll_csv(roll: Roll) -> str:
    return to_csv(_roll_rows(roll))


def _roll_rows(roll: Roll) -> Iterator[list[object]]:
    parcels = roll.parcels
    named = [key for key in KEPT_FACTS if parcels[key].notna().any()]
    yield ["row", *named, "estimate", "low", "high", "valued_at", "note"]
    cells = pd.concat([parcels[["row", *named]], parcels[["estimate", "low", "high"]].astype(float).round()], axis=1)
    dates = (roll.valued_at if is_valued else None for is_valued in parcels["estimate"].notna())
    notes = map(partial(phrases.note_of, by_header=True), parcels["notes"], parcels["lacking"])
    for row, day, note in zip(cells.itertuples(index=False), dates, notes, strict=True):
        yield [*map(plain_cell, row), day, note]


def comparables_csv(homes: Sequence[Home]) -> str:
    """A line for each comparable of each home, with every adjustment of its grid."""
    pairs = [(home, rank, each) for home in homes for rank, each in enumerate(home.comparables, 1)]
    facts = [key for key in FACTS if any(pd.notna(each.sale.get(key)) for _, _, each in pairs)]
    lines = list(dict.fromkeys(line for _, _, each in pairs for line in each.lines))
    header = ["row", "rank", "sale_file", "sale_row", *facts, "distance", "price"]
    header += [*(f"adjustment: {line}" for line in lines), "adjusted_price", "net", "gross", "weight", "weak"]
    header += [*(f"rate: {line}" for line in lines), "from_preparer"]
    rows = [
        [
            *(home.facts["row"], rank, each.sale["file"], each.sale["row"]),
            *(each.sale.get(key) for key in facts),
            None if each.distance is None else round(each.distance, 3),
            each.sale["price"],
            *map(each.lines.get, lines),
            each.adjusted_price,
            *(round(share, 4) for share in (each.net, each.gross, each.weight)),
            "; ".join(each.weaknesses),
            *(each.adjustments[line].rate if line in each.adjustments else None for line in lines),
            "; ".join(line for line, entry in each.adjustments.items() if entry.is_preparers),
        ]
        for home, rank, each in pairs
    ]
    return to_csv([header, *(list(map(plain_cell, row)) for row in rows)])


def candidates_csv(results: Results) -> str:
    return to_csv(candidate_rows(results))


def candidate_rows(results: Results) -> list[list[object]]:
    """The header, and then each home's sales that are next in line, with the name that makes one a comparable."""
    assert results.homes
    pairs = [(home, rank, each) for home in results.homes.all for rank, each in enumerate(home.candidates, 1)]
    sites = [column.key for column in results.homes.columns if names_a_group(column) and column.key != STREET]
    facts = [key for key in (*FACTS, *sites) if any(pd.notna(each.sale.get(key)) for _, _, each in pairs)]
    names = [key if key in FACTS or key in ROLES else results.sales.headers[key][0] for key in facts]
    has_several_files = results.sales.frame["file"].nunique() > 1
    rows = [
        [
            *(home.facts["row"], rank, f"{each.sale['file']} " * has_several_files + f"row {each.sale['row']}"),
            *(each.sale["file"], each.sale["row"], *map(each.sale.get, facts)),
            None if each.distance is None else round(each.distance, 3),
            *(each.sale["price"], round(each.gross, 4), "; ".join(each.weaknesses)),
        ]
        for home, rank, each in pairs
    ]
    header = ["row", "rank", USE, "sale_file", "sale_row", *names, "distance", "price", "gross", "weak"]
    return [list(header), *(list(map(plain_cell, row)) for row in rows)]
