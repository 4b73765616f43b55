import numpy as np
import pytest

from stopwise.contract.spec import QueueSpec
from stopwise.core.engine import Engine
from stopwise.core.pool import Features, Pool
from stopwise.goals import goal_of
from stopwise.queues import commands
from stopwise.queues.events import Answered, Leased, Undone
from stopwise.queues.state import QueueState
from stopwise.simulation.workers import Workers
from tests.helpers import blobs


class Desk:
    """A queue of the service's core, with its workers in step."""

    def __init__(self, count=30, *, duplicates=None, is_blank=False, **settings):
        matrix, self.truth = blobs(count)
        features = Features(np.zeros((count, 1), np.float32) if is_blank else matrix.astype(np.float32))
        self.pool = Pool.unlabelled(features, duplicates)
        self.spec = QueueSpec(**{"dataset": "d", "classes": ["a", "b"], "stopping": "never"} | settings)
        self.state = QueueState(self.spec, self.pool.rows)
        self.workers = Workers(Engine(self.pool, self.spec, goal_of(self.spec)), self.state)
        self.dispatcher = self.workers.dispatcher

    def next(self, name, now=0):
        return self.workers.next(name, now)

    def answer(self, name, item, label=..., revision=None, *, may_review=True, **more):
        label = self.truth[item] if label is ... else label
        revision = self.state.revision(item) if revision is None else revision
        given = Answered(0, item, name, revision, label, **more)
        return commands.answer(self.dispatcher, given, may_review=may_review)

    def undo(self, name, item):
        return commands.undo(self.dispatcher, Undone(0, item, name, self.state.revision(item)))

    def change(self, **settings):
        commands.change(self.dispatcher, settings, 0)

    def work(self, *names, say=None):
        """In turn, until nobody gets an item. Gives what each was told last."""
        while True:
            steps = {}
            for name in names:
                steps[name] = step = self.next(name)
                if isinstance(step, Leased):
                    self.answer(name, step.item, say(name, step.item) if say else ..., may_review=False)
            if not any(isinstance(step, Leased) for step in steps.values()):
                return steps

    def labels(self):
        self.workers.train()
        return {item: label.name for item, label in self.state.labels.items()}


@pytest.fixture
def desk():
    return Desk
