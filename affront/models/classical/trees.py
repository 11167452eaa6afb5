"""Decision trees as plain arrays, so that a saved forest needs no particular scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

# Rows are made dense a few at a time; this many cells still fit a processor's cache.
_CELLS_AT_ONCE = 2**22
_STEPS_BETWEEN_SWEEPS = 8


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of all trees, each tree in depth-first order, so a left child follows its parent.

    A leaf has the threshold -inf and is its own right child: a row that reaches it stays there.
    `leaf_values` has a row of class shares for each leaf, in the nodes' order.
    """

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    right: np.ndarray
    leaf_values: np.ndarray

    @classmethod
    def from_sklearn(cls, trees: Sequence[Any]) -> "Trees":
        """Copy the `tree_` of each fitted estimator. They must have been grown depth first."""
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        right = np.concatenate([tree.children_right for tree in trees])
        leaf = right < 0
        exact = np.concatenate([tree.threshold for tree in trees])
        # Inputs are float32, so rounding a threshold down changes no comparison.
        rounded = exact.astype(np.float32)
        rounded = np.where(rounded > exact, np.nextafter(rounded, -np.inf), rounded)
        return cls(
            roots.astype(np.int32),
            np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32),
            np.where(leaf, np.float32(-np.inf), rounded),
            np.where(leaf, np.arange(len(leaf)), right + np.repeat(roots, sizes)).astype(np.int32),
            np.concatenate([tree.value[:, 0] for tree in trees])[leaf].astype(np.float32),
        )

    @cached_property
    def _lookups(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The features in use, each node's place among those, and its number among the leaves."""
        used, columns = np.unique(self.feature, return_inverse=True)
        return used, columns, np.cumsum(np.isinf(self.threshold), dtype=np.int32) - 1

    def predict_proba(self, matrix: np.ndarray | sparse.csr_matrix) -> np.ndarray:
        used, columns, leaf_number = self._lookups
        matrix = matrix[:, used]
        shares = np.empty((matrix.shape[0], self.leaf_values.shape[1]))
        step = max(1, _CELLS_AT_ONCE // max(len(used), len(self.roots)))
        for start in range(0, len(shares), step):
            rows = matrix[start : start + step]
            leaves = self._descend(
                rows if isinstance(rows, np.ndarray) else rows.toarray(), columns
            )
            shares[start : start + step] = self.leaf_values[leaf_number[leaves]].mean(0, np.float64)
        return shares / shares.sum(1, keepdims=True)

    def _descend(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The leaf of each tree and row. All pairs take a step at once."""
        n_rows, cells = len(rows), rows.T.ravel()
        leaves = np.repeat(self.roots.astype(np.intp), n_rows)
        pairs, nodes = np.arange(len(leaves)), leaves.copy()
        while len(pairs):
            row = pairs % n_rows
            for _ in range(_STEPS_BETWEEN_SWEEPS):
                left = cells[columns[nodes] * n_rows + row] <= self.threshold[nodes]
                nodes = np.where(left, nodes + 1, self.right[nodes])
            leaves[pairs] = nodes
            # A child always lies after its parent, so this ends even for a damaged forest.
            moving = self.right[nodes] > nodes
            pairs, nodes = pairs[moving], nodes[moving]
        return leaves.reshape(len(self.roots), n_rows)
