"""One labelling run, driven through the service's own core with the true labels as annotators."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from stopwise.contract.queues import StopReason
from stopwise.contract.spec import QueueSpec
from stopwise.core import methods
from stopwise.core.assessor import Assessor
from stopwise.core.learning import Learner, Training
from stopwise.core.pool import Features
from stopwise.core.rule import Gauge, StopRule
from stopwise.core.sampler import Sampler
from stopwise.core.trainer import Trainer
from stopwise.goals.dataset.steps import next_step
from stopwise.queues.dispatch import Dispatcher, Stop
from stopwise.queues.events import Answered, AuditSnapshot, Changed, Event, Leased, Measured, Paused
from stopwise.queues.state import QueueState
from stopwise.simulation.follower import Follower
from stopwise.simulation.task import Task

MakeLearner = Callable[[Features, int], Learner]
MakeSampler = Callable[[QueueSpec], Sampler]


@dataclass(frozen=True)
class Conditions:
    """How a run departs from one careful annotator. Model lag is the queue's own `max_lag`, by default 0."""

    wrong: float = 0.0
    """The share of answers that name another class, drawn uniformly."""
    annotators: int = 1
    """Items that are out at once; they are answered in the order they were handed out."""
    growth: float = 0.0
    """Refit only when the labels have grown by this share, which makes long runs cheap."""
    tail_growth: float = 0.0
    """The same, from when every follower has stopped."""


@dataclass
class Run:
    task: Task
    state: QueueState
    sampler: Sampler
    training: Training
    """On every label."""
    reason: StopReason
    errors: dict[int, float] = field(repr=False)
    """Test error by labels paid for, at each refit. Empty without a test set."""
    annotators: int = 1

    def stop_of(self, rule: type[StopRule], spec: QueueSpec) -> int | None:
        """The labels that another rule or price would have paid for; None if it never said stop."""
        state = copy(self.state)
        if not rule.gauge():
            # A measurement prompts a check that this rule would not have had.
            state.trail = [step for step in state.trail if not isinstance(step, Measured)]
        return self.paid_by(
            Assessor(self.task.pool, rule, self.sampler, spec).advance(state, until_stop=True)
        )

    def paid_by(self, stop: int | None) -> int | None:
        """After a stop, the other annotators still hand in what they hold."""
        return stop and min(stop + self.annotators - 1, self.state.paid)

    def error_at(self, paid: int) -> float:
        """The test error had the run ended after `paid` labels, with a model trained on all of them."""
        if paid in self.errors:
            return self.errors[paid]
        assert self.task.holdout
        later = list(self.state.labels.values())[paid:]
        size = len(self.training.items) - sum(label.name is not None for label in later)
        earlier = replace(
            self.training, items=self.training.items[:size], model=self.training.earlier_model(size)
        )
        return self.task.holdout.error(earlier, self.state.spec.classes)


def replay(
    task: Task,
    spec: QueueSpec,
    conditions: Conditions | None = None,
    *,
    learner: MakeLearner | None = None,
    sampler: MakeSampler | None = None,
    rule: type[StopRule] | None = None,
    gauges: Sequence[Gauge] = (),
    followers: Sequence[Follower] = (),
    enough: float = math.inf,
) -> Run:
    """Label until the queue stops. A method given as a class takes the place of the name in `spec`.

    To score many rules and prices on one run, use `stopping="never"` with a budget. Either pass `followers`,
    or log the rules' `gauges` and call `Run.stop_of` afterwards. Past `enough` labels, the run is paused
    as soon as every follower has stopped.
    """
    conditions = conditions or Conditions()
    workers = _Workers(
        task,
        _PacedState(spec, conditions, followers),
        (learner or methods.load("learners", spec.learner))(task.pool.features, spec.seed),
        (sampler or methods.load("sampling", spec.sampling))(spec),
        rule or methods.load("stopping", spec.stopping),
        gauges,
    )
    dispatcher, state = workers.dispatcher, workers.dispatcher.state
    answers = _answers(task.labels, conditions.wrong, spec.seed)
    idle = deque(f"a{number + 1}" for number in range(conditions.annotators))
    held: deque[Leased] = deque()
    while True:
        while idle and isinstance(step := workers.next(idle[0]), Leased):
            held.append(step)
            idle.popleft()
        if not held:
            break
        lease = held.popleft()
        answer = answers[lease.item]
        if answer is not None and answer not in state.spec.classes:
            dispatcher.record(Changed(0, {"classes": [*state.spec.classes, answer]}))
        dispatcher.record(Answered(0, lease.item, lease.annotator, 0, answer))
        idle.append(lease.annotator)
        if state.paid >= enough and not any(follower.is_running for follower in followers):
            dispatcher.record(Paused(0, True))
    assert isinstance(step, Stop), step
    training = workers.train()
    return Run(task, state, workers.sampler, training, step.reason, workers.errors, conditions.annotators)


class _PacedState(QueueState):
    def __init__(self, spec: QueueSpec, conditions: Conditions, followers: Sequence[Follower]) -> None:
        super().__init__(spec)
        self.followers = followers
        self._conditions = conditions

    def apply(self, event: Event) -> None:
        super().apply(event)
        if not isinstance(event, Measured):
            for follower in self.followers:
                follower.follow(event)

    @property
    def max_lag(self) -> int:
        growth = self._conditions.growth
        if not any(follower.needs_every_model for follower in self.followers):
            growth = max(growth, self._conditions.tail_growth)
        return max(self.spec.max_lag or 0, int(growth * len(self.labels)))


class _Workers:
    """The service's jobs. The rule keeps up with every answer; training waits as long as the lag allows."""

    def __init__(
        self,
        task: Task,
        state: _PacedState,
        learner: Learner,
        sampler: Sampler,
        rule: type[StopRule],
        gauges: Sequence[Gauge],
    ) -> None:
        self.dispatcher = Dispatcher(state)
        self.sampler = sampler
        self.errors: dict[int, float] = {}
        self._holdout, self._pool = task.holdout, task.pool
        self._trainer = Trainer(task.pool, learner, state.spec.seed)
        self._assessor = Assessor(task.pool, rule, sampler)
        self._gauges = [gauge for gauge in (*gauges, rule.gauge()) if gauge]
        self._followers = state.followers
        self.dispatcher.assessment = self._assessor.assess(state)

    def next(self, annotator: str) -> object:
        self._assess()
        step = self.dispatcher.next(annotator, 0)
        if isinstance(step, Leased | Stop):
            return step
        self._retrain()
        self._assess()
        return self.dispatcher.next(annotator, 0)

    def train(self) -> Training:
        state = self.dispatcher.state
        training = self._trainer.train(state)
        if self._holdout and state.paid not in self.errors:
            self.errors[state.paid] = self._holdout.error(training, state.spec.classes)
        return training

    def _retrain(self) -> None:
        dispatcher, training = self.dispatcher, self.train()
        labels_changed = not dispatcher.plan or dispatcher.plan.lag(dispatcher.state) > 0
        while isinstance(
            step := next_step(dispatcher.state, self._pool, training, self.sampler, 0), AuditSnapshot
        ):
            dispatcher.record(step)
        dispatcher.plan = step
        if not labels_changed:
            return
        if signals := {name: value for read in self._gauges for name, value in read(training).items()}:
            dispatcher.record(Measured(0, len(training.items), signals))
        for follower in self._followers:
            follower.measure(training)

    def _assess(self) -> None:
        # The outlook is only for display and costs more than the decision, so the first one stays.
        dispatcher, state = self.dispatcher, self.dispatcher.state
        assert dispatcher.assessment
        dispatcher.assessment = msgspec.structs.replace(
            dispatcher.assessment,
            edition=state.edition,
            inputs=state.changes + state.measurements,
            paid=state.paid,
            stopped_at=self._assessor.advance(state),
        )


def _answers(labels: Sequence[str | None], wrong: float, seed: int) -> list[str | None]:
    answers = list(labels)
    names = sorted({name for name in labels if name is not None})
    random = np.random.default_rng([seed, 2])
    for item in np.flatnonzero(random.random(len(labels)) < wrong):
        if answers[item] is not None and (others := [name for name in names if name != answers[item]]):
            answers[item] = others[random.integers(len(others))]
    return answers
