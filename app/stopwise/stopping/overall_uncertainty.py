"""Overall uncertainty (Zhu et al.): stop when the predictions' mean entropy is low."""

import numpy as np

from stopwise.stopping._watch import Snapshot, Watcher


class OverallUncertainty(Watcher):
    signal = "overall_entropy"
    rounds = 1
    threshold = 0.05

    @staticmethod
    def read(snapshots: list[Snapshot]) -> float:
        chances = snapshots[0].probabilities
        entropy = -np.sum(chances * np.log(np.maximum(chances, 1e-300)), axis=1)
        return float(entropy.mean() / np.log(chances.shape[1]))

    def is_settled(self, reading: float) -> bool:
        return reading < self.threshold


METHOD = OverallUncertainty
