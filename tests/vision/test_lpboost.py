import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from stopwise.core import methods
from stopwise.core.pool import Features
from stopwise.errors import InvalidInput
from stopwise.learners._lpboost.boosting import LEAST_GAIN, Booster
from stopwise.learners._lpboost.regions import Regions
from stopwise.learners._lpboost.simple import Thresholds

seeds = st.integers(0, 10**6)


def all_stumps(matrix):
    below = np.vstack([column <= np.unique(column)[:, None] for column in matrix.T])
    return np.where(np.vstack([below, ~below]), 1, -1)


def clusters(count, classes, seed=0):
    random = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    return Features((random.normal(size=(count, 6)) + 3 * np.eye(6)[labels]).astype(np.float32)), labels


@settings(max_examples=40)
@given(seeds)
def test_the_weak_learner_finds_the_largest_edge(seed):
    random = np.random.default_rng(seed)
    matrix = random.integers(0, 5, (25, 4)).astype(np.float32)
    signed = random.dirichlet(np.ones(25)) * random.choice([-1, 1], 25)
    feature, threshold, above = Thresholds(matrix, both_sides=True).best(signed)
    stumps = all_stumps(matrix)
    edge = np.where((matrix[:, feature] > threshold) == above, 1, -1) @ signed
    assert edge == pytest.approx((stumps[np.ptp(stumps, axis=1) > 0] @ signed).max())


@settings(max_examples=40)
@given(seeds, st.integers(2, 40))
def test_column_generation_reaches_the_optimum_of_the_whole_program(seed, count):
    random = np.random.default_rng(seed)
    matrix = random.integers(0, random.integers(1, 9), (count, 3)).astype(np.float32)
    positive = matrix[:, 0] + random.normal(size=count) > 2
    signs, rows, features = np.where(positive, 1, -1), np.arange(count), Features(matrix)
    edges = all_stumps(matrix) * signs
    booster = Booster(features, rows, positive)
    for nu in (0.6, 0.15):
        optimum = linprog(
            np.eye(count + 1)[-1],
            A_ub=np.column_stack([edges, -np.ones(len(edges))]),
            b_ub=np.zeros(len(edges)),
            A_eq=[[1] * count + [0]],
            b_eq=[1],
            bounds=[(0, 1 / (nu * count))] * count + [(None, None)],
        ).fun
        margins = booster.run(nu, tolerance=0).margins(features, rows, 0) * signs
        soft_margin = max(rho - np.maximum(rho - margins, 0).mean() / nu for rho in margins)
        assert optimum - LEAST_GAIN - 0.005 <= soft_margin <= optimum + 1e-6


@pytest.mark.parametrize("name", ["lpboost", "lpboost_majority"])
def test_it_learns_several_classes_despite_wrong_labels(name):
    features, labels = clusters(600, 4)
    noisy = np.where(np.arange(160) % 13, labels[:160], (labels[:160] + 1) % 4)
    learner = methods.load("learners", name)
    model = learner(features, 0).fit(np.arange(160), noisy, 5)
    probabilities = learner.restore(model.arrays()).probabilities(features, np.arange(160, 600))
    np.testing.assert_array_equal(probabilities, model.probabilities(features, np.arange(160, 600)))
    accuracy = np.mean(probabilities.argmax(axis=1) == labels[160:])
    assert accuracy > 0.8
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.15)
    assert not probabilities[:, 4].any()
    assert model.probabilities(features, np.arange(0)).shape == (0, 5)


def test_a_model_does_not_depend_on_earlier_fits():
    features, labels = clusters(60, 3)
    learner = methods.load("learners", "lpboost")
    used, rows = learner(features, 0), np.arange(60)
    for size in (2, 3, 4, 7, 8, 9, 10, 30, 31, 9):
        fresh = learner(features, 0).fit(rows[:size], labels[:size], 3).probabilities(features, rows)
        np.testing.assert_array_equal(
            used.fit(rows[:size], labels[:size], 3).probabilities(features, rows), fresh
        )
        np.testing.assert_allclose(fresh.sum(axis=1), 1)


def arrangements(offsets):
    """Images that all show the same two parts, the second at the given offset from the first."""
    first = np.random.default_rng(0).integers(40, 80, (len(offsets), 2))
    parts = [
        [[*place, 3, 0], [*(place + offset), 3, 100]] for place, offset in zip(first, offsets, strict=True)
    ]
    parts = np.array(parts, np.int8)
    # Thresholds need something to part, so the last images lack a part.
    parts[-8:-4, 0, 3] = parts[-4:, 1, 3] = 50
    references = np.int8([[0], [100]])
    starts = np.arange(len(parts) + 1) * 8
    regions = Regions(parts.ravel(), starts, np.array([1]), references, np.zeros(2, np.int64))
    return Features(np.abs(parts[:, :, 3:] - references.T).min(axis=1).astype(np.float32), vars(regions))


@pytest.mark.parametrize(
    ("name", "other_offset", "separates"),
    [
        ("lpboost", (0, 30), False),
        ("lpboost_relations_a", (0, 30), True),
        ("lpboost_relations_a_majority", (30, 20), False),
        ("lpboost_relations_b", (30, 20), True),
    ],
)
def test_relations_tell_apart_what_only_differs_in_arrangement(name, other_offset, separates):
    features = arrangements([(30, 0)] * 40 + [other_offset] * 28)
    labels, rows = np.repeat([0, 1], [40, 28]), np.arange(68)
    learner = methods.load("learners", name)
    model = learner.restore(learner(features, 0).fit(rows[::2], labels[::2], 2).arrays())
    assert (model.probabilities(features, rows[1::2]).argmax(axis=1) == labels[1::2]).all() == separates


def test_relations_need_classic_features():
    with pytest.raises(InvalidInput, match="features=classic"):
        methods.load("learners", "lpboost_relations_a")(clusters(10, 2)[0], 0)
