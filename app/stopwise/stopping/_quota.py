"""Rules that fix the number of labels in advance, from their price."""

import math
from abc import abstractmethod

from msgspec.structs import replace

from stopwise.core.rule import Tally
from stopwise.queues.results import Outlook
from stopwise.stopping.never import Never


class Quota(Never):
    @abstractmethod
    def quota(self) -> float:
        """The labels to pay for, given that they have a price."""

    def should_stop(self, tally: Tally) -> bool:
        return self.gamma > 0 and tally.paid >= self.quota()

    def outlook(self, tally: Tally) -> Outlook:
        quota = min(self.quota() if self.gamma else math.inf, self.terms.pool_size)
        left = max(math.ceil(quota) - tally.paid, 0)
        return replace(super().outlook(tally), labels_to_go=(left, left, left))
