"""Where a frozen model stands with its audit. It follows from the current answers, so corrections move it."""

from dataclasses import dataclass
from itertools import takewhile
from operator import ne

import numpy as np
from numpy.typing import NDArray

from stopwise.core.pool import Indices
from stopwise.queues.events import AuditSnapshot, Stage
from stopwise.queues.state import QueueState


@dataclass(frozen=True)
class Ranking:
    items: NDArray[np.int32]
    predictions: NDArray[np.int16]
    confidence: NDArray[np.float32]
    classes: list[str]

    @classmethod
    def of(cls, frozen: AuditSnapshot) -> "Ranking":
        items, predictions = np.frombuffer(frozen.ranking, "<i4"), np.frombuffer(frozen.predictions, "<i2")
        return cls(items, predictions, np.frombuffer(frozen.confidence, "<f4"), frozen.classes)

    def names(self, places: slice | list[int]) -> list[str | None]:
        names = [*self.classes, None]
        return [names[code] for code in self.predictions[places].tolist()]


@dataclass(frozen=True)
class AuditState:
    ranking: Ranking
    audited: int
    """How many of the sample's first places have an answer."""
    wrong: Indices
    """The places among those where the model was wrong."""
    stage: Stage | None
    """Of the finished stages, the one that keeps most."""
    kept: int
    untrusted: Indices
    """Items past the top that is kept, without an answer."""

    @classmethod
    def of(cls, state: QueueState, frozen: AuditSnapshot) -> "AuditState":
        ranking, sample = Ranking.of(frozen), np.array(frozen.sample, np.int64)
        sampled = ranking.items[sample].tolist()
        answers = [state.labels[item].name for item in takewhile(state.labels.__contains__, sampled)]
        is_wrong = np.fromiter(map(ne, answers, ranking.names(frozen.sample[: len(answers)])), bool)

        def wrong_among(first: int) -> Indices:
            return np.sort(sample[:first][is_wrong[:first]])

        def kept_by(stage: Stage | None) -> int:
            cuts = wrong_among(stage.sampled)[stage.tolerated :].tolist() if stage else [0]
            # So few labels are within the limit even if all are wrong.
            return min(max(min(cuts, default=len(ranking.items)), frozen.allowed), len(ranking.items))

        finished = (stage for stage in frozen.stages if stage.sampled <= len(answers))
        stage = max(finished, key=kept_by, default=None)
        untrusted = np.setdiff1d(ranking.items[kept_by(stage) :], list(state.labels)).astype(np.int64)
        return cls(ranking, len(answers), wrong_among(len(answers)), stage, kept_by(stage), untrusted)


def certified(state: QueueState) -> AuditState | None:
    """The standing, if the data set is certified as the state is now."""
    standing = AuditState.of(state, state.frozen) if state.frozen and not state.pending else None
    return standing if standing and not len(standing.untrusted) else None
