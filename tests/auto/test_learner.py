import io

import numpy as np
import pytest

from stopwise.core.pool import Features
from stopwise.learners import auto
from stopwise.learners._auto import ridge
from stopwise.learners._auto.forest import grow
from stopwise.learners.auto import Auto


def error_on_new_rows(matrix, labels, pool, items):
    model = Auto(Features(matrix[:pool]), 0).fit(items, labels[items], labels.max() + 1)
    probabilities = model.probabilities(Features(matrix[pool:]), np.arange(len(labels) - pool))
    return np.mean(probabilities.argmax(axis=1) != labels[pool:])


def test_the_model_is_the_same_whatever_was_fitted_before(blobs):
    matrix, labels = blobs(gap=1.5)
    features, rows = Features(matrix), np.arange(len(labels))
    used = Auto(features, 1)
    for items in (rows[:70], rows[:200], rows[::-1][:150], rows[:130], np.delete(rows[:300], 140)):
        used.fit(items, labels[items], 3).probabilities(features, items)
    warm, cold = (learner.fit(rows[:260], labels[:260], 3) for learner in (used, Auto(features, 1)))
    assert np.array_equal(warm.probabilities(features, rows), cold.probabilities(features, rows))


def test_sure_labels_outweigh_many_unsure_ones_that_are_wrong(blobs):
    matrix, truth = blobs(rows=900, classes=2, gap=4)
    features, items, new = Features(matrix), np.arange(200), np.arange(200, 900)
    is_sure = items % 4 == 0
    labels, weights = np.where(is_sure, truth[items], 1 - truth[items]), np.where(is_sure, 1, 0.02)
    used = Auto(features, 0)
    plain = used.fit(items, labels, 2).probabilities(features, new)
    warm, cold = (
        learner.fit_weighted(items, labels, 2, weights).probabilities(features, new)
        for learner in (used, Auto(features, 0))
    )
    assert np.mean(plain.argmax(axis=1) == truth[new]) < 0.3
    assert warm[np.arange(700), truth[new]].mean() > 0.8
    assert np.array_equal(warm, cold)


def test_a_stored_model_predicts_the_same(blobs):
    matrix, labels = blobs(columns=80)
    model = Auto(Features(matrix[:400]), 0).fit(np.arange(60), labels[:60], 3)
    file = io.BytesIO()
    np.savez(file, **model.arrays())
    file.seek(0)
    restored = Auto.restore(dict(np.load(file, allow_pickle=False)))
    new, rows = Features(matrix[400:]), np.arange(200)
    assert np.array_equal(restored.probabilities(new, rows), model.probabilities(new, rows))


def test_a_few_labels_spread_along_the_pools_shape():
    random = np.random.default_rng(0)
    labels, angles = np.arange(1200) % 2, random.uniform(0, 2 * np.pi, 1200)
    radii = 1 + labels + random.normal(0, 0.05, 1200)
    rings = np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]).astype(np.float32)
    assert error_on_new_rows(rings, labels, 800, np.arange(12)) < 0.05


def test_a_rule_on_two_of_many_columns_is_found():
    matrix = np.random.default_rng(0).lognormal(size=(1200, 100)).astype(np.float32)
    labels = ((matrix[:, 3] > 0.6) & (matrix[:, 90] < 2)).astype(int)
    assert error_on_new_rows(matrix, labels, 800, np.arange(200)) < 0.05


def test_a_columns_unit_does_not_matter(blobs):
    matrix, labels = blobs(gap=2)
    units = np.float32(2.0) ** np.array([0, 40, -40, 10, 0, 3], np.float32)
    plain, scaled = (error_on_new_rows(m, labels, 400, np.arange(80)) for m in (matrix, matrix * units))
    assert plain == pytest.approx(scaled, abs=0.01)


def test_confidence_matches_accuracy(blobs):
    matrix, labels = blobs(rows=3000, gap=1.5)
    model = Auto(Features(matrix[:600]), 0).fit(np.arange(400), labels[:400], 3)
    probabilities = model.probabilities(Features(matrix[600:]), np.arange(2400))
    right = probabilities.argmax(axis=1) == labels[600:]
    assert probabilities.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.05)


def test_one_example_of_a_class_does_not_make_the_model_sure_that_there_are_no_more(blobs):
    matrix, labels = blobs(rows=1000, columns=100, classes=2, gap=0.5, shares=[0.97, 0.03])
    items = np.append(np.flatnonzero(labels == 0)[:50], np.flatnonzero(labels)[0])
    features = Features(matrix)
    chances = Auto(features, 0).fit(items, labels[items], 2).probabilities(features, np.arange(1000))[:, 1]
    assert 0.01 < np.median(chances[labels == 1]) < 0.06


def test_more_labels_than_the_kernels_or_the_trees_hold(blobs, monkeypatch):
    monkeypatch.setattr(auto, "_MAX_SUPPORT", 100)
    monkeypatch.setattr(auto, "_MAX_ROWS", 300)
    matrix, labels = blobs(rows=900, gap=4)
    assert error_on_new_rows(matrix, labels, 600, np.arange(450)) < 0.05


@pytest.mark.parametrize(
    "matrix",
    [
        np.zeros((5, 3)),
        np.arange(2)[:, None],
        np.eye(30, 3000),
        np.tile([[3e38], [-3e38], [0], [1e-40]], (5, 2)),
        np.repeat(np.eye(3), 40, axis=0),
    ],
    ids=["constant", "two items", "wide", "extreme", "copies"],
)
def test_odd_pools_give_probabilities_for_every_class(matrix):
    features = Features(matrix.astype(np.float32))
    items = np.arange(min(len(matrix), 20))
    model = Auto(features, 0).fit(items, items % 2 * 7, 500)
    probabilities = model.probabilities(features, np.arange(len(matrix)))
    assert probabilities.shape == (len(matrix), 500)
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert set(probabilities.argmax(axis=1)) <= {0, 7}


@pytest.mark.parametrize("columns", [4, 200])
def test_left_out_scores_equal_refits(blobs, columns):
    points, labels = blobs(rows=150, columns=columns)
    points, targets, rest = (
        points / np.float32(columns**0.5),
        np.eye(3)[labels],
        np.delete(np.arange(150), 70),
    )

    weights = np.random.default_rng(0).uniform(0.1, 1, 150)
    fitted = ridge.linear(points[rest], targets[rest], weights[rest], 0.1)[0]
    assert np.allclose(
        ridge.linear(points, targets, weights, 0.1)[1][70], np.append(points[70], 1) @ fitted, atol=1e-4
    )

    [(_, left_out)] = ridge.Kernels([(1.0, 0.03)]).fit(np.arange(150), points, targets, weights)
    gram = ridge.matern(np.linalg.norm(points[:, None] - points, axis=2).astype(float), 1.0) + 1
    dual = np.linalg.solve(gram[np.ix_(rest, rest)] + np.diag(0.03 / weights[rest]), targets[rest])
    assert np.allclose(left_out[70], gram[70, rest] @ dual, atol=1e-4)


def test_trees_vote_only_on_rows_that_they_never_saw(blobs):
    points, _ = blobs(rows=400)
    noise = np.random.default_rng(1).integers(2, size=400)
    forest, held_out = grow(points, noise, np.ones(400), 32, 32.0, 0)
    assert np.mean(forest.votes(points, 2).argmax(axis=1) == noise) > 0.95
    assert np.allclose(held_out.sum(axis=1), 1)
    assert np.mean(held_out.argmax(axis=1) == noise) < 0.6
