"""`Valuer`, which every estimate comes from, and the jobs that fit one."""

import hashlib
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import InputTags, Tags, TargetTags
from sklearn.utils.validation import check_is_fitted

from analysis.errors import InputError
from analysis.fitting import backtest, held_out
from analysis.fitting.cache import Cache
from analysis.fitting.calibration import Calibration, calibrate, size_trial
from analysis.fitting.caveats import caveats
from analysis.fitting.held_out import Fold
from analysis.fitting.jobs import Job, Need, Runner, running
from analysis.fitting.keys import key_of
from analysis.fitting.workers import Made, on_one_thread
from analysis.models.folds import FOLDS, inner_folds
from analysis.models.roles import COORDINATES, TIME, TYPE
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.hyperparameters import FAST
from analysis.models.valuation.intervals import Intervals
from analysis.models.valuation.likely import LIST_PRICE, ORIGINAL_LIST_PRICE, LikelyPrice
from analysis.models.valuation.model import ValuationModel
from analysis.models.valuation.resales import Resales, earlier_sales
from analysis.models.valuation.spread import NARROW, WIDE, bounds
from analysis.progress import Count, silent, uncounted
from analysis.roles import PLACE_ROLES
from analysis.sales.columns.cells import NOT_A_NUMBER
from analysis.sales.columns.remarks import REMARKS
from analysis.sales.columns.vocabulary import header_key
from analysis.sales.homes.read import read_homes
from analysis.sales.load import sales_from_frame
from analysis.sales.table import MIN_HOMES_TO_MODEL, Sales
from analysis.settings import settings_from
from analysis.sources import Source, frame_source
from analysis.stats.amounts import adjustments

NEVER_SOLD = -1  # This stands in for the fold of a home that is not among the sales.
EDGE = pd.DateOffset(months=1)  # An estimate this near the last sale, or after it, looks forward.
BASE, NEARBY, OWN_SALE, IN_REMARKS = "Average home", "Nearby and similar sales", "Own earlier sale", "Remarks"
FAR_FROM_LIST_PRICE = "its list price is further from the estimate than the sales' were, so it has no likely price"
SEEN_FIELDS = ("predictors", "headers", "seed", "texts")
LIST_PRICES = (LIST_PRICE, ORIGINAL_LIST_PRICE)  # Only the likely price reads these.
SEEN_COLUMNS = (
    "home", "identified", "draw", "part", "market", "recent", "price", TIME, TYPE, *COORDINATES, *PLACE_ROLES
)  # fmt: skip


class Valuer(RegressorMixin, BaseEstimator):
    """Values homes from a table of sales. It is a scikit-learn regressor, and can be cloned and pickled.

    It owns the model of every sale, the models that each lack a fold, the resales and the calibration of the
    intervals. They are `eq-additive` to `eq-interval` in the Methods appendix, report/methods.qmd.

    Where the sales have remarks, it holds a second valuer that reads them too. That one values the homes that have
    remarks, so a home with none gets just what a study without them would give.

    Parameters
    ----------
    settings : mapping or path, optional
        What a `study.toml` would hold, or the path of one.

    Attributes
    ----------
    sales_ : Sales
        The sales as they were read. `sales_.frame` has the rows that were kept, and `sales_.dropped` counts the rest.
    feature_names_in_ : ndarray
        The headers of `X`. Homes whose columns differ from these get a `UserWarning`.
    n_features_in_ : int
        How many there were.

    Examples
    --------
    >>> sales = pd.read_csv("data/town/sales.csv")
    >>> valuer = Valuer().fit(sales.drop(columns="price"), sales["price"])
    >>> homes = pd.DataFrame({"living_area": [1500, 2200]})
    >>> prices, (lows, highs) = valuer.predict(homes), valuer.predict_interval(homes, level=0.8).T
    >>> bool(all(lows < prices) and all(prices < highs))
    True
    >>> np.allclose(valuer.explain(homes).sum(axis=1), prices)
    True
    """

    def __init__(self, settings: Mapping[str, Any] | str | Path | None = None) -> None:
        self.settings = settings

    def fit(self, X: pd.DataFrame, y: ArrayLike | None = None) -> Self:
        """Read `X` as a file of sales is read, and learn from the rows that it keeps.

        Parameters
        ----------
        X : DataFrame
            The sales, under headers that say what each column is.
        y : array-like, optional
            The prices, in the order of the rows. Without it, `X` must have a column of prices.
        """
        source, table = frame_source(settings_from(self.settings)), _table(X)
        sales = sales_from_frame(table, source.settings, None if y is None else _prices(y, len(table)))
        with running(Cache(), silent, in_parallel=False) as runner:
            fitted = ValuerJobs(source, sales).valuer(runner)
        self.source_, self.sales_, self.model_ = source, fitted.sales_, fitted.model_
        self.calibration_, self.folds_, self.with_remarks_ = fitted.calibration_, fitted.folds_, fitted.with_remarks_
        self.feature_names_in_, self.n_features_in_ = np.array(list(map(str, table)), object), table.shape[1]
        self.price_unit_ = 1.0 if y is None else source.settings.price_scale or 1.0
        self.__dict__.pop("_likely", None)  # An earlier fit may have cached this from other sales.
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = InputTags(two_d_array=False, categorical=True, string=True, allow_nan=True)
        tags.target_tags = TargetTags(required=False, positive_only=True)
        return tags

    @classmethod
    def of(
        cls,
        source: Source | None,
        sales: Sales,
        model: ValuationModel,
        calibration: Calibration,
        folds: dict[int, Fold],
        with_remarks: "Valuer | None" = None,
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
    with_remarks_: "Valuer | None"

    @property
    def rates_(self) -> AdditiveModel:
        return self.model_.additive_

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Each home's median price: at its sale date if its row has one, and otherwise at the valuation date.

        There is one for every row, in order and in the units of `y`. A home with no living area gets NaN.

        Parameters
        ----------
        X : DataFrame
            The homes, under the sales' headers or the roles' names. A blank is taken from similar sales.
        """
        return self._for_each(X, self.value, ["estimate"])["estimate"].to_numpy() / self.price_unit_

    def predict_interval(self, X: pd.DataFrame, level: float = WIDE) -> np.ndarray:
        """A low and a high column, with a row for each home.

        Parameters
        ----------
        X : DataFrame
            The homes, as for `predict`.
        level : float
            The chance that a price falls between the two.
        """
        if not 0 < level < 1:
            raise ValueError(f"level must be between 0 and 1, such as 0.9, and not {level}.")
        check_is_fitted(self)
        errors = min(len(each.calibration_.intervals.scores) for each in filter(None, (self, self.with_remarks_)))
        if level > (highest := errors / (errors + 1)):
            cause = f"{errors:,} held-out sales cannot calibrate a level of {level}"
            raise ValueError(f"{cause}. The highest is {np.floor(highest * 1e4) / 1e4}; more sales would raise it.")
        return self._for_each(X, partial(self.value, level=level), ["low", "high"]).to_numpy() / self.price_unit_

    def explain(self, X: pd.DataFrame) -> pd.DataFrame:
        """Amounts that sum to each estimate: the average home, what each feature adds by the rates, and the rest.

        Parameters
        ----------
        X : DataFrame
            The homes, as for `predict`.
        """
        return self._for_each(X, self._amounts).set_axis(X.index) / self.price_unit_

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

    def _amounts(self, homes: pd.DataFrame) -> pd.DataFrame:
        found, rates, parts = self.estimates(homes), self.rates_, self.model_.explain(homes)
        lines = parts.T.groupby(rates.line_labels(), sort=False).sum().T
        lines[NEARBY] = found["log_estimate"] - found["from_own_sale"] - rates.intercept_ - parts.sum(axis=1)
        lines[OWN_SALE] = found["from_own_sale"]
        if self.with_remarks_:
            lines[IN_REMARKS] = self.added_by_remarks(homes).reindex(homes.index, fill_value=0.0)
        base = float(np.exp(rates.intercept_))
        amounts = pd.DataFrame([adjustments(base, row) for row in lines.to_numpy()], homes.index, lines.columns)
        return pd.concat([pd.Series(base, homes.index, name=BASE), amounts], axis=1)

    def _for_each(
        self, X: pd.DataFrame, answer: Callable[[pd.DataFrame], pd.DataFrame], columns: list[str] | None = None
    ) -> pd.DataFrame:
        """Read the homes, and answer for those that can be valued. The others get a row of NaN."""
        check_is_fitted(self)
        assert self.source_
        if not len(_table(X)):
            return pd.DataFrame(columns=columns or [BASE], dtype=float)
        homes = read_homes(self.source_, (self.with_remarks_ or self).sales_, X, dated=True)
        for warning in self._differences(X, homes):
            warnings.warn(warning, UserWarning, stacklevel=3)
        homes = dated(homes, self.sales_, at_own_sale=homes[TIME].notna().to_numpy())
        usable = homes[homes["problem"].isna()]
        found = on_one_thread(answer, usable) if len(usable) else pd.DataFrame(columns=columns or [BASE], dtype=float)
        return found.reindex(index=homes.index, columns=columns)

    def _differences(self, X: pd.DataFrame, homes: pd.DataFrame) -> Iterator[str]:
        """How the columns of `X` differ from those that were fitted. Another spelling of a header is no difference."""
        fitted, given = (set(map(header_key, map(str, names))) for names in (self.feature_names_in_, X.columns))
        unused = [header for header in homes["unused"].iloc[0] if header_key(header) not in fitted]
        if unknown := [header for header in unused if header_key(header) != "price"]:
            yield f"These columns were not among those fitted, and are not used: {', '.join(unknown)}."
        asked = (column for column in self.model_.columns if column.kind != "date" and homes[column.key].isna().all())
        wanted = [header for column in asked for header in column.headers if header_key(header) in fitted - given]
        if wanted:
            yield f"These fitted columns are missing, so they are taken from similar sales: {', '.join(wanted)}."
        unread = [note for notes in homes["notes"] for note in notes if NOT_A_NUMBER in note]
        if unread:
            yield f"{len(unread):,} cells of columns that were fitted as numbers hold text. The first is {unread[0]}."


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


def _table(X: object) -> pd.DataFrame:
    if not isinstance(X, pd.DataFrame):
        raise TypeError(f"X must be a pandas DataFrame, since its headers say what each column is; got {type(X)}.")
    return X


def _prices(y: ArrayLike, rows: int) -> np.ndarray:
    prices = np.ravel(y)
    if len(prices) != rows:
        raise ValueError(f"X has {rows:,} rows, but y has {len(prices):,} prices.")
    return prices


def forecast(sales: Sales, quarter: pd.Interval) -> backtest.Forecast:
    """The back-test at one date, by a valuer in which one fast fit stands in for all the folds.

    Two kinds of home are held out of that fit: some whose errors calibrate the intervals, and those about to be
    valued, whose earlier sales then count as they do in `estimate`.
    """
    known, coming = backtest.known_and_coming(sales.frame, quarter)
    calibrating = backtest.is_calibrating(known)
    withheld = calibrating | (known["identified"] & known["home"].isin(coming["home"]))
    model = held_out.fit_valuation(sales, known[~(withheld if withheld.mean() < 0.5 else calibrating)], FAST)
    estimates = model.estimate_quickly(known[withheld])
    intervals = Intervals(known[calibrating], estimates[calibrating[withheld]], inner_folds(known[calibrating]))
    resales = Resales.learn(known[withheld].assign(premium=np.log(known["price"]) - estimates["log_estimate"]))
    folds = dict.fromkeys(range(FOLDS), Fold(model, estimates))
    valuer = Valuer.of(None, replace(sales, frame=known), model, Calibration(intervals, resales), folds)
    found = valuer.estimates(as_homes(coming), quickly=True)
    found = found[["log_estimate", "home_error", "market_error"]].join(valuer.likely_prices(coming, found))
    return backtest.Forecast(quarter.left, len(known), coming[[TIME, "price"]].join(found), intervals.scores)


class ValuerJobs:
    """A valuer's fits, as jobs that are cached one by one. Nothing is fitted or loaded until a runner is asked."""

    def __init__(self, source: Source, sales: Sales, reads_remarks: bool = False) -> None:
        require_enough_sales(source, sales)
        has_remarks = REMARKS in sales.texts and not reads_remarks
        self.with_remarks = ValuerJobs(source, sales, reads_remarks=True) if has_remarks else None
        self.suffix, sales = (" with remarks", sales) if reads_remarks else ("", sales.without_remarks)
        self.source, self.sales, self.seen = source, sales, _as_models_see(sales)
        cells = hashlib.sha256(pd.util.hash_pandas_object(self.seen.frame).to_numpy().tobytes()).hexdigest()
        self.content = [cells, list(self.seen.frame), *(repr(getattr(sales, name)) for name in SEEN_FIELDS)]
        self.whole = self.job("valuation", held_out.fit_whole)
        numbers = held_out.fold_numbers(sales)
        self.folds = {number: self.job(f"fold {number + 1}", held_out.fit_fold, number) for number in numbers}
        self.calibrating = {number: self.folds[number] for number in held_out.calibrating_folds(sales)}
        latest_first = reversed(backtest.past_quarters(sales))  # The longest fit starts first.
        forecasts = [self.job(f"back-test at {quarter.left.date()}", forecast, quarter) for quarter in latest_first]
        needs = (list(self.calibrating.values()), forecasts, self.job("unusual sizes", size_trial))
        self.calibration = self.job("intervals", calibrate, needs=needs, light=True)

    def needed_for(self, homes: pd.DataFrame) -> "ValuerJobs":
        """The jobs of a valuer that gives these homes the same estimates, without the fits that none of them uses."""
        if not self.with_remarks:
            return self
        if homes[REMARKS].isna().all():
            return ValuerJobs(self.source, self.sales)
        return self if homes[REMARKS].hasnans else self.with_remarks

    def start(self, runner: Runner, folds_wanted: Collection[int] = ()) -> None:
        for jobs in filter(None, (self.with_remarks, self)):
            runner.start(jobs.whole, *(jobs.folds[n] for n in jobs.folds if n in folds_wanted), jobs.calibration)

    def valuer(self, runner: Runner, folds_wanted: Collection[int] = ()) -> Valuer:
        self.start(runner, folds_wanted)
        with_remarks = self.with_remarks.valuer(runner, folds_wanted) if self.with_remarks else None
        calibration, model = runner.result(self.calibration), runner.result(self.whole)
        folds = {number: runner.result(job) for number, job in self.folds.items() if number in folds_wanted}
        return Valuer.of(self.source, self.sales, model, calibration, folds, with_remarks)

    def job(
        self, stage: str, work: Callable[..., Made], *given: object, needs: Sequence[Need] = (), light: bool = False
    ) -> Job[Made]:
        """`work` is called with the sales, then with what is given, and then with what its needs made."""
        stage += self.suffix
        job = Job(self.source.name, stage, None, partial(on_one_thread, work, self.seen, *given), tuple(needs), light)
        name = f"{work.__module__}.{work.__qualname__}"
        return replace(job, key=key_of("fitting", self.content, name, given, [need.key for need in job.all_needs]))


def require_enough_sales(source: Source, sales: Sales) -> None:
    if sales.rows_kept < MIN_HOMES_TO_MODEL:
        cause = f"{sales.rows_kept} usable homes are too few to model; that takes {MIN_HOMES_TO_MODEL}."
        raise InputError(source.where, cause, "Add sales from a wider area or a longer period.")
    if not sales.can_model:
        cause = "too few of these homes can be told apart to model them."
        raise InputError(source.where, cause, "Add a column that identifies each home, such as its address.")


def _as_models_see(sales: Sales) -> Sales:
    """With all else taken out, so that a model can depend on nothing that its key in the cache lacks."""
    columns = dict.fromkeys([*SEEN_COLUMNS, *LIST_PRICES, *sales.texts, *(column.key for column in sales.predictors)])
    unseen: dict[str, Any] = {field.name: None for field in fields(sales) if field.name not in SEEN_FIELDS}
    return replace(sales, **unseen | {"frame": sales.frame.filter(list(columns))})
