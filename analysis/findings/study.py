"""All that is found for one study."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from analysis.findings import events
from analysis.findings.accuracy import assess, back_test, weigh_evidence
from analysis.findings.areas import find_areas
from analysis.findings.assessments import find_assessments
from analysis.findings.compare import compare, first_model
from analysis.findings.describe import describe
from analysis.findings.effects import find_effects
from analysis.findings.homes import WITH_COMPARABLES, gather, value_homes, with_opinion
from analysis.findings.local import find_local_markets
from analysis.findings.payment import find_affordability
from analysis.findings.resales import find_resales
from analysis.findings.trend import Indices, find_trend
from analysis.findings.worth import TypicalPricer, calculator_today, priced_themes
from analysis.fitting.study import Fitted
from analysis.fitting.valuer import FittedValuer
from analysis.progress import Count, Progress, silent, stepper
from analysis.results import Results
from analysis.results.homes import Home
from analysis.results.market import Market
from analysis.sales.table import Sales
from analysis.sales.title import title_of
from analysis.sources import Source


def find_market(source: Source, sales: Sales, typical: Sequence[TypicalPricer], progress: Progress = silent) -> Results:
    """All that needs no model but that of every sale, and so can be found while the others are fitted.

    A study that is too small to model has no typical homes.
    """
    steps = stepper(progress, source.name, total=3 if typical else 2)
    steps("describing the sales")
    results, indices = _described(source, sales), None
    if typical:
        steps("reading the market")
        indices = Indices.of(sales, typical[0].rates)
        results = replace(results, market=read_market(sales, typical, indices))
    steps("comparing the places")
    trend, rates = results.market.trend if results.market else None, typical[0].rates if typical else None
    dated = events.Market.of(sales, indices.market.prices) if indices and source.settings.events else None
    return replace(
        results,
        areas=find_areas(sales, rates, trend),
        local_markets=find_local_markets(sales, trend),
        affordability=find_affordability(sales, trend, source.settings) if trend else None,
        resales=find_resales(sales, indices.market if indices else None),
        events=tuple(events.find_event(event, sales, dated) for event in source.settings.events),
    )


def read_market(sales: Sales, types: Sequence[TypicalPricer], indices: Indices | None = None) -> Market:
    """What the model of every sale says of features, places and time."""
    rates = types[0].rates
    indices = indices or Indices.of(sales, rates)
    data = rates.features_.transform(sales.frame)
    return Market(
        base_price=types[0].price,
        curves=tuple(curve for typical in types for curve in typical.curves()),
        location=types[0].location(data) if rates.features_.has_place_ else None,
        trend=indices.with_segments() if indices else None,
        typical_homes=tuple(typical.home() for typical in types),
        worth=tuple(row for typical in types for row in typical.worth()),
    )


def with_homes(
    results: Results, valuer: FittedValuer | None, homes: pd.DataFrame, given: int, from_file: bool, count: Count
) -> Results:
    """The first `given` of the homes come from a homes file or the settings, and the rest are listings."""
    valued = value_homes(homes, valuer, compared=WITH_COMPARABLES, listings_from=given, count=count)
    return replace(results, homes=gather(valued, given, from_file, results.sales, valuer))


def with_models(results: Results, fitted: Fitted, typical: Sequence[TypicalPricer]) -> Results:
    sales, settings, valuer = results.sales, results.settings, fitted.valuer
    as_used, predictions = (
        valuer.with_remarks_ or valuer,
        {name: each.predictions for name, each in fitted.compared.items()},
    )
    return replace(
        results,
        first_model=first_model(sales, fitted.compared["normal_equation"]),
        effects=find_effects(sales, fitted, settings.published),
        calculator=calculator_today(fitted.calculator, typical),
        themes=priced_themes(fitted.themes, typical[0].price),
        forest=fitted.forest,
        assessments=find_assessments(sales, valuer, settings.housing),
        comparison=compare(predictions, sales),
        predictions=predictions,
        accuracy=assess(sales, as_used.calibration_),
        newest=back_test(sales, as_used.calibration_),
        evidence=weigh_evidence(valuer),
    )


def find_for_homes(source: Source, sales: Sales, valuer: FittedValuer, homes: tuple[Home, ...]) -> Results:
    """The results that a private valuation quotes, and no others.

    It quotes the accuracy with remarks only if every home has them.
    """
    as_used = valuer.with_remarks_ if valuer.with_remarks_ and all(home.remarks for home in homes) else valuer
    newest = back_test(sales, as_used.calibration_)
    accuracy = None if newest and newest.is_ample else assess(sales, as_used.calibration_)
    given = {key for home in homes for key in home.facts.dropna().index}
    market = Market(base_price=0.0, curves=(), location=None, trend=find_trend(sales, valuer.rates_, given))
    valued = gather(tuple(map(with_opinion, homes)), len(homes), True, sales, valuer)
    return replace(_described(source, sales), newest=newest, accuracy=accuracy, homes=valued, market=market)


def _described(source: Source, sales: Sales) -> Results:
    return Results(source.name, title_of(source, sales), source.settings, sales, describe(sales))
