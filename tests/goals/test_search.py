"""The figures of a search, in worlds whose truth is known."""

from multiprocessing.reduction import ForkingPickler

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import QueueSpec
from stopwise.core.engine import Engine
from stopwise.core.pool import Features, Pool
from stopwise.errors import InvalidInput
from stopwise.goals import goal_of
from stopwise.goals.find.certificate import Design, Standing
from stopwise.queues.dispatch import Stop, Wait
from stopwise.queues.events import Answered, Imported, Leased, Released, Skipped
from stopwise.queues.state import QueueState
from stopwise.simulation import simulate
from stopwise.simulation.data import load
from stopwise.simulation.replay import Conditions, replay
from stopwise.simulation.task import Task
from stopwise.simulation.workers import Workers
from tests.goals.test_find import rare
from tests.helpers import CLASSES


def spec_of(seed=0, **numbers):
    return QueueSpec(dataset="d", classes=CLASSES, goal={"kind": "find", "class": "b"} | numbers, seed=seed)


def pool_of(features, duplicates=None):
    return Pool.unlabelled(Features(features.astype(np.float32)), duplicates)


def workers_of(features, spec):
    pool = pool_of(features)
    return Workers(Engine(pool, spec, goal_of(spec)), QueueState(spec, pool.rows))


@pytest.mark.parametrize("tolerated", [0, 2])
def test_a_certificate_fails_as_often_as_it_may_under_the_worst_ranking(tolerated):
    """Just too many finds lie at the very bottom, so only the sample can show them."""
    finds, rows, false = {*range(30), *range(92, 100)}, pool_of(np.zeros((100, 1))).rows, 0
    for seed in range(300):
        spec = spec_of(seed, recall=0.8, confidence=0.7)
        state = QueueState(spec, rows).fold(Answered(0, row, "a1", 0, "b") for row in range(20))
        state.apply(
            Design(tolerated, 0, True).snapshot(state, spec.goal, np.arange(20, 100), np.zeros(80), 0)
        )
        while True:
            standing = Standing.of(state, spec.goal, state.snapshot, 0)
            if not (asked := [*standing.unread.tolist(), *standing.sample.tolist()]):
                break
            state.fold(Answered(0, row, "a1", 0, "b" if row in finds else "a") for row in asked[:10])
        false += standing.figures.found < 0.8 * len(finds)
    assert (0.15 if not tolerated else 0) <= false / 300 <= 0.3


@settings(max_examples=20)
@given(
    count=st.integers(2, 80),
    share=st.sampled_from([0, 0.05, 0.5, 1]),
    numbers=st.sampled_from([{"miss_cost": 0.5}, {"miss_cost": 1e4}, {"recall": 0.5}, {"recall": 0.99}]),
    annotators=st.integers(1, 4),
    has_junk=st.booleans(),
    has_copies=st.booleans(),
)
def test_every_search_ends_with_figures_that_add_up(count, share, numbers, annotators, has_junk, has_copies):
    features, truth = rare(count, round(share * count))
    duplicates = np.arange(count) // (1 + has_copies) * (1 + has_copies)
    labels = [None if has_junk and row % 5 == 0 else truth[row] for row in duplicates]
    spec = spec_of(**numbers)
    task = Task(pool_of(features[duplicates], duplicates), labels)
    run = replay(task, spec, Conditions(annotators=annotators, growth=0.2))
    mean, low, high = goal_of(spec).assess(run.state).outlook.remaining
    assert 0 <= low <= mean <= high <= task.pool.distinct - len(set(duplicates[list(run.state.labels)]))
    if "recall" in numbers:
        assert run.reason == ("certified" if "b" in labels else "pool_exhausted")


def test_the_order_of_the_labels_does_not_change_what_remains():
    features, truth = rare(gap=2)
    spec = spec_of(miss_cost=30)
    first = replay(Task(pool_of(features), truth), spec, Conditions(growth=0.2)).state
    workers = workers_of(features, spec)
    workers.dispatcher.record(Imported(0, {row: truth[row] for row in sorted(first.labels)}))
    workers.next("a1")
    expected = goal_of(spec).assess(first).outlook.remaining
    assert workers.dispatcher.assessment.outlook.remaining[0] == pytest.approx(expected[0], rel=0.3)


def test_known_labels_of_other_classes_do_not_end_a_search():
    features, truth = rare(1_000)
    workers = workers_of(features, spec_of(miss_cost=20))
    workers.dispatcher.record(Imported(0, {row: "a" for row in range(600) if truth[row] == "a"}))
    assert isinstance(workers.next("a1"), Leased)


def test_skipped_finds_do_not_keep_a_search_going():
    features, truth = rare(600, 40)
    workers, skips = workers_of(features, spec_of(miss_cost=10)), 0
    while isinstance(lease := workers.next("a1"), Leased):
        if truth[lease.item] == "b" and workers.dispatcher.state.answers.counts["b"] >= 10 and skips < 8:
            workers.dispatcher.record(Skipped(0, lease.item, "a1"))
            skips += 1
        else:
            workers.dispatcher.record(Answered(0, lease.item, "a1", 0, truth[lease.item]))
    assert (lease.reason, skips) == ("not_worth_it", 8)
    assert workers.dispatcher.state.paid < 200
    assert workers.dispatcher.assessment.outlook.remaining[0] > 4


def read_on(workers, truth, most=10_000):
    for _ in range(most):
        if not isinstance(lease := workers.next("a1"), Leased):
            return lease
        workers.dispatcher.record(Answered(0, lease.item, "a1", 0, truth[lease.item]))
    return None


def test_a_held_find_neither_keeps_a_search_going_nor_is_left_unread():
    features, truth = rare(200, 20)
    workers = workers_of(features, spec_of(miss_cost=10))
    read_on(workers, truth, 18)
    held, state = workers.next("a2").item, workers.dispatcher.state
    assert truth[held] == "b"
    assert read_on(workers, truth) == Wait("items_held")
    assert state.paid < 100
    workers.dispatcher.record(Released(0, held, "a2"))
    assert read_on(workers, truth) == Stop("not_worth_it")
    assert held in state.labels


def test_copies_count_once_and_the_shares_add_up():
    features, truth = rare(100, 10)
    spec, copies = spec_of(recall=0.8).changed({"classes": ["a", "b", "c"]}), np.tile(np.arange(100), 2)
    pool = pool_of(features[copies], copies)
    workers = Workers(Engine(pool, spec, goal_of(spec)), QueueState(spec, pool.rows))
    first = truth.index("b")
    for row in (*range(40), first + 100):
        workers.dispatcher.record(Answered(0, row, "a1", 0, truth[row % 100]))
    workers.next("a1")
    assert goal_of(spec).finds(workers.dispatcher).found == truth[:40].count("b")
    assert sum(each.share.mean for each in goal_of(spec).per_class(workers.dispatcher)) == pytest.approx(1)


def test_the_cost_of_certifying_known_labels_allows_for_their_finds():
    features, truth = rare(150, 20)
    workers = workers_of(features, spec_of(recall=0.7))
    workers.dispatcher.record(Imported(0, dict(enumerate(truth))))
    workers.next("a1")
    expected = workers.dispatcher.plan.progress.labels_to_go
    assert read_on(workers, truth) == Stop("certified")
    assert workers.dispatcher.state.paid == expected


def test_the_simulator_replays_a_search():
    data = rare(300)
    study = simulate(data, find="b", miss_cost=[10, 60], runs=2, workers=1, growth=0.2)
    cheap, dear = study.outcomes
    assert cheap.labels.mean < dear.labels.mean < 300
    assert dear.hindsight <= dear.cost == pytest.approx(dear.labels.mean + 60 * dear.missed)
    assert "miss_cost 60" in str(study)
    assert "<svg" in study.html()
    for options, cause in [({"find": "c"}, "not one of the classes"), ({"recall": 0.9}, "needs find")]:
        with pytest.raises(InvalidInput, match=cause):
            simulate(data, **options)


def test_texts_can_be_sent_to_the_simulators_processes(tmp_path):
    lines = [f"note {row} about {'fraud,b' if row % 9 == 0 else 'the weather,a'}" for row in range(60)]
    (path := tmp_path / "notes.csv").write_text("\n".join(["text,label", *lines]))
    pool = load(path, ReadOptions(label_column="label", text_column="text", features="tfidf"))
    sent = ForkingPickler.loads(ForkingPickler.dumps(pool)).features
    assert np.array_equal(sent.of_texts(["note 0 about fraud"]).matrix[0], pool.features.matrix[0])
