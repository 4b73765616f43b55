import pytest

from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import QueueSpec
from stopwise.features.reading import prepare
from stopwise.simulation.replay import replay
from stopwise.simulation.task import Task
from tests.helpers import Queue, as_csv, blobs, upload

SETUPS = {
    "thesis, mixed": {},
    "thesis, random": {"learner": "perceptron", "sampling": "random", "observations": 2, "look_ahead": 4},
    "thesis, active": {"sampling": "active", "mistake_weights": {"a": {"b": 3}}},
    "a rule with a gauge": {"sampling": "eer", "stopping": "eer"},
    "open classes": {"classes": [], "open_classes": True},
    "defaults": {"learner": "auto", "sampling": "auto", "stopping": "auto"},
}


@pytest.mark.parametrize("setup", SETUPS.values(), ids=SETUPS)
def test_the_simulator_and_http_make_the_same_draws_and_stop_at_the_same_label(http, tmp_path, setup):
    features, truth = blobs(300, spread=2.0)
    (path := tmp_path / "items.csv").write_bytes(as_csv(features))
    queue = Queue(http, upload(http, path.read_bytes()), truth, gamma=1e-3, max_lag=0, seed=7, **setup)
    asked, reply = queue.label()

    run = replay(Task(prepare(path, path.name, ReadOptions()).pool, truth), QueueSpec(**queue.spec))
    assert asked == [str(item) for item in run.state.labels]
    assert reply["reason"] == run.reason == "not_worth_it"
    assert len(asked) > 10
