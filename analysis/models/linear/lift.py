"""Cross-validated R² of any set of columns, from Gram matrices that are computed once per fold."""

import warnings

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNetCV, enet_path

PUBLISHED_ALPHA = 1000.0  # This is the elastic net's penalty in Simmons's study of the Ames sales.
L1_RATIO = 0.5


class _Fold:
    """Sums of products about the means of the rows that are not held out."""

    def __init__(self, every: np.ndarray, held_out: np.ndarray, target: np.ndarray, is_held_out: np.ndarray) -> None:
        """`every` and `held_out` are the Gram matrices of those rows' design, target and ones."""
        known = every - held_out
        means = known[-1] / known[-1, -1]
        known = known - np.outer(known[-1], means)
        new = held_out - np.outer(held_out[-1], means)
        new -= np.outer(means, new[-1])
        self.target, self.new_target = (target[rows] - means[-2] for rows in (~is_held_out, is_held_out))
        # A column that is constant in the known rows is left with rounding error alone.
        varies = np.diag(known) > 1e-10 * np.diag(every)
        known *= np.outer(varies, varies)
        self.gram, self.moment = known[:-2, :-2], known[:-2, -2]
        self.new_gram, self.new_moment = new[:-2, :-2], new[:-2, -2]

    def coefficients(self, columns: list[int], penalised: bool) -> np.ndarray:
        gram, moment = self.gram[np.ix_(columns, columns)], self.moment[columns]
        if not penalised:
            regularised = gram + np.diag(1e-9 * np.diag(gram) + 1e-12)
            return cho_solve(cho_factor(regularised, check_finite=False), moment, check_finite=False)
        only_its_shape = np.broadcast_to(0.0, (len(self.target), len(columns)))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            path = enet_path(
                only_its_shape, self.target, l1_ratio=L1_RATIO, alphas=[PUBLISHED_ALPHA], precompute=gram,
                Xy=moment, check_input=False, tol=1e-8,
            )  # fmt: skip
        return path[1][:, 0]

    def squared_error(self, columns: list[int], penalised: bool) -> float:
        coef = self.coefficients(columns, penalised)
        fitted = coef @ self.new_gram[np.ix_(columns, columns)] @ coef
        return max(float(self.new_target @ self.new_target - 2 * coef @ self.new_moment[columns] + fitted), 0.0)


class FoldScorer:
    def __init__(self, design: np.ndarray, target: np.ndarray, folds: np.ndarray) -> None:
        target = target - target.mean()
        table = np.column_stack([design - design.mean(axis=0), target, np.ones(len(target))])
        members = [folds == fold for fold in np.unique(folds)]
        grams = [(own := table[rows]).T @ own for rows in members]
        every = np.sum(grams, axis=0)
        self.folds = [_Fold(every, gram, target, rows) for gram, rows in zip(grams, members, strict=True)]
        self.totals = [max(fold.new_target.var() * len(fold.new_target), 1e-9) for fold in self.folds]

    def mean_r_squared(self, columns: list[int], penalised: bool) -> float:
        """By least squares or, if `penalised`, by the published elastic net on the raw columns."""
        errors = [fold.squared_error(columns, penalised) for fold in self.folds]
        return float(1 - np.mean(np.divide(errors, self.totals)))


def elastic_net_screen(design: np.ndarray, target: np.ndarray, folds: np.ndarray) -> ElasticNetCV:
    """An elastic net on standardised columns, its alpha chosen by cross-validated squared error."""
    spread = design.std(axis=0)
    # Single precision halves the time, and is far finer than the net's tolerance.
    columns = ((design - design.mean(axis=0)) / np.where(spread > 0, spread, 1)).astype(np.float32)
    splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        net = ElasticNetCV(l1_ratio=L1_RATIO, alphas=16, cv=splits, tol=1e-3, max_iter=300)
        return net.fit(columns, (target - target.mean()) / (target.std() or 1))
