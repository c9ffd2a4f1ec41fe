"""Tables of the stepwise search and the dollar effects."""

from collections.abc import Sequence

from analysis.present import claims, formats, phrases
from analysis.present.formats import Voice, capital
from analysis.present.markup.table import Col, Table
from analysis.results import Results
from analysis.results.effects import Fate, LevelEffect, NumberEffect


def _fate(fate: Fate) -> str:
    if fate.outcome == "conflict":
        return f"conflicts with {formats.in_sentence(fate.rival or '')} ({formats.decimal(fate.rho or 0)})"
    if fate.outcome != "kept" or fate.lift is None:
        return fate.outcome
    lift = formats.decimal(fate.lift, 4, signed=True) if fate.lift >= 0.00005 else "under 0.0001"
    return f"kept ({fate.form}), {lift}"


def recipes(results: Results, voice: Voice) -> Table | None:
    if not results.effects:
        return None
    rows = results.effects.recipes
    outcomes = {"Kept": "kept", "No lift": "no lift", "In conflict": "conflict", "Screened out": "screened out"}
    columns = [
        Col("Recipe", [formats.model_name(row.name) for row in rows]),
        *(Col(header, [row.count(outcome) for row in rows], formats.count) for header, outcome in outcomes.items()),
        Col("Conflict from", [row.threshold for row in rows], formats.decimal),
        Col("Cross-validated RMSE", [row.cv_rmse for row in rows], voice.money),
    ]
    note = "The RMSE is measured on rows that played no part in the search. A conflict is a rank correlation."
    return Table("What each recipe did with the candidates", columns, note)


def fates(results: Results, voice: Voice) -> Table | None:
    if not (found := results.effects):
        return None
    order = found.chosen.fates
    columns = [Col("Candidate", [fate.label for fate in order])]
    for recipe in found.recipes:
        by_key = {fate.key: fate for fate in recipe.fates}
        columns.append(Col(formats.model_name(recipe.name), [_fate(by_key[fate.key]) for fate in order]))
    note = "A kept feature shows its form and its lift in R²; one in conflict, its rival and their rank correlation."
    note += " The F-score recipe's elastic net all but ignores levels, so their lifts are tiny."
    return Table("Each candidate's fate, in the order tried", columns, note, most=8, unfolds=True)


def _effect_columns(rows: Sequence[NumberEffect | LevelEffect], voice: Voice, header: str) -> list[Col]:
    return [
        Col("Feature", [phrases.subject(row) for row in rows]),
        Col("Change", [phrases.change(row) for row in rows]),
        Col(f"{header} (95% interval)", [row.dollars for row in rows], voice.with_range, is_answer=True),
        Col(capital(voice.sales), [row.count for row in rows], formats.count),
    ]


def effects(results: Results, voice: Voice) -> Table | None:
    """First what the prose interprets, unless the table of published figures has it."""
    if not (found := results.effects):
        return None
    reading, beside = claims.linear.reading(found), [row.ours for row in found.published]
    leading = [effect for feature in reading.leading for effect in claims.linear.quoted(feature)]
    required = [effect for feature in reading.required for effect in claims.linear.quoted(feature)]
    quoted = [*leading, *(effect for effect in required if effect not in beside)]
    telling = [effect for feature in found.features for effect in claims.linear.quoted(feature)]
    every = [effect for feature in found.features for effect in feature.effects]
    rows = list(dict.fromkeys([*quoted, *telling, *every]))
    caption = "The stepwise model's coefficients" + (", over the whole period" if results.description.period else "")
    return Table(caption, _effect_columns(rows, voice, "Effect"), most=max(len(quoted), 10))


def published(results: Results, voice: Voice) -> Table | None:
    if not results.effects:
        return None
    rows = results.effects.published
    theirs = Col("Published", [row.published for row in rows], lambda value: voice.money(value, True))
    columns = [*_effect_columns([row.ours for row in rows], voice, "Ours"), theirs]
    return Table("Our coefficients beside the published ones", columns)


def stand_ins(results: Results, voice: Voice) -> Table | None:
    if not results.effects:
        return None
    rows = results.effects.stand_ins
    columns = [
        Col("Leading in the forest", [row.missing for row in rows]),
        Col("Stands in for it", list(map(claims.linear.stand_in, rows))),
        Col("Rank correlation", [row.rho for row in rows], formats.decimal),
    ]
    return Table("The forest's leading features that the stepwise model lacks", columns)
