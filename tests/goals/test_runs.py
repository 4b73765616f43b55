"""Whole runs towards a certified data set, on awkward pools."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from stopwise.contract.spec import QueueSpec
from stopwise.core.pool import Features, Pool
from stopwise.goals.dataset.audit_state import Ranking
from stopwise.simulation.replay import Conditions, replay
from stopwise.simulation.task import Task
from tests.helpers import CLASSES, blobs


@settings(max_examples=40)
@given(
    count=st.integers(3, 150),
    spread=st.sampled_from([0.1, 1, 100]),
    max_error=st.sampled_from([0.02, 0.1, 0.5, 0.99]),
    annotators=st.integers(1, 6),
    max_lag=st.sampled_from([0, 8]),
    has_junk=st.booleans(),
)
def test_every_run_ends_certified(count, spread, max_error, annotators, max_lag, has_junk):
    features, truth = blobs(count, spread=spread)
    labels = [None if has_junk and row % 5 == 0 else name for row, name in enumerate(truth)]
    goal = {"kind": "dataset", "max_error": max_error}
    spec = QueueSpec(dataset="d", classes=CLASSES, goal=goal, learner="adaboost", max_lag=max_lag)
    task = Task(Pool.unlabelled(Features(features.astype(np.float32))), labels)
    run = replay(task, spec, Conditions(annotators=annotators))
    kept = Ranking.of(run.state.snapshot).items[: run.state.certificate.figures.kept]
    assert run.reason == "certified"
    assert {*run.state.labels, *kept.tolist()} == set(range(count))
