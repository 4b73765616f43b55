"""The simple weak learner: the best threshold on one feature."""

import numpy as np
from numpy.typing import NDArray

from stopwise.core.pool import Floats
from stopwise.jit import kernel


class Thresholds:
    """Sorts each feature once, so that a search is one pass over the matrix."""

    def __init__(self, matrix: NDArray[np.float32], both_sides: bool) -> None:
        """Without `both_sides`, only values at or below a threshold can speak for the positive class."""
        self.matrix = matrix
        self._both_sides = both_sides
        columns = np.ascontiguousarray(matrix.T)
        self._order, self._can_cut = _by_rank(columns, np.argsort(columns, axis=1))

    def best(self, signed_weights: Floats) -> tuple[int, np.float32, bool]:
        """The feature and threshold with the largest edge, and whether it fires above the threshold."""
        weights = signed_weights.astype(np.float32)
        feature, rank, above = _search(self._order, self._can_cut, weights, self._both_sides)
        low, high = self.matrix[self._order[rank : rank + 2, feature], feature]
        middle = low / 2 + high / 2
        return feature, middle if middle < high else low, above


@kernel
def _by_rank(
    columns: NDArray[np.float32], order: NDArray[np.int64]
) -> tuple[NDArray[np.uint32], NDArray[np.bool_]]:
    """For each rank and feature: the example, and whether the next value differs from its own."""
    width, count = columns.shape
    examples, can_cut = np.empty((count, width), np.uint32), np.zeros((count, width), np.bool_)
    for first in range(0, width, 64):
        for rank in range(count):
            for feature in range(first, min(first + 64, width)):
                example, following = order[feature, rank], order[feature, min(rank + 1, count - 1)]
                examples[rank, feature] = example
                can_cut[rank, feature] = columns[feature, example] < columns[feature, following]
    return examples, can_cut


@kernel
def _search(
    order: NDArray[np.uint32], can_cut: NDArray[np.bool_], weights: NDArray[np.float32], both_sides: bool
) -> tuple[int, int, bool]:
    count, width = order.shape
    # Half the edge of firing at or below the current rank, for all features at once.
    start = np.float32(-weights.sum() / 2)
    running = np.full(width, start)
    best = np.full(width, np.float32(-1))
    for rank in range(count - 1):
        examples, cuts = order[rank], can_cut[rank]
        for feature in range(width):
            edge = running[feature] + weights[examples[feature]]
            running[feature] = edge
            edge = abs(edge) if both_sides else edge
            best[feature] = edge if cuts[feature] & (edge > best[feature]) else best[feature]

    feature = int(best.argmax())
    edges = start + np.cumsum(weights[order[:-1, feature]])
    rank = int(np.where(can_cut[:-1, feature], np.abs(edges) if both_sides else edges, -1).argmax())
    return feature, rank, both_sides and edges[rank] < 0
