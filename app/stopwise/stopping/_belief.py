"""A Bayesian belief over learning curves, updated by one random label at a time."""

from dataclasses import dataclass

import numpy as np

from stopwise.core.pool import Floats, Indices
from stopwise.stopping._curves import FAMILIES, MIN_GAMMA, scaled_rates

_FLOORS = 150


@dataclass(frozen=True)
class Curves:
    """Learning curves, grouped by family."""

    start: float
    floor: Floats
    rate: Floats
    family_ends: Indices

    @classmethod
    def grid(cls, start: float, gamma: float) -> "Curves":
        """Every admissible curve that falls from `start`. The fastest always are, whatever gamma is."""
        gamma = min(max(gamma, MIN_GAMMA), start / 2)
        all_floors = start * np.arange(_FLOORS) / _FLOORS
        floors, rates = [], []
        for family in FAMILIES:
            rate = np.outer((start - all_floors) / gamma, scaled_rates(family))
            admissible = rate >= family.min_rate
            floors.append(all_floors[admissible.nonzero()[0]])
            rates.append(rate[admissible])
        return cls(start, np.concatenate(floors), np.concatenate(rates), np.cumsum([len(r) for r in rates]))

    def error(self, size: float | Floats) -> Floats:
        """Each curve's error at `size`; a column of sizes gives a row for each."""
        shapes = [
            family.shape(size, rate)
            for family, rate in zip(FAMILIES, self._by_family(self.rate), strict=True)
        ]
        errors: Floats = self.floor + (self.start - self.floor) * np.concatenate(shapes, axis=-1)
        return errors

    def best_stops(self, gamma: float) -> Floats:
        scale = (self.start - self.floor) / max(gamma, MIN_GAMMA)
        rates = self._by_family(self.rate / scale)
        stops = [family.best_stop(rate) for family, rate in zip(FAMILIES, rates, strict=True)]
        return np.asarray(scale * np.concatenate(stops))

    def take(self, chosen: Indices) -> "Curves":
        """The curves at ascending positions."""
        return Curves(
            self.start, self.floor[chosen], self.rate[chosen], np.searchsorted(chosen, self.family_ends)
        )

    def _by_family(self, values: Floats) -> list[Floats]:
        first, second, _ = self.family_ends
        return [values[:first], values[first:second], values[second:]]


class Belief:
    def __init__(self, curves: Curves) -> None:
        self.curves = curves
        counts = np.diff(curves.family_ends, prepend=0)
        self.weights = np.repeat(1 / np.maximum(counts, 1), counts) / np.count_nonzero(counts)
        self._errors: dict[int, Floats] = {}

    def errors(self, size: int) -> Floats:
        # Consecutive labels ask about the same few sizes.
        if size not in self._errors:
            if len(self._errors) >= 4:
                del self._errors[next(iter(self._errors))]
            self._errors[size] = self.curves.error(size)
        return self._errors[size]

    def update(self, size: int, loss: float) -> None:
        """Take in the loss, from 0 to 1, of the model of `size` labels on a random item."""
        errors = self.errors(size)
        if loss in (0, 1):
            weights = self.weights * (errors if loss else 1 - errors)
        else:
            weights = self.weights * errors**loss * (1 - errors) ** (1 - loss)
        # The floor keeps arithmetic off denormal numbers, and lets any curve recover.
        self.weights = np.maximum(weights / weights.sum(), 1e-200)

    def expected_error(self, size: int) -> float:
        return float(np.einsum("i,i", self.weights, self.errors(size)))

    def interval(self, size: int) -> tuple[float, float]:
        """The central 90% of the error at `size`, to the nearest 1/4096."""
        mass = np.bincount((self.errors(size) * 4096 + 0.5).astype(np.int64), self.weights).cumsum()
        low, high = np.searchsorted(mass, [0.05, 0.95]) / 4096
        return float(low), float(high)

    def sample(self, count: int) -> Curves:
        """Equally likely curves that stand for the belief."""
        return self.curves.take(np.searchsorted(self.weights.cumsum(), (np.arange(count) + 0.5) / count))
