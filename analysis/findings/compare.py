"""Every model on the same test rows."""

import numpy as np

from analysis.results.comparison import BASELINE, Comparison, Score
from analysis.results.first_model import Predictions
from analysis.sales.table import Sales
from analysis.stats import errors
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
        behind = Estimate.from_draws(rmse.value - values[best, 0], draws[place, 0] - draws[best, 0])
        scores[name] = Score(name, len(model.train), train_rmse, rmse, mae, r_squared, median_error, gap, behind)
    squares = (columns[1 + best] - price) ** 2
    return Comparison(len(price), scores, float(squares.max() / max(squares.sum(), 1e-9)))
