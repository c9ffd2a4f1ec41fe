"""Tables of the stepwise search and the dollar effects."""

from collections.abc import Sequence

from analysis.present import claims, formats, phrases
from analysis.present.formats import Voice, capital
from analysis.present.markup import Col, Table
from analysis.results import Results
from analysis.results.effects import Effects, Fate, LevelEffect, NumberEffect

LEVELS_IN_PRINT = 3


def _effects(results: Results) -> Effects:
    assert results.effects
    return results.effects


def recipes(results: Results, voice: Voice) -> Table:
    rows = _effects(results).recipes
    outcomes = {"Kept": "kept", "No lift": "no lift", "In conflict": "conflict", "Screened out": "screened out"}
    return Table([
        Col("Recipe", [formats.model_name(row.name) for row in rows]),
        *(Col(header, [row.count(outcome) for row in rows], formats.count) for header, outcome in outcomes.items()),
        Col("Conflict from correlation", [row.threshold for row in rows], formats.decimal),
        Col("Cross-validated RMSE", [row.cv_rmse for row in rows], voice.money),
    ])  # fmt: skip


def _fate(fate: Fate) -> str:
    if fate.outcome == "conflict":
        return f"conflicts with {formats.in_sentence(fate.rival or '')} ({formats.decimal(fate.rho or 0)})"
    if fate.outcome != "kept" or fate.lift is None:
        return fate.outcome
    lift = formats.decimal(fate.lift, 4, signed=True) if fate.lift >= 0.00005 else "under 0.0001"
    return f"kept ({fate.form}), {lift}"


def fates(results: Results, voice: Voice) -> Table:
    effects = _effects(results)
    order = effects.chosen.fates
    columns = [Col("Candidate", [fate.label for fate in order])]
    for recipe in effects.recipes:
        by_key = {fate.key: fate for fate in recipe.fates}
        columns.append(Col(formats.model_name(recipe.name), [_fate(by_key[fate.key]) for fate in order]))
    return Table(columns)


def _effect_columns(rows: Sequence[NumberEffect | LevelEffect], voice: Voice, header: str) -> list[Col]:
    return [
        Col("Feature", [phrases.subject(row) for row in rows]),
        Col("Change", [phrases.change(row) for row in rows]),
        Col(
            f"{header} (95% interval)",
            [row.dollars for row in rows],
            lambda e: f"{voice.about(e, True)} ({voice.between(e, True)})",
        ),
    ]


def effects(results: Results, voice: Voice, every_level: bool = True) -> Table:
    rows: list[NumberEffect | LevelEffect] = []
    for feature in _effects(results).features:
        commonest = sorted(feature.effects, key=lambda effect: -effect.count)[:LEVELS_IN_PRINT]
        wanted = feature.effects if every_level or feature.always else [*claims.quoted(feature), *commonest]
        shown = [effect for effect in feature.effects if effect in wanted]
        rows += shown if isinstance(shown[0], NumberEffect) else sorted(shown, key=lambda effect: -effect.dollars.value)
    return Table(
        [*_effect_columns(rows, voice, "Effect"), Col(capital(voice.sales), [row.count for row in rows], formats.count)]
    )


def published(results: Results, voice: Voice) -> Table:
    rows = _effects(results).published
    theirs = Col("Published", [row.published for row in rows], lambda value: voice.money(value, True))
    return Table([*_effect_columns([row.ours for row in rows], voice, "Ours"), theirs])


def stand_ins(results: Results, voice: Voice) -> Table:
    rows = _effects(results).stand_ins
    return Table(
        [
            Col("Leading in the forest", [row.missing for row in rows]),
            Col(
                "Stands in for it",
                [
                    row.kept
                    if claims.stands_in(row)
                    else f"{row.kept}, but only loosely"
                    if row.rho >= 0.2
                    else "nothing"
                    for row in rows
                ],
            ),
            Col("Rank correlation", [row.rho for row in rows], formats.decimal),
        ]
    )
