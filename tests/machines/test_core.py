"""What workers make of machines' answers, in runs whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from stopwise.contract.spec import QueueSpec
from stopwise.core.engine import Engine
from stopwise.core.machines.pool_model import with_machines
from stopwise.core.machines.taught import Taught, restore
from stopwise.core.machines.trust import Trust
from stopwise.core.pool import Features, Pool
from stopwise.goals import goal_of
from stopwise.goals.dataset.audit_state import Ranking
from stopwise.learners.auto import Auto
from stopwise.queues import events
from stopwise.queues.dispatch import Dispatcher, Stop
from stopwise.queues.machine_commands import next_item
from stopwise.queues.state import QueueState
from stopwise.queues.suggestions import Suggestions
from stopwise.simulation.replay import Conditions, replay
from stopwise.simulation.task import Task

CLASSES = list("abcd")
ROWS = 600
BOT = {"bot": {"kind": "machine", "price": 0.02}}


@pytest.fixture(scope="module")
def task():
    random = np.random.default_rng(0)
    matrix = random.normal(size=(ROWS * 3 // 2, 12)).astype(np.float32)
    labels = (matrix @ random.normal(size=(12, 4))).argmax(axis=1)
    return Task.split(Pool(Features(matrix), np.arange(len(labels)), labels, CLASSES), 0)


def truth_of(task):
    return np.searchsorted(CLASSES, task.labels)


def machine(task, accuracy, name="bot", seed=1):
    random, truth = np.random.default_rng(seed), truth_of(task)
    codes = np.where(random.random(ROWS) < accuracy, truth, (truth + random.integers(1, 4, ROWS)) % 4)
    return Suggestions(name, CLASSES, codes, np.full(ROWS, np.nan, np.float32))


def spec_of(**settings):
    return QueueSpec(**{"dataset": "d", "classes": CLASSES, "gamma": 2e-3} | settings)


def opened(task, labels, *machines, **settings):
    """A queue in which people have answered the first rows, and the machines all."""
    spec = spec_of(annotators={each.machine: {"kind": "machine"} for each in machines}, **settings)
    state = QueueState(spec, task.pool.rows)
    state.fold(events.Answered(0, row, "ann", 0, task.labels[row]) for row in range(labels))
    for each in machines:
        state.apply(
            events.MachineImported(0, each.machine, dict(enumerate(np.array(CLASSES)[each.codes].tolist())))
        )
    return state, Engine(task.pool, spec, goal_of(spec))


def pool_error(task, state, engine):
    chances = with_machines(state, engine.train(state)).probabilities(np.arange(100, ROWS))
    return np.mean(chances.argmax(axis=1) != truth_of(task)[100:])


def test_skill_is_not_accuracy():
    labels = np.array([0] * 90 + [1] * 10)

    def chance(codes):
        return Trust.of(Suggestions("m", "ab", codes, np.empty(0)), np.arange(100), labels).chance

    assert chance(labels) > 0.99
    assert chance(np.zeros(100, int)) < 0.3
    assert chance(1 - labels) < 0.1


def test_a_good_machine_trains_a_model_that_needs_no_machine(task):
    alone, engine = opened(task, 20)
    before = task.holdout.error(engine.train(alone), CLASSES)
    state, engine = opened(task, 20, machine(task, 0.8))
    training = engine.train(state)
    assert isinstance(training.model, Taught)
    assert len(training.items) == len(state.labels) == 20
    assert task.holdout.error(training, CLASSES) < 0.7 * before

    rows, features = np.arange(50), task.holdout.features
    restored = restore(Auto, training.model.arrays())
    assert np.allclose(restored.probabilities(features, rows), training.model.probabilities(features, rows))

    state.apply(events.Changed(0, {"annotators": {"bot": {"kind": "machine", "excluded": True}}}))
    assert task.holdout.error(engine.train(state), CLASSES) == before
    assert with_machines(state, engine.train(state)) is engine.train(state)


def test_the_pool_gains_from_each_machine_and_from_one_that_swaps_two_classes(task):
    first, second = machine(task, 0.8), machine(task, 0.8, "other", seed=2)
    swapped = replace(first, codes=np.array([1, 0, 2, 3])[truth_of(task)])
    hostile = machine(task, 0)
    errors = [
        pool_error(task, *opened(task, 100, *each))
        for each in ([], [first], [first, second], [swapped], [hostile])
    ]
    alone, one, two, by_class, against = errors
    assert two < one < min(0.6 * alone, 0.15)
    assert by_class < 0.4 * alone
    assert against < alone + 0.02


def test_a_machine_is_bought_only_while_it_pays(task):
    def run(*machines):
        done = replay(task, spec_of(annotators=BOT), Conditions(growth=0.15), machines=machines)
        bought = done.state.machines.of("bot")
        assert set(done.state.labels) == set(done.state.draws)
        cost = task.holdout.error(done.training, CLASSES) + 2e-3 * done.state.paid + bought.cost()
        return cost, bought.cost(), isinstance(done.training.model, Taught)

    alone = run()[0]
    assert run(machine(task, 0.85))[0] < 0.9 * alone
    for accuracy in (0.25, 0):
        _, wasted, is_taught = run(machine(task, accuracy))
        assert 0 < wasted < 0.02 * alone
        assert not is_taught


def test_the_budget_counts_machines_at_their_price(task):
    spec = spec_of(annotators={"bot": {"kind": "machine", "price": 0.1}}, budget=30, gamma=1e-5)
    state = replay(task, spec, Conditions(growth=0.3), machines=[machine(task, 0.9)]).state
    assert state.paid + 0.1 * state.machines.of("bot").asked <= state.charged == 30
    assert 20 <= state.paid < 30


def test_answers_follow_renames_and_leave_an_open_audit_alone(task):
    state, engine = opened(task, 20, machine(task, 0.8))
    rows = np.arange(20, 60)
    before = engine.train(state).probabilities(rows)
    state.apply(events.Merged(0, "a", "z"))
    assert np.array_equal(engine.train(state).probabilities(rows), before)

    state.apply(engine.goal.draw_audit(state, engine.train(state), 5, 0))
    state.apply(events.MachineImported(0, "bot", dict.fromkeys(range(ROWS), "b")))
    assert state.audit
    assert np.array_equal(Engine(task.pool, state.spec, engine.goal).train(state).probabilities(rows), before)
    state.apply(events.Cancelled(0))
    assert not np.array_equal(engine.train(state).probabilities(rows), before)


@pytest.mark.parametrize("honest", [True, False])
def test_a_certificate_needs_no_features_and_holds_whatever_the_machine_says(task, honest):
    random, truth = np.random.default_rng(3), truth_of(task)
    sure = random.beta(3, 0.5, ROWS).astype(np.float32)
    codes = np.where(random.random(ROWS) < sure, truth, (truth + 1) % 4)
    answers = Suggestions("said", CLASSES, codes if honest else random.permutation(codes), sure)
    pool = replace(Pool.unlabelled(Features.blank(ROWS)), suggestions=answers)
    spec = spec_of(goal={"kind": "dataset", "max_error": 0.1}, stopping="never")
    state = replay(Task(pool, task.labels), spec, Conditions(growth=0.2)).state
    ranking = Ranking.of(state.snapshot)
    frozen = zip(ranking.items.tolist(), ranking.names(), strict=True)
    assert sum(row not in state.labels and name != task.labels[row] for row, name in frozen) <= 0.1 * ROWS
    assert state.certificate
    assert (state.paid < 0.4 * ROWS) == honest


def test_a_machine_that_outruns_the_worker_is_bought_no_more(task):
    def bought(meanwhile):
        """The machine gives so many answers while each plan is being made."""
        state, engine = opened(task, 30)
        state.apply(events.Changed(0, {"annotators": {"bot": {"kind": "machine", "price": 0.1}}}))
        dispatcher, codes = Dispatcher(state), machine(task, 0.85).codes

        def work(count):
            for _ in range(count):
                if not isinstance(step := next_item(dispatcher, "bot", 0, 0), events.MachineLeased):
                    return step
                dispatcher.record(events.MachineAnswered(0, step.item, "bot", CLASSES[codes[step.item]]))
            return None

        while not isinstance(work(meanwhile or ROWS), Stop):
            plan = engine.next_step(state, 0)
            work(meanwhile)
            dispatcher.plan = plan
        return state.machines.of("bot").asked

    assert bought(7) <= 1.3 * bought(0) < ROWS / 2
