"""Label until the budget or the pool runs out. The error is still estimated, as by OBSV."""

from msgspec.structs import replace

from stopwise.core.rule import Observation, Tally, Terms
from stopwise.queues.results import Outlook
from stopwise.stopping.obsv import Obsv


class Never(Obsv):
    """Also the base of rules that decide without an error estimate of their own."""

    def __init__(self, terms: Terms) -> None:
        super().__init__(terms)
        self._unread: list[Observation] = []

    def observe(self, observation: Observation) -> None:
        # The belief serves only the outlook, which a simulation never asks for.
        self._unread.append(observation)

    def should_stop(self, tally: Tally) -> bool:
        return False

    def outlook(self, tally: Tally) -> Outlook:
        for observation in self._unread:
            super().observe(observation)
        self._unread.clear()
        return replace(super().outlook(tally), labels_to_go=None)


METHOD = Never
