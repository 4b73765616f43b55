"""Every row labelled, by people or not, with a certified bound on how many labels are wrong."""

import math
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from stopwise.contract import goals as shapes
from stopwise.contract.certificates import Certification
from stopwise.contract.spec import QueueSettings
from stopwise.core.goal import Goal, Step, certification_of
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

    def check(self, spec: QueueSettings, items: int) -> None:
        assert isinstance(spec.goal, shapes.DatasetGoal)
        share = spec.goal.max_error
        if not spec.goal.allowed_errors(items):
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
        return certification_of(dispatcher, "training")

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

        return Steps()
