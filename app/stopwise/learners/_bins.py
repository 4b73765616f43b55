"""Features cut once into quantile bins, so that tree learners count instead of sorting."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stopwise.core.jit import kernel

_SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Bins:
    codes: NDArray[np.uint8]
    """For each item and feature, the number of that feature's edges below the value."""
    edges: NDArray[np.float32]
    """Ascending for each feature, padded with infinity."""

    @classmethod
    def of(cls, matrix: NDArray[np.float32], most: int) -> "Bins":
        sample = np.sort(matrix[:: -(-len(matrix) // _SAMPLE_ROWS)].T, axis=1)
        edges = np.full((matrix.shape[1], most), np.inf, np.float32)
        for feature, column in enumerate(sample):
            values = np.unique(column)
            below = np.arange(len(values) - 1)
            if len(values) > most:
                # Half the cuts follow the items and half the distinct values, which resolves long tails.
                shares = np.linspace(0, 1, most // 2 + 1)[1:-1]
                by_items = np.searchsorted(values, column[(shares * len(column)).astype(int)])
                below = np.intersect1d(below, np.append(by_items, (shares * len(values)).astype(int)))
            middles = values[below] / 2 + values[below + 1] / 2
            edges[feature, : len(below)] = np.where(middles < values[below + 1], middles, values[below])
        return cls(_encode(matrix, edges), edges)


@kernel
def _encode(matrix: NDArray[np.float32], edges: NDArray[np.float32]) -> NDArray[np.uint8]:
    codes = np.empty(matrix.shape, np.uint8)
    for row in range(matrix.shape[0]):
        for feature in range(matrix.shape[1]):
            value, code = matrix[row, feature], 0
            for edge in range(edges.shape[1]):
                code += edges[feature, edge] < value
            codes[row, feature] = code
    return codes
