"""The default sampling: cover the pool first, then the doubtful parts of it, with a few random draws.

Each pick is the item that most increases the coverage of a shortlist, weighted by doubt. The shortlist starts
as the whole pool and narrows to the closest calls as labels arrive.
"""

import numpy as np

from stopwise.contract.spec import QueueSettings
from stopwise.core.learning import Training
from stopwise.core.pool import Floats, Indices
from stopwise.core.sampler import Sampler
from stopwise.core.space import per_pool, squared_distances
from stopwise.learners import auto
from stopwise.learners._auto.pool_graph import PoolGraph
from stopwise.learners._auto.scale import Matrix
from stopwise.sampling._cover import Cover
from stopwise.sampling._ranking import highest, margins

_START_PER_CLASS = 1.5
_SHORTLIST = 400
_BREADTH = 2.0
_RADIUS = 0.6
_HUNT_AFTER = 4
_EXPLORE_EVERY = 8
_AUDIT_AFTER = 40
_MAX_SPREAD_OUT = 200
_MAX_CELLS = 1_500_000
_MIN_WINDOW = 2_500
_SMALL_POOL = 4_000
_MAX_COVERING = 4_000


class Auto(Sampler):
    def __init__(self, spec: QueueSettings) -> None:
        super().__init__(spec)
        # The default stop reads the default learner, and needs random draws only as a check on it.
        self._audits_only = spec.stopping == spec.learner == "auto"
        self.reserved_share = 0.05 if self._audits_only else 0.2
        self.round_size = 1 if self._audits_only else 5
        self._space_of = per_pool(lambda features: PoolGraph(features, spec.seed))

    def random_share(self, training: Training) -> float:
        size = len(training.items)
        if not self._audits_only:
            return self.reserved_share
        return self.reserved_share * max(1 - _AUDIT_AFTER / (size + 1), 0)

    def rank(self, training: Training, candidates: Indices, count: int) -> Indices:
        learner, size = training.learner, len(training.items)
        space = learner.space if isinstance(learner, auto.Auto) else self._space_of(training.features)
        seen = len(np.unique(training.labels))
        labelled = np.append(training.items[-_MAX_COVERING:], self._handed_out(training, candidates, count))
        candidates = _window(candidates, size, count)
        count = min(count, len(candidates))
        if seen == 1 and size >= _HUNT_AFTER:
            return candidates[_farthest(space.points(candidates), space.points(labelled), count)]
        covering = space.places(labelled)
        if seen < 2 or size < _START_PER_CLASS * training.classes:
            picks = _representatives(space, candidates, covering, count)
        else:
            doubt = _doubt(training, candidates)
            length = max(int(len(candidates) * _BREADTH * seen / (size + 1)), 4 * count, 30)
            listed = np.sort(np.argsort(-doubt, kind="stable")[:length])[:_SHORTLIST]
            chosen = _spread_out(space.places(candidates[listed]), doubt[listed], covering, count)
            picks = np.append(candidates[listed[chosen]], highest(candidates, doubt, count))
            # A class that is still missing lies where no label is, however sure the model may be.
            turns = np.flatnonzero((size + np.arange(count)) % _EXPLORE_EVERY == 0)
            if len(turns) and seen < training.classes:
                explored = _representatives(space, candidates, covering, len(turns))[: len(turns)]
                picks = np.insert(picks, turns - np.arange(len(turns)), explored)
        return picks[np.sort(np.unique(picks, return_index=True)[1])][:count]

    def _handed_out(self, training: Training, candidates: Indices, count: int) -> Indices:
        """Picks that await an answer, so that annotators are not all sent to one spot.

        They are what the candidates lack, unless the planner has left out others too.
        """
        lane = training.order[round(self.reserved_share * len(training.order)) :]
        if len(lane) > len(candidates) + len(training.items) + len(training.refused) + count:
            return lane[:0]
        missing = np.ones(len(training.features), np.bool_)
        missing[candidates] = missing[training.items] = missing[training.refused] = False
        return lane[missing[lane]][:count]


def _window(candidates: Indices, size: int, count: int) -> Indices:
    """As many candidates as can be scored quickly. Over a few labels the window passes them all."""
    length = max(_MAX_CELLS // (size + 100), _MIN_WINDOW, 4 * count)
    if len(candidates) <= max(length, _SMALL_POOL):
        return candidates
    return candidates.take(np.arange(length) + size * length % len(candidates), mode="wrap")


def _doubt(training: Training, candidates: Indices) -> Floats:
    """From 0, where one answer is plainly best, to 1, where two are equally good."""
    probabilities = training.probabilities(candidates)
    if training.metric.is_plain:
        return 1 - margins(probabilities)
    risks = np.partition(training.metric.risks(probabilities), 1, axis=1)
    doubt: Floats = 2 * risks[:, 0] / np.maximum(risks[:, 0] + risks[:, 1], 1e-300)
    return doubt


def _representatives(space: PoolGraph, candidates: Indices, covering: Matrix, count: int) -> Indices:
    """At least `count` items, some perhaps twice, that stand for the parts of the pool far from any label."""
    listed = candidates[: max(_SHORTLIST, min(len(covering) * 4, 1_500))]
    chosen = _spread_out(space.places(listed), np.ones(len(listed)), covering, count)
    return np.append(listed[chosen], candidates[:count])


def _spread_out(places: Matrix, weights: Floats, covering: Matrix, count: int) -> Indices:
    """Greedily, the places that most raise the weighted closeness of all places to a labelled one."""
    nearest = _nearest(places, covering)
    radius = np.float32(_RADIUS * np.average(nearest, weights=weights + 1e-300) + 1e-6)
    closeness, covered = np.exp(squared_distances(places, places) / -radius), np.exp(nearest / -radius)
    shares = (weights / max(weights.max(), 1e-300)).astype(np.float32)
    cover, chosen = (
        Cover(closeness, covered, shares),
        np.empty(min(count, len(places), _MAX_SPREAD_OUT), np.int64),
    )
    for turn in range(len(chosen)):
        chosen[turn] = cover.gains.argmax()
        cover.add(chosen[turn])
    return chosen


def _farthest(places: Matrix, covering: Matrix, count: int) -> Indices:
    """While every answer is the same, the other class is most likely among the oddest items."""
    nearest = _nearest(places, covering)
    chosen = np.empty(min(count, _MAX_SPREAD_OUT), np.int64)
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


METHOD = Auto
