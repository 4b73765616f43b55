"""Picks that keep apart from each other and from the labelled items."""

import numpy as np

from stopwise.core.pool import Floats, Indices
from stopwise.core.space import squared_distances
from stopwise.learners._auto.scale import Matrix
from stopwise.sampling._cover import Cover

_RADIUS = 0.6
_MAX_PICKS = 200


def spread_out(places: Matrix, weights: Floats, covering: Matrix, count: int) -> Indices:
    """Greedily, the places that most raise the weighted closeness of all places to a labelled one."""
    nearest = _nearest(places, covering)
    radius = np.float32(_RADIUS * np.average(nearest, weights=weights + 1e-300) + 1e-6)
    closeness, covered = np.exp(squared_distances(places, places) / -radius), np.exp(nearest / -radius)
    shares = (weights / max(weights.max(), 1e-300)).astype(np.float32)
    cover, chosen = (
        Cover(closeness, covered, shares),
        np.empty(min(count, len(places), _MAX_PICKS), np.int64),
    )
    for turn in range(len(chosen)):
        chosen[turn] = cover.gains.argmax()
        cover.add(chosen[turn])
    return chosen


def farthest(places: Matrix, covering: Matrix, count: int) -> Indices:
    """Greedily, the places farthest from the labelled ones and from each other."""
    nearest = _nearest(places, covering)
    chosen = np.empty(min(count, _MAX_PICKS), np.int64)
    for turn in range(len(chosen)):
        best = chosen[turn] = nearest.argmax()
        nearest = np.minimum(nearest, _nearest(places, places[best : best + 1]))
        nearest[best] = -1
    return np.append(chosen, np.argsort(-nearest, kind="stable")[: count - len(chosen)])


def _nearest(places: Matrix, covering: Matrix) -> Matrix:
    if not len(covering):
        return np.full(len(places), 4, np.float32)
    nearest: Matrix = squared_distances(places, covering).min(axis=1)
    return nearest
