"""Scores texts by their words and word pairs, the rare ones included."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import cho_factor, lapack
from scipy.sparse.linalg import norm

from stopwise.core.pool import Features, Floats, Indices
from stopwise.core.space import chunks, scaling_of

_DENSE_WEIGHT = 0.5
"""Of the ordinary features beside the words."""
_RIDGE = 5.5
_BALANCE = 20
"""Together, the finds weigh this many times as much as the other labels."""
_MOST_OF_A_KIND = 600


class Words:
    """TF-IDF over the whole pool. A term of one text links it to no other, and is left out."""

    def __init__(self, features: Features) -> None:
        self._features, self._scaling = features, scaling_of(features)
        terms, spread = np.unique(features.extras["words"][:, 0], return_counts=True)
        self._terms = terms[spread > 1]
        self._idf = (np.log((1 + len(features)) / (1 + spread[spread > 1])) + 1).astype(np.float32)
        self._rows = self._weighted(features)
        self.typicality: Floats = self._rows @ self._rows.mean(axis=0)
        """Each text's mean likeness to the others."""

    def likeness(self, text: Features) -> Floats:
        likeness: Floats = self._rows @ self._weighted(text).toarray()[0]
        return likeness

    def scores(self, items: Indices, is_find: NDArray[np.bool_], rows: Indices) -> Floats:
        """By ridge regression: that of each of `items` when it is left out, and then those of `rows`."""
        used = np.concatenate([_thinned(np.flatnonzero(is_find)), _thinned(np.flatnonzero(~is_find))])
        known, finds = self._rows[items[used]], np.count_nonzero(is_find[used])
        weights = np.where(is_find[used], _BALANCE / finds, 1 / (len(used) - finds))
        weights *= len(items) / weights.sum()
        points = self._scaling(self._features, items[used])
        gram = (known @ known.T).toarray() + _DENSE_WEIGHT * points @ points.T + 1 + np.diag(_RIDGE / weights)
        inverse = np.triu(lapack.dpotri(cho_factor(gram, check_finite=False)[0])[0])
        inverse += np.triu(inverse, 1).T
        targets = np.where(is_find[used], 1.0, -1.0)
        dual = inverse @ targets

        scored, of_dense = np.append(items, rows), (_DENSE_WEIGHT * dual @ points).astype(np.float32)
        scores: Floats = (self._rows[scored] @ (known.T @ dual.astype(np.float32))).astype(float)
        for part in chunks(len(scored)):
            scores[part] += self._scaling(self._features, scored[part]) @ of_dense
        # Leaving a find out moves the intercept too, which is no news about that find.
        moved = inverse.sum(axis=1) * dual / inverse.diagonal()
        scores[used] = targets - dual / inverse.diagonal() - dual.sum() + moved
        return scores

    def _weighted(self, features: Features) -> sparse.csr_array:
        terms, counts = features.extras["words"].T
        width = max(terms.max(initial=0), self._terms.max(initial=0)) + 1
        parts = 1 + np.log(counts, dtype=np.float32), terms.copy(), features.extras["word_offsets"]
        rows = sparse.csr_array(parts, (len(features), width))[:, self._terms]
        rows.data *= self._idf[rows.indices]
        rows.data /= np.repeat(norm(rows, axis=1), np.diff(rows.indptr))
        return rows


def _thinned(places: Indices) -> Indices:
    steps = np.linspace(0, len(places) - 1, min(len(places), _MOST_OF_A_KIND))
    return places[steps.round().astype(np.int64)]
