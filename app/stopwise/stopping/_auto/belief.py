"""The belief about the error now: the forecast, corrected by the random draws."""

from dataclasses import dataclass

import numpy as np

from stopwise.core.pool import Floats
from stopwise.stopping._auto.prior import Forecast, from_level

_STEPS = np.linspace(-9, 9, 145)
_OVERLAP = 0.85
"""Where all labels are draws, the forecast has already taken this much of their news from them."""
_MISLED_DEVIATION = 1.4
"""How far off a forecast's level is when it is misled."""
_OUTGROWN = 1.5
"""Draws lose their force once the model has this many times the labels of the last one that they tested."""


@dataclass
class Draws:
    """Losses on random draws. Those of small, long outgrown models fade."""

    origin: float = 0
    """The labels at which learning began."""
    count: int = 0
    weight: float = 0.0
    squared_weight: float = 0.0
    loss: float = 0.0
    newest: int = 0

    def add(self, trained_on: int, loss: float) -> None:
        weight = (max(trained_on - self.origin, 0) + 1.0) ** 2
        self.count += 1
        self.newest = max(self.newest, trained_on)
        self.weight += weight
        self.squared_weight += weight**2
        self.loss += weight * loss

    def worth(self, size: int) -> float:
        """As how many draws they count for the model of so many labels."""
        if not self.weight:
            return 0.0
        tested, now = (max(labels - self.origin, 0) + 1 for labels in (self.newest, size))
        return min(_OUTGROWN * tested / now, 1) ** 2 * self.weight**2 / self.squared_weight


class Belief:
    def __init__(self, forecast: Forecast, draws: Draws, misled: float = 0.0) -> None:
        """`misled` is the chance that this run is too unlike the forecast's fitted ones."""
        wide = np.hypot(forecast.deviation, _MISLED_DEVIATION)
        shifts = _STEPS * (forecast.deviation + misled * (wide - forecast.deviation))
        self._errors, prior = from_level(forecast.level + shifts), _student(shifts / forecast.deviation)
        if misled:
            prior = (1 - misled) * prior + misled * _student(shifts / wide)
        log_weights = np.log(prior)
        if draws.weight:
            trust = 1 - (1 - misled) * _OVERLAP * min(draws.count / forecast.size, 1)
            count = trust * draws.worth(forecast.size)
            rate = min(draws.loss / draws.weight / forecast.mistake, 1)
            errors = (self._errors / forecast.grain).clip(1e-4 / forecast.grain, 1 - 1e-4)
            log_weights = log_weights + count * (rate * np.log(errors) + (1 - rate) * np.log1p(-errors))
        weights = np.exp(log_weights - log_weights.max())
        self._weights = weights / weights.sum()
        self.mean = float(self._weights @ self._errors)
        self.surprise = (self.mean + 1e-4) / (float(prior @ self._errors) + 1e-4)
        """How many times larger the error is than forecast."""

    def interval(self) -> tuple[float, float]:
        """The central 90%."""
        low, high = np.interp([0.05, 0.95], self._weights.cumsum() - self._weights / 2, self._errors)
        return min(float(low), self.mean), max(float(high), self.mean)


def _student(steps: Floats) -> Floats:
    """With 5 degrees of freedom: heavy tails let the draws overrule a forecast that is far off."""
    weights: Floats = (1 + steps**2 / 5) ** -3
    return weights / float(weights.sum())
