from itertools import combinations, permutations

import numpy as np
import pytest

from stopwise.contract.spec import QueueSpec
from stopwise.core.row_labels import RowLabels
from stopwise.goals.dataset import bound
from stopwise.goals.dataset.audit_state import AuditState
from stopwise.queues.events import Answered, AuditSnapshot, Stage
from stopwise.queues.known import Rows
from stopwise.queues.state import QueueState

SPEC = QueueSpec(dataset="d", classes=["right", "wrong"], goal={"kind": "dataset", "max_error": 0.2})


def mistakes_left(wrong, sample, allowed, stages, answered=None):
    count = len(wrong)
    arrays = np.arange(count, dtype="<i4"), np.zeros(count, "<i2"), np.ones(count, "<f4")
    frozen = AuditSnapshot(0, 0, SPEC.classes, *(a.tobytes() for a in arrays), list(sample), allowed, stages)
    sample = sample[:answered]
    state = QueueState(SPEC, Rows(np.arange(count), np.full(count, -1), []))
    state.fold(Answered(0, item, "a1", 0, SPEC.classes[wrong[item]]) for item in sample)
    kept = AuditState.of(state, frozen, RowLabels.of(state)).kept
    return sum(wrong[item] for item in range(kept) if item not in sample)


@pytest.mark.parametrize(("allowed", "tolerated"), [(1, 0), (2, 1), (2, 3), (3, 9)])
def test_over_every_possible_sample_the_limit_is_passed_no_more_often_than_the_risk(allowed, tolerated):
    count, risk = 11, 0.1
    size = bound.sample_size(count, allowed, tolerated, risk)
    samples = list(combinations(range(count), size))
    patterns = [[1] * count, [0] * 4 + [1] * 7, [0, 1] * 5 + [1], [1] * 4 + [0] * 7]
    stages = [Stage(size, tolerated, risk)]
    rates = [np.mean([mistakes_left(w, s, allowed, stages) > allowed for s in samples]) for w in patterns]
    assert max(rates) == pytest.approx(bound.failure_chance(count, allowed, tolerated, size))
    assert max(rates) <= risk < bound.failure_chance(count, allowed, tolerated, size - 1)


def test_taking_the_best_stage_fails_more_often_than_either_but_within_their_risks_together():
    stages = [Stage(bound.sample_size(7, 2, tolerated, 0.2), tolerated, 0.2) for tolerated in (0, 1)]
    rate = np.mean(
        [
            any(mistakes_left([1] * 7, sample, 2, stages, stage.sampled) > 2 for stage in stages)
            for sample in permutations(range(7), stages[-1].sampled)
        ]
    )
    chances = [bound.failure_chance(7, 2, stage.tolerated, stage.sampled) for stage in stages]
    assert max(chances) < rate <= sum(chances)


def test_any_number_of_audits_stays_within_the_risk():
    audits = [bound.stages(1_000, 20, bound.risk_of_audit(number, 0.95)) for number in range(10)]
    assert sum(stage.risk for stages in audits for stage in stages) <= 1 - 0.95
    assert all(stages == sorted(stages, key=lambda stage: stage.sampled) for stages in audits)
