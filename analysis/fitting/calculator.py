"""The calculator's tables, with a range calibrated for each set of facts that a reader may leave blank."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.fitting.folds import Fold, fold_numbers, folds_of
from analysis.models.folds import seeded_sample
from analysis.models.roles import AREA, TYPE
from analysis.models.totals import valuation_columns
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.calculator import TableMaker, facts_to_ask, place_to_ask, places_of, points_of
from analysis.models.valuation.effort import THOROUGH
from analysis.models.valuation.features import Arrays
from analysis.models.valuation.intervals import WIDE, Reach
from analysis.models.valuation.model import ValuationModel
from analysis.models.valuation.typical import Profile
from analysis.results.calculator import Calculator, TypeTables
from analysis.results.valuation import Coverage
from analysis.sales.table import MIN_LEVEL_SALES, Sales
from analysis.stats.intervals import share

MOST_SALES = 20_000  # of a type, for tables of a few hundred entries
MIN_ERRORS = 20  # held-out errors, without which a type has no range and so no tables


def additive_without(sales: Sales, number: int) -> AdditiveModel:
    """For a fold whose whole valuation the intervals do not need."""
    rows = seeded_sample(sales.frame[folds_of(sales.frame["draw"], sales) != number], THOROUGH.coefficient_rows)
    return AdditiveModel(valuation_columns(sales)).fit(rows, rows["price"])


def fit_calculator(sales: Sales, whole: ValuationModel, *without_each_fold: Fold | AdditiveModel) -> Calculator:
    """Its level is the additive model's base, to which a finding adds the market's level at the valuation date."""
    models = [each.model.additive_ if isinstance(each, Fold) else each for each in without_each_fold]
    asked, place = facts_to_ask(whole), place_to_ask(sales.frame, whole.columns)
    types, tested = [], []
    for profile in whole.profiles_:
        rows = seeded_sample(_of_type(sales, whole, profile), MOST_SALES)
        points, errors = points_of(rows, profile, asked), []
        for number, model in zip(fold_numbers(sales), models, strict=True):
            unseen = folds_of(rows["draw"], sales) == number
            if unseen.any() and (~unseen).sum() >= MIN_LEVEL_SALES:
                data, log_prices = _without_market(model, rows)
                maker = TableMaker(model, profile, rows[~unseen], data, points)
                tables, new = maker.tables(place, log_prices[~unseen]), rows[unseen]
                estimates = np.column_stack(list(_by_what_is_blank(tables, new, places_of(new, place))))
                errors.append(pd.DataFrame(log_prices[unseen, None] - estimates, new.index))
        if sum(map(len, errors)) < MIN_ERRORS:
            continue
        missed = pd.concat(errors)
        data, log_prices = _without_market(whole.additive_, rows)
        tables = TableMaker(whole.additive_, profile, rows, data, points).tables(place, log_prices)
        types.append(replace(tables, reaches=_reaches(missed)))
        is_test = rows["part"][missed.index] == "test"
        if (~is_test).sum() >= MIN_ERRORS:
            reach = Reach.holding(WIDE, missed[0][~is_test].to_numpy())
            held = missed[0][is_test].between(-reach.below, reach.above)
            tested.append(pd.DataFrame({"held": held, "width": (np.exp(reach.above) - np.exp(-reach.below)) / 2}))
    return Calculator(place.key if place else None, tuple(types), _coverage(tested))


def _of_type(sales: Sales, model: ValuationModel, profile: Profile) -> pd.DataFrame:
    frame = sales.frame[sales.frame["market"] & (sales.frame[AREA] > 0)]
    return frame[frame[TYPE] == profile.property_type] if TYPE in model.additive_.features_.levels_ else frame


def _without_market(model: AdditiveModel, rows: pd.DataFrame) -> tuple[Arrays, np.ndarray]:
    """The rows as the model sees them, and their log prices less the market's level."""
    data = model.features_.transform(rows)
    return data, np.log(rows["price"].to_numpy()) - model.market_level(data)


def _by_what_is_blank(tables: TypeTables, homes: pd.DataFrame, places: pd.Series) -> Iterator[np.ndarray]:
    """The log estimates with each set of facts withheld, in the order of `TypeTables.reaches`."""
    parts, if_blank = tables.parts(homes, places), tables.if_blank(homes[AREA])
    for blanks in range(2 ** len(tables.optional)):
        withheld = {key for bit, key in enumerate(tables.optional) if blanks >> bit & 1}
        yield tables.total({key: np.nan * part if key in withheld else part for key, part in parts.items()}, if_blank)


def _reaches(errors: pd.DataFrame) -> tuple[tuple[float, float], ...]:
    """Leaving one more fact blank never narrows the range, though by chance it might seem to."""
    reaches: list[tuple[float, float]] = []
    for blanks in errors:
        reach = Reach.holding(WIDE, errors[blanks].to_numpy())
        fewer = [sum(reaches[blanks - 2**bit]) for bit in range(blanks.bit_length()) if blanks >> bit & 1]
        widening = max(max(fewer, default=0) / (reach.below + reach.above + 1e-12), 1)
        reaches.append((reach.below * widening, reach.above * widening))
    return tuple(reaches)


def _coverage(tested: list[pd.DataFrame]) -> Coverage | None:
    if not sum(map(len, tested)):
        return None
    rows = pd.concat(tested)
    return Coverage("The calculator", len(rows), share(rows["held"]), float(rows["width"].median()))
