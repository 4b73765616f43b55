"""What a sampling strategy must do."""

from abc import ABC, abstractmethod

from stopwise.contract.spec import QueueSettings
from stopwise.core.learning import Training
from stopwise.core.pool import Indices


class Sampler(ABC):
    """Items come in two lanes: random draws, which are honest evidence of the error, and active picks."""

    reserved_share = 0.0
    """The share of the pool kept for random draws. Active picks would leave it easier than new data."""
    picks_are_evidence = False
    """Whether the stop rule is to treat active picks as if they were random."""
    round_size = 1
    """Labels that one round asks for."""
    needs_window = True
    """Whether a large pool is to be offered to `rank` a part at a time."""
    is_guided = True
    """Whether the planner holds back likely junk and looks for new classes. Never if all draws are random."""

    def __init__(self, spec: QueueSettings) -> None:
        self.spec = spec

    def random_share(self, training: Training) -> float:
        """The share of all draws so far that should have been random."""
        return self.reserved_share

    @abstractmethod
    def rank(self, training: Training, candidates: Indices, count: int) -> Indices:
        """The best `count` of the candidates, best first. They come in random order, which breaks ties."""
