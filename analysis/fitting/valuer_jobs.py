"""The jobs that fit a valuer."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.fitting import backtest, held_out
from analysis.fitting.calibration import Calibration, calibrate, size_trial
from analysis.fitting.held_out import Fold
from analysis.fitting.jobs import Job, Need, Runner
from analysis.fitting.keys import key_of
from analysis.fitting.valuer import FittedValuer, as_homes
from analysis.fitting.workers import Made, on_one_thread
from analysis.models.folds import FOLDS, inner_folds
from analysis.models.roles import COORDINATES, TIME, TYPE
from analysis.models.valuation.hyperparameters import FAST
from analysis.models.valuation.intervals import Intervals
from analysis.models.valuation.likely import LIST_PRICE, ORIGINAL_LIST_PRICE
from analysis.models.valuation.resales import Resales
from analysis.roles import PLACE_ROLES
from analysis.sales.columns.remarks import REMARKS
from analysis.sales.table import MIN_HOMES_TO_MODEL, Sales
from analysis.sources import Source

SEEN_FIELDS = ("predictors", "headers", "seed", "texts")
LIST_PRICES = (LIST_PRICE, ORIGINAL_LIST_PRICE)  # Only the likely price reads these.
SEEN_COLUMNS = (
    "home", "identified", "draw", "part", "market", "recent", "price", TIME, TYPE, *COORDINATES, *PLACE_ROLES
)  # fmt: skip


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
    valuer = FittedValuer.of(None, replace(sales, frame=known), model, Calibration(intervals, resales), folds)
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

    def valuer(self, runner: Runner, folds_wanted: Collection[int] = ()) -> FittedValuer:
        self.start(runner, folds_wanted)
        with_remarks = self.with_remarks.valuer(runner, folds_wanted) if self.with_remarks else None
        calibration, model = runner.result(self.calibration), runner.result(self.whole)
        folds = {number: runner.result(job) for number, job in self.folds.items() if number in folds_wanted}
        return FittedValuer.of(self.source, self.sales, model, calibration, folds, with_remarks)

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
