"""What a learner must do, and what a round of training leaves for samplers and gauges."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from stopwise.contract.spec import QueueSpec
from stopwise.core.pool import Arrays, Features, Floats, Indices


class Model(Protocol):
    def probabilities(self, features: Features, rows: Indices) -> Floats:
        """A row for each of `rows` and a column for each class, seen in training or not."""

    def arrays(self) -> Arrays:
        """Everything that the learner's `restore` needs, as plain numeric arrays."""


class Learner(ABC):
    """Made once for a pool, so that it can prepare the features once."""

    def __init__(self, features: Features, seed: int) -> None:
        self.features = features
        self.seed = seed

    @abstractmethod
    def fit(self, items: Indices, labels: Indices, classes: int) -> Model:
        """Train on `items`, in the order they were labelled, which show at least two classes.

        Any worker may get the next call, so caches may change the time taken but not the model.
        """

    @staticmethod
    @abstractmethod
    def restore(arrays: Arrays) -> Model: ...


@dataclass(frozen=True)
class ClassShares:
    """The model until two classes have been seen: the same smoothed shares for every item."""

    shares: Floats

    def probabilities(self, features: Features, rows: Indices) -> Floats:
        return np.tile(self.shares, (len(rows), 1))

    def arrays(self) -> Arrays:
        return {"class_shares": self.shares}


def fit(learner: Learner, items: Indices, labels: Indices, classes: int) -> Model:
    counts = np.bincount(labels, minlength=classes)
    if np.count_nonzero(counts) < 2:
        return ClassShares((counts + 1) / (len(labels) + classes))
    return learner.fit(items, labels, classes)


def restore(learner: type[Learner], arrays: Arrays) -> Model:
    return ClassShares(arrays["class_shares"]) if "class_shares" in arrays else learner.restore(arrays)


def mistake_costs(spec: QueueSpec) -> Floats | None:
    """The cost of predicting each column's class for each row's; None where all mistakes cost 1."""
    if not spec.mistake_weights:
        return None
    costs = 1 - np.eye(len(spec.classes))
    for actual, row in spec.mistake_weights.items():
        for predicted, weight in row.items():
            costs[spec.classes.index(actual), spec.classes.index(predicted)] = weight
    return costs


def softmax(scores: Floats) -> Floats:
    shares: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def choose(probabilities: Floats, costs: Floats | None) -> tuple[Indices, Floats]:
    """The class with the least expected cost for each row, and its probability."""
    chosen = probabilities.argmax(axis=1) if costs is None else (probabilities @ costs).argmin(axis=1)
    return chosen, probabilities[np.arange(len(chosen)), chosen]


@dataclass(frozen=True)
class Training:
    features: Features
    order: Indices
    """All distinct items in the queue's fixed random order; a prefix is a fair sample of the pool."""
    items: Indices
    labels: Indices
    classes: int
    refused: Indices
    """Items answered as unnameable."""
    costs: Floats | None
    learner: Learner
    model: Model

    def probabilities(self, rows: Indices) -> Floats:
        return self.model.probabilities(self.features, rows)

    def earlier_model(self, size: int) -> Model:
        """The model of the first `size` labels, trained anew."""
        return fit(self.learner, self.items[:size], self.labels[:size], self.classes)
