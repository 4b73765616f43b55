import numpy as np
import pytest

from stopwise.contract.spec import QueueSpec
from stopwise.core.learning import Training, fit
from stopwise.core.metrics import ErrorRate, WeightedError
from stopwise.core.pool import Features
from stopwise.learners import adaboost, auto
from stopwise.sampling.auto import Auto


def picks(matrix, labels, items, count, learner=auto.Auto, costs=None, out=()):
    features, classes, items = Features(matrix), labels.max() + 1, np.array(items, int)
    order, made = np.arange(len(matrix)), learner(features, 0)
    model = fit(made, items, labels[items], classes)
    metric = ErrorRate(classes) if costs is None else WeightedError(costs)
    training = Training(features, order, items, labels[items], classes, items[:0], metric, made, model)
    spec = QueueSpec(dataset="d", classes=[str(code) for code in range(classes)], gamma=0.001)
    return Auto(spec).rank(training, np.delete(order, [*items, *out]), count)


@pytest.mark.parametrize("learner", [auto.Auto, adaboost.AdaBoost])
def test_the_first_picks_take_one_item_from_each_cluster(blobs, learner):
    matrix, labels = blobs(classes=8, columns=20, gap=10)
    assert sorted(labels[picks(matrix, labels, [], 8, learner)]) == list(range(8))


def test_picks_keep_away_from_items_that_are_out_with_annotators(blobs):
    matrix, labels = blobs(classes=8, columns=20, gap=10)
    out = [np.flatnonzero(labels == code)[-1] for code in range(4)]
    assert sorted(labels[picks(matrix, labels, [], 4, out=out)]) == [4, 5, 6, 7]


def test_a_rare_second_class_is_hunted(blobs):
    matrix, labels = blobs(rows=2000, classes=2, gap=0, shares=[0.997, 0.003])
    matrix[labels == 1] += 3
    assert labels[picks(matrix, labels, np.flatnonzero(labels == 0)[:5], 3)].any()


@pytest.mark.parametrize("columns", [8, 400])
def test_a_rare_class_among_the_typical_items_is_met_no_later_than_at_random(columns):
    """As in a search for papers, where the oddest items are just off the topic."""
    waits = []
    for seed in range(6):
        random = np.random.default_rng(seed)
        spreads = np.where(np.arange(600) % 3, random.uniform(1, 2, 600), 0.6)
        matrix = (random.normal(size=(600, columns)) * spreads[:, None]).astype(np.float32)
        labels = ((spreads < 1) & (random.random(600) < 0.15)).astype(int)
        chosen = picks(matrix, labels, np.flatnonzero(labels == 0)[:4], 120)
        waits.append(np.append(labels[chosen], 1).argmax() * labels.mean())
    assert np.mean(waits) < (2 if columns == 8 else 1)


def test_a_dear_class_with_few_labels_is_sought(blobs):
    matrix, labels = blobs(rows=3000, classes=2, gap=1.5, shares=[0.97, 0.03])
    chosen = picks(matrix, labels, range(150), 60, costs=np.array([[0, 1], [50.0, 0]]))
    assert labels[chosen].mean() > 5 * labels.mean()


def test_a_missing_class_is_looked_for_among_many_labels(blobs):
    matrix, labels = blobs(rows=1500, gap=5)
    assert 2 in labels[picks(matrix, labels, np.flatnonzero(labels < 2)[:300], 8)]


def test_later_picks_lie_along_the_whole_boundary():
    matrix = np.random.default_rng(0).uniform(-1, 1, (2000, 2)).astype(np.float32)
    chosen = matrix[picks(matrix, (matrix[:, 0] > 0).astype(int), range(100), 8)]
    assert np.abs(chosen[:, 0]).max() < 0.2
    assert np.ptp(chosen[:, 1]) > 1.2


def test_dear_mistakes_move_the_picks_to_the_cheap_side(blobs):
    matrix, labels = blobs(rows=1500, classes=2, gap=1.5)
    shares = [
        labels[picks(matrix, labels, range(200), 40, costs=costs)].mean()
        for costs in (np.array([[0, 1], [15.0, 0]]), np.array([[0, 15.0], [1, 0]]))
    ]
    assert shares[0] < 0.3 < 0.7 < shares[1]


@pytest.mark.parametrize("labelled", [0, 1, 5, 60])
@pytest.mark.parametrize("count", [1, 450, 2000])
def test_picks_are_distinct_candidates(blobs, labelled, count):
    matrix, labels = blobs()
    labels[:5], labels[-1] = 0, 3
    chosen = picks(matrix, labels, range(labelled), count)
    assert len(set(chosen)) == len(chosen) == min(count, len(matrix) - labelled)
    assert chosen.min() >= labelled
