"""The 90% intervals, whose widths were fitted to test sets by `benchmarks.classes`.

They are found for the angle arcsin(sqrt(share)), on which a count's noise is the same at any share.
"""

import json
from functools import cache
from importlib.resources import files

import numpy as np

from stopwise.core.class_figures.estimate import Estimate
from stopwise.core.pool import Floats

WEIGHTS = files(__package__) / "widths.json"
_NOISE = 1.645**2 / 4
"""Over a count, the squared distance to each end that comes of counting alone."""


def intervals(estimate: Estimate, weights: Floats | None = None) -> Floats:
    """By class and figure: the mean, the low end and the high end."""
    weights = _shipped() if weights is None else weights
    down, up = np.moveaxis(
        reach(np.einsum("cfs,fes->cfe", signals(estimate), weights), estimate.counts), 2, 0
    )
    middle = angle(estimate.means)
    low, high = np.sin(np.clip([middle - down, middle + up], 0, np.pi / 2)) ** 2
    # Whatever the model makes of a class with few labels, one more could change it.
    least = np.outer(1 / (1 + np.array(estimate.confusion.labels)), [0, 1, 1])
    lack = (least - (high - low)).clip(0)
    low = (low - lack / 2).clip(0, 1 - (high - low + lack))
    high = np.maximum(high, low + least)
    # Nothing is known of the precision of a class that no row is given.
    high[estimate.counts == 0] = 1
    return np.stack([estimate.means, low, high], axis=2)


def angle(shares: Floats) -> Floats:
    angles: Floats = np.arcsin(np.sqrt(shares.clip(0, 1)))
    return angles


def reach(scores: Floats, counts: Floats) -> Floats:
    """From the mean to each end, which the last axis of `scores` is for."""
    distances: Floats = np.sqrt(np.exp(2 * scores) + _NOISE / (counts[..., None] / 2 + 1))
    return distances


def signals(estimate: Estimate) -> Floats:
    """By class and figure, what the logarithm of a width is linear in."""
    labels = np.array(estimate.confusion.labels)
    error, low, high = angle(estimate.error)
    middle, shares = angle(estimate.means), estimate.means[:, :1]
    of_model = [
        1,
        estimate.is_calibrated,
        np.log1p(labels.sum()),
        np.log1p(estimate.confusion.drawn),
        np.log(error + 0.02),
        np.log(high - low + 0.01),
        np.tanh(estimate.log_factor / 2),
        labels.sum() / max(estimate.confusion.rows, labels.sum()),
    ]
    of_class = [np.log1p(labels), 1 / (1 + labels), np.log(shares[:, 0] + 1e-3)]
    columns = [
        *of_model,
        *(signal[:, None] for signal in of_class),
        np.log(middle + 0.1),
        np.log(np.pi / 2 - middle + 0.1),
        middle[:, 1:2] - middle[:, 2:],
    ]
    return np.stack(np.broadcast_arrays(*columns), axis=2)


@cache
def _shipped() -> Floats:
    return np.array(json.loads(WEIGHTS.read_text()))
