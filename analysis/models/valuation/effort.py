"""How hard a fit works. The hasty one takes about half as long, and errs about half a percent more."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    coefficient_rows: int  # for the additive model's thousand or so. The index and quoted changes use every sale
    exact_rows: int  # up to here one process covers every sale; its cost grows with the cube of the rows
    tile_rows: int  # beyond that, each tile of this many sales ...
    border_rows: int  # ... also sees this many around it
    patch_rows: int  # the process learns its two dozen variances on a few patches of neighbouring sales
    patches: int
    variance_rounds: int
    randomised_trees: int  # more gain little in a blend
    learning_rate: float
    rate_rounds: float  # of boosting, times the root of the rows
    correction_rounds: float


THOROUGH = Effort(
    coefficient_rows=60_000,
    exact_rows=2600, tile_rows=600, border_rows=400, patch_rows=400, patches=6, variance_rounds=5,
    randomised_trees=30, learning_rate=0.1, rate_rounds=3, correction_rounds=2,
)  # fmt: skip
HASTY = Effort(
    coefficient_rows=12_000,
    exact_rows=1500, tile_rows=400, border_rows=250, patch_rows=300, patches=4, variance_rounds=3,
    randomised_trees=10, learning_rate=0.2, rate_rounds=1.2, correction_rounds=0.5,
)  # fmt: skip
