"""What a stop rule must do, and what it is told."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from stopwise.contract.spec import QueueSettings
from stopwise.core.learning import Training
from stopwise.core.metrics import Metric, metric_of
from stopwise.core.pool import Indices
from stopwise.queues.events import Measured
from stopwise.queues.records import Addition
from stopwise.queues.results import Outlook

Gauge = Callable[[Training], dict[str, float]]
"""Reads named signals off a new model. They are logged, and come back through `StopRule.notice`."""


@dataclass(frozen=True)
class Terms:
    spec: QueueSettings
    round_size: int
    pool_size: int
    additions: Sequence[Addition] = ()

    @cached_property
    def metric(self) -> Metric:
        return metric_of(self.spec)


@dataclass(frozen=True, slots=True)
class Observation:
    """An answer beside the prediction that was recorded when its item was drawn."""

    actual: int
    predicted: int | None
    """None if no class existed yet."""
    confidence: float
    trained_on: int
    is_evidence: bool
    """False for an active pick, whose error says little about new data."""


@dataclass(slots=True)
class Tally:
    """The labels up to some point of the log."""

    class_counts: Indices
    size: int = 0
    """Training labels, imported ones included."""
    paid: int = 0
    refused: int = 0
    known: int = 0
    """Of `size`, the labels that came from a file or an import."""


class StopRule(ABC):
    """Fed the log in order, and asked after each piece of evidence and each measurement."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms

    @classmethod
    def gauge(cls) -> Gauge | None:
        """For a rule that watches the models. A gauge may cache, but any worker may get the next call."""
        return None

    @abstractmethod
    def observe(self, observation: Observation) -> None: ...

    def notice(self, measured: Measured) -> None:  # noqa: B027 - only rules with a gauge need it
        """Take in signals. In a simulation they may include, or be only, those of other rules."""

    def draws_wanted(self, tally: Tally) -> int:
        """How many more random draws its estimate needs before a stop, if they can be had."""
        return 0

    @abstractmethod
    def should_stop(self, tally: Tally) -> bool: ...

    @abstractmethod
    def outlook(self, tally: Tally) -> Outlook: ...
