"""Every item is a uniform draw, so every answer is evidence."""

from stopwise.contract.spec import QueueSettings
from stopwise.core.learning import Training
from stopwise.core.pool import Indices
from stopwise.core.sampler import Sampler


class Random(Sampler):
    reserved_share = 1.0

    def __init__(self, spec: QueueSettings) -> None:
        super().__init__(spec)
        self.round_size = spec.observations

    def rank(self, training: Training, candidates: Indices, count: int) -> Indices:
        return candidates[:count]


METHOD = Random
