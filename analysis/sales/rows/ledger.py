"""Which rows are used. Every other row is counted under the first reason that applies."""

from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.sales.columns.records import OTHER, Records
from analysis.sales.rows import deeds, faults, filters, marks
from analysis.sales.rows.expected import Expected, expected_prices
from analysis.sales.rows.kinds import has_area, homes_after_all
from analysis.sales.table import MIN_HOMES_TO_MODEL, NonMarket
from analysis.settings import Settings
from analysis.sources import Source

NOTICE = "a notice or blank line"
LATER = "after the valuation date"
UNDATED = "undated, so perhaps after the valuation date"
REPEAT = "a repeat"
PLAN = "a builder's plan"
RENTAL = "a rental"
ENDED = "a listing that expired or was withdrawn"
NOT_A_HOME = "not a home (land, parking, shops, 5+ units and the like)"
INCOMPLETE = "no price or no living area"
NOMINAL = "a nominal price"
SEVERAL_HOMES = "one price for several homes"
BUILT_LATER = "sold before the home was built"
SOON_RESOLD = "resold within six months for over a third more"
NON_MARKET = "marked as outside the open market"
CONTRADICTED = "a price that contradicts its own price per area"
EVIDENT_ERROR = "an evident error in the price or the area"
LISTING = "a listing among sales"
SALE = "a sale among listings"


# What `keep_rows` calls each rule. The other rules have settings of their own, or leave nothing to model.
RULE_NAMES = {
    REPEAT: "repeats", PLAN: "plans", RENTAL: "rentals", ENDED: "ended", NOT_A_HOME: "not_homes",
    SEVERAL_HOMES: "several_homes", BUILT_LATER: "lots", SOON_RESOLD: "resold", CONTRADICTED: "contradicted",
    EVIDENT_ERROR: "errors",
}  # fmt: skip


@dataclass(frozen=True)
class Ledger:
    reason: pd.Series  # The reasons are ordered categories, and a row that is used has none.
    marked: pd.Series  # The table marks the sale as outside the open market.
    filtered: pd.Series  # The row fails a filter, whatever reason it is counted under.
    gap: pd.Series  # The gap is the log of each price over what like homes fetched.
    non_market: tuple[NonMarket, ...]
    notes: list[str]


class _Reasons:
    """The first reason that applies to each row."""

    def __init__(self, index: pd.Index, settings: Settings) -> None:
        self.index, self.settings = index, settings
        self.order: dict[str, int] = {}
        self.places = np.full(len(index), -1)  # Each row has the position of its reason in `order`.

    @property
    def left(self) -> pd.Series:
        return pd.Series(self.places < 0, self.index)

    def drop(self, why: str, rows: pd.Series) -> None:
        place = self.order.setdefault(why, len(self.order))
        if RULE_NAMES.get(why) not in self.settings.keep_rows:
            self.places[rows.reindex(self.index, fill_value=False).to_numpy(bool) & (self.places < 0)] = place

    def by_row(self) -> pd.Series:
        return pd.Series(pd.Categorical.from_codes(self.places, list(self.order), ordered=True), index=self.index)


def set_aside_later(records: Records, as_of: date | None) -> tuple[Records, int]:
    """The records as they stood on that date, and how many undated sales went too, since they may be later.

    This comes before any other rule looks at the rows, so that none has hindsight.
    """
    frame = records.frame
    if as_of is None or "sale_date" not in frame:
        return records, 0
    # A table's own later dates have gone already, but a join can bring more.
    later = frame["sale_date"] > pd.Timestamp(as_of)
    count = records.later + int(later.sum())
    undated = frame["sale_date"].isna() & ~frame["listing"] & (count > 0)
    known = ~later & ~undated
    return replace(records, frame=frame[known], numbers=records.numbers[known], later=count), int(undated.sum())


def account_for(records: Records, repeat: pd.Series, not_a_home: pd.Series, source: Source) -> Ledger:
    frame, settings = records.frame, source.settings
    reasons = _Reasons(frame.index, settings)
    drop = reasons.drop
    drop(REPEAT, repeat)
    drop(PLAN, frame["plan"])
    drop(RENTAL, frame["rental"])
    drop(ENDED, frame["ended"])
    facts = frame[[key for key in frame if not key.startswith(OTHER)]]
    has_building, has_price = facts["living_area"] > 0, frame["price"] >= settings.min_price
    on_one_deed = deeds.share_a_deed(facts[reasons.left & has_building]).reindex(frame.index, fill_value=False)
    usable = reasons.left & has_area(frame) & has_price
    studied = frame["listing"] == _studies_listings(frame["listing"][usable & ~not_a_home], settings, records.later)
    several = on_one_deed | (marks.several_parcels(records) & ~frame["listing"])
    checked = _check_words(records, facts[usable & studied & has_building], not_a_home, several, settings)
    drop(NOT_A_HOME, checked.not_a_home)
    drop(INCOMPLETE, frame["price"].isna() | ~has_area(frame))
    drop(NOMINAL, ~has_price)

    drop(SEVERAL_HOMES, several)
    priced, expected = facts[reasons.left & studied & has_building], checked.expected
    errors = faults.evident_errors(priced, expected, records)
    if expected.is_fitted:
        drop(SEVERAL_HOMES, deeds.share_a_price(priced, expected))
    drop(BUILT_LATER, faults.built_later(priced, expected) | checked.bare_land[priced.index])
    contradicted = faults.contradicted(priced, records)
    drop(SOON_RESOLD, faults.soon_resold(priced[reasons.left[priced.index] & ~(errors | contradicted)]))
    marked = marks.any_of(checked.non_market, frame.index) & studied
    non_market = marks.summarise(checked.non_market, reasons.left & studied, records)
    drop(NON_MARKET, marked & (settings.non_market == "drop"))
    drop(CONTRADICTED, contradicted)
    drop(EVIDENT_ERROR, errors)
    # A mistyped asking price must not be shown as a bargain.
    if (on_offer := reasons.left & ~studied & frame["listing"]).any():
        drop(EVIDENT_ERROR, faults.mistyped_listings(facts[reasons.left & has_building], on_offer, records))
    filtered = pd.Series(False, frame.index)
    for why, rows in filters.filtered_out(records, source):
        drop(why, rows)
        filtered |= rows
    drop(LISTING, ~studied & frame["listing"])
    drop(SALE, ~studied)
    return Ledger(reasons.by_row(), marked, filtered, expected.gap, non_market, checked.notes)


class _Checked(NamedTuple):
    not_a_home: pd.Series
    bare_land: pd.Series
    non_market: dict[str, pd.Series]
    expected: Expected
    notes: list[str]


def _check_words(
    records: Records, priced: pd.DataFrame, not_a_home: pd.Series, several: pd.Series, settings: Settings
) -> _Checked:
    """Test the words that mark a row as no ordinary sale of a home: a mark is dropped if its rows' prices belie it."""
    index, notes = records.frame.index, []
    shares, land, non_market = marks.part_shares(records), marks.sold_as_land(records), marks.non_market(records)

    def suspects() -> pd.Series:
        marked = marks.any_of(shares, index) | marks.any_of(land, index) | marks.any_of(non_market, index)
        return not_a_home | several | marked

    expected = expected_prices(priced, at_first := suspects())
    not_a_home = not_a_home & ~homes_after_all(records, not_a_home, expected)
    # An author who keeps the marked sales loses none by a misreading, and may know the mark to be real.
    for each in (shares, land, *([non_market] if settings.non_market == "drop" else [])):
        notes += marks.clear_misread(each, expected, records)
    lots = faults.built_later(priced, expected)
    if lots.sum() > faults.MANY_LOTS * len(priced):  # So many lots have pulled the fit down, which hides others.
        is_new = records.frame["year_built"] >= records.frame["sale_date"].dt.year
        expected = expected_prices(priced, suspects() | is_new)
    elif not suspects().equals(at_first):
        expected = expected_prices(priced, suspects())
    return _Checked(not_a_home | marks.any_of(shares, index), marks.any_of(land, index), non_market, expected, notes)


def _studies_listings(listing: pd.Series, settings: Settings, later: int) -> bool:
    """Sold and asking prices are never pooled. Today's listings say nothing of a past valuation date."""
    if settings.price_kind or later:
        return settings.price_kind == "asking"
    return bool((~listing).sum() < min(MIN_HOMES_TO_MODEL, listing.sum()))
