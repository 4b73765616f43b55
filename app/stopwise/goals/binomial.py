"""Clopper and Pearson's interval."""

from scipy.special import betaincinv


def exact_interval(fewest: float, most: float, count: int, confidence: float) -> tuple[float, float]:
    """For the chance of what happened between `fewest` and `most` times in `count`."""
    tail = (1 - confidence) / 2
    low = float(betaincinv(fewest, count - fewest + 1, tail)) if fewest else 0.0
    return low, float(betaincinv(most + 1, count - most, 1 - tail)) if most < count else 1.0
