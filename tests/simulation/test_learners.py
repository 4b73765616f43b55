import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stopwise.core.pool import Features
from stopwise.errors import InvalidInput
from stopwise.learners._scikit import ScikitLearner
from stopwise.learners.perceptron import Perceptron
from stopwise.simulation import simulate
from tests.helpers import blobs

QUICK = {"gamma": 1e-3, "sampling": "mixed", "stopping": "never", "budget": 40, "growth": 0.5, "runs": 1}


def two_classes():
    matrix, names = blobs(200, spread=2.0)
    return Features(matrix.astype(np.float32)), np.searchsorted(["a", "b"], names), np.arange(200)


def test_the_perceptron_is_algorithm_6_on_whitened_features():
    features, labels, rows = two_classes()
    centred = features.matrix.astype(float) - features.matrix.mean(axis=0, dtype=float)
    variances, axes = np.linalg.eigh(np.cov(centred.T, bias=True))
    points, signs = centred @ axes / np.sqrt(variances), 2 * labels - 1
    w, b = np.zeros(4), 0
    for _ in range(20):
        for x, y in zip(points[:60], signs[:60], strict=True):
            if (1 if w @ x + b > 0 else -1) != y:
                w, b = w + y * x, b + y

    chances = Perceptron(features, 0).fit(rows[:60], labels[:60], 2).probabilities(features, rows)
    assert np.log(chances[:, 1] / chances[:, 0]) == pytest.approx(4 * (points @ w + b) / np.linalg.norm(w))


@pytest.mark.parametrize(
    "classifier",
    [
        make_pipeline(StandardScaler(), LogisticRegression()),
        RidgeClassifier,
        KNeighborsClassifier(7),
        CalibratedClassifierCV(RidgeClassifier(), cv=3),
        OutputCodeClassifier(RidgeClassifier(), code_size=4),
    ],
    ids=["pipeline", "scores only", "needs seven items", "needs three of each class", "predictions only"],
)
def test_any_scikit_learn_classifier_is_a_learner(classifier):
    assert simulate(blobs(150, 3, spread=0.5), learner=classifier, **QUICK).outcomes[0].error.mean < 0.25


@pytest.mark.parametrize("classifier", [MultinomialNB(), LogisticRegression(C=-1)])
def test_a_classifier_that_cannot_work_says_why(classifier):
    with pytest.raises(InvalidInput, match=r"Negative values|'C' parameter"):
        simulate(blobs(90), learner=classifier, **QUICK)


def test_a_scikit_learn_model_is_restored_without_a_pickle():
    class Trees(ScikitLearner):
        estimator = ExtraTreesClassifier(5)

    features, labels, rows = two_classes()
    model = Trees(features, 3).fit(rows[:50], 2 * labels[:50], 3)
    chances = model.probabilities(features, rows)
    assert not chances[:, 1].any()
    assert np.array_equal(Trees.restore(model.arrays()).probabilities(features, rows), chances)
