"""The pool is split in two. A round is random draws from one half, then a margin pick from the other."""

from stopwise.contract.spec import QueueSettings
from stopwise.core.learning import Training
from stopwise.sampling.active import Active


class Mixed(Active):
    reserved_share = 0.5
    picks_are_evidence = False

    def __init__(self, spec: QueueSettings) -> None:
        super().__init__(spec)
        self.round_size = spec.observations + 1

    def random_share(self, training: Training) -> float:
        return self.spec.observations / self.round_size


METHOD = Mixed
