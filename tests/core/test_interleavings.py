"""Annotators, admins and lagging workers act in any order; the log's promises hold throughout."""

from contextlib import suppress

import msgspec
import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from stopwise.contract.spec import QueueSpec
from stopwise.core import methods, planner
from stopwise.core.assessor import Assessor
from stopwise.core.pool import Features, Pool
from stopwise.core.trainer import Trainer
from stopwise.errors import StopwiseError
from stopwise.learners.adaboost import AdaBoost
from stopwise.queues import commands
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.events import Answered, Event, Leased, Skipped, Undone
from stopwise.queues.state import QueueState
from stopwise.stopping.obsv import Obsv
from tests.helpers import blobs

SIZE = 14
POOL = Pool.unlabelled(Features(blobs(SIZE)[0].astype(np.float32)))
annotators = st.sampled_from(["a1", "a2", "a3"])
items = st.integers(0, SIZE - 1)
labels = st.sampled_from(["a", "b", None])


class QueueMachine(RuleBasedStateMachine):
    @initialize(
        sampling=st.sampled_from(["random", "mixed", "active"]),
        max_lag=st.sampled_from([0, 3, 100]),
        budget=st.sampled_from([None, 6]),
    )
    def create(self, sampling, max_lag, budget):
        self.spec = QueueSpec(
            dataset="d", classes=["a", "b"], gamma=0.01, max_lag=max_lag, budget=budget, lease_seconds=10
        )
        self.sampler = methods.load("sampling", sampling)(self.spec)
        self.dispatcher, self.now = Dispatcher(QueueState(self.spec)), 0.0
        self.trainer, self.assessor = self.new_trainer(), self.new_assessor()
        self.holders = {}
        self.catch_up()

    def new_trainer(self):
        return Trainer(POOL, AdaBoost(POOL.features, 0), 0)

    def new_assessor(self):
        return Assessor(POOL, Obsv, self.sampler)

    def attempt(self, edit, *arguments):
        """A refusal must leave the log as it was."""
        head = self.dispatcher.state.head
        with suppress(StopwiseError):
            return edit(self.dispatcher, *arguments)
        assert self.dispatcher.state.head == head
        return None

    @rule()
    def start_training(self):
        training = self.trainer.train(self.dispatcher.state)
        self.in_flight = (
            planner.plan(self.dispatcher.state, training, self.sampler),
            set(training.items.tolist()),
        )

    @rule()
    def publish_plan(self):
        self.dispatcher.plan, self.trained_items = self.in_flight

    @rule()
    def assess(self):
        self.dispatcher.assessment = self.assessor.assess(self.dispatcher.state)

    @rule()
    def catch_up(self):
        self.start_training()
        self.publish_plan()
        self.assess()

    @rule(annotator=annotators)
    def ask(self, annotator):
        head, stamped = self.dispatcher.state.head, set(self.dispatcher.state.draws)
        lease = self.dispatcher.next(annotator, self.now)
        if isinstance(lease, Leased) and self.dispatcher.state.head > head:
            holder = self.holders.get(lease.item)
            assert not holder or holder.expires_at <= self.now, "leased twice at once"
            assert lease.item not in self.dispatcher.state.labels
            assert self.dispatcher.lag <= self.spec.max_lag
            if lease.stamp:
                assert lease.item not in self.trained_items, "stamped by a model trained on it"
                assert lease.item not in stamped, "stamped twice"
            self.holders[lease.item] = lease

    @rule(annotator=annotators, label=labels)
    def ask_and_answer(self, annotator, label):
        self.ask(annotator)
        for item, lease in list(self.holders.items()):
            if lease.annotator == annotator:
                self.answer(item, annotator, label, 0)

    @rule(item=items, annotator=annotators, label=labels, behind=st.integers(0, 1))
    def answer(self, item, annotator, label, behind):
        revision = self.dispatcher.state.revision(item) - behind
        if self.attempt(commands.answer, Answered(self.now, item, annotator, revision, label)):
            self.holders.pop(item, None)

    @precondition(lambda self: self.holders)
    @rule(choice=st.data())
    def skip(self, choice):
        lease = self.holders.pop(choice.draw(st.sampled_from(sorted(self.holders))))
        commands.skip(self.dispatcher, Skipped(self.now, lease.item, lease.annotator))

    @rule(item=items, annotator=annotators)
    def undo(self, item, annotator):
        if lease := self.attempt(
            commands.undo, Undone(self.now, item, annotator, self.dispatcher.state.revision(item))
        ):
            self.holders[item] = lease

    @rule(item=items, label=st.sampled_from(["a", "b"]))
    def import_label(self, item, label):
        if self.attempt(commands.import_labels, {item: label}, self.now):
            self.holders.pop(item, None)

    @rule(gamma=st.sampled_from([0.05, 0.003]))
    def reprice(self, gamma):
        self.attempt(commands.change, {"gamma": gamma}, self.now)

    @rule(seconds=st.sampled_from([1, 11]))
    def let_time_pass(self, seconds):
        self.now += seconds

    @invariant()
    def budget_holds(self):
        assert self.dispatcher.state.paid <= (self.spec.budget or SIZE)

    def teardown(self):
        if not hasattr(self, "dispatcher"):
            return
        stored = msgspec.json.encode(self.dispatcher.unsaved)
        live, replayed = (
            self.dispatcher.state,
            QueueState(self.spec, msgspec.json.decode(stored, type=list[Event])),
        )
        assert vars(replayed) == vars(live)
        assert self.new_assessor().assess(replayed) == self.assessor.assess(live)
        afresh, kept = self.new_trainer().train(replayed), self.trainer.train(live)
        assert np.array_equal(afresh.probabilities(afresh.order), kept.probabilities(kept.order))


TestQueueMachine = QueueMachine.TestCase
TestQueueMachine.settings = settings(max_examples=60, stateful_step_count=50)
