"""Who gave each row's label, and how sure that label is."""

import numpy as np
import polars as pl

from stopwise.core.pool import Floats
from stopwise.queues.state import QueueState


class Authors:
    def __init__(self, state: QueueState) -> None:
        duplicates = state.known.rows.duplicates[: state.known.size]
        place_of = {item: at for at, item in enumerate(state.labels)}
        shared = np.full(len(duplicates), -1)
        for first in set(duplicates[list(place_of)].tolist()):
            item = (
                state.commonest([first, *copies]) if (copies := state.answered_copies.get(first)) else first
            )
            shared[first] = place_of.get(-1 if item is None else item, -1)
        self._places = shared[duplicates]
        self._places[list(place_of)] = list(place_of.values())
        self._names = pl.Series("annotator", [*(_names(state, item) for item in place_of), None], pl.String)
        self._confidence: Floats = np.array([*(label.confidence for label in state.labels.values()), 1.0])

    def names(self, rows: slice) -> pl.Series:
        return self._names.gather(self._places[rows])

    def confidence(self, rows: slice) -> Floats:
        """1 for a row that nobody has answered."""
        return self._confidence.take(self._places[rows])


def _names(state: QueueState, item: int) -> str | None:
    """Whoever settled it, or else all who gave its label."""
    answers, label = state.answers.by_item[item], state.labels[item].name
    if (ruling := state.answers.panel.ruling(answers)) and ruling.label == label:
        return ruling.annotator
    return ", ".join(answer.annotator for answer in answers if answer.label == label) or None
