"""Where a snapshot stands with its audit. It follows from the current answers, so corrections move it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stopwise.core.learning import NO_LABEL
from stopwise.core.pool import Indices
from stopwise.core.row_labels import MODEL, RowLabels
from stopwise.queues.events import AuditSnapshot, Certified, Stage
from stopwise.queues.state import QueueState


@dataclass(frozen=True)
class Ranking:
    items: NDArray[np.int32]
    predictions: NDArray[np.int16]
    confidence: NDArray[np.float32]
    classes: list[str]

    @classmethod
    def of(cls, snapshot: AuditSnapshot) -> "Ranking":
        items, predictions = (
            np.frombuffer(snapshot.ranking, "<i4"),
            np.frombuffer(snapshot.predictions, "<i2"),
        )
        return cls(items, predictions, np.frombuffer(snapshot.confidence, "<f4"), snapshot.classes)

    def names(self) -> list[str | None]:
        names = [*self.classes, None]
        return [names[code] for code in self.predictions.tolist()]

    def codes(self, state: QueueState) -> Indices:
        """The predictions as indices into today's classes."""
        return np.array([*map(state.spec.classes.index, self.classes), NO_LABEL])[self.predictions]


@dataclass(frozen=True)
class AuditState:
    snapshot: AuditSnapshot
    ranking: Ranking
    audited: int
    """How many of the sample's first places have an answer."""
    wrong: Indices
    """The places among those where the frozen label was wrong."""
    stage: Stage | None
    """Of the finished stages, the one that keeps most."""
    kept: int
    is_answered: NDArray[np.bool_]
    """For each row, whether it has a reference label."""
    untrusted: Indices
    """The other rows that the audit does not vouch for."""

    @classmethod
    def of(cls, state: QueueState, snapshot: AuditSnapshot, labels: RowLabels) -> "AuditState":
        ranking, sample = Ranking.of(snapshot), np.array(snapshot.sample, np.int64)
        is_answered, frozen = np.zeros(len(labels.codes), np.bool_), ranking.codes(state)
        is_answered[state.references()] = True
        audited = int(np.append(is_answered[ranking.items[sample]], False).argmin())
        differs = labels.codes[ranking.items] != frozen

        def wrong_among(first: int) -> Indices:
            return np.sort(sample[:first][differs[sample[:first]]])

        def kept_by(stage: Stage | None) -> int:
            cuts = wrong_among(stage.sampled)[stage.tolerated :].tolist() if stage else [0]
            # So few labels are within the limit even if all are wrong.
            return min(max(min(cuts, default=len(ranking.items)), snapshot.allowed), len(ranking.items))

        stage = max(
            (stage for stage in snapshot.stages if stage.sampled <= audited), key=kept_by, default=None
        )
        kept, is_safe = kept_by(stage), is_answered.copy()
        # Nor does it vouch for a row that has since taken another label from a duplicate or an import.
        is_frozen = ~differs | (labels.sources[ranking.items] == MODEL)
        is_safe[ranking.items[:kept][is_frozen[:kept]]] = True
        return cls(
            snapshot,
            ranking,
            audited,
            wrong_among(audited),
            stage,
            kept,
            is_answered,
            np.flatnonzero(~is_safe),
        )

    def figures(self, labels: RowLabels, at: float) -> Certified:
        return Certified(
            at=at,
            items=len(labels.codes),
            model_labelled=int(np.count_nonzero(labels.sources == MODEL)),
            allowed=self.snapshot.allowed,
            ranked=len(self.ranking.items),
            risk=sum(stage.risk for stage in self.snapshot.stages),
            sampled=self.stage.sampled if self.stage else 0,
            tolerated=self.stage.tolerated if self.stage else 0,
            kept=self.kept,
        )
