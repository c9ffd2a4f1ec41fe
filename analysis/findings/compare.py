"""Models side by side: every one on the same test rows, and our normal equation beside scikit-learn's."""

import numpy as np

from analysis.fitting.catalogue import Trained
from analysis.fitting.linear import BothSolvers
from analysis.results.comparison import BASELINE, Comparison, FirstModel, Fit, Predictions, Score, Weight
from analysis.sales.table import Sales
from analysis.stats import errors
from analysis.stats.errors import r_squared
from analysis.stats.intervals import Estimate, resample

MEASURES = (errors.rmse, errors.mae, errors.r_squared, errors.median_error)


def compare(predictions: dict[str, Predictions], sales: Sales) -> Comparison:
    price, known = sales.test["price"].to_numpy(), sales.learning["price"].to_numpy()
    guess = Predictions(np.full(len(known), known.mean()), known, np.full(len(price), known.mean()))
    predictions = {BASELINE: guess, **predictions}

    def measure(truth: np.ndarray, *estimates: np.ndarray) -> np.ndarray:
        return np.array([[each(estimate, truth) for each in MEASURES] for estimate in estimates])

    # One set of resampled rows serves every model, which makes their differences paired.
    columns = (price, *(model.test for model in predictions.values()))
    values, draws = measure(*columns), resample(measure, *columns, seed=sales.seed)
    best = values[:, 0].argmin()
    scores = {}
    for place, (name, model) in enumerate(predictions.items()):
        rmse, mae, r_squared, median_error = map(Estimate.from_draws, values[place], draws[place])
        train_rmse = float(errors.rmse(model.train, model.train_price))
        train_draws = errors.rmse_draws(model.train - model.train_price, draws.shape[-1], sales.seed)
        gap = Estimate.from_draws(rmse.value - train_rmse, draws[place, 0] - train_draws)
        against = {
            other: Estimate.from_draws(rmse.value - values[at, 0], draws[place, 0] - draws[at, 0])
            for at, other in enumerate(predictions)
        }
        behind = against[list(predictions)[best]]
        del against[name]
        measures = rmse, mae, r_squared, median_error
        scores[name] = Score(name, len(model.train), train_rmse, *measures, gap, behind, against)
    squares = (columns[1 + best] - price) ** 2
    return Comparison(len(price), scores, float(squares.max() / max(squares.sum(), 1e-9)))


def first_model(sales: Sales, trained: Trained[BothSolvers]) -> FirstModel:
    model = trained.model
    ours, theirs, areas = model.ours, model.theirs, model.areas
    names = [("intercept", "Intercept"), *((column.key, column.label) for column in model.numbers)]
    if areas:
        names += [("area", f"{areas.column.label}: {areas.label(level)}") for level in areas.levels]
    solutions = zip(names, [ours.intercept_, *ours.coef_], [theirs.intercept_, *theirs.coef_], strict=True)
    weights = tuple(Weight(key, label, float(one), float(other)) for (key, label), one, other in solutions)

    def score_on(part: str) -> Fit:
        rows = sales.frame[sales.frame["part"] == part]
        design, price = model.design(rows), rows["price"].to_numpy()
        return Fit(part, len(price), *(float(r_squared(solver.predict(design), price)) for solver in (ours, theirs)))

    return FirstModel(
        features=(*(column.label for column in model.numbers), *([areas.column.label] if areas else [])),
        reference=areas.label(areas.reference) if areas else None,
        weights=weights,
        full_rank=theirs.rank_ == len(theirs.coef_),
        largest_relative_difference=max(abs(w.difference) / max(abs(w.theirs), 1.0) for w in weights),
        validation=score_on("validation"),
        test=score_on("test"),
        predictions=trained.predictions,
    )
