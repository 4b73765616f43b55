"""Weighs the members of a blend by how well they score labels that they did not train on."""

import numpy as np
from scipy.optimize import nnls

from stopwise.core.pool import Floats, Indices

_SPREAD = 2.0
_COMMON_SPREAD = 0.5
_MAX_CELLS = 50_000
_MIN_ROWS = 300
_YOUNG = 4
"""Labels for each class, up to which a class with a single one is no surprise."""


def weigh(held_out: list[Floats], labels: Indices, label_weights: Floats, prior: Floats) -> Floats:
    """The most probable weights, none negative, for a softmax over the weighted sum of the members' scores.

    Fitting by likelihood both picks the members and calibrates the probabilities.
    """
    # Nothing can be right about a class's only example once it is left out. While every class is new, that
    # says nothing of the members. Among many labels, it is the only sign that they are too sure.
    class_counts = np.bincount(labels)
    surprise = np.clip((len(labels) / len(class_counts) - _YOUNG) / _YOUNG, 0, 1)
    label_weights = label_weights * np.where(class_counts[labels] > 1, 1, surprise)
    rows = np.flatnonzero(label_weights)
    rows = rows[:: max(len(rows) // max(_MAX_CELLS // held_out[0].shape[1], _MIN_ROWS), 1)]
    # Classes come first, so that sums over them run along whole rows.
    scores = np.array([member[rows].T for member in held_out], float)
    flat = scores.reshape(len(prior), -1)
    counts = label_weights[rows]
    right = scores[:, labels[rows], np.arange(len(rows))] @ counts
    # The weights may all be off by one factor, as noisy labels or many classes would have it.
    precision = np.linalg.inv(_SPREAD**2 * np.eye(len(prior)) + _COMMON_SPREAD**2 * np.outer(prior, prior))

    def judge(weights: Floats) -> tuple[float, Floats]:
        logits = (weights @ flat).reshape(scores.shape[1:])
        top = logits.max(axis=0)
        shares = np.exp(logits - top)
        totals = shares.sum(axis=0)
        loss = (np.log(totals) + top) @ counts - weights @ right
        return loss + (weights - prior) @ precision @ (weights - prior) / 2, shares / totals

    weights, (loss, shares) = prior, judge(prior)
    for _ in range(12):
        weighted = scores * shares
        means = weighted.sum(axis=1)
        slope = means @ counts - right + precision @ (weights - prior)
        curvature = (weighted * counts).reshape(flat.shape) @ flat.T - means * counts @ means.T + precision
        root = np.linalg.cholesky(curvature)
        step = nnls(root.T, np.linalg.solve(root, curvature @ weights - slope))[0] - weights
        while (trial := judge(weights + step))[0] > loss + 1e-6:
            step /= 2
        weights, gain, (loss, shares) = weights + step, loss - trial[0], trial
        if gain < 0.02:
            break
    # With no member better than chance, the prior still breaks ties.
    return weights if weights.sum() > 0.05 * prior.sum() else weights + 0.05 * prior
