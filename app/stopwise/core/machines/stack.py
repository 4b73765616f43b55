"""Weighs several opinions of each item's class by how well they foretell people's labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stopwise.core.learning import softmax
from stopwise.core.logistic import most_probable
from stopwise.core.pool import Floats, Indices

MOST_BY_CLASS = 100
"""With more classes, too few labels fall on each pair of them to correct it."""
_FLOOR = 0.01
_SWEEPS = 10


class Opinion(NamedTuple):
    scores: Floats
    """A row an item and a column a class. They are added up, each at its weight."""
    prior: float
    deviation: float
    """Of its weight, before any label."""


@dataclass(frozen=True)
class Stack:
    weights: Floats
    by_class: Floats
    """A row for each column of what was `said`: the scores that it adds."""

    @classmethod
    def fit(
        cls, opinions: Sequence[Opinion], said: Floats, labels: Indices, counts: Floats, pull: float
    ) -> "Stack":
        """`pull` draws the scores by class towards 0.

        No opinion may have seen its item's label. Picking items by their opinions does not bias this.
        """
        scores = np.array([opinion.scores for opinion in opinions])
        flat = scores.reshape(len(scores), -1)
        right = scores[:, np.arange(len(labels)), labels] @ counts

        def likelihood(weights: Floats) -> tuple[Floats, Floats]:
            expected = scores * softmax(np.tensordot(weights, scores, 1))
            means = expected.sum(axis=2)
            spread = (expected * counts[:, None]).reshape(flat.shape) @ flat.T
            return right - means @ counts, spread - means * counts @ means.T

        prior, deviations = np.array([opinion[1:] for opinion in opinions]).T
        weights = most_probable(likelihood, prior.copy(), deviations**-2)

        base, by_class = np.tensordot(weights, scores, 1), np.zeros((said.shape[1], scores.shape[2]))
        # Steps by a bound on the curvature, which cannot overshoot however the columns overlap.
        reach = (np.abs(said) * (np.abs(said).sum(axis=1) * counts)[:, None]).T
        for _ in range(_SWEEPS if said.size else 0):
            chances = softmax(base + said @ by_class)
            misses = -chances
            misses[np.arange(len(labels)), labels] += 1
            slope = said.T * counts @ misses - pull * by_class
            by_class += slope / (2 * reach @ (chances * (1 - chances)) + pull)
        return cls(weights, by_class)

    def probabilities(self, opinions: Sequence[Opinion], said: Floats) -> Floats:
        scores: Floats = said @ self.by_class
        for weight, opinion in zip(self.weights, opinions, strict=True):
            scores += weight * opinion.scores
        return softmax(scores)


def log_scores(probabilities: Floats) -> Floats:
    """With a floor, so that one model's certainty cannot silence the others."""
    scores: Floats = np.log(probabilities + _FLOOR / probabilities.shape[1])
    scores -= scores.mean(axis=1, keepdims=True)
    return scores


def by_class(said: Floats) -> Floats:
    return said if said.shape[1] <= MOST_BY_CLASS else said[:, :0]
