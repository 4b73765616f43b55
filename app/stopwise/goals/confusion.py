"""Which classes a model takes for which, on new data.

Labels are mostly the hard items, so they speak only for themselves. For the other rows the model's
probabilities stand in, and the random draws correct both.
"""

from itertools import islice

import numpy as np

from stopwise.core.learning import Training, predict
from stopwise.core.machines.taught import Taught
from stopwise.core.pool import Floats, Indices
from stopwise.core.space import chunks
from stopwise.learners.auto import Blend
from stopwise.queues.results import Confusion
from stopwise.queues.state import QueueState

_MOST_ROWS = 10_000
_MOST_CELLS = 3_000_000
_ROWS_AT_ONCE = 1_000
_WORTH = 200
"""As how many random draws the model's own view counts."""
_DOUBT = 1e-6
"""Keeps some hits and some mistakes, so that any error can be reached by scaling."""


def confusion_of(state: QueueState, training: Training) -> Confusion | None:
    """None until there is a label."""
    size, classes = len(training.items), training.classes
    if not size:
        return None
    most = min(_MOST_ROWS, _MOST_CELLS // classes)
    rest = np.delete(np.arange(state.known.size), training.items)
    sample = np.random.default_rng([state.spec.seed, 5]).choice(rest, min(len(rest), most), replace=False)
    places, given = _tested(state, training, most)
    actual = training.labels[places]

    matrix = _counted(actual, given, classes) * (size / len(places))
    matrix += _expected(training, sample) * (len(rest) / max(len(sample), 1))
    draws = islice(state.draws.items(), state.draws_at_growth, None)
    is_drawn = np.isin(training.items[places], [item for item, draw in draws if draw.lane == "random"])
    matrix = _WORTH * matrix / matrix.sum() + _counted(actual[is_drawn], given[is_drawn], classes)
    matrix /= matrix.sum()

    matrix += _DOUBT * np.outer(matrix.sum(axis=1) + _DOUBT, matrix.sum(axis=0))
    hits = matrix.diagonal().copy()
    np.fill_diagonal(matrix, 0)
    return Confusion(
        rows=min(state.known.size, most),
        labels=np.bincount(training.labels, minlength=classes).tolist(),
        drawn=int(is_drawn.sum()),
        hits=hits.tolist(),
        missed=matrix.sum(axis=1).tolist(),
        wrong=matrix.sum(axis=0).tolist(),
        costs=((matrix * training.metric.costs).sum(axis=0) / matrix.sum(axis=0).clip(1e-300)).tolist(),
    )


def _tested(state: QueueState, training: Training, most: int) -> tuple[Indices, Indices]:
    """A fair sample of places among the labels, and the class that each is given by a model without it."""
    model, metric = training.model, training.metric
    if isinstance(model, Taught) and model.held_out:
        return model.held_out[0], metric.decide(model.held_out[1])
    if isinstance(model, Taught) and model.held_out:
        return model.held_out[0], metric.decide(model.held_out[1])
    if isinstance(model, Blend) and model.review:
        left_out = np.zeros((len(model.review.rows), training.classes))
        left_out[:, np.unique(training.labels)] = model.review.probabilities
        return model.review.rows, metric.decide(left_out)
    # What was predicted before the answer came. A label that was never drawn has only the model's own word.
    places = np.arange(0, len(training.items), -(-len(training.items) // most))
    code_of: dict[str | None, int] = {name: code for code, name in enumerate(state.spec.classes)}
    draws = (state.draws.get(item) for item in training.items[places].tolist())
    given = np.array([code_of.get(draw.prediction, -1) if draw else -1 for draw in draws])
    given[given < 0] = predict(model, metric, training.features, training.items[places][given < 0])[0]
    return places, given


def _counted(actual: Indices, given: Indices, classes: int) -> Floats:
    return np.bincount(actual * classes + given, minlength=classes**2).reshape(classes, -1).astype(float)


def _expected(training: Training, rows: Indices) -> Floats:
    by_given = np.zeros((training.classes, training.classes))
    for part in chunks(len(rows), _ROWS_AT_ONCE):
        probabilities = training.probabilities(rows[part])
        np.add.at(by_given, training.metric.decide(probabilities), probabilities)
    return by_given.T
