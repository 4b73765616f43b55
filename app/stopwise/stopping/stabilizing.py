"""Stabilizing predictions (Bloodgood and Vijay-Shanker): stop when consecutive models nearly agree."""

from itertools import pairwise

import numpy as np

from stopwise.stopping._watch import Snapshot, Watcher


class Stabilizing(Watcher):
    signal = "kappa"
    rounds = 4
    threshold = 0.99

    @staticmethod
    def read(snapshots: list[Snapshot]) -> float | None:
        # Models that name one class for everything agree without having learned anything.
        if not all(np.ptp(snapshot.predictions) for snapshot in snapshots):
            return None
        return float(np.mean([_kappa(*pair) for pair in pairwise(snapshots)]))

    def is_settled(self, reading: float) -> bool:
        return reading >= self.threshold


def _kappa(earlier: Snapshot, later: Snapshot) -> float:
    """Cohen's agreement beyond chance."""
    items, classes = later.probabilities.shape
    first, second = (np.bincount(side.predictions, minlength=classes) / items for side in (earlier, later))
    return float(1 - np.mean(earlier.predictions != later.predictions) / (1 - first @ second))


METHOD = Stabilizing
