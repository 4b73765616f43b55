from dataclasses import replace

import numpy as np
import pytest

from stopwise.contract.spec import QueueSpec
from stopwise.core.assessor import Assessor
from stopwise.core.rule import Observation, Tally, Terms
from stopwise.queues.events import Measured
from stopwise.simulation.replay import Conditions, replay
from stopwise.stopping.auto import Auto

FLAT = {"size": 100, "seen": 2, "unit": 1, "level": -3, "deviation": 0.3}


def spec_of(classes=2, **settings):
    return QueueSpec(
        dataset="d", classes=[f"c{code}" for code in range(classes)], **{"gamma": 1e-3} | settings
    )


def rule_with(gains, **settings):
    """A rule whose forecast at 100 labels gives these gains for 26, 62, 156 and 312 more."""
    rule = Auto(Terms(spec_of(**settings), 1, 10_000))
    signals = FLAT | {f"gain_{at}": gain for at, gain in enumerate(gains)}
    rule.notice(Measured(0, 100, {f"auto_{name}": value for name, value in signals.items()}))
    return rule


def tally(counts=(50, 50), paid=100, refused=0):
    return Tally(np.array(counts), sum(counts), paid, refused)


def test_a_plateau_is_crossed_if_a_far_horizon_pays():
    assert rule_with([0, 0, 0, 0.03], gamma=1e-4).should_stop(tally())
    assert not rule_with([0, 0, 0, 0.04], gamma=1e-4).should_stop(tally())


def test_free_labels_never_stop():
    assert not rule_with([0] * 4, gamma=0).should_stop(tally())


def test_refusals_raise_the_price():
    rule = rule_with([0.039] * 4)
    assert not rule.should_stop(tally())
    assert rule.should_stop(tally(paid=200, refused=100))


def test_open_classes_go_on_while_new_ones_keep_turning_up():
    counts = (70, 30)
    assert rule_with([0] * 4, gamma=1e-4, open_classes=True).should_stop(tally(counts))
    assert not rule_with([0] * 4, gamma=1e-4, open_classes=True).should_stop(tally((99, 1)))
    assert rule_with([0] * 4, gamma=1e-4).should_stop(tally((99, 1)))


def test_a_class_newer_than_the_forecast_holds_the_stop():
    assert not rule_with([0] * 4, classes=3).should_stop(tally((50, 50, 1)))


def test_withdrawn_labels_lift_the_stop():
    assert rule_with([0] * 4).should_stop(tally())
    assert not rule_with([0] * 4).should_stop(tally((10, 10), paid=20))


def test_random_draws_overrule_a_forecast_that_is_far_off():
    rule = rule_with([0.01] * 4)
    assert rule.outlook(tally()).now.high < 0.1
    for draw in range(50):
        rule.observe(Observation(0, draw % 2, 0.99, 100, True))
    assert rule.outlook(tally()).now.mean > 0.35


def test_the_outlook_agrees_with_the_decision():
    for gamma in (1e-2, 1e-3, 1e-4, 1e-9):
        rule = rule_with([0.01, 0.015, 0.02, 0.03], gamma=gamma)
        outlook, stops = rule.outlook(tally()), rule.should_stop(tally())
        likely, low, high = outlook.labels_to_go
        assert (outlook.gain < outlook.horizon * gamma) == stops == (likely == 0)
        assert low <= likely <= high <= 9_900
        assert all(point.low <= point.mean <= point.high for point in outlook.curve)


def test_pure_noise_stops_early(blobs, task_of):
    matrix, labels = blobs(rows=1500, classes=2, gap=0)
    run = replay(task_of(matrix, labels), spec_of(gamma=1e-4), Conditions(growth=0.1))
    assert run.reason == "not_worth_it"
    assert run.state.paid < 400


def test_one_class_is_never_a_reason_to_stop(blobs, task_of):
    matrix, labels = blobs(rows=60)
    run = replay(task_of(matrix, 0 * labels), spec_of(gamma=0.4))
    assert (run.reason, run.state.paid) == ("pool_exhausted", 40)


@pytest.mark.parametrize("settings", [{}, {"sampling": "random"}, {"learner": "adaboost"}])
def test_cheaper_labels_buy_more_of_them(blobs, task_of, settings):
    task = task_of(*blobs(rows=900, columns=12, classes=4, gap=2.5))
    dear, cheap = (
        replay(task, spec_of(4, gamma=gamma, **settings), Conditions(growth=0.1)) for gamma in (5e-3, 2e-4)
    )
    assert 4 <= dear.state.paid < cheap.state.paid / 2 < 250


def test_the_reading_depends_on_neither_the_pace_nor_the_worker(blobs, task_of):
    run = replay(task_of(*blobs(gap=2)), spec_of(3, gamma=0, budget=75))
    last = [step for step in run.state.trail if isinstance(step, Measured)][-1]
    assert Auto.gauge()(run.training) == last.signals


def test_imported_labels_that_miss_a_class_do_not_stop_the_queue(blobs, task_of):
    task = task_of(*blobs(rows=1500, gap=5))
    given = np.array([{"c0": 0, "c1": 1, "c2": -1}[name] for name in task.labels])
    given[300:] = -1
    pool = replace(task.pool, known=given, known_names=["c0", "c1"])
    run = replay(replace(task, pool=pool), spec_of(3, gamma=3e-4))
    assert run.errors[run.state.paid] < 0.05
    assert Assessor(pool, Auto, run.sampler).assess(run.state).outlook.now.high < 0.15


def test_classes_may_start_empty(blobs, task_of):
    run = replay(task_of(*blobs(classes=6, columns=20, gap=6)), spec_of(0, open_classes=True))
    assert (run.reason, len(run.state.spec.classes)) == ("not_worth_it", 6)
    assert run.errors[run.state.paid] < 0.05


@pytest.mark.parametrize("rows", [3, 8, 30])
@pytest.mark.parametrize("weights", [None, {"c1": {"c0": 20}}, {"c0": {"c1": 0}, "c1": {"c0": 0}}])
def test_tiny_pools_and_odd_weights_give_a_sane_outlook(blobs, task_of, rows, weights):
    task = task_of(blobs(rows=rows)[0], np.arange(rows) % 2)
    run = replay(task, spec_of(gamma=1e-5, mistake_weights=weights), Conditions(annotators=2))
    outlook = Assessor(task.pool, Auto, run.sampler).assess(run.state).outlook
    assert run.state.paid >= 2
    assert outlook.gain >= 0
    assert all(0 <= point.low <= point.mean <= point.high <= 20 for point in outlook.curve)


def test_one_dear_mistake_on_a_draw_is_not_many_ordinary_ones():
    def believed(**dear):
        rule = Auto(Terms(spec_of(mistake_weights={"c1": {"c0": 50}}), 1, 10_000))
        for draw in range(20):
            rule.observe(Observation(int(draw == 0), 0, 0.99, 100, True))
        signals = FLAT | {"unit": 2} | dear | {f"gain_{at}": 0 for at in range(4)}
        rule.notice(Measured(0, 100, {f"auto_{name}": value for name, value in signals.items()}))
        return rule.outlook(tally()).now.mean

    assert believed(mistake=50, grain=25) < 0.2 < 0.6 < believed()


def test_before_a_second_class_the_weighted_error_is_that_of_the_cheapest_guess():
    rule = Auto(Terms(spec_of(mistake_weights={"c1": {"c0": 200}}), 1, 10_000))
    assert rule.outlook(tally((8, 0), paid=8)).now.mean == pytest.approx(0.9)


def test_under_macro_f1_a_class_that_nobody_has_seen_may_not_occur():
    goal = {"kind": "model", "metric": "macro_f1"}
    assert rule_with([0] * 4, goal=goal).outlook(tally()).now.low > 0.01
    assert rule_with([0] * 4, classes=3, goal=goal).outlook(tally((50, 50, 0))).now.low == 0
