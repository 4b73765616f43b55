"""Keeps the random draws a fair sample of the pool after items are added to it.

New items fall in among the old in the random order. Had they been there from the start, the draws made so far
would have been the head of that order. So old draws outside the head no longer count as evidence, and the
stop waits for as many further draws as the head has gaps.
"""

from itertools import islice

import numpy as np

from stopwise.core.events import Grown
from stopwise.core.ledger import Ledger
from stopwise.core.pool import Pool

_LEAST_HEAD = 20


class Fairness:
    def __init__(self, pool: Pool, ledger: Ledger) -> None:
        self._awaited = ledger.growth
        self._owed = 0
        if ledger.growth:
            drawn = set(islice(ledger.stamps, ledger.draws_at_growth))
            count = sum(ledger.stamps[item].lane == "random" for item in drawn)
            # Items with a free label are never drawn.
            free = {
                *pool.given_labels(),
                *(item for item, known in ledger.labels.items() if not known.annotator),
            }
            order = pool.random_order(ledger.spec.seed)
            self._head = set(order[~np.isin(order, list(free))][: max(count, _LEAST_HEAD)].tolist())
            self._owed = len(self._head - drawn) if count else len(self._head)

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
