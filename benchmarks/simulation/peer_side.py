"""The peers' half of each comparison. It runs in their environment and prints JSON."""

import json
import sys
import time
import warnings

import numpy as np


def loop(data):
    """Margin picks with a refit and a test after every label, as the simulator does."""
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import UncertaintySampling
    from sklearn.ensemble import AdaBoostClassifier

    pool, truth, test, test_truth = (data[name] for name in ("pool", "truth", "test", "test_truth"))
    known = np.full(len(pool), np.nan)
    model = SklearnClassifier(AdaBoostClassifier(n_estimators=100), classes=np.unique(truth), random_state=0)
    sampler = UncertaintySampling("margin_sampling", random_state=0)
    started, testing = time.process_time(), 0.0
    model.fit(pool, known)
    for _ in range(int(data["labels"])):
        item = sampler.query(pool, known, model, fit_clf=False)
        known[item] = truth[item]
        model.fit(pool, known)
        before = time.process_time()
        error = np.mean(model.predict(test) != test_truth)
        testing += time.process_time() - before
    return {"seconds": time.process_time() - started, "testing": testing, "error": error}


def stops(data):
    """For each run and rule, the first round at which small-text says stop."""
    from small_text import ClassificationChange, KappaAverage, OverallUncertainty

    rules = {
        "stabilizing": KappaAverage,
        "classification_change": ClassificationChange,
        "overall_uncertainty": OverallUncertainty,
    }

    def first_stop(rule, rounds):
        everything = np.arange(rounds.shape[1])
        for number, chances in enumerate(rounds):
            if rule.stop(predictions=chances.argmax(axis=1), proba=chances, indices_stopping=everything):
                return number
        return None

    return {
        run: {name: first_stop(rule(rounds.shape[2]), rounds) for name, rule in rules.items()}
        for run, rounds in data.items()
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps({"loop": loop, "stops": stops}[sys.argv[1]](dict(np.load(sys.argv[2])))))
