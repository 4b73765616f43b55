"""Labels a world with the default methods, through the service's commands, with edits at random moments."""

from collections import defaultdict
from itertools import count

import numpy as np

from stopwise.contract.spec import QueueSpec
from stopwise.core.engine import Engine
from stopwise.core.row_labels import MODEL, RowLabels
from stopwise.goals import audits, goal_of
from stopwise.queues import commands
from stopwise.queues.dispatch import Stop
from stopwise.queues.events import Answered, Grown, Leased, Skipped, Undone
from stopwise.queues.state import QueueState
from stopwise.simulation.workers import Workers
from tests.worlds.world import INGREDIENTS, TWIN, make_world


class Run:
    def __init__(self, world, random, **settings):
        self.world, self.random, self.clock = world, random, count(0.0, 5)
        self.has_twin = "merges" in world.ingredients
        classes = world.classes + [TWIN] * self.has_twin
        self.spec = QueueSpec(dataset="d", classes=classes, seed=int(random.integers(2**30)), **settings)
        engine = self.engine_for(world.sizes[0])
        self.state = QueueState(self.spec, engine.pool.rows)
        self.workers = Workers(engine, self.state)
        self.dispatcher = self.workers.dispatcher
        self.is_careless = "corrections" in world.ingredients

    def engine_for(self, size, spec=None):
        return Engine(self.world.pool(size), spec or self.spec, goal_of(self.spec))

    def label_with_edits(self):
        """Each edit comes after a random number of labels, or at a stop if that is sooner."""
        world, random, due = self.world, self.random, defaultdict(list)
        moments = sorted(random.integers(5, 150, len(world.sizes) - 1))
        for moment, size in zip(moments, world.sizes[1:], strict=True):
            due[moment].append(lambda size=size: self.grow(size))
        if world.imports:
            due[random.choice([0, random.integers(1, 60)])].append(self.import_labels)
        for ingredient, edit in {
            "merges": self.merge,
            "corrections": self.correct,
            "undos": self.undo,
        }.items():
            if ingredient in world.ingredients:
                due[random.integers(5, 150)].append(edit)
        for moment in sorted(due):
            self.label(moment)
            for edit in due[moment]:
                edit()
        self.label()

    def label(self, until=np.inf):
        turns = count()
        while self.state.paid < until:
            annotator, now = (
                f"a{next(turns) % 2 if 'skips' in self.world.ingredients else 0}",
                next(self.clock),
            )
            reply = self.workers.next(annotator, now)
            if isinstance(reply, Stop) and not self.state.leases.pending:
                return
            if isinstance(reply, Stop) and self.dispatcher.stop(now):
                return
            if isinstance(reply, Leased):
                if self.skips(reply):
                    commands.skip(self.dispatcher, Skipped(now, reply.item, annotator))
                else:
                    self.answer(reply.item, annotator, self.opinion(reply.item))

    def skips(self, lease):
        """One annotator skips half of the items that the model gets wrong, and a tenth of the rest."""
        is_hard = lease.stamp and lease.stamp.prediction != self.world.truth[lease.item]
        return lease.annotator == "a1" and self.random.random() < (0.5 if is_hard else 0.1)

    def opinion(self, item):
        if self.is_careless and self.random.random() < 0.5:
            return str(self.random.choice(self.world.classes))
        name = str(self.world.truth[item])
        return (
            TWIN
            if self.has_twin and name == self.world.classes[0] and self.world.duplicates[item] % 2
            else name
        )

    def answer(self, item, annotator, label):
        commands.answer(
            self.dispatcher, Answered(next(self.clock), item, annotator, self.state.revision(item), label)
        )

    def grow(self, size):
        self.workers.engine = self.engine_for(size)
        self.state.known.rows = self.workers.engine.pool.rows
        self.dispatcher.record(Grown(next(self.clock), self.state.known.size, size))

    def import_labels(self):
        commands.import_labels(self.dispatcher, self.world.imports, next(self.clock))

    def merge(self):
        self.has_twin = False
        commands.merge_classes(self.dispatcher, TWIN, self.world.classes[0], next(self.clock))

    def correct(self):
        self.is_careless = False
        for item, label in list(self.state.labels.items()):
            if label.name != self.opinion(item):
                self.answer(item, "reviewer", self.opinion(item))

    def undo(self):
        """Some answers are taken back whole, and their items left for anyone."""
        for item in self.random.permutation(list(self.state.labels))[: self.random.integers(1, 12)].tolist():
            while item in self.state.labels:
                commands.undo(
                    self.dispatcher, Undone(next(self.clock), item, "reviewer", self.state.revision(item))
                )
        commands.release(self.dispatcher, "reviewer", next(self.clock))

    def afresh(self):
        """The assessment of a new queue that is given the final pool, imports and answers."""
        engine = self.engine_for(self.state.known.size, self.state.spec)
        workers = Workers(engine, state := QueueState(self.state.spec, engine.pool.rows))
        commands.import_labels(workers.dispatcher, self.world.imports, 0)
        for item, label in self.state.labels.items():
            commands.answer(workers.dispatcher, Answered(0, item, "a0", 0, label.name))
        workers.retrain(0)
        return engine.assess(state)


def belief_and_audit(world, random, gamma, audited=100):
    run = Run(world, random, gamma=gamma)
    run.label_with_edits()
    engine, state = run.workers.engine, run.state
    error = world.error_of(training := engine.train(state), state.spec.classes)
    assessment, fresh = engine.assess(state), run.afresh()
    now, fresh_now = assessment.outlook.now, fresh.outlook.now
    found = {
        "labels": state.paid,
        "error": error,
        "belief": [now.low, now.mean, now.high],
        "fresh_belief": [fresh_now.low, fresh_now.mean, fresh_now.high],
        "stopped": assessment.stopped_at is not None,
        "fresh_payoff": fresh.outlook.gain / (gamma * (fresh.outlook.horizon + fresh.outlook.refusals)),
    }
    if size := min(audited, state.known.size - len(state.references())):
        run.dispatcher.record(engine.goal.draw_audit(state, training, size, next(run.clock)))
        run.label(state.paid + size)
        audit = audits.findings(state.audit, 0.95)
        found["audit"] = [audit.low, audit.error, audit.high]
    return found


def certificate(world, random, max_error):
    run = Run(world, random, goal={"kind": "dataset", "max_error": max_error})
    run.label_with_edits()
    state, labels = run.state, RowLabels.of(run.state)
    codes = np.where(
        labels.sources == MODEL, run.workers.engine.goal.final_predictions(state)[0], labels.codes
    )
    wrong = np.count_nonzero(np.array(state.spec.classes)[codes] != world.truth)
    return {
        "certified_share": state.paid / len(codes),
        "wrong": int(wrong),
        "allowed": state.certificate.figures.allowed,
    }


def outcome(labelled, ingredient, seed, size=600):
    """One world, labelled once for a model and once for a certificate."""
    random = np.random.default_rng(seed)
    mixed = [name for name in INGREDIENTS if random.random() < 0.35]
    world = make_world(labelled, mixed if ingredient == "mixed" else [ingredient], random, size)
    gamma, max_error = random.choice([3e-3, 1e-3, 3e-4]), random.choice([0.02, 0.05, 0.1])
    return belief_and_audit(world, random, float(gamma)) | certificate(world, random, float(max_error))


def summary(outcomes):
    """Shares of the runs."""

    def share(holds):
        return float(np.mean([holds(run) for run in outcomes]))

    return {
        "certificate": share(lambda run: run["wrong"] <= run["allowed"]),
        "audit": share(lambda run: run["audit"][0] <= run["error"] <= run["audit"][2]),
        "belief": share(lambda run: run["belief"][0] <= run["error"] <= run["belief"][2]),
        "same estimate": share(
            lambda run: run["fresh_belief"][0] <= run["belief"][1] <= run["fresh_belief"][2]
        ),
        # A queue stops as soon as labels cease to pay, so the slightest doubt can tip a fresh one.
        "same stop": share(lambda run: not run["stopped"] or run["fresh_payoff"] < 1.25),
    }
