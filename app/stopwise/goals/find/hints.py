"""What speaks for an item before any label: a description of the class, machines, and how typical it is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import zscore

from stopwise.core.logistic import fit_logistic
from stopwise.core.pool import Features, Floats, Indices
from stopwise.core.space import chunks
from stopwise.goals.find.words import Words
from stopwise.queues.machines import coded
from stopwise.queues.state import QueueState

_PATIENCE = 60
"""After so many labels without a find, the hints get every fourth turn in place of every second."""
_NOISE = 0.5
"""Keeps the first picks from being all alike."""
_FIRST_VOTE = 3.0
"""As how many deviations of the likeness a machine's answer counts, before any find."""
_PRIOR, _PRECISION = np.array([-3.0, 1.0, 2.0]), np.array([0.1, 4.0, 0.5])
"""Of a constant, a standardised score and a machine's vote, in the log odds of a find."""


def likeness_of(features: Features, words: Words | None, description: str | None) -> Floats | None:
    """Each text's to the description or else to the others, as a pool is often gathered around its finds."""
    if not description or not features.of_texts:
        return words.typicality if words else None
    text = features.of_texts([description])
    dense = features.matrix[:, -text.matrix.shape[1] :]
    likeness = np.concatenate([dense[part] @ text.matrix[0] for part in chunks(len(features), 65_536)])
    return likeness + words.likeness(text) if words else likeness


def votes_of(state: QueueState, wanted: str) -> list[Floats]:
    """For each machine and row: above 0 for the class, below for another, and 0 without an answer."""
    classes, votes = state.spec.classes, []
    for machine in state.machines.heeded(state.spec).values():
        answers = coded(machine.answers, classes, state.known.rows.duplicates)
        signs = np.where(answers.codes == classes.index(wanted), 0.5, -0.5) * (answers.codes >= 0)
        votes.append(signs * np.nan_to_num(answers.confidence, nan=1))
    return votes


@dataclass(frozen=True)
class Hints:
    likeness: Floats | None
    votes: list[Floats]

    def scores(self, rows: Indices) -> Floats | None:
        parts = [_FIRST_VOTE * votes[rows] for votes in self.votes]
        if self.likeness is not None:
            parts.append(np.nan_to_num(zscore(self.likeness[rows])))
        return np.sum(parts, axis=0) if parts else None

    def with_votes(self, rows: Indices, scores: Floats, is_find: NDArray[np.bool_]) -> Floats:
        """The labelled rows come first, and say how much each machine's vote adds to a score."""
        if not self.votes:
            return scores
        standard = (scores - np.nanmean(scores)) / (np.nanstd(scores) or 1)
        design = np.column_stack([np.ones(len(rows)), standard, *(votes[rows] for votes in self.votes)])
        judged, repeats = np.flatnonzero(~np.isnan(scores[: len(is_find)])), [1, 1, len(self.votes)]
        weights = fit_logistic(
            design[judged], is_find[judged], _PRIOR.repeat(repeats), _PRECISION.repeat(repeats)
        )
        return design @ np.maximum(weights, [-np.inf, 0.1, *[-np.inf] * len(self.votes)])

    def first_picks(self, unread: Indices, turn: int, count: int, seed: int) -> Indices | None:
        """The hints take turns with random draws, in case they are wrong. `unread` is in random order."""
        if (scores := self.scores(unread)) is None:
            return None
        noise = np.random.default_rng([seed, 5]).gumbel(0, _NOISE, unread.max() + 1)[unread]
        lanes = iter(unread[:count]), iter(unread[np.argsort(-scores - noise)[:count]])
        turns = range(turn, turn + min(count, len(unread)))
        return np.array([next(lanes[at % (2 if at < _PATIENCE else 4) == 0]) for at in turns], np.int64)
