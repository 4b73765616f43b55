"""What every learner, sampler and stop rule must do. A new method is found and tested by its name."""

import io
import json
import math

import msgspec
import numpy as np
import pytest

from stopwise.contract.spec import QueueSpec
from stopwise.core import methods
from stopwise.core.assessor import Assessor
from stopwise.core.pool import Features, Pool
from stopwise.simulation.replay import Conditions, replay
from stopwise.simulation.task import Task
from tests.helpers import blobs

CLASSES = ["a", "b", "c"]
learners, samplers, rules = (
    pytest.mark.parametrize("name", methods.names(family)) for family in ("learners", "sampling", "stopping")
)


def labelled(count=150, spread=0.7):
    matrix, names = blobs(count, 3, spread=spread)
    matrix = matrix.astype(np.float32)
    matrix.flags.writeable = False  # As a memory map is.
    return Pool(with_regions(matrix), np.arange(count), np.searchsorted(CLASSES, names), CLASSES)


def with_regions(matrix):
    """Some learners need what classic image features carry: here, one region an item, set by its values."""
    count, width = matrix.shape
    regions = np.column_stack([np.abs(matrix[:, [0, -1, 0]]) * 9 + 1, matrix]).astype(np.int8)
    extras = {
        "regions": regions.ravel(),
        "region_offsets": np.arange(count + 1) * regions.shape[1],
        "widths": np.array([width]),
        "references": np.eye(width, dtype=np.int8),
        "reference_types": np.zeros(width, np.int64),
    }
    return Features(matrix, extras)


def run(task=None, conditions=None, **settings):
    usual = {
        "classes": CLASSES,
        "gamma": 1e-3,
        "learner": "adaboost",
        "sampling": "mixed",
        "stopping": "never",
    }
    return replay(
        task or Task.split(labelled(), seed=0), QueueSpec(dataset="d", **usual | settings), conditions
    )


def assert_probabilities(chances, shape):
    assert chances.shape == shape
    assert (chances >= 0).all()
    assert np.allclose(chances.sum(axis=1), 1, atol=1e-4)


@learners
def test_a_learner_learns_and_gives_a_column_to_unseen_classes(name):
    pool, rows = labelled(), np.arange(150)
    labels = np.array([0, 2, 3])[pool.known]
    model = methods.load("learners", name)(pool.features, 0).fit(rows[:80], labels[:80], 5)
    chances = model.probabilities(pool.features, rows[80:])
    assert_probabilities(chances, (70, 5))
    assert np.mean(chances.argmax(axis=1) == labels[80:]) > 0.75


@learners
def test_a_model_is_restored_from_plain_arrays_and_reads_other_features(name):
    pool, rows = labelled(), np.arange(150)
    learner = methods.load("learners", name)
    model = learner(pool.features, 0).fit(rows[:60], pool.known[:60], 3)
    stored = io.BytesIO()
    np.savez(stored, allow_pickle=False, **model.arrays())
    stored.seek(0)
    restored = learner.restore(dict(np.load(stored)))
    elsewhere = with_regions(pool.features.matrix[100:].copy())
    expected = model.probabilities(pool.features, rows[100:])
    assert np.allclose(restored.probabilities(elsewhere, rows[:50]), expected, atol=1e-4)


@learners
def test_a_fit_does_not_depend_on_earlier_fits(name):
    pool, rows = labelled(), np.arange(150)
    used, fresh = (methods.load("learners", name)(pool.features, 0) for _ in range(2))
    used.fit(rows[:45], pool.known[:45][::-1].copy(), 3)
    for size in (20, 39, 50):
        used.fit(rows[:size], pool.known[:size], 3)
    one, other = (learner.fit(rows[:40], pool.known[:40], 3) for learner in (used, fresh))
    assert np.allclose(
        one.probabilities(pool.features, rows), other.probabilities(pool.features, rows), atol=1e-4
    )


@learners
@pytest.mark.parametrize(
    "matrix", [np.zeros((6, 3)), np.arange(6.0)[:, None]], ids=["constant", "one column"]
)
def test_a_learner_copes_with_two_labels_on_poor_features(name, matrix):
    features = with_regions(matrix.astype(np.float32))
    model = methods.load("learners", name)(features, 0).fit(np.array([1, 4]), np.array([1, 0]), 2)
    assert_probabilities(model.probabilities(features, np.arange(6)), (6, 2))


@samplers
@pytest.mark.parametrize("annotators", [1, 3])
def test_a_sampler_asks_for_each_distinct_item_once(name, annotators):
    pool = labelled(40)
    pool.duplicates[5] = 2
    pool.known[[7, 8]] = -1
    task = Task.of(pool, np.arange(24), np.arange(24, 40))
    done = run(task, Conditions(annotators=annotators), sampling=name, classes=[], open_classes=True)
    assert done.reason == "pool_exhausted"
    assert sorted(done.state.labels) == [item for item in range(24) if item != 5]


@samplers
def test_a_sampler_repeats_with_its_seed(name):
    settings = {"sampling": name, "budget": 16, "mistake_weights": {"a": {"b": 3}}}
    assert list(run(**settings).state.labels) == list(run(**settings).state.labels)


@rules
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"gamma": 0},
        {"gamma": 10},
        {"mistake_weights": {"a": {"b": 9}}},
        {"classes": [], "open_classes": True},
    ],
    ids=["usual", "free labels", "dear labels", "weights", "open classes"],
)
def test_a_rule_read_again_from_the_log_gives_the_same_stop_and_a_sound_outlook(name, settings):
    done = run(stopping=name, budget=42, **settings)
    assessment = Assessor(done.task.pool, methods.load("stopping", name), done.sampler).assess(done.state)
    assert assessment.stopped_at == (done.state.paid if done.reason == "not_worth_it" else None)
    now = assessment.outlook.now
    assert 0 <= now.low <= now.mean <= now.high
    assert math.isfinite(assessment.outlook.gain)
    json.dumps(msgspec.to_builtins(assessment), allow_nan=False)


@pytest.mark.parametrize(
    "name", [n for n in methods.names("stopping") if methods.load("stopping", n).gauge()]
)
def test_a_gauge_reads_the_same_in_another_worker(name):
    rule = methods.load("stopping", name)
    warm = rule.gauge()
    for budget in (33, 41, 43):
        training = run(budget=budget, sampling="random", conditions=Conditions(growth=1)).training
        signals = warm(training)
    assert signals
    assert signals == pytest.approx(rule.gauge()(training), abs=1e-4)
    assert all(isinstance(value, float | int) and math.isfinite(value) for value in signals.values())
