"""A strong classifier for two classes: a weighted vote of weak ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stopwise.core.jit import kernel
from stopwise.core.pool import Features, Floats, Indices
from stopwise.learners._lpboost.regions import ABSENT, MOST_DETECTIONS, PLACE, Bytes, Regions
from stopwise.learners._lpboost.relations import in_direction
from stopwise.learners._stored import require_below

NONE = -1
_NEGLIGIBLE = 1e-4


@dataclass(frozen=True)
class Ensemble:
    """Each field has an entry for each weak classifier, which votes +1 where it fires and -1 elsewhere."""

    feature: Indices
    threshold: NDArray[np.float32]
    """Infinite for the two constant classifiers."""
    above: NDArray[np.bool_]
    """Whether it fires above the threshold, not at or below it."""
    anchor: Indices
    """For a geometric one, the earlier classifier from whose detections its own must lie in `direction`."""
    direction: Indices
    weight: Floats

    @classmethod
    def of(cls, classifiers: list[tuple[Any, ...]], weights: Floats) -> "Ensemble":
        """Keeps those that vote, and those that a kept one is anchored to."""
        feature, threshold, above, anchor, direction = map(np.array, zip(*classifiers, strict=True))
        kept = weights > _NEGLIGIBLE
        for index in reversed(range(len(kept))):
            if kept[index] and anchor[index] != NONE:
                kept[anchor[index]] = True
        anchor = np.where(anchor == NONE, NONE, np.cumsum(kept)[anchor] - 1)
        fields: list[Any] = [feature, threshold.astype(np.float32), above, anchor, direction, weights]
        return cls(*(field[kept] for field in fields))

    def margins(self, features: Features, rows: Indices, directions: int) -> Floats:
        """From -1 to 1."""
        votes: Floats = self.fires(features, rows, directions) @ (2 * self.weight) - self.weight.sum()
        return votes

    def fires(self, features: Features, rows: Indices, directions: int) -> NDArray[np.bool_]:
        require_below(self.feature, features.matrix.shape[1], "feature")
        fires = _compare(features.matrix, rows, self.feature, self.threshold, self.above)
        geometric = np.flatnonzero(self.anchor != NONE).tolist()
        if geometric and (regions := Regions.of(features)):
            # Detections cost far more than thresholds, so look only where a whole chain could fire.
            for index in geometric:
                fires[:, index] &= fires[:, self.anchor[index]]
                possible = np.flatnonzero(fires[:, index])
                fires[possible, index] = any_found(self.chain(regions, rows[possible], index, directions)[-1])
        return fires

    def lineage(self, index: int) -> list[int]:
        """A classifier's first anchor, the one anchored to that, and so on up to itself."""
        return [] if index == NONE else [*self.lineage(self.anchor[index]), index]

    def chain(self, regions: Regions, rows: Indices, index: int, directions: int) -> list[Bytes]:
        """The detections of each classifier in the lineage."""
        chain: list[Bytes] = []
        for link in self.lineage(index):
            places = regions.detect(rows, self.feature[link], self.threshold[link])
            chain.append(
                in_direction(chain[-1], places, self.direction[link], directions) if chain else places
            )
        return chain


def nothing_found(*shape: int) -> Bytes:
    return np.full((*shape, MOST_DETECTIONS, PLACE), ABSENT, np.int8)


def any_found(places: Bytes) -> NDArray[np.bool_]:
    return np.asarray((places[:, :, 0] != ABSENT).any(axis=1))


@kernel
def _compare(
    matrix: NDArray[np.float32],
    rows: Indices,
    feature: Indices,
    threshold: NDArray[np.float32],
    above: NDArray[np.bool_],
) -> NDArray[np.bool_]:
    fires = np.empty((len(rows), len(feature)), np.bool_)
    for at, row in enumerate(rows):
        for index in range(len(feature)):
            fires[at, index] = (matrix[row, feature[index]] > threshold[index]) == above[index]
    return fires
