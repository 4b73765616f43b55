"""The belief about the error now: the forecast, corrected by the random draws."""

from dataclasses import dataclass

import numpy as np

from stopwise.stopping._auto.prior import Forecast, from_level

_STEPS = np.linspace(-9, 9, 145)
# Student's t with 5 degrees of freedom: heavy tails let the draws overrule a forecast that is far off.
_LOG_PRIOR = -3 * np.log1p(_STEPS**2 / 5)
_OVERLAP = 0.85
"""Where all labels are draws, the forecast has already taken this much of their news from them."""


@dataclass
class Draws:
    """Losses on random draws. Those of small, long outgrown models fade."""

    count: int = 0
    weight: float = 0.0
    squared_weight: float = 0.0
    loss: float = 0.0

    def add(self, trained_on: int, loss: float) -> None:
        weight = (trained_on + 1.0) ** 2
        self.count += 1
        self.weight += weight
        self.squared_weight += weight**2
        self.loss += weight * loss


class Belief:
    def __init__(self, forecast: Forecast, draws: Draws) -> None:
        self._errors = from_level(forecast.level + forecast.deviation * _STEPS)
        log_weights = _LOG_PRIOR
        if draws.weight:
            trust = 1 - _OVERLAP * min(draws.count / forecast.size, 1)
            count = trust * draws.weight**2 / draws.squared_weight
            rate = min(draws.loss / draws.weight / forecast.unit, 1)
            errors = self._errors.clip(1e-4, 1 - 1e-4)
            log_weights = log_weights + count * (rate * np.log(errors) + (1 - rate) * np.log1p(-errors))
        weights = np.exp(log_weights - log_weights.max())
        self._weights = weights / weights.sum()
        self.mean = float(self._weights @ self._errors)
        unaided = np.exp(_LOG_PRIOR)
        self.surprise = (self.mean + 1e-4) / (float(unaided @ self._errors / unaided.sum()) + 1e-4)
        """How many times larger the error is than forecast."""

    def interval(self) -> tuple[float, float]:
        """The central 90%."""
        low, high = np.interp([0.05, 0.95], self._weights.cumsum() - self._weights / 2, self._errors)
        return min(float(low), self.mean), max(float(high), self.mean)
