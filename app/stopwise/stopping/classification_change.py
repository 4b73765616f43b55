"""Classification change (Zhu et al.): stop when a round changes no prediction."""

import numpy as np

from stopwise.stopping._watch import Snapshot, Watcher


class ClassificationChange(Watcher):
    signal = "changed_share"
    rounds = 2
    threshold = 0.0

    @staticmethod
    def read(snapshots: list[Snapshot]) -> float:
        earlier, later = snapshots
        return float(np.mean(earlier.predictions != later.predictions))

    def is_settled(self, reading: float) -> bool:
        return reading <= self.threshold


METHOD = ClassificationChange
