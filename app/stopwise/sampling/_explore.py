"""Looks for classes that nobody has named yet, in queues with open classes."""

import numpy as np

from stopwise.core.learning import Training
from stopwise.core.pool import Floats, Indices
from stopwise.core.space import Points, space_of, squared_distances
from stopwise.sampling._cover import Cover
from stopwise.sampling._junk import Detector

_PATIENCE = 6
_ITEMS = 1_000
_ANSWERS = 2_048
_SHARPNESS = 3
_NEIGHBOURS = 11
_BOLD_EVERY = 3
_FADE = 2
_LEAST_POWER = 0.2


def exploring_share(training: Training, paid: int) -> float:
    """The share of picks that should look for new classes: all while they turn up, then fewer and fewer."""
    # Imported labels may have been gathered for the known classes, so they do not rule out others.
    fruitless = min(_since_discovery(training), paid)
    return float(
        min((_PATIENCE + np.count_nonzero(np.bincount(training.labels))) / max(fruitless, 1), 1) ** 3
    )


def _since_discovery(training: Training) -> int:
    return len(training.labels) - 1 - int(np.unique(training.labels, return_index=True)[1].max(initial=-1))


def explore(
    training: Training, junk: Detector | None, candidates: Indices, pending: Indices, count: int
) -> Indices:
    """Items that are far from those asked, stand for many such items, and are likely to have a name."""
    features, space = training.features, space_of(training.features)
    answered = np.concatenate([training.items, training.refused, pending])
    items = candidates
    if len(items) > _ITEMS:
        items = items.take(np.arange(_ITEMS) + len(answered) * _ITEMS % len(items), mode="wrap")
    points = space.locate(features, items)[0]
    nameable = 1 - junk.chances(features, items) if junk else np.ones(len(items))

    known = space.locate(features, answered[:: len(answered) // _ANSWERS + 1])[0]
    if len(known):
        known = known[np.unique(squared_distances(points, known).argmin(axis=1))]
    among, to_known = np.split(_distances(np.vstack([points, known]), points), [len(items)])
    fruitless = _since_discovery(training) + len(pending) + np.arange(min(count, len(items)))
    return items[_boldest(among, to_known.min(axis=0, initial=4), nameable, fruitless)]


def _distances(sources: Points, points: Points) -> Points:
    """Half squared distance, half how seldom two-step walks between neighbours meet, which follows clusters.

    The sources start with the points.
    """
    gaps, size, steps = squared_distances(sources, points), len(points), min(_NEIGHBOURS, len(points))
    near = gaps.argpartition(steps - 1, axis=1)[:, :steps]
    lengths = np.take_along_axis(gaps, near, axis=1)
    # Steps between items that count each other as neighbours are much the likelier.
    odds = np.where(lengths <= lengths[:size].max(axis=1)[near], 1.2, 0.2)
    odds = (odds / odds.sum(axis=1, keepdims=True)).astype(np.float32)
    ends = np.zeros_like(gaps)
    cells = near[near] + size * np.arange(len(gaps))[:, None, None]
    np.add.at(ends.ravel(), cells.ravel(), (odds[:, :, None] * odds[near]).ravel())
    np.sqrt(ends, out=ends)
    gaps += 1
    gaps[:size] -= ends[:size] @ ends[:size].T
    gaps[size:] -= ends[size:] @ ends[:size].T
    return np.maximum(gaps / 2, 0, out=gaps)


def _boldest(gaps: Points, nearest: Points, nameable: Floats, fruitless: Indices) -> Indices:
    """Each pick counts as answered for the next, so that a list is spread out."""
    cover = Cover(np.exp(-_SHARPNESS * gaps), np.exp(-_SHARPNESS * nearest), nameable.astype(np.float32))
    picks = np.empty(len(fruitless), np.int64)
    for place, tries in enumerate(fruitless):
        # Large groups come first. When they stop giving new classes, distance counts for more than size.
        power = max(1 / (1 + tries / _FADE), _LEAST_POWER)
        # Odd items are often junk, which calls for caution; but a rare class looks odd too.
        caution = 1.5 if tries % _BOLD_EVERY == _BOLD_EVERY - 1 else 4.5 - 2 * power
        worth = np.maximum(cover.gains, 0) ** power * nearest * nameable**caution
        worth[picks[:place]] = -np.inf
        picks[place] = pick = worth.argmax()
        if place + 1 < len(fruitless):
            cover.add(picks[place])
            nearest = np.minimum(nearest, gaps[pick])
    return picks
