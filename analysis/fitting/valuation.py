"""The fits that valuing homes takes. Listing them, or loading them from the cache, needs no scikit-learn."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import pandas as pd

from analysis.fitting import backtest, folds
from analysis.fitting.calibration import Calibration, calibrate
from analysis.fitting.jobs import Job, Runner
from analysis.fitting.keys import key_of
from analysis.fitting.workers import Made, on_one_thread
from analysis.models.roles import COORDINATES, TIME, TYPE
from analysis.models.totals import valuation_columns
from analysis.models.valuation.doubts import size_trial
from analysis.models.valuation.model import ValuationModel
from analysis.sales.columns.predictors import PLACE_ROLES
from analysis.sales.table import Sales

SEEN_FIELDS = ("predictors", "headers", "seed")
SEEN_COLUMNS = ("home", "identified", "draw", "part", "market", "price", TIME, TYPE, *COORDINATES, *PLACE_ROLES)


@dataclass(frozen=True)
class Valuation:
    model: ValuationModel  # of every sale
    folds: Mapping[int, folds.Fold]  # those that never saw the sold homes being valued
    calibration: Calibration


class ValuationFits:
    """Nothing is fitted or loaded until a runner is asked for it."""

    def __init__(self, name: str, sales: Sales) -> None:
        self.name, self.sales = name, _as_models_see(sales)
        self.content = _content(self.sales)
        self.whole = self.job("valuation", folds.fit_whole)
        self.folds = {
            number: self.job(f"fold {number + 1}", folds.fit_fold, number) for number in folds.fold_numbers(sales)
        }
        self.calibrating = {number: self.folds[number] for number in folds.calibrating_folds(sales)}
        stands = [
            self.job(f"back-test at {quarter.left.date()}", backtest.stand_at, quarter)
            for quarter in reversed(backtest.past_quarters(sales))  # the longest first
        ]
        needs: tuple[Job[Any], ...] = (*self.calibrating.values(), *stands, self.job("unusual sizes", _size_trial))
        self.calibration = self.job("intervals", calibrate, needs=needs, light=True)

    def start(self, runner: Runner, folds_wanted: Collection[int]) -> None:
        runner.start(*self._in_order(folds_wanted))

    def valuation(self, runner: Runner, folds_wanted: Collection[int]) -> Valuation:
        self.start(runner, folds_wanted)
        return Valuation(
            calibration=runner.result(self.calibration),
            model=runner.result(self.whole),
            folds={number: runner.result(job) for number, job in self._wanted(folds_wanted).items()},
        )

    def job(
        self,
        stage: str,
        work: Callable[..., Made],
        *given: object,
        needs: tuple[Job[Any], ...] = (),
        light: bool = False,
    ) -> Job[Made]:
        """`work` is called with the sales, then with what is given, and then with what its needs made."""
        key = key_of("fitting", self.content, stage, given, [need.key for need in needs])
        return Job(self.name, stage, key, partial(on_one_thread, work, self.sales, *given), needs, light)

    def _in_order(self, folds_wanted: Collection[int]) -> list[Job[Any]]:
        return [self.whole, *self._wanted(folds_wanted).values(), self.calibration]

    def _wanted(self, numbers: Collection[int]) -> dict[int, Job[folds.Fold]]:
        return {number: job for number, job in self.folds.items() if number in numbers}


def _as_models_see(sales: Sales) -> Sales:
    """With all else taken out, so that a model can depend on nothing that its key in the cache lacks."""
    columns = dict.fromkeys([*SEEN_COLUMNS, *(column.key for column in sales.predictors)])
    unseen: dict[str, Any] = {field.name: None for field in fields(sales) if field.name not in SEEN_FIELDS}
    return replace(sales, **unseen | {"frame": sales.frame.filter(list(columns))})


def _content(sales: Sales) -> list[object]:
    cells = hashlib.sha256(pd.util.hash_pandas_object(sales.frame).to_numpy().tobytes()).hexdigest()
    return [cells, list(sales.frame), *(repr(getattr(sales, name)) for name in SEEN_FIELDS)]


def _size_trial(sales: Sales) -> float:
    return size_trial(sales.frame, valuation_columns(sales))
