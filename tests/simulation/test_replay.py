import numpy as np
import pytest

from stopwise.contract.spec import QueueSpec
from stopwise.core.pool import Features, Pool
from stopwise.simulation.replay import Conditions, replay
from stopwise.simulation.task import Task
from stopwise.stopping.obsv import Obsv

CLASSES = ["a", "b", "c"]


def blobs(rows=450):
    random = np.random.default_rng(0)
    labels = random.integers(3, size=rows)
    matrix = (random.normal(size=(rows, 4)) + 2 * np.eye(4)[labels]).astype(np.float32)
    return Pool(Features(matrix), np.arange(rows), labels, CLASSES)


def spec_of(**settings):
    thesis = {"learner": "adaboost", "sampling": "mixed", "stopping": "obsv", "gamma": 1e-3}
    return QueueSpec(dataset="d", **{"classes": CLASSES} | thesis | settings)


@pytest.mark.parametrize("conditions", [Conditions(), Conditions(annotators=4), Conditions(growth=0.2)])
@pytest.mark.parametrize("max_lag", [0, 5])
def test_a_long_run_scores_a_rule_as_if_it_had_run_live(conditions, max_lag):
    task = Task.split(blobs(), seed=1)
    live = replay(task, spec_of(max_lag=max_lag), conditions)
    long = replay(task, spec_of(max_lag=max_lag, stopping="never", budget=150), conditions)
    assert (live.reason, long.reason, long.state.paid) == ("not_worth_it", "budget", 150)
    assert long.stop_of(Obsv, spec_of()) == live.state.paid
    assert long.error_at(live.state.paid) == live.errors[live.state.paid] < 0.5


def test_the_error_starts_at_a_blind_guess_and_the_pool_can_run_out():
    run = replay(Task.split(blobs(60), seed=0), spec_of(stopping="never"))
    assert (run.reason, list(run.errors)) == ("pool_exhausted", list(range(41)))
    assert run.errors[0] == pytest.approx(2 / 3)


def test_lag_makes_older_models_serve():
    run = replay(Task.split(blobs(), seed=0), spec_of(stopping="never", budget=40, max_lag=7))
    assert {stamp.trained_on for stamp in run.state.draws.values()} == {0, 8, 16, 24, 32}


def test_wrong_answers_come_at_the_asked_rate():
    task = Task.split(blobs(), seed=0)
    run = replay(task, spec_of(stopping="never"), Conditions(wrong=0.3, growth=1))
    wrong = [label.name != task.labels[item] for item, label in run.state.labels.items()]
    assert np.mean(wrong) == pytest.approx(0.3, abs=0.08)


def test_open_classes_are_added_as_met_and_unnameable_items_are_paid_for():
    labelled = blobs(90)
    labelled.known[:10] = -1
    task = Task.of(labelled, np.arange(60), np.arange(60, 90))
    run = replay(task, spec_of(classes=[], open_classes=True, stopping="never"))
    assert sorted(run.state.spec.classes) == CLASSES
    assert (run.state.paid, len(run.training.items), run.errors[0]) == (60, 50, 1)
