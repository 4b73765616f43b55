"""Run in the peers' environment: times scikit-activeml's step or LightGBM's fit, and prints JSON."""

import json
import sys
import time

import numpy as np

job, path, *counts = sys.argv[1:]
with np.load(path) as arrays:
    features, labels = arrays["features"], arrays["labels"]


def activeml_steps(start, count):
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import UncertaintySampling
    from sklearn.ensemble import AdaBoostClassifier

    known = np.full(len(labels), np.nan)
    known[:start] = labels[:start]
    model = SklearnClassifier(AdaBoostClassifier(n_estimators=100), classes=[0, 1])
    strategy = UncertaintySampling(method="margin_sampling", random_state=0)
    for _ in range(count):
        started = time.perf_counter()
        item = strategy.query(features, known, model)
        yield time.perf_counter() - started
        known[item] = labels[item]


def lightgbm_fits(size, count):
    import lightgbm

    settings = {
        "objective": "binary",
        "num_leaves": 2,
        "min_data_in_leaf": 1,
        "num_threads": 1,
        "verbose": -1,
    }
    # Binned before the clock starts, as Stopwise's features are.
    data = lightgbm.Dataset(features[:size], labels[:size], params=settings).construct()
    for _ in range(count):
        started = time.perf_counter()
        lightgbm.train(settings, data, 100, keep_training_booster=True)
        yield time.perf_counter() - started


print(json.dumps(list({"activeml": activeml_steps, "lightgbm": lightgbm_fits}[job](*map(int, counts)))))
