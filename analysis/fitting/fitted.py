"""A study's fitted models, and their predictions for sales that they had not seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from analysis.fitting.calibration import Calibration
from analysis.fitting.coefficients import Coefficients
from analysis.fitting.first_model import BothSolvers
from analysis.fitting.stepwise import Searched
from analysis.fitting.trained import Trained
from analysis.models.valuation.model import ValuationModel
from analysis.results.calculator import Calculator
from analysis.results.comparison import ForestResult


@dataclass(frozen=True)
class Valuation:
    """All that valuing homes takes."""

    model: ValuationModel  # of every sale
    folds: Mapping[int, ValuationModel]  # those that never saw the sold homes being valued
    calibration: Calibration


@dataclass(frozen=True)
class Fitted:
    compared: Mapping[str, Trained[Any]]  # every model of the catalogue, none of which saw the test rows
    first_model: Trained[BothSolvers]
    recipes: Mapping[str, Searched]
    forest: ForestResult
    coefficients: Coefficients
    valuation: Valuation
    calculator: Calculator
