"""Labelled data, split into a pool to label and a test set to score models on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stopwise.core.learning import Training
from stopwise.core.pool import Features, Indices, Pool

MAX_POOL = 4_000
MAX_TEST = 2_500


@dataclass(frozen=True)
class Holdout:
    features: Features
    labels: Sequence[str]

    def error(self, training: Training, classes: Sequence[str]) -> float:
        """The share of wrong predictions, or their mean weight where mistakes have weights."""
        if not classes:
            return 1.0
        names, actual = self._coded
        codes = {name: code for code, name in enumerate(classes)}
        # The last row is for classes that the queue has not met, which it always gets wrong.
        metric = training.metric
        costs = np.vstack([metric.costs, np.ones(len(classes))])[[codes.get(name, -1) for name in names]]
        if not len(training.items) and metric.is_plain:
            return float(costs.mean(axis=1)[actual].mean())  # A blind guess.
        probabilities = training.model.probabilities(self.features, np.arange(len(actual)))
        return float(costs[actual, metric.decide(probabilities)].mean())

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
