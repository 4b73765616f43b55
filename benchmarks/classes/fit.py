"""Fits the intervals' widths to the tuning tables, by the quantile loss of each end."""

import json
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from benchmarks.classes.runs import View, views
from benchmarks.defaults import tables
from benchmarks.defaults.setups import with_rare_class
from stopwise.core.class_figures.estimate import estimate
from stopwise.core.class_figures.widths import WEIGHTS, angle, reach, signals

SEEDS = {"defaults": 4, "random": 1, "weights": 1, "macro_f1": 1, "imported": 1, "adaboost": 1}
_THINNED = ["banana", "chess", "fars", "magic", "marketing", "penbased", "satimage"]
"""Also with one class thinned to 2% of the rows."""
_TAILS = (0.04, 0.05, 0.045)
"""By figure, the share that may lie beyond each end. On tables left out, each comes to about 5%."""
_LEAK = 0.2
"""An end beyond 0 or 1 costs a little, or nothing would pull it back."""
_RIDGE = 4e-5


def lessons() -> dict[str, list[View]]:
    """By table."""
    found: dict[str, list[View]] = {name: [] for name in tables.TUNING}
    for setup, seeds in SEEDS.items():
        for seed in range(seeds):
            for name in tables.TUNING:
                found[name] += views(setup, f"tuning-{name}", tables.tuning(name), seed)
            for name in _THINNED:
                found[name] += views(
                    setup, f"thinned-{name}", with_rare_class(tables.tuning(name), seed), seed
                )
    return found


def fitted(seen: list[View]) -> np.ndarray:
    """By figure, end and signal."""
    estimates = [estimate(view.spec, view.confusion, view.outlook) for view in seen]
    means, counts = (np.vstack([getattr(one, name) for one in estimates]) for name in ("means", "counts"))
    inputs, truth = np.vstack([signals(one) for one in estimates]), np.vstack([view.truth for view in seen])
    # A table of many classes teaches more than one of two, but not in proportion.
    shares = np.concatenate([np.full(len(view.test), len(view.test) ** -0.5) for view in seen])
    usable = np.isfinite(truth) & (counts > 0)
    # That a model never gives a class without labels says nothing about one with few.
    usable[:, 1] &= np.concatenate([view.confusion.labels for view in seen]) > 0
    columns = (inputs, counts, angle(means), angle(truth))
    return np.array(
        [
            [
                _end(*(column[rows, at] for column in columns), shares[rows], side, _TAILS[at])
                for side in (-1, 1)
            ]
            for at, rows in enumerate(usable.T)
        ]
    )


def _end(inputs, counts, middle, truth, shares, side: int, tail: float) -> np.ndarray:
    room, shares = middle if side < 0 else np.pi / 2 - middle, shares / shares.sum()
    spreads = np.append(0, inputs[:, 1:].var(axis=0))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = inputs @ weights
        distance = reach(scores[:, None], counts)[:, 0]
        beyond = side * (truth - middle) - np.minimum(distance, room)
        slopes, leaks = shares * np.where(beyond > 0, 1 - tail, -tail), shares * _LEAK * tail
        total = slopes @ beyond + leaks @ (distance - room).clip(0) + _RIDGE * spreads @ weights**2
        gradient = (np.where(distance < room, -slopes, leaks) * np.exp(2 * scores) / distance) @ inputs
        return total, gradient + 2 * _RIDGE * spreads * weights

    start = np.append(-2.0, np.zeros(inputs.shape[1] - 1))
    return minimize(loss, start, jac=True, method="BFGS", options={"gtol": 1e-7}).x


def ship() -> None:
    weights = fitted([view for seen in lessons().values() for view in seen])
    Path(str(WEIGHTS)).write_text(json.dumps(weights.round(3).tolist()).replace("], ", "],\n") + "\n")
