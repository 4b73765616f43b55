"""What every goal uses to turn a trained model into the short lists that requests draw from."""

import numpy as np

from stopwise.core.learning import Training
from stopwise.core.pool import Indices
from stopwise.queues.results import Pick
from stopwise.queues.state import QueueState
from stopwise.queues.versions import Input

MAX_CANDIDATES = 20_000
"""A larger pool is ranked through a window that moves on with each label."""
_MAX_LIST = 2_000


def list_length(state: QueueState) -> int:
    """Enough for every label that may come before the next plan, and for annotators who join meanwhile."""
    return min(1 + state.max_lag + 2 * len(state.leases.held), _MAX_LIST)


def turn_of(state: QueueState) -> int:
    """Grows with every label."""
    return state.versions.lag(0, Input.LABELS)


def window_of(candidates: Indices, turn: int) -> Indices:
    if len(candidates) <= MAX_CANDIDATES:
        return candidates
    return candidates.take(np.arange(MAX_CANDIDATES) + turn * MAX_CANDIDATES % len(candidates), mode="wrap")


def picks(state: QueueState, training: Training, items: Indices) -> list[Pick]:
    if not training.classes or not len(items):
        return [Pick(item, None, 0.0) for item in items.tolist()]
    chosen, confidence = training.metric.choose(training.probabilities(items))
    if not len(training.items) and training.metric.is_plain:
        # A blind guess, so that the first error is 1 - 1/classes whichever class is listed first.
        chosen[:] = np.random.default_rng([state.spec.seed, 1]).integers(training.classes)
    return [
        Pick(item, state.spec.classes[code], round(probability, 6))
        for item, code, probability in zip(items.tolist(), chosen.tolist(), confidence.tolist(), strict=True)
    ]
