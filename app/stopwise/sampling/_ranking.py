"""Scores and orderings that several samplers share."""

import numpy as np

from stopwise.core.jit import kernel
from stopwise.core.pool import Floats, Indices


@kernel
def margins(scores: Floats) -> Floats:
    """For each row, the gap between its two highest scores."""
    gaps = np.zeros(len(scores))
    for row in range(len(scores) if scores.shape[1] > 1 else 0):
        first = second = -np.inf
        for column in range(scores.shape[1]):
            second = max(second, min(first, scores[row, column]))
            first = max(first, scores[row, column])
        gaps[row] = first - second
    return gaps


def highest(candidates: Indices, scores: Floats, count: int) -> Indices:
    """The `count` candidates that score highest, best first; ties keep their order."""
    last = max(len(scores) - count, 0)
    contenders = np.flatnonzero(scores >= np.partition(scores, last)[last])
    return candidates[contenders[np.argsort(-scores[contenders], kind="stable")[:count]]]
