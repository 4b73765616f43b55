"""Whether a machine knows anything, judged by people's labels alone.

A machine of skill s gives the true class with chance s, and otherwise guesses as it usually answers. So one
that always names the commonest class has no skill, however often it is right.
"""

from dataclasses import dataclass

import numpy as np

from stopwise.core.pool import Indices
from stopwise.queues.suggestions import Suggestions

LEAST_TRUST = 0.5
"""A machine whose chance of skill is lower teaches nothing."""
_SKILLS = np.linspace(0, 0.95, 20)
_USELESS = 0.4
_SOME = _SKILLS * (1.1 - _SKILLS)
_PRIOR = np.log(np.append(_USELESS, (1 - _USELESS) * _SOME[1:] / _SOME.sum()))


@dataclass(frozen=True)
class Trust:
    pairs: int
    """Items that have both its answer and a label."""
    chance: float
    """That it has any skill."""
    skill: float
    """If it has any."""

    @classmethod
    def of(cls, answers: Suggestions, items: Indices, labels: Indices) -> "Trust":
        given = answers.codes[items]
        counts = np.bincount(answers.codes + 1, minlength=len(answers.names) + 1)[1:] + 1.0
        hits, pairs = given[given == labels], int(np.count_nonzero(given >= 0))
        classes, times = np.unique(hits, return_counts=True)
        lifts = _SKILLS[:, None] * (counts.sum() / counts[classes] - 1)
        belief = _PRIOR + np.log1p(lifts) @ times + (pairs - len(hits)) * np.log1p(-_SKILLS)
        some = np.exp(belief[1:] - belief[1:].max())
        chance = 1 - np.exp(belief[0] - np.logaddexp.reduce(belief))
        return cls(pairs, float(chance), float(some @ _SKILLS[1:] / some.sum()))
