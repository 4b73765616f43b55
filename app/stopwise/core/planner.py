"""Turns a trained model into the short lists that requests draw from."""

import numpy as np
from numpy.typing import NDArray

from stopwise.core.learning import Training, choose
from stopwise.core.pool import Indices
from stopwise.core.sampler import Sampler
from stopwise.queues.results import Pick, Plan
from stopwise.queues.state import QueueState
from stopwise.sampling._explore import explore, exploring_share
from stopwise.sampling._junk import Detector

MAX_CANDIDATES = 20_000
"""A larger pool is ranked through a window that moves on with each label."""
_MAX_LIST = 2_000
_RANDOM_WHILE_EXPLORING = 0.1
"""The random lane makes up the difference once new classes stop turning up."""


def plan(state: QueueState, training: Training, sampler: Sampler) -> Plan:
    count = list_length(state)
    free = np.ones(len(training.features), np.bool_)
    free[training.items] = free[training.refused] = False
    free[[*state.pending, *state.held_out]] = False

    split = round(sampler.reserved_share * len(training.order))
    drawable, candidates = (part[free[part]] for part in np.split(training.order, [split]))
    share = sampler.random_share(training)
    window = window_of(candidates, state.changes) if sampler.needs_window else candidates
    is_guided = sampler.is_guided and sampler.reserved_share < 1
    junk = Detector.fit(training) if is_guided and len(training.refused) else None
    draws = junk.draws(training, drawable, count) if junk else drawable[:count]
    exploring = exploring_share(training, state.paid) if is_guided and state.spec.open_classes else 0.0
    if exploring == 1:
        share = min(share, _RANDOM_WHILE_EXPLORING)
    # Multiples of the golden ratio spread the exploring turns evenly.
    turns = (state.changes + np.arange(count)) * 0.6180339887 % 1 < exploring
    found = window[:0]
    if turns.any() and len(window):
        found = explore(training, junk, window, np.fromiter(state.leases, np.int64), int(turns.sum()))
    ranked = _ranked(training, sampler, junk, window, found, turns)
    return Plan(
        edition=state.edition,
        changes=state.changes,
        trained_on=len(training.items),
        random_share=share,
        random=picks(state, training, draws),
        active=picks(state, training, ranked),
        more_random=len(drawable) > count,
        more_active=len(candidates) > len(ranked),
    )


def list_length(state: QueueState) -> int:
    """Enough for every label that may come before the next plan, and for annotators who join meanwhile."""
    return min(1 + state.max_lag + 2 * len(state.leases), _MAX_LIST)


def _ranked(
    training: Training,
    sampler: Sampler,
    junk: Detector | None,
    window: Indices,
    found: Indices,
    turns: NDArray[np.bool_],
) -> Indices:
    """The active lane: what exploring has `found` at its `turns`, and the sampler's picks between."""
    if len(found) in (len(turns), len(window)):
        return found
    if len(found):
        window = window[~np.isin(window, found)]
    if junk:
        window = junk.promising(training.features, window)
    count = len(turns) - len(found)
    ranked = sampler.rank(training, window, count) if training.classes else window[:count]
    places = np.flatnonzero(turns)[: len(found)] - np.arange(len(found))
    return np.insert(ranked, np.minimum(places, len(ranked)), found)


def window_of(candidates: Indices, turn: int) -> Indices:
    if len(candidates) <= MAX_CANDIDATES:
        return candidates
    return candidates.take(np.arange(MAX_CANDIDATES) + turn * MAX_CANDIDATES % len(candidates), mode="wrap")


def picks(state: QueueState, training: Training, items: Indices) -> list[Pick]:
    if not training.classes or not len(items):
        return [Pick(item, None, 0.0) for item in items.tolist()]
    chosen, confidence = choose(training.probabilities(items), training.costs)
    if not len(training.items) and training.costs is None:
        # A blind guess, so that the first error is 1 - 1/classes whichever class is listed first.
        chosen[:] = np.random.default_rng([state.spec.seed, 1]).integers(training.classes)
    return [
        Pick(item, state.spec.classes[code], round(probability, 6))
        for item, code, probability in zip(items.tolist(), chosen.tolist(), confidence.tolist(), strict=True)
    ]
