"""Learns from refusals which items nobody can name.

Three signs are read off an item: a Gaussian-process score, whether a refusal or a named item is nearer, and
how isolated it is. A logistic model weighs them. It is fitted to the signs that each answer shows when left
out, so refusals that follow no pattern leave every item near the overall rate.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stopwise.core.learning import Training
from stopwise.core.logistic import fit_logistic, sigmoid
from stopwise.core.pool import Features, Floats, Indices
from stopwise.core.space import Points, Projection, chunks, space_of, squared_distances

_EXAMPLES = 256
"""Of each kind, which bounds the time whatever the number of answers."""
_NOISE = 0.1
# Weights of the constant and the three signs before any answer, and how far they may be expected to move.
_PRIOR = np.array([0.0, 3.0, 1.5, 0.5])
_LEEWAY = np.array([1.0, 2.0, 2.0, 1.0])
_SAMPLE = 500
_CHECKED = 0.05


class _Bar(NamedTuple):
    loss: float
    """The share of the nameable items that may be expected among those passed over."""
    floor: float
    """An item less likely than this to be junk is never passed over."""


_PICKS = _Bar(loss=0.5, floor=0.05)
_DRAWS = _Bar(loss=0.02, floor=0.5)


def unnameable(training: Training, features: Features, rows: Indices) -> Floats:
    """The probability that each row would be refused; zeros before any refusal."""
    if not len(training.refused):
        return np.zeros(len(rows))
    return Detector.fit(training).chances(features, rows)


@dataclass(frozen=True)
class Detector:
    space: Projection
    examples: Points
    """The refused ones first."""
    refusals: int
    coefficients: Points
    weights: Floats

    @classmethod
    def fit(cls, training: Training) -> "Detector":
        space = space_of(training.features)
        refused, named = _spread(training.refused), _spread(training.items)
        examples, isolation = space.locate(training.features, np.concatenate([refused, named]))
        is_junk = np.arange(len(examples)) < len(refused)
        targets = np.where(is_junk, 1.0, -1.0)

        gaps = squared_distances(examples, examples)
        inverse = np.linalg.inv(_similarity(gaps) + _NOISE * np.eye(len(gaps)))
        coefficients = inverse @ targets
        np.fill_diagonal(gaps, np.inf)
        signs = _signs(targets - coefficients / inverse.diagonal(), gaps, len(refused), isolation)
        weights = fit_logistic(signs, is_junk, _PRIOR, _LEEWAY**-2)
        # Undo the thinning of the two kinds.
        weights[0] += np.log(max(len(training.refused), _EXAMPLES) / max(len(training.items), _EXAMPLES))
        return cls(space, examples, len(refused), coefficients.astype(np.float32), weights)

    def chances(self, features: Features, rows: Indices) -> Floats:
        logits = np.empty(len(rows))
        for part in chunks(len(rows)):
            points, isolation = self.space.locate(features, rows[part])
            gaps = squared_distances(points, self.examples)
            scores = _similarity(gaps) @ self.coefficients
            logits[part] = _signs(scores, gaps, self.refusals, isolation) @ self.weights
        return sigmoid(logits)

    def promising(self, features: Features, candidates: Indices) -> Indices:
        """The candidates that a sampler may choose from. The bar is high, as samplers are drawn to junk."""
        chances = self.chances(features, candidates)
        return candidates[chances <= _cutoff(chances, _PICKS)]

    def draws(self, training: Training, drawable: Indices, count: int) -> Indices:
        """The first `count` of a random order, with near-certain junk put off until nothing else is left."""
        sample = training.order[:: -(len(training.order) // _SAMPLE + 1)]
        cutoff = _cutoff(self.chances(training.features, sample), _DRAWS)
        kept = drawable[:0]
        for part in chunks(len(drawable), 4 * count + 128):
            items = drawable[part]
            # A few are asked all the same, so that a class mistaken for junk is not hidden for good.
            is_check = (items * 0.6180339887 + training.learner.seed * 0.4142135624) % 1 < _CHECKED
            kept = np.append(kept, items[is_check | (self.chances(training.features, items) <= cutoff)])
            if len(kept) >= count:
                return kept[:count]
        return np.append(kept, drawable[~np.isin(drawable, kept)])[:count]


def _cutoff(chances: Floats, bar: _Bar) -> float:
    """The probability above which items are passed over."""
    ordered = np.sort(chances)[::-1]
    nameable = np.cumsum(1 - ordered)
    return max(float(ordered[np.searchsorted(nameable, bar.loss * nameable[-1])]), bar.floor)


def _spread(items: Indices) -> Indices:
    return items[np.linspace(0, len(items) - 1, min(len(items), _EXAMPLES)).round().astype(np.int64)]


def _similarity(gaps: Points) -> Points:
    return np.exp(np.sqrt(gaps) * np.float32(-1.5))


def _signs(scores: Floats | Points, gaps: Points, refusals: int, isolation: Floats) -> Floats:
    to_refused, to_named = (part.min(axis=1, initial=1) + 1e-3 for part in np.split(gaps, [refusals], axis=1))
    return np.column_stack([np.ones(len(gaps)), scores, np.log(to_named / to_refused), isolation])
