"""Rules that ignore the price and watch the predictions on the pool, once a round of ten labels."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from stopwise.core.learning import Training
from stopwise.core.pool import Floats, Indices
from stopwise.core.rule import Gauge, Tally, Terms
from stopwise.queues.events import Measured
from stopwise.sampling.eer import pool_sample
from stopwise.stopping.never import Never

ROUND = 10


@dataclass(frozen=True)
class Snapshot:
    """What one round's model says of the watched items."""

    predictions: Indices
    probabilities: Floats


class Watcher(Never):
    signal: ClassVar[str]
    """The name under which the reading is logged."""
    rounds: ClassVar[int]
    """How many of the latest rounds a reading takes."""

    def __init__(self, terms: Terms) -> None:
        super().__init__(terms)
        self._reading: float | None = None

    @staticmethod
    @abstractmethod
    def read(snapshots: list[Snapshot]) -> float | None:
        """The reading of the latest rounds, oldest first; None if they tell nothing."""

    @abstractmethod
    def is_settled(self, reading: float) -> bool: ...

    @classmethod
    def gauge(cls) -> Gauge:
        history = _History(cls.rounds)

        def measure(training: Training) -> dict[str, float]:
            snapshots = history.latest(training)
            reading = cls.read(snapshots) if snapshots else None
            return {} if reading is None else {cls.signal: reading}

        return measure

    def notice(self, measured: Measured) -> None:
        self._reading = measured.signals.get(self.signal, self._reading)

    def should_stop(self, tally: Tally) -> bool:
        return self._reading is not None and self.is_settled(self._reading)


class _History:
    """Rounds that it missed are trained anew, so any worker reads the same, whatever the lag."""

    def __init__(self, rounds: int) -> None:
        self._rounds = rounds
        self._known: dict[bytes, Snapshot] = {}

    def latest(self, training: Training) -> list[Snapshot]:
        last = len(training.items) // ROUND
        sizes = [ROUND * number for number in range(last - self._rounds + 1, last + 1)]
        # Until two classes have been seen there is no classifier to watch.
        if sizes[0] <= 0 or not np.ptp(training.labels[: sizes[0]]):
            return []
        rows = pool_sample(training)
        setting = rows.tobytes() + training.metric.key
        keys = [
            setting + training.items[:size].tobytes() + training.labels[:size].tobytes() for size in sizes
        ]
        self._known = {
            key: self._known.get(key) or _snapshot(training, size, rows)
            for key, size in zip(keys, sizes, strict=True)
        }
        return list(self._known.values())


def _snapshot(training: Training, size: int, rows: Indices) -> Snapshot:
    model = training.model if size == len(training.items) else training.earlier_model(size)
    probabilities = model.probabilities(training.features, rows)
    return Snapshot(training.metric.decide(probabilities), probabilities)
