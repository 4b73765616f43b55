"""What a learner must do, and what a round of training leaves for samplers and gauges."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from stopwise.core.metrics import MacroF1, Metric
from stopwise.core.pool import Arrays, Features, Floats, Indices
from stopwise.core.space import chunks

NO_LABEL = -1
MOST_REVIEWED = 10_000
_FOLDS = 3
_MOST_FITTED = 4_000
_CELLS_AT_ONCE = 2_000_000


class Model(Protocol):
    def probabilities(self, features: Features, rows: Indices) -> Floats:
        """A row for each of `rows` and a column for each class, seen in training or not."""

    def arrays(self) -> Arrays:
        """Everything that the learner's `restore` needs, as plain numeric arrays."""


@dataclass(frozen=True)
class Reviewed:
    model: Model
    places: Indices
    """Among its labels: all of them up to `MOST_REVIEWED`, or else a fair sample."""
    probabilities: Floats
    """For each of those, what a model that did not train on it says."""


class Teaching(Protocol):
    """How a queue trains once machines have answered."""

    @property
    def key(self) -> bytes:
        """Equal if they teach the same, and empty if they teach nothing."""

    def fit(
        self, items: Indices, labels: Indices, classes: int, weights: Floats | None
    ) -> tuple[Model, Reviewed]:
        """With the model of the labels alone."""


class Learner(ABC):
    """Made once for a pool, so that it can prepare the features once."""

    most_taught = 1_000
    """The most items that it learns from machines' answers to. That takes two runs of `fit_reviewed`."""

    def __init__(self, features: Features, seed: int) -> None:
        self.features = features
        self.seed = seed

    @abstractmethod
    def fit(self, items: Indices, labels: Indices, classes: int) -> Model:
        """Train on `items`, in the order they were labelled, which show at least two classes.

        Any worker may get the next call, so caches may change the time taken but not the model.
        """

    def fit_weighted(self, items: Indices, labels: Indices, classes: int, weights: Floats) -> Model:
        """Called in place of `fit` when some labels are less sure than others. By default all count alike."""
        return self.fit(items, labels, classes)

    def fit_reviewed(self, items: Indices, labels: Indices, classes: int, weights: Floats) -> Reviewed:
        """By cross-validation, unless the learner has a cheaper way."""
        places = reviewed_places(len(items))
        folds, found = np.full(len(items), -1), np.empty((len(places), classes))
        folds[places[np.argsort(labels[places], kind="stable")]] = np.arange(len(places)) % _FOLDS
        for fold in range(min(_FOLDS, len(places))):
            model = fit(self, items[folds != fold], labels[folds != fold], classes, weights[folds != fold])
            found[folds[places] == fold] = model.probabilities(self.features, items[folds == fold])
        return Reviewed(fit(self, items, labels, classes, weights), places, found)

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


def fit(
    learner: Learner, items: Indices, labels: Indices, classes: int, weights: Floats | None = None
) -> Model:
    counts = np.bincount(labels, minlength=classes)
    if not _can_learn(learner, labels):
        return ClassShares((counts + 1) / (len(labels) + classes))
    if weights is None or (weights == 1).all():
        return learner.fit(items, labels, classes)
    return learner.fit_weighted(items, labels, classes, weights)


def review(
    learner: Learner, items: Indices, labels: Indices, classes: int, weights: Floats | None
) -> Reviewed:
    if _can_learn(learner, labels):
        return learner.fit_reviewed(
            items, labels, classes, np.ones(len(items)) if weights is None else weights
        )
    model, places = fit(learner, items, labels, classes), reviewed_places(len(items))
    others = np.bincount(labels, minlength=classes) + 1.0 - (labels[places, None] == np.arange(classes))
    return Reviewed(model, places, others / others.sum(axis=1, keepdims=True))


def reviewed_places(count: int, most: int = MOST_REVIEWED) -> Indices:
    return np.arange(0, count, max(-(-count // most), 1))


def _can_learn(learner: Learner, labels: Indices) -> bool:
    return bool((labels != labels[:1]).any()) and not learner.features.is_blank


def restore(learner: type[Learner], arrays: Arrays) -> Model:
    return ClassShares(arrays["class_shares"]) if "class_shares" in arrays else learner.restore(arrays)


def softmax(scores: Floats) -> Floats:
    shares: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def fit_metric(metric: Metric, model: Model, features: Features, order: Indices) -> Metric:
    """The metric as it decides for this model. A prefix of `order` is a fair sample of the pool."""
    if not isinstance(metric, MacroF1) or not len(metric.costs):
        return metric
    return MacroF1.fitted(model.probabilities(features, order[:_MOST_FITTED]))


def predict(model: Model, metric: Metric, features: Features, rows: Indices) -> tuple[Indices, Floats]:
    """Each row's class and its probability, for any number of rows. With no class yet, NO_LABEL and 0."""
    codes, confidence, classes = np.full(len(rows), NO_LABEL), np.zeros(len(rows)), len(metric.costs)
    for part in chunks(len(rows) if classes else 0, _CELLS_AT_ONCE // max(classes, 40)):
        codes[part], confidence[part] = metric.choose(model.probabilities(features, rows[part]))
    return codes, confidence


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
    metric: Metric
    learner: Learner
    model: Model
    weights: Floats | None = None
    """Of the labels, up to 1; None if all count alike."""
    teaching: Teaching | None = None
    own: Reviewed | None = None
    """Where machines have answered: how they train the model, and the model of the labels alone."""

    def probabilities(self, rows: Indices) -> Floats:
        return self.model.probabilities(self.features, rows)

    def metric_for(self, model: Model) -> Metric:
        return (
            self.metric if model is self.model else fit_metric(self.metric, model, self.features, self.order)
        )

    def earlier_model(self, size: int) -> Model:
        """The model of the first `size` labels, trained anew."""
        return self.model_of(slice(size))

    def model_of(self, places: slice | NDArray[np.bool_]) -> Model:
        """The model of some of the labels, trained anew."""
        weights = None if self.weights is None else self.weights[places]
        if self.teaching and self.teaching.key:
            return self.teaching.fit(self.items[places], self.labels[places], self.classes, weights)[0]
        return fit(self.learner, self.items[places], self.labels[places], self.classes, weights)
