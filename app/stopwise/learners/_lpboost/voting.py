"""From the margins of pairwise classifiers to one class: section 1.4 of the thesis."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from stopwise.core.pool import Floats, Indices

_PENALTY = 0.1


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
        votes = np.sign(margins) + margins / (2 * margins.shape[1] + 1) if self.hard else margins
        return votes @ self.coefficients + self.intercepts


@dataclass(frozen=True)
class Ballots:
    """What the pairwise classifiers say of the labelled items, with a row for each item."""

    pairs: Indices
    """For each classifier, the class of its positive margins and that of its negative ones."""
    classes: int
    trained: Floats
    """Margins of the final classifiers, which have seen the item."""
    labels: Indices
    held_out: Floats
    """Margins of classifiers trained without the item."""
    held_out_labels: Indices


def majority(ballots: Ballots) -> Vote:
    """Each pairwise classifier gives one vote to one of its two classes."""
    winners, losers = np.eye(ballots.classes)[ballots.pairs.T]
    intercepts = np.where(np.bincount(ballots.labels, minlength=ballots.classes), 0, -np.inf)
    return _calibrate(Vote(winners - losers, intercepts, np.array(True)), ballots)


def weighted(ballots: Ballots) -> Vote:
    """A linear SVM for each class weighs the margins of all pairwise classifiers."""
    from sklearn.svm import LinearSVC

    # Trained margins alone are too good to be true, and with few labels held-out ones are mostly noise.
    margins = np.vstack([ballots.trained, ballots.held_out])
    labels = np.concatenate([ballots.labels, ballots.held_out_labels])
    # A pair's soft margin may be 0.05 or 1, and the penalty should treat them alike.
    spread = np.maximum(np.sqrt(np.mean(margins**2, axis=0)), 1e-3)
    margins /= spread
    coefficients, intercepts = np.zeros((len(spread), ballots.classes)), np.full(ballots.classes, -np.inf)
    for label in np.unique(labels):
        svm = LinearSVC(C=_PENALTY, dual=False).fit(margins, labels == label)
        coefficients[:, label], intercepts[label] = svm.coef_[0] / spread, svm.intercept_[0]
    return _calibrate(Vote(coefficients, intercepts, np.array(False)), ballots)


def _calibrate(vote: Vote, ballots: Ballots) -> Vote:
    """Targets are smoothed by one label in all, so that a few right answers do not mean certainty."""
    labels, seen = ballots.held_out_labels, np.unique(ballots.labels)
    scores = vote.scores(ballots.held_out)[:, seen]
    targets = ((labels[:, None] == seen) * len(labels) + 1 / len(seen)) / (len(labels) + 1)

    def loss(log_scale: float) -> float:
        return float(-(targets * log_softmax(scores * np.exp(log_scale), axis=1)).sum())

    scale = np.exp(minimize_scalar(loss, bounds=(-5, 5), options={"xatol": 0.01}).x)
    return Vote(vote.coefficients * scale, vote.intercepts * scale, vote.hard)
