"""The simple weak learner: the best threshold on one feature."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stopwise.core.jit import kernel
from stopwise.core.pool import Floats, Indices

# Whole numbers add faster than floats, and exactly.
_UNIT = 2**50
_LOWEST = -4 * _UNIT


class Thresholds:
    """Sorts each feature once, so that a search is one pass over the matrix."""

    def __init__(self, matrix: NDArray[np.float32], both_sides: bool) -> None:
        """Without `both_sides`, only values at or below a threshold can speak for the positive class."""
        self.columns = np.ascontiguousarray(matrix.T)
        self._order: NDArray[Any] = np.argsort(self.columns, axis=1).astype(
            np.uint16 if len(matrix) < 2**16 else np.uint32
        )
        self._sides = (False, True) if both_sides else (False,)

    def best(self, signed_weights: Floats) -> tuple[int, np.float32, bool]:
        """The feature and threshold with the largest edge, and whether it fires above the threshold."""
        weights = (signed_weights * _UNIT).astype(np.int64)
        _, feature, rank, above = max(
            (*_search(self.columns, self._order, -weights if above else weights), above)
            for above in self._sides
        )
        low, high = self.columns[feature, self._order[feature, rank : rank + 2]]
        middle = low / 2 + high / 2
        return feature, middle if middle < high else low, above


@kernel
def _search(columns: NDArray[np.float32], order: NDArray[Any], weights: Indices) -> tuple[int, int, int]:
    """Half the largest edge of firing at or below a threshold, its feature, and the last rank that fires."""
    width, count = order.shape
    start = -weights.sum() // 2
    best, best_feature, best_rank = _LOWEST, 0, 0
    bounds = start + _largest_sums(order, weights)
    for feature in range(width):
        if bounds[feature] <= best:
            continue
        examples = order[feature]
        running, values = start, columns[feature]
        for rank in range(count - 1):
            running += weights[examples[rank]]
            if running > best and values[examples[rank]] < values[examples[rank + 1]]:
                best, best_feature, best_rank = running, feature, rank
    return best, best_feature, best_rank


@kernel
def _largest_sums(order: NDArray[Any], weights: Indices) -> Indices:
    """A quick bound for each feature, which ignores that equal values cannot be parted."""
    width, count = order.shape
    sums = np.empty(width, np.int64)
    # Two features at a time, because each sum must wait for the one before it.
    for one in range(0, width, 2):
        other = min(one + 1, width - 1)
        running, other_running, largest, other_largest = 0, 0, _LOWEST, _LOWEST
        for rank in range(count - 1):
            running += weights[order[np.uint64(one), rank]]
            other_running += weights[order[np.uint64(other), rank]]
            largest, other_largest = max(largest, running), max(other_largest, other_running)
        sums[one], sums[other] = largest, other_largest
    return sums
