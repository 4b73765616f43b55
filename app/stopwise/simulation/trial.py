"""One set-up on one split of the data, scored for every stop rule and gamma."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import PrivateAttr

from stopwise.contract.spec import QueueSpec
from stopwise.core.engine import MakeLearner, MakeSampler
from stopwise.core.metrics import metric_of
from stopwise.core.pool import Floats
from stopwise.core.rule import StopRule
from stopwise.simulation.follower import Follower
from stopwise.simulation.replay import Conditions, replay
from stopwise.simulation.task import Task


@dataclass(frozen=True)
class Ending:
    labels: int
    error: float
    stopped: bool = True
    """False if the pool or the budget ran out first."""


@dataclass(frozen=True)
class Trial:
    """One run at one gamma."""

    errors: Floats
    """Test error by labels paid for, interpolated between refits."""
    endings: dict[str, Ending]
    """By stop rule."""


@dataclass(frozen=True)
class Job:
    task: Task
    seed: int
    learner: str
    sampling: str


@dataclass(frozen=True)
class Trials:
    """Call it with a job to get a trial for each gamma."""

    spec: QueueSpec
    conditions: Conditions
    gammas: list[float]
    learners: dict[str, MakeLearner]
    samplers: dict[str, MakeSampler]
    rules: dict[str, type[StopRule]]

    def __call__(self, job: Job) -> dict[float, Trial]:
        trials: dict[float, Trial] = {}
        while left := [gamma for gamma in self.gammas if gamma not in trials]:
            trials |= self._run(job, sorted(left))
        return trials

    def _run(self, job: Job, gammas: list[float]) -> dict[float, Trial]:
        """Trials for the first gamma and, unless the sampler read the price, for all the others too."""
        names = {"seed": job.seed, "learner": job.learner, "sampling": job.sampling}
        specs = [self.spec.model_copy(update=names | {"gamma": gamma}) for gamma in gammas]
        shown = _Watched.model_construct(**dict(specs[0]))
        sampler = self.samplers[job.sampling](shown)
        followers = {name: Follower(job.task.pool, rule, sampler, specs) for name, rule in self.rules.items()}
        run = replay(
            job.task,
            specs[0],
            self.conditions,
            learner=self.learners[job.learner],
            sampler=lambda _: sampler,
            followers=list(followers.values()),
            enough=_last_useful_label(specs[0]),
        )

        served = gammas[:1] if shown._price_was_read else gammas
        endings: dict[float, dict[str, Ending]] = {gamma: {} for gamma in served}
        errors = dict(run.errors)
        for gamma in served:
            for name, follower in followers.items():
                stop = run.paid_by(follower.stops.get(gamma))
                labels = run.state.paid if stop is None else stop
                if labels not in errors:
                    errors[labels] = run.error_at(labels)
                endings[gamma][name] = Ending(labels, errors[labels], stop is not None)
        sizes = sorted(errors)
        curve = np.interp(np.arange(run.state.paid + 1), sizes, [errors[size] for size in sizes])
        return {gamma: Trial(curve, by_rule) for gamma, by_rule in endings.items()}


def _last_useful_label(spec: QueueSpec) -> float:
    """Beyond it the labels alone cost more than a blind guess, so no best stop lies there."""
    blind = float(metric_of(spec).costs.mean(axis=0).max())
    return blind / spec.label_price if spec.label_price else math.inf


class _Watched(QueueSpec):
    """Notes whether its price was looked at."""

    _price_was_read: bool = PrivateAttr(default=False)

    def __getattribute__(self, name: str) -> Any:
        if name == "gamma":
            self._price_was_read = True
        return super().__getattribute__(name)
