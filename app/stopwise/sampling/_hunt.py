"""What to ask while every answer is the same.

A rare class may be odd, as defects are, or typical, as the relevant hits of a search are. Nothing tells which
beforehand, so three searches take turns. The one that draws at random bounds the loss if the others fail.
"""

from collections.abc import Callable

import numpy as np

from stopwise.core.pool import Indices
from stopwise.core.space import squared_distances
from stopwise.learners._auto.pool_graph import PoolGraph
from stopwise.sampling._spread import farthest, spread_out

_SAMPLE = 1_000
_NEIGHBOURS = 5
_TYPICAL_SHARE = 0.35
_COMPACT = 0.8
"""A pool whose main axes hold less of its variance is like an embedding, whose odd items just say little."""

_Search = Callable[[PoolGraph, Indices, Indices, int], Indices]


def hunt(space: PoolGraph, candidates: Indices, labelled: Indices, turn: int, count: int) -> Indices:
    """`count` distinct candidates. `turn` grows by one with each label."""
    cycle: list[_Search] = [_odd, _odd, _random, _odd, _odd, _typical]
    if space.landmarks.places.var(axis=1).sum() < _COMPACT:
        cycle = [_typical, _random, _typical, _typical, _random, _typical, _odd, _typical]
    searches = [cycle[(turn + at) % len(cycle)] for at in range(count)]
    picks = np.empty(count, np.int64)
    for search in dict.fromkeys(searches):
        turns = np.flatnonzero([other is search for other in searches])
        picks[turns] = found = search(space, candidates, labelled, len(turns))
        candidates = candidates[~np.isin(candidates, found)]
    return picks


def _odd(space: PoolGraph, candidates: Indices, labelled: Indices, count: int) -> Indices:
    return _filled(candidates, farthest(space.points(candidates), space.points(labelled), count), count)


def _random(space: PoolGraph, candidates: Indices, labelled: Indices, count: int) -> Indices:
    return candidates[:count]


def _typical(space: PoolGraph, candidates: Indices, labelled: Indices, count: int) -> Indices:
    """Items that stand for the dense parts of the pool."""
    points = space.points(candidates[:_SAMPLE])
    gaps = np.sort(squared_distances(points, points), axis=1)[:, : _NEIGHBOURS + 1].sum(axis=1)
    dense = np.argsort(gaps, kind="stable")[: 1 + int(_TYPICAL_SHARE * len(gaps))]
    chosen = spread_out(space.places(candidates[dense]), np.ones(len(dense)), space.places(labelled), count)
    return _filled(candidates, dense[chosen], count)


def _filled(candidates: Indices, chosen: Indices, count: int) -> Indices:
    """The chosen candidates, then others, as a search makes only so many picks."""
    places = np.append(chosen, np.arange(count))
    return candidates[places[np.sort(np.unique(places, return_index=True)[1])][:count]]
