"""The human labels that each way of going on would take. A poor guess costs labels, never the guarantee."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.special import betainc, betaincinv, expit, logit

from stopwise.core.pool import Floats, Indices
from stopwise.goals.dataset.bound import STAGES
from stopwise.queues.state import QueueState

_SLICES = 200
_FAITH = 0.05
"""The model's doubts count as much as an audit of this share of the ranking."""
_LEARNING = 0.35
"""Mistakes are taken to fall as the training size to the power of minus this."""
_RECENT = 2_000


def chances_wrong(state: QueueState, confidence: Floats, trained_on: int) -> Floats:
    """The model's doubts, corrected by how recent models' stamped predictions have fared."""
    recent = islice(reversed(state.labels.values()), _RECENT)
    stamped = [(state.draws[label.item], label.name) for label in recent if label.item in state.draws]
    design = _design(np.array([stamp.confidence for stamp, _ in stamped]))
    wrong = np.array([stamp.prediction != name for stamp, name in stamped])
    weight = np.array([min((stamp.trained_on + 1) / (trained_on + 1), 1) for stamp, _ in stamped])

    # Logistic regression by damped Newton steps, drawn towards taking the model at its word.
    honest, pull = np.array([0.0, 1.0]), np.diag([2.0, 16.0])
    fitted = honest
    for _ in range(12):
        chance = expit(design @ fitted)
        slope = design.T @ (weight * (wrong - chance)) - pull @ (fitted - honest)
        step = np.linalg.solve((design.T * weight * chance * (1 - chance)) @ design + pull, slope)
        fitted = fitted + step / max(1, 3 * np.abs(step).max())
    chances: Floats = expit(_design(confidence) @ np.maximum(fitted, [-np.inf, 0]))
    return chances


def _design(confidence: Floats) -> Floats:
    return np.column_stack([np.ones(len(confidence)), logit(np.clip(1 - confidence, 1e-4, 1 - 1e-4))])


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

    def with_audit_now(self, allowed: int, risk: float) -> float:
        return float(self.to_reach(*stage_shares(allowed, risk), allowed).min())

    def with_more_training(self, allowed: int, risk: float, trained_on: int) -> float:
        """The same if people first label some of the hardest items, which the model learns from."""
        size = trained_on + 10
        counts = {min(int(size * 0.1 * (1 << doublings)), self.ranked) for doublings in range(14)}
        return min(
            more + self._after(more, (size / (size + more)) ** _LEARNING).with_audit_now(allowed, risk)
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
