"""What workers publish for requests to read. Both can be rebuilt from the log."""

from msgspec import Struct

from stopwise.contract.certificates import Phase
from stopwise.queues.state import QueueState


class Pick(Struct, frozen=True, array_like=True, gc=False):
    item: int
    prediction: str | None
    confidence: float


class Progress(Struct, frozen=True):
    """How far a queue is on its way to a certified data set."""

    phase: Phase
    labels_to_go: int


class Plan(Struct, frozen=True):
    """The next few items of each lane, none of which the model has trained on."""

    edition: int
    changes: int
    trained_on: int
    random_share: float
    random: list[Pick]
    active: list[Pick]
    more_random: bool
    more_active: bool
    """Whether the pool holds more items for the lane than are listed."""
    progress: Progress | None = None

    def lag(self, state: QueueState) -> int:
        return state.changes - self.changes


class CurvePoint(Struct, frozen=True, array_like=True):
    """Expected error with a 90% interval, after training on so many labels."""

    size: int
    mean: float
    low: float
    high: float


class Outlook(Struct, frozen=True):
    now: CurvePoint
    horizon: int
    gain: float
    """The expected drop in error from `horizon` more labels."""
    labels_to_go: tuple[int, int, int] | None
    """Likely number of further labels, then the ends of a 90% interval; None if the rule cannot tell."""
    curve: list[CurvePoint]
    refusals: float = 0.0
    """The refusals that the rule expects to pay for on the way to `horizon` more labels."""
    unseen_share: float | None = None
    """Of the items, those whose class has not turned up yet; None if the rule does not count them."""


class Assessment(Struct, frozen=True):
    edition: int
    inputs: int
    """Label changes and measurements taken into account."""
    paid: int
    stopped_at: int | None
    """Labels paid for when the rule first said stop."""
    outlook: Outlook
    unseen_classes: list[str]
    needs_draws: bool = False
    """Whether random draws must catch up with items that were added."""

    def lag(self, state: QueueState) -> int:
        return state.changes + state.measurements - self.inputs
