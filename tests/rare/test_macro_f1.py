import numpy as np
import pytest
from sklearn.metrics import f1_score

from stopwise.core.metrics import MacroF1
from stopwise.errors import InvalidInput
from stopwise.goals.audit_f1 import macro_f1_loss
from stopwise.simulation import simulate


def world(seed, rows=4_000, shares=(0.9, 0.07, 0.03), gap=1.6):
    """Classes, and their true probabilities given a noisy view of each row."""
    random = np.random.default_rng(seed)
    labels = random.choice(len(shares), rows, p=shares)
    view = gap * np.eye(len(shares))[labels] + random.normal(size=(rows, len(shares)))
    odds = np.exp(gap * view) * shares
    return labels, odds / odds.sum(axis=1, keepdims=True), view


def loss(labels, choices):
    return 1 - f1_score(labels, choices, average="macro")


@pytest.mark.parametrize("seed", range(5))
def test_the_loss_is_scikit_learns(seed):
    """Class 3 never occurs, and class 4 is one that the queue has not met."""
    random = np.random.default_rng(seed)
    labels, choices, confusion = random.choice([0, 1, 4], 12), random.integers(3, size=12), np.zeros((5, 4))
    np.add.at(confusion, (labels, choices), 1)
    assert MacroF1.unfitted(4).loss(confusion) == pytest.approx(loss(labels, choices))


def test_fitted_decisions_are_about_the_best_and_know_their_loss():
    labels, probabilities, _ = world(0, 20_000)
    metric = MacroF1.fitted(probabilities)
    found = loss(labels, metric.decide(probabilities))
    tilted = [loss(labels, (probabilities * [1, a, b]).argmax(axis=1)) for a in (1, 2, 4) for b in (1, 2, 4)]
    assert found < min(tilted) + 0.004 < tilted[0] - 0.01
    assert 1 - 2 * metric.thresholds.mean() == pytest.approx(found, abs=0.02)
    assert np.array_equal(metric.decide(probabilities), metric.risks(probabilities).argmin(axis=1))


def test_a_class_that_the_model_has_not_learned_is_never_predicted():
    probabilities = np.column_stack([0.8 * world(0)[1], np.full(4_000, 0.2)])
    assert set(MacroF1.fitted(probabilities).decide(probabilities)) == {0, 1, 2}


@pytest.mark.parametrize(
    ("rows", "shares", "widest"),
    [(40, [0.97, 0.03], 0.55), (600, [0.9, 0.07, 0.03], 0.2), (300, [0.05] * 20, 0.15)],
)
def test_an_audits_interval_holds(rows, shares, widest):
    labels, probabilities, _ = world(1, 20_000, shares, gap=2.2)
    choices, every = probabilities.argmax(axis=1), np.ones(len(shares), bool)
    codes, truth = np.column_stack([labels, choices, choices]), loss(labels, choices)
    samples = np.random.default_rng(0).integers(len(labels), size=(40, rows))
    _, low, high = np.transpose([macro_f1_loss(codes[sample], every, every, 0.9) for sample in samples])
    assert np.mean((low <= truth) & (truth <= high)) >= 0.85
    assert np.mean(high - low) < widest


def test_the_simulator_takes_the_metric():
    labels, _, view = world(0, 900, gap=3)
    options = {"gamma": 5e-4, "runs": 2, "growth": 0.1, "budget": 200, "workers": 1}
    plain, even = (simulate((view, labels), metric=name, **options) for name in ("error", "macro_f1"))
    assert "macro-F1" in str(even)
    assert even.outcomes[0].labels.mean > plain.outcomes[0].labels.mean
    assert plain.outcomes[0].error.mean < 0.05 < even.outcomes[0].error.mean < 0.25
    with pytest.raises(InvalidInput, match="not both"):
        simulate((view, labels), metric="macro_f1", mistake_weights={"0": {"1": 2}})
