"""Amounts as people read them: round steps, significant digits, and parts that add up."""

import math
from collections.abc import Sequence

import numpy as np


def magnitude(value: float) -> int:
    """The power of ten of a number's first digit.

    >>> magnitude(0.034), magnitude(-2500)
    (-2, 3)
    """
    return math.floor(math.log10(abs(value)))


def significant(value: float, digits: int) -> float:
    """A number rounded to so many significant digits.

    >>> significant(123_456, 3)
    123000.0
    """
    return float(f"{value:.{digits}g}")


def round_step(size: float, multiples: Sequence[float] = (1,), *, upwards: bool = False) -> float:
    """The round number next below `size`, or next above it. A round number is a multiple of a power of ten.

    >>> round_step(370), round_step(370, (1, 2, 5)), round_step(370, (1, 2, 5), upwards=True)
    (100.0, 200.0, 500.0)
    """
    steps = [multiple * 10.0 ** magnitude(size) for multiple in (*multiples, 10)]
    return (
        min(step for step in steps if step >= size)
        if upwards
        else max((step for step in steps if step <= size), default=steps[0])
    )


def adjustments(price: float, log_changes: np.ndarray) -> np.ndarray:
    """Changes in log price as amounts, which add up to the whole change in whatever order they are listed.

    >>> adjustments(100, np.log([1.2, 1.25])).round(1)
    array([22.5, 27.5])
    """
    total = log_changes.sum()
    return log_changes * price * (np.expm1(total) / total if abs(total) > 1e-12 else 1.0)
