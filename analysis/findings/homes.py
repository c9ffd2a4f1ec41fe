"""Homes to value, with what lies behind each estimate: the facts assumed, its parts, and the market's path."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from analysis.findings.comparables import Comparer
from analysis.findings.grid import Compared
from analysis.fitting.valuer import FittedValuer
from analysis.models.roles import TIME
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.features import Arrays
from analysis.models.valuation.likely import LIKELY, LIST_PRICE
from analysis.progress import Count, uncounted
from analysis.results.homes import (
    OWN_SALE_NOTE,
    Comparable,
    EarlierSale,
    Home,
    Homes,
    Likely,
    Makeup,
    MarketChange,
    Remarks,
)
from analysis.sales.calendar import years
from analysis.sales.columns.predictors import LANDMARK
from analysis.sales.columns.remarks import REMARKS, themes_in
from analysis.sales.homes import OPINION, PREPARED_FOR
from analysis.sales.table import Column, Sales

WITH_COMPARABLES = 300  # In a report, at most this many homes have a grid.
HOMES_A_COUNT = 1000  # Progress is reported after every this many homes.
LEVEL_LEAD = pd.DateOffset(months=6)  # The market's path is shown from this long before the earliest comparable.
LEVEL_POINTS = 60
YEAR = pd.DateOffset(years=1)
AMOUNTS = ["estimate", "low", "high", "low_50", "high_50"]


def value_homes(
    homes: pd.DataFrame,
    valuer: FittedValuer | None,
    *,
    compared: int = 0,
    candidates: int = 0,
    listings_from: int | None = None,
    count: Count = uncounted,
    own_rates: Mapping[str, float] | None = None,
) -> tuple[Home, ...]:
    """No row is dropped: one that cannot be valued carries the reason.

    The first `compared` get comparables. The rows from `listings_from` on count in the order of their ranking.
    """
    usable = homes[homes["problem"].isna()]
    valued = dict(_valued(usable, valuer, count)) if valuer and len(usable) else {}
    listings = [index for index in valued if listings_from is not None and index >= listings_from]
    in_order = [*usable.index.drop(listings), *sorted(listings, key=lambda index: _rank(valued[index]))]
    if valuer and len(shown := usable.loc[in_order[:compared]]):
        explainer = Explainer(valuer, shown)
        grids = Comparer(valuer.model_, valuer.sales_, own_rates).for_homes(shown, candidates)
        for done, (index, grid) in enumerate(grids):
            count("choosing comparables", done, len(shown))
            valued[index] = explainer.explained(index, valued[index], grid)
    return tuple(
        valued.get(index) or Home(homes.loc[index], notes=(f"not valued: {problem}",))
        for index, problem in homes["problem"].fillna("there are too few homes to model").items()
    )


def gather(homes: tuple[Home, ...], given: int, from_file: bool, sales: Sales, valuer: FittedValuer | None) -> Homes:
    listings, valued_at = sorted(homes[given:], key=_rank), sales.as_of if sales.has(TIME) else None
    return Homes(homes[:given], tuple(listings), from_file, valued_at, tuple(valuer.model_.columns if valuer else ()))


def _rank(home: Home) -> float:
    """One with no asking price, or no estimate, comes last."""
    return np.inf if home.asking_position is None else home.asking_position


def _valued(homes: pd.DataFrame, valuer: FittedValuer, count: Count) -> Iterator[tuple[int, Home]]:
    sales, values = valuer.sales_, valuer.value(homes, count=count).to_dict("index")
    lacking, left_out = lacking_in(homes, valuer), left_out_columns(valuer)
    for place, (index, facts) in enumerate(homes.iterrows()):
        if place and not place % HOMES_A_COUNT:
            count("writing the estimates", place, len(homes))
        value, earlier = values[index], None
        if pd.notna(value["sold"]):
            adds = float(np.expm1(value["from_own_sale"]))
            earlier = EarlierSale(value["sold"].date(), value["sold_price"], value["today"], adds)
        home = Home(
            facts=facts,
            **{name: value[name] for name in AMOUNTS},
            valued_at=None if pd.isna(facts[TIME]) else facts[TIME].date(),
            notes=(*facts["notes"], *value["notes"], *standing_notes(facts["not_a_home"], sales, bool(earlier))),
            lacking=lacking[place],
            left_out=tuple(column.headers[0] for column in left_out if pd.notna(facts[column.key])),
            asking=float(facts["price"]) if facts["listing"] and pd.notna(facts["price"]) else None,
            earlier_sale=earlier,
            likely=Likely(facts[LIST_PRICE], *map(value.get, LIKELY)) if pd.notna(value.get(LIKELY[0])) else None,
        )
        yield index, home


def lacking_in(homes: pd.DataFrame, valuer: FittedValuer) -> list[tuple[Column, ...]]:
    """For each home, the features that it does not give."""
    asked = [each for each in valuer.model_.columns if each.kind != "date" and not each.key.startswith(LANDMARK)]
    blanks = homes[[column.key for column in asked]].isna().to_numpy()
    return [tuple(compress(asked, row)) for row in blanks.tolist()]


def left_out_columns(valuer: FittedValuer) -> list[Column]:
    """The valuation leaves out a few predictors, such as one part of each total, so giving them changes nothing."""
    return [column for column in valuer.sales_.predictors if column not in valuer.model_.columns]


def standing_notes(not_a_home: bool, sales: Sales, sold_before: bool = False) -> Iterator[str]:
    if sold_before:
        yield OWN_SALE_NOTE
    if not_a_home:
        yield "the study leaves this property type out as not a home"
    if sales.price_kind == "asking":
        yield "an asking price, learnt from listings and not from sales"


def since_the_latest_month(
    rates: AdditiveModel, home: Arrays, today: pd.Timestamp, sales: Sales
) -> MarketChange | None:
    """Along the level that the time adjustments are read from, since the index ends with that month."""
    if not (rates.market_ and sales.calendar) or sales.calendar.latest is None or pd.isna(today):
        return None
    since = sales.calendar.months[sales.calendar.latest].end_time.normalize()
    then, now = rates.market_level(replace(home.repeated(2), time=years(pd.Series([since, today]))))
    return MarketChange(since.date(), float(np.expm1(now - then))) if today > since else None


def with_opinion(home: Home) -> Home:
    """Only a private valuation calls this, so a public report has nothing of the preparer's to show."""
    given = home.facts.reindex([OPINION, PREPARED_FOR]).dropna()
    return replace(home, opinion=given.get(OPINION), prepared_for=given.get(PREPARED_FOR))


class Explainer:
    def __init__(self, valuer: FittedValuer, homes: pd.DataFrame) -> None:
        self.rates, self.imputer, self.sales = valuer.rates_, valuer.model_.imputer_, valuer.sales_
        self.data, self.unknown = self.rates.features_.transform(homes), self.imputer.unknown_in(homes)
        self.places, self.parts = homes.index, valuer.model_.explain(homes)
        self.first_sale = self.sales.frame[TIME].min() if self.sales.has(TIME) else pd.NaT
        self.by_remarks = valuer.added_by_remarks(homes)

    def explained(self, index: int, home: Home, grid: Compared) -> Home:
        place, comparables = self.places.get_loc(index), grid.comparables
        home = replace(home, remarks=self._remarks(home, index))
        return replace(
            home,
            **grid._asdict(),
            makeup=self._makeup(home, place, comparables),
            index=self._market_path(self.data[place : place + 1], home, comparables),
            since=since_the_latest_month(self.rates, self.data[place : place + 1], home.facts[TIME], self.sales),
        )

    def _remarks(self, home: Home, index: int) -> Remarks | None:
        if index not in self.by_remarks:
            return None
        spoken = themes_in(pd.Series([home.facts[REMARKS]])).iloc[0]
        return Remarks((home.estimate or 0.0) * -float(np.expm1(-self.by_remarks[index])), tuple(spoken.index[spoken]))

    def _makeup(self, home: Home, place: int, comparables: tuple[Comparable, ...]) -> Makeup:
        estimate = (home.estimate or 0.0) - (home.remarks.amount if home.remarks else 0)
        before_own_sale = estimate / (1 + home.earlier_sale.adds if home.earlier_sale else 1)
        lacking = set(self.imputer.keys[self.unknown[place]])
        # The grid's line for a family's amount already holds what usually comes with that amount.
        lacking -= {key for family in self.rates.families_ if family.key not in lacking for key in family.keys}
        beyond = 0.0
        if comparables and (parts := [part for part in self.rates.parts_ if part in lacking]):
            sold = self.rates.features_.transform(self.sales.frame.loc[[each.sale.name for each in comparables]])
            gaps = self.parts.iloc[place][parts].sum() - self.rates.worth(sold, parts)
            beyond = gaps @ [each.weight for each in comparables]
        return Makeup(estimate - before_own_sale, before_own_sale * -float(np.expm1(-beyond)))

    def _market_path(self, data: Arrays, home: Home, comparables: tuple[Comparable, ...]) -> pd.Series | None:
        if not (self.rates.market_ and home.valued_at):
            return None
        dates = pd.DatetimeIndex([home.facts[TIME], *(each.sale.get(TIME) for each in comparables)]).dropna()
        start = max(min(dates.min() - LEVEL_LEAD, dates[0] - YEAR), self.first_sale)
        dates = dates.union(pd.date_range(start, dates.max(), LEVEL_POINTS).normalize())
        dates = dates.union(pd.date_range(start, dates.max(), freq="MS", normalize=True)).unique().sort_values()
        then = replace(data.repeated(len(dates)), time=years(dates.to_series()))
        return pd.Series(np.expm1(self.rates.market_level(then) - self.rates.market_level(data)), dates)
