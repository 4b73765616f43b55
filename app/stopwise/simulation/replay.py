"""One labelling run, driven through the service's own core with the true labels as annotators."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace

import numpy as np

from stopwise.contract.queues import StopReason
from stopwise.contract.spec import QueueSpec
from stopwise.core.assessor import Assessor
from stopwise.core.engine import Engine, MakeLearner, MakeSampler
from stopwise.core.learning import Training
from stopwise.core.rule import Gauge, StopRule
from stopwise.core.sampler import Sampler
from stopwise.goals import goal_of
from stopwise.queues.dispatch import Stop
from stopwise.queues.events import Answered, Changed, Event, Leased, Measured, Paused
from stopwise.queues.known import Rows
from stopwise.queues.state import QueueState
from stopwise.queues.suggestions import Suggestions
from stopwise.simulation.follower import Follower
from stopwise.simulation.task import Task
from stopwise.simulation.workers import Workers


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
    machines: Sequence[Suggestions] = (),
    until: Callable[[QueueState], bool] = lambda state: False,
) -> Run:
    """Label until the queue stops. A method given as a class takes the place of the name in `spec`.

    To score many rules and prices on one run, use `stopping="never"` with a budget. Either pass `followers`,
    or log the rules' `gauges` and call `Run.stop_of` afterwards. Past `enough` labels, the run is paused
    as soon as every follower has stopped, or `until` says so. `machines` answer when asked, and `spec` must
    list them.
    """
    conditions = conditions or Conditions()
    engine = Engine(
        task.pool, spec, goal_of(spec), learner=learner, sampler=sampler, rule=rule, gauges=gauges
    )
    workers = Workers(
        engine, _PacedState(spec, task.pool.rows, conditions, followers), task.holdout, followers
    )
    dispatcher, state = workers.dispatcher, workers.dispatcher.state
    answers = _answers(task.labels, conditions.wrong, spec.seed)
    idle = deque(f"a{number + 1}" for number in range(conditions.annotators))
    held: deque[Leased] = deque()
    while True:
        while idle and isinstance(step := workers.next(idle[0]), Leased):
            held.append(step)
            idle.popleft()
        # Machines are quick, so they have their turn whenever there is a new plan.
        if not dispatcher.lag and sum(map(workers.serve, machines)):
            continue
        if not held:
            break
        lease = held.popleft()
        answer = answers[lease.item]
        if answer is not None and answer not in state.spec.classes:
            dispatcher.record(Changed(0, {"classes": [*state.spec.classes, answer]}))
        dispatcher.record(Answered(0, lease.item, lease.annotator, state.revision(lease.item), answer))
        idle.append(lease.annotator)
        if until(state) or (state.paid >= enough and not any(follower.is_running for follower in followers)):
            dispatcher.record(Paused(0, True))
    assert isinstance(step, Stop), step
    training = workers.train()
    return Run(task, state, engine.sampler, training, step.reason, workers.errors, conditions.annotators)


class _PacedState(QueueState):
    def __init__(
        self, spec: QueueSpec, rows: Rows, conditions: Conditions, followers: Sequence[Follower]
    ) -> None:
        super().__init__(spec, rows)
        self._followers = followers
        self._conditions = conditions

    def apply(self, event: Event) -> None:
        super().apply(event)
        if not isinstance(event, Measured):
            for follower in self._followers:
                follower.follow(event)

    @property
    def max_lag(self) -> int:
        growth = self._conditions.growth
        if not any(follower.needs_every_model for follower in self._followers):
            growth = max(growth, self._conditions.tail_growth)
        return max(self.spec.max_lag or 0, int(growth * len(self.labels)))


def _answers(labels: Sequence[str | None], wrong: float, seed: int) -> list[str | None]:
    answers = list(labels)
    names = sorted({name for name in labels if name is not None})
    random = np.random.default_rng([seed, 2])
    for item in np.flatnonzero(random.random(len(labels)) < wrong):
        if answers[item] is not None and (others := [name for name in names if name != answers[item]]):
            answers[item] = others[random.integers(len(others))]
    return answers
