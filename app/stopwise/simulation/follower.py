"""A stop rule that follows a run without ending it, at several prices at once."""

from collections.abc import Sequence

from stopwise.contract.spec import QueueSpec
from stopwise.core.assessor import Assessor
from stopwise.core.learning import Training
from stopwise.core.pool import Pool
from stopwise.core.rule import StopRule
from stopwise.core.sampler import Sampler
from stopwise.queues.events import Event, Measured
from stopwise.queues.state import QueueState
from stopwise.stopping.naive import Naive


class Follower:
    """It keeps its own log, because other rules' measurements would prompt extra checks."""

    def __init__(
        self, pool: Pool, rule: type[StopRule], sampler: Sampler, specs: Sequence[QueueSpec]
    ) -> None:
        self.stops: dict[float, int] = {}
        """By gamma, the labels paid for when the rule said stop."""
        self._rule = rule
        self._gauge = rule.gauge()
        self._state = QueueState(specs[0], pool.rows)
        self._running = {spec.label_price: Assessor(pool, rule, sampler, spec) for spec in specs}
        self._advance()

    @property
    def is_running(self) -> bool:
        return bool(self._running)

    @property
    def needs_every_model(self) -> bool:
        # The naive rule stops so late that waiting for it would multiply the time of a run.
        return self.is_running and self._rule is not Naive

    def follow(self, event: Event) -> None:
        if self._running:
            self._state.apply(event)
            self._advance()

    def measure(self, training: Training) -> None:
        if self._running and self._gauge and (signals := self._gauge(training)):
            self.follow(Measured(0, len(training.items), signals))

    def _advance(self) -> None:
        for gamma, assessor in list(self._running.items()):
            if (stop := assessor.advance(self._state)) is not None:
                self.stops[gamma] = stop
                del self._running[gamma]
