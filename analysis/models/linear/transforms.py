"""The forms in which a number can enter a stepwise model."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import special, stats

from analysis.sales.table import FEW_VALUES
from analysis.stats.regression import line

VARIANCE_RATIO = 1.5  # Residuals are even if the bins' variances are within this factor.
CENTRAL_SHARE = 0.95  # They are centred if this central share of each bin spans zero.


@dataclass(frozen=True)
class Form:
    kind: Literal["plain", "power", "box-cox"] = "plain"
    exponent: float = 1.0  # This is the power, or Box-Cox's lambda.
    low: float = -np.inf
    high: float = np.inf
    pivot: float = 1.0
    intercept: float = 0.0
    slope: float = 0.0
    uneven: bool = False

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if self.kind == "plain":
            return values
        clipped = np.clip(values, self.low, self.high)
        if self.kind == "power":  # It is scaled to keep the column's units, since a year to the 17th is unwieldy.
            return np.where(values > 0, self.pivot * (clipped / self.pivot) ** self.exponent, 0.0)
        return self.pivot * special.inv_boxcox(self.intercept + self.slope * clipped, self.exponent)


def log_log_slope(values: np.ndarray, price: np.ndarray) -> float:
    positive = values > 0
    return line(np.log(values[positive]), np.log(price[positive]))[1]


def power_form(values: np.ndarray, price: np.ndarray) -> Form:
    positive = values[values > 0]
    slope = log_log_slope(values, price)
    return Form("power", slope, positive.min(), positive.max(), float(np.median(positive)))


def box_cox_exponent(price: np.ndarray) -> float:
    if not np.ptp(price):
        return 1.0
    return float(np.clip(stats.boxcox_normmax(price / np.median(price), method="mle"), -2, 2))


def box_cox_form(values: np.ndarray, price: np.ndarray, exponent: float) -> Form:
    pivot = float(np.median(price))
    intercept, slope = line(values, special.boxcox(price / pivot, exponent))
    return Form("box-cox", exponent, values.min(), values.max(), pivot, intercept, slope)


def _fit(form: Form, values: np.ndarray, price: np.ndarray) -> np.ndarray:
    intercept, slope = line(column := form(values), price)
    return intercept + slope * column


def residuals_are_even(fitted: np.ndarray, price: np.ndarray) -> bool:
    """In three equal-count bins of the fitted value, residuals are centred and of like variance."""
    bins = np.array_split((price - fitted)[np.argsort(fitted, kind="stable")], 3)
    tail = (1 - CENTRAL_SHARE) / 2
    variances = [part.var() for part in bins]
    if not max(variances) < VARIANCE_RATIO * min(variances):
        return False
    return all(low <= 0 <= high for low, high in (np.quantile(part, [tail, 1 - tail]) for part in bins))


def choose_form(values: np.ndarray, price: np.ndarray, exponent: float) -> Form:
    distinct = len(np.unique(values))
    if values.min() < 0 or distinct < 3:  # Every form of a two-valued number is the same line.
        return Form()
    with np.errstate(all="ignore"):
        forms = [Form(), power_form(values, price), box_cox_form(values, price, exponent)]
        # An inverted Box-Cox line can run to infinity within the training range.
        forms = [form for form in forms if np.isfinite(form(values) ** 2).all() and np.ptp(form(values)) > 0]
    if distinct < FEW_VALUES:
        return min(forms, key=lambda form: float(np.mean((price - _fit(form, values, price)) ** 2)))
    even = (form for form in forms if residuals_are_even(_fit(form, values, price), price))
    return next(even, replace(forms[-1], uneven=True))
