"""The shape of the unlabelled pool: a graph of nearest neighbours, along which labels spread."""

import weakref
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from stopwise.core.jit import kernel
from stopwise.core.pool import Features, Floats, Indices
from stopwise.core.space import main_axes
from stopwise.learners._auto.scale import Matrix, Scale

Links = tuple[NDArray[np.int16], Matrix]
"""For each row, its nearest landmarks and their weights, which sum to 1."""

_AXES = 64
_NEIGHBOURS = 9
_WAVES = 96
_REACH = 0.01
_CHUNK = 4096


@dataclass(frozen=True)
class Landmarks:
    """A sample of the pool. Any item, in the pool or new, is placed by its nearest landmarks."""

    axes: Matrix
    """The main directions of a wide pool, a column each."""
    places: Matrix
    """A column for each landmark."""
    _known: list[tuple["weakref.ref[Features]", Links]] = field(default_factory=list, repr=False)

    @classmethod
    def of(cls, points: Matrix, seed: int) -> "Landmarks":
        width = points.shape[1]
        axes = (
            np.eye(width, -(-width // 4) * 4, dtype=np.float32)
            if width <= _AXES
            else main_axes(points, _AXES, 4, seed)
        )
        return cls(axes, np.ascontiguousarray((points @ axes).T))

    def near(self, points: Matrix) -> Links:
        count = min(_NEIGHBOURS, self.places.shape[1])
        nearest, distances = _nearest(points, self.axes, self.places, count)
        weights = np.exp(-4 * distances / (distances[:, -1:] + np.float32(1e-9)))
        return nearest, weights / weights.sum(axis=1, keepdims=True)

    def links(self, scale: Scale, features: Features, rows: Indices) -> Links:
        """`near`, remembered for as long as the features live."""
        self._known[:] = [entry for entry in self._known if entry[0]() is not None]
        known = next((links for owner, links in self._known if owner() is features), None)
        if known is None:
            shape = (len(features), min(_NEIGHBOURS, self.places.shape[1]))
            known = np.zeros(shape, np.int16), np.zeros(shape, np.float32)
            self._known.append((weakref.ref(features), known))
        nearest, weights = known
        new = rows[weights[rows, 0] == 0]
        for start in range(0, len(new), _CHUNK):
            chunk = new[start : start + _CHUNK]
            nearest[chunk], weights[chunk] = self.near(scale.points(features.matrix, chunk))
        return nearest[rows], weights[rows]


def spread(links: Links, values: Matrix) -> Matrix:
    """For each row, the weighted mean of its landmarks' values."""
    return _spread(*links, np.ascontiguousarray(values, np.float32))


def waves(links: Links, seed: int) -> Matrix:
    """Unit vectors for the landmarks, close together where many short paths join them.

    They are the smoothest eigenvectors of the graph that the landmarks' own `links` make, the smoother the
    weightier.
    """
    nearest, weights = links
    count, degree = nearest.shape
    if count < 12:
        return np.zeros((count, 1), np.float32)
    weights = weights[:, 1:] / weights[:, :1]
    edges = sparse.csr_array(
        (weights.ravel(), nearest[:, 1:].ravel(), np.arange(count + 1) * (degree - 1)), (count, count)
    )
    edges = edges + edges.T
    damping = sparse.diags_array(edges.sum(axis=1) ** -0.5)
    smoothness, vectors = _top_eigenvectors(damping @ edges @ damping, min(_WAVES, count // 3), seed)
    roughness = np.maximum(1 - smoothness, 0)
    strength = (roughness + _REACH * roughness.max() + 1e-6) ** -2
    places = vectors * np.sqrt(strength - 0.99 * strength.min())
    unit: Matrix = (places / np.linalg.norm(places, axis=1, keepdims=True).clip(1e-20)).astype(np.float32)
    return unit


def _top_eigenvectors(matrix: sparse.csr_array, count: int, seed: int) -> tuple[Floats, Matrix]:
    """Chebyshev subspace iteration, which unlike Lanczos copes with a graph in many pieces."""
    size = matrix.shape[0]
    vectors = np.random.default_rng(seed).standard_normal((size, count), np.float32)
    floor = 0.5
    for _ in range(4):
        # The polynomial stays small from -1 to the floor, and grows about a hundredfold above it.
        twice = ((4 * matrix + sparse.eye_array(size) * 2 * (1 - floor)) / (1 + floor)).astype(np.float32)
        before, vectors = vectors, twice @ vectors / 2
        for _ in range(int(min(30, 5 / np.arccosh((3 - floor) / (1 + floor))))):
            before, vectors = vectors, twice @ vectors - before
        wide = vectors.astype(float)
        lengths, turn = np.linalg.eigh(wide.T @ wide)
        basis = turn / np.sqrt(lengths.clip(lengths[-1] * 1e-14))
        values, turn = np.linalg.eigh(basis.T @ (wide.T @ (matrix @ wide)) @ basis)
        vectors = (wide @ (basis @ turn)).astype(np.float32)
        floor = float(np.clip(values[0], -0.5, 0.995))
    return values, vectors


@kernel
def _nearest(points: Matrix, axes: Matrix, places: Matrix, count: int) -> tuple[NDArray[np.int16], Matrix]:
    """A row at a time and without BLAS, so that a row's result never depends on its company."""
    width, landmarks = places.shape
    nearest = np.zeros((len(points), count), np.int16)
    distances = np.empty((len(points), count), np.float32)
    place, gaps = np.empty(width, np.float32), np.empty(landmarks, np.float32)
    for row in range(len(points)):
        for axis in range(width):
            place[axis] = 0
        for column in range(len(axes)):
            for axis in range(width):
                place[axis] += points[row, column] * axes[column, axis]
        for mark in range(landmarks):
            gaps[mark] = 0
        for axis in range(0, width, 4):
            a, b, c, d = places[axis], places[axis + 1], places[axis + 2], places[axis + 3]
            p, q, r, s = place[axis], place[axis + 1], place[axis + 2], place[axis + 3]
            for mark in range(landmarks):
                gaps[mark] += (
                    (a[mark] - p) ** 2 + (b[mark] - q) ** 2 + (c[mark] - r) ** 2 + (d[mark] - s) ** 2
                )
        worst = np.float32(np.inf)
        for at in range(count):
            distances[row, at] = worst
        for mark in range(landmarks):
            if gaps[mark] < worst:
                at = count - 1
                while at and distances[row, at - 1] > gaps[mark]:
                    distances[row, at], nearest[row, at] = distances[row, at - 1], nearest[row, at - 1]
                    at -= 1
                distances[row, at], nearest[row, at] = gaps[mark], mark
                worst = distances[row, count - 1]
    return nearest, distances


@kernel
def _spread(nearest: NDArray[np.int16], weights: Matrix, values: Matrix) -> Matrix:
    means = np.zeros((len(nearest), values.shape[1]), np.float32)
    for row in range(len(nearest)):
        for link in range(nearest.shape[1]):
            weight, mark = weights[row, link], nearest[row, link]
            for column in range(values.shape[1]):
                means[row, column] += weight * values[mark, column]
    return means
