"""The ratio study of the IAAO Standard on Ratio Studies. Each statistic works along the last axis."""

import numpy as np

from analysis.stats import errors

# These are the residential rows of Table 1-3 in the standard's 2013 edition.
COD_RANGES = {"newer": (5.0, 10.0), "older": (5.0, 15.0), "other": (5.0, 20.0)}
USUAL_RANGES = {"median_ratio": (0.90, 1.10), "cod": COD_RANGES["older"], "prd": (0.98, 1.03), "prb": (-0.05, 0.05)}
TRIM_RANGES, MOST_TRIMMED = 3.0, 0.1


def is_extreme(ratio: np.ndarray) -> np.ndarray:
    """The ratios to trim. Where most values were set to the sale prices, all the others lie far out."""
    return at_most_a_tenth(lies_far_out(ratio), ratio)


def lies_far_out(ratio: np.ndarray) -> np.ndarray:
    """Ratios whose logs lie over three interquartile ranges beyond the quartiles (the standard's Appendix B)."""
    logs = np.log(ratio)
    lower, upper = np.quantile(logs, [0.25, 0.75])
    reach = TRIM_RANGES * (upper - lower)
    return (logs < lower - reach) | (logs > upper + reach)


def at_most_a_tenth(marked: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    """Of the marked ratios, those furthest from the median, up to a tenth of all the ratios."""
    distance = np.where(marked, np.abs(np.log(ratio / np.median(ratio))), -1)
    rank = np.argsort(np.argsort(-distance, kind="stable"))
    return marked & (rank < int(MOST_TRIMMED * len(ratio)))


def ratio_statistics(value: np.ndarray, price: np.ndarray) -> np.ndarray:
    """The statistics of USUAL_RANGES, in its order, along a new first axis.

    The median ratio is the level of the values. COD is their scatter about it, in percent. PRD is above 1,
    and PRB below 0, when cheap homes are valued higher against their price than expensive ones; PRB is the
    proportional change in the ratio as value doubles.
    """
    ratio = value / price
    median = errors.median(ratio)[..., None]
    departure = (ratio - median) / median
    worth = np.log2((value / median + price) / 2)
    worth -= worth.mean(axis=-1, keepdims=True)
    return np.stack([
        median[..., 0],
        100 * np.abs(departure).mean(axis=-1),
        ratio.mean(axis=-1) / (value.sum(axis=-1) / price.sum(axis=-1)),
        (worth * departure).sum(axis=-1) / np.maximum((worth**2).sum(axis=-1), 1e-12),
    ])  # fmt: skip
