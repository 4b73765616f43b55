"""EMOC that counts changed decisions in place of changed scores (the paper's Eq. S2)."""

import numpy as np

from stopwise.core.jit import kernel
from stopwise.core.pool import Floats
from stopwise.sampling._posterior import Posterior
from stopwise.sampling._ranking import margins
from stopwise.sampling.emoc import Emoc


class DecisionEmoc(Emoc):
    def change(self, posterior: Posterior, chances: Floats) -> Floats:
        scores = posterior.scores
        return _flips(posterior.covariance(), posterior.deviation**2, scores, margins(scores), chances)


@kernel
def _flips(covariance: Floats, variance: Floats, scores: Floats, gaps: Floats, chances: Floats) -> Floats:
    """For each row, the expected share of rows whose decision its answer would change."""
    count, classes = scores.shape
    decisions = scores.argmax(axis=1)
    expected, moved = np.zeros(count), np.empty(classes)
    for asked in range(count):
        most = 2 + scores[asked].max() - scores[asked].min()
        for row in range(count):
            gain = covariance[asked, row] / variance[asked]
            if abs(gain) * most < gaps[row]:
                continue
            # All classes move towards -1, and then the answer's alone by 2 x gain.
            now, rival, first, second = decisions[row], -1, -np.inf, -np.inf
            for column in range(classes):
                moved[column] = scores[row, column] - gain * (1 + scores[asked, column])
                if column != now:
                    second = max(second, min(first, moved[column]))
                    rival = column if moved[column] > first else rival
                    first = max(first, moved[column])
            for answer in range(classes):
                if answer == now:
                    flips = first > moved[now] + 2 * gain
                else:
                    flips = max(second if answer == rival else first, moved[answer] + 2 * gain) > moved[now]
                expected[asked] += chances[asked, answer] * flips / count
    return expected


METHOD = DecisionEmoc
