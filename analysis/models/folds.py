"""Folds and samples. All come from `draw`, the seeded hash of a home, so none depends on a row's position.

Each reads other digits of that number, which makes them independent of each other.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

FOLDS = 5
TEST_FOLD = FOLDS - 1  # The test rows are the top fifth of the draws.
MIN_TEST_ROWS = 100  # With fewer, every row's held-out estimate is scored.
ENOUGH_HELD_OUT = 1500  # With this many held-out rows, a further fold would only cost time.
TRAINING_ERROR_ROWS = 5_000  # The slower models' training error is measured on a sample of this size.


def fold_of(draws: ArrayLike) -> np.ndarray:
    """The fifths of the split: three of training rows, then the validation rows, then the test rows."""
    return (np.asarray(draws, float) * FOLDS).astype(int)


def inner_folds(frame: pd.DataFrame) -> np.ndarray:
    """Five folds within whatever rows a model is given."""
    return (frame["draw"].to_numpy() * 1e3).astype(int) % FOLDS


def sampling_rank(frame: pd.DataFrame) -> np.ndarray:
    """Each row's place in the order of sampling, from 0 to 1.

    The rows below any value are a random sample of whole homes.
    """
    return frame["draw"].to_numpy() * 1e6 % 1


def shuffled(frame: pd.DataFrame, most: int | None = None) -> pd.DataFrame:
    """In an order of which every prefix is a random sample."""
    return frame.iloc[np.argsort(sampling_rank(frame), kind="stable")[:most]]


def seeded_sample(frame: pd.DataFrame, size: int) -> pd.DataFrame:
    return frame if len(frame) <= size else shuffled(frame, size)
