"""From the signals of one checkpoint to a forecast, by a small network fitted to real labelling runs.

`python -m benchmarks.defaults.fit DATA` rebuilds prior.npz, and `benchmarks.rare.fit` its corrections for
the other metrics.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from stopwise.core.pool import Floats

STRETCHES = np.array([0.25, 0.6, 1.5, 3.0])
"""The horizons of a forecast, as multiples of the labels so far and a few more."""
PASSED_ON = ("size", "seen", "unit", "alike", "mistake", "grain")
"""Signals for the rule, which the network does not read."""
CORRECTIONS = ("weighted", "macro_f1")
_FEW = 4
_EDGE = 0.004


def horizons(size: float) -> Floats:
    return np.asarray(STRETCHES * (size + _FEW))


def to_level(error: Floats) -> Floats:
    """Log odds, kept finite at 0 and 1."""
    return np.log((error + _EDGE) / (1 - error + _EDGE))


def from_level(level: Floats) -> Floats:
    error: Floats = (1 + 2 * _EDGE) / (1 + np.exp(-level)) - _EDGE
    return error.clip(0, 1)


def enriched(signals: Mapping[str, float]) -> dict[str, float]:
    """With the contrasts that a small, firmly regularised network would not find for itself."""
    more = {
        "pool_skill": min(max(signals["risk"] - signals["choice_balance"], -4), 2),
        "surprise": signals["later_loss"] - signals["later_risk"],
        "youth": math.exp(signals["log_seen"] - signals["log_size"]),
        "estimate": (signals["later_loss"] + signals["far_change"]) / 2,
    }
    if "left_out_loss" in signals:
        # Near 1 while the model does no better than naming the commonest class.
        luck = math.exp(2 * min(signals["left_out_loss"] - signals["label_balance"], 0.1))
        guess = math.exp(4 * min(signals["left_out_risk"] - signals["label_balance"], 0.1))
        more |= {"luck": luck, "noise": guess * max(signals["log_size"] - 2.5, 0)}
    return more | dict(signals)


@dataclass(frozen=True)
class Prior:
    names: NDArray[np.str_]
    bounds: Floats
    """The range of each signal in the fitted runs, beyond which the network is not trusted to extrapolate."""
    centre: Floats
    """Also stands in for a signal that a learner does not give."""
    spread: Floats
    hidden: Floats
    """This and `output` have their biases in the last row."""
    output: Floats
    """Rows for the hidden units, then for the signals themselves."""

    def inputs(self, signals: Floats) -> Floats:
        """Standardised rows of signals, NaN for none, each with a 1 for the biases."""
        scores = np.nan_to_num((signals.clip(*self.bounds) - self.centre) / self.spread)
        return np.column_stack([scores, np.ones(len(scores))])

    def outputs(self, inputs: Floats) -> Floats:
        """The error's level, the log of its deviation, and the log of the drop over each further stretch."""
        outputs: Floats = np.hstack([np.tanh(inputs @ self.hidden), inputs]) @ self.output
        return outputs

    def read(self, readings: Sequence[Mapping[str, float]]) -> Floats:
        """The outputs for each set of enriched signals."""
        names = self.names.tolist()
        return self.outputs(
            self.inputs(np.array([[each.get(name, np.nan) for name in names] for each in readings]))
        )

    def forecast(self, signals: Mapping[str, float]) -> dict[str, float]:
        """What the gauge logs, so that a later prior never changes what an old log means."""
        signals = enriched(signals)
        level, log_deviation, *log_drops = self.read([signals])[0]
        gains = {f"gain_{at}": gain for at, gain in enumerate(np.exp(log_drops).cumsum())}
        kept = {name: signals[name] for name in PASSED_ON if name in signals}
        forecast = {**kept, "level": level, "deviation": np.exp(log_deviation), **gains}
        return {f"auto_{name}": float(f"{value:.6g}") for name, value in forecast.items()}


class Correction(Prior):
    """For another metric. It adds to the outputs of the general prior, which has seen many more runs."""

    def read(self, readings: Sequence[Mapping[str, float]]) -> Floats:
        return shipped().read(readings) + super().read(readings)


@cache
def shipped(name: str = "prior") -> Prior:
    with (files(__package__) / f"{name}.npz").open("rb") as file, np.load(file) as arrays:
        return (Correction if name in CORRECTIONS else Prior)(**arrays)


def prior_for(signals: Mapping[str, float]) -> Prior:
    if "macro_f1" not in signals:
        return shipped()
    return shipped("macro_f1" if signals["macro_f1"] else "weighted")


@dataclass(frozen=True)
class Forecast:
    """Errors and gains are in `unit`s: the mean weight of a mistake, which is 1 unless weights are given."""

    size: int
    seen: int
    unit: float
    level: float
    deviation: float
    gains: tuple[float, ...]
    """The expected drop in error at each of `horizons(size)`."""
    alike: float = 0.0
    """The share of distinct items whose features equal another's."""
    mistake: float = 1.0
    """The loss of a typical mistake on a random draw."""
    grain: float = 1.0
    """The error, in units, if every draw were such a mistake. The greater it is, the less draws tell."""

    @classmethod
    def logged(cls, signals: Mapping[str, float]) -> "Forecast":
        size, seen, unit, level, deviation = (
            signals[f"auto_{name}"] for name in ("size", "seen", "unit", "level", "deviation")
        )
        gains = tuple(signals[f"auto_gain_{at}"] for at in range(len(STRETCHES)))
        more = {"alike": 0.0, "mistake": unit, "grain": 1.0}
        more = {name: signals.get(f"auto_{name}", default) for name, default in more.items()}
        return cls(int(size), int(seen), unit, level, deviation, gains, **more)
