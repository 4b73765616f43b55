"""Annotators, admins and lagging workers give every command in any order; the log's promises hold."""

from contextlib import suppress

import msgspec
import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from stopwise.contract.spec import QueueSpec
from stopwise.core.engine import Engine
from stopwise.core.pool import Features, Pool
from stopwise.core.row_labels import MODEL, RowLabels
from stopwise.errors import StopwiseError
from stopwise.goals import goal_of
from stopwise.queues import commands, versions
from stopwise.queues.dispatch import Dispatcher, Stop
from stopwise.queues.events import Answered, AuditSnapshot, Event, Grown, Leased, Skipped, Undone
from stopwise.queues.results import Plan
from stopwise.queues.state import QueueState
from tests.helpers import THESIS, blobs

SIZES = [14, 18, 20]
DUPLICATES = np.array([*range(12), 0, 1, 14, 15, 2, 14, 18, 19])
FEATURES, TRUTH = blobs(20, spread=0.5)
KNOWN = np.where(np.isin(np.arange(20), [3, 13, 15, 19]), 0, -1)
NAMES = ["a", "b", "c"]
annotators = st.sampled_from(["a1", "a2", "a3"])
rows = st.integers(0, SIZES[0] - 1)
names = st.sampled_from(NAMES)


def pool_of(size):
    features = Features(FEATURES[DUPLICATES[:size]].astype(np.float32))
    return Pool(features, DUPLICATES[:size], KNOWN[:size], ["a"])


class QueueMachine(RuleBasedStateMachine):
    @initialize(
        methods=st.sampled_from([{}, {}, THESIS, THESIS | {"sampling": "active"}]),
        goal=st.sampled_from([{"kind": "model"}, {"kind": "dataset", "max_error": 0.3}]),
        max_lag=st.sampled_from([0, 3, None]),
        budget=st.sampled_from([None, None, 6]),
        open_classes=st.booleans(),
    )
    def create(self, methods, **chosen):
        self.spec = QueueSpec(
            dataset="d", classes=["a", "b"], gamma=0.02, lease_seconds=10, **methods, **chosen
        )
        self.sizes, self.now, self.most_budget = SIZES[1:], 0.0, self.spec.budget or 0
        self.engine = self.new_engine(SIZES[0])
        self.state = QueueState(self.spec, self.engine.pool.rows)
        self.dispatcher = Dispatcher(self.state)
        # An account of our own: each item's answers in order, and the price that it was bought at.
        self.said, self.bought = {}, {}
        self.catch_up()

    def new_engine(self, size):
        return Engine(pool_of(size), self.spec, goal_of(self.spec))

    def attempt(self, command, *arguments, **options):
        """A refusal must leave the log as it was."""
        head = self.state.head
        with suppress(StopwiseError):
            return command(self.dispatcher, *arguments, **options)
        assert self.state.head == head
        return None

    def repeat(self, command, *arguments, **options):
        """So must a retry."""
        before = self.state.head
        self.attempt(command, *arguments, **options)
        head = self.state.head
        self.attempt(command, *arguments, **options)
        assert self.state.head == head
        return head > before

    @rule()
    def start_training(self):
        step = self.engine.next_step(self.state, self.now)
        measured = self.engine.measure(self.state, self.now) if isinstance(step, Plan) else None
        self.in_flight = self.state.head, step, measured, set(self.engine.train(self.state).items.tolist())

    @precondition(lambda self: self.in_flight)
    @rule()
    def publish(self):
        (seen, step, measured, trained), self.in_flight = self.in_flight, None
        if isinstance(step, Plan):
            self.dispatcher.plan, self.trained = step, trained
            if measured:
                self.dispatcher.record(measured)
        elif not self.state.versions.outdated(
            seen, versions.SETUP if isinstance(step, AuditSnapshot) else versions.PLAN
        ):
            self.dispatcher.record(step)

    @rule()
    def assess(self):
        self.dispatcher.assessment = self.engine.assess(self.state)

    @rule()
    def catch_up(self):
        for _ in range(4):
            self.start_training()
            self.publish()
            self.assess()
            if self.dispatcher.is_fresh:
                return
        pytest.fail("The workers never catch up")

    @rule(annotator=annotators)
    def ask(self, annotator):
        self.asked(annotator)

    def asked(self, annotator):
        head, drawn, live = self.state.head, set(self.state.draws), self.state.leases.live(self.now)
        reply = self.dispatcher.next(annotator, self.now)
        if isinstance(reply, Stop):
            assert self.dispatcher.is_fresh or reply.reason == "paused"
        if isinstance(reply, Leased) and self.state.head > head:
            assert reply.item not in live, "leased twice at once"
            assert not self.state.has_reference(reply.item)
            assert self.dispatcher.lag <= self.state.max_lag
            if reply.stamp and reply.stamp.lane != "check":
                assert reply.item not in self.trained, "predicted by a model trained on it"
                assert reply.item not in drawn, "drawn twice"
        return reply

    @rule(annotator=annotators, count=st.integers(1, 8))
    def work(self, annotator, count):
        for _ in range(count):
            self.catch_up()
            if not isinstance(lease := self.asked(annotator), Leased):
                return
            assert self.answered(
                lease.item, annotator, TRUTH[DUPLICATES[lease.item]], 0, False
            ) or not self.state.can_pay(self.now, lease.item)

    @rule(
        row=rows,
        annotator=annotators,
        label=names | st.none(),
        behind=st.integers(0, 1),
        may_review=st.booleans(),
    )
    def answer(self, row, annotator, label, behind, may_review):
        self.answered(row, annotator, label, behind, may_review)

    def answered(self, row, annotator, label, behind, may_review):
        item, label = self.state.item_of(row), label and self.state.current_name(label)
        said, is_asked = self.said.get(item, {}), item in self.state.leases.pending
        given = Answered(self.now, item, annotator, self.state.revision(item) - behind, label)
        if not self.repeat(commands.answer, given, may_review=may_review):
            return False
        assert may_review or is_asked or list(said)[-1:] in ([], [annotator]), "overruled another"
        self.said[item] = {name: said[name] for name in said if name != annotator} | {annotator: label}
        if not said or is_asked:
            self.bought.setdefault(item, []).append(self.state.spec.gamma)
        return True

    @rule(choice=st.data(), annotator=annotators, may_review=st.booleans())
    def undo(self, choice, annotator, may_review):
        item = choice.draw(st.sampled_from([*self.said, 0]))
        undone = Undone(self.now, item, annotator, self.state.revision(item))
        if self.repeat(commands.undo, undone, may_review=may_review):
            said = self.said[item]
            assert annotator in said or may_review
            del said[annotator if annotator in said else list(said)[-1]]
            if not said:
                del self.said[item]
                self.bought[item].pop()

    @precondition(lambda self: self.state.leases.held)
    @rule(choice=st.data(), action=st.sampled_from(["skip", "release", "renew", "hand over"]), to=annotators)
    def act_on_a_lease(self, choice, action, to):
        item = choice.draw(st.sampled_from(sorted(self.state.leases.held)))
        holder = self.state.leases.holder(item)
        if action == "renew":
            self.attempt(commands.renew, item, holder, self.now)
        elif action == "hand over":
            self.attempt(commands.hand_over, item, holder, to, self.now, 0)
        else:
            arguments = (
                (holder, self.now, item) if action == "release" else (Skipped(self.now, item, holder),)
            )
            assert self.repeat(getattr(commands, action), *arguments)
            assert item not in self.state.leases.held

    @rule(row=rows, label=names)
    def import_label(self, row, label):
        self.repeat(commands.import_labels, {int(DUPLICATES[row]): label}, self.now)

    @rule(change=st.sampled_from([{"gamma": 0.05}, {"gamma": 0.003}, {"budget": 12}, {"max_lag": 1}]))
    def change(self, change):
        if change.get("budget", np.inf) >= self.state.paid + len(self.state.leases.held):
            self.repeat(commands.change, change, self.now)

    @rule(is_brief=st.sampled_from([True, True, False]))
    def pause(self, is_brief):
        standing = self.state.audit, self.state.certificate
        self.repeat(commands.pause, not self.state.paused, self.now)
        if is_brief:
            self.repeat(commands.pause, False, self.now)
        assert (self.state.audit, self.state.certificate) == standing

    @rule(name=names)
    def add_class(self, name):
        self.repeat(commands.declare_class, name, self.now)

    @rule(old=names, new=names)
    def merge(self, old, new):
        is_rename, standing = new not in self.state.spec.classes, (self.state.audit, self.state.certificate)
        if self.repeat(commands.merge_classes, old, new, self.now):
            for said in self.said.values():
                said |= {name: new for name, label in said.items() if label == old}
            assert (self.state.audit, self.state.certificate) == (standing if is_rename else (None, None))

    @precondition(lambda self: self.sizes)
    @rule()
    def grow(self):
        size, *self.sizes = self.sizes
        self.engine = self.new_engine(size)
        self.state.known.rows = self.engine.pool.rows
        self.dispatcher.record(Grown(self.now, self.state.known.size, size))

    @rule(labels=st.integers(1, 4))
    def audit(self, labels):
        if self.state.audit:
            self.repeat(commands.cancel_audit, self.now)
            return
        with suppress(StopwiseError):
            before = self.engine.train(self.state)
            self.dispatcher.record(self.engine.goal.draw_audit(self.state, before, labels, self.now))
            self.audited = before.items.tolist()

    @rule(seconds=st.sampled_from([1, 11]))
    def let_time_pass(self, seconds):
        self.now += seconds

    @invariant()
    def no_answer_is_lost_and_the_latest_is_the_label(self):
        answers = self.state.answers.by_item
        assert {item: {each.annotator: each.label for each in answers[item]} for item in answers} == self.said
        labels = {item: label.name for item, label in self.state.labels.items()}
        assert labels == {item: list(said.values())[-1] for item, said in self.said.items()}

    @invariant()
    def money_and_budget_add_up(self):
        assert self.state.budget_left >= 0
        # Which of two bought answers to one item an undo gives back is the queue's business.
        if not self.state.versions.last(versions.Input.SPLIT):
            assert self.state.answers.cost() == pytest.approx(sum(map(sum, self.bought.values())))

    @invariant()
    def counts_agree(self):
        counts = self.state.class_counts()
        assert set(+counts) <= {*self.state.spec.classes, None}
        groups = np.unique(DUPLICATES[: self.state.known.size][RowLabels.of(self.state).sources != MODEL])
        assert counts.total() - len(self.said) + len({DUPLICATES[item] for item in self.said}) == len(groups)

    @invariant()
    def an_audit_is_of_the_present_model(self):
        if self.state.audit:
            assert self.engine.train(self.state).items.tolist() == self.audited

    def teardown(self):
        if not hasattr(self, "state"):
            return
        self.attempt(commands.pause, False, self.now)
        for _ in range(80):
            self.now += 11
            self.work("a1", 1)
            if isinstance(self.asked("a1"), Stop):
                break
        else:
            pytest.fail("An annotator who answers everything never comes to a stop")

        events = msgspec.json.decode(msgspec.json.encode(self.dispatcher.unsaved), type=list[Event])
        afresh = self.new_engine(self.state.known.size)
        replayed = QueueState(self.spec, afresh.pool.rows, SIZES[0]).fold(events)
        assert (replayed.audits, replayed.certificates) == (self.state.audits, self.state.certificates)
        assert afresh.assess(replayed) == self.engine.assess(self.state)
        anew, kept = afresh.train(replayed), self.engine.train(self.state)
        assert np.array_equal(anew.probabilities(anew.order), kept.probabilities(kept.order))


TestQueueMachine = QueueMachine.TestCase
TestQueueMachine.settings = settings(max_examples=120, stateful_step_count=40)
