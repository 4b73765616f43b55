"""What workers publish for requests to read. Both can be rebuilt from the log."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple, replace

from stopwise.contract.certificates import Phase
from stopwise.contract.queues import Source


class Pick(Struct, frozen=True, array_like=True, gc=False):
    item: int
    prediction: str | None
    confidence: float
    is_check: bool = False
    """Whether the prediction is a label that the item has already, though not from a person."""


class Progress(Struct, frozen=True):
    """How far a queue is on its way to a certified data set."""

    phase: Phase
    labels_to_go: int


class Confusion(Struct, frozen=True):
    """A model's confusion matrix on new data, summed by class."""

    rows: int
    """Of the pool, those that it was read from."""
    labels: list[int]
    drawn: int
    """Of the labels, the random draws."""
    hits: list[float]
    missed: list[float]
    wrong: list[float]
    """Shares of all items: of the class and given it, of the class but not given it, and given it wrongly."""
    costs: list[float]
    """Of giving the class wrongly, on average."""


Afterwards = Literal["ranking", "needs_people", "not_worth_it", "pool_exhausted", "budget"]


class MachineOrder(Struct, frozen=True):
    """What to ask one machine about."""

    items: list[int]
    then: Afterwards
    """Why it waits or stops after those."""
    is_useless: bool = False
    """Whether it stops for showing no skill."""
    until: int | None = None
    """The most items that it is to have been asked about in all, since it works on while a plan is made."""


class Plan(Struct, frozen=True):
    """The next few items of each lane, none of which the model has trained on."""

    seen: int
    trained_on: int
    random_share: float
    random: list[Pick]
    active: list[Pick]
    more_random: bool
    more_active: bool
    """Whether the pool holds more items for the lane than are listed."""
    progress: Progress | None = None
    """Given on the way to a guarantee, which needs an answer for every item that it draws."""
    sources: dict[Source, int] | None = None
    """The export's rows."""
    machines: dict[str, MachineOrder] = {}
    machine_accuracy: dict[str, tuple[float, float, float]] = {}
    """The mean, and the ends of a 90% interval."""
    confusion: Confusion | None = None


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
    audited: dict[str, dict[str, tuple[float, float, float]]] = {}
    """By class and figure, what an audit has measured: the mean, and the ends of a 90% interval."""
    remaining: tuple[float, float, float] | None = None
    """For a search, the unread items of its class: the mean, and the ends of a 90% interval."""
    gamma: float | None = None
    """For a search, what its miss cost makes a label's price in units of error."""

    def at(self, now: CurvePoint) -> "Outlook":
        """The same gains from another estimate. Earlier models move with it, and none is better."""
        past = [point for point in self.curve if point.size < now.size]
        ahead = [point for point in self.curve if point.size > self.now.size]
        curve, before = [now], self.now
        for point in reversed(past):
            scaled = (
                min(error * now.mean / (before.mean or 1), max(point.high, 1)) for error in astuple(point)[1:]
            )
            errors = map(max, scaled, astuple(curve[0])[1:])
            curve.insert(0, CurvePoint(point.size, *errors))
        for point in ahead:
            mean = max(now.mean - (before.mean - point.mean), 0)
            low = min(now.low * point.low / (before.low or 1), mean)
            high = max(now.high * point.high / (before.high or 1), mean)
            curve.append(CurvePoint(point.size + now.size - before.size, mean, low, high))
        return replace(self, now=now, curve=curve)


class Assessment(Struct, frozen=True):
    seen: int
    paid: int
    stopped_at: int | None
    """Labels paid for when the rule first said stop."""
    outlook: Outlook
    needs_draws: bool = False
    """Whether the estimate lacks random draws, as after items were added."""
    needs_held: bool = False
    """Whether a stop waits for the items that were handed out, since one of them is worth its label."""
