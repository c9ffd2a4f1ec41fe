"""Tables of estimates and of the facts behind them. A home is named by its row unless addresses are asked for."""

from collections.abc import Sequence

import pandas as pd

from analysis.present import claims, formats, phrases
from analysis.present.formats import Voice, capital
from analysis.present.markup.table import Col, Table, filled
from analysis.results import Results
from analysis.results.homes import Home

PRINTED = 15
MOST_ASSUMED = 10  # The table of facts names this many, and counts the rest.
ON_OFFER = {"Status": "status", "Days on market": "days_on_market", "Town": "city", "Neighbourhood": "neighborhood"}


def estimates(results: Results, voice: Voice) -> Table | None:
    return _estimates(results, voice, results.homes.given, "Estimates, in the order given") if results.homes else None


def listings(results: Results, voice: Voice) -> Table | None:
    caption = "Homes on offer, the asking price that is lowest within its own range first"
    return _estimates(results, voice, results.homes.listings, caption) if results.homes else None


def _estimates(results: Results, voice: Voice, homes: Sequence[Home], caption: str) -> Table:
    features = [phrases.home_features(home.facts, results.sales) for home in homes]

    def described(home: Home, facts: str) -> str:
        parts = facts, _on_offer(home.facts), phrases.home_note(home, named=2)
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


def _on_offer(row: pd.Series) -> str:
    """A listing's status and its time on the market."""
    status, days = _given(row, "status"), row.get("days_on_market")
    parts = [str(status)] if status else []
    parts += [] if pd.isna(days) else [f"{formats.counted(round(days), 'day')} on the market"]
    return ", ".join(parts) if row["listing"] else ""


def facts(results: Results, voice: Voice, home: Home | None = None) -> Table | None:
    """Two facts to a line, the given ones first."""
    if home is None or not results.homes:
        return None
    sales, first = results.sales, ["property_type", *phrases.MAIN_FACTS]
    used = [column for column in results.homes.columns if column.kind != "date" and column.key not in phrases.COMPASS]
    given, assumed = [], []
    for column in sorted(used, key=lambda column: [*first, column.key].index(column.key)):
        if (text := phrases.fact(home.facts, column.key, sales)) is not None:
            given.append((column.label, text))
        if column.key in home.assumed:
            assumed.append((column.label, f"{phrases.fact(pd.Series(home.assumed), column.key, sales)} (assumed)"))
    if sales.column("latitude") and pd.notna(home.facts["latitude"]):
        given.append(("Exact place", "as on the map"))
    elif sales.column("latitude"):
        assumed.insert(0, ("Exact place", "as for similar homes (assumed)"))
    cells = [*given, *assumed[:MOST_ASSUMED]]
    cells += [("", "")] * (len(cells) % 2)
    columns = []
    for half in (cells[: len(cells) // 2], cells[len(cells) // 2 :]):
        columns += [Col("Fact", [label for label, _ in half]), Col("The home", [text for _, text in half])]
    note = "A fact that was not given is assumed to be as in the most similar homes." if assumed else ""
    if left_out := len(assumed[MOST_ASSUMED:]):
        note += f" So {'is' if left_out == 1 else 'are'} {left_out} more, which estimates.csv names."
    return Table("The facts used", columns, note, sortable=False, downloadable=False)
