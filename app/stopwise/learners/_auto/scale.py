"""Puts columns of any unit on one footing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stopwise.core.jit import kernel
from stopwise.core.pool import Indices
from stopwise.learners._stored import require

Matrix = NDArray[np.float32]

_LEVELS = np.array([0, 0.003, 0.01, 0.03, 0.08, 0.2, 0.35, 0.5, 0.65, 0.8, 0.92, 0.97, 0.99, 0.997, 1])
_RANK_SHARE = 0.4
_LONGEST_TAIL = 0.25


@dataclass(frozen=True)
class Scale:
    """A rising broken line for each column, between its ranks and its plain values.

    Ranks tame long tails and values keep outliers apart. Unlike a z-score, neither inflates a column that is
    nearly constant. The pool comes out centred, with a mean squared length of 1.
    """

    knots: Matrix
    slopes: Matrix
    offset: Matrix

    @classmethod
    def of(cls, sample: Matrix) -> "Scale":
        # No gap between two knots may overflow.
        ordered = np.sort(sample, axis=0).clip(-1e37, 1e37)
        knots = ordered[(_LEVELS * (len(sample) - 1)).round().astype(int)]
        ranks = (
            np.array([(ordered < knot).mean(axis=0) + (ordered <= knot).mean(axis=0) for knot in knots]) / 2
        )
        widths = np.diff(knots.astype(float), axis=0)
        bulk = widths[1:-1].sum(axis=0)
        lengths = widths / np.maximum(np.where(bulk > 0, bulk, widths.sum(axis=0)), 1e-30)
        lengths[[0, -1]] = np.minimum(lengths[[0, -1]], np.where(bulk > 0, _LONGEST_TAIL, 1))
        rises = _RANK_SHARE * np.diff(ranks, axis=0) + (1 - _RANK_SHARE) * lengths
        slopes = (rises / np.maximum(widths, 1e-30)).astype(np.float32)
        rough = _bend(sample, knots, slopes, np.zeros_like(knots[0]))
        length = np.float32(np.sqrt(rough.var(axis=0, dtype=float).sum()) or 1)
        return cls(knots, slopes / length, -rough.mean(axis=0) / length)

    def points(self, matrix: Matrix, rows: Indices) -> Matrix:
        require(matrix.shape[1] == len(self.offset), "number of features")
        # Taking the rows here spares a second compilation for read-only matrices.
        return _bend(np.asarray(matrix[rows]), self.knots, self.slopes, self.offset)


@kernel
def _bend(values: Matrix, knots: Matrix, slopes: Matrix, offset: Matrix) -> Matrix:
    points = np.empty_like(values)
    for row in range(len(values)):
        for column in range(len(offset)):
            points[row, column] = offset[column]
        for piece in range(len(slopes)):
            for column in range(len(offset)):
                low, high = knots[piece, column], knots[piece + 1, column]
                points[row, column] += slopes[piece, column] * (
                    min(max(values[row, column], low), high) - low
                )
    return points
