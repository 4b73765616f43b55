"""The human labels that each way of going on would take. A poor guess costs labels, never the guarantee."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.special import betaincinv, expit, gammaincinv, logit, ndtri

from stopwise.core.ledger import Ledger
from stopwise.core.pool import Floats

_TOLERANCES = np.array([0, 1, 2, 3, 5, 8, 12, 20, 30, 50, 80])
_QUANTILES = (np.arange(20) + 0.5) / 20
_DOUBT = 0.4
"""The standard deviation, in logs, of the true number of mistakes around the estimate."""
_LEARNING = 0.5
"""Mistakes are taken to fall as the training size to the power of minus this."""
_RECENT = 2_000


def chances_wrong(ledger: Ledger, confidence: Floats, trained_on: int) -> Floats:
    """The model's doubts, corrected by how recent models' stamped predictions have fared."""
    recent = islice(reversed(ledger.labels.values()), _RECENT)
    stamped = [(ledger.stamps[label.item], label.name) for label in recent if label.item in ledger.stamps]
    design = _design(np.array([stamp.confidence for stamp, _ in stamped]))
    wrong = np.array([stamp.prediction != name for stamp, name in stamped])
    weight = np.array([min((stamp.trained_on + 1) / (trained_on + 1), 1) for stamp, _ in stamped])

    # Logistic regression by damped Newton steps, drawn towards taking the model at its word.
    honest, pull = np.array([0.0, 1.0]), np.diag([2.0, 16.0])
    fitted = honest
    for _ in range(12):
        chance = expit(design @ fitted)
        slope = design.T @ (weight * (wrong - chance)) - pull @ (fitted - honest)
        step = np.linalg.solve((design.T * weight * chance * (1 - chance)) @ design + pull, slope)
        fitted = fitted + step / max(1, 3 * np.abs(step).max())
    chances: Floats = expit(_design(confidence) @ np.maximum(fitted, [-np.inf, 0]))
    return chances


def _design(confidence: Floats) -> Floats:
    return np.column_stack([np.ones(len(confidence)), logit(np.clip(1 - confidence, 1e-4, 1 - 1e-4))])


@dataclass(frozen=True)
class Effort:
    chances: Floats
    """Of being wrong, ascending, for a fair sample of the unlabelled items."""
    ranked: int
    allowed: int
    risk: float

    def with_audit_now(self) -> tuple[float, int]:
        """The labels that an audit and the rest would take, and the tolerance that makes them fewest."""
        return self._after(0, 1.0)

    def with_more_training(self, trained_on: int) -> float:
        """The same if people first label some of the hardest items, which the model learns from."""
        size = trained_on + 10
        counts = {min(int(size * 0.1 * (1 << doublings)), self.ranked) for doublings in range(14)}
        return min(more + self._after(more, (size / (size + more)) ** _LEARNING)[0] for more in counts)

    def least_sample(self) -> float:
        return float(self.ranked * betaincinv(1, self.allowed + 1, 1 - self.risk))

    def _after(self, more: int, shrink: float) -> tuple[float, int]:
        ranked = self.ranked - more
        if ranked <= self.allowed:
            return 0.0, 0
        each = self.ranked / len(self.chances)
        mistakes = self.chances.cumsum() * each * shrink
        sampled = betaincinv(_TOLERANCES + 1, self.allowed + 1, 1 - self.risk)[:, None]
        # Sampled mistakes come as a Poisson process along the ranking.
        reach = (
            gammaincinv(_TOLERANCES[:, None] + 1, _QUANTILES)
            / sampled
            * np.exp(_DOUBT * ndtri(_QUANTILES) / 2)
        )
        kept = np.clip(np.searchsorted(mistakes, reach) * each, self.allowed, ranked)
        labels = (ranked - (1 - sampled) * kept).mean(axis=1)
        return float(labels.min()), int(_TOLERANCES[labels.argmin()])
