"""The classical Perceptron on features whitened by PCA; one against the rest above two classes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stopwise.core.jit import kernel
from stopwise.core.learning import Learner
from stopwise.core.pool import Arrays, Features, Floats, Indices

PASSES = 20
_SAMPLE_ROWS = 5_000
_SHARPNESS = 4.0
"""Log-odds per unit of whitened distance, as between two Gaussians that overlap by a tenth."""
_RULED_OUT = -1e30


@dataclass(frozen=True)
class Planes:
    weights: Floats
    """Shape (features, classes), on the features as given."""
    offsets: Floats

    def probabilities(self, features: Features, rows: Indices) -> Floats:
        scores = (features.matrix[rows] @ self.weights + self.offsets).T.copy()
        odds = np.exp(scores - scores.max(axis=0))
        return np.ascontiguousarray((odds / odds.sum(axis=0)).T)

    def arrays(self) -> Arrays:
        return vars(self)


class Perceptron(Learner):
    def __init__(self, features: Features, seed: int) -> None:
        super().__init__(features, seed)
        sample = features.matrix[:: -(-len(features) // _SAMPLE_ROWS)].astype(np.float64)
        self._mean = sample.mean(axis=0)
        # Scaling first keeps a column in small units from passing for rounding noise.
        spread = np.where(np.ptp(sample, axis=0) > 0, sample.std(axis=0), np.inf)
        _, strengths, axes = np.linalg.svd((sample - self._mean) / spread, full_matrices=False)
        kept = strengths > 1e-4 * strengths[0]
        self._whitening = axes[kept].T / strengths[kept] * np.sqrt(len(sample)) / spread[:, None]

    def fit(self, items: Indices, labels: Indices, classes: int) -> Planes:
        points = (self.features.matrix[items] - self._mean) @ self._whitening
        seen = np.unique(labels)
        weights, offsets = np.zeros((len(self._mean), classes)), np.full(classes, _RULED_OUT)
        if len(seen) == 2:
            offsets[seen[0]], seen = 0, seen[1:]
        for label in seen:
            normal, bias = _separate(points, labels == label, PASSES)
            scale = _SHARPNESS / (np.linalg.norm(normal) or 1)
            weights[:, label] = scale * self._whitening @ normal
            offsets[label] = scale * bias - self._mean @ weights[:, label]
        return Planes(weights, offsets)

    @staticmethod
    def restore(arrays: Arrays) -> Planes:
        return Planes(**arrays)


@kernel
def _separate(points: Floats, positive: NDArray[np.bool_], passes: int) -> tuple[Floats, float]:
    """The thesis's Algorithm 6."""
    normal, bias = np.zeros(points.shape[1]), 0.0
    for _ in range(passes):
        mistakes = 0
        for row in range(len(points)):
            score = bias
            for axis in range(len(normal)):
                score += normal[axis] * points[row, axis]
            if (score > 0) != positive[row]:
                sign = 1.0 if positive[row] else -1.0
                for axis in range(len(normal)):
                    normal[axis] += sign * points[row, axis]
                bias += sign
                mistakes += 1
        if not mistakes:
            break
    return normal, bias


METHOD = Perceptron
