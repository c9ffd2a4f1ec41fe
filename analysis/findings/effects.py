"""Both stepwise searches, and the better one's coefficients in dollars."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.findings.coefficients import Reading, area_change
from analysis.fitting.linear import Coefficients
from analysis.fitting.study import Fitted
from analysis.models.folds import seeded_sample
from analysis.models.linear.stepwise import SEARCH_ROWS
from analysis.models.linear.terms import MOST_FOREST_LEVELS, Term, dense_design, informative_columns, plain_term
from analysis.results.comparison import TOP_FEATURES, ForestResult
from analysis.results.effects import Beside, Effects, LargeHomes, LevelEffect, NumberEffect, Recipe, StandIn
from analysis.sales.columns.stack import find_column
from analysis.sales.reading.text import level_key
from analysis.sales.table import Sales
from analysis.settings import Published
from analysis.stats.correlation import spearman

MIN_OVERLAP_HOMES = 20  # Rates are compared only with this many large homes, and small homes that are as big.
MIN_OVERLAP_SHARE = 0.02  # The latter must also be this share of the small homes.


def find_effects(sales: Sales, fitted: Fitted, published: Published | None) -> Effects:
    recipes = {
        name: Recipe(name, tuple(each.stepwise.fates_), each.stepwise.threshold_, each.cv_rmse)
        for name, each in fitted.recipes.items()
    }
    by_f_score, by_forest = recipes.values()
    chosen, hedonic = fitted.coefficients.recipe, fitted.coefficients.hedonic
    search, reading = fitted.recipes[chosen].stepwise, Reading(hedonic, sales.units)
    searched = {term.column.key for term in search.terms_}
    return Effects(
        recipes=(by_f_score, by_forest),
        chosen=recipes[chosen],
        rows=len(sales.learning),
        dominating=len(sales.learning) - len(hedonic.frame),
        searched_rows=search.searched_rows_,
        powers=(float(search.area_.powers[0]), float(search.area_.powers[1])),
        held_fixed=tuple(term.column.label for term in hedonic.terms),
        added=tuple(term.column.label for term in hedonic.terms if term.column.key not in searched),
        features=tuple(reading.features),
        large_homes=compare_rates(fitted.coefficients),
        published=tuple(beside_published(published, reading, sales)) if published else (),
        stand_ins=tuple(_stand_ins(fitted.forest, hedonic.terms, seeded_sample(hedonic.frame, SEARCH_ROWS), sales)),
    )


def _stand_ins(forest: ForestResult, terms: Sequence[Term], sample: pd.DataFrame, sales: Sales) -> Iterator[StandIn]:
    """For each leading forest feature that the model lacks, the kept feature most correlated with it."""
    kept = {term.column.key: term.column for term in terms}
    top = (*forest.impurity[:TOP_FEATURES], *forest.permutation[:TOP_FEATURES])
    leading = dict.fromkeys(entry.key for entry in top)
    lacking = [column for key in leading if key not in kept and (column := sales.column(key))]
    if not lacking:
        return
    plain = [plain_term(column, sample, MOST_FOREST_LEVELS) for column in (*kept.values(), *lacking)]
    design, owners = dense_design(plain, sample)
    informative = np.concatenate([informative_columns(term, sample) for term in plain])
    size, names = np.abs(spearman(design)[0]) * np.outer(informative, informative), np.array(owners)
    for column in lacking:
        closeness = size[names == column.key].max(axis=0, initial=0) * np.isin(names, list(kept))
        yield StandIn(column.label, kept[owners[int(closeness.argmax())]].label, float(closeness.max()))


def compare_rates(coefficients: Coefficients) -> LargeHomes:
    """What one more unit of area is worth in a small and in a large home, both at the median large home's size."""
    model, place = coefficients.within_place, coefficients.place
    area, large = model.frame["living_area"].to_numpy(), model.area.searched.is_large(model.frame)
    at = float(np.median(area[large])) if large.any() else float(area.max())
    result = LargeHomes(
        area=at,
        small_count=int((~large).sum()),
        large_count=int(large.sum()),
        small_as_big=int((area[~large] >= at).sum()),
        held_fixed=place.label if place else None,
    )
    overlap = result.small_as_big
    if min(overlap, result.large_count) < MIN_OVERLAP_HOMES or overlap < MIN_OVERLAP_SHARE * result.small_count:
        return result
    in_small, in_large = (area_change(model, at, at + 1, is_large) for is_large in (False, True))
    if not (difference := model.fit.contrast(in_large - in_small)):
        return result
    small_rate, large_rate = (float(weights @ model.fit.coef) for weights in (in_small, in_large))
    return replace(result, small_rate=small_rate, large_rate=large_rate, difference=difference)


def beside_published(published: Published, reading: Reading, sales: Sales) -> Iterator[Beside]:
    """A published study's effects, restated for the same changes and reference levels as ours."""
    keyed = [(find_column(entry.column, sales.headers), entry) for entry in published.effects]
    levels = {key: {level_key(name): dollars for name, dollars in entry.levels.items()} for key, entry in keyed}
    ours = {feature.key: feature.effects for feature in reading.features}
    for key, entry in keyed:
        for effect in _with_a_shared_reference(ours.get(key or "", ()), levels[key], reading):
            if isinstance(effect, NumberEffect) and entry.dollars is not None and entry.homes == effect.homes:
                change = (effect.at + effect.step) ** entry.power - effect.at**entry.power
                yield Beside(effect, entry.dollars * change)
            elif isinstance(effect, LevelEffect):
                # A level that they entered under two columns is the sum of both.
                pairs = [
                    (levels[member].get(level_key(level)), levels[member].get(level_key(reference)))
                    for member, level, reference in effect.members
                    if levels.get(member)
                ]
                changes = [level - base for level, base in pairs if level is not None and base is not None]
                if changes and len(changes) == len(pairs):
                    yield Beside(effect, sum(changes))


def _with_a_shared_reference(
    effects: Sequence[NumberEffect | LevelEffect], theirs: dict[str, float], reading: Reading
) -> Sequence[NumberEffect | LevelEffect]:
    """Where they give no figure for our reference level, use the commonest level that both have."""
    shared = [e for e in effects if isinstance(e, LevelEffect) and level_key(e.members[0][1]) in theirs]
    if not shared or level_key(shared[0].members[0][2]) in theirs:
        return effects
    base = max(shared, key=lambda effect: effect.count)
    return list(filter(None, (reading.against(effect, base) for effect in shared if effect is not base)))
