"""Fitted trees as plain arrays. Loading scikit-learn would take longer than all the rest of a cached answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.models.valuation.algebra import chunks

PATHS_AT_ONCE = 40_000  # homes times trees, which stay in the processor's cache
STEPS_AT_ONCE = 3  # between two looks at which paths have ended


@dataclass(frozen=True)
class Grove:
    """The sum of some trees. Each array but `roots` has an entry per node, and a leaf leads to itself."""

    roots: np.ndarray
    column: np.ndarray  # twice the table's, plus one if a blank goes right
    threshold: np.ndarray
    children: np.ndarray  # left and right
    value: np.ndarray
    precision: type  # to which the trees rounded their table
    level: float = 0.0

    @classmethod
    def of_forest(cls, trees: Sequence[Any]) -> "Grove":
        """The mean of scikit-learn's `tree_` structures."""
        nodes = [
            (tree.feature, tree.threshold, tree.missing_go_to_left, tree.children_left, tree.children_right,
             tree.value[:, 0, 0] / len(trees))
            for tree in trees
        ]  # fmt: skip
        return cls._joined(nodes, np.float32)

    @classmethod
    def of_boosting(cls, model: Any) -> "Grove":
        """HistGradientBoostingRegressor shows its trees under no public name, so a test compares the two."""
        fields = ("feature_idx", "num_threshold", "missing_go_to_left", "left", "right", "value")
        nodes = [[tree.nodes[field] for field in fields] for (tree,) in model._predictors]
        return cls._joined(nodes, np.float64, model._baseline_prediction.item())

    @classmethod
    def _joined(cls, nodes: Sequence[Sequence[np.ndarray]], precision: type, level: float = 0.0) -> "Grove":
        column, threshold, blank_goes_left, left, right, value = map(np.concatenate, zip(*nodes, strict=True))
        sizes = [len(tree[0]) for tree in nodes]
        roots, is_leaf = np.cumsum([0, *sizes[:-1]]), left <= 0
        children = np.column_stack([left, right]) + np.repeat(roots, sizes)[:, None]
        children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
        column = np.where(is_leaf, 0, 2 * column + (blank_goes_left == 0))
        threshold = np.minimum(threshold, np.finfo(float).max)  # an infinite one parts the blanks from the rest
        return cls(roots, column, threshold, children, value, precision, level)

    def predict(self, table: np.ndarray) -> np.ndarray:
        batches = chunks(len(table), max(PATHS_AT_ONCE // len(self.roots), 1))
        return self.level + np.concatenate([self.value[self._leaves(table[rows])].sum(axis=1) for rows in batches])

    def _leaves(self, table: np.ndarray) -> np.ndarray:
        """A row per home and a column per tree. All the paths are walked together."""
        table = table.astype(self.precision).astype(float)[:, :, None]
        cells = np.where(np.isnan(table), [-np.inf, np.inf], table)
        leaves = np.tile(self.roots, len(table))
        paths, nodes = np.arange(len(leaves)), leaves
        row_starts = paths // len(self.roots) * cells[0].size
        while len(paths):
            for _ in range(STEPS_AT_ONCE):
                goes_right = cells.take(row_starts + self.column.take(nodes)) > self.threshold.take(nodes)
                nodes = self.children.take(2 * nodes + goes_right)
            leaves[paths] = nodes
            unfinished = np.flatnonzero(self.children.take(2 * nodes) != nodes)
            paths, nodes, row_starts = paths.take(unfinished), nodes.take(unfinished), row_starts.take(unfinished)
        return leaves.reshape(len(table), -1)
