"""The additive model, a Gaussian process and trees, which err in different ways."""

import numpy as np

from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.effort import Effort
from analysis.models.valuation.features import Arrays
from analysis.models.valuation.process import SalesProcess
from analysis.models.valuation.trees import Inputs, Trees

# Weights learnt study by study did no better than these, and cost the trees a fifth of their sales.
MEMBERS = {
    "the additive model": 0.03,
    "a Gaussian process": 0.07,
    "that process corrected by trees": 0.45,
    "the additive model corrected by trees": 0.18,
    "gradient boosting": 0.27,
}
WEIGHTS = np.array(list(MEMBERS.values()))


class Blend:
    def __init__(
        self,
        additive: AdditiveModel,
        inputs: Inputs,
        target: np.ndarray,
        homes: np.ndarray,
        which: np.ndarray,
        seed: int,
        effort: Effort,
    ) -> None:
        """`which` says which of the additive model's sales these are."""
        self.additive = additive
        self.process = SalesProcess(additive, inputs.data, target, which, effort)
        self.trees = Trees(additive, inputs, target - self.process.left_out_residuals, target, homes, seed, effort)

    def members(self, data: Arrays) -> np.ndarray:
        """A column of log estimates for each of MEMBERS."""
        inputs = Inputs.of(self.additive, data)
        by_process = self.process.predict(data, inputs.additive)
        return np.column_stack([inputs.additive, by_process, self.trees.predict(inputs, by_process)])
