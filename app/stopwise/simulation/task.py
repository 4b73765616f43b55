"""Labelled data, split into a pool to label and a test set to score models on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stopwise.core.learning import Training
from stopwise.core.pool import Features, Floats, Indices, Pool

MAX_POOL = 4_000
MAX_TEST = 2_500


@dataclass(frozen=True)
class Holdout:
    features: Features
    labels: Sequence[str]

    def error(self, training: Training, classes: Sequence[str]) -> float:
        """In the queue's metric: the share of wrong predictions, their mean weight, or 1 - macro-F1."""
        if not classes:
            return 1.0
        return training.metric.loss(self.confusion(training, classes))

    def confusion(self, training: Training, classes: Sequence[str]) -> Floats:
        """A column for each predicted class. The last rows are for true ones that the queue has not met."""
        names, actual = self._coded
        codes = {name: code for code, name in enumerate(dict.fromkeys([*classes, *names]))}
        rows, counts = np.array([codes[name] for name in names])[actual], np.zeros((len(codes), len(classes)))
        if not len(training.items) and training.metric.is_plain:
            np.add.at(counts, rows, 1 / len(classes))  # A blind guess.
        else:
            probabilities = training.model.probabilities(self.features, np.arange(len(actual)))
            np.add.at(counts, (rows, training.metric.decide(probabilities)), 1)
        return counts

    @cached_property
    def _coded(self) -> tuple[list[str], Indices]:
        names, actual = np.unique(np.array(self.labels, object), return_inverse=True)
        return names.tolist(), actual


@dataclass(frozen=True)
class Task:
    pool: Pool
    labels: Sequence[str | None]
    """The true label of each item of the pool; None for an unnameable one."""
    holdout: Holdout | None = None

    @classmethod
    def of(cls, labelled: Pool, pool_rows: Indices, test_rows: Indices) -> "Task":
        """Hide the labels of `pool_rows`, and test on `test_rows`. A row without a label is unnameable."""
        names = np.array([*labelled.known_names, None], object)[labelled.known]
        test_rows = test_rows[labelled.known[test_rows] >= 0]
        _, first, group = np.unique(labelled.duplicates[pool_rows], return_index=True, return_inverse=True)
        pool = Pool.unlabelled(labelled.features.take(pool_rows), first[group])
        pool = replace(pool, suggestions=labelled.suggestions and labelled.suggestions.of_rows(pool_rows))
        holdout = Holdout(labelled.features.take(test_rows), names[test_rows].tolist())
        return cls(pool, names[pool_rows].tolist(), holdout)

    @classmethod
    def split(cls, labelled: Pool, seed: int, max_pool: int = MAX_POOL) -> "Task":
        """Shuffle the labelled rows. Two thirds, at most `max_pool`, are the pool; the next are the test."""
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(labelled.known >= 0))
        size = min(2 * len(rows) // 3, max_pool)
        return cls.of(labelled, rows[:size], rows[size : size + MAX_TEST])

    @classmethod
    def folds(cls, labelled: Pool, seed: int, count: int, max_pool: int = MAX_POOL) -> Iterator["Task"]:
        """Stratified cross-validation: each fold in turn is the test set."""
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(labelled.known >= 0))
        fold = np.empty(len(rows), np.int64)
        fold[np.argsort(labelled.known[rows], kind="stable")] = np.arange(len(rows)) % count
        for number in range(count):
            yield cls.of(labelled, rows[fold != number][:max_pool], rows[fold == number][:MAX_TEST])
