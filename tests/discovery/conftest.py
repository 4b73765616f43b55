import numpy as np
import pytest

from stopwise.contract.spec import QueueSpec
from stopwise.core.learning import Training, fit
from stopwise.core.metrics import ErrorRate
from stopwise.core.pool import Features
from stopwise.learners.gp import GaussianProcess


@pytest.fixture
def blobs():
    """Makes clusters of the given sizes in random order. The last `junk` of them have the label -1."""

    def make(sizes, junk=0, seed=0, spread=1.0, columns=12):
        random = np.random.default_rng(seed)
        cluster = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
        matrix = 3 * random.normal(size=(len(sizes), columns))[cluster]
        matrix += spread * random.normal(size=matrix.shape)
        return Features(matrix.astype(np.float32)), np.where(cluster < len(sizes) - junk, cluster, -1)

    return make


@pytest.fixture
def trained():
    """Makes the training that follows from answering the first `answers` items."""

    def make(features, labels, answers):
        asked, learner, classes = np.arange(answers), GaussianProcess(features, 0), int(labels.max()) + 1
        items, refused = asked[labels[asked] >= 0], asked[labels[asked] < 0]
        model = fit(learner, items, labels[items], classes)
        order = np.arange(len(labels))
        return Training(
            features, order, items, labels[items], classes, refused, ErrorRate(classes), learner, model
        )

    return make


@pytest.fixture
def spec():
    return QueueSpec(dataset="d", open_classes=True, learner="gp", stopping="never", budget=40)
