"""The service's jobs, run in step with a simulated queue."""

from collections.abc import Sequence

from msgspec.structs import replace

from stopwise.core.engine import Engine
from stopwise.core.learning import Training
from stopwise.queues import versions
from stopwise.queues.dispatch import Dispatcher, Stop, Wait
from stopwise.queues.events import Leased
from stopwise.queues.results import Plan
from stopwise.queues.state import QueueState
from stopwise.simulation.follower import Follower
from stopwise.simulation.task import Holdout


class Workers:
    """The rule keeps up with every answer; training waits as long as the lag allows."""

    def __init__(
        self,
        engine: Engine,
        state: QueueState,
        holdout: Holdout | None = None,
        followers: Sequence[Follower] = (),
    ) -> None:
        self.engine = engine
        self.dispatcher = Dispatcher(state, assessment=engine.assess(state))
        self.errors: dict[int, float] = {}
        """Test error by labels paid for, at each refit."""
        self._holdout = holdout
        self._followers = followers

    def next(self, annotator: str, now: float = 0) -> Leased | Wait | Stop:
        self._assess()
        step = self.dispatcher.next(annotator, now)
        if isinstance(step, Leased | Stop):
            return step
        self.retrain(now)
        self._assess()
        return self.dispatcher.next(annotator, now)

    def train(self) -> Training:
        state = self.dispatcher.state
        training = self.engine.train(state)
        if self._holdout and state.paid not in self.errors:
            self.errors[state.paid] = self._holdout.error(training, state.spec.classes)
        return training

    def retrain(self, now: float) -> None:
        dispatcher, state, training = self.dispatcher, self.dispatcher.state, self.train()
        is_new = not dispatcher.plan or state.versions.outdated(dispatcher.plan.seen, versions.MODEL)
        while not isinstance(step := self.engine.next_step(state, now), Plan):
            dispatcher.record(step)
        dispatcher.plan = step
        if is_new:
            if measured := self.engine.measure(state, now):
                dispatcher.record(measured)
            for follower in self._followers:
                follower.measure(training)

    def _assess(self) -> None:
        # The outlook is only for display and costs more than the decision, so the first one stays.
        dispatcher, state, assessor = self.dispatcher, self.dispatcher.state, self.engine.assessor
        assert dispatcher.assessment
        stopped_at = assessor.advance(state)
        dispatcher.assessment = replace(
            dispatcher.assessment,
            seen=state.head,
            paid=state.paid,
            stopped_at=stopped_at,
            needs_draws=assessor.needs_draws,
        )
