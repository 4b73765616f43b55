"""Fills the random and the active lane, holding back junk and looking for new classes."""

import numpy as np
from numpy.typing import NDArray

from stopwise.core.learning import Training
from stopwise.core.planner import list_length, picks, turn_of, window_of
from stopwise.core.pool import Indices
from stopwise.core.sampler import Sampler
from stopwise.queues.results import Plan
from stopwise.queues.state import QueueState
from stopwise.sampling._explore import explore, exploring_share
from stopwise.sampling._junk import Detector

_RANDOM_WHILE_EXPLORING = 0.1
"""The random lane makes up the difference once new classes stop turning up."""


def plan(state: QueueState, training: Training, sampler: Sampler) -> Plan:
    count = list_length(state)
    free = np.ones(len(training.features), np.bool_)
    taken = np.concatenate([training.items, training.refused, [*state.leases.pending, *state.held_out]])
    free[state.known.rows.duplicates[taken.astype(np.int64)]] = False

    split = round(sampler.reserved_share * len(training.order))
    drawable, candidates = (part[free[part]] for part in np.split(training.order, [split]))
    share = sampler.random_share(training)
    window = window_of(candidates, turn_of(state)) if sampler.needs_window else candidates
    is_guided = sampler.is_guided and sampler.reserved_share < 1
    junk = Detector.fit(training) if is_guided and len(training.refused) else None
    draws = junk.draws(training, drawable, count) if junk else drawable[:count]
    exploring = exploring_share(training, state.paid) if is_guided and state.spec.open_classes else 0.0
    if exploring == 1:
        share = min(share, _RANDOM_WHILE_EXPLORING)
    # Multiples of the golden ratio spread the exploring turns evenly.
    turns = (turn_of(state) + np.arange(count)) * 0.6180339887 % 1 < exploring
    found = window[:0]
    if turns.any() and len(window):
        found = explore(training, junk, window, np.fromiter(state.leases.held, np.int64), int(turns.sum()))
    ranked = _ranked(training, sampler, junk, window, found, turns)
    return Plan(
        seen=state.head,
        trained_on=len(training.items),
        random_share=share,
        random=picks(state, training, draws),
        active=picks(state, training, ranked),
        more_random=len(drawable) > count,
        more_active=len(candidates) > len(ranked),
    )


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
