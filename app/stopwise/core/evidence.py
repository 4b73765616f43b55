"""Which answers are honest evidence of the present model's error.

Added items fall in among the old in the random order. Had they been there from the start, the draws made so
far would have been the head of that order. So old draws outside the head no longer count, and the stop waits
for as many further draws as the head has gaps.

Nor does a draw count if the model that it tested was trained on many labels that have since been changed.
"""

from bisect import bisect_left
from itertools import islice

import numpy as np

from stopwise.core.pool import Pool
from stopwise.core.sampler import Sampler
from stopwise.queues.answers import Label
from stopwise.queues.events import DrawRecord
from stopwise.queues.records import Edit
from stopwise.queues.state import QueueState
from stopwise.queues.versions import Input

_LEAST_HEAD = 20
"""However few draws there were, added items this early in the order are asked about."""
_FEW_CHANGES = 2
_CHANGED_SHARE = 0.1


class Evidence:
    """Follows the trail once, from its start."""

    def __init__(self, pool: Pool, state: QueueState, sampler: Sampler) -> None:
        self._sampler = sampler
        self._growth = state.versions.last(Input.POOL)
        self._owed = 0
        if self._growth:
            self._find_head(pool, state)

        changed = [past for past in state.replaced if state.name_of(past.item) not in (None, past.name)]
        self._starts, self._ends = sorted(past.start for past in changed), [past.end for past in changed]

    @property
    def is_fair(self) -> bool:
        return not self._growth and self._owed <= 0

    def notice(self, edit: Edit) -> None:
        if edit.seq == self._growth:
            self._growth = 0

    def admits(self, label: Label, draw: DrawRecord) -> bool:
        if not self._is_drawn(draw):
            return False
        if not self._growth:
            self._owed -= 1
        elif label.item not in self._head:
            return False
        changed = bisect_left(self._starts, label.seq) - bisect_left(self._ends, label.seq)
        return changed <= max(_FEW_CHANGES, _CHANGED_SHARE * draw.trained_on)

    def _is_drawn(self, draw: DrawRecord) -> bool:
        return draw.lane == "random" or self._sampler.picks_are_evidence

    def _find_head(self, pool: Pool, state: QueueState) -> None:
        drawn = dict(islice(state.draws.items(), state.draws_at_growth))
        fair = {item for item, draw in drawn.items() if self._is_drawn(draw)}
        order = pool.random_order(state.spec.seed)
        if not self._sampler.picks_are_evidence:
            order = order[: round(self._sampler.reserved_share * len(order))]
        never_drawn = [*(state.labels.keys() - state.draws.keys()), *(drawn.keys() - fair)]
        order = order[~np.isin(order, never_drawn) & (state.known.coded(state.spec.classes)[order] < 0)]
        early_and_added = np.flatnonzero(order[:_LEAST_HEAD] >= state.first_size)
        self._head = set(order[: max(len(fair), early_and_added.max(initial=-1) + 1)].tolist())
        self._owed = len(self._head - fair)
