"""The consensus and its figures against known truths."""

import numpy as np
import pytest

from stopwise.consensus.dawid_skene import Votes, aggregate
from stopwise.queues import turns


def crowd(seed, items=300, classes=3, people=12, each=3):
    random = np.random.default_rng(seed)
    truth, accuracy = random.integers(classes, size=items), random.uniform(0.35, 0.98, people)
    who = random.random((items, people)).argsort()[:, :each].ravel()
    rows = np.repeat(np.arange(items), each)
    slips = (random.random(len(rows)) > accuracy[who]) * random.integers(1, classes, len(rows))
    return (
        truth,
        accuracy,
        Votes(rows, who, (truth[rows] + slips) % classes, classes, np.zeros(len(rows), bool)),
    )


def test_it_beats_the_majority_and_its_figures_hold():
    errors, covered = [], []
    for seed in range(12):
        truth, accuracy, votes = crowd(seed)
        found, counts = aggregate(votes), votes.by_item(np.eye(3)[votes.labels])
        wrong = [np.mean(scores.argmax(axis=1) != truth) for scores in (found.probabilities, counts)]
        errors.append([*wrong, 1 - found.probabilities.max(axis=1).mean()])
        covered += list((found.quantile(0.05) <= accuracy) & (accuracy <= found.quantile(0.95)))
    ours, majority, stated = np.mean(errors, axis=0)
    assert ours < 0.9 * majority
    assert stated == pytest.approx(ours, abs=0.025)
    assert np.mean(covered) > 0.84


def test_a_classifier_helps_if_it_is_good_and_is_ignored_if_not():
    truth, _, votes = crowd(0, each=2)
    noise = np.random.default_rng(1).normal(size=(len(truth), 3))

    def error(scores):
        predicted = None if scores is None else np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
        return np.mean(aggregate(votes, predicted).probabilities.argmax(axis=1) != truth)

    assert error(1.5 * (noise + 1.5 * np.eye(3)[truth])) < 0.7 * error(None)
    assert error(5 * noise) < error(None) + 0.02


def test_auto_stops_a_random_answerer_and_repairs_their_labels(desk):
    queue = desk(120, answers_per_item="auto", max_lag=6)
    coins = np.random.default_rng(7).choice(["a", "b"], 120).tolist()
    queue.work("ann", "bob", "coin", say=lambda name, item: (coins if name == "coin" else queue.truth)[item])
    assert turns.dismissal(queue.state, None, "coin") == "inaccurate"
    assert [name for name, skill in queue.state.people.skills.items() if skill.is_poor] == ["coin"]
    assert len(queue.state.answers.by_annotator["coin"]) <= 40
    assert np.mean([name != queue.truth[item] for item, name in queue.labels().items()]) < 0.02


def test_auto_buys_little_more_from_perfect_annotators(desk):
    queue = desk(150, answers_per_item="auto", max_lag=10, budget=100)
    queue.work("ann", "bob", "cat")
    assert len(queue.state.labels) >= 90
    assert all(name == queue.truth[item] for item, name in queue.labels().items())
