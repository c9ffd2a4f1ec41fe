"""The calculator's worked example, for the PDF."""

import numpy as np
import pandas as pd

from analysis.present import phrases
from analysis.present.formats import Voice, capital
from analysis.present.markup.table import Col, Table
from analysis.results import Results
from analysis.stats.shares import adjustments

CHANGED_FACTS = 3


def example(results: Results, voice: Voice) -> Table | None:
    """The typical home, changed in its size and in other features that have a clear worth."""
    if not (calculator := results.calculator) or not results.market:
        return None
    tables, sales = calculator.types[0], results.sales
    steps = {row.key: row for row in results.market.worth if row.property_type == tables.property_type}
    facts = {fact.key: fact.typical for fact in tables.facts}
    curves = [fact for fact in tables.facts if fact.worth.is_curve and fact.key in steps]
    for fact in [fact for fact in curves if fact.key == "living_area" or steps[fact.key].clear][:CHANGED_FACTS]:
        # Past the quoted step where there is room, or its worth would be printed twice and rounded two ways.
        points = fact.worth.points
        beyond = max(points.index(fact.typical), points.index(steps[fact.key].end)) + max(len(points) // 12, 1)
        facts[fact.key] = points[min(beyond, len(points) - 1)]
    home, place = pd.DataFrame([facts]), pd.Series(tables.places.points[:1])
    changed = [fact for fact in tables.facts if facts[fact.key] != fact.typical]
    changes = {fact.label: fact.worth.at(home[fact.key])[0] for fact in changed}
    changes["Features that tend to go with these"] = np.sum([fact.goes_with.at(home[fact.key])[0] for fact in changed])
    amounts = adjustments(tables.typical_price, np.array(list(changes.values()))).round(-2)
    estimate, low, high = tables.estimate(home, place).iloc[0]

    def values(row: dict) -> list[str | None]:
        return ["", *(phrases.fact(pd.Series(row), fact.key, sales) for fact in changed), "", ""]

    noun = phrases.home_noun(tables.label, sales)
    return Table(
        f"A worked example, from the typical {noun} to another in the same place",
        [
            Col("Line", [f"The typical {noun}", *changes, "Estimate"]),
            Col("Typical", values({fact.key: fact.typical for fact in changed}), str),
            Col("This one", values(facts), str),
            Col(
                capital(voice.price),
                [
                    voice.money(tables.typical_price),
                    *(voice.exact(each, signed=True) for each in amounts),
                    voice.money(estimate),
                ],
                str,
            ),
        ],
        note=f"Its 90% range is {voice.money(low)} to {voice.money(high)}. The lines are rounded.",
        sortable=False,
        downloadable=False,
        bold_rows=(len(changes) + 1,),
    )
