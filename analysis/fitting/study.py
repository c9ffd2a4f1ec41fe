"""The fits that a report takes, and what each needs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from analysis.fitting import calculator, linear
from analysis.fitting.catalogue import FOREST_OPTIONS, MODELS, TEST_FOLD_MODEL, Trained
from analysis.fitting.jobs import Job, Runner
from analysis.fitting.themes import ThemeEffect, fit_themes
from analysis.fitting.valuer import FittedValuer
from analysis.fitting.valuer_jobs import ValuerJobs
from analysis.models.folds import TEST_FOLD
from analysis.results.calculator import Calculator
from analysis.results.comparison import ForestResult
from analysis.sales.table import Sales
from analysis.sources import Source


@dataclass(frozen=True)
class Fitted:
    compared: Mapping[str, Trained[Any]]  # Every model of the catalogue is here, and none of them saw the test rows.
    recipes: Mapping[str, linear.Searched]
    forest: ForestResult
    coefficients: linear.Coefficients
    valuer: FittedValuer
    calculator: Calculator
    themes: tuple[ThemeEffect, ...] = ()


class ReportJobs(ValuerJobs):
    def __init__(self, source: Source, sales: Sales) -> None:
        super().__init__(source, sales)
        unused = [number for number in self.folds if number not in self.calibrating]
        others = [self.job(f"additive fold {number + 1}", calculator.rates_without, number) for number in unused]
        needs = (self.whole, list(self.calibrating.values()), others)
        self.calculator = self.job("calculator", calculator.fit_calculator, needs=needs, light=True)
        self._named: dict[str, Job[Any]] = {TEST_FOLD_MODEL: self.folds[TEST_FOLD]}
        if reading := self.with_remarks:  # The valuation is scored as it is used, which is with the remarks.
            model, fold = MODELS["valuation"], reading.folds[TEST_FOLD]
            self._named["valuation"] = reading.job(model.phrase, model.train, needs=[fold], light=True)
        self.compared = {name: self._model(name) for name in MODELS}
        self.themes = self.with_remarks.job("themes", fit_themes) if self.with_remarks else None
        recipes = [self.compared[name] for name in linear.RECIPES]
        self.coefficients = self.job("coefficients", linear.refit, needs=recipes, light=True)

    def start(self, runner: Runner, folds_wanted: Collection[int] = ()) -> None:
        """The longest jobs and chains start first, so that the last to end is short."""
        bulky = self.compared["normal_equation"]  # This is brief, and best over before large models are in memory.
        runner.start(bulky, self.compared["random_forest"], self.whole, *self.calibrating.values())
        runner.start(self.calculator, self.coefficients)
        super().start(runner, folds_wanted)
        runner.start(*self.compared.values(), *filter(None, [self.themes]))

    def fitted(self, runner: Runner, folds_wanted: Collection[int]) -> Fitted:
        self.start(runner, folds_wanted)
        compared = {name: runner.result(job) for name, job in self.compared.items()}
        return Fitted(
            compared=compared,
            recipes={name: compared[name].model for name in linear.RECIPES},
            forest=compared["random_forest"].model,
            coefficients=runner.result(self.coefficients),
            valuer=self.valuer(runner, folds_wanted),
            calculator=runner.result(self.calculator),
            themes=runner.result(self.themes) if self.themes else (),
        )

    def _model(self, name: str) -> Job[Any]:
        if name not in self._named:
            model = MODELS[name]
            given = [self.source.settings.forest] if FOREST_OPTIONS in model.needs else []
            needs = [self._model(need) for need in model.needs if need != FOREST_OPTIONS]
            only_predicts = TEST_FOLD_MODEL in model.needs
            self._named[name] = self.job(model.phrase, model.train, *given, needs=needs, light=only_predicts)
        return self._named[name]
