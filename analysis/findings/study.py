"""All that is found for one study."""

from dataclasses import replace
from functools import partial

import pandas as pd

from analysis.findings.accuracy import assess, back_test
from analysis.findings.areas import find_areas
from analysis.findings.calculator import at_todays_prices
from analysis.findings.compare import compare
from analysis.findings.describe import describe
from analysis.findings.effects import find_effects
from analysis.findings.first_model import first_model
from analysis.findings.homes import WITH_COMPARABLES, gather, value_homes
from analysis.findings.market import read_market
from analysis.findings.worth import typical_homes
from analysis.fitting.fitted import Fitted
from analysis.fitting.valuation import Valuation
from analysis.progress import Progress, silent, stepper
from analysis.results import Results
from analysis.results.homes import Home
from analysis.sales.table import Sales
from analysis.sales.title import title_of
from analysis.sources import Source


def find(
    source: Source,
    sales: Sales,
    fitted: Fitted | None,
    homes: pd.DataFrame,
    given: int,
    from_file: bool,
    progress: Progress = silent,
) -> Results:
    """The first `given` of the homes come from a homes file or the settings, and the rest are listings."""
    valuation = fitted.valuation if fitted else None
    gathered = None
    if len(homes):
        count = partial(progress, source.name)
        valued = value_homes(homes, sales, valuation, compared=WITH_COMPARABLES, listings_from=given, count=count)
        gathered = gather(valued, given, from_file, sales, valuation)
    steps = stepper(progress, source.name, total=5 if fitted else 2)
    steps("comparing the places")
    areas = find_areas(sales, valuation.model.additive_ if valuation else None)
    steps("describing the sales")
    title = title_of(source, sales)
    results = Results(source.name, title, source.settings, sales, describe(sales), areas=areas, homes=gathered)
    if not fitted:
        return results
    steps("pricing the features")
    typical = typical_homes(sales, fitted.valuation.model)
    results = replace(
        results,
        first_model=first_model(sales, fitted.first_model),
        effects=find_effects(sales, fitted, source.settings.published),
        calculator=at_todays_prices(fitted.calculator, sales, typical),
    )
    steps("reading the market")
    results = replace(results, market=read_market(sales, typical))
    steps("scoring the models")
    return replace(
        results,
        forest=fitted.forest,
        comparison=compare({name: each.predictions for name, each in fitted.compared.items()}, sales),
        accuracy=assess(sales, fitted.valuation.calibration),
        newest=back_test(sales, fitted.valuation.calibration),
    )


def find_for_homes(source: Source, sales: Sales, valuation: Valuation, homes: tuple[Home, ...]) -> Results:
    """Only what a private valuation says."""
    newest = back_test(sales, valuation.calibration)
    return Results(
        source.name,
        title_of(source, sales),
        source.settings,
        sales,
        describe(sales),
        newest=newest,
        accuracy=None if newest and newest.is_ample else assess(sales, valuation.calibration),
        homes=gather(homes, len(homes), True, sales, valuation),
    )
