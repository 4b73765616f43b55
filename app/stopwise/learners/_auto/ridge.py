"""Least-squares classifiers. Each row's score from the fit without it comes at no extra cost."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from stopwise.core.pool import Floats, Indices
from stopwise.core.space import squared_distances
from stopwise.learners._auto.scale import Matrix

_BLOCK = 64


def matern(distances: NDArray[np.floating], length: float) -> NDArray[np.floating]:
    scaled = distances * (-1 / length)
    similarity: NDArray[np.floating] = np.exp(scaled)
    similarity *= np.subtract(1, scaled, out=scaled)
    return similarity


def linear(points: Matrix, targets: Floats, weights: Floats, ridge: float) -> tuple[Matrix, Floats]:
    """Coefficients, with the intercept last, and the leave-one-out scores."""
    roots = np.sqrt(weights)[:, None]
    coefficients, left_out = _linear(
        np.column_stack([points, np.ones(len(points))]) * roots, targets * roots, ridge
    )
    return coefficients, left_out / roots


def _linear(design: Floats, targets: Floats, ridge: float) -> tuple[Matrix, Floats]:
    if len(design) < design.shape[1]:
        root = _inverse_root(design @ design.T, ridge)
        dual = root.T @ (root @ targets)
        return (design.T @ dual).astype(np.float32), targets - dual / _column_squares(root)[:, None]
    root = _inverse_root(design.T @ design, ridge)
    whitened = root @ design.T
    turned = whitened @ targets
    left_out = targets - (targets - whitened.T @ turned) / (1 - _column_squares(whitened))[:, None]
    return (root.T @ turned).astype(np.float32), left_out


class Kernels:
    """Kernel ridge at several length scales, extended as labels arrive.

    It works through the rows in fixed blocks and keeps the finished ones, so a fit does the very same
    arithmetic whether or not it can skip some.
    """

    def __init__(self, settings: Sequence[tuple[float, float]]) -> None:
        self._settings = settings
        self._items, self._weights = np.empty(0, np.int64), np.empty(0)
        self._blocks: list[list[Floats]] = []
        """For each block and setting, those rows of the inverse of the Cholesky factor."""

    def fit(
        self, items: Indices, points: Matrix, targets: Floats, weights: Floats
    ) -> list[tuple[Floats, Floats]]:
        """For each setting, the coefficients of the rows and their leave-one-out scores."""
        shared = min(len(items), len(self._items))
        differs = np.flatnonzero(
            (items[:shared] != self._items[:shared]) | (weights[:shared] != self._weights[:shared])
        )
        blocks = self._blocks[: (differs[0] if len(differs) else shared) // _BLOCK]
        wide = points.astype(float)
        for start in range(len(blocks) * _BLOCK, len(items), _BLOCK):
            distances = np.sqrt(squared_distances(wide[: start + _BLOCK], wide[start : start + _BLOCK]))
            noise = 1 / weights[start : start + _BLOCK]
            blocks.append(
                [
                    _extend([block[at] for block in blocks], matern(distances, length) + 1, ridge * noise)
                    for at, (length, ridge) in enumerate(self._settings)
                ]
            )
        # A look back at an earlier model leaves the longer work in place.
        if len(differs) or len(items) > len(self._items):
            self._items, self._weights, self._blocks = items.copy(), weights.copy(), blocks

        fits = []
        for at in range(len(self._settings)):
            dual, precision = np.zeros_like(targets), np.zeros(len(items))
            for block in blocks:
                end = block[at].shape[1]
                dual[:end] += block[at].T @ (block[at] @ targets[:end])
                precision[:end] += _column_squares(block[at])
            fits.append((dual, targets - dual / precision[:, None]))
        return fits


def on_support(
    settings: Sequence[tuple[float, float]],
    points: Matrix,
    targets: Floats,
    weights: Floats,
    support: Indices,
    judged: Indices,
) -> list[tuple[Floats, Floats]]:
    """`Kernels.fit` on the `support` rows, with held-out scores for the `judged` rows. Both are ascending."""
    fits = Kernels(settings).fit(support, points[support], targets[support], weights[support])
    distances = np.sqrt(squared_distances(points[judged], points[support]))
    scored = []
    for (length, _), (dual, left_out) in zip(settings, fits, strict=True):
        # A row outside the support is held out as it is.
        scores = (matern(distances, length) + 1) @ dual
        scores[np.isin(judged, support)] = left_out[np.isin(support, judged)]
        scored.append((dual, scores))
    return scored


def _extend(earlier: list[Floats], similarity: NDArray[np.floating], ridge: Floats) -> Floats:
    """The next rows of the inverse factor, given the new rows' similarity to all so far, themselves last."""
    start = len(earlier) * _BLOCK
    rest, back = similarity[start:].astype(float), np.zeros(similarity.shape)
    for rows in earlier:
        explained = rows @ similarity[: rows.shape[1]]
        rest -= explained.T @ explained
        back[: rows.shape[1]] -= rows.T @ explained
    back[start:] = np.eye(len(rest))
    return _inverse_root(rest, ridge) @ back.T


def _inverse_root(gram: Floats, ridge: float | Floats) -> Floats:
    factor = np.linalg.cholesky(gram + ridge * np.eye(len(gram)))
    root: Floats = lapack.dtrtri(factor, lower=True)[0]
    return root


def _column_squares(matrix: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->j", matrix, matrix)
    return squares
