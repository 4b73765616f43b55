"""All that can be learned of a pool before any label."""

import weakref

import numpy as np

from stopwise.core.pool import Features, Indices
from stopwise.learners._auto.graph import Landmarks, spread, waves
from stopwise.learners._auto.scale import Matrix, Scale

_LANDMARKS = 4_000


class PoolGraph:
    def __init__(self, features: Features, seed: int) -> None:
        # A sampler remembers this for as long as the features live, so it must not keep them alive.
        self._pool = weakref.ref(features)
        rows = np.random.default_rng([seed, 3]).permutation(len(features))[:_LANDMARKS]
        self.scale = Scale.of(np.asarray(features.matrix[rows]))
        points = self.points(rows)
        # Copies of one item would fill each other's neighbourhoods.
        first = {point.tobytes(): at for at, point in enumerate(points)}
        distinct = np.fromiter(first.values(), np.int64)
        self.landmarks = Landmarks.of(points[distinct], seed)
        self.waves = waves(self.landmarks.links(self.scale, features, rows[distinct]), seed)

    @property
    def _features(self) -> Features:
        features = self._pool()
        assert features is not None
        return features

    def points(self, rows: Indices) -> Matrix:
        return self.scale.points(self._features.matrix, rows)

    def graph_points(self, rows: Indices) -> Matrix:
        return spread(self.landmarks.links(self.scale, self._features, rows), self.waves)

    def places(self, rows: Indices) -> Matrix:
        """Points whose distances count the columns and the graph alike."""
        return np.hstack([self.points(rows), self.graph_points(rows)]) * np.float32(0.5**0.5)
