"""The sizes of the valuation's parts, which trade time for accuracy.

Each is about the smallest past which the error falls by under half a percent.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hyperparameters:
    coefficient_rows: int  # The additive model's coefficients are fitted to at most this many sales.
    exact_rows: int  # Up to this many sales, one Gaussian process covers them all. Its cost grows with their cube.
    tile_rows: int  # A larger study is cut into tiles of this many neighbouring sales.
    border_rows: int  # Each tile also sees this many sales around it.
    patch_rows: int  # The process learns its kernels' variances on patches of this many neighbouring sales.
    patches: int
    variance_rounds: int
    forest_trees: int
    learning_rate: float
    boosting_rounds: float  # This is multiplied by the square root of the number of sales.


FULL = Hyperparameters(
    coefficient_rows=60_000,
    exact_rows=2600, tile_rows=600, border_rows=400, patch_rows=400, patches=6, variance_rounds=5,
    forest_trees=45, learning_rate=0.1, boosting_rounds=3,
)  # fmt: skip
# The back-test fits once at each of its dates, so it uses these.
FAST = Hyperparameters(
    coefficient_rows=12_000,
    exact_rows=1500, tile_rows=400, border_rows=250, patch_rows=300, patches=4, variance_rounds=3,
    forest_trees=10, learning_rate=0.2, boosting_rounds=1.2,
)  # fmt: skip
