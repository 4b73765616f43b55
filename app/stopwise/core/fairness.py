"""Keeps the random draws a fair sample of the pool after items are added to it.

New items fall in among the old in the random order. Had they been there from the start, the draws made so far
would have been the head of that order. So old draws outside the head no longer count as evidence, and the
stop waits for as many further draws as the head has gaps.
"""

from itertools import islice

import numpy as np

from stopwise.core.pool import Pool
from stopwise.core.sampler import Sampler
from stopwise.queues.events import Grown
from stopwise.queues.state import QueueState

_LEAST_HEAD = 20
"""However few draws there were, new items this early in the order are asked about."""


class Fairness:
    def __init__(self, pool: Pool, state: QueueState, sampler: Sampler) -> None:
        self._awaited = state.growth
        self._owed = 0
        if not state.growth:
            return
        drawn = dict(islice(state.draws.items(), state.draws_at_growth))
        fair = {item for item, stamp in drawn.items() if stamp.lane == "random" or sampler.picks_are_evidence}
        order = pool.random_order(state.spec.seed)
        if not sampler.picks_are_evidence:
            order = order[: round(sampler.reserved_share * len(order))]
        never_drawn = {
            *pool.known_labels(),
            *(state.labels.keys() - state.draws.keys()),
            *(drawn.keys() - fair),
        }
        order = order[~np.isin(order, list(never_drawn))]
        early_and_new = np.flatnonzero(order[:_LEAST_HEAD] >= state.growth.before)
        self._head = set(order[: max(len(fair), early_and_new.max(initial=-1) + 1)].tolist())
        self._owed = len(self._head - fair)

    @property
    def is_fair(self) -> bool:
        return self._awaited is None and self._owed <= 0

    def pass_growth(self, growth: Grown) -> None:
        if growth == self._awaited:
            self._awaited = None

    def admits(self, item: int) -> bool:
        """Told of each answered draw in log order; says whether it is evidence."""
        if self._awaited is None:
            self._owed -= 1
        return self._awaited is None or item in self._head
