"""What the valuation learns from its own errors on sales that it had not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.fitting.backtest import Forecast
from analysis.fitting.held_out import WITHOUT_PLACE, Fold, folds_of
from analysis.models.folds import inner_folds, seeded_sample
from analysis.models.roles import AREA, TIME
from analysis.models.totals import valuation_columns
from analysis.models.valuation.additive import AdditiveModel
from analysis.models.valuation.intervals import Intervals
from analysis.models.valuation.resales import Resales
from analysis.models.valuation.spread import WIDE, bounds, conformal_margins
from analysis.sales.table import Sales

# A forecast has no later sales around it to lean on, so it misses by a little more than a held-out estimate does.
# A study's own back-test soon outweighs this first guess at the factor.
EXPECTED_HOME_INFLATION, PRIOR_SALES = 1.02, 150
PRIOR_QUARTERS = 2  # The back-test's quarters are averaged with this many in which the market moved as expected.
WORST_QUARTER = 2.5**2  # One freak quarter counts as a miss of at most 2.5 standard errors.
SIZE_TRIAL_ROWS = 2000
EXTREME_SHARE = 0.1  # This share of the homes at each end of the sizes is priced from the middling ones.
CAUTION = 2  # This many standard errors are added to the result, so that few sales give wider intervals.


@dataclass(frozen=True)
class Inflation:
    """How much less certain an estimate is when it looks forward."""

    home: float = EXPECTED_HOME_INFLATION  # This and the next multiply a standard deviation.
    market: float = 1.0
    # This, times the home's standard deviation, is added to its variance. A plain factor would give the homes
    # that scatter most too wide a range in a restless market, and one variance for all would give most too little.
    unrest: float = 0.0

    def spread(self, estimates: pd.DataFrame) -> pd.Series:
        home, market = self.home * estimates["home_error"], self.market * estimates["market_error"]
        return np.sqrt(home**2 + market**2 + self.unrest * estimates["home_error"])

    @classmethod
    def shown_by(cls, forecasts: Sequence[Forecast]) -> "Inflation":
        """What a month's sales miss by together is the market's doing, and the rest is each home's."""
        if not forecasts:
            return cls()
        squared_misses, needed = [], []
        for forecast in forecasts:
            sales, (below, above) = forecast.coming, conformal_margins(forecast.scores, WIDE)
            errors = np.log(sales["price"]) - sales["log_estimate"]
            months = errors.groupby(sales[TIME].dt.to_period("M"))
            variance_of_median = np.pi / 2 * (sales["home_error"] ** 2).mean() / months.transform("size")
            miss, allowed = months.transform("median"), sales["market_error"] ** 2
            beyond_chance = miss**2 - variance_of_median
            squared_misses.append(float((beyond_chance / allowed.clip(lower=1e-9)).mean()) if allowed.any() else 1.0)
            # A month of few sales says little of the market, and keeps most of its miss as the homes' own.
            shared = np.maximum(beyond_chance, allowed)
            left = errors - miss * shared / (shared + variance_of_median)
            needed.append(np.maximum(left / above, -left / below))
        needs, given = np.concatenate(needed), np.concatenate([each.coming["home_error"] for each in forecasts])
        trust = len(needs) / (len(needs) + PRIOR_SALES)
        market = (np.minimum(squared_misses, WORST_QUARTER).sum() + PRIOR_QUARTERS) / (len(forecasts) + PRIOR_QUARTERS)
        home = EXPECTED_HOME_INFLATION - trust * max(EXPECTED_HOME_INFLATION - np.quantile(needs / given, WIDE), 0)
        unrest = trust * max(np.quantile((needs**2 - (home * given) ** 2) / given, WIDE), 0)
        return cls(float(home), max(float(market), 1.0) ** 0.5, float(unrest))


@dataclass(frozen=True)
class ExtraVariances:
    """What to add to the variance of log price for a home that lacks features, or lies outside the sales."""

    # Filling blanks from similar sales understates the uncertainty, so its variance is scaled by this factor,
    # which is measured on held-out sales.
    imputation_factor: float = 1.0
    unknown_place: float = 0.0
    size_beyond: float = 0.0  # This multiplies the squared log ratio of a home's size to the nearest size sold.
    no_evidence: float = 0.0  # For a type or a place that no sale is like, the error is that of guessing the mean.


@dataclass(frozen=True)
class Calibration:
    intervals: Intervals
    resales: Resales | None
    extra: ExtraVariances = ExtraVariances()
    forward: Inflation = Inflation()
    backtest: tuple[Forecast, ...] = ()  # Here each one's coming sales also have an estimate, a low and a high.


def calibrate(sales: Sales, folds: Sequence[Fold], forecasts: Sequence[Forecast], size_beyond: float) -> Calibration:
    estimates = pd.concat(fold.estimates for fold in folds).sort_index()
    frame, trials = sales.frame.loc[estimates.index], pd.concat(fold.imputation_trials for fold in folds).sort_index()
    log_price, forecasts = np.log(frame["price"]), sorted(forecasts, key=lambda forecast: forecast.date)
    return Calibration(
        Intervals(frame, estimates, folds_of(frame["draw"], sales) if len(folds) > 1 else inner_folds(frame)),
        Resales.learn(frame.assign(premium=log_price - estimates["log_estimate"])) if sales.has(TIME) else None,
        ExtraVariances(
            imputation_factor=float((trials["gap"] ** 2).sum() / max(trials["variance"].sum(), 1e-12)),
            unknown_place=float(np.mean(trials["gap"][WITHOUT_PLACE] ** 2)),
            size_beyond=size_beyond,
            no_evidence=float(np.var(log_price - estimates["market_level"])),
        ),
        Inflation.shown_by(forecasts),
        tuple(_with_bounds(each, Inflation.shown_by(forecasts[:number])) for number, each in enumerate(forecasts)),
    )


def _with_bounds(forecast: Forecast, known_by_then: Inflation) -> Forecast:
    coming = forecast.coming
    found = bounds(coming["log_estimate"], known_by_then.spread(coming), forecast.scores)
    return replace(forecast, coming=coming.join(found))


def size_trial(sales: Sales) -> float:
    """Learn from middling sizes, and see how much worse the largest and smallest homes are priced than others."""
    rows = seeded_sample(sales.frame[sales.frame[AREA] > 0], SIZE_TRIAL_ROWS)
    size = np.log(rows[AREA])
    beyond = (size - size.clip(*size.quantile([EXTREME_SHARE, 1 - EXTREME_SHARE]))).abs()
    extreme = beyond > 0
    middling = ~extreme & (inner_folds(rows) == 0)
    learning = rows[~extreme & ~middling]
    if min(extreme.sum(), middling.sum(), len(learning)) < 2:  # The sizes hardly vary, so any slope may be right.
        return 1.0
    model = AdditiveModel(valuation_columns(sales)).fit(learning, learning["price"])
    squares = (np.log(model.predict(rows) / rows["price"])) ** 2
    excess = max(squares[extreme].mean() - squares[middling].mean(), 0)
    error = np.hypot(squares[extreme].sem(), squares[middling].sem())
    return float(min((excess + CAUTION * error) / np.mean(beyond[extreme] ** 2), 1.0))
