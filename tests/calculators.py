"""What a reader would call a fault as one field of a calculator goes through its range."""

import re

import numpy as np
import pandas as pd

from analysis.present.calculator import calculator_block
from analysis.present.formats import capital

RISING = re.compile(r"living_area|lot_area|baths|beds|garage|bsmt|basement|qual|cond|grade")
JUMP = 0.05  # One unit of area, dollar or year may move a log estimate by this much.
MEASURE_RANGE = 30  # A field with a wider range is a measure, and one with a narrower range a count or a grade.
ROUNDING = 1e-9
FILL_IN = """(forms) => forms.map((fields) => {
  for (const [name, text] of fields) {
    const control = document.querySelector("form").elements[name];
    if (!control) continue;
    control.value = control.options ? ([...control.options].find((option) => option.text === text)?.value ?? "") : text;
    control.dispatchEvent(new Event("input", { bubbles: true }));
  }
  return document.querySelector("[role=status]").textContent;
})"""


def faults(tables, unexpected=()):
    """With the other facts as in the typical home, and for living area with them left blank too.

    `unexpected` has the facts whose expected sign the sales overruled. They need only run one way.
    """
    typical = {fact.key: fact.typical for fact in tables.facts}
    blank = {fact.key: np.nan if fact.worth.is_curve else "not a level" for fact in tables.facts}
    for fact, others in [*((fact, typical) for fact in tables.facts), (tables.facts[0], blank)]:
        if not fact.worth.is_curve:
            continue
        points = np.array(fact.worth.points)
        is_measure = np.ptp(points) > MEASURE_RANGE
        values = np.unique([*points, *points[:-1] + 1]) if is_measure else points
        homes = pd.DataFrame([others | {fact.key: value} for value in values])
        steps = np.diff(np.log(tables.estimate(homes, pd.Series([""] * len(homes)))["estimate"]))
        if _goes_the_wrong_way("" if fact.key in unexpected else fact.key, steps, values):
            yield f"{tables.property_type}: {fact.key} moves the wrong way"
        if is_measure and (np.abs(steps) / np.diff(values)).max() > JUMP:
            yield f"{tables.property_type}: {fact.key} jumps"


def page_of(results, browser):
    page = browser.new_page()
    page.set_content(str(calculator_block(results)).strip("`\n").removeprefix("{=html}"))
    return page


def typed_in(page, results, homes):
    """The estimate and range that the page prints for each home. They are blank where it gives none."""
    sales, calculator, forms = results.sales, results.calculator, {}
    for tables in calculator.types:
        is_own = homes["property_type"] == tables.property_type if sales.column("property_type") else slice(None)
        columns = {fact.label: fact.key for fact in tables.facts} | {"place": calculator.place_key}
        for label, home in homes.loc[is_own].iterrows():
            fields = {name: _as_typed(home[key], sales.column(key)) for name, key in columns.items() if key}
            forms[label] = [["type", capital(tables.label)], *map(list, fields.items())]
    answers = pd.Series(page.evaluate(FILL_IN, list(forms.values())), list(forms))
    amounts = answers.str.replace(",", "").str.extract(r": \D(\d+) Nine times in ten between \D(\d+) and \D(\d+)")
    return amounts.astype(float).set_axis(["estimate", "low", "high"], axis=1)


def _as_typed(value, column):
    if column.kind == "category":
        return column.level("" if pd.isna(value) else value)
    return "" if pd.isna(value) else f"{value:f}"


def _goes_the_wrong_way(key, steps, values):
    rises, falls = steps > ROUNDING, steps < -ROUNDING
    if key == "year_built" or key.endswith("_age"):
        # The oldest homes may be dear, but there is one turn at most, and it is not among the newer homes.
        ages = values.max() - values[1:] if key == "year_built" else values[:-1]
        gains_with_age, loses_with_age = (falls, rises) if key == "year_built" else (rises, falls)
        return gains_with_age.any() and ages[gains_with_age].min() < max(ages[loses_with_age].max(initial=0), 25)
    if key == "hoa" or key.endswith("effectiveage"):
        return rises.any()
    return falls.any() if RISING.search(key) else rises.any() and falls.any()
