"""Tables of estimates and of the facts behind them. A home is named by its row unless addresses are asked for."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from analysis.present import claims, formats, phrases
from analysis.present.formats import Voice, capital
from analysis.present.markup.table import Col, Link, Table, filled
from analysis.present.tables.grid import MAIN_FACTS
from analysis.results import Results
from analysis.results.homes import Home, Likely
from analysis.sales.table import Column

PRINTED = 15
MOST_ASSUMED = 10  # The table of facts names this many, and counts the rest.
ON_OFFER = {"Status": "status", "Days on market": "days_on_market", "Town": "city", "Neighbourhood": "neighborhood"}


def _name(row: pd.Series, results: Results) -> Link:
    return Link(phrases.home_name(row, results, "Row"), phrases.home_link(row, results.settings.show_addresses))


def estimates(results: Results, voice: Voice) -> Table | None:
    return _estimates(results, voice, results.homes.given, "Estimates, in the order given") if results.homes else None


def listings(results: Results, voice: Voice) -> Table | None:
    caption = "Homes on offer, the asking price that is lowest within its own range first"
    return _estimates(results, voice, results.homes.listings, caption) if results.homes else None


def _estimates(results: Results, voice: Voice, homes: Sequence[Home], caption: str) -> Table:
    features = [phrases.home_features(home.facts, results.sales) for home in homes]

    def described(home: Home, facts: str) -> str:
        return " ".join(
            f"{capital(part)}." for part in (facts, _on_offer(home.facts), phrases.home_note(home, named=2)) if part
        )

    def against(home: Home) -> str | None:
        verdict = "" if claims.asking_verdict(home) == "within" else f", {claims.asking_verdict(home)}"
        return None if home.asking_premium is None else formats.percent(home.asking_premium, 0, True) + verdict

    estimate = Col("Estimate", [home.estimate for home in homes], voice.money)
    ranges = [
        f"{voice.money(home.low)} to {voice.money(home.high)}" if home.low and home.high else None for home in homes
    ]
    shown = [Col("Home", [_name(home.facts, results) for home in homes]), estimate, Col("90% range", ranges, str)]
    amounts = {"Estimate": "estimate", "Low": "low", "High": "high"}
    full = [Col("Home", [_name(home.facts, results) for home in homes]), Col("Features", features)]
    full += filled([Col(header, [_given(home.facts, key) for home in homes]) for header, key in ON_OFFER.items()])
    full += [
        Col(header, [(amount := getattr(home, name)) and round(amount) for home in homes])
        for header, name in amounts.items()
    ]
    if any(home.asking for home in homes):
        asking = Col("Asking price", [home.asking for home in homes], voice.exact)
        shown[1:1] = [asking, Col("Gap", list(map(against, homes)), str)]  # A phone shows only the first columns.
        full += [asking, Col("Verdict", [claims.asking_verdict(home) for home in homes])]
    if any(home.likely for home in homes):
        shown.append(Col("Likely price (90% range)", [home.likely for home in homes], partial(_likely, voice=voice)))
        full += [
            Col(f"Likely {name}", [home.likely and round(getattr(home.likely, name)) for home in homes])
            for name in ("price", "low", "high")
        ]
    shown.append(Col("Description", list(map(described, homes, features))))
    return Table(
        caption,
        shown,
        note="The gap is the asking price over our estimate." * any(home.asking for home in homes),
        most=PRINTED,
        unfolds=True,
        csv_columns=[*full, Col("Note", [phrases.home_note(home) for home in homes])],
    )


def _likely(likely: Likely, voice: Voice) -> str:
    return f"{voice.money(likely.price)} ({voice.money(likely.low)} to {voice.money(likely.high)})"


def _given(row: pd.Series, key: str) -> object:
    return None if pd.isna(row.get(key)) else row[key]


def _on_offer(row: pd.Series) -> str:
    """A listing's status and its time on the market."""
    status, days = _given(row, "status"), row.get("days_on_market")
    parts = [str(status)] if status else []
    parts += [] if pd.isna(days) else [f"{formats.counted(round(days), 'day')} on the market"]
    return ", ".join(parts) if row["listing"] else ""


def facts(results: Results, voice: Voice, home: Home | None = None) -> Table | None:
    """Two facts to a line, the given ones first."""
    if home is None:
        return None
    sales = results.sales
    columns = [column for column in _main_first(results) if column.kind != "date" and column.key not in phrases.COMPASS]
    given = [
        (column.label, text) for column in columns if (text := phrases.fact(home.facts, column.key, sales)) is not None
    ]
    assumed = [
        (column.label, f"{phrases.fact(pd.Series(home.assumed), column.key, sales)} (assumed)")
        for column in columns
        if column.key in home.assumed
    ]
    if sales.column("latitude"):
        has_point = pd.notna(home.facts["latitude"])
        (given if has_point else assumed).insert(
            len(given) * has_point, ("Exact place", "as on the map" if has_point else "as for similar homes (assumed)")
        )
    left_out = len(assumed[MOST_ASSUMED:])
    cells: list[tuple[str, str]] = [*given, *assumed[:MOST_ASSUMED]]
    cells += [("", "")] * (len(cells) % 2)
    halves = cells[: len(cells) // 2], cells[len(cells) // 2 :]
    note = "A fact that was not given is assumed to be as in the most similar homes." if assumed else ""
    return Table(
        "The facts used",
        [
            Col(header, [cell[side] for cell in half])
            for half in halves
            for side, header in enumerate(("Fact", "The home"))
        ],
        note=note + (f" So are {left_out} more, which estimates.csv names." if left_out else ""),
        sortable=False,
        downloadable=False,
    )


def _main_first(results: Results) -> list[Column]:
    columns = results.homes.columns if results.homes else ()
    return sorted(columns, key=lambda column: ["property_type", *MAIN_FACTS, column.key].index(column.key))
