import numpy as np
import pytest

from stopwise.core.pool import Features
from stopwise.learners import gp
from stopwise.learners._gp.factor import Factor
from stopwise.learners._gp.kernel import Kernel, KernelChoice, targets
from stopwise.learners.gp import GaussianProcess

ROWS = np.arange(300)


def test_rank_one_updates_and_left_out_scores_match_full_solves(blobs):
    features, labels = blobs([100] * 3, spread=3)
    kernel, wanted = Kernel(1.5, 0.003), targets(labels[:40], 3)
    factor = Factor(KernelChoice(features), kernel)
    for size in range(1, 41):
        factor.follow(ROWS[:size])
    coefficients, left_out = factor.solve(wanted)

    gram = kernel(factor.points, factor.points) + kernel.noise * np.eye(40)
    np.testing.assert_allclose(coefficients, np.linalg.solve(gram, wanted), atol=1e-8)
    for item in range(40):
        rest = np.delete(np.arange(40), item)
        scores = gram[item, rest] @ np.linalg.solve(gram[np.ix_(rest, rest)], wanted[rest])
        np.testing.assert_allclose(left_out[item], scores, atol=1e-8)


def test_the_model_does_not_depend_on_earlier_calls(blobs):
    features, labels = blobs([100] * 3, spread=3)
    used = GaussianProcess(features, 0)
    for items in [ROWS[:10], ROWS[:70], ROWS[200:100:-1], np.delete(ROWS[:95], 80), ROWS[:89]]:
        used.fit(items, labels[items], 3)
    warm, cold = (one.fit(ROWS[:90], labels[:90], 3).arrays() for one in (used, GaussianProcess(features, 0)))
    for name, array in cold.items():
        np.testing.assert_array_equal(warm[name], array)


def test_a_restored_model_predicts_the_same_and_never_an_unseen_class(blobs):
    features, labels = blobs([100] * 3)
    model = GaussianProcess(features, 0).fit(ROWS[:30], labels[:30] + 1, 5)
    far = Features(np.vstack([features.matrix[:200], features.matrix[200:] * 1e30]))
    chances = GaussianProcess.restore(model.arrays()).probabilities(far, ROWS)
    np.testing.assert_array_equal(chances, model.probabilities(far, ROWS))
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert (chances.argmax(axis=1)[:200] == labels[:200] + 1).all()
    assert set(chances.argmax(axis=1)) == {1, 2, 3}


def test_units_of_columns_change_nothing(blobs):
    features, labels = blobs([100] * 3, spread=4)
    rescaled = Features((features.matrix + 20) * np.logspace(-6, 6, 12, dtype=np.float32))
    plain, other = (
        GaussianProcess(f, 0).fit(ROWS[:50], labels[:50], 3).probabilities(f, ROWS)
        for f in (features, rescaled)
    )
    np.testing.assert_allclose(plain, other, atol=1e-3)


def test_a_fine_pattern_gets_a_sharper_kernel_and_wrong_labels_more_noise():
    points = np.random.default_rng(0).random((300, 2), np.float32)
    choose = KernelChoice(Features(points))
    halves, chequers = (points[:, 0] > 0.5).astype(int), (points * 4).astype(int).sum(axis=1) % 2
    assert choose(ROWS, chequers).sharpness > choose(ROWS, halves ^ (ROWS % 3 == 0)).sharpness
    assert choose(ROWS, halves ^ (ROWS % 3 == 0)).noise > choose(ROWS, chequers).noise


@pytest.mark.parametrize("exact_labels", [2_048, 100])
def test_confidence_matches_accuracy_with_all_or_some_centres(blobs, monkeypatch, exact_labels):
    monkeypatch.setattr(gp, "EXACT_LABELS", exact_labels)
    features, labels = blobs([600] * 4, spread=6)
    model = GaussianProcess(features, 0).fit(ROWS, labels[:300], 4)
    chances = model.probabilities(features, np.arange(300, 2_400))
    accuracy = (chances.argmax(axis=1) == labels[300:]).mean()
    assert len(model.centres) == min(exact_labels, 300)
    assert 0.65 < accuracy < 0.95
    assert chances.max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)


def test_identical_items_with_different_labels_give_even_odds():
    features = Features(np.ones((40, 3), np.float32))
    model = GaussianProcess(features, 0).fit(ROWS[:40], ROWS[:40] % 2, 2)
    np.testing.assert_allclose(model.probabilities(features, ROWS[:3]), 0.5, atol=1e-4)
