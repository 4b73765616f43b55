"""What a queue's state keeps of its past, besides its answers and guarantees."""

from dataclasses import dataclass
from typing import NamedTuple


class Edit(NamedTuple):
    """Something other than an answer that was asked for. After it, a stop is decided anew."""

    seq: int
    model_version: int
    """Only a measurement that has seen this much of the log can decide it."""


class Addition(NamedTuple):
    """Of items, to a queue that had labels."""

    share: float
    """Of the pool that it made."""
    labels: int
    """At the time."""


class Replaced(NamedTuple):
    """A label that stood from one event to another."""

    item: int
    name: str | None
    start: int
    end: int


@dataclass(slots=True)
class Activity:
    last_seen: float = 0
    skips: int = 0
    undos: int = 0
