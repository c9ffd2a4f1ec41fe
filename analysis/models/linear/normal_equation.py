"""Linear regression by our own normal equation."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

EPSILON = 1e-10  # This is the ε of `eq-normal` in the Methods appendix.


class NormalEquation:
    """Solves (XᵀX + εI)w = Xᵀy without forming an inverse.

    The columns are centred, which leaves the intercept unpenalised, and scaled to unit length, so that
    one tiny ε settles collinear columns whatever their units.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        columns, target = np.array(X, float), np.asarray(y, float)
        means = columns.mean(axis=0)
        varies = np.ptp(columns, axis=0) > 0
        columns -= means
        lengths = np.where(varies, np.linalg.norm(columns, axis=0), np.inf)
        columns /= lengths
        gram, moment = columns.T @ columns, columns.T @ (target - target.mean())
        regularised = gram + EPSILON * np.eye(len(gram))
        weights = np.linalg.solve(regularised, moment)
        weights += np.linalg.solve(regularised, moment - gram @ weights)  # This step takes back what ε shrank.
        self.coef_ = weights / lengths
        self.intercept_ = float(target.mean() - means @ self.coef_)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        return np.asarray(X, float) @ self.coef_ + self.intercept_
