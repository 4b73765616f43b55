"""OBSV with the most probable learning curve alone. It overfits the first answers and stops early."""

from msgspec.structs import replace

from stopwise.core.rule import Tally
from stopwise.queues.results import Outlook
from stopwise.stopping.obsv import Obsv


class MostProbable(Obsv):
    def gain(self, size: int, more: int) -> float:
        curve = self.belief.curves.take(self.belief.weights.argmax(axis=0, keepdims=True))
        return self.unit * float((curve.error(size) - curve.error(size + more))[0])

    def later_gain(self, size: int) -> float:
        return 0.0  # One curve has nothing to learn from later rounds.

    def outlook(self, tally: Tally) -> Outlook:
        return replace(super().outlook(tally), labels_to_go=None)


METHOD = MostProbable
