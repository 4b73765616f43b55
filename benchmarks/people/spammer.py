"""Total cost with three annotators: `auto` beside one answer an item, with and without a random answerer."""

import numpy as np

from stopwise.contract.spec import QueueSpec
from stopwise.simulation.people.run import run
from stopwise.simulation.people.team import Simulated
from stopwise.simulation.task import Task

GAMMAS = (3e-3, 1e-3, 3e-4)


def trial(pool, seed, gamma, has_spammer, answers_per_item):
    """The cost, the answers, the third annotator's answers, and whether each annotator was stopped."""
    task = Task.split(pool, seed)
    classes = sorted(set(task.labels))
    spec = QueueSpec(dataset="d", classes=classes, gamma=gamma, seed=seed, answers_per_item=answers_per_item)
    team = Simulated(task.labels, {"a": 1, "b": 1, "c": 1 / len(classes) if has_spammer else 1}, seed)
    done = run(task, spec, team, growth=0.1)
    third = len(done.state.answers.by_annotator.get("c", ()))
    return done.cost, done.state.paid, third, *(name in done.dismissed for name in "abc")


def report(pools, seeds):
    print("| Table | With a random answerer | Their answers, mean and most | Stopped | All perfect |")
    print("|---|---|---|---|---|")
    every = []
    for name, pool in pools.items():
        cases = [(seed, gamma) for gamma in GAMMAS for seed in range(seeds)]
        every.append(
            [
                [[trial(pool, *case, has_spammer, mode) for case in cases] for mode in (1, "auto")]
                for has_spammer in (True, False)
            ]
        )
        _row(name, np.array(every[-1]))
    _row("all", every := np.concatenate(every, axis=2))
    print(f"\nPerfect annotators stopped: {every[0, 1, :, 3:5].sum() + every[1, 1, :, 3:].sum():.0f}")


def _row(name, found):
    ratios = np.exp(np.log(found[:, 1, :, 0] / found[:, 0, :, 0]).mean(axis=1))
    theirs, stopped = found[0, 1, :, 2], found[0, 1, :, 5]
    cells = (
        f"{ratios[0]:.2f} | {theirs.mean():.0f}, {theirs.max():.0f} | {stopped.mean():.0%} | {ratios[1]:.3f}"
    )
    print(f"| {name} | {cells} |", flush=True)
