"""The quick form of `benchmarks.worlds`."""

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

from stopwise.core.pool import Features, Pool
from tests.worlds.run import outcome, summary
from tests.worlds.world import INGREDIENTS

STATED = {"certificate": 0.95, "audit": 0.95, "belief": 0.85, "same estimate": 0.95, "same stop": 0.85}


def table(seed):
    shape = {"n_informative": 6, "n_classes": 2 + seed % 3, "class_sep": 1 + seed % 2}
    matrix, labels = make_classification(1_500, 10, **shape, random_state=seed)
    return Pool(Features(matrix.astype(np.float32)), np.arange(1_500), labels, list("abcd"))


@pytest.fixture(scope="module")
def outcomes():
    kinds = [*INGREDIENTS * 4, *["mixed"] * 20]
    with threadpool_limits(1):
        return [outcome(table(seed), kind, seed, size=300) for seed, kind in enumerate(kinds)]


@pytest.mark.parametrize("figure", STATED)
def test_figures_hold_as_often_as_they_state_within_sampling_error(outcomes, figure):
    count = len(outcomes)
    assert summary(outcomes)[figure] >= binom.ppf(0.02, count, STATED[figure]) / count
