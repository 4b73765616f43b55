import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import AdaBoostClassifier

from stopwise.core.pool import Features
from stopwise.learners.adaboost import AdaBoost


def predictions(matrix, labels, train, test):
    features = Features(np.ascontiguousarray(matrix, np.float32))
    model = AdaBoost(features, 0).fit(train, labels[train], labels.max() + 1)
    return model.probabilities(features, test).argmax(axis=1)


@pytest.mark.parametrize(("load", "agreement"), [(load_digits, 0.99), (load_breast_cancer, 0.96)])
def test_predicts_as_scikit_learn_does(load, agreement):
    matrix, labels = load(return_X_y=True)
    train, test = np.array_split(np.random.default_rng(0).permutation(len(labels)), 2)
    theirs = AdaBoostClassifier(n_estimators=100, random_state=0).fit(matrix[train], labels[train])
    assert np.mean(predictions(matrix, labels, train, test) == theirs.predict(matrix[test])) >= agreement


def test_a_perfect_stump_cuts_midway_between_the_classes():
    labels = (np.arange(40) >= 20).astype(int)
    assert predictions(np.arange(40)[:, None], labels, np.array([10, 29]), np.arange(40)).tolist() == list(
        labels
    )


def test_useless_features_predict_the_commoner_class():
    rows = np.arange(5)
    assert predictions(np.ones((5, 2)), np.array([0, 1, 1, 1, 0]), rows, rows).tolist() == [1] * 5
