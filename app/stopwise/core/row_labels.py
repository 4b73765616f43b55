"""The label of every row, as far as it does not come from the model."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from stopwise.contract.queues import Source
from stopwise.core.learning import NO_LABEL
from stopwise.core.pool import Indices
from stopwise.queues.state import QueueState

SOURCES: tuple[Source, ...] = get_args(Source)
HUMAN, IMPORTED, MODEL = (SOURCES.index(name) for name in ("human", "imported", "model"))


@dataclass(frozen=True)
class RowLabels:
    """A row's own answer, else what most of its duplicates were answered, else its known label."""

    codes: Indices
    """Into the queue's classes. NO_LABEL for an unnameable row, and for one that is left to the model."""
    sources: NDArray[np.uint8]

    @classmethod
    def of(cls, state: QueueState) -> "RowLabels":
        classes, duplicates = state.spec.classes, state.known.rows.duplicates[: state.known.size]
        code_of = {name: code for code, name in enumerate(classes)} | {None: NO_LABEL}
        answered = np.fromiter(state.labels, np.int64, len(state.labels))
        answers = np.array([code_of[label.name] for label in state.labels.values()], np.int64)

        shared = np.full(len(duplicates), NO_LABEL)
        shared[duplicates[answered]] = answers
        for first, copies in state.answered_copies.items():
            if (item := state.commonest([first, *copies])) is not None:
                shared[first] = code_of[state.labels[item].name]

        sources = _sources(state, answered)
        codes = np.where(sources == HUMAN, shared[duplicates], state.known.coded(classes))
        codes[answered] = answers
        return cls(codes, sources)


def count_sources(state: QueueState) -> dict[Source, int]:
    sources = _sources(state, np.fromiter(state.labels, np.int64, len(state.labels)))
    return {name: int(np.count_nonzero(sources == code)) for code, name in enumerate(SOURCES)}


def _sources(state: QueueState, answered: Indices) -> NDArray[np.uint8]:
    duplicates = state.known.rows.duplicates[: state.known.size]
    sources = np.full(len(duplicates), MODEL, np.uint8)
    if state.known:
        sources[state.known.coded(state.spec.classes) >= 0] = IMPORTED
    sources[duplicates[answered]] = HUMAN
    return sources[duplicates]
