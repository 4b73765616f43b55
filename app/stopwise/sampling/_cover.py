"""Greedy facility location: picks that stand for many items which no earlier pick stands for."""

import numpy as np

from stopwise.core.space import Points


class Cover:
    def __init__(self, closeness: Points, covered: Points, weights: Points) -> None:
        """`closeness` is between the items, and `covered` is each one's to the nearest label."""
        self._closeness, self._covered, self._weights = closeness, covered, weights
        self.gains: Points = np.maximum(closeness - covered, 0) @ weights
        """How much picking each would raise the weighted closeness of all items to a labelled one."""

    def add(self, pick: int) -> None:
        closeness, covered = self._closeness, self._covered
        raised = np.flatnonzero(closeness[pick] > covered)
        lost = (
            closeness[raised].clip(covered[raised, None], closeness[pick, raised, None])
            - covered[raised, None]
        )
        self.gains -= self._weights[raised] @ lost
        self.gains[pick] = -np.inf
        covered[raised] = closeness[pick, raised]
