"""The planner's help against junk and hidden classes, through whole runs."""

import numpy as np
import pytest

from stopwise.core import methods
from stopwise.core.pool import Pool
from stopwise.sampling._explore import exploring_share
from stopwise.sampling.mixed import Mixed
from stopwise.simulation.replay import Conditions, replay
from stopwise.simulation.task import Task


class Unguided(Mixed):
    is_guided = False


def task_of(features, labels):
    return Task(Pool.unlabelled(features), [None if code < 0 else str(code) for code in labels])


def changed(spec, **settings):
    return spec.model_copy(update=settings)


@pytest.mark.parametrize("sampling", ["auto", "active", "mixed"])
def test_samplers_avoid_junk(blobs, spec, sampling):
    task = task_of(*blobs([100, 100, 100, 200], junk=1))
    spec = changed(spec, classes=["0", "1", "2"], open_classes=False)
    wasted, by_chance = (
        len(replay(task, changed(spec, sampling=s)).training.refused) for s in (sampling, "random")
    )
    assert wasted <= 5 < 12 < by_chance


def test_random_sampling_is_left_alone(blobs, spec):
    run = replay(task_of(*blobs([50, 50, 100], junk=1)), changed(spec, sampling="random"))
    assert list(run.state.labels) == run.training.order[:40].tolist()


def test_nothing_changes_without_refusals_or_open_classes(blobs, spec):
    task, spec = (
        task_of(*blobs([60] * 3, spread=4)),
        changed(spec, classes=["0", "1", "2"], open_classes=False),
    )
    guided, plain = (replay(task, spec, sampler=sampler).state.draws for sampler in (Mixed, Unguided))
    assert list(guided.items()) == list(plain.items())


@pytest.mark.parametrize("annotators", [1, 4])
def test_rare_classes_are_found_early(blobs, spec, annotators):
    task = task_of(*blobs([400, 200, 12, 10, 8, 8, 6, 400], junk=1))
    run = replay(task, changed(spec, budget=35), Conditions(annotators=annotators))
    assert run.training.classes == 7
    assert replay(task, changed(spec, sampling="random", budget=70)).training.classes < 7


def test_exploring_fades_and_a_new_class_revives_it(blobs, trained):
    features, labels = blobs([200, 200])
    assert exploring_share(trained(features, labels, 4), 4) == 1
    assert 0 < exploring_share(trained(features, labels, 200), 200) < 0.01
    assert exploring_share(trained(features, labels, 200), paid=0) == 1
    labels[198] = 2
    assert exploring_share(trained(features, labels, 200), 200) == 1


@pytest.mark.parametrize("sampling", methods.names("sampling"))
@pytest.mark.parametrize("junk", [2, 4])
def test_every_item_is_asked_once_before_the_pool_is_called_empty(blobs, spec, sampling, junk):
    task = task_of(*blobs([5, 5, 6, 6], junk=junk))
    run = replay(task, changed(spec, sampling=sampling, budget=None, max_lag=2), Conditions(annotators=3))
    assert run.reason == "pool_exhausted"
    np.testing.assert_array_equal(sorted(run.state.labels), np.arange(22))
