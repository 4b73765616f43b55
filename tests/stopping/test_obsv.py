import numpy as np
import pytest

from stopwise.contract.spec import QueueSpec
from stopwise.core.rule import Observation, Tally, Terms
from stopwise.stopping._belief import Curves
from stopwise.stopping.obsv import Obsv


def rule_for(gamma, classes=2):
    spec = QueueSpec(dataset="d", classes=[str(n) for n in range(classes)], gamma=gamma)
    return Obsv(Terms(spec, round_size=1, pool_size=100_000))


def tally(size):
    return Tally(np.zeros(2, int), size=size, paid=size)


def run_to_stop(rule, period):
    size = 0
    while not rule.should_stop(tally(size)):
        wrong = period > 0 and size % period == 0
        rule.observe(Observation(0, int(wrong), 0.5, size, is_evidence=True))
        size += 1
    return size


def test_grid_has_the_model_counts_of_the_thesis():
    curves = Curves.grid(0.5, 1e-6)
    by_family = np.split(curves.floor, curves.family_ends[:2])
    assert [np.count_nonzero(floors == 0) for floors in by_family] == [106, 57, 42]


@pytest.mark.parametrize(
    ("gamma", "classes", "period", "models", "stop", "error", "floor"),
    [
        (0.001, 2, 5, 17_820, 36, 0.21900, 0.16479),
        (0.001, 2, 0, 17_820, 20, 0.07108, 0.05299),
        (0.0001, 2, 10, 23_903, 101, 0.10163, 0.08583),
        (0.001, 10, 2, 19_623, 47, 0.45943, 0.38680),
        (0.01, 3, 4, 10_751, 8, 0.31981, 0.18887),
    ],
)
def test_worked_values(gamma, classes, period, models, stop, error, floor):
    rule = rule_for(gamma, classes)
    assert len(rule.belief.weights) == models
    assert run_to_stop(rule, period) == stop
    assert rule.outlook(tally(stop)).now.mean == pytest.approx(error, abs=1e-5)
    assert rule.belief.weights @ rule.belief.curves.floor == pytest.approx(floor, abs=1e-5)


@pytest.mark.parametrize("gamma", [0.26, 5.0, 1e15])
def test_a_label_dearer_than_half_the_blind_error_is_never_bought(gamma):
    rule = rule_for(gamma)
    assert rule.should_stop(tally(0))
    assert rule.outlook(tally(0)).now.mean == pytest.approx(0.5)


def test_outlook_explains_the_stop():
    rule = rule_for(1e-3)
    assert rule.outlook(tally(0)).labels_to_go[0] > 0
    outlook = rule.outlook(tally(run_to_stop(rule, 5)))
    assert outlook.now.low < outlook.now.mean < outlook.now.high
    assert 0 < outlook.gain < outlook.horizon * 1e-3
    assert [point.mean for point in outlook.curve] == sorted((p.mean for p in outlook.curve), reverse=True)


def test_active_picks_are_not_evidence():
    rule = rule_for(1e-3)
    before = rule.belief.weights.copy()
    rule.observe(Observation(0, 1, 0.5, 10, is_evidence=False))
    assert np.array_equal(rule.belief.weights, before)
