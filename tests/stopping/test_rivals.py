"""The thesis's other rules and the price-blind ones, in whole runs."""

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.metrics import cohen_kappa_score

from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import QueueSpec
from stopwise.core import methods
from stopwise.core.assessor import Assessor
from stopwise.core.rule import Observation, Tally, Terms
from stopwise.queues.events import Measured
from stopwise.sampling.eer import expected_gains
from stopwise.simulation.data import load
from stopwise.simulation.replay import replay
from stopwise.simulation.task import Task
from stopwise.stopping.obsv import Obsv
from tests.helpers import blobs

WATCHERS = ["stabilizing", "classification_change", "overall_uncertainty"]


def spec_of(**settings):
    usual = {
        "classes": ["a", "b"],
        "gamma": 1e-3,
        "learner": "adaboost",
        "sampling": "random",
        "stopping": "obsv",
    }
    return QueueSpec(dataset="d", **usual | settings)


def task_of(spread=2.0):
    return Task.split(load(blobs(600, spread=spread), ReadOptions()), seed=0)


def outlook_of(run, rule):
    return Assessor(run.task.pool, methods.load("stopping", rule), run.sampler).assess(run.state).outlook


@pytest.mark.parametrize(("rule", "gamma", "stop"), [("naive", 0.01, 51), ("fixed_budget", 1e-3, 40)])
def test_a_quota_follows_from_the_price(rule, gamma, stop):
    assert replay(task_of(), spec_of(stopping=rule, gamma=gamma)).state.paid == stop
    early = replay(task_of(), spec_of(stopping=rule, gamma=gamma, budget=15))
    assert outlook_of(early, rule).labels_to_go == (stop - 15,) * 3
    assert outlook_of(early, rule).now == outlook_of(early, "obsv").now


def test_map_decides_by_the_most_probable_curve():
    rule = methods.load("stopping", "map")(Terms(spec_of(), 1, 1_000))
    for size in range(30):
        rule.observe(Observation(0, int(size % 3 == 0), 0.5, size, is_evidence=True))
        best = rule.belief.weights.argmax()
        gain = rule.belief.errors(size + 1)[best] - rule.belief.errors(size + 2)[best]
        assert rule.should_stop(Tally(np.zeros(2, int), size + 1, size + 1)) == (gain < 1e-3)


@pytest.mark.parametrize("rule", WATCHERS)
def test_a_price_blind_rule_stops_where_its_definition_says(rule):
    run = replay(task_of(0.6), spec_of(stopping=rule, sampling="active"))
    training, rows = run.training, np.arange(400)
    sizes = range(10, run.state.paid + 1, 10)
    chances = [training.earlier_model(size).probabilities(training.features, rows) for size in sizes]
    guesses = [round_.argmax(axis=1) for round_ in chances]
    kappas = list(map(cohen_kappa_score, guesses, guesses[1:]))
    said_stop = {
        "stabilizing": [at >= 3 and np.mean(kappas[at - 3 : at]) >= 0.99 for at in range(len(sizes))],
        "classification_change": [False, *map(np.array_equal, guesses, guesses[1:])],
        "overall_uncertainty": [entropy(round_, axis=1).mean() / np.log(2) < 0.05 for round_ in chances],
    }[rule]
    assert (run.reason, sizes[said_stop.index(True)]) == ("not_worth_it", run.state.paid)


@pytest.mark.parametrize("rule", [*WATCHERS, "eer"])
def test_labels_of_one_class_never_look_like_a_settled_model(rule):
    run = replay(Task(task_of().pool, ["a"] * 400), spec_of(stopping=rule, budget=200))
    assert run.reason == "budget"


def test_eer_picks_the_item_with_the_largest_gain_of_equation_4_2():
    spec = spec_of(learner="perceptron", sampling="eer", stopping="eer")
    run = replay(task_of(), spec.model_copy(update={"budget": 12}))
    training, rows = run.training, np.arange(400)

    def risk(model):
        return 1 - model.probabilities(training.features, rows).max(axis=1).mean()

    def risk_after(item):
        known = np.append(training.items, item)
        models = [training.learner.fit(known, np.append(training.labels, label), 2) for label in (0, 1)]
        return training.probabilities(np.array([item]))[0] @ list(map(risk, models))

    candidates = np.setdiff1d(rows, training.items)[:10]
    gains = [risk(training.model) - risk_after(item) for item in candidates]
    assert expected_gains(training, candidates) == pytest.approx(gains)
    assert run.sampler.rank(training, candidates, 1) == [candidates[np.argmax(gains)]]


def test_eer_stops_when_the_recent_gains_are_below_gamma():
    run = replay(task_of(), spec_of(learner="perceptron", sampling="eer", stopping="eer", gamma=0.02))
    gains = [step.signals["expected_gain"] for step in run.state.trail if isinstance(step, Measured)]
    recent = np.convolve(gains, np.full(10, 0.1), "valid")
    assert run.reason == "not_worth_it"
    assert recent[-1] < 0.02 <= recent[:-1].min(initial=1)


def test_eer_does_not_believe_a_young_model_that_claims_no_error():
    assert replay(task_of(0.01), spec_of(stopping="eer")).state.paid == 31


def test_several_observations_make_one_round():
    run = replay(task_of(), spec_of(sampling="mixed", observations=3))
    lanes = [stamp.lane for stamp in run.state.draws.values()]
    assert lanes[:8] == ["random", "random", "random", "active"] * 2
    outlook = outlook_of(run, "obsv")
    assert (outlook.horizon, run.reason) == (4, "not_worth_it")
    assert outlook.gain < 4 * 1e-3


def test_mistake_weights_change_the_predictions_the_picks_and_the_test_cost():
    task, weights = task_of(3.0), {"a": {"b": 9}}
    settings = {"learner": "perceptron", "stopping": "never", "budget": 120}
    plain, careful = (replay(task, spec_of(mistake_weights=w, **settings)) for w in (None, weights))
    said_b = [sum(stamp.prediction == "b" for stamp in run.state.draws.values()) for run in (plain, careful)]
    assert said_b[1] < said_b[0]

    chance_of_b = careful.training.model.probabilities(task.holdout.features, np.arange(200))[:, 1]
    is_b, guessed_b = np.array(task.holdout.labels) == "b", chance_of_b > 0.9
    assert careful.errors[120] == pytest.approx(np.mean(9 * (guessed_b & ~is_b) + (is_b & ~guessed_b)))

    pick = methods.load("sampling", "active")(spec_of()).rank(careful.training, np.arange(400), 1)
    assert careful.training.probabilities(pick)[0, 1] == pytest.approx(0.9, abs=0.02)


def test_the_belief_follows_the_weighted_loss():
    rule = Obsv(
        Terms(
            spec_of(
                mistake_weights={
                    "a": {
                        "b": 8,
                    },
                    "b": {"a": 2},
                }
            ),
            1,
            10_000,
        )
    )
    for size in range(1_000):
        actual, predicted = {0: (0, 1), 10: (1, 0)}.get(size % 20, (0, 0))
        rule.observe(Observation(actual, predicted, 0.5, size, is_evidence=True))
    assert rule.outlook(Tally(np.zeros(2, int), 1_000, 1_000)).now.mean == pytest.approx(10 / 20, rel=0.1)


def test_dearer_mistakes_stop_as_cheaper_labels_do():
    weights = {"a": {"b": 10}, "b": {"a": 10}}
    specs = [spec_of(gamma=3e-3, mistake_weights=weights), spec_of(gamma=3e-4), spec_of(gamma=3e-3)]
    # The first prediction is a blind guess, which weights settle differently.
    weighted, cheaper, plain = (replay(task_of(), spec).state.paid for spec in specs)
    assert weighted == pytest.approx(cheaper, abs=5)
    assert weighted > 2 * plain
