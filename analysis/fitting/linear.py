"""The linear models: the normal equation, the two stepwise recipes, and the refit whose coefficients are quoted."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from analysis.fitting.catalogue import Trained, predictions_of
from analysis.fitting.forest import quick_importances
from analysis.models.folds import ENOUGH_HELD_OUT, fold_of
from analysis.models.linear.hedonic import HedonicModel, fit_without_influential_rows
from analysis.models.linear.normal_equation import NormalEquation
from analysis.models.linear.stepwise import StepwiseModel
from analysis.models.linear.terms import Filler, FreeAreaTerm, LevelTerm, SteppedTerm, Term, TimeTerm, plain_term
from analysis.results.comparison import ForestResult
from analysis.sales.table import Column, Sales

MOST_AREAS = 150
RECIPES = ("stepwise_f_score", "stepwise_forest_order")
BENDS_PER_YEAR = 2


class BothSolvers:
    """Price on beds, baths, living area and area indicators, by our normal equation and by scikit-learn."""

    def __init__(self, sales: Sales, training: pd.DataFrame) -> None:
        usable = {column.key: column for column in sales.columns("linear") if column.kind == "number"}
        self.numbers = [usable[key] for key in ("beds", "baths", "living_area") if key in usable]
        self.filler = Filler(self.numbers).fit(training)
        areas = LevelTerm(sales.area_column, training, MOST_AREAS) if sales.area_column else None
        self.areas = areas if areas and areas.levels else None
        design, price = self.design(training), training["price"].to_numpy()
        self.ours, self.theirs = NormalEquation().fit(design, price), LinearRegression(tol=1e-11).fit(design, price)

    def design(self, rows: pd.DataFrame) -> np.ndarray:
        columns = self.filler.transform(rows)[[column.key for column in self.numbers]].to_numpy(float)
        return np.hstack([columns, self.areas(rows)]) if self.areas else columns

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return self.ours.predict(self.design(rows))


def normal_equation(sales: Sales) -> Trained[BothSolvers]:
    training = sales.frame[sales.frame["part"] == "training"]
    model = BothSolvers(sales, training)
    return Trained(model, predictions_of(model.predict, training, sales.test))


@dataclass(frozen=True)
class Searched:
    stepwise: StepwiseModel
    cv_rmse: float


def by_f_score(sales: Sales) -> Trained[Searched]:
    return _cross_validated(sales, StepwiseModel(sales.columns("linear"), "f_score"))


def by_forest_order(sales: Sales, forest: Trained[ForestResult]) -> Trained[Searched]:
    importances = {entry.key: entry.value for entry in forest.model.impurity}
    return _cross_validated(sales, StepwiseModel(sales.columns("linear"), "forest_order", importances))


def _cross_validated(sales: Sales, model: StepwiseModel) -> Trained[Searched]:
    """The whole search, its order too, is run again without each fold."""
    rows = sales.learning
    folds, errors = fold_of(rows["draw"]), list[float]()
    for fold in np.unique(folds)[::-1]:
        if len(errors) < ENOUGH_HELD_OUT:
            known, new = rows[folds != fold], rows[folds == fold]
            importances = quick_importances(sales, known) if model.recipe == "forest_order" else None
            again = replace(model, importances=importances).fit(known, known["price"])
            errors += list(again.predict(new) - new["price"])
    model.fit(rows, rows["price"])
    searched = Searched(model, float(np.sqrt(np.mean(np.square(errors)))))
    return Trained(searched, predictions_of(model.predict, rows, sales.test))


@dataclass(frozen=True)
class Coefficients:
    recipe: str
    hedonic: HedonicModel
    place: Column | None  # This stands for the neighbourhood when large homes are set against small ones.
    within_place: HedonicModel  # This is the same model with that place held fixed.


def refit(sales: Sales, *recipes: Trained[Searched]) -> Coefficients:
    """The better recipe, refitted so that its coefficients can be read in money."""
    name, chosen = min(zip(RECIPES, recipes, strict=True), key=lambda pair: pair[1].model.cv_rmse)
    rows = sales.learning
    filled = Filler(sales.predictors).fit(rows).transform(rows)
    terms = _with_required_terms(chosen.model.stepwise, filled, sales)
    hedonic = within_place = fit_without_influential_rows(terms, rows, filled)
    place = next((column for column in sales.columns("linear") if column.key == "neighborhood"), sales.area_column)
    if place and place.key not in hedonic.places:
        terms = [*hedonic.terms, LevelTerm(place, hedonic.frame)]
        within_place = HedonicModel(terms, hedonic.unfilled, hedonic.frame)
    return Coefficients(name, hedonic, place, within_place)


def _with_required_terms(model: StepwiseModel, frame: pd.DataFrame, sales: Sales) -> list[Term]:
    """Added after the search, so that they block no candidate."""
    terms: dict[str, Term] = {term.column.key: term for term in model.terms_}
    terms["living_area"] = FreeAreaTerm(model.area_, frame)
    for column in sales.columns("linear"):
        if column.kind == "date":
            terms[column.key] = TimeTerm(column, frame, BENDS_PER_YEAR)
        elif column.kind == "category" and (column.always or column.key == "property_type"):
            terms.setdefault(column.key, plain_term(column, frame))
        elif column.always and (column.key not in terms or isinstance(terms[column.key], SteppedTerm)):
            terms[column.key] = model.number_term(column, frame)
    return [term for term in terms.values() if term(frame.iloc[:1]).shape[1]]
