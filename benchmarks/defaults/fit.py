"""Rebuilds the default stop's prior: `python -m benchmarks.defaults.fit [--check]`.

It sees only the tuning tables. `--check` scores it by cross-validation over them and writes nothing.
"""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.special import expit

from benchmarks.defaults.practice import NAMES, practice
from benchmarks.defaults.runs import Record
from stopwise.stopping._auto import prior as shipped
from stopwise.stopping._auto.prior import Prior, horizons, to_level

RUNS = 290
_GAMMAS = np.geomspace(1e-2, 2e-5, 10)
_NOT_INPUTS = {"size", "seen", "unit"}
_HIDDEN, _NETS, _STEPS = 12, 1, 300
_DECAY = 2e-2
_POLICY = 1.0
_SOFTNESS = 0.3


@dataclass(frozen=True)
class Lessons:
    """A row for each checkpoint of each run."""

    names: np.ndarray
    signals: np.ndarray
    levels: np.ndarray
    ahead: np.ndarray
    gains: np.ndarray
    """NaN where the run ended too soon to tell."""
    stakes: np.ndarray
    """About what a queue that stops here has cost."""
    table: np.ndarray
    slots: np.ndarray
    """For each run, its rows in order, padded with -1."""
    costs: np.ndarray
    """For each gamma and slot, the cost of stopping there over the least on the run's smoothed curve."""
    counted: np.ndarray
    """For each gamma and run, whether the run was long enough for that gamma."""

    @classmethod
    def of(cls, records: dict[int, Record]) -> "Lessons":
        records = {number: record for number, record in records.items() if len(record.signals) > 2}
        names = sorted({name for record in records.values() for name in record.names.tolist()} - _NOT_INPUTS)
        slots = np.full((len(records), max(len(record.signals) for record in records.values())), -1)
        costs, counted = np.zeros((len(_GAMMAS), *slots.shape)), np.zeros((len(_GAMMAS), len(slots)), bool)
        parts, start = [], 0
        for run, (number, record) in enumerate(records.items()):
            readings = list({reading["size"]: reading for reading in record.readings()}.values())
            size, unit = (np.array([reading[name] for reading in readings]) for name in ("size", "unit"))
            paid = np.maximum(size - len(record.imported), 0)
            error, ahead = record.error_at(paid), horizons(size[:, None])
            whole = record.paid[-1] + len(record.imported) >= record.pool_size
            gains = (error[:, None] - record.error_at(paid[:, None] + ahead)) / unit[:, None]
            gains[(paid[:, None] + ahead > record.paid[-1]) & ~whole] = np.nan
            smooth = np.convolve(np.pad(error, 2, "edge"), [0.1, 0.25, 0.3, 0.25, 0.1], "valid")
            least = (smooth + _GAMMAS[:, None] * paid).min(axis=1, keepdims=True) + 0.002
            costs[:, run, : len(size)] = (error + 0.002 + _GAMMAS[:, None] * paid) / least
            counted[:, run] = whole | (_GAMMAS * record.paid[-1] > 0.03)
            slots[run, : len(size)] = start + np.arange(len(size))
            start += len(size)
            signals = [[reading.get(name, np.nan) for name in names] for reading in readings]
            levels = to_level(np.minimum(error / unit, 1))
            stakes = smooth / unit + 0.01 + 0.3 / (size + 5)
            parts.append((signals, levels, ahead, gains, stakes, np.full(len(size), number % len(NAMES))))
        return cls(np.array(names), *map(np.concatenate, zip(*parts, strict=True)), slots, costs, counted)


def fit(lessons: Lessons, tables: np.ndarray) -> Prior:
    """Several small networks on these tables, merged into one that gives their mean."""
    rows = np.isin(lessons.table, tables)
    signals = lessons.signals[rows]
    bounds = np.nanquantile(signals, [0, 1], axis=0)
    centre, spread = np.nanmean(signals, axis=0), np.nanstd(signals, axis=0)
    # A missing "own" stands at 0 and a present one at 1.
    centre[lessons.names == "own"], spread[lessons.names == "own"] = 0, 1
    blank = Prior(lessons.names, bounds, centre, spread + 1e-9, np.empty(0), np.empty(0))
    nets = [_train(lessons, rows, blank, seed) for seed in range(_NETS)]
    output = [net.output[:_HIDDEN] / _NETS for net in nets] + [
        np.mean([net.output[_HIDDEN:] for net in nets], 0)
    ]
    return replace(blank, hidden=np.hstack([net.hidden for net in nets]), output=np.vstack(output))


def _train(lessons: Lessons, rows: np.ndarray, blank: Prior, seed: int) -> Prior:
    inputs = blank.inputs(lessons.signals).astype(np.float32)
    width = inputs.shape[1]
    hidden = np.random.default_rng(seed).normal(0, width**-0.5, (width, _HIDDEN)).astype(np.float32)
    output = np.zeros((_HIDDEN + width, 2 + lessons.gains.shape[1]), np.float32)
    output[-1] = [-1.5, 0, *[-4] * lessons.gains.shape[1]]
    moments = [(np.zeros_like(part), np.zeros_like(part)) for part in (hidden, output)]
    for step in range(1, _STEPS + 1):
        layer = np.hstack([np.tanh(inputs @ hidden), inputs])
        slope = _slope(lessons, rows, layer @ output, with_policy=step > _STEPS // 3).astype(np.float32)
        back = slope @ output[:_HIDDEN].T * (1 - layer[:, :_HIDDEN] ** 2)
        rate = 0.04 * min(1, 2 * (1 - step / _STEPS) + 0.02)
        for part, gradient, (first, second) in zip(
            (hidden, output), (inputs.T @ back, layer.T @ slope), moments, strict=True
        ):
            gradient[:-1] += _DECAY * part[:-1]
            first += 0.1 * (gradient - first)
            second += 0.02 * (gradient**2 - second)
            part -= rate * first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.98**step)) + 1e-8)
    return replace(blank, hidden=hidden, output=output)


def _slope(lessons: Lessons, rows: np.ndarray, outputs: np.ndarray, with_policy: bool) -> np.ndarray:
    """The gradient of the loss in the outputs."""
    slope = np.empty_like(outputs)
    # The level follows Student's t with 5 degrees of freedom.
    deviation = np.exp(outputs[:, 1])
    miss = (outputs[:, 0] - lessons.levels) / deviation
    pull = 6 * miss / (5 + miss**2)
    slope[:, 0], slope[:, 1] = 0.1 * pull / deviation, 0.1 * (1 - pull * miss)
    # A Poisson loss, whose best guess is the mean gain even though single gains may be negative.
    drops = np.exp(outputs[:, 2:])
    gains, stakes = drops.cumsum(axis=1), lessons.stakes[:, None]
    by_gain = np.nan_to_num((gains - lessons.gains) / (gains + 0.01 * stakes) / stakes) / 4
    slope[:, 2:] = by_gain[:, ::-1].cumsum(axis=1)[:, ::-1] * drops
    slope *= (rows / rows.sum())[:, None]
    if with_policy and _POLICY:
        best = (gains / lessons.ahead).argmax(axis=1)[:, None]
        gain, ahead = (np.take_along_axis(part, best, 1) for part in (gains, lessons.ahead))
        by_rate = _policy_slope(lessons, rows, np.log(gain / ahead)[:, 0])
        slope[:, 2:] += _POLICY * by_rate[:, None] * drops / gain * (np.arange(drops.shape[1]) <= best)
    return slope


def _policy_slope(lessons: Lessons, rows: np.ndarray, log_rates: np.ndarray) -> np.ndarray:
    """The gradient of what a softened stop rule costs. Unlike a mean gain, it values a second look."""
    runs = rows[lessons.slots[:, 0]]
    slots, counted = lessons.slots[runs], lessons.counted[:, runs, None]
    can_go_on = np.pad(slots[:, 1:] >= 0, [(0, 0), (0, 1)])
    goes_on = expit((log_rates[slots] - np.log(_GAMMAS)[:, None, None]) / _SOFTNESS) * can_go_on
    reaches = np.pad(goes_on[..., :-1], [(0, 0), (0, 0), (1, 0)], constant_values=1).cumprod(axis=2)
    spent = reaches * (1 - goes_on) * lessons.costs[:, runs]
    later = spent[..., ::-1].cumsum(axis=2)[..., ::-1] - spent
    by_slot = ((later * (1 - goes_on) - spent * goes_on) * counted).sum(axis=0) / _SOFTNESS / counted.sum()
    slope = np.zeros(len(log_rates))
    slope[slots[slots >= 0]] = by_slot[slots >= 0]
    return slope


def held_out(lessons: Lessons, folds: int = 4) -> np.ndarray:
    """Each row's outputs from a prior that never saw its table."""
    outputs = np.empty((len(lessons.table), 2 + lessons.gains.shape[1]))
    tables = np.arange(len(NAMES))
    for fold in range(folds):
        prior, rows = fit(lessons, tables[tables % folds != fold]), lessons.table % folds == fold
        outputs[rows] = prior.outputs(prior.inputs(lessons.signals[rows]))
    return outputs


def check(lessons: Lessons, outputs: np.ndarray) -> str:
    rates = (np.exp(outputs[:, 2:]).cumsum(axis=1) / lessons.ahead).max(axis=1)
    slots = lessons.slots
    stops = ((rates[slots] < _GAMMAS[:, None, None]) | (np.roll(slots, -1, axis=1) <= slots)).argmax(axis=2)
    extra = np.take_along_axis(lessons.costs, stops[..., None], 2)[..., 0][lessons.counted] - 1
    rows = slots[np.arange(len(slots)), stops][lessons.counted]
    misses = np.abs(outputs[rows, 0] - lessons.levels[rows]) / np.exp(outputs[rows, 1])
    return (
        f"cost over each run's best: {extra.mean():.1%} mean, "
        f"{np.expm1(np.log1p(extra).mean()):.1%} geometric; "
        f"90% interval covers {np.mean(misses < 2.015):.1%}, "
        f"deviation {np.exp(outputs[rows, 1].mean()):.3f}"
    )


if __name__ == "__main__":
    lessons = Lessons.of({number: practice(number) for number in range(RUNS)})
    if "--check" in sys.argv:
        print(check(lessons, held_out(lessons)))
    else:
        np.savez_compressed(
            Path(shipped.__file__).with_suffix(".npz"), **vars(fit(lessons, np.arange(len(NAMES))))
        )
