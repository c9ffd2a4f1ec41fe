"""Changes in log price, as amounts of money."""

import numpy as np


def adjustments(price: float, log_changes: np.ndarray) -> np.ndarray:
    """Amounts that add up to the whole change, in whatever order they are listed."""
    total = log_changes.sum()
    return log_changes * price * (np.expm1(total) / total if abs(total) > 1e-12 else 1.0)
