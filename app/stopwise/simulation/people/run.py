"""One run of a queue that several people answer, through the service's own core."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from stopwise.contract.spec import QueueSettings
from stopwise.core.engine import Engine
from stopwise.core.learning import Training
from stopwise.core.row_labels import MODEL, RowLabels
from stopwise.goals import goal_of
from stopwise.queues import commands, turns
from stopwise.queues.dispatch import Dispatcher, Stop
from stopwise.queues.events import Answered, Event, Leased, Skipped
from stopwise.queues.known import Rows
from stopwise.queues.state import QueueState
from stopwise.simulation.people.team import Team
from stopwise.simulation.task import Task
from stopwise.simulation.workers import Workers


@dataclass(frozen=True)
class Run:
    task: Task
    state: QueueState
    log: list[Event]
    training: Training
    dismissed: set[str]
    """Those who were stopped while others went on."""

    @property
    def label_error(self) -> float:
        """Of the export: the consensus where people have answered, and elsewhere the model's label."""
        labels, classes = RowLabels.of(self.state), [*self.state.spec.classes, None]
        if len(rest := np.flatnonzero(labels.sources == MODEL)):
            labels.codes[rest] = self.training.metric.decide(self.training.probabilities(rest))
        pairs = zip(labels.codes.tolist(), self.task.labels, strict=True)
        return float(np.mean([classes[code] != truth for code, truth in pairs]))

    @property
    def error(self) -> float:
        """The model's on the test set or, without one, the export's."""
        holdout = self.task.holdout
        return holdout.error(self.training, self.state.spec.classes) if holdout else self.label_error

    @property
    def cost(self) -> float:
        return self.error + self.state.answers.cost()


def run(task: Task, spec: QueueSettings, team: Team, growth: float = 0.0) -> Run:
    """Until nobody gets an item. The workers catch up whenever the answers have grown by `growth`."""
    workers = Workers(Engine(task.pool, spec, goal_of(spec)), _PacedState(spec, task.pool.rows, growth))
    dispatcher, dismissed = workers.dispatcher, set[str]()
    askers, idle = deque(team.askers), 0
    while idle < len(askers):
        step = workers.next(askers[0])
        askers.rotate(-1)
        idle = 0 if isinstance(step, Leased) else idle + 1
        if isinstance(step, Leased):
            _answer(dispatcher, team, step)
        elif isinstance(step, Stop) and step.only_you:
            dismissed.add(askers.pop())
            idle = 0
    dismissed |= {name for name in dispatcher.state.people.present if _is_dismissed(dispatcher, name)}
    return Run(task, dispatcher.state, dispatcher.unsaved, workers.train(), dismissed - set(askers))


def _answer(dispatcher: Dispatcher, team: Team, lease: Leased) -> None:
    state, item, asker = dispatcher.state, lease.item, lease.annotator
    for name, label in team.answers(asker, item):
        if name == asker or not (state.answers.of(item, name) or _is_dismissed(dispatcher, name)):
            if name != asker:
                commands.hand_over(dispatcher, item, asker, name, 0, 0)
            commands.answer(dispatcher, Answered(0, item, name, state.revision(item), label))
            return
    commands.skip(dispatcher, Skipped(0, item, asker))


def _is_dismissed(dispatcher: Dispatcher, name: str) -> bool:
    return turns.dismissal(dispatcher.state, None, name) is not None


class _PacedState(QueueState):
    def __init__(self, spec: QueueSettings, rows: Rows, growth: float) -> None:
        super().__init__(spec, rows)
        self._growth = growth

    @property
    def max_lag(self) -> int:
        return max(self.spec.max_lag or 0, int(self._growth * self.paid))
