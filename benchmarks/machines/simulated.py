"""Simulated machines, whose answers are made from the true labels."""

import numpy as np

from stopwise.core.learning import fit
from stopwise.core.space import scaling_of
from stopwise.learners.auto import Auto
from stopwise.queues.suggestions import Suggestions
from stopwise.simulation.task import Task

KINDS = ("noisy", "biased", "weak", "useless", "hostile")


def machine(task: Task, classes: list[str], kind: str, seed: int, accuracy: float = 0.8) -> Suggestions:
    """`noisy` errs at random, `biased` in regions of the features, and `weak` is a model of few labels."""
    random, count = np.random.default_rng([seed, 9]), len(classes)
    truth = np.array([classes.index(name) for name in task.labels])
    wrong = (truth + random.integers(1, count, len(truth))) % count
    if kind == "noisy":
        codes = np.where(random.random(len(truth)) < accuracy, truth, wrong)
    elif kind == "biased":
        codes = _biased(task, truth, count, accuracy, random)
    elif kind == "weak":
        codes = _weak(task, truth, count, accuracy, seed)
    elif kind == "useless":
        codes = random.integers(count, size=len(truth))
    else:
        codes = (truth + 1) % count
    return Suggestions("machine", classes, codes, np.full(len(truth), np.nan, np.float32))


def _weak(task: Task, truth: np.ndarray, count: int, accuracy: float, seed: int) -> np.ndarray:
    """Trained on ever more labels until it is that accurate, or has 300."""
    rows, features = np.arange(len(truth)), task.pool.features
    learner = Auto(features, seed + 1)
    for size in np.geomspace(8, 300, 12).astype(int):
        codes = fit(learner, rows[-size:], truth[-size:], count).probabilities(features, rows).argmax(axis=1)
        if np.mean(codes == truth) >= accuracy:
            break
    return codes


def _biased(task: Task, truth: np.ndarray, count: int, accuracy: float, random: np.random.Generator):
    """Each class's score is off by a linear function of the features, and by as much noise."""
    rows, features = np.arange(len(truth)), task.pool.features
    leaning = scaling_of(features)(features, rows) @ random.normal(size=(features.matrix.shape[1], count))
    scores = leaning / (leaning.std(axis=0) + 1e-9) + random.normal(size=leaning.shape)
    scores[rows, truth] += np.quantile(scores.max(axis=1) - scores[rows, truth], accuracy) + 1e-9
    return scores.argmax(axis=1)
