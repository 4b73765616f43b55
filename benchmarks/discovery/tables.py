"""The defaults' cost on the tables, without junk, with and without the planner's guidance (gamma 0.001)."""

import numpy as np
from scipy.stats import sem

from benchmarks.defaults import tables
from stopwise.contract.spec import QueueSpec
from stopwise.core import methods
from stopwise.simulation.replay import Conditions, replay
from stopwise.simulation.task import Task

_GAMMA = 1e-3


class Unguided(methods.load("sampling", "auto")):
    is_guided = False


def run(data, runs):
    for title, seeds in {"declared classes": 1, "open classes, none declared": runs}.items():
        ratios = []
        for name in tables.scored_names(data):
            pool = tables.scored(data, name)
            classes = (
                {"classes": list(pool.known_names)} if title == "declared classes" else {"open_classes": True}
            )
            specs = [QueueSpec(dataset=name, gamma=_GAMMA, seed=seed, **classes) for seed in range(seeds)]
            guided, plain = (
                sum(_cost(pool, spec, sampler) for spec in specs) for sampler in (None, Unguided)
            )
            ratios.append(np.log(guided / plain))
        print(f"{title}: {np.expm1(np.mean(ratios)):+.2%}, standard error {sem(ratios):.2%}", flush=True)


def _cost(pool, spec, sampler):
    result = replay(Task.split(pool, spec.seed), spec, Conditions(growth=0.1), sampler=sampler)
    return result.error_at(result.state.paid) + _GAMMA * result.state.paid
