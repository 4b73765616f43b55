"""The guarantee.

Walk down the model's ranking, and stop at the sample's mistake number `tolerated` + 1. More than `allowed`
unsampled mistakes lie above that point only if the sample holds at most `tolerated` of the ranking's first
`allowed` + `tolerated` + 1 mistakes. That chance is hypergeometric, whatever the model and the data.

An audit splits its risk among stages that tolerate ever more mistakes in an ever longer sample.
"""

from bisect import bisect_left
from functools import lru_cache

from scipy.stats import hypergeom

from stopwise.queues.events import Stage

STAGES = {0: 0.5, 3: 0.25, 10: 0.13, 30: 0.07, 90: 0.05}
"""The share of an audit's risk, by the mistakes tolerated."""
# Most queues need one audit, so it gets most of the risk. All shares together stay below 1.
_FIRST_SHARE = 0.9


def risk_of_audit(earlier_audits: int, confidence: float) -> float:
    return (1 - confidence) * _FIRST_SHARE * (1 - _FIRST_SHARE) ** earlier_audits


def failure_chance(ranked: int, allowed: int, tolerated: int, sampled: int) -> float:
    mistakes = allowed + tolerated + 1
    if mistakes > ranked:
        # Even with every label wrong, only so many can go unsampled.
        return float(ranked - sampled > allowed)
    return float(hypergeom.cdf(tolerated, ranked, mistakes, sampled))


@lru_cache(256)
def sample_size(ranked: int, allowed: int, tolerated: int, risk: float) -> int:
    """The smallest sample that keeps the chance of failure within `risk`."""
    return bisect_left(
        range(ranked), True, key=lambda n: failure_chance(ranked, allowed, tolerated, n) <= risk
    )


def stages(ranked: int, allowed: int, risk: float) -> list[Stage]:
    return [
        Stage(sample_size(ranked, allowed, tolerated, share * risk), tolerated, share * risk)
        for tolerated, share in STAGES.items()
    ]
