"""Tables of what features are worth. Each amount is `Market.worth`, rounded by its own interval."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.present import claims, formats, phrases
from analysis.present.formats import Voice, capital
from analysis.present.markup.table import Col, Table
from analysis.results import Results
from analysis.results.calculator import COMES_WITH, TYPICAL_PLACE
from analysis.results.market import Worth
from analysis.stats.amounts import adjustments

PRINTED, OF_OTHER_TYPES, CHANGED_FACTS = 15, 4, 3
NAMED_OF_OTHER_TYPES = 8


def _columns(steps: Sequence[Worth], results: Results, voice: Voice) -> list[Col]:
    return [
        Col("Feature", [step.label for step in steps]),
        Col("Step", [phrases.worth_step(step, results.sales) for step in steps]),
        Col("Worth", [step.dollars for step in steps], lambda dollars: voice.about(dollars, True), is_answer=True),
        Col("95% interval", [voice.between(step.dollars, True) for step in steps], str),
        Col(capital(voice.sales), [step.count for step in steps], formats.count),
    ]


def _every_step(results: Results, voice: Voice) -> list[Col]:
    pairs = [(account.home, step) for account in claims.worth.accounts(results) for step in account.steps]
    steps = [step for _, step in pairs]
    feature, step, amount, _, count = _columns(steps, results, voice)
    verdicts = Col("Verdict", list(map(claims.worth.verdict, steps)))
    return [Col("Type", [home.label for home, _ in pairs]), feature, step, amount, count, verdicts]


def _caption(account: claims.worth.Account, results: Results) -> str:
    at = f", at {formats.month(as_of)} prices" if (as_of := results.sales.as_of) else ""
    return f"What features add to the typical {phrases.home_noun(account.home.label, results.sales)}{at}"


def leading(results: Results, voice: Voice) -> Table | None:
    if not (account := claims.worth.main(results)):
        return None
    columns = _columns(account.in_summary, results, voice)
    return Table(_caption(account, results), columns[:-1], downloadable=False)


def worth(results: Results, voice: Voice) -> Table | None:
    """The commonest type: a step for each feature, and then the other levels of those features."""
    if not (account := claims.worth.main(results)):
        return None
    keys = {step.key for step in account.leading}
    of_families = [step for step in account.steps if step.key in keys and step.family and step.clear]
    steps = [step for step in account.steps if step in account.leading or step in of_families]
    steps += [step for step in account.steps if step.clear and step not in steps]
    note = f"“{capital(voice.sales)}” is the smaller of the counts on the two sides of the step."
    columns, every = _columns(steps, results, voice), _every_step(results, voice)
    return Table(_caption(account, results), columns, note, most=PRINTED, unfolds=True, csv_columns=every)


def other_types(results: Results, voice: Voice) -> Table:
    others = claims.worth.other_types(results)
    pairs = [(account.home, step) for account in others for step in account.leading[:OF_OTHER_TYPES]]
    kinds = Col("Type", [capital(home.label) for home, _ in pairs])
    columns = [kinds, *_columns([step for _, step in pairs], results, voice)]
    caption = "The leading features of the other types, each in its own typical home"
    return Table(caption, columns, csv_columns=_every_step(results, voice))


def typical_homes(results: Results, voice: Voice) -> Table:
    homes = [account.home for account in claims.worth.accounts(results)]
    columns = [
        Col("Type", [capital(home.label) for home in homes]),
        Col("Its typical home", [phrases.typical_features(home.facts, results.sales) for home in homes]),
        Col("Estimate", [home.price for home in homes], voice.money),
        Col(f"All {voice.sales}", [home.count for home in homes], formats.count),
    ]
    return Table("The typical home of each type", columns)


def unclear(results: Results, voice: Voice) -> Table:
    """The commonest type's features are all named; the download names the others' too."""
    accounts = claims.worth.accounts(results)
    kinds, verdicts, features = [], [], []
    for account in accounts:
        most = None if account is accounts[0] else NAMED_OF_OTHER_TYPES
        for verdict, labels in (
            ("Adds nothing by itself", account.nothing),
            ("No clear effect", account.unclear),
            (f"Too few {voice.sales}", account.too_few),
        ):
            if names := list(map(formats.in_sentence, labels)):
                kinds.append(capital(account.home.label))
                verdicts.append(verdict)
                features.append(formats.listed(formats.shortened(names, most, "more")))
    columns = [Col("Type", kinds), Col("Verdict", verdicts), Col("Features", features)]
    shown = columns if len(accounts) > 1 else columns[1:]
    return Table("Features that were tested, and are not quoted", shown, csv_columns=_every_step(results, voice))


def calculator_example(results: Results, voice: Voice) -> Table | None:
    """For the PDF: the typical home, changed in its size and in other features that have a clear worth."""
    if not (calculator := results.calculator) or not results.market:
        return None
    tables, sales = calculator.types[0], results.sales
    steps = {row.key: row for row in results.market.worth if row.property_type == tables.property_type}
    facts = {fact.key: fact.typical for fact in tables.facts}
    curves = [fact for fact in tables.facts if fact.worth.is_curve and fact.key in steps]
    for fact in [fact for fact in curves if fact.key == "living_area" or steps[fact.key].clear][:CHANGED_FACTS]:
        # Past the quoted step where there is room, or its worth would be printed twice and rounded two ways.
        points = fact.worth.points
        beyond = bisect_left(points, max(fact.typical, steps[fact.key].end)) + max(len(points) // 12, 1)
        facts[fact.key] = points[min(beyond, len(points) - 1)]
    home, place = pd.DataFrame([facts]), pd.Series([TYPICAL_PLACE if calculator.place_key else None], dtype="str")
    changed = [fact for fact in tables.facts if facts[fact.key] != fact.typical]
    changes = {fact.label: fact.worth.at(home[fact.key])[0] for fact in changed}
    estimate, low, high = tables.estimate(home, place).iloc[0]
    changes[COMES_WITH] = np.log(estimate / tables.typical_price) - sum(changes.values())
    amounts = adjustments(tables.typical_price, np.array(list(changes.values()))).round(-2)
    start, total = (round(price, formats.places_for(price, 3)) for price in (tables.typical_price, estimate))
    rounding = total - start - amounts.sum()

    def values(row: dict) -> list[str | None]:
        return ["", *(phrases.fact(pd.Series(row), fact.key, sales) for fact in changed), "", "", ""]

    noun = phrases.home_noun(tables.label, sales)
    lines = [voice.exact(amount, signed=True) for amount in (*amounts, rounding)]
    return Table(
        f"A worked example, from the typical {noun} to another" + " in the same place" * bool(calculator.place_key),
        [
            Col("Line", [f"The typical {noun}", *changes, "Rounding", "Estimate"]),
            Col("Typical", values({fact.key: fact.typical for fact in changed}), str),
            Col("This one", values(facts), str),
            Col(capital(voice.price), [voice.money(tables.typical_price), *lines, voice.money(estimate)], str),
        ],
        note=f"Its 90% range is {voice.span(low, high)}.",
        sortable=False,
        downloadable=False,
        bold_rows=(len(changes) + 2,),
    )


def themes(results: Results, voice: Voice) -> Table | None:
    """It holds no word of any remark."""
    rows, account = results.themes, claims.worth.main(results)
    if not (account and any(row.dollars for row in rows)):
        return None
    columns = [
        Col("Theme", [row.name for row in rows]),
        Col("Worth", [row.dollars for row in rows], lambda dollars: voice.about(dollars, True)),
        Col("95% interval", [row.dollars and voice.between(row.dollars, True) for row in rows], str),
        Col(capital(voice.sales), [row.count for row in rows], formats.count),
        Col("Verdict", list(map(claims.evidence.theme_verdict, rows))),
    ]
    noun = phrases.home_noun(account.home.label, results.sales)
    return Table(f"What a theme in its remarks adds to the typical {noun}", columns)
