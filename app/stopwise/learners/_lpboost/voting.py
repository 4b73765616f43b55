"""From the margins of pairwise classifiers to one class: section 1.4 of the thesis."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from stopwise.core.pool import Floats, Indices

_PENALTY = 1.0


@dataclass(frozen=True)
class Vote:
    """A linear score for each class, scaled so that its softmax is a probability."""

    coefficients: Floats
    """Shape (pairs, classes)."""
    intercepts: Floats
    """Minus infinity for a class that has no labels."""
    hard: NDArray[np.bool_]
    """Whether only each margin's sign counts."""

    def scores(self, margins: Floats) -> Floats:
        # The margins themselves only break ties between hard votes.
        ballots = np.sign(margins) + margins / (2 * margins.shape[1] + 1) if self.hard else margins
        return ballots @ self.coefficients + self.intercepts


def majority(pairs: Indices, margins: Floats, labels: Indices, classes: int) -> Vote:
    """Each pairwise classifier gives one vote to one of its two classes."""
    coefficients = np.eye(classes)[pairs[:, 0]] - np.eye(classes)[pairs[:, 1]]
    intercepts = np.where(np.bincount(labels, minlength=classes), 0, -np.inf)
    return _calibrate(Vote(coefficients, intercepts, np.array(True)), margins, labels)


def weighted(pairs: Indices, margins: Floats, labels: Indices, classes: int) -> Vote:
    """A linear SVM for each class weighs the margins of all pairwise classifiers."""
    from sklearn.svm import LinearSVC

    # A pair's soft margin may be 0.05 or 1, and the penalty should treat them alike.
    spread = np.maximum(np.sqrt(np.mean(margins**2, axis=0)), 1e-3)
    coefficients, intercepts = np.zeros((len(pairs), classes)), np.full(classes, -np.inf)
    for label in np.unique(labels):
        svm = LinearSVC(C=_PENALTY, dual=False).fit(margins / spread, labels == label)
        coefficients[:, label], intercepts[label] = svm.coef_[0] / spread, svm.intercept_[0]
    return _calibrate(Vote(coefficients, intercepts, np.array(False)), margins, labels)


def _calibrate(vote: Vote, margins: Floats, labels: Indices) -> Vote:
    """Targets are smoothed by one label in all, so that a few right answers do not mean certainty."""
    seen = np.unique(labels)
    scores = vote.scores(margins)[:, seen]
    targets = ((labels[:, None] == seen) * len(labels) + 1 / len(seen)) / (len(labels) + 1)

    def loss(log_scale: float) -> float:
        return float(-(targets * log_softmax(scores * np.exp(log_scale), axis=1)).sum())

    scale = np.exp(minimize_scalar(loss, bounds=(-5, 5), options={"xatol": 0.01}).x)
    return Vote(vote.coefficients * scale, vote.intercepts * scale, vote.hard)
