"""The figures by class, against worlds whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score

from stopwise.contract.figures import FIGURES
from stopwise.contract.spec import QueueSpec
from stopwise.core import class_figures
from stopwise.core.engine import Engine
from stopwise.core.learning import predict
from stopwise.core.pool import Features, Pool
from stopwise.goals import goal_of
from stopwise.goals.confusion import confusion_of
from stopwise.queues.results import CurvePoint
from stopwise.simulation.replay import Conditions, replay
from stopwise.simulation.task import Task

NAMES = ["usual", "less", "rare"]


def labelled(seed, budget=60, rows=1_500, shares=(0.75, 0.2, 0.05), **settings):
    """A run on overlapping classes, its confusion matrix and its outlook."""
    rng, names = np.random.default_rng(seed), [*NAMES, *map(str, range(len(shares)))][: len(shares)]
    codes = rng.choice(len(shares), rows, p=shares)
    matrix = 1.5 * rng.normal(size=(len(shares), 4))[codes] + rng.normal(size=(rows, 4))
    pool = Pool(Features(matrix.astype(np.float32)), np.arange(rows), codes, names)
    spec = QueueSpec(
        **{"dataset": "d", "classes": names, "gamma": 0, "budget": budget, "seed": seed} | settings
    )
    run = replay(Task.split(pool, seed), spec, Conditions(growth=0.1))
    outlook = Engine(run.task.pool, spec, goal_of(spec)).assess(run.state).outlook
    return run, confusion_of(run.state, run.training), outlook


def table(run, confusion, outlook):
    """By class and figure: mean, low and high."""
    found = class_figures.of_model(run.state.spec, confusion, outlook)
    bounds = np.array([[list(dict(getattr(one, name)).values()) for name in FIGURES] for one in found])
    assert (np.diff(bounds[..., [1, 0, 2]], prepend=0, append=1) >= 0).all()
    return bounds


def test_the_intervals_hold_and_say_something():
    holds, widths = [], []
    for seed in range(20):
        run, *published = labelled(seed)
        holdout, bounds = run.task.holdout, table(run, *published)
        actual = [NAMES.index(name) for name in holdout.labels]
        given, _ = predict(run.training.model, run.training.metric, holdout.features, np.arange(len(actual)))
        rates = (
            score(actual, given, average=None, zero_division=0) for score in (recall_score, precision_score)
        )
        truth = np.column_stack([np.bincount(actual) / len(actual), *rates]).round(6)
        holds.append((bounds[..., 1] <= truth) & (truth <= bounds[..., 2]))
        widths.append(bounds[..., 2] - bounds[..., 1])
    assert (np.mean(holds, axis=(0, 1)) > 0.8).all()
    usual, _, rare = np.mean(widths, axis=0)[:, 1:].mean(axis=1)
    assert usual < 0.15 < rare


@pytest.mark.parametrize("learner", ["auto", "adaboost", "perceptron", "gp"])
def test_they_add_up_to_any_expected_error(learner):
    run, confusion, outlook = labelled(0, 30, 300, learner=learner)
    for error in (0.001, 0.1, 0.7):
        means = table(run, confusion, replace_error(outlook, error))[..., 0]
        assert means[:, 0].sum() == pytest.approx(1, abs=1e-5)
        assert 1 - means[:, 0] @ means[:, 1] == pytest.approx(error, rel=0.01)


def replace_error(outlook, error):
    return outlook.at(CurvePoint(outlook.now.size, error, error / 2, error**0.5))


def test_they_add_up_to_a_weighted_error():
    run, *published = labelled(1, shares=(0.9, 0.1), mistake_weights={"less": {"usual": 8}})
    shares, recalls, _ = table(run, *published)[..., 0].T
    assert shares * (1 - recalls) @ [1, 8] == pytest.approx(published[1].now.mean, rel=0.01)


def test_a_cost_that_the_model_cannot_reach_leaves_the_shares_alone():
    run, confusion, outlook = labelled(1, shares=(0.6, 0.4), mistake_weights={"less": {"usual": 50}})
    low, high = table(run, confusion, outlook.at(CurvePoint(60, 60, 55, 70)))[1, 0, 1:]
    assert 0 < low < 0.4 < high < 1


def test_they_add_up_to_a_macro_f1():
    run, *published = labelled(1, goal={"kind": "model", "metric": "macro_f1"})
    _, recalls, precisions = table(run, *published)[..., 0].T
    scores = 2 * recalls * precisions / (recalls + precisions)
    assert 1 - scores.mean() == pytest.approx(published[1].now.mean, rel=0.01)


def test_classes_that_have_not_turned_up_take_their_share():
    run, confusion, outlook = labelled(2, 12, classes=[], open_classes=True)
    shares, recalls, _ = table(run, confusion, outlook)[..., 0].T
    assert shares.sum() + outlook.unseen_share == pytest.approx(1, abs=1e-5)
    assert 1 - shares @ recalls == pytest.approx(outlook.now.mean, rel=0.01)


@pytest.mark.parametrize(("budget", "classes"), [(1, 2), (5, 3), (12, 1_000)])
def test_a_class_with_few_labels_has_wide_intervals(budget, classes):
    run, confusion, outlook = labelled(3, budget, 300, [1 / classes] * classes)
    bounds, few = table(run, confusion, outlook), np.array(confusion.labels) <= 3
    assert (np.ptp(bounds[few, 1:], axis=2) > 0.249).all()
    assert (bounds[few, 0, 2] > 1 / classes).all()


def test_random_draws_overrule_a_model_that_is_sure():
    run, _, _ = labelled(4, 400, sampling="random", shares=(0.7, 0.3))

    class Sure:
        def probabilities(self, features, rows):
            return np.tile([1.0, 0.0], (len(rows), 1))

    training = replace(run.training, model=Sure())
    drawn = confusion_of(run.state, training)
    run.state.draws_at_growth = len(run.state.draws)
    stale = confusion_of(run.state, training)
    assert stale.hits[1] + stale.missed[1] < 0.15 < 0.2 < drawn.hits[1] + drawn.missed[1]
