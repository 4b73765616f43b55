"""Small logistic models with a normal prior, fitted by Newton's method."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from stopwise.core.pool import Floats


def most_probable(
    likelihood: Callable[[Floats], tuple[Floats, Floats]], prior: Floats, precision: Floats
) -> Floats:
    """`likelihood` gives the slope of the log-likelihood at some weights, and its negated curvature."""
    weights = prior.copy()
    for _ in range(50):
        slope, curvature = likelihood(weights)
        step = np.linalg.solve(curvature + np.diag(precision), slope - precision * (weights - prior))
        # A full step can overshoot while the chances are still far off.
        length = np.abs(step).max()
        weights += step / max(length, 1)
        if length < 1e-4:
            break
    return weights


def fit_logistic(
    design: Floats,
    outcomes: NDArray[np.bool_],
    prior: Floats,
    precision: Floats,
    counts: Floats | float = 1.0,
) -> Floats:
    def likelihood(weights: Floats) -> tuple[Floats, Floats]:
        chances = sigmoid(design @ weights)
        return design.T @ (counts * (outcomes - chances)), (
            design.T * (counts * chances * (1 - chances))
        ) @ design

    return most_probable(likelihood, prior, precision)


def sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)
