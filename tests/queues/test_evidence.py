"""What the stop rule is told, and when it is asked."""

import numpy as np

from stopwise.contract.spec import QueueSpec
from stopwise.core.assessor import Assessor
from stopwise.core.pool import Features, Pool
from stopwise.queues.events import Answered, DrawRecord, Imported, Leased
from stopwise.queues.state import QueueState
from stopwise.sampling.random import Random
from stopwise.stopping.obsv import Obsv

SPEC = QueueSpec(dataset="d", classes=["a", "b"], gamma=0.001)
POOL = Pool.unlabelled(Features(np.zeros((500, 1), np.float32)))


def drawn_and_answered(item, label, trained_on=None):
    stamp = DrawRecord("random", "a", 0.9, item if trained_on is None else trained_on)
    return [Leased(0, item, "a1", 1, stamp), Answered(0, item, "a1", 0, label)]


def assess(events):
    return Assessor(POOL, Obsv, Random(SPEC)).assess(QueueState(SPEC, POOL.rows).fold(events))


def test_the_stop_falls_on_the_same_label_however_jobs_merge_and_late_answers_do_not_lift_it():
    right = [event for item in range(20) for event in drawn_and_answered(item, "a")]
    late = [event for item in range(20, 30) for event in drawn_and_answered(item, "b")]
    assert assess(right[:-2]).stopped_at is None
    assert assess(right).stopped_at == assess(right + late).stopped_at == 20
    assert assess(right + late).outlook.now.mean > assess(right).outlook.now.mean


def test_an_error_counts_against_the_model_that_made_it():
    imported = [Imported(0, dict.fromkeys(range(100, 200), "a"))]
    untouched = assess([*imported, Answered(0, 0, "a1", 0, "b")]).outlook.now
    by_blind_model = assess(imported + drawn_and_answered(0, "b", trained_on=0)).outlook.now
    by_trained_model = assess(imported + drawn_and_answered(0, "b", trained_on=100)).outlook.now
    assert np.isclose(by_blind_model.mean, untouched.mean)
    assert by_trained_model.mean > untouched.mean + 0.01
