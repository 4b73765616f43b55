import numpy as np
import pytest
from scipy.stats import binom

from stopwise.contract.spec import QueueSpec
from stopwise.core.rule import Observation, Tally, Terms
from stopwise.stopping._ahead import option_value
from stopwise.stopping.obsv import Obsv


def bayes_risk(weights, errors, draws, price):
    """Eq. 2.7, over the whole tree of futures. The weights carry the chance of getting here."""
    now = weights @ errors[0]
    if len(errors) == 1:
        return now
    return min(now, risk_of_going_on(weights, errors, draws, price))


def risk_of_going_on(weights, errors, draws, price):
    futures = (weights * binom.pmf(wrong, draws, errors[0]) for wrong in range(draws + 1))
    return price * weights.sum() + sum(bayes_risk(future, errors[1:], draws, price) for future in futures)


@pytest.mark.parametrize(("rounds", "draws"), [(2, 1), (2, 4), (3, 2), (6, 1)])
def test_the_lattice_follows_the_full_recursion(rounds, draws):
    random = np.random.default_rng(0)
    weights = random.dirichlet(np.ones(30))
    errors = random.uniform(0.05, 0.9, 30) * random.uniform(0.9, 1, 30) ** np.arange(rounds + 1)[:, None]
    price = weights @ (errors[1] - errors[2])
    exact = weights @ errors[1] + price - risk_of_going_on(weights, errors, draws, price)
    value = option_value(weights, errors, draws, price)
    assert exact > 1e-4
    assert value <= exact + 1e-12
    assert value == pytest.approx(exact, rel=1e-9 if rounds == 2 else 0.02)


def test_looking_further_ahead_never_stops_sooner_and_sometimes_later():
    def stop(look_ahead, wrong):
        spec = QueueSpec(dataset="d", classes=["a", "b"], gamma=2e-3, look_ahead=look_ahead)
        rule, size = Obsv(Terms(spec, 1, 10_000)), 0
        while not rule.should_stop(Tally(np.zeros(2, int), size, size)):
            rule.observe(Observation(0, int(wrong[size]), 0.5, size, is_evidence=True))
            size += 1
        return size

    runs = np.random.default_rng(0).random((6, 500)) < 0.3
    stops = np.array([[stop(look_ahead, wrong) for look_ahead in (1, 5, 30)] for wrong in runs])
    assert (np.diff(stops) >= 0).all()
    assert (stops[:, -1] > stops[:, 0]).any()
