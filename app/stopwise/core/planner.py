"""Turns a trained model into the short lists that requests draw from."""

import numpy as np

from stopwise.core.junk import Detector
from stopwise.core.learning import Training, choose
from stopwise.core.ledger import Ledger
from stopwise.core.pool import Indices
from stopwise.core.results import Pick, Plan
from stopwise.core.sampler import Sampler

MAX_CANDIDATES = 20_000
"""A larger pool is ranked through a window that moves on with each label."""
_MAX_LIST = 2_000


def plan(ledger: Ledger, training: Training, sampler: Sampler) -> Plan:
    # Enough for every label that may come before the next plan, and for annotators who join meanwhile.
    count = min(1 + ledger.max_lag + 2 * len(ledger.leases), _MAX_LIST)
    free = np.ones(len(training.features), np.bool_)
    free[training.items] = free[training.refused] = False
    free[[*ledger.pending, *ledger.held_out]] = False

    split = round(sampler.reserved_share * len(training.order))
    drawable, candidates = (part[free[part]] for part in np.split(training.order, [split]))
    share = sampler.random_share(training)
    draws = drawable[:count]
    window = _window(candidates, ledger.changes) if sampler.needs_window else candidates
    if len(training.refused) and sampler.avoids_junk and sampler.reserved_share < 1:
        junk = Detector.fit(training)
        draws = junk.draws(training, drawable, count)
        window = junk.promising(training.features, window) if len(window) else window
    ranked = sampler.rank(training, window, count) if len(window) and training.classes else window[:count]
    return Plan(
        edition=ledger.edition,
        changes=ledger.changes,
        trained_on=len(training.items),
        random_share=share,
        random=picks(ledger, training, draws),
        active=picks(ledger, training, ranked),
        more_random=len(drawable) > count,
        more_active=len(candidates) > len(ranked),
    )


def _window(candidates: Indices, turn: int) -> Indices:
    if len(candidates) <= MAX_CANDIDATES:
        return candidates
    return candidates.take(np.arange(MAX_CANDIDATES) + turn * MAX_CANDIDATES % len(candidates), mode="wrap")


def picks(ledger: Ledger, training: Training, items: Indices) -> list[Pick]:
    if not training.classes or not len(items):
        return [Pick(item, None, 0.0) for item in items.tolist()]
    chosen, confidence = choose(training.probabilities(items), training.costs)
    if not len(training.items) and training.costs is None:
        # A blind guess, so that the first error is 1 - 1/classes whichever class is listed first.
        chosen[:] = np.random.default_rng([ledger.spec.seed, 1]).integers(training.classes)
    return [
        Pick(item, ledger.spec.classes[code], round(probability, 6))
        for item, code, probability in zip(items.tolist(), chosen.tolist(), confidence.tolist(), strict=True)
    ]
