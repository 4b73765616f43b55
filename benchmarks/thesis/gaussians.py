"""Figure 2.2: ten Gaussians in eight dimensions, the nearest mean as classifier, gamma 0.001."""

import click
import numpy as np
from scipy.special import softmax

from stopwise.contract.spec import QueueSpec
from stopwise.core.assessor import Assessor
from stopwise.core.learning import Learner
from stopwise.core.pool import Features, Pool
from stopwise.simulation.replay import replay
from stopwise.simulation.task import Task
from stopwise.stopping.obsv import Obsv

GAMMA, CLASSES, WIDTH, POOL, TEST = 1e-3, list("0123456789"), 8, 1_000, 1_000


class Means:
    def __init__(self, means):
        self.means = means

    def probabilities(self, features, rows):
        scores = features.matrix[rows] @ self.means.T - (self.means**2).sum(axis=1) / 2
        return softmax(np.nan_to_num(scores, nan=-np.inf), axis=1)

    def arrays(self):
        return vars(self)


class NearestMean(Learner):
    def fit(self, items, labels, classes):
        members = np.eye(classes)[labels].T
        with np.errstate(invalid="ignore"):
            return Means(members @ self.features.matrix[items] / members.sum(axis=1, keepdims=True))

    @staticmethod
    def restore(arrays):
        return Means(**arrays)


def problem(seed):
    """The thesis does not give its means. These are standard normal, as is the noise around them."""
    random = np.random.default_rng(seed)
    labels = random.integers(len(CLASSES), size=POOL + TEST)
    points = random.normal(size=(len(CLASSES), WIDTH))[labels] + random.normal(size=(len(labels), WIDTH))
    labelled = Pool(Features(points.astype(np.float32)), np.arange(len(labels)), labels, CLASSES)
    return Task.of(labelled, np.arange(POOL), POOL + np.arange(TEST))


@click.command()
@click.option("--runs", default=40)
def gaussians(runs):
    rows, curves = [], []
    for seed in range(runs):
        task = problem(seed)
        spec = QueueSpec(
            dataset="d", classes=CLASSES, gamma=GAMMA, sampling="random", stopping="obsv", seed=seed
        )
        live = replay(task, spec, learner=NearestMean)
        whole = replay(task, spec.model_copy(update={"stopping": "never"}), learner=NearestMean)
        curves.append(np.array(list(whole.errors.values())) + GAMMA * np.arange(POOL + 1))
        row = [live.state.paid, curves[-1].argmin(), curves[-1][live.state.paid], curves[-1].min()]
        for run in (live, whole):
            believed = Assessor(task.pool, Obsv, run.sampler).assess(run.state).outlook.now.mean
            row += [believed, run.errors[run.state.paid], abs(believed - run.errors[run.state.paid])]
        rows.append(row)

    stop, own_best, cost, own_cost, *errors = np.mean(rows, axis=0)
    mean_curve = np.mean(curves, axis=0)
    low, high = np.quantile([row[0] for row in rows], [0.05, 0.95])
    print(f"OBSV stops at {stop:.0f} labels ({low:.0f} to {high:.0f}) and costs {cost:.3f}")
    print(f"The mean cost is lowest at {mean_curve.argmin()}; extra cost {cost / mean_curve.min() - 1:.1%}")
    print(f"Each run's own best stop averages {own_best:.0f}; extra cost {cost / own_cost - 1:.1%}")
    print("At the stop: believed error {:.3f}, test error {:.3f}, mean gap {:.3f}".format(*errors[:3]))
    print("After 1,000 labels: believed error {:.3f}, test error {:.3f}, mean gap {:.3f}".format(*errors[3:]))
