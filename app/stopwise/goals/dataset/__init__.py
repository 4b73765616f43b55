"""Every row labelled, by people or not, with a certified bound on how many labels are wrong."""

import math
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from stopwise.contract import spec as shapes
from stopwise.contract.certificates import Certification
from stopwise.core.goal import Goal, Step
from stopwise.core.learning import NO_LABEL, Training
from stopwise.core.pool import Floats, Indices
from stopwise.core.row_labels import MODEL, RowLabels
from stopwise.core.sampler import Sampler
from stopwise.errors import Conflict, InvalidInput
from stopwise.goals.dataset.audit_state import Ranking
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.events import HeldOut
from stopwise.queues.state import QueueState

if TYPE_CHECKING:
    from stopwise.goals.dataset.steps import Steps


class DatasetGoal(Goal):
    labels_the_pool = True

    def __init__(self, limit: shapes.DatasetGoal) -> None:
        self._limit = limit

    def check(self, items: int) -> None:
        share = self._limit.max_error
        if not self._limit.allowed_errors(items):
            raise InvalidInput(
                "pool_too_small",
                f"A max_error of {share:g} allows no mistake among {items} items, so people would "
                f"label them all. Use a max_error of at least {math.ceil(1e4 / items) / 1e4:g} or at least "
                f'{math.ceil(1 / share)} items, or label everything with "stopping": "never".',
            )

    def next_step(self, state: QueueState, training: Training, sampler: Sampler, now: float) -> Step:
        return self._steps.next(state, training, sampler, now)

    def draw_audit(self, state: QueueState, training: Training, labels: int, now: float) -> HeldOut:
        raise Conflict("nothing_to_audit", "An audit needs a queue whose goal is the model.")

    def certification(self, dispatcher: Dispatcher) -> Certification:
        state, progress = dispatcher.state, dispatcher.plan.progress if dispatcher.plan else None
        audits = len(state.snapshots)
        if state.certificate:
            return Certification(phase="certified", labels_to_go=0, audits=audits)
        if not progress or progress.phase == "certified":
            return Certification(
                phase="labelling" if state.snapshot else "training", labels_to_go=None, audits=audits
            )
        to_go = int(max(min(progress.labels_to_go, state.budget_left), 0))
        return Certification(phase=progress.phase, labels_to_go=to_go, audits=audits)

    def final_predictions(self, state: QueueState) -> tuple[Indices, Floats] | None:
        """A certificate is about the frozen labels."""
        if not state.certificate or not state.last_snapshot:
            return None
        ranking = Ranking.of(state.last_snapshot)
        codes, confidence = np.full(state.known.size, NO_LABEL), np.ones(state.known.size)
        codes[ranking.items], confidence[ranking.items] = ranking.codes(state), ranking.confidence
        if state.spec.classes and (codes[RowLabels.of(state).sources == MODEL] == NO_LABEL).any():
            raise Conflict(
                "labels_not_kept", "This certificate is from release 0.1, which kept only some labels."
            )
        return codes, confidence

    @cached_property
    def _steps(self) -> "Steps":
        from stopwise.goals.dataset.steps import Steps

        return Steps(self._limit)
