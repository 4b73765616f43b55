"""The default sampling: cover the pool first, then the doubtful parts of it, with a few random draws.

Each pick is the item that most increases the coverage of a shortlist, weighted by doubt. The shortlist starts
as the whole pool and narrows to the closest calls as labels arrive.
"""

import numpy as np

from stopwise.contract.spec import QueueSettings
from stopwise.core.learning import Training
from stopwise.core.metrics import MacroF1, Metric, WeightedError
from stopwise.core.pool import Floats, Indices
from stopwise.core.sampler import Sampler
from stopwise.core.space import per_pool
from stopwise.learners import auto
from stopwise.learners._auto.pool_graph import PoolGraph
from stopwise.learners._auto.scale import Matrix
from stopwise.sampling._hunt import hunt
from stopwise.sampling._ranking import highest, margins
from stopwise.sampling._spread import spread_out

_START_PER_CLASS = 1.5
_SHORTLIST = 400
_BREADTH = 2.0
_HUNT_AFTER = 4
_EXPLORE_EVERY = 8
_HUNT_EVERY = 4
_ENOUGH = 50
"""Labels of one class, from which it is no longer sought."""
_SCARCE = 8
_AUDIT_AFTER = 40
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
            return hunt(space, candidates, labelled, size + len(training.refused), count)
        covering = space.places(labelled)
        if seen < 2 or size < _START_PER_CLASS * training.classes:
            picks = _representatives(space, candidates, covering, count)
        else:
            picks = _close_calls(training, space, candidates, covering, count)
            # A class that is still missing lies where no label is, however sure the model may be.
            is_dear = isinstance(training.metric, MacroF1)
            every = _HUNT_EVERY if is_dear else _EXPLORE_EVERY
            turns = np.flatnonzero((size + np.arange(count)) % every == 0)
            if len(turns) and seen < training.classes:
                explored = (
                    hunt(space, candidates, labelled, size // every, len(turns))
                    if is_dear
                    else _representatives(space, candidates, covering, len(turns))[: len(turns)]
                )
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


def _close_calls(
    training: Training, space: PoolGraph, candidates: Indices, covering: Matrix, count: int
) -> Indices:
    """At least `count` items, some perhaps twice. Some turns seek more of the classes with few labels."""
    probabilities, size = training.probabilities(candidates), len(training.items)
    counts = np.bincount(training.labels, minlength=training.classes)

    def covering_most(scores: Floats, count: int) -> Indices:
        length = max(int(len(scores) * _BREADTH * np.count_nonzero(counts) / (size + 1)), 4 * count, 30)
        listed = np.sort(np.argsort(-scores, kind="stable")[:length])[:_SHORTLIST]
        return candidates[
            listed[spread_out(space.places(candidates[listed]), scores[listed], covering, count)]
        ]

    every = _seek_every(training.metric, counts[counts > 0])
    doubt = _doubt(training.metric, probabilities, is_seeking=every > 0)
    turns = np.flatnonzero((size + np.arange(count)) % every == 1) if every else candidates[:0]
    picks = np.append(covering_most(doubt, count - len(turns)), highest(candidates, doubt, count))
    if not len(turns):
        return picks
    # A label teaches most where a class is in doubt, and the more the fewer that class has.
    news = (probabilities * (1 - probabilities)) @ ((counts > 0) / counts.clip(1))
    sought = covering_most(news, len(turns))
    return np.insert(picks, (turns - np.arange(len(turns)))[: len(sought)], sought)


def _seek_every(metric: Metric, counts: Indices) -> int:
    """Which turns go to the classes with few labels; 0 for none."""
    if not metric.is_plain:
        return 2 if counts.min() < _ENOUGH else 0
    # Of two classes, the closest calls are the likeliest of the rare one already.
    return 4 if len(counts) > 2 and _SCARCE * counts.min() < min(counts.mean(), _ENOUGH) else 0


def _doubt(metric: Metric, probabilities: Floats, *, is_seeking: bool) -> Floats:
    """From 0, where one answer is plainly best, to 1, where two are equally good."""
    plain = 1 - margins(probabilities)
    if not isinstance(metric, WeightedError):
        return plain
    risks = np.partition(metric.risks(probabilities), 1, axis=1)
    weighted: Floats = 2 * risks[:, 0] / np.maximum(risks[:, 0] + risks[:, 1], 1e-300)
    # Where a dear class's costs balance, nearly every answer is the other class, which teaches little.
    return np.sqrt(plain * weighted) if is_seeking else weighted


def _representatives(space: PoolGraph, candidates: Indices, covering: Matrix, count: int) -> Indices:
    """At least `count` items, some perhaps twice, that stand for the parts of the pool far from any label."""
    listed = candidates[: max(_SHORTLIST, min(len(covering) * 4, 1_500))]
    chosen = spread_out(space.places(listed), np.ones(len(listed)), covering, count)
    return np.append(listed[chosen], candidates[:count])


METHOD = Auto
