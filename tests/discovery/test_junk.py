from dataclasses import replace

import numpy as np
import pytest

from stopwise.core import space
from stopwise.core.pool import Features
from stopwise.sampling._junk import Detector, unnameable

REST = np.arange(60, 500)


def test_nothing_is_junk_before_a_refusal(blobs, trained):
    features, labels = blobs([250, 250])
    assert not unnameable(trained(features, labels, 60), features, REST).any()


@pytest.mark.parametrize("columns", [4, 12, 300])
@pytest.mark.parametrize("kind", ["clustered", "scattered"])
def test_junk_is_told_from_the_rest_whatever_the_units(blobs, trained, kind, columns):
    features, labels = blobs([100, 100, 100, 200], junk=1, spread=0.5, columns=columns)
    matrix = features.matrix
    if kind == "scattered":
        matrix[labels < 0] = np.random.default_rng(0).normal(0, 4, (200, columns))
    features = Features(matrix * np.logspace(-4, 4, columns, dtype=np.float32))
    marked = unnameable(trained(features, labels, 60), features, REST) > 0.5
    assert (marked == (labels[REST] < 0)).mean() > 0.95


@pytest.mark.parametrize(("answers", "every"), [(200, 6), (200, 200), (1_500, 10)])
def test_refusals_without_a_pattern_mark_nothing(blobs, trained, answers, every):
    features, labels = blobs([700] * 3, spread=3)
    labels[::every] = -1
    chances = unnameable(trained(features, labels, answers), features, np.arange(answers, 2_100))
    assert (chances > 0.5).mean() < 0.005
    assert chances.mean() == pytest.approx(1 / every, abs=0.03)


def test_other_files_and_large_pools_get_the_same_chances(blobs, trained, monkeypatch):
    features, labels = blobs([150, 150, 200], junk=1, spread=3, columns=120)
    training = trained(features, labels, 60)
    chances = unnameable(training, features, REST)
    upload = Features(features.matrix[REST])
    np.testing.assert_allclose(unnameable(training, upload, np.arange(len(REST))), chances, atol=1e-4)
    monkeypatch.setattr(space, "_REMEMBERED", 0)
    large = Features(features.matrix)
    np.testing.assert_allclose(unnameable(replace(training, features=large), large, REST), chances, atol=1e-4)


@pytest.mark.parametrize("matrix", [np.ones((5, 3)), np.eye(2), [[3e38], [-3e38], [3e38], [3e38], [0]]])
@pytest.mark.parametrize("answers", [1, 2])
def test_odd_pools_give_probabilities(trained, matrix, answers):
    features = Features(np.array(matrix, np.float32))
    labels = np.append(-1, np.zeros(len(features) - 1, int))
    chances = unnameable(trained(features, labels, answers), features, np.arange(len(features)))
    assert ((chances > 0) & (chances < 1)).all()


def test_random_draws_keep_their_order_and_their_nameable_items(blobs, trained):
    features, labels = blobs([150, 150, 200], junk=1, spread=2)
    training = trained(features, labels, 60)
    draws = Detector.fit(training).draws(training, REST, 200)
    assert (np.diff(draws) > 0).all()
    passed = np.setdiff1d(np.arange(60, draws[-1]), draws)
    assert (labels[passed] >= 0).sum() <= 6
    assert 0 < (labels[draws] < 0).sum() < 20
    assert set(Detector.fit(training).draws(training, REST, 1_000)) == set(REST)
