"""What the analysis finds, as frozen data. Reading it needs no modelling or plotting library."""

from dataclasses import dataclass, field

from analysis.results.assessments import Assessments
from analysis.results.calculator import Calculator
from analysis.results.comparison import Comparison, FirstModel, ForestResult, Predictions
from analysis.results.description import Description
from analysis.results.effects import Effects
from analysis.results.homes import Homes
from analysis.results.market import Area, LocalMarket, Market
from analysis.results.questions import Affordability, EventEffect, Resales
from analysis.results.valuation import Accuracy, Evidence, NewestTest, Theme
from analysis.sales.table import Sales
from analysis.settings import Settings


@dataclass(frozen=True)
class Results:
    """One study. What follows `description` is None or empty where the study lacks the rows or columns for it."""

    name: str
    title: str
    settings: Settings
    sales: Sales
    description: Description
    first_model: FirstModel | None = None
    effects: Effects | None = None
    forest: ForestResult | None = None
    comparison: Comparison | None = None
    accuracy: Accuracy | None = None
    newest: NewestTest | None = None
    market: Market | None = None
    assessments: Assessments | None = None
    homes: Homes | None = None
    calculator: Calculator | None = None
    themes: tuple[Theme, ...] = ()
    evidence: tuple[Evidence, ...] = ()  # The facts come first. It is empty with no other kind, or no back-test.
    areas: tuple[Area, ...] = ()  # They go by kind, and within each the most sales come first.
    local_markets: tuple[LocalMarket, ...] = ()  # These are in the same order.
    affordability: Affordability | None = None
    resales: Resales | None = None
    events: tuple[EventEffect, ...] = ()
    predictions: dict[str, Predictions] = field(default_factory=dict, repr=False)  # Each compared model has its own.
