"""What a wrong prediction costs, and so which class to predict."""

from abc import ABC, abstractmethod
from functools import cached_property, lru_cache
from hashlib import blake2b

import numpy as np

from stopwise.contract.spec import QueueSettings
from stopwise.core.pool import Floats, Indices


class Metric(ABC):
    def __init__(self, costs: Floats) -> None:
        self.costs = costs
        """Of predicting each column's class for each row's."""

    @abstractmethod
    def risks(self, probabilities: Floats) -> Floats:
        """For each row, the expected cost of predicting each class."""

    @abstractmethod
    def decide(self, probabilities: Floats) -> Indices:
        """For each row, the class with the least risk."""

    @property
    @abstractmethod
    def is_plain(self) -> bool:
        """Whether every mistake costs 1."""

    def choose(self, probabilities: Floats) -> tuple[Indices, Floats]:
        """Each row's decision and its probability."""
        chosen = self.decide(probabilities)
        return chosen, probabilities[np.arange(len(chosen)), chosen]

    @cached_property
    def worst(self) -> float:
        return float(self.costs.max(initial=0)) or 1.0

    @cached_property
    def key(self) -> bytes:
        """Equal for equal metrics, for caches."""
        return blake2b(self.costs.tobytes()).digest()


class ErrorRate(Metric):
    is_plain = True

    def __init__(self, classes: int) -> None:
        super().__init__(1 - np.eye(classes))

    def risks(self, probabilities: Floats) -> Floats:
        return 1 - probabilities

    def decide(self, probabilities: Floats) -> Indices:
        return np.asarray(probabilities.argmax(axis=1))


class WeightedError(Metric):
    is_plain = False

    def risks(self, probabilities: Floats) -> Floats:
        return probabilities @ self.costs

    def decide(self, probabilities: Floats) -> Indices:
        return np.asarray(self.risks(probabilities).argmin(axis=1))


def metric_of(spec: QueueSettings) -> Metric:
    plain = _error_rate(len(spec.classes))
    if not spec.mistake_weights:
        return plain
    costs = plain.costs.copy()
    for actual, row in spec.mistake_weights.items():
        for predicted, weight in row.items():
            costs[spec.classes.index(actual), spec.classes.index(predicted)] = weight
    return WeightedError(costs)


_error_rate = lru_cache(8)(ErrorRate)
