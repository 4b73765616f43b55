"""How likely each unchecked label is to be wrong. A poor guess costs labels, never the guarantee."""

from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from stopwise.consensus.suspects import chances_of_slips
from stopwise.core.learning import Training, predict
from stopwise.core.logistic import fit_logistic
from stopwise.core.metrics import ErrorRate
from stopwise.core.pool import Floats, Indices
from stopwise.core.row_labels import HUMAN, IMPORTED, MODEL, RowLabels
from stopwise.queues.events import DrawRecord
from stopwise.queues.state import QueueState

_RECENT = 2_000
_OF_A_COPY = 0.9999
"""The confidence in a person's answer to a duplicate."""
_OF_AN_OLD_ANSWER = 0.95
"""The same for an answer that was given before a class was added."""
_HONEST, _PULL = np.array([0.0, 1.0]), np.array([2.0, 16.0])
"""Recalibration is drawn towards taking a confidence at its word."""


class Doubt:
    def __init__(self) -> None:
        self._of_known: tuple[bytes, Floats] = (b"", np.empty(0))

    def predictions(
        self, state: QueueState, training: Training, labels: RowLabels, rows: Indices
    ) -> tuple[Indices, Floats]:
        """What an export would say of rows without a reference label, and how sure that is."""
        codes, sources, confidence = labels.codes[rows], labels.sources[rows], np.ones(len(rows))
        duplicates = state.known.rows.duplicates
        items, spread = np.unique(duplicates[rows[sources == MODEL]], return_inverse=True)
        # The guarantee counts mistakes, so their weights play no part.
        found = predict(training.model, ErrorRate(training.classes), training.features, items)
        codes[sources == MODEL], confidence[sources == MODEL] = (column[spread] for column in found)
        if (sources == IMPORTED).any():
            confidence[sources == IMPORTED] = self._in_known(state, training)[rows[sources == IMPORTED]]
        if (sources == HUMAN).any():
            is_copy = np.isin(duplicates[rows[sources == HUMAN]], duplicates[state.references()])
            items = duplicates[rows[sources == HUMAN]].tolist()
            by_votes = [state.labels[item].confidence if item in state.labels else 1 for item in items]
            confidence[sources == HUMAN] = np.where(is_copy, _OF_A_COPY, _OF_AN_OLD_ANSWER) * by_votes
        return codes, confidence

    def _in_known(self, state: QueueState, training: Training) -> Floats:
        """For each row, by models of the other known labels."""
        codes, duplicates = state.known.coded(state.spec.classes), state.known.rows.duplicates
        if (key := codes.tobytes() + str(training.classes).encode()) != self._of_known[0]:
            items, confidence = np.unique(duplicates[: len(codes)][codes >= 0]), np.ones(len(codes))
            confidence[items] -= chances_of_slips(training.learner, items, codes[items], training.classes)
            self._of_known = key, confidence[duplicates[: len(codes)]]
        return self._of_known[1]


def chances_wrong(
    state: QueueState, confidence: Floats, is_check: NDArray[np.bool_], trained_on: int
) -> Floats:
    """Doubts, corrected by how recent ones have fared: the model's, and the others' apart."""
    chances = np.empty(len(confidence))
    chances[~is_check] = _recalibrated(state, state.draws, confidence[~is_check], trained_on)
    if is_check.any():
        chances[is_check] = _recalibrated(state, state.checks, confidence[is_check], 0)
    return chances


def _recalibrated(
    state: QueueState, draws: dict[int, DrawRecord], confidence: Floats, trained_on: int
) -> Floats:
    recent = (item for item in reversed(draws) if item in state.labels and item not in state.leases.pending)
    seen = [(draws[item], state.labels[item].name) for item in islice(recent, _RECENT)]
    design = _design(np.array([draw.confidence for draw, _ in seen]))
    wrong = np.array([draw.prediction != name for draw, name in seen])
    weight = np.array([min((draw.trained_on + 1) / (trained_on + 1), 1) for draw, _ in seen])
    fitted = fit_logistic(design, wrong, _HONEST, _PULL, weight)
    chances: Floats = expit(_design(confidence) @ np.maximum(fitted, [-np.inf, 0]))
    return chances


def _design(confidence: Floats) -> Floats:
    return np.column_stack([np.ones(len(confidence)), logit(np.clip(1 - confidence, 1e-4, 1 - 1e-4))])
