"""What to ask while every answer is the same.

A rare class may be odd, as defects are, or typical, as the relevant hits of a search are. Nothing tells which
beforehand, so both guesses get turns. Random draws take over the longer they fail, which bounds the loss.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from stopwise.core.pool import Indices
from stopwise.core.space import squared_distances
from stopwise.learners._auto.pool_graph import PoolGraph
from stopwise.sampling._spread import farthest, spread_out

_GUESSED_SHARE, _PATIENCE = 0.75, 12
"""The share of turns that go to the guesses, and the turns after which it falls."""
_SAMPLE = 1_000
_NEIGHBOURS = 5
_TYPICAL_SHARE = 0.35
_COMPACT = 0.8
"""A pool whose main axes hold less of its variance is like an embedding, whose odd items just say little."""

_Search = Callable[[PoolGraph, Indices, Indices, int], Indices]


def hunt(space: PoolGraph, candidates: Indices, labelled: Indices, turn: int, count: int) -> Indices:
    """`count` distinct candidates. `turn` grows by one with each label."""
    likelier, other = (
        (_odd, _typical) if space.landmarks.places.var(axis=1).sum() >= _COMPACT else (_typical, _odd)
    )
    # How many guesses are due by each turn.
    turns = np.arange(turn, turn + count + 1)
    due = np.floor(
        _GUESSED_SHARE * (np.minimum(turns, _PATIENCE) + _PATIENCE * np.log((turns / _PATIENCE).clip(1)))
    )
    searches: list[_Search] = [
        _random if after == before else other if after % 4 == 2 else likelier
        for before, after in pairwise(due)
    ]
    picks = np.empty(count, np.int64)
    for search in dict.fromkeys(searches):
        places = np.flatnonzero([each is search for each in searches])
        picks[places] = found = search(space, candidates, labelled, len(places))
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
