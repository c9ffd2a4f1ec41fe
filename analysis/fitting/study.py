"""The fits that a study takes, and what each needs."""

import hashlib
from collections.abc import Callable, Collection
from dataclasses import fields, replace
from functools import partial
from typing import Any

import pandas as pd

from analysis.fitting import backtest, coefficients, folds
from analysis.fitting.calculator import fit_calculator
from analysis.fitting.calibration import calibrate
from analysis.fitting.catalogue import FOREST_OPTIONS, MODELS, TEST_FOLD_MODEL
from analysis.fitting.fitted import Fitted, Valuation
from analysis.fitting.jobs import Job, Made, Runner
from analysis.fitting.keys import key_of
from analysis.models.folds import TEST_FOLD
from analysis.models.roles import COORDINATES, TIME, TYPE
from analysis.models.totals import valuation_columns
from analysis.models.valuation.doubts import size_trial
from analysis.sales.columns.predictors import PLACE_ROLES
from analysis.sales.table import Sales
from analysis.settings import Forest

SEEN_FIELDS = ("predictors", "headers", "seed")
SEEN_COLUMNS = ("home", "identified", "draw", "part", "market", "price", TIME, TYPE, *COORDINATES, *PLACE_ROLES)


class Fits:
    """Nothing is fitted or loaded until a runner is asked for it."""

    def __init__(self, name: str, sales: Sales, forest: Forest) -> None:
        self.name, self.sales = name, _as_models_see(sales)
        self.content = _content(self.sales)
        self.whole = self._job("valuation", folds.fit_whole)
        self.folds = {
            number: self._job(f"fold {number + 1}", folds.fit_fold, number) for number in folds.fold_numbers(sales)
        }
        stands = [
            self._job(f"back-test at {quarter.left.date()}", backtest.stand_at, quarter)
            for quarter in backtest.past_quarters(sales)
        ]
        sizes = self._job("unusual sizes", _size_trial)
        self.calibration = self._job("intervals", calibrate, needs=(sizes, *self.folds.values(), *stands), light=True)
        self.calculator = self._job("calculator", fit_calculator, needs=(self.whole, *self.folds.values()), light=True)

        self._named: dict[str, Job[Any]] = {
            TEST_FOLD_MODEL: self.folds[TEST_FOLD],
            FOREST_OPTIONS: self._job("settings", _given, forest, light=True),
        }
        self.compared = {name: self._model(name) for name in MODELS}
        recipes = tuple(self.compared[name] for name in coefficients.RECIPES)
        self.coefficients = self._job("coefficients", coefficients.refit, needs=recipes)

    def start(self, runner: Runner) -> None:
        """The forest goes first, since a stepwise recipe and then the coefficients wait for it."""
        runner.start(self.compared["random_forest"], *self.compared.values(), self.coefficients)
        runner.start(self.whole, self.calibration, self.calculator)

    def fitted(self, runner: Runner, folds_wanted: Collection[int]) -> Fitted:
        self.start(runner)
        compared = {name: runner.result(job) for name, job in self.compared.items()}
        return Fitted(
            compared=compared,
            first_model=compared["normal_equation"],
            recipes={name: compared[name].model for name in coefficients.RECIPES},
            forest=compared["random_forest"].model,
            coefficients=runner.result(self.coefficients),
            valuation=self.valuation(runner, folds_wanted),
            calculator=runner.result(self.calculator),
        )

    def valuation(self, runner: Runner, folds_wanted: Collection[int]) -> Valuation:
        """Every fold is fitted, for the intervals. Only the wanted ones are loaded again from the cache."""
        wanted = {number: job for number, job in self.folds.items() if number in folds_wanted}
        runner.start(self.whole, self.calibration, *wanted.values())
        return Valuation(
            model=runner.result(self.whole),
            folds={number: runner.result(job).model for number, job in wanted.items()},
            calibration=runner.result(self.calibration),
        )

    def _model(self, name: str) -> Job[Any]:
        if name not in self._named:
            model = MODELS[name]
            self._named[name] = self._job(model.phrase, model.train, needs=tuple(map(self._model, model.needs)))
        return self._named[name]

    def _job(
        self,
        stage: str,
        work: Callable[..., Made],
        *given: object,
        needs: tuple[Job[Any], ...] = (),
        light: bool = False,
    ) -> Job[Made]:
        key = key_of("fitting", self.content, stage, given, [need.key for need in needs])
        return Job(self.name, stage, key, partial(work, self.sales, *given), needs, light)


def _as_models_see(sales: Sales) -> Sales:
    """With all else taken out, so that a model can depend on nothing that its key in the cache lacks."""
    columns = dict.fromkeys([*SEEN_COLUMNS, *(column.key for column in sales.predictors)])
    unseen: dict[str, Any] = {field.name: None for field in fields(sales) if field.name not in SEEN_FIELDS}
    return replace(sales, **unseen | {"frame": sales.frame.filter(list(columns))})


def _content(sales: Sales) -> list[object]:
    cells = hashlib.sha256(pd.util.hash_pandas_object(sales.frame).to_numpy().tobytes()).hexdigest()
    return [cells, list(sales.frame), *(repr(getattr(sales, name)) for name in SEEN_FIELDS)]


def _given(sales: Sales, value: Made) -> Made:
    return value


def _size_trial(sales: Sales) -> float:
    return size_trial(sales.frame, valuation_columns(sales))
