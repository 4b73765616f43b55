"""When a plan gets a new confusion matrix. Reading one takes about as long as ranking the pool."""

import math
import time

from stopwise.core.engine import Engine
from stopwise.goals.confusion import confusion_of
from stopwise.queues import versions
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.events import Measured
from stopwise.queues.results import Confusion, Plan
from stopwise.queues.state import QueueState

_GROWTH = 1.1
_MOST_OF_THE_TIME = 0.02


class Confusions:
    """People get one for each model. A burst of answers gets few, but always one before a stop."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._last: Confusion | None = None
        self._seen = self._size = 0
        self._rested_at = -math.inf

    def current(self, state: QueueState, plan: Plan, measured: Measured | None) -> Confusion | None:
        """`measured` is about to be logged."""
        outdated, started = state.versions.outdated, time.monotonic()
        if (
            not self._last
            or outdated(self._seen, (*versions.REPLAY, versions.Input.TEACHING))
            or (
                outdated(self._seen, versions.MODEL)
                and (
                    started > self._rested_at
                    or plan.trained_on > _GROWTH * self._size
                    or self._may_stop(state, plan, measured)
                )
            )
        ):
            self._last = confusion_of(state, self._engine.train(state))
            self._seen, self._size = state.head, plan.trained_on
            self._rested_at = started + (time.monotonic() - started) / _MOST_OF_THE_TIME
        return self._last

    def _may_stop(self, state: QueueState, plan: Plan, measured: Measured | None) -> bool:
        assessor, last = self._engine.assessor, state.last_measured
        if Dispatcher(state, plan).stop(time.time()) or assessor.advance(state) is not None:
            return True
        return measured is not None and (not last or measured.signals != last.signals or assessor.is_due)
