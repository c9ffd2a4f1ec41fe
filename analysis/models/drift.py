"""How each place, or each property type, drifts from the whole market: `eq-drift` in the Methods appendix.

This is Francke and Vos's (2004) hierarchical trend model, solved as a Gaussian process. Each group's log level against
the market is a random walk. Part of each step is its own, and part is shared with groups that are near or alike.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.special import softmax

from analysis.models.valuation.algebra import HUBER_LIMIT, robust_sd

STEP_MONTHS, FINE_MONTHS = 3, 63  # The walk steps each quarter over the latest five years, and each year before.
MOMENTUM = 0.7  # A group may also have a steady yearly slope, of this size against that of a year's steps.
USUAL_STEP, STEP_DOUBT = 0.012, 1.0  # Before the sales are seen, a year's step is this size, to within a factor of e.
POOLED_SALES = 20  # A group's own scatter is mixed with this many sales' worth of the usual scatter.
FIRST_CLIP = 2.5  # Before any drift is known, a price is brought within this many standard deviations of its group's.
# Most groups move about as much as the others do, and a rare one jumps, as when a new estate opens.
STEP_FACTORS, JUMP_SIZE, STEP_CHANCES = (0.7, 2.5), 0.08, (0.6, 0.37, 0.03)


def walk_basis(months: int) -> np.ndarray:
    """A row for each month. Times coefficients of unit size, it gives a path whose steps are of unit size a year."""
    fine = np.arange(months - 1, max(months - 1 - FINE_MONTHS, 0), -STEP_MONTHS)
    knots = np.unique([0, *np.arange(fine.min(initial=months - 1), 0, -12), *fine])
    lengths, month = np.diff(knots), np.arange(months)[:, None]
    steps = np.clip((month - knots[:-1]) / lengths, 0, 1) * np.sqrt(lengths / 12)
    # A slope that held for decades would be vast, so it covers only the years of the fine steps.
    return np.column_stack([steps, MOMENTUM * np.maximum(month - (months - FINE_MONTHS), 0) / 12])


@dataclass(frozen=True)
class Drifts:
    """For each group, the posterior of its coefficients on `basis`."""

    basis: np.ndarray
    mean: np.ndarray
    covariance: np.ndarray
    centre: np.ndarray  # This is the mean row of the basis over the group's sales.
    offset: np.ndarray  # This is the group's mean level over its sales, and `offset_variance` the doubt about that.
    offset_variance: np.ndarray

    def of(self, group: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of some combinations of a group's coefficients."""
        return rows @ self.mean[group], ((rows @ self.covariance[group]) * rows).sum(axis=1)

    def at(self, groups: np.ndarray, month: np.ndarray) -> np.ndarray:
        """Each group's drift from its own mean level, in a month."""
        return (self.mean @ self.basis.T - (self.mean * self.centre).sum(axis=1, keepdims=True))[groups, month]


def fit_drifts(
    groups: np.ndarray, month: np.ndarray, values: np.ndarray, months: int, alike: list[np.ndarray]
) -> Drifts:
    """`values` are log prices, less what each home and the whole market explain. Every group needs a sale.

    Each of `alike` has a row for each group. Groups share steps as far as their rows point the same way.
    """
    basis, count = walk_basis(months), np.bincount(groups)
    by_month = np.zeros((len(count), months))
    np.add.at(by_month, (groups, month), 1)
    centre = by_month @ basis / count[:, None]
    gram = (basis.T * by_month[:, None, :]) @ basis - count[:, None, None] * centre[:, :, None] * centre[:, None, :]
    strengths, axes = np.linalg.eigh(gram)

    def mean_by_group(each: np.ndarray) -> np.ndarray:
        return np.bincount(groups, each) / count

    fitted, sizes = mean_by_group(values)[groups], None
    for limit in (FIRST_CLIP, HUBER_LIMIT):
        # Huber's pseudo-observations let a least-squares fit stand in for a robust one.
        errors = values - fitted
        usual = robust_sd(errors)
        own = np.sqrt(np.pi / 2) * mean_by_group(np.minimum(np.abs(errors), 3 * usual))
        reach = limit * ((count * own + POOLED_SALES * usual) / (count + POOLED_SALES))[groups]
        pulls = np.clip(errors, -reach, reach) / max(np.mean(np.abs(errors) <= reach), 0.5)
        squares = count * mean_by_group(pulls**2)
        pooled = squares.sum() / max((count - 1).sum(), 1)
        noise = np.maximum((squares + POOLED_SALES * pooled) / (count - 1 + POOLED_SALES), 1e-8)
        offset, sums = mean_by_group(fitted + pulls), np.zeros_like(by_month)
        np.add.at(sums, (groups, month), fitted + pulls - offset[groups])
        moments = np.einsum("gk,gkj->gj", sums @ basis, axes)
        evidence = _Evidence(axes, strengths.clip(0) / noise[:, None], moments / noise[:, None], alike)
        sizes = evidence.likeliest_sizes() if sizes is None else sizes
        drifts = Drifts(basis, *evidence.posterior(sizes), centre, offset, noise / count)
        fitted = offset[groups] + drifts.at(groups, month)
    return drifts


@dataclass(frozen=True)
class _Evidence:
    """What each group's own sales say of its coefficients, along axes on which they say it independently."""

    axes: np.ndarray
    precision: np.ndarray
    moment: np.ndarray  # This is the precision times the estimate.
    alike: list[np.ndarray]

    def likeliest_sizes(self) -> np.ndarray:
        """A year's step: a group's own, and then that which is shared by each kind of likeness."""
        usual = np.full(1 + len(self.alike), np.log(USUAL_STEP))

        def cost(logs: np.ndarray) -> float:
            return float(((logs - usual) ** 2).sum() / 2 / STEP_DOUBT**2 - self._shared(np.exp(logs))[0])

        start = np.vstack([usual, usual + 0.7 * np.eye(len(usual))])
        options = {"xatol": 0.1, "fatol": 0.05, "initial_simplex": start}
        return np.exp(minimize(cost, usual, method="Nelder-Mead", options=options).x)

    def _shared(self, sizes: np.ndarray) -> tuple[float, np.ndarray, tuple, np.ndarray]:
        """With the groups' own steps integrated out: the log likelihood, and the posterior of the shared paths.

        That posterior is given as the groups' loadings, the factor of its precision, and its mean.
        """
        groups, width = self.moment.shape
        loadings = np.hstack(
            [np.zeros((groups, 1)), *(size * rows for size, rows in zip(sizes[1:], self.alike, strict=True))]
        )
        kept, paths = 1 / (1 + sizes[0] ** 2 * self.precision), loadings.shape[1]
        own = (self.axes * (self.precision * kept)[:, None, :]) @ self.axes.transpose(0, 2, 1)
        pairs = (loadings[:, :, None] * loadings[:, None, :]).reshape(groups, -1)
        precision = (pairs.T @ own.reshape(groups, -1)).reshape(paths, paths, width, width)
        factor = cho_factor(precision.transpose(0, 2, 1, 3).reshape(paths * width, -1) + np.eye(paths * width))
        moment = (loadings.T @ np.einsum("gkj,gj->gk", self.axes, self.moment * kept)).ravel()
        mean = cho_solve(factor, moment)
        twice = (sizes[0] ** 2 * self.moment**2 * kept + np.log(kept)).sum() + moment @ mean
        return twice / 2 - np.log(np.diag(factor[0])).sum(), loadings, factor, mean

    def posterior(self, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each group's mean and covariance, averaged over the sizes that its own steps may have."""
        _, loadings, factor, mean = self._shared(sizes)
        (groups, width), paths, back = self.moment.shape, loadings.shape[1], self.axes.transpose(0, 2, 1)
        doubt = cho_solve(factor, np.eye(len(mean))).reshape(paths, width, paths, width).transpose(0, 2, 1, 3)
        pairs = (loadings[:, :, None] * loadings[:, None, :]).reshape(groups, -1)
        shared_doubt = back @ (pairs @ doubt.reshape(paths**2, -1)).reshape(groups, width, width) @ self.axes
        shared = np.einsum("gjk,gk->gj", back, loadings @ mean.reshape(paths, width))

        steps = np.array([*(sizes[0] * each for each in STEP_FACTORS), max(4 * sizes[0], JUMP_SIZE)])[:, None, None]
        left, kept = self.moment - self.precision * shared, 1 / (1 + steps**2 * self.precision)
        fits = (steps**2 * left**2 * kept + np.log(kept)).sum(axis=2) / 2
        chances, means = softmax(fits + np.log(STEP_CHANCES)[:, None], axis=0), shared + steps**2 * kept * left
        middle = np.einsum("sg,sgk->gk", chances, means)
        covariance = np.einsum("sg,sgj,sgk->gjk", chances, kept, kept) * shared_doubt
        covariance += np.einsum("sg,sgj,sgk->gjk", chances, means - middle, means - middle)
        covariance += np.einsum("sg,sgk->gk", chances, steps**2 * kept)[:, :, None] * np.eye(width)
        return np.einsum("gjk,gk->gj", self.axes, middle), self.axes @ covariance @ back
