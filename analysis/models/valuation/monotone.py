"""Makes an estimate monotone in living area, which trees and a Gaussian process do not promise.

A home is priced at fixed sizes, the knots, and its estimate is interpolated between the two around its own size.
Those two are found by bisection. Each knot's price on the way is clipped to lie between those already found
below and above it. So a knot has the same price whichever size is asked about, and none is cheaper than a lower one.
"""

import numpy as np

BISECTIONS = 5
KNOTS = 2**BISECTIONS - 1
EDGE_SHARE = 0.002  # This share of the sales lies beyond each outermost knot.


def knots_for(areas: np.ndarray) -> np.ndarray:
    """Sizes that real homes have, with equal numbers of sales between them."""
    areas = areas[areas > 0] if (areas > 0).any() else np.ones(1)
    return np.quantile(areas, np.linspace(EDGE_SHARE, 1 - EDGE_SHARE, KNOTS), method="nearest")


def path_to(areas: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """The sizes at which each home must be priced, in order. `knots` has a row per home."""
    low, high, path = np.full(len(areas), -1), np.full(len(areas), KNOTS), []
    for _ in range(BISECTIONS):
        middle = (low + high) // 2
        path.append(size := knots[np.arange(len(areas)), middle])
        low, high = np.where(size <= areas, middle, low), np.where(size <= areas, high, middle)
    return np.column_stack(path)


def interpolate(
    areas: np.ndarray, path: np.ndarray, prices: np.ndarray, own_guide: np.ndarray, path_guides: np.ndarray
) -> np.ndarray:
    """Log estimates, from the log prices along each home's path.

    The guides are a curve that rises with size, at the homes' own sizes and along their paths. It shapes the
    estimate between two knots, and carries it past the outermost.
    """
    floor, ceiling = np.full(len(areas), -np.inf), np.full(len(areas), np.inf)
    floor_guide, ceiling_guide = np.zeros(len(areas)), np.zeros(len(areas))
    for size, price, guide in zip(path.T, prices.T, path_guides.T, strict=True):
        held, is_below = np.clip(price, floor, ceiling), size <= areas
        floor, floor_guide = np.where(is_below, held, floor), np.where(is_below, guide, floor_guide)
        ceiling, ceiling_guide = np.where(is_below, ceiling, held), np.where(is_below, ceiling_guide, guide)
    from_floor, from_ceiling = floor + own_guide - floor_guide, ceiling + own_guide - ceiling_guide
    share = np.clip((own_guide - floor_guide) / np.maximum(ceiling_guide - floor_guide, 1e-12), 0, 1)
    with np.errstate(invalid="ignore"):  # Past the outermost knot, one of the two is infinite.
        between = floor + share * (ceiling - floor)
    return np.select([np.isinf(ceiling), np.isinf(floor)], [from_floor, from_ceiling], between)
