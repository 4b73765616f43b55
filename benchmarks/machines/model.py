"""A model's total cost with a machine at a fiftieth of a label's price, over its cost without."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.defaults import tables
from benchmarks.defaults.runs import kept
from benchmarks.machines.certificate import load
from benchmarks.machines.simulated import machine
from stopwise.contract.spec import QueueSpec
from stopwise.core.engine import Engine
from stopwise.core.machines.accuracy import accuracies
from stopwise.core.machines.pool_model import with_machines
from stopwise.goals import goal_of
from stopwise.simulation.replay import Conditions, replay
from stopwise.simulation.task import Task

GAMMAS = (3e-3, 1e-3, 3e-4)
KINDS = ("noisy", "biased", "weak", "useless", "hostile")
TUNED_ON = ("wdbc", "spambase", "optdigits", "hypothyroid", "phoneme", "vowel", "credit-data", "soybean")
"""Left out. The rest of the tuning was on the defaults' tuning tables."""
PRICE = 0.02
_GROWTH = 0.09


def run(task: Task, classes: list[str], gamma: float, seed: int, answers=None) -> dict:
    """With the default methods and the queue's own stop."""
    annotators = {answers.machine: {"kind": "machine", "price": PRICE}} if answers else {}
    spec = QueueSpec(dataset="d", classes=classes, gamma=gamma, seed=seed, annotators=annotators)
    done = replay(task, spec, Conditions(growth=_GROWTH), machines=[answers] if answers else [])
    state, error = done.state, task.holdout.error(done.training, classes)
    believed = Engine(task.pool, spec, goal_of(spec)).assess(state).outlook.now
    bought, holds = state.machines.of(answers.machine if answers else ""), np.nan
    if found := accuracies(state, with_machines(state, done.training)):
        asked = bought.answers.codes >= 0
        is_right = np.array(answers.names)[answers.codes[asked]] == np.array(task.labels)[asked]
        _, low, high = found[answers.machine]
        holds = low - 1e-9 <= is_right.mean() <= high + 1e-9
    return {
        "cost": error + gamma * state.paid + bought.cost(),
        "labels": state.paid,
        "answers": bought.asked,
        "error": error,
        "believed": believed.mean,
        "holds": believed.low <= error <= believed.high,
        "accuracy_holds": holds,
    }


def _simulated(data: Path, name: str, kind: str, gamma: float, seed: int) -> dict:
    labelled = tables.scored(data, name)
    task, classes = Task.split(labelled, seed), list(labelled.known_names)
    return run(task, classes, gamma, seed, machine(task, classes, kind, seed) if kind != "none" else None)


def _recorded(data: Path, name: str, kind: str, gamma: float, seed: int) -> dict:
    """GPT-4o's answers, given when they are asked for."""
    labelled = load(data, name)
    task = Task.split(labelled, seed)
    answers, task = task.pool.suggestions, replace(task, pool=replace(task.pool, suggestions=None))
    return run(task, list(labelled.known_names), gamma, seed, answers if kind != "none" else None)


def report(data: Path) -> None:
    print("| Machine | Cost by gamma | All | Labels | Answers | Error | Believed | Holds | Accuracy holds |")
    _rows(data, _simulated, sorted(set(tables.scored_names(data)) - set(TUNED_ON)), KINDS, seeds=1)
    _rows(data, _recorded, ("stance", "phrases"), ["GPT-4o"], seeds=2)


def _rows(data: Path, compute, names, kinds, seeds: int) -> None:
    def runs(kind: str) -> dict[str, np.ndarray]:
        """By gamma and run. Each gamma has seeds of its own."""
        found = [
            [
                kept("machines", f"{name}.{kind}.{gamma}.{seed}", compute, data, name, kind, gamma, seed)
                for name in names
                for seed in range(100 * at, 100 * at + seeds)
            ]
            for at, gamma in enumerate(GAMMAS)
        ]
        return {key: np.array([[each[key] for each in row] for row in found], float) for key in found[0][0]}

    alone = runs("none")
    for kind in ("none", *kinds):
        found = runs(kind)
        logs = np.log(found["cost"] / alone["cost"])
        cells = [
            *(f"{ratio:.2f}" for ratio in np.exp(logs.mean(axis=1))),
            f"{np.exp(logs.mean()):.3f} ± {np.exp(logs.mean()) * logs.std() / logs.size**0.5:.3f}",
            *(f"{np.median(found[key]):.0f}" for key in ("labels", "answers")),
            *(f"{found[key].mean():.1%}" for key in ("error", "believed", "holds")),
            f"{np.nanmean(found['accuracy_holds']):.0%}" if kind != "none" else "",
        ]
        print(f"| {kind} | {' | '.join(cells)} |", flush=True)
