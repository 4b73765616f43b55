"""Finds the labels most likely to be wrong, with models that never saw the label that they judge."""

import numpy as np

from stopwise.core.learning import Learner, fit
from stopwise.core.pool import Arrays, Floats, Indices

_MANY = 2_000
"""With more labels, fewer folds and rounds find as many slips."""
_SLIP_RATE = 0.05
_DISTRUST = 0.3
"""A label with a higher chance of being wrong is left out of the next round's training."""
_MOST_TRAINING = 20_000


def chances_of_slips(learner: Learner, items: Indices, labels: Indices, classes: int) -> Floats:
    """For each label, the chance that it is wrong."""
    if len(np.unique(labels)) < 2:
        return np.full(len(items), _SLIP_RATE)
    rows = np.arange(len(items))
    return _chance_of_slip(_judge(learner, items, labels, classes, rows)[rows, labels], classes)


def rank(learner: Learner, items: Indices, labels: Indices, classes: int) -> Arrays:
    """The labels, worst first: `item`, `label`, `suggested`, `score` and `doubtful`."""
    rows = np.arange(len(items) if len(np.unique(labels)) > 1 else 0)
    own = np.eye(max(classes, 2), dtype=bool)[labels[rows]]
    chances = _judge(learner, items, labels, classes, rows) if len(rows) else np.zeros(own.shape)
    scores = _chance_of_slip(chances[own], classes)
    order = np.argsort(-scores, kind="stable")
    ranking = {
        "item": items[rows],
        "label": labels[rows],
        "suggested": np.where(own, -1, chances).argmax(axis=1),
        "score": scores.round(6),
        "doubtful": chances[own] < chances.max(axis=1),
    }
    return {name: column[order] for name, column in ranking.items()}


def _judge(learner: Learner, items: Indices, labels: Indices, classes: int, rows: Indices) -> Floats:
    """Out-of-fold probabilities for `rows`. Later rounds train without what earlier ones distrust."""
    rng = np.random.default_rng(learner.seed)
    trusted, rounds = np.ones(len(items), bool), []
    fold_count, round_count = (3, 2) if len(items) > _MANY else (5, 3)
    for _ in range(round_count):
        # Each class is dealt out in turn, so that a rare one is in every fold's training.
        folds = np.full(len(items), -1)
        folds[rows[np.lexsort((rng.random(len(rows)), labels[rows]))]] = np.arange(len(rows)) % fold_count
        chances = np.empty((len(rows), classes))
        for fold in range(min(fold_count, len(rows))):
            known = np.sort(rng.permutation(np.flatnonzero(trusted & (folds != fold)))[:_MOST_TRAINING])
            model, held_out = fit(learner, items[known], labels[known], classes), folds[rows] == fold
            chances[held_out] = model.probabilities(learner.features, items[rows[held_out]])
        rounds.append(chances)
        mean: Floats = np.mean(rounds, axis=0)
        trusted[rows] = _chance_of_slip(mean[np.arange(len(rows)), labels[rows]], classes) < _DISTRUST
    return mean


def _chance_of_slip(own: Floats, classes: int) -> Floats:
    """By Bayes's rule, where a slip picks any other class alike."""
    slip = (1 - own) * _SLIP_RATE / max(classes - 1, 1)
    return slip / (slip + own * (1 - _SLIP_RATE))
