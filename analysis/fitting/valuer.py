"""`FittedValuer`, which every estimate comes from."""

from collections.abc import Collection
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from analysis.fitting import held_out
from analysis.fitting.calibration import Calibration
from analysis.fitting.caveats import caveats
from analysis.fitting.held_out import Fold
from analysis.fitting.workers import on_one_thread
from analysis.models.roles import TIME
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.likely import LIST_PRICE, LikelyPrice
from analysis.models.valuation.model import ValuationModel
from analysis.models.valuation.resales import earlier_sales
from analysis.models.valuation.spread import NARROW, WIDE, bounds
from analysis.progress import Count, uncounted
from analysis.sales.columns.remarks import REMARKS
from analysis.sales.table import Sales
from analysis.sources import Source

NEVER_SOLD = -1  # This stands in for the fold of a home that is not among the sales.
EDGE = pd.DateOffset(months=1)  # An estimate this near the last sale, or after it, looks forward.
FAR_FROM_LIST_PRICE = "its list price is further from the estimate than the sales' were, so it has no likely price"


class FittedValuer:
    """Values homes that have been read, from fits that are already made.

    It owns the model of every sale, the models that each lack a fold, the resales and the calibration of the
    intervals. They are `eq-additive` to `eq-interval` in the Methods appendix, report/methods.qmd.

    Where the sales have remarks, it holds a second valuer that reads them too. That one values the homes that have
    remarks, so a home with none gets just what a study without them would give.
    """

    @classmethod
    def of(
        cls,
        source: Source | None,
        sales: Sales,
        model: ValuationModel,
        calibration: Calibration,
        folds: dict[int, Fold],
        with_remarks: "FittedValuer | None" = None,
    ) -> Self:
        """From parts that are already fitted. A fold that is missing is fitted when one of its homes is valued."""
        valuer = cls()
        valuer.source_, valuer.sales_, valuer.model_ = source, sales, model
        valuer.calibration_, valuer.folds_, valuer.with_remarks_ = calibration, folds, with_remarks
        return valuer

    source_: Source | None
    sales_: Sales
    model_: ValuationModel
    calibration_: Calibration
    folds_: dict[int, Fold]
    with_remarks_: "FittedValuer | None"

    @property
    def rates_(self) -> AdditiveModel:
        return self.model_.additive_

    def value(self, homes: pd.DataFrame, level: float = WIDE, count: Count = uncounted) -> pd.DataFrame:
        """For homes that have been read and `dated`: the columns of `estimates`, the intervals, and `notes`.

        No row depends on the others. A home with a list price also gets the columns of `LikelyPrice`.
        """
        if not self.with_remarks_ or not (is_read := homes[REMARKS].notna()).any():
            return self._value_alone(homes, level, count)
        found = [self.with_remarks_.value(homes[is_read], level, count)]
        found += [] if is_read.all() else [self._value_alone(homes[~is_read], level, count)]
        return pd.concat(found).reindex(homes.index)

    def _value_alone(self, homes: pd.DataFrame, level: float = WIDE, count: Count = uncounted) -> pd.DataFrame:
        """As `value`, but with no help from a second valuer."""
        found, calibration = self.estimates(homes, count=count), self.calibration_
        notes, outside = caveats(homes, self.model_.columns, self.sales_, calibration.extra)
        spread = np.hypot(found["home_error"], found["market_error"])
        if self.sales_.has(TIME):
            looks_forward = homes[TIME] > self.sales_.frame[TIME].max() - EDGE
            spread = spread.mask(looks_forward, calibration.forward.spread(found))
        spread = np.sqrt(spread**2 + outside + calibration.extra.imputation_factor * found["imputation_variance"])
        wide, narrow = (bounds(found["log_estimate"], spread, calibration.intervals.scores, x) for x in (level, NARROW))
        likely = self.likely_prices(homes, found, level)
        for place in homes.index.get_indexer(likely.index[likely.isna().any(axis=1)]):
            notes[place].append(FAR_FROM_LIST_PRICE)
        return found.join(wide).assign(low_50=narrow["low"], high_50=narrow["high"], notes=notes).join(likely)

    def likely_prices(self, homes: pd.DataFrame, estimates: pd.DataFrame, level: float = WIDE) -> pd.DataFrame:
        """A row for each home with a list price, where the sales show what such prices lead to."""
        known = homes.assign(**estimates[["log_estimate", "imputation_variance"]])
        on_offer = known[homes.reindex(columns=[LIST_PRICE])[LIST_PRICE] > 0]
        return self._likely.predict(on_offer, level) if len(on_offer) and self._likely else pd.DataFrame()

    def __getstate__(self) -> dict[str, object]:
        """A copy, since one thread may fill a cached property while another pickles this for a worker."""
        return dict(vars(self))

    @cached_property
    def _likely(self) -> LikelyPrice | None:
        sold = self.sales_.frame
        return LikelyPrice.learn(sold.assign(log_estimate=np.log(sold["price"]) - self.model_.left_out_residuals_))

    def added_by_remarks(self, homes: pd.DataFrame) -> pd.Series:
        """In log price, for the homes that have remarks: their estimates with them, less those without."""
        if not self.with_remarks_ or (read := homes[homes[REMARKS].notna()]).empty:
            return pd.Series(dtype=float)
        return self.with_remarks_.estimates(read)["log_estimate"] - self.estimates(read)["log_estimate"]

    def estimates(self, homes: pd.DataFrame, *, quickly: bool = False, count: Count = uncounted) -> pd.DataFrame:
        """Each `log_estimate`, with the standard errors of the home and of the market, and any own earlier sale.

        A home that is among the sales is valued by a model that never saw it, and its sale then counts as evidence.
        """
        fold_of, done, found = fold_of_each(homes, self.sales_), 0, []
        folds = {number: self._fold(number) for number in fold_of.unique() if number != NEVER_SOLD}
        for number, rows in homes.groupby(fold_of):
            model = folds[number].model if number in folds else self.model_
            begun = partial(_count_from, done, len(homes), count)
            found.append(model.estimate_quickly(rows) if quickly else model.estimate(rows, impute=True, begun=begun))
            done += len(rows)
        estimates = self._with_own_sales(homes, pd.concat(found).reindex(homes.index), folds.values())
        return estimates.assign(home_error=self.calibration_.intervals.spread(homes, estimates))

    def held_out_estimates(self, sold: pd.DataFrame) -> pd.Series:
        """For rows of `sales_.frame`: each one's estimate at its own date, by a model that saw no sale of that home."""
        folds = map(self._fold, map(int, np.unique(held_out.folds_of(sold["draw"], self.sales_))))
        return np.exp(pd.concat(fold.estimates["log_estimate"] for fold in folds)[sold.index])

    def _fold(self, number: int) -> Fold:
        if number not in self.folds_:
            self.folds_[number] = on_one_thread(held_out.fit_fold, self.sales_, number)
        return self.folds_[number]

    def _with_own_sales(self, homes: pd.DataFrame, estimates: pd.DataFrame, folds: Collection[Fold]) -> pd.DataFrame:
        """Adds `from_own_sale`, and for a resale the date that it `sold`, its `sold_price`, and that price `today`."""
        estimates = estimates.assign(from_own_sale=0.0, sold=pd.NaT, sold_price=np.nan, today=np.nan)
        if not (folds and (resales := self.calibration_.resales)):
            return estimates
        unseen = pd.concat(fold.estimates["log_estimate"] for fold in folds)
        sold = self.sales_.frame.loc[unseen.index.unique()]
        sold = sold.assign(premium=np.log(sold["price"]) - unseen[~unseen.index.duplicated()])
        # A sale on the valuation date counts, unless it is the very sale that the home is being valued at.
        before = homes[TIME].where(homes["at_own_sale"], homes[TIME] + pd.Timedelta(seconds=1))
        if (own := earlier_sales(homes["own_home"], before, sold)).empty:
            return estimates
        resold = homes.loc[own.index]
        today = own["price"] * self.rates_.market_growth(resold, own["sold"], resold[TIME])
        return resales.adjust(estimates, own).assign(sold=own["sold"], sold_price=own["price"], today=today)


def dated(homes: pd.DataFrame, sales: Sales, at_own_sale: bool | np.ndarray = False) -> pd.DataFrame:
    """Give each home the date at which it is valued."""
    homes = homes.reset_index(drop=True).assign(at_own_sale=at_own_sale)
    dates = pd.Series(sales.as_of if sales.has(TIME) else None, index=homes.index, dtype="datetime64[s]")
    if sales.has(TIME) and homes["at_own_sale"].any():
        # A home with no date is valued as an undated sale, or at the valuation date if no sale is undated.
        own_dates = homes[TIME] if sales.frame[TIME].hasnans else homes[TIME].fillna(dates)
        dates = dates.mask(homes["at_own_sale"], own_dates)
    return homes.assign(**{TIME: dates})


def fold_of_each(homes: pd.DataFrame, sales: Sales) -> pd.Series:
    """The fold that never saw each home's own sales."""
    if homes.empty:
        return pd.Series(dtype=int)
    draws = homes["own_home"].map(sales.frame.groupby("home")["draw"].first()).astype(float)
    draws = draws.fillna(homes["own_fold_draw"]).dropna()
    return pd.Series(held_out.folds_of(draws, sales), draws.index).reindex(homes.index, fill_value=NEVER_SOLD)


def as_homes(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of clean sales, as homes that are each to be valued at the date of that sale."""
    return rows.assign(own_home=rows["home"].where(rows["identified"]), own_fold_draw=np.nan, at_own_sale=True)


def _count_from(before: int, total: int, count: Count, done: int) -> None:
    count("valuing", before + done, total)
