"""Looks for classes that nobody has named yet, in queues with open classes."""

import numpy as np

from stopwise.core.junk import Detector
from stopwise.core.learning import Training
from stopwise.core.pool import Floats, Indices
from stopwise.core.space import Points, chunks, space_of, squared_distances

_PATIENCE = 4
_ITEMS = 1_500
_ANSWERS = 2_048
_SHARPNESS = 3


def exploring_share(training: Training, paid: int) -> float:
    """The share of picks that should look for new classes: all while they turn up, then fewer and fewer."""
    firsts = np.unique(training.labels, return_index=True)[1]
    # Imported labels may have been gathered for the known classes, so they do not rule out others.
    fruitless = min(len(training.labels) - 1 - int(firsts.max(initial=-1)), paid)
    return float(min((_PATIENCE + len(firsts)) / max(fruitless, 1), 1) ** 1.5)


def explore(training: Training, junk: Detector | None, candidates: Indices, count: int) -> Indices:
    """Items that are far from every answer, stand for many such items, and are likely to have a name."""
    features, space = training.features, space_of(training.features)
    answered = np.append(training.items, training.refused)
    items = candidates
    if len(items) > _ITEMS:
        items = items.take(np.arange(_ITEMS) + len(answered) * _ITEMS % len(items), mode="wrap")
    points = space.locate(features, items)[0]
    nameable = 1 - junk.chances(features, items) if junk else np.ones(len(items))

    nearest = np.full(len(items), 4, np.float32)
    known = space.locate(features, answered[:: len(answered) // _ANSWERS + 1])[0]
    for part in chunks(len(known)):
        np.minimum(nearest, squared_distances(points, known[part]).min(axis=1), out=nearest)
    return items[_cover(squared_distances(points, points), nearest, nameable, min(count, len(items)))]


def _cover(gaps: Points, nearest: Points, nameable: Floats, count: int) -> Indices:
    """Greedy facility location. Each pick counts as answered for the next, so that a list is spread out."""
    similarity, weights = np.exp(-_SHARPNESS * gaps), nameable.astype(np.float32)

    def gains_from(rows: Indices | slice) -> Points:
        gained = similarity[rows] - np.exp(-_SHARPNESS * nearest[rows, None])
        gains: Points = weights[rows] @ np.maximum(gained, 0, out=gained)
        return gains

    gains, picks = gains_from(slice(None)), np.empty(count, np.int64)
    for place in range(count):
        worth = gains * nearest * nameable**2
        worth[picks[:place]] = -np.inf
        picks[place] = pick = worth.argmax()
        if place + 1 < count:
            nearer = np.flatnonzero(gaps[pick] < nearest)
            gains -= gains_from(nearer)
            nearest[nearer] = gaps[pick, nearer]
            gains += gains_from(nearer)
    return picks
