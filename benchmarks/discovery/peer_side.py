"""One pick of scikit-activeml's expected error reduction. It runs in the peer's environment."""

import sys
import time

import numpy as np
from skactiveml.classifier import ParzenWindowClassifier
from skactiveml.pool import MonteCarloEER

matrix, labels, candidates = np.load(sys.argv[1]).values()
# The Parzen classifier has the strategy's fast path, on a precomputed kernel.
settings = {"gamma": 1 / matrix.var(axis=0).sum()}
classifier = ParzenWindowClassifier(classes=np.arange(10), missing_label=-1, metric_dict=settings)
start = time.process_time()
MonteCarloEER(missing_label=-1, random_state=0).query(matrix, labels, classifier, candidates=candidates)
print(time.process_time() - start)
