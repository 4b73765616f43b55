"""What starting from the class names saves: `python -m benchmarks.names FILE ...`."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import gmean

from benchmarks.defaults.tables import RESULTS
from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import QueueSpec
from stopwise.core.engine import Engine
from stopwise.features.dataset import Context
from stopwise.features.reading import prepare
from stopwise.goals import goal_of
from stopwise.simulation.replay import Conditions, replay
from stopwise.simulation.task import Task

GAMMAS = (3e-3, 1e-3, 3e-4)
SEEDS = range(4)


def stop(pool, gamma, seed):
    """The cost, the labels, and whether the interval held."""
    spec = QueueSpec(dataset="texts", classes=list(pool.known_names), gamma=gamma, seed=seed)
    run = replay(Task.split(pool, seed), spec, Conditions(growth=0.1))
    error, paid = run.error_at(run.state.paid), run.state.paid
    believed = Engine(run.task.pool, spec, goal_of(spec)).assess(run.state).outlook.now
    return error + gamma * paid, paid, believed.low <= error <= believed.high, believed.mean, error


for path in map(Path, sys.argv[1:]):
    options = ReadOptions(text_column="text", label_column="label")
    pool = prepare(path, path.name, options, Context(cache=RESULTS / "texts")).pool
    names = list(pool.known_names)
    kinds = {
        "numbers": list(map(str, range(len(names)))),
        "names": names,
        "shuffled": [*names[3:], *names[:3]],
    }
    plain = None
    for kind, given in kinds.items():
        runs = [[stop(replace(pool, known_names=given), gamma, seed) for seed in SEEDS] for gamma in GAMMAS]
        cost, labels, held, believed, error = np.mean(runs, axis=1).T
        plain = cost if plain is None else plain
        figures = {
            "ratio": cost / plain,
            "labels": labels,
            "held": held,
            "believed": believed,
            "error": error,
        }
        shown = (f"{name} {values.round(2).tolist()}" for name, values in figures.items())
        print(path.name, kind, f"{gmean(cost / plain):.2f}", *shown, flush=True)
