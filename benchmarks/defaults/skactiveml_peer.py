"""Runs in the peer's own environment: scikit-activeml's margin sampling over scikit-learn's classifiers."""

import sys
import time
import warnings

import numpy as np
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import UncertaintySampling
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler


def step(name: str, points, answers, classes: int, count: int, seed: int):
    """Fit, and pick `count` items."""
    model = ExtraTreesClassifier(40, random_state=seed) if name == "forest" else LogisticRegression()
    known = ~np.isnan(answers)
    classifier = SklearnClassifier(model, classes=np.arange(classes), random_state=seed)
    classifier.fit(points[known], answers[known])
    sampling = UncertaintySampling("margin_sampling", random_state=seed + int(known.sum()))
    return classifier, sampling.query(points, answers, classifier, fit_clf=False, batch_size=count)


def run(name: str, task) -> dict:
    scaler = StandardScaler().fit(task["pool"])
    points, test = scaler.transform(task["pool"]), scaler.transform(task["test"])
    answers, sizes = np.full(len(points), np.nan), task["sizes"].tolist()
    errors, choices, entropies = [], [], []
    for size, following in zip(sizes, [*sizes[1:], sizes[-1] + 1], strict=True):
        classifier, picks = step(
            name, points, answers, int(task["classes"]), following - size, int(task["seed"])
        )
        probabilities, watched = np.split(
            classifier.predict_proba(np.vstack([test, points[:1000]])), [len(test)]
        )
        errors.append(np.mean(probabilities.argmax(axis=1) != task["test_labels"]))
        choices.append(watched.argmax(axis=1).astype(np.uint8))
        entropies.append(-(watched * np.log(watched + 1e-12)).sum(axis=1).mean() / np.log(task["classes"]))
        answers[picks] = task["labels"][picks]
    return {"sizes": sizes, "errors": errors, "choices": choices, "entropies": entropies}


def time_step(name: str, task) -> dict:
    answers = np.where(np.arange(len(task["labels"])) < task["size"], task["labels"], np.nan)
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        step(name, task["pool"], answers, int(task["labels"].max()) + 1, 1, 0)
        seconds.append(time.perf_counter() - start)
    return {"seconds": np.median(seconds)}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        job, name, source, target = line.rstrip("\n").split("\t")
        np.savez_compressed(target, **{"run": run, "time": time_step}[job](name, dict(np.load(source))))
        print(flush=True)
