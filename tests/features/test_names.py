"""Starting from what the classes' names say."""

import numpy as np
import pytest

from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import QueueSpec
from stopwise.core.engine import Engine
from stopwise.core.machines.names import guesses
from stopwise.features.reading import prepare
from stopwise.goals import goal_of
from stopwise.queues.events import Answered, Changed, HeldOut, Merged
from stopwise.queues.state import QueueState

TOPICS = ["football", "banking", "weather", "cooking", "medicine"]
ROWS = np.arange(150)


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("names") / "notes.csv"
    texts = [f"{TOPICS[row % 5]} " + " ".join(f"w{n}" for n in rng.integers(30, size=3)) for row in ROWS]
    path.write_text("\n".join(["text", *texts]))
    return prepare(path, path.name, ReadOptions(text_column="text", features="tfidf")).pool


def accuracy_after(pool, classes, events):
    spec = QueueSpec(dataset="d", classes=classes, gamma=1e-3)
    training = Engine(pool, spec, goal_of(spec)).train(QueueState(spec, pool.rows).fold(events))
    return np.mean(training.probabilities(ROWS).argmax(axis=1) == ROWS % 5), training.teaching is not None


def test_names_give_a_model_before_any_label(pool):
    assert accuracy_after(pool, TOPICS, [])[0] > 0.9


@pytest.mark.parametrize("names", ["01234", "ABCDE", [f"class {n}" for n in range(5)], TOPICS[:2]])
def test_names_that_say_nothing_are_not_used(pool, names):
    assert guesses(pool.features, ROWS, list(names)) is None


def test_a_few_labels_overrule_misleading_names(pool):
    classes = [*TOPICS[1:], TOPICS[0]]
    answers = [Answered(0, row, "a1", 0, classes[row % 5]) for row in range(5)]
    assert accuracy_after(pool, classes, answers[:0])[1]
    assert not accuracy_after(pool, classes, answers)[1]


def test_descriptions_count_unless_they_would_change_an_audited_model(pool):
    classes = list("ABCDE")
    described = Changed(0, {"class_descriptions": dict(zip(classes, TOPICS, strict=True))})
    assert accuracy_after(pool, classes, [described])[0] > 0.9
    assert not accuracy_after(pool, classes, [HeldOut(0, 0, {0: "A"}), described])[1]
    assert accuracy_after(pool, TOPICS, [Merged(0, "football", "7")])[0] > 0.9


def test_the_names_alone_never_make_the_model_sure(pool):
    spec = QueueSpec(dataset="d", classes=TOPICS, gamma=1e-3)
    training = Engine(pool, spec, goal_of(spec)).train(QueueState(spec, pool.rows))
    assert training.probabilities(ROWS).max() < 0.7
