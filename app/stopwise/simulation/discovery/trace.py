"""One sampler on one pool, query by query."""

import math
from dataclasses import dataclass, replace
from time import thread_time

import numpy as np
from msgspec import Struct

from stopwise.contract.spec import QueueSpec
from stopwise.core.engine import MakeSampler
from stopwise.core.learning import Training
from stopwise.errors import InvalidInput
from stopwise.simulation.replay import Conditions, replay
from stopwise.simulation.task import Task
from stopwise.stopping.never import Never


class Trace(Struct, frozen=True):
    """Each list but `asked` has an entry for the start, then one after each query."""

    seed: int
    classes: int
    """In the pool."""
    asked: list[int]
    found: list[int]
    refused: list[int]
    accuracy: list[float]
    seconds: list[float]
    """Processor time so far, for training and picking."""

    @property
    def area(self) -> float:
        """The area under the learning curve and above its start, per query."""
        return float(np.mean(self.accuracy[1:])) - self.accuracy[0]

    def queries_to_find(self, share: float) -> int | None:
        wanted = math.ceil(round(share * self.classes, 6))
        return next((queries for queries, found in enumerate(self.found) if found >= wanted), None)


@dataclass(frozen=True)
class Job:
    task: Task
    spec: QueueSpec
    sampler: MakeSampler
    growth: float


def trace(job: Job) -> Trace:
    task, holdout, free = job.task, job.task.holdout, len(job.task.pool.known_labels())
    assert holdout
    readings: dict[int, tuple[float, float]] = {}
    spent, resumed = 0.0, thread_time()

    def read(training: Training) -> dict[str, float]:
        """Scores each new model, with the clock stopped."""
        nonlocal spent, resumed
        spent += thread_time() - resumed
        firsts = training.items[np.unique(training.labels, return_index=True)[1]]
        error = holdout.error(training, [str(task.labels[item]) for item in firsts])
        readings[len(training.items) + len(training.refused) - free] = 1 - error, spent
        resumed = thread_time()
        return {}

    conditions = Conditions(growth=job.growth)
    # The settings keep their stop rule, which a sampler may adapt to, but every run goes to its budget.
    unscored = replace(task, holdout=None)
    run = replay(unscored, job.spec, conditions, sampler=job.sampler, rule=Never, gauges=[read])
    read(run.training)
    if not run.state.paid:
        raise InvalidInput("pool_too_small", "The starting labels leave no item to ask for.")

    seen = set(task.pool.known_names)
    found, refused, serving = [len(seen)], [0], [readings[0]]
    for queries, label in enumerate(run.state.labels.values(), 1):
        seen |= {label.name} if label.name is not None else set()
        found.append(len(seen))
        refused.append(refused[-1] + (label.name is None))
        serving.append(readings.get(queries, serving[-1]))
    accuracy, seconds = np.round(serving, 6).T.tolist()
    classes = len(set(task.labels) - {None})
    return Trace(job.spec.seed, classes, list(run.state.labels), found, refused, accuracy, seconds)
