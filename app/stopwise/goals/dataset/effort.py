"""The human labels that each way of going on would take. A poor guess costs labels, never the guarantee."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaincinv

from stopwise.core.pool import Floats, Indices
from stopwise.goals.dataset.bound import STAGES

_SLICES = 200
_FAITH = 0.05
"""The model's doubts count as much as an audit of this share of the ranking."""
_LEARNING = 0.35
"""Mistakes are taken to fall as the training size to the power of minus this."""


@dataclass(frozen=True)
class Effort:
    """A ranking in equal slices, the surest first."""

    ranked: int
    mistakes: Floats
    """Expected above the middle of each slice."""
    unanswered: Floats
    """The labels that each slice would take."""

    @classmethod
    def of(cls, ranked: int, chances: Floats, unanswered: Floats) -> "Effort":
        """The last two are for a fair sample of the ranking, in its order."""
        each, edges = ranked / max(len(chances), 1), np.linspace(0, len(chances), 2 * _SLICES + 1)
        mistakes, labels = (
            np.interp(edges, np.arange(len(values) + 1), each * np.append(0, values).cumsum())
            for values in (chances, unanswered)
        )
        return cls(ranked, mistakes[1::2], np.diff(labels[::2]))

    def to_reach(
        self,
        tolerated: Indices,
        shares: Floats,
        kept: int,
        done: float = 0,
        wrong: Sequence[int] | Indices = (),
    ) -> Floats:
        """The labels to come if the audit ends at each of some stages, which sample those shares.

        So far it has sampled the share `done`, found mistakes at `wrong`, and secured the top `kept`.
        """
        middles = (np.arange(_SLICES) + 0.5) * self.ranked / _SLICES
        found = np.searchsorted(wrong, middles)
        room, shares = tolerated[:, None] - found, shares[:, None]
        # Mistakes come as a Poisson process of uncertain rate, so their count is negative binomial.
        stays = betainc(
            _FAITH * self.mistakes + found + 1e-9, room.clip(0) + 1, (_FAITH + done) / (_FAITH + shares)
        )
        stays = np.where(middles <= kept, 1, stays * (room >= 0))
        labels: Floats = (1 - stays * (1 - shares) / (1 - done)) @ self.unanswered
        return labels

    def with_audit_now(self, allowed: int, stages: tuple[Indices, Floats]) -> float:
        """`stages` are those of `stage_shares`."""
        return float(self.to_reach(*stages, allowed).min())

    def with_more_training(self, allowed: int, stages: tuple[Indices, Floats], trained_on: int) -> float:
        """The same if people first label some of the hardest items, which the model learns from."""
        size = trained_on + 10
        counts = {min(int(size * 0.1 * (1 << doublings)), self.ranked) for doublings in range(14)}
        return min(
            more + self._after(more, (size / (size + more)) ** _LEARNING).with_audit_now(allowed, stages)
            for more in counts
        )

    def _after(self, labels: int, shrink: float) -> "Effort":
        left, slices = 1 - labels / max(self.ranked, 1), np.arange(_SLICES) + 0.5
        mistakes = shrink * np.interp(left * slices, slices, self.mistakes)
        return Effort(self.ranked - labels, mistakes, left * self.unanswered)


def stage_shares(allowed: int, risk: float) -> tuple[Indices, Floats]:
    """What each stage tolerates, and about what share of a ranking it samples."""
    tolerated, risks = np.array(list(STAGES)), risk * np.array(list(STAGES.values()))
    return tolerated, betaincinv(tolerated + 1, allowed + 1, 1 - risks)
