"""1 - macro-F1 from an audit's rows, with an interval."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from stopwise.core.pool import Floats, Indices

_DRAWS = 2_000


def macro_f1_loss(
    codes: Indices, occurs: NDArray[np.bool_], is_predicted: NDArray[np.bool_], confidence: float
) -> tuple[float, float, float]:
    """The estimate and the interval's ends, given which classes the pool has and which the model gives in it.

    `codes` has each row's answer, its prediction, and the prediction again unless the model itself is right.
    The rows are weighted at random, as in the Bayesian bootstrap. As in Clopper and Pearson's interval, each
    end supposes further rows that go its way, so a class with no drawn row may have any F1.
    """
    classes, random, tail = len(occurs), np.random.default_rng(0), (1 - confidence) / 2
    is_predicted = is_predicted | np.isin(np.arange(classes), codes[:, 1:])
    counted = occurs | is_predicted | np.isin(np.arange(classes), codes)
    # The classes will not all be unlucky at once.
    further = random.gamma(classes**-0.5, size=(_DRAWS, classes)) + 1e-12

    hits, totals = _tallies(codes[:, [0, 2]], classes, random)
    best = ((hits + 2 * further) / (totals + 2 * further) * is_predicted)[:, counted].mean(axis=1)
    # A class that nobody has seen may yet occur, and is then always missed.
    hits, totals = _tallies(codes[:, :2], classes, random)
    worst = (hits / (totals + further)).mean(axis=1)
    hits, totals = _tallies(codes[:, :2], classes, None)
    mean = 1 - float(np.where(totals, hits / totals.clip(1), is_predicted / 2)[0, counted].mean())
    return (
        mean,
        min(1 - float(np.quantile(best, 1 - tail)), mean),
        max(1 - float(np.quantile(worst, tail)), mean),
    )


def _tallies(pairs: Indices, classes: int, random: np.random.Generator | None) -> tuple[Floats, Floats]:
    """For each weighting and class, the two sides of the fraction that is its F1."""
    hits, totals = np.zeros((2, _DRAWS if random else 1, classes))
    for (actual, given), count in sorted(Counter(map(tuple, pairs.tolist())).items()):
        weight = random.gamma(count, size=_DRAWS) if random else count
        totals[:, actual] += weight
        totals[:, given] += weight
        hits[:, actual] += 2 * weight * (actual == given)
    return hits, totals
