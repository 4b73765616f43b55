"""The inverse of the kernel matrix, grown by one rank-one update for each item."""

import numpy as np

from stopwise.core.jit import kernel as compiled
from stopwise.core.pool import Floats, Indices
from stopwise.learners._gp.kernel import Kernel, KernelChoice


class Factor:
    """A lower triangle R with R'R = inverse(K + noise I).

    A row depends only on the items up to its own, so it has the same bits however the calls were batched.
    """

    def __init__(self, choice: KernelChoice, kernel: Kernel) -> None:
        self.kernel = kernel
        self.items: Indices = np.empty(0, np.int64)
        self._choice = choice
        self._points = choice.points(self.items)
        self._rows = np.empty((0, 0))

    @property
    def points(self) -> Floats:
        return self._points[: len(self.items)]

    @property
    def matrix(self) -> Floats:
        return self._rows[: len(self.items), : len(self.items)]

    def follow(self, items: Indices) -> None:
        """Become the factor of `items`, keeping the rows of the start that they share with the last ones."""
        size, shared = len(items), min(len(items), len(self.items))
        kept = int(np.append(items[:shared] != self.items[:shared], True).argmax())
        if size > len(self._rows):
            more = size + size // 4 + 64 - len(self._rows)
            self._rows = np.pad(self._rows, (0, more))
            self._points = np.pad(self._points, ((0, more), (0, 0)))
        self._points[kept:size] = self._choice.points(items[kept:])
        _extend(self._rows, self._points, kept, size, self.kernel.sharpness, self.kernel.noise)
        self.items = items.copy()

    def solve(self, targets: Floats) -> tuple[Floats, Floats]:
        """The coefficients that fit the targets, and each item's scores had it been left out."""
        matrix = np.ascontiguousarray(self.matrix)
        coefficients = matrix.T @ (matrix @ targets)
        return coefficients, targets - coefficients / np.einsum("ij,ij->j", matrix, matrix)[:, None]


@compiled
def _extend(rows: Floats, points: Floats, start: int, stop: int, sharpness: float, noise: float) -> None:
    similarity = np.empty(stop)
    for new in range(start, stop):
        added = rows[new]
        added[:] = 0
        variance = 1 + noise
        for old in range(new):
            gap = 0.0
            for column in range(points.shape[1]):
                gap += (points[new, column] - points[old, column]) ** 2
            similarity[old] = np.exp(-sharpness * gap)
            row, shared = rows[old], 0.0
            for column in range(old + 1):
                shared += row[column] * similarity[column]
            for column in range(old + 1):
                added[column] -= shared * row[column]
            variance -= shared * shared
        added[new] = 1
        added[: new + 1] /= np.sqrt(variance)
