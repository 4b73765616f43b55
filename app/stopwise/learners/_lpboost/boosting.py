"""Column generation for two classes: Algorithms 2 and 3 of the thesis."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stopwise.core.pool import Features, Floats, Indices
from stopwise.learners._lpboost.ensemble import NONE, Ensemble, any_found, nothing_found
from stopwise.learners._lpboost.program import MOST_CLASSIFIERS, Program
from stopwise.learners._lpboost.regions import Bytes, Regions
from stopwise.learners._lpboost.relations import best_relation, compass, in_direction
from stopwise.learners._lpboost.simple import Thresholds

LEAST_GAIN = 0.01
_TIE_BREAK = 1e-3


class Booster:
    """Keeps its weak classifiers and its basis from one nu to the next."""

    def __init__(
        self,
        features: Features,
        rows: Indices,
        positive: NDArray[np.bool_],
        directions: int = 0,
        program: type[Program] = Program,
    ) -> None:
        """`directions` is 4 for relations A, 8 for relations B and 0 for simple weak classifiers alone."""
        self._rows, self._positive, self._directions = rows, positive, directions
        self._signs = np.where(positive, 1.0, -1.0)
        self._regions = Regions.of(features)
        # Being far from a reference feature has no place in the image, so it cannot be a detection.
        self._thresholds = Thresholds(features.matrix[rows], both_sides=self._regions is None)
        self._program = program(len(rows))
        self._places = nothing_found(MOST_CLASSIFIERS if directions else 0, len(rows))
        self.classifiers: list[tuple[Any, ...]] = []
        for fires in (True, False):
            self._add((0, np.inf, not fires, NONE, 0), np.full(len(rows), fires))

    def run(self, nu: float, tolerance: float) -> Ensemble:
        """At most a share `nu` of the examples may fall short of the margin.

        Stops when no weak classifier beats the program's edge by the share `tolerance` of it, or by
        LEAST_GAIN. No further ones could raise the soft margin by more than that.
        """
        self._program.cap_weights(nu)
        while True:
            weights, self.edge = self._program.solve()
            if len(self.classifiers) == MOST_CLASSIFIERS:
                break
            # Most weights are zero, so many thresholds tie; prefer the one that suits all examples.
            classifier, fires, places = self._best((weights + _TIE_BREAK / len(weights)) * self._signs)
            gain = 1 - 2 * weights[fires != self._positive].sum() - self.edge
            if gain <= max(tolerance * self.edge, LEAST_GAIN):
                break
            if places is not None:
                self._places[len(self.classifiers)] = places
            self._add(classifier, fires)
        return Ensemble.of(self.classifiers, self._program.votes())

    def _add(self, classifier: tuple[Any, ...], fires: NDArray[np.bool_]) -> None:
        self.classifiers.append(classifier)
        self._program.add(fires != self._positive)

    def _best(self, signed_weights: Floats) -> tuple[tuple[Any, ...], NDArray[np.bool_], Bytes | None]:
        feature, threshold, above = simple = self._thresholds.best(signed_weights)
        fires = (self._thresholds.columns[feature] > threshold) == above
        if not (self._directions and self._regions):
            return (*simple, NONE, 0), fires, None

        places = nothing_found(len(fires))
        places[fires] = self._regions.detect(self._rows[fires], feature, threshold)
        earlier = self._places[: len(self.classifiers), fires]
        anchor, direction, weight = best_relation(
            np.ascontiguousarray(earlier), places[fires], compass(self._directions), signed_weights[fires]
        )
        if weight <= signed_weights[fires].sum() + 1e-9:
            return (*simple, NONE, 0), fires, places
        places = in_direction(self._places[anchor], places, direction, self._directions)
        return (*simple, anchor, direction), any_found(places), places
