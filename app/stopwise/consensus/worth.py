"""What answers are worth: a further one on an item, and each annotator's beside the others'."""

import numpy as np

from stopwise.consensus.dawid_skene import Consensus
from stopwise.core.pool import Floats

_POOR_SHARE = 1 / 3
"""Answers are poor if they teach less than this share of what others' do for the same money."""
_USELESS = 0.25
"""Below this skill they are poor at any price."""
_TYPICAL = 0.7
"""The quantile of the annotators that the rest are held to."""


def gains(probabilities: Floats, accuracy: float) -> Floats:
    """For each item, what an answer is expected to gain: a half where nothing is known of the item."""
    blind = np.full_like(probabilities[:1], 1 / probabilities.shape[1])
    return _drop_in_impurity(probabilities, accuracy) / (2 * _drop_in_impurity(blind, accuracy) + 1e-9)


def _drop_in_impurity(probabilities: Floats, accuracy: float) -> Floats:
    """Gini's. Unlike the chance of a wrong label, it falls even where one answer cannot turn the vote."""
    slip = (1 - accuracy) / (probabilities.shape[1] - 1)
    purity = (probabilities**2).sum(axis=1, keepdims=True)
    after = (slip**2 * purity + (accuracy**2 - slip**2) * probabilities**2) / (
        slip + (accuracy - slip) * probabilities
    )
    found: Floats = (after.sum(axis=1) - purity[:, 0]).clip(0)
    return found


def skill(accuracy: Floats, classes: int) -> Floats:
    """0 for a guess and 1 for no mistake. A label teaches about as much as the square of this."""
    return ((accuracy - 1 / classes) / (1 - 1 / classes)).clip(0)


def chances_poor(consensus: Consensus, prices: Floats, is_rival: Floats) -> tuple[Floats, Floats]:
    """The chances that each annotator's answers are poor beside the rivals', and that they are useless."""
    classes = consensus.probabilities.shape[1]
    skills, grid = skill(consensus.accuracy, classes), skill(consensus.accuracies, classes)
    rivals = np.flatnonzero(is_rival)
    if not len(rivals):
        return np.zeros(len(skills)), np.zeros(len(skills))
    typical = rivals[np.argsort(skills[rivals])[int(np.ceil(_TYPICAL * (len(rivals) - 1)))]]
    dearness = np.minimum(prices / prices[typical], 1) if prices[typical] else np.ones(len(prices))
    limits = skills[typical] * np.maximum(np.sqrt(_POOR_SHARE * dearness), _USELESS)
    poor = (consensus.beliefs * (grid < limits[:, None])).sum(axis=1)
    return poor, consensus.beliefs @ (grid < _USELESS * skills[typical])
