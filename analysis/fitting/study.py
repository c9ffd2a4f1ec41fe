"""The fits that a report takes, and what each needs."""

from collections.abc import Collection
from typing import Any

from analysis.fitting import calculator, coefficients
from analysis.fitting.catalogue import FOREST_OPTIONS, MODELS, TEST_FOLD_MODEL
from analysis.fitting.fitted import Fitted
from analysis.fitting.jobs import Job, Runner
from analysis.fitting.valuation import ValuationFits
from analysis.fitting.workers import Made
from analysis.models.folds import TEST_FOLD
from analysis.sales.table import Sales
from analysis.settings import Forest


class Fits(ValuationFits):
    def __init__(self, name: str, sales: Sales, forest: Forest) -> None:
        super().__init__(name, sales)
        without_each_fold: list[Job[Any]] = [
            self.folds[number]
            if number in self.calibrating
            else self.job(f"additive fold {number + 1}", calculator.additive_without, number)
            for number in self.folds
        ]
        needs: tuple[Job[Any], ...] = (self.whole, *without_each_fold)
        self.calculator = self.job("calculator", calculator.fit_calculator, needs=needs, light=True)
        self._named: dict[str, Job[Any]] = {
            TEST_FOLD_MODEL: self.folds[TEST_FOLD],
            FOREST_OPTIONS: self.job("settings", _given, forest, light=True),
        }
        self.compared = {name: self._model(name) for name in MODELS}
        recipes = tuple(self.compared[name] for name in coefficients.RECIPES)
        self.coefficients = self.job("coefficients", coefficients.refit, needs=recipes, light=True)

    def fitted(self, runner: Runner, folds_wanted: Collection[int]) -> Fitted:
        self.start(runner, folds_wanted)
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

    def _in_order(self, folds_wanted: Collection[int]) -> list[Job[Any]]:
        """The longest first, and the longest chain, so that the last to end is short."""
        longest: list[Job[Any]] = [self.compared["random_forest"], self.whole, *self.calibrating.values()]
        bulky = self.compared["normal_equation"]  # brief, and best over before large models are held
        rest = [*super()._in_order(folds_wanted), self.calculator, *self.compared.values()]
        return [bulky, *longest, self.coefficients, *rest]

    def _model(self, name: str) -> Job[Any]:
        if name not in self._named:
            model = MODELS[name]
            needs, only_predicts = tuple(map(self._model, model.needs)), TEST_FOLD_MODEL in model.needs
            self._named[name] = self.job(model.phrase, model.train, needs=needs, light=only_predicts)
        return self._named[name]


def _given(sales: Sales, value: Made) -> Made:
    return value
