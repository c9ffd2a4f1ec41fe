"""Value homes, each by itself: no estimate depends on the other homes that are asked about."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.findings.caveats import caveats
from analysis.findings.comparables import Comparer
from analysis.findings.reasons import Explainer
from analysis.fitting.folds import folds_of
from analysis.fitting.valuation import Valuation
from analysis.models.roles import TIME
from analysis.models.valuation.forward import Stretch
from analysis.models.valuation.intervals import bounds
from analysis.models.valuation.resales import earlier_sales
from analysis.progress import Count, uncounted
from analysis.results.homes import OWN_SALE_NOTE, EarlierSale, Home, Homes
from analysis.sales.columns.predictors import LANDMARK
from analysis.sales.table import Sales

NEVER_SOLD = -1  # in place of a fold
WITH_COMPARABLES = 300  # in a report, where each has a grid
HOMES_A_COUNT = 1000
EDGE = pd.DateOffset(months=1)  # an estimate this near the last sale, or after it, looks forward


def dated(homes: pd.DataFrame, sales: Sales, at_own_sale: bool = False) -> pd.DataFrame:
    """Give each home the date at which it is valued."""
    homes = homes.reset_index(drop=True)
    dates = pd.Series(sales.as_of if sales.has(TIME) else None, index=homes.index, dtype="datetime64[s]")
    if at_own_sale and sales.has(TIME):
        # With no undated sales to learn from, there is no valuing a home like one.
        dates = homes[TIME] if sales.frame[TIME].hasnans else homes[TIME].fillna(dates)
    return homes.assign(**{TIME: dates})


def fold_of_each(homes: pd.DataFrame, sales: Sales) -> pd.Series:
    """The fold that never saw each home's own sales."""
    if homes.empty:
        return pd.Series(dtype=int)
    draws = homes["own_home"].map(sales.frame.groupby("home")["draw"].first()).astype(float)
    draws = draws.fillna(homes["own_fold_draw"]).dropna()
    return pd.Series(folds_of(draws, sales), draws.index).reindex(homes.index, fill_value=NEVER_SOLD)


def value_homes(
    homes: pd.DataFrame,
    sales: Sales,
    valuation: Valuation | None,
    *,
    at_own_sale: bool = False,
    compared: int = 0,
    listings_from: int | None = None,
    count: Count = uncounted,
) -> tuple[Home, ...]:
    """No row is dropped: one that cannot be valued carries the reason.

    The first `compared` get comparables. The rows from `listings_from` on count in the order of their ranking.
    """
    usable = homes[homes["problem"].isna()]
    valued = dict(_valued(usable, sales, valuation, at_own_sale, count)) if valuation and len(usable) else {}
    listings = [index for index in valued if listings_from is not None and index >= listings_from]
    in_order = [*usable.index.drop(listings), *sorted(listings, key=lambda index: _rank(valued[index]))]
    if valuation and len(shown := usable.loc[in_order[:compared]]):
        explainer = Explainer(valuation.model, sales, shown)
        estimates = {index: valued[index].estimate or 0.0 for index in shown.index}
        chosen = Comparer(valuation.model, sales).for_homes(shown, estimates, at_own_sale)
        for done, (index, comparables) in enumerate(chosen):
            count("choosing comparables", done, len(shown))
            valued[index] = explainer.explained(index, valued[index], comparables)
    return tuple(
        valued.get(index) or Home(homes.loc[index], notes=(f"not valued: {problem}",))
        for index, problem in homes["problem"].fillna("there are too few homes to model").items()
    )


def gather(homes: tuple[Home, ...], given: int, from_file: bool, sales: Sales, valuation: Valuation | None) -> Homes:
    listings = sorted(homes[given:], key=_rank)
    valued_at, columns = sales.as_of if sales.has(TIME) else None, valuation.model.columns if valuation else ()
    return Homes(homes[:given], tuple(listings), from_file, valued_at, tuple(columns))


def _rank(home: Home) -> float:
    """One with no asking price, or no estimate, comes last."""
    return np.inf if home.asking_position is None else home.asking_position


def _estimates_by_fold(homes: pd.DataFrame, sales: Sales, valuation: Valuation, count: Count) -> Iterator[pd.DataFrame]:
    before = 0

    def begun(done: int) -> None:
        count("valuing", before + done, len(homes))

    for fold, rows in homes.groupby(fold_of_each(homes, sales)):
        model = valuation.model if fold == NEVER_SOLD else valuation.folds[fold].model
        yield model.estimate(rows, fill=True, begun=begun)
        before += len(rows)


def _valued(
    homes: pd.DataFrame, sales: Sales, valuation: Valuation, at_own_sale: bool, count: Count
) -> Iterator[tuple[int, Home]]:
    calibration, columns = valuation.calibration, tuple(valuation.model.columns)
    estimates = pd.concat(_estimates_by_fold(homes, sales, valuation, count)).reindex(homes.index)
    earlier, looks_forward = {}, np.zeros(len(homes), bool)
    if calibration.resales:
        sold = _with_premiums(sales, valuation)
        own = earlier_sales(homes["own_home"], homes[TIME], sold, same_day=not at_own_sale)
        estimates = calibration.resales.adjust(estimates, own)
        earlier = dict(_earlier_sales(own, homes, estimates, valuation))
        looks_forward = (homes[TIME] > sales.frame[TIME].max() - EDGE).to_numpy()
    notes, outside = caveats(homes, columns, sales, calibration.doubts)
    spreads = calibration.intervals.spreads(homes, estimates)
    variance = np.where(looks_forward, calibration.forward.variance(spreads), Stretch().variance(spreads))
    variance += outside + calibration.doubts.per_blank_variance * estimates["blank_variance"].to_numpy()
    amounts = bounds(estimates["log_estimate"], np.sqrt(variance), calibration.intervals.reaches).to_dict("index")
    asked = [column for column in columns if column.kind != "date" and not column.key.startswith(LANDMARK)]
    blank = homes[[column.key for column in asked]].isna().to_numpy()
    for place, (index, facts) in enumerate(homes.iterrows()):
        if place and not place % HOMES_A_COUNT:
            count("writing the estimates", place, len(homes))
        yield (
            index,
            Home(
                facts=facts,
                **amounts[index],
                valued_at=None if pd.isna(facts[TIME]) else facts[TIME].date(),
                notes=(*facts["notes"], *notes[place], *_standing_notes(facts, sales, index in earlier)),
                lacking=tuple(column for column, is_blank in zip(asked, blank[place], strict=True) if is_blank),
                asking=float(facts["price"]) if facts["listing"] and pd.notna(facts["price"]) else None,
                earlier_sale=earlier.get(index),
            ),
        )


def _with_premiums(sales: Sales, valuation: Valuation) -> pd.DataFrame:
    """The sales of the folds at hand, each with what it fetched over the model that never saw it."""
    estimates = [fold.estimates["log_estimate"] for fold in valuation.folds.values()]
    unseen = pd.concat(estimates).sort_index() if estimates else sales.frame["price"][:0]
    sold = sales.frame.loc[unseen.index]
    return sold.assign(premium=np.log(sold["price"]) - unseen)


def _earlier_sales(
    own: pd.DataFrame, homes: pd.DataFrame, estimates: pd.DataFrame, valuation: Valuation
) -> Iterator[tuple[int, EarlierSale]]:
    if own.empty:
        return
    additive, resold = valuation.model.additive_, homes.loc[own.index]
    now, then = (
        additive.market_level(additive.features_.transform(rows))
        for rows in (resold, resold.assign(**{TIME: own["sold"]}))
    )
    for (index, sale), rise in zip(own.iterrows(), now - then, strict=True):
        adds = float(np.expm1(estimates["from_own_sale"][index]))
        yield index, EarlierSale(sale["sold"].date(), sale["price"], sale["price"] * float(np.exp(rise)), adds)


def _standing_notes(facts: pd.Series, sales: Sales, sold_before: bool) -> Iterator[str]:
    if sold_before:
        yield OWN_SALE_NOTE
    if facts["not_a_home"]:
        yield "the study leaves this property type out as not a home"
    if sales.price_kind == "asking":
        yield "an asking price, learnt from listings and not from sales"
