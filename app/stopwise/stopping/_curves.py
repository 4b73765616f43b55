"""OBSV's three families of learning curves, and the grid of rates that makes its prior.

A curve is g(t) = floor + (start - floor) h(t; rate). In scaled units the cost of stopping at t is h + t.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from stopwise.core.pool import Floats

NEIGHBOUR_COST = 4.125e-4
"""What mistaking a rate for its neighbour on the grid costs, in scaled units."""
MIN_GAMMA = 1e-9


@dataclass(frozen=True)
class Family:
    shape: Callable[[Any, Any], Any]
    """h(t, rate), for numbers or arrays."""
    best_stop: Callable[[Any], Any]
    """In scaled units, for a scaled rate."""
    latest: float
    """The scaled rate whose best stop is latest; the grid starts here."""
    limit: float
    """The scaled rate from which it is best not to start."""
    min_rate: float


_LN2 = math.log(2)
FAMILIES = (
    Family(lambda t, p: np.exp2(-t / p), lambda p: p * np.log2(_LN2 / p), _LN2 / math.e, _LN2, 1),
    Family(lambda t, p: p / (t + p), lambda p: np.sqrt(p) - p, 1 / 4, 1, 1 / _LN2),
    Family(
        lambda t, p: np.sqrt(p / (t + p)),
        lambda p: p * ((2 * p) ** (-2 / 3) - 1),
        3**0.5 / 18,
        1 / 2,
        0.5 / _LN2,
    ),
)


@cache
def scaled_rates(family: Family) -> Floats:
    """The family's whole grid, ascending; a given gamma admits only its upper part."""
    rates = [family.latest]
    while higher := _neighbour(family, rates[-1], family.limit):
        rates.append(higher)
    while rates[0] > MIN_GAMMA / 2 and (lower := _neighbour(family, rates[0], 1e-30)):
        rates.insert(0, lower)
    return np.array(rates)


def _neighbour(family: Family, true_rate: float, bound: float) -> float | None:
    """The rate, between the true one and `bound`, whose best stop costs NEIGHBOUR_COST too much."""

    def cost(rate: float) -> float:
        stop = family.best_stop(rate)
        return float(family.shape(stop, true_rate) + stop)

    target = cost(true_rate) + NEIGHBOUR_COST
    if cost(bound) < target:
        return None
    near, far = true_rate, bound
    for _ in range(45):
        middle = math.sqrt(near * far)
        near, far = (middle, far) if cost(middle) < target else (near, middle)
    return near
