"""What the valuation learns from its own errors on sales that it had not seen."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.fitting.folds import Fold, folds_of
from analysis.models.folds import inner_folds
from analysis.models.roles import TIME
from analysis.models.valuation.doubts import Doubts, measured_doubts
from analysis.models.valuation.forward import Stand, Stretch
from analysis.models.valuation.intervals import Intervals, bounds
from analysis.models.valuation.resales import Resales
from analysis.sales.table import Sales


@dataclass(frozen=True)
class Calibration:
    held_out: pd.DataFrame  # for the sales of the calibrating folds: estimate, low and high
    intervals: Intervals
    doubts: Doubts
    resales: Resales | None
    stands: tuple[Stand, ...]  # the back-test; each also has an estimate, low and high for its coming sales
    forward: Stretch


def calibrate(sales: Sales, *needed: Fold | Stand | float) -> Calibration:
    """From the calibrating folds, the back-test's stands and what the trial of unusual sizes found."""
    folds = [each for each in needed if isinstance(each, Fold)]
    stands = sorted((each for each in needed if isinstance(each, Stand)), key=lambda stand: stand.date)
    (per_squared_size_beyond,) = (each for each in needed if isinstance(each, float))
    estimates = pd.concat(fold.estimates for fold in folds).sort_index()
    frame = sales.frame.loc[estimates.index]
    log_price = np.log(frame["price"])
    intervals = Intervals(frame, estimates, folds_of(frame["draw"], sales) if len(folds) > 1 else inner_folds(frame))
    trials = pd.concat(fold.blank_trials for fold in folds).sort_index()
    return Calibration(
        held_out=intervals.held_out,
        intervals=intervals,
        doubts=measured_doubts(trials, per_squared_size_beyond, (log_price - estimates["market_level"]).to_numpy()),
        resales=Resales.learn(frame.assign(premium=log_price - estimates["log_estimate"])) if sales.has(TIME) else None,
        stands=tuple(_with_bounds(stand, Stretch.shown_by(stands[:number])) for number, stand in enumerate(stands)),
        forward=Stretch.shown_by(stands),
    )


def _with_bounds(stand: Stand, known_by_then: Stretch) -> Stand:
    coming = stand.coming
    found = bounds(coming["log_estimate"], np.sqrt(known_by_then.variance(coming)), stand.reaches)
    return replace(stand, coming=coming.join(found))
