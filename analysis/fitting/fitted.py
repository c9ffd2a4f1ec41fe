"""A study's fitted models, and their predictions for sales that they had not seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from analysis.fitting.coefficients import Coefficients
from analysis.fitting.first_model import BothSolvers
from analysis.fitting.stepwise import Searched
from analysis.fitting.trained import Trained
from analysis.fitting.valuation import Valuation
from analysis.results.calculator import Calculator
from analysis.results.comparison import ForestResult


@dataclass(frozen=True)
class Fitted:
    compared: Mapping[str, Trained[Any]]  # every model of the catalogue, none of which saw the test rows
    first_model: Trained[BothSolvers]
    recipes: Mapping[str, Searched]
    forest: ForestResult
    coefficients: Coefficients
    valuation: Valuation
    calculator: Calculator
