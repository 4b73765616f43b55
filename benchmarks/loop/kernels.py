"""AdaBoost's fit and OBSV's update. Takes the data folder."""

import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
from sklearn.ensemble import AdaBoostClassifier

from benchmarks.loop.__main__ import in_process_peer
from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import QueueSpec
from stopwise.core.pool import Features
from stopwise.core.rule import Observation, Tally, Terms
from stopwise.features.reading import prepare
from stopwise.learners.adaboost import AdaBoost
from stopwise.stopping.obsv import Obsv

SHUFFLES = 10


def boosting(pool, size):
    ours, theirs, errors = [], [], []
    for seed in range(SHUFFLES):
        order = np.random.default_rng(seed).permutation(len(pool.duplicates))
        features, labels = Features(pool.features.matrix[order]), pool.known[order]
        train, test = np.arange(size), np.arange(3_000, len(order))
        learner = AdaBoost(features, 0)
        model = learner.fit(train, labels[train], 2)
        started = timeit.default_timer()
        learner.fit(train, labels[train], 2)
        between = timeit.default_timer()
        reference = AdaBoostClassifier(n_estimators=100).fit(features.matrix[train], labels[train])
        ours.append(between - started)
        theirs.append(timeit.default_timer() - between)
        guesses = model.probabilities(features, test).argmax(axis=1), reference.predict(features.matrix[test])
        errors.append([np.mean(guess != labels[test]) for guess in guesses])
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, features=features.matrix, labels=labels)
        lightgbm = in_process_peer("lightgbm", file.name, size, SHUFFLES)
    times = [np.median(seconds) * 1e3 for seconds in (ours, lightgbm, theirs)]
    noise = np.diff(errors).std(ddof=1) / SHUFFLES**0.5
    print(
        "{:>5} labels: {:.2f} ms, LightGBM {:.1f} ms, scikit-learn {:.0f} ms; ".format(size, *times)
        + "error {:.4f}, scikit-learn {:.4f}, standard error of the gap {:.4f}".format(
            *np.mean(errors, 0), noise
        )
    )


def belief(gamma):
    rule = Obsv(Terms(QueueSpec(dataset="d", classes=["a", "b"], gamma=gamma), 2, 20_000))
    sizes = iter(range(0, 2_000, 2))

    def update():
        size = next(sizes)
        rule.observe(Observation(0, int(size % 20 == 0), 0.5, size, is_evidence=True))
        rule.should_stop(Tally(np.zeros(2, int), size + 1, size + 1))

    seconds = np.median(timeit.repeat(update, number=1, repeat=1_000))
    print(f"Belief update and stop check, {len(rule.belief.weights)} curves: {seconds * 1e3:.2f} ms")


if __name__ == "__main__":
    path = Path(sys.argv[1], "tables", "spambase.csv.gz")
    spambase = prepare(path, path.name, ReadOptions(label_column="label")).pool
    for count in (100, 1_000, 3_000):
        boosting(spambase, count)
    for price in (1e-3, 1e-6):
        belief(price)
