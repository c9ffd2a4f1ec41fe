"""Tables of estimates and of the facts behind them. A home is named by its row unless addresses are asked for."""

from collections.abc import Sequence

import pandas as pd

from analysis.present import claims, formats, phrases
from analysis.present.formats import Voice, capital
from analysis.present.markup.table import Col, Table, filled
from analysis.results import Results
from analysis.results.homes import Home

PRINTED = 15
MOST_LACKING = 10  # Of the facts that were not given, the note names this many and counts the rest.
ON_OFFER = {"Status": "status", "Days on market": "days_on_market", "Town": "city", "Neighbourhood": "neighborhood"}


def estimates(results: Results, voice: Voice) -> Table | None:
    return _estimates(results, voice, results.homes.given, "Estimates, in the order given") if results.homes else None


def listings(results: Results, voice: Voice) -> Table | None:
    caption = "Homes on offer, the asking price that is lowest within its own range first"
    return _estimates(results, voice, results.homes.listings, caption) if results.homes else None


def _estimates(results: Results, voice: Voice, homes: Sequence[Home], caption: str) -> Table:
    features = [phrases.home_features(home.facts, results.sales) for home in homes]

    def described(home: Home, facts: str) -> str:
        parts = facts, phrases.on_offer(home.facts), phrases.home_note(home, named=2)
        return " ".join(f"{capital(part)}." for part in parts if part)

    def against(home: Home) -> str | None:
        verdict = "" if claims.asking_verdict(home) == "within" else f", {claims.asking_verdict(home)}"
        return None if home.asking_premium is None else formats.percent(home.asking_premium, 0, True) + verdict

    names = Col("Home", [phrases.linked_name(home.facts, results) for home in homes])
    ranges = [voice.span(home.low, home.high) if home.low and home.high else None for home in homes]
    shown = [names, Col("Estimate", [home.estimate for home in homes], voice.money), Col("90% range", ranges, str)]
    full = [names, Col("Features", features)]
    full += filled([Col(header, [_given(home.facts, key) for home in homes]) for header, key in ON_OFFER.items()])
    for name in ("estimate", "low", "high"):
        full.append(Col(capital(name), [(amount := getattr(home, name)) and round(amount) for home in homes]))
    if any(home.asking for home in homes):
        asking = Col("Asking price", [home.asking for home in homes], voice.exact)
        shown[1:1] = [asking, Col("Gap", list(map(against, homes)), str)]  # A phone shows only the first columns.
        full += [asking, Col("Verdict", [claims.asking_verdict(home) for home in homes])]
    if any(home.likely for home in homes):
        likely = [home.likely for home in homes]
        texts = [each and voice.with_span(each.price, each.low, each.high) for each in likely]
        shown.append(Col("Likely price (90% range)", texts, str))
        for name in ("price", "low", "high"):
            full.append(Col(f"Likely {name}", [each and round(getattr(each, name)) for each in likely]))
    shown.append(Col("Description", list(map(described, homes, features))))
    full.append(Col("Note", [phrases.home_note(home) for home in homes]))
    note = "The gap is the asking price over our estimate." * any(home.asking for home in homes)
    return Table(caption, shown, note, most=PRINTED, unfolds=True, csv_columns=full)


def _given(row: pd.Series, key: str) -> object:
    return None if pd.isna(row.get(key)) else row[key]


def facts(results: Results, voice: Voice, home: Home | None = None) -> Table | None:
    """The facts that were given, two to a line."""
    if home is None or not results.homes:
        return None
    sales, first = results.sales, ["property_type", *phrases.MAIN_FACTS]
    used = [column for column in results.homes.columns if column.kind != "date" and column.key not in phrases.COMPASS]
    used.sort(key=lambda column: [*first, column.key].index(column.key))
    texts = {column: phrases.fact(home.facts, column.key, sales) for column in used}
    cells = [(column.label, text) for column, text in texts.items() if text not in (None, "not given")]
    lacking = [formats.in_sentence(column.label) for column, text in texts.items() if text is None]
    if sales.column("latitude") and pd.notna(home.facts["latitude"]):
        cells.append(("Exact place", "as on the map"))
    elif sales.column("latitude"):
        lacking.insert(0, "the exact place")
    cells += [("", "")] * (len(cells) % 2)
    columns = []
    for half in (cells[: len(cells) // 2], cells[len(cells) // 2 :]):
        columns += [Col("Fact", [label for label, _ in half]), Col("The home", [text for _, text in half])]
    named = formats.listed(formats.shortened(lacking, MOST_LACKING, "more, which estimates.csv names"))
    note = f"Not given, so the estimate takes them from the most similar homes: {named}." if lacking else ""
    return Table("The facts given", columns, note, sortable=False, downloadable=False)
