"""Rebuilds the default stop's prior: `python -m benchmarks.defaults.fit DATA`."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import expit

from benchmarks.defaults.lessons import GAMMAS, Lessons, gather
from stopwise.stopping._auto import prior as shipped
from stopwise.stopping._auto.prior import Prior

_HIDDEN, _NETS, _STEPS = 12, 3, 250
_DECAY = 2e-2
_LEVEL, _POLICY = 0.3, 0.3
"""The weights of these two losses, beside that of the gains."""
_SOFTNESS = 0.15
_WIDENING = 1.2
"""The level is missed by this much more on a table that the prior has not seen."""
_ANCHORS = {"level": {"estimate": 0.8}, "drops": {"estimate": 0.4, "far_change": 0.4}}
"""What the weights decay towards: gains go with the error, and with how much the model still changes."""


def fit(lessons: Lessons, base: np.ndarray | None = None, decay: float | np.ndarray = _DECAY) -> Prior:
    """Several small networks, merged into one that gives their mean, or what it adds to `base` outputs.

    The `decay` may differ by output.
    """
    signals = lessons.signals
    centre, spread = np.nanmean(signals, axis=0), np.nanstd(signals, axis=0)
    # A missing "own" stands at 0 and a present one at 1.
    centre[lessons.names == "own"], spread[lessons.names == "own"] = 0, 1
    blank = Prior(lessons.names, np.nanquantile(signals, [0, 1], axis=0), centre, spread, centre, centre)
    nets = [_train(lessons, blank, seed, base, decay) for seed in range(_NETS)]
    direct = np.mean([net.output[_HIDDEN:] for net in nets], axis=0)
    direct[-1, 1] += np.log(_WIDENING)
    output = np.vstack([*(net.output[:_HIDDEN] / _NETS for net in nets), direct])
    return replace(blank, hidden=np.hstack([net.hidden for net in nets]), output=output)


def _train(
    lessons: Lessons, blank: Prior, seed: int, base: np.ndarray | None, decay: float | np.ndarray
) -> Prior:
    """Adam, on all rows at once."""
    inputs = blank.inputs(lessons.signals).astype(np.float32)
    width = inputs.shape[1]
    hidden = np.random.default_rng(seed).normal(0, width**-0.5, (width, _HIDDEN)).astype(np.float32)
    anchor = np.zeros((_HIDDEN + width, 2 + lessons.gains.shape[1]), np.float32)
    for columns, head in ((slice(0, 1), "level"), (slice(2, None), "drops")):
        for name, weight in _ANCHORS[head].items():
            at = lessons.names.tolist().index(name)
            anchor[_HIDDEN + at, columns] = weight * blank.spread[at]
    anchor[-1] = [-1.8, -0.5, *[-4.5] * lessons.gains.shape[1]]
    anchor, base = (anchor, 0) if base is None else (0 * anchor, base.astype(np.float32))
    output = anchor.copy()
    moments = [(np.zeros_like(part), np.zeros_like(part)) for part in (hidden, output)]
    for step in range(1, _STEPS + 1):
        units = np.tanh(inputs @ hidden)
        slope = _slope(
            lessons, base + units @ output[:_HIDDEN] + inputs @ output[_HIDDEN:], step > _STEPS // 3
        )
        gradients = (
            inputs.T @ (slope @ output[:_HIDDEN].T * (1 - units**2)),
            np.vstack([units.T @ slope, inputs.T @ slope]),
        )
        gradients[0][:-1] += np.max(decay) * hidden[:-1]
        gradients[1][:-1] += decay * (output - anchor)[:-1]
        rate = 0.04 * min(1, 2 * (1 - step / _STEPS) + 0.02)
        for part, gradient, (first, second) in zip((hidden, output), gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.02 * (gradient**2 - second)
            part -= rate * first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.98**step)) + 1e-8)
    return replace(blank, hidden=hidden, output=output)


def _slope(lessons: Lessons, outputs: np.ndarray, with_policy: bool) -> np.ndarray:
    """The gradient of the loss in the outputs."""
    outputs = np.ascontiguousarray(outputs.T)
    slope = np.empty_like(outputs)
    # The level follows Student's t with 5 degrees of freedom.
    deviation = np.exp(outputs[1])
    miss = (outputs[0] - lessons.levels) / deviation
    pull = 6 * miss / (5 + miss**2)
    slope[0], slope[1] = _LEVEL * pull / deviation, _LEVEL * (1 - pull * miss)
    # A Poisson loss, whose best guess is the mean gain even though single gains may be negative.
    drops = np.exp(outputs[2:])
    summing = np.tri(len(drops), dtype=np.float32)
    gains, actual, stakes = summing @ drops, lessons.gains.T, lessons.stakes
    by_gain = np.where(np.isnan(actual), 0, (gains - actual) / (gains + 0.01 * stakes) / stakes) / len(drops)
    slope[2:] = summing.T @ by_gain * drops
    slope /= len(stakes)
    if with_policy:
        rates = gains / lessons.ahead.T
        best = rates.max(axis=0)
        by_gain = _POLICY * _policy_slope(lessons, np.log(best)) * (rates == best) / gains
        slope[2:] += summing.T @ by_gain * drops
    return slope.T


def _policy_slope(lessons: Lessons, log_rates: np.ndarray) -> np.ndarray:
    """The gradient of what a softened stop rule costs. Unlike a mean gain, it values a second look."""
    slots, counted = lessons.slots, lessons.counted
    log_gammas = np.log(GAMMAS, dtype=np.float32)[:, None]
    goes_on = expit((log_rates[slots][:, None] - log_gammas) / _SOFTNESS)
    goes_on *= (np.roll(slots, -1, axis=0) > slots)[:, None]
    reaches, by_slot = np.ones_like(goes_on), np.empty(slots.shape, np.float32)
    for at in range(1, len(slots)):
        reaches[at] = reaches[at - 1] * goes_on[at - 1]
    to_come = lessons.costs[-1]
    for at in reversed(range(len(slots))):
        saving = goes_on[at] * (to_come - lessons.costs[at])
        by_slot[at] = (reaches[at] * (1 - goes_on[at]) * saving * counted).sum(axis=0)
        to_come = lessons.costs[at] + saving
    slope = np.zeros_like(log_rates)
    slope[slots[slots >= 0]] = by_slot[slots >= 0] / _SOFTNESS / counted.sum()
    return slope


if __name__ == "__main__":
    prior = fit(Lessons.of(gather(Path(sys.argv[1]))))
    np.savez_compressed(Path(shipped.__file__).with_suffix(".npz"), **vars(prior))
