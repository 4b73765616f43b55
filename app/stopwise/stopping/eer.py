"""Stop when the model expects even the best item's answer to lower its error by less than gamma."""

from collections import deque
from statistics import fmean

import numpy as np

from stopwise.contract.spec import QueueSettings
from stopwise.core.learning import Training
from stopwise.core.planner import MAX_CANDIDATES
from stopwise.core.rule import Gauge, Tally, Terms
from stopwise.queues.events import Measured
from stopwise.sampling.active import Active
from stopwise.sampling.eer import SHORTLIST, expected_gains
from stopwise.stopping.never import Never

_SIGNAL = "expected_gain"


class ExpectedErrorReduction(Never):
    window = 10
    """Readings that are averaged. One alone swings by far more than gamma."""

    def __init__(self, terms: Terms) -> None:
        super().__init__(terms)
        self._gains: deque[float] = deque(maxlen=self.window)

    @classmethod
    def gauge(cls) -> Gauge:
        return _best_gain

    def notice(self, measured: Measured) -> None:
        if _SIGNAL in measured.signals:
            self._gains.append(measured.signals[_SIGNAL])

    def should_stop(self, tally: Tally) -> bool:
        # A young model may claim no error, but its labels cannot show one below 1/size. This is that slope.
        least_gain = self.unit / (tally.size + 1) ** 2
        return len(self._gains) == self.window and max(fmean(self._gains), least_gain) < self.gamma


def _best_gain(training: Training) -> dict[str, float]:
    asked = np.append(training.items, training.refused)
    candidates = training.order[~np.isin(training.order, asked)][:MAX_CANDIDATES]
    if not len(candidates) or len(np.unique(training.labels)) < 2:
        return {}
    by_margin = Active(QueueSettings.model_construct(dataset=""))  # It reads no setting.
    return {_SIGNAL: float(expected_gains(training, by_margin.rank(training, candidates, SHORTLIST)).max())}


METHOD = ExpectedErrorReduction
