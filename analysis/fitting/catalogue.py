"""The models that a report compares. A new one is a file in this folder and a line in MODELS."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from analysis.results.comparison import Predictions

# A model may need other models, or one of these.
TEST_FOLD_MODEL = "test fold"  # This is the valuation's fold that is fitted without the test rows.
FOREST_OPTIONS = "forest options"  # These come from the settings.
Fit = TypeVar("Fit")


@dataclass(frozen=True)
class Model:
    label: str
    phrase: str  # A sentence names the model so.
    source: str  # This names a function that takes the sales, then what `needs` made, and returns a `Trained`.
    needs: tuple[str, ...] = ()

    @property
    def train(self) -> Callable[..., Any]:
        """Imported only now, so that naming a model costs no modelling library."""
        return resolve_name(f"analysis.fitting.{self.source}")


MODELS = {
    "normal_equation": Model("Normal equation", "the normal equation", "linear:normal_equation"),
    "stepwise_f_score": Model("F-score stepwise", "the F-score stepwise model", "linear:by_f_score"),
    "stepwise_forest_order": Model(
        "Forest-order stepwise", "the forest-order stepwise model", "linear:by_forest_order", ("random_forest",)
    ),
    "random_forest": Model("Random forest", "the random forest", "forest:train", (FOREST_OPTIONS,)),
    "additive": Model("Additive", "the additive model", "held_out:scored_additive", (TEST_FOLD_MODEL,)),
    "valuation": Model("Valuation", "the valuation model", "held_out:scored_valuation", (TEST_FOLD_MODEL,)),
}


@dataclass(frozen=True)
class Trained(Generic[Fit]):
    model: Fit
    predictions: Predictions


def predictions_of(
    predict: Callable[[pd.DataFrame], np.ndarray], seen: pd.DataFrame, test: pd.DataFrame
) -> Predictions:
    return Predictions(predict(seen), seen["price"].to_numpy(), predict(test))
