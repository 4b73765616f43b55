"""Dawid and Skene's model of votes, with a classifier's held-out probabilities as the prior.

Each annotator's confusion matrix is shrunk towards the shared one, tilted to that annotator's accuracy. No
vote is judged by figures that it went into, so someone with few votes is not taken at their own word.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from stopwise.core.learning import softmax
from stopwise.core.pool import Floats, Indices

_GRID = np.append(np.linspace(0.01, 0.97, 33), [0.985, 0.997])
"""The accuracies that an annotator may have."""
_ROUNDS = 8
_SHRINK = np.array([1.5, 3, 8, 20])
"""The votes that the shared matrix may count as, in each row of an annotator's."""
_PEERS = 3.0
"""The annotators that the first belief about accuracy counts as, beside the real ones."""
_ALIKE = np.array([0, 0.05, 0.1, 0.2, 0.35, 0.6])
"""The correlations that votes on one item may have, since hard items are hard for everybody."""
_TRUST = np.array([0, 0.5, 0.75, 1, 1.3])
"""The powers that the classifier's probabilities may be raised to."""
_SKEWED = 0.14
"""Votes this uneven show a rare class, which slips make look commoner. Less may be the voters' own bias."""
_MILD = 0.3
"""The power that milder shares are raised to."""
_FLOOR = 0.03
"""The share of items on which a classifier is blind, however sure it may be."""


@dataclass(frozen=True)
class Votes:
    """In the order of their items, each of which has at least one."""

    items: Indices
    annotators: Indices
    labels: Indices
    classes: int
    is_sure: NDArray[np.bool_]
    """Whether the vote settles its item."""

    @cached_property
    def starts(self) -> Indices:
        return np.flatnonzero(np.diff(self.items, prepend=-1))

    def by_item(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts)


@dataclass(frozen=True)
class Consensus:
    probabilities: Floats
    """For each item and class."""
    prior: Floats
    unaided: Floats
    """The same from the votes alone, with all classes alike beforehand."""
    beliefs: Floats
    """For each annotator, the chance of each accuracy in `accuracies`."""
    accuracies = _GRID

    @property
    def accuracy(self) -> Floats:
        return self.beliefs @ _GRID

    def quantile(self, share: float) -> Floats:
        edges = np.concatenate([[0], (_GRID[1:] + _GRID[:-1]) / 2, [1]])
        below = np.pad(self.beliefs.cumsum(axis=1), ((0, 0), (1, 0)))
        return np.array([np.interp(share, row, edges) for row in below])


def aggregate(votes: Votes, predicted: Floats | None = None) -> Consensus:
    """`predicted` has a row for each item, from a classifier that did not train on it."""
    classes, said = votes.classes, np.eye(votes.classes)[votes.labels]
    sure = 30 * votes.by_item(said * votes.is_sure[:, None])
    first = _first_belief(classes)
    peers, accuracy = first[None], np.full(len(said), 0.8)
    evidence = said * np.log(4 * (classes - 1))
    for _ in range(_ROUNDS):
        total = votes.by_item(evidence) + sure
        prior = _prior(predicted, _shares(votes, said, accuracy.mean()), softmax(total))
        scores = np.log(prior) + total
        truth, others = softmax(scores)[votes.items], softmax(scores[votes.items] - evidence)
        shared = _shared(said, truth)
        errors = shared * (1 - np.eye(classes))
        errors = (errors / errors.sum(axis=1, keepdims=True)).T[votes.labels]
        right, wrong = (others * said).sum(axis=1), (others * errors).sum(axis=1)
        chances = right[:, None] * _GRID + wrong[:, None] * (1 - _GRID) + 1e-12
        beliefs = softmax(np.log(peers) + _sum_by(votes.annotators, np.log(chances)))
        peers = _PEERS * first + beliefs.sum(axis=0) - beliefs
        without = beliefs[votes.annotators] / chances
        accuracy = without @ _GRID / without.sum(axis=1)
        expected = _tilted(shared, truth.mean(axis=0), accuracy, said, errors)
        evidence = np.log(_likelihoods(votes, truth, others, expected))
    total, worth = votes.by_item(evidence), _independence(votes, np.log(prior) + sure, evidence)
    probabilities = softmax(worth * (np.log(prior) + total) + sure)
    return Consensus(probabilities, prior, softmax(worth * total + sure), beliefs)


def _likeliest(options: Floats, chances: Callable[[float], Floats]) -> float:
    """Their mean, each weighted by the likelihood that it gives the votes."""
    fits = np.array([[np.log(chances(option)).sum() for option in options.tolist()]])
    return float(softmax(fits)[0] @ options)


def _shares(votes: Votes, said: Floats, accuracy: float) -> Floats:
    """Of the classes, read off the votes. Fitted freely, they would trade off against a common bias."""
    counts = votes.by_item(said)
    slips = len(counts) * (1 - accuracy) / (votes.classes - 1)
    found = (counts / counts.sum(axis=1, keepdims=True)).sum(axis=0)
    skew = 1 - len(counts) ** 2 / (votes.classes * found @ found)
    is_real = skew**4 / (skew**4 + _SKEWED**4)
    shares: Floats = (np.maximum(found - is_real * slips, found / 4) + 2) ** (_MILD + (1 - _MILD) * is_real)
    return shares / float(shares.sum())


def _independence(votes: Votes, log_prior: Floats, evidence: Floats) -> Floats:
    """For each item, what one of its votes counts as."""
    more = votes.by_item(np.ones(len(evidence)))[:, None] - 1
    rest = votes.by_item(evidence)[votes.items] - evidence

    def chances(alike: float) -> Floats:
        worth = 1 / (1 + alike * more[votes.items])
        foreseen: Floats = softmax(log_prior[votes.items] + rest * worth) * np.exp(evidence)
        return np.asarray(foreseen.sum(axis=1))

    return 1 / (1 + _likeliest(_ALIKE, chances) * more)


def _first_belief(classes: int) -> Floats:
    """Most people are good, some all but perfect, and a few answer at random or worse."""
    skill = (_GRID - 1 / classes) / (1 - 1 / classes)
    widths = np.gradient(_GRID)
    parts = (
        (0.6, widths * skill.clip(0)),
        (0.28, widths * _GRID**60),
        (0.1, widths * np.exp(-0.5 * (skill / 0.06) ** 2) + 1e-9),
        (0.02, widths),
    )
    belief: Floats = np.sum([share * part / part.sum() for share, part in parts], axis=0)
    return belief


def _prior(predicted: Floats | None, shares: Floats, unaided: Floats) -> Floats:
    """The classifier counts for as much as makes the votes likeliest."""
    if predicted is None:
        return np.tile(shares, (len(unaided), 1))
    lift = np.log(predicted / predicted.mean(axis=0) + 1e-9)

    def raised(power: float) -> Floats:
        return (1 - _FLOOR) * softmax(np.log(shares) + power * lift) + _FLOOR / len(shares)

    return raised(_likeliest(_TRUST, lambda power: (raised(power) * unaided).sum(axis=1)))


def _shared(said: Floats, truth: Floats) -> Floats:
    """Everybody's confusion matrix, with a row for each true class."""
    counts, classes = truth.T @ said, said.shape[1]
    accuracy = (np.trace(counts) + 1) / (counts.sum() + 2)
    counts += 10 * np.where(np.eye(classes), accuracy, (1 - accuracy) / (classes - 1))
    shared: Floats = counts / counts.sum(axis=1, keepdims=True)
    return shared


def _tilted(shared: Floats, shares: Floats, accuracy: Floats, said: Floats, errors: Floats) -> Floats:
    """For each vote and true class, its chance by the shared matrix, for someone of that accuracy."""
    hits = np.diag(shared)
    mean = hits @ shares
    odds = (accuracy / (1 - accuracy) * (1 - mean) / mean)[:, None] * (hits / (1 - hits))
    chances: Floats = (said * odds + errors) / (1 + odds)
    return chances


def _likelihoods(votes: Votes, truth: Floats, others: Floats, expected: Floats) -> Floats:
    """The same by its annotator's other votes too."""
    pairs = np.unique(votes.annotators * votes.classes + votes.labels, return_inverse=True)[1]
    same, every = ((_sum_by(groups, truth)[groups] - truth).clip(0) for groups in (pairs, votes.annotators))

    def shrunk(strength: float) -> Floats:
        chances: Floats = (same + strength * expected) / (every + strength)
        return chances

    return shrunk(_likeliest(_SHRINK, lambda strength: (others * shrunk(strength)).sum(axis=1)))


def _sum_by(groups: Indices, values: Floats) -> Floats:
    width = values.shape[1]
    cells = (groups[:, None] * width + np.arange(width)).ravel()
    return np.asarray(np.bincount(cells, values.ravel()), float).reshape(-1, width)
