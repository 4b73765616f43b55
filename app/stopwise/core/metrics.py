"""What a wrong prediction costs, and so which class to predict."""

from abc import ABC, abstractmethod
from functools import cached_property, lru_cache
from hashlib import blake2b

import numpy as np

from stopwise.contract.spec import QueueSettings
from stopwise.core.pool import Floats, Indices

_TURNS = 8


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

    def loss(self, confusion: Floats) -> float:
        """From counts with a row for each true class and a column for each predicted one.

        Further rows are for classes that the queue has not met, which it always gets wrong.
        """
        met = len(self.costs)
        return float(((confusion[:met] * self.costs).sum() + confusion[met:].sum()) / confusion.sum())

    def choose(self, probabilities: Floats) -> tuple[Indices, Floats]:
        """Each row's decision and its probability."""
        chosen = self.decide(probabilities)
        return chosen, probabilities[np.arange(len(chosen)), chosen]

    @cached_property
    def stakes(self) -> Floats:
        """For each class, the mean cost of missing it."""
        return np.asarray(self.costs.sum(axis=1) / max(len(self.costs) - 1, 1))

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


class MacroF1(Metric):
    """1 - the mean F1 of the classes that occur or are predicted.

    That is no sum over items, but near any one classifier it moves like a weighted error. Predicting a class
    then gains its weight times the lead of its probability over its threshold, which is half its F1.
    """

    is_plain = False
    worst = 1.0

    def __init__(self, weights: Floats, thresholds: Floats) -> None:
        self.weights, self.thresholds = weights, thresholds
        self._misses = weights * (1 - thresholds)
        super().__init__((self._misses[:, None] + weights * thresholds) * (1 - np.eye(len(weights))))
        # The rest follows from the model.
        self.key = b"macro_f1 %d" % len(weights)

    @classmethod
    def unfitted(cls, classes: int) -> "MacroF1":
        return cls(np.ones(classes), np.full(classes, 0.5))

    @classmethod
    def fitted(cls, probabilities: Floats) -> "MacroF1":
        """The best for a fair sample with these probabilities."""
        # A class that the model has not learned has one probability everywhere, and is never predicted.
        seen = np.flatnonzero(np.ptp(probabilities, axis=0))
        if len(seen) < 2:
            return cls.unfitted(probabilities.shape[1])
        chances = probabilities[:, seen]
        weights, thresholds = np.ones(len(seen)), np.full(len(seen), 0.5)
        for turn in range(_TURNS):
            hits, totals = _expected(chances, (weights * (chances - thresholds)).argmax(axis=1))
            # After the first, half steps keep the choices from swinging back and forth.
            step = 0.5 if turn else 1
            weights += step * (2 * len(chances) / len(seen) / totals - weights)
            thresholds += step * (hits / totals - thresholds)
        classes = probabilities.shape[1]
        all_weights, all_thresholds = np.full(classes, 2 * weights.max()), np.ones(classes)
        all_weights[seen], all_thresholds[seen] = weights, thresholds
        return cls(all_weights, all_thresholds)

    def risks(self, probabilities: Floats) -> Floats:
        gains = self.weights * (probabilities - self.thresholds)
        return np.maximum((probabilities @ self._misses)[:, None] - gains, 0)

    def decide(self, probabilities: Floats) -> Indices:
        return np.asarray((self.weights * (probabilities - self.thresholds)).argmax(axis=1))

    def loss(self, confusion: Floats) -> float:
        met, totals = confusion.shape[1], confusion.sum(axis=1)
        totals[:met] += confusion.sum(axis=0)
        occurs = totals > 0
        return 1 - float(
            (2 * confusion.diagonal()[occurs[:met]] / totals[:met][occurs[:met]]).sum() / occurs.sum()
        )


def _expected(chances: Floats, choices: Indices) -> tuple[Floats, Floats]:
    """For each class, its right predictions, and its items and predictions together."""
    classes = chances.shape[1]
    hits = np.bincount(choices, chances[np.arange(len(choices)), choices], classes).astype(float)
    return hits, np.maximum(chances.sum(axis=0) + np.bincount(choices, minlength=classes), 1)


def metric_of(spec: QueueSettings) -> Metric:
    """As far as the settings tell. `learning.fit_metric` adds what depends on a model."""
    if spec.metric == "macro_f1":
        return MacroF1.unfitted(len(spec.classes))
    plain = _error_rate(len(spec.classes))
    if not spec.mistake_weights:
        return plain
    costs = plain.costs.copy()
    for actual, row in spec.mistake_weights.items():
        for predicted, weight in row.items():
            costs[spec.classes.index(actual), spec.classes.index(predicted)] = weight
    return WeightedError(costs)


_error_rate = lru_cache(8)(ErrorRate)
