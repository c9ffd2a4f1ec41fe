"""How far off the sales around a home, and those of its type, were priced from the others."""

import numpy as np

from analysis.models.valuation.features import Arrays
from analysis.models.valuation.nearby import NearbySales

PRIOR_SALES = 5  # with the usual miss, which a type's own must outweigh


class Roughness:
    """It draws on every sale that a model learnt from, and so serves where few held-out errors are at hand."""

    def __init__(self, data: Arrays, types: np.ndarray, residuals: np.ndarray) -> None:
        misses = np.abs(residuals) / (np.abs(residuals).mean() + 1e-9)
        self.nearby = NearbySales(data.place, misses[:, None], np.arange(len(data))) if data.located.any() else None
        sums, counts = np.bincount(types + 1, misses), np.bincount(types + 1)
        self.of_types = (sums + PRIOR_SALES) / (counts + PRIOR_SALES)  # the first is for a type that no sale has

    def __call__(self, data: Arrays, types: np.ndarray) -> dict[str, np.ndarray]:
        """Misses as a multiple of the usual one, and with coordinates how far away the sales around are."""
        of_type = {"type_misses": self.of_types[np.where(types + 1 < len(self.of_types), types + 1, 0)]}
        if not self.nearby:
            return of_type
        _, around = self.nearby.averages(data.place)
        among = np.full(len(data), self.nearby.tree.n)
        return of_type | {"nearby_misses": around.values[:, 0], "nearby_km": around.km, "located_sales": among}
