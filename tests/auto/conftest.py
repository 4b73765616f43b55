import numpy as np
import pytest

from stopwise.core.pool import Features, Pool
from stopwise.simulation.task import Task


@pytest.fixture(scope="session")
def blobs():
    """Makes rows around one centre for each class, and their classes."""

    def make(rows=600, columns=6, classes=3, gap=3.0, seed=0, shares=None):
        random = np.random.default_rng(seed)
        labels = random.choice(classes, rows, p=shares)
        centres = random.normal(size=(classes, columns))
        centres *= gap / np.linalg.norm(centres, axis=1, keepdims=True)
        return (centres[labels] + random.normal(size=(rows, columns))).astype(np.float32), labels

    return make


@pytest.fixture(scope="session")
def task_of():
    def make(matrix, labels, seed=0):
        names = [f"c{code}" for code in range(labels.max() + 1)]
        return Task.split(Pool(Features(matrix), np.arange(len(labels)), labels, names), seed)

    return make
