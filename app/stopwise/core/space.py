"""Distances between items that need no labels, and mean the same on unscaled tables as on embeddings."""

import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from stopwise.core.pool import Features, Floats, Indices

Points = NDArray[np.float32]
Value = TypeVar("Value")
Real = TypeVar("Real", np.float32, np.float64)

_SAMPLE = 1_000
_DIMENSIONS = 95
_NEIGHBOURS = 4
_FARTHEST = 1e3
_REMEMBERED = 50_000


def per_pool(make: Callable[[Features], Value]) -> Callable[[Features], Value]:
    """Remember the result for as long as the features live."""
    made: dict[int, Value] = {}

    @wraps(make)
    def remembered(features: Features) -> Value:
        if id(features) not in made:
            made[id(features)] = make(features)
            weakref.finalize(features, made.pop, id(features), None)
        return made[id(features)]

    return remembered


def sample_of(features: Features) -> Indices:
    return np.sort(np.random.default_rng(0).choice(len(features), min(len(features), _SAMPLE), replace=False))


def chunks(count: int, size: int = 1_024) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def squared_distances(left: NDArray[Real], right: NDArray[Real]) -> NDArray[Real]:
    gaps: NDArray[Real] = left @ right.T
    gaps *= -2
    gaps += np.einsum("ij,ij->i", left, left)[:, None]
    gaps += np.einsum("ij,ij->i", right, right)
    return np.maximum(gaps, 0, out=gaps)


@dataclass(frozen=True)
class Scaling:
    """Puts columns on a like scale, on which two items are a squared distance of 1 apart on average."""

    centre: Points
    factor: Points

    def __call__(self, features: Features, rows: Indices) -> Points:
        with np.errstate(over="ignore"):
            points: Points = features.matrix[rows] - self.centre
            points *= self.factor
        return np.clip(points, -_FARTHEST, _FARTHEST, out=points)


@per_pool
def scaling_of(features: Features) -> Scaling:
    sample = features.matrix[sample_of(features)].astype(np.float64)
    deviation = sample.std(axis=0)
    # The deviation alone blows up rare levels and edge pixels; the range alone flattens long tails.
    spread = np.sqrt(deviation * np.ptp(sample, axis=0))
    factor = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-30)
    factor /= np.sqrt(2 * np.square(deviation * factor).sum()) or 1
    return Scaling(sample.mean(axis=0).astype(np.float32), factor.astype(np.float32))


class Projection:
    """A pool's main directions, and how isolated an item is among its items."""

    def __init__(self, features: Features) -> None:
        self._pool = weakref.ref(features)
        self._scaling = scaling_of(features)
        scaled = self._scaling(features, sample_of(features))
        self._axes = main_axes(scaled, _DIMENSIONS, 2, 0) if scaled.shape[1] > _DIMENSIONS else None
        self._landmarks = self._project(scaled)
        reach = self._reach(self._landmarks)
        self._usual, self._spread = float(reach.mean()), max(float(reach.std()), 0.1)
        # A large pool is seen through a moving window, so its rows seldom come twice.
        is_small = len(features) <= _REMEMBERED
        self._located = self._measure(features, np.arange(len(features))) if is_small else None

    def locate(self, features: Features, rows: Indices) -> tuple[Points, Floats]:
        """Each row's point, and its isolation in standard deviations from the pool's mean."""
        if self._located and features is self._pool():
            return self._located[0][rows], self._located[1][rows]
        return self._measure(features, rows)

    def _measure(self, features: Features, rows: Indices) -> tuple[Points, Floats]:
        points, reach = np.empty((len(rows), self._landmarks.shape[1]), np.float32), np.empty(len(rows))
        for part in chunks(len(rows)):
            points[part] = self._project(self._scaling(features, rows[part]))
            reach[part] = self._reach(points[part])
        return points, np.clip((reach - self._usual) / self._spread, -3, 3)

    def _project(self, scaled: Points) -> Points:
        if self._axes is None:
            return scaled
        # What the axes leave out is kept as one length, since scattered junk lies mostly there.
        points = scaled @ self._axes
        rest = np.einsum("ij,ij->i", scaled, scaled) - np.einsum("ij,ij->i", points, points)
        return np.column_stack([points, np.sqrt(np.maximum(rest, 0))])

    def _reach(self, points: Points) -> Floats:
        """The log of the squared distance to the few nearest landmarks."""
        gaps = squared_distances(points, self._landmarks)
        # A landmark is not its own neighbour.
        gaps[gaps < 1e-5] = 1
        count = min(_NEIGHBOURS, gaps.shape[1])
        gaps.partition(count - 1, axis=1)
        reach: Floats = np.log(gaps[:, :count].mean(axis=1, dtype=np.float64))
        return reach


space_of = per_pool(Projection)


def main_axes(points: Points, count: int, rounds: int, seed: int) -> Points:
    """Orthonormal axes that hold most of the variance, by subspace iteration."""
    axes = np.random.default_rng(seed).standard_normal((points.shape[1], count), np.float32)
    for _ in range(rounds):
        axes = np.linalg.qr(points.T @ (points @ axes))[0]
    return np.ascontiguousarray(axes, np.float32)
