"""Runs from no labels, seen at the default stop's prices and at a few sizes before them."""

from copy import copy
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import msgspec
import numpy as np

from benchmarks.defaults.runs import Paced, kept
from benchmarks.defaults.scoring import GAMMAS
from benchmarks.defaults.setups import spec_of
from stopwise.contract.spec import QueueSpec
from stopwise.core import methods
from stopwise.core.assessor import Assessor
from stopwise.core.learning import Training, predict
from stopwise.core.pool import Pool
from stopwise.goals.confusion import confusion_of
from stopwise.queues.answers import Label
from stopwise.queues.results import Confusion, Outlook
from stopwise.simulation.replay import Conditions, Run, replay
from stopwise.simulation.task import Task
from stopwise.stopping._auto.signals import GROWTH

SIZES = (3, 10, 32, 103)


class View(NamedTuple):
    """One moment of a run."""

    moment: str
    spec: QueueSpec
    confusion: Confusion
    outlook: Outlook
    test: np.ndarray
    """The test set's confusion matrix."""

    @property
    def truth(self) -> np.ndarray:
        """By class: share, recall and precision. NaN where the test set has no denominator."""
        hits, actual = self.test.diagonal(), self.test.sum(axis=1)
        with np.errstate(invalid="ignore"):
            return np.column_stack([actual / actual.sum(), hits / actual, hits / self.test.sum(axis=0)])


@dataclass(frozen=True)
class Setup:
    settings: dict = field(default_factory=dict)
    budget: int = 1_500
    weight: float = 0.0
    """Of missing an item of the second commonest class."""
    imported: int = 0
    """Labels that come with the file."""

    def spec(self, labelled: Pool, seed: int) -> QueueSpec:
        settings = {"stopping": "auto", "budget": self.budget} | self.settings
        if self.weight:
            names = labelled.known_names
            dear = names[np.argsort(np.bincount(labelled.known))[-2]]
            settings["mistake_weights"] = {dear: {name: self.weight for name in names if name != dear}}
        return spec_of(labelled, seed, **settings)


SETUPS = {
    "defaults": Setup(),
    "random": Setup({"sampling": "random"}, budget=700),
    "weights": Setup(budget=400, weight=10.0),
    "heavy": Setup(budget=400, weight=100.0),
    "macro_f1": Setup({"goal": {"kind": "model", "metric": "macro_f1"}}, budget=400),
    "imported": Setup(budget=400, imported=300),
    "adaboost": Setup({"learner": "adaboost"}, budget=400),
    "gp": Setup({"learner": "gp"}, budget=300),
}


def views(setup: str, table: str, labelled: Pool, seed: int) -> list[View]:
    spec = SETUPS[setup].spec(labelled, seed)
    saved = kept(f"classes-{setup}", f"{table}-{seed}", _record, labelled, spec, SETUPS[setup].imported)
    read = msgspec.json.decode(saved["views"].item(), type=list[tuple[str, Confusion, Outlook]])
    return [View(at, spec, *seen, test) for (at, *seen), test in zip(read, saved["tests"], strict=True)]


def _record(labelled: Pool, spec: QueueSpec, imported: int) -> dict:
    task = Task.split(labelled, spec.seed)
    known = task.pool.known.copy()
    known[:imported] = [spec.classes.index(name) for name in task.labels[:imported]]
    task = replace(task, pool=replace(task.pool, known=known, known_names=spec.classes))
    free = len(task.pool.known_labels())
    models: dict[int, Training] = {}

    def keep(training: Training) -> dict:
        models[len(training.items) - free] = training
        return {}

    # Refits come at the stop's checkpoints, as in `benchmarks.defaults`.
    conditions = Conditions(growth=GROWTH / (1 + GROWTH) + 1e-9)
    sampler = Paced if spec.sampling == spec.learner == "auto" else None
    run = replay(task, spec, conditions, sampler=sampler, gauges=[keep])
    rule = methods.load("stopping", spec.stopping)
    moments = {f"{size} labels": size for size in SIZES} | {
        f"gamma {gamma:g}": run.stop_of(rule, spec.model_copy(update={"gamma": gamma})) or run.state.paid
        for gamma in GAMMAS.tolist()
    }
    seen = {at: _see(run, models[max(size for size in models if size <= end)]) for at, end in moments.items()}
    return {
        "views": msgspec.json.encode([(at, *view[:2]) for at, view in seen.items()]),
        "tests": [view[2] for view in seen.values()],
    }


def _see(run: Run, training: Training) -> tuple[Confusion | None, Outlook, np.ndarray]:
    """What the workers had published when they had trained this model, and how it does on the test set."""
    state, holdout = copy(run.state), run.task.holdout
    answers = [at for at, step in enumerate(state.trail) if isinstance(step, Label)]
    state.trail = state.trail[: [*answers, None][np.isin(training.items, list(state.labels)).sum()]]
    rule = methods.load("stopping", state.spec.stopping)
    outlook = Assessor(run.task.pool, rule, run.sampler).assess(state).outlook
    actual = [state.spec.classes.index(name) for name in holdout.labels]
    given = predict(training.model, training.metric, holdout.features, np.arange(len(actual)))[0]
    test = np.zeros((training.classes, training.classes), int)
    np.add.at(test, (actual, given), 1)
    return confusion_of(state, training), outlook, test
