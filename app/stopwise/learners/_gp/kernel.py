"""The RBF kernel, and the choice of its settings from the labels."""

from dataclasses import dataclass

import numpy as np

from stopwise.core.pool import Features, Floats, Indices
from stopwise.core.space import scaling_of, squared_distances

_SHARPNESS = 2.0 ** np.arange(-2, 7)
_NOISE = np.array([0.003, 0.03, 0.1, 0.3, 1.0])
_FIRST_CHOICE, _LAST_CHOICE = 16, 512


@dataclass(frozen=True)
class Kernel:
    """exp(-sharpness x squared distance) between scaled items, whose mean squared distance is 1."""

    sharpness: float = 2.0
    noise: float = 0.1

    def __call__(self, left: Floats, right: Floats) -> Floats:
        gaps = squared_distances(left, right)
        gaps *= -self.sharpness
        return np.exp(gaps, out=gaps)


def targets(labels: Indices, classes: int) -> Floats:
    return np.where(labels[:, None] == np.arange(classes), 1.0, -1.0)


class KernelChoice:
    """Chooses anew each time the labels double, so that the fits between are rank-one updates."""

    def __init__(self, features: Features) -> None:
        self._features = features
        self._chosen: dict[int, tuple[bytes, Kernel]] = {}

    def points(self, items: Indices) -> Floats:
        return scaling_of(self._features)(self._features, items).astype(np.float64)

    def __call__(self, items: Indices, labels: Indices) -> Kernel:
        if len(items) < _FIRST_CHOICE:
            return Kernel()
        size = min(1 << (len(items).bit_length() - 1), _LAST_CHOICE)
        # Imported labels may be sorted by class, so a long list is read throughout.
        step = max((1 << (len(items).bit_length() - 1)) // (4 * _LAST_CHOICE) * 4, 1)
        items, labels = items[: size * step : step], labels[: size * step : step]
        key = items.tobytes() + labels.tobytes()
        if size not in self._chosen or self._chosen[size][0] != key:
            self._chosen[size] = key, _best(self.points(items), labels)
        return self._chosen[size][1]


def _best(points: Floats, labels: Indices) -> Kernel:
    """The settings with the least leave-one-out squared error; few labels hold them near the default."""
    wanted = (labels[:, None] == np.unique(labels)).astype(np.float64)
    # What all classes' scores share changes no decision.
    wanted -= wanted.mean(axis=1, keepdims=True)
    gaps, default, losses = squared_distances(points, points), Kernel(), {}
    for sharpness in _SHARPNESS.tolist():
        values, vectors = np.linalg.eigh(np.exp(-sharpness * gaps))
        rotated, squares = vectors.T @ wanted, vectors**2
        for noise in _NOISE.tolist():
            shrink = 1 / (values + noise)
            misses = vectors @ (shrink[:, None] * rotated) / (squares @ shrink)[:, None]
            distance = np.log(sharpness / default.sharpness) ** 2 + np.log(noise / default.noise) ** 2 / 4
            losses[Kernel(sharpness, noise)] = (
                len(points) * np.log(np.square(misses).mean() + 1e-9) + distance
            )
    return min(losses, key=losses.__getitem__)
